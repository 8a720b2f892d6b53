//! Chooses the lines worth most within a budget, and prints them as numbered runs.

use std::collections::{BTreeMap, BinaryHeap};
use std::fmt::Write;

use foldhash::HashMap;
use serde::Serialize;

use super::weights as weight;
use crate::answer::Format;
use crate::text::budget::{Budget, clip_middle};

/// A long line is first given this much, and more if room is left.
const LINE_BYTES: usize = 220;
const IMPORTANT_LINE_BYTES: usize = 420;
/// After so many long lines, more lines say more than longer ones.
const FULLER_LINES: usize = 3;
const LATE_LINE_BYTES: usize = 180;

/// A line that could be shown.
#[derive(Debug, Clone, Default)]
pub struct Offer<'a> {
    pub number: u64,
    pub text: &'a str,
    pub worth: f32,
    /// It is shown before any other, whatever its worth.
    pub is_required: bool,
    /// The position of the offer that must be shown with it.
    pub heading: Option<usize>,
    /// Lines with one template are worth `likeness` times as much for each of them that is shown.
    pub template: u64,
    pub likeness: f32,
    /// How many lines it stands for.
    pub repeats: u32,
    /// Whether it belongs to the block of the line before it.
    pub continues: bool,
}

/// Consecutive lines.
#[derive(Debug, Clone)]
pub struct Run {
    pub start: u64,
    pub lines: Vec<String>,
    pub worth: f32,
    /// The file that the lines are about.
    pub file: Option<String>,
    /// Whether it is a hunk that lacks some of its changes.
    pub is_cut: bool,
}

impl Run {
    fn end(&self) -> u64 {
        self.start + self.lines.len() as u64 - 1
    }
}

/// A run as JSON gives it.
#[derive(Serialize)]
pub struct Block {
    start: u64,
    end: u64,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    cut: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Excerpt {
    pub runs: Vec<Run>,
    pub clipped_lines: u64,
}

impl Excerpt {
    /// `offers` are in line order.
    pub fn choose(offers: &[Offer<'_>], budget: Budget, format: Format) -> Self {
        let mut choice = Choice::new(offers, budget, format);
        choice.take_best();
        choice.close_gaps();
        choice.lengthen_clipped();
        let mut excerpt = Self::default();
        for (index, text) in choice.chosen {
            let offer = &offers[index];
            excerpt.clipped_lines += u64::from(!text.starts_with(offer.text));
            excerpt.push(offer.number, text, offer.worth);
        }
        excerpt
    }

    pub fn push(&mut self, number: u64, text: String, worth: f32) {
        match self.runs.last_mut().filter(|run| run.end() + 1 == number) {
            Some(run) => {
                run.lines.push(text);
                run.worth = run.worth.max(worth);
            }
            None => {
                self.runs.push(Run { start: number, lines: vec![text], worth, file: None, is_cut: false })
            }
        }
    }

    /// Adds a line to a run that is about `file`.
    pub fn push_about(&mut self, file: Option<&str>, number: u64, text: String) {
        match self.runs.last_mut().filter(|run| run.end() + 1 == number && run.file.as_deref() == file) {
            Some(run) => run.lines.push(text),
            None => self.runs.push(Run {
                start: number,
                lines: vec![text],
                worth: 1.0,
                file: file.map(str::to_owned),
                is_cut: false,
            }),
        }
    }

    pub fn mark_last_as_cut(&mut self) {
        if let Some(run) = self.runs.last_mut() {
            run.is_cut = true;
        }
    }

    pub fn line_count(&self) -> u64 {
        self.runs.iter().map(|run| run.lines.len() as u64).sum()
    }

    pub fn cost(&self, format: Format) -> usize {
        let of_run = |run: &Run| {
            let file = run.file.as_ref().map_or(0, |file| line_cost(format, file) + r#","file":"#.len());
            let remarks = if format == Format::Json {
                file + usize::from(run.is_cut) * r#","cut":true"#.len()
            } else {
                0
            };
            remarks
                + run_cost(format, run.start)
                + run.lines.iter().map(|line| line_cost(format, line)).sum::<usize>()
        };
        self.runs.iter().map(of_run).sum()
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for run in &self.runs {
            let _ = writeln!(text, "{}", heading(run.start, run.end()));
            for line in &run.lines {
                text.extend([line, "\n"]);
            }
        }
        text
    }

    pub fn blocks(&self) -> Vec<Block> {
        let block = |run: &Run| Block {
            start: run.start,
            end: run.end(),
            text: run.lines.join("\n"),
            file: run.file.clone(),
            cut: run.is_cut,
        };
        self.runs.iter().map(block).collect()
    }
}

/// What stands above lines to give their numbers. It looks like nothing that a tool prints.
pub fn heading(first: u64, last: u64) -> String {
    if first == last { format!("[line {first}]") } else { format!("[lines {first}-{last}]") }
}

/// The bytes that a line takes in `format`.
pub fn line_cost(format: Format, text: &str) -> usize {
    match format {
        Format::Text => text.len() + 1,
        Format::Json => text.len() + 2 + text.bytes().filter(|byte| b"\"\\\t".contains(byte)).count(),
    }
}

/// The bytes that a run near line `number` takes beside its lines.
pub fn run_cost(format: Format, number: u64) -> usize {
    let digits = (number + 999).ilog10() as usize + 1;
    2 * digits
        + if format == Format::Text { "[lines -]\n".len() } else { r#"{"start":,"end":,"text":""},"#.len() }
}

struct Choice<'a> {
    offers: &'a [Offer<'a>],
    format: Format,
    room: usize,
    is_unlimited: bool,
    long_lines: usize,
    chosen: BTreeMap<usize, String>,
    shown_texts: HashMap<&'a str, u32>,
    shown_templates: HashMap<u64, i32>,
}

impl<'a> Choice<'a> {
    fn new(offers: &'a [Offer<'a>], budget: Budget, format: Format) -> Self {
        Self {
            offers,
            format,
            room: budget.bytes().min(usize::MAX / 2),
            is_unlimited: budget.is_unlimited(),
            long_lines: 0,
            chosen: BTreeMap::new(),
            shown_texts: HashMap::default(),
            shown_templates: HashMap::default(),
        }
    }

