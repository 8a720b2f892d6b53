//! One sheet of a workbook.

use std::cell::RefCell;
use std::fmt::Write;

use super::grid::{Field, Form, Grid, Overrides, Record, Records, Sample};
use super::model::{Column, Part, Parts, Remarks, Table, Visit};
use super::sheet_notes;
use crate::document::workbook::{Area, Cell, Content, Row};
use crate::error::Result;
use crate::text::scrub::Scrubber;

const SAMPLED_ROWS: usize = 2000;

pub struct Sheet {
    rows: Vec<Row>,
    grid: Grid,
}

impl Sheet {
    pub fn new(mut content: Content, overrides: &Overrides, scrubber: &Scrubber) -> Result<Self> {
        if !overrides.raw {
            repeat_merged_labels(&mut content)?;
        }
        let skip_rows = overrides.skip_rows.or_else(|| group_names_row(&content).filter(|_| !overrides.raw));
        let overrides = &Overrides { skip_rows, ..*overrides };
        let rows = &content.rows;
        // The widest row is in the sample wherever it stands, so that every cell has a column.
        let widest = rows.iter().skip(SAMPLED_ROWS).max_by_key(|row| row.cells.len());
        let sampled: Vec<&Row> = rows.iter().take(SAMPLED_ROWS).chain(widest).collect();
        let mut texts = vec![Vec::new(); sampled.len()];
        let records = sampled.iter().zip(&mut texts).map(|(row, texts)| record(row, texts)).collect();
        let mut grid =
            Grid::new(Sample { records, is_whole: widest.is_none(), delimiter: None }, overrides, scrubber);
        sheet_notes::add(&mut grid, &content, overrides, scrubber);
        Ok(Self { rows: content.rows, grid })
    }

    fn read(&self, visit: Visit<'_>) -> Result<Remarks> {
        let (remarks, mut texts) = (RefCell::default(), Vec::new());
        for (index, row) in self.rows.iter().enumerate() {
            let Record { line, fields } = record(row, &mut texts);
            self.grid.feed((line, &fields), self, || index + 1 == self.rows.len(), &remarks, visit)?;
        }
        Ok(remarks.into_inner())
    }
}

impl Records for Sheet {
    fn each_record(&self, visit: &mut dyn FnMut(u64, &[Field<'_>])) -> Result<()> {
        let mut texts = Vec::new();
        for row in &self.rows {
            let Record { line, fields } = record(row, &mut texts);
            visit(line, &fields);
        }
        Ok(())
    }
}

impl Table for Sheet {
    fn columns(&self) -> &[Column] {
        &self.grid.columns
    }

    fn notes(&self) -> &[String] {
        &self.grid.notes
    }

    fn parts(&self) -> Result<Parts<'_>> {
        let whole: Part<'_> = Box::new(|visit| self.read(visit));
        Ok(Box::new(std::iter::once(Ok(whole))))
    }
}

/// A merged label belongs to every row that it spans. So does a number in the first column, such as a year; any
/// other would be summed once for each row.
fn repeat_merged_labels(content: &mut Content) -> Result<()> {
    if content.merged.is_empty() {
        return Ok(());
    }
    let starts = content.rows.iter().filter_map(|row| row.cells.iter().position(|cell| *cell != Cell::Empty));
    let first_column = starts.min().unwrap_or(0);
    content
        .continue_merged(|area, cell| (!is_amount(cell) || area.left() == first_column).then(|| cell.clone()))
}

/// The row whose merged cells name groups of columns, with the columns' own names below it and numbers below those.
fn group_names_row(content: &Content) -> Option<u64> {
    let is_text = |cell: &Cell| matches!(cell, Cell::Text(_));
    let filled = |row: &Row| row.cells.iter().filter(|cell| **cell != Cell::Empty).count();
    let has_values = |row: &Row| row.cells.iter().any(|cell| *cell != Cell::Empty && !is_text(cell));
    let first_values = content.rows.iter().position(has_values)?;
    let [titles @ .., groups, names] = &content.rows[..first_values] else { return None };
    let is_group = |area: &Area| {
        let below = names.cells.get(area.columns.clone()).unwrap_or_default();
        *area.rows.end() == groups.number && below.len() > 1 && below.iter().all(is_text)
    };
    let is_header = titles.iter().chain([groups]).all(|row| filled(row) < filled(names));
    (is_header && content.merged.iter().any(is_group)).then_some(groups.number.into())
}

fn is_amount(cell: &Cell) -> bool {
    match cell {
        Cell::Formatted(value, format) => !format.is_code(*value),
        other => matches!(other, Cell::Integer(_) | Cell::Real(_)),
    }
}

/// `row` as fields, whose text is written to `texts`.
fn record<'a>(row: &Row, texts: &'a mut Vec<String>) -> Record<'a> {
    texts.resize(texts.len().max(row.cells.len()), String::new());
    for (text, cell) in texts.iter_mut().zip(&row.cells) {
        text.clear();
        let _ = match cell {
            Cell::Formula(_) => Ok(()),
            Cell::Formatted(value, _) if is_amount(cell) => write!(text, "{}", Cell::number(*value)),
            _ => write!(text, "{cell}"),
        };
    }
    let field = |(text, cell): (&'a String, &Cell)| Field {
        text,
        form: if is_amount(cell) { Form::Number } else { Form::Bare },
    };
    Record { line: row.number.into(), fields: texts.iter().zip(&row.cells).map(field).collect() }
}
