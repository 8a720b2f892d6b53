//! Tells a last row of totals from data with such a label, as the company Total has.

use super::record::{Field, Form};
use super::{Grid, Records};
use crate::error::Result;
use crate::probe::table::model::Value;

const LABELS: [&str; 11] =
    ["total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal", "итого", "合計", "합계"];
/// Errors of rounding mostly cancel. Without a limit, many small numbers would add up to anything.
const MAX_ROUNDING_SHARE: f64 = 0.02;
/// What adding floats can lose, as a share of their sizes.
const FLOAT_ERROR: f64 = 1e-9;

pub fn has_label(fields: &[Field<'_>]) -> bool {
    fields.len() > 1 && LABELS.contains(&label(fields).as_str())
}

/// Whether the labelled row `last` sums up the `records` above it.
///
/// One sum is proof, since other columns may hold ratios. Without one, each number must be a mean or a count.
pub fn sums_up(grid: &Grid, (last_line, last): (u64, &[Field<'_>]), records: &impl Records) -> Result<bool> {
    if label(last) == "grand total" {
        return Ok(true);
    }
    let width = grid.readers.len();
    let (mut all, mut without_subtotals) = (vec![Sum::default(); width], vec![Sum::default(); width]);
    records.each_record(&mut |line, fields| {
        if !grid.is_data(line) || line >= last_line {
            return;
        }
        let label = label(fields);
        let is_subtotal = LABELS.iter().any(|word| label.contains(word) && *word != "sum");
        for (column, number) in (0..width).filter_map(|column| Some((column, number(grid, fields, column)?)))
        {
            all[column].add(number);
            if !is_subtotal {
                without_subtotals[column].add(number);
            }
        }
    })?;
    if all.iter().all(|sum| sum.count == 0.0) {
        // With nothing to add up, a row of totals has counts and no other words.
        let mut others = last.iter().filter(|field| !field.is_empty()).skip(1);
        return Ok(others.all(|field| field.text.contains(|c: char| c.is_ascii_digit())));
    }
    let mut is_explained = true;
    for column in (0..width).filter(|column| all[*column].count > 0.0) {
        let Some(stated) = number(grid, last, column) else { continue };
        let sums = [&all[column], &without_subtotals[column]];
        // Some libraries save 0 for a formula that they did not calculate.
        if stated.value == 0.0 {
            is_explained &= last[grid.field_of(column)].form == Form::Number || all[column].is(stated);
        } else if sums.iter().any(|sum| sum.is(stated)) {
            return Ok(true);
        } else {
            is_explained &= sums.iter().any(|sum| sum.has_mean(stated) || sum.count == stated.value);
        }
    }
    Ok(is_explained)
}

fn label(fields: &[Field<'_>]) -> String {
    let first = fields.iter().find(|field| !field.is_empty());
    first.map_or("", |field| field.text).trim().trim_end_matches(':').to_lowercase()
}

#[derive(Clone, Copy)]
struct Number {
    value: f64,
    /// Half a unit of its last digit.
    rounding: f64,
}

fn number(grid: &Grid, fields: &[Field<'_>], column: usize) -> Option<Number> {
    let ((position, style), mut scratch) = (&grid.readers[column], String::new());
    let (Value::Number(text), _) = style.read(*fields.get(*position)?, &mut scratch) else { return None };
    let decimals = text.split_once('.').map_or(0, |(_, digits)| digits.len());
    Some(Number { value: text.parse().ok()?, rounding: 0.5 * 0.1_f64.powi(decimals as i32) })
}

#[derive(Clone, Default)]
struct Sum {
    count: f64,
    value: f64,
    /// Of the numbers without their signs.
    size: f64,
    rounding: f64,
}

impl Sum {
    fn add(&mut self, number: Number) {
        self.count += 1.0;
        self.value += number.value;
        self.size += number.value.abs();
        self.rounding += number.rounding;
    }

    fn is(&self, stated: Number) -> bool {
        (self.value - stated.value).abs() <= self.error() + stated.rounding
    }

    fn has_mean(&self, stated: Number) -> bool {
        (self.value / self.count - stated.value).abs() <= self.error() / self.count + stated.rounding
    }

    fn error(&self) -> f64 {
        self.rounding.min(self.size * MAX_ROUNDING_SHARE) + self.size * FLOAT_ERROR
    }
}
