use serde_json::json;

use crate::sandbox::{PCTX, Run, Sandbox};

fn jq(sandbox: &Sandbox, input: &str, filter: &str) -> Run {
    sandbox.write("a.json", input);
    sandbox.pctx(&["json", "a.json", "--jq", filter])
}

#[test]
fn jq_prints_as_jq_does_and_says_when_it_is_cut() {
    let sandbox = Sandbox::new();
    let written = r#"{"id": 123456789012345678901234567890, "n": [1.10, NaN], /* note */ "s": "é\n"}"#;
    assert_eq!(
        jq(&sandbox, written, ".[]").exits(0).stdout,
        "123456789012345678901234567890\n[1.10,null]\n\"é\\n\"\n"
    );
    assert_eq!(jq(&sandbox, "1\n2\n3\n", "[., input?]").exits(0).stdout, "[1,2]\n[3]\n");
    let cut = jq(&sandbox, "0", "range(5000)").exits(0);
    assert!(
        cut.stdout.starts_with(&format!("[cut: {} of 5000 outputs shown;", cut.stdout.lines().count() - 1))
    );
    assert!(cut.stderr.contains("not the whole result"), "{cut:?}");
    jq(&sandbox, "0", ".[]").fails_with("Cannot iterate over number (0)");
    jq(&sandbox, "[1,", ".").fails_with("not valid JSON");
}

#[test]
fn a_filter_that_ends_early_leaves_the_rest_of_a_long_input() {
    let sandbox = Sandbox::new();
    let rows = "{\"a\": 1}\n".repeat(100_000);
    assert_eq!(jq(&sandbox, &rows, ".a, halt").exits(0).stdout, "1\n");
    jq(&sandbox, &rows, ".a.b").fails_with("Cannot index number");
    jq(&sandbox, &rows, "nope").fails_with("`nope` is not defined");
}

#[test]
fn a_filter_that_never_ends_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", "0");
    sandbox
        .pctx(&["json", "a.json", "--jq", "def f: f; f", "--timeout", "0.2"])
        .fails_with("past its deadline of 200ms");
    sandbox
        .pctx(&["json", "a.json", "--jq", "def f: 1 + f; f", "--timeout", "100"])
        .fails_with("out of stack or memory");
    jq(&sandbox, "0", "reduce range(600) as $i (.; [.])").fails_with("nested deeper than the limit");
}

#[test]
fn jq_warns_exactly_when_its_result_rests_on_a_mask() {
    let sandbox = Sandbox::new();
    let document = r#"{"name": "db", "url": "pg://a:hunter2@h"}"#;
    for (filter, output) in [(r#".url | test("hunt")"#, "false\n"), ("[.[] | length] | length", "2\n")] {
        let run = jq(&sandbox, document, filter).exits(0).hides("hunter2");
        assert!(run.stdout == output && run.stderr.contains("masked before the filter ran"), "{run:?}");
    }
    for filter in [".name", "keys", "[.. | .name?]"] {
        assert_eq!(jq(&sandbox, document, filter).exits(0).stderr, "", "{filter}");
    }
}

#[test]
fn yaml_toml_and_xml_answer_the_same_questions_from_a_file_or_a_pipe() {
    let sandbox = Sandbox::new();
    for (name, text) in [
        ("a.yml", "app:\n  password: hunter2\n  job:\n    - python: 3.10\n    - python: 3.1\n"),
        ("a.toml", "[app]\npassword = \"hunter2\"\n[[app.job]]\npython = 3.10\n[[app.job]]\npython = 3.1\n"),
        (
            "a.xml",
            "<app><password>hunter2</password><job><python>3.10</python></job><job><python>3.1</python></job></app>",
        ),
    ] {
        sandbox.write(name, text);
        sandbox.pctx(&["json", name]).exits(0).shows("3.10").hides("hunter2");
        sandbox
            .pctx(&["json", name, "--count-by", "python"])
            .shows("2 records at app.job")
            .shows("(2 values)");
        sandbox.pctx(&["json", name, "-q", "python"]).exits(0).shows("3.10");
        sandbox.pctx(&["json", name, "-q", "ruby"]).exits(1).shows("no match");
        let piped = Run::with_input(
            sandbox.command(PCTX).args(["json", "--json", "--jq", ".app.job | length"]),
            text,
        );
        assert!(
            piped.json()["results"] == json!([2]) && piped.stderr.contains("stdin is read as"),
            "{piped:?}"
        );
        sandbox.pctx(&["json", "@latest", "--jq", ".app.job[0].python"]).shows("3.10");
    }
    let stored = sandbox.files_in(&sandbox.state);
    assert!(!stored.values().any(|bytes| String::from_utf8_lossy(bytes).contains("hunter2")));
}

#[test]
fn broken_yaml_from_a_pipe_is_kept_and_located() {
    let sandbox = Sandbox::new();
    Run::with_input(sandbox.command(PCTX).arg("json"), "a: 1\nb: 2\n  c: 3\n")
        .fails_with("pctx log @s1 --lines 1-4");
    sandbox.pctx(&["log", "@s1"]).shows("c: 3");
}

#[test]
fn a_hint_names_a_file_so_that_it_is_not_taken_for_a_flag() {
    let sandbox = Sandbox::new();
    sandbox.write("-lead.json", json!(Vec::from_iter((0..3000).map(|id| json!({ "id": id })))).to_string());
    sandbox.write("-lead.log", "a line\n".repeat(3000));
    sandbox.pctx(&["json", "./-lead.json"]).shows("pctx json ./-lead.json");
    sandbox.pctx(&["log", "--", "-lead.log"]).shows("pctx log ./-lead.log");
}

#[test]
#[cfg_attr(
    not(all(target_os = "linux", target_arch = "x86_64")),
    ignore = "needs a limit on memory that is kept"
)]
fn running_out_of_memory_is_an_error_with_a_next_move() {
    let sandbox = Sandbox::new();
    sandbox.write("a.xml", format!("<a>{}</a>", "<b/>".repeat(5_000_000)));
    let capped = ["-c", r#"ulimit -d 150000 && exec "$0" json a.xml"#, PCTX];
    Run::of(sandbox.command("sh").args(capped)).fails_with("ran out of memory\nhint: ");
}
