//! Where a source's records are, and a pass over them.

use super::bad_rows::BadRows;
use super::children::Children;
use super::node::{Node, Secret};
use super::outline::Outline;
use super::parse::{self, TokenKind};
use super::path::{self, Finder};
use super::reader::{Reader, SMALL_VALUE_BYTES};
use super::request::Request;
use crate::error::{Error, Result};
use crate::probe::source::Source;
use crate::text::scrub::Scrubber;
use crate::text::suggest;

// The share of a document's bytes that makes a collection its subject. Set by judgement, not fitted to data.
/// For an array of objects.
const MIN_RECORDS_SHARE: f64 = 0.3;
/// For a map, or an array of plain values, which are as often a detail.
const MIN_OTHER_SHARE: f64 = 0.8;
/// What APIs call their results. Such an array holds the records however small it is.
const RECORD_NAMES: &[&str] = &[
    "data", "items", "results", "records", "rows", "features", "hits", "value", "entries", "nodes", "edges",
];
const MAX_ALTERNATIVES: usize = 4;
/// So many lines tell JSON Lines from one document.
const SAMPLED_LINES: usize = 40;

#[derive(Debug, Default)]
pub struct Layout {
    /// JSON Lines, or several documents in a row.
    pub is_rows: bool,
    /// Where the records are in each document; empty for its top.
    pub path: String,
    /// The records are the values of an object.
    pub is_map: bool,
    /// The whole document, unless it is rows or one large array.
    pub outline: Option<Outline>,
    /// Other collections that could have been chosen, with their lengths.
    pub alternatives: Vec<(String, u64)>,
    pub is_chosen: bool,
}

impl Layout {
    /// Looks at `source`. Without a `path`, the collection that has the `fields` in question is preferred.
    pub fn find(source: &Source, path: Option<&str>, fields: &[String], scrubber: &Scrubber) -> Result<Self> {
        let mut reader = Reader::new(source)?;
        let mut layout = Self { path: path.map(path::normalise).unwrap_or_default(), ..Self::default() };
        let Some(first) = reader.peek()? else {
            return Err(
                Error::user(format!("{} is empty", source.name)).hint("check the command that wrote it")
            );
        };
        layout.is_rows = looks_like_rows(reader.ahead(SMALL_VALUE_BYTES)?);
        if layout.is_rows || (first == b'[' && reader.ahead(0)?.len() >= SMALL_VALUE_BYTES) {
            return Ok(layout);
        }
        let outline = Outline::read(&mut reader, None, 0, scrubber)?;
        if reader.is_at_container()? {
            // Pages of one listing, as `gh api --paginate` joins them, or rows too long to tell by their start.
            layout.is_rows = outline.is_object;
            return Ok(layout);
        }
        if reader.peek()?.is_some() {
            return Err(reader.unexpected("expected the end of the text"));
        }
        if path.is_none() {
            layout.choose(&outline, fields);
        }
        let target = outline.descendants("").into_iter().find(|(at, _)| *at == layout.path);
        layout.is_map = target
            .is_some_and(|(_, target)| target.is_map() && (!layout.path.is_empty() || layout.is_chosen));
        Ok(Self { outline: Some(outline), ..layout })
    }

    /// For a pass over whole documents, unless `request` names a path or filters records.
    pub fn for_request(source: &Source, request: &Request, scrubber: &Scrubber) -> Result<Self> {
        if request.filters() || request.path.is_some() {
            return Self::find(source, request.path.as_deref(), &request.question.fields, scrubber);
        }
        let mut reader = Reader::new(source)?;
        reader.peek()?;
        Ok(Self { is_rows: looks_like_rows(reader.ahead(SMALL_VALUE_BYTES)?), ..Self::default() })
    }

