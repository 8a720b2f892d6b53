use std::path::Path;

use crate::sandbox::{PCTX, Run, Sandbox, TOKEN, fixture};

fn long_log(mark: &str) -> String {
    (1..=3000).map(|n| format!("{mark} line {n}\n")).collect()
}

fn stored_text(folder: &Path) -> String {
    let read = |entry: std::io::Result<std::fs::DirEntry>| {
        let path = entry.unwrap().path();
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o077, 0, "{path:?}");
        if path.is_dir() { stored_text(&path) } else { std::fs::read_to_string(path).unwrap() }
    };
    folder.read_dir().unwrap().map(read).collect()
}

#[test]
fn piped_input_is_kept_only_if_some_is_left_out() {
    let sandbox = Sandbox::new();
    assert_eq!(Run::with_input(sandbox.command(PCTX).arg("log"), "short\n").stdout, "short\n");
    Run::with_input(sandbox.command(PCTX).arg("log"), long_log("a")).shows("more: pctx log @s1 ");
    sandbox.cctx(&["probe", "log", "@s1", "--lines", "1500"]).exits(0).shows("[line 1500]\na line 1500\n");
    assert_eq!(sandbox.pctx(&["--budget", "0", "log", "@latest"]).stdout, long_log("a"));
    sandbox.pctx(&["log", "@s1", "zebra"]).exits(1).shows("no match");
    sandbox.pctx(&["log", "@s2"]).fails_with("there is no spool @s2");
}

#[test]
fn piped_json_is_kept_even_when_the_question_was_wrong() {
    let sandbox = Sandbox::new();
    let asked =
        Run::with_input(sandbox.command(PCTX).args(["json", "--count-by", "stat"]), r#"[{"state": "open"}]"#);
    asked.fails_with("nearest fields: state; the input is kept as @s1");
    assert_eq!(
        sandbox.pctx(&["json", "@s1", "--count-by", "state", "--json"]).json()["counts"][0]["value"],
        "open"
    );
}

#[test]
fn parallel_agents_each_get_their_own_handle_and_latest() {
    let sandbox = Sandbox::new();
    let agent = |name: String| {
        let as_agent = |args: &[&str]| {
            let mut command = sandbox.command(PCTX);
            command.env("CLAUDE_CODE_SESSION_ID", &name).args(args);
            command
        };
        Run::with_input(&mut as_agent(&["log"]), long_log(&name)).exits(0);
        Run::of(&mut as_agent(&["log", "@latest", "--tail", "1"])).shows(&format!("\n{name} line 3000"));
    };
    std::thread::scope(|scope| (0..8).for_each(|n| drop(scope.spawn(move || agent(format!("agent{n}"))))));
    assert_eq!(sandbox.pctx(&["log", "--list", "--json"]).json()["total"], 8);
}

#[test]
fn secrets_reach_neither_the_screen_nor_the_disk() {
    let sandbox = Sandbox::new();
    sandbox.write(".cctx.toml", "scrub.patterns = ['acme-[0-9]+']");
    sandbox
        .pctx(&["batch", "-c", &format!("echo {TOKEN} acme-4471"), "-c", "true"])
        .hides(TOKEN)
        .hides("4471");
    let json = r#"{"pin": 1, "password": 90210417, "env": [{"name": "DB_SECRET", "value": "plain words"}]}"#;
    let filtered =
        Run::with_input(sandbox.command(PCTX).args(["json", "--jq", ".password"]), json).hides("90210417");
    assert!(filtered.stderr.contains("masked"), "{filtered:?}");
    let stored = stored_text(&sandbox.state);
    assert!(
        stored.contains("DB_SECRET")
            && ![TOKEN, "acme-4471", "90210417", "plain words"].iter().any(|secret| stored.contains(secret))
    );
}

#[test]
fn a_state_folder_that_cannot_be_written_falls_back_and_is_read_later() {
    let sandbox = Sandbox::new();
    sandbox.write(&sandbox.state, "a file where the folder should be");
    Run::with_input(sandbox.command(PCTX).arg("log"), long_log("sandboxed")).shows("@s1");
    std::fs::remove_file(&sandbox.state).unwrap();
    Run::with_input(sandbox.command(PCTX).arg("log"), long_log("free")).shows("@s2");
    sandbox.pctx(&["log", "@s1", "--tail", "1"]).shows("sandboxed line 3000");
}

#[test]
fn spools_of_version_1_open() {
    let sandbox = Sandbox::new();
    for name in ["s7.txt", "s7.json"] {
        sandbox.write(
            sandbox.state.join("spools/v1").join(name),
            std::fs::read(fixture("stores/spools-v1").join(name)).unwrap(),
        );
    }
    sandbox.pctx(&["log", "@s7"]).exits(0).shows("error: the cart is empty");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux can do this")]
fn a_closed_pipe_ends_quietly_and_a_full_disk_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", long_log("a").repeat(9));
    let shell = |line: &str| Run::of(sandbox.command("bash").args(["-o", "pipefail", "-c", line]));
    assert_eq!(shell("pctx log a.log --budget 0 | head -n 1").exits(0).stderr, "");
    shell("pctx log a.log > /dev/full").fails_with("free some disk space");
}
