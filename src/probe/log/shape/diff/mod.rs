//! A diff: every file with its counts, then whole hunks under their file.
//! Source comes before lock files and generated files.

mod layout;
mod parse;
mod reader;

use self::parse::side_lengths;
use self::reader::MAX_OTHER_LINES;
pub use self::reader::{Diff, Reader};
use super::subject::{Parsed, Shaped, Subject};
use crate::error::Result;
use crate::probe::log::input::Log;
use crate::text::budget::Budget;

/// A diff starts within so many lines, after a commit's message or its `--stat`.
const MAX_PREAMBLE_LINES: usize = 300;

pub fn recognise(subject: &Subject<'_>) -> bool {
    // A formatter's or a test's diff is part of a failure, which the plain digest explains.
    let ends_in_a_failure = subject.scan.lines.iter().rev().take(5).any(|line| {
        line.traits.signal.is_stated()
            && !line.text.starts_with([' ', '+', '-', '@'])
            && !line.text.starts_with("diff ")
    });
    // A few lines after Git's own diff are another command's, and the diff's digest shows them.
    let later = subject.scan.lines.iter().rev().take_while(|line| !line.text.starts_with("@@"));
    let is_followed_briefly = subject.sample().next().is_some_and(|first| first.starts_with("diff --git "))
        && later.filter(|line| !line.traits.is_blank && !line.text.starts_with([' ', '+', '-'])).count()
            <= MAX_OTHER_LINES;
    is_diff(subject.sample()) && (!ends_in_a_failure || is_followed_briefly)
}

/// Whether the first lines of a log open a diff.
pub fn is_diff<'a>(lines: impl Iterator<Item = &'a str>) -> bool {
    let lines: Vec<&str> = lines.take(MAX_PREAMBLE_LINES).collect();
    let starts_file = |at: usize| match lines[at..] {
        [git, ..] if git.starts_with("diff --git ") || git.starts_with("diff --cc ") => true,
        [old, new, hunk, ..] => {
            old.starts_with("--- ") && new.starts_with("+++ ") && side_lengths(hunk).is_some()
        }
        _ => false,
    };
    let Some(start) = (0..lines.len()).find(|at| starts_file(*at)) else { return false };
    let is_message =
        ["commit ", "From ", "tag ", "# HG changeset"].iter().any(|sign| lines[0].starts_with(sign));
    let is_foreign =
        |line: &&&str| !line.starts_with([' ', '\t', '+', '-', '@']) && !line.starts_with("Only in ");
    // `git status` may well come before it, but a build's log would have more lines of its own.
    is_message
        || (lines[..start].iter().filter(is_foreign).count() <= MAX_OTHER_LINES && start * 2 < lines.len())
}

pub fn read(subject: &Subject<'_>) -> Parsed {
    let diff = Diff::read(subject.log, &[], subject.budget, subject.context)?;
    Ok(diff.map(|diff| Box::new(diff) as Box<dyn Shaped>))
}

pub struct FoundHunks {
    pub digest: Box<dyn Shaped>,
    pub has_match: bool,
    pub lines: u64,
}

/// The hunks that match `queries` best. Nothing, if `log` is no diff.
pub fn search_hunks(
    log: &dyn Log,
    queries: &[String],
    budget: Budget,
    context: Option<usize>,
) -> Result<Option<FoundHunks>> {
    let Some(diff) = Diff::read(log, queries, budget, context)? else { return Ok(None) };
    let has_match = diff.queries.iter().any(|query| query.matches > 0);
    let lines = diff.lines;
    Ok(Some(FoundHunks { digest: Box::new(diff), has_match, lines }))
}
