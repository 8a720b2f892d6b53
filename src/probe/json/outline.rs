//! The masked top of a value of any size: enough to choose its records, and to show it abridged.

use serde_json::Value;

use super::children::Children;
use super::node::{Node, Secret};
use super::parse::{MAX_DEPTH, TokenKind};
use super::path;
use super::reader::{Reader, SMALL_VALUE_BYTES};
use crate::error::Result;
use crate::text::budget::{self, Budget, clip};
use crate::text::scrub::Scrubber;
use crate::text::units;

const MAX_ITEMS: usize = 12;
const MAX_MEMBERS: usize = 200;
/// An object with more members than this has data for keys, and this many of them are shown.
const MAX_FIELDS: u64 = 40;
const LISTED_MEMBERS: usize = 3;
const MAX_FACTS: u64 = 12;
/// As many as Git needs to tell commits apart, beside the name of the algorithm.
const SHOWN_HASH_BYTES: usize = 16;
const MIN_HASH_BYTES: usize = 40;
const MAX_TEXT_BYTES: usize = 2000;
/// An object of at least this many objects, and nothing else, is a collection with names for positions.
pub const MIN_MAP_MEMBERS: u64 = 8;

#[derive(Debug, Clone, Default)]
pub struct Outline {
    pub bytes: u64,
    /// The JSON text of a value that is no container.
    leaf: Option<String>,
    pub is_object: bool,
    /// The first children, and any large ones, each with its key in an object.
    pub children: Vec<(String, Outline)>,
    pub length: u64,
    /// How many children are objects.
    pub objects: u64,
}