    /// Best first. Showing a line lowers its look-alikes, so each is weighed again when its turn comes.
    fn take_best(&mut self) {
        let rank = |offer: &Offer<'_>, worth: f32| {
            let priority =
                worth / (offer.text.len().clamp(40, LINE_BYTES) as f32).powf(weight::LENGTH_EXPONENT);
            (offer.is_required, priority.to_bits())
        };
        let worthy = self
            .offers
            .iter()
            .enumerate()
            .filter(|(_, offer)| offer.worth >= weight::LEAST_SHOWN && !offer.text.trim().is_empty());
        let mut queue: BinaryHeap<_> =
            worthy.map(|(index, offer)| (rank(offer, offer.worth), std::cmp::Reverse(index))).collect();
        while let Some((priority, std::cmp::Reverse(index))) = queue.pop() {
            let offer = &self.offers[index];
            let worth = self.worth_now(index);
            if worth < weight::LEAST_SHOWN || self.chosen.contains_key(&index) {
                continue;
            }
            if rank(offer, worth) < priority {
                queue.push((rank(offer, worth), std::cmp::Reverse(index)));
            } else if self.take(index) {
                for next in self.neighbours(index).into_iter().flatten() {
                    queue.push((rank(&self.offers[next], self.worth_now(next)), std::cmp::Reverse(next)));
                }
            } else if worth > weight::NOT_TO_BE_SKIPPED && self.room < 80 {
                break;
            }
        }
    }

    fn worth_now(&self, index: usize) -> f32 {
        let offer = &self.offers[index];
        if offer.is_required {
            return offer.worth;
        }
        let [before, after] =
            self.neighbours(index).map(|next| next.filter(|next| self.chosen.contains_key(next)));
        // A block that is being shown keeps its lines, though another block had the same.
        let extends_block =
            offer.continues && before.is_some_and(|before| self.offers[before].text != offer.text);
        let ends_block = || {
            let rest = self.offers[index + 1..].iter().take_while(|next| next.continues && next.worth > 0.0);
            rest.take(weight::LINES_TO_FINISH).count() < weight::LINES_TO_FINISH
        };
        let by_neighbours = if extends_block && ends_block() {
            weight::FINISHES_BLOCK
        } else if before.or(after).is_some() {
            weight::NEXT_TO_SHOWN
        } else if offer.continues && offer.worth < weight::STRAY_BELOW {
            weight::STRAY
        } else {
            1.0
        };
        let alike = self.shown_templates.get(&offer.template).copied().unwrap_or(0);
        let by_repeats = match self.shown_texts.get(offer.text.trim()) {
            Some(times) if extends_block && offer.text.len() < 160 => weight::REPEAT_IN_BLOCK / *times as f32,
            Some(_) => 0.0,
            None if extends_block => 1.0,
            None => offer.likeness.powi(alike),
        };
        offer.worth * by_neighbours * by_repeats
    }

    /// The lines before and after an offer, beyond a few blank ones.
    fn neighbours(&self, index: usize) -> [Option<usize>; 2] {
        const MAX_BLANK_LINES: usize = 2;
        let is_text = |next: &usize| !self.offers[*next].text.trim().is_empty();
        let is_adjacent = |next: &usize| {
            self.offers[*next].number.abs_diff(self.offers[index].number) == next.abs_diff(index) as u64
        };
        let before = (0..index).rev().take(MAX_BLANK_LINES + 1).find(is_text);
        let after = (index + 1..self.offers.len()).take(MAX_BLANK_LINES + 1).find(is_text);
        [before.filter(is_adjacent), after.filter(is_adjacent)]
    }