    fn choose(&mut self, document: &Outline, fields: &[String]) {
        let mut collections = document.descendants("");
        collections.retain(|(_, found)| found.is_array() || found.is_map());
        let has_fields = |found: &Outline| {
            let has = |field: &&String| {
                found
                    .children
                    .iter()
                    .any(|(_, record)| record.has(field) || record.has(&path::join("properties", field)))
            };
            fields.iter().filter(has).count()
        };
        let in_document = fields.iter().filter(|field| document.has(field)).count();
        let rank = |(at, found): &(String, &Outline)| {
            let is_named = RECORD_NAMES
                .iter()
                .any(|name| at.rsplit('.').next().is_some_and(|last| last.eq_ignore_ascii_case(name)));
            // Deep in a document, a list of plain values is a setting, such as a dependency's `features`.
            let is_named =
                is_named && (found.objects > 0 || found.length == 0 || at.matches('.').count() < 2);
            let share = found.bytes as f64 / document.bytes as f64;
            let is_bulk = share
                > if found.is_array() && found.objects > 0 { MIN_RECORDS_SHARE } else { MIN_OTHER_SHARE };
            let is_wanted = has_fields(found) > in_document;
            let is_coordinates = at.ends_with("coordinates");
            let qualifies = is_wanted
                || ((is_named || is_bulk)
                    && !is_coordinates
                    && (in_document == 0 || has_fields(found) >= in_document));
            qualifies.then(|| (has_fields(found), found.is_array(), found.objects > 0, found.bytes))
        };
        let best = collections.iter().filter_map(|found| Some((rank(found)?, &found.0))).max();
        let Some((_, path)) = best.filter(|_| document.is_object) else { return };
        (self.path, self.is_chosen) = (path.clone(), true);
        collections.retain(|(at, found)| {
            *at != self.path
                && found.objects > 0
                && !(self.path.starts_with(at) || at.starts_with(&format!("{}.", self.path)))
        });
        collections.sort_by_key(|(_, found)| std::cmp::Reverse(found.bytes));
        self.alternatives =
            collections.into_iter().take(MAX_ALTERNATIVES).map(|(at, found)| (at, found.length)).collect();
    }

    /// Hands over each record with its key in a map. With `splits` off, an array at the path is one value.
    pub fn each_record(
        &self,
        source: &Source,
        scrubber: &Scrubber,
        splits: bool,
        visit: &mut impl FnMut(Node<'_>, Secret, Option<&str>) -> Result<()>,
    ) -> Result<BadRows> {
        let mut pass = Pass { layout: self, scrubber, splits, visit, is_found: false, keys: Vec::new() };
        let (mut reader, mut bad_rows) = (Reader::new(source)?, BadRows::default());
        let finder = Finder::new(&self.path, scrubber);
        loop {
            while self.is_rows
                && let Some(fault) = reader.skip_open_comment()?
            {
                bad_rows.add(fault);
            }
            if reader.peek()?.is_none() {
                break;
            }
            if !self.is_rows {
                pass.descend(&mut reader, &self.path, None, 0)?;
                if reader.peek()?.is_some() && !reader.is_at_container()? {
                    return Err(reader.unexpected("expected the end of the text"));
                }
                continue;
            }
            match reader.row()? {
                Ok(row) => pass.within(row, finder, &self.path, None)?,
                Err(fault) => bad_rows.add(fault),
            }
        }
        if !pass.is_found && !self.path.is_empty() {
            let paths =
                self.outline.iter().flat_map(|outline| outline.descendants("")).map(|(at, _)| at).skip(1);
            let hint = suggest::hint(&self.path, "paths", paths.chain(pass.keys).collect::<Vec<_>>());
            return Err(
                Error::user(format!("there is nothing at `{}` in {}", self.path, source.name)).hint(hint)
            );
        }
        Ok(bad_rows)
    }
}

struct Pass<'a, V> {
    layout: &'a Layout,
    scrubber: &'a Scrubber,
    splits: bool,
    visit: &'a mut V,
    is_found: bool,
    /// The first row's keys, to suggest if the path is nowhere.
    keys: Vec<String>,
}

