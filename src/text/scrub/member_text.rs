//! Members of an object, read as text, that are secret because of a member beside them, even a later one.

use super::finding::Finding;
use super::members::{self, Siblings};
use super::names;
use super::slices::{QUOTES, head, is_name_byte, leading, quoted, range_in, tail, without_dash};
use super::values::{self, Context};

/// How many lines after a member are searched for what it is. A sorted JSON Web Key has `kty` seven after `d`.
pub const LOOK_AHEAD_LINES: usize = 8;
/// How far from a member the others are looked for, when the object is on one line.
pub const MAX_BYTES_APART: usize = 4096;

/// The key and the value of `key: value`, `"key": "value",` or `key = "value"`.
pub fn member(text: &str) -> Option<(&str, &str)> {
    let (key, rest) = split_key(text);
    let value = rest.trim_start().strip_prefix([':', '='])?.trim_start();
    Some((key, quoted(value).map_or(value.trim_end_matches(','), |value| value.inside)))
}

/// The key and the value in `line`, if later lines could show the value to be a secret.
pub fn in_doubt(line: &str) -> Option<(&str, &str)> {
    // This dismisses nearly every line. The keys of a JSON Web Key's parts are too short to search for.
    if !line.ends_with("\",") && !line.contains("alue") {
        return None;
    }
    let is_scalar = |value: &str| !matches!(value, "" | "{" | "[" | "|" | "|-" | ">" | ">-");
    member(without_dash(line).0).filter(|(key, value)| members::depends_on_siblings(key) && is_scalar(value))
}

/// The value in `line`, if the members of its object in the `later` lines show it to be a secret.
pub fn named_later(line: &str, later: &[impl AsRef<str>]) -> Option<Finding> {
    later.first()?;
    let (key, value) = in_doubt(line)?;
    if !is_string(line, value) && (value.contains(['(', '[']) || line.contains(" = ")) {
        return None;
    }
    let column = range_in(line, without_dash(line).0).start;
    let mut siblings = Siblings::default();
    for next in later.iter().take(LOOK_AHEAD_LINES).map(AsRef::as_ref) {
        let (text, starts_item) = without_dash(next);
        let text_start = range_in(next, text).start;
        match member(text) {
            _ if text_start < column || starts_item || text.is_empty() => break,
            // Names and values take turns here, so each name is the next value's.
            Some((other, _)) if text_start == column && other == key => return None,
            // A menu's entry has a title, or its value again as its key.
            Some((_, said)) if said == value || said.contains(' ') => {}
            Some((other, said)) if text_start == column => siblings.note(other, said),
            _ => {}
        }
    }
    judge(line, key, value, &siblings)
}

/// Finds the secrets of the object that has a member at `at`, as far as it stands on `line`.
/// Tells whether the object ends there.
pub fn find_around(line: &str, at: usize, findings: &mut Vec<Finding>) -> bool {
    let (before, after) = (tail(&line[..at], MAX_BYTES_APART), head(&line[at..], MAX_BYTES_APART));
    let mut rest = &line[range_in(line, before).start + object_start(before)..range_in(line, after).end];
    let (mut siblings, mut strings, mut depth) = (Siblings::default(), Vec::new(), 0);
    let is_closed = loop {
        while let Some((key, value)) = next_member(&mut rest) {
            if depth == 0 {
                siblings.note(key, value);
                strings.extend(is_string(line, value).then_some((key, value)));
            }
        }
        match rest.bytes().next() {
            None => break false,
            Some(b'}') if depth == 0 => break true,
            Some(b'}') => depth -= 1,
            Some(byte) => depth += u32::from(byte == b'{'),
        }
        rest = &rest[1..];
    };
    findings.extend(strings.into_iter().filter_map(|(key, value)| judge(line, key, value, &siblings)));
    is_closed
}

/// Where the inside of the object that is open at the end of `text` starts. Strings may hold braces too, so
/// only those count that stand as an object's do.
fn object_start(text: &str) -> usize {
    let mut depth = 0;
    for (at, brace) in text.rmatch_indices(['{', '}']) {
        let next = text[at + 1..].trim_start();
        if brace == "}" {
            depth += u32::from(next.starts_with([',', '}', ']']));
        } else if next.is_empty()
            || next.starts_with('}')
            || next.starts_with(QUOTES)
            || next.starts_with('\\')
            || member(next).is_some()
        {
            if depth == 0 {
                return at + 1;
            }
            depth -= 1;
        }
    }
    0
}

/// Takes the next member from `rest`, unless a brace or a backslash comes first. Of a value that is no string, its first word.
pub fn next_member<'l>(rest: &mut &'l str) -> Option<(&'l str, &'l str)> {
    loop {
        *rest = rest.trim_start_matches(|c: char| {
            !QUOTES.contains(&c) && !"\\{}".contains(c) && !c.is_ascii_alphabetic()
        });
        let (key, later) = split_key(rest);
        if later.len() == rest.len() {
            return None;
        }
        *rest = later;
        let Some(text) = later.trim_start().strip_prefix(':').map(str::trim_start) else { continue };
        let Some(string) = quoted(text) else { return Some((key, leading(text, is_name_byte))) };
        *rest = string.rest;
        return Some((key, string.inside));
    }
}

/// The string or the name that `text` starts with, and the rest.
fn split_key(text: &str) -> (&str, &str) {
    quoted(text)
        .map_or_else(|| text.split_at(leading(text, is_name_byte).len()), |key| (key.inside, key.rest))
}

fn is_string(line: &str, value: &str) -> bool {
    line[..range_in(line, value).start].ends_with(QUOTES)
}

impl Siblings {
    /// Notes the members at the start of `text`, which is the rest of an object in JSON.
    pub fn note_later(&mut self, text: &str) {
        let mut rest = head(text, MAX_BYTES_APART);
        while let Some((key, value)) = next_member(&mut rest) {
            self.note(key, value);
        }
    }
}

fn judge(line: &str, key: &str, value: &str, siblings: &Siblings) -> Option<Finding> {
    let name = members::judge(key, None, |key| siblings.get(key), names::classify)?;
    values::is_secret(value, name, Context::Literal).then(|| Finding::of(line, value, name.label()))
}
