//! `run`, `ask` and `cache`, with shell scripts in place of the clients. `tests/clients` runs the real ones.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::promises::{describe, keeps_promises};
use crate::sandbox::{CCTX, Run, Sandbox, TOKEN, fixture, symlink, wait_until, wait_until_ended};

const QUESTION: &str = "How is the total computed?";
const ANSWER: &str = "It is a sum: shop/cart.py:2 `return sum(prices)`";
/// Notes each call in a folder of its own, and then does what the test wrote into `act`.
const CLIENT: &str = r#"#!/bin/sh
if [ "$1" = --version ]; then echo >> "$HOME/version-calls"; cat "$HOME/version"; exit; fi
call="$HOME/calls/$$"
mkdir -p "$call"
printf '%s\n' "$@" > "$call/arguments"
env > "$call/variables"
cat > "$call/prompt"
. "$HOME/act"
"#;

/// A committed project, and a `PATH` that holds no real client.
struct Desk {
    sandbox: Sandbox,
    bin: PathBuf,
}

impl Desk {
    fn new(client: &str) -> Self {
        let sandbox = Sandbox::new();
        let bin = sandbox.home.join("bin");
        std::fs::create_dir(&bin).unwrap();
        for tool in ["git", "cat", "env", "mkdir", "sleep", "grep", "ls"] {
            let path = std::env::var_os("PATH").unwrap();
            let found = std::env::split_paths(&path).map(|folder| folder.join(tool)).find(|it| it.is_file());
            symlink(found.unwrap(), bin.join(tool)).unwrap();
        }
        sandbox.write(
            "shop/cart.py",
            "def total(prices):\n    return sum(prices)\n\n\ndef empty():\n    return []\n",
        );
        sandbox.write(".gitignore", "notes*.txt\n");
        let desk = Self { sandbox, bin };
        desk.install(&desk.bin.join(client));
        desk.set("version", "9999.1.0 (Client)\n");
        desk.replies(ANSWER);
        desk.git(&["init", "--quiet"]);
        desk.commit();
        desk
    }

