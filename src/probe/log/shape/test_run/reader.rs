//! Follows a runner's marks through a log, one line at a time.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::outcomes::{MAX_TESTS, Outcomes, Test, key};
use super::report::{Draft, Report};
use super::runners::{Mark, Runner};
use crate::probe::log::shape::pattern::first_match;
use crate::probe::log::template::hash;
use crate::probe::log::view::Quote;
use crate::text::budget::clip_middle;

const MAX_PASSED: usize = 1_000_000;
const MAX_TALLIES: usize = 5000;
const MAX_RUNNING: usize = 64;
const MAX_STRAY_LINES: usize = 7;
const MAX_NAME_BYTES: usize = 300;

/// What the next line is expected to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Expecting {
    Anything,
    FailedName,
    RestOfName,
    Name,
}

/// The report that is being read.
struct OpenReport {
    draft: Draft,
    mark: Mark,
    /// The tests named just before, which share it.
    sharers: Vec<String>,
}

pub struct Reader {
    runner: &'static Runner,
    found: Outcomes,
    expecting: Expecting,
    has_sections: bool,
    is_in_section: bool,
    banner_width: Option<usize>,
    open: Option<OpenReport>,
    /// The output of tests that have begun, the one that is printing last.
    running: Vec<Draft>,
    is_printing: bool,
    /// The suite's latest lines outside any test, if the runner has a [`Mark::FailedSuiteEnd`].
    stray: Option<VecDeque<Quote>>,
    blank_lines: u8,
    last_line: u64,
    suite: String,
    /// Of the suite in hand, whose name may come only at its end.
    failed: Vec<Test>,
    passed: Vec<u64>,
    is_unfinished: bool,
    unnamed_suites: usize,
    /// Tests that only a [`Mark::Detail`] has named.
    detailed: Vec<Test>,
    /// The reasons that follow a name on its line, for a run that prints no reports.
    in_one_line: Outcomes,
    namesakes: HashMap<u64, u32>,
    seen_tests: HashSet<u64>,
    seen_reports: HashSet<u64>,
}

impl Reader {
    pub fn new(runner: &'static Runner) -> Self {
        Self {
            runner,
            found: Outcomes { runners: vec![runner.name], ..Outcomes::default() },
            expecting: Expecting::Anything,
            has_sections: runner
                .marks
                .iter()
                .any(|(_, mark)| matches!(mark, Mark::Open | Mark::OpenWithTally)),
            is_in_section: false,
            banner_width: None,
            open: None,
            running: Vec::new(),
            is_printing: false,
            stray: runner.marks.iter().any(|(_, mark)| *mark == Mark::FailedSuiteEnd).then(VecDeque::new),
            blank_lines: 0,
            last_line: 0,
            suite: String::new(),
            failed: Vec::new(),
            passed: Vec::new(),
            is_unfinished: false,
            unnamed_suites: 0,
            detailed: Vec::new(),
            in_one_line: Outcomes::default(),
            namesakes: HashMap::default(),
            seen_tests: HashSet::default(),
            seen_reports: HashSet::default(),
        }
    }

    /// A line of the log that wraps the runner's next line, or none.
    pub fn wrapped_line(&mut self, number: u64, text: Option<&str>) {
        if let Some(text) = text {
            self.last_line = number - 1;
            self.line(number, text);
        }
        self.found.explain(number);
    }

    pub fn line(&mut self, number: u64, text: &str) {
        if number != self.last_line + 1 {
            self.close();
        }
        self.last_line = number;
        let text = text.trim_end();
        if text.is_empty() {
            self.blank_lines = self.blank_lines.saturating_add(1);
            self.expecting = Expecting::Anything;
            return;
        }
        let blank_lines = std::mem::take(&mut self.blank_lines);
        let quote = || Quote { blank_lines_before: blank_lines, ..Quote::new(number, text) };
        if self.continues_name(text) {
            self.found.explain(number);
            if let Some(open) = &mut self.open {
                open.draft.heading.push(number);
                open.draft.push(quote());
            }
            return;
        }
        let is_report = |mark: Mark| matches!(mark, Mark::Report | Mark::LongReport | Mark::Detail);
        let is_outside = self.has_sections && !self.is_in_section;
        let is_foreign =
            |mark: Mark| (is_outside && is_report(mark)) || self.is_printed_by_a_test(mark, text);
        match first_match(self.runner.marks, text).filter(|(mark, _)| !is_foreign(*mark)) {
            Some((mark, name)) => {
                self.found.explain(number);
                self.mark(mark, &clip_middle(name.trim(), MAX_NAME_BYTES), quote());
            }
            None if self.is_past_report(text) => self.close(),
            None => {
                if let Some(open) = &mut self.open {
                    open.draft.push(quote());
                    self.found.explain(number);
                } else if self.is_printing
                    && let Some(test) = self.running.last_mut()
                {
                    test.push(quote());
                } else if let Some(stray) = &mut self.stray {
                    if stray.len() == MAX_STRAY_LINES {
                        stray.pop_front();
                    }
                    stray.push_back(quote());
                }
            }
        }
    }

