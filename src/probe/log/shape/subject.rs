//! What every shape's reader is given, and what it gives back.

use foldhash::HashSet;

use crate::answer::Format;
use crate::error::Result;
use crate::probe::log::input::Log;
use crate::probe::log::line::Line;
use crate::probe::log::origin::Origin;
use crate::probe::log::scan::Scan;
use crate::probe::log::view::{Quote, View};
use crate::text::budget::Budget;
use crate::text::failure::Role;

/// So many lines from the start tell a shape.
const SAMPLE_LINES: usize = 400;
const MAX_OTHER_FAILURES: usize = 3;

/// A log that has had its first pass.
pub struct Subject<'a> {
    pub log: &'a dyn Log,
    pub scan: &'a Scan,
    pub origin: &'a Origin,
    /// The largest that the digest will be shown at.
    pub budget: Budget,
    /// What `-C` asks for.
    pub context: Option<usize>,
}

/// A digest that can be shown at any budget.
pub trait Shaped: Send {
    fn view(&self, budget: Budget, format: Format) -> View;

    /// Shows the failures of these tests before others.
    fn put_first(&mut self, _tests: &[String]) {}
}

/// Nothing, if the log is not of the reader's shape.
pub type Parsed = Result<Option<Box<dyn Shaped>>>;

impl Subject<'_> {
    /// The first lines that are not blank.
    pub fn sample(&self) -> impl Iterator<Item = &str> {
        let lines = self.scan.lines.iter().take(SAMPLE_LINES);
        lines.map(|line| line.text.as_str()).filter(|text| !text.trim().is_empty())
    }

    /// A CI job holds the output of many tools, and what matters is the step that failed.
    pub fn is_ci_job(&self) -> bool {
        self.scan.has_runner_markers
    }

    /// Whether at least `percent` of the sample's lines pass `test`.
    pub fn mostly(&self, percent: usize, test: impl Fn(&str) -> bool) -> bool {
        let passed = self.sample().filter(|line| test(line)).count();
        passed > 0 && passed * 100 >= self.sample().count() * percent
    }

    /// The line at which a diff follows the output of another command.
    pub fn later_diff(&self) -> Option<u64> {
        let start = self.scan.lines.iter().find(|line| line.text.starts_with("diff --git "));
        start
            .filter(|_| self.origin.runs("git", "diff") || self.origin.runs("git", "show"))
            .map(|line| line.number)
    }

    /// Whether a line is source that such a diff quotes, whose words say nothing of the run.
    fn is_quoted_source(&self) -> impl Fn(&Line) -> bool {
        let start = self.later_diff().unwrap_or(u64::MAX);
        move |line| line.number >= start && line.text.starts_with([' ', '+', '-', '@'])
    }

    /// The worst failures among the lines that a reader could not explain, so that no shape hides one.
    pub fn other_failures(&self, is_other: impl Fn(&Line) -> bool) -> Vec<Quote> {
        let mut seen = HashSet::default();
        let mut lines: Vec<&Line> = Vec::new();
        let is_quoted = self.is_quoted_source();
        for line in self.scan.lines.iter().filter(|line| !is_quoted(line)) {
            let signal = line.traits.signal;
            if signal.is_stated() && signal.role != Role::Tally && is_other(line) && seen.insert(line.fold) {
                lines.push(line);
            }
        }
        lines.sort_by(|a, b| b.traits.signal.weight.total_cmp(&a.traits.signal.weight));
        lines.truncate(MAX_OTHER_FAILURES);
        lines.sort_by_key(|line| line.number);
        lines.iter().map(|line| Quote::new(line.number, &line.text)).collect()
    }

    pub fn last_line(&self) -> Option<Quote> {
        let line = self.scan.lines.iter().rfind(|line| !line.traits.is_blank)?;
        (!self.is_quoted_source()(line)).then(|| Quote::new(line.number, &line.text))
    }
}
