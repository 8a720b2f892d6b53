//! The file by which systemd or launchd starts the daemon at login. Turning it on is left to the user.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use quick_xml::escape::escape;

use super::file::SettingsFile;
use super::report::{Action, Change, Report};
use crate::env::Env;
use crate::error::{Context, Error, Result};
use crate::platform;
use crate::text::shell;

const UNIT: &str = "cctx.service";
const LABEL: &str = "cctx.daemon";
const ARGUMENTS: [&str; 3] = ["daemon", "run", "--stay"];
const OWNER_NOTE: &str = "Written by `cctx daemon install`. Remove this line to keep your own edits.";

#[derive(ValueEnum, Debug, Clone, Copy, PartialEq, Eq)]
pub enum Manager {
    Systemd,
    Launchd,
}

/// Without `manager`, for the one of this system.
pub fn install(env: &Env, manager: Option<Manager>) -> Result<Report> {
    let manager = chosen(manager)?;
    let own = platform::own_file().context(|| "cannot find this program's file")?;
    // A package manager's link outlives the version that it leads to.
    let is_this =
        |path: &PathBuf| path.is_absolute() && platform::canonical(path).is_ok_and(|real| real == own);
    let program = platform::find_program("cctx").filter(is_this).unwrap_or_else(|| own.clone());
    // The daemon must find the same state and settings as its callers.
    let folders = [
        ("CCTX_HOME", env.state.primary().map(Path::to_owned)),
        ("XDG_CONFIG_HOME", env.variables.path("XDG_CONFIG_HOME")),
    ];
    let mut variables = Vec::new();
    for (name, folder) in &folders {
        variables.extend(folder.as_deref().map(as_text).transpose()?.map(|folder| (*name, folder)));
    }
    let path = manager.file(env)?;
    let (content, step) = match manager {
        Manager::Systemd => (
            unit(as_text(&program)?, &variables)?,
            format!("systemctl --user daemon-reload && systemctl --user enable --now {UNIT}"),
        ),
        Manager::Launchd => (
            agent(as_text(&program)?, &variables),
            format!("launchctl bootstrap gui/$(id -u) {}", shell::quote(&path.to_string_lossy())),
        ),
    };
    let mut report = write(&path, Some(&content))?;
    report.steps.push(format!("to start it now and at each login, run `{step}`"));
    Ok(report)
}

pub fn uninstall(env: &Env, manager: Option<Manager>) -> Result<Report> {
    let manager = chosen(manager)?;
    let path = manager.file(env)?;
    let was_there = path.exists();
    let mut report = write(&path, None)?;
    report
        .steps
        .extend(was_there.then(|| "it runs until you log out; `cctx daemon stop` ends it now".to_owned()));
    // What `systemctl enable` made, which would now lead nowhere.
    let link = path.with_file_name("default.target.wants").join(UNIT);
    if link.is_symlink() {
        std::fs::remove_file(&link).context(|| format!("cannot remove {}", link.display()))?;
    }
    Ok(report)
}

fn chosen(manager: Option<Manager>) -> Result<Manager> {
    manager.or_else(|| Manager::from_str(platform::SERVICE_MANAGER?, false).ok()).ok_or_else(|| {
        Error::user("this system has neither systemd nor launchd")
            .hint("none is needed: the code tools start the daemon by themselves")
    })
}

impl Manager {
    fn file(self, env: &Env) -> Result<PathBuf> {
        let home =
            env.home.as_deref().ok_or_else(|| Error::user("there is no home folder").hint("set HOME"))?;
        let settings = env.variables.path("XDG_CONFIG_HOME").filter(|folder| folder.is_absolute());
        Ok(match self {
            Self::Systemd => settings.unwrap_or_else(|| home.join(".config")).join("systemd/user").join(UNIT),
            Self::Launchd => home.join(format!("Library/LaunchAgents/{LABEL}.plist")),
        })
    }
}

/// Without `content`, deletes the file.
fn write(path: &Path, content: Option<&str>) -> Result<Report> {
    let file = SettingsFile::open(path, None)?;
    if file.original.as_ref().is_some_and(|text| !text.contains(OWNER_NOTE)) {
        return Err(Error::user(format!("{} is your own, so it was left alone", path.display()))
            .hint("move it away, and run this again"));
    }
    let action = Action::between(file.original.as_deref(), content);
    if action != Action::Unchanged {
        file.write(content)?;
    }
    let mut report = Report::new(false);
    report.check = "cctx ping";
    let path = path.display().to_string();
    report.add(Ok(Change { path, action, pieces: vec!["daemon"], diff: String::new() }));
    Ok(report)
}

fn as_text(path: &Path) -> Result<&str> {
    path.to_str().filter(|text| !text.contains(char::is_control)).ok_or_else(|| unusable(path))
}

fn unusable(path: &Path) -> Error {
    Error::user(format!("a service's file cannot name {path:?}"))
        .hint("use a path without special characters")
}

fn unit(program: &str, variables: &[(&str, &str)]) -> Result<String> {
    // systemd refuses these in a program's path, however they are escaped.
    if program.contains(['"', '\'', '\\']) {
        return Err(unusable(Path::new(program)));
    }
    let quote =
        |text: &str| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"));
    let line = |(name, value): &(&str, &str)| format!("Environment={}\n", quote(&format!("{name}={value}")));
    let environment: String = variables.iter().map(line).collect();
    Ok(format!(
        "# {OWNER_NOTE}\n[Unit]\nDescription=cctx code index\n\n\
         [Service]\nExecStart={} {}\n{environment}Restart=on-failure\nRestartSec=5\n\n\
         [Install]\nWantedBy=default.target\n",
        quote(program),
        ARGUMENTS.join(" ")
    ))
}

fn agent(program: &str, variables: &[(&str, &str)]) -> String {
    let string = |text: &str| format!("<string>{}</string>", escape(text));
    let arguments: String = [program].into_iter().chain(ARGUMENTS).map(string).collect();
    let environment: String =
        variables.iter().map(|(name, value)| format!("<key>{name}</key>{}", string(value))).collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!-- {OWNER_NOTE} -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key><array>{arguments}</array>
  <key>EnvironmentVariables</key><dict>{environment}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
</dict>
</plist>
"#
    )
}
