//! Outputs that hold more than one thing, and comparisons that must not miss a change.

use crate::sandbox::{CAT, Sandbox, numbered};

fn diff() -> String {
    let hunk = |n: usize| {
        let name = if n == 70 { "resolve_default_value" } else { "default_value" };
        format!(
            "@@ -{n}0,4 +{n}0,4 @@\n def {name}():\n     a = 1\n     try:\n-    except Error{n}:\n+    except OSError{n}:"
        )
    };
    format!("diff --git b/a.py a/a.py\n--- b/a.py\n+++ a/a.py\n{}", numbered(0..90, hunk))
}

#[test]
fn a_diff_after_a_history_is_no_commit_s() {
    let sandbox = Sandbox::new();
    sandbox.write("out", numbered(0..3, |n| format!("a1b2c3{n} Change the parser")) + &diff());
    let run = sandbox.pctx(&["log", "out", "--shape", "history"]);
    run.shows("a1b2c32 Change the parser\n").shows("after the commits").shows("\na.py +90 -90");
}

#[test]
fn a_query_on_a_diff_shows_the_line_with_the_name_or_says_that_none_has_it() {
    let sandbox = Sandbox::new();
    sandbox.write("out", diff());
    let run = sandbox.pctx(&["log", "out", "-q", "resolve_default_value"]);
    run.shows("1 of 1 matching hunk").shows("def resolve_default_value");
    sandbox.pctx(&["log", "out", "-q", "other_default_value"]).shows("in no hunk as it is");
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_test_run_hides_no_earlier_error_and_quotes_no_later_diff() {
    let sandbox = Sandbox::new();
    let tests = numbered(0..90, |_| format!("{} [ 50%]", ".".repeat(70))) + "335 passed in 0.52s\n";
    sandbox
        .write("built", numbered(0..5, |n| format!("a.c:{n}:1: error: unknown type name 't{n}'")) + &tests);
    sandbox.pctx(&["batch", "cat built"]).shows("335 passed").shows("at least 5 errors").shows("name 't0'");
    sandbox.write("tests", tests);
    sandbox.write("changes", diff());
    let run = sandbox.pctx(&["batch", "cat tests changes; true || git diff"]);
    run.shows("a diff starts at line 92").hides("except");
}

#[test]
fn a_test_that_may_be_skipped_is_not_called_fixed() {
    let sandbox = Sandbox::new();
    let failure =
        "=== short test summary info ===\nFAILED a.py::test_x - assert 0\n1 failed, 4 passed in 0.12s\n";
    sandbox.write("out", failure);
    sandbox.pctx(&["batch", &format!("{CAT} out")]).exits(0);
    sandbox.write("out", "....s [100%]\n4 passed, 1 skipped in 0.11s\n");
    sandbox.pctx(&["batch", &format!("{CAT} out")]).shows("1 fixed or skipped");
}

#[test]
fn one_changed_row_of_a_table_is_new() {
    let sandbox = Sandbox::new();
    let table = numbered(0..40, |n| format!("lib{n} 1.2.{n}"));
    sandbox.write("a", &table);
    sandbox.write("b", table.replace("lib7 1.2.7", "lib7 2.2.7"));
    sandbox.pctx(&["log", "b", "--since", "a"]).shows("new since a: 1 line").shows("lib7 2.2.7");
}
