//! The table of contents: each anchor with its size.

use std::ops::Range;

use super::model::{Document, Entry};
use super::slug::slug;
use crate::answer::fit::{self, Printed};
use crate::text::budget::{self, Budget};
use crate::text::units;

const MAX_TITLE_BYTES: usize = 80;

pub struct Contents {
    /// How much is listed, and how to get the rest.
    pub caption: String,
    pub text: String,
    pub is_cut: bool,
}

impl Printed for Contents {
    fn printed_bytes(&self) -> usize {
        self.text.len()
    }
}

impl Document {
    /// As many levels as fit in `budget`; the first level always, for the caller to page.
    pub fn contents(&self, budget: Budget) -> Contents {
        let mut levels: Vec<u8> = self.entries.iter().map(|entry| entry.level).collect();
        levels.sort_unstable();
        levels.dedup();
        let mut ends = vec![0];
        for (index, part) in self.parts.iter().enumerate() {
            ends.push(ends[index] + part.text.len());
        }
        let list = |depth: usize| {
            let (shown, deeper): (Vec<&Entry>, Vec<&Entry>) =
                self.entries.iter().partition(|entry| levels[..depth].contains(&entry.level));
            let line = |entry: &&Entry| {
                let indent = " ".repeat(levels.partition_point(|level| *level < entry.level));
                let bytes = ends[entry.parts.end] - ends[entry.parts.start];
                // A space before a number is a token of its own, and before a word it is free.
                format!("{bytes} {indent}{}{}\n", entry.anchor, self.description(entry))
            };
            let all = format!("{}, with sizes in bytes", units::count(self.entries.len(), "anchor"));
            let caption = match deeper.last() {
                Some(last) => {
                    format!("{} of {all}; deeper ones, up to #{}, with budget 0", shown.len(), last.anchor)
                }
                None => all,
            };
            Contents { caption, text: shown.iter().map(line).collect(), is_cut: !deeper.is_empty() }
        };
        let always_listed = levels.len().min(1);
        fit::rows(levels.len() - always_listed, budget, |deeper| list(always_listed + deeper))
    }

    /// The first and last line of these parts in the file, if the parts are the file's own text.
    pub fn source_lines(&self, parts: Range<usize>) -> Option<(u32, u32)> {
        let (first, last) = (self.parts.get(parts.start)?, self.parts.get(parts.end.checked_sub(1)?)?);
        Some((first.line?, last.line? + last.text.trim_end().matches('\n').count() as u32))
    }

    /// What the anchor does not say already: the title, and where the section lies.
    fn description(&self, entry: &Entry) -> String {
        let mut words = String::new();
        if !entry.title.is_empty() && slug(&entry.title) != entry.anchor {
            words += &format!(" {}", budget::clip(&entry.title, MAX_TITLE_BYTES));
        }
        let start = self.parts.get(entry.parts.start).map(|part| &part.anchor);
        if let Some((first, last)) = self.source_lines(entry.parts.clone()) {
            words += &format!(" (lines {first}-{last})");
        } else if let Some(page) = start.filter(|start| start.starts_with("page-") && **start != entry.anchor)
        {
            words += &format!(" ({page})");
        }
        words
    }
}
