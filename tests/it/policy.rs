//! Policies, through the hook, `install`, `doctor`, `pctx batch` and the code tools.
//!
//! A command that a hook judges is only text. Those that `batch` is given do no more than create a file.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::{CCTX, PCTX, Run, Sandbox, fixture};

fn with_policy(settings: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".cctx.toml", format!("[policy]\n{settings}\n"));
    sandbox
}

fn user_policy(sandbox: &Sandbox, settings: &str) -> PathBuf {
    sandbox.write(sandbox.home.join(".config/cctx/config.toml"), format!("[policy]\n{settings}\n"))
}

fn hook(sandbox: &Sandbox, words: &[&str], payload: &Value) -> String {
    let run = Run::with_input(sandbox.command(CCTX).arg("hook").args(words), payload.to_string()).exits(0);
    assert!(!sandbox.state.join("logs").exists(), "{:?}", sandbox.files_in(&sandbox.state.join("logs")));
    run.stdout
}

fn claude_call(sandbox: &Sandbox, tool: &str, input: Value) -> Value {
    json!({ "hook_event_name": "PreToolUse", "session_id": "s", "cwd": sandbox.project, "tool_name": tool, "tool_input": input })
}

/// The reason, if Claude Code's hook refuses `payload`. Otherwise it must print nothing.
fn refusal_of(sandbox: &Sandbox, payload: &Value) -> Option<String> {
    let reply = Some(hook(sandbox, &["claude"], payload)).filter(|reply| !reply.is_empty())?;
    let reply: Value = serde_json::from_str(&reply).unwrap();
    assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
    Some(reply["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap().to_owned())
}

fn refusal(sandbox: &Sandbox, command: &str) -> Option<String> {
    refusal_of(sandbox, &claude_call(sandbox, "Bash", json!({ "command": command })))
}

#[track_caller]
fn judges(sandbox: &Sandbox, refused: &[&str], passed: &[&str]) {
    let missed: Vec<_> = refused.iter().filter(|command| refusal(sandbox, command).is_none()).collect();
    let stopped: Vec<_> =
        passed.iter().filter_map(|command| Some((command, refusal(sandbox, command)?))).collect();
    assert!(missed.is_empty() && stopped.is_empty(), "not refused: {missed:#?}\nrefused: {stopped:#?}");
}

#[test]
#[cfg_attr(windows, ignore = "a symlink needs a privilege")]
fn a_hundred_commands_are_refused_and_a_hundred_look_alikes_are_not() {
    let sandbox = Sandbox::new();
    sandbox.write(".cctx.toml", std::fs::read(fixture("policy/policy.toml")).unwrap());
    for file in
        ["secrets/token", ".env", "config/prod.yml", "keys/server.pem", "src/secrets.rs", "scripts/deploy.sh"]
    {
        sandbox.write(file, "");
    }
    crate::sandbox::symlink("secrets", sandbox.project.join("shortcut")).unwrap();
    let [refused, passed] = ["refused", "look-alikes"].map(|name| {
        let text = std::fs::read_to_string(fixture(&format!("policy/{name}.txt"))).unwrap();
        text.lines().map(|line| line.replace('␤', "\n")).collect::<Vec<_>>()
    });
    assert!(refused.len() >= 100 && passed.len() >= 100);
    let [refused, passed] =
        [&refused, &passed].map(|lines| lines.iter().map(String::as_str).collect::<Vec<_>>());
    judges(&sandbox, &refused, &passed);
}

#[test]
fn without_a_policy_nothing_is_refused_or_hooked() {
    let sandbox = Sandbox::new();
    judges(&sandbox, &[], &["git push", "cat .env", "echo 'open"]);
    sandbox.cctx(&["install", "--target", "all"]).exits(0);
    assert_eq!(guarded_files(&sandbox), 0);
}

fn guarded_files(sandbox: &Sandbox) -> usize {
    let marks = ["reToolUse", "BeforeTool", "pre_run_command", "GUARDS = true"];
    let files = [&sandbox.project, &sandbox.home].into_iter().flat_map(|folder| sandbox.files_in(folder));
    files.filter(|(_, bytes)| marks.iter().any(|mark| String::from_utf8_lossy(bytes).contains(mark))).count()
}

#[test]
fn the_hook_comes_and_goes_with_the_policy() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".claude/settings.json",
        "{\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"mine\"}]}]}}\n",
    );
    let original = sandbox.files_in(&sandbox.project);
    let install = || sandbox.cctx(&["install", "--target", "all"]).exits(0);
    install();
    let unguarded = sandbox.files_in(&sandbox.project);
    let policy = sandbox.write(".cctx.toml", "policy.deny = ['git push *']");
    sandbox
        .cctx(&["doctor"])
        .exits(1)
        .shows("1 rule in ")
        .shows("out of date: hooks in .claude/settings.json");
    install();
    assert_eq!(guarded_files(&sandbox), 9);
    sandbox.cctx(&["doctor"]).exits(0).shows("0 problems").hides("out of date");
    let guarded = sandbox.files_in(&sandbox.project);
    install();
    assert!(sandbox.files_in(&sandbox.project) == guarded);
    std::fs::remove_file(policy).unwrap();
    install();
    assert!(sandbox.files_in(&sandbox.project) == unguarded);
    let policy = user_policy(&sandbox, "deny = ['git push *']");
    install();
    sandbox.cctx(&["uninstall"]).exits(0);
    assert!(policy.exists() && sandbox.files_in(&sandbox.project) == original);
}

