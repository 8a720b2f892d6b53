//! Reduces terminal output to what a person would have seen.

use std::borrow::Cow;

const ESCAPE: char = '\x1b';

/// One line without escapes or control characters, and with only the last of its redraws.
pub fn clean_line(line: &str) -> Cow<'_, str> {
    let line = line.trim_end_matches(['\r', '\n']);
    // A fold has no early exit, which lets the compiler check many bytes at once.
    if !line.bytes().fold(false, |found, byte| found | (byte < 0x20 && byte != b'\t') | (byte == 0x7f)) {
        return Cow::Borrowed(line);
    }
    let mut shown = String::with_capacity(line.len());
    let mut at_line_start = false;
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            ESCAPE => at_line_start |= skip_escape(&mut chars),
            '\r' => at_line_start = true,
            '\x08' => drop(shown.pop()),
            _ if c.is_ascii_control() && c != '\t' => {}
            // Blanks that only wipe a progress bar do not replace the text before them.
            ' ' if at_line_start && chars.clone().take(400).take_while(|c| *c != '\r').all(|c| c == ' ') => {}
            _ => {
                if std::mem::take(&mut at_line_start) {
                    shown.clear();
                }
                shown.push(c);
            }
        }
    }
    Cow::Owned(shown)
}

/// Every line of `text` as by [`clean_line`]; the number of lines stays the same.
pub fn clean(text: &str) -> Cow<'_, str> {
    if !text.bytes().any(|byte| byte.is_ascii_control() && byte != b'\n' && byte != b'\t') {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.split('\n').map(clean_line).collect::<Vec<_>>().join("\n"))
}

/// Consumes the rest of an escape sequence, and tells whether it moved the cursor to the first column.
fn skip_escape(chars: &mut std::iter::Peekable<std::str::Chars<'_>>) -> bool {
    match chars.next() {
        Some('[') => {
            let mut column = 0_u32;
            while let Some(c) = chars.next_if(|c| ('\x20'..='\x3f').contains(c)) {
                column = column.saturating_mul(10).saturating_add(c.to_digit(10).unwrap_or(0));
            }
            return chars.next_if(char::is_ascii_graphic) == Some('G') && column <= 1;
        }
        // A title or link runs to its terminator. One that has none must not swallow the line.
        Some(']' | 'P' | '_' | '^') if chars.clone().take(4096).any(|c| c == '\x07' || c == ESCAPE) => {
            while chars.next_if(|c| *c != ESCAPE).is_some_and(|c| c != '\x07') {}
        }
        Some('(' | ')' | '#' | '%') => drop(chars.next()),
        _ => {}
    }
    false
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
