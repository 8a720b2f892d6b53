//! Rows of untyped text, from a CSV file or a sheet, as a table. Whatever is assumed is said in a note.

mod codes;
mod dates;
mod layout;
mod numbers;
mod overrides;
mod record;
mod style;
mod totals;

use std::cell::RefCell;
use std::ops::RangeInclusive;

pub use self::dates::{DateOrder, is_iso};
pub use self::numbers::{Decimal, is_code};
pub use self::overrides::Overrides;
pub use self::record::{Field, Form, Record};
use self::style::{Conventions, Sampled, Style};
use super::model::{self, Column, Irregularity, Remarks, Row, Value, Visit};
use crate::error::{Error, Result};
use crate::text::budget::clip;
use crate::text::scrub::Scrubber;
use crate::text::terminal::flatten;
use crate::text::units;

const MAX_TITLE_BYTES: usize = 60;

/// A file's first records, and what is known about the rest.
pub struct Sample<'a> {
    pub records: Vec<Record<'a>>,
    pub is_whole: bool,
    /// Of a text file. A sheet has none, and its rows end with their last value.
    pub delimiter: Option<u8>,
}

/// A file's records, for the rare question that takes another pass over them.
pub trait Records {
    /// Visits each with its line.
    fn each_record(&self, visit: &mut dyn FnMut(u64, &[Field<'_>])) -> Result<()>;
}

#[derive(Debug)]
pub struct Grid {
    pub columns: Vec<Column>,
    pub notes: Vec<String>,
    /// For each column, which field it is and how it is read.
    readers: Vec<(usize, Style)>,
    first_line: u64,
    /// The fields that have a column, or are known to be empty.
    width: usize,
    /// A row with fewer or more fields gets a remark. The header may end in empty ones.
    usual_widths: RangeInclusive<usize>,
    may_be_short: bool,
    /// A writer that quotes every field has no other way to write a missing value than `""`.
    quotes_everything: bool,
    may_end_in_totals: bool,
    skip_bad_rows: bool,
}

impl Grid {
    pub fn new(mut sample: Sample<'_>, overrides: &Overrides, scrubber: &Scrubber) -> Self {
        sample.records.retain(|record| record.span() > 0);
        let layout = layout::find(&sample.records, overrides);
        let header = layout.has_header.then(|| &sample.records[layout.start]);
        let mut body = &sample.records[layout.first_row..];
        let labelled = body.iter().filter(|record| totals::has_label(&record.fields)).count();
        let ends_in_totals = sample.is_whole
            && body.len() > 1
            && body.last().is_some_and(|last| totals::has_label(&last.fields));
        let may_end_in_totals = !overrides.raw && labelled == usize::from(ends_in_totals);
        if may_end_in_totals && ends_in_totals {
            body = &body[..body.len() - 1];
        }
        let mut names = names(header, body, &sample);
        let mut notes = notes(&sample.records, &layout, scrubber);
        if sample.delimiter.is_some() && header.is_some_and(|header| has_row_names(header, body)) {
            names.insert(0, String::new());
            notes.push(
                "the header is one field short, so the first column is taken for the rows' names".to_owned(),
            );
        }
        let meant_width = names.len();
        let first_row_width = header.map_or(0, |header| header.fields.len()).max(meant_width);
        let widest = body.iter().map(Record::span).max().unwrap_or(0).max(overrides.widest_row);
        let width = if overrides.skip_bad_rows { widest.min(first_row_width) } else { widest };
        names.resize(width.max(meant_width), String::new());
        let (columns, readers) = columns(&names, body, &sample, overrides);
        let mut fields = body.iter().flat_map(|record| &record.fields);
        let mut grid = Self {
            columns,
            notes,
            readers,
            first_line: sample
                .records
                .get(layout.first_row)
                .map_or_else(|| header.map_or(0, |header| header.line + 1), |row| row.line),
            width: names.len(),
            usual_widths: meant_width..=first_row_width,
            may_be_short: sample.delimiter.is_none(),
            quotes_everything: !overrides.raw && fields.all(|field| field.form != Form::Bare),
            may_end_in_totals,
            skip_bad_rows: overrides.skip_bad_rows,
        };
        model::make_names_distinct(&mut grid.columns);
        grid
    }

    /// Which field of a record holds `column`.
    pub fn field_of(&self, column: usize) -> usize {
        self.readers[column].0
    }

    /// The name of each field's column. A field that has no column has an empty one.
    pub fn field_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (index, column) in self.columns.iter().enumerate() {
            names.resize(self.field_of(index), String::new());
            names.push(column.name.clone());
        }
        names
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn is_data(&self, line: u64) -> bool {
        line >= self.first_line
    }

    /// Visits the record at `line`, one of `records`, if it is a row of data. `is_last` is asked only if that matters.
    #[inline]
    pub fn feed(
        &self,
        (line, fields): (u64, &[Field<'_>]),
        records: &impl Records,
        is_last: impl FnOnce() -> bool,
        remarks: &RefCell<Remarks>,
        visit: Visit<'_>,
    ) -> Result<()> {
        if !self.is_data(line) || fields.iter().all(Field::is_empty) {
            return Ok(());
        }
        let remark = |irregularity| remarks.borrow_mut().add(irregularity, line, "");
        let has_more_than =
            |width: usize| fields.len() > width && !fields[width..].iter().all(Field::is_empty);
        if self.skip_bad_rows && has_more_than(*self.usual_widths.end()) {
            remark(Irregularity::SkippedLongRow);
            return Ok(());
        }
        if has_more_than(self.width) {
            // The table is then opened again with room for its widest row.
            return Err(Error::user(format!(
                "line {line} has {} fields where the table has {}",
                fields.len(),
                self.width
            ))
            .hint("the file may be growing; --skip-bad-rows leaves such rows out"));
        }
        if self.may_end_in_totals && line > self.first_line && is_last() && totals::has_label(fields) {
            if totals::sums_up(self, (line, fields), records)? {
                remark(Irregularity::Totals);
                return Ok(());
            }
            remark(Irregularity::NotTotals);
        }
        if fields.len() > 1 || fields[0].text != "```" {
            let most = *self.usual_widths.end();
            if fields.len() < *self.usual_widths.start() && !self.may_be_short {
                remark(Irregularity::ShortRow);
            } else if has_more_than(most) {
                remark(Irregularity::LongRow(most));
            }
            visit(&GridRow { grid: self, line, fields, remarks });
        }
        Ok(())
    }
}

struct GridRow<'r> {
    grid: &'r Grid,
    line: u64,
    fields: &'r [Field<'r>],
    remarks: &'r RefCell<Remarks>,
}

impl Row for GridRow<'_> {
    fn value<'a>(&'a self, column: usize, scratch: &'a mut String) -> Value<'a> {
        let (position, style) = &self.grid.readers[column];
        let is_missing = |field: &&Field<'_>| self.grid.quotes_everything && field.text.is_empty();
        let Some(field) = self.fields.get(*position).filter(|field| !is_missing(field)) else {
            return Value::Null;
        };
        let (value, expected) = style.read(*field, scratch);
        if let Some(expected) = expected {
            self.remarks.borrow_mut().add(
                Irregularity::WrongType { column, expected },
                self.line,
                field.text,
            );
        }
        value
    }
}

/// A name, perhaps empty, for each field that a row is meant to have.
fn names(header: Option<&Record<'_>>, body: &[Record<'_>], sample: &Sample<'_>) -> Vec<String> {
    let widest = body.iter().map(Record::span).max().unwrap_or(0);
    let Some(header) = header else {
        let first = body.first().filter(|_| sample.delimiter.is_some());
        return vec![String::new(); first.map_or(widest, |first| first.fields.len())];
    };
    let name = |field: &Field<'_>| flatten(field.unescaped(&mut String::new()));
    let mut names: Vec<String> = header.fields.iter().map(name).collect();
    if sample.delimiter.is_none() {
        names.resize(names.len().max(widest), String::new());
    }
    names.truncate(header.span().max(widest));
    names
}

/// R writes each row's name before its fields and nothing above those names, and it quotes both.
fn has_row_names(header: &Record<'_>, body: &[Record<'_>]) -> bool {
    let mut seen = foldhash::HashSet::default();
    let is_full = |record: &Record<'_>| record.span() == header.fields.len() + 1;
    body.len() > 1
        && body.iter().all(|record| record.fields.len() == header.fields.len() + 1)
        && (header.fields.iter().all(|name| name.form != Form::Bare)
            || body.iter().all(|record| record.fields[0].form != Form::Bare))
        && body.iter().filter(|record| is_full(record)).count() * 2 > body.len()
        && body.iter().all(|record| seen.insert(record.fields[0].text))
}

