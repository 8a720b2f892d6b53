//! The state of the work as the tools saw it: what still fails, which files and commands are in use.
//!
//! Entries come newest first.

use super::items::MAX_ITEMS;
use super::layout::Item;
use crate::env::Env;
use crate::journal::Entry;
use crate::journal::command::{Command, Purpose};
use crate::journal::entry::format_time;
use crate::probe::spool::Spool;

const MAX_FAILURES_READ: usize = 60;
/// A command is shown whole or not at all, and a longer one is seldom run twice.
const MAX_COMMAND_BYTES: usize = 200;
const MAX_COMMANDS: usize = 20;
const MAX_SPELLINGS: usize = 3;

pub fn open_failures(env: &Env, failures: &[Entry], commands: &[Entry]) -> Vec<Item> {
    let failures = &failures[..failures.len().min(MAX_FAILURES_READ)];
    let oldest = failures.last().map_or(i64::MAX, |failure| failure.at);
    let passed = commands.iter().filter(|command| command.passed_at > oldest);
    let passed: Vec<(&Entry, Command)> = passed.map(|entry| (entry, Command::parse(&entry.text))).collect();
    let mut newer: Vec<Command> = Vec::new();
    let is_open = |failure: &&Entry| {
        let command = Command::parse(&failure.text);
        let mut later = passed.iter().filter(|(entry, _)| entry.passed_at > failure.at);
        let is_settled =
            later.any(|(entry, passed)| entry.text == failure.text || command.is_settled_by(passed));
        let is_restated = match command.purpose() {
            Purpose::Other => newer.iter().any(|other| command.is_settled_by(other)),
            _ => newer.iter().any(|other| other.steps == command.steps),
        };
        let commands_since = commands.partition_point(|entry| entry.at > failure.at);
        let is_stale = commands_since > lifetime(command.purpose());
        newer.push(command);
        !(is_settled || is_restated || is_stale)
    };
    failures.iter().filter(is_open).map(|failure| describe(env, failure)).collect()
}

/// For how many other commands a failure stays open before it counts as given up.
fn lifetime(purpose: Purpose) -> usize {
    match purpose {
        Purpose::Look => 3,
        Purpose::Other => 25,
        Purpose::Check => usize::MAX,
    }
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
    best_first(scored).take(MAX_ITEMS).map(|edit| Item::new(&edit.text, usize::MAX)).collect()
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
            Purpose::Look if entry.repeats > 1 || entry.text.starts_with("git ") => 1.2,
            Purpose::Look => return None,
        };
        // Another spelling of a command that is listed already says little that is new.
        let is_newer_spelling = |(other_age, _, other): &&(usize, &Entry, Command)| {
            other_age < age && !command.steps.is_empty() && other.steps == command.steps
        };
        let spellings = parsed.iter().filter(is_newer_spelling).count();
        let use_score = (entry.repeats as f32).sqrt() / (*age as f32 + 8.0) / (spellings as f32 + 1.0).sqrt();
        (spellings < MAX_SPELLINGS)
            .then_some((worth * use_score / (entry.text.len() as f32 + 20.0).sqrt(), *entry))
    });
    best_first(scored).take(MAX_COMMANDS).map(|entry| Item::new(&entry.text, usize::MAX)).collect()
}

fn best_first<'e>(scored: impl Iterator<Item = (f32, &'e Entry)>) -> impl Iterator<Item = &'e Entry> {
    let mut scored: Vec<(f32, &Entry)> = scored.collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, entry)| entry)
}
