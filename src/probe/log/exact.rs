//! `--regex`, `--level`, `--lines` and `--tail`: every line that passes, in order, as far as the budget goes.

use std::collections::VecDeque;
use std::fmt::Write;
use std::ops::RangeInclusive;

use regex::Regex;

use super::input::Log;
use super::level::{Column, Level};
use super::line::{Blocks, without_origin};
use super::stamp;
use super::view::View;
use crate::answer::Format;
use crate::error::{Error, Result};
use crate::text::budget::{self, Budget, clip, clip_around};
use crate::text::scrub::Scrubber;
use crate::text::shell;

/// Long lines give way to further lines, down to this length.
const MIN_LINE_BYTES: usize = 240;

#[derive(Debug, Clone, Default)]
pub struct Filter {
    regex: Option<Regex>,
    level: Option<Level>,
    lines: Option<RangeInclusive<u64>>,
    /// How many lines to show around each match.
    pub context: Option<usize>,
    level_column: Option<Column>,
    has_met_a_level: bool,
    blocks: Blocks,
    is_in_admitted_entry: bool,
}

impl Filter {
    pub fn new(regex: Option<&str>, level: Option<&str>, lines: Option<&str>) -> Result<Self> {
        let regex = regex.map(Regex::new).transpose().map_err(|error| {
            Error::user(format!("--regex is invalid: {error}"))
                .hint("put a backslash before ( [ { * + ? or search with -q")
        })?;
        let unknown = |name: &str| {
            Error::user(format!("`{name}` is not a level"))
                .hint(format!("levels: {}", Level::ALL.map(Level::name).join(", ")))
        };
        let level = level.map(|name| Level::from_name(name).ok_or_else(|| unknown(name))).transpose()?;
        Ok(Self { regex, level, lines: lines.map(parse_range).transpose()?, ..Self::default() })
    }

    /// A copy that is ready to read `log` from its start.
    pub fn for_log(&self, log: &dyn Log) -> Result<Self> {
        let level_column = if self.level.is_some() { Column::find(&log.head()?) } else { None };
        Ok(Self { level_column, ..self.clone() })
    }

    /// The level, if nothing else narrows the choice.
    pub fn level_alone(&self) -> Option<Level> {
        self.level.filter(|_| self.regex.is_none() && self.lines.is_none() && self.context.is_none())
    }

    pub fn has_regex(&self) -> bool {
        self.regex.is_some()
    }

    pub fn is_empty(&self) -> bool {
        !self.reads_text() && self.lines.is_none()
    }

    /// This filter, narrowed to the last `count` lines of `total`.
    pub fn within_last(&self, count: u64, total: u64) -> Self {
        let (first, last) = self.lines.clone().map_or((1, total), RangeInclusive::into_inner);
        Self { lines: Some(first.max(last.min(total).saturating_sub(count) + 1)..=last), ..self.clone() }
    }

    /// Where in the line to look, if it passes. Lines must come in order, for a trace shares its entry's level.
    pub fn admits(&mut self, number: u64, text: &str) -> Option<usize> {
        if let Some(wanted) = self.level {
            let message = without_origin(&text[stamp::length(text)..]);
            let continues = self.blocks.continues(message);
            let level =
                self.level_column.and_then(|column| column.level(text)).or_else(|| Level::of(message));
            self.has_met_a_level |= level.is_some();
            if level.is_some() || !continues {
                self.is_in_admitted_entry = level >= Some(wanted);
            }
            if !self.is_in_admitted_entry {
                return None;
            }
        }
        if self.lines.as_ref().is_some_and(|lines| !lines.contains(&number)) {
            return None;
        }
        self.regex.as_ref().map_or(Some(0), |regex| regex.find(text).map(|found| found.start()))
    }

    fn reads_text(&self) -> bool {
        self.regex.is_some() || self.level.is_some()
    }