    /// Among pytest's reports no verdict is its own, and nor is a banner narrower than the one that opened them.
    fn is_printed_by_a_test(&self, mark: Mark, text: &str) -> bool {
        let Some(width) = self.banner_width.filter(|_| self.is_in_section) else { return false };
        matches!(mark, Mark::Failed | Mark::Passed) || (text.starts_with('=') && text.len() + 1 < width)
    }

    fn is_past_report(&self, text: &str) -> bool {
        self.runner.indents_reports
            && !text.starts_with([' ', '\t'])
            && self.open.as_ref().is_some_and(|open| open.mark == Mark::Report && open.draft.is_indented())
    }

    /// Takes `text` as a name, or a part of one, if the line before promised that.
    fn continues_name(&mut self, text: &str) -> bool {
        let name = clip_middle(text.trim(), MAX_NAME_BYTES);
        match (self.expecting, &mut self.open) {
            (Expecting::FailedName, _) if text.starts_with("    ") => self.fail(&name),
            (Expecting::RestOfName, Some(open)) if open.draft.name.len() < MAX_NAME_BYTES => {
                open.draft.name = format!("{} {}", open.draft.name, name.trim_end_matches(':'));
                if name.ends_with(':') {
                    self.expecting = Expecting::Anything;
                }
            }
            (Expecting::Name, Some(open)) => {
                let name = name.trim_end_matches(':');
                name.rsplit_once(" [").map_or(name, |(name, _)| name).clone_into(&mut open.draft.name);
                self.expecting = Expecting::Anything;
            }
            _ => {
                self.expecting = Expecting::Anything;
                return false;
            }
        }
        true
    }

    fn mark(&mut self, mark: Mark, name: &str, line: Quote) {
        let mut sharers = Vec::new();
        match (mark, &mut self.open) {
            (Mark::NextTrace, Some(open)) if open.draft.has_own_frame() => {}
            (Mark::Noise | Mark::NextTrace, _) => return,
            (Mark::Group, _) => self.open = None,
            (Mark::Crash, Some(open)) => {
                self.is_unfinished = true;
                return open.draft.push(line);
            }
            (Mark::SharedReport, Some(open)) if !open.draft.has_body() => {
                sharers = std::mem::take(&mut open.sharers);
                sharers.push(open.draft.name.clone());
            }
            _ => {}
        }
        self.close();
        self.is_printing = mark == Mark::Begin;
        match mark {
            Mark::Sign | Mark::End | Mark::Group | Mark::Noise | Mark::NextTrace => {}
            Mark::Open => {
                self.is_in_section = true;
                self.banner_width = line.text.starts_with('=').then_some(line.text.len());
            }
            Mark::OpenWithTally => {
                self.is_in_section = true;
                self.tally(line);
            }
            Mark::Close => self.is_in_section = false,
            Mark::Stopped => self.is_unfinished = true,
            Mark::Tally => {
                self.is_in_section = false;
                self.tally(line);
            }
            Mark::Suite => {
                self.end_suite();
                self.namesakes.clear();
                self.suite = suite_name(name).to_owned();
            }
            Mark::SuiteEnd | Mark::FailedSuiteEnd | Mark::BrokenSuiteEnd => {
                let stray = self.stray.as_mut().map(std::mem::take).unwrap_or_default();
                if mark == Mark::FailedSuiteEnd && self.failed.is_empty() && !self.is_unfinished {
                    self.report_exit(name, stray.into());
                }
                self.is_unfinished |= mark == Mark::BrokenSuiteEnd;
                if !name.is_empty() {
                    name.clone_into(&mut self.suite);
                } else if self.suite.is_empty() {
                    self.unnamed_suites += 1;
                    self.suite = format!("suite {}", self.unnamed_suites);
                }
                self.end_suite();
                self.seen_reports.clear();
                self.running.clear();
                self.tally(line);
            }
            Mark::Begin => {
                let draft = self.take_output(name);
                if self.running.len() == MAX_RUNNING {
                    // Parallel tests all begin before any prints.
                    let silent = self.running.iter().position(|test| test.lines.is_empty());
                    self.running.remove(silent.unwrap_or(0));
                }
                self.running.push(draft);
            }
            Mark::Passed => {
                // Whatever a test that passed has printed is no failure.
                for printed in self.take_output(name).lines {
                    self.found.explain(printed.number);
                }
                if self.passed.len() + self.found.passed.len() < MAX_PASSED {
                    let name = self.numbered(name);
                    self.passed.push(hash(name));
                }
            }
            Mark::FailedList => self.expecting = Expecting::FailedName,
            Mark::Failed => {
                if line.text.contains(&format!("{name} - ")) {
                    let draft =
                        Draft { name: name.to_owned(), heading: Vec::new(), lines: vec![line.clone()] };
                    self.in_one_line.add_report(vec![name.to_owned()], Report::of(draft, self.runner));
                }
                self.start(Mark::Report, name, line, sharers);
                self.close();
            }
            Mark::Crash => {
                self.is_unfinished = true;
                let mut draft = Draft { name: "the process".to_owned(), ..Draft::default() };
                draft.push(line);
                self.open = Some(OpenReport { draft, mark, sharers });
            }
            Mark::Report
            | Mark::SharedReport
            | Mark::LongReport
            | Mark::NamelessReport
            | Mark::Detail
            | Mark::Broken => {
                self.start(mark, name, line, sharers);
            }
        }
    }

