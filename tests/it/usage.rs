use std::path::Path;

use serde_json::{Value, json};

use crate::sandbox::{CCTX, Run, Sandbox, fixture};

fn recorded(name: &str) -> String {
    std::fs::read_to_string(fixture("transcripts").join(name)).unwrap()
}

/// The recordings of five clients, each where that client keeps them.
fn five_clients() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, place) in [
        ("claude.jsonl", ".claude/projects/app/s.jsonl"),
        ("codex.jsonl", ".codex/sessions/2026/12/25/rollout-s.jsonl"),
        ("gemini.jsonl", ".gemini/tmp/app/chats/session-s.jsonl"),
        ("copilot.jsonl", ".copilot/session-state/s/events.jsonl"),
    ] {
        sandbox.write(sandbox.home.join(place), recorded(name));
    }
    import_opencode(&sandbox.write(sandbox.home.join(".local/share/opencode/opencode.db"), ""));
    sandbox
}

fn import_opencode(file: &Path) {
    let database = rusqlite::Connection::open(file).unwrap();
    let sql = [
        "CREATE TABLE message AS SELECT value ->> '$.info.id' AS id, value ->> '$.info.sessionID' AS session_id,
            value ->> '$.info.time.created' AS time_updated, value ->> '$.info' AS data FROM json_each(?, '$.messages')",
        "CREATE TABLE part AS SELECT part.value ->> 'id' AS id, part.value ->> 'messageID' AS message_id,
            part.value AS data FROM json_each(?, '$.messages') AS message, json_each(message.value, '$.parts') AS part",
    ];
    for statement in sql {
        database.execute(statement, [recorded("opencode-export.json")]).unwrap();
    }
}

fn keys(report: &Value) -> Vec<&str> {
    report["groups"].as_array().unwrap().iter().map(|group| group["key"].as_str().unwrap()).collect()
}

#[test]
fn every_recorded_request_of_five_clients_counts_once() {
    let served: Value = serde_json::from_str(&recorded("requests-served.json")).unwrap();
    let report = five_clients().cctx(&["usage", "--all", "--by", "client", "--json"]).exits(0).json();
    // Summaries and titles that the client records too, and reasoning that it keeps outside the output.
    for (client, summaries, reasoning) in
        [("claude", 0, 0), ("codex", 1, 0), ("gemini", 0, 7), ("opencode", 1, 0), ("copilot", 1, 0)]
    {
        let requests = served[client]["agent_turn_requests"].as_array().unwrap().len() + summaries;
        let group = &report["groups"][keys(&report).iter().position(|key| *key == client).unwrap()];
        let counted = json!([group["requests"], group["cache_read"], group["output"]]);
        assert_eq!(counted, json!([requests, requests * 300, requests * (42 + reasoning)]), "{client}");
    }
    assert_eq!(
        report["coverage"]["skipped_lines"],
        json!({"damaged": 0, "unknown": 0, "too_long": 0, "unfinished": 0})
    );
}

#[test]
fn the_first_screen_and_the_page_label_what_they_show() {
    let sandbox = five_clients();
    let run = sandbox.cctx(&["usage", "--all", "--html", "usage.html"]).exits(0);
    run.shows("at list price").shows("Unpriced").shows("not a bill").shows("Wrote usage.html").hides("\x1b");
    assert!(std::fs::read_to_string(sandbox.project.join("usage.html")).unwrap().contains("Context growth"));
}

#[test]
fn days_begin_in_the_zone_that_is_asked_for() {
    let sandbox = five_clients();
    let days = |zone| {
        sandbox.cctx(&["usage", "--until", "2026-12-24", "--by", "day", "--timezone", zone, "--json"]).json()
    };
    assert_eq!(keys(&days("America/New_York")), ["2026-12-24"]);
    assert_eq!(days("UTC")["totals"]["requests"], 0);
}

#[test]
fn without_transcripts_it_says_where_it_looked() {
    let sandbox = Sandbox::new();
    let run = Run::of(sandbox.command(CCTX).arg("usage").env("CLAUDE_CONFIG_DIR", "/one,/two")).exits(0);
    run.shows("No transcripts").shows("/one").shows("/two").shows(".codex").hides(".claude");
}

#[test]
fn bad_arguments_are_errors_with_a_cause() {
    let sandbox = Sandbox::new();
    sandbox.cctx(&["usage", "--timezone", "Europe/Berlim"]).fails_with("not an IANA time zone");
    sandbox.cctx(&["usage", "--since", "yesterday"]).fails_with("not a date");
    sandbox.cctx(&["usage", "--hours", "0"]).fails_with("--hours");
    sandbox.cctx(&["usage", "--hours", "3", "--all"]).fails_with("cannot be used with");
    sandbox.cctx(&["usage", "--prices", "missing.json"]).fails_with("missing.json");
    sandbox.cctx(&["usage", "--html", "missing/page.html"]).fails_with("cannot write");
}

#[test]
fn a_real_probe_is_credited_and_a_plain_command_is_replayed() {
    let sandbox = Sandbox::new();
    let log: String = (0..600).map(|n| format!("compiling unit {n} of the build\n")).collect();
    sandbox.write("build.log", &log);
    let digest = sandbox.pctx(&["log", "build.log"]).exits(0).stdout;
    let row = |kind: &str, message: Value| {
        let now = jiff::Timestamp::now().to_string();
        format!("{}\n", json!({"type": kind, "cwd": sandbox.project, "timestamp": now, "message": message}))
    };
    let turn = |id: &str, prompt: u64, command: &str, output: &str| {
        let call = json!([{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}]);
        row(
            "assistant",
            json!({"id": id, "model": "claude-opus-5", "usage": {"input_tokens": prompt}, "content": call}),
        ) + &row("user", json!({"content": [{"type": "tool_result", "tool_use_id": id, "content": output}]}))
    };
    let turns = [
        turn("a", 9000, "pctx log build.log", &digest),
        turn("b", 10_000, "make", &log),
        turn("c", 16_000, "true", ""),
    ];
    sandbox.write(sandbox.home.join(".claude/projects/app/s.jsonl"), turns.concat());
    let savings = &sandbox.cctx(&["usage", "--json"]).exits(0).json()["savings"];
    assert_eq!((&savings["matched_answers"], &savings["could_save"]["replayed"]), (&json!(1), &json!(1)));
    assert!(savings["first_payload_usd"]["high"].as_f64().unwrap() > 0.0);
    assert!(savings["standing_usd"]["high"].as_f64().unwrap() < 0.0);
    assert!(savings["could_save"]["digest_bytes"].as_u64().unwrap() <= 4096);
}
