//! As many of the wanted lines as fit, in the order asked, and the ranges that hold the rest.

use std::borrow::Cow;
use std::fmt::Write;
use std::rc::Rc;

use serde::Serialize;
use serde_json::Value;

use super::piece::{Body, File, Piece};
use super::target::Range;
use crate::answer::{self, Answer, Format};
use crate::error::{Error, Result};
use crate::syntax::{LineRange, Outline, Toc};
use crate::text::budget::{self, Budget, clip};
use crate::text::units;
use crate::tools::call::{Call, Dialect};
use crate::tools::lines::{excerpt, write_numbered};

/// What is shown of a line that would crowd out all the others.
const CLIPPED_LINE_BYTES: usize = 1000;
/// More ranges than this are cheaper to continue by page number.
const MAX_LISTED_RANGES: usize = 8;
const MAX_ERROR_BYTES: usize = 300;

#[derive(Debug)]
pub struct Page {
    number: usize,
    shown: Vec<Piece>,
    rest: Vec<Piece>,
    errors: Vec<(String, Error)>,
    clipping: Clipping,
    dialect: Dialect,
}

/// A line of more than `longest` bytes is clipped to `width`.
#[derive(Debug, Clone, Copy)]
struct Clipping {
    longest: usize,
    width: usize,
}

impl Clipping {
    fn at(width: usize) -> Self {
        Self { longest: width, width }
    }
}

impl Page {
    pub(super) fn numbered(
        number: usize,
        pieces: Vec<Piece>,
        errors: Vec<(String, Error)>,
        call: &Call,
    ) -> Result<Self> {
        let mut page = Self::fill(1, &pieces, &errors, call)?;
        while page.number < number {
            if page.rest.is_empty() {
                return Err(Error::user(format!("there is no page {number}"))
                    .hint(format!("the last is page {}", page.number)));
            }
            page = Self::fill(page.number + 1, &page.rest, &[], call)?;
        }
        Ok(page)
    }

    fn fill(number: usize, pieces: &[Piece], errors: &[(String, Error)], call: &Call) -> Result<Self> {
        let page = |rows: usize, clipping| {
            let (shown, rest) = split(pieces, rows);
            Self { number, shown, rest, errors: errors.to_vec(), clipping, dialect: call.dialect }
        };
        let fits = |page: &Self| match call.format {
            _ if call.budget.is_unlimited() => true,
            Format::Text => call.budget.holds(page.text(call.budget).len()),
            Format::Json => call.budget.holds(budget::json_size(&page.json(call.budget))),
        };
        let (all, room) = (rows(pieces), call.budget.bytes());
        let unclipped = Clipping::at(usize::MAX);
        let clipping = if all == 1 {
            unclipped
        } else {
            Clipping { longest: room / 4 * 3, width: CLIPPED_LINE_BYTES.min(room / 4) }
        };
        if all <= room {
            for clipping in [unclipped, clipping] {
                let whole = page(all, clipping);
                if fits(&whole) {
                    return Ok(whole);
                }
            }
        }
        let rows = budget::largest(all, |rows| fits(&page(rows, clipping)));
        if rows > 0 {
            return Ok(page(rows, clipping));
        }
        match budget::largest(room, |width| fits(&page(1, Clipping::at(width)))) {
            0 => Err(Error::user(format!("not one line fits in {room} bytes"))
                .hint("raise --budget, or ask for fewer ranges")),
            width => Ok(page(1, Clipping::at(width))),
        }
    }

