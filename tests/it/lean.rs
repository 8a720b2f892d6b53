//! `install --lean` and its hooks, with payloads in the shapes that the real clients send.

use std::cell::Cell;

use serde_json::{Value, json};

use crate::conversation::{Conversation, assert_holds, hook, is_on_disk, merged};
use crate::sandbox::{Run, Sandbox, TOKEN};

const FOLDED_LINE: &str = "weigh(order, 40, 4)";

fn module() -> String {
    let function = |n| {
        let steps: String = (0..9).map(|step| format!("    total += weigh(order, {n}, {step})\n")).collect();
        format!("def rule_number{n}(order):\n    total = 0\n{steps}    return total * {n}\n\n\n")
    };
    "import decimal\n\n\n".to_owned() + &(0..48).map(function).collect::<String>()
}

/// A Claude Code conversation in a project that holds `rules.py`.
struct Agent {
    sandbox: Sandbox,
    calls: Cell<u32>,
}

impl Agent {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("rules.py", module());
        Self { sandbox, calls: Cell::new(0) }
    }

    fn payload(&self, event: &str, more: Value) -> Value {
        let transcript = self.sandbox.home.join(".claude/projects/p/s.jsonl");
        let common = json!({
            "session_id": "s", "cwd": self.sandbox.project, "transcript_path": transcript, "hook_event_name": event,
        });
        merged(common, more)
    }

    fn call(&self, tool: &str, input: Value, response: Value) -> Value {
        self.calls.set(self.calls.get() + 1);
        let id = format!("t{}", self.calls.get());
        let call =
            json!({ "tool_name": tool, "tool_input": input, "tool_response": response, "tool_use_id": id });
        self.payload("PostToolUse", call)
    }

    fn send(&self, payload: &Value) -> Value {
        hook(&self.sandbox, &["claude", "--lean"], payload)["hookSpecificOutput"].clone()
    }

    fn whole_read(&self, name: &str) -> Value {
        let path = self.sandbox.project.join(name);
        let content = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n").replace('\u{feff}', "");
        let lines = content.split('\n').count();
        let file = json!({ "content": content, "startLine": 1, "numLines": lines, "totalLines": lines });
        self.call("Read", json!({ "file_path": path }), json!({ "type": "text", "file": file }))
    }

    /// The fold, if the read was folded.
    fn read(&self, name: &str) -> Option<String> {
        fold_in(&self.send(&self.whole_read(name)))
    }

    fn run(&self, command: &str) -> Value {
        let stdout = Run::of(self.sandbox.command("sh").args(["-c", command])).stdout;
        self.send(&self.call(
            "Bash",
            json!({ "command": command }),
            json!({ "stdout": stdout.trim(), "stderr": "" }),
        ))
    }

    /// What the agent is told after its tool wrote the file.
    fn write(&self, tool: &str, input: Value, content: &str) -> Option<String> {
        let path = self.sandbox.write("rules.py", content);
        let reply = self.send(&self.call(tool, merged(json!({ "file_path": path }), input), json!({})));
        reply["additionalContext"].as_str().map(str::to_owned)
    }

    /// Runs the command that `warning` gives, and returns the file.
    fn restore(&self, warning: &str) -> String {
        Run::of(self.sandbox.command("sh").args(["-c", warning.split('`').nth(1).unwrap()])).exits(0);
        std::fs::read_to_string(self.sandbox.project.join("rules.py")).unwrap()
    }
}

fn fold_in(reply: &Value) -> Option<String> {
    reply["updatedToolOutput"]["file"]["cells"][0]["source"].as_str().map(str::to_owned)
}

#[test]
fn a_read_is_folded_around_the_request_and_asking_again_gives_all() {
    let agent = Agent::new();
    Conversation::new(&agent.sandbox, "s").prompt("Please round the result of rule_number31.");
    let fold = agent.read("rules.py").unwrap();
    assert_holds(
        &fold,
        &["read the file again", "weigh(order, 31, 8)", "def rule_number40("],
        &[FOLDED_LINE],
    );
    assert_eq!([agent.read("rules.py"), agent.read("rules.py")], [None, None]);
    let printed = json!({ "stdout": module().trim(), "stderr": "" });
    assert_eq!(agent.send(&agent.call("Bash", json!({ "command": "cat rules.py" }), printed)), Value::Null);
    hook(&agent.sandbox, &["claude"], &agent.payload("PreCompact", json!({})));
    assert!(agent.read("rules.py").is_some());
}

#[test]
fn a_request_that_is_not_in_the_transcript_yet_still_counts() {
    let agent = Agent::new();
    hook(
        &agent.sandbox,
        &["claude"],
        &agent.payload("UserPromptSubmit", json!({ "prompt": "Fix rule_number31" })),
    );
    assert_holds(&agent.read("rules.py").unwrap(), &["weigh(order, 31, 8)"], &[FOLDED_LINE]);
}

