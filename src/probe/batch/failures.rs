//! What failed in one run, by name, so that two runs can be compared.

use foldhash::HashSet;

use crate::error::Result;
use crate::probe::log::{self, Log, Outcomes, Scan, identity};
use crate::text::failure::Role;

/// Words around a test's name in the line that says it failed.
const VERDICT_WORDS: &[&str] = &["FAIL", "FAILED", "FAILURE", "ERROR", "test", "not", "ok", "rspec", "Task"];

/// What a run's failures are.
pub enum Failures {
    /// The tests of a runner that is known.
    Tests(Box<Outcomes>),
    /// The lines of another runner that say that a test failed.
    Verdicts(Vec<Named>),
    /// A compiler's errors, or whatever lines state one.
    Errors(Vec<Named>),
}

#[derive(Clone)]
pub struct Named {
    pub key: u64,
    pub name: String,
}

impl Failures {
    /// A failing test counts whatever the exit status, which a pipe can hide. Mere words count only if the run failed.
    pub fn of(log: &dyn Log, scan: &Scan, has_failed: bool) -> Result<Self> {
        let outcomes = Outcomes::read(log, scan)?;
        let is_unbuilt = || has_failed && !outcomes.unfinished.is_empty() && !log::errors(scan).is_empty();
        if !outcomes.failed.is_empty() || (!outcomes.tallies.is_empty() && !is_unbuilt()) {
            return Ok(Self::Tests(Box::new(outcomes)));
        }
        if !has_failed {
            return Ok(Self::Errors(Vec::new()));
        }
        // Beside a plain error, other lines that state one only introduce it.
        let strongest = scan
            .lines
            .iter()
            .filter(|line| line.traits.signal.role == Role::Diagnostic)
            .map(|line| line.traits.signal.strength)
            .max();
        let stated = |role: Role| {
            let lines = scan
                .lines
                .iter()
                .filter(move |line| line.traits.signal.role == role && line.traits.signal.is_stated())
                .filter(move |line| {
                    role != Role::Diagnostic || Some(line.traits.signal.strength) == strongest
                });
            // `diff` exits with 1, and the lines that it quotes are no failures.
            lines
                .map(|line| line.bare().trim())
                .filter(|text| !text.starts_with("< ") && !text.starts_with("> "))
        };
        let verdicts = distinct(stated(Role::Verdict).map(test_name));
        if !verdicts.is_empty() {
            return Ok(Self::Verdicts(verdicts));
        }
        let errors = distinct(log::errors(scan).into_iter().map(|(name, _)| name));
        Ok(Self::Errors(if errors.is_empty() {
            distinct(stated(Role::Diagnostic).map(str::to_owned))
        } else {
            errors
        }))
    }

    pub fn has_failed_tests(&self) -> bool {
        matches!(self, Self::Tests(outcomes) if !outcomes.failed.is_empty())
    }

    pub fn has_run_tests(&self) -> bool {
        self.has_failed_tests() || matches!(self, Self::Tests(outcomes) if outcomes.unfinished.is_empty())
    }

    pub fn named(&self) -> Vec<Named> {
        match self {
            Self::Tests(outcomes) => {
                let names = outcomes.failed.iter().zip(Outcomes::names(&outcomes.failed));
                names.map(|(test, name)| Named { key: test.key(), name }).collect()
            }
            Self::Verdicts(named) | Self::Errors(named) => named.clone(),
        }
    }

    /// Whether this run got as far as the failure at `position` in `earlier`, which it does not have.
    pub fn has_reached(&self, earlier: &Self, position: usize, has_passed: bool) -> bool {
        match (earlier, self) {
            (Self::Tests(before), Self::Tests(now)) => now.has_reached(&before.failed[position]),
            _ if has_passed => true,
            (Self::Errors(_), Self::Errors(now)) => !now.is_empty(),
            (Self::Errors(_), _) | (Self::Verdicts(_), Self::Verdicts(_)) => true,
            _ => false,
        }
    }
}

fn distinct(names: impl Iterator<Item = String>) -> Vec<Named> {
    let mut seen = HashSet::default();
    let named = names.filter(|name| !name.is_empty()).map(|name| Named { key: identity(&name), name });
    named.filter(|named| seen.insert(named.key)).collect()
}

/// The test in a line that says it failed; empty for a line about a whole run.
fn test_name(line: &str) -> String {
    let line = line.trim();
    let line = if line.starts_with("FAILED ") { line.split(" - ").next().unwrap_or(line) } else { line };
    let line = line.split("Time elapsed").next().unwrap_or(line);
    let is_whole_run = ["BUILD ", "result:", "Tests run:", "(failures=", "(errors=", "FAIL\t"]
        .iter()
        .any(|sign| line.contains(sign));
    let is_decoration = |word: &&str| {
        let bare = word.trim_matches(|c: char| !c.is_alphanumeric());
        let is_measure =
            bare.trim_end_matches(['m', 's']).chars().all(|c| c.is_ascii_digit() || "./".contains(c));
        VERDICT_WORDS.contains(&bare) || (is_measure && (bare != *word || bare.is_empty()))
    };
    let mut words: Vec<&str> = line.split_whitespace().collect();
    if line.starts_with("not ok ") && words.len() > 3 {
        words.remove(2);
    }
    let start = words.iter().take_while(|word| is_decoration(word)).count();
    let end = words.len() - words[start..].iter().rev().take_while(|word| is_decoration(word)).count();
    if is_whole_run { String::new() } else { words[start..end].join(" ") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runner_s_test_is_named_alone() {
        for (line, name) in [
            ("test cart::adds_tax ... FAILED", "cart::adds_tax"),
            ("FAILED tests/a.py::test_b[2] - assert 1 == 2", "tests/a.py::test_b[2]"),
            ("tests/a.py::test_b[2] FAILED     [ 50%]", "tests/a.py::test_b[2]"),
            ("--- FAIL: TestTax (0.03s)", "TestTax"),
            ("  ✕ rounds 2 down (5 ms)", "rounds 2 down"),
            ("not ok 7 - rounds down", "rounds down"),
            ("FAIL [   9.875s] (3/9) cart adds_tax", "cart adds_tax"),
            ("[ERROR] a.CartTest.tax  Time elapsed: 0.003 s  <<< FAILURE!", "a.CartTest.tax"),
            ("BUILD FAILED in 14s", ""),
        ] {
            assert_eq!(test_name(line), name);
        }
    }
}
