//! The lines by which each test runner marks its verdicts and reports. A new runner is one more row.

use self::Mark::*;

/// What a line means. Most carry the name that their pattern encloses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    /// Only this runner prints it.
    Sign,
    /// Sums up the run, or a part of it. It is a sign too.
    Tally,
    /// Names the file or binary of the tests that follow.
    Suite,
    /// A tally that ends a suite, and may be the first line to name it.
    SuiteEnd,
    /// The same, for one that failed. If none of its tests did, what it printed last is the reason.
    FailedSuiteEnd,
    /// The same, for a suite that could not be built.
    BrokenSuiteEnd,
    /// A test begins, and what it prints is its report if it fails.
    Begin,
    Passed,
    Failed,
    /// The names of failed tests follow, one a line.
    FailedList,
    /// A test failed, and its report follows.
    Report,
    /// The same, but several in a row share one report.
    SharedReport,
    /// The same, but the name goes on until a line ends in a colon.
    LongReport,
    /// The same, but the name is on the next line.
    NamelessReport,
    /// A report of a test that another line names in full.
    Detail,
    /// The report of a file or package whose tests could not run.
    Broken,
    /// The process died. It belongs to the open report, or starts one.
    Crash,
    /// Another thread's trace begins, which is of no use once one has led into the project.
    NextTrace,
    /// The run gave up before its last test.
    Stopped,
    /// The open report is a group's, which failed only because its tests did.
    Group,
    /// Reports stand only between an opening and a close, if a runner has them.
    Open,
    OpenWithTally,
    Close,
    /// The open report ends.
    End,
    /// Says nothing.
    Noise,
}

pub struct Runner {
    pub name: &'static str,
    /// The first that matches a line decides.
    pub marks: &'static [(&'static str, Mark)],
    /// Where a report has such lines, they alone are its reason.
    pub reason: &'static [&'static str],
    /// Where a report has such a line, what stands before it is the test's own output.
    pub reason_after: &'static [&'static str],
    pub has_innermost_frame_last: bool,
    /// Whether a report is indented under its heading, so that an unindented line after it is another test's output.
    pub indents_reports: bool,
    /// Whether a suite that is not named did not run.
    pub names_every_suite: bool,
    /// Whether a name that comes again is another test, and not the same one reported twice.
    pub has_namesakes: bool,
}

