//! The files under `fixtures/probes/runs` are real tools' output on made-up projects, some with rows left out.

use proptest::prelude::*;
use serde_json::Value;

use crate::answer::Answer;
use crate::probe::log::{LogAnswer, Origin, Reading, Request, Shape, Text};
use crate::text::budget::{self, Budget};
use crate::text::scrub::Scrubber;

fn recorded(name: &str) -> String {
    std::fs::read_to_string(format!("{}/fixtures/probes/runs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn answer(log: &str, request: &Request, origin: &Origin, budget: Budget) -> LogAnswer {
    let reading = Reading::of(&Text(log, &Scrubber::default()), request, origin, budget).unwrap();
    LogAnswer { name: "out".into(), reference: Some("out".into()), reading }
}

/// The digest of `log`, which must be of `shape` and show each of `wanted` in this order.
#[track_caller]
fn check(log: &str, shape: Shape, wanted: &[&str]) -> String {
    check_with(log, &Request::default(), &Origin::default(), shape, wanted)
}

#[track_caller]
fn check_with(log: &str, request: &Request, origin: &Origin, shape: Shape, wanted: &[&str]) -> String {
    let budget = Budget::PROBE.min(Budget::of(log.len() - 1));
    let answer = answer(log, request, origin, budget);
    let text = answer.text(budget);
    assert_eq!(answer.reading.shape(), shape, "{text}");
    assert!(budget.holds(text.len()), "{text}");
    let mut rest = text.as_str();
    for part in wanted {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?}, or too early, in:\n{text}")).1;
    }
    text
}

fn json(log: &str) -> Value {
    let budget = Budget::of(log.len());
    answer(log, &Request::default(), &Origin::default(), budget).json(budget)
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

#[test]
fn each_runner_s_failed_tests_are_counted_and_each_reason_has_its_place() {
    for (name, failed, wanted) in [
        ("pytest.log", 29, ["the reason of 22 tests", "KeyError: 'FR'", "shop/tax.py:4"]),
        ("unittest.log", 11, ["the reason of 8 tests", "tax.py\", line 4", "KeyError: 'FR'"]),
        ("cargo.log", 17, ["the reason of 12 tests", "src/lib.rs:4:62", "no rate for country"]),
        ("nextest.log", 16, ["the reason of 12 tests", "src/lib.rs:4:62", "no rate for country"]),
        ("go-v.log", 17, ["Rate() = 19, want 20", "nil pointer dereference", "tax/a.go:2"]),
        ("jest.log", 15, ["the reason of 12 tests", "src/tax.js:1:60", "Cannot find module './nothing'"]),
        ("vitest.log", 15, ["Cannot find module './nothing'", "the reason of 12 tests", "src/tax.js:1:60"]),
        ("mocha.log", 14, ["38 !== 39", "the reason of 12 tests", "src/tax.js:1:60"]),
        ("node-tap.log", 14, ["38 !== 39", "the reason of 12 tests", "src/tax.js:1:60"]),
        ("node-spec.log", 14, ["38 !== 39", "the reason of 12 tests", "src/tax.js:1:60"]),
        ("rspec.log", 13, ["got: 38", "the reason of 12 tests", "lib/tax.rb:2"]),
        ("minitest.log", 13, ["the reason of 12 tests", "lib/tax.rb:2", "Actual: 38"]),
        ("phpunit.log", 14, ["the reason of 12 tests", "ShopTest.php:2", "38 is identical to 39"]),
        ("prove.log", 2, ["Failed test 'totals'", "line 122", "got: '38'"]),
        ("bats.log", 2, ["not ok 31 totals", "line 93", "command not found"]),
        ("gtest.log", 2, ["t.cc:62", "Which is: 38", "\"no rate\" thrown"]),
        ("maven.log", 9, ["the reason of 8 tests", "expected:<39> but was:<38>", "TaxTest.java:124"]),
        ("junit-pytest.xml", 29, ["29 failed, 121 passed, 1 skipped", "and 18 more]", "KeyError: 'FR'"]),
        ("junit-maven.xml", 9, ["9 failed, 120 passed", "For input string: \"FR\"", "expected:<39>"]),
    ] {
        let log = recorded(name);
        check(&log, Shape::Tests, &wanted);
        assert_eq!(json(&log)["failed_count"], failed, "{name}");
    }
}

#[test]
fn tests_of_one_name_in_two_groups_are_two_tests() {
    let log = lines(90, |n| format!("ok {n} - adds {n}")) + "not ok 91 - works\nnot ok 92 - works\n1..92\n";
    check(&log, Shape::Tests, &["failed: works, works (2)\n"]);
}

#[test]
fn a_run_without_reports_still_gives_its_reasons() {
    let log = lines(200, |n| format!("FAILED t.py::test_a[{n}] - KeyError: 'FR'")) + "200 failed in 0.31s\n";
    check(&log, Shape::Tests, &["the reason of 200 tests", "KeyError: 'FR'"]);
}

#[test]
fn a_package_that_does_not_build_shows_why_beside_the_failed_tests() {
    let log = "# shop/bad\nbad/a.go:2:25: undefined: rate\nFAIL\tshop/bad [build failed]\n".to_owned()
        + &recorded("go-v.log");
    check(&log, Shape::Tests, &["some tests did not run", "undefined: rate", "Rate() = 19"]);
}

#[test]
fn go_s_events_are_read_package_by_package() {
    let wanted = [
        "tests (go)",
        "TestTotal in cart, TestTotal in tax",
        "tax total = 19, want \"20\"",
        "cart total = 19",
    ];
    let digest = check(&recorded("go-json.log"), Shape::Tests, &wanted);
    assert!(!digest.contains("expected by the test") && !digest.contains("Action"), "{digest}");
}

#[test]
fn what_a_test_that_passed_has_printed_is_no_failure() {
    let log =
        "=== RUN   TestQuiet\nError: on purpose\n\n\n\nError: on purpose too\n--- PASS: TestQuiet (0.00s)\n"
            .to_owned();
    let digest = check(&(log + &recorded("go-v.log")), Shape::Tests, &["Rate() = 19"]);
    assert!(!digest.contains("on purpose"), "{digest}");
}

#[test]
fn a_go_package_that_ends_with_no_failed_test_shows_what_it_printed_last() {
    let log = recorded("go-v.log") + "cannot start postgres\nFAIL\tshop/db\t0.1s\n";
    check(&log, Shape::Tests, &["Rate() = 19", "cannot start postgres"]);
    let event =
        |text: &str| format!(r#"{{"Action":"output","Package":"shop/db","Output":"{text}\n"}}"#) + "\n";
    let ending = event(r"no login with \u003cpassword\u003eVq7mZt4pLx9w\u003c/password\u003e")
        + &event(r"FAIL\tshop/db\t0.1s");
    check(&(recorded("go-json.log") + &ending), Shape::Tests, &["no login with <password>[REDACTED"]);
}

#[test]
fn a_table_with_titles_shows_the_row_whose_number_stands_out() {
    let row = |n| {
        format!(
            "/dev/sd{n:<4}     100G   {:2}G   50G {:3}% /mnt/d{n}",
            n % 40,
            if n == 150 { 100 } else { n % 40 }
        )
    };
    let log = "Filesystem      Size  Used Avail Use% Mounted on\n".to_owned() + &lines(200, row);
    check(&log, Shape::Listing, &["200 rows", "1 of 1 odd row", "100% /mnt/d150"]);
}

#[test]
fn what_later_go_tests_print_is_no_part_of_a_report() {
    let usage = lines(300, |n| format!("Flags:\n      --flag{n} string"));
    let log = format!(
        "--- FAIL: TestHint (0.00s)\n    a_test.go:9: Unexpected response.\n        Expected: times\n        Got: nothing\n\
        {usage}--- FAIL: ExampleHint (0.00s)\ngot:\n  a stale hint\nwant:\n  a fresh hint\nFAIL\nFAIL\tshop\t0.1s\n"
    );
    let wanted = ["[lines 1-4]", "Expected: times", "Got: nothing", "a stale hint", "a fresh hint"];
    assert!(!check(&log, Shape::Tests, &wanted).contains("--flag"));
}

#[test]
fn a_crash_shows_the_running_goroutine_and_not_the_idle_ones() {
    let log = recorded("go-fatal.log");
    for (request, shape) in [(Shape::Auto, Shape::Tests), (Shape::Run, Shape::Run)] {
        let request = Request { shape: request, ..Request::default() };
        let text = check_with(
            &log,
            &request,
            &Origin::default(),
            shape,
            &["fatal error: stack overflow", "rate.go:3"],
        );
        assert!(!text.contains("GC sweep"), "{text}");
    }
}

#[test]
fn a_pass_is_its_summary_and_its_warnings() {
    let log = lines(300, |n| format!("tests/test_a.py::test_error_{n} PASSED [ 50%]"))
        + "  a.py:3: DeprecationWarning: old api\n==== 300 passed, 1 warning in 0.31s ====\n";
    let text = check(&log, Shape::Tests, &["300 passed, 1 warning", "old api"]);
    assert!(text.len() < 250, "{text}");
}

#[test]
fn a_run_that_fails_after_its_tests_have_passed_is_no_pass() {
    let log = lines(300, |n| format!("test a{n} ... ok"))
        + "test result: ok. 300 passed; 0 failed; 0 ignored\ncoverage 43% is under 80%\n";
    let origin = Origin::of_command(Some("make check"), Some(2));
    check_with(&log, &Request::default(), &origin, Shape::Run, &["coverage 43% is under 80%"]);
}

#[test]
fn in_a_ci_log_the_first_failure_is_whole() {
    let noise = lines(400, |n| format!("Unpacking lib{}-dev over its older self", "xyz".repeat(n % 9)));
    let log = format!("$ make\n{}{noise}The command \"make\" exited with 2.\n", recorded("jest.log"));
    let first = &log[log.find("  ● shop › totals").unwrap()..log.find("\n\n  ● shop › objects").unwrap()];
    let wanted: Vec<&str> = first.lines().filter(|line| !line.is_empty()).collect();
    check(&log, Shape::Run, &wanted);
}

#[test]
fn each_compiler_s_errors_come_first_with_their_totals() {
    for (name, wanted) in [
        ("rustc.log", ["3 errors, 40 warnings", "bad.rs:41:13", "warning: unused variable"]),
        ("gcc.log", ["2 errors, 21 warnings", "‘missing’ undeclared", "[-Wunused-variable]"]),
        ("tsc-pretty.log", ["108 errors in 12 files", "TS2322 84", "Cannot find name 'nope'"]),
        ("javac.log", ["41 errors", "1 of 40 in this file", "symbol:   method nope()"]),
        ("go-build.log", ["240 findings", "in bad/: a.go 240", "declared and not used"]),
        ("shellcheck.log", ["1 error, ", "In a.sh line 122:", "SC2078"]),
    ] {
        check(&recorded(name), Shape::Diagnostics, &wanted);
    }
}

#[test]
fn a_finding_keeps_the_file_that_it_stands_under() {
    let log = lines(30, |file| {
        let error = if file == 11 { "  99:1  error    'boom' is not defined  no-undef\n" } else { "" };
        let warnings = lines(16, |n| format!("  {n}:5  warning  'v{n}' is never used  no-unused-vars"));
        format!("/app/m{file:02}.js\n{warnings}{error}")
    });
    for (request, shape) in [(Shape::Auto, Shape::Diagnostics), (Shape::Run, Shape::Run)] {
        let request = Request { shape: request, ..Request::default() };
        let text = check_with(&log, &request, &Origin::default(), shape, &["'boom'"]);
        let above = text[..text.find("'boom'").unwrap()].lines().rfind(|line| line.starts_with("/app/"));
        assert_eq!(above, Some("/app/m11.js"), "{text}");
    }
}

#[test]
fn a_linker_s_failure_is_not_lost_among_warnings() {
    let log = lines(200, |n| format!("a.c:{n}:1: warning: unused variable ‘v{n}’ [-Wunused-variable]"))
        + "a.c:(.text+0x5): undefined reference to `rate'\ncollect2: error: ld returned 1 exit status\n";
    let origin = Origin::of_command(Some("make"), Some(2));
    check_with(&log, &Request::default(), &origin, Shape::Run, &["undefined reference to `rate'"]);
}

fn file_diff(path: &str, hunks: usize) -> String {
    let context = lines(3, |n| format!("     t.Fatalf(\"failed to read the context line {n}\")"));
    let hunk = |n: usize| {
        format!("@@ -{n}0,7 +{n}0,7 @@\n{context}--- old {path} {n}\n+++ new {path} {n}\n{context}")
    };
    format!("diff --git a/{path} b/{path}\nindex 1..2 100644\n--- a/{path}\n+++ b/{path}\n")
        + &(1..=hunks).map(hunk).collect::<String>()
}

#[test]
fn a_diff_names_each_file_and_gives_up_context_before_changes() {
    let others = "diff --git a/a b.go b/c d.go\nsimilarity index 100%\nrename from a b.go\nrename to c d.go\n\
        diff --git \"a/\\355\\225\\234.png\" \"b/\\355\\225\\234.png\"\nBinary files a/x and b/x differ\n";
    let log = file_diff("go.sum", 200) + &file_diff("src/a.go", 20) + others + &file_diff("src/b.go", 20);
    let wanted = [
        "5 files +240 -240",
        "go.sum +200 -200",
        "c d.go +0 -0 renamed from a b.go",
        "한.png +0 -0 binary",
        "=== src/a.go\n",
        "--- old src/a.go 20\n+++ new src/a.go 20\n=== src/b.go\n",
        "+++ new src/b.go 20\n",
    ];
    assert!(!check(&log, Shape::Diff, &wanted).contains("Fatalf"));
}

#[test]
fn the_hunks_of_a_rename_leave_room_for_another_change() {
    let renamed = lines(80, |n| {
        format!("@@ -{n}1,1 +{n}1,1 @@\n-\tWriteAndCheck(buffer, part{n})\n+\tMustWrite(buffer, part{n})")
    });
    let log = format!(
        "--- a/a.go\n+++ b/a.go\n{renamed}--- a/z.go\n+++ b/z.go\n@@ -9,1 +9,1 @@\n-\tif a < b {{\n+\tif a <= b {{\n"
    );
    let wanted = ["of 81 hunks", "=== a.go (", "MustWrite(buffer, part0)", "=== z.go\n", "if a <= b"];
    assert!(!check(&log, Shape::Diff, &wanted).contains("part79"));
}

#[test]
fn a_hunk_that_cannot_fit_is_cut_with_a_mark_and_a_query_finds_its_middle() {
    let log = "--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1,900 @@\n".to_owned()
        + &lines(900, |n| format!("+{} {n}", if n == 700 { "the needle" } else { "some hay" }));
    check(&log, Shape::Diff, &["a.txt +900 -0", "+some hay 0\n", "[hunk cut; all of it is lines 3-903]"]);
    let request = Request { queries: vec!["needle".into()], ..Request::default() };
    check_with(
        &log,
        &request,
        &Origin::default(),
        Shape::Diff,
        &["=== a.txt", "+the needle 700", "[hunk cut"],
    );
}

#[test]
fn a_history_has_its_newest_commits_first_each_with_its_hash() {
    let log = recorded("git-log.log");
    let text = check(&log, Shape::History, &["of 81 commits, newest first"]);
    assert!(text.lines().nth(2).unwrap().starts_with(&log[7..19]), "{text}");
    let one_line = lines(400, |n| format!("{:07x} fix error number {n}", 0xabc_0000 + n));
    check(&one_line, Shape::History, &["abc0000 fix error number 0\nabc0001 "]);
    let reversed = Origin::of_command(Some("git log --oneline --reverse"), Some(0));
    check_with(&one_line, &Request::default(), &reversed, Shape::History, &["number 399\n", "number 398\n"]);
    let commit = |n: usize| {
        format!(
            "commit {n:040x}\nAuthor: A <a@b>\n\n    change {n}\n\n{}",
            file_diff(&format!("f{n}.go"), 30)
        )
    };
    check(
        &lines(3, commit),
        Shape::History,
        &["change 0 (1 file +30 -30)", "change 2", "=== f0.go", "=== f2.go"],
    );
}

#[test]
fn a_plan_shows_what_is_destroyed_or_replaced_first() {
    let wanted = [
        "2 to destroy",
        "invoice_bucket will be destroyed",
        "ledger_database must be replaced",
        "to update (48)",
    ];
    assert!(!check(&recorded("terraform.log"), Shape::Plan, &wanted).contains("Refreshing"));
}

#[test]
fn listings_are_counted_and_their_odd_rows_shown() {
    let pod = |n: usize| {
        format!(
            "cart-{n:05}   {}",
            if n == 78 { "0/1   Running   412 (3m ago)   3d" } else { "1/1   Running   0   3d" }
        )
    };
    let pods = format!("NAME   READY   STATUS   RESTARTS   AGE\n{}", lines(200, pod));
    check(&pods, Shape::Listing, &["200 rows", "`1/1` 199, `0/1` 1", "80: cart-00078   0/1"]);
    let paths = lines(3000, |n| format!("src/part{}/errors_{n}.rs", n % 3))
        + "find: ‘./private’: Permission denied\n";
    check(
        &paths,
        Shape::Listing,
        &["3000 paths in 3 folders", "Permission denied", "src/part0/ (", " of 1000): errors_0.rs, "],
    );
    let hits = lines(900, |n| format!("src/f{}.go:{n}:    return errors.New(\"failed\")", n % 9));
    check(&hits, Shape::Listing, &["900 hits in 9 files", "src/f0.go (", "src/f8.go ("]);
}

#[test]
fn source_gets_its_outline_and_the_command_that_reads_a_part() {
    let source =
        lines(200, |n| format!("def check_{n}(x):\n    if not x:\n        raise ValueError(\"failed\")\n"));
    let origin = Origin::of_command(Some("cat shop/checks.py"), Some(0));
    check_with(
        &source,
        &Request::default(),
        &origin,
        Shape::Source,
        &["cctx read 'shop/checks.py#NAME'", "1-3 def check_0(x)"],
    );
    check(&source, Shape::Source, &["of 200 symbols", "def check_0(x)"]);
}

#[test]
fn what_cannot_be_parsed_gets_the_plain_digest_and_says_so() {
    let log = lines(900, |n| format!("step {n} is done")) + "error: no disk\n";
    for shape in [
        Shape::Diff,
        Shape::History,
        Shape::Diagnostics,
        Shape::Tests,
        Shape::Plan,
        Shape::Listing,
        Shape::Source,
    ] {
        let request = Request { shape, ..Request::default() };
        check_with(&log, &request, &Origin::default(), Shape::Run, &["cannot be read as", "error: no disk"]);
    }
    let xml = recorded("junit-maven.xml");
    check(&xml[..xml.len() - 400], Shape::Run, &["cannot be read as a test run"]);
}

#[test]
fn a_secret_behind_xml_escapes_is_masked() {
    let case = "<testcase name=\"a\"><failure>login with &quot;password&quot;: &quot;hunter2hunter2&quot;</failure></testcase>";
    let xml = format!("<testsuite>\n{}</testsuite>\n", lines(90, |_| case.to_owned()));
    assert!(!check(&xml, Shape::Tests, &["login with"]).contains("hunter2"));
}

proptest! {
    #![proptest_config(crate::testing::seeded(48))]

    #[test]
    fn any_shape_of_any_damaged_output_fits_and_numbers_its_lines_rightly(
        name in prop::sample::select(vec!["pytest.log", "go-v.log", "vitest.log", "rustc.log", "terraform.log", "git-log.log", "diff", "paths"]),
        shape in prop::sample::select(<Shape as clap::ValueEnum>::value_variants()),
        is_auto: bool,
        dropped in prop::collection::hash_set(0..300_usize, 0..40),
        bytes in 900..4000_usize,
    ) {
        let whole = match name {
            "diff" => file_diff("한.rs", 30) + &file_diff("b.rs", 3),
            "paths" => lines(400, |n| format!("한/{}/{n}.rs", n % 50)),
            name => recorded(name),
        };
        let kept: Vec<&str> = whole.lines().enumerate().filter(|(at, _)| !dropped.contains(at)).map(|(_, line)| line).collect();
        let request = Request { shape: if is_auto { Shape::Auto } else { shape }, ..Request::default() };
        let budget = Budget::of(bytes);
        let answer = answer(&kept.join("\n"), &request, &Origin::default(), budget);
        let (text, json) = (answer.text(budget), answer.json(budget));
        prop_assert!(text.len() <= bytes, "{}", text);
        prop_assert!(budget::json_size(&json) <= bytes, "{}", json);
        for block in json["blocks"].as_array().unwrap() {
            let originals = &kept[block["start"].as_u64().unwrap() as usize - 1..];
            for (shown, original) in block["text"].as_str().unwrap().split('\n').zip(originals) {
                let shown = shown.split(" [1 of ").next().unwrap();
                prop_assert!(shown.split('…').all(|part| original.contains(part)), "{} / {}", shown, original);
            }
        }
    }
}

fn of_command(command: &str, status: i32) -> Origin {
    Origin::of_command(Some(command), Some(status))
}

#[test]
fn passed_tests_are_no_search_hits_and_the_failure_after_them_is_shown() {
    let log =
        lines(200, |n| format!("test_a.py::test_ok[{n}] PASSED")) + "ZeroDivisionError: division by zero\n";
    check(&log, Shape::Run, &["ZeroDivisionError"]);
}

#[test]
fn a_listing_keeps_its_last_odd_rows() {
    let log = lines(300, |n| format!("src/m{n}.rs")) + &lines(20, |n| format!("find: cannot open: {n}"));
    check(&log, Shape::Listing, &["8 of 20 odd rows", "open: 0", "open: 19"]);
}

#[test]
fn counts_of_hits_are_summed_and_ranked() {
    let log = lines(400, |n| format!("src/module{n}.rs:{}", if n == 300 { 1000 } else { n % 2 }));
    let wanted = ["1200 hits in 201 files", "src/module300.rs:1000"];
    check_with(&log, &Request::default(), &of_command("grep -rc x src", 0), Shape::Listing, &wanted);
    check(&log, Shape::Run, &[]);
    check(&lines(400, |n| format!("src/module{}.rs:{n}", n / 4)), Shape::Listing, &["400 hits in 100 files"]);
}

#[test]
fn a_hit_stays_under_its_own_heading() {
    let file =
        |name: &str| format!("src/{name}.go\n{}", lines(150, |n| format!("{n}:t.Fatal(\"{name} failed\")")));
    check(
        &(file("a") + &file("b")),
        Shape::Listing,
        &["300 hits in 2 files", "src/a.go", "a failed", "src/b.go", "b failed"],
    );
}

#[test]
fn a_failure_after_a_diff_leaves_it_a_diff() {
    let hunk = lines(300, |n| format!("+func f{n}() {{}}"));
    let log = format!(
        "diff --git a/a.go b/a.go\n--- a/a.go\n+++ b/a.go\n@@ -0,0 +1,300 @@\n{hunk}1 failed in 0.04s\n"
    );
    let text = check(&log, Shape::Diff, &["a.go", "+func f0"]);
    assert!(text.contains("1 failed in 0.04s"), "{text}");
}

#[test]
fn the_runner_s_count_tells_tests_of_one_name_from_errors_of_one_test() {
    let reports = lines(3, |n| format!("  ● rounds\n\n    expected {n}\n"));
    let log = |failed: u32| {
        format!(
            "FAIL ./a.test.js\n{reports}Summary of all failing tests\nFAIL ./a.test.js\n{reports}Tests:       {failed} failed, 9 total\n{}",
            "\n".repeat(900)
        )
    };
    assert_eq!([3, 1].map(|failed| json(&log(failed))["failed_count"].clone()), [3, 1]);
}

#[test]
fn what_a_test_printed_is_not_the_runner_s_word() {
    let banner = |title: &str| format!("{:=^80}\n", format!(" {title} "));
    let log = banner("FAILURES")
        + "___ test_x ___\nE   assert 0\n--- Captured stdout call ---\n=== 5 passed in 0.1s ===\nFAILED z.py::test_fake - boom\n"
        + &"x\n".repeat(900)
        + &banner("short test summary info")
        + "FAILED b.py::test_x - assert 0\n"
        + &banner("1 failed in 0.02s");
    check(&log, Shape::Tests, &["(pytest): 1 failed in 0.02s\nfailed: b.py::test_x\n"]);
}

#[test]
fn a_run_that_passed_shows_its_coverage() {
    let log = lines(300, |n| format!("src/m{n}.py    10   1   90%"))
        + "TOTAL    3000   300   90%\n300 passed in 0.5s\n";
    check(&log, Shape::Tests, &["300 passed", "TOTAL"]);
}

#[test]
fn each_layout_of_findings_has_the_same_totals() {
    let layouts: [&dyn Fn(usize) -> String; 5] = [
        &|n| format!("::error title=ruff (D205),file=/a/my.py,line={n}::my.py:{n}:1: D205 a blank line"),
        &|n| format!("{}  {n}:1 D205 a blank line", if n == 0 { "my.py:\n" } else { "" }),
        &|n| format!("my.py:{n}: [D205] a blank line"),
        &|n| format!("my file.ts({n},1): error D205: a blank line"),
        &|n| format!("my.py:{n}: error: A message that\ngoes on  [D205]\n    x = 1\n    ^"),
    ];
    for layout in layouts {
        check(&lines(200, layout), Shape::Diagnostics, &["diagnostics: 200 ", " in 1 file", "D205 200"]);
    }
}

#[test]
fn a_plan_in_json_lines_has_its_deletions_first_and_its_warnings() {
    let event = |message: String| format!(r#"{{"@level":"info","@message":"{message}","type":"x"}}"#);
    let log = event("Warning: Deprecated".into())
        + "\n"
        + &lines(90, |n| {
            event(format!(r#"a.b[\"{n}\"]: Plan to {}"#, if n == 70 { "delete" } else { "create" }))
        })
        + &event("Plan: 89 to add, 0 to change, 1 to destroy.".into());
    check(
        &log,
        Shape::Plan,
        &["Plan: 89 to add", "to destroy (1)", "a.b[\"70\"]", "to create (89)", "Warning: Deprecated"],
    );
}

#[test]
fn a_history_is_read_in_the_user_s_own_format_and_no_message_is_a_commit() {
    let (request, origin) = (Request::default(), of_command("git log", 0));
    let own = lines(200, |n| format!("2026-01-02 Mend an error ({:07x})", 0xabc0000 + n));
    check_with(&own, &request, &origin, Shape::History, &["of 200 commits, newest first", "abc0000"]);
    let graph = lines(200, |n| {
        format!("* commit {n:040x}\n| Author: A\n|\n|     Mend\n|\n|     commit 1234567 broke it")
    });
    check_with(&graph, &request, &origin, Shape::History, &["of 200 commits"]);
}

#[test]
fn a_plan_reads_the_same_with_other_line_ends() {
    let log = recorded("terraform.log");
    for end in ["\r", "  \n"] {
        assert_eq!(json(&log.replace('\n', end))["actions"], json(&log)["actions"]);
    }
}