#[test]
fn the_users_hooks_follow_only_the_users_policy() {
    let sandbox = with_policy("deny = ['git push *']");
    let install = || sandbox.cctx(&["install", "--target", "claude", "--scope", "user"]).exits(0);
    install().shows("run `cctx install --target claude` here");
    sandbox.cctx(&["doctor"]).exits(1).shows("this project's policy needs a hook");
    assert_eq!(guarded_files(&sandbox), 0);
    user_policy(&sandbox, "deny_paths = ['*.pem']");
    install().hides("needs a hook");
    assert_eq!(guarded_files(&sandbox), 1);
}

#[test]
fn each_client_is_refused_in_its_own_shape_and_never_given_leave() {
    let sandbox = with_policy("deny = ['git push *']");
    let (cwd, file) = (&sandbox.project, sandbox.project.join(".cctx.toml"));
    let why = format!(
        "cctx policy: `git push` is refused by the rule `git push *` (policy.deny in {}); do not work around it; if it is needed, ask the user.",
        file.display()
    );
    let nested = json!({ "hookSpecificOutput": { "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": why } });
    let flat = json!({ "decision": "deny", "reason": why });
    let copilot = json!({ "permissionDecision": "deny", "permissionDecisionReason": why });
    let cursor = json!({ "permission": "deny", "user_message": why, "agent_message": why });
    for (command, is_refused) in [("git push", true), ("git status", false)] {
        let input = json!({ "command": command });
        let snake = |event: &str, tool: &str| json!({ "hook_event_name": event, "cwd": cwd, "tool_name": tool, "tool_input": input });
        let with = |mut payload: Value, key: &str| {
            payload[key] = "1".into();
            payload
        };
        for (client, payload, reply) in [
            ("claude", snake("PreToolUse", "Bash"), &nested),
            ("codex", snake("PreToolUse", "Bash"), &nested),
            ("vscode", snake("PreToolUse", "run_in_terminal"), &nested),
            ("gemini", snake("BeforeTool", "run_shell_command"), &flat),
            (
                "opencode",
                json!({ "cwd": cwd, "input": { "tool": "bash" }, "output": { "args": input } }),
                &flat,
            ),
            (
                "copilot",
                json!({ "timestamp": 1, "cwd": cwd, "toolName": "bash", "toolArgs": input.to_string() }),
                &copilot,
            ),
            ("claude", with(snake("PreToolUse", "Bash"), "timestamp"), &copilot),
            ("cursor", with(snake("preToolUse", "Shell"), "cursor_version"), &cursor),
            (
                "grok",
                json!({ "hookEventName": "pre_tool_use", "cwd": cwd, "toolName": "run_terminal_command", "toolInput": input }),
                &flat,
            ),
            (
                "windsurf",
                json!({ "agent_action_name": "pre_run_command", "tool_info": { "cwd": cwd, "command_line": command } }),
                &json!(why),
            ),
        ] {
            let expected = if is_refused { format!("{reply}\n") } else { String::new() };
            assert_eq!(hook(&sandbox, &[client], &payload), expected, "{client} {payload}");
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn windsurfs_command_turns_a_refusal_into_its_exit_status() {
    let sandbox = with_policy("deny_paths = ['*.pem']");
    sandbox.cctx(&["install", "--target", "windsurf"]).exits(0);
    let hooks: Value =
        serde_json::from_slice(&std::fs::read(sandbox.project.join(".windsurf/hooks.json")).unwrap())
            .unwrap();
    let command = hooks["hooks"]["pre_read_code"][0]["command"].as_str().unwrap();
    let read = |file: &str| {
        let payload = json!({ "agent_action_name": "pre_read_code", "tool_info": { "file_path": file } });
        Run::with_input(sandbox.command("sh").args(["-c", command]), payload.to_string())
    };
    read("a.pem").fails_with("refused by the rule `*.pem`");
    read("a.txt").exits(0);
}

#[test]
fn file_tools_and_working_folders_are_judged() {
    let sandbox = with_policy("deny_paths = ['vault/**', '!vault/README.md', '/notes.txt', '//srv/private']");
    sandbox.write("vault/key", "");
    for (tool, input, is_refused) in [
        ("Read", json!({ "file_path": sandbox.project.join("vault/key") }), true),
        ("Write", json!({ "file_path": "vault/new/file", "content": "" }), true),
        ("Edit", json!({ "file_path": "notes.txt" }), true),
        ("Read", json!({ "file_path": "/srv/private/a" }), true),
        ("Grep", json!({ "pattern": "x", "path": "vault" }), true),
        (
            "apply_patch",
            json!({ "command": "*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: vault/key" }),
            true,
        ),
        ("Bash", json!({ "command": "cat key", "workdir": "vault" }), true),
        ("Bash", json!({ "command": "cat ../notes.txt", "workdir": "docs" }), true),
        ("read_file", json!({ "target_file": "notes.txt" }), true),
        ("Monitor", json!({ "command": "tail -f vault/key" }), true),
        ("Read", json!({ "file_path": "vault/README.md" }), false),
        ("Read", json!({ "file_path": "docs/notes.txt" }), false),
        ("Write", json!({ "file_path": "a.md", "content": "vault/key" }), false),
        ("Grep", json!({ "pattern": "vault/key" }), false),
    ] {
        let reason = refusal_of(&sandbox, &claude_call(&sandbox, tool, input.clone()));
        assert_eq!(reason.is_some(), is_refused, "{tool} {input} {reason:?}");
    }
}

#[test]
fn the_policy_follows_the_agent_out_of_the_project() {
    let sandbox = with_policy("deny = ['git push *']");
    sandbox.write("vendor/lib/.git", "gitdir: elsewhere");
    let mut payload = claude_call(&sandbox, "Bash", json!({ "command": "git push" }));
    for folder in ["vendor/lib", "deleted/since"] {
        payload["cwd"] = json!(sandbox.project.join(folder));
        assert!(refusal_of(&sandbox, &payload).is_some(), "{folder}");
    }
    payload["cwd"] = json!(sandbox.temp);
    assert_eq!(refusal_of(&sandbox, &payload), None);
    let mut hook = sandbox.command(CCTX);
    hook.args(["hook", "claude"]).env("CLAUDE_PROJECT_DIR", &sandbox.project);
    Run::with_input(&mut hook, payload.to_string()).shows("\"deny\"");
}

#[test]
fn an_allow_list_admits_only_its_commands_and_only_the_user_has_one() {
    let sandbox = with_policy("allow = ['*']\ndeny = ['git log -p *']\ndeny_paths = ['!*.pem']");
    user_policy(
        &sandbox,
        "allow = ['git status', 'git log *', 'wc *', 'uv run *', 'find *']\ndeny_paths = ['*.pem']",
    );
    judges(
        &sandbox,
        &[
            "make",
            "git status --short",
            "git status && make",
            "git log $(make)",
            "sudo git status",
            "bash -c make",
            "pctx batch make",
            "./evil/git status",
            "find . -exec make \\;",
            "$TOOL status",
            "git log 'open",
            "git log -p",
            "wc a.pem",
        ],
        &[
            "git status",
            "cd src && A=1 timeout 5 git log -3 | wc -l",
            "pctx batch 'git status'",
            "uv run pytest",
        ],
    );
    assert!(
        refusal(&sandbox, "make")
            .unwrap()
            .contains("`make` is refused: it matches no rule of policy.allow in ")
    );
    sandbox.cctx(&["doctor"]).shows("`policy.allow` is ignored").shows("may only tighten");
}

#[test]
fn a_rule_that_cannot_be_read_is_reported_and_the_others_hold() {
    for (slip, report) in [
        ("'echo \"open',", "the rule `echo \"open` (policy.deny in "),
        ("7,", "a rule is text in quotes"),
        ("'',", "it names no command"),
        ("'a && b',", "one command or one pipeline"),
        ("'Bash(git push *)',", "the rule `Bash(git push *)`"),
        (r#""grep \d *", "a\q","#, r#"`"grep \d *"` is ignored"#),
        ("'c'", "a comma is assumed"),
        ("git push,", "`git push` is ignored"),
    ] {
        for list in
            [format!("['first *', {slip} 'last *']"), format!("[\n  'first *',\n  {slip}\n  'last *',\n]")]
        {
            let sandbox = with_policy(&format!("deny = {list}"));
            judges(&sandbox, &["first", "last"], &["other"]);
            sandbox.cctx(&["doctor"]).exits(1).shows("problem  policy").shows(report);
        }
    }
}

#[test]
fn a_line_that_is_too_long_or_deep_to_read_is_refused_if_it_holds_a_denied_name() {
    let sandbox = with_policy("deny_paths = ['secrets/', '*.pem', '!public.txt']");
    for start in ["true; ".repeat(5000), format!("echo {}{}; ", "$(echo ".repeat(100), ")".repeat(100))] {
        let [folder, key, other] = ["secrets/a", "a.pem", "public.txt"].map(|it| format!("{start}cat {it}"));
        judges(&sandbox, &[&folder, &key], &[&other]);
    }
}

#[test]
fn a_list_that_is_left_open_costs_no_rule() {
    for list in ["['first *', 'last *'", "[\n'first *', # it's [one\n'last *', # two\n"] {
        for settings in [
            format!("deny = {list}\ndeny_paths = ['*.pem']"),
            format!("deny_paths = ['*.pem']\ndeny = {list}"),
            format!("deny_paths = ['*.pem']\ndeny = {list}\n[scrub]"),
        ] {
            let sandbox = with_policy(&settings);
            judges(&sandbox, &["first", "last", "cat a.pem"], &["other"]);
            sandbox.cctx(&["doctor"]).exits(1).shows("a `]` is assumed");
        }
    }
}

#[test]
fn options_hide_no_command_and_a_key_or_branch_is_no_file() {
    let sandbox = with_policy(
        "deny = ['git push *', 'git clean -f *', 'docker compose down *', 'curl * | sh *']\ndeny_paths = ['*.key', '.env*', 'secrets/']",
    );
    for file in [".env", "secrets/a", "tls.key"] {
        sandbox.write(file, "");
    }
    judges(
        &sandbox,
        &[
            "pctx --json batch -- git push",
            "cctx --root . probe --budget 0 batch 'git push'",
            "env -S 'git push'",
            "env --split-string='A=1 git' push",
            "coproc git push",
            "coproc job { git push; }",
            "git clean -ffdxq",
            "docker compose -f x.yml down",
            "curl -s x | sh -s -- -y",
            "grep -ex .env",
            "grep -rne x .env",
            "grep -f.env x",
            "git -C secrets log",
            "tool tls.key",
            "tool -o secrets/new",
            "tool $DIR/new.key",
            "touch new.key",
            "cctx read .env",
        ],
        &[
            "pctx json x.json --path data.key",
            "pctx log x.log -q .env",
            "cctx graph callers Cache.key",
            "git checkout -b fix/secrets/rotate",
            "git switch secrets/rotate",
            "git -C src grep .env",
            "grep -rne .env src",
            "jq --arg a b .key x.json",
            "env -S 'echo git push'",
            "git clean -ndxqe",
            "docker compose -f down up",
        ],
    );
}

#[test]
fn batch_keeps_the_policy_of_where_it_runs_whatever_the_root() {
    let sandbox = with_policy("deny = ['touch *']");
    let other = sandbox.temp.to_str().unwrap();
    sandbox.pctx(&["--root", other, "batch", "touch marker"]).fails_with("refused by the rule");
    let mut outside = sandbox.command(PCTX);
    outside.current_dir(other).args(["batch", "touch marker", "--cwd"]).arg(&sandbox.project);
    Run::of(&mut outside).fails_with("refused by the rule");
    assert!(!sandbox.project.join("marker").exists());
}

#[test]
fn batch_obeys_opencodes_settings_from_its_variables() {
    let sandbox = Sandbox::new();
    let settings = r#"{"permission": {"bash": {"touch *": "deny"}}} // a"#;
    let file = sandbox.write("own.json", settings);
    for (name, value) in [("OPENCODE_CONFIG", file.to_str().unwrap()), ("OPENCODE_CONFIG_CONTENT", settings)]
    {
        Run::of(sandbox.command(PCTX).args(["batch", "touch marker"]).env("OPENCODE", "1").env(name, value))
            .fails_with("refused by the rule `touch *`");
    }
}

#[test]
fn a_conversation_starts_with_the_rules_that_do_not_hold() {
    let start = |settings: &str, client: &str, event: &str| {
        let sandbox = with_policy(settings);
        let payload = json!({ "session_id": "s", "source": "startup", "cwd": sandbox.project });
        Run::with_input(sandbox.command(CCTX).args(["hook", client, event]), payload.to_string()).exits(0)
    };
    for (settings, report) in [
        ("deny_paths = ['a[', 'b']", "the rule `a[`"),
        ("deny_path = ['b']", "`policy.deny_path` is ignored"),
        ("max_seconds = 0", "a limit is above zero"),
        ("deny = ['open]", "line 2 is ignored"),
    ] {
        start(settings, "claude", "SessionStart").shows("additionalContext").shows(report);
        start(settings, "opencode", "experimental.chat.system.transform").shows(report);
    }
    start("deny = ['a']\n[spool]\nmax_days = 1", "claude", "SessionStart").hides("policy");
}

#[test]
fn a_refused_check_is_no_failure_in_the_journal() {
    let sandbox = with_policy("deny = ['cargo test *']");
    let by_batch = sandbox.pctx(&["batch", "cargo test"]).exits(2).stderr;
    let by_hook = refusal(&sandbox, "cargo test").unwrap();
    let resume_after = |error: String| {
        let mut payload = claude_call(&sandbox, "Bash", json!({ "command": "cargo test" }));
        (payload["hook_event_name"], payload["error"]) = ("PostToolUseFailure".into(), error.into());
        hook(&sandbox, &["claude"], &payload);
        sandbox.cctx(&["journal", "resume", "--session", "s"])
    };
    resume_after(format!("Exit code 2\n{by_batch}")).hides("Still failing");
    resume_after(format!("PreToolUse:Bash hook error: {by_hook}")).hides("Still failing");
    resume_after("Exit code 101\nerror: test failed".to_owned()).shows("Still failing");
}

#[test]
fn a_line_of_any_size_is_judged() {
    let sandbox = with_policy("deny = ['git push *']\ndeny_paths = ['*.pem']");
    let nested = format!("{}git push{}", "echo $(".repeat(40), ")".repeat(40));
    let many = format!("{}git push", "true; ".repeat(3000));
    let batches = format!("{}git push", "pctx batch -- ".repeat(20));
    let long = format!("cat > a.txt <<'EOF'\n{}EOF", "git push\n".repeat(100_000));
    let arrays = format!("{}; git push", "a=(".repeat(20_000));
    judges(&sandbox, &[&nested, &many, &batches, &arrays], &[&long, &"true; ".repeat(3000)]);
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn batch_runs_nothing_if_any_of_it_is_refused() {
    let sandbox = with_policy("deny = ['touch marker *']\ndeny_paths = ['vault/']");
    sandbox.write("vault/a", "");
    sandbox.write("job.sh", "touch first\ntouch marker\n");
    sandbox.write("plan.json", r#"{"a": "touch first", "b": {"cmd": "touch b", "cwd": "vault"}}"#);
    for words in [
        &["-c", "touch first", "-c", "true && env touch marker"][..],
        &["--", "touch", "marker"],
        &["--lang", "bash", "touch marker"],
        &["--file", "job.sh"],
        &["--plan", "plan.json"],
        &["--cwd", "vault", "touch b"],
    ] {
        sandbox
            .pctx(&[&["batch"], words].concat())
            .fails_with("nothing was run: ")
            .fails_with("refused by the rule");
    }
    assert!(["first", "marker", "vault/b"].iter().all(|file| !sandbox.project.join(file).exists()));
    sandbox.pctx(&["batch", "echo touch marker"]).exits(0).shows("touch marker");
    sandbox.pctx(&["log", "vault/a"]).fails_with("refused by the rule `vault/`");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux can do this")]
fn batch_keeps_the_lowest_limits() {
    let sandbox = with_policy("max_seconds = 0.2\nmax_file_mb = 1000");
    user_policy(&sandbox, "max_seconds = 500\nmax_file_mb = 1\nmax_memory_mb = 50");
    let late = sandbox.pctx(&["batch", "--timeout", "0", "sleep 100"]).exits(124).hides("raise --timeout");
    late.shows("the limit is `0.2` (policy.max_seconds in ").shows(".cctx.toml)");
    sandbox.write(".cctx.toml", "policy.max_file_mb = 1000");
    sandbox
        .pctx(&["batch", "head -c 3000000 /dev/zero > big"])
        .exits(153)
        .shows("`1` (policy.max_file_mb in ");
    assert_eq!(sandbox.project.join("big").metadata().unwrap().len(), 1_000_000);
    sandbox
        .pctx(&["batch", "dd if=/dev/zero of=/dev/null bs=100M count=1"])
        .exits(1)
        .shows("policy.max_memory_mb");
    sandbox.pctx(&["batch", "dd if=/dev/zero of=/dev/null bs=10M count=1"]).exits(0).hides("limit");
    // Its own spool is not the command's file.
    sandbox.pctx(&["batch", "seq 400000"]).exits(0).shows("400000");
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn batch_obeys_the_deny_rules_of_the_client_that_calls_it() {
    let gemini = "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'touch fine'\ndecision = 'allow'\npriority = 9\n\
                  [[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = ['touch']\ndecision = 'deny'\npriority = 1";
    let codex = "# A comment\nprefix_rule(pattern = [\"touch\"], decision = \"allow\")\n\
                 prefix_rule(\n  pattern = [\"touch\", [\"other\", 'marker']], # why\n  decision = \"forbidden\",\n)";
    for (variable, file, text) in [
        (
            "CLAUDECODE",
            ".claude/settings.local.json",
            r#"{"permissions": {"deny": ["WebFetch", "Bash(touch marker:*)"]}}"#,
        ),
        (
            "CLAUDECODE",
            "../home/.claude/settings.json",
            r#"{"permissions": {"deny": ["Bash(touch mark*)"]}}"#,
        ),
        (
            "CLAUDECODE",
            "../managed/managed-settings.d/a.json",
            r#"{"permissions": {"deny": ["Bash(touch marker)"]}}"#,
        ),
        ("CODEX_THREAD_ID", "../home/.codex/rules/default.rules", codex),
        ("GEMINI_CLI", "../home/.gemini/policies/a.toml", gemini),
        (
            "GEMINI_CLI",
            "../home/.gemini/policies/b.toml",
            "[[rule]]\ncommandRegex = 'touch (m|n)'\ndecision = 'deny'",
        ),
        (
            "GEMINI_CLI",
            ".gemini/settings.json",
            r#"{"tools": {"exclude": ["run_shell_command(touch marker)"]}}"#,
        ),
        (
            "OPENCODE",
            "opencode.jsonc",
            r#"{"permission": {"bash": {"*": "deny", "true": "allow", "touch fine": "allow"}}} // a"#,
        ),
        ("CURSOR_AGENT", ".cursor/cli.json", r#"{"permissions": {"deny": ["Shell(touch:marker)"]}}"#),
    ] {
        let sandbox = Sandbox::new();
        let name = sandbox.write(file, text).file_name().unwrap().to_string_lossy().into_owned();
        let batch =
            |command: &str| Run::of(sandbox.command(PCTX).args(["batch", command]).env(variable, "1"));
        batch("true && bash -c 'touch marker'")
            .fails_with("`touch marker` is refused by the rule")
            .fails_with(&name);
        assert!(!sandbox.project.join("marker").exists(), "{file}");
        batch("cd . && touch fine").exits(0).hides("warning");
        // Those rules are that client's alone.
        sandbox.pctx(&["batch", "touch marker"]).exits(0);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_clients_file_rules_hold_for_the_access_that_they_name() {
    let sandbox = Sandbox::new();
    sandbox.write("private.txt", "");
    let rules = json!(["Read(./private.txt)", "Edit(/locked.txt)", "Bash(echo 'open)"]);
    sandbox.write(".claude/settings.json", json!({ "permissions": { "deny": rules } }).to_string());
    let batch =
        |command: &str| Run::of(sandbox.command(PCTX).args(["batch", command]).env("CLAUDECODE", "1"));
    batch("cat private.txt").fails_with("Read(./private.txt)");
    batch("echo a > locked.txt").fails_with("Edit(/locked.txt)");
    for command in ["source private.txt", ". ./private.txt", "cp private.txt a", "mv private.txt a"] {
        batch(command).fails_with("Read(./private.txt)");
    }
    for command in ["sed -Ei s/a/b/ locked.txt", "cp a locked.txt", "rm locked.txt", "mv locked.txt a"] {
        batch(command).fails_with("Edit(/locked.txt)");
    }
    sandbox.write("locked.txt", "");
    batch("cp locked.txt private.txt && sed -n 1p locked.txt").exits(0);
    let passed = batch("ls private.txt; test -e locked.txt || true").exits(0);
    assert!(passed.stderr.contains("warning: the rule `Bash(echo 'open)`"), "{passed:?}");
}

#[test]
fn no_code_tool_shows_a_denied_file() {
    let sandbox = Sandbox::new();
    sandbox.write("app.py", "def open_total():\n    return 1\n");
    sandbox.write("vault/keys.py", "def hidden_total():\n    return open_total() + HIDDEN\n");
    sandbox.write("node_modules/a/package.json", "{}");
    sandbox.write("node_modules/a/hidden.pem", "HIDDEN");
    let tool = |backend: &str, words: &[&str]| sandbox.cctx(&[words, &["--backend", backend]].concat());
    // The indexes hold the file, and the daemon has it loaded, before there is a policy.
    tool("shared", &["sync", "--symbols"]).exits(0);
    tool("shared", &["grep", "HIDDEN"]).shows("vault/keys.py");
    sandbox.write(".cctx.toml", "policy.deny_paths = ['vault/']");
    user_policy(&sandbox, "deny_paths = ['*.pem']");
    for backend in ["shared", "local"] {
        for words in [
            &["grep", "_total"][..],
            &["context", "_total"],
            &["files", "*.py"],
            &["search", "total"],
            &["pack", "total"],
            &["graph", "--op", "refs", "--symbol", "open_total"],
            &["map"],
            &["sql", "SELECT * FROM symbols"],
        ] {
            let answer = tool(backend, words).hides("keys.py").hides("hidden_total");
            assert!(answer.status < 2 && !answer.stdout.is_empty(), "{words:?} {answer:?}");
        }
        for words in [&["search", "total"][..], &["files", "*.py"], &["graph", "def", "hidden_total"]] {
            tool(backend, words).shows("the policy leaves out 1 path").hides("in this project");
        }
        tool(backend, &["grep", "_total", "--glob", "*.py"]).exits(0).shows("1 denied by policy");
        tool(backend, &["grep", "HIDDEN"]).exits(1).shows("denied by policy");
        for words in [
            &["read", "vault/keys.py"][..],
            &["outline", "vault/keys.py"],
            &["grep", "x", "--paths", "vault"],
            &["grep", "HIDDEN", "--root", "vault"],
            &["read", "node_modules/a/hidden.pem"],
        ] {
            tool(backend, words).fails_with("is refused by the rule").hides("hidden_total");
        }
    }
    std::fs::remove_file(sandbox.project.join(".cctx.toml")).unwrap();
    tool("shared", &["grep", "HIDDEN"]).shows("vault/keys.py");
    // The daemon was started with other settings than this caller has.
    let settings = sandbox.write(sandbox.temp.join("cctx/config.toml"), "policy.deny_paths = ['vault']");
    let mut other = sandbox.command(CCTX);
    other
        .args(["grep", "HIDDEN", "--backend", "shared"])
        .envs(["XDG_CONFIG_HOME", "APPDATA"].map(|name| (name, settings.ancestors().nth(2).unwrap())));
    Run::of(&mut other).exits(1).hides("keys.py");
}
