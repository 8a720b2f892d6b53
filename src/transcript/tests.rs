use std::path::Path;

use proptest::prelude::*;
use serde_json::json;

use super::*;

const RECORDED: [(Client, &str); 4] = [
    (Client::Claude, include_str!("../../fixtures/transcripts/claude.jsonl")),
    (Client::Codex, include_str!("../../fixtures/transcripts/codex.jsonl")),
    (Client::Gemini, include_str!("../../fixtures/transcripts/gemini.jsonl")),
    (Client::Copilot, include_str!("../../fixtures/transcripts/copilot.jsonl")),
];

/// A transcript that a test rewrites, and the cursor of its one reader.
struct Reader {
    _folder: tempfile::TempDir,
    transcript: Transcript,
    cursor: Cursor,
    skipped: Skipped,
}

impl Reader {
    fn new(client: Client) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let transcript = Transcript { client, path: folder.path().join("session.jsonl") };
        Self { _folder: folder, transcript, cursor: Cursor::default(), skipped: Skipped::default() }
    }

    /// Replaces the file and describes what is new. The cursor passes through JSON, as in a store.
    fn read(&mut self, content: impl AsRef<[u8]>) -> Vec<String> {
        std::fs::write(&self.transcript.path, content).unwrap();
        let mut events = Vec::new();
        self.skipped =
            self.transcript.read(&mut self.cursor, |event| events.extend(describe(&event))).unwrap();
        self.cursor = serde_json::from_value(json!(self.cursor)).unwrap();
        events
    }
}

fn describe(event: &Event<'_>) -> Option<String> {
    Some(match &event.kind {
        EventKind::Prompt(text) => format!("prompt {text}"),
        EventKind::Command { name, arguments } => format!("command {name} {arguments}"),
        EventKind::Call(call) => format!("call {:?}", call.action()),
        EventKind::Result(outcome) => {
            format!("{} {}", if outcome.failed { "failed" } else { "ok" }, outcome.text.get())
        }
        EventKind::Compaction => "compaction".to_owned(),
        EventKind::Request(request) => {
            format!("request {} {} {:?}", event.id(), request.model, request.tokens)
        }
        _ => return None,
    })
}

fn starting<'e>(events: &'e [String], word: &str) -> Vec<&'e str> {
    events.iter().filter_map(|event| event.strip_prefix(word)).map(str::trim).collect()
}

fn claude_user(text: &str) -> String {
    format!("{}\n", json!({"type": "user", "message": {"content": text}}))
}

