//! Which lines to show: definitions whole, then as much of the other hits as is worth its bytes.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::hits::{Hit, Matched, Parsed, Promise, Role, remoteness};
use super::{Args, render};
use crate::answer::Format;
use crate::index::syntax::LineRange;
use crate::text::budget::{self, Budget};

/// The files parsed for a definition: those that look it, and more while none has turned up.
const MAX_LIKELY_FILES: usize = 24;
const MAX_POSSIBLE_FILES: usize = 6;
const MAX_SEARCHED_FILES: usize = 32;
const DEFAULT_RADIUS: u32 = 3;
/// A block may take this part of the room that is left, so that a few large ones cannot crowd out the rest.
const MAX_SHARES: usize = 6;
/// Each file shows this many uses before any shows more.
const FIRST_ROUND: usize = 2;
/// Beside a definition, the other hits are shown if they all fit in so many bytes, as blocks or else as
/// lines. Otherwise only their places are listed: the definition is what was asked for.
const ASIDE_BLOCK_BYTES: usize = 400;
const ASIDE_LINE_BYTES: usize = 200;

/// A hit that was given room, in the file of that index.
#[derive(Debug, Clone)]
pub struct Pick {
    pub file: usize,
    pub hit: Hit,
}

/// What has been chosen so far.
#[derive(Debug, Clone)]
pub struct Choice {
    pub picks: Vec<Pick>,
    /// By file and line.
    pub lines: BTreeSet<(usize, u32)>,
    room: Budget,
}

pub struct Selector<'a> {
    pub args: &'a Args,
    pub format: Format,
    pub files: &'a [Matched<'a>],
    pub parse: &'a (dyn Fn(&Matched<'_>) -> Parsed + Sync),
    /// The first so many of `files`.
    pub parsed: Vec<Parsed>,
    pub width: usize,
}

