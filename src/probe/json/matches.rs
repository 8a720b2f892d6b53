//! A pass over the records that a request asks about, which fails if it names a field that none of them has.

use super::bad_rows::BadRows;
use super::layout::Layout;
use super::request::Request;
use super::schema::Schema;
use super::select::{JsonRecord, Lookup};
use crate::error::{Error, Result};
use crate::probe::records::{MaskedFields, Question};
use crate::probe::source::Source;
use crate::text::scrub::Scrubber;
use crate::text::suggest;

/// Enough records to learn the names that a misspelt one may have meant.
const RECORDS_FOR_HINTS: u64 = 5000;

/// Hands over every record. With `splits` off, an array at the path is one record.
pub fn each_record(
    source: &Source,
    layout: &Layout,
    question: &Question,
    scrubber: &Scrubber,
    splits: bool,
    mut visit: impl FnMut(&JsonRecord<'_>) -> Result<()>,
) -> Result<BadRows> {
    let lookup = Lookup::new(question, scrubber);
    let (mut unseen, mut has_records) = (Vec::from_iter(0..question.fields.len()), false);
    let bad_rows = layout.each_record(source, scrubber, splits, &mut |node, secret, key| {
        let record = JsonRecord { node, secret, key, lookup: &lookup };
        unseen.retain(|field| !record.has(*field));
        has_records = true;
        visit(&record)
    })?;
    if has_records && !unseen.is_empty() {
        check_names(source, layout, question, &unseen, scrubber)?;
    }
    Ok(bad_rows)
}

/// Hands over each document, or each record that `--where` and `--bbox` keep, with its number among all from 1.
pub fn each_match(
    source: &Source,
    layout: &Layout,
    request: &Request,
    scrubber: &Scrubber,
    mut visit: impl FnMut(&JsonRecord<'_>, u64) -> Result<()>,
) -> Result<(BadRows, MaskedFields)> {
    let (mut masked, mut number) = (MaskedFields::default(), 0);
    let bad_rows = each_record(source, layout, &request.question, scrubber, request.filters(), |record| {
        number += 1;
        let is_kept = record.is_within(request.area) && request.question.accepts(record, &mut masked);
        if is_kept { visit(record, number) } else { Ok(()) }
    })?;
    Ok((bad_rows, masked))
}

/// Fails if a field that no record has looks like a mistake. `a?` may rightly be false everywhere.
fn check_names(
    source: &Source,
    layout: &Layout,
    question: &Question,
    unseen: &[usize],
    scrubber: &Scrubber,
) -> Result<()> {
    let (mut schema, mut records) = (Schema::default(), 0);
    layout.each_record(source, scrubber, true, &mut |node, secret, _| {
        records += 1;
        if records <= RECORDS_FOR_HINTS {
            schema.add(node, secret, scrubber);
        }
        Ok(())
    })?;
    let names: Vec<String> = schema.rows().into_iter().map(|row| row.path.replace("[]", "")).collect();
    let mut names: Vec<&str> =
        names.iter().map(|name| name.trim_start_matches('.')).filter(|name| !name.is_empty()).collect();
    names.dedup();
    for field in unseen {
        let name = &question.fields[*field];
        if !question.only_tests_presence(*field) || !suggest::nearest(name, &names).is_empty() {
            let place = if layout.path.is_empty() { String::new() } else { format!(" at `{}`", layout.path) };
            return Err(Error::user(format!("no record{place} in {} has a field `{name}`", source.name))
                .hint(suggest::hint(name, "fields", names)));
        }
    }
    Ok(())
}