    fn line<'f>(&self, file: &'f File, number: u32) -> Cow<'f, str> {
        let (line, Clipping { longest, width }) = (file.lines.line(number), self.clipping);
        if line.len() > longest { excerpt(line, 0, width) } else { Cow::Borrowed(line) }
    }

    fn clipped_lines(&self, piece: &Piece) -> Vec<u32> {
        let Body::Lines { range, .. } = piece.body else { return Vec::new() };
        (range.start..=range.end)
            .filter(|number| piece.file.lines.line(*number).len() > self.clipping.longest)
            .collect()
    }

    fn headline(&self) -> String {
        let clipped: usize = self.shown.iter().map(|piece| self.clipped_lines(piece).len()).sum();
        let mut notes = Vec::new();
        if !self.rest.is_empty() {
            let (shown, left) = (rows(&self.shown), rows(&self.rest));
            notes.push(format!(
                "cut: {shown} of {} lines shown; continue with {}",
                shown + left,
                self.continuation()
            ));
        }
        if clipped > 0 {
            let whole = self.dialect.argument("budget", 0);
            notes.push(format!("{} clipped; whole with {whole}", units::count(clipped, "long line")));
        }
        if !self.errors.is_empty() {
            notes.push(format!("{} failed", units::count(self.errors.len(), "range")));
        }
        if notes.is_empty() { String::new() } else { notes.join("; ") + "\n" }
    }

    fn continuation(&self) -> String {
        let next = self.rest.iter().map(Piece::as_range);
        match self.dialect {
            _ if self.rest.len() > MAX_LISTED_RANGES => self.dialect.argument("page", self.number + 1),
            Dialect::Mcp => format!("next_ranges as ranges={}", answer::to_json(&next.collect::<Vec<_>>())),
            Dialect::Cli => self
                .rest
                .iter()
                .fold("cctx read".to_owned(), |command, piece| command + " " + &piece.as_words()),
        }
    }

    fn write_piece(&self, out: &mut String, piece: &Piece, is_new_file: bool) {
        let File { path, sha256, lines, view } = &*piece.file;
        if let (Some(view), Body::Lines { range, .. }) = (view, &piece.body) {
            // Its lines are not the file's, so their numbers would only mislead.
            let remarks = if view.remarks.is_empty() {
                String::new()
            } else {
                format!(": {}", view.remarks.join("; "))
            };
            let _ = writeln!(out, "{}{remarks}", piece.file.name());
            return out.push_str(&self.exact_text(&piece.file, *range));
        }
        let total = lines.count();
        let _ = match &piece.body {
            Body::Lines { range, .. } => write!(out, "{path}:{range} of {total}"),
            Body::Toc(toc) if toc.shown < toc.total => {
                let all = self.dialect.argument("budget", 0);
                write!(
                    out,
                    "{path}#toc: {total} lines, {} of {} symbols shown (all with {all})",
                    toc.shown, toc.total
                )
            }
            Body::Toc(toc) => write!(
                out,
                "{path}#toc: {}, {}",
                units::count(total, "line"),
                units::count(toc.total, "symbol")
            ),
            Body::Empty => write!(out, "{path} is empty"),
        };
        if is_new_file {
            let line_ends = if lines.slice(LineRange::new(1, 1)).ends_with("\r\n") { ", CRLF" } else { "" };
            let _ = write!(out, "{line_ends}, sha256 {sha256}");
        }
        out.push('\n');
        match &piece.body {
            Body::Lines { range, .. } => {
                (range.start..=range.end)
                    .for_each(|number| write_numbered(out, number, &self.line(&piece.file, number), false));
            }
            Body::Toc(toc) => out.push_str(&toc.text),
            Body::Empty => {}
        }
    }

    fn snippet<'p>(&self, piece: &'p Piece) -> SnippetJson<'p> {
        let File { path, sha256, lines, view } = &*piece.file;
        let mut snippet = SnippetJson {
            path,
            start_line: 1,
            end_line: lines.count(),
            total_lines: lines.count(),
            sha256,
            symbol: None,
            toc: None,
            anchor: view.as_ref().map(|view| view.anchor.as_str()),
            notes: view.as_ref().map(|view| view.remarks.as_slice()),
            clipped_lines: self.clipped_lines(piece),
            text: String::new(),
        };
        match &piece.body {
            Body::Lines { range, symbol } => {
                (snippet.start_line, snippet.end_line) = (range.start, range.end);
                snippet.symbol = symbol.as_deref();
                snippet.text = self.exact_text(&piece.file, *range);
            }
            Body::Toc(toc) => {
                snippet.toc = Some(TocJson { shown: toc.shown, total: toc.total });
                snippet.text.clone_from(&toc.text);
            }
            Body::Empty => snippet.end_line = 0,
        }
        snippet
    }

    /// With each line's own line end.
    fn exact_text(&self, file: &File, range: LineRange) -> String {
        let with_end = |number| {
            let line_end = &file.lines.slice(LineRange::new(number, number))[file.lines.line(number).len()..];
            [self.line(file, number), line_end.into()]
        };
        (range.start..=range.end).flat_map(with_end).collect()
    }

    fn is_cut(&self) -> bool {
        let is_cut = |piece: &Piece| match &piece.body {
            Body::Toc(toc) => toc.shown < toc.total,
            _ => {
                !self.clipped_lines(piece).is_empty()
                    || piece.file.view.as_ref().is_some_and(|view| view.is_partial)
            }
        };
        !self.rest.is_empty() || self.shown.iter().any(is_cut)
    }
}

