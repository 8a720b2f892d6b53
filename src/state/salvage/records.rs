//! One record of a SQLite page. Bytes count as a record only if their types fit a known shape and their sizes add up.

use std::borrow::Cow;

use rusqlite::types::Value;

use super::pages::{PAGE_BYTES, Pages, number_at};

/// The most of a record that SQLite keeps in a table's page and in an index's, and the least once it overflows.
const MAX_IN_TABLE: usize = PAGE_BYTES - 35;
const MAX_IN_INDEX: usize = (PAGE_BYTES - 12) * 64 / 255 - 23;
const MIN_IN_PAGE: usize = (PAGE_BYTES - 12) * 32 / 255 - 23;
/// After the number of the next one.
const OVERFLOW_PAGE_BYTES: usize = PAGE_BYTES - 4;
const MAX_FIELDS: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    /// An `INTEGER PRIMARY KEY`.
    RowId,
    Integer,
    IntegerOrNull,
    Text,
    TextOrNull,
    Blob,
}

pub struct Shape {
    /// An index and a `WITHOUT ROWID` table have none.
    pub has_row_id: bool,
    pub fields: &'static [Field],
    /// How many of the last fields `ALTER TABLE` added, so that older rows lack them.
    pub added: usize,
    /// The caller tests each row, so a text that is marked as a blob, or the reverse, can be read as what it was.
    pub has_checksum: bool,
}

impl Shape {
    pub const fn table(fields: &'static [Field]) -> Self {
        Self { has_row_id: true, fields, added: 0, has_checksum: false }
    }

    pub const fn index(fields: &'static [Field]) -> Self {
        Self { has_row_id: false, fields, added: 0, has_checksum: false }
    }

    fn fits(&self, types: &[u64]) -> bool {
        let fits = |(field, code): (&Field, &u64)| match (field, *code) {
            (Field::RowId | Field::IntegerOrNull | Field::TextOrNull, 0) => true,
            (Field::Integer | Field::IntegerOrNull, 1..=6 | 8 | 9) => true,
            (Field::Text | Field::TextOrNull | Field::Blob, 12..) if self.has_checksum => true,
            (Field::Text | Field::TextOrNull, 13..) => code % 2 == 1,
            (Field::Blob, 12..) => code % 2 == 0,
            _ => false,
        };
        (self.fields.len() - self.added..=self.fields.len()).contains(&types.len())
            && self.fields.iter().zip(types).all(fits)
    }
}

pub struct Record {
    pub shape: usize,
    pub values: Vec<Value>,
    pub bytes_in_page: usize,
}

/// The record of the cell that starts `cell`, which runs to the end of its page.
pub fn read(pages: &Pages, cell: &[u8], shapes: &[Shape]) -> Option<Record> {
    let (length, rest) = varint(cell)?;
    let in_table = || {
        let (row_id, payload) = varint(rest)?;
        read_payload(pages, payload, length, Some(row_id.cast_signed()), shapes)
            .map(|record| (record, payload))
    };
    let (record, payload) =
        in_table().or_else(|| Some((read_payload(pages, rest, length, None, shapes)?, rest)))?;
    Some(Record { bytes_in_page: cell.len() - payload.len() + record.bytes_in_page, ..record })
}

fn read_payload(
    pages: &Pages,
    start: &[u8],
    length: u64,
    row_id: Option<i64>,
    shapes: &[Shape],
) -> Option<Record> {
    // No shape here has a header of 128 bytes, so its length is one byte.
    let mut header = start.get(1..usize::from(*start.first().filter(|bytes| **bytes < 0x80)?))?;
    let header_bytes = header.len() + 1;
    let (mut types, mut count, mut total) = ([0; MAX_FIELDS], 0, header_bytes as u64);
    while !header.is_empty() {
        let code;
        (code, header) = varint(header)?;
        *types.get_mut(count)? = code;
        count += 1;
        total = total.checked_add(size_of_type(code)).filter(|total| *total <= length)?;
    }
    let fits = |shape: &Shape| shape.has_row_id == row_id.is_some() && shape.fits(&types[..count]);
    let shape = shapes.iter().position(fits).filter(|_| total == length)?;
    let (payload, bytes_in_page) =
        whole_payload(pages, start, usize::try_from(length).ok()?, row_id.is_some())?;
    let (mut values, mut rest) = (Vec::new(), &payload[header_bytes..]);
    for (field, code) in shapes[shape].fields.iter().zip(types) {
        let bytes;
        (bytes, rest) = rest.split_at_checked(size_of_type(code) as usize)?;
        values.push(if *field == Field::RowId {
            Value::Integer(row_id?)
        } else {
            value(*field, code, bytes)?
        });
    }
    Some(Record { shape, values, bytes_in_page })
}

/// The payload with what overflowed to other pages, and how many bytes of it are in its own.
fn whole_payload<'p>(
    pages: &Pages,
    start: &'p [u8],
    length: usize,
    in_table: bool,
) -> Option<(Cow<'p, [u8]>, usize)> {
    let most = if in_table { MAX_IN_TABLE } else { MAX_IN_INDEX };
    if length <= most {
        return Some((start.get(..length)?.into(), length));
    }
    let fitting = MIN_IN_PAGE + (length - MIN_IN_PAGE) % OVERFLOW_PAGE_BYTES;
    let local = if fitting <= most { fitting } else { MIN_IN_PAGE };
    let (mut payload, mut next) = (start.get(..local)?.to_vec(), number_at(start, local));
    let mut seen = foldhash::HashSet::default();
    while payload.len() < length {
        let page = pages.page(next).filter(|_| seen.insert(next))?;
        payload.extend(&page[4..][..OVERFLOW_PAGE_BYTES.min(length - payload.len())]);
        next = number_at(page, 0);
    }
    Some((payload.into(), local + 4))
}

fn size_of_type(code: u64) -> u64 {
    match code {
        0..=4 => code,
        5 => 6,
        6 | 7 => 8,
        8..=11 => 0,
        _ => (code - 12) / 2,
    }
}

fn value(field: Field, code: u64, bytes: &[u8]) -> Option<Value> {
    Some(match code {
        0 => Value::Null,
        1..=6 => {
            let sign = i64::from(bytes[0].cast_signed());
            Value::Integer(bytes[1..].iter().fold(sign, |number, byte| number << 8 | i64::from(*byte)))
        }
        8 | 9 => Value::Integer(i64::from(code == 9)),
        _ if field == Field::Blob => Value::Blob(bytes.to_vec()),
        _ => Value::Text(str::from_utf8(bytes).ok()?.to_owned()),
    })
}

/// Seven bits a byte, the highest first, and all eight of a ninth.
fn varint(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let mut number = 0;
    for (index, byte) in bytes.iter().take(8).enumerate() {
        number = number << 7 | u64::from(byte & 0x7f);
        if *byte < 0x80 {
            return Some((number, &bytes[index + 1..]));
        }
    }
    Some((number << 8 | u64::from(*bytes.get(8)?), &bytes[9..]))
}
