//! Documents in `read`. A Markdown section is its exact lines; any other part is shown as Markdown.

use std::rc::Rc;

use super::piece::{Body, File, Piece, View};
use super::reader::Reader;
use super::target::{Part, Range};
use crate::answer::Format as Form;
use crate::document::{self, Document, Format, Selection};
use crate::error::{Error, Result};
use crate::syntax::LineRange;
use crate::text::budget::Budget;
use crate::text::units;
use crate::tools::lines::Lines;

/// Longer paragraphs are wrapped, so that they page and are never clipped.
const MAX_LINE_BYTES: usize = 1500;
/// What stands around a view's text besides its path: the first line, or the JSON fields.
const HEADING_BYTES: usize = 330;

impl Reader<'_> {
    /// What `range` asks of the document at `path`, or `None` if it asks for source lines or a symbol.
    pub(super) fn document(
        &mut self,
        path: &str,
        part: &Part,
        range: &Range,
        is_bare: bool,
    ) -> Result<Option<Piece>> {
        let Some(format) = Format::of(path) else { return Ok(None) };
        let (anchor, lines) = match part {
            Part::Toc => ("toc", (range.start, range.end)),
            Part::Anchor(anchor) => (anchor.as_str(), (range.start, range.end)),
            Part::Lines { .. } if format == Format::Html || (format.is_text() && !is_bare) => {
                return Ok(None);
            }
            Part::Lines { start, end } => ("all", (range.start.or(Some(*start)), range.end.or(*end))),
        };
        let source = self.source(path)?;
        let document = Document::open(format, path, &source.bytes, Some(anchor))?;
        let has_headings = document.entries.iter().any(|entry| !entry.title.is_empty());
        let selection = match document.select(anchor) {
            // A page of script or a template has symbols where it has no headings.
            Ok(Selection::Contents) if format.is_source() && !has_headings => return Ok(None),
            Err(_) if format == Format::Html && self.names_symbol(path, anchor) => return Ok(None),
            Ok(_) if matches!(part, Part::Lines { .. }) => Selection::Parts(0..document.parts.len()),
            selected => selected.map_err(|error| Error::caused_by(path, &error))?,
        };
        let room = self.room(path);
        let mut view = View {
            anchor: anchor.to_owned(),
            remarks: document.notes.clone(),
            instead_of: None,
            is_partial: document.is_partial,
        };
        let text = match selection {
            Selection::Parts(parts) => {
                let text = document.text(parts.clone());
                if is_bare && document.entries.len() > 1 && !room.holds(text.len()) {
                    view.replace_by_contents(path, format, text.len());
                    view.contents(&document, room)
                } else if format == Format::Markdown {
                    return if is_bare {
                        Ok(None)
                    } else {
                        self.section(path, &document, parts, range).map(Some)
                    };
                } else {
                    document::wrapped(&text, MAX_LINE_BYTES)
                }
            }
            // Only the shortest form is ever paged, so that is the one to continue.
            Selection::Contents => {
                view.contents(&document, if lines.0 > Some(1) { Budget::of(0) } else { room })
            }
        };
        self.raw_bytes += document.parts.iter().map(|part| part.text.len() as u64).sum::<u64>();
        let file = File {
            path: path.to_owned(),
            sha256: source.sha256(),
            lines: Lines::new(text),
            view: Some(view),
        };
        let body = Body::Lines { range: within(&file, lines)?, symbol: None };
        Ok(Some(Piece { file: Rc::new(file), body }))
    }

    fn names_symbol(&mut self, path: &str, anchor: &str) -> bool {
        self.open(path).and_then(|file| self.find(&file, Part::Anchor(anchor.to_owned()))).is_ok()
    }

    fn room(&self, path: &str) -> Budget {
        let room = self.share.minus(HEADING_BYTES + 2 * path.len());
        // JSON escapes every line end and quote.
        if self.job.call.format == Form::Json { room.minus(room.bytes() / 12) } else { room }
    }

    fn section(
        &mut self,
        path: &str,
        document: &Document,
        parts: std::ops::Range<usize>,
        range: &Range,
    ) -> Result<Piece> {
        range.refuse_numbers()?;
        let file = self.open(path)?;
        self.raw_bytes += file.lines.text().len() as u64;
        let symbol = document.parts.get(parts.start).map(|part| part.title.clone());
        let body = match document.source_lines(parts) {
            Some((start, end)) => {
                Body::Lines { range: LineRange::new(start, end.min(file.lines.count())), symbol }
            }
            None => Body::Empty,
        };
        Ok(Piece { file, body })
    }
}

impl View {
    fn replace_by_contents(&mut self, path: &str, format: Format, bytes: usize) {
        let whole = if format == Format::Markdown { format!("{path}:1-") } else { format!("{path}#all") };
        let size = units::bytes(bytes as u64);
        self.remarks.insert(
            0,
            format!(
                "cut: its {size} of text do not fit, so here are its anchors; all of it is {}",
                crate::text::shell::path_argument(&whole)
            ),
        );
        self.instead_of = Some(Range { path: whole, ..Range::default() });
        (self.anchor, self.is_partial) = ("toc".to_owned(), true);
    }

    fn contents(&mut self, document: &Document, room: Budget) -> String {
        let contents = document.contents(room);
        self.is_partial |= contents.is_cut;
        self.remarks.push(contents.caption);
        contents.text
    }
}

fn within(file: &File, (start, end): (Option<u32>, Option<u32>)) -> Result<LineRange> {
    let total = file.lines.count().max(1);
    let (start, end) = (start.unwrap_or(1), end.unwrap_or(total).min(total));
    if start == 0 || start > end {
        return Err(Error::user(format!(
            "{} has {}, so no range from {start}",
            file.name(),
            units::count(total, "line")
        ))
        .hint("leave the numbers out to read it from the start"));
    }
    Ok(LineRange::new(start, end))
}
