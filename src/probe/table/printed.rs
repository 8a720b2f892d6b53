//! Sheets as a document prints them. The scrubber cannot find their headers, which stand below the column letters
//! and perhaps a title, and beside a row number.

use super::grid::{Field, Grid, Overrides, Record, Sample};
use super::scan::Masks;
use crate::document::Document;
use crate::text::scrub::Scrubber;

const LETTERS_START: &str = "| row | ";
/// Enough to find the header.
const SAMPLED_ROWS: usize = 300;

/// Masks the cells of each sheet in `document` that `pctx table` masks.
pub fn mask_sheets(document: &mut Document, scrubber: &Scrubber) {
    for part in &mut document.parts {
        if let Some(masked) = masked(&part.text, scrubber) {
            part.text = masked;
        }
    }
}

fn masked(text: &str, scrubber: &Scrubber) -> Option<String> {
    let start = text.find(&format!("\n{LETTERS_START}"))?;
    let (above, table) = text.split_at(start);
    let records = table.lines().filter_map(record).map(|(_, record)| record).take(SAMPLED_ROWS).collect();
    let grid =
        Grid::new(Sample { records, is_whole: false, delimiter: None }, &Overrides::default(), scrubber);
    let masks = Masks::of_keys(grid.field_names(), scrubber);
    let masked_line = |line: &str| {
        let Some((number, row)) = record(line).filter(|(_, row)| grid.is_data(row.line)) else {
            return line.to_owned();
        };
        let label = |position: usize| Some(row.fields.get(position)?.text.to_owned());
        let cells =
            row.fields.iter().enumerate().map(|(position, field)| match masks.secret(position, label) {
                None => field.text.into(),
                secret => scrubber.field(secret, field.text),
            });
        format!("| {number} | {} |", cells.collect::<Vec<_>>().join(" | "))
    };
    Some(above.to_owned() + &table.split('\n').map(masked_line).collect::<Vec<_>>().join("\n"))
}

/// The first cell of a row such as `| 4 (hidden) | a | b |`, and the others.
fn record(line: &str) -> Option<(&str, Record<'_>)> {
    let mut cells = line.strip_prefix("| ")?.strip_suffix(" |")?.split(" | ");
    let first = cells.next()?;
    let line = first.split(' ').next()?.parse().ok()?;
    Some((first, Record { line, fields: cells.map(Field::bare).collect() }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_of_secrets_is_masked_and_a_word_in_the_data_is_no_header() {
        for rows in [
            "| 1 | user | password |\n| 2 | al | Vq7mZt4pLx9w |",
            "| 1 | Accounts |\n| 3 | user | password |\n| 4 (hidden) | al | Vq7mZt4pLx9w |",
            "| 1 | user | password | kind |\n| 2 | bo |  | token |\n| 3 | al | Vq7mZt4pLx9w |",
            "| 1 | name | value |\n| 2 | api_key | Vq7mZt4pLx9w |\n| 3 | host | example |",
            "| 1 | field | type |\n| 2 | password | string |\n| 3 | email | string |",
        ] {
            let (text, scrubber) =
                (format!("## S\n\n| row | A | B |\n|-|-|-|\n{rows}\n"), Scrubber::default());
            let masked = masked(&text, &scrubber).unwrap();
            let (before, after) = text.split_once("Vq7mZt4pLx9w").unwrap_or((&text, ""));
            assert!(
                masked.starts_with(before) && masked.ends_with(after) && !masked.contains("Vq7"),
                "{masked}"
            );
        }
    }
}
