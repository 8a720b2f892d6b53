//! Paths such as `data.items[0].id`, matched against the keys that are there, so that a key may hold dots.

use super::node::{Node, Secret};
use super::parse::TokenKind;
use crate::text::scrub::Scrubber;

/// `path` without the `.`, `$.` or slashes that jq, JSONPath and JSON Pointer would write.
pub fn normalise(path: &str) -> String {
    match path.trim().strip_prefix('/') {
        Some(pointer) => pointer
            .split('/')
            .map(|key| key.replace("~1", "/").replace("~0", "~"))
            .collect::<Vec<_>>()
            .join("."),
        None if path.trim() == "$" => String::new(),
        None => path.trim().trim_start_matches("$.").trim_start_matches('.').to_owned(),
    }
}

pub fn join(parent: &str, key: &str) -> String {
    if parent.is_empty() { key.to_owned() } else { format!("{parent}.{key}") }
}

/// What is left of `path` after the key `key`, if it starts with it.
#[inline]
pub fn after_key<'p>(path: &'p str, key: &str) -> Option<&'p str> {
    let quoted = || {
        let rest = path.trim_start_matches('[').strip_prefix('"')?.strip_prefix(key)?.strip_prefix('"')?;
        Some(rest.strip_prefix(']').unwrap_or(rest))
    };
    let rest = if path.starts_with(['[', '"']) && path != key { quoted()? } else { path.strip_prefix(key)? };
    if rest.is_empty() || (rest.starts_with('[') && !key.is_empty()) {
        Some(rest)
    } else {
        rest.strip_prefix('.')
    }
}

/// The position that `path` starts with, or nothing for every item, and what is left of it.
pub fn after_index(path: &str) -> (Option<usize>, &str) {
    let (index, rest) = match path.strip_prefix('[').and_then(|inside| inside.split_once(']')) {
        Some((index, rest)) => (index, rest.strip_prefix('.').unwrap_or(rest)),
        None => path.split_at(path.find(['.', '[']).unwrap_or(path.len())),
    };
    match index.parse() {
        _ if matches!(index, "" | "*") => (None, rest.strip_prefix('.').unwrap_or(rest)),
        Ok(index) => (Some(index), rest.strip_prefix('.').unwrap_or(rest)),
        Err(_) => (None, path),
    }
}

/// Finds values by path, and knows what their keys say of them.
#[derive(Clone, Copy)]
pub struct Finder<'a> {
    scrubber: &'a Scrubber,
    /// Checking whether each key names a secret costs more than the rest of a lookup, so it is done only if this path could need it.
    checks_keys: bool,
}

impl<'a> Finder<'a> {
    pub fn new(path: &str, scrubber: &'a Scrubber) -> Self {
        let parts: Vec<&str> = path.split(['.', '[', ']', '"']).collect();
        let mut keys = (0..parts.len())
            .flat_map(|start| (start..parts.len().min(start + 4)).map(move |end| start..=end));
        let may_name_secret = |key: &str| {
            key == "*" || scrubber.secret_name(key).is_some() || scrubber.depends_on_siblings(key)
        };
        Self { scrubber, checks_keys: keys.any(|range| may_name_secret(&parts[range].join("."))) }
    }

    /// Visits every value at `path`, through any arrays on the way, and returns how many there were.
    pub fn each<'n>(
        self,
        node: Node<'n>,
        path: &str,
        secret: Secret,
        visit: &mut impl FnMut(Node<'n>, Secret),
    ) -> usize {
        if path.is_empty() {
            visit(node, secret);
            return 1;
        }
        if node.kind() == TokenKind::Array {
            let (index, rest) = after_index(path);
            let items = node
                .items_with_secrets(secret, self.scrubber)
                .enumerate()
                .filter(|(position, _)| index.is_none_or(|index| index == *position));
            return items.map(|(_, (item, secret))| self.each(item, rest, secret, visit)).sum();
        }
        let secret_under = |key: &str| {
            (self.checks_keys || secret.is_some())
                .then(|| node.secret_of(key, secret, self.scrubber))
                .flatten()
        };
        let mut longest = None;
        node.members_from(path.bytes().next().filter(|byte| !b"[\"".contains(byte)), |key, value| {
            if let Some(rest) = after_key(path, &key)
                && longest.as_ref().is_none_or(|(_, _, known): &(_, _, &str)| rest.len() <= known.len())
            {
                longest = Some((key, value, rest));
            }
        });
        match (longest, path.starts_with('*').then(|| after_key(path, "*")).flatten()) {
            // Most paths are one key, and a further call for each record is measurably slower.
            (Some((key, value, "")), _) => {
                visit(value, secret_under(&key));
                1
            }
            (Some((key, value, rest)), _) => self.each(value, rest, secret_under(&key), visit),
            (None, Some(rest)) => {
                node.members().map(|(key, value)| self.each(value, rest, secret_under(&key), visit)).sum()
            }
            (None, None) => 0,
        }
    }
}
