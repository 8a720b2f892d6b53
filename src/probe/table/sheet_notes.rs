//! What a sheet shows that its table's values do not say.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::grid::{Grid, Overrides};
use crate::document::workbook::{Area, Cell, Content, NumberFormat, Row, letters, some_of};
use crate::text::budget::clip;
use crate::text::scrub::Scrubber;

const MAX_LABEL_BYTES: usize = 40;

pub fn add(grid: &mut Grid, content: &Content, overrides: &Overrides, scrubber: &Scrubber) {
    let first_row = content.rows.partition_point(|row| !grid.is_data(row.number.into()));
    let rows = &content.rows[first_row..];
    let fields: Vec<usize> = (0..grid.columns.len()).map(|column| grid.field_of(column)).collect();
    let label = |text: &str| format!("{:?}", clip(&scrubber.text(text), MAX_LABEL_BYTES));
    let (headings, merged): (Vec<&Area>, Vec<&Area>) =
        content.merged.iter().partition(|area| !grid.is_data((*area.rows.end()).into()));
    let formats = formats_by_column(rows);
    for (column, field) in grid.columns.iter_mut().zip(&fields) {
        let mut notes: Vec<String> = column.note.take().into_iter().collect();
        if let Some(formats) = formats.get(*field) {
            let shown = formats.is_mixed.then(|| shown_in_two_ways(rows, *field)).flatten();
            notes.extend(shown.map(|(one, other)| {
                format!(
                    "{} and {} are the same number, so they count as one value",
                    label(&one),
                    label(&other)
                )
            }));
            notes.extend(formats.has_percent.then(|| "shown as a percentage, so 0.5 is 50%".to_owned()));
            notes.extend(
                some_of(formats.units.iter().map(|unit| label(unit)))
                    .map(|units| format!("shown in {units}")),
            );
        }
        // A title spans all the columns, and tells none apart.
        let groups = headings.iter().filter(|area| {
            area.columns.contains(field) && !fields.iter().all(|field| area.columns.contains(field))
        });
        let names = groups.filter_map(|area| content.cell((area.top(), area.left()))).map(Cell::to_string);
        let names = names.filter(|name| *name != column.name).map(|name| label(&name));
        notes.extend(some_of(names).map(|names| format!("under {names}")));
        notes.extend(content.is_column_hidden(*field).then(|| "hidden in the sheet".to_owned()));
        column.note = Some(notes.join("; ")).filter(|note| !note.is_empty());
    }
    let mut note = |what: &str, places: Option<String>| {
        grid.notes.extend(places.map(|places| format!("{what}: {places}")))
    };
    let treatment = if overrides.raw {
        "merged cells have their value in the first only"
    } else {
        "merged cells repeat a label down their rows, and hold an amount once (--raw repeats nothing)"
    };
    note(treatment, some_of(merged));
    let hidden = rows.iter().map(|row| row.number).filter(|row| content.is_row_hidden(*row));
    note("hidden rows are included", some_of(hidden));
    let address = |(row, column): (u32, usize)| format!("{}{row}", letters(column));
    note("struck-out cells are included", some_of(content.struck.iter().copied().map(address)));
    let unsaved = content.rows.iter().flat_map(|row| {
        let formulas = row.cells.iter().enumerate().filter(|(_, cell)| matches!(cell, Cell::Formula(_)));
        formulas.map(|(column, _)| (row.number, column))
    });
    note("formulas with no saved value are null (`cctx read` shows them)", some_of(unsaved.map(address)));
    note(
        "cells have comments (`cctx read` shows them)",
        some_of(content.comments.iter().map(|(at, _)| address(*at))),
    );
    note("not read", some_of(&content.unread));
}

#[derive(Clone, Default)]
struct Formats {
    has_percent: bool,
    /// Its numbers do not all have one format.
    is_mixed: bool,
    units: BTreeSet<String>,
}

fn formats_by_column(rows: &[Row]) -> Vec<Formats> {
    let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let mut columns = vec![Formats::default(); width];
    let mut last_seen = vec![None; width];
    for row in rows {
        for (column, cell) in row.cells.iter().enumerate() {
            let Some((_, format)) = amount(cell) else { continue };
            let address = format.map(Arc::as_ptr);
            let last = last_seen[column].replace(address);
            columns[column].is_mixed |= last.is_some_and(|last| last != address);
            if let Some(format) = format.filter(|_| last != Some(address)) {
                columns[column].has_percent |= format.is_percent();
                columns[column].units.extend(Some(format.unit()).filter(|unit| !unit.is_empty()));
            }
        }
    }
    columns
}

/// The number that a table has for `cell`, and its format.
fn amount(cell: &Cell) -> Option<(f64, Option<&Arc<NumberFormat>>)> {
    match cell {
        Cell::Integer(integer) => Some((*integer as f64, None)),
        Cell::Real(real) => Some((*real, None)),
        Cell::Formatted(value, format) if !format.is_code(*value) => Some((*value, Some(format))),
        _ => None,
    }
}

/// The first two cells of `column` that hold one number and show it differently, as versions 3.1 and 3.10 do.
fn shown_in_two_ways(rows: &[Row], column: usize) -> Option<(String, String)> {
    let mut seen = foldhash::HashMap::default();
    rows.iter().filter_map(|row| row.cells.get(column)).find_map(|cell| {
        let first = *seen.entry(amount(cell)?.0.to_bits()).or_insert(cell);
        (first != cell).then(|| (first.to_string(), cell.to_string())).filter(|(one, other)| one != other)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::workbook::Meaning;
    use crate::probe::table::model::Table;
    use crate::probe::table::sheet::Sheet;

    fn note_on(numbers: &[(f64, &str)]) -> Option<String> {
        let cells = numbers.iter().map(|(value, code)| match Meaning::of(code) {
            Meaning::Number(format) => Cell::Formatted(*value, format.into()),
            _ => Cell::number(*value),
        });
        let cells = std::iter::once(Cell::Text("version".into())).chain(cells);
        let mut content = Content::default();
        content.rows = cells.zip(1..).map(|(cell, number)| Row { number, cells: vec![cell] }).collect();
        Sheet::new(content, &Overrides::default(), &Scrubber::default()).unwrap().columns()[0].note.clone()
    }

    #[test]
    fn one_number_that_is_shown_in_two_ways_gets_a_note() {
        for plain in ["General", "0.0"] {
            let note = note_on(&[(3.1, plain), (3.9, plain), (3.1, "0.00")]).unwrap();
            assert!(note.starts_with(r#""3.1" and "3.10" are the same number"#), "{note}");
        }
        assert_eq!(note_on(&[(3.1, "0.0"), (3.1, "General"), (3.25, "0.00")]), None);
    }
}