    fn install(&self, program: &Path) {
        // A file that this process had open could not be run while another test's child holds it.
        std::fs::create_dir_all(program.parent().unwrap()).unwrap();
        Run::with_input(
            Command::new("sh").args(["-c", r#"cat > "$0" && chmod 755 "$0""#]).arg(program),
            CLIENT,
        )
        .exits(0);
    }

    fn set(&self, file: &str, content: &str) {
        self.sandbox.write(self.sandbox.home.join(file), content);
    }

    fn prints(&self, output: &str) {
        self.set("reply", output);
        self.set("act", r#"cat "$HOME/reply""#);
    }

    /// As Claude Code.
    fn replies(&self, text: &str) {
        let usage = json!({ "inputTokens": 1200, "outputTokens": 100, "cacheReadInputTokens": 700 });
        let reply =
            json!({ "type": "result", "result": text, "total_cost_usd": 0.02, "modelUsage": { "m": usage } });
        self.prints(&reply.to_string());
    }

    fn git(&self, words: &[&str]) {
        Run::of(
            self.sandbox
                .command("git")
                .args(["-c", "user.name=A", "-c", "user.email=a@example.com"])
                .args(words),
        )
        .exits(0);
    }

    fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", "Change"]);
    }

    fn command(&self, words: &[&str]) -> Command {
        let mut command = self.sandbox.command(CCTX);
        command.env("PATH", &self.bin).args(["--backend", "local"]).args(words);
        command
    }

    fn cctx(&self, words: &[&str]) -> Run {
        Run::of(&mut self.command(words))
    }

    /// One file of each call of the client.
    fn calls(&self, file: &str) -> Vec<String> {
        let files = self.sandbox.files_in(&self.sandbox.home.join("calls")).into_iter();
        files
            .filter(|(path, _)| path.ends_with(file))
            .map(|(_, bytes)| String::from_utf8(bytes).unwrap())
            .collect()
    }

    #[track_caller]
    fn is_cached(&self, flags: &[&str]) -> bool {
        let before = self.calls("prompt").len();
        let cached =
            self.cctx(&[&["run", QUESTION, "--json"], flags].concat()).exits(0).json()["cached"] == true;
        assert_eq!(self.calls("prompt").len() == before, cached);
        cached
    }
}

#[test]
#[cfg_attr(windows, ignore = "its client is a shell script")]
fn a_question_goes_out_as_data_with_its_evidence_and_without_secrets() {
    let desk = Desk::new("claude");
    let question = format!("--yolo /clear total $(touch x) `id` @.env {TOKEN}");
    let run = Run::of(desk.command(&["run", "--", &question]).env("CLAUDECODE", "1")).exits(0);
    assert_eq!(run.stdout, format!("Claude Code (m): 1 citation checked; 2.0k tokens, $0.02\n{ANSWER}\n"));
    assert!(run.stderr.contains("spends your credit"), "{}", run.stderr);
    let [prompt, arguments, variables] =
        ["prompt", "arguments", "variables"].map(|it| desk.calls(it).remove(0));
    assert!(prompt.contains("--yolo /clear total $(touch x) `id` \\@.env [REDACTED"), "{prompt}");
    assert!(prompt.contains("return sum(prices)"), "{prompt}");
    assert!(arguments.contains("--tools\nRead,Grep,Glob\n") && !arguments.contains("yolo"), "{arguments}");
    assert!(variables.contains("CCTX_HANDOFF=1") && !variables.contains("CLAUDECODE"), "{variables}");
}

#[test]
#[cfg_attr(windows, ignore = "its client is a shell script")]
fn each_citation_is_checked_and_what_only_looks_like_one_is_left_alone() {
    let desk = Desk::new("claude");
    for name in [
        "app/[id]/page one.tsx",
        "auth/token.py",
        "password.rs",
        "__init__.py",
        "Makefile",
        ".env",
        "notes.txt",
    ] {
        desk.sandbox.write(name, "a\nb\n");
    }
    desk.sandbox.write(desk.sandbox.home.join("outside.txt"), "a\n");
    symlink(desk.sandbox.home.join("outside.txt"), desk.sandbox.project.join("link.txt")).unwrap();
    let absolute = format!("{}/shop/cart.py:1", desk.sandbox.project.display());
    let sound = [
        "(shop/cart.py:1-2)",
        "`./shop/cart.py:6`.",
        "**shop/cart.py:2:5**",
        "[cart](shop/cart.py#L1-L2)",
        "shop/cart.py:1–2 `Cart.total()`",
        "`shop/cart.py:1-2` `def total( ... sum(prices)`",
        "cart.py:5",
        "see app/[id]/page one.tsx:2",
        "auth/token.py:1-2",
        "password.rs:2",
        "__init__.py:1",
        "Makefile:1",
        "見る：shop/cart.py:1。",
        &absolute,
    ];
    let others = [
        "at 12:30",
        "localhost:8080",
        "example.com:443",
        "http://a.b/c.js:1",
        "python:3.11",
        "x[1:2]",
        "a#1",
        "ghcr.io/team/app:2",
    ];
    let failing = [
        ("shop/cart.py:7", "the file has 6 lines"),
        ("shop/cart.py:5-99999999999", "the file has 6 lines"),
        ("shop/cart.py:1,9", "the file has 6 lines"),
        ("shop/cart.py:0", "not a range of lines"),
        ("shop/cart.py:3-2", "not a range of lines"),
        ("`shop/gone.py:1`", "no such file"),
        ("old_password.rs:1", "no such file"),
        ("old/(a)/b_password.rs:1", "no such file"),
        ("Dockerfile:12", "no such file"),
        ("lib/run:12", "no such file"),
        ("shop/Justfile:1", "no such file"),
        ("../home/outside.txt:1", "outside the project"),
        (".env:1", "cctx may not read this file"),
        ("notes.txt:1", "cctx may not read this file"),
        ("link.txt:1", "cctx may not read this file"),
    ];
    let misquoted = "shop/cart.py:6 `return sum(prices)`";
    let lines = [&sound[..], &others, &failing.map(|(text, _)| text), &[misquoted]].concat();
    desk.replies(&lines.join("\n"));
    let answer = desk.cctx(&["run", QUESTION, "--json"]).exits(0).json();
    let mut expected: Vec<String> = [&sound[..], &others].concat().into_iter().map(str::to_owned).collect();
    expected.extend(failing.map(|(text, fault)| format!("{text} [unverified: {fault}]")));
    expected
        .push("shop/cart.py:6 [unverified: the quoted code is not there] `return sum(prices)`".to_owned());
    assert_eq!(answer["answer"].as_str().unwrap().lines().collect::<Vec<_>>(), expected);
    let verified = answer["citations"].as_array().unwrap().iter().filter(|it| it["verified"] == true);
    assert_eq!(verified.count(), sound.len() + 1, "{answer:#}");
}

#[test]
#[cfg_attr(windows, ignore = "its client is a shell script")]
fn a_quotation_is_compared_however_it_is_set_off() {
    let desk = Desk::new("claude");
    for (text, holds) in [
        ("shop/cart.py:2 `return max(prices[0:2])`", false),
        ("shop/cart.py:2 `math.sum()`", false),
        ("shop/cart.py:2 `os.s`", false),
        ("shop/cart.py:2 `um(price`", false),
        ("shop/cart.py:2: `max(x)`", false),
        ("shop/cart.py:2 (`max(x)`)", false),
        ("shop/cart.py:2 — `max(x)`", false),
        ("**shop/cart.py:2** `max(x)`", false),
        ("shop/cart.py:2 ``max(`x`)``", false),
        ("shop/cart.py:1,2 `max(x)`", false),
        ("shop/cart.py:2, 400", false),
        ("**`shop/cart.py:2`**: `sum( prices )`", true),
        ("shop/cart.py:2, 6 `sum(prices)`", true),
        ("`shop/cart.py:2` (`cart.py:5-6`)", true),
        ("`shop/cart.py:2:` and `other`", true),
    ] {
        desk.replies(text);
        let answer = desk.cctx(&["run", QUESTION, "--json", "--no-cache"]).exits(0).json();
        assert_eq!(answer["answer"] == text, holds, "{answer:#}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "its client is a shell script")]
fn a_mention_of_a_key_does_not_hide_why_a_client_failed() {
    let desk = Desk::new("claude");
    for (last, diagnosis) in
        [("Error: 429 quota exceeded", "Claude Code failed"), ("Error: 500", "it last said")]
    {
        desk.set("act", &format!("echo 'Using SOME_API_KEY.' >&2; echo '{last}' >&2; exit 1"));
        desk.cctx(&["run", QUESTION]).fails_with(last).fails_with(diagnosis);
    }
}

#[test]
#[cfg_attr(windows, ignore = "its client is a shell script")]
fn an_answer_is_reused_only_while_nothing_has_changed() {
    let desk = Desk::new("claude");
    assert!(!desk.is_cached(&["--no-cache"]) && !desk.is_cached(&[]) && desk.is_cached(&[]));
    desk.cctx(&["run", QUESTION]).shows("cached, nothing spent").shows(ANSWER).hides("credit");
    assert!(!desk.is_cached(&["--no-cache"]) && !desk.is_cached(&["--model", "other"]));
    assert!(!desk.is_cached(&["Briefly."]));
    Run::of(desk.command(&["run", QUESTION]).env("ANTHROPIC_MODEL", "other")).exits(0).hides("cached");
    let changes: [&dyn Fn(); 7] = [
        &|| desk.commit(),
        &|| desk.set("version", "9999.2.0\n"),
        &|| desk.set(".claude/settings.json", r#"{"model": "other"}"#),
        &|| desk.set(".config/cctx/config.toml", "policy.deny_paths = ['other']"),
        // Git sees none of the next changes, but the evidence does.
        &|| {
            desk.git(&["update-index", "--assume-unchanged", "shop/cart.py"]);
            desk.sandbox.write("shop/cart.py", "def total(prices=()):\n    return sum(prices)\n");
        },
        &|| {
            desk.sandbox.write("notes.txt", "The total is computed nightly.\n");
            desk.cctx(&["register", "--include", "notes*.txt"]).exits(0);
        },
        &|| drop(desk.sandbox.write("notes2.txt", "How the total is computed.\n")),
    ];
    for change in changes {
        change();
        assert!(!desk.is_cached(&[]) && desk.is_cached(&[]));
    }
}

#[test]
#[cfg_attr(windows, ignore = "its client is a shell script")]
fn a_dirty_tree_is_neither_served_nor_stored() {
    let desk = Desk::new("claude");
    desk.git(&["config", "status.showUntrackedFiles", "no"]);
    let entries = || desk.cctx(&["cache", "--json"]).json()["entries"].clone();
    desk.set("act", r#"echo > new.md; cat "$HOME/reply""#);
    assert!(!desk.is_cached(&[]));
    assert_eq!(entries(), 0);
    desk.replies(ANSWER);
    desk.commit();
    assert!(!desk.is_cached(&[]) && desk.is_cached(&[]));
    for file in ["untracked.md", "new.md"] {
        desk.sandbox.write(file, "changed\n");
        assert!(!desk.is_cached(&[]) && !desk.is_cached(&[]));
        assert!(desk.cctx(&["run", QUESTION]).stderr.contains("uncommitted changes"));
        desk.git(&["stash", "--include-untracked", "--quiet"]);
        assert!(desk.is_cached(&[]));
    }
    assert_eq!(entries(), 1);
}

#[test]
#[cfg_attr(windows, ignore = "its client is a shell script")]
fn an_unverified_answer_and_one_whose_code_changed_unseen_are_not_reused() {
    let desk = Desk::new("claude");
    for answer in ["It is a sum.", "shop/cart.py:2 and shop/cart.py:99"] {
        desk.replies(answer);
        assert!(!desk.is_cached(&[]) && !desk.is_cached(&[]));
    }
    desk.sandbox.write("rate.cfg", "5\n");
    desk.commit();
    desk.replies("rate.cfg:1");
    assert!(!desk.is_cached(&[]) && desk.is_cached(&[]));
    desk.git(&["update-index", "--assume-unchanged", "rate.cfg"]);
    desk.sandbox.write("rate.cfg", "6\n");
    assert!(!desk.is_cached(&[]));
}

#[test]
#[cfg_attr(windows, ignore = "its client is a shell script")]
fn a_version_is_remembered_until_the_program_changes() {
    let desk = Desk::new("claude");
    let (link, real) = (desk.bin.join("claude"), desk.sandbox.home.join("versions/9999.1.0"));
    desk.install(&real);
    std::fs::remove_file(&link).unwrap();
    symlink(&real, &link).unwrap();
    assert!(!desk.is_cached(&[]) && desk.is_cached(&[]));
    assert_eq!(std::fs::read_to_string(desk.sandbox.home.join("version-calls")).unwrap(), "\n");
    desk.set("version", "9999.2.0\n");
    desk.install(&real);
    assert!(!desk.is_cached(&[]));
}

#[test]
#[cfg_attr(windows, ignore = "its client is a shell script")]
fn the_cache_is_scrubbed_bounded_and_survives_damage() {
    let desk = Desk::new("claude");
    desk.replies(&format!("{ANSWER} with {TOKEN}"));
    desk.cctx(&["run", &format!("Is {TOKEN} in the total?")]).exits(0).hides(TOKEN);
    for (path, bytes) in desk.sandbox.files_in(&desk.sandbox.state) {
        assert!(!String::from_utf8_lossy(&bytes).contains(TOKEN), "{path:?}");
    }
    let stored = || desk.sandbox.files_in(&desk.sandbox.state.join("answers/v1")).into_keys();
    let old = stored().next().unwrap();
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&old.metadata().unwrap()) & 0o777, 0o600);
    let long_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(10 * 24 * 3600);
    std::fs::File::open(&old).unwrap().set_modified(long_ago).unwrap();
    assert!(!desk.is_cached(&[]));
    desk.cctx(&["cache", "status"]).shows("2 cached answers").shows(QUESTION);
    desk.cctx(&["cache", "prune"]).shows("removed 0 answers");
    desk.cctx(&["cache", "prune", "--max-age-days", "7"]).shows("removed 1 answer");
    let file = stored().next().unwrap();
    std::fs::write(&file, "{\"at\":").unwrap();
    assert!(!desk.is_cached(&[]) && desk.is_cached(&[]));
    std::fs::copy(fixture("stores/answer-v1.json"), &file).unwrap();
    desk.cctx(&["run", QUESTION]).shows("(claude-haiku-5-5): 1 citation checked; cached");
    desk.cctx(&["cache", "prune", "--max-size-mb", "0"]).shows("removed 1 answer");
    desk.set(".config/cctx/config.toml", "cache.max_total_mb = 0");
    assert!(!desk.is_cached(&[]) && stored().next().is_none());
}

#[test]
#[cfg_attr(windows, ignore = "its client is a shell script")]
fn a_client_that_cannot_answer_gets_a_clear_error_and_one_try() {
    let desk = Desk::new("claude");
    desk.cctx(&["run", QUESTION, "--harness", "codex"]).fails_with("`codex` is not on PATH");
    desk.cctx(&["run", QUESTION, "--harness", "windsurf"]).fails_with("no read-only way");
    desk.cctx(&["run", " "]).fails_with("the question is empty");
    desk.cctx(&["ask", &"a".repeat(20_000)]).fails_with("longer than 16 KB");
    Run::of(desk.command(&["run", QUESTION]).env("CCTX_HANDOFF", "1")).fails_with("handed off again");
    for (version, error) in [("1.0.128 (Claude Code)", "too old"), ("banana", "cannot tell the version")] {
        desk.set("version", version);
        desk.cctx(&["run", QUESTION]).fails_with(error);
    }
    assert_eq!(desk.calls("prompt").len(), 0);
    desk.set("version", "2.1.358");
    let failures = [
        ("echo \"error: unknown option '--tools'\" >&2; exit 1", "may be too old"),
        (
            r#"echo '{"type":"result","is_error":true,"result":"Not logged in"}'"#,
            "log in with `claude auth login`",
        ),
        (r#"echo '{"type":"result","subtype":"error_max_turns"}'"#, "failed: error_max_turns"),
        (r#"echo '{"type":"result","result":"cut'"#, "ended without an answer"),
        (r#"cat "$HOME/reply"; exit 3"#, "exit status: 3"),
        ("echo 'Loaded cached credentials. Your API key has no quota.' >&2; exit 1", "failed: Loaded"),
        ("kill -KILL $$", "SIGKILL"),
        (&format!("echo 'cannot use {TOKEN}' >&2; exit 1"), "failed: cannot use [REDACTED"),
    ];
    for (act, error) in failures {
        desk.set("act", act);
        desk.cctx(&["run", QUESTION]).fails_with(error).hides(TOKEN);
    }
    assert_eq!(desk.calls("prompt").len(), failures.len());
    std::fs::remove_file(desk.bin.join("claude")).unwrap();
    desk.cctx(&["ask", QUESTION]).fails_with("no client that can answer");
}

#[test]
#[cfg_attr(windows, ignore = "its client is a shell script")]
fn a_deadline_or_a_signal_ends_the_client_and_what_it_started() {
    let desk = Desk::new("claude");
    desk.set("act", r#"trap '' TERM; sleep 600 & echo $! > "$call/child"; wait"#);
    let children = || desk.calls("child").into_iter().filter(|id| id.ends_with('\n')).collect::<Vec<_>>();
    let mut running = desk.command(&["run", QUESTION]).stderr(std::process::Stdio::null()).spawn().unwrap();
    wait_until(|| children().len() == 1);
    Run::of(Command::new("sh").args(["-c", "kill -INT $0", &running.id().to_string()])).exits(0);
    assert_eq!(running.wait().unwrap().code(), Some(2));
    desk.cctx(&["run", QUESTION, "--timeout", "2"]).fails_with("timed out after 2.0s");
    for id in children() {
        wait_until_ended(&id);
    }
}

#[test]
#[cfg_attr(windows, ignore = "its client is a shell script")]
fn every_clients_reply_gives_its_last_message_and_disjoint_tokens() {
    let lines = |records: &[Value]| records.iter().map(|record| format!("{record}\n")).collect::<String>();
    let message =
        |text| json!({ "type": "item.completed", "item": { "type": "agent_message", "text": text } });
    let usage = json!({ "input_tokens": 130, "cached_input_tokens": 30, "output_tokens": 12 });
    let retry = json!({ "type": "error", "message": "Reconnecting" });
    let codex =
        [message("Looking."), retry, message(ANSWER), json!({ "type": "turn.completed", "usage": usage })];
    let tokens = json!({ "prompt": 130, "cached": 30, "candidates": 10, "thoughts": 2 });
    let gemini = json!({ "response": ANSWER, "stats": { "models": { "m": { "tokens": tokens } } } });
    let step = |text, reason| {
        let tokens =
            json!({ "total": 71, "input": 50, "output": 5, "reasoning": 1, "cache": { "read": 15 } });
        lines(&[
            json!({ "type": "step_start" }),
            json!({ "type": "text", "part": { "text": text } }),
            json!({ "type": "step_finish", "part": { "reason": reason, "tokens": tokens } }),
        ])
    };
    let usage = json!({ "inputTokens": 100, "cacheReadTokens": 30, "outputTokens": 12 });
    let cursor = json!({ "type": "result", "is_error": false, "result": ANSWER, "usage": usage });
    for (program, output, flags) in [
        ("codex", lines(&codex), "-s\nread-only\n"),
        ("gemini", format!("Loaded cached credentials.\n{gemini:#}"), "--approval-mode\ndefault\n"),
        ("opencode", step("Looking.", "tool-calls") + &step(ANSWER, "stop"), "--agent\ncctx-reader\n"),
        ("cursor-agent", cursor.to_string(), "--mode\nask\n"),
    ] {
        let desk = Desk::new(program);
        desk.prints(&output);
        let answer = desk.cctx(&["run", QUESTION, "--json"]).exits(0).json();
        assert_eq!(answer["answer"], ANSWER, "{program}");
        let usage =
            json!({ "input": 100, "cache_read": 30, "cache_write": 0, "output": 12, "cost_usd": null });
        assert_eq!(answer["usage"], usage, "{program}");
        assert!(desk.calls("arguments")[0].contains(flags), "{program}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "its client is a shell script")]
fn ask_runs_its_questions_side_by_side_and_shows_the_code() {
    let desk = Desk::new("claude");
    // No call answers before all three have begun.
    let act = r#"until [ "$(ls "$HOME/calls" | grep -c .)" -ge 3 ]; do sleep 0.05; done
        if grep -q '^Who fails' "$call/prompt"; then echo overloaded >&2; exit 1
        elif grep -q '^Who knows' "$call/prompt"; then echo '{"result": "NONE"}'
        else cat "$HOME/reply"; fi"#;
    desk.replies("Trust me.\nshop/cart.py:1-2\nshop/cart.py:2\nshop/gone.py:3");
    desk.set("act", act);
    let run = desk.cctx(&["ask", QUESTION, "Who fails?", "Who knows?", QUESTION]).exits(2);
    let expected = format!(
        "\n? {QUESTION}\nshop/cart.py:1-2 total\n1\tdef total(prices):\n2\t    return sum(prices)\n\
         shop/gone.py:3 [unverified: no such file]\n\n? Who fails?\nnot answered: Claude Code failed: overloaded\n\n\
         ? Who knows?\nthe model named no place\n"
    );
    assert_eq!(run.stdout.split_once('\n').unwrap().1, expected);
    assert!(desk.calls("arguments").iter().all(|arguments| arguments.contains("--model=haiku")));
    desk.cctx(&["ask", "Who knows?"]).exits(1);
    desk.replies("shop/cart.py:5-6");
    desk.cctx(&["ask", QUESTION]).exits(0);
    let again = desk.cctx(&["ask", QUESTION, "--json"]).exits(0).json();
    assert_eq!(
        (&again["cached"], &again["hits"][0]["text"]),
        (&json!(true), &json!("def empty():\n    return []\n"))
    );
    assert_eq!(desk.calls("prompt").len(), 5);
}

#[test]
#[cfg_attr(windows, ignore = "its client is a shell script")]
fn a_cut_answer_keeps_its_budget_and_says_what_is_missing() {
    let desk = Desk::new("claude");
    desk.sandbox.write("long.py", "é = 'a line of some length'\n".repeat(400));
    desk.replies(&"Über long.py:1-400 and gone.py:1. ".repeat(60));
    for (command, notice) in [("run", "bytes shown, all with --budget 0"), ("ask", "of 400 lines shown")] {
        let run = desk.cctx(&[command, QUESTION, "--budget", "700"]).exits(0);
        assert!(run.stdout.len() <= 700 && run.stdout.lines().next().unwrap().contains(notice), "{run:?}");
        assert_eq!(run.stdout.matches("gone.py:1").count(), run.stdout.matches("[unverified").count());
        let run = desk.cctx(&[command, QUESTION, "--budget", "700", "--json"]).exits(0);
        assert!(run.stdout.len() <= 700 && run.json()["truncated"] == true, "{run:?}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "its client is a shell script")]
fn a_baseline_runs_without_cctx_and_is_listed_by_usage() {
    let desk = Desk::new("claude");
    assert!(!desk.is_cached(&[]));
    let dearer = json!({ "result": "Unsure.", "total_cost_usd": 0.05, "modelUsage": { "m": { "inputTokens": 5000 } } });
    desk.set(
        "act",
        &format!(
            r#"if grep -q allowedTools "$call/arguments"; then cat "$HOME/reply"; else echo '{dearer}'; fi"#
        ),
    );
    desk.cctx(&["run", QUESTION, "--baseline"])
        .shows("without cctx: unverified, as it cites no lines; 5.0k tokens, $0.05");
    assert_eq!(desk.calls("prompt").iter().filter(|prompt| !prompt.contains("sum(prices)")).count(), 1);
    let report = desk.cctx(&["usage", "--json"]).json();
    let (handoffs, pair) = (&report["handoffs"], &report["handoffs"]["pairs"][0]);
    assert_eq!([&handoffs["runs"], &pair["with"]["tokens"], &pair["without"]["tokens"]], [3, 2000, 5000]);
    desk.cctx(&["usage"]).shows("the mean saving is 3,000 tokens and $0.03. An interval needs 5 pairs.");
    desk.set("act", r#"grep -q allowedTools "$call/arguments" && cat "$HOME/reply""#);
    desk.cctx(&["run", QUESTION, "--baseline"]).exits(0).shows(ANSWER).shows("no pair is recorded");
}

#[test]
#[cfg_attr(windows, ignore = "its client is a shell script")]
fn five_stored_pairs_give_an_interval() {
    let sandbox = Sandbox::new();
    let stored = std::fs::read(fixture("stores/handoffs-v1.jsonl")).unwrap();
    sandbox.write(sandbox.state.join("handoffs/v1/2026-12-01.jsonl"), stored);
    // The differences are 1000, 2000, 3000, 4000 and -500: a mean of 1900 and a standard error of 781.0.
    let saved =
        sandbox.cctx(&["usage", "--all", "--json"]).json()["handoffs"]["comparisons"][0]["saved_tokens"]
            .take();
    let rounded =
        [&saved["mean"], &saved["interval"][0], &saved["interval"][1]].map(|it| it.as_f64().unwrap().round());
    assert_eq!(rounded, [1900.0, -268.0, 4068.0]);
    sandbox
        .cctx(&["usage", "--all", "--html", "u.html"])
        .shows("2026-12-01 14:00 claude")
        .shows("-268 to 4,068");
    assert!(std::fs::read_to_string(sandbox.project.join("u.html")).unwrap().contains("-268 to 4,068"));
    sandbox.cctx(&["usage", "--since", "2026-12-01T11:00Z"]).shows("4 pairs").hides("95%");
}

#[test]
#[cfg_attr(windows, ignore = "its client is a shell script")]
fn answers_keep_their_fields() {
    let desk = Desk::new("claude");
    let mut sections = Vec::new();
    let mut promise = |command: &str| {
        let run = Run::of(desk.command(&["--json"]).args(command.split(' ')));
        let (mut lines, mut answer) =
            (vec![format!("$ {command}"), format!("exit {}", run.status)], run.json());
        describe(&answer.get_mut("handoffs").map(Value::take).unwrap_or(answer), "", false, &mut lines);
        sections.push(lines.join("\n") + "\n");
    };
    ["run total --baseline", "cache status", "cache prune", "usage"].into_iter().for_each(&mut promise);
    desk.replies("shop/cart.py:1-2 gone.py:1");
    ["run empty", "ask total"].into_iter().for_each(&mut promise);
    keeps_promises("json/handoff.txt", &sections.join("\n"));
}
