//! A grid of values as an answer: tab-separated text, or `columns` and `rows` in JSON.

use std::borrow::Cow;

use rusqlite::types::ValueRef;
use serde_json::{Value, json};

use crate::answer::Answer;
use crate::text::budget::{self, Budget};
use crate::text::scrub::Scrubber;
use crate::text::{number, terminal, units};

/// Rows are given up before a cell is cut below this.
const ROOMY_CELL_BYTES: usize = 120;
/// The least that a cell can be cut to and still say something.
const TIGHT_CELL_BYTES: usize = 12;
/// A SHA-256 digest is still shown as it is.
const MAX_SPELLED_BLOB_BYTES: usize = 32;

#[derive(Debug, Clone, Default)]
pub struct Rows {
    pub columns: Vec<String>,
    /// The first rows of the result, scrubbed.
    pub rows: Vec<Vec<Value>>,
    /// How many the result has; those pushed are not counted by themselves.
    pub total: u64,
    /// The result went on past `total`.
    pub is_capped: bool,
    secrets: Vec<Option<&'static str>>,
    bytes: usize,
    /// The least that the rows could be shown in.
    tight_bytes: usize,
}

/// How much of a grid is shown.
#[derive(Clone, Copy)]
struct Cut {
    rows: usize,
    cell_bytes: usize,
}

impl Rows {
    pub fn new(columns: Vec<String>, scrubber: &Scrubber) -> Self {
        // `count(password)` holds no password.
        let secret = |name: &String| scrubber.secret_name(name).filter(|_| !name.contains('('));
        let secrets = columns.iter().map(secret).collect();
        let columns = columns.iter().map(|name| scrubber.text(name).into_owned()).collect();
        Self { columns, secrets, ..Self::default() }
    }

    pub fn push(&mut self, mut row: Vec<Value>, scrubber: &Scrubber) {
        // A table of settings names its secrets in one column and holds them in another.
        let cell_in = |names: &[&str]| {
            self.columns.iter().position(|column| names.iter().any(|name| column.eq_ignore_ascii_case(name)))
        };
        let label =
            cell_in(&["key", "name"]).and_then(|index| scrubber.secret_name(row.get(index)?.as_str()?));
        let labelled = cell_in(&["value"]).filter(|_| label.is_some());
        for (index, (value, secret)) in row.iter_mut().zip(&self.secrets).enumerate() {
            if let Value::String(text) = value
                && text.contains('\x1b')
            {
                *text = terminal::clean(text).into_owned();
            }
            scrubber.json_under(if labelled == Some(index) { label } else { *secret }, value);
            let size = value.as_str().map_or(1, str::len) + 1;
            self.bytes += size + size_of::<Value>();
            self.tight_bytes += size.min(TIGHT_CELL_BYTES);
        }
        self.rows.push(row);
    }

    /// Whether `budget` could show another row.
    pub fn has_room(&self, budget: Budget) -> bool {
        budget.holds(self.tight_bytes)
    }

    /// The memory that the rows take, roughly.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The header and the first `rows`, with cells of at most `cell_bytes`.
    pub fn grid(&self, rows: usize, cell_bytes: usize) -> String {
        let names: Vec<_> = self.columns.iter().map(|name| string_text(name)).collect();
        let mut text = names.join("\t") + "\n";
        for row in self.rows.iter().take(rows) {
            let cells = row.iter().map(|value| budget::clip(&cell_text(value), cell_bytes).into_owned());
            text += &(cells.collect::<Vec<_>>().join("\t") + "\n");
        }
        text
    }

    /// The most that fits: every row before long cells, and roomy cells before more rows.
    fn cut(&self, budget: Budget, size: impl Fn(Cut) -> usize) -> Cut {
        let fits = |rows, cell_bytes| budget.holds(size(Cut { rows, cell_bytes }));
        let all = self.rows.len();
        if budget.is_unlimited() || fits(all, usize::MAX) {
            return Cut { rows: all, cell_bytes: usize::MAX };
        }
        let rows = budget::largest(all, |rows| fits(rows, ROOMY_CELL_BYTES)).max(1).min(all);
        let cell_bytes = budget::largest(budget.bytes(), |bytes| fits(rows, bytes)).max(TIGHT_CELL_BYTES);
        Cut { rows: if fits(rows, cell_bytes) { rows } else { 0 }, cell_bytes }
    }

    fn clips_cells(&self, cut: Cut) -> bool {
        cut.cell_bytes < usize::MAX
            && self.rows[..cut.rows].iter().flatten().any(|value| cell_text(value).len() > cut.cell_bytes)
    }

    fn heading(&self, cut: Cut) -> String {
        let total = units::count(self.total, "row");
        let clipped = self.clips_cells(cut).then(|| format!(", long values cut to {} bytes", cut.cell_bytes));
        match (cut.rows as u64 == self.total, clipped) {
            (_, clipped) if self.is_capped => format!(
                "{} of more than {total} shown{}; the result is capped there: page it with LIMIT and OFFSET",
                cut.rows,
                clipped.unwrap_or_default()
            ),
            (true, None) => total,
            (true, Some(clipped)) => format!("{total}{clipped}; all with --budget 0"),
            (false, clipped) => {
                format!("{} of {total} shown{}; all with --budget 0", cut.rows, clipped.unwrap_or_default())
            }
        }
    }
}

impl Answer for Rows {
    fn text(&self, budget: Budget) -> String {
        let text = |cut: Cut| format!("{}\n{}", self.heading(cut), self.grid(cut.rows, cut.cell_bytes));
        text(self.cut(budget, |cut| text(cut).len()))
    }

    fn json(&self, budget: Budget) -> Value {
        let json = |cut: Cut| {
            let mut is_cut = self.is_capped || (cut.rows as u64) < self.total;
            let mut shorten = |value: &Value| {
                let short = budget::shorten(value, cut.cell_bytes, cut.cell_bytes, cut.cell_bytes);
                is_cut |= short != *value;
                short
            };
            let rows: Vec<Value> =
                self.rows[..cut.rows].iter().map(|row| row.iter().map(&mut shorten).collect()).collect();
            json!({
                "columns": self.columns,
                "rows": rows,
                "total": self.total,
                "capped": self.is_capped,
                "truncated": is_cut,
            })
        };
        json(self.cut(budget, |cut| budget::json_size(&json(cut))))
    }
}

/// A value on one line. Text is bare unless it could be taken for something else.
pub fn cell_text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "NULL".into(),
        Value::String(text) if !number::is_exact(text) => string_text(text),
        other => number::json_text(other).into(),
    }
}

fn string_text(text: &str) -> Cow<'_, str> {
    let needs_quotes = text.is_empty()
        || text == "NULL"
        || text.starts_with([' ', '"'])
        || text.ends_with(' ')
        || text.contains(char::is_control);
    if needs_quotes { Value::from(text).to_string().into() } else { text.into() }
}

/// A float in JSON, which has no word for the infinities or NaN.
pub fn real(number: f64) -> Value {
    if number.is_finite() { number.into() } else { number.to_string().into() }
}

pub fn blob_text(bytes: &[u8]) -> String {
    match bytes.len() {
        0..=MAX_SPELLED_BLOB_BYTES => format!("x'{}'", units::hex(bytes)),
        size => format!("<blob of {}>", units::bytes(size as u64)),
    }
}

pub fn from_sqlite(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(integer) => integer.into(),
        ValueRef::Real(number) => real(number),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => blob_text(bytes).into(),
    }
}
