//! A Claude Code conversation to test with: its transcript, and its hooks as the client would call them.

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::{CCTX, Run, Sandbox};

/// Calls a hook, which must exit 0 and keep standard error clean whatever happens. Null stands for no reply.
#[track_caller]
pub fn hook(sandbox: &Sandbox, arguments: &[&str], payload: &Value) -> Value {
    let run =
        Run::with_input(sandbox.command(CCTX).arg("hook").args(arguments), payload.to_string()).exits(0);
    assert_eq!(run.stderr, "");
    if run.stdout.is_empty() { Value::Null } else { run.json() }
}

pub fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

/// Whether any file under the sandbox's state folder holds `text`.
pub fn is_on_disk(sandbox: &Sandbox, text: &str) -> bool {
    sandbox
        .files_in(&sandbox.state)
        .values()
        .any(|bytes| bytes.windows(text.len()).any(|it| it == text.as_bytes()))
}

#[track_caller]
pub fn assert_holds(block: &str, present: &[&str], absent: &[&str]) {
    present.iter().for_each(|text| assert!(block.contains(text), "no {text:?} in:\n{block}"));
    absent.iter().for_each(|text| assert!(!block.contains(text), "{text:?} in:\n{block}"));
}

pub struct Conversation<'s> {
    sandbox: &'s Sandbox,
    session: &'s str,
    pub transcript: PathBuf,
    rows: i64,
}

impl<'s> Conversation<'s> {
    pub fn new(sandbox: &'s Sandbox, session: &'s str) -> Self {
        let transcript = sandbox.write(sandbox.home.join(format!(".claude/projects/p/{session}.jsonl")), "");
        Self { sandbox, session, transcript, rows: 0 }
    }

    pub fn prompt(&mut self, text: &str) -> &mut Self {
        self.row("user", text.into())
    }

    pub fn reply(&mut self, text: &str) -> &mut Self {
        self.row("assistant", json!([{ "type": "text", "text": text }]))
    }

    pub fn passes(&mut self, command: &str, output: &str) -> &mut Self {
        self.tool("Bash", json!({ "command": command }), output, false)
    }

    pub fn fails(&mut self, command: &str, output: &str) -> &mut Self {
        self.tool("Bash", json!({ "command": command }), &format!("Exit code 1\n{output}"), true)
    }

    pub fn edits(&mut self, path: &str) -> &mut Self {
        self.tool("Edit", json!({ "file_path": self.sandbox.project.join(path) }), "ok", false)
    }

    pub fn tool(&mut self, name: &str, input: Value, output: &str, failed: bool) -> &mut Self {
        let id = format!("call{}", self.rows);
        self.row("assistant", json!([{ "type": "tool_use", "id": id, "name": name, "input": input }]));
        self.row(
            "user",
            json!([{ "type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed }]),
        )
    }

    pub fn row(&mut self, role: &str, content: Value) -> &mut Self {
        self.rows += 1;
        let time = jiff::Timestamp::from_second(1_770_000_000 + self.rows * 5).unwrap().to_string();
        let row = json!({
            "type": role, "timestamp": time, "sessionId": self.session, "cwd": self.sandbox.project,
            "message": { "role": role, "content": content },
        });
        writeln!(std::fs::File::options().append(true).open(&self.transcript).unwrap(), "{row}").unwrap();
        self
    }

    pub fn hook(&self, event: &str, fields: Value) -> Value {
        let common = json!({
            "hook_event_name": event, "session_id": self.session, "cwd": self.sandbox.project,
            "transcript_path": self.transcript,
        });
        hook(self.sandbox, &["claude"], &merged(common, fields))
    }

    /// The block that a start of this kind delivers; empty if there is none.
    pub fn start(&self, source: &str) -> String {
        let reply = self.hook("SessionStart", json!({ "source": source }));
        let block = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default();
        assert!(block.len() <= 2048, "{} bytes", block.len());
        block.to_owned()
    }

    pub fn compact(&self) -> String {
        assert_eq!(self.hook("PreCompact", json!({ "trigger": "auto" })), Value::Null);
        self.start("compact")
    }
}
