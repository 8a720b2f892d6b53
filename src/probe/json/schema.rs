//! What the records' fields are: types, how often present, ranges, and the values where there are few.

use std::cmp::Ordering;

use serde::Serialize;
use serde_json::{Map, Value};

use super::node::{Node, Secret, to_value};
use super::parse::TokenKind;
use super::path;
use crate::probe::records::ValueCount;
use crate::text::budget::clip;
use crate::text::number;
use crate::text::scrub::Scrubber;

const MAX_FIELDS: usize = 4000;
/// An object with more keys than this is keyed by data, and its members are described together as `*`.
const MAX_KEYS: usize = 400;
const MAX_DEPTH: usize = 10;
const MAX_VALUES: usize = 24;
const MAX_NUMBER_VALUES: usize = 10;
const MAX_VALUE_BYTES: usize = 80;
/// With nanoseconds, a zone and its quotes.
const MAX_DATE_BYTES: usize = 38;
const TYPE_NAMES: [&str; 7] = ["object", "array", "string", "integer", "number", "boolean", "null"];

/// In the order of [`TYPE_NAMES`].
#[derive(Clone, Copy)]
enum JsonType {
    Object,
    Array,
    String,
    Integer,
    Number,
    Boolean,
    Null,
}

#[derive(Debug, Default)]
pub struct Field {
    key: String,
    /// The key masked, clipped and on one line.
    shown_key: String,
    /// What its key alone says.
    secret: Secret,
    /// Whether the members beside it may say more.
    depends_on_siblings: bool,
    /// Counts, in the order of [`TYPE_NAMES`].
    types: [u64; 7],
    members: Vec<Field>,
    items: Option<Box<Field>>,
    /// The JSON text and count of each value, until there are too many.
    values: Vec<(String, u64)>,
    has_many_values: bool,
    numbers: Option<[(String, f64); 2]>,
    dates: Option<[String; 2]>,
    lengths: Option<(usize, usize)>,
    empty_strings: u64,
}

/// One line of the schema.
pub struct Row<'a> {
    pub path: String,
    pub depth: usize,
    field: &'a Field,
    /// How many objects could have had it.
    parents: u64,
}

#[derive(Serialize)]
pub struct RowJson {
    field: String,
    types: Map<String, Value>,
    present: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    min: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<Vec<ValueCount>>,
}

#[derive(Debug, Default)]
pub struct Schema {
    root: Field,
    fields: usize,
}

impl Schema {
    pub fn add(&mut self, record: Node<'_>, secret: Secret, scrubber: &Scrubber) {
        self.root.add(record, secret, 0, &mut self.fields, scrubber);
    }

    /// Each field in the order of the data. An object that is always there is implied by its members.
    pub fn rows(&self) -> Vec<Row<'_>> {
        let mut rows = Vec::new();
        self.root.list(String::new(), 0, self.root.count(), &mut rows);
        rows
    }

    pub fn is_full(&self) -> bool {
        self.fields >= MAX_FIELDS
    }
}

impl Field {
    fn count(&self) -> u64 {
        self.types.iter().sum()
    }

    fn count_of(&self, json_type: JsonType) -> u64 {
        self.types[json_type as usize]
    }

