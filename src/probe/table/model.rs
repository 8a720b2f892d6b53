//! What every format is reduced to: a table hands out parts, a part visits rows, and a row works out a
//! value only when asked. So a question pays for the columns that it names and no others.

use crate::error::Result;
use crate::probe::records::Cell;
use crate::sqlite;
use crate::text::budget::clip;
use crate::text::scrub::Scrubber;
use crate::text::{number, units};

/// What a file of one table, or the one that `--table` chose, is called.
pub const DEFAULT_NAME: &str = "t";
pub const DEFAULT_SAMPLES: usize = 5;
const MAX_EXAMPLE_BYTES: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Integer(i64),
    Real(f64),
    /// A decimal number as text, so that it stays exact.
    Number(&'a str),
    Text(&'a str),
    /// An object or an array, as JSON.
    Nested(&'a str),
    Blob(&'a [u8]),
}

impl Value<'_> {
    /// Shows the value to `visit` as the record filter knows values.
    #[inline]
    pub fn with_cell<T>(self, visit: impl FnOnce(Cell<'_>) -> T) -> T {
        match self {
            Self::Null => visit(Cell::Null),
            Self::Bool(value) => visit(Cell::Bool(value)),
            Self::Integer(integer) => visit(Cell::Number(itoa::Buffer::new().format(integer))),
            Self::Real(real) if real.is_finite() => {
                visit(Cell::Number(zmij::Buffer::new().format_finite(real)))
            }
            Self::Real(real) => visit(Cell::Text(&real.to_string())),
            Self::Number(text) => visit(Cell::Number(text)),
            Self::Text(text) => visit(Cell::Text(text)),
            Self::Nested(json) => visit(Cell::Nested(json)),
            Self::Blob(bytes) => visit(Cell::Text(&sqlite::blob_text(bytes))),
        }
    }

    pub fn to_json(self) -> serde_json::Value {
        self.with_cell(|cell| match cell {
            Cell::Null | Cell::Absent => serde_json::Value::Null,
            Cell::Bool(value) => value.into(),
            Cell::Number(text) => number::exact(text),
            Cell::Text(text) => text.into(),
            Cell::Nested(json) => serde_json::from_str(json).unwrap_or_else(|_| json.into()),
        })
    }
}

pub trait Row {
    /// `scratch` holds the text of a value that the file does not spell as it is shown.
    fn value<'a>(&'a self, column: usize, scratch: &'a mut String) -> Value<'a>;

    /// A text or a boolean, as it may tell what another value of the row is.
    fn label(&self, column: usize) -> Option<String> {
        match self.value(column, &mut String::new()) {
            Value::Text(text) => Some(text.to_owned()),
            Value::Bool(flag) => Some(flag.to_string()),
            _ => None,
        }
    }

    /// How many rows it stands for, among [`Table::grouped_parts`].
    fn times(&self) -> u64 {
        1
    }
}

pub type Visit<'v> = &'v mut dyn FnMut(&dyn Row);
/// A run of rows that one thread can read by itself.
pub type Part<'t> = Box<dyn FnOnce(Visit<'_>) -> Result<Remarks> + Send + 't>;
pub type Parts<'t> = Box<dyn Iterator<Item = Result<Part<'t>>> + Send + 't>;

#[derive(Debug, Clone, Default)]
pub struct Column {
    pub name: String,
    /// The type that the file gives it, if the format has types.
    pub declared: Option<String>,
    /// How its values were interpreted, where that changes how they are written.
    pub note: Option<String>,
}

/// What a format knows about a table without reading its rows.
#[derive(Debug, Default)]
pub struct Summary {
    pub rows: u64,
    pub columns: Vec<Bounds>,
    pub first_rows: Vec<Vec<serde_json::Value>>,
}

#[derive(Debug, Default)]
pub struct Bounds {
    pub nulls: Option<u64>,
    pub range: Option<(serde_json::Value, serde_json::Value)>,
}

impl Bounds {
    pub fn scrubbed(mut self, column: &str, scrubber: &Scrubber) -> Self {
        for end in self.range.iter_mut().flat_map(|(min, max)| [min, max]) {
            scrubber.json_under(scrubber.secret_name(column), end);
        }
        self
    }

    /// Takes in the range of another part of the table.
    #[cfg(feature = "parquet")]
    pub fn widen(&mut self, (min, max): (serde_json::Value, serde_json::Value)) {
        let is_before = |a: &serde_json::Value, b: &serde_json::Value| {
            let (a, b) = (number::json_text(a), number::json_text(b));
            match number::parse(&a).zip(number::parse(&b)) {
                Some((a_value, b_value)) => number::compare((&a, a_value), (&b, b_value)).is_lt(),
                None => a.trim_matches('"') < b.trim_matches('"'),
            }
        };
        self.range = Some(match self.range.take() {
            Some((least, most)) => (
                if is_before(&min, &least) { min } else { least },
                if is_before(&most, &max) { max } else { most },
            ),
            None => (min, max),
        });
    }
}

pub trait Table: Sync {
    fn columns(&self) -> &[Column];

    fn parts(&self) -> Result<Parts<'_>>;

    /// As [`Self::parts`], but one row may stand for several that are equal in `column`.
    fn grouped_parts(&self, _column: usize) -> Result<Parts<'_>> {
        self.parts()
    }

    /// What was skipped or assumed in finding the table.
    fn notes(&self) -> &[String] {
        &[]
    }

    /// The number of fields in the widest row, if that has more than the table has room for. It reads every row.
    fn wider_row(&self) -> Option<usize> {
        None
    }

    /// The number of rows, if it can be had much faster than by reading them.
    fn known_rows(&self) -> Option<u64> {
        None
    }

    /// A stand-in for reading every row, if that would be slow. `samples` is how many rows were asked for.
    fn summary(&self, _samples: Option<usize>) -> Result<Option<Summary>> {
        Ok(None)
    }

    fn names(&self) -> Vec<String> {
        self.columns().iter().map(|column| column.name.clone()).collect()
    }

    /// The columns' names as a record spells them, where `Value` and `value` need not be told apart.
    fn keys(&self) -> Vec<String> {
        self.names()
    }
}

/// What sets a table apart from the ordinary ones of its file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    View,
    Hidden,
}

