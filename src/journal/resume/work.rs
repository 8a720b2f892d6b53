//! The state of the work as the tools saw it: what still fails, which files and commands are in use.
//!
//! Entries come newest first.

use super::layout::Item;
use crate::env::Env;
use crate::journal::Entry;
use crate::journal::command::{Command, Purpose, Step};
use crate::journal::entry::format_time;
use crate::probe::spool::Spool;

const MAX_FAILURES: usize = 5;
/// After this many other commands, one that failed and is no build or test was given up.
const STALE_AFTER_COMMANDS: usize = 25;
/// A command is shown whole or not at all, and a longer one is seldom run twice.
const MAX_COMMAND_BYTES: usize = 200;
const MAX_COMMANDS: usize = 20;

pub fn open_failures(env: &Env, failures: &[Entry], commands: &[Entry]) -> Vec<Item> {
    let Some(oldest) = failures.last() else { return Vec::new() };
    let passed = commands.iter().filter(|command| command.passed_at > oldest.at);
    let passed: Vec<(i64, Vec<Step>)> =
        passed.map(|command| (command.passed_at, Command::parse(&command.text).steps)).collect();
    let mut seen: Vec<Vec<Step>> = Vec::new();
    let mut is_open = |failure: &&Entry| {
        let command = Command::parse(&failure.text);
        let since = commands.partition_point(|command| command.at > failure.at);
        let is_stale = command.purpose() != Purpose::Check && since > STALE_AFTER_COMMANDS;
        let later = || passed.iter().filter(|(at, _)| *at > failure.at).flat_map(|(_, steps)| steps);
        let is_settled = |failed: &Step| later().any(|step| step.settles(failed));
        let is_open = !is_stale && !seen.contains(&command.steps) && !command.steps.iter().all(is_settled);
        seen.push(command.steps);
        is_open
    };
    failures
        .iter()
        .take(60)
        .filter(&mut is_open)
        .take(MAX_FAILURES)
        .map(|failure| describe(env, failure))
        .collect()
}

fn describe(env: &Env, failure: &Entry) -> Item {
    let handle = failure.spool.as_deref().filter(|handle| Spool::find(env, handle).is_ok());
    let output = handle.map(|handle| format!(", pctx log {handle}")).unwrap_or_default();
    let text = format!("`{}` -> {}", Item::new(&failure.text, 90).text, failure.detail);
    Item { note: format!(" ({}{output})", format_time(failure.at, "%m-%d")), ..Item::new(&text, 260) }
}

/// A file that was edited lately, or again and again, is the likeliest to be opened next.
pub fn files(edits: &[Entry]) -> Vec<Item> {
    let scored =
        edits.iter().enumerate().map(|(age, edit)| ((edit.repeats as f32).sqrt() / (age as f32 + 2.0), edit));
    best_first(scored).map(|edit| Item::new(&edit.text, usize::MAX)).collect()
}

/// The commands that are likeliest to be run again, for the bytes that they take.
pub fn commands(commands: &[Entry]) -> Vec<Item> {
    let is_exact = |entry: &Entry| entry.text.len() <= MAX_COMMAND_BYTES && !entry.text.contains('\n');
    let exact = commands.iter().enumerate().filter(|(_, entry)| is_exact(entry));
    let parsed: Vec<(usize, &Entry, Command)> =
        exact.take(120).map(|(age, entry)| (age, entry, Command::parse(&entry.text))).collect();
    let scored = parsed.iter().filter_map(|(age, entry, command)| {
        let worth = match command.purpose() {
            Purpose::Check => 4.0,
            Purpose::Other if entry.repeats > 1 => 2.0,
            Purpose::Other => 0.5,
            Purpose::Look if entry.repeats > 1 => 0.7,
            Purpose::Look => return None,
        };
        // Another spelling of a command that is listed already says little that is new.
        let is_newer_spelling = |(other_age, _, other): &&(usize, &Entry, Command)| {
            other_age < age && !command.steps.is_empty() && other.steps == command.steps
        };
        let spellings = parsed.iter().filter(is_newer_spelling).count();
        let use_score = (entry.repeats as f32).sqrt() / (*age as f32 + 8.0) / (spellings as f32 + 1.0).sqrt();
        Some((worth * use_score / (entry.text.len() as f32 + 20.0).sqrt(), *entry))
    });
    best_first(scored).take(MAX_COMMANDS).map(|entry| Item::new(&entry.text, usize::MAX)).collect()
}

fn best_first<'e>(scored: impl Iterator<Item = (f32, &'e Entry)>) -> impl Iterator<Item = &'e Entry> {
    let mut scored: Vec<(f32, &Entry)> = scored.collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, entry)| entry)
}
