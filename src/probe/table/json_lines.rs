//! JSON Lines, or one JSON array of objects. Each key that any record has is a column.

use std::borrow::Cow;
use std::fmt;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::de::{self, Deserializer};
use serde_json::value::RawValue;

use super::chunks::{self, Chunk, Chunks};
use super::data::Data;
use super::model::{self, Column, Irregularity, Part, Parts, Remarks, Row, Table, Value, Visit};
use crate::error::{Error, Result};
use crate::probe::spool::Draft;
use crate::sqlite::MAX_COLUMNS;
use crate::text::scrub::Scrubber;

const MAX_ARRAY_BYTES: u64 = 256_000_000;

pub struct JsonLines {
    data: Data,
    columns: Vec<Column>,
    positions: HashMap<String, usize>,
}

impl JsonLines {
    pub fn open(data: Data) -> Result<Self> {
        let (mut columns, mut positions) = (Vec::new(), HashMap::default());
        let mut chunks = Chunks::new(data.decoder(None)?, chunks::whole_lines).peekable();
        while chunks.peek().is_some() {
            let batch: Vec<Chunk> = chunks.by_ref().take(8).collect::<Result<_>>()?;
            let new_keys: Vec<String> =
                batch.par_iter().flat_map_iter(|chunk| new_keys(chunk, &positions)).collect();
            for key in new_keys {
                positions.entry(key).or_insert_with_key(|key: &String| {
                    columns.push(Column { name: key.clone(), ..Column::default() });
                    columns.len() - 1
                });
            }
            // Past this the keys are surely data, such as ids.
            if columns.len() > MAX_COLUMNS {
                return Err(not_a_table(&format!("its records have more than {MAX_COLUMNS} different keys")));
            }
        }
        drop(chunks);
        if columns.is_empty() {
            return Err(not_a_table("it is JSON, but neither one object a line nor an array of objects"));
        }
        model::make_names_distinct(&mut columns);
        Ok(Self { data, columns, positions })
    }

    fn read(&self, chunk: &Chunk, visit: Visit<'_>) -> Remarks {
        let mut remarks = Remarks::default();
        let mut row = JsonRow(vec![None; self.columns.len()]);
        for (line, text) in
            (chunk.first_line..).zip(chunk.text.lines()).filter(|(_, text)| !text.trim().is_empty())
        {
            row.0.fill(None);
            let set = |key: &str, value| {
                if let Some(column) = self.positions.get(key) {
                    row.0[*column] = Some(value);
                }
            };
            if each_entry(text, set) { visit(&row) } else { remarks.add(Irregularity::SkippedLine, line, "") }
        }
        remarks
    }
}

impl Table for JsonLines {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn keys(&self) -> Vec<String> {
        let mut keys = self.names();
        self.positions.iter().for_each(|(key, column)| keys[*column].clone_from(key));
        keys
    }

    fn parts(&self) -> Result<Parts<'_>> {
        let part =
            move |chunk: Chunk| Box::new(move |visit: Visit<'_>| Ok(self.read(&chunk, visit))) as Part<'_>;
        let chunks = Chunks::new(self.data.decoder(None)?, chunks::whole_lines);
        Ok(Box::new(chunks.map(move |chunk| chunk.map(part))))
    }
}

/// An array's items, one a line.
pub fn as_lines(array: &Data) -> Result<Data> {
    let text = array.decoder(None)?.read_all(MAX_ARRAY_BYTES)?;
    let items: Vec<&RawValue> = serde_json::from_str(&text)
        .map_err(|error| not_a_table(&format!("it is not one JSON array: {error}")))?;
    let lines: String = items.iter().map(|item| item.get().replace(['\n', '\r'], " ") + "\n").collect();
    Ok(Data::Memory(lines.into_bytes().into()))
}

/// Copies the lines without their secrets. A line that has none stays as it is written.
pub fn copy_scrubbed(data: &Data, scrubber: &Scrubber, draft: &mut Draft) -> Result<()> {
    for chunk in Chunks::new(data.decoder(None)?, chunks::whole_lines) {
        for line in chunk?.text.lines() {
            draft.push(&scrubber.redact_json_line(line));
            draft.push_separator(b'\n');
        }
    }
    Ok(())
}

/// The JSON text of each column's value.
struct JsonRow<'a>(Vec<Option<&'a str>>);

impl Row for JsonRow<'_> {
    fn value<'a>(&'a self, column: usize, scratch: &'a mut String) -> Value<'a> {
        self.0[column].map_or(Value::Null, |json| parse(json, scratch))
    }
}

fn parse<'a>(json: &'a str, scratch: &'a mut String) -> Value<'a> {
    match json.as_bytes().first() {
        None | Some(b'n') => Value::Null,
        Some(first @ (b't' | b'f')) => Value::Bool(*first == b't'),
        Some(b'{' | b'[') => Value::Nested(json),
        Some(b'"') if !json.contains('\\') => Value::Text(&json[1..json.len() - 1]),
        Some(b'"') => {
            // Half a surrogate pair is valid JSON and no valid text; it stays as it is written.
            *scratch = serde_json::from_str(json).unwrap_or_else(|_| json[1..json.len() - 1].to_owned());
            Value::Text(scratch)
        }
        Some(_) => Value::Number(json),
    }
}

/// Visits what `path` leads to in `json`: each item of an array on the way, and nothing for a missing key.
pub fn each_at(json: &str, path: &[String], visit: &mut dyn FnMut(Value<'_>)) {
    let Some((wanted, rest)) = path.split_first() else { return visit(parse(json, &mut String::new())) };
    if json.starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(json).unwrap_or_default();
        return items
            .iter()
            .filter(|item| item.get().starts_with('{'))
            .for_each(|item| each_at(item.get(), path, visit));
    }
    each_entry(json, |key, value| {
        if key == wanted {
            each_at(value, rest, visit);
        }
    });
}

fn new_keys(chunk: &Chunk, known: &HashMap<String, usize>) -> Vec<String> {
    let (mut keys, mut seen) = (Vec::new(), foldhash::HashSet::default());
    for line in chunk.text.lines() {
        let before = keys.len();
        let note = |key: &str, _| {
            keys.extend((!known.contains_key(key) && !seen.contains(key)).then(|| key.to_owned()))
        };
        if !each_entry(line, note) {
            keys.truncate(before);
        }
        seen.extend(keys[before..].iter().cloned());
    }
    keys
}

/// Visits each key of the object in `text` with its value's JSON, and tells whether it is an object.
fn each_entry<'a>(text: &'a str, visit: impl FnMut(&str, &'a str)) -> bool {
    #[derive(serde::Deserialize)]
    struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

    struct Entries<F>(F);

    impl<'a, F: FnMut(&str, &'a str)> de::Visitor<'a> for Entries<F> {
        type Value = ();

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<M: de::MapAccess<'a>>(mut self, mut map: M) -> Result<(), M::Error> {
            while let Some((Key(key), value)) = map.next_entry::<Key<'a>, &'a RawValue>()? {
                self.0(&key, value.get());
            }
            Ok(())
        }
    }

    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.deserialize_map(Entries(visit)).and_then(|()| deserializer.end()).is_ok()
}

fn not_a_table(cause: &str) -> Error {
    Error::user(cause)
        .hint("`pctx json` reads any JSON, and its --jq can pipe an array of records to `pctx table`")
}
