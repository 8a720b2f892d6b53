//! Splits delimited text into records without copying it, and finds where it can be cut between them.
//!
//! The `csv` crate does not say whether a field was quoted, which tells `""` from a missing value, nor
//! that a quote was never closed. As there, a quote opens a field only at its start.

use memchr::{memchr, memchr2, memchr3, memrchr2};

use crate::error::{Error, Result};
use crate::probe::table::grid::{Field, Form};

/// The delimiter of a file with one column, or the quote of one that has none: UTF-8 never has this byte.
pub const NOTHING: u8 = 0xff;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dialect {
    pub delimiter: u8,
    pub quote: u8,
}

impl Dialect {
    pub fn quoted(delimiter: u8) -> Self {
        Self { delimiter, quote: b'"' }
    }
}

pub struct Splitter<'a> {
    text: &'a str,
    position: usize,
    dialect: Dialect,
    /// The line that the next record starts on.
    line: u64,
    /// Fields that went on after their closing quote, which the right delimiter makes rare.
    pub misquoted: usize,
}

impl<'a> Splitter<'a> {
    pub fn new(text: &'a str, dialect: Dialect, first_line: u64) -> Self {
        Self { text, position: 0, dialect, line: first_line, misquoted: 0 }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    /// Puts the next record in `fields` and returns its line.
    #[inline]
    pub fn next(&mut self, fields: &mut Vec<Field<'a>>) -> Result<Option<u64>> {
        fields.clear();
        let line = self.line;
        if self.position == self.text.len() {
            return Ok(None);
        }
        loop {
            let rest = self.rest();
            let stop = memchr3(b'\n', b'\r', self.dialect.quote, rest.as_bytes()).unwrap_or(rest.len());
            let last_start = push_all_but_last(&rest[..stop], self.dialect.delimiter, fields);
            self.position += last_start;
            let length = if rest.as_bytes().get(stop) == Some(&self.dialect.quote) {
                self.field_with_quote(stop - last_start, fields)?
            } else {
                fields.push(Field::bare(&rest[last_start..stop]));
                stop - last_start
            };
            self.position += length;
            match self.rest().as_bytes() {
                [byte, ..] if *byte == self.dialect.delimiter => self.position += 1,
                end => {
                    self.position += if end.starts_with(b"\r\n") { 2 } else { end.len().min(1) };
                    self.line += 1;
                    return Ok(Some(line));
                }
            }
        }
    }

    /// Pushes the field that starts here and has a quote at `quote`, and returns its length.
    fn field_with_quote(&mut self, quote: usize, fields: &mut Vec<Field<'a>>) -> Result<usize> {
        let (rest, bytes) = (self.rest(), self.rest().as_bytes());
        let end_from = |from: usize| {
            from + memchr3(self.dialect.delimiter, b'\n', b'\r', &bytes[from..]).unwrap_or(bytes.len() - from)
        };
        if !is_padding(&bytes[..quote]) {
            let end = end_from(quote);
            // Excel keeps the zeros of `="007"`.
            let formula = rest[..end].strip_prefix("=\"").and_then(|text| text.strip_suffix('"'));
            fields.push(formula.map_or(Field::bare(&rest[..end]), |text| Field { text, form: Form::Quoted }));
            return Ok(end);
        }
        let (close, is_escaped) = closing_quote(bytes, quote + 1).ok_or_else(|| unclosed(self.line))?;
        let (inside, end) = (&rest[quote + 1..close], end_from(close + 1));
        let breaks = if memchr2(b'\n', b'\r', inside.as_bytes()).is_some() { count_lines(inside) } else { 0 };
        if is_padding(&bytes[close + 1..end]) {
            fields.push(Field { text: inside, form: if is_escaped { Form::Escaped } else { Form::Quoted } });
        } else if breaks > 0 {
            // The quote that ended it opens some later field, and the rows between would be lost in this one.
            return Err(unclosed(self.line));
        } else {
            self.misquoted += 1;
            fields.push(Field::bare(&rest[..end]));
        }
        self.line += breaks;
        Ok(end)
    }
}

/// Pushes each field of `run` that a delimiter ends, and returns where the last one starts.
#[inline]
fn push_all_but_last<'a>(run: &'a str, delimiter: u8, fields: &mut Vec<Field<'a>>) -> usize {
    const LOW_BITS: u64 = u64::from_ne_bytes([0x7f; 8]);
    let mut start = 0;
    let mut push = |end: usize| {
        fields.push(Field::bare(&run[start..end]));
        start = end + 1;
    };
    // Fields are too short for `memchr` to pay, so eight bytes are compared at a time.
    let (words, tail) = run.as_bytes().as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let differences = u64::from_le_bytes(*word) ^ u64::from_ne_bytes([delimiter; 8]);
        let mut matches = !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS);
        while matches != 0 {
            push(index * 8 + matches.trailing_zeros() as usize / 8);
            matches &= matches - 1;
        }
    }
    (words.len() * 8..).zip(tail).filter(|(_, byte)| **byte == delimiter).for_each(|(end, _)| push(end));
    start
}

