use std::path::Path;

use serde_json::{Value, json};

use crate::conversation::{Conversation, assert_holds, hook, is_on_disk, merged};
use crate::sandbox::{Sandbox, TOKEN};

const INSTRUCTIONS: &str = "pctx batch 'CMD'";
const RULE: &str = "Never touch legacy/billing.";

/// What the plugin's hook adds to the context.
fn context(sandbox: &Sandbox, client: &str, event: &str, fields: Value) -> String {
    let common = json!({ "hook_event_name": event, "session_id": "s", "cwd": sandbox.project });
    let reply = hook(sandbox, &[client, "--plugin"], &merged(common, fields));
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}

fn start(sandbox: &Sandbox, client: &str, source: &str) -> String {
    context(sandbox, client, "SessionStart", json!({ "source": source }))
}

/// What the module gets in place of a command's `error`.
fn digest(sandbox: &Sandbox, command: &str, error: &str) -> Option<String> {
    let payload = json!({
        "hook_event_name": "PostToolUseFailure", "session_id": "s", "cwd": sandbox.project,
        "tool_name": "Bash", "tool_input": { "command": command }, "error": error,
    });
    hook(sandbox, &["claude", "tool.call"], &payload)["digest"].as_str().map(str::to_owned)
}

#[test]
fn the_committed_plugin_is_the_one_that_the_tables_give() {
    let (sandbox, repository) = (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        sandbox.cctx(&["plugin", "--out", repository.to_str().unwrap()]).exits(0);
    }
    sandbox.cctx(&["plugin", "--out", "."]).exits(0);
    for folder in [".claude-plugin", "plugin"] {
        let [written, committed] = [&*sandbox.project, repository].map(|base| {
            let files = sandbox.files_in(&base.join(folder)).into_iter();
            let text = |bytes| String::from_utf8(bytes).unwrap().replace("\r\n", "\n");
            files
                .map(|(path, bytes)| (path.strip_prefix(base).unwrap().to_owned(), text(bytes)))
                .collect::<Vec<_>>()
        });
        assert!(!written.is_empty());
        assert_eq!(written, committed, "run `UPDATE_DOCS=1 cargo test plugin`");
    }
    let hooks = std::fs::read_to_string(repository.join("plugin/hooks/claude.json")).unwrap();
    assert_eq!(hooks.matches("\"type\"").count(), hooks.matches("--plugin").count());
}

#[test]
fn the_instructions_come_with_each_context_that_lacks_them() {
    let sandbox = Sandbox::new();
    assert_holds(&start(&sandbox, "claude", "startup"), &[INSTRUCTIONS], &[]);
    assert_eq!(context(&sandbox, "claude", "UserPromptSubmit", json!({ "prompt": RULE })), "");
    assert_holds(&start(&sandbox, "claude", "resume"), &[RULE], &[INSTRUCTIONS]);
    assert_holds(&start(&sandbox, "claude", "compact"), &[INSTRUCTIONS, RULE], &[]);
    context(&sandbox, "claude", "PreCompact", json!({}));
    assert_holds(&start(&sandbox, "claude", "resume"), &[RULE], &[INSTRUCTIONS]);
    sandbox.write("AGENTS.md", "<!-- cctx:begin -->\nA teammate's copy.\n<!-- cctx:end -->\n");
    assert_holds(&start(&sandbox, "claude", "compact"), &[RULE], &[INSTRUCTIONS]);
}

#[test]
fn the_plugin_gives_way_only_to_hooks_that_run() {
    let sandbox = Sandbox::new();
    sandbox.cctx(&["install", "--target", "claude,codex"]).exits(0);
    sandbox.cctx(&["journal", "record", "--kind", "constraint", "-s", RULE]).exits(0);
    assert_eq!(start(&sandbox, "claude", "compact"), "");
    // Codex has not been told to trust them, and Claude Code does not look for them above its folder.
    assert_holds(&start(&sandbox, "codex", "compact"), &[RULE], &[INSTRUCTIONS]);
    let below = sandbox.write("src/a.rs", "").parent().unwrap().to_owned();
    let fields = json!({ "source": "compact", "cwd": below, "session_id": "t" });
    assert_holds(&context(&sandbox, "claude", "SessionStart", fields), &[RULE], &[]);
}

#[test]
fn the_hook_for_gemini_is_silent_when_claude_code_runs_it() {
    let sandbox = Sandbox::new();
    assert_eq!(start(&sandbox, "gemini", "startup"), "");
    let fields = json!({ "source": "startup", "timestamp": "2026-12-01T10:00:00Z" });
    assert_holds(&context(&sandbox, "gemini", "SessionStart", fields), &[INSTRUCTIONS], &[]);
}

#[test]
fn a_long_failure_becomes_a_digest_that_says_what_the_client_lost() {
    let sandbox = Sandbox::new();
    let noise: String = (0..160).map(|number| format!("copied record {number} to the archive\n")).collect();
    let error = format!(
        "Exit code 3\n{noise}\n... [90909 characters truncated] ...\n\n{noise}fatal: {TOKEN} expired"
    );
    let shown = digest(&sandbox, "make sync", &error).unwrap();
    assert!(shown.starts_with("Exit code 3\n") && shown.len() <= 4096, "{shown}");
    assert_holds(&shown, &["fatal:", "@s1", "dropped 90909 characters"], &[TOKEN]);
    assert!(!is_on_disk(&sandbox, TOKEN));
    sandbox.pctx(&["log", "@s1", "-e", "record 159 "]).exits(0);
    assert_eq!(digest(&sandbox, "make sync", "Exit code 3\nfatal: no"), None);
    assert_eq!(digest(&sandbox, "pctx batch --budget 0 'make sync'", &error), None);
    assert_eq!(
        digest(&sandbox, "make sync", &format!("Permission to use Bash was denied\n{noise}{noise}")),
        None
    );

    // The client's transcript has it in the form of a call that never ran.
    let mut conversation = Conversation::new(&sandbox, "s");
    let recorded = format!("<tool_use_error>{shown}</tool_use_error>");
    conversation.prompt("Sync the archive.").tool("Bash", json!({ "command": "make sync" }), &recorded, true);
    assert_holds(&conversation.compact(), &["make sync", "fatal:"], &["tool_use_error"]);
}

#[test]
fn doctor_takes_the_plugin_for_an_installation() {
    let sandbox = Sandbox::new();
    let settings = sandbox.home.join(".claude/settings.json");
    sandbox.write(&settings, r#"{"enabledPlugins": {"cctx@cctx": false}}"#);
    sandbox.cctx(&["doctor"]).exits(1).shows("no client has them");
    sandbox.write(&settings, r#"{"enabledPlugins": {"cctx@cctx": true}}"#);
    sandbox.cctx(&["doctor"]).exits(0).shows("no hook has fired");
    start(&sandbox, "claude", "startup");
    sandbox.cctx(&["doctor"]).exits(0).shows("a hook last fired");
    sandbox.write(".cctx.toml", "[policy]\ndeny = ['git push']\n");
    sandbox.cctx(&["doctor"]).exits(1).shows("the plugin has no hook that keeps it");
}
