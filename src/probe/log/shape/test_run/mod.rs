//! A test run: the tally, the failed tests by name, and each distinct reason once.

mod go_events;
mod junit;
mod outcomes;
mod reader;
mod readers;
mod report;
mod runners;

use std::fmt::Write;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

pub use self::outcomes::Outcomes;
use self::outcomes::Reason;
use super::pattern::matches_any;
use super::subject::{Parsed, Shaped, Subject};
use crate::answer::Format;
use crate::probe::log::scan::Scan;
use crate::probe::log::view::{Quote, View, most_that_fit};
use crate::probe::log::weights as weight;
use crate::text::budget::{Budget, clip};
use crate::text::failure::{self, Role, Strength};
use crate::text::terminal::flatten;
use crate::text::units;

/// More tallies than this are added up.
const MAX_TALLIES: usize = 4;
/// Later failures often follow from these, and their short forms are enough to tell.
const MAX_WHOLE_REPORTS: usize = 3;
const CLOSING_LINES: u64 = 8;
const MAX_EARLIER_ERRORS: usize = 3;
const MAX_PUT_FIRST: usize = 20;
const MAX_WARNINGS: usize = 8;
const MAX_SHARER_BYTES: usize = 60;
/// As coverage.py, cargo-llvm-cov and Istanbul print them.
const COVERAGE_TOTALS: &[&str] = &["TOTAL *%d%*", "All files *|*"];

pub fn recognise(subject: &Subject<'_>) -> bool {
    is_xml(subject) || (!subject.is_ci_job() && tells_the_result(&Outcomes::sampled(subject.scan), subject))
}

fn is_xml(subject: &Subject<'_>) -> bool {
    subject.sample().next().is_some_and(|first| first.starts_with('<'))
        && subject.sample().take(4).any(|line| line.contains("<testsuite"))
}

/// A run whose tests passed may still have failed, in a build or a check that only the plain digest would find.
fn tells_the_result(outcomes: &Outcomes, subject: &Subject<'_>) -> bool {
    if outcomes.has_failure() {
        return true;
    }
    let Some(last) = outcomes.tallies.last() else { return false };
    let counts_failures = outcomes.tallies.iter().any(reports_failure);
    let fails_later =
        subject.scan.lines.iter().any(|line| line.number > last.number && line.traits.signal.is_stated());
    !counts_failures && !subject.origin.has_failed().unwrap_or(fails_later)
}

fn reports_failure(tally: &Quote) -> bool {
    failure::signal(&tally.text).is_stated()
}

pub fn read(subject: &Subject<'_>) -> Parsed {
    if is_xml(subject) {
        let Some(outcomes) = junit::read(subject.log)? else { return Ok(None) };
        return Ok(Some(Box::new(TestRun::new(outcomes, Vec::new(), 0, false))));
    }
    let outcomes = Outcomes::read(subject.log, subject.scan)?;
    if !tells_the_result(&outcomes, subject) {
        return Ok(None);
    }
    let mut others = if outcomes.has_failure() {
        // What tests log on their way is no failure, but a crash is, and so is whatever follows them.
        let end = outcomes.tallies.last().map_or(0, |tally| tally.number);
        subject.other_failures(|line| {
            let is_crash = line.traits.signal.strength == Strength::Certain && line.traits.stamp == 0;
            (is_crash || line.number > end) && !outcomes.explains(line.number)
        })
    } else {
        warnings(subject)
    };
    let earlier = earlier_errors(subject.scan, &outcomes);
    others.retain(|other| earlier.iter().take(MAX_EARLIER_ERRORS).all(|it| it.number != other.number));
    others.splice(..0, earlier.iter().take(MAX_EARLIER_ERRORS).cloned());
    // A runner closes with a few lines of its own after its tally.
    let is_new = |last: &Quote| {
        let follows_tally =
            outcomes.tallies.last().is_some_and(|tally| last.number <= tally.number + CLOSING_LINES);
        !follows_tally && !outcomes.explains(last.number) && others.iter().all(|it| it.number != last.number)
    };
    let last = subject.last_line().filter(is_new);
    others.extend(last);
    Ok(Some(Box::new(TestRun::new(outcomes, others, earlier.len(), true))))
}

/// What a compiler or a linter reported before the tests began.
fn earlier_errors(scan: &Scan, outcomes: &Outcomes) -> Vec<Quote> {
    let marks = outcomes.explained.first().map(|(first, _)| *first);
    let start =
        marks.into_iter().chain(outcomes.tallies.first().map(|tally| tally.number)).min().unwrap_or(0);
    let firsts: HashSet<u64> = super::errors(scan).iter().map(|(_, lines)| *lines.start()).collect();
    let lines = scan.lines.iter().filter(|line| line.number < start && firsts.contains(&line.number));
    lines.map(|line| Quote::new(line.number, &line.text)).collect()
}

