//! The daemon's life, and that nothing depends on it.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::Value;

use crate::sandbox::{CCTX, Run, Sandbox, fixture, wait_until};

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("src/a.py", "def needle():\n    return 1\n\nneedle()\n");
    sandbox
}

fn ping(sandbox: &Sandbox) -> Value {
    sandbox.cctx(&["ping", "--json"]).json()
}

#[track_caller]
fn segments(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries(sandbox.state.join("index")).flat_map(|store| entries(store.join("text-v2"))).collect()
}

/// A daemon in the foreground, so that the test sees it exit.
fn run_daemon(sandbox: &Sandbox) -> std::process::Child {
    let child = sandbox.command(CCTX).args(["daemon", "run"]).spawn().unwrap();
    wait_until(|| ping(sandbox)["running"] == true);
    child
}

#[test]
fn every_backend_gives_the_same_answer_cold_or_indexed() {
    let sandbox = project();
    (0..60).for_each(|n| drop(sandbox.write(format!("many/{n}.txt"), "common\n".repeat(50))));
    sandbox.write("blob", "\0");
    let commands: [&[&str]; 6] = [
        &["context", "needle"],
        &["grep", "common"],
        &["grep", "absent"],
        &["files", "a"],
        &["read", "src/a.py#needle"],
        &["read", "blob"],
    ];
    let answers = |backend: &str| {
        commands.map(|command| format!("{:?}", sandbox.cctx(&[command, &["--backend", backend]].concat())))
    };
    let cold = answers("local");
    sandbox.cctx(&["sync"]).shows("ready");
    for backend in ["shared", "auto", "local"] {
        assert_eq!(answers(backend), cold, "{backend}");
    }
}

#[test]
fn observing_starts_nothing_and_a_search_starts_everything() {
    let sandbox = project();
    sandbox.cctx(&["status"]).shows("cold");
    sandbox.cctx(&["workspaces"]).shows("0 workspaces");
    sandbox.cctx(&["grep", "needle", "--backend", "local"]).exits(0);
    sandbox.cctx(&["ping"]).exits(1);
    assert!(!sandbox.state.join("index").exists());
    sandbox.cctx(&["grep", "needle"]).shows("2 matches");
    wait_until(|| sandbox.cctx(&["status", "--json"]).json()["state"] == "ready");
    sandbox.cctx(&["workspaces"]).shows("loaded, indexed");
    let socket = fs::metadata(ping(&sandbox)["socket"].as_str().unwrap()).unwrap();
    assert!(!socket.is_dir());
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&socket) & 0o777, 0o600);
    sandbox.cctx(&["daemon", "stop"]).shows("stopped");
    sandbox.cctx(&["ping"]).exits(1);
}

