//! The entries for a shell command that has run: the command, what of it passed, and its failure.

use std::path::Path;

use super::failed_tests;
use super::paths::without_root;
use super::shell_output::ShellOutput;
use super::verdict::{self, Verdict};
use crate::journal::command::CommandLine;
use crate::journal::entry::flatten;
use crate::text::budget::clip;
use crate::text::failure::{self, Role};

pub const MAX_COMMAND_BYTES: usize = 1000;
const MAX_ERROR_BYTES: usize = 300;
/// About half of what the resume block shows of a failure, so that its error fits too.
const MAX_TEST_NAME_BYTES: usize = 80;
/// In a failure's detail, this comes between a failed test's name and an error line that lacks it.
pub const AFTER_TEST_NAME: &str = " failed; ";
/// In a failure's detail, this comes before those of the check's files that the output speaks of.
pub const BEFORE_FILES: &str = " [in ";
/// Tools end with such advice, which says nothing of the fault.
const ADVICE_STARTS: [&str; 7] = ["Use ", "Run ", "See ", "hint:", "For more", "Please ", "Fix these"];

pub struct Run {
    /// Command lines, each with whether it passed. Beside the line itself, these are its checks on their own
    /// where only some passed, or where the line is too long to keep.
    pub commands: Vec<(String, bool)>,
    /// The line that a failure is to be known by.
    pub failed: Option<String>,
    verdict: Verdict,
    /// Of the several files that its one check was given, those that the output names, unless it names all.
    faulty_files: Vec<String>,
}

impl Run {
    pub fn judge(line: &str, result: &str, failed: Option<bool>) -> Self {
        let (parsed, output) = (CommandLine::parse(line), ShellOutput::parse(result));
        let mut run = Self {
            commands: vec![(line.to_owned(), false)],
            failed: None,
            verdict: Verdict::default(),
            faulty_files: Vec::new(),
        };
        if output.is_unfinished() {
            return run;
        }
        if parsed.checks.is_empty() {
            run.commands[0].1 = failed == Some(false);
            // For grep, diff and test, a failing status is just an answer.
            run.failed = (failed == Some(true) && !parsed.only_looks()).then(|| line.to_owned());
            return run;
        }
        run.verdict = verdict::judge(&parsed, &output, failed, failed.is_some() || !result.is_empty());
        run.verdict.passed.retain(|at| !parsed.runs_on_other_code(*at));
        if let [(at, check)] = &parsed.checks[..]
            && run.verdict.has_failed
            && !parsed.commands[*at].writes_pipe
            && check.targets().all(|target| target.contains('.'))
            && check.targets().any(|target| !output.body.contains(target))
        {
            run.faulty_files =
                check.targets().filter(|target| output.body.contains(*target)).map(str::to_owned).collect();
        }
        let is_kept_whole = line.len() <= MAX_COMMAND_BYTES && !line.contains('\n');
        if is_kept_whole && run.verdict.passed.len() == parsed.checks.len() {
            run.commands[0].1 = true;
        } else {
            run.commands.extend(run.verdict.passed.iter().map(|at| (parsed.alone(*at), true)));
        }
        run.failed = run
            .verdict
            .has_failed
            .then(|| if is_kept_whole { line.to_owned() } else { parsed.checks_alone() });
        run
    }

    /// What its scrubbed `output` says of the failure: `ERROR (2 failed)`, either part alone, or the status.
    pub fn describe_failure(&self, root: &Path, output: &str, exit_code: Option<i32>) -> String {
        let is_count =
            |line: &&str| self.verdict.failed_tests.is_some() && failure::signal(line).role == Role::Tally;
        let is_status =
            |line: &&str| self.verdict.echoed_status.is_some() && !failure::signal(line).is_stated();
        let is_advice = |line: &str| ADVICE_STARTS.iter().any(|start| line.trim_start().starts_with(start));
        let without_advice: String = output.split_inclusive('\n').filter(|line| !is_advice(line)).collect();
        let error = failure::error_line(&without_advice)
            .or_else(|| failure::error_line(output))
            .filter(|line| !is_count(line) && !is_status(line));
        let shown = |text: &str| flatten(&without_root(root, text));
        let (test, error) = failed_tests::paired(output, error);
        let test = test.map(|name| clip(&shown(name), MAX_TEST_NAME_BYTES).into_owned());
        // The name goes first, where no later cut can take it.
        let error = match (test, error.map(shown)) {
            (Some(test), Some(error)) => Some(format!("{test}{AFTER_TEST_NAME}{error}")),
            (test, error) => error.or(test),
        };
        let error = error.map(|error| clip(&error, MAX_ERROR_BYTES).into_owned());
        let error = error.map(|error| match self.faulty_files.is_empty() {
            true => error,
            false => format!("{error}{BEFORE_FILES}{}]", self.faulty_files.join(" ")),
        });
        match (error, self.verdict.failed_tests, self.verdict.echoed_status.or(exit_code)) {
            (Some(error), Some(count), _) => format!("{error} ({count} failed)"),
            (Some(error), None, _) => error,
            (None, Some(count), _) => format!("{count} failed"),
            (None, None, Some(code)) => format!("exit {code}, no output"),
            (None, None, None) => "failed with no output".to_owned(),
        }
    }
}