fn warnings(subject: &Subject<'_>) -> Vec<Quote> {
    let end = subject.later_diff().unwrap_or(u64::MAX);
    let warnings = subject.scan.lines.iter().take_while(|line| line.number < end).filter(|line| {
        (line.traits.signal.role == Role::Warning && line.earlier_alike == 0)
            || matches_any(COVERAGE_TOTALS, line.bare())
    });
    warnings.take(MAX_WARNINGS).map(|line| Quote::new(line.number, &line.text)).collect()
}

/// What the lines of test reports are worth in the digest of a longer run, by their numbers.
pub fn report_worth(scan: &Scan) -> HashMap<u64, f32> {
    let outcomes = Outcomes::sampled(scan);
    let mut worth = HashMap::default();
    for (rank, reason) in outcomes.reasons.iter().enumerate() {
        let by_rank = weight::of_report(rank);
        for line in reason.report.whole().into_iter().take(weight::REPORT_LINES) {
            worth.insert(line.number, weight::REPORT_DETAIL * by_rank);
        }
        for line in reason.report.short() {
            worth.insert(line.number, weight::REPORT_REASON * by_rank);
        }
    }
    worth
}

struct TestRun {
    outcomes: Outcomes,
    /// Of the failed tests: one of each function first, then its other parameters.
    names: Vec<String>,
    /// Warnings and coverage of a run that passed, other failures of one that did not, and the last line.
    others: Vec<Quote>,
    earlier_errors: usize,
    /// Whether its reports are lines of the log, which those in XML are not.
    has_lines: bool,
}

/// How much of a run is shown.
#[derive(Clone, Copy, Default)]
struct Extent {
    names: usize,
    reasons: usize,
    /// How many of those reasons have their whole reports.
    whole: usize,
    others: usize,
}

#[derive(Serialize)]
struct Details<'a> {
    runners: &'a [&'static str],
    tally: String,
    failed_count: u64,
    failed: &'a [String],
    reason_count: usize,
    reasons: Vec<ReasonJson<'a>>,
}

#[derive(Serialize)]
struct ReasonJson<'a> {
    test: Option<&'a String>,
    count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

impl TestRun {
    fn new(mut outcomes: Outcomes, others: Vec<Quote>, earlier_errors: usize, has_lines: bool) -> Self {
        let mut names = Outcomes::names(&outcomes.failed);
        let mut functions = HashSet::default();
        names.sort_by_cached_key(|name| {
            let function =
                name.split('[').next().unwrap_or(name).trim_end_matches(|c: char| c.is_ascii_digit());
            !functions.insert(function.to_owned())
        });
        let mut kinds = HashSet::default();
        outcomes.reasons.sort_by_cached_key(|reason| !kinds.insert(reason.report.likeness));
        Self { outcomes, names, others, earlier_errors, has_lines }
    }

    /// The runner's own summary; of many suites, their sum.
    fn tally(&self) -> String {
        let tallies = &self.outcomes.tallies;
        if tallies.is_empty() {
            return "the runner printed no summary".to_owned();
        }
        let count = |tally: &Quote, word: &str| {
            tally.text.split_once(word)?.0.rsplit(' ').next()?.parse::<u64>().ok()
        };
        if tallies.len() > 1 && tallies.iter().all(|tally| count(tally, " passed").is_some()) {
            let mut sums = Vec::new();
            for (word, name) in [
                (" failed", "failed"),
                (" error", "in error"),
                (" passed", "passed"),
                (" ignored", "ignored"),
                (" skipped", "skipped"),
            ] {
                if let sum @ 1.. = tallies.iter().filter_map(|tally| count(tally, word)).sum::<u64>() {
                    sums.push(format!("{sum} {name}"));
                }
            }
            let sums = if sums.is_empty() { "no tests".to_owned() } else { sums.join(", ") };
            return format!("{sums} in {} suites", tallies.len());
        }
        let plain = |tally: &Quote| flatten(tally.text.trim_matches(['=', ' ']));
        if tallies.len() <= MAX_TALLIES {
            return tallies.iter().map(plain).collect::<Vec<_>>().join("; ");
        }
        let failing: Vec<String> = tallies.iter().filter(|tally| reports_failure(tally)).map(plain).collect();
        let mut text = format!("{} summaries, {} with failures", tallies.len(), failing.len());
        for tally in failing.iter().take(MAX_TALLIES) {
            let _ = write!(text, "; {tally}");
        }
        text + if failing.len() > MAX_TALLIES { "; …" } else { "" }
    }