impl<V: FnMut(Node<'_>, Secret, Option<&str>) -> Result<()>> Pass<'_, V> {
    /// Streams down to `path` in the reader's next value.
    fn descend(&mut self, reader: &mut Reader<'_>, path: &str, secret: Secret, depth: usize) -> Result<()> {
        let opening = reader.peek()?;
        let scrubber = self.scrubber;
        let mut children = Children::new(secret, scrubber);
        if path.is_empty() {
            self.is_found = true;
            if self.splits && (opening == Some(b'[') || (opening == Some(b'{') && self.layout.is_map)) {
                return reader.each_child(|reader, key| {
                    let secret = children.secret_of_next(reader, key)?;
                    (self.visit)(reader.value()?, secret, key)
                });
            }
            return (self.visit)(reader.value()?, secret, None);
        }
        if !reader.is_at_container()? {
            return reader.skip(depth);
        }
        if let Some(node) = reader.small_value(SMALL_VALUE_BYTES)? {
            return self.within(node, Finder::new(path, scrubber), path, secret);
        }
        let mut position = 0;
        reader.each_child(|reader, key| {
            let rest = match (key, path::after_index(path)) {
                (Some(key), _) => path::after_key(path, key).or_else(|| path::after_key(path, "*")),
                (None, (index, rest)) => index.is_none_or(|index| index == position).then_some(rest),
            };
            position += 1;
            let secret = children.secret_of_next(reader, key)?;
            match rest.filter(|_| depth < parse::MAX_DEPTH) {
                Some(rest) => self.descend(reader, rest, secret, depth + 1),
                None => reader.skip(depth + 1),
            }
        })
    }

    /// Finds `path` in a value that is already parsed.
    fn within(&mut self, node: Node<'_>, finder: Finder<'_>, path: &str, secret: Secret) -> Result<()> {
        if self.keys.is_empty() && self.layout.outline.is_none() {
            self.keys.extend(node.members().map(|(key, _)| key.into_owned()));
        }
        let mut outcome = Ok(());
        let count = finder.each(node, path, secret, &mut |found, secret| {
            // A row that is an array of objects is a page of records; any other is a tuple.
            let holds_records =
                !path.is_empty() || found.items().next().is_some_and(|item| item.kind() == TokenKind::Object);
            let result = match found.kind() {
                TokenKind::Array if self.splits && holds_records => found
                    .items_with_secrets(secret, self.scrubber)
                    .try_for_each(|(item, secret)| (self.visit)(item, secret, None)),
                TokenKind::Object if self.splits && self.layout.is_map => {
                    found.members().try_for_each(|(key, value)| {
                        (self.visit)(value, found.secret_of(&key, secret, self.scrubber), Some(&key))
                    })
                }
                _ => (self.visit)(found, secret, None),
            };
            if outcome.is_ok() {
                outcome = result;
            }
        });
        self.is_found |= count > 0;
        outcome
    }
}

/// Whether `head`, which starts at a value, is JSON Lines, though some of its lines may be bad.
fn looks_like_rows(head: &str) -> bool {
    let mut tape = Vec::new();
    let mut is_value = |line: &&str| {
        parse::value(line.as_bytes(), true, &mut tape)
            .is_ok_and(|length| line[length..].trim_matches([' ', ',', '\r']).is_empty())
    };
    let lines: Vec<&str> = head
        .lines()
        .map(|line| line.trim_start_matches('\x1e'))
        .filter(|line| !line.trim().is_empty() && !line.starts_with("//") && !line.starts_with("```"))
        .take(SAMPLED_LINES)
        .collect();
    let [first, rest @ ..] = &lines[..] else { return false };
    if rest.is_empty() || is_value(first) {
        return !rest.is_empty();
    }
    // A document may also have a record on each line, but with commas and after an opening bracket.
    let rows = rest
        .iter()
        .filter(|line| line.starts_with('{') && !line.trim_end().ends_with(','))
        .copied()
        .filter(&mut is_value)
        .count();
    let is_document = parse::value(head.as_bytes(), false, &mut Vec::new()).is_ok()
        || first.trim_end().ends_with(['[', '{']);
    rows > 0 && rows * 3 >= rest.len() && !is_document
}