impl Answer for Page {
    fn text(&self, _budget: Budget) -> String {
        let mut text = self.headline();
        for (_, error) in &self.errors {
            let _ =
                writeln!(text, "error: {}", clip(&error.to_string().replace('\n', "; "), MAX_ERROR_BYTES));
        }
        for (index, piece) in self.shown.iter().enumerate() {
            let is_new_file =
                !self.shown[..index].iter().any(|earlier| Rc::ptr_eq(&earlier.file, &piece.file));
            self.write_piece(&mut text, piece, is_new_file);
        }
        text
    }

    fn json(&self, _budget: Budget) -> Value {
        let replaced = self.shown.iter().filter_map(|piece| piece.file.view.as_ref()?.instead_of.clone());
        let errors = self.errors.iter();
        answer::to_json(&PageJson {
            complete: !self.is_cut() && self.errors.is_empty(),
            truncated: self.is_cut(),
            next_ranges: self.rest.iter().map(Piece::as_range).chain(replaced).collect(),
            snippets: self.shown.iter().map(|piece| self.snippet(piece)).collect(),
            errors: errors
                .map(|(path, error)| ErrorJson { path, error: &error.message, hint: error.hint.as_deref() })
                .collect(),
        })
    }
}

#[derive(Serialize)]
struct PageJson<'a> {
    complete: bool,
    truncated: bool,
    next_ranges: Vec<Range>,
    snippets: Vec<SnippetJson<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<ErrorJson<'a>>,
}

#[derive(Serialize)]
struct SnippetJson<'a> {
    path: &'a str,
    start_line: u32,
    end_line: u32,
    total_lines: u32,
    sha256: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    symbol: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    toc: Option<TocJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    anchor: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    notes: Option<&'a [String]>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    clipped_lines: Vec<u32>,
    text: String,
}

#[derive(Serialize)]
struct TocJson {
    shown: usize,
    total: usize,
}

#[derive(Serialize)]
struct ErrorJson<'a> {
    path: &'a str,
    error: &'a str,
    hint: Option<&'a str>,
}

fn rows(pieces: &[Piece]) -> usize {
    pieces.iter().map(Piece::rows).sum()
}

/// The first so many rows of `pieces`, and the others.
fn split(pieces: &[Piece], mut rows: usize) -> (Vec<Piece>, Vec<Piece>) {
    let (mut shown, mut rest) = (Vec::new(), Vec::new());
    for piece in pieces {
        match &piece.body {
            _ if rows >= piece.rows() => shown.push(piece.clone()),
            Body::Lines { range, symbol } if rows > 0 => {
                let part = |start, end| Piece {
                    file: piece.file.clone(),
                    body: Body::Lines { range: LineRange::new(start, end), symbol: symbol.clone() },
                };
                shown.push(part(range.start, range.start + rows as u32 - 1));
                rest.push(part(range.start + rows as u32, range.end));
            }
            _ => rest.push(piece.clone()),
        }
        rows = rows.saturating_sub(piece.rows());
    }
    (shown, rest)
}

/// The fullest skeleton that takes at most `room` once it is written in `format`.
pub(super) fn fitted_toc(outline: &Outline, room: Budget, format: Format) -> Toc {
    let toc = outline.toc(room);
    let size = |toc: &Toc| {
        if format == Format::Json { budget::json_size(&toc.text.as_str().into()) } else { toc.text.len() }
    };
    if room.holds(size(&toc)) {
        return toc;
    }
    outline.toc(Budget::of(budget::largest(toc.text.len(), |bytes| {
        room.holds(size(&outline.toc(Budget::of(bytes))))
    })))
}
