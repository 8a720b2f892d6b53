//! Hooks, fed the payloads that five real clients sent, and those that the others' documentation gives.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::conversation::{Conversation, assert_holds, hook, is_on_disk, merged};
use crate::sandbox::{CCTX, Run, Sandbox, fixture};

/// Recorded payloads by name, moved into the sandbox and into one session.
fn recorded(sandbox: &Sandbox, client: &str) -> Value {
    let text = std::fs::read_to_string(fixture(&format!("hooks/{client}.json"))).unwrap();
    let home = json!(sandbox.project.parent().unwrap()).to_string();
    let mut payloads: Value =
        serde_json::from_str(&text.replace("/home/dev", home.trim_matches('"'))).unwrap();
    for payload in payloads.as_object_mut().unwrap().values_mut() {
        for key in ["/session_id", "/sessionId"] {
            payload.pointer_mut(key).into_iter().for_each(|session| *session = "s".into());
        }
    }
    payloads
}

/// Sends payloads to which the client expects no reply.
fn send(sandbox: &Sandbox, client: &str, payloads: &Value, names: &[&str]) {
    for name in names {
        assert!(payloads[name].is_object(), "no payload {name}");
        assert_eq!(hook(sandbox, &[client], &payloads[name]), Value::Null, "{name}");
    }
}

/// The text in a reply that must be exactly `shape`, in which `"TEXT"` stands for it.
#[track_caller]
fn text_in(mut reply: Value, pointer: &str, shape: Value) -> String {
    let text = std::mem::replace(reply.pointer_mut(pointer).expect("a reply"), "TEXT".into());
    assert_eq!(reply, shape);
    text.as_str().unwrap().to_owned()
}

#[track_caller]
fn nested(reply: Value, event: &str) -> String {
    let shape = json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": "TEXT" } });
    text_in(reply, "/hookSpecificOutput/additionalContext", shape)
}

#[track_caller]
fn flat(reply: Value, key: &str) -> String {
    text_in(reply, &format!("/{key}"), json!({ key: "TEXT" }))
}

const THE_WORK: [&str; 3] = ["exit 3` -> boom", "Files edited: a.txt", "- Fix a.txt"];

#[test]
fn every_recorded_payload_is_taken_without_a_fault() {
    for (file, client) in ["claude", "codex", "gemini", "opencode", "copilot"]
        .map(|name| (name, name))
        .into_iter()
        .chain([
            ("copilot-as-claude", "claude"),
            ("cursor.from-docs", "cursor"),
            ("vscode.from-source", "vscode"),
        ])
        .chain([("windsurf.from-docs", "windsurf"), ("grok.from-source", "grok")])
    {
        let sandbox = Sandbox::new();
        for (name, payload) in recorded(&sandbox, file).as_object().unwrap() {
            let reply = hook(&sandbox, &[client], payload).to_string();
            assert!(!reply.contains("ecision\":") && !reply.contains("Input"), "{name}: {reply}");
        }
        assert!(!sandbox.state.join("logs").exists(), "{file}");
    }
}

#[test]
fn claude_gets_the_block_when_it_starts_again() {
    let sandbox = Sandbox::new();
    let payloads = recorded(&sandbox, "claude");
    let tools = [
        "PostToolUseFailure.Bash.exit3",
        "PostToolUse.Edit",
        "PostToolUse.TaskCreate",
        "PostToolUse.Bash.subagent",
    ];
    send(
        &sandbox,
        "claude",
        &payloads,
        &[&["SessionStart.startup", "UserPromptSubmit"], &tools[..], &["PreCompact.auto"]].concat(),
    );
    let start = || nested(hook(&sandbox, &["claude"], &payloads["SessionStart.compact"]), "SessionStart");
    assert_holds(&start(), &[&THE_WORK[..], &["Open plan"]].concat(), &[]);
    send(&sandbox, "claude", &payloads, &["PostToolUse.TaskUpdate"]);
    assert_holds(&start(), &["Files edited: a.txt"], &["Open plan"]);
    sandbox.cctx(&["journal", "search", "insub"]).exits(1);
}

