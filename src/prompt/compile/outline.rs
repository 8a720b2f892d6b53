//! An instruction file as units, each of which knows the heading or lead-in that it stands under.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::cues;
use crate::prompt::blocks::BlockKind;
use crate::prompt::pattern;

/// How much a piece deserves to stand in every request, most first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Rule,
    Command,
    Advice,
    Reference,
}

/// A sentence of prose, or the whole of any other unit.
#[derive(Debug, Clone)]
pub struct Piece {
    pub text: String,
    pub rank: Rank,
}

impl Piece {
    pub fn raise(&mut self, rank: Rank) {
        self.rank = self.rank.min(rank);
    }
}

#[derive(Debug, Clone)]
pub struct Unit {
    pub kind: BlockKind,
    pub range: Range<usize>,
    /// The heading, lead-in, list item or table header that gives it its scope.
    pub parent: Option<usize>,
    /// `Errors:` in `**Errors:** wrap them`. It is shown with any of the pieces.
    pub label: String,
    pub pieces: Vec<Piece>,
    /// Copied as it is, and always.
    pub is_verbatim: bool,
    /// For a heading, what `cctx read` knows it by.
    pub anchor: Option<String>,
    /// For a heading, where its section has gone.
    pub note: String,
    /// The check missed it, so it stands in its own place and is never merged.
    pub is_restored: bool,
}

impl Unit {
    pub fn new(kind: BlockKind, range: Range<usize>, text: &str) -> Self {
        let pieces = vec![Piece { text: text.trim_end().to_owned(), rank: Rank::Reference }];
        Self {
            kind,
            range,
            parent: None,
            label: String::new(),
            pieces,
            is_verbatim: false,
            anchor: None,
            note: String::new(),
            is_restored: false,
        }
    }

    pub fn text(&self) -> String {
        self.label.clone() + &self.pieces.iter().map(|piece| piece.text.as_str()).collect::<String>()
    }

    pub fn has_rule(&self) -> bool {
        self.pieces.iter().any(|piece| piece.rank == Rank::Rule)
    }

    pub fn raise_first(&mut self, rank: Rank) {
        if let Some(first) = self.pieces.first_mut() {
            first.raise(rank);
        }
    }

    pub fn is_prose(&self) -> bool {
        matches!(self.kind, BlockKind::Paragraph | BlockKind::Item(_)) && !self.is_verbatim
    }

    pub fn level(&self) -> Option<u8> {
        if let BlockKind::Heading(level) = self.kind { Some(level) } else { None }
    }

    /// Whether it announces what follows.
    pub fn is_lead_in(&self) -> bool {
        static ANNOUNCES: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?i):\W*$|\b(the following|as follows|these \w+\W*$|below)|다음|아래")
        });
        self.pieces.last().is_some_and(|last| ANNOUNCES.is_match(&cues::plain(&last.text)))
    }
}

/// The parent of unit `index`, its parent, and so on.
pub fn ancestors(units: &[Unit], index: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(units[index].parent, |parent| units[*parent].parent)
}

/// The unit that holds this byte of the source.
pub fn unit_at(units: &[Unit], byte: usize) -> usize {
    units.partition_point(|unit| unit.range.start <= byte).saturating_sub(1)
}

/// The items of each list and the rows of each table.
pub fn lists(units: &[Unit]) -> Vec<Vec<usize>> {
    let mut lists: Vec<Vec<usize>> = Vec::new();
    // For each parent whose latest child is an item or a row, the list of that child.
    let mut open: HashMap<Option<usize>, usize> = HashMap::new();
    for (index, unit) in units.iter().enumerate() {
        if matches!(unit.kind, BlockKind::Item(_) | BlockKind::Row { is_header: false, .. }) {
            let list = *open.entry(unit.parent).or_insert(lists.len());
            lists.resize(lists.len().max(list + 1), Vec::new());
            lists[list].push(index);
        } else {
            open.remove(&unit.parent);
        }
    }
    lists
}

/// A copy of the units that belong, which must include whatever they stand under.
pub fn select(units: &[Unit], belongs: impl Fn(usize) -> bool) -> Vec<Unit> {
    let chosen: Vec<usize> = (0..units.len()).filter(|index| belongs(*index)).collect();
    let moved = |parent: usize| chosen.binary_search(&parent).ok();
    chosen
        .iter()
        .map(|index| Unit { parent: units[*index].parent.and_then(moved), ..units[*index].clone() })
        .collect()
}
