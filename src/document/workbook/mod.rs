//! The sheets of a workbook (xlsx, xlsm, xlsb, ods).
//!
//! calamine gives no hidden rows and no marks within a string, and takes a pass each for styles, formulas and merged
//! cells. So it reads only the binary xlsb, and the XML formats are read here in one pass.

mod area;
mod cell;
mod content;
mod number_format;
mod ods;
mod stream;
mod xlsb;
mod xlsx;

use std::fmt::Display;

pub use self::area::{Area, letters};
pub use self::cell::Cell;
pub use self::content::{Content, Row, Sheet};
#[cfg(test)]
pub use self::number_format::Meaning;
pub use self::number_format::NumberFormat;
use self::xlsb::Xlsb;
use self::xlsx::Xlsx;
use super::errors::{damaged, too_large};
use super::odf;
use super::package::Package;
use crate::error::{Context, Result};
use crate::panics;
use crate::text::units;

/// A sheet of Excel's million rows and twenty columns comes near it.
const MAX_UNPACKED_BYTES: u64 = 1_000_000_000;
const MAX_LISTED: usize = 8;

enum Source<'a> {
    Xlsx(Xlsx<'a>),
    Xlsb(Box<Xlsb<'a>>),
    Ods(Vec<Content>),
}

pub struct Workbook<'a> {
    source: Source<'a>,
    /// The worksheets in their order; charts and macros are left out.
    pub sheets: Vec<Sheet>,
}

impl<'a> Workbook<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        contained(|| {
            let package = Package::open(bytes)?;
            if package.declared_bytes() > MAX_UNPACKED_BYTES {
                return Err(too_large(format_args!(
                    "it unpacks to more than {}",
                    units::bytes(MAX_UNPACKED_BYTES)
                )));
            }
            package.refuse_if_encrypted()?;
            let (source, sheets) = if package.has("xl/workbook.bin") {
                package.check_declared_sizes()?;
                Xlsb::open(bytes).map(|(xlsb, sheets)| (Source::Xlsb(Box::new(xlsb)), sheets))?
            } else if package.has(odf::CONTENT) {
                ods::read(&package).map(|(contents, sheets)| (Source::Ods(contents), sheets))?
            } else {
                Xlsx::open(package).map(|(xlsx, sheets)| (Source::Xlsx(xlsx), sheets))?
            };
            Ok(Self { source, sheets })
        })
    }

    pub fn format(&self) -> &'static str {
        match self.source {
            Source::Xlsx(_) => "xlsx",
            Source::Xlsb(_) => "xlsb",
            Source::Ods(_) => "ods",
        }
    }

    /// The sheet at `index` of [`Self::sheets`]. Each can be read once.
    pub fn read(&mut self, index: usize) -> Result<Content> {
        contained(|| match &mut self.source {
            Source::Xlsx(xlsx) => xlsx.read(index),
            Source::Xlsb(xlsb) => xlsb.read(&self.sheets[index].name),
            Source::Ods(contents) => Ok(contents.get_mut(index).map(std::mem::take).unwrap_or_default()),
        })
    }
}

fn contained<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    panics::contain(read).map_err(damaged).flatten().context(|| "the workbook cannot be read")
}

/// The first few of `items` and the number of the rest, or `None` if there are none.
pub fn some_of(items: impl IntoIterator<Item = impl Display>) -> Option<String> {
    let mut items = items.into_iter();
    let listed: Vec<String> = items.by_ref().take(MAX_LISTED).map(|item| item.to_string()).collect();
    match items.count() {
        _ if listed.is_empty() => None,
        0 => Some(listed.join(", ")),
        more => Some(format!("{} and {more} more", listed.join(", "))),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::document::tests::archive;

    const XLSX: &[u8] = include_bytes!("../../../fixtures/tables/orders.xlsx");
    const ODS: &[u8] = include_bytes!("../../../fixtures/tables/orders.ods");

    #[test]
    fn both_formats_give_the_cells_that_a_person_sees() {
        for bytes in [XLSX, ODS] {
            let mut workbook = Workbook::open(bytes).unwrap();
            let names: Vec<&str> = workbook.sheets.iter().map(|sheet| sheet.name.as_str()).collect();
            assert_eq!(names, ["Orders", "Price list"]);
            let rows = workbook.read(0).unwrap().rows;
            assert_eq!(rows.iter().map(|row| row.number).collect::<Vec<_>>(), [1, 3, 4, 5, 7]);
            let cells: Vec<String> = rows[2].cells.iter().map(Cell::to_string).collect();
            assert_eq!(cells, ["1", "01067", "Zoë", "2024-02-29", "12.5", "true"]);
        }
    }

    fn xlsx(cells: &str) -> Vec<u8> {
        let relations = r#"<r><r Id="1" Type="x/worksheet" Target="/XL/s.xml"/></r>"#;
        archive(&[
            ("xl/workbook.xml", r#"<workbook><sheets><sheet name="S" id="1"/></sheets></workbook>"#),
            ("xl/_rels/workbook.xml.rels", relations),
            (
                "xl/s.xml",
                &format!("<x:worksheet xmlns:x='x'><x:sheetData>{cells}</x:sheetData></x:worksheet>"),
            ),
        ])
    }

    fn ods(rows: &str) -> Vec<u8> {
        archive(&[("content.xml", &format!("<d><body><table name='S'>{rows}</table></body></d>"))])
    }

    fn first_row(bytes: &[u8]) -> Result<Vec<String>> {
        Ok(Workbook::open(bytes)?.read(0)?.rows[0].cells.iter().map(Cell::to_string).collect())
    }

    #[test]
    fn a_formula_without_a_value_is_shown_and_one_with_an_empty_value_is_not() {
        let cells = r#"<row><c><f t="shared" si="0" ref="A1:B1">A2&amp;"x"</f><v/></c><c><f t="shared" si="0"/></c>
            <c t="str"><f>""</f><v></v></c><c><f>1-1</f><v>0</v></c></row>"#;
        assert_eq!(first_row(&xlsx(cells)).unwrap(), [r#"=A2&"x""#, r#"=B2&"x""#, "", "0"]);
        let cells = r#"<table-row><table-cell formula="of:=SUM([.B2:.B9])"/></table-row>"#;
        assert_eq!(first_row(&ods(cells)).unwrap(), ["=SUM(B2:B9)"]);
    }

    #[test]
    fn a_string_loses_its_reading_aid_and_its_escapes() {
        let cells = r#"<row><c t="inlineStr"><is><t>a_x000A_b_x</t><rPh><t>c</t></rPh></is></c></row>"#;
        assert_eq!(first_row(&xlsx(cells)).unwrap(), ["a\nb_x"]);
    }

    #[test]
    fn repeats_past_the_limit_are_refused_before_they_are_made() {
        let cells = r#"<table-row number-rows-repeated="1000000"><table-cell number-columns-repeated="16000" value="1"/></table-row>"#;
        assert!(first_row(&ods(cells)).unwrap_err().message.contains("more than 30000000 cells"));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(48))]

        #[test]
        fn a_damaged_workbook_is_an_error_or_is_read(at in 0..XLSX.len(), byte: u8) {
            let mut bytes = XLSX.to_vec();
            bytes[at] = byte;
            if let Err(error) = Workbook::open(&bytes).and_then(|mut workbook| (0..workbook.sheets.len()).try_for_each(|at| workbook.read(at).map(drop))) {
                prop_assert!(error.message.starts_with("the workbook"));
            }
        }
    }
}
