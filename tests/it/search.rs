//! The ranked and graph tools, through the real binary.

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox, fixture};

const SHELF: &str = r#"class Shelf:
    def lend(self, title):
        """Takes a book down for a reader."""
        return record_loan(title)


def record_loan(title):
    print(title)
"#;
const DESK: &str = r#"from .shelf import Shelf


def serve(shelf: Shelf):
    return shelf.lend("Emma")


def guess(thing):
    # shelf.lend() in a comment
    return thing.lend("Emma")


def main():
    serve(Shelf())
"#;

fn library() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("library/shelf.py", SHELF);
    sandbox.write("library/desk.py", DESK);
    sandbox.write(
        "tests/test_desk.py",
        "from library.desk import serve\n\ndef test_serve():\n    serve(None)\n",
    );
    sandbox
}

fn graph(sandbox: &Sandbox, op: &str, symbol: &str) -> Run {
    sandbox.local(&["graph", "--op", op, "--symbol", symbol])
}

const EVERY_TOOL: [&[&str]; 6] = [
    &["search", "take a book down"],
    &["pack", "take a book down"],
    &["graph", "--op", "impact", "--symbol", "record_loan"],
    &["outline", "library"],
    &["map"],
    &["sql", "SELECT * FROM symbols"],
];

#[test]
fn the_first_search_of_a_cold_root_answers_with_citations() {
    let sandbox = library();
    let answer = sandbox.local(&["search", "take a book down", "--json"]).exits(0).json();
    let hit = &answer["hits"][0];
    let cited = [&hit["path"], &hit["start_line"], &hit["end_line"], &hit["symbol"]];
    assert_eq!(cited, [&json!("library/shelf.py"), &json!(1), &json!(4), &json!("Shelf")]);
    assert_eq!(answer["coverage"]["complete"], true);
    sandbox.local(&["search", "zebra"]).exits(1).shows("no match in 3 files");
    sandbox.local(&["search", "serve", "--paths", "tests"]).shows("test_serve").hides("library/desk.py");
}

