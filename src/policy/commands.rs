//! Lists of rules for commands.

use regex::Regex;
use serde_json::Value;

use super::calls::{Calls, Role};
use super::pattern::Pattern;
use super::rule::{Rule, Source};
use crate::error::{Error, Result};
use crate::text::shell::{self, Command};

/// They run nothing, so no list has to admit them.
const FOLDER_CHANGES: [&str; 3] = ["cd", "pushd", "popd"];
/// Admitting a command does not admit it with another user's rights.
const RIGHTS_CHANGES: [&str; 2] = ["sudo", "doas"];

pub enum Test {
    Words(Pattern),
    /// Gemini CLI's: it is run on the tool's arguments as JSON, with a NUL on each side of a key and its value.
    Arguments(Regex),
}

pub struct CommandRule {
    pub rule: Rule,
    pub test: Test,
    /// Otherwise it is an exception to the rules before it.
    pub denies: bool,
}

/// Of the rules that match a call, the last decides.
#[derive(Default)]
pub struct DenyList(pub Vec<CommandRule>);

/// The only commands that are not refused.
pub struct AllowList {
    pub source: Source,
    pub patterns: Vec<Pattern>,
}

impl DenyList {
    /// Adds `rule`, for the commands that `pattern` describes. The error is the report on a rule that is unreadable.
    pub fn add(&mut self, rule: &Rule, pattern: &str, denies: bool) -> Result<(), String> {
        for pattern in Pattern::parse(pattern).map_err(|why| rule.unreadable(why))? {
            self.0.push(CommandRule { rule: rule.clone(), test: Test::Words(pattern), denies });
        }
        Ok(())
    }

    pub fn check(&self, line: &str, calls: &Calls) -> Result<()> {
        for (at, (_, command)) in calls.all.iter().enumerate().filter(|(_, (role, _))| *role != Role::Loop) {
            let deciding = self.0.iter().rfind(|rule| rule.applies_to(&calls.all[at..]));
            if let Some(CommandRule { rule, denies: true, .. }) = deciding {
                return Err(rule.refusal(&shell::join(&command.words)));
            }
        }
        let may_apply = |it: &&CommandRule| {
            it.denies && matches!(&it.test, Test::Words(pattern) if pattern.is_mentioned_in(line))
        };
        match self.0.iter().filter(|_| !calls.is_whole).find(may_apply) {
            Some(CommandRule { rule, .. }) => Err(unreadable_line(&format!("may break the rule {rule}"))),
            None => Ok(()),
        }
    }
}

impl CommandRule {
    fn applies_to(&self, calls: &[(Role, Command)]) -> bool {
        let (role, command) = &calls[0];
        match &self.test {
            Test::Words(pattern) if pattern.is_for_all() => *role == Role::Program && !is_idle(command),
            Test::Words(pattern) if self.denies => pattern.catches(calls.iter().map(|(_, it)| it)),
            Test::Words(pattern) => pattern.admits(command),
            Test::Arguments(regex) => {
                regex.is_match(&format!("{{\0\"command\":{}\0}}", Value::from(shell::join(&command.words))))
            }
        }
    }
}

impl AllowList {
    pub fn add(&mut self, rule: &Rule) -> Result<(), String> {
        let patterns = Pattern::parse(&rule.text).map_err(|why| rule.unreadable(why))?;
        if patterns.iter().any(Pattern::is_pipeline) {
            return Err(rule.unreadable("give each command of the pipeline a rule of its own"));
        }
        self.patterns.extend(patterns);
        Ok(())
    }

    pub fn check(&self, calls: &Calls) -> Result<()> {
        for (role, command) in &calls.all {
            let needs_a_rule = match role {
                Role::Program => !is_idle(command),
                Role::Wrapper => RIGHTS_CHANGES.contains(&command.program()),
                Role::Alias | Role::Loop => false,
            };
            if needs_a_rule && !self.patterns.iter().any(|pattern| pattern.admits(command)) {
                return Err(self.source.lacks(&shell::join(&command.words)));
            }
        }
        if calls.is_whole { Ok(()) } else { Err(unreadable_line("may run one that `policy.allow` lacks")) }
    }
}

fn is_idle(command: &Command) -> bool {
    command.words.is_empty() || FOLDER_CHANGES.contains(&command.program())
}

pub fn unreadable_line(doubt: &str) -> Error {
    Error::user(format!("the command is refused: it cannot be read to its end, and {doubt}"))
        .hint("close its quotes and brackets, or split it into simpler commands")
}