#[test]
fn every_recording_yields_its_prompt_command_edit_failure_and_compaction() {
    for (client, recording) in RECORDED {
        let mut reader = Reader::new(client);
        let events = reader.read(recording);
        assert_eq!(reader.skipped, Skipped::default(), "{client:?}");
        assert!(starting(&events, "prompt").contains(&"Fix a.txt"), "{client:?}");
        assert!(starting(&events, "call Shell").contains(&r#"{ command: "echo hello" }"#), "{client:?}");
        assert!(starting(&events, "call Edit")[0].contains("a.txt"), "{client:?}");
        assert!(starting(&events, "failed")[0].contains("boom"), "{client:?}");
        assert!(!starting(&events, "compaction").is_empty(), "{client:?}");
        assert_eq!(Transcript::recognise(&reader.transcript.path).unwrap().client, client);
    }
}

#[test]
fn only_what_the_user_typed_is_a_prompt() {
    let events = Reader::new(Client::Claude).read(RECORDED[0].1);
    assert_eq!(starting(&events, "prompt"), ["Fix a.txt", "Continue", "Go on"]);
    assert_eq!(starting(&events, "command"), ["/compact keep the plan"]);
    assert_eq!(
        starting(&Reader::new(Client::Codex).read(RECORDED[1].1), "prompt"),
        ["Fix a.txt", "Continue"]
    );
    for (text, typed) in [
        ("<system-reminder>x</system-reminder>\nfix it", &["fix it"][..]),
        ("fix it\n<system-reminder>x</system-reminder>", &["fix it"]),
        ("<div>why is this red?</div>", &["<div>why is this red?</div>"]),
        ("<task-notification>done</task-notification>\nRead the output file", &[]),
        ("<local-command-stdout>ok</local-command-stdout>", &[]),
        ("[Request interrupted by user]", &[]),
    ] {
        assert_eq!(starting(&Reader::new(Client::Claude).read(claude_user(text)), "prompt"), typed);
    }
}

#[test]
fn a_codex_script_reports_the_commands_that_it_ran() {
    let item = json!({"type": "CommandExecution", "id": "n1", "command": ["bash", "-lc", "make"],
        "status": "failed", "aggregated_output": "no rule"});
    let row = json!({"type": "event_msg", "payload": {"type": "item_completed", "item": item}});
    assert_eq!(
        Reader::new(Client::Codex).read(row.to_string()),
        [r#"call Shell { command: "make" }"#, "failed no rule"]
    );
}

#[test]
fn unusable_lines_are_counted_and_cost_no_other() {
    let mut reader = Reader::new(Client::Claude);
    let long = claude_user(&"x".repeat(lines::MAX_LINE_BYTES));
    let content =
        [&claude_user("a"), "{\"type\":\"us\n\n{\"type\":\"novel\"}\n", &long, &claude_user("b"), "{\"ty"];
    assert_eq!(reader.read(content.concat()), ["prompt a", "prompt b"]);
    assert_eq!(reader.skipped, Skipped { damaged: 1, unknown: 1, too_long: 1, unfinished: 1 });
}

#[test]
fn a_rewritten_file_is_read_afresh_and_a_compressed_one_is_not() {
    let mut reader = Reader::new(Client::Claude);
    assert_eq!(reader.read(claude_user("a")), ["prompt a"]);
    assert_eq!(reader.read(claude_user("b")), ["prompt b"]);
    let grown = claude_user("b") + &claude_user("c");
    assert_eq!(reader.read(zstd::encode_all(grown.as_bytes(), 1).unwrap()), ["prompt c"]);
}

#[test]
fn marks_line_ends_and_encodings_make_no_difference() {
    let text = format!("\u{feff}{}", claude_user("é").replace('\n', "\r\n"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [text.into_bytes(), utf16] {
        assert_eq!(Reader::new(Client::Claude).read(content), ["prompt é"]);
    }
}

#[test]
fn a_project_s_transcripts_are_found_by_their_folder() {
    let folder = tempfile::tempdir().unwrap();
    for (name, cwd) in [("a.jsonl", "/src/app/sub"), ("b.jsonl", "/src/app-two"), ("c.txt", "/src/app")] {
        let row = json!({"type": "user", "cwd": cwd, "message": {"content": "x"}});
        std::fs::write(folder.path().join(name), format!("{{\"type\":\"mode\"}}\n{row}\n")).unwrap();
    }
    let found = Locations(vec![(Client::Claude, folder.path().into())]).transcripts_of(Path::new("/src/app"));
    assert_eq!(found.iter().map(|found| found.path.file_name().unwrap()).collect::<Vec<_>>(), ["a.jsonl"]);
}

proptest! {
    #![proptest_config(crate::testing::seeded(48))]

    #[test]
    fn reading_in_two_parts_gives_the_same_events(which in 0..RECORDED.len(), cut: prop::sample::Index) {
        let (client, recording) = RECORDED[which];
        let mut reader = Reader::new(client);
        let mut events = reader.read(&recording.as_bytes()[..cut.index(recording.len())]);
        events.extend(reader.read(recording));
        prop_assert_eq!(events, Reader::new(client).read(recording));
    }

    #[test]
    fn no_value_makes_a_reader_panic(
        which in 0..RECORDED.len(),
        key in "(type|id|content|message|usage|input_tokens|timestamp|output|data|tokens|inputTokens|command)",
        value in r#"(null|-1|1e999|18446744073709551615|\[\]|\[\[1\]\]|\{\}|"\\ud83d"|"<a-b"|"\PC{0,8}")"#,
    ) {
        let (client, recording) = RECORDED[which];
        Reader::new(client).read(recording.replace(&format!("\"{key}\":"), &format!("\"{key}\":{value},\"was\":")));
    }
}

#[test]
fn the_second_copy_of_a_result_changes_nothing_wherever_its_keys_stand() {
    let (copy, next) =
        (format!(r#","toolUseResult":"{}""#, "x".repeat(2000)), r#","sourceToolAssistantUUID":"a""#);
    let events = |in_message: &str, in_row: &str| {
        let content = r#"[{"type":"tool_result","tool_use_id":"c","content":"done"}]"#;
        let row = format!(
            r#"{{"type":"user","message":{{"content":{content}{in_message}}}{in_row},"sessionId":"s"}}"#
        );
        Reader::new(Client::Claude).read(row + "\n")
    };
    let plain = events("", "");
    assert!(plain.concat().contains("done"), "{plain:?}");
    assert_eq!(events("", &(copy.clone() + next)), plain);
    assert_eq!(events(&copy, next), plain);
}
