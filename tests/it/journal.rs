//! The journal's commands and its store.

use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::conversation::{Conversation, assert_holds, is_on_disk};
use crate::sandbox::{CCTX, Run, Sandbox, fixture};

fn record(sandbox: &Sandbox, arguments: &[&str]) -> String {
    sandbox.cctx(&[&["journal", "record", "--json"], arguments].concat()).exits(0).json()["id"].to_string()
}

fn entries(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.cctx(&["journal", "export", "--json"]).exits(0).json()["entries"].as_array().unwrap().clone()
}

/// The journal's file, alone: without the side files that hold its latest changes.
fn bare_database(sandbox: &Sandbox) -> PathBuf {
    sandbox.cctx(&["journal", "list"]).exits(0);
    let files = sandbox.files_in(&sandbox.state.join("journal")).into_keys();
    let (database, others): (Vec<_>, Vec<_>) = files.partition(|file| file.extension().unwrap() == "db");
    others.iter().for_each(|file| std::fs::remove_file(file).unwrap());
    database[0].clone()
}

#[test]
fn search_copes_with_identifiers_typos_and_korean() {
    let sandbox = Sandbox::new();
    let summaries =
        ["parseHttpReply drops the trailer", "The connection pool holds 8", "결제 모듈은 재시도하지 않는다"];
    summaries.iter().for_each(|summary| _ = record(&sandbox, &["-s", summary]));
    for (query, expected) in [
        ("parse_http_reply", 0),
        ("http reply", 0),
        ("conection", 1),
        ("pools", 1),
        ("재시도", 2),
        ("모듈을", 2),
    ] {
        let found = sandbox.cctx(&["journal", "search", query, "--json"]).exits(0).json();
        assert_eq!(found["entries"][0]["summary"], summaries[expected], "{query}");
    }
    sandbox.cctx(&["journal", "search", "\"zebra* OR ("]).exits(1).shows("0 matches");
}

#[test]
fn a_cut_list_says_so_and_starts_with_what_was_recorded() {
    let sandbox = Sandbox::new();
    record(&sandbox, &["-s", "by hand"]);
    let mut conversation = Conversation::new(&sandbox, "s");
    (0..300).for_each(|n| _ = conversation.edits(&format!("f{n}.rs")));
    conversation.compact();
    let list = sandbox.cctx(&["journal", "list"]).shows(" of 301 entries shown").stdout;
    assert!(list.len() <= 4096 && list.lines().nth(1).unwrap().ends_with("by hand"), "{list}");
    assert_eq!(sandbox.cctx(&["journal", "list", "--json"]).json()["truncated"], true);
    assert_eq!(
        sandbox.cctx(&["journal", "list", "--kind", "edit", "--budget", "0"]).stdout.lines().count(),
        301
    );
}

#[test]
fn a_superseded_entry_is_no_longer_restored_until_it_is_recorded_again() {
    let sandbox = Sandbox::new();
    let first = record(&sandbox, &["--kind", "decision", "--pin", "-s", "Use Redis"]);
    let second = record(&sandbox, &["--kind", "decision", "-s", "Use Postgres", "--supersedes", &first]);
    sandbox.cctx(&["journal", "resume"]).shows("Pinned:\n- Use Postgres").hides("Redis");
    sandbox.cctx(&["journal", "show", &first]).shows("superseded decision");
    assert_eq!(record(&sandbox, &["--kind", "decision", "-s", "Use Redis", "--supersedes", &second]), first);
    sandbox.cctx(&["journal", "resume"]).shows("Redis").hides("Postgres");
    sandbox.cctx(&["journal", "record", "-s", "x", "--supersedes", "99"]).fails_with("no entry 99");
    sandbox.cctx(&["journal", "record", "-s", " "]).fails_with("a summary needs");
}