fn columns(
    names: &[String],
    body: &[Record<'_>],
    sample: &Sample<'_>,
    overrides: &Overrides,
) -> (Vec<Column>, Vec<(usize, Style)>) {
    let values = |position: usize| -> Vec<Sampled<'_>> {
        body.iter().filter_map(|record| Some((record.line, *record.fields.get(position)?))).collect()
    };
    let samples: Vec<Vec<Sampled<'_>>> = (0..names.len()).map(values).collect();
    let conventions = Conventions {
        overrides: *overrides,
        decimal: unanimous(samples.iter().filter_map(|values| style::evident_decimal(values))),
        dates: unanimous(samples.iter().filter_map(|values| style::evident_order(values))),
        has_semicolons: sample.delimiter == Some(b';'),
    };
    let is_margin = |position: &usize| {
        sample.is_whole
            && names[*position].is_empty()
            && samples[*position].iter().all(|(_, field)| field.is_empty())
    };
    let column = |position: usize| {
        let (style, note) = Style::infer(&names[position], &samples[position], &conventions);
        (Column { name: names[position].clone(), declared: None, note }, (position, style))
    };
    (0..names.len()).filter(|position| !is_margin(position)).map(column).unzip()
}

fn unanimous<T: PartialEq>(mut votes: impl Iterator<Item = T>) -> Option<T> {
    votes.next().filter(|first| votes.all(|vote| vote == *first))
}

fn notes(records: &[Record<'_>], layout: &layout::Layout, scrubber: &Scrubber) -> Vec<String> {
    let quote = |record: &Record<'_>| {
        let texts: Vec<&str> =
            record.fields.iter().filter(|field| !field.is_empty()).map(|field| field.text).collect();
        format!("{:?}", clip(&scrubber.text(&texts.join(" ")), MAX_TITLE_BYTES))
    };
    let mut notes = Vec::new();
    if let (Some(table), 1..) = (records.get(layout.start), layout.start) {
        let (rows, line) = (units::count(layout.start, "row"), table.line);
        notes.push(format!(
            "the table starts at line {line}, below {rows} such as {} (--skip-rows overrides)",
            quote(&records[0])
        ));
    }
    if !layout.has_header && layout.start < records.len() {
        notes.push("the first row is data, so the columns are numbered (--header overrides)".to_owned());
    }
    for skipped in records[layout.start..layout.first_row].iter().skip(1) {
        notes.push(format!(
            "left out line {}, a second header: {} (--raw keeps it)",
            skipped.line,
            quote(skipped)
        ));
    }
    notes
}
