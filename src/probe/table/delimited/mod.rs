//! CSV, TSV and their kin.

mod split;
#[cfg(test)]
mod tests;

use std::cell::RefCell;

pub use self::split::count_lines;
use self::split::{Dialect, NOTHING, Splitter};
use super::chunks::{self, Chunk, Chunks};
use super::data::Data;
use super::grid::{Field, Form, Grid, Overrides, Record, Records, Sample};
use super::model::{Column, Part, Parts, Remarks, Table, Visit};
use super::scan::Masks;
use crate::error::{Error, Result};
use crate::probe::spool::Draft;
use crate::text::scrub::Scrubber;

/// On a tie the earlier wins: commas are common inside the fields of the others.
const DELIMITERS: [u8; 4] = [b'\t', b';', b'|', b','];
const SNIFFED_RECORDS: usize = 200;
const SAMPLED_RECORDS: usize = 2000;

pub struct Delimited {
    data: Data,
    overrides: Overrides,
    dialect: Dialect,
    grid: Grid,
    /// The format as answers name it, with whatever about it is not plain.
    pub format: String,
}

impl Delimited {
    pub fn open(data: Data, overrides: &Overrides, scrubber: &Scrubber) -> Result<Self> {
        let mut chunks = Chunks::new(data.decoder(overrides.encoding)?, chunks::whole_lines);
        let head = chunks.next().transpose()?.unwrap_or_default();
        let detected = chunks.detected();
        drop(chunks);
        let declared = declared_delimiter(&head.text);
        let delimiter = overrides.delimiter.or(declared).unwrap_or_else(|| sniff(&head.text, overrides));
        let is_unquoted = overrides.no_quotes || (delimiter == b'\t' && has_plain_quotes(&head.text));
        let dialect =
            if is_unquoted { Dialect { delimiter, quote: NOTHING } } else { Dialect::quoted(delimiter) };
        let (mut records, _, is_all) = first_records(&head.text, dialect, SAMPLED_RECORDS);
        records.drain(..usize::from(declared.is_some()).min(records.len()));
        let sample = Sample { records, is_whole: head.is_last && is_all, delimiter: Some(delimiter) };
        let grid = Grid::new(sample, overrides, scrubber);
        let kind = match delimiter {
            b',' | NOTHING => "CSV".to_owned(),
            b'\t' => "TSV".to_owned(),
            b';' => "CSV, semicolons".to_owned(),
            other => format!("CSV, delimiter {:?}", char::from(other)),
        };
        let format = [kind.as_str()]
            .into_iter()
            .chain(is_unquoted.then_some("no quoting"))
            .chain(detected)
            .collect::<Vec<_>>()
            .join(", ");
        let table = Self { data, overrides: *overrides, dialect, grid, format };
        if table.columns().is_empty() {
            // Reading it reports whatever stopped the sample.
            table.chunks()?.try_for_each(|chunk| table.read(&chunk?, &mut |_| {}).map(drop))?;
            return Err(
                Error::user("it holds no rows").hint("check that the export finished, and --skip-rows")
            );
        }
        Ok(table)
    }

    /// Copies the text field by field without its secrets, so that the copy reads as the same table.
    pub fn copy_scrubbed(&self, scrubber: &Scrubber, draft: &mut Draft) -> Result<()> {
        let masks = Masks::of_keys(self.grid.field_names(), scrubber);
        for chunk in self.chunks()? {
            let chunk = chunk?;
            let (mut splitter, mut fields) =
                (Splitter::new(&chunk.text, self.dialect, chunk.first_line), Vec::new());
            while let Some(line) = splitter.next(&mut fields)? {
                let label = |position: usize| {
                    fields.get(position).map(|field: &Field<'_>| field.text.trim().to_owned())
                };
                let secret = |position| masks.secret(position, label).filter(|_| self.grid.is_data(line));
                for (position, field) in fields.iter().enumerate() {
                    let end = if position + 1 < fields.len() { self.dialect.delimiter } else { b'\n' };
                    let text = scrubber.redact_cell(secret(position), field.unescaped(&mut String::new()));
                    draft.push(&if field.form == Form::Bare { text } else { text.in_quotes() });
                    draft.push_separator(end);
                }
            }
        }
        Ok(())
    }

    fn chunks(&self) -> Result<impl Iterator<Item = Result<Chunk>> + Send + '_> {
        Ok(Chunks::new(self.data.decoder(self.overrides.encoding)?, |text| {
            split::whole_records(text, self.dialect)
        }))
    }

    fn read(&self, chunk: &Chunk, visit: Visit<'_>) -> Result<Remarks> {
        let (mut splitter, mut fields) =
            (Splitter::new(&chunk.text, self.dialect, chunk.first_line), Vec::new());
        let remarks = RefCell::default();
        let is_filler =
            |byte: u8| byte == self.dialect.delimiter || byte.is_ascii_whitespace() || b"`\"".contains(&byte);
        while let Some(line) = splitter.next(&mut fields)? {
            let is_last = || chunk.is_last && splitter.rest().bytes().all(is_filler);
            self.grid.feed((line, &fields), self, is_last, &remarks, visit)?;
        }
        Ok(remarks.into_inner())
    }
}

