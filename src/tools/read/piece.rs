//! What a range comes to: a file as it was read, and the part of it to show.

use std::rc::Rc;

use super::target::Range;
use crate::syntax::{LineRange, Toc};
use crate::text::shell;
use crate::tools::lines::Lines;

/// A file as it was read once, so that all its snippets are of one version.
#[derive(Debug)]
pub struct File {
    pub path: String,
    pub sha256: String,
    pub lines: Lines,
    pub view: Option<View>,
}

impl File {
    /// What a range calls it.
    pub fn name(&self) -> String {
        self.view.as_ref().map_or(self.path.clone(), |view| format!("{}#{}", self.path, view.anchor))
    }
}

/// Something to show of a file.
#[derive(Debug, Clone)]
pub struct Piece {
    pub file: Rc<File>,
    pub body: Body,
}

#[derive(Debug, Clone)]
pub enum Body {
    Lines {
        range: LineRange,
        symbol: Option<String>,
    },
    Toc(Rc<Toc>),
    /// The file has no lines.
    Empty,
}

/// Marks a [`File`] whose lines are not its own but those of one anchor's text.
#[derive(Debug)]
pub struct View {
    pub anchor: String,
    /// What the reader must know about it, for its first line.
    pub remarks: Vec<String>,
    /// The whole text, when it was asked for and the table of contents came instead.
    pub instead_of: Option<Range>,
    pub is_partial: bool,
}

impl Piece {
    pub fn rows(&self) -> usize {
        match &self.body {
            Body::Lines { range, .. } => range.len() as usize,
            Body::Toc(_) | Body::Empty => 1,
        }
    }

    pub fn as_words(&self) -> String {
        let Range { path, start, end } = self.as_range();
        let path = crate::text::shell::path_argument(&path);
        match start.zip(end) {
            Some((start, end)) if self.file.view.is_some() => {
                format!("{} {start} {end}", shell::quote(&path))
            }
            Some((start, end)) => shell::quote(&format!("{path}:{start}-{end}")),
            None => shell::quote(&path),
        }
    }

    pub fn as_range(&self) -> Range {
        let path = self.file.name();
        match &self.body {
            Body::Lines { range, .. } => Range { path, start: Some(range.start), end: Some(range.end) },
            Body::Toc(_) => Range { path: path + "#toc", ..Range::default() },
            Body::Empty => Range { path, ..Range::default() },
        }
    }
}