impl Selector<'_> {
    /// Chooses within `room`. With `wants_all`, a definition does not make the other hits brief.
    pub fn choose(&mut self, room: Budget, wants_all: bool) -> Choice {
        self.parse_promising();
        let mut choice = Choice { picks: Vec::new(), lines: BTreeSet::new(), room };
        let definitions = self.picks(|role| role == Role::Definition);
        let is_brief = !definitions.is_empty() && !wants_all;
        for (index, pick) in definitions.iter().enumerate() {
            self.offer(&mut choice, pick, (definitions.len() - index).min(2), true);
        }
        if is_brief {
            return self
                .with_aside(&choice, true)
                .or_else(|| self.with_aside(&choice, false))
                .unwrap_or(choice);
        }
        let mut left: usize =
            self.files.iter().map(|file| file.lines.len()).sum::<usize>() - definitions.len();
        let mut offer = |this: &Self, choice: &mut Choice, pick: &Pick| {
            let shares =
                left.min(this.args.query.limit().saturating_sub(choice.picks.len())).clamp(1, MAX_SHARES);
            left = left.saturating_sub(1);
            this.offer(choice, pick, shares, pick.hit.role == Role::Declaration && choice.picks.is_empty())
        };
        for pick in self.picks(|role| matches!(role, Role::Declaration | Role::Similar)) {
            offer(self, &mut choice, &pick);
        }
        for (skip, take) in [(0, FIRST_ROUND), (FIRST_ROUND, usize::MAX)] {
            for file in 0..self.files.len() {
                self.parse_first(file + 1);
                let rest = self.picks_of(file).filter(|pick| {
                    pick.hit.role == Role::Use || !choice.lines.contains(&(file, pick.hit.line))
                });
                if !rest
                    .skip(skip)
                    .take(take)
                    .collect::<Vec<_>>()
                    .iter()
                    .all(|pick| offer(self, &mut choice, pick))
                {
                    return choice;
                }
            }
        }
        choice
    }

    fn parse_promising(&mut self) {
        let up_to = |promise: Promise| self.files.partition_point(|file| file.promise <= promise);
        let (likely, possible) = (up_to(Promise::Likely), up_to(Promise::Possible));
        self.parse_first(likely.min(MAX_LIKELY_FILES).max(possible.min(MAX_POSSIBLE_FILES)));
        let defines = |parsed: &Parsed| parsed.hits.iter().any(|hit| hit.role == Role::Definition);
        while !self.parsed.iter().any(defines)
            && self.parsed.len()
                < MAX_SEARCHED_FILES.min(possible.max(MAX_POSSIBLE_FILES)).min(self.files.len())
        {
            self.parse_first(self.parsed.len() + 2);
        }
    }

    fn parse_first(&mut self, count: usize) {
        let more = self.files.get(self.parsed.len()..count.min(self.files.len())).unwrap_or_default();
        self.parsed.par_extend(more.par_iter().map(self.parse));
    }

    fn picks_of(&self, file: usize) -> impl Iterator<Item = Pick> {
        self.parsed[file].hits.iter().map(move |hit| Pick { file, hit: hit.clone() })
    }

    /// The hits of parsed files that have a `wanted` role, the best first.
    fn picks(&self, wanted: impl Fn(Role) -> bool) -> Vec<Pick> {
        let all = (0..self.parsed.len()).flat_map(|file| self.picks_of(file));
        let mut picks: Vec<Pick> = all.filter(|pick| wanted(pick.hit.role)).collect();
        picks.sort_by_cached_key(|pick| (pick.hit.role, remoteness(self.files[pick.file].path)));
        picks
    }

    /// `choice` with every other hit, as its block or as its line, if that is cheap.
    fn with_aside(&mut self, choice: &Choice, as_blocks: bool) -> Option<Choice> {
        let allowance = if as_blocks { ASIDE_BLOCK_BYTES } else { ASIDE_LINE_BYTES };
        let unseen = |(file, matched): (usize, &Matched<'_>)| {
            matched.lines.iter().any(|line| !choice.lines.contains(&(file, *line)))
        };
        if self.files.iter().enumerate().filter(|entry| unseen(*entry)).count() * render::MIN_SNIPPET_BYTES
            > allowance
        {
            return None;
        }
        self.parse_first(self.files.len());
        let (mut choice, mut spent) = (choice.clone(), 0);
        for mut pick in self.picks(|role| role != Role::Definition) {
            if choice.lines.contains(&(pick.file, pick.hit.line)) || !self.is_allowed(&choice, &pick) {
                continue;
            }
            if !as_blocks {
                pick.hit.block = LineRange::new(pick.hit.line, pick.hit.line);
            }
            let ranges = self.fullest(&pick.hit);
            // Measured as text, so that both formats show the same.
            spent += self.cost(&choice, &pick, &ranges, Format::Text);
            if spent > allowance || !self.take(&mut choice, &pick, &ranges, Budget::UNLIMITED) {
                return None;
            }
        }
        Some(choice)
    }

    fn is_allowed(&self, choice: &Choice, pick: &Pick) -> bool {
        let in_file = || choice.picks.iter().filter(|other| other.file == pick.file).count();
        choice.picks.len() < self.args.query.limit()
            && self.args.query.max_matches_per_file.is_none_or(|_| in_file() < self.args.query.per_file())
    }

    /// Shows as much of `pick` as one of so many `shares` of the room allows, or all of it if it `is_main` and
    /// fits at all. Tells whether there may be room for more.
    fn offer(&self, choice: &mut Choice, pick: &Pick, shares: usize, is_main: bool) -> bool {
        if choice.lines.contains(&(pick.file, pick.hit.line)) || !self.is_allowed(choice, pick) {
            return choice.picks.len() < self.args.query.limit();
        }
        let (hit, share) = (&pick.hit, choice.room.divided(shares));
        if self.take(choice, pick, &self.fullest(hit), if is_main { Budget::UNLIMITED } else { share }) {
            return true;
        }
        let radius = self.args.radius.unwrap_or(DEFAULT_RADIUS);
        // What is cut from a definition is its end, since its start is what explains it.
        let opening =
            |lines: usize| vec![LineRange::new(hit.block.start, hit.block.end.min(hit.line + lines as u32))];
        let fits = |lines| share.holds(self.cost(choice, pick, &opening(lines), self.format));
        let opening_lines = if is_main && self.args.radius.is_none() {
            budget::largest(hit.block.len() as usize, fits)
        } else {
            0
        };
        let mut attempts = (opening_lines > 0)
            .then(|| opening(opening_lines))
            .into_iter()
            .chain([radius, radius.min(1), 0].map(|radius| around(hit, radius)));
        attempts.any(|ranges| self.take(choice, pick, &ranges, Budget::UNLIMITED))
    }

    fn fullest(&self, hit: &Hit) -> Vec<LineRange> {
        self.args.radius.map_or_else(|| vec![hit.block], |radius| around(hit, radius))
    }

    fn take(&self, choice: &mut Choice, pick: &Pick, ranges: &[LineRange], most: Budget) -> bool {
        let limit = most.min(choice.room);
        // No line takes under two bytes, which settles a huge block at once.
        if !limit.holds(
            ranges.iter().map(|range| range.len() as usize).sum::<usize>().saturating_sub(choice.lines.len())
                * 2,
        ) {
            return false;
        }
        let cost = self.cost(choice, pick, ranges, self.format);
        if limit.holds(cost) {
            choice.lines.extend(numbers(ranges).map(|line| (pick.file, line)));
            choice.picks.push(pick.clone());
            choice.room = choice.room.minus(cost);
        }
        limit.holds(cost)
    }

    fn cost(&self, choice: &Choice, pick: &Pick, ranges: &[LineRange], format: Format) -> usize {
        let parsed = &self.parsed[pick.file];
        let new = numbers(ranges).filter(|line| !choice.lines.contains(&(pick.file, *line)));
        let lines: usize = new.map(|line| render::line_bytes(parsed, line, self.width, format)).sum();
        let gaps = if ranges == [pick.hit.block] { 0 } else { ranges.len() + 1 };
        lines + render::frame_bytes(self.files[pick.file].path, &pick.hit, ranges.len(), gaps, format)
    }
}

/// The lines within `radius` of the hit that belong to its block, under the block's signature.
fn around(hit: &Hit, radius: u32) -> Vec<LineRange> {
    /// A signature longer than this is mostly parameters.
    const MAX_HEADER_LINES: u32 = 6;
    let near = LineRange::new(
        hit.line.saturating_sub(radius).max(hit.block.start),
        (hit.line + radius).min(hit.block.end),
    );
    let header =
        LineRange::new(hit.header.start, hit.header.end.min(hit.header.start + MAX_HEADER_LINES - 1));
    match radius {
        _ if radius == 0 || header.start >= near.start || !hit.block.contains(header.start) => vec![near],
        // A gap of one line costs as much to mark as to show.
        _ if header.end + 2 >= near.start => vec![LineRange::new(header.start, near.end)],
        _ => vec![header, near],
    }
}

fn numbers(ranges: &[LineRange]) -> impl Iterator<Item = u32> {
    ranges.iter().flat_map(|range| range.start..=range.end)
}
