//! `--where`, `--count-by`, `--stats` and `--select`, in one streaming pass.

use std::cell::RefCell;

use serde::Serialize;
use serde_json::Value as Json;

use super::book::position_of;
use super::json_lines;
use super::model::{Row, Table, Value};
use super::notes::notes;
use super::scan::{Fold, Masks, scan};
use crate::answer::to_json;
use crate::error::{Error, Result};
use crate::probe::records::{Cell, Number, Question, Record, Tally, TallyJson};
use crate::sqlite::Rows;
use crate::text::budget::{self, Budget};
use crate::text::scrub::Scrubber;
use crate::text::{suggest, units};

/// No more rows are kept for showing, whatever the budget.
const MAX_SHOWN_ROWS: usize = 1_000_000;

/// A column, and for a nested one the keys that lead into it.
#[derive(Debug)]
pub struct Place {
    column: usize,
    path: Vec<String>,
}

impl Place {
    pub fn find(name: &str, columns: &[String]) -> Result<Self> {
        let splits = name.rmatch_indices('.').map(|(dot, _)| (&name[..dot], Some(&name[dot + 1..])));
        let place = std::iter::once((name, None)).chain(splits).find_map(|(column, path)| {
            let path = path.into_iter().flat_map(|path| path.split('.')).map(str::to_owned).collect();
            Some(Self { column: position_of(column, columns)?, path })
        });
        place.ok_or_else(|| {
            Error::user(format!("there is no column `{name}`")).hint(suggest::hint(name, "columns", columns))
        })
    }
}

pub struct Matches {
    question: Question,
    tally: Tally,
    /// `None` if no rows were asked for.
    rows: Option<Rows>,
    pub notes: Vec<String>,
}

pub struct Search<'a> {
    pub question: &'a Question,
    pub select: &'a [String],
    pub samples: Option<usize>,
    pub budget: Budget,
    pub scrubber: &'a Scrubber,
}

impl Search<'_> {
    pub fn run(&self, table: &dyn Table) -> Result<Matches> {
        let names = table.names();
        let find = |wanted: &[String]| {
            wanted.iter().map(|name| Place::find(name, &names)).collect::<Result<Vec<_>>>()
        };
        let shown_names = if self.select.is_empty() { &names } else { self.select };
        let masks = Masks::new(table, self.scrubber);
        let by_default = if self.question.aggregates() { 0 } else { MAX_SHOWN_ROWS };
        let asked = self.samples.unwrap_or(by_default);
        let fields = find(&self.question.fields)?;
        let only_column = fields
            .first()
            .map(|place| place.column)
            .filter(|_| asked == 0 && self.question.only_counts_one_field());
        let grouping_column = only_column.filter(|column| !masks.depends_on_label(*column));
        let shown = if self.select.is_empty() {
            (0..names.len()).map(|column| Place { column, path: Vec::new() }).collect()
        } else {
            find(self.select)?
        };
        let context = Context { search: self, fields, shown, masks, grouping_column };
        // A cell takes two bytes at the least.
        let could_fit = self.budget.bytes() / (2 * shown_names.len().max(1)) + 1;
        let (mut found, remarks) = scan(table, Finder::new(&context, asked.min(could_fit)))?;
        found.tally.counts.scrub(self.scrubber);
        let mut rows = Rows::new(shown_names.to_vec(), self.scrubber);
        rows.total = found.tally.matched.min(self.samples.map_or(u64::MAX, |samples| samples as u64));
        found.rows.into_iter().for_each(|row| rows.push(row, self.scrubber));
        let used =
            context.fields.iter().chain(context.shown.iter().filter(|_| asked > 0)).map(|place| place.column);
        let mut notes = notes(table, used, &remarks, self.scrubber);
        notes.extend(found.tally.masked(self.question).note(self.question));
        Ok(Matches {
            question: self.question.clone(),
            tally: found.tally,
            rows: (asked > 0).then_some(rows),
            notes,
        })
    }
}

impl Matches {
    pub fn is_negative(&self) -> bool {
        self.question.filters() && self.tally.matched == 0
    }

    pub fn text(&self, title: &str, notes: &str, budget: Budget) -> String {
        const CUT_NOTICE_BYTES: usize = 130;
        let total = units::count(self.tally.records, "row");
        let heading = if self.question.filters() {
            format!("{title}: {} of {total} match", self.tally.matched)
        } else {
            format!("{title}: {total}")
        };
        let room = budget.minus(heading.len() + notes.len() + CUT_NOTICE_BYTES);
        let (figures, figures_cut) = self.tally.text(&self.question, room);
        let rows = self.rows.as_ref().filter(|rows| rows.total > 0);
        let (grid, rows_cut) =
            rows.map(|rows| rows.fitted_grid(room.minus(figures.len()))).unwrap_or_default();
        let cuts: Vec<String> = figures_cut.into_iter().chain(rows_cut).collect();
        let sampled = rows
            .filter(|rows| rows.total < self.tally.matched)
            .map(|rows| format!("; the first {} follow", rows.total));
        let cut = if cuts.is_empty() {
            sampled.unwrap_or_default()
        } else {
            format!(" [{}; all with --budget 0]", cuts.join(", "))
        };
        format!("{heading}{cut}\n{notes}{figures}{grid}")
    }

