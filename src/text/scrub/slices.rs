//! Cutting a line into words and strings. Every result is a slice of the line, so its place can be recovered.

use std::ops::Range;

pub const QUOTES: [char; 3] = ['"', '\'', '`'];
pub const BLANKS: [char; 2] = [' ', '\t'];
/// How SQL, YAML and shells write an apostrophe inside single quotes.
const INNER_APOSTROPHES: [&str; 3] = ["''", r"'\''", r#"'"'"'"#];

/// Where `part`, which is a slice of `line`, lies in it.
pub fn range_in(line: &str, part: &str) -> Range<usize> {
    let start = (part.as_ptr().addr().saturating_sub(line.as_ptr().addr())).min(line.len());
    start..(start + part.len()).min(line.len())
}

/// What follows `part`, which is a slice of `line`.
pub fn after<'l>(line: &'l str, part: &str) -> &'l str {
    &line[range_in(line, part).end..]
}

/// The start of `text` up to the first byte that `belongs` refuses. It must treat all bytes outside ASCII alike.
pub fn leading(text: &str, belongs: impl Fn(u8) -> bool) -> &str {
    &text[..text.bytes().position(|byte| !belongs(byte)).unwrap_or(text.len())]
}

/// As [`leading`], from the end.
pub fn trailing(text: &str, belongs: impl Fn(u8) -> bool) -> &str {
    &text[text.bytes().rposition(|byte| !belongs(byte)).map_or(0, |at| at + 1)..]
}

pub fn head(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

pub fn tail(text: &str, max_bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(max_bytes))..]
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

/// Whether `word` is in `list`, in any case. Spaces separate the list's words.
pub fn is_listed(word: &str, list: &str) -> bool {
    list.as_bytes()
        .split(|byte| *byte == b' ')
        .any(|listed| !listed.is_empty() && listed.eq_ignore_ascii_case(word.as_bytes()))
}

pub fn starts_with_any_case(text: &str, start: &str) -> bool {
    text.as_bytes().get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start.as_bytes()))
}

pub fn ends_with_any_case(text: &str, end: &str) -> bool {
    text.len() >= end.len() && text.as_bytes()[text.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes())
}

/// The first word of running text, without the punctuation that follows it.
pub fn first_word(text: &str) -> &str {
    let word = leading(text, |byte| !byte.is_ascii_whitespace() && !b"\"'`\\".contains(&byte));
    word.trim_end_matches([',', ';', ')', '}', ']', '.', ':'])
}

pub fn last_word(text: &str) -> &str {
    trailing(text.trim_end(), |byte| !byte.is_ascii_whitespace())
}

/// A string at the start of some text.
pub struct Quoted<'l> {
    pub inside: &'l str,
    pub rest: &'l str,
}

/// The string that opens `text`, whose quotes may themselves be escaped. One that never closes takes the rest.
pub fn quoted(text: &str) -> Option<Quoted<'_>> {
    let escapes = leading(text, |byte| byte == b'\\').len();
    let quote = *text.as_bytes().get(escapes).filter(|byte| QUOTES.contains(&char::from(**byte)))?;
    let body = &text[escapes + 1..];
    let mut from = 0;
    while let Some(at) = memchr::memchr(quote, &body.as_bytes()[from..]).map(|offset| from + offset) {
        let backslashes = trailing(&body[..at], |byte| byte == b'\\').len();
        let inner = INNER_APOSTROPHES
            .iter()
            .find(|inner| body[at..].starts_with(**inner) && (at > 0 || inner.len() > 2));
        if backslashes % (2 * escapes + 2) == escapes && inner.is_none() {
            return Some(Quoted { inside: &body[..at - escapes], rest: &body[at + 1..] });
        }
        from = at + inner.map_or(1, |inner| inner.len());
    }
    Some(Quoted { inside: body, rest: &body[body.len()..] })
}

/// The quote of the string that is still open at the end of `text`.
pub fn open_quote(text: &str) -> Option<char> {
    let mut open = None;
    let mut previous = ' ';
    for c in text.chars() {
        match open {
            _ if previous == '\\' => {}
            Some(quote) if quote == c => open = None,
            // An apostrophe follows a letter.
            None if QUOTES.contains(&c)
                && !(c == '\'' && previous.is_alphanumeric() && !"bf".contains(previous)) =>
            {
                open = Some(c)
            }
            _ => {}
        }
        previous = c;
    }
    open
}

/// A command's argument at the start of `text`: a string's inside, or a word.
pub fn argument(text: &str) -> Quoted<'_> {
    quoted(text).unwrap_or_else(|| {
        let word = leading(text, |byte| !byte.is_ascii_whitespace() && !b"\"'`\\".contains(&byte));
        let inside = word.trim_end_matches([',', ';', ')', ']']);
        Quoted { inside, rest: &text[inside.len()..] }
    })
}

/// `line` without what stands before its own text: a CI runner's time, a container's name, a line number, the
/// place that `grep` prints, a diff's mark and indentation.
pub fn without_margin(line: &str) -> &str {
    let mut rest = line;
    if let [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, b'T', ..] = rest.as_bytes() {
        rest = after(rest, leading(rest, |byte| byte != b' '));
    }
    rest = after_place(rest).unwrap_or(rest);
    let numbered = rest.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    if numbered.len() < rest.trim_start().len() && numbered.starts_with(['\t', '→', ':']) {
        rest = numbered.trim_start_matches(['→', ':']);
    }
    let container = leading(rest, is_name_byte);
    if container.contains(['-', '_']) && container.ends_with(|c: char| c.is_ascii_digit()) {
        rest = after(rest, container).trim_start().strip_prefix("| ").unwrap_or(rest);
    }
    rest.strip_prefix(['+', '-'])
        .filter(|marked| marked.starts_with(BLANKS))
        .unwrap_or(rest)
        .trim_start_matches(BLANKS)
}

/// As [`without_margin`], and without the dash of a YAML list. Tells whether there was one.
pub fn without_dash(line: &str) -> (&str, bool) {
    let text = without_margin(line).trim_end();
    match text.strip_prefix("- ") {
        Some(item) => (item.trim_start(), true),
        None => (text, line[..range_in(line, text).start].ends_with("- ")),
    }
}

/// What follows `12-`, `a.yaml-12-` or `a.yaml:12:`, if that is indented.
fn after_place(line: &str) -> Option<&str> {
    let place = leading(line, |byte| !byte.is_ascii_whitespace());
    let sign = place.chars().next_back().filter(|sign| matches!(sign, '-' | ':'))?;
    let numbered = place.strip_suffix(sign)?;
    let path = numbered.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_path = path.ends_with(sign) && path.contains(['.', '/']);
    (path.len() < numbered.len() && (path.is_empty() || is_path)).then(|| after(line, place))
}