    fn follows_chosen(&self, index: usize) -> bool {
        index > 0
            && self.chosen.contains_key(&(index - 1))
            && self.offers[index - 1].number + 1 == self.offers[index].number
    }

    fn precedes_chosen(&self, index: usize) -> bool {
        self.chosen.contains_key(&(index + 1))
            && self.offers[index].number + 1 == self.offers[index + 1].number
    }

    fn take(&mut self, index: usize) -> bool {
        let offer = &self.offers[index];
        if let Some(heading) = offer.heading.filter(|heading| !self.chosen.contains_key(heading))
            && !self.take(heading)
        {
            return false;
        }
        if self.chosen.contains_key(&index) {
            return true;
        }
        let run_cost = run_cost(self.format, offer.number);
        let neighbours = usize::from(self.follows_chosen(index)) + usize::from(self.precedes_chosen(index));
        // Alone it opens a run, and between two runs it saves one.
        let Some(room) = (self.room + neighbours * run_cost).checked_sub(run_cost) else { return false };
        let is_important = offer.worth >= weight::IMPORTANT && !offer.is_required;
        let usual = match (is_important, self.long_lines < FULLER_LINES) {
            (true, true) => IMPORTANT_LINE_BYTES,
            (_, true) => LINE_BYTES,
            (_, false) => LATE_LINE_BYTES,
        };
        // In a small budget the first lines must leave something for the next.
        let limit = if self.is_unlimited {
            usize::MAX
        } else if self.chosen.len() < 2 {
            usual.min(room * 2 / 3)
        } else {
            usual
        };
        let text = shown(offer, limit);
        let Some(left) = room.checked_sub(line_cost(self.format, &text)) else { return false };
        self.room = left;
        self.long_lines += usize::from(offer.text.len() > LATE_LINE_BYTES);
        self.chosen.insert(index, text);
        *self.shown_texts.entry(offer.text.trim()).or_default() += 1;
        *self.shown_templates.entry(offer.template).or_default() += 1;
        self.close_gap_around(index);
        true
    }

    /// Blank and short lines between two runs cost less than the heading that they save.
    fn close_gap_around(&mut self, index: usize) {
        let before = self.chosen.range(..index).next_back().map(|(before, _)| (*before, index));
        let after = self.chosen.range(index + 1..).next().map(|(after, _)| (index, *after));
        for (start, end) in before.into_iter().chain(after) {
            self.close_gap(start, end, 0);
        }
    }

    /// Spends what is left on the small holes in blocks.
    fn close_gaps(&mut self) {
        let indexes: Vec<usize> = self.chosen.keys().copied().collect();
        for pair in indexes.windows(2) {
            let is_repeat = |offer: &Offer<'_>| {
                offer.template == self.offers[pair[0]].template && self.offers[pair[0]].repeats > 1
            };
            if !self.offers[pair[0] + 1..pair[1]].iter().take(3).any(is_repeat) {
                self.close_gap(pair[0], pair[1], self.room.min(120));
            }
        }
    }

    fn close_gap(&mut self, start: usize, end: usize, allowance: usize) {
        let gap = &self.offers[start + 1..end];
        let is_whole = self.offers[end].number - self.offers[start].number == (end - start) as u64;
        if gap.is_empty() || gap.len() > 4 || !is_whole {
            return;
        }
        let saved = run_cost(self.format, self.offers[start].number);
        let cost: usize = gap.iter().map(|offer| line_cost(self.format, offer.text)).sum();
        if cost <= saved + allowance {
            self.room = self.room + saved - cost;
            self.chosen.extend((start + 1..end).map(|index| (index, self.offers[index].text.to_owned())));
        }
    }

    fn lengthen_clipped(&mut self) {
        let is_clipped = |(index, text): (&usize, &String)| {
            (!text.starts_with(self.offers[*index].text)).then_some(*index)
        };
        let mut clipped: Vec<usize> = self.chosen.iter().filter_map(is_clipped).collect();
        clipped.sort_by(|a, b| self.offers[*b].worth.total_cmp(&self.offers[*a].worth));
        for index in clipped {
            let room = self.room + line_cost(self.format, &self.chosen[&index]);
            let text = shown(&self.offers[index], (room * 3 / 4).min(1000));
            if text.len() > self.chosen[&index].len() && line_cost(self.format, &text) <= room {
                self.room = room - line_cost(self.format, &text);
                self.chosen.insert(index, text);
            }
        }
    }
}

fn shown(offer: &Offer<'_>, limit: usize) -> String {
    let text = clip_middle(offer.text, limit);
    if offer.repeats > 1 { format!("{text} [1 of {} similar]", offer.repeats) } else { text.into_owned() }
}