fn is_padding(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| *byte == b' ')
}

/// Where the quoted text that starts at `from` ends, and whether it holds doubled quotes.
#[inline]
fn closing_quote(bytes: &[u8], mut from: usize) -> Option<(usize, bool)> {
    let mut is_escaped = false;
    loop {
        let quote = from + memchr(b'"', &bytes[from..])?;
        if bytes.get(quote + 1) != Some(&b'"') {
            return Some((quote, is_escaped));
        }
        (from, is_escaped) = (quote + 2, true);
    }
}

/// The length of the whole records at the start of `text`, which goes on.
pub fn whole_records(text: &str, Dialect { delimiter, quote }: Dialect) -> usize {
    // The last byte may be half of a line end or of a doubled quote.
    let bytes = &text.as_bytes()[..text.len().saturating_sub(1)];
    let (mut whole, mut outside_from, mut position) = (0, 0, 0);
    loop {
        let quote = memchr(quote, &bytes[position..]).map(|offset| position + offset);
        if let Some(quote) = quote {
            let before = bytes[..quote].iter().rfind(|byte| **byte != b' ' || delimiter == b' ');
            position = quote + 1;
            if before.is_some_and(|byte| ![delimiter, b'\n', b'\r'].contains(byte)) {
                continue;
            }
        }
        let outside = &bytes[outside_from..quote.unwrap_or(bytes.len())];
        if let Some(end) = memrchr2(b'\n', b'\r', outside).map(|offset| outside_from + offset) {
            whole = end + if text[end..].starts_with("\r\n") { 2 } else { 1 };
        }
        match quote.and_then(|quote| closing_quote(bytes, quote + 1)) {
            Some((close, _)) => (outside_from, position) = (close + 1, close + 1),
            None => return whole,
        }
    }
}

/// The line ends in `text`, of any of the three kinds.
pub fn count_lines(text: &str) -> u64 {
    let bytes = text.as_bytes();
    let lone_returns = memchr::memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr::memchr_iter(b'\n', bytes).count() + lone_returns.count()) as u64
}

fn unclosed(line: u64) -> Error {
    Error::user(format!("the quote that opens a field on line {line} is never closed"))
        .hint("the file may be cut short; if its quotes are ordinary characters, pass --no-quotes")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn split(text: &str, first_line: u64) -> Result<Vec<(u64, Vec<String>)>> {
        let (mut splitter, mut fields, mut records) =
            (Splitter::new(text, Dialect::quoted(b','), first_line), Vec::new(), Vec::new());
        while let Some(line) = splitter.next(&mut fields)? {
            records.push((
                line,
                fields.iter().map(|field| field.unescaped(&mut String::new()).to_owned()).collect(),
            ));
        }
        Ok(records)
    }

    #[test]
    fn quotes_inside_a_bare_field_are_text() {
        let records = split("5\" disk, \"a,b\" ,\"x\" y,=\"007\",", 1).unwrap();
        assert_eq!(records[0].1, ["5\" disk", "a,b", "\"x\" y", "007", ""]);
    }

    #[test]
    fn an_open_quote_names_its_line_and_swallows_no_rows() {
        for text in ["a\n\"b\nc\n", "a\n\"b\nc,\"d\"\n"] {
            assert!(split(text, 1).unwrap_err().message.contains("line 2"), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]

        #[test]
        fn what_the_csv_crate_writes_is_read_back(rows in prop::collection::vec(["[a,\"\r\n é]{0,12}"; 3], 0..6), crlf: bool) {
            let terminator = if crlf { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') };
            let mut writer = csv::WriterBuilder::new().terminator(terminator).from_writer(Vec::new());
            rows.iter().for_each(|row| writer.write_record(row).unwrap());
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            let read: Vec<Vec<String>> = split(&text, 1).unwrap().into_iter().map(|(_, fields)| fields).collect();
            prop_assert_eq!(read, rows);
        }

        #[test]
        fn a_cut_between_records_changes_nothing(text in "[ab,,\"\r\n é]{0,40}", seen in 0..40_usize) {
            let (head, tail) = text.split_at(whole_records(&text[..text.floor_char_boundary(seen)], Dialect::quoted(b',')));
            let parts = split(head, 1).and_then(|first| Ok([first, split(tail, 1 + count_lines(head))?].concat()));
            prop_assert_eq!(parts.map_err(|error| error.message), split(&text, 1).map_err(|error| error.message));
        }
    }
}
