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
    let (key, rest) = match quoted(text) {
        Some(key) => (key.inside, key.rest),
        None => text.split_at(leading(text, is_name_byte).len()),
    };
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
    let column = range_in(line, without_dash(line).0).start;
    let mut siblings = Siblings::default();
    for next in later.iter().take(LOOK_AHEAD_LINES).map(AsRef::as_ref) {
        let (text, starts_item) = without_dash(next);
        let text_start = range_in(next, text).start;
        match member(text) {
            _ if text_start < column || starts_item || text.is_empty() => break,
            // Names and values take turns here, so each name is the next value's.
            Some((other, _)) if text_start == column && other == key => return None,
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
    let opens_object = |(brace, _): &(usize, &str)| quoted(before[brace + 1..].trim_start()).is_some();
    let start = before.rmatch_indices('{').find(opens_object).map_or(0, |(brace, _)| brace + 1);
    let mut rest = &line[range_in(line, before).start + start..range_in(line, after).end];
    let all: Vec<(&str, &str)> = std::iter::from_fn(|| next_member(&mut rest)).collect();
    let mut siblings = Siblings::default();
    all.iter().for_each(|(key, value)| siblings.note(key, value));
    let strings = all.into_iter().filter(|(_, value)| line[..range_in(line, value).start].ends_with(QUOTES));
    findings.extend(strings.filter_map(|(key, value)| judge(line, key, value, &siblings)));
    rest.starts_with('}')
}

/// Takes the next member with a quoted key from `rest`, unless a brace comes first. Of a value that is no string, its first word.
pub fn next_member<'l>(rest: &mut &'l str) -> Option<(&'l str, &'l str)> {
    loop {
        *rest = rest.trim_start_matches(|c: char| !QUOTES.contains(&c) && !"\\{}".contains(c));
        let key = quoted(rest)?;
        *rest = key.rest;
        let Some(text) = key.rest.trim_start().strip_prefix(':').map(str::trim_start) else { continue };
        let Some(string) = quoted(text) else { return Some((key.inside, leading(text, is_name_byte))) };
        *rest = string.rest;
        return Some((key.inside, string.inside));
    }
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
