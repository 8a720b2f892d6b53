//! OpenDocument spreadsheets. All sheets are in one part, so one pass reads them all.

use std::collections::HashMap;

use calamine::Data;
use quick_xml::events::BytesStart;

use super::area::Area;
use super::cell::{Cell, CellStyle};
use super::content::{self, Content, Sheet};
use super::number_format::Meaning;
use super::stream::{self, Visitor};
use crate::document::marks::{MarkedText, Marks};
use crate::document::odf::styles::Styles;
use crate::document::odf::{CONTENT, STYLES};
use crate::document::package::Package;
use crate::document::xml;
use crate::error::Result;
use crate::text::terminal::one_line;

/// A count in the file stands for this many spaces at most.
const MAX_SPACES: usize = 1024;

pub fn read(package: &Package<'_>) -> Result<(Vec<Content>, Vec<Sheet>)> {
    let mut reader = Reader::default();
    let automatic = package.stream(CONTENT, |input| stream::before(input, "body"))?;
    for text in package.optional(STYLES)?.into_iter().chain([automatic]) {
        reader.styles.add(xml::parse(&text)?.root_element());
    }
    package.stream(CONTENT, |input| stream::visit(input, &mut reader))?;
    Ok((reader.contents, reader.sheets))
}

#[derive(Default)]
struct Reader {
    styles: Styles,
    cell_styles: HashMap<String, CellStyle>,
    sheets: Vec<Sheet>,
    contents: Vec<Content>,
    content: Content,
    has_tracked_changes: bool,
    /// How deep the pass is in an element that is skipped.
    skipped_depth: usize,
    /// The style of the cells that name none, up to each column.
    column_styles: Vec<(usize, Option<String>)>,
    row: OpenRow,
    cell: Option<OpenCell>,
    /// The marks of the open paragraph and spans.
    marks: Vec<Marks>,
    comment: Option<String>,
}

#[derive(Default)]
struct OpenRow {
    above: u32,
    repeats: u32,
    style: Option<String>,
    column: usize,
    /// Each with its column, and whether it is struck.
    cells: Vec<(usize, Cell, bool)>,
}

#[derive(Default)]
struct OpenCell {
    repeats: usize,
    value: Option<Cell>,
    is_error: bool,
    is_struck: bool,
    has_value_type: bool,
    formula: Option<String>,
    text: MarkedText,
    paragraphs: usize,
    has_own_marks: bool,
}

impl Reader {
    fn open_column(&mut self, tag: &BytesStart<'_>) {
        let first = self.column_styles.last().map_or(0, |(end, _)| *end);
        let end = first.saturating_add(count(tag, "number-columns-repeated") as usize);
        self.column_styles.push((end, stream::attribute(tag, "default-cell-style-name")));
        if is_hidden(tag, &self.styles) {
            self.content.hide_columns(first..=end - 1);
        }
    }

    fn open_row(&mut self, tag: &BytesStart<'_>) {
        let row = &mut self.row;
        (row.repeats, row.column) = (count(tag, "number-rows-repeated"), 0);
        row.style = stream::attribute(tag, "default-cell-style-name");
        if is_hidden(tag, &self.styles) {
            self.content.hide_rows(row.above.saturating_add(1)..=row.above.saturating_add(row.repeats));
        }
    }

    fn close_row(&mut self) -> Result<()> {
        let row = &mut self.row;
        if let Some((last, ..)) = row.cells.last() {
            let earlier: usize = self.contents.iter().chain([&self.content]).map(Content::cell_count).sum();
            content::check_cell_count(
                (last + 1).saturating_mul(row.repeats as usize).saturating_add(earlier),
            )?;
            for repeat in 1..=row.repeats {
                for (column, cell, is_struck) in &row.cells {
                    self.content.set(
                        (row.above.saturating_add(repeat), *column),
                        cell.clone(),
                        *is_struck,
                    )?;
                }
            }
        }
        row.cells.clear();
        row.above = row.above.saturating_add(row.repeats);
        Ok(())
    }