    fn start(&mut self, mark: Mark, name: &str, line: Quote, sharers: Vec<String>) {
        self.is_unfinished |= mark == Mark::Broken;
        self.expecting = match mark {
            Mark::LongReport if !name.ends_with(':') => Expecting::RestOfName,
            Mark::NamelessReport => Expecting::Name,
            _ => Expecting::Anything,
        };
        let mut draft = self.take_output(name.trim_end_matches(':'));
        for earlier in &draft.lines {
            self.found.explain(earlier.number);
        }
        draft.heading.push(line.number);
        draft.push(line);
        self.open = Some(OpenReport { draft, mark, sharers });
    }

    /// The process of `suite` ended by itself: in the test that had begun last, or else outside any.
    fn report_exit(&mut self, suite: &str, stray: Vec<Quote>) {
        self.is_unfinished = true;
        let outside = Draft { name: suite.to_owned(), heading: Vec::new(), lines: stray };
        let draft = self.running.pop().filter(Draft::has_body).unwrap_or(outside);
        if draft.has_body() {
            draft.lines.iter().for_each(|line| self.found.explain(line.number));
            self.found.add_report(vec![draft.name.clone()], Report::of(draft, self.runner));
        }
    }

    fn take_output(&mut self, name: &str) -> Draft {
        match self.running.iter().rposition(|test| test.name == name) {
            Some(at) => self.running.remove(at),
            None => Draft { name: name.to_owned(), ..Draft::default() },
        }
    }

    fn close(&mut self) {
        let Some(OpenReport { mut draft, mark, mut sharers }) = self.open.take() else { return };
        if !matches!(mark, Mark::Detail | Mark::Broken | Mark::Crash) {
            draft.name = self.numbered(&draft.name);
        }
        match mark {
            Mark::Broken | Mark::Crash => {}
            Mark::Detail if self.detailed.len() < MAX_TESTS => {
                self.detailed.push(Test { suite: self.suite.clone(), name: draft.name.clone() });
            }
            Mark::Detail => {}
            _ => self.fail(&draft.name),
        }
        // Many runners print each report again at the end.
        let is_new = |seen: &mut HashSet<u64>| {
            mark == Mark::Detail
                || seen.len() >= MAX_TESTS
                || seen.insert(key(&self.suite, hash(&draft.name)))
        };
        if draft.has_body() && is_new(&mut self.seen_reports) {
            sharers.insert(0, draft.name.clone());
            self.found.add_report(sharers, Report::of(draft, self.runner));
        }
    }

    /// `name`, or `name (2)` for the second test that has it.
    fn numbered(&mut self, name: &str) -> String {
        if !self.runner.has_namesakes || self.namesakes.len() >= MAX_PASSED {
            return name.to_owned();
        }
        let count = self.namesakes.entry(hash(name)).or_default();
        *count += 1;
        if *count == 1 { name.to_owned() } else { format!("{name} ({count})") }
    }

    fn fail(&mut self, name: &str) {
        if self.failed.len() < 2 * MAX_TESTS {
            self.failed.push(Test { suite: String::new(), name: name.to_owned() });
        } else {
            self.found.unlisted += 1;
        }
    }

    fn end_suite(&mut self) {
        let suite = std::mem::take(&mut self.suite);
        for test in std::mem::take(&mut self.failed) {
            let test = Test { suite: suite.clone(), ..test };
            if self.seen_tests.len() >= MAX_PASSED || self.seen_tests.insert(test.key()) {
                self.found.add_failed(test);
            }
        }
        self.found.passed.extend(self.passed.drain(..).map(|name| key(&suite, name)));
        if std::mem::take(&mut self.is_unfinished) && self.found.unfinished.len() < MAX_TESTS {
            self.found.unfinished.insert(suite.clone());
        }
        if !suite.is_empty() && self.runner.names_every_suite && self.found.suites.len() < MAX_TESTS {
            self.found.suites.insert(suite);
        }
    }

    fn tally(&mut self, line: Quote) {
        if self.found.tallies.len() == MAX_TALLIES {
            self.found.tallies.pop();
        }
        self.found.tallies.push(line);
    }

    pub fn finish(mut self) -> Outcomes {
        self.close();
        self.end_suite();
        if self.found.reasons.is_empty() {
            (self.found.reasons, self.found.other_reports) =
                (self.in_one_line.reasons, self.in_one_line.other_reports);
        }
        if self.found.failed.is_empty() {
            self.found.failed = self.detailed;
        }
        if self.runner.has_namesakes {
            self.found.drop_namesakes_beyond_tally();
        }
        self.found
    }
}

/// Cargo's binaries end in a hash that changes with the build's settings.
fn suite_name(name: &str) -> &str {
    let Some(binary) = name.strip_prefix(['/', '\\']) else { return name };
    binary.rsplit_once('-').map_or(name, |(stem, _)| stem)
}