#[test]
fn a_subagent_has_its_own_first_read() {
    let agent = Agent::new();
    assert!(agent.read("rules.py").is_some());
    let by_subagent =
        || fold_in(&agent.send(&merged(agent.whole_read("rules.py"), json!({ "agent_id": "a1" }))));
    assert!(by_subagent().is_some() && by_subagent().is_none());
}

#[test]
fn a_second_hook_for_one_call_is_not_a_second_read() {
    let agent = Agent::new();
    let read = agent.whole_read("rules.py");
    assert!(fold_in(&agent.send(&read)).is_some() && agent.send(&read).is_null());
    assert!(agent.write("Write", json!({ "content": "x" }), "x").is_some());
}

#[test]
fn a_client_that_calls_a_folded_file_unchanged_is_overruled() {
    let agent = Agent::new();
    agent.read("rules.py").unwrap();
    let again =
        merged(agent.whole_read("rules.py"), json!({ "tool_response": { "type": "file_unchanged" } }));
    assert_eq!(agent.send(&again)["updatedToolOutput"]["file"]["content"], module());
}

#[test]
fn whatever_is_in_doubt_stays_as_it_was() {
    let changed = |pointer: &str, value: Value| {
        let agent = Agent::new();
        let mut read = agent.whole_read("rules.py");
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        read.pointer_mut(parent).unwrap()[key] = value;
        assert_eq!(agent.send(&read), Value::Null, "{pointer}");
    };
    changed("/tool_input/limit", 2000.into());
    changed("/tool_response/file/totalLines", 9000.into());
    changed("/tool_response/file/truncatedByTokenCap", true.into());
    changed("/tool_response/file/content", (module() + "not on the disk").into());
    changed("/tool_response/type", "image".into());
    let agent = Agent::new();
    assert_eq!(hook(&agent.sandbox, &["claude"], &agent.whole_read("rules.py")), Value::Null);
    agent.sandbox.write("keys.py", format!("{}TOKEN = '{TOKEN}'\n", module()));
    agent.sandbox.write("PLAN.md", module());
    assert_eq!([agent.read("keys.py"), agent.read("PLAN.md")], [None, None]);
    assert!(!is_on_disk(&agent.sandbox, TOKEN));
}

#[test]
fn a_store_that_fails_costs_only_the_fold() {
    let blocked = Agent::new();
    blocked.sandbox.write(blocked.sandbox.state.join("lean"), "not a folder");
    assert_eq!(blocked.read("rules.py"), None);
    let damaged = Agent::new();
    damaged.read("rules.py").unwrap();
    for file in damaged.sandbox.files_in(&damaged.sandbox.state.join("lean")).keys() {
        std::fs::write(file, "{").unwrap();
    }
    assert_eq!(damaged.read("rules.py"), None);
}

