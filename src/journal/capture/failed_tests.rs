//! The names of the tests that a command's output reports as failed.

use crate::text::failure::{self, Role, Strength};

/// Runners put one of these before the name. A bare `FAIL` stands before a package or a file.
const BEFORE_NAME: [&str; 13] = [
    "--- FAIL: ",
    "FAIL: ",
    "FAILED ",
    "[  FAILED  ] ",
    "[Fail] ",
    "not ok ",
    "rspec ",
    "✕ ",
    "✗ ",
    "✘ ",
    "✖ ",
    "× ",
    "● ",
];
/// Others put one of these after it.
const AFTER_NAME: [&str; 3] = [" ... FAIL", " FAILED", " <<< FAILURE"];
/// A message, a time or a comment follows the name.
const NAME_ENDS: [&str; 4] = [" - ", " (", " # ", " Time elapsed"];

/// The failed test to name before the `error` line of `output`, and the line to show. A name and a line are put
/// together only if they are sure to belong together.
pub fn paired<'o>(output: &'o str, error: Option<&'o str>) -> (Option<&'o str>, Option<&'o str>) {
    let Some(error) = error else { return (names(output).next(), None) };
    if let Some(message) = error.starts_with("--- FAIL: ").then(|| go_message(output, error)).flatten() {
        return (name_in(error), Some(message));
    }
    let first = names(output).next();
    let is_only = |first: &&str| names(output).all(|name| name == *first) && !error.contains(first);
    (first.filter(is_only), Some(error))
}

/// Go prints what a test said under its `verdict`, or with `-v` above it.
fn go_message<'o>(output: &'o str, verdict: &str) -> Option<&'o str> {
    let (before, after) = output.split_once(verdict)?;
    let is_message = |line: &&str| line.split_whitespace().next().is_some_and(failure::is_location);
    after
        .lines()
        .nth(1)
        .filter(is_message)
        .or(before.trim_end().lines().next_back().filter(is_message))
        .map(str::trim)
}

fn names(output: &str) -> impl Iterator<Item = &str> {
    // A verdict that quotes an exception reads as that exception.
    let is_verdict = |line: &str| {
        let signal = failure::signal(line);
        signal.role == Role::Verdict || signal.strength == Strength::Certain
    };
    output.lines().filter_map(move |line| name_in(line.trim()).filter(|_| is_verdict(line)))
}

fn name_in(line: &str) -> Option<&str> {
    let rest = match BEFORE_NAME.iter().find_map(|mark| line.strip_prefix(mark)) {
        // TAP numbers its tests.
        Some(rest) if line.starts_with("not ok ") => {
            rest.trim_start_matches(|c: char| c.is_ascii_digit()).trim_start_matches([' ', '-'])
        }
        Some(rest) => rest,
        None => {
            let (before, _) = AFTER_NAME.iter().find_map(|mark| line.split_once(mark))?;
            // `BUILD FAILED` and `> Task :test FAILED` name no test.
            let is_test = ["::", " > ", " ... ", " <<< "].iter().any(|sign| line.contains(sign));
            is_test.then(|| before.trim_start_matches("test ").trim_start_matches("[ERROR] "))?
        }
    };
    let end = NAME_ENDS.iter().filter_map(|end| rest.find(end)).min().unwrap_or(rest.len());
    // `FAILED (failures=1)` is a count, `failing tests:` a heading, and `✘ [ERROR] …` a bundler's error.
    Some(rest[..end].trim_end_matches([' ', '-']))
        .filter(|name| !name.is_empty() && !name.starts_with(['(', '[']) && !name.ends_with(':'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runner_s_verdict_gives_its_name() {
        for (line, name) in [
            ("    --- FAIL: TestTotal/empty (0.00s)", "TestTotal/empty"),
            ("test cart::adds_tax ... FAILED", "cart::adds_tax"),
            ("FAILED tests/a.py::test_x - assert 0", "tests/a.py::test_x"),
            ("tests/a.py::test_x FAILED [ 50%]", "tests/a.py::test_x"),
            ("FAIL: test_eval (a.Tests.test_eval)", "test_eval"),
            ("not ok 3 - rounds down", "rounds down"),
            ("  ✕ adds tax (5 ms)", "adds tax"),
            ("CartTest > addsTax() FAILED", "CartTest > addsTax()"),
            ("[  FAILED  ] Cart.AddsTax (0 ms)", "Cart.AddsTax"),
        ] {
            assert_eq!(names(line).collect::<Vec<_>>(), [name]);
        }
    }

    #[test]
    fn an_error_is_never_given_to_another_test() {
        let error = "E RuntimeError: down";
        let one = format!("{error}\nFAILED a.py::test_one - RuntimeError: down\n");
        assert_eq!(paired(&one, Some(error)), (Some("a.py::test_one"), Some(error)));
        assert_eq!(paired(&(one + "FAILED a.py::test_two - assert 0\n"), Some(error)), (None, Some(error)));
    }

    #[test]
    fn a_go_test_keeps_what_it_said() {
        let (verdict, message) = ("--- FAIL: TestA (0.00s)", "a_test.go:7: no match");
        for output in [
            format!("{verdict}\n    {message}\n"),
            format!("=== RUN   TestA\n    {message}\n{verdict}\nFAIL\n"),
        ] {
            assert_eq!(paired(&output, Some(verdict)), (Some("TestA"), Some(message)));
        }
    }

    #[test]
    fn a_package_a_task_or_a_count_is_no_test() {
        let output = "FAIL\nFAIL\tshop/cart\t0.01s\n> Task :test FAILED\nBUILD FAILED in 2s\nFAILED (failures=1)\n\
                      test result: FAILED. 1 passed; 1 failed\n✖ 3 problems\n✘ [ERROR] Could not resolve\n";
        assert_eq!(names(output).next(), None);
    }
}