#[test]
fn a_pattern_gives_the_functions_around_its_matches_and_the_definition_first() {
    let sandbox = library();
    let cited = |pattern: &str, mode: &str| {
        let answer = sandbox.local(&["search", pattern, "--mode", mode, "--json"]).exits(0).json();
        let place =
            |hit: &Value| format!("{} {}", hit["symbol"].as_str().unwrap_or("-"), hit["quote"]["line"]);
        answer["hits"].as_array().unwrap().iter().map(place).collect::<Vec<_>>()
    };
    assert_eq!(cited("record_loan(", "literal"), ["record_loan 7", "Shelf.lend 4"]);
    assert_eq!(cited(r#"\w+\.lend\("E"#, "regex"), ["serve 5", "guess 10"]);
    assert_eq!(cited("(?i)EMMA", "regex").len(), 2);
    sandbox.local(&["search", "EMMA", "--mode", "literal"]).exits(1).shows("no line matches");
    sandbox.local(&["search", "lend(", "--mode", "regex"]).fails_with("the mode `literal`");
    sandbox
        .local(&["search", "lend(", "--mode", "literal", "--limit", "1"])
        .shows("best 1 for 4 matching lines in 2 files; more with --limit");
    sandbox.local(&["pack", "print(", "--mode", "literal"]).shows("8:    print(title)");
}

#[test]
fn a_file_gives_several_hits_and_crowds_out_no_other() {
    let sandbox = Sandbox::new();
    let function = |name: &str| format!("def {name}():\n    feed(walrus)\n");
    sandbox.write("walrus.py", (0..9).map(|nth| function(&format!("feed_walrus_{nth}"))).collect::<String>());
    for nth in 0..9 {
        sandbox.write(format!("zoo{nth}.py"), function("tour"));
    }
    let answer = sandbox.local(&["search", "feed walrus", "--json"]).json();
    let hits = (1..).zip(answer["hits"].as_array().unwrap());
    let of_best: Vec<u32> =
        hits.filter(|(_, hit)| hit["path"] == "walrus.py").map(|(rank, _)| rank).collect();
    assert_eq!(of_best, [1, 4, 5]);
    assert_eq!(answer["hits"][0]["also"].as_array().unwrap().len(), 2);
}

#[test]
fn a_long_function_is_one_hit_and_is_cited_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("long.py", format!("def long():\n{}", "    feed(walrus)\n".repeat(250)));
    for mode in ["auto", "literal"] {
        let hits = sandbox.local(&["search", "walrus", "--mode", mode, "--json"]).json()["hits"].take();
        assert_eq!(
            [&hits[0]["start_line"], &hits[0]["end_line"], &hits[1]],
            [&json!(1), &json!(251), &Value::Null]
        );
    }
}

#[test]
fn status_starts_no_index_and_sync_builds_it() {
    let sandbox = library();
    sandbox.local(&["sync"]).shows("symbol index: built on first use");
    sandbox.local(&["sync", "--symbols"]).shows("symbol index: 3 of 3 indexed");
}

#[test]
fn edits_renames_and_exclusions_are_seen_at_once() {
    let sandbox = library();
    sandbox.write(".env", "WALRUS=1\n");
    sandbox.local(&["search", "walrus"]).exits(1);
    let written = sandbox.write("zoo.py", "def feed_walrus(): pass\n");
    sandbox.local(&["search", "walrus"]).shows("zoo.py:1 def feed_walrus()");
    std::fs::rename(written, sandbox.project.join("park.py")).unwrap();
    sandbox.local(&["search", "walrus"]).shows("park.py:1").hides("zoo.py");
    sandbox.write(".gitignore", "park.py\n");
    sandbox.local(&["search", "walrus"]).exits(1);
    sandbox
        .local(&["sql", "SELECT path FROM files"])
        .exits(0)
        .shows("shelf.py")
        .hides("park.py")
        .hides(".env");
}

#[test]
fn a_document_is_cited_by_an_anchor_that_read_accepts() {
    let sandbox = Sandbox::new();
    for name in ["handbook.docx", "handbook.pdf", "locked.pdf"] {
        sandbox.write(name, std::fs::read(fixture("documents").join(name)).unwrap());
    }
    let chunks = sandbox.local(&["sql", "SELECT path, text FROM chunks ORDER BY id DESC", "--json"]).json();
    let words = chunks["rows"][0][1].as_str().unwrap().split_whitespace();
    let word =
        words.filter(|word| word.chars().all(char::is_alphabetic)).max_by_key(|word| word.len()).unwrap();
    let answer = sandbox.local(&["search", word, "--json"]).exits(0).json();
    for hit in answer["hits"].as_array().unwrap() {
        let citation = format!("{}#{}", hit["path"].as_str().unwrap(), hit["anchor"].as_str().unwrap());
        sandbox.local(&["search", word]).shows(&citation);
        assert!(
            sandbox.local(&["read", &citation]).exits(0).stdout.to_lowercase().contains(&word.to_lowercase())
        );
    }
}

#[test]
fn every_tool_reads_well() {
    let sandbox = library();
    let more: [&[&str]; 5] = [
        &["graph", "--op", "def", "--symbol", "shelf.record_loan"],
        &["graph", "--op", "refs", "--symbol", "Shelf"],
        &["graph", "--op", "callers", "--symbol", "library/shelf.py:3"],
        &["graph", "--op", "callees", "--symbol", "serve", "--depth", "3"],
        &["graph", "--op", "path", "--symbol", "main", "--to", "record_loan"],
    ];
    let session =
        |args: &&[&str]| format!("$ cctx {}\n{}\n", args.join(" "), sandbox.local(args).exits(0).stdout);
    insta::assert_snapshot!(EVERY_TOOL.iter().chain(&more).map(session).collect::<String>());
}

#[test]
fn namesakes_are_listed_and_one_can_be_picked() {
    let sandbox = library();
    sandbox.write("bank.py", "class Bank:\n    def lend(self): pass\n\nBank().lend()\n");
    graph(&sandbox, "callers", "lend")
        .shows("2 symbols have this name")
        .shows("def bank.py:2")
        .shows("def library/shelf.py:2-4");
    graph(&sandbox, "callers", "Shelf.lend").shows("2 calls: 1 resolved, 1 name-only").hides("bank.py");
    graph(&sandbox, "callers", "bank.py#lend").shows("Bank().lend()").hides("5 serve");
}

#[test]
fn negative_answers_and_bad_requests_name_the_next_move() {
    let sandbox = library();
    graph(&sandbox, "def", "record_laon").exits(1).shows("nearest symbols: record_loan");
    graph(&sandbox, "callers", "main").exits(1).shows("0 calls");
    graph(&sandbox, "path", "main").fails_with("far end");
    graph(&sandbox, "def", "library/shelv.py#lend").fails_with("library/shelf.py");
    sandbox.local(&["graph", "-s", "main", "--depth", "99"]).fails_with("1 to 20");
    sandbox
        .local(&["graph", "--op", "path", "-s", "record_loan", "--to", "main"])
        .shows("only the other way");
    sandbox.local(&["search", " "]).fails_with("the query is empty");
    sandbox.local(&["outline", "nowhere"]).exits(2);
}

#[test]
fn sql_joins_its_functions_and_only_reads() {
    let sandbox = library();
    let rows = |select: &str| sandbox.local(&["sql", select, "--json"]).exits(0).json()["rows"].take();
    let callers =
        "SELECT e.source FROM edges e JOIN symbols s ON s.id = e.target_id WHERE s.name = 'serve' ORDER BY 1";
    assert_eq!(rows(callers), json!([["main"], ["test_serve"]]));
    let best = "SELECT c.symbol FROM bm25_search('readers', 5) b JOIN chunks c ON c.id = b.chunk_id";
    assert_eq!(rows(best), json!([["Shelf"]]));
    let users = "SELECT count(*) FROM symbols s JOIN token_match(s.name) WHERE s.name = 'record_loan'";
    assert_eq!(rows(users), json!([[2]]));
    for statement in ["DELETE FROM files", "ATTACH 'x.db' AS x", "VACUUM INTO 'x.db'"] {
        sandbox.local(&["sql", statement]).fails_with("can only read");
    }
    assert!(!sandbox.project.join("x.db").exists());
    sandbox.local(&["sql", "SELECT nam FROM symbols"]).fails_with("symbols.name");
    sandbox.local(&["sql", "SELECT * FROM bm25_search()"]).fails_with("bm25_search('some words', 10)");
}

#[test]
fn every_answer_keeps_its_budget_and_says_that_it_was_cut() {
    let sandbox = library();
    let callers = (0..40).map(|nth| format!("def take_book_{nth}():\n    record_loan({nth})\n"));
    sandbox
        .write("library/many.py", format!("from .shelf import record_loan\n{}", callers.collect::<String>()));
    for args in EVERY_TOOL {
        let whole = sandbox.local(&[args, &["--budget", "0"]].concat()).stdout;
        let bytes = (whole.len() * 3 / 4).to_string();
        let cut = sandbox.local(&[args, &["--budget", &bytes]].concat()).exits(0).stdout;
        assert!(
            cut.len() <= whole.len() * 3 / 4 && cut.lines().next() != whole.lines().next(),
            "{args:?}:\n{cut}"
        );
        let json = sandbox.local(&[args, &["--budget", &bytes, "--json"]].concat());
        assert_eq!(json.json()["truncated"], Value::Bool(true), "{args:?}");
    }
}

#[test]
fn the_daemon_gives_the_same_answers_and_is_never_stale() {
    let sandbox = library();
    let shared = |args: &[&str]| sandbox.cctx(&[args, &["--backend", "shared"]].concat()).stdout;
    let before = EVERY_TOOL.map(|args| (shared(args), sandbox.local(args).stdout));
    sandbox.write("library/desk.py", DESK.replace("guess", "gamble"));
    let after = shared(EVERY_TOOL[2]);
    sandbox.cctx(&["daemon", "stop"]).exits(0);
    before.iter().for_each(|(shared, local)| assert_eq!(shared, local));
    assert!(after.contains("gamble"), "{after}");
}