#[test]
fn codex_learns_of_a_failure_from_its_transcript() {
    let sandbox = Sandbox::new();
    let payloads = recorded(&sandbox, "codex");
    send(
        &sandbox,
        "codex",
        &payloads,
        &["UserPromptSubmit", "PostToolUse.Bash.exit3", "PostToolUse.apply_patch", "PostToolUse.update_plan"],
    );
    let start = merged(
        payloads["SessionStart.compact"].clone(),
        json!({ "transcript_path": fixture("transcripts/codex.jsonl") }),
    );
    assert_holds(
        &nested(hook(&sandbox, &["codex"], &start), "SessionStart"),
        &[THE_WORK[0], THE_WORK[2], "a.txt"],
        &[],
    );
}

#[test]
fn gemini_gets_the_block_once_and_only_after_a_real_compaction() {
    let sandbox = Sandbox::new();
    let payloads = recorded(&sandbox, "gemini");
    let tools = [
        "AfterTool.run_shell_command.exit3",
        "AfterTool.replace",
        "PreCompress.auto",
        "AfterTool.write_todos",
    ];
    send(&sandbox, "gemini", &payloads, &[&["BeforeAgent"], &tools[..]].concat());
    let summary = json!({ "id": "1", "type": "user", "content": [{ "text": "Notes.\n<state_snapshot>x</state_snapshot>" }] });
    sandbox
        .write(payloads["AfterTool.read_file"]["transcript_path"].as_str().unwrap(), format!("{summary}\n"));
    let block = nested(hook(&sandbox, &["gemini"], &payloads["AfterTool.read_file"]), "AfterTool");
    assert_holds(&block, &THE_WORK, &["CTX_SessionStart"]);
    send(&sandbox, "gemini", &payloads, &["AfterTool.read_file"]);
}

#[test]
fn copilot_gets_one_block_though_its_hooks_fire_twice() {
    let sandbox = Sandbox::new();
    let (own, as_claude) = (recorded(&sandbox, "copilot"), recorded(&sandbox, "copilot-as-claude"));
    send(
        &sandbox,
        "copilot",
        &own,
        &["userPromptSubmitted", "postToolUse.bash.exit3", "postToolUse.edit", "postToolUse.sql"],
    );
    send(&sandbox, "claude", &as_claude, &["UserPromptSubmit", "PostToolUse.Bash.exit3", "PostToolUse.Edit"]);
    sandbox.cctx(&["journal", "list"]).shows("5 entries");
    send(&sandbox, "copilot", &own, &["preCompact.auto"]);
    assert_holds(
        &flat(hook(&sandbox, &["claude"], &as_claude["PostToolUse.Bash"]), "additionalContext"),
        &THE_WORK,
        &[],
    );
    send(&sandbox, "copilot", &own, &["postToolUse.bash", "sessionStart.resume"]);
}

#[test]
fn copilot_waits_for_a_compaction_that_is_still_running() {
    let sandbox = Sandbox::new();
    let payloads = recorded(&sandbox, "copilot");
    let transcript = sandbox.write(sandbox.home.join(".copilot/session-state/s/events.jsonl"), "");
    let announced = merged(payloads["preCompact.auto"].clone(), json!({ "transcriptPath": transcript }));
    assert_eq!(hook(&sandbox, &["copilot", "preCompact"], &announced), Value::Null);
    send(&sandbox, "copilot", &payloads, &["userPromptSubmitted"]);
    sandbox.write(
        transcript,
        json!({ "type": "session.compaction_complete", "data": { "success": true } }).to_string() + "\n",
    );
    let block =
        flat(hook(&sandbox, &["copilot", "postToolUse"], &payloads["postToolUse.bash"]), "additionalContext");
    assert_holds(&block, &["Fix a.txt"], &[]);
}

