//! A throw-away home, state folder and project, and commands that can see nothing else.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const CCTX: &str = env!("CARGO_BIN_EXE_cctx");
pub const PCTX: &str = env!("CARGO_BIN_EXE_pctx");

/// What prints a file in the shell that `batch` is given.
pub const CAT: &str = if cfg!(windows) { "type" } else { "cat" };

/// Shaped like a GitHub token. It is in two parts so that no scanner takes it for one.
pub const TOKEN: &str = concat!("ghp_", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8");

/// A line for each of the numbers.
pub fn numbered(numbers: impl IntoIterator<Item = usize>, line: impl Fn(usize) -> String) -> String {
    numbers.into_iter().map(|number| line(number) + "\n").collect()
}

pub fn fixture(name: &str) -> PathBuf {
    std::path::absolute(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)).unwrap()
}

pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> std::io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    std::os::windows::fs::symlink_file(target, link)
}

/// Waits for what another process is about to do. The limit only keeps a broken test from hanging.
#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(120);
    while !holds() {
        assert!(std::time::Instant::now() < deadline, "it never happened");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

/// Waits until the process with this id has ended. One that nothing has collected yet counts as ended.
#[track_caller]
pub fn wait_until_ended(pid: &str) {
    let pid: u32 = pid.trim().parse().unwrap();
    wait_until(|| {
        let ps = Run::of(Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]));
        // A `ps` that refuses these flags prints no state either.
        assert_eq!(ps.stderr, "");
        matches!(ps.stdout.trim().chars().next(), None | Some('Z'))
    });
}

pub struct Sandbox {
    _folder: TempDir,
    pub home: PathBuf,
    pub state: PathBuf,
    pub project: PathBuf,
    pub temp: PathBuf,
}

impl Sandbox {
    /// Every path has a space and a non-ASCII letter, so that each test covers those too.
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("cctx é").tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        let base = PathBuf::from(base.to_str().unwrap().trim_start_matches(r"\\?\"));
        let [home, state, project, temp] = ["home", "state", "project", "tmp"].map(|name| base.join(name));
        for folder in [&home, &project.join(".git"), &temp] {
            std::fs::create_dir_all(folder).unwrap();
        }
        Self { _folder: folder, home, state, project, temp }
    }

    /// Writes a file of the project, or anywhere if `path` is absolute.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = std::path::absolute(self.project.join(path)).unwrap();
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// The content of every file under `folder`.
    pub fn files_in(&self, folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
        let content = |path: PathBuf| match std::fs::read(&path) {
            Ok(bytes) => BTreeMap::from([(path, bytes)]),
            Err(_) => self.files_in(&path),
        };
        paths.flat_map(content).collect()
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let ours = std::path::absolute(Path::new(CCTX).parent().unwrap()).unwrap();
        let path = std::env::join_paths([ours].into_iter().chain(std::env::split_paths(&inherited))).unwrap();
        command.env_clear().current_dir(&self.project).stdin(Stdio::null());
        command.env("PATH", path).env("HOME", &self.home).env("USERPROFILE", &self.home);
        command.env("CCTX_HOME", &self.state).env("TMPDIR", &self.temp).env("TZ", "UTC");
        command.env("CCTX_MANAGED_DIR", self.home.with_file_name("managed"));
        if cfg!(windows) {
            command.envs(std::env::var_os("SYSTEMROOT").map(|value| ("SYSTEMROOT", value)));
            command.env("TMP", &self.temp).env("TEMP", &self.temp).env("CCTX_SHELL", "cmd");
            command
                .env("APPDATA", self.home.join(".config"))
                .env("LOCALAPPDATA", self.home.join(".local/state"));
        }
        command
    }

    pub fn cctx(&self, args: &[&str]) -> Run {
        Run::of(self.command(CCTX).args(args))
    }

    /// Runs a code tool without the daemon.
    pub fn local(&self, args: &[&str]) -> Run {
        self.cctx(&[&["--backend", "local"], args].concat())
    }

    /// The same, with the arguments as a shell would split them.
    pub fn local_line(&self, line: &str) -> Run {
        self.local(&shlex::split(line).unwrap().iter().map(String::as_str).collect::<Vec<_>>())
    }

    pub fn pctx(&self, args: &[&str]) -> Run {
        Run::of(self.command(PCTX).args(args))
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if self.state.join("daemon").exists() {
            let _ = self.command(CCTX).args(["daemon", "stop"]).output();
        }
    }
}

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    pub fn with_input(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap().into()
        })
    }

    /// Asserts the exit status.
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard output holds `text`.
    #[track_caller]
    pub fn shows(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that neither stream holds `text`.
    #[track_caller]
    pub fn hides(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "{text:?} in {self:#?}");
        self
    }

    /// Asserts an error whose message holds `text`.
    #[track_caller]
    pub fn fails_with(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in {self:#?}");
        self.exits(2)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:#?}"))
    }
}

impl From<std::process::Output> for Run {
    fn from(output: std::process::Output) -> Self {
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}
