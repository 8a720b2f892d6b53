//! Reduces terminal output to what a person would have seen.

use std::borrow::Cow;

const ESCAPE: char = '\x1b';

/// One line without escapes or control characters, and with only the last of its redraws.
pub fn clean_line(line: &str) -> Cow<'_, str> {
    let line = line.trim_end_matches(['\r', '\n']);
    // A fold has no early exit, which lets the compiler check many bytes at once.
    if !line.bytes().fold(false, |found, byte| found | is_control(byte)) {
        return Cow::Borrowed(line);
    }
    let mut shown = String::with_capacity(line.len());
    let mut at_line_start = false;
    let mut rest = line;
    loop {
        let plain;
        (plain, rest) = rest.split_at(rest.bytes().position(is_control).unwrap_or(rest.len()));
        // Blanks that only wipe a progress bar do not replace the text before them.
        let is_wipe = at_line_start && plain.bytes().all(|byte| byte == b' ') && !rest.starts_with(ESCAPE);
        if !plain.is_empty() && !is_wipe {
            if std::mem::take(&mut at_line_start) {
                shown.clear();
            }
            shown += plain;
        }
        let mut chars = rest.chars();
        match chars.next() {
            None => return Cow::Owned(shown),
            Some(ESCAPE) => at_line_start |= skip_escape(&mut chars),
            Some('\r') => at_line_start = true,
            Some('\x08') => drop(shown.pop()),
            Some(_) => {}
        }
        rest = chars.as_str();
    }
}

fn is_control(byte: u8) -> bool {
    ((byte < 0x20) & (byte != b'\t')) | (byte == 0x7f)
}

/// Every line of `text` as by [`clean_line`]; the number of lines stays the same.
pub fn clean(text: &str) -> Cow<'_, str> {
    if !text.bytes().any(|byte| byte.is_ascii_control() && byte != b'\n' && byte != b'\t') {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.split('\n').map(clean_line).collect::<Vec<_>>().join("\n"))
}

/// `text` with one space for each run of white space or control characters.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// Consumes the rest of an escape sequence, and tells whether it moved the cursor to the first column.
fn skip_escape(chars: &mut std::str::Chars<'_>) -> bool {
    let kind = chars.next();
    let rest = chars.as_str();
    let (length, is_return) = match kind {
        Some('[') => {
            let parameters = rest.bytes().take_while(|byte| (0x20..=0x3f).contains(byte)).count();
            let command = rest.as_bytes().get(parameters).filter(|byte| byte.is_ascii_graphic());
            (
                parameters + usize::from(command.is_some()),
                command == Some(&b'G') && matches!(&rest[..parameters], "" | "0" | "1"),
            )
        }
        // A title or link runs to its terminator. One that has none must not swallow the line.
        Some(']' | 'P' | '_' | '^') => {
            (rest.bytes().take(4096).position(|byte| byte == 7 || byte == 0x1b).unwrap_or(0), false)
        }
        Some('(' | ')' | '#' | '%') => (rest.chars().next().map_or(0, char::len_utf8), false),
        _ => (0, false),
    };
    *chars = rest[length..].chars();
    is_return
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_reads_as_it_was_last_drawn() {
        for (raw, shown) in [
            ("\x1b[1;31merror\x1b[0m: x\x1b(B", "error: x"),
            (" 10%\r 50%\r100% done\r\n", "100% done"),
            ("fetching\x1b[2K\x1b[1Gfetched", "fetched"),
            ("error: disk\r     \r", "error: disk"),
            ("\x1b]8;;http://a\x1b\\link\x1b]8;;\x07 text", "link text"),
            ("\x1b]no terminator", "no terminator"),
            ("ab\x08c\0\td", "ac\td"),
        ] {
            assert_eq!(clean_line(raw), shown, "{raw:?}");
        }
    }
}