#[test]
fn opencode_has_the_block_in_its_system_prompt_from_the_compaction_on() {
    let sandbox = Sandbox::new();
    let payloads = recorded(&sandbox, "opencode");
    let tools = ["tool.execute.after.bash.exit3", "tool.execute.after.edit", "tool.execute.after.todowrite"];
    send(&sandbox, "opencode", &payloads, &[&["chat.message"], &tools[..]].concat());
    let ask = || {
        hook(
            &sandbox,
            &["opencode", "experimental.chat.system.transform"],
            &json!({ "input": payloads["chat.message"]["input"] }),
        )
    };
    assert_eq!(ask(), Value::Null);
    send(&sandbox, "opencode", &payloads, &["experimental.session.compacting"]);
    assert_holds(&flat(ask(), "context"), &THE_WORK, &["\"Fix"]);
    assert_holds(&flat(ask(), "context"), &THE_WORK, &[]);
}

#[test]
fn cursor_and_vscode_get_the_block_on_the_next_tool_call() {
    let sandbox = Sandbox::new();
    let cursor = |event: &str, fields: Value| {
        let common =
            json!({ "hook_event_name": event, "conversation_id": "c", "workspace_roots": [sandbox.project] });
        // A user-level hook of Cursor's does not start in the project.
        let mut command = sandbox.command(CCTX);
        let run = Run::with_input(
            command.current_dir(&sandbox.home).args(["hook", "cursor"]),
            merged(common, fields).to_string(),
        );
        serde_json::from_str(&run.exits(0).stdout).unwrap_or(Value::Null)
    };
    let shell = json!({ "tool_name": "Shell", "tool_input": { "command": "make" }, "tool_output": r#"{"exitCode":2,"stdout":"boom"}"# });
    assert_eq!(cursor("preCompact", json!({})), Value::Null);
    assert_eq!(cursor("beforeSubmitPrompt", json!({ "prompt": "Never push." })), Value::Null);
    assert_eq!(cursor("afterFileEdit", json!({ "file_path": "a.txt" })), Value::Null);
    assert_holds(
        &flat(cursor("postToolUse", shell), "additional_context"),
        &["Never push.", "a.txt", "`make` -> boom"],
        &[],
    );

    let vscode = |event: &str, fields| {
        hook(&sandbox, &["vscode"], &merged(json!({ "hookEventName": event, "sessionId": "v" }), fields))
    };
    assert_eq!(vscode("PreCompact", json!({})), Value::Null);
    let edit =
        json!({ "tool_name": "create_file", "tool_input": { "filePath": "b.txt" }, "tool_response": "ok" });
    assert_holds(&nested(vscode("PostToolUse", edit), "PostToolUse"), &["b.txt"], &["a.txt"]);
}

#[test]
fn the_clients_that_were_not_run_fill_the_journal_through_their_own_hooks_and_claudes() {
    for file in ["cursor.from-docs", "vscode.from-source", "grok.from-source"] {
        for client in [file.split('.').next().unwrap(), "claude"] {
            let sandbox = Sandbox::new();
            let payloads = recorded(&sandbox, file);
            send(&sandbox, client, &payloads, &["prompt", "failure", "edit"]);
            let block = sandbox.cctx(&["journal", "resume"]).stdout;
            let present = [
                "- Never push.",
                "): Fix a.txt.",
                "Still failing:\n- `make test` -> error: off by 3",
                "edited: ",
            ];
            assert_holds(&block, &present, &["user_query", "exit", "101"]);
            send(&sandbox, client, &payloads, &["pass"]);
            sandbox.cctx(&["journal", "resume"]).hides("Still failing");
        }
    }
    let sandbox = Sandbox::new();
    send(&sandbox, "windsurf", &recorded(&sandbox, "windsurf.from-docs"), &["prompt", "edit", "command"]);
    sandbox.cctx(&["journal", "resume"]).shows("- Never push.").shows("edited: a.txt").shows("$ make test");
}

#[test]
fn vscodes_edits_are_all_listed_and_a_missing_program_settles_nothing() {
    let sandbox = Sandbox::new();
    let payloads = recorded(&sandbox, "vscode.from-source");
    send(&sandbox, "vscode", &payloads, &["failure", "edit", "notebook", "not-found"]);
    assert_holds(
        &sandbox.cctx(&["journal", "resume"]).stdout,
        &["off by 3", "a.txt", "b.txt", "c.ipynb"],
        &[],
    );
}

#[test]
fn groks_plan_is_followed_and_its_bytes_and_subagents_are_not_stored() {
    let sandbox = Sandbox::new();
    let payloads = recorded(&sandbox, "grok.from-source");
    send(&sandbox, "grok", &payloads, &["plan", "plan-update", "subagent-prompt"]);
    let unknown =
        merged(payloads["failure"].clone(), json!({ "toolResult": { "exit_code": 1, "output": b"token" } }));
    assert_eq!(hook(&sandbox, &["grok"], &unknown), Value::Null);
    let block = sandbox.cctx(&["journal", "resume"]).stdout;
    assert_holds(&block, &["- Round half up", "`make test` -> "], &["Read it", "hidden files"]);
    assert!(!is_on_disk(&sandbox, "116,111"));
}

#[test]
fn a_subagent_gets_the_instructions_and_the_constraints_but_not_the_task() {
    let sandbox = Sandbox::new();
    let mut conversation = Conversation::new(&sandbox, "s");
    conversation.prompt("Fix the invoice totals. Never touch legacy/.");
    let reply = conversation.hook("SubagentStart", json!({ "agent_id": "a", "agent_type": "Explore" }));
    assert_holds(&nested(reply, "SubagentStart"), &["pctx batch", "- Never touch legacy/."], &["invoice"]);
}

#[test]
fn an_opencode_subagents_edits_are_its_parents_and_its_prompt_is_nobodys() {
    let sandbox = Sandbox::new();
    let payloads = recorded(&sandbox, "opencode");
    let parent = &payloads["chat.message"]["input"]["sessionID"];
    let say = |text: &str, input: Value| {
        let message = json!({ "output": { "parts": [{ "type": "text", "text": text }] } });
        assert_eq!(hook(&sandbox, &["opencode", "chat.message"], &merged(message, input)), Value::Null);
    };
    say("Never push.", json!({ "input": { "sessionID": parent } }));
    let child = json!({ "rootSessionID": parent, "input": { "sessionID": "child" } });
    say("Always answer in JSON.", child.clone());
    let mut edit = merged(payloads["tool.execute.after.edit"].clone(), json!({ "rootSessionID": parent }));
    edit["input"]["sessionID"] = "child".into();
    hook(&sandbox, &["opencode"], &edit);
    sandbox.cctx(&["journal", "resume"]).shows("edited: a.txt").hides("JSON");
    let context =
        flat(hook(&sandbox, &["opencode", "experimental.chat.system.transform"], &child), "context");
    assert_holds(&context, &["Never push."], &["a.txt"]);
}

fn noisy_output() -> String {
    let noise: String = (0..3000).map(|n| format!("copied record {n}\n")).collect();
    format!("{noise}warning: disk quota exceeded\n{noise}")
}

#[test]
fn output_that_a_client_would_cut_is_spooled_and_digested() {
    let sandbox = Sandbox::new();
    let file = sandbox.write(sandbox.temp.join("1-copilot-tool-output-1.txt"), noisy_output());
    let mut claude = recorded(&sandbox, "claude")["PostToolUse.Bash"].clone();
    let response = merged(claude["tool_response"].clone(), json!({ "stdout": "TEXT" }));
    claude["tool_response"]["persistedOutputPath"] = json!(file);
    let mut copilot = recorded(&sandbox, "copilot")["postToolUse.bash"].clone();
    let notice = format!(
        "Output too large to read at once (99 KB). Saved to: {}\n<shellId: 1 completed with exit code 7>",
        file.display()
    );
    copilot["toolResult"]["textResultForLlm"] = notice.into();
    let mut opencode = recorded(&sandbox, "opencode")["tool.execute.after.bash"].clone();
    opencode["output"]["metadata"]["outputPath"] = json!(file);
    let digests = [
        text_in(
            hook(&sandbox, &["claude"], &claude),
            "/hookSpecificOutput/updatedToolOutput/stdout",
            json!({ "hookSpecificOutput": { "hookEventName": "PostToolUse", "updatedToolOutput": response } }),
        ),
        text_in(
            hook(&sandbox, &["copilot"], &copilot),
            "/modifiedResult/textResultForLlm",
            json!({ "modifiedResult": { "resultType": "success", "textResultForLlm": "TEXT" } }),
        ),
        flat(hook(&sandbox, &["opencode"], &opencode), "output"),
    ];
    for (digest, handle) in digests.iter().zip(["@s1", "@s2", "@s3"]) {
        assert_holds(digest, &["disk quota exceeded", handle], &[]);
        sandbox.pctx(&["log", handle, "--lines", "1500-1500"]).shows("copied record 1499");
    }
    assert!(digests[1].ends_with("Exit code 7\n"));
    assert_eq!(
        sandbox
            .files_in(&sandbox.state.join("ledger"))
            .values()
            .map(|day| String::from_utf8_lossy(day).matches("\"hook\"").count())
            .sum::<usize>(),
        3
    );
}

#[test]
fn smaller_output_is_left_alone_unless_a_threshold_is_set() {
    let sandbox = Sandbox::new();
    let call = |command: &str| json!({ "tool_name": "Bash", "tool_input": { "command": command }, "tool_response": { "stdout": noisy_output()[..20_000] } });
    let conversation = Conversation::new(&sandbox, "s");
    assert_eq!(conversation.hook("PostToolUse", call("make")), Value::Null);
    sandbox.write(sandbox.home.join(".config/cctx/config.toml"), "hooks.digest_over_bytes = 8000");
    assert!(conversation.hook("PostToolUse", call("make")).to_string().contains("@s1"));
    assert_eq!(conversation.hook("PostToolUse", call("pctx log x --budget 0")), Value::Null);
}

#[test]
fn a_hook_fails_open_and_says_why_in_the_log() {
    let start = r#"{"hook_event_name": "SessionStart"}"#;
    let cases: [(&[&str], &[u8], &str); 5] = [
        (&["hook", "claude"], b"", "empty"),
        (&["hook", "claude"], b"{\"cut\": \xff", "not JSON"),
        (&["hook", "nobody", "--what"], start.as_bytes(), "no such client"),
        (&["hook"], start.as_bytes(), "no such client"),
        (&["hook", "claude"], start.as_bytes(), "unknown field"),
    ];
    let sandbox = Sandbox::new();
    sandbox.write(".cctx.toml", "nonsense = 1");
    for (arguments, input, cause) in cases {
        let run = Run::with_input(sandbox.command(CCTX).args(arguments), input).exits(0);
        assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("", ""));
        let log = std::fs::read_to_string(sandbox.state.join("logs/hooks.log")).unwrap();
        assert!(log.lines().last().unwrap().contains(cause), "{log}");
    }
}

#[test]
fn a_pipe_left_open_does_not_hold_a_hook() {
    let sandbox = Sandbox::new();
    sandbox.cctx(&["journal", "record", "-s", "a fact"]).exits(0);
    for (input, is_answered) in
        [("\u{feff}{\"hook_event_name\": \"SessionStart\"}", true), ("{\"half\":", false)]
    {
        let mut child = sandbox
            .command(CCTX)
            .args(["hook", "claude"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut pipe = child.stdin.take().unwrap();
        pipe.write_all(input.as_bytes()).unwrap();
        let run = Run::from(child.wait_with_output().unwrap()).exits(0);
        assert_eq!(run.stdout.contains("a fact"), is_answered);
    }
}

#[test]
fn a_journal_that_another_process_holds_still_gives_its_block() {
    let sandbox = Sandbox::new();
    let mut conversation = Conversation::new(&sandbox, "s");
    conversation.prompt("Never push.").compact();
    let files = sandbox.files_in(&sandbox.state.join("journal"));
    let holder = rusqlite::Connection::open(files.keys().next().unwrap()).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_holds(&conversation.start("compact"), &["Never push."], &[]);
}
