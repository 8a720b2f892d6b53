//! Documents as compact Markdown. Every format fills one model, a list of titled parts with anchors.

mod anchors;
mod chart;
mod docx;
mod epub;
mod flow;
mod format;
pub mod html;
pub mod isolate;
pub mod markdown;
mod notebook;
mod odf;
mod package;
mod pdf;
mod pptx;
mod rtf;
mod sheets;
mod slides;
mod slug;
mod subtitles;
#[cfg(test)]
mod tests;
mod toc;
pub mod workbook;
mod xliff;
mod xml;

use std::fmt::Display;
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::anchors::Selection;
pub use self::format::Format;
pub use self::slug::slug;
use crate::error::{Context, Error, Result};
use crate::panics;
use crate::text::terminal::one_line;
use crate::text::units;

pub const MAX_FILE_BYTES: u64 = 128_000_000;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Document {
    /// In reading order; together they are the whole text.
    pub parts: Vec<Part>,
    /// Everything that an anchor can name, in the order of the table of contents.
    pub entries: Vec<Entry>,
    /// What could not be read, for an answer to state.
    pub notes: Vec<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Part {
    /// The narrowest anchor that reads it.
    pub anchor: String,
    pub title: String,
    /// Markdown, with its heading.
    pub text: String,
    /// Where it starts in the file, if `text` is the file's own.
    pub line: Option<u32>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Entry {
    pub anchor: String,
    /// Ids and bookmarks that lead here too.
    pub aliases: Vec<String>,
    pub title: String,
    /// From 1; a table of contents that must be short leaves out the deepest first.
    pub level: u8,
    pub parts: Range<usize>,
}

impl Document {
    /// Reads the file called `name`. With a `focus`, parts that this anchor does not need may stay empty.
    pub fn open(format: Format, name: &str, bytes: &[u8], focus: Option<&str>) -> Result<Self> {
        let read = || {
            if bytes.len() as u64 > MAX_FILE_BYTES {
                return Err(too_large(format_args!("it is over {}", units::bytes(MAX_FILE_BYTES))));
            }
            let format = format.confirmed_by(bytes)?;
            let isolated = format.needs_isolation().then(|| isolate::read(format, bytes, focus)).flatten();
            isolated.unwrap_or_else(|| Self::parse(format, bytes, focus))
        };
        read().context(|| format!("cannot read {name}"))
    }

    fn parse(format: Format, bytes: &[u8], focus: Option<&str>) -> Result<Self> {
        panics::contain(|| format.read(bytes, focus)).map_err(damaged)?
    }

    /// Adds a part that is an entry of its own.
    fn push(&mut self, anchor: String, title: &str, level: u8, text: String) -> &mut Entry {
        let (at, title) = (self.parts.len(), one_line(title));
        self.parts.push(Part { anchor: anchor.clone(), title: title.clone(), text, line: None });
        self.entries.push_mut(Entry { anchor, aliases: Vec::new(), title, level, parts: at..at + 1 })
    }

    pub fn text(&self, parts: Range<usize>) -> String {
        let texts = self.parts[parts].iter().map(|part| part.text.trim_end()).filter(|text| !text.is_empty());
        texts.collect::<Vec<_>>().join("\n\n") + "\n"
    }
}

/// `text` with each line that is longer than `width` bytes broken, between words where it has any.
pub fn wrapped(text: &str, width: usize) -> String {
    let mut lines = String::new();
    for mut line in text.lines() {
        while line.len() > width {
            let most = line.ceil_char_boundary(width);
            let (head, rest) = line.split_at(line[..most].rfind(' ').filter(|at| *at > 0).unwrap_or(most));
            lines.extend([head, "\n"]);
            line = rest.trim_start();
        }
        lines.extend([line, "\n"]);
    }
    lines
}

/// Extends each entry to the start of the next that is no deeper, or to `end`.
fn nest(entries: &mut [Entry], end: usize) {
    let mut later: Vec<(u8, usize)> = Vec::new();
    for entry in entries.iter_mut().rev() {
        while later.pop_if(|(level, _)| *level > entry.level).is_some() {}
        entry.parts.end = entry.parts.end.max(later.last().map_or(end, |(_, start)| *start));
        later.push((entry.level, entry.parts.start));
    }
}

fn damaged(cause: impl Display) -> Error {
    Error::user(format!("it is damaged or cut short ({cause})"))
        .hint("get a fresh copy, or open it in its program and save it again")
}

fn encrypted() -> Error {
    Error::user("it is encrypted").hint("open it with its password and save a copy without one")
}

fn too_large(cause: impl Display) -> Error {
    Error::user(format!("it is past a limit: {cause}")).hint("split it, or export the part that you need")
}