    fn open_cell(&mut self, tag: &BytesStart<'_>) {
        let mut cell = OpenCell { repeats: 1, ..OpenCell::default() };
        let (mut number, mut style, mut is_percentage) = (None, None, false);
        let (mut rows, mut columns) = (1_u32, 1_usize);
        for (name, value) in stream::attributes(tag) {
            match name {
                "value" => number = value.parse::<f64>().ok().filter(|number| number.is_finite()),
                "string-value" if !value.is_empty() => {
                    cell.value = Some(Cell::text(stream::unescaped(&value).into()))
                }
                "date-value" => cell.value = Some(Data::DateTimeIso(value.into_owned()).into()),
                "time-value" => cell.value = Some(Data::DurationIso(value.into_owned()).into()),
                "boolean-value" => cell.value = Some(Cell::Bool(value.eq_ignore_ascii_case("true"))),
                "value-type" => {
                    cell.has_value_type = true;
                    cell.is_error |= value == "error";
                    is_percentage |= value == "percentage";
                }
                "formula" => cell.formula = Some(value.into_owned()),
                "style-name" => style = Some(value),
                "number-columns-repeated" => cell.repeats = value.parse().unwrap_or(1),
                "number-rows-spanned" => rows = value.parse().unwrap_or(1).max(1),
                "number-columns-spanned" => columns = value.parse().unwrap_or(1).max(1),
                _ => {}
            }
        }
        let (top, left) = (self.row.above.saturating_add(1), self.row.column);
        if rows > 1 || columns > 1 {
            let (bottom, right) = (top.saturating_add(rows - 1), left.saturating_add(columns - 1));
            self.content.merged.push(Area { rows: top..=bottom, columns: left..=right });
        }
        let of_column = self.column_styles.get(self.column_styles.partition_point(|(end, _)| *end <= left));
        let name = style.as_deref().or(self.row.style.as_deref()).or_else(|| of_column?.1.as_deref());
        let key = name.unwrap_or_default();
        if !self.cell_styles.contains_key(key) {
            let meaning = self.styles.number_format(name).map_or(Meaning::Plain, Meaning::of);
            let is_struck = self.styles.formatting(name).struck == Some(true);
            self.cell_styles.insert(key.to_owned(), CellStyle::new(meaning, is_struck));
        }
        let style = &self.cell_styles[key];
        cell.is_struck = style.is_struck;
        cell.value = cell.value.or_else(|| {
            Some(match style.cell(number?, false) {
                Cell::Integer(_) | Cell::Real(_) if is_percentage => {
                    CellStyle::new(Meaning::of("0%"), false).cell(number?, false)
                }
                cell => cell,
            })
        });
        self.cell = Some(cell);
    }

    fn close_cell(&mut self) -> Result<()> {
        let Some(open) = self.cell.take() else { return Ok(()) };
        let text = open.text.plain();
        let is_marked = open.has_own_marks && open.value.is_none();
        let cell = match (open.value, open.formula) {
            _ if open.is_error && !text.is_empty() => Cell::Error(text.into()),
            (Some(value), _) => value,
            (None, Some(formula)) if !open.has_value_type && text.is_empty() => {
                Cell::Formula(readable(&formula).into())
            }
            _ if is_marked => Cell::text(open.text.render().into()),
            _ => Cell::text(text.into()),
        };
        let (first, end) = (self.row.column, self.row.column.saturating_add(open.repeats));
        if cell != Cell::Empty {
            content::check_cell_count(end)?;
            self.row
                .cells
                .extend((first..end).map(|column| (column, cell.clone(), open.is_struck && !is_marked)));
        }
        self.row.column = end;
        Ok(())
    }

    fn open_in_cell(&mut self, name: &str, tag: &BytesStart<'_>) {
        let Some(cell) = &mut self.cell else { return };
        let outer =
            self.marks.last().copied().unwrap_or(Marks { is_struck: cell.is_struck, ..Marks::default() });
        match name {
            "p" | "h" => {
                cell.paragraphs += 1;
                let is_later = cell.paragraphs > 1;
                self.marks.push(outer);
                self.text(if is_later { "\n" } else { "" });
            }
            "span" => {
                let marks =
                    outer.with(self.styles.formatting(stream::attribute(tag, "style-name").as_deref()));
                cell.has_own_marks |= marks != outer;
                self.marks.push(marks);
            }
            "s" => self.text(&" ".repeat((count(tag, "c") as usize).min(MAX_SPACES))),
            "tab" => self.text("\t"),
            "line-break" => self.text("\n"),
            "annotation" => self.comment = Some(String::new()),
            _ if self.marks.is_empty() => self.skip(name),
            _ => {}
        }
    }

