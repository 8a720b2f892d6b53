//! `lsp`, against a scripted server. `.ci/language-servers` runs the real ones.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::sandbox::{CCTX, Run, Sandbox, fixture, symlink, wait_until, wait_until_ended};

const SHELF: &str = "class Shelf:\n    def lend(self): pass\nclass Desk:\n    def lend(self): pass\n";
/// The columns of the last `lend` differ in bytes, letters and UTF-16 units.
const APP: &str = "def run(a, b, c):\n    a.lend()\n    b.lend()\n    '😀é'; c.lend()\n    borrow()\n";

pub struct Project {
    pub sandbox: Sandbox,
    bin: PathBuf,
}

impl Project {
    pub fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("shelf.py", SHELF);
        sandbox.write("app.py", APP);
        let project = Self { bin: sandbox.home.join("bin"), sandbox };
        project.install("pyright-langserver");
        let place = |path: &str, line: u32, character: u32| {
            let uri = url::Url::from_file_path(project.sandbox.project.join(path)).unwrap();
            json!({ "uri": uri.as_str(), "range": { "start": { "line": line, "character": character } } })
        };
        let (shelf, desk) = (place("shelf.py", 1, 8), place("shelf.py", 3, 8));
        let link = json!({ "targetUri": desk["uri"], "targetSelectionRange": desk["range"] });
        let outside = place("/elsewhere/library.py", 9, 8);
        project.tell("answers", &format!("1:6 [{shelf}]\n2:6 [{link}]\n3:13 {outside}\n4:4 {shelf}\n"));
        project
    }

    fn install(&self, program: &str) {
        std::fs::create_dir_all(&self.bin).unwrap();
        symlink(fixture("lsp/server.sh"), self.bin.join(program)).unwrap();
    }

    fn tell(&self, name: &str, text: &str) {
        self.sandbox.write(self.bin.join(name), text);
    }

    pub fn command(&self) -> Command {
        let mut command = self.sandbox.command(CCTX);
        command.env("PATH", &self.bin);
        command
    }

    fn run(&self, line: &str) -> Run {
        Run::of(self.command().args(line.split(' ')))
    }

    fn callers(&self) -> Run {
        self.run("graph callers Shelf.lend --backend local")
    }

    /// The server and the process that it started.
    fn wait_until_gone(&self) {
        for pid in std::fs::read_to_string(self.bin.join("pids")).unwrap().split_whitespace() {
            wait_until_ended(pid);
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "its server is a shell script")]
fn a_servers_edges_are_resolved_until_their_file_changes() {
    let project = Project::new();
    project.run("graph callers Shelf.lend").shows("3 calls: 0 resolved, 3 name-only");
    assert!(!project.bin.join("pids").exists());
    project
        .run("lsp enrich")
        .exits(0)
        .shows("4 uses in 2 of 2 files: 3 newly resolved, 1 ruled out, 0 unanswered");
    project.wait_until_gone();
    project.run("graph callers Shelf.lend").shows("2 calls, resolved").shows("a.lend()").shows("borrow()");
    project.run("graph callees run").shows("3 -> shelf.py:4 Desk: def lend");
    project.sandbox.write("app.py", APP);
    project.sandbox.write("shelf.py", format!("import os\n\n{SHELF}"));
    project.callers().shows("2 calls, resolved");
    project.run("lsp sources").shows("1 of 2 files enriched");
    project.sandbox.write("app.py", format!("{APP}# Changed.\n"));
    project.callers().shows("3 calls: 0 resolved, 3 name-only");
}

#[test]
#[cfg_attr(windows, ignore = "its server is a shell script")]
fn a_verdict_lapses_when_another_file_changes_what_the_name_means() {
    let project = Project::new();
    project.sandbox.write("app.py", "from make import thing\nthing.lend()\n");
    project.sandbox.write("make.py", "thing = globals()['x']\n");
    project.run("lsp enrich").exits(0);
    project.callers().shows("1 call, resolved");
    project.sandbox.write("make.py", "from shelf import Desk\nthing = Desk()\n");
    project.callers().shows("0 calls");
}

