//! The names of the tests that a command's output reports as failed.

use crate::text::failure::{self, Role};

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

pub fn names(output: &str) -> impl Iterator<Item = &str> {
    let is_verdict = |line: &str| failure::signal(line).role == Role::Verdict;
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
    // `FAILED (failures=1)` is a count, and `failing tests:` a heading.
    Some(rest[..end].trim_end_matches([' ', '-']))
        .filter(|name| !name.is_empty() && !name.starts_with('(') && !name.ends_with(':'))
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
    fn a_package_a_task_or_a_count_is_no_test() {
        let output = "FAIL\nFAIL\tshop/cart\t0.01s\n> Task :test FAILED\nBUILD FAILED in 2s\nFAILED (failures=1)\n\
                      test result: FAILED. 1 passed; 1 failed\n✖ 3 problems\n";
        assert_eq!(names(output).next(), None);
    }
}