    fn render(&self, extent: Extent, tally: &str) -> View {
        let Outcomes { runners, reasons, unlisted, other_reports, unfinished, .. } = &self.outcomes;
        let mut view = View::default();
        let partial = if unfinished.is_empty() { "" } else { "; some tests did not run" };
        let _ = writeln!(view.summary, "tests ({}): {tally}{partial}", runners.join(", "));
        if self.earlier_errors > 0 {
            let errors = units::count(self.earlier_errors, "error");
            let _ =
                writeln!(view.summary, "before the tests: at least {errors}; --shape diagnostics lists them");
        }
        let failed_count = self.names.len() as u64 + unlisted;
        let names = &self.names[..extent.names];
        if failed_count > 0 {
            let _ = writeln!(view.summary, "failed: {}", listed(names, failed_count));
        }
        if extent.reasons < reasons.len() || *other_reports > 0 {
            let over = if *other_reports > 0 { "over " } else { "" };
            let _ = writeln!(
                view.summary,
                "{} of {over}{} shown",
                extent.reasons,
                units::count(reasons.len(), "distinct reason")
            );
        }
        let mut described = Vec::new();
        for (index, reason) in reasons.iter().take(extent.reasons).enumerate() {
            let lines = if index < extent.whole { reason.report.whole() } else { reason.report.short() };
            let (mut line, mut text) = (None, None);
            if self.has_lines {
                view.add_quotes(&title(reason), None, &lines);
                line = lines.first().map(|first| first.number);
            } else {
                let joined = lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n");
                let _ = writeln!(view.sections, "[{}]\n{joined}", listed(&reason.names, reason.tests));
                text = Some(joined);
            }
            described.push(ReasonJson { test: reason.names.first(), count: reason.tests, line, text });
        }
        for other in &self.others[..extent.others] {
            view.add_quotes("", None, &[other]);
        }
        view.add_details(&Details {
            runners,
            tally: tally.to_owned(),
            failed_count,
            failed: names,
            reason_count: reasons.len(),
            reasons: described,
        });
        view
    }
}

/// `a, b and 3 more`.
fn listed(names: &[String], all: u64) -> String {
    match all - names.len() as u64 {
        0 => names.join(", "),
        _ if names.is_empty() => units::count(all, "test"),
        more => format!("{} and {more} more", names.join(", ")),
    }
}

fn title(reason: &Reason) -> String {
    if reason.tests < 2 {
        return String::new();
    }
    let names: Vec<String> =
        reason.names.iter().take(2).map(|name| clip(name, MAX_SHARER_BYTES).into_owned()).collect();
    format!("the reason of {} tests: {}", reason.tests, listed(&names, reason.tests))
}

impl Shaped for TestRun {
    fn put_first(&mut self, tests: &[String]) {
        // pytest's reports have a shorter form of the name.
        let wanted: Vec<String> =
            tests.iter().take(MAX_PUT_FIRST).map(|name| name.replace("::", ".")).collect();
        let is_wanted = |name: &String| {
            let name = name.replace("::", ".");
            wanted.iter().any(|test| test.ends_with(&name) || test.starts_with(&format!("{name} in ")))
        };
        self.names.sort_by_cached_key(|name| !is_wanted(name));
        self.outcomes.reasons.sort_by_cached_key(|reason| !reason.names.iter().any(is_wanted));
    }

    /// The first failure whole, then the other reasons in short, then more names, then more of each report.
    fn view(&self, budget: Budget, format: Format) -> View {
        let tally = self.tally();
        let (names, reasons) = (self.names.len(), self.outcomes.reasons.len());
        let most = |count: usize, room: Budget, extent: &dyn Fn(usize) -> Extent| {
            most_that_fit(count, room, format, |shown| self.render(extent(shown), &tally))
        };
        let mut now = Extent::default();
        now.names = most(names, budget.divided(4), &|names| Extent { names, ..now });
        now.reasons = most(reasons.min(1), budget, &|reasons| Extent { reasons, ..now });
        now.others = most(self.others.len(), budget, &|others| Extent { others, ..now });
        let for_first = if reasons > 1 { budget.minus(budget.bytes() / 3) } else { budget };
        now.whole = most(now.reasons, for_first, &|whole| Extent { whole, ..now });
        now.reasons = most(reasons, budget, &|reasons| Extent { reasons, ..now });
        now.names = most(names, budget, &|names| Extent { names, ..now });
        now.whole = most(now.reasons.min(MAX_WHOLE_REPORTS), budget, &|whole| Extent { whole, ..now });
        self.render(now, &tally)
    }
}