#[test]
fn it_backs_off_when_folds_are_undone_and_not_when_edits_are_checked() {
    for (is_edited, expected) in [(false, [true, true, true, false]), (true, [true; 4])] {
        let agent = Agent::new();
        let was_folded = [0, 1, 2, 3].map(|n| {
            let name = format!("rules{n}.py");
            let path = agent.sandbox.write(&name, module());
            let was_folded = agent.read(&name).is_some();
            if is_edited {
                agent.send(&agent.call("Edit", json!({ "file_path": path }), json!({})));
            }
            agent.read(&name);
            was_folded
        });
        assert_eq!(was_folded, expected);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn cat_is_folded_with_the_numbers_of_the_file() {
    let agent = Agent::new();
    agent.sandbox.write("src/late.py", format!("\n\n{}", module()));
    let reply = agent.run("cd src && cat late.py");
    assert_holds(
        reply["updatedToolOutput"]["stdout"].as_str().unwrap(),
        &["\n3\timport decimal\n"],
        &[FOLDED_LINE],
    );
    assert_eq!(agent.read("src/late.py"), None);
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn an_overwrite_is_told_and_undone_byte_for_byte_with_later_edits() {
    let agent = Agent::new();
    let original = format!("\u{feff}{}", module().replace('\n', "\r\n"));
    agent.sandbox.write("rules.py", &original);
    agent.read("rules.py").unwrap();
    let edited = original.replace(FOLDED_LINE, "tally(order)");
    assert_eq!(agent.write("Edit", json!({ "old_string": FOLDED_LINE }), &edited), None);
    let warning = agent.write("Write", json!({ "content": "pass" }), "pass").unwrap();
    assert_holds(&warning, &["rules.py was just overwritten"], &[]);
    assert_eq!(agent.restore(&warning), edited);
}

#[test]
fn a_fold_outlasts_the_moment_in_which_another_writer_has_emptied_its_file() {
    let agent = Agent::new();
    agent.read("rules.py").unwrap();
    for content in [String::new(), module()] {
        agent.sandbox.write("rules.py", content);
        let listing = agent.call("Bash", json!({ "command": "ls" }), json!({ "stdout": "" }));
        assert_eq!(agent.send(&listing), Value::Null);
    }
    let warning = agent.write("Write", json!({ "content": "" }), "").unwrap();
    assert_holds(&warning, &["rules.py was just overwritten"], &[]);
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_shell_that_overwrites_is_told_and_one_that_appends_is_not() {
    let agent = Agent::new();
    agent.read("rules.py").unwrap();
    assert_eq!(agent.run("echo '# more' >> rules.py"), Value::Null);
    let reply = agent.run("cat > rules.py <<'EOF'\npass\nEOF");
    assert_eq!(agent.restore(reply["additionalContext"].as_str().unwrap()), module() + "# more\n");
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn an_agent_that_has_seen_every_line_may_overwrite() {
    let agent = Agent::new();
    agent.read("rules.py").unwrap();
    assert_eq!(
        [agent.run("head -n 300 rules.py"), agent.run("tail -n +301 rules.py")],
        [Value::Null, Value::Null]
    );
    assert_eq!(agent.write("Write", json!({ "content": "pass" }), "pass"), None);
}

#[test]
fn opencode_and_copilot_get_the_fold_in_their_own_shapes() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("rules.py", module());
    let numbered: String = module().lines().zip(1..).map(|(line, n)| format!("{n}: {line}\n")).collect();
    let output =
        format!("<path>p</path>\n<type>file</type>\n<content>\n{numbered}\n(End of file)\n</content>\nRules");
    let input = json!({ "tool": "read", "sessionID": "o", "callID": "1", "args": { "filePath": path } });
    let read = json!({ "cwd": sandbox.project, "input": input, "output": { "output": output } });
    let reply = hook(&sandbox, &["opencode", "tool.execute.after", "--lean"], &read);
    assert_holds(reply["output"].as_str().unwrap(), &["[cctx folded", "\nRules"], &[FOLDED_LINE]);

    let status = "<shellId: 0 completed with exit code 0>";
    let cat = json!({
        "sessionId": "c", "timestamp": 1, "cwd": sandbox.project, "toolName": "bash",
        "toolArgs": { "command": "cat rules.py" }, "toolResult": { "textResultForLlm": module() + status },
    });
    let reply = hook(&sandbox, &["copilot", "postToolUse", "--lean"], &cat);
    let fold = reply["modifiedResult"]["textResultForLlm"].as_str().unwrap();
    assert_holds(fold, &["[cctx folded", status], &[FOLDED_LINE]);
}

#[test]
fn long_output_of_a_check_gets_its_digest_and_other_output_does_not() {
    let agent = Agent::new();
    let stdout: String = (0..400).map(|n| format!("tests/test_orders.py::test_case_{n} PASSED\n")).collect();
    let response = json!({ "stdout": stdout + "400 passed in 2.10s" });
    let reply =
        |command: &str| agent.send(&agent.call("Bash", json!({ "command": command }), response.clone()));
    let digest = reply("cd app && pytest -v 2>&1 | tail -500");
    assert_holds(digest["updatedToolOutput"]["stdout"].as_str().unwrap(), &["400 passed", "@s"], &[]);
    assert_eq!([reply("./report.sh"), reply("make && git diff")], [Value::Null, Value::Null]);
}

#[test]
fn a_later_install_keeps_the_choice() {
    let sandbox = Sandbox::new();
    let install = |flags: &[&str]| {
        sandbox.cctx(&[&["install", "--target", "claude,opencode,copilot"], flags].concat()).exits(0);
        sandbox.files_in(&sandbox.project)
    };
    let (plain, lean) = (install(&[]), install(&["--lean"]));
    let changed: Vec<_> = lean.iter().filter(|(path, content)| plain[*path] != **content).collect();
    assert_eq!(changed.len(), 3);
    let settings =
        String::from_utf8_lossy(&lean[&sandbox.project.join(".claude/settings.json")]).into_owned();
    assert_holds(&settings, &["|Read|Edit|", "cctx hook claude --lean"], &[]);
    assert_eq!(install(&[]), lean);
    sandbox.cctx(&["doctor"]).exits(0).shows("0 problems").shows("(with --lean)").hides("out of date");
    assert_eq!(install(&["--no-lean"]), plain);
    let targets = ["install", "--target", "claude,opencode,copilot", "--lean"];
    sandbox.cctx(&targets).shows("the hooks fold large reads in claude, opencode, copilot");
    sandbox.cctx(&["uninstall"]).exits(0);
    assert!(sandbox.files_in(&sandbox.project).is_empty());
    assert!(
        sandbox.cctx(&["install", "--target", "codex", "--lean"]).stderr.contains("does nothing for codex")
    );
}