impl Mark {
    pub fn name(self) -> &'static str {
        match self {
            Self::View => "view",
            Self::Hidden => "hidden",
        }
    }
}

/// One of the tables of a file.
pub struct Entry {
    pub name: String,
    pub mark: Option<Mark>,
    pub table: Box<dyn Table>,
}

/// Makes names fit for SQL, which ignores case: none is empty and no two are alike.
pub fn make_names_distinct(columns: &mut [Column]) {
    let given: foldhash::HashSet<String> = columns.iter().map(|column| column.name.to_lowercase()).collect();
    let mut taken = foldhash::HashSet::default();
    // The last number tried after each name, so that a thousand repeats do not each count up from 2.
    let mut numbers = foldhash::HashMap::<String, usize>::default();
    for (index, column) in columns.iter_mut().enumerate() {
        let original = column.name.replace('\0', "");
        let stem = if original.is_empty() { format!("column{}", index + 1) } else { original.clone() };
        let number = numbers.entry(stem.to_lowercase()).or_insert(1);
        let mut name = stem.clone();
        while (name != original && given.contains(&name.to_lowercase())) || !taken.insert(name.to_lowercase())
        {
            *number += 1;
            name = format!("{stem}_{number}");
        }
        column.name = name;
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Irregularity {
    ShortRow,
    /// It has more fields than the first row, which has so many.
    LongRow(usize),
    SkippedLongRow,
    SkippedLine,
    Totals,
    /// A last row that has only the label of one.
    NotTotals,
    /// A value that is not of its column's type.
    WrongType {
        column: usize,
        expected: &'static str,
    },
}

#[derive(Debug)]
struct Remark {
    irregularity: Irregularity,
    count: u64,
    first_line: u64,
    last_line: u64,
    example: String,
}

/// What was odd about the rows that were read: each kind once, with a count and its first place.
#[derive(Debug, Default)]
pub struct Remarks(Vec<Remark>);

impl Remarks {
    pub fn add(&mut self, irregularity: Irregularity, line: u64, example: &str) {
        match self.0.iter_mut().find(|remark| remark.irregularity == irregularity) {
            // A question may look at one value twice.
            Some(remark) if remark.last_line == line => {}
            Some(remark) => {
                remark.count += 1;
                remark.last_line = line;
            }
            None => self.0.push(Remark {
                irregularity,
                count: 1,
                first_line: line,
                last_line: line,
                example: example.into(),
            }),
        }
    }

    pub fn merge(&mut self, later: Self) {
        for remark in later.0 {
            match self.0.iter_mut().find(|known| known.irregularity == remark.irregularity) {
                Some(known) => known.count += remark.count,
                None => self.0.push(remark),
            }
        }
    }

    pub fn notes(&self, columns: &[Column], scrubber: &Scrubber) -> Vec<String> {
        let note = |Remark { irregularity, count, first_line: line, example, .. }: &Remark| {
            let counted = |noun| units::count(*count, noun);
            match *irregularity {
                Irregularity::ShortRow => format!(
                    "{} with too few fields, first at line {line}; the missing ones are null",
                    counted("row")
                ),
                Irregularity::LongRow(fields) => format!(
                    "{} with more than {fields} fields, first at line {line}; the extra ones have numbered columns. \
                     If a value holds the delimiter, its row is shifted (--skip-bad-rows leaves such rows out)",
                    counted("row")
                ),
                Irregularity::SkippedLongRow => {
                    format!("skipped {} with too many fields, first at line {line}", counted("row"))
                }
                Irregularity::SkippedLine => {
                    format!("skipped {} holding no JSON object, first at line {line}", counted("line"))
                }
                Irregularity::Totals => format!("left out the row of totals at line {line} (--raw keeps it)"),
                Irregularity::NotTotals => {
                    format!(
                        "line {line} is kept as data: it is labelled like a total, but does not sum up the rows above"
                    )
                }
                Irregularity::WrongType { column, expected } => {
                    let name = &columns[column].name;
                    let example = scrubber.field(scrubber.secret_name(name), example);
                    let example = clip(&example, MAX_EXAMPLE_BYTES);
                    format!(
                        "{name}: {} kept as text, not {expected}, first {example:?} at line {line}",
                        counted("value")
                    )
                }
            }
        };
        self.0.iter().map(note).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_and_missing_names_are_told_apart() {
        let mut columns =
            ["a", "A", "", "a_2", "a"].map(|name| Column { name: name.into(), ..Column::default() });
        make_names_distinct(&mut columns);
        assert_eq!(columns.map(|column| column.name), ["a", "A_3", "column3", "a_2", "a_4"]);
    }
}
