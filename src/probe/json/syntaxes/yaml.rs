//! YAML as JSON. Aliases and merge keys are resolved, a tag becomes a key, and `3.10` stays `3.10`.

use std::cell::{Cell, RefCell};
use std::fmt;

use foldhash::HashSet;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, VariantAccess};
use serde_json::{Map, Value};

use super::invalid::Invalid;
use crate::text::number;
use crate::text::scrub::MARKER_START;

/// The parser's time grows with the square of the depth, and it checks its own limit only afterwards.
const MAX_OPEN_BRACKETS: usize = 2000;
/// What aliases may expand a text to, in bytes of memory.
const MAX_EXPANDED_BYTES: usize = 1_000_000_000;
/// Stands for the start of a mask in a spool, whose bracket would open a list.
const MASK_STAND_IN: &str = "\u{e000}REDACTED\u{e000}";

/// Whether a text with this first line looks like YAML.
pub fn starts_with(line: &str) -> bool {
    let has_key = line.ends_with(':') || line.contains(": ");
    line == "-" || line.starts_with("- ") || (has_key && !line.starts_with(['{', '[', '/', '`', '\x1e']))
}

/// Its documents, less the empty ones.
pub fn read(text: &str) -> Result<Vec<Value>, Invalid> {
    check_depth(text)?;
    let text = text.replace(MARKER_START, MASK_STAND_IN);
    // The parser gives a scalar's type or its text, never both. So a first pass finds those that need their text.
    let is_signed = |at: usize| {
        text[..at].ends_with([' ', '\n', '[', ','])
            && text[at + 1..].starts_with(|c: char| c.is_ascii_digit())
    };
    let has_plus_signs = memchr::memchr_iter(b'+', text.as_bytes()).any(is_signed);
    let first = Pass { has_plus_signs, ..Pass::default() };
    let documents = first.documents(&text)?;
    let rewritten = first.found.into_inner();
    if rewritten.is_empty() {
        return Ok(documents);
    }
    drop(documents);
    Pass { as_written: rewritten, ..Pass::default() }.documents(&text)
}

fn check_depth(text: &str) -> Result<(), Invalid> {
    let mut open = 0_usize;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            // No collection starts inside a word, as the bracket of a colour code does.
            b'[' | b'{' if at > 0 && text.as_bytes()[at - 1].is_ascii_alphanumeric() => {}
            b'[' | b'{' if open == MAX_OPEN_BRACKETS => {
                return Err(Invalid::at_byte(
                    text,
                    at,
                    format!("it nests too deep: over {MAX_OPEN_BRACKETS} brackets are open"),
                ));
            }
            b'[' | b'{' => open += 1,
            b']' | b'}' => open = open.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

/// Nodes are known by their position in the order of reading.
#[derive(Default)]
struct Pass {
    /// The numbers whose text is to be read.
    as_written: HashSet<usize>,
    /// The numbers whose text may say more than their value.
    found: RefCell<HashSet<usize>>,
    has_plus_signs: bool,
    nodes: Cell<usize>,
    bytes: Cell<usize>,
}

impl Pass {
    fn documents(&self, text: &str) -> Result<Vec<Value>, Invalid> {
        let mut documents = Vec::new();
        for document in serde_yaml_ng::Deserializer::from_str(text) {
            let value = self.deserialize(document).map_err(|error| Invalid {
                line: error.location().map(|location| location.line()),
                cause: error.to_string(),
            })?;
            documents.extend(Some(value).filter(|value| !value.is_null()));
        }
        Ok(documents)
    }

    fn needs_its_text(&self) -> Value {
        self.found.borrow_mut().insert(self.nodes.get());
        Value::Null
    }
}

/// A number as it is written, if JSON can spell it so. `+4930123456` and `.inf` stay text.
fn written_number(text: &str) -> Value {
    let in_radix = |prefix: &str, radix| u64::from_str_radix(text.strip_prefix(prefix)?, radix).ok();
    match in_radix("0x", 16).or(in_radix("0o", 8)).or(in_radix("0b", 2)) {
        Some(integer) => integer.into(),
        None if text.starts_with('+') => text.into(),
        None => number::exact(text),
    }
}

impl<'de> DeserializeSeed<'de> for &Pass {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.nodes.set(self.nodes.get() + 1);
        if self.nodes.get() * size_of::<Value>() + self.bytes.get() > MAX_EXPANDED_BYTES {
            return Err(de::Error::custom("its aliases expand to too much"));
        }
        if self.as_written.contains(&self.nodes.get()) {
            return String::deserialize(deserializer).map(|text| written_number(&text));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> de::Visitor<'de> for &Pass {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    /// It may be a telephone number that has lost its plus sign.
    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(if self.has_plus_signs { self.needs_its_text() } else { value.into() })
    }

    fn visit_i128<E>(self, _: i128) -> Result<Value, E> {
        Ok(self.needs_its_text())
    }

    fn visit_u128<E>(self, _: u128) -> Result<Value, E> {
        Ok(self.needs_its_text())
    }

    fn visit_f64<E>(self, _: f64) -> Result<Value, E> {
        Ok(self.needs_its_text())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        self.bytes.set(self.bytes.get() + text.len());
        Ok(text.replace(MASK_STAND_IN, MARKER_START).into())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = sequence.next_element_seed(self)? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut mapping: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        while let Some((key, value)) = mapping.next_entry_seed(self, self)? {
            match (key, value) {
                (key, Value::Object(merged)) if key == "<<" => merge(&mut members, merged),
                (key, Value::Array(list)) if key == "<<" && list.iter().all(Value::is_object) => {
                    for merged in list {
                        if let Value::Object(merged) = merged {
                            merge(&mut members, merged);
                        }
                    }
                }
                (Value::String(key), value) if !number::is_exact(&key) => drop(members.insert(key, value)),
                (key, value) => drop(members.insert(number::json_text(&key), value)),
            }
        }
        Ok(members.into())
    }

    fn visit_enum<A: de::EnumAccess<'de>>(self, tagged: A) -> Result<Value, A::Error> {
        let (tag, content): (String, _) = tagged.variant()?;
        let key = format!("!{}", tag.trim_start_matches('!'));
        Ok(Value::from_iter([(key, content.newtype_variant_seed(self)?)]))
    }
}

/// A mapping's own keys win over merged ones, and the first merged over the later.
fn merge(members: &mut Map<String, Value>, merged: Map<String, Value>) {
    for (key, value) in merged {
        members.entry(key).or_insert(value);
    }
}