    /// The flags that apply this filter to other lines.
    fn flags_for(&self, first: u64, last: u64) -> String {
        let regex = self.regex.as_ref().map(|regex| format!("-e {} ", shell::quote(regex.as_str())));
        let level = self.level.map(|level| format!("--level {} ", level.name()));
        let context = self.context.filter(|_| self.reads_text()).map(|lines| format!("-C {lines} "));
        [regex, level, context].into_iter().flatten().collect::<String>() + &format!("--lines {first}-{last}")
    }
}

fn parse_range(range: &str) -> Result<RangeInclusive<u64>> {
    let (first, last) = range.split_once(['-', ':', ',']).unwrap_or((range, range));
    let number = |text: &str, open: u64| if text.is_empty() { Some(open) } else { text.trim().parse().ok() };
    match number(first, 1).zip(number(last, u64::MAX)) {
        Some((first, last)) if first <= last && last > 0 => Ok(first.max(1)..=last),
        _ => Err(Error::user(format!("`{range}` is not a range of lines"))
            .hint("write --lines 120-180; lines count from 1")),
    }
}

struct Match {
    number: u64,
    text: String,
    at: usize,
    /// The lines around it that `-C` asks for, as far as they are not another match's.
    before: Vec<(u64, String)>,
    after: Vec<(u64, String)>,
}

pub struct Selection {
    filter: Filter,
    from_end: bool,
    total: u64,
    count: u64,
    /// As many as could fit, from the wanted end.
    matches: VecDeque<Match>,
}

impl Selection {
    pub fn run(log: &dyn Log, filter: &Filter, tail: Option<u64>, budget: Budget) -> Result<Self> {
        let mut filter = filter.for_log(log)?;
        let context = filter.context.filter(|_| filter.reads_text()).unwrap_or(0);
        let mut before: VecDeque<(u64, String)> = VecDeque::new();
        let mut matches: VecDeque<Match> = VecDeque::new();
        let (mut count, mut last, mut bytes) = (0, 0, 0);
        let least_size = |text: &str| text.len().min(MIN_LINE_BYTES) + 1;
        let total = log.each_line(&mut |number, text| {
            let Some(at) = filter.admits(number, text) else {
                if context > 0 && number != last {
                    let line = (number, clip(text, MIN_LINE_BYTES).into_owned());
                    match matches
                        .back_mut()
                        .filter(|found| number - found.number <= context as u64 && found.number == last)
                    {
                        Some(found) => found.after.push(line),
                        None => before.push_back(line),
                    }
                    if before.len() > context {
                        before.pop_front();
                    }
                }
                return;
            };
            if number == last {
                // A further piece of a very long line.
                if budget.is_unlimited()
                    && let Some(start) = matches.back_mut()
                {
                    start.text += text;
                }
                return;
            }
            last = number;
            count += 1;
            if tail.is_some() || budget.holds(bytes) {
                let kept = clip_around(text, at, budget.bytes().max(MIN_LINE_BYTES));
                let at = if kept.len() < text.len() && kept.starts_with('…') { kept.len() / 3 } else { at };
                bytes += least_size(&kept);
                matches.push_back(Match {
                    number,
                    text: kept.into_owned(),
                    at,
                    before: before.drain(..).collect(),
                    after: Vec::new(),
                });
            }
            while tail.is_some_and(|tail| {
                matches.len() as u64 > tail || !budget.holds(bytes.saturating_sub(MIN_LINE_BYTES + 1))
            }) {
                bytes -= matches.pop_front().map_or(0, |dropped| least_size(&dropped.text));
            }
        })?;
        if let Some(lines) = filter.lines.as_ref().filter(|lines| *lines.start() > total) {
            return Err(Error::user(format!("there is no line {}: the last is {total}", lines.start()))
                .hint("use --tail N for the end"));
        }
        Ok(Self { filter, from_end: tail.is_some(), total, count: count.min(tail.unwrap_or(count)), matches })
    }