impl Records for Delimited {
    fn each_record(&self, visit: &mut dyn FnMut(u64, &[Field<'_>])) -> Result<()> {
        for chunk in self.chunks()? {
            let chunk = chunk?;
            let (mut splitter, mut fields) =
                (Splitter::new(&chunk.text, self.dialect, chunk.first_line), Vec::new());
            while let Some(line) = splitter.next(&mut fields)? {
                visit(line, &fields);
            }
        }
        Ok(())
    }
}

impl Table for Delimited {
    fn columns(&self) -> &[Column] {
        &self.grid.columns
    }

    fn notes(&self) -> &[String] {
        &self.grid.notes
    }

    fn wider_row(&self) -> Option<usize> {
        let mut widest = 0;
        for chunk in self.chunks().ok()?.map_while(Result::ok) {
            let (mut splitter, mut fields) =
                (Splitter::new(&chunk.text, self.dialect, chunk.first_line), Vec::new());
            while let Ok(Some(line)) = splitter.next(&mut fields) {
                if self.grid.is_data(line) {
                    widest = widest
                        .max(fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1));
                }
            }
        }
        (widest > self.grid.width()).then_some(widest)
    }

    fn parts(&self) -> Result<Parts<'_>> {
        let part = move |chunk: Chunk| Box::new(move |visit: Visit<'_>| self.read(&chunk, visit)) as Part<'_>;
        Ok(Box::new(self.chunks()?.map(move |chunk| chunk.map(part))))
    }
}

/// Excel reads a first line of `sep=;`.
fn declared_delimiter(text: &str) -> Option<u8> {
    match text.trim_start_matches('"').strip_prefix("sep=")?.as_bytes() {
        [delimiter @ ..0x80, b'\r' | b'\n' | b'"', ..] => Some(*delimiter),
        _ => None,
    }
}

/// Up to `most` records, how many fields were badly quoted, and whether that was all of `text`.
fn first_records(text: &str, dialect: Dialect, most: usize) -> (Vec<Record<'_>>, usize, bool) {
    let (mut splitter, mut fields, mut records) = (Splitter::new(text, dialect, 1), Vec::new(), Vec::new());
    // The sample may end inside a quoted field. A real fault is reported when the rows are read.
    while let (true, Ok(Some(line))) = (records.len() < most, splitter.next(&mut fields)) {
        records.push(Record { line, fields: fields.clone() });
    }
    (records, splitter.misquoted, splitter.rest().is_empty())
}

/// Many TSV writers never quote. Then each line is a whole row, and a quote at the start of a value
/// would run on into the next rows.
fn has_plain_quotes(tsv: &str) -> bool {
    let lines = || tsv.lines().filter(|line| !line.is_empty());
    let mut widths = lines().map(|line| line.matches('\t').count());
    let runs_on = |line: &str| Splitter::new(line, Dialect::quoted(b'\t'), 1).next(&mut Vec::new()).is_err();
    tsv.contains('"')
        && widths.next().is_some_and(|first| widths.all(|width| width == first))
        && lines().any(runs_on)
}

/// The delimiter that gives the most records one width.
fn sniff(text: &str, overrides: &Overrides) -> u8 {
    // Comments may outnumber the rows below them. The last may be the header.
    let comments: Vec<&str> = text.split_inclusive('\n').take_while(|line| line.starts_with('#')).collect();
    let skipped: usize = comments.iter().rev().skip(1).map(|line| line.len()).sum();
    let has_rows = comments.concat().len() < text.len() && overrides.skip_rows.is_none();
    let text = if has_rows { &text[skipped..] } else { text };
    let score = |delimiter: u8| {
        let (mut records, misquoted, _) = first_records(text, Dialect::quoted(delimiter), SNIFFED_RECORDS);
        records.retain(|record| {
            record.line > overrides.skip_rows.unwrap_or(0) && !record.fields.iter().all(Field::is_empty)
        });
        let widths: Vec<usize> = records.iter().map(|record| record.fields.len()).collect();
        let alike = |width: &usize| widths.iter().filter(|other| *other == width).count();
        let agreeing = widths.iter().filter(|width| **width > 1).map(alike).max()?;
        // Tabs are rare inside values. Several on every line lose only to a delimiter that nearly all lines agree on.
        let is_tabbed = delimiter == b'\t' && widths.iter().all(|width| *width > 2);
        let agreeing = if is_tabbed { agreeing.max(widths.len() * 4 / 5) } else { agreeing };
        // One column of sentences, or of decimal commas, has them below its name and not in it.
        let has_header =
            widths[0] > 1 || (agreeing * 2 >= widths.len() && !is_one_column_of_numbers(&records));
        has_header.then(|| agreeing.saturating_sub(misquoted))
    };
    let scored = DELIMITERS.into_iter().rev().filter_map(|delimiter| Some((score(delimiter)?, delimiter)));
    scored.max_by_key(|(score, _)| *score).map_or(NOTHING, |(_, delimiter)| delimiter)
}

fn is_one_column_of_numbers(records: &[Record<'_>]) -> bool {
    let is_digits =
        |field: &Field<'_>| field.text.bytes().all(|byte| byte.is_ascii_digit() || b"-.".contains(&byte));
    records[1..].iter().all(|record| record.fields.len() <= 2 && record.fields.iter().all(is_digits))
}