#[test]
fn pinning_gives_a_captured_entry_to_later_conversations() {
    let sandbox = Sandbox::new();
    Conversation::new(&sandbox, "old").prompt("Hello. Never touch vendor/.").compact();
    sandbox.cctx(&["journal", "pin", "2"]).exits(0);
    assert_holds(
        &Conversation::new(&sandbox, "new").start("startup"),
        &["Pinned:\n- Never touch"],
        &["Hello"],
    );
    sandbox.cctx(&["journal", "unpin", "#2"]).exits(0);
    sandbox.cctx(&["journal", "resume"]).hides("Pinned");
}

#[test]
fn what_is_forgotten_leaves_the_disk_and_no_import_brings_it_back() {
    let sandbox = Sandbox::new();
    let id = record(&sandbox, &["-s", "Alice is leaving in March"]);
    let mut conversation = Conversation::new(&sandbox, "s");
    conversation.prompt("Fix it. Never mention project Nightjar.").fails("make", "built Kestrel\nerror: no");
    conversation.passes("cctx journal record -s 'Alice is leaving in March'", "recorded #1").compact();
    let id_of =
        |kind: &str| entries(&sandbox).iter().find(|entry| entry["kind"] == kind).unwrap()["id"].to_string();
    for (id, text) in [(id, "Alice"), (id_of("constraint"), "Nightjar"), (id_of("failure"), "Kestrel")] {
        assert!(is_on_disk(&sandbox, text));
        sandbox.cctx(&["journal", "forget", &id]).exits(0);
        sandbox.cctx(&["journal", "import"]).exits(0);
        assert!(!is_on_disk(&sandbox, text), "{text}");
    }
    assert_holds(&conversation.compact(), &["Fix it. [forgotten]"], &[]);
}

#[test]
fn import_finds_the_projects_transcripts_and_adds_nothing_twice() {
    let sandbox = Sandbox::new();
    sandbox.cctx(&["journal", "import"]).exits(1).shows("no transcript");
    Conversation::new(&sandbox, "past").prompt("Why is the scheduler slow?");
    sandbox.cctx(&["journal", "import"]).exits(0).shows("1 new entry from 1 transcript");
    sandbox.cctx(&["journal", "import"]).exits(0).shows("0 new entries");
    sandbox.cctx(&["journal", "search", "scheduler"]).exits(0);
    sandbox.write("notes.txt", "hello\n");
    sandbox.cctx(&["journal", "import", "notes.txt"]).fails_with("not a transcript");
}

#[test]
fn each_clients_recorded_transcript_gives_its_failure_and_its_edit() {
    for file in ["claude.jsonl", "codex.jsonl", "gemini.jsonl", "copilot.jsonl"] {
        let sandbox = Sandbox::new();
        let transcript = fixture(&format!("transcripts/{file}"));
        sandbox.cctx(&["journal", "import", transcript.to_str().unwrap()]).exits(0);

        sandbox
            .cctx(&["journal", "resume"])
            .shows("exit 3` -> boom")
            .shows("): Fix a.txt\n")
            .shows("edited: ");
    }
}

