//! The one reader of shell command lines, and the one quoter.
//!
//! It reads POSIX shell and the usual Bash forms in a single pass, runs nothing and expands nothing.
//! Quoted text, comments and the bodies of heredocs are never taken for commands.

mod command;
mod launchers;
mod parser;
mod quoting;
mod subcommands;
#[cfg(test)]
mod tests;
mod wrappers;

pub use self::command::{Command, Direction, entered, program_name};
pub use self::launchers::{after_options, batch, launched, without_runner};
pub use self::parser::{parse, split_first};
pub use self::quoting::{join, path_argument, quote, quote_for_powershell};
pub use self::subcommands::{COMPOSE_OPTIONS, from_subcommand};

/// The words of `line` if it is one program with its arguments and nothing else.
pub fn plain_words(line: &str) -> Option<Vec<String>> {
    let script = parse(line);
    let [command] = &script.commands[..] else { return None };
    let is_bare = command.variables.is_empty() && command.wrappers.is_empty();
    (script.is_whole && is_bare && command.redirections.is_empty()).then(|| command.words.clone())
}

/// Whether any command of `line` is `cctx` or `pctx`.
pub fn runs_cctx(line: &str) -> bool {
    line.contains("ctx") && parse(line).commands.iter().any(Command::is_cctx)
}
