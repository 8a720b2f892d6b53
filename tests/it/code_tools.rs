//! `context`, `grep`, `files` and `read` as an agent meets them.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::sandbox::{Sandbox, numbered};

const SHELF: &str = "\
fn before() {}

/// Lends a book.
#[inline]
pub fn lend(title: &str) -> bool {
    !title.is_empty()
}

fn after() {}
";

fn library() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("src/shelf.rs", SHELF);
    sandbox.write("src/desk.rs", "fn idle() {}\n\nfn serve() {\n    lend(\"a\");\n    lend(\"b\");\n}\n");
    sandbox
}

#[test]
fn context_shows_the_definition_first_and_no_neighbours() {
    let expected = "\
3 matches in 2 files, 1 definition
src/shelf.rs
3\t/// Lends a book.
4\t#[inline]
5:pub fn lend(title: &str) -> bool {
6\t    !title.is_empty()
7\t}
src/desk.rs
3\tfn serve() {
4:    lend(\"a\");
5:    lend(\"b\");
6\t}
";
    assert_eq!(library().local(&["context", "lend"]).exits(0).stdout, expected);
}

#[test]
fn a_block_too_large_shows_its_signature_and_the_lines_around_the_hit() {
    let sandbox = Sandbox::new();
    let body =
        numbered(1..=900, |n| if n == 500 { "    needle()".into() } else { format!("    step_{n}()") });
    sandbox.write("big.py", format!("def huge(a, b):\n{body}"));
    let run = sandbox
        .local(&["context", "needle"])
        .shows("1 block cut")
        .shows("1\tdef huge(a, b):\n… 2-497\n498\t");
    run.shows("501:    needle()\n").shows("504\t    step_503()\n… 505-901\n");
    sandbox.local(&["context", "needle", "--radius", "0"]).shows("… 1-500\n501:    needle()\n… 502-901\n");
    sandbox
        .local(&["context", "huge"])
        .shows("1:def huge(a, b):\n2\t    step_1()")
        .shows("\n60\t")
        .hides("step_300");
    sandbox.local(&["context", "needle", "--radius", "101"]).fails_with("outside 0 to 100");
}

#[test]
fn a_type_too_large_shows_its_members() {
    let sandbox = Sandbox::new();
    let methods =
        numbered(1..=20, |n| format!("    def method_{n}(self):{}", "\n        self.work()".repeat(30)));
    sandbox.write("big.py", format!("class Shelf:\n{methods}"));
    sandbox
        .local(&["context", "Shelf"])
        .shows("1:class Shelf:")
        .shows("591\t    def method_20(self):\n… 592-621\n");
}

#[test]
fn a_definition_is_found_behind_many_uses_and_they_are_listed_briefly() {
    let sandbox = library();
    (0..80).for_each(|n| {
        drop(sandbox.write(format!("app/{n}.rs"), format!("fn user_{n}() {{\n    lend(\"\");\n}}\n")))
    });
    let brief = sandbox
        .local(&["context", "lend"])
        .shows("83 matches in 82 files, 1 definition; 1 shown, more with --limit");
    brief.shows("7\t}\nalso at app/0.rs:2 app/1.rs:2").hides("user_0");
    sandbox.local(&["context", "lend", "--limit", "3"]).shows("user_0").shows("user_1(").hides("user_10");
}

#[test]
fn grep_pages_through_every_match_once() {
    let sandbox = Sandbox::new();
    (0..7).for_each(|n| {
        drop(sandbox.write(format!("{n}.txt"), numbered(1..=30, |line| format!("needle {line}"))))
    });
    let whole = sandbox.local(&["grep", "needle", "--json", "--budget", "0"]).json();
    assert_eq!(
        (&whole["total"], &whole["truncated"], &whole["by_file"]["6.txt"]),
        (&json!(210), &json!(false), &json!(30))
    );
    let (mut paged, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let page = sandbox
            .local(&["grep", "needle", "--json", "--budget", "2000", "--offset", &offset.to_string()])
            .json();
        paged.extend(page["matches"].as_array().unwrap().clone());
        offset = page["next_offset"].clone();
    }
    assert_eq!(Value::from(paged), whole["matches"]);
    sandbox
        .local(&["grep", "needle", "--limit", "2"])
        .shows("210 matches in 7 files; 2 shown; continue with --offset 2\n");
    sandbox
        .local(&["grep", "needle", "--max-matches-per-file", "1"])
        .shows("7 shown")
        .shows("6.txt\n1:needle 1\n");
}

#[test]
fn a_total_is_exact_or_marked() {
    let sandbox = Sandbox::new();
    (0..40).for_each(|n| drop(sandbox.write(format!("{n}.txt"), "needle\n".repeat(100))));
    sandbox.local(&["grep", "needle"]).shows("+ matches in ").shows("totals with --count");
    sandbox.local(&["grep", "needle", "--count"]).shows("4000 matches in 40 files\n0.txt:100\n");
}

#[test]
fn no_match_reads_differently_from_not_searched() {
    let sandbox = library();
    sandbox.write("logo.png", b"\x89PNG\0needle");
    sandbox.write("node_modules/a.js", "needle");
    std::fs::File::create(sandbox.project.join("dump.sql")).unwrap();
    let run = sandbox.local(&["grep", "needle"]).exits(1).shows("no match in 3 files");
    run.shows("not searched: 1 dependencies or build output (node_modules); 1 binary");
    sandbox.local(&["grep", "lend", "-g", "*.go"]).exits(1).shows("nothing searched");
    sandbox.local(&["grep", "zz|yy"]).exits(1).shows("literal without --regex");
    sandbox.local(&["grep", "needle", "--paths", "node_modules"]).fails_with("a dependency or build folder");
    sandbox.local(&["grep", "(", "--regex"]).fails_with("unclosed group");
    sandbox.local(&["context", "a\nb"]).fails_with("within one line");
}

#[test]
fn a_file_past_the_size_limit_is_counted_even_beside_matches() {
    let sandbox = library();
    let path = sandbox.write("dump.sql", "lend\n".repeat(1000));
    std::fs::File::options().write(true).open(path).unwrap().set_len(200_000_000).unwrap();
    sandbox.local(&["grep", "lend"]).exits(0).shows("not searched: 1 too large (dump.sql)");
    sandbox.local(&["read", "dump.sql"]).fails_with("limit of 128 MB");
}

#[test]
fn paths_and_globs_narrow_a_search() {
    let sandbox = library();
    sandbox.write("src2/a.py", "LEND");
    let count = |args: &[&str]| {
        sandbox.local(&[&["grep", "-i", "lend(", "--json"], args].concat()).json()["total"].clone()
    };
    assert_eq!(count(&["--paths", "src/desk.rs"]), 2);
    assert_eq!(count(&["src/desk.rs", "src/shelf.rs"]), 3);
    assert_eq!(count(&["-g", "*.rs", "-g", "!desk.*"]), 1);
    assert_eq!(count(&["-g", "!src"]), 0);
    sandbox.local(&["grep", "-i", "lend", "--paths", "src"]).exits(0).shows("src/shelf.rs").hides("src2");
}

#[test]
fn files_takes_globs_and_stems() {
    let sandbox = library();
    assert_eq!(sandbox.local(&["files", "*.rs"]).stdout, "2 files\nsrc/desk.rs\nsrc/shelf.rs\n");
    assert_eq!(sandbox.local(&["files", "Shelf"]).stdout, "1 file\nsrc/shelf.rs\n");
    sandbox.local(&["files", "src/*", "--limit", "1"]).shows("1 of 2 files shown; continue with --offset 1");
    sandbox.local(&["files", "*.go"]).exits(1).shows("no match among 2 files");
    sandbox.local(&["files", "a[b"]).fails_with("cannot use the glob");
}

#[test]
fn read_resolves_lines_symbols_headings_and_skeletons() {
    let sandbox = library();
    sandbox.write("README.md", "# Library\n\n## Opening hours\nnine\n\n## Fines\nnone\n");
    for spelling in [
        &["src/shelf.rs", "3", "7"][..],
        &["src/shelf.rs:3-7"],
        &["src/shelf.rs#L3-L7"],
        &["src/shelf.rs#lend"],
    ] {
        sandbox
            .local(&[&["read"], spelling].concat())
            .shows("src/shelf.rs:3-7 of 9, sha256 ")
            .shows("7\t}\n")
            .hides("after");
    }
    sandbox
        .local(&["read", "src/shelf.rs#toc"])
        .shows("3-7 pub fn lend(title: &str) -> bool\n")
        .hides("is_empty");
    sandbox.local(&["read", "README.md#opening-hours"]).shows("nine").hides("Fines");
    sandbox.local(&["read", "src/shelf.rs#lent"]).fails_with("lend");
    sandbox.local(&["read", "src/shelf.rs:10"]).fails_with("has 9 lines");
    sandbox.local(&["read", "shelf.rs"]).fails_with("nearest files: src/shelf.rs");
    sandbox.local(&["read", "src/desk.rs:1", "gone.rs"]).shows("1 range failed").shows("fn idle");
}

#[test]
fn the_pages_of_a_read_add_up_to_the_exact_file() {
    let sandbox = Sandbox::new();
    let text = numbered(1..=400, |n| format!("\tpassword = \"hunter2-{n}-한글\"  \r")) + "no line end";
    sandbox.write("a.py", &text);
    let digest: String = Sha256::digest(&text).iter().map(|byte| format!("{byte:02x}")).collect();
    let (mut ranges, mut pages) = (json!([{ "path": "a.py" }]), Vec::new());
    while ranges != json!([]) {
        let page = sandbox.local(&["read", "--json", "--ranges", &ranges.to_string()]).json();
        ranges = page["next_ranges"].clone();
        assert_eq!(
            (&page["snippets"][0]["sha256"], &page["complete"]),
            (&json!(digest), &json!(ranges == json!([])))
        );
        pages.push(page["snippets"][0]["text"].as_str().unwrap().to_owned());
    }
    assert_eq!(pages.concat(), text);
    assert_eq!(
        sandbox.local(&["read", "a.py", "--json", "--page", "2"]).json()["snippets"][0]["text"],
        pages[1]
    );
    sandbox.local(&["read", "a.py", "--page", "9"]).fails_with("no page 9");
}

#[test]
fn a_clipped_line_is_marked() {
    let sandbox = Sandbox::new();
    sandbox.write("app.js", format!("first\n{}needle{}\nlast\n", "é".repeat(9000), "x".repeat(9000)));
    for args in [&["read", "app.js"][..], &["read", "app.js:2"], &["grep", "needle"], &["context", "needle"]]
    {
        sandbox.local(args).shows("… [clipped line of 27006 bytes]");
    }
    sandbox.local(&["grep", "needle"]).shows("éneedlex");
    sandbox.local(&["read", "app.js", "--budget", "0"]).exits(0).shows(&"x".repeat(9000)).hides("clipped");
}

#[test]
fn what_is_not_covered_is_refused_with_the_reason() {
    let sandbox = library();
    sandbox.write(".gitignore", "*.log\n!.env\n");
    sandbox.write(sandbox.home.join("notes"), "s3cret");
    sandbox.write("deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\ns3cret\n");
    sandbox.write("blob", "s3cret\0");
    [".env", "a.log", ".github/ci.yml", ".git/config"]
        .iter()
        .for_each(|path| drop(sandbox.write(path, "s3cret")));
    #[cfg(unix)]
    std::os::unix::fs::symlink(&sandbox.home, sandbox.project.join("link")).unwrap();
    let refusals = [
        (".env", "secret"),
        ("deploy", "secret"),
        ("a.log", "ignored"),
        (".github/ci.yml", ".github is hidden"),
        (".git/config", "version control"),
        ("blob", "binary"),
        ("../home/notes", "outside the root"),
        #[cfg(unix)]
        ("link/notes", "link is a symlink"),
    ];
    for backend in ["local", "auto"] {
        for (path, reason) in refusals {
            sandbox.cctx(&["read", path, "--backend", backend]).fails_with(reason).hides("s3cret");
        }
        sandbox.cctx(&["grep", "s3cret", "--backend", backend]).exits(1);
    }
}

#[test]
fn the_home_folder_is_no_root() {
    let sandbox = Sandbox::new();
    sandbox.local(&["grep", "x", "--root", sandbox.home.to_str().unwrap()]).fails_with("is not a project");
}

#[test]
fn every_answer_keeps_to_its_budget_without_the_blunt_cut() {
    let sandbox = Sandbox::new();
    let function = |n| format!("def f{n}(shelf):\n{}", "    shelf.put(\"é\\\\\")\n".repeat(n % 9 + 1));
    (0..30).for_each(|n| drop(sandbox.write(format!("module_{n}.py"), numbered(1..=40, function))));
    let commands: [&[&str]; 7] = [
        &["context", "shelf"],
        &["context", "f8"],
        &["grep", "shelf"],
        &["grep", "shelf", "-c"],
        &["files", "*"],
        &["read", "module_1.py", "module_2.py:3-9"],
        &["read", "module_1.py#toc"],
    ];
    for (command, budget) in
        commands.iter().flat_map(|command| [500, 1500, 8000].map(|budget| (command, budget)))
    {
        let limit = budget.to_string();
        let [text, json] = [&[][..], &["--json"]]
            .map(|form| sandbox.local(&[command, &["--budget", &limit][..], form].concat()).exits(0));
        assert!(text.stdout.len() <= budget && json.stdout.len() <= budget, "{command:?} {budget}");
        assert!(json.json()["truncated"].is_boolean() && !json.stdout.contains('…'), "{json:?}");
        text.hides("[cut");
    }
}

#[test]
fn searches_are_written_to_the_ledger() {
    let sandbox = library();
    sandbox.local(&["grep", "lend"]);
    sandbox.local(&["sync"]);
    let shown = sandbox.local(&["context", "lend"]).stdout.len();
    let day = std::fs::read_dir(sandbox.state.join("ledger/v1"))
        .unwrap()
        .flatten()
        .map(|entry| std::fs::read_to_string(entry.path()).unwrap());
    let entries: Vec<Value> =
        day.collect::<String>().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let of = |tool: &str| entries.iter().find(|entry| entry["tool"] == tool).unwrap();
    assert_eq!(
        (&of("grep")["warm"], &of("context")["warm"], &of("context")["shown"]),
        (&json!(false), &json!(true), &json!(shown))
    );
}

#[test]
fn a_hint_does_not_give_a_file_s_name_as_a_flag() {
    let sandbox = Sandbox::new();
    sandbox.write("-l.txt", "a line of text\n".repeat(9000));
    let run = sandbox.cctx(&["read", "./-l.txt"]).shows("continue with cctx read ./-l.txt:");
    let range = run.stdout.split_whitespace().find(|word| word.starts_with("./-l.txt:")).unwrap();
    sandbox.cctx(&["read", range]).exits(0);
    sandbox.write("-d.md", format!("# One\n\n{0}\n# Two\n\n{0}", "a line of text\n".repeat(9000)));
    sandbox.cctx(&["read", "./-d.md"]).shows("all of it is ./-d.md:1-");
}