#[test]
fn import_takes_from_opencodes_database_only_this_projects_conversations() {
    let sandbox = Sandbox::new();
    let file = sandbox.write(sandbox.home.join(".local/share/opencode/opencode.db"), "");
    let database = rusqlite::Connection::open(file).unwrap();
    let tables =
        "CREATE TABLE session (id, parent_id, directory); CREATE TABLE message (id, session_id, data);
                  CREATE TABLE part (id, message_id, data)";
    database.execute_batch(tables).unwrap();
    let here = sandbox.project.to_str().unwrap();
    for (id, parent, folder, text) in [
        ("a", None, here, "Never push."),
        ("b", Some("a"), here, "Always guess."),
        ("c", None, "/other", "Never pull."),
    ] {
        database.execute("INSERT INTO session VALUES (?, ?, ?)", (id, parent, folder)).unwrap();
        database.execute("INSERT INTO message VALUES (?1, ?1, ?2)", (id, r#"{"role":"user"}"#)).unwrap();
        let part = json!({ "type": "text", "text": text }).to_string();
        database.execute("INSERT INTO part VALUES (?1, ?1, ?2)", (id, part)).unwrap();
    }
    sandbox.cctx(&["journal", "import"]).exits(0);
    sandbox.cctx(&["journal", "list"]).shows("Never push.").hides("guess").hides("pull");
}

#[test]
fn a_fact_can_be_recorded_without_a_flag() {
    let sandbox = Sandbox::new();
    let id = record(&sandbox, &["Retry twice", "--kind", "decision"]);
    assert_eq!(record(&sandbox, &["--kind", "decision", "-s", "Retry twice"]), id);
    sandbox.cctx(&["journal", "record"]).exits(2);
}

#[test]
fn retention_drops_captured_entries_but_no_recorded_one_and_no_constraint() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.home.join(".config/cctx/config.toml"), "journal.max_events = 10");
    (0..12).for_each(|n| _ = record(&sandbox, &["-s", &format!("note {n}")]));
    let mut conversation = Conversation::new(&sandbox, "s");
    conversation.prompt("Never touch vendor/.");
    (0..50).for_each(|n| _ = conversation.edits(&format!("f{n}.rs")));
    assert_holds(&conversation.compact(), &["Never touch vendor/.", "f49.rs"], &["f0.rs"]);
    assert_eq!(entries(&sandbox).len(), 22);
    sandbox.write(sandbox.home.join(".config/cctx/config.toml"), "journal.max_days = 0");
    Conversation::new(&sandbox, "next").start("startup");
    assert_eq!(entries(&sandbox).len(), 12);
}

#[test]
fn an_entry_recorded_in_a_sandbox_reaches_the_next_block() {
    let sandbox = Sandbox::new();
    // A file in the state folder's place refuses even the superuser.
    std::fs::write(&sandbox.state, "").unwrap();
    let id = record(&sandbox, &["--kind", "decision", "-s", "Retry twice"]);
    std::fs::remove_file(&sandbox.state).unwrap();
    assert_holds(&Conversation::new(&sandbox, "s").compact(), &["Retry twice"], &[]);
    sandbox.cctx(&["journal", "forget", &id]).exits(0);
    assert!(
        sandbox
            .files_in(&sandbox.temp)
            .values()
            .all(|bytes| !String::from_utf8_lossy(bytes).contains("Retry"))
    );
    assert_eq!(entries(&sandbox).len(), 0);
}

#[test]
#[cfg_attr(windows, ignore = "Claude Code has no sandbox there")]
fn an_entry_recorded_in_claude_codes_sandbox_reaches_the_block() {
    let sandbox = Sandbox::new();
    let user = Run::of(sandbox.command("id").arg("-u")).stdout;
    let temporary = sandbox.temp.join(format!("claude-{}", user.trim()));
    std::fs::write(&sandbox.state, "").unwrap();
    Run::of(sandbox.command(CCTX).env("TMPDIR", temporary).args(["journal", "record", "-s", "Retry twice"]))
        .exits(0);
    std::fs::remove_file(&sandbox.state).unwrap();
    assert_holds(&Conversation::new(&sandbox, "s").compact(), &["Retry twice"], &[]);
}

