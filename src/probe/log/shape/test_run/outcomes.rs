//! Which tests failed and why.

use foldhash::{HashMap, HashSet};

use super::report::Report;
use crate::probe::log::shape::pattern::capture;
use crate::probe::log::template::hash;
use crate::probe::log::view::Quote;

/// Past these, tests and reasons are counted and not kept.
pub const MAX_TESTS: usize = 50_000;
const MAX_REASONS: usize = 100;
const MAX_EXPLAINED: usize = 200_000;
const NAMES_FOR_A_REASON: usize = 4;

#[derive(Debug, Clone)]
pub struct Test {
    /// The file, binary or package, where the runner keeps it out of the name.
    pub suite: String,
    pub name: String,
}

impl Test {
    pub fn key(&self) -> u64 {
        key(&self.suite, hash(&self.name))
    }
}

pub fn key(suite: &str, name: u64) -> u64 {
    hash((suite, name))
}

#[derive(Debug)]
pub struct Reason {
    /// That of the first test with it.
    pub report: Report,
    pub tests: u64,
    /// The first few.
    pub names: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Outcomes {
    pub runners: Vec<&'static str>,
    pub failed: Vec<Test>,
    /// Failed tests beyond those that are kept.
    pub unlisted: u64,
    pub reasons: Vec<Reason>,
    /// Reports whose reasons are not kept.
    pub other_reports: u64,
    pub tallies: Vec<Quote>,
    /// The suites in which some tests never ran: a file did not load, the process died, or the runner gave up.
    /// An empty name stands for all.
    pub unfinished: HashSet<String>,
    /// By [`Test::key`], if the runner names them.
    pub passed: HashSet<u64>,
    /// The suites that ran, if the runner names them.
    pub suites: HashSet<String>,
    /// The lines that were a runner's marks or reports, as ranges.
    pub(super) explained: Vec<(u64, u64)>,
}

impl Outcomes {
    pub(super) fn merged(of_each_runner: impl Iterator<Item = Self>) -> Self {
        let mut all = Self::default();
        for found in of_each_runner {
            all.runners.extend(found.runners);
            all.failed.extend(found.failed);
            all.unlisted += found.unlisted;
            all.reasons.extend(found.reasons);
            all.other_reports += found.other_reports;
            all.tallies.extend(found.tallies);
            all.unfinished.extend(found.unfinished);
            all.passed.extend(found.passed);
            all.suites.extend(found.suites);
            all.explained.extend(found.explained);
        }
        all.runners.dedup();
        all.reasons.sort_by_key(|reason| reason.report.lines.first().map(|(_, line)| line.number));
        all.tallies.sort_by_key(|tally| tally.number);
        all.tallies.dedup_by_key(|tally| tally.number);
        all.explained.sort_unstable();
        all.explained.dedup_by(|next, range| {
            let overlaps = next.0 <= range.1;
            if overlaps {
                range.1 = range.1.max(next.1);
            }
            overlaps
        });
        all
    }

    pub fn has_failure(&self) -> bool {
        !self.failed.is_empty() || !self.reasons.is_empty()
    }

    pub fn explains(&self, line: u64) -> bool {
        let after = self.explained.partition_point(|(first, _)| *first <= line);
        after > 0 && self.explained[after - 1].1 >= line
    }

    /// Whether this run, in which `test` did not fail, got as far as running it.
    pub fn has_reached(&self, test: &Test) -> bool {
        if !self.passed.is_empty() {
            return self.passed.contains(&test.key());
        }
        let has_suite = self.suites.is_empty() || self.suites.contains(&test.suite);
        let is_finished = !self.unfinished.contains("") && !self.unfinished.contains(&test.suite);
        !self.tallies.is_empty() && is_finished && has_suite
    }

    /// How many tests the tallies count as neither passed nor failed.
    pub fn skipped(&self) -> u64 {
        let is_skip =
            |part: &&str| ["kipped", "xfailed", "ignored", "pending"].iter().any(|it| part.contains(it));
        let parts = self.tallies.iter().flat_map(|tally| tally.text.split([',', ';', '|'])).filter(is_skip);
        let count =
            |part: &str| part.split(|c: char| !c.is_ascii_digit()).find_map(|word| word.parse::<u32>().ok());
        parts.filter_map(count).map(u64::from).sum()
    }

    /// The names of `tests`, each with its suite where another has the same name.
    pub fn names(tests: &[Test]) -> Vec<String> {
        let mut uses: HashMap<&str, u32> = HashMap::default();
        for test in tests {
            *uses.entry(&test.name).or_default() += 1;
        }
        let name = |test: &Test| match uses[test.name.as_str()] > 1 && !test.suite.is_empty() {
            true => format!("{} in {}", test.name, test.suite.rsplit('/').next().unwrap_or_default()),
            false => test.name.clone(),
        };
        tests.iter().map(name).collect()
    }

    /// A test with two errors is reported twice, and only the runner's count tells that from two tests of one name.
    pub(super) fn drop_namesakes_beyond_tally(&mut self) {
        let counts = self
            .tallies
            .iter()
            .filter_map(|tally| capture("*{%d} failed*", &tally.text)?.parse::<u32>().ok());
        let Some(count) = counts.map(|count| count as usize).reduce(|sum, count| sum + count) else { return };
        let names: HashSet<String> = self.failed.iter().map(|test| test.name.clone()).collect();
        let mut excess = self.failed.len().saturating_sub(count);
        self.failed.retain(|test| {
            let is_dropped =
                excess > 0 && capture("{*} (%d)", &test.name).is_some_and(|name| names.contains(name));
            excess -= usize::from(is_dropped);
            !is_dropped
        });
    }

    pub(super) fn explain(&mut self, line: u64) {
        let explained = &mut self.explained;
        let is_full = explained.len() >= MAX_EXPLAINED;
        match explained.last_mut() {
            Some((_, last)) if line > *last && (line <= *last + 2 || is_full) => *last = line,
            _ if is_full => {}
            _ => explained.push((line, line)),
        }
    }

    pub(super) fn add_failed(&mut self, test: Test) {
        if self.failed.len() < MAX_TESTS {
            self.failed.push(test);
        } else {
            self.unlisted += 1;
        }
    }

    pub(super) fn add_report(&mut self, names: Vec<String>, report: Report) {
        let tests = names.len() as u64;
        if let Some(known) = self.reasons.iter_mut().find(|known| known.report.reason == report.reason) {
            known.tests += tests;
            known.names.extend(names.into_iter().take(NAMES_FOR_A_REASON - known.names.len()));
        } else if self.reasons.len() < MAX_REASONS {
            let names = names.into_iter().take(NAMES_FOR_A_REASON).collect();
            self.reasons.push(Reason { report, tests, names });
        } else {
            self.other_reports += tests;
        }
    }
}