    /// Whether a level was asked for in a log that has none.
    pub fn lacks_levels(&self) -> bool {
        self.filter.level.is_some() && !self.filter.has_met_a_level
    }

    pub fn is_all_shown(&self, budget: Budget) -> bool {
        let view = self.view(budget.minus(View::overhead(None, Format::Text) * 2), Format::Text);
        view.excerpt.line_count() >= self.count
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn is_everything(&self) -> bool {
        self.filter.is_empty() && !self.from_end && self.count == self.total
    }

    pub fn has_match(&self) -> bool {
        self.count > 0 || (!self.filter.reads_text() && (self.from_end || self.total == 0))
    }

    pub fn view(&self, budget: Budget, format: Format) -> View {
        let flags = self.filter.flags_for(self.total, self.total).len();
        let fits =
            |lines: usize, length: usize| budget.minus(flags).holds(self.view_of(lines, length).cost(format));
        let all = self.matches.len();
        if fits(all, usize::MAX) {
            return self.view_of(all, usize::MAX);
        }
        let lines = budget::largest(all, |lines| fits(lines, MIN_LINE_BYTES)).max(1).min(all);
        self.view_of(lines, budget::largest(budget.bytes(), |length| fits(lines, length)))
    }

    fn view_of(&self, lines: usize, length: usize) -> View {
        let mut view = View { total: self.total, ..View::default() };
        let skipped = if self.from_end { self.matches.len() - lines } else { 0 };
        let shown = self.matches.range(skipped..skipped + lines);
        for found in shown.clone() {
            let text = clip_around(&found.text, found.at, length);
            view.is_cut |= text.len() < found.text.len();
            view.excerpt.clipped_lines += u64::from(text.len() < found.text.len());
            add_context(&mut view, &found.before);
            if self.filter.reads_text() {
                let _ = writeln!(view.sections, "{}: {text}", found.number);
            }
            view.excerpt.push(found.number, text.into_owned(), 1.0);
            add_context(&mut view, &found.after);
        }
        view.matches = self.filter.reads_text().then_some((lines as u64, self.count));
        let asked = self.filter.lines.clone().unwrap_or(1..=self.total);
        let edge = if self.from_end { shown.clone().next() } else { shown.clone().next_back() };
        if let Some(edge) = edge.filter(|_| (lines as u64) < self.count) {
            let left = self.count - lines as u64;
            view.next = Some(match self.from_end {
                true => format!("{} --tail {left}", self.filter.flags_for(*asked.start(), edge.number - 1)),
                false => self.filter.flags_for(edge.number + 1, self.total.min(*asked.end())),
            });
        } else if view.is_cut {
            view.next = shown.clone().next().zip(shown.clone().next_back()).map(|(first, last)| {
                format!("{} --budget 0", self.filter.flags_for(first.number, last.number))
            });
        }
        view.is_cut = view.next.is_some();
        view
    }
}

/// As grep does, a dash in place of the colon tells context from a match.
fn add_context(view: &mut View, lines: &[(u64, String)]) {
    for (number, text) in lines {
        let _ = writeln!(view.sections, "{number}- {text}");
        view.excerpt.push(*number, text.clone(), 1.0);
    }
}

/// The lines of a log that pass a filter, with their own numbers.
pub struct Filtered<'a>(pub &'a dyn Log, pub &'a Filter);

impl Log for Filtered<'_> {
    fn each_raw_line(&self, each: &mut dyn FnMut(u64, &str)) -> Result<u64> {
        let mut filter = self.1.for_log(self.0)?;
        self.0.each_line(&mut |number, text| {
            if filter.admits(number, text).is_some() {
                each(number, text);
            }
        })
    }

    fn head(&self) -> Result<String> {
        self.0.head()
    }

    fn scrubber(&self) -> &Scrubber {
        self.0.scrubber()
    }
}
