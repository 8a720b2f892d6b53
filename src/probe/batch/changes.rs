//! What newly fails, what is fixed and what still fails, against the same command's last run.

use foldhash::HashSet;
use serde_json::{Value, json};

use super::child::Ending;
use crate::probe::log::{Scan, Stored, identity};
use crate::probe::source::Source;
use crate::probe::spool::Spool;
use crate::text::budget::{self, clip};
use crate::text::failure::{self, Role};
use crate::text::scrub::Scrubber;

const MAX_NAME_BYTES: usize = 90;
/// Words around a test's name in the line that says it failed.
const VERDICT_WORDS: &[&str] = &["FAIL", "FAILED", "FAILURE", "ERROR", "test", "not", "ok", "rspec", "Task"];

pub struct Earlier {
    handle: String,
    has_passed: bool,
    failures: Failures,
}

impl Earlier {
    pub fn read(spool: Spool, scrubber: &Scrubber) -> Option<Self> {
        let (handle, has_passed) = (spool.handle(), spool.about.status == Some(0));
        let failures = match has_passed {
            true => Failures::default(),
            false => Failures::of(&Scan::of(&Stored(&Source::of_spool(spool), scrubber)).ok()?),
        };
        Some(Self { handle, has_passed, failures })
    }
}

#[derive(Default)]
struct Failures {
    /// Each with its identity.
    named: Vec<(u64, String)>,
    are_tests: bool,
}

impl Failures {
    /// The failed tests, or if none is named, the errors.
    fn of(scan: &Scan) -> Self {
        let with_role = |role: Role, weight: f32, name: fn(&str) -> String| {
            let mut seen = HashSet::default();
            let lines = scan
                .lines
                .iter()
                .filter(|line| line.traits.signal.role == role && line.traits.signal.weight >= weight);
            let names =
                lines.map(|line| name(&failure::legible(line.message()))).filter(|name| !name.is_empty());
            names
                .map(|name| (identity(&name), name))
                .filter(|(identity, _)| seen.insert(*identity))
                .collect::<Vec<_>>()
        };
        let tests = with_role(Role::Verdict, 0.0, test_name);
        let are_tests = !tests.is_empty();
        let errors = || with_role(Role::Diagnostic, failure::STATED, |line| line.trim().to_owned());
        Self { named: if are_tests { tests } else { errors() }, are_tests }
    }

    fn names(&self, other: &Self, in_other: bool) -> Vec<String> {
        let others: HashSet<u64> = other.named.iter().map(|(identity, _)| *identity).collect();
        let named = self.named.iter().filter(|(identity, _)| others.contains(identity) == in_other);
        named.map(|(_, name)| clip(name, MAX_NAME_BYTES).into_owned()).collect()
    }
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

pub struct Changes {
    since: String,
    /// What can be said when no failure has a name.
    summary: &'static str,
    /// Each as its JSON field, its words and its names.
    groups: [(&'static str, &'static str, Vec<String>); 3],
}

impl Changes {
    /// Nothing, if both runs passed.
    pub fn between(earlier: Earlier, scan: &Scan, ending: Ending) -> Option<Self> {
        let has_passed = ending.status() == 0;
        let summary = match (earlier.has_passed, has_passed) {
            (true, true) => return None,
            (true, false) => "newly failing",
            (false, true) => "fixed",
            (false, false) => "still failing",
        };
        let (before, now) =
            (earlier.failures, if has_passed { Failures::default() } else { Failures::of(scan) });
        // A run that was cut short, or that never reached its tests, has fixed nothing.
        let got_as_far = has_passed
            || (ending.signal().is_none()
                && ending != Ending::TimedOut
                && !now.named.is_empty()
                && (now.are_tests || !before.are_tests));
        let (field, words) = if got_as_far { ("fixed", "fixed") } else { ("not_reached", "not reached") };
        let groups = [
            ("newly_failing", "newly failing", now.names(&before, false)),
            (field, words, before.names(&now, false)),
            ("still_failing", "still failing", now.names(&before, true)),
        ];
        Some(Self { since: earlier.handle, summary, groups })
    }

    /// One clause that names as many failures as fit in `bytes`, and counts all.
    pub fn text(&self, bytes: usize) -> String {
        self.text_naming(budget::largest(20, |names| self.text_naming(names).len() <= bytes))
    }

    pub fn json(&self, bytes: usize) -> Value {
        let naming = |limit: usize| {
            let mut value = json!({ "since": self.since });
            for (field, _, names) in &self.groups {
                value[field] = names[..limit.min(names.len())].into();
                value[format!("{field}_count")] = names.len().into();
            }
            value
        };
        naming(budget::largest(20, |names| budget::json_size(&naming(names)) <= bytes))
    }

    fn text_naming(&self, limit: usize) -> String {
        let clause = |(_, words, names): &(_, &str, Vec<String>)| match names.len() {
            all if limit == 0 => format!("{all} {words}"),
            all if all > limit => format!("{all} {words} ({}, …)", names[..limit].join(", ")),
            all => format!("{all} {words} ({})", names.join(", ")),
        };
        let clauses: Vec<String> =
            self.groups.iter().filter(|(_, _, names)| !names.is_empty()).map(clause).collect();
        format!(
            "since {}: {}",
            self.since,
            if clauses.is_empty() { self.summary.to_owned() } else { clauses.join(", ") }
        )
    }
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
