use serde_json::json;

use crate::sandbox::{Run, Sandbox, fixture};

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["deck.pptx", "handbook.pdf", "handbook.md", "handbook.html", "plan.xlsx", "analysis.ipynb"] {
        sandbox.write(name, std::fs::read(fixture("documents").join(name)).unwrap());
    }
    sandbox
}

fn read(sandbox: &Sandbox, words: &[&str]) -> Run {
    sandbox.local(&[&["read"], words].concat())
}

#[test]
fn a_batch_reads_parts_of_several_documents() {
    read(&project(), &["deck.pptx#slide-2", "handbook.pdf#page-1", "plan.xlsx#Costs!A1:B1"])
        .exits(0)
        .shows("Notes: Mention the frost.")
        .shows("Prune in winter")
        .shows("| 1 | Twine | 3.5 |")
        .hides("Slide 3");
}

#[test]
fn text_files_stay_exact() {
    let sandbox = project();
    let section = read(&sandbox, &["handbook.md#gaps", "--json"]).json();
    assert_eq!(section["snippets"][0]["start_line"], 9);
    assert!(section["snippets"][0]["text"].as_str().unwrap().contains("| Tree   | Metres |\n"));
    read(&sandbox, &["handbook.html"]).shows("<!DOCTYPE html>");
    read(&sandbox, &["handbook.html#gaps"]).shows("| Quince | 4 |").hides("<td>");
    read(&sandbox, &["analysis.ipynb:1"]).shows("\"nbformat\": 4");
    read(&sandbox, &["handbook.md#gaps", "1", "2"]).fails_with("both an anchor and line numbers");
}

#[test]
fn a_large_document_gives_its_contents_and_pages_to_its_end() {
    let sandbox = Sandbox::new();
    let cue = |number| format!("{number}\n00:00:01,000 --> 00:00:02,000\nLine {number} of the talk\n\n");
    sandbox.write("talk.srt", (1..=300).map(cue).collect::<String>());
    read(&sandbox, &["talk.srt"]).shows("cut: ").shows("cue-51-100").hides("Line 70 ");
    let mut ranges = read(&sandbox, &["talk.srt", "--json"]).json()["next_ranges"].take();
    let mut paged = String::new();
    while ranges != json!([]) {
        let run = read(&sandbox, &["--ranges", &ranges.to_string(), "--json"]).exits(0);
        assert!(run.stdout.len() <= 8000);
        paged += run.json()["snippets"][0]["text"].as_str().unwrap();
        ranges = run.json()["next_ranges"].take();
    }
    assert_eq!(paged, read(&sandbox, &["talk.srt", "--json", "--budget", "0"]).json()["snippets"][0]["text"]);
    assert_eq!(paged.matches("of the talk").count(), 300);
}

#[test]
fn the_command_in_a_cut_answer_continues_it() {
    let sandbox = project();
    let first = read(&sandbox, &["analysis.ipynb#cell-2-3", "--budget", "260"]).exits(0).stdout;
    let command = first.lines().next().unwrap().split_once("continue with cctx read ").unwrap().1;
    let words = shlex::split(command).unwrap();
    read(&sandbox, &words.iter().map(String::as_str).collect::<Vec<_>>()).shows("KeyError").hides("[cell-2]");
}

#[test]
fn an_error_from_the_isolated_parser_keeps_its_hint() {
    let sandbox = Sandbox::new();
    sandbox.write("broken.pdf", "%PDF-1.7\nnothing more");
    read(&sandbox, &["broken.pdf"]).fails_with("damaged or cut short").fails_with("hint: get a fresh copy");
}

#[test]
fn a_query_answers_with_anchors_and_without_secrets() {
    let sandbox = project();
    sandbox.pctx(&["log", "deck.pptx", "-q", "frost"]).exits(0).shows("#slide-2\n").hides("Quince");
    let answer = sandbox.pctx(&["log", "handbook.pdf", "-q", "windward", "--json"]).json();
    assert_eq!(answer["queries"][0]["passages"][0]["anchor"], "page-1");
    sandbox.pctx(&["log", "deck.pptx", "-q", "zeppelin"]).exits(1).shows("no match");
    sandbox.write("notes.md", "# Access\n\nDeploy with password=hunter2hunter2x\n");
    sandbox.pctx(&["log", "notes.md", "-q", "deploy"]).shows("#access").hides("hunter2");
}

