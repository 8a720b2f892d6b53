//! One pass over a log of any size: exact totals, and the lines that a digest could want.

use foldhash::HashMap;

use super::input::Log;
use super::level::{Column, Level};
use super::line::{Analyser, Line, Traits};
use super::relay::relay;
use super::score::for_keeping;
use super::sightings::Sightings;
use super::time::Span;
use super::values::{Spread, Standing, Values};
use super::{stamp, template};
use crate::error::Result;
use crate::text::budget::{clip, clip_middle};
use crate::text::failure::Role;

/// Past either limit the least useful lines are dropped.
const MAX_LINES: usize = 40_000;
const MAX_BYTES: usize = 16_000_000;
/// Once lines were dropped, holding fewer leaves room for the templates of a huge log.
const MAX_LINES_AFTER_DROP: usize = 24_000;
const MAX_LINE_BYTES: usize = 4096;
/// The end stays whole, because only later lines tell whether it mattered.
const RECENT_LINES: usize = 1000;
/// A run gives its result within so many lines of its end.
const CLOSING_LINES: usize = 30;
const MAX_TEMPLATES: usize = 100_000;
/// In the first lines of a template, every value is new.
const NEW_VALUES_AFTER: u32 = 40;
const RECENT_TEMPLATES: usize = 1 << 16;
/// Longer texts are freed, so that reuse cannot make every line take the most room.
const MAX_SPARE_BYTES: usize = 256;
const MAX_SPREADS: usize = 10_000;
/// The start stays whole too, because it tells the shape.
const FIRST_LINES: usize = 400;
const MAX_TEMPLATE_BYTES: usize = 120;
const MAX_TEMPLATE_TEXTS: usize = 20_000;

/// The table of these is the largest thing that a digest holds, so the fields are narrow.
#[derive(Debug, Clone, Default)]
pub struct Template {
    pub count: u32,
    pub first_line: u32,
    pub level: Option<Level>,
    /// Its place among [`Scan::template_texts`], once it repeats.
    pub text: Option<u16>,
    first_values: Values,
    pub spread: Option<Box<Spread>>,
}

#[derive(Debug, Default)]
pub struct Scan {
    pub total: u64,
    /// The lines that were handed over, which a filter makes fewer.
    pub seen: u64,
    /// Every line, if the log is small enough; in order.
    pub lines: Vec<Line>,
    pub is_complete: bool,
    pub templates: HashMap<u64, Template>,
    pub template_texts: Vec<Box<str>>,
    pub families: HashMap<u32, u32>,
    /// Lines that are neither blank nor part of the block before them, and those of them with a time.
    pub entries: u64,
    pub timed_entries: u64,
    pub levels: [u64; Level::ALL.len()],
    pub span: Option<Span>,
    pub has_runner_markers: bool,
    bytes: usize,
    spreads: usize,
    /// Set once there were too many templates to count.
    sightings: Option<Sightings<RECENT_TEMPLATES>>,
    /// The texts of dropped lines, whose memory later lines use again.
    spare_texts: Vec<String>,
}

impl Scan {
    pub fn of(log: &dyn Log) -> Result<Self> {
        Self::watching(log, |_, _| {})
    }

    /// Scans `log`, and shows `watch` each message on the way.
    pub fn watching(log: &dyn Log, mut watch: impl FnMut(&str, &Traits)) -> Result<Self> {
        let mut scan = Self { is_complete: true, ..Self::default() };
        let level_column = Column::find(&log.head()?);
        let (mut analyser, mut for_texts) = (Analyser::new(level_column), Analyser::new(level_column));
        let mut analyse = |text: &str| {
            let traits = analyser.traits(text);
            watch(&text[traits.stamp..], &traits);
            traits
        };
        let mut count = |number: u64, text: &str, traits: Traits| {
            scan.count_entry(text, &traits);
            let earlier_alike = scan.count_template(number, text, &traits, &mut for_texts);
            let (fold, standing) = (traits.template, Standing::Usual);
            scan.keep(
                Line { number, text: String::new(), traits, fold, alike: 1, standing, earlier_alike },
                text,
            );
        };
        scan.total = if log.is_large() {
            relay(|pass_on| log.each_line(&mut |number, text| pass_on(number, text, analyse(text))), count)
        } else {
            log.each_line(&mut |number, text| count(number, text, analyse(text)))
        }?;
        scan.spare_texts = Vec::new();
        scan.settle_folds();
        Ok(scan)
    }