#[test]
fn sixteen_writers_some_killed_lose_no_acknowledged_entry() {
    let sandbox = Sandbox::new();
    let write = |writer: u64, turn: u64| {
        let summary = format!("writer {writer} turn {turn}");
        let mut command = sandbox.command(CCTX);
        let mut child = command
            .args(["journal", "record", "-s", &summary])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let is_victim = (writer + turn).is_multiple_of(3);
        if is_victim {
            std::thread::sleep(std::time::Duration::from_millis(writer * turn));
            child.kill().unwrap();
        }
        let run = Run::from(child.wait_with_output().unwrap());
        assert!(run.stderr.is_empty() && (is_victim || run.status == 0), "{run:?}");
        run.stdout.starts_with("recorded").then_some(summary)
    };
    let acknowledged: Vec<String> = std::thread::scope(|scope| {
        let writers: Vec<_> = (0..16)
            .map(|writer| {
                scope.spawn(move || (0..6).filter_map(|turn| write(writer, turn)).collect::<Vec<_>>())
            })
            .collect();
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    let stored: Vec<Value> = entries(&sandbox).iter().map(|entry| entry["summary"].clone()).collect();
    assert!(acknowledged.len() >= 64);
    acknowledged.iter().for_each(|summary| assert!(stored.contains(&json!(summary)), "{summary}"));
}

#[test]
fn a_damaged_journal_is_set_aside_and_a_newer_one_refused() {
    let sandbox = Sandbox::new();
    let database = bare_database(&sandbox);
    std::fs::write(&database, "not a database, but perhaps worth saving ".repeat(40)).unwrap();
    let run = sandbox.cctx(&["journal", "record", "-s", "after"]).exits(0);
    assert!(run.stderr.contains(".damaged-") && is_on_disk(&sandbox, "worth saving"), "{run:?}");
    rusqlite::Connection::open(&database).unwrap().pragma_update(None, "user_version", 99).unwrap();
    sandbox.cctx(&["journal", "list"]).fails_with("upgrade cctx");
    assert_eq!(Conversation::new(&sandbox, "s").compact(), "");
}

#[test]
fn a_bad_byte_costs_one_entry_and_the_next_block_says_so() {
    let sandbox = Sandbox::new();
    let database = bare_database(&sandbox);
    for summary in ["Use Postgres", "Never retry twice", "Keep the queue"] {
        record(&sandbox, &["--pin", "-s", summary]);
    }
    // Closing the last connection moves the log into the file.
    rusqlite::Connection::open(&database).unwrap().execute_batch("VACUUM").unwrap();
    let mut bytes = std::fs::read(&database).unwrap();
    let at = bytes.windows(5).position(|word| word == b"Never").unwrap();
    bytes[at] = b'L';
    std::fs::write(&database, bytes).unwrap();
    let block = Conversation::new(&sandbox, "s").compact();
    assert_holds(
        &block,
        &["Use Postgres", "Keep the queue", "damaged: 2 entries salvaged, 1 lost"],
        &["retry"],
    );
    assert!(is_on_disk(&sandbox, "Lever retry twice"));
}

#[test]
fn a_bad_setting_stops_nothing_and_the_good_ones_apply() {
    let sandbox = Sandbox::new();
    sandbox.write(".cctx.toml", "nonsense = 1\nnot toml\nscrub.patterns = ['(', 'acme-[0-9]+']");
    let run = sandbox.cctx(&["journal", "record", "--pin", "-s", "Ask acme-4471"]).exits(0);
    assert!(["`nonsense`", "line 2", "`(`"].iter().all(|named| run.stderr.contains(named)), "{run:?}");
    assert_holds(&Conversation::new(&sandbox, "s").compact(), &["Ask [REDACTED:custom]"], &[]);
    sandbox.cctx(&["doctor"]).shows("`nonsense` is ignored");
    let leftover = sandbox.write(".claude/.cctx-a1B2c3", "{");
    sandbox.cctx(&["uninstall"]).exits(0);
    assert!(!leftover.exists());
    let error = sandbox.pctx(&["log", "acme-4471.log"]).exits(2);
    assert!(!error.stderr.contains("4471"), "{error:?}");
}

#[test]
fn a_journal_of_format_1_opens_with_or_without_checksums() {
    for sample in ["stores/journal-v1.db", "stores/journal-v1-checksums.db"] {
        let sandbox = Sandbox::new();
        std::fs::copy(fixture(sample), bare_database(&sandbox)).unwrap();
        let resumed = sandbox.cctx(&["journal", "resume", "--session", "s1"]).exits(0);
        resumed
            .shows("Pinned:\n- Use Postgres")
            .shows("Never touch vendor/.")
            .shows("error: no rule")
            .hides("Redis")
            .hides("damaged");
    }
}
