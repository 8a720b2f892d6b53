//! `cctx hook`.

use std::ffi::OsString;

use clap::Args;

use super::options::Options;
use crate::answer::Output;
use crate::hooks::{self, Invocation};
use crate::install;

#[derive(Args)]
#[command(after_help = "Example:\n  cctx hook claude < payload.json")]
pub struct HookArgs {
    /// claude, codex, gemini, opencode, copilot, cursor, vscode, windsurf or grok
    client: String,
    /// The client's name for the event, where the payload does not hold it
    event: Option<String>,
    /// Fold large reads and digest long checks; `cctx install --lean` adds this
    #[arg(long)]
    lean: bool,
    /// Carry the instructions, and give way to the hooks of `cctx install`; the plugin adds this
    #[arg(long)]
    plugin: bool,
}

pub fn run(args: HookArgs, options: &Options) -> Output {
    hooks::run(&Invocation {
        client: args.client,
        event: args.event,
        root: options.root.clone(),
        is_lean: args.lean,
        is_plugin: args.plugin,
    });
    Output::default()
}

/// Runs a hook without the parser, which would cost each call time and turn a wrong word into exit status
/// 2, on which clients block the agent. Tells whether `arguments` were a hook's.
pub fn run_directly(arguments: impl Iterator<Item = OsString>) -> bool {
    let words: Vec<String> = arguments.map(|word| word.to_string_lossy().into_owned()).collect();
    let [command, rest @ ..] = &words[..] else { return false };
    let needs_parser = |word: &String| matches!(word.as_str(), "-h" | "--help") || word.starts_with("--root");
    if command != "hook" || rest.iter().any(needs_parser) {
        return false;
    }
    let has = |flag: &str| rest.iter().any(|word| word == flag);
    // PowerShell passes on a redirection that is meant for other shells, and all that follows it.
    let ours = rest.iter().take_while(|word| !word.contains('>'));
    let mut names = ours.filter(|word| !word.starts_with('-')).cloned();
    hooks::run(&Invocation {
        client: names.next().unwrap_or_default(),
        event: names.next(),
        root: None,
        is_lean: has(install::LEAN_FLAG),
        is_plugin: has(install::plugin::FLAG),
    });
    true
}
