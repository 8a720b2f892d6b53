//! The cells of a spreadsheet (xlsx, xlsm, xlsb, ods), as values and with dates as dates.

use std::fmt;
use std::io::{self, Cursor, Read};
use std::sync::Arc;

use calamine::{Data, ExcelDateTime, Ods, Reader, SheetType, SheetVisible, Sheets, Xlsb, Xlsx};
use zip::ZipArchive;

use crate::error::{Error, Result};
use crate::panics;
use crate::text::units;

/// Of the parts that hold cells. A sheet of Excel's million rows and twenty columns comes near it.
const MAX_UNPACKED_BYTES: u64 = 1_000_000_000;
const MAX_CELLS: usize = 30_000_000;
/// Deflate cannot do better than this, so a file this many times under the limit need not be measured.
const MAX_DEFLATE_RATIO: u64 = 1032;
const MILLISECONDS_A_DAY: f64 = 86_400_000.0;
/// Every whole number below this is exact as a float.
const MAX_EXACT_INTEGER: f64 = 9e15;

type Bytes = Cursor<Arc<[u8]>>;

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Cell {
    #[default]
    Empty,
    Bool(bool),
    Integer(i64),
    Real(f64),
    Text(String),
    /// A date, a time or both in ISO 8601 with a space between; a duration as `36:15:00`.
    Time(String),
    /// What a failed formula shows, such as `#DIV/0!`.
    Error(String),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    /// As the spreadsheet numbers it, from 1.
    pub number: u32,
    /// From column A to the last that holds something.
    pub cells: Vec<Cell>,
}

#[derive(Debug, Clone)]
pub struct Sheet {
    pub name: String,
    pub is_hidden: bool,
}

pub struct Workbook {
    reader: Sheets<Bytes>,
    /// The worksheets in their order; charts and macros are left out.
    pub sheets: Vec<Sheet>,
}

impl Workbook {
    pub fn open(bytes: impl Into<Arc<[u8]>>) -> Result<Self> {
        let bytes = Cursor::new(bytes.into());
        let mut archive = ZipArchive::new(bytes.clone()).map_err(damaged)?;
        check_unpacked_size(&mut archive, bytes.get_ref().len() as u64)?;
        let has = |part| archive.index_for_name(part).is_some();
        let reader = panics::contain(|| {
            if has("xl/workbook.bin") {
                Xlsb::new(bytes).map(Sheets::Xlsb).map_err(damaged)
            } else if has("content.xml") {
                Ods::new(bytes).map(Sheets::Ods).map_err(damaged)
            } else {
                Xlsx::new(bytes).map(Sheets::Xlsx).map_err(damaged)
            }
        })
        .map_err(damaged)??;
        let worksheets = reader.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let sheets = worksheets
            .map(|sheet| Sheet {
                name: sheet.name.clone(),
                is_hidden: sheet.visible != SheetVisible::Visible,
            })
            .collect();
        Ok(Self { reader, sheets })
    }

    pub fn format(&self) -> &'static str {
        match self.reader {
            Sheets::Ods(_) => "ods",
            Sheets::Xlsb(_) => "xlsb",
            _ => "xlsx",
        }
    }

    /// The rows of the sheet `name` that hold something.
    pub fn rows(&mut self, name: &str) -> Result<Vec<Row>> {
        let mut grid = Grid::default();
        let read = || match &mut self.reader {
            // Cell by cell, one stray value in a far corner does not cost the whole rectangle.
            Sheets::Xlsx(xlsx) => {
                let mut cells = xlsx.worksheet_cells_reader(name).map_err(damaged)?;
                while let Some(cell) = cells.next_cell().map_err(damaged)? {
                    let (row, column) = cell.get_position();
                    grid.set(row, column as usize, cell.get_value().clone().into())?;
                }
                Ok(())
            }
            other => {
                let range = other.worksheet_range(name).map_err(damaged)?;
                let (top, left) = range.start().unwrap_or_default();
                let mut cells = range.used_cells();
                cells.try_for_each(|(row, column, data)| {
                    grid.set(top + row as u32, left as usize + column, data.clone())
                })
            }
        };
        panics::contain(read).map_err(damaged)??;
        Ok(grid.rows)
    }
}

#[derive(Default)]
struct Grid {
    rows: Vec<Row>,
    cells: usize,
}

impl Grid {
    fn set(&mut self, row: u32, column: usize, data: Data) -> Result<()> {
        let (cell, number) = (Cell::from(data), row.saturating_add(1));
        if cell == Cell::Empty {
            return Ok(());
        }
        let index = match self.rows.last() {
            Some(last) if last.number == number => self.rows.len() - 1,
            _ => self.rows.binary_search_by_key(&number, |row| row.number).unwrap_or_else(|index| {
                self.rows.insert(index, Row { number, cells: Vec::new() });
                index
            }),
        };
        let cells = &mut self.rows[index].cells;
        self.cells += (column + 1).saturating_sub(cells.len());
        if self.cells > MAX_CELLS {
            return Err(too_large(format_args!("a sheet has more than {MAX_CELLS} cells")));
        }
        cells.resize(cells.len().max(column + 1), Cell::Empty);
        cells[column] = cell;
        Ok(())
    }
}