#[test]
fn a_table_says_what_its_sheet_shows_beyond_the_values() {
    let sandbox = Sandbox::new();
    for name in ["marked.xlsx", "marked.ods"] {
        sandbox.write(name, std::fs::read(fixture("documents").join(name)).unwrap());
        let sql = "SELECT region, sum(units), min(zip), min(fee), max(price) FROM t GROUP BY 1";
        let run = sandbox.pctx(&["table", name, "--sql", sql, "--json"]).exits(0);
        assert_eq!(run.json()["rows"][0], json!(["North", 21, "00501", 0.045, 1200.5]));
        sandbox
            .pctx(&["table", name])
            .shows("fee: shown as a percentage")
            .shows("price: shown in \"€\"")
            .shows("old: hidden in the sheet")
            .shows("hidden rows are included: 4")
            .shows("struck-out cells are included: F3");
    }
    sandbox.pctx(&["table", "marked.xlsx"]).shows("are null (`cctx read` shows them): G2, G3, G4");
}

#[test]
fn merged_cells_name_groups_of_columns_and_an_amount_counts_once() {
    let sandbox = Sandbox::new();
    sandbox.write("a.xlsx", std::fs::read(fixture("documents/grouped.xlsx")).unwrap());
    sandbox.pctx(&["table", "a.xlsx"]).shows("units_2: under \"Q2\"").shows("1 sheet with no saved values");
    let sql = "SELECT region, sum(units), sum(sum) FROM t GROUP BY 1";
    assert_eq!(
        sandbox.pctx(&["table", "a.xlsx", "--sql", sql, "--json"]).json()["rows"],
        json!([["North", 4, 10]])
    );
}

/// The file that replaces the binary answers nothing, so only a copy of the running program can parse the PDF.
#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux can do this")]
fn a_server_whose_binary_was_replaced_still_parses_in_a_copy_of_itself() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::Stdio;

    let sandbox = project();
    // A link, since a file that was just written may still be open in another test's child.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = folder.path().join("cctx");
    std::fs::hard_link(crate::sandbox::CCTX, &program).unwrap();
    let mut command = sandbox.command(&program);
    command.args(["mcp", "--backend", "local"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let (mut input, mut replies) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut ask = |method: &str, params| {
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
            .unwrap();
        replies.next().unwrap().unwrap()
    };
    let client = json!({"name": "test", "version": "1"});
    ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
    std::fs::remove_file(&program).unwrap();
    std::fs::write(&program, "").unwrap();
    let children_faults = || {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", server.id())).unwrap();
        stat.rsplit(") ").next().unwrap().split(' ').nth(8).unwrap().parse::<u64>().unwrap()
    };
    let before = children_faults();
    let reply = ask(
        "tools/call",
        json!({"name": "code_read", "arguments": {"ranges": [{"path": "handbook.pdf#page-1"}]}}),
    );
    assert!(reply.contains("Prune in winter"), "{reply}");
    assert!(children_faults() > before, "no child process ran");
    drop(input);
    server.wait().unwrap();
}

#[test]
fn data_files_have_a_table_of_contents_and_a_test_title_defines_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("ci.yml", "jobs:\n  build:\n    os: linux\n  lint:\n    os: mac\n");
    read(&sandbox, &["ci.yml#toc"]).exits(0).shows(" 4-5 lint:");
    read(&sandbox, &["ci.yml#jobs.lint"]).exits(0).shows("mac").hides("linux");
    sandbox.write("cart.js", "export function total() {}\n");
    sandbox.write("cart.test.js", "describe('total', () => {\n  it('adds', () => {});\n});\n");
    let local = |words: &[&str]| sandbox.local(words).exits(0);
    local(&["graph", "--op", "def", "--symbol", "total"]).shows("cart.js").hides("cart.test.js");
    assert_eq!(local(&["search", "total", "--json"]).json()["hits"][0]["path"], "cart.js");
    read(&sandbox, &["cart.test.js#total"]).exits(0).shows("adds");
}