    fn skip(&mut self, name: &str) {
        self.skipped_depth = 1;
        self.note_unread(name);
    }

    fn note_unread(&mut self, name: &str) {
        match name {
            "control" => drop(self.content.unread.insert("form controls")),
            "frame" | "custom-shape" => drop(self.content.unread.insert("charts, pictures or text boxes")),
            "cell-content-change" | "deletion" | "insertion" | "movement" => self.has_tracked_changes = true,
            _ => {}
        }
    }
}

impl Visitor for Reader {
    fn open(&mut self, name: &str, tag: &BytesStart<'_>) -> Result<()> {
        match name {
            _ if self.skipped_depth > 0 => {
                self.skipped_depth += 1;
                self.note_unread(name);
            }
            _ if self.cell.is_some() => self.open_in_cell(name, tag),
            "table-cell" | "covered-table-cell" => self.open_cell(tag),
            "table-row" => self.open_row(tag),
            "table-column" => self.open_column(tag),
            "table" => {
                let is_hidden = self.styles.hides_page(stream::attribute(tag, "style-name").as_deref());
                self.sheets
                    .push(Sheet { name: stream::attribute(tag, "name").unwrap_or_default(), is_hidden });
                (self.row, self.column_styles) = (OpenRow::default(), Vec::new());
                self.contents.resize_with(self.sheets.len() - 1, Content::default);
            }
            "automatic-styles" | "shapes" | "dde-links" | "tracked-changes" => self.skip(name),
            _ => {}
        }
        Ok(())
    }

    fn text(&mut self, text: &str) {
        let Some(marks) = self.marks.last().filter(|_| self.skipped_depth == 0) else { return };
        match (&mut self.comment, &mut self.cell) {
            (Some(comment), _) => comment.push_str(text),
            // A number's paragraph only repeats it.
            (None, Some(cell)) if cell.value.is_none() || cell.is_error => cell.text.push(text, *marks),
            _ => {}
        }
    }

    fn close(&mut self, name: &str) -> Result<()> {
        match name {
            _ if self.skipped_depth > 0 => self.skipped_depth -= 1,
            "p" | "h" | "span" => drop(self.marks.pop()),
            "annotation" => {
                let position = (self.row.above.saturating_add(1), self.row.column);
                self.content
                    .comments
                    .extend(self.comment.take().map(|comment| (position, one_line(&comment))));
                if let Some(cell) = &mut self.cell {
                    (cell.paragraphs, cell.has_own_marks) = (0, false);
                }
            }
            "table-cell" | "covered-table-cell" => self.close_cell()?,
            "table-row" => self.close_row()?,
            "table" => {
                self.content
                    .unread
                    .extend(self.has_tracked_changes.then_some("values before tracked changes"));
                self.contents.push(std::mem::take(&mut self.content));
            }
            _ => {}
        }
        Ok(())
    }
}

fn count(tag: &BytesStart<'_>, name: &str) -> u32 {
    stream::attribute(tag, name).and_then(|count| count.parse().ok()).unwrap_or(1).max(1)
}

fn is_hidden(tag: &BytesStart<'_>, styles: &Styles) -> bool {
    stream::attribute(tag, "visibility").is_some_and(|visibility| visibility != "visible")
        || styles.has_no_size(stream::attribute(tag, "style-name").as_deref())
}

/// `of:=SUM([.B2:.B9])` as it is typed: `=SUM(B2:B9)`.
fn readable(formula: &str) -> String {
    let formula = stream::unescaped(formula);
    let typed = formula.split_once('=').map_or(formula.as_str(), |(_, rest)| rest);
    let code = |code: &str| code.replace("[.", "").replace(":.", ":").replace(['[', ']'], "");
    let pieces = typed
        .split('"')
        .enumerate()
        .map(|(index, piece)| if index % 2 == 0 { code(piece) } else { piece.to_owned() });
    format!("={}", pieces.collect::<Vec<_>>().join("\""))
}