impl From<Data> for Cell {
    fn from(data: Data) -> Self {
        match data {
            Data::Empty => Self::Empty,
            Data::Bool(value) => Self::Bool(value),
            Data::Int(integer) => Self::Integer(integer),
            Data::Float(real) if real.fract() == 0.0 && real.abs() < MAX_EXACT_INTEGER => {
                Self::Integer(real as i64)
            }
            Data::Float(real) => Self::Real(as_displayed(real)),
            Data::String(text) if text.is_empty() => Self::Empty,
            Data::String(text) => Self::Text(text),
            Data::DateTime(time) => Self::Time(serial_time(&time)),
            Data::DateTimeIso(time) => Self::Time(time.trim_end_matches("T00:00:00").replacen('T', " ", 1)),
            Data::DurationIso(text) => Self::Time(match text.parse::<jiff::SignedDuration>() {
                Ok(duration) => clock(duration.as_millis() as i64),
                Err(_) => text,
            }),
            Data::Error(error) => Self::Error(error.to_string()),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Bool(value) => value.fmt(f),
            Self::Integer(integer) => integer.fmt(f),
            Self::Real(real) => write!(f, "{real:?}"),
            Self::Text(text) | Self::Time(text) | Self::Error(text) => f.write_str(text),
        }
    }
}

/// Spreadsheets show 15 digits, so that 0.1 + 0.2 is 0.3 to everyone who has seen the file.
fn as_displayed(real: f64) -> f64 {
    let is_short = (real * 1e6).round() / 1e6 == real && real.abs() < 1e9;
    if is_short { real } else { format!("{real:.14e}").parse().unwrap_or(real) }
}

fn serial_time(time: &ExcelDateTime) -> String {
    let days = time.as_f64();
    if time.is_duration() || days < 1.0 {
        return clock((days * MILLISECONDS_A_DAY).round() as i64);
    }
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    match ((i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second)) * 1000 + i64::from(milli) {
        0 => date,
        milliseconds => format!("{date} {}", clock(milliseconds)),
    }
}

fn clock(milliseconds: i64) -> String {
    let sign = if milliseconds < 0 { "-" } else { "" };
    let (seconds, milli) = (milliseconds.unsigned_abs() / 1000, milliseconds.unsigned_abs() % 1000);
    let fraction = if milli == 0 { String::new() } else { format!(".{milli:03}") };
    format!("{sign}{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// Declared sizes refuse an honest file at once. They can lie, so each part is then held to its own.
fn check_unpacked_size(archive: &mut ZipArchive<Bytes>, packed_bytes: u64) -> Result<()> {
    let declared = archive.decompressed_size().unwrap_or(0);
    if declared > u128::from(MAX_UNPACKED_BYTES) {
        return Err(too_large(format_args!("it unpacks to more than {}", units::bytes(MAX_UNPACKED_BYTES))));
    }
    if packed_bytes.saturating_mul(MAX_DEFLATE_RATIO) < MAX_UNPACKED_BYTES {
        return Ok(());
    }
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let size = part.size();
        if io::copy(&mut part.take(size.saturating_add(1)), &mut io::sink()).map_err(damaged)? > size {
            return Err(damaged("a part is larger than it declares"));
        }
    }
    Ok(())
}

fn too_large(cause: fmt::Arguments<'_>) -> Error {
    Error::user(format!("the workbook is too large: {cause}")).hint("save the sheet that you need as CSV")
}

fn damaged(cause: impl fmt::Display) -> Error {
    Error::user(format!("the workbook cannot be read: {cause}"))
        .hint("it may be damaged, cut short or protected by a password: save it again as xlsx or CSV")
}

#[cfg(test)]
mod tests {
    use calamine::ExcelDateTimeType::{DateTime, TimeDelta};
    use proptest::prelude::*;

    use super::*;

    const XLSX: &[u8] = include_bytes!("../../fixtures/tables/orders.xlsx");
    const ODS: &[u8] = include_bytes!("../../fixtures/tables/orders.ods");

    #[test]
    fn both_formats_give_the_cells_that_a_person_sees() {
        for bytes in [XLSX, ODS] {
            let mut workbook = Workbook::open(bytes).unwrap();
            let names: Vec<&str> = workbook.sheets.iter().map(|sheet| sheet.name.as_str()).collect();
            assert_eq!(names, ["Orders", "Price list"]);
            let rows = workbook.rows("Orders").unwrap();
            assert_eq!(rows.iter().map(|row| row.number).collect::<Vec<_>>(), [1, 3, 4, 5, 7]);
            let cells: Vec<String> = rows[2].cells.iter().map(Cell::to_string).collect();
            assert_eq!(cells, ["1", "01067", "Zoë", "2024-02-29", "12.5", "true"]);
        }
    }

    #[test]
    fn serial_numbers_become_dates_times_and_durations() {
        for (serial, kind, is_1904, text) in [
            (45351.75, DateTime, false, "2024-02-29 18:00:00"),
            (43889.0, DateTime, true, "2024-02-29"),
            (0.5, DateTime, false, "12:00:00"),
            (1.5104166666666667, TimeDelta, false, "36:15:00"),
        ] {
            assert_eq!(serial_time(&ExcelDateTime::new(serial, kind, is_1904)), text);
        }
        assert_eq!(Cell::from(Data::Float(0.1 + 0.2)), Cell::Real(0.3));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(48))]

        #[test]
        fn a_damaged_workbook_is_an_error_or_is_read(at in 0..XLSX.len(), byte: u8) {
            let mut bytes = XLSX.to_vec();
            bytes[at] = byte;
            if let Err(error) = Workbook::open(bytes).and_then(|mut workbook| workbook.rows("Orders")) {
                prop_assert!(error.message.starts_with("the workbook"));
            }
        }
    }
}