impl Outline {
    pub fn of(node: Node<'_>, secret: Secret, scrubber: &Scrubber) -> Self {
        let mut outline = Self {
            bytes: node.raw().len() as u64,
            is_object: node.kind() == TokenKind::Object,
            ..Self::default()
        };
        let mut add = |key: Option<&str>, child: Node<'_>, secret: Secret| {
            if outline.wants(child.raw().len()) {
                let secret = key.map_or(secret, |key| node.secret_of(key, secret, scrubber));
                outline.keep(key, Self::of(child, secret, scrubber), scrubber);
            }
            outline.count(child.kind() == TokenKind::Object);
        };
        match node.kind() {
            TokenKind::Array => {
                node.items_with_secrets(secret, scrubber).for_each(|(item, secret)| add(None, item, secret))
            }
            TokenKind::Object => node.members().for_each(|(key, value)| add(Some(&key), value, secret)),
            _ if node.is_string() => {
                let text = node.masked(secret, scrubber).unwrap_or_else(|| node.string().into_owned());
                outline.leaf = Some(Value::from(clip(&text, MAX_TEXT_BYTES)).to_string());
            }
            _ => outline.leaf = Some(node.to_masked(secret, scrubber)),
        }
        outline
    }

    /// Reads the next value, which lies `depth` containers deep.
    pub fn read(reader: &mut Reader<'_>, secret: Secret, depth: usize, scrubber: &Scrubber) -> Result<Self> {
        if depth >= MAX_DEPTH || !reader.is_at_container()? {
            return Ok(Self::of(reader.value()?, secret, scrubber));
        }
        if let Some(node) = reader.small_value(SMALL_VALUE_BYTES)? {
            return Ok(Self::of(node, secret, scrubber));
        }
        let start = reader.offset();
        let mut outline = Self { is_object: reader.peek()? == Some(b'{'), ..Self::default() };
        let mut children = Children::new(secret, scrubber);
        reader.each_child(|reader, key| {
            let secret = children.secret_of_next(reader, key)?;
            let is_object = reader.peek()? == Some(b'{');
            let is_wanted =
                outline.wants(0) || (outline.is_object && !outline.is_map() && reader.is_at_container()?);
            if is_wanted {
                let child = Self::read(reader, secret, depth + 1, scrubber)?;
                if outline.wants(child.bytes as usize) {
                    outline.keep(key, child, scrubber);
                }
            } else {
                reader.skip(depth + 1)?;
            }
            outline.count(is_object);
            Ok(())
        })?;
        outline.bytes = reader.offset() - start;
        Ok(outline)
    }

    pub fn is_array(&self) -> bool {
        !self.is_object && self.leaf.is_none()
    }

    pub fn is_map(&self) -> bool {
        self.is_object && self.length >= MIN_MAP_MEMBERS && self.objects == self.length
    }

    /// Itself and what can be reached from it through objects, each with its path.
    pub fn descendants(&self, at: &str) -> Vec<(String, &Self)> {
        let mut found = vec![(at.to_owned(), self)];
        for (key, child) in self.children.iter().filter(|_| self.is_object) {
            found.extend(child.descendants(&path::join(at, key)));
        }
        found
    }

    /// Whether it or an item of it seems to have `field`.
    pub fn has(&self, field: &str) -> bool {
        field.is_empty()
            || self.children.iter().any(|(key, child)| match self.is_object {
                true => path::after_key(field, key).is_some_and(|rest| child.has(rest)),
                false => child.has(path::after_index(field).1),
            })
    }

    /// JSON that fits `budget` if any does. Strings that start with `…` stand for what is left out.
    /// The value at `hidden` is only counted.
    pub fn abridged(&self, hidden: Option<&str>, budget: Budget) -> String {
        // The depth, the items of a list and the bytes of a text. Each level shows more: first every key near the
        // top, then depth, then length.
        const LEVELS: [(usize, usize, usize); 8] = [
            (1, 1, 40),
            (2, 1, 40),
            (3, 2, 60),
            (4, 2, 80),
            (6, 3, 120),
            (9, 5, 240),
            (20, 8, 600),
            (MAX_DEPTH, MAX_ITEMS, MAX_TEXT_BYTES),
        ];
        let render = |(depth, items, text): (usize, usize, usize), members: usize| {
            let mut json = String::new();
            let top_members = if depth > 1 { MAX_MEMBERS } else { members };
            self.write(&Detail { depth, items, text, members, top_members, level: 0 }, hidden, &mut json);
            json
        };
        let fits = |json: &String| budget.holds(json.len());
        let at_level = |level: &(usize, usize, usize)| {
            [MAX_MEMBERS, 24, 8, 3].into_iter().map(|members| render(*level, members)).find(fits)
        };
        LEVELS.iter().rev().find_map(at_level).unwrap_or_else(|| {
            render(LEVELS[0], budget::largest(MAX_MEMBERS, |members| fits(&render(LEVELS[0], members))))
        })
    }

    /// How many of its children `detail` shows.
    fn shown_children(&self, detail: &Detail) -> usize {
        let limit = match detail.level {
            _ if detail.depth == 0 => 0,
            _ if !self.is_object => detail.items,
            0 => detail.top_members,
            // A small object at the top holds facts about the whole document.
            1 if self.length <= MAX_FACTS && !self.is_map() => usize::MAX,
            // A long one is a list with names for positions, and its first few show what it is.
            _ if self.length > MAX_FIELDS && detail.members < MAX_MEMBERS => LISTED_MEMBERS,
            _ => detail.members,
        };
        limit.min(self.children.len())
    }

    fn write(&self, detail: &Detail, hidden: Option<&str>, json: &mut String) {
        if let Some(leaf) = &self.leaf {
            return match leaf.len() > detail.text + 8 && leaf.starts_with('"') {
                true => {
                    *json += &Value::from(clip(
                        &serde_json::from_str::<String>(leaf).unwrap_or_default(),
                        detail.text,
                    ))
                    .to_string()
                }
                false if leaf.len() > MIN_HASH_BYTES => *json += &with_short_hashes(leaf),
                false => *json += leaf,
            };
        }
        let shown = if hidden == Some("") { 0 } else { self.shown_children(detail) };
        // What a single key wraps, as XML's root does, is the true top.
        let is_wrapper = detail.level == 0 && self.is_object && self.length == 1;
        let inner = Detail {
            depth: detail.depth.saturating_sub(1),
            level: detail.level + usize::from(!is_wrapper),
            ..*detail
        };
        json.push(if self.is_object { '{' } else { '[' });
        for (position, (key, child)) in self.children[..shown].iter().enumerate() {
            *json += if position > 0 { "," } else { "" };
            if self.is_object {
                *json += &format!("{}:", Value::from(clip(key, MAX_TEXT_BYTES)));
            }
            // Of many records, the first stands for the others, whose names are still worth their room.
            let inner = if self.is_map() && detail.level > 0 && position > 0 {
                Detail { depth: 0, ..inner }
            } else {
                inner
            };
            child.write(&inner, hidden.and_then(|hidden| path::after_key(hidden, key)), json);
        }
        let left = self.length - shown as u64;
        if left > 0 {
            let (comma, more) = if shown > 0 { (",", "more ") } else { ("", "") };
            let amount =
                units::count(left, &format!("{more}{}", if self.is_object { "key" } else { "item" }));
            *json += &if self.is_object {
                format!("{comma}\"…\":\"{amount}\"")
            } else {
                format!("{comma}\"…{amount}\"")
            };
        }
        json.push(if self.is_object { '}' } else { ']' });
    }

    fn wants(&self, child_bytes: usize) -> bool {
        let is_large =
            self.is_object && child_bytes > SMALL_VALUE_BYTES && self.children.len() < 2 * MAX_MEMBERS;
        is_large || self.children.len() < if self.is_object { MAX_MEMBERS } else { MAX_ITEMS }
    }

    fn keep(&mut self, key: Option<&str>, child: Self, scrubber: &Scrubber) {
        self.children.push((scrubber.key(key.unwrap_or_default(), self.length as usize).into_owned(), child));
    }

    fn count(&mut self, is_object: bool) {
        self.length += 1;
        self.objects += u64::from(is_object);
    }
}

#[derive(Clone, Copy)]
struct Detail {
    depth: usize,
    items: usize,
    text: usize,
    members: usize,
    /// The limit on members at the top, which is higher.
    top_members: usize,
    /// How far below the top the value in hand is.
    level: usize,
}

/// `json` with only the start of each checksum, since no reader can use the rest.
pub fn with_short_hashes(json: &str) -> String {
    let is_hash = |text: &str| {
        let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=-:".contains(&byte);
        let is_labelled = ["sha1", "sha256", "sha384", "sha512"]
            .iter()
            .any(|name| text.strip_prefix(name).is_some_and(|rest| rest.starts_with(['-', ':'])));
        text.len() >= MIN_HASH_BYTES
            && (text.bytes().all(|byte| byte.is_ascii_hexdigit())
                || (is_labelled && text.bytes().all(is_base64)))
    };
    let pieces = json.split('"').enumerate().map(|(position, piece)| {
        if position > 0 && is_hash(piece) {
            clip(piece, SHOWN_HASH_BYTES + '…'.len_utf8())
        } else {
            piece.into()
        }
    });
    pieces.collect::<Vec<_>>().join("\"")
}

/// Masked `json` whole if it fits `budget`, else abridged.
pub fn fit(json: &str, budget: Budget, scrubber: &Scrubber) -> String {
    let outline = || Node::of(json, &mut Vec::new()).map(|node| Outline::of(node, None, scrubber));
    if budget.holds(json.len()) {
        json.to_owned()
    } else {
        outline().unwrap_or_default().abridged(None, budget)
    }
}