    /// Gives each line its fold, now that it is known which values matter.
    fn settle_folds(&mut self) {
        let mut earlier: HashMap<u64, u32> = HashMap::default();
        for line in &mut self.lines {
            let Some(template) = self.templates.get(&line.traits.template) else { continue };
            line.alike = template.count;
            let Some(spread) = &template.spread else { continue };
            if let Some(fold) = spread.fold_of(&line.traits.values) {
                line.fold = template::hash((line.traits.template, fold.key));
                (line.alike, line.standing) = (fold.lines, fold.standing);
            }
            let earlier = earlier.entry(line.fold).or_default();
            line.earlier_alike = *earlier;
            *earlier += 1;
        }
    }

    pub fn count_family(&self, line: &Line) -> u32 {
        self.families.get(&line.traits.family).copied().unwrap_or(1)
    }

    pub fn ends_in_a_failure(&self) -> bool {
        let states_one = |line: &Line| line.traits.signal.is_stated();
        self.has_runner_markers || self.lines.iter().rev().take(CLOSING_LINES).any(states_one)
    }

    /// A running program's log, as against the output of one build or test run.
    pub fn is_service_log(&self) -> bool {
        let levelled: u64 = self.levels.iter().sum();
        let has_entries = (self.timed_entries * 10 >= self.entries * 7
            && (levelled * 2 >= self.entries || self.templates.len() as u64 * 10 < self.entries))
            || (levelled * 10 >= self.entries * 9 && self.templates.len() as u64 * 10 < self.entries);
        let ends_in_a_result = self.lines.iter().rev().take(CLOSING_LINES).any(|line| {
            line.text.contains("BUILD ")
                || (line.traits.level.is_none()
                    && matches!(line.traits.signal.role, Role::Tally | Role::Verdict))
        });
        self.entries >= 20 && has_entries && !self.has_runner_markers && !ends_in_a_result
    }

    fn count_entry(&mut self, text: &str, traits: &Traits) {
        self.has_runner_markers |=
            matches!(traits.signal.role, Role::StepFailed | Role::StepBoundary | Role::Epilogue);
        if let Some(level) = traits.level {
            self.levels[level as usize] += 1;
        }
        if traits.is_blank || (traits.continues && traits.level.is_none()) {
            return;
        }
        self.entries += 1;
        if let Some(time) = stamp::time(text) {
            self.timed_entries += 1;
            Span::widen(&mut self.span, time);
        }
    }

