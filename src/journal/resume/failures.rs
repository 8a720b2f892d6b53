//! What still fails. A check's failure stays until evidence settles it, and any other soon lapses.
//!
//! Entries come newest first.

use super::layout::Item;
use crate::env::Env;
use crate::journal::Entry;
use crate::journal::capture::{AFTER_TEST_NAME, BEFORE_FILES};
use crate::journal::command::{Check, CheckKind, CommandLine, Effect};
use crate::journal::entry::format_time;
use crate::probe::spool::Spool;

const MAX_FAILURES_READ: usize = 60;
const MAX_COMMAND_BYTES: usize = 120;
const MAX_ERROR_BYTES: usize = 170;
/// After this many other commands, the agent has moved on from one that is no check or did not start.
const MAX_COMMANDS_SINCE: usize = 3;
/// A check that says one of these was called wrongly, and tells nothing of the project.
const NEVER_STARTED: [&str; 17] = [
    "command not found",
    "sh: 1: ",
    "exit 127",
    "is not recognized as",
    "missing script",
    "no rule to make target",
    "no targets specified",
    "no such command",
    "could not find `cargo.toml`",
    "could not find a mix.project",
    "could not read package.json",
    "unrecognized argument",
    "unexpected argument",
    "unknown option",
    "no tests ran",
    "no test files found",
    "file or directory not found",
];
const OUTDATED: &str = "failed, before a part of it failed in another way";
/// In an error line, these show that tests ran.
const SIGNS_OF_TESTS: [&str; 7] = [AFTER_TEST_NAME, "failed)", "FAIL", "ssert", "panicked", "test ", "Test"];

#[derive(Default)]
pub struct Failures {
    /// Builds, tests and lints.
    pub checks: Vec<Item>,
    /// The last of the other commands, if it failed and nothing has been done since.
    pub latest: Vec<Item>,
    /// When the newest of the `checks` failed, or 0.
    pub newest_at: i64,
}

struct Failure<'e> {
    entry: &'e Entry,
    line: CommandLine,
}

