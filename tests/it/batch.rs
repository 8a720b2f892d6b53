use std::process::Stdio;
use std::time::Duration;

use crate::sandbox::{CAT, PCTX, Run, Sandbox, wait_until, wait_until_ended};

fn child_id(sandbox: &Sandbox) -> String {
    std::fs::read_to_string(sandbox.project.join("pid")).unwrap()
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn the_first_failing_status_is_passed_on_and_all_commands_run() {
    let sandbox = Sandbox::new();
    let run = sandbox.pctx(&["batch", "-c", "echo one", "-c", "echo 0 failures >&2; exit 3", "-c", "exit 4"]);
    run.exits(3)
        .shows("1 passed, 2 failed\n")
        .shows("@s1\none\n")
        .shows("exit 3 in ")
        .shows("@s2\n0 failures\n");
    sandbox.pctx(&["batch", "kill -SEGV $$"]).exits(139).shows("SIGSEGV");
    sandbox.pctx(&["batch", "--", "no-such-program"]).exits(127).shows("cannot run no-such-program");
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_command_reaches_the_shell_untouched_and_arguments_reach_no_shell() {
    let sandbox = Sandbox::new();
    sandbox.pctx(&["batch", "cat <<'END'\n$HOME stays\nEND"]).exits(0).shows("\n$HOME stays\n");
    sandbox.pctx(&["batch", "--", "echo", "a; exit 9", "--json"]).exits(0).shows("\na; exit 9 --json\n");
    sandbox.pctx(&["batch", "cargo", "test"]).fails_with("pctx batch 'cargo test'");
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_timeout_ends_the_group_and_shows_what_came() {
    let sandbox = Sandbox::new();
    let stubborn = "trap '' TERM; sleep 300 & echo $! > pid; printf 'half a line'; wait";
    sandbox.pctx(&["batch", "--timeout", "1.5", stubborn]).exits(124).shows("timed out").shows("half a line");
    wait_until_ended(&child_id(&sandbox));
    sandbox.pctx(&["log", "@latest"]).shows("half a line");
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_child_that_holds_the_pipe_does_not_hold_the_answer() {
    let sandbox = Sandbox::new();
    sandbox
        .pctx(&["batch", "sleep 300 & echo $! > pid; echo started"])
        .exits(0)
        .shows("background process")
        .shows("started");
    wait_until_ended(&child_id(&sandbox));
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn an_interrupt_is_reported_and_what_came_is_kept() {
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let sandbox = Sandbox::new();
        let commands = [
            "batch",
            "-c",
            "echo so far; sleep 300 & echo $! > next; mv next pid; wait",
            "-c",
            "touch later",
        ];
        let batch = sandbox.command(PCTX).args(commands).stdout(Stdio::piped()).spawn().unwrap();
        wait_until(|| sandbox.project.join("pid").exists());
        Run::of(sandbox.command("sh").args(["-c", &format!("kill -{signal} {}", batch.id())])).exits(0);
        Run::from(batch.wait_with_output().unwrap()).exits(status).shows("so far").shows("skipped");
        wait_until_ended(&child_id(&sandbox));
        sandbox.pctx(&["log", "@s1"]).shows("so far");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_second_run_says_what_changed() {
    let sandbox = Sandbox::new();
    let run = |results: &str, status: i32| {
        sandbox.write("results", results);
        sandbox.pctx(&["batch", "cat results; ! grep -qi 'failed\\|error' results"]).exits(status)
    };
    run("test a ... FAILED\ntest b ... FAILED\n", 1).hides("since");
    run("test b ... FAILED\ntest c ... FAILED\n", 1)
        .shows("since @s1: 1 newly failing (c), 1 fixed (a), 1 still failing (b)");
    run("error: no module x\n", 1).shows("2 not reached (b, c)").hides("fixed");
    run("all good\n", 0).shows("1 fixed");
}

#[test]
fn tests_are_counted_by_name_and_one_that_never_ran_is_not_fixed() {
    let sandbox = Sandbox::new();
    let run = |results: &str| {
        sandbox.write("results", results);
        sandbox.pctx(&["batch", &format!("{CAT} results")]).exits(0)
    };
    let failures = "=== FAILURES ===\n___ test_a ___\nE   assert 1 == 2\nE    +  where 1 = f()\n___ test_b ___\nE   KeyError: 3\n";
    run("=== 9 passed in 0.1s ===\n");
    run(&format!("{failures}=== 2 failed, 7 passed in 0.1s ===\n"))
        .shows("2 newly failing (test_a, test_b)\n");
    run("=== FAILURES ===\n___ test_a ___\nE   assert 5 == 2\n!!! stopping after 1 failures !!!\n=== 1 failed in 0.1s ===\n")
        .shows("1 not reached (test_b), 1 still failing (test_a)");
    run("=== 9 passed in 0.1s ===\n").shows("1 fixed (test_a)");
}

#[test]
fn after_a_broken_run_only_a_new_failure_is_new_and_it_comes_first() {
    let sandbox = Sandbox::new();
    let run = |failed: &[&str], tally: &str| {
        let reports: String =
            failed.iter().map(|name| format!("___ {name} ___\nE   KeyError: {}\n", &name[5..])).collect();
        sandbox.write(
            "results",
            format!("{}=== FAILURES ===\n{reports}=== {tally} in 0.1s ===\n", ".\n".repeat(3000)),
        );
        sandbox.pctx(&["batch", &format!("{CAT} results")]).exits(0)
    };
    run(&["test_old"], "1 failed");
    run(&["ERROR collecting a.py"], "1 error").shows("1 not reached (test_old)");
    let digest = run(&["test_old", "test_new"], "2 failed")
        .shows("since @s1: 1 newly failing (test_new), 1 still")
        .stdout;
    assert!(digest.find("KeyError: new").unwrap() < digest.find("KeyError: old").unwrap(), "{digest}");
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn each_command_s_shape_is_named_and_can_be_chosen() {
    let sandbox = Sandbox::new();
    sandbox.write("a.py", "def check(x):\n    raise ValueError('failed')\n\n".repeat(200));
    let json = sandbox.pctx(&["batch", "--json", "-c", "cat a.py", "-c", "echo done"]).exits(0).json();
    assert_eq!([&json["commands"][0]["shape"], &json["commands"][1]["shape"]], ["source", "run"]);
    sandbox.pctx(&["batch", "cat a.py", "--shape", "diff"]).exits(0).shows("cannot be read as a diff");
}

#[test]
fn a_flag_that_was_meant_otherwise_gets_the_form_that_works() {
    let sandbox = Sandbox::new();
    sandbox.pctx(&["batch", "pytest", "-q"]).fails_with("pctx batch 'pytest -q'");
    sandbox.pctx(&["batch", "ls", "-la"]).fails_with("pctx batch 'ls -la'");
    sandbox.write("a.log", "18:04:00 a\n18:05:00 b\n");
    sandbox.pctx(&["log", "a.log", "--since", "18:05"]).fails_with("--from 18:05");
    sandbox.pctx(&["log", "a.log", "--from", "18:05"]).exits(0).shows("18:05:00 b").hides("18:04");
    sandbox.pctx(&["log", "a.log", "--from", "19:00"]).exits(1).shows("no match");
}

#[test]
fn a_plan_skips_and_names_what_a_failure_blocks() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.json", r#"{"ship": {"cmd": "mkdir shipped", "needs": "test"}, "test": {"cmd": "exit 0", "needs": "build"}, "build": "exit 5", "lint": "exit 0"}"#);
    sandbox
        .pctx(&["batch", "--plan", "plan.json"])
        .exits(5)
        .shows("$ ship: skipped, it needs test")
        .shows("$ lint: exit 0");
    assert!(!sandbox.project.join("shipped").exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn jobs_run_at_once() {
    let meet = |mine: &str, other: &str| format!("touch {mine}; until [ -e {other} ]; do sleep 0.01; done");
    Sandbox::new()
        .pctx(&["batch", "--jobs", "2", "--timeout", "60", "-c", &meet("a", "b"), "-c", &meet("b", "a")])
        .exits(0);
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn a_failure_is_seen_among_many_noisy_commands() {
    let sandbox = Sandbox::new();
    let mut args = vec!["batch"];
    (0..90).for_each(|_| args.extend(["-c", "seq 300"]));
    args.extend(["-c", "seq 3000; echo 'error: the disk is gone'; seq 3000; exit 1"]);
    let run = sandbox
        .pctx(&args)
        .exits(1)
        .shows("90 passed, 1 failed; ")
        .shows("error: the disk is gone")
        .hides("[cut");
    assert!(run.stdout.len() <= 4096);
    let json = sandbox.pctx(&[&args[..], &["--json"]].concat()).shows("error: the disk is gone").json();
    assert_eq!((&json["status"], &json["truncated"]), (&1.into(), &true.into()));
}

#[test]
fn a_failure_shows_evidence_though_no_query_matches() {
    Sandbox::new()
        .pctx(&["batch", "echo cannot import cart&& exit 2", "-q", "zebra"])
        .exits(2)
        .shows("cannot import cart");
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn scripts_run_by_flag_shebang_or_extension() {
    let sandbox = Sandbox::new();
    sandbox.write("by name.sh", "echo $((6 * 7))");
    sandbox.write("by-shebang.py", "#!/usr/bin/env bash\necho $((6 * 7))");
    for args in [["--lang=bash", "echo $((6 * 7))"], ["--file", "by name.sh"], ["--file", "by-shebang.py"]] {
        sandbox.pctx(&[&["batch"], &args[..]].concat()).exits(0).shows("\n42\n");
    }
    let without_tools =
        Run::of(sandbox.command(PCTX).env("PATH", &sandbox.temp).args(["batch", "--lang", "kotlin", "1"]));
    without_tools.fails_with("put kotlinc and java on PATH");
    sandbox.pctx(&["batch", "--lang", "pyton", "1"]).fails_with("nearest languages: python");
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn endless_output_keeps_its_head_and_tail_within_the_cap() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.home.join(".config/cctx/config.toml"), "spool.max_file_mb = 1");
    let command = "echo first; yes \"$(printf %0200d 0)\" | head -n 20000; echo last";
    sandbox
        .pctx(&["batch", command])
        .exits(0)
        .shows("in the middle were not kept")
        .shows("first\n")
        .shows("last\n");
    assert!(sandbox.state.join("spools/v1/s1.txt").metadata().unwrap().len() < 1_001_000);
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn spools_leave_by_age_and_by_size() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.home.join(".config/cctx/config.toml"), "spool.max_total_mb = 1");
    sandbox.pctx(&["batch", "echo old"]).exits(0);
    let old = std::fs::File::open(sandbox.state.join("spools/v1/s1.txt")).unwrap();
    old.set_modified(std::time::SystemTime::now() - Duration::from_secs(8 * 24 * 3600)).unwrap();
    let large = "yes \"$(printf %0200d 0)\" | head -n 3000";
    sandbox.pctx(&["batch", large]).exits(0);
    sandbox.pctx(&["log", "@s1"]).fails_with("@s1 has expired");
    sandbox.pctx(&["batch", large]).exits(0);
    sandbox.pctx(&["log", "--list"]).shows("1 spool in this project\n@s3 ");
}