    fn add(&mut self, node: Node<'_>, secret: Secret, depth: usize, fields: &mut usize, scrubber: &Scrubber) {
        let raw = node.raw();
        let kind = match node.kind() {
            TokenKind::Object => JsonType::Object,
            TokenKind::Array => JsonType::Array,
            TokenKind::String | TokenKind::EscapedString | TokenKind::NotFinite => JsonType::String,
            TokenKind::Number if raw.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') => {
                JsonType::Integer
            }
            TokenKind::Number => JsonType::Number,
            TokenKind::Bool => JsonType::Boolean,
            TokenKind::Null => JsonType::Null,
        };
        self.types[kind as usize] += 1;
        match node.kind() {
            TokenKind::Object if depth < MAX_DEPTH => self.add_members(node, secret, depth, fields, scrubber),
            TokenKind::Array if depth < MAX_DEPTH => {
                let mut length = 0;
                for (item, secret) in node.items_with_secrets(secret, scrubber) {
                    length += 1;
                    if self.key != "coordinates" {
                        self.items.get_or_insert_default().add(item, secret, depth + 1, fields, scrubber);
                    }
                }
                self.lengths = Some(
                    self.lengths
                        .map_or((length, length), |(least, most)| (least.min(length), most.max(length))),
                );
            }
            TokenKind::Object | TokenKind::Array | TokenKind::Null => {}
            _ => self.add_scalar(node, secret, scrubber),
        }
    }

    fn add_members(
        &mut self,
        object: Node<'_>,
        secret: Secret,
        depth: usize,
        fields: &mut usize,
        scrubber: &Scrubber,
    ) {
        let mut expected = 0;
        let mut items = object.items();
        while let Some((key, value)) = items.next().zip(items.next()) {
            let key = key.string();
            // Records mostly repeat one order of keys.
            let known = self.members.get(expected).filter(|member| member.key == key).map(|_| expected);
            let known = known.or_else(|| self.members.iter().position(|member| member.key == key));
            let index = match known {
                Some(index) => index,
                None if self.members.len() > MAX_KEYS => MAX_KEYS,
                None if *fields >= MAX_FIELDS => continue,
                None => {
                    let key = if self.members.len() == MAX_KEYS { "*" } else { &key };
                    self.members.push(Self {
                        key: key.to_owned(),
                        shown_key: clip(&scrubber.key(key, self.members.len()), 80)
                            .replace(char::is_control, " "),
                        secret: scrubber.secret_name(key),
                        depends_on_siblings: self.members.len() == MAX_KEYS
                            || scrubber.depends_on_siblings(key),
                        ..Self::default()
                    });
                    *fields += 1;
                    self.members.len() - 1
                }
            };
            let member = &mut self.members[index];
            let depends_on_more = secret.is_some() || member.depends_on_siblings;
            let secret =
                if depends_on_more { object.secret_of(&key, secret, scrubber) } else { member.secret };
            member.add(value, secret, depth + 1, fields, scrubber);
            expected = index + 1;
        }
    }

    fn add_scalar(&mut self, node: Node<'_>, secret: Secret, scrubber: &Scrubber) {
        let raw = node.raw();
        if secret.is_some() && node.masked(secret, scrubber).is_some() {
            return self.add_value(&node.to_masked(secret, scrubber));
        }
        if !self.has_many_values {
            match self.values.iter_mut().find(|(value, _)| value == raw) {
                Some((_, count)) => *count += 1,
                None => self.add_value(&node.to_masked(None, scrubber)),
            }
        }
        self.empty_strings += u64::from(raw == "\"\"");
        if let [b'"', b'1' | b'2', _, _, _, b'-', _, _, b'-', b'0'..=b'3', _, ..] = raw.as_bytes()
            && raw.len() <= MAX_DATE_BYTES
            && raw.bytes().fold(true, |so_far, byte| {
                so_far & matches!(byte, b'0'..=b':' | b'"' | b'-' | b'.' | b'+' | b'T' | b'Z' | b' ')
            })
        {
            let [first, last] = self.dates.get_or_insert_with(|| [raw.to_owned(), raw.to_owned()]);
            if raw < first.as_str() {
                raw.clone_into(first);
            } else if raw > last.as_str() {
                raw.clone_into(last);
            }
        } else if node.kind() == TokenKind::Number
            && let Some(value) = number::parse(raw)
        {
            let ends = self.numbers.get_or_insert_with(|| [(raw.to_owned(), value), (raw.to_owned(), value)]);
            if ends[0].1 < value && value < ends[1].1 {
                return;
            }
            for (end, beyond) in ends.iter_mut().zip([Ordering::Less, Ordering::Greater]) {
                if number::compare((raw, value), (&end.0, end.1)) == beyond {
                    raw.clone_into(&mut end.0);
                    end.1 = value;
                }
            }
        }
    }

    fn add_value(&mut self, json: &str) {
        let limit = if self.count_of(JsonType::String) > 0 { MAX_VALUES } else { MAX_NUMBER_VALUES };
        match self.values.iter().position(|(value, _)| value == json) {
            Some(index) => self.values[index].1 += 1,
            None if self.values.len() < limit && json.len() <= MAX_VALUE_BYTES && !self.has_many_values => {
                self.values.push((json.to_owned(), 1))
            }
            None => (self.has_many_values, self.values) = (true, Vec::new()),
        }
    }

    fn list<'a>(&'a self, at: String, depth: usize, parents: u64, rows: &mut Vec<Row<'a>>) {
        let is_keyed_by_data = depth > 0 && self.is_keyed_by_data();
        let is_implied =
            self.count_of(JsonType::Object) == parents && !self.members.is_empty() && !is_keyed_by_data;
        if !is_implied && self.count() > 0 {
            rows.push(Row {
                path: if at.is_empty() { ".".to_owned() } else { at.clone() },
                depth,
                field: self,
                parents,
            });
        }
        for member in self.members.iter().filter(|_| !is_keyed_by_data) {
            member.list(path::join(&at, &member.shown_key), depth + 1, self.count_of(JsonType::Object), rows);
        }
        if let Some(items) = &self.items {
            items.list(format!("{at}[]"), depth + 1, items.count(), rows);
        }
    }

    /// Many keys, of which each object has a few, or most of which hardly recur: names of packages or users, not of fields.
    fn is_keyed_by_data(&self) -> bool {
        let keys = self.members.len() as u64;
        let present = self.members.iter().map(Self::count).sum::<u64>();
        let possible = keys * self.count_of(JsonType::Object);
        let rare = self.members.iter().filter(|member| member.count() <= 2).count() as u64;
        (keys > 20 && present * 10 < possible) || (keys > 5 && present * 3 < possible && rare * 4 >= keys * 3)
    }

    fn type_counts(&self) -> Vec<(&'static str, u64)> {
        let mut types = self.types;
        if types[JsonType::Number as usize] > 0 {
            types[JsonType::Number as usize] += std::mem::take(&mut types[JsonType::Integer as usize]);
        }
        TYPE_NAMES.into_iter().zip(types).filter(|(_, count)| *count > 0).collect()
    }

    /// The values, commonest first, unless each of many occurs once.
    fn listed_values(&self) -> Option<Vec<&(String, u64)>> {
        let mut values: Vec<_> = self.values.iter().collect();
        values.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let are_ids = values.len() > 8 && values[0].1 == 1;
        (!values.is_empty() && !are_ids).then_some(values)
    }
}

