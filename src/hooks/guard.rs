//! The hook before a tool runs: it refuses what the policy does, and otherwise says nothing.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::payload::Payload;
use crate::clients::{Client, Moment};
use crate::env::{self, Env};
use crate::error::Result;
use crate::policy::{HOOK_REFUSAL, Policy};
use crate::text::budget::clip;
use crate::text::json::items;
use crate::transcript::{Action, Call, Text};
use crate::variables::Variables;

/// The arguments by which tools that search, list or delete are given files.
const PATH_KEYS: [&str; 9] =
    ["path", "paths", "file_path", "filePath", "dir_path", "dirPath", "target_directory", "glob", "include"];
/// Claude Code's tool for watching a command's output. Transcripts do not count it as a shell.
const WATCHING_TOOL: &str = "Monitor";
/// The notice shares the hook's output with the resume block.
const MAX_NOTICE_BYTES: usize = 1200;

/// Why the call must not run, for the model.
pub fn refusal(payload: &Payload<'_>, root: Option<&Path>) -> Option<String> {
    let cwd = payload.cwd().map(Path::to_owned).or_else(|| std::env::current_dir().ok())?;
    // The agent may have left the project, or deleted the folder that it is in.
    let around = root.unwrap_or(&cwd).ancestors().find_map(|folder| env::enclosing_root(folder).ok());
    let mut roots: Vec<PathBuf> = around.into_iter().chain(Client::stated_root(Variables::Process)).collect();
    roots.dedup();
    let (root, error) =
        roots.iter().find_map(|root| Some((root, check(&Policy::load(root), payload, &cwd).err()?)))?;
    let reason = format!("{HOOK_REFUSAL}{}; {}.", error.message, error.hint.unwrap_or_default());
    Some(env::scrubber(Some(root)).text(&reason).into_owned())
}

fn check(policy: &Policy, payload: &Payload<'_>, cwd: &Path) -> Result<()> {
    let (tool, input) = payload.tool().unwrap_or_default();
    let arguments = input.as_str().map_or_else(|| input.to_string(), str::to_owned);
    let call = Call::new("", tool, Text::plain(&arguments));
    let start = cwd.join(call.folder().unwrap_or_default());
    // A client that has an event for each kind of tool names none.
    for action in if tool.is_empty() { payload.actions() } else { vec![call.action()] } {
        match action {
            Action::Shell { command } => policy.check_command(&command, &start)?,
            Action::Edit { paths } => paths.iter().try_for_each(|path| policy.check_path(path, cwd))?,
            Action::Read { path } => policy.check_path(&path, cwd)?,
            _ => {}
        }
    }
    if let Some(command) = input["command"].as_str().filter(|_| tool == WATCHING_TOOL) {
        policy.check_command(command, cwd)?;
    }
    let paths = PATH_KEYS.iter().flat_map(|key| items(&input[key]));
    let mut named = paths.filter_map(Value::as_str).filter(|path| !path.starts_with('!'));
    named.try_for_each(|path| policy.check_path(path, cwd))
}

/// At the start of a conversation: the rules that the user counts on and that do not hold.
pub fn unreadable_rules(env: &Env, payload: &Payload<'_>) -> Option<String> {
    if !matches!(payload.moment, Moment::Start | Moment::SystemPrompt) || payload.is_subagent() {
        return None;
    }
    let problems = Some(Policy::load(&env.root).problems).filter(|problems| !problems.is_empty())?;
    let list = env.scrubber.text(&problems.join("\n- ")).into_owned();
    Some(format!(
        "Part of the user's cctx policy cannot be read, which they may not know. Its other rules hold. `cctx doctor` lists all of these:\n- {}",
        clip(&list, MAX_NOTICE_BYTES)
    ))
}