    fn count_template(&mut self, number: u64, text: &str, traits: &Traits, analyser: &mut Analyser) -> u32 {
        if self.templates.len() >= MAX_TEMPLATES {
            self.templates.retain(|_, template| template.count > 2);
            self.families.retain(|_, count| *count > 2);
            if self.templates.len() >= MAX_TEMPLATES / 2 {
                self.templates.retain(|_, template| template.text.is_some());
                self.families.clear();
            }
            self.sightings.get_or_insert_with(Sightings::new);
            self.spreads = self.templates.values().filter(|template| template.spread.is_some()).count();
        }
        // A table that grows is held twice for a moment, so its last growth comes while it is small.
        if self.templates.len() == MAX_TEMPLATES / 4 && self.sightings.is_none() {
            self.templates.reserve(MAX_TEMPLATES - self.templates.len());
        }
        let mut is_new =
            |hash: u64| self.sightings.as_mut().is_some_and(|sightings| !sightings.is_repeat(hash));
        if !is_new(template::hash(traits.family)) || self.families.contains_key(&traits.family) {
            let family = self.families.entry(traits.family).or_default();
            *family = family.saturating_add(1);
        }
        // What states a failure is always counted, since its count is shown.
        if !traits.signal.is_stated()
            && is_new(traits.template)
            && !self.templates.contains_key(&traits.template)
        {
            return 0;
        }
        let first = || Template {
            first_line: number.try_into().unwrap_or(u32::MAX),
            level: traits.level,
            first_values: traits.values,
            ..Template::default()
        };
        let template = self.templates.entry(traits.template).or_insert_with(first);
        template.count = template.count.saturating_add(1);
        let is_entry = !traits.is_blank && (!traits.continues || traits.level.is_some());
        if template.count == 4 && is_entry && self.template_texts.len() < MAX_TEMPLATE_TEXTS {
            analyser.traits(text);
            template.text = self.template_texts.len().try_into().ok();
            let text = String::from_utf8_lossy(analyser.template_text());
            self.template_texts.push(clip(&text, MAX_TEMPLATE_BYTES).into());
        }
        if template.count == 2 && !traits.values.is_empty() && self.spreads < MAX_SPREADS {
            template.spread = Some(Box::new(Spread::of_first(&template.first_values)));
            self.spreads += 1;
        }
        // Until the folds are settled, a line with a new value must count as new, or it could be dropped.
        match &mut template.spread {
            Some(spread) => spread
                .add(&traits.values)
                .max(u32::from(template.count <= NEW_VALUES_AFTER) * (template.count - 1)),
            None => template.count - 1,
        }
    }

    fn keep(&mut self, mut line: Line, text: &str) {
        line.text = self.spare_texts.pop().unwrap_or_default();
        line.text.clear();
        line.text += &clip_middle(text, MAX_LINE_BYTES);
        self.is_complete &= line.text.len() == text.len();
        if let Some(start) = self.lines.last_mut().filter(|last| last.number == line.number) {
            start.text = clip_middle(&format!("{}…{}", start.text, line.text), MAX_LINE_BYTES).into_owned();
            return;
        }
        self.seen += 1;
        self.bytes += line.text.len();
        self.lines.push(line);
        let has_dropped = self.seen > self.lines.len() as u64;
        if self.lines.len() >= if has_dropped { MAX_LINES_AFTER_DROP } else { MAX_LINES }
            || self.bytes >= MAX_BYTES
        {
            self.drop_least_useful();
        }
    }

    /// Keeps the start, the end and the best of the rest.
    fn drop_least_useful(&mut self) {
        self.is_complete = false;
        let worth = for_keeping(&self.lines);
        let mut order: Vec<usize> = (0..self.lines.len()).collect();
        let kept = (self.lines.len() / 4).min(MAX_LINES / 8);
        order.select_nth_unstable_by(kept, |a, b| worth[*b].total_cmp(&worth[*a]).then(a.cmp(b)));
        let recent = self.lines.len() - RECENT_LINES.min(self.lines.len() / 4);
        let first = FIRST_LINES.min(self.lines.len() / 8);
        let mut stays: Vec<bool> =
            (0..self.lines.len()).map(|index| index < first || index >= recent).collect();
        for index in &order[..kept] {
            stays[*index] = true;
        }
        let mut stays = stays.into_iter();
        let dropped = self.lines.extract_if(.., |_| !stays.next().unwrap_or(true)).map(|line| line.text);
        self.spare_texts.extend(dropped.filter(|text| text.capacity() <= MAX_SPARE_BYTES));
        self.spare_texts.truncate(MAX_LINES_AFTER_DROP - self.lines.len());
        self.spare_texts.shrink_to(MAX_LINES_AFTER_DROP);
        self.lines.shrink_to(MAX_LINES_AFTER_DROP);
        self.bytes = self.lines.iter().map(|line| line.text.len()).sum();
    }
}
