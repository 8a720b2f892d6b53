use proptest::prelude::*;

use super::*;

#[test]
fn each_tool_s_failure_is_stated() {
    for (line, role) in [
        ("error[E0308]: mismatched types", Role::Diagnostic),
        ("a.ts(3,7): error TS2322: Type 'string' is not assignable", Role::Diagnostic),
        ("main.c:4:3: error: expected ';' before '}' token", Role::Diagnostic),
        ("   12:5  error  'x' is never used  no-unused-vars", Role::Diagnostic),
        ("E       assert 3 == 4", Role::Diagnostic),
        ("java.io.IOException: No space left on device", Role::Diagnostic),
        ("make: *** [Makefile:2: all] Error 1", Role::Diagnostic),
        ("     Failure/Error: expect(total).to eq(3)", Role::Diagnostic),
        ("오류: 파일을 찾을 수 없습니다", Role::Diagnostic),
        ("test cart::adds_tax ... FAILED", Role::Verdict),
        ("^[[31mFAIL^[[0m: test_eval", Role::Verdict),
        ("not ok 3 - rounds down", Role::Verdict),
        ("  ✕ adds tax (5 ms)", Role::Verdict),
        ("Tests run: 10, Failures: 1, Errors: 0", Role::Tally),
        ("=== 2 failed, 40 passed in 0.3s ===", Role::Tally),
        ("The command \"make test\" exited with 2.", Role::StepFailed),
    ] {
        let signal = signal(line);
        assert!(signal.role == role && signal.is_stated(), "{line}: {signal:?}");
    }
}

#[test]
fn an_error_with_its_place_outweighs_one_without() {
    let weight = |line: &str| signal(line).weight;
    assert!(weight("[ERROR] /src/Cart.java:[3,13] bad class") > weight("[ERROR] Re-run with -X"));
}

#[test]
fn names_flags_and_zero_counts_are_no_failure() {
    for line in [
        "   Compiling quick-error v2.0.1",
        "test parser::reports_an_error ... ok",
        "tests/test_a.py::test_error[ValueError] PASSED   [ 50%]",
        "  ✓ throws an error when it cannot connect",
        "gcc -Werror -c src/error.c --fail-fast",
        "Tests run: 10, Failures: 0, Errors: 0, Skipped: 0",
        "test result: ok. 3 passed; 0 failed; 0 ignored",
        "found 0 vulnerabilities, no errors",
        "{\"ok\":true,\"error\":null}",
        "\tat org.junit.Assert.fail(Assert.java:88)",
    ] {
        assert_eq!(signal(line).weight, 0.0, "{line}");
    }
    assert_eq!(signal("warning: unused variable: `error`").role, Role::Warning);
}

#[test]
fn the_error_line_is_the_first_specific_one_or_else_the_last() {
    let python =
        "Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'id' is unset\n1 failed\n";
    assert_eq!(error_line(python), Some("KeyError: 'id' is unset"));
    assert_eq!(error_line("starting\nthe lock file is stale\n\n"), Some("the lock file is stale"));
    assert_eq!(error_line(" \n"), None);
    let compared = "Expected:\n  error: the name is unknown\nGot:\n  error: the disk is full\n";
    assert_eq!(error_line(compared), Some("error: the disk is full"));
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn any_line_gets_a_weight_in_range(line in "(error|FAILED|Error|exit|at |no|[ :=(\\[.,0-9한✕^%\\]\"-]){0,14}") {
        prop_assert!((0.0..=1.0).contains(&signal(&line).weight));
    }
}