const fn runner(name: &'static str, marks: &'static [(&'static str, Mark)]) -> Runner {
    Runner {
        name,
        marks,
        reason: &[],
        reason_after: &[],
        has_innermost_frame_last: false,
        indents_reports: false,
        names_every_suite: true,
        has_namesakes: false,
    }
}

const RUST_PANIC: &[&str] = &[" thread '*panicked at *"];

/// For JUnit's XML, which has no lines of its own.
pub const JUNIT: Runner = Runner { reason: &["E  *"], ..runner("JUnit XML", &[]) };

#[rustfmt::skip]
pub const GO: Runner = Runner { indents_reports: true, ..runner("go", &[
    ("ok  \t{%n}\t*", SuiteEnd), ("FAIL\t{%n} [* failed]", BrokenSuiteEnd), ("FAIL\t{%n}*", FailedSuiteEnd), ("=== RUN   {*}", Begin), ("=== CONT  {*}", Begin),
    ("=== NAME  {*}", Begin), ("=== PAUSE *", End), (" --- PASS: {*} (*s)", Passed), (" --- SKIP: *", End),
    (" --- FAIL: {*} (*s)", Report), ("panic: *", Crash), ("fatal error: *", Crash), ("# {%n} [*]", Broken), ("# {%n}", Broken),
    ("FAIL", End), ("PASS", End), ("exit status %d", End), ("goroutine %d *:", NextTrace), ("runtime stack:", Noise),
]) };

#[rustfmt::skip]
pub const RUNNERS: &[Runner] = &[
    Runner { reason: &["E  *"], has_innermost_frame_last: true, ..runner("pytest", &[
        ("=* test session starts =*", Sign),
        ("=* %d * in %d.%d* =*", Tally), ("%d passed* in %d.%d*", Tally), ("%d failed* in %d.%d*", Tally),
        ("%d error* in %d.%ds*", Tally),
        ("=* FAILURES =*", Open), ("=* ERRORS =*", Open), ("===* * ===*", Close),
        ("!!* stopping after *", Stopped), ("!!* Interrupted*", Stopped), ("!!* KeyboardInterrupt*", Stopped),
        ("_ _ _ *", Noise), ("_* ERROR collecting {*} _*", Broken), ("_* {*} _*_", Detail), ("_ {*} _", Detail),
        ("FAILED {*::%n}*", Failed), ("ERROR {*.py::%n}*", Failed), ("SUBFAILED{*::%n}*", Failed), ("ERROR *.py", Noise),
        ("[gw%d] [*] FAILED {*::%n}*", Failed), ("[gw%d] [*] ERROR {*::%n}*", Failed), ("[gw%d] [*] PASSED {*::%n}*", Passed),
        ("{*.py::%n} FAILED*", Failed), ("{*.py::%n} ERROR*", Failed), ("{*.py::%n} PASSED*", Passed),
    ]) },
    Runner { has_innermost_frame_last: true, ..runner("unittest", &[
        ("Ran %d test* in %d.%ds", Tally), ("FAILED (*=%d*)", Tally), ("OK (*=%d*)", Tally),
        ("==========*=", End), ("----------*-", Noise),
        ("FAIL: {%n (*}", Report), ("ERROR: {%n (*}", Report),
        ("{%n (*)} ... ok", Passed), ("* ... FAIL", Noise), ("* ... ERROR", Noise),
    ]) },
    Runner { reason_after: RUST_PANIC, ..runner("nextest", &[
        (" Summary [*] %d* test* run: *", Tally), (" Cancel*ing due to *", Stopped),
        (" PASS [*] (*/%d) {*}", Passed), (" PASS [*s] {*}", Passed),
        (" FAIL [*] (*/%d) {*}", Report), (" FAIL [*s] {*}", Report),
        (" SIG%n [*] (*/%d) {*}", Report), (" TIMEOUT [*] (*/%d) {*}", Report), ("────*", End),
        (" std%n ───", Noise), (" running %d test*", Noise), (" test * ... FAILED", Noise), (" failures:", Noise),
        (" test result: *", Noise), (" ---- * stdout ----", Noise),
    ]) },
    Runner { reason_after: RUST_PANIC, ..runner("cargo", &[
        ("test result: *. %d passed; *", SuiteEnd), (" Running *(*deps{*})", Suite), (" {Doc-tests *}", Suite),
        ("test {*} - should panic ... ok", Passed), ("test {*} ... ok", Passed),
        ("test {*} - should panic ... FAILED", Failed), ("test {*} ... FAILED", Failed), ("{%n} --- FAILED", Failed),
        ("---- {*} stdout ----", Detail), ("failures:", FailedList), ("successes:", End),
        ("error: *test failed, to rerun *", Noise), ("error: %d target* failed:", Noise),
    ]) },
    GO,
    Runner { names_every_suite: false, has_namesakes: true, ..runner("jest", &[
        ("Tests: *%d total", Tally), ("Test Suites: *", End), ("Summary of all failing tests", End),
        (" FAIL {*} (%d*s*)", Suite), (" FAIL {*}", Suite), (" PASS {*} (%d*s*)", Suite), (" PASS {*}", Suite),
        (" ● Console", End), (" ● Validation Warning*", End), (" ● {Test suite failed to run}", Broken),
        (" ● {*}", Report), (" console.%n", End), (" › %d snapshot*", End), (" ✕ *", Noise),
    ]) },
    Runner { has_namesakes: true, ..runner("vitest", &[
        (" Tests  *(%d)", Tally), (" Tests  no tests", Tally), (" FAIL  {*} [ * ]", Broken), (" FAIL  {*}", SharedReport),
        ("⎯* {Uncaught Exception} ⎯*", Broken), ("⎯* {Unhandled Rejection} ⎯*", Broken), ("⎯*", End), (" × *", Noise),
    ]) },
    Runner { has_namesakes: true, ..runner("mocha", &[
        (" %d passing (*)", Tally), (" %d failing", OpenWithTally), (" %d) {*}", LongReport),
    ]) },
    Runner { has_namesakes: true, ..runner("node", &[
        ("ℹ pass %d", Tally), ("ℹ fail %d", Tally), ("✖ failing tests:", Open), ("test at *", End),
        ("✖ {*} (%d*ms)", Report),
    ]) },
    Runner { has_namesakes: true, ..runner("TAP", &[
        ("TAP version %d", Sign), ("1..%d", Sign), ("# pass *%d", Tally), ("# fail *%d", Tally),
        ("Files=%d, Tests=%d,*", Tally), ("Failed %d/%d subtests*", Tally), (" not ok %d * # TODO*", End),
        (" not ok %d - {*}", Report), (" not ok %d {*}", Report), (" ok %d - {*}", Passed), (" ok %d {*}", Passed),
        (" #   Failed test '{*}'", Detail), (" failureType: 'subtestsFailed'", Group), (" # Subtest: *", End),
        (" # Looks like *", End), (" 1..%d", End), (" ...", End), (" ---", Noise), (" duration_ms: *", Noise),
        (" failureType: *", Noise), (" location: *", Noise), (" stack: *", Noise), (" type: 'test'", Noise),
    ]) },
    Runner { has_namesakes: true, ..runner("rspec", &[
        ("%d example*, %d failure*", Tally), ("Failures:", Open), ("Finished in *", Close), (" %d) {*}", Report),
        ("An error occurred while loading {*}", Broken), ("rspec ./*", Noise), ("* (FAILED - %d)", Noise),
    ]) },
    runner("minitest", &[
        ("%d runs, %d assertions, *", Tally), (" %d) Failure:", NamelessReport), (" %d) Error:", NamelessReport),
        ("Failure:", NamelessReport), ("Error:", NamelessReport), (" %d) Skipped:", End), ("*rails test *", End),
    ]),
    runner("phpunit", &[
        ("Tests: %d, Assertions: *", Tally), ("OK (%d test*, %d assertion*)", Tally),
        ("There w* %d error*:", Open), ("There w* %d failure*:", Open), ("There w* %d *:", Close),
        ("FAILURES!", Close), ("ERRORS!", Close), ("--", End), ("%d) {*}", Report),
    ]),
    runner("maven", &[
        ("*Tests run: %d,*Time elapsed* in {%n}", Suite), ("*Tests run: %d,*Time elapsed*", End),
        ("*Tests run: %d, Failures: %d, Errors: %d, Skipped: %d*", Tally),
        ("[ERROR] {*} -- Time elapsed: *<<< *!", Report), ("[ERROR] {*}  Time elapsed: *<<< *!", Report),
        ("{*}  Time elapsed: *<<< *!", Report), ("[INFO]*", End), ("Running %n", End), ("Results :", End),
        ("[ERROR]   *", Noise), ("[ERROR] Failures:", Noise), ("[ERROR] Errors:", Noise), ("[ERROR]", Noise),
        ("[ERROR] Please refer to *", Noise), ("[ERROR] *[Help %d]*", Noise), ("[ERROR] *e-run Maven *", Noise),
        ("[ERROR] For more information *", Noise), ("[ERROR] After correcting *", Noise),
    ]),
    runner("gradle", &[
        ("%d test* completed, %d failed*", Tally), ("> Task *", End), ("FAILURE: *", End),
        ("{* > *} FAILED", Report), ("{* > *} PASSED", Passed), ("* > * SKIPPED", End), ("* > * STANDARD_*", End),
    ]),
    runner("googletest", &[
        ("[  PASSED  ] %d test*", Tally), ("[  FAILED  ] %d test*", Tally), ("[ RUN      ] {*}", Begin),
        ("[       OK ] {%n}*", Passed), ("[  SKIPPED ] *", End), ("[  FAILED  ] {*}, where *", Failed),
        ("[  FAILED  ] {%n}*", Failed), (" %d FAILED TEST*", Noise),
    ]),
    runner("ctest", &[
        ("%d% tests passed, %d tests failed out of %d", Tally), (" Start *%d: *", End),
        (" %d/%d Test *#%d: {%n} .* Passed *", Passed), (" %d/%d Test *#%d: {%n} .*Skipped *", End),
        (" %d/%d Test *#%d: {%n} .*sec", Report), (" %d - * (*)", Noise),
    ]),
    runner("ExUnit", &[
        ("*%d test*, %d failure*", Tally), (" %d) {test *}", Report), (" %d) {doctest *}", Report),
        ("Finished in *", End), (" stacktrace:", Noise),
    ]),
    runner("dotnet", &[
        ("Failed!  - Failed: *", Tally), ("Passed!  - Failed: *", Tally), (" Failed {*} [*s]", Report),
        (" Passed {*} [*s]", Passed), (" Error Message:", Noise), (" Stack Trace:", Noise), ("[xUnit.net *", End),
    ]),
];