impl Row<'_> {
    /// The share of its parents that have it.
    pub fn presence(&self) -> f64 {
        (self.field.count() as f64 / self.parents.max(1) as f64).min(1.0)
    }

    pub fn text(&self) -> String {
        let field = self.field;
        let types = field.type_counts();
        let named: Vec<String> = types
            .iter()
            .map(|(name, count)| if types.len() > 1 { format!("{name} ×{count}") } else { name.to_string() })
            .collect();
        let mut facts = vec![named.join(" | ")];
        facts.extend(
            (field.count() < self.parents).then(|| format!("in {} of {}", field.count(), self.parents)),
        );
        facts.extend(field.lengths.map(|(least, most)| {
            if least == most { format!("length {most}") } else { format!("length {least}..{most}") }
        }));
        if self.depth > 0 && field.is_keyed_by_data() {
            let keys: Vec<&str> =
                field.members.iter().take(3).map(|member| member.shown_key.as_str()).collect();
            facts.push(format!("keyed by data such as {}", keys.join(", ")));
        }
        if let Some(values) = field.listed_values() {
            let listed: Vec<String> = values
                .iter()
                .map(|(value, count)| if *count > 1 { format!("{value} ×{count}") } else { value.clone() })
                .collect();
            facts.push(listed.join(" "));
        } else {
            facts.extend(
                field
                    .numbers
                    .as_ref()
                    .map(|[least, most]| format!("{}..{}", clip(&least.0, 50), clip(&most.0, 50))),
            );
            facts.extend(field.dates.as_ref().map(|[first, last]| format!("{first}..{last}")));
            facts.extend((field.empty_strings > 0).then(|| format!("\"\" ×{}", field.empty_strings)));
        }
        format!("{}: {}\n", self.path, facts.join(", "))
    }

    pub fn json(&self) -> RowJson {
        let field = self.field;
        let numbers = field.numbers.as_ref().map(|[least, most]| (&least.0, &most.0));
        let (min, max) = numbers.or(field.dates.as_ref().map(|[first, last]| (first, last))).unzip();
        let counted = |(value, count): &(String, u64)| ValueCount {
            value: to_value(value),
            count: *count,
            absent: false,
        };
        RowJson {
            field: self.path.clone(),
            types: field.type_counts().into_iter().map(|(name, count)| (name.into(), count.into())).collect(),
            present: field.count(),
            min: min.map(|json| to_value(json)),
            max: max.map(|json| to_value(json)),
            values: field.listed_values().map(|values| values.into_iter().map(counted).collect()),
        }
    }
}
