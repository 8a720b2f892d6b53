//! Reduces terminal output to what a person would have seen.

use std::borrow::Cow;

const ESCAPE: u8 = 0x1b;
const BACKSPACE: u8 = 0x08;
/// What moves the cursor to the first column.
const RETURNS: [&str; 4] = ["\r", "\x1b[G", "\x1b[0G", "\x1b[1G"];

/// One line without escapes or control characters, and with only the last of its redraws.
pub fn clean_line(line: &str) -> Cow<'_, str> {
    let line = line.trim_end_matches(['\r', '\n']);
    if !has_control(line) {
        return Cow::Borrowed(line);
    }
    let mut shown = String::with_capacity(line.len());
    let mut at_line_start = false;
    let mut rest = line;
    while let Some(first) = rest.bytes().next() {
        // A piece is one control character or escape, and the text up to the next.
        let is_end = |byte: u8| is_control(byte) || (byte == b'\t' && first == ESCAPE);
        let piece;
        (piece, rest) = rest.split_at(rest.bytes().skip(1).position(is_end).map_or(rest.len(), |at| at + 1));
        at_line_start |= RETURNS.iter().any(|start| piece.starts_with(start));
        if first == BACKSPACE {
            shown.pop();
        }
        let text = match first {
            ESCAPE => without_escape(piece, rest.is_empty()),
            _ => Cow::Borrowed(&piece[usize::from(is_control(first))..]),
        };
        // Blanks that only wipe a progress bar do not replace the text before them.
        let is_wipe = at_line_start && text.bytes().all(|byte| byte == b' ') && !rest.starts_with('\x1b');
        if !text.is_empty() && !is_wipe {
            if std::mem::take(&mut at_line_start) {
                shown.clear();
            }
            shown += &text;
        }
    }
    Cow::Owned(shown)
}

/// As [`clean_line`] for a line that quotes a file, as those of a diff do. What would erase text is shown by its picture.
pub fn clean_quoted_line(line: &str) -> Cow<'_, str> {
    let line = line.trim_end_matches(['\r', '\n']);
    if !has_control(line) {
        return Cow::Borrowed(line);
    }
    // A coloured diff of a file with Windows line ends has an escape after the last return.
    let mut shown = line.replace("\r\x1b[m", "\x1b[m").replace('\r', "␍").replace(char::from(BACKSPACE), "␈");
    for escape in RETURNS.iter().filter_map(|it| it.strip_prefix(char::from(ESCAPE))) {
        shown = shown.replace(&format!("\x1b{escape}"), &format!("␛{escape}"));
    }
    Cow::Owned(clean_line(&shown).into_owned())
}

/// The text after the escape that `piece` starts with.
fn without_escape(piece: &str, ends_line: bool) -> Cow<'_, str> {
    // The stripper formats its output one character at a time, which is too slow for a log full of colour.
    let after_colour = piece[1..].strip_prefix('[').and_then(|codes| {
        codes.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix('m')
    });
    // A title or link that has no terminator must not swallow the line.
    let unterminated = piece[1..].strip_prefix([']', 'P', '_', '^', 'X']).filter(|_| ends_line);
    match after_colour.or(unterminated) {
        Some(text) => Cow::Borrowed(text),
        None => Cow::Owned(strip_ansi_escapes::strip_str(piece)),
    }
}

/// A fold has no early exit, which lets the compiler check many bytes at once.
fn has_control(line: &str) -> bool {
    line.bytes().fold(false, |found, byte| found | is_control(byte))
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

/// `text` with one space for each run of white space.
pub fn flatten(text: &str) -> String {
    if is_flat(text.trim()) {
        return text.trim().to_owned();
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// As [`flatten`], and control characters count as white space.
pub fn one_line(text: &str) -> String {
    if is_flat(text.trim()) {
        return text.trim().to_owned();
    }
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// Whether it is printable ASCII with single spaces, as most text is. With no early exit, the compiler tests many
/// bytes at once.
fn is_flat(text: &str) -> bool {
    text.bytes().fold(true, |so_far, byte| so_far & (b' '..=b'~').contains(&byte)) && !text.contains("  ")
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
            ("\x1b[?25l\x1b[Kname\t한\x1b[0m\tvalue\x1b", "name\t한\tvalue"),
            ("ab\x08c\0\td", "ac\td"),
        ] {
            assert_eq!(clean_line(raw), shown, "{raw:?}");
        }
    }
}
