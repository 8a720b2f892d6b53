//! What a shell command line is for: which builds, tests and lints it runs, and what else it does.

mod check;
mod effects;
mod scope;
#[cfg(test)]
mod tests;

pub use self::check::{Check, CheckKind};
pub use self::effects::Effect;
use self::effects::git_subcommand;
use crate::journal::wording::is_in;
use crate::text::shell::{self, Command};

/// `pctx batch` inside `pctx batch` is followed no further.
const MAX_BATCH_DEPTH: usize = 2;

pub struct CommandLine {
    /// With those that `pctx batch` was given in its place.
    pub commands: Vec<Command>,
    /// Each with its index in `commands`.
    pub checks: Vec<(usize, Check)>,
}

impl CommandLine {
    pub fn parse(line: &str) -> Self {
        let mut commands = shell::parse(line).commands;
        for _ in 0..MAX_BATCH_DEPTH {
            if commands.iter().any(Command::is_cctx) {
                commands = commands.into_iter().flat_map(unbatched).collect();
            }
        }
        let checks = commands.iter().enumerate().filter_map(|(at, command)| Some((at, Check::of(command)?)));
        Self { checks: checks.collect(), commands }
    }

    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().map(|(_, check)| check)
    }

    /// The most that any of its commands other than the checks does.
    pub fn effect(&self) -> Effect {
        let is_check = |at: usize| self.checks.iter().any(|(check, _)| *check == at);
        let others = self.commands.iter().enumerate().filter(|(at, _)| !is_check(*at));
        others.map(|(_, command)| Effect::of(command)).max().unwrap_or(Effect::Looks)
    }

    /// Whether the line sets the work aside for the command at `index`, whose pass then says nothing of the work.
    pub fn runs_on_other_code(&self, index: usize) -> bool {
        let (before, after) = self.commands.split_at(index);
        let stashes = |command: &&Command| git_subcommand(command) == Some("stash");
        let switches = |command: &Command| matches!(git_subcommand(command), Some("checkout" | "switch"));
        let restores =
            |stash: &Command| stash.arguments().iter().any(|word| is_in("apply drop list pop", word));
        before.iter().rfind(stashes).is_some_and(|stash| !restores(stash))
            || (before.iter().any(switches) && after.iter().any(switches))
    }

    pub fn only_looks(&self) -> bool {
        self.checks.is_empty() && self.effect() == Effect::Looks
    }

    /// A line that runs only the command at `index`, in the same folder and with the same variables.
    pub fn alone(&self, index: usize) -> String {
        let command = &self.commands[index];
        let mut line = String::new();
        if !command.folder.is_empty() {
            line = format!("cd {} && ", shell::quote(&command.folder));
        }
        for (name, value) in &command.variables {
            line += &format!("{name}={} ", shell::quote(value));
        }
        line + &shell::join(&command.words)
    }

    /// A line that runs only its checks.
    pub fn checks_alone(&self) -> String {
        let needs_subshell = |at: usize| self.checks.len() > 1 && !self.commands[at].folder.is_empty();
        let each = |(at, _): &(usize, Check)| match needs_subshell(*at) {
            true => format!("({})", self.alone(*at)),
            false => self.alone(*at),
        };
        self.checks.iter().map(each).collect::<Vec<_>>().join(" && ")
    }
}

/// Whether `line` edits files, of which the journal then has no entries.
pub fn edits_files(line: &str) -> bool {
    // Parsing every command of a conversation would be felt.
    (line.contains(" -i") || line.contains(" -pi"))
        && shell::parse(line).commands.iter().any(effects::edits_in_place)
}

/// Whether all that `line` prints comes from tests, lints and builds.
pub fn only_checks(line: &str) -> bool {
    let script = shell::parse(line);
    let sets_the_stage =
        |command: &Command| matches!(command.program(), "cd" | "echo" | "export" | "set" | "source" | ".");
    let mut printing = script.commands.iter().filter(|it| !it.reads_pipe && !sets_the_stage(it)).peekable();
    script.is_whole && printing.peek().is_some() && printing.all(|command| Check::of(command).is_some())
}

/// The commands that `pctx batch` runs, or any other command as it is.
fn unbatched(outer: Command) -> Vec<Command> {
    let Some(batch) = shell::batch(&outer).filter(|batch| batch.language.is_none()) else {
        return vec![outer];
    };
    let mut commands: Vec<Command> =
        batch.lines.iter().flat_map(|line| shell::parse(line).commands).collect();
    for command in &mut commands {
        command.folder = shell::entered(&batch.folder, &command.folder);
        command.variables = outer.variables.clone().into_iter().chain(command.variables.clone()).collect();
        command.decides_status &= outer.decides_status;
        command.in_background |= outer.in_background;
    }
    if commands.is_empty() { vec![outer] } else { commands }
}