#[test]
#[cfg_attr(windows, ignore = "its server is a shell script")]
fn a_dependencys_method_does_not_rule_out_one_that_may_override_it() {
    let project = Project::new();
    project.sandbox.write("shelf.py", SHELF.replace("Shelf:", "Shelf(library.Lender):"));
    project.run("lsp enrich").exits(0);
    project.callers().shows("3 calls: 2 resolved, 1 name-only").shows("c.lend()");
}

#[test]
#[cfg_attr(windows, ignore = "its server is a shell script")]
fn it_waits_until_the_server_has_loaded() {
    for manner in ["loading", "silent"] {
        let project = Project::new();
        project.tell(manner, "");
        project.run("lsp enrich").exits(0).shows("3 newly resolved, 1 ruled out, 0 unanswered");
    }
}

#[test]
#[cfg_attr(windows, ignore = "its server is a shell script")]
fn the_deadline_keeps_what_was_answered_and_leaves_no_process() {
    let project = Project::new();
    project.sandbox.write("later.py", "def run(a):\n    a.lend()\n");
    project.tell("hang", "later.py");
    project.run("lsp enrich --timeout 6").exits(1).shows("in 1 of 3 files").shows("had not finished after 6");
    project.wait_until_gone();
    project.callers().shows("3 calls: 2 resolved, 1 name-only");
    project.run("lsp sources").shows("1 of 3 files enriched; the last run stopped");
    project.tell("hang", "app.py");
    project.run("lsp enrich --timeout 6").exits(1).shows("in 2 of 3 files");
    project.callers().shows("3 calls, resolved");
}

#[test]
#[cfg_attr(windows, ignore = "its server is a shell script")]
fn an_interrupted_run_ends_its_server_and_holds_off_a_second_run() {
    let project = Project::new();
    project.tell("hang", "app.py");
    let mut first = project.command().args(["lsp", "enrich"]).stdout(Stdio::null()).spawn().unwrap();
    wait_until(|| project.bin.join("hung").exists());
    project.run("lsp sources").shows("`lsp enrich` is running");
    project.run("lsp enrich").fails_with("another `lsp enrich`");
    project.run("lsp enrich --background").fails_with("another `lsp enrich`");
    Run::of(Command::new("kill").arg(first.id().to_string())).exits(0);
    assert_eq!(first.wait().unwrap().code(), Some(143));
    project.wait_until_gone();
}

#[test]
#[cfg_attr(windows, ignore = "its server is a shell script")]
fn a_run_in_the_background_gives_the_same_edges() {
    let project = Project::new();
    project.run("lsp enrich --background").exits(0).shows("enriching as pid");
    wait_until(|| project.run("lsp sources --json").json()["running"] == false);
    project.callers().shows("2 calls, resolved");
}

#[test]
#[cfg_attr(windows, ignore = "its server is a shell script")]
fn what_is_missing_or_broken_is_named() {
    let project = Project::new();
    project.run("lsp enrich --language pyhton").fails_with("python");
    project.run("lsp enrich --language go").fails_with("no file in go");
    project.sandbox.write("main.rs", "fn main() {}\n");
    project.install("rust-analyzer");
    project.tell("crash", "error: cannot fetch https://me:hunter2hunter2@example.com/x\n  at main\n");
    project.run("lsp sources").shows("rust: rust-analyzer is not installed (rustup component add");
    project.run("lsp enrich --language rust").fails_with("not installed: rust-analyzer");
    project.run("lsp enrich").fails_with("it ended early: error: cannot fetch").hides("hunter2");
}

#[test]
#[cfg_attr(windows, ignore = "its server is a shell script")]
fn a_stored_record_still_opens_and_a_damaged_one_is_ignored() {
    let project = Project::new();
    project.run("lsp enrich").exits(0);
    let stored = project.sandbox.files_in(&project.sandbox.state);
    let records = stored.keys().filter(|file| file.parent().unwrap().ends_with("lsp-v1"));
    let records: Vec<_> = records.filter(|file| !file.ends_with("run.lock")).collect();
    records.iter().for_each(|file| std::fs::write(file, "{\"stamp\":").unwrap());
    project.callers().shows("3 calls: 0 resolved");
    for (file, bytes) in project.sandbox.files_in(&fixture("stores/lsp-v1")) {
        std::fs::write(records[0].with_file_name(file.file_name().unwrap()), bytes).unwrap();
    }
    project.callers().shows("2 calls, resolved");
}