pub fn open(env: &Env, failures: &[Entry], commands: &[Entry], last_edit_at: i64) -> Failures {
    let failures = &failures[..failures.len().min(MAX_FAILURES_READ)];
    let oldest = failures.last().map_or(i64::MAX, |failure| failure.at);
    let mut passes: Vec<(i64, Check)> = Vec::new();
    for command in commands.iter().filter(|command| command.passed_at > oldest) {
        passes.extend(
            CommandLine::parse(&command.text).checks().map(|check| (command.passed_at, check.clone())),
        );
    }
    let (mut open, mut result): (Vec<Failure<'_>>, _) = (Vec::new(), Failures::default());
    for entry in failures {
        let failure = Failure { entry, line: CommandLine::parse(&entry.text) };
        if failure.line.checks.is_empty() || failure.never_started() {
            if result.latest.is_empty() && failure.is_the_last_thing_done(commands) {
                result.latest.push(describe(env, entry, ""));
            }
        } else if !failure.is_settled(&passes) {
            match open.iter_mut().find(|newer| newer.restates(&failure)) {
                Some(newer) if newer.says_less_than(&failure) => *newer = failure,
                Some(_) => {}
                None => open.push(failure),
            }
        }
    }
    for failure in &open {
        let mut later = passes.iter().filter(|(at, _)| *at > failure.entry.at);
        let since = if later.any(|(_, passed)| failure.line.checks().any(|check| check.covers(passed))) {
            ", a part has passed since"
        } else if last_edit_at > failure.entry.at {
            ", not run since the last edit"
        } else {
            ""
        };
        let is_outdated = failures
            .iter()
            .take_while(|newer| newer.at > failure.entry.at)
            .any(|newer| failure.is_outdated_by(newer));
        let entry = if is_outdated {
            &Entry { detail: OUTDATED.to_owned(), ..failure.entry.clone() }
        } else {
            failure.entry
        };
        result.checks.push(describe(env, entry, since));
        result.newest_at = result.newest_at.max(failure.entry.at);
    }
    result
}

impl Failure<'_> {
    /// The parts of its checks of which one has failed. Each may be settled by a run of its own.
    fn suspects(&self) -> Vec<Check> {
        let detail = &self.entry.detail;
        let tests_ran = self.line.checks().any(|check| check.kind == CheckKind::Test)
            && (detail.ends_with(" failed") || SIGNS_OF_TESTS.iter().any(|sign| detail.contains(sign)));
        let faulty_files = detail.rsplit_once(BEFORE_FILES).map_or("", |(_, files)| files);
        let mut suspects = Vec::new();
        for check in self.line.checks().filter(|check| !tests_ran || check.kind == CheckKind::Test) {
            let mut targets: Vec<&str> =
                check.targets().filter(|target| faulty_files.contains(*target)).collect();
            if targets.is_empty() {
                targets = check.targets().collect();
            }
            if targets.is_empty() {
                suspects.push(check.clone());
            }
            suspects.extend(targets.into_iter().map(|target| check.narrowed_to(target)));
        }
        suspects
    }

    fn is_settled(&self, passes: &[(i64, Check)]) -> bool {
        let has_passed =
            |check: &Check| passes.iter().any(|(at, pass)| *at > self.entry.at && pass.covers(check));
        self.suspects().iter().all(has_passed)
    }

    /// Whether this newer failure is the later word on all that `older` ran.
    fn restates(&self, older: &Self) -> bool {
        older.suspects().iter().all(|theirs| self.line.checks().any(|own| own.covers(theirs)))
    }

    /// Whether it is a rerun whose output was hidden, so that the error of `older` is still the best account.
    fn says_less_than(&self, older: &Self) -> bool {
        let detail = &self.entry.detail;
        let is_bare = detail.ends_with("no output") || older.entry.detail.ends_with(&format!(" ({detail})"));
        is_bare && older.restates(self)
    }

    /// Whether a narrower run has since failed in another way, so that this error may be mended already.
    fn is_outdated_by(&self, newer: &Entry) -> bool {
        let newer = Failure { entry: newer, line: CommandLine::parse(&newer.text) };
        let has_an_error = !newer.never_started() && !newer.entry.detail.ends_with("no output");
        let error = |entry: &Entry| entry.detail.split(" (").next().map(str::to_owned);
        let is_narrower = !newer.line.checks.is_empty() && self.restates(&newer) && !newer.restates(self);
        has_an_error && is_narrower && error(newer.entry) != error(self.entry)
    }

    fn never_started(&self) -> bool {
        let detail = self.entry.detail.to_lowercase();

        // A test may quote such words, and a missing rule that is "needed by" another is a fault in the makefile.
        let has_run =
            detail.ends_with(" failed)") || detail.contains(AFTER_TEST_NAME) || detail.contains("needed by");
        NEVER_STARTED.iter().any(|sign| detail.contains(sign)) && !has_run
    }

    fn is_the_last_thing_done(&self, commands: &[Entry]) -> bool {
        let mut since = commands.iter().take_while(|command| command.at > self.entry.at);
        // A hook that is not told the status stamps the same run a little later.
        let is_this_run =
            |command: &Entry| command.passed_at < self.entry.at && self.entry.text.ends_with(&command.text);
        !matches!(self.line.effect(), Effect::Improvises | Effect::Destroys)
            && since.clone().filter(|command| !is_this_run(command)).count() <= MAX_COMMANDS_SINCE
            && since.all(|command| is_this_run(command) || CommandLine::parse(&command.text).only_looks())
    }
}

fn describe(env: &Env, failure: &Entry, since: &str) -> Item {
    let handle = failure.spool.as_deref().filter(|handle| Spool::find(env, handle).is_ok());
    let output = handle.map(|handle| format!(", pctx log {handle}")).unwrap_or_default();
    let line = CommandLine::parse(&failure.text);
    let is_too_much = failure.text.len() > MAX_COMMAND_BYTES || line.effect() == Effect::Destroys;
    let command =
        if is_too_much && !line.checks.is_empty() { line.checks_alone() } else { failure.text.clone() };
    let (command, error) =
        (Item::exact(&command, MAX_COMMAND_BYTES), Item::new(&failure.detail, MAX_ERROR_BYTES));
    Item {
        text: format!("`{}` -> {}", command.text, error.text),
        note: format!(" ({}{output}{since})", format_time(failure.at, "%m-%d")),
        ..Item::default()
    }
}