#[test]
fn clients_that_race_share_one_daemon() {
    let sandbox = project();
    let start = || sandbox.command(CCTX).args(["daemon", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let racers: Vec<_> = (0..6).map(|_| start()).collect();
    let pids: Vec<Value> = racers
        .into_iter()
        .map(|racer| Run::from(racer.wait_with_output().unwrap()).json()["pid"].clone())
        .collect();
    assert_eq!(pids, vec![ping(&sandbox)["pid"].clone(); 6]);
}

#[test]
fn a_killed_daemon_is_replaced() {
    let sandbox = project();
    let mut daemon = run_daemon(&sandbox);
    daemon.kill().and_then(|()| daemon.wait()).unwrap();
    sandbox.cctx(&["grep", "needle", "--backend", "shared"]).shows("2 matches");
    assert_eq!(ping(&sandbox)["running"], true);
}

#[test]
fn a_daemon_that_dies_or_hangs_in_mid_query_costs_a_fallback() {
    let sandbox = project();
    let socket = PathBuf::from(sandbox.cctx(&["daemon", "--json"]).json()["socket"].as_str().unwrap());
    sandbox.cctx(&["daemon", "stop"]).exits(0);
    #[cfg(unix)]
    let listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    #[cfg(windows)]
    let (listener, _address) = {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        fs::write(&socket, [&listener.local_addr().unwrap().port().to_be_bytes()[..], &[0; 32]].concat())
            .unwrap();
        let address = fs::File::open(&socket).unwrap();
        address.lock_shared().unwrap();
        (listener, address)
    };
    std::thread::scope(|scope| {
        scope.spawn(|| BufReader::new(listener.accept().unwrap().0).read_line(&mut String::new()));
        sandbox.cctx(&["grep", "needle", "--backend", "shared"]).exits(0).shows("2 matches");
    });
    sandbox.cctx(&["grep", "needle"]).exits(0).shows("2 matches");
    assert!(!socket.exists(), "the daemon that hung is still asked");
}

#[test]
fn another_build_replaces_the_daemon() {
    let sandbox = project();
    let mut old = run_daemon(&sandbox);
    let other = sandbox.home.join("cctx.exe");
    if cfg!(windows) {
        fs::write(&other, fs::read(CCTX).unwrap()).unwrap();
    } else {
        // A copy made by this process could be held open by another test's child, and refuse to run.
        Run::of(sandbox.command("cp").arg(CCTX).arg(&other)).exits(0);
    }
    Run::of(sandbox.command(&other).args(["grep", "needle"])).shows("2 matches");
    assert!(old.wait().unwrap().success());
    assert_eq!(ping(&sandbox)["workspaces"], 1);
}

#[test]
fn the_daemon_exits_when_idle_or_when_its_state_is_gone() {
    let sandbox = project();
    let mut daemon = run_daemon(&sandbox);
    fs::remove_dir_all(&sandbox.state).unwrap();
    assert!(daemon.wait().unwrap().success());
    sandbox.write(sandbox.home.join(".config/cctx/config.toml"), "index.idle_minutes = 0.001");
    sandbox.cctx(&["daemon", "run"]).exits(0);
}

#[test]
fn a_daemon_that_stays_takes_over_and_outlives_its_workspaces() {
    let sandbox = project();
    let mut first = run_daemon(&sandbox);
    sandbox.write(sandbox.home.join(".config/cctx/config.toml"), "index.idle_minutes = 0.001");
    let mut second = sandbox.command(CCTX).args(["daemon", "run", "--stay"]).spawn().unwrap();
    assert!(first.wait().unwrap().success());
    wait_until(|| ping(&sandbox)["pid"] == second.id());
    sandbox.cctx(&["grep", "needle"]).exits(0);
    wait_until(|| ping(&sandbox)["workspaces"] == 0);
    assert_eq!(sandbox.cctx(&["daemon", "stop", "--json"]).json()["pid"], second.id());
    assert!(second.wait().unwrap().success());
}

#[test]
fn the_memory_ceiling_unloads_workspaces() {
    let sandbox = project();
    sandbox.write(sandbox.home.join(".config/cctx/config.toml"), "index.max_memory_mb = 0");
    sandbox.cctx(&["grep", "needle"]).exits(0);
    wait_until(|| ping(&sandbox)["workspaces"] == 0);
    sandbox.cctx(&["grep", "needle"]).shows("2 matches");
}

#[test]
fn a_state_folder_too_deep_for_a_socket_still_has_a_daemon() {
    let sandbox = project();
    let run = |args: &[&str]| {
        Run::of(sandbox.command(CCTX).env("CCTX_HOME", sandbox.state.join("deep".repeat(30))).args(args))
    };
    let answer = run(&["grep", "needle", "--backend", "shared"]);
    run(&["daemon", "stop"]).shows("stopped");
    answer.shows("2 matches");
}

#[test]
fn a_damaged_index_is_never_believed_and_is_rebuilt() {
    let sandbox = project();
    for damage in [|bytes: &mut Vec<u8>| bytes[60..].fill(0), |bytes: &mut Vec<u8>| bytes.clear()] {
        sandbox.cctx(&["sync"]).shows("ready");
        for segment in segments(&sandbox) {
            let mut bytes = fs::read(&segment).unwrap();
            damage(&mut bytes);
            // Windows lets no one shorten a file that is mapped.
            if fs::write(&segment, &bytes).is_err() {
                sandbox.cctx(&["daemon", "stop"]).exits(0);
                wait_until(|| fs::write(&segment, &bytes).is_ok());
            }
        }
        sandbox.cctx(&["grep", "needle"]).shows("2 matches");
        wait_until(|| sandbox.cctx(&["status", "--json"]).json()["state"] == "ready");
    }
}

#[test]
fn sync_finds_a_write_that_raised_no_event() {
    let sandbox = project();
    let outside = sandbox.home.join("link");
    fs::hard_link(sandbox.project.join("src/a.py"), &outside).unwrap();
    sandbox.cctx(&["sync"]).exits(0);
    fs::write(outside, "quietly").unwrap();
    sandbox.cctx(&["sync"]).exits(0);
    sandbox.cctx(&["grep", "quietly"]).exits(0);
}

#[test]
fn a_registration_takes_effect_in_a_running_daemon() {
    let sandbox = project();
    sandbox.write(".github/ci.yml", "needle");
    sandbox.cctx(&["grep", "needle"]).hides("ci.yml");
    sandbox
        .cctx(&["register", "--include", ".github", "--exclude", "*.py"])
        .shows("with .github; without *.py");
    sandbox.cctx(&["grep", "needle"]).shows("ci.yml").hides("a.py");
    sandbox.cctx(&["read", "src/a.py"]).fails_with("excluded");
    sandbox.cctx(&["register", "--remove"]).exits(0);
    sandbox.cctx(&["grep", "needle"]).shows("a.py").hides("ci.yml");
    sandbox.cctx(&["register", "--exclude", "a[b"]).fails_with("unclosed");
}

#[test]
fn the_registry_is_versioned_and_a_damaged_one_is_set_aside() {
    let sandbox = project();
    let file = sandbox.write(
        sandbox.state.join("registry/roots.json"),
        fs::read(fixture("stores/registry-v1.json")).unwrap(),
    );
    sandbox.cctx(&["workspaces"]).shows("/srv/library: registered, missing, with .github, without *.min.js");
    fs::write(&file, r#"{"version":2}"#).unwrap();
    sandbox.cctx(&["register"]).fails_with("newer cctx");
    fs::write(&file, "{").unwrap();
    sandbox.cctx(&["grep", "needle"]).fails_with("is damaged");
    sandbox.cctx(&["register"]).exits(0);
    let kept = fs::read_dir(file.parent().unwrap())
        .unwrap()
        .flatten()
        .filter(|entry| fs::read(entry.path()).unwrap() == b"{");
    assert_eq!(kept.count(), 1);
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn a_suspended_daemon_is_replaced_and_exits_when_it_wakes() {
    let sandbox = project();
    let mut old = run_daemon(&sandbox);
    let pid = old.id().to_string();
    let signal =
        |name: &str| Run::of(sandbox.command("sh").args(["-c", r#"kill -"$0" "$1""#, name, &pid])).exits(0);
    signal("STOP");
    let answers = [(); 2].map(|()| sandbox.cctx(&["grep", "needle"]));
    let running = ping(&sandbox);
    signal("CONT");
    assert!(old.wait().unwrap().success());
    assert!(answers.iter().all(|answer| answer.stdout.contains("2 matches")), "{answers:?}");
    assert!(running["running"] == true && running["pid"] != old.id(), "{running}");
    assert_eq!(ping(&sandbox)["pid"], running["pid"]);
}

#[test]
fn status_names_what_stopped_the_background_indexing() {
    let sandbox = project();
    sandbox.write(sandbox.state.join("index"), "a file where the folder belongs");
    sandbox.cctx(&["grep", "needle"]).shows("2 matches");
    wait_until(|| sandbox.cctx(&["status"]).stdout.contains("cannot build the text index: cannot create"));
    fs::remove_file(sandbox.state.join("index")).unwrap();
    sandbox.cctx(&["sync"]).shows("ready").hides("cannot");
}