    /// `head` names the table, and its fields come first.
    pub fn json(&self, head: &impl Serialize, budget: Budget) -> Json {
        let mut report = MatchesJson {
            head,
            tally: self.tally.json(&self.question, budget),
            samples: None,
            truncated: None,
        };
        if let Some(rows) = &self.rows {
            let around = budget::json_size(&to_json(&report)) + r#","samples":,"truncated":false"#.len();
            let (samples, is_cut) = rows.fitted_objects(budget.minus(around));
            report.samples = Some(samples);
            report.truncated = Some(is_cut);
        }
        to_json(&report)
    }
}

#[derive(Serialize)]
struct MatchesJson<H> {
    #[serde(flatten)]
    head: H,
    #[serde(flatten)]
    tally: TallyJson,
    #[serde(skip_serializing_if = "Option::is_none")]
    samples: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<bool>,
}

struct Context<'a> {
    search: &'a Search<'a>,
    fields: Vec<Place>,
    shown: Vec<Place>,
    masks: Masks<'a>,
    /// The column, if the question does nothing but count its values.
    grouping_column: Option<usize>,
}

struct Finder<'a> {
    context: &'a Context<'a>,
    tally: Tally,
    rows: Vec<Vec<Json>>,
    wanted_rows: usize,
    scratch: RefCell<String>,
}

impl<'a> Finder<'a> {
    fn new(context: &'a Context<'a>, wanted_rows: usize) -> Self {
        Self { context, tally: Tally::default(), rows: Vec::new(), wanted_rows, scratch: RefCell::default() }
    }
}

impl Fold for Finder<'_> {
    fn fresh(&self) -> Self {
        Self::new(self.context, self.wanted_rows - self.rows.len())
    }

    fn grouping_column(&self) -> Option<usize> {
        self.context.grouping_column
    }

    fn row(&mut self, row: &dyn Row) {
        let record = RowRecord { row, context: self.context, scratch: &self.scratch };
        let question = self.context.search.question;
        if self.context.grouping_column.is_some() {
            self.tally.add_counted(question, &record, row.times());
        } else if self.tally.add(question, &record) && self.rows.len() < self.wanted_rows {
            self.rows.push(self.context.shown.iter().map(|place| record.json(place)).collect());
        }
    }

    fn merge(&mut self, later: Self) -> Result<()> {
        self.tally.merge(later.tally);
        self.rows.extend(later.rows.into_iter().take(self.wanted_rows - self.rows.len()));
        Ok(())
    }
}

struct RowRecord<'r> {
    row: &'r dyn Row,
    context: &'r Context<'r>,
    scratch: &'r RefCell<String>,
}

impl RowRecord<'_> {
    #[inline]
    fn each_at(&self, place: &Place, mut visit: impl FnMut(Value<'_>)) {
        let scratch = &mut *self.scratch.borrow_mut();
        match self.context.masks.value(self.row, place.column, scratch) {
            value if place.path.is_empty() => visit(value),
            value => self.each_inside(value, &place.path, &mut visit),
        }
    }

    fn each_inside(&self, value: Value<'_>, path: &[String], visit: &mut dyn FnMut(Value<'_>)) {
        let mut is_found = false;
        if let Value::Nested(json) | Value::Text(json) = value {
            let scrubber = self.context.search.scrubber;
            let secret = path.last().and_then(|key| scrubber.secret_name(key));
            // Following the path leaves behind the parents and siblings that can make its end a secret.
            let needs_whole = path.iter().any(|key| scrubber.depends_on_siblings(key))
                || path.iter().rev().skip(1).any(|key| scrubber.secret_name(key).is_some());
            let whole = needs_whole.then(|| scrubber.redact_json_line(json));
            json_lines::each_at(whole.as_ref().map_or(json, |whole| whole.as_str()), path, &mut |inner| {
                is_found = true;
                let masked = super::scan::masked(inner, secret, scrubber);
                visit(masked.as_deref().map_or(inner, Value::Text));
            });
        }
        if !is_found {
            visit(Value::Null);
        }
    }

    fn json(&self, place: &Place) -> Json {
        let mut values = Vec::new();
        self.each_at(place, |value| values.push(value.to_json()));
        if values.len() == 1 { values.swap_remove(0) } else { values.into() }
    }
}

impl Record for RowRecord<'_> {
    const NULL_IS_PRESENT: bool = false;

    #[inline]
    fn each_value(&self, field: usize, mut visit: impl FnMut(Cell<'_>)) {
        self.each_at(&self.context.fields[field], |value| value.with_cell(&mut visit));
    }

    #[inline]
    fn each_number(&self, field: usize, mut visit: impl FnMut(Number<'_>)) {
        self.each_at(&self.context.fields[field], |value| match value {
            Value::Integer(integer) => visit(Number::Integer(integer)),
            Value::Real(real) if real.is_finite() => visit(Number::Real(real)),
            other => other.with_cell(|cell| visit(Number::Written(cell))),
        });
    }
}
