//! A batch's answer: a status line for each step, and the budget shared out, failures first.

use serde::Serialize;
use serde_json::Value;

use super::child::Ending;
use super::outcome::{Outcome, Run};
use super::step::Step;
use crate::answer::{self, Answer, Format};
use crate::env::Env;
use crate::probe::log::{View, ViewJson};
use crate::text::budget::{self, Budget, clip};
use crate::text::terminal::flatten;
use crate::text::units;

const MAX_LABEL_BYTES: usize = 70;
/// Room for the line that sums up several steps.
const HEADING_BYTES: usize = 190;
/// Stands for any handle when room is set aside.
const LONG_HANDLE: &str = "@s1000000";
/// What the steps that passed may take together while another has failed.
const PASSED_SHARE: usize = 4;
/// The changes since the last run may take one part in so many.
const CHANGES_SHARE: usize = 6;

pub struct Report {
    entries: Vec<Entry>,
    interrupt: Option<i32>,
}

struct Entry {
    name: Option<String>,
    command: String,
    outcome: Outcome,
}

#[derive(Serialize)]
struct ReportJson<'a> {
    status: u8,
    total: usize,
    truncated: bool,
    commands: Vec<CommandJson<'a>>,
}

#[derive(Serialize)]
struct CommandJson<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    command: &'a str,
    #[serde(flatten)]
    outcome: OutcomeJson<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum OutcomeJson<'a> {
    Skipped {
        skipped: &'a str,
    },
    Ran {
        status: i32,
        duration_ms: u64,
        handle: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        signal: Option<&'static str>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        timed_out: bool,
        #[serde(skip_serializing_if = "<[String]>::is_empty")]
        notes: &'a [String],
        #[serde(skip_serializing_if = "Option::is_none")]
        changes: Option<Value>,
        #[serde(flatten)]
        view: Option<Box<ViewJson>>,
    },
}

impl Entry {
    fn run(&self) -> Option<&Run> {
        if let Outcome::Ran(run) = &self.outcome { Some(run) } else { None }
    }

    fn has_failed(&self) -> bool {
        self.run().is_some() && !self.outcome.has_passed()
    }

    fn status_line(&self, view: Option<&View>, is_alone: bool, changes_bytes: usize) -> String {
        let label = if is_alone && self.name.is_none() {
            String::new()
        } else {
            format!("$ {}: ", self.name.as_ref().unwrap_or(&self.command))
        };
        let run = match &self.outcome {
            Outcome::Skipped { reason } => return format!("{label}skipped, {reason}\n"),
            Outcome::Ran(run) => run,
        };
        let handle = run.handle.as_ref().map(|handle| format!(", {handle}")).unwrap_or_default();
        let mut clauses = vec![format!("{label}{} in {}{handle}", run.ending, units::duration(run.duration))];
        clauses.extend(run.notes.iter().cloned());
        clauses.extend(run.changes.as_ref().map(|changes| changes.text(changes_bytes)));
        clauses.extend(match view {
            _ if run.bytes == 0 => Some("no output".to_owned()),
            Some(view) if view.is_whole => None,
            Some(view) => Some(view.extent(run.handle.as_deref().filter(|_| is_alone))),
            None => None,
        });
        clauses.join("; ") + "\n"
    }

    fn json(&self, view: Option<&View>, changes_bytes: usize) -> CommandJson<'_> {
        let outcome = match &self.outcome {
            Outcome::Skipped { reason } => OutcomeJson::Skipped { skipped: reason },
            Outcome::Ran(run) => OutcomeJson::Ran {
                status: run.ending.status(),
                duration_ms: run.duration.as_millis() as u64,
                handle: run.handle.as_deref(),
                signal: run.ending.signal(),
                timed_out: matches!(run.ending, Ending::TimedOut { .. }),
                notes: &run.notes,
                changes: run.changes.as_ref().map(|changes| changes.json(changes_bytes)),
                view: view.map(|view| Box::new(view.json(run.handle.as_deref()))),
            },
        };
        CommandJson { name: self.name.as_deref(), command: &self.command, outcome }
    }
}

impl Report {
    pub(super) fn new(
        env: &Env,
        steps: &[Step],
        outcomes: impl Iterator<Item = Outcome>,
        interrupt: Option<i32>,
    ) -> Self {
        let label = |text: &str| clip(&flatten(&env.scrubber.text(text)), MAX_LABEL_BYTES).into_owned();
        let entry = |(step, outcome): (&Step, Outcome)| Entry {
            name: step.name.as_deref().map(label),
            command: label(&step.command),
            outcome,
        };
        Self { entries: steps.iter().zip(outcomes).map(entry).collect(), interrupt }
    }

    /// The size of all output, which is what the commands would have printed.
    pub fn raw_bytes(&self) -> u64 {
        self.entries.iter().filter_map(Entry::run).map(|run| run.bytes).sum()
    }

    fn changes_bytes(&self, budget: Budget) -> usize {
        budget.bytes() / CHANGES_SHARE / self.entries.len().max(1)
    }

    /// The steps that get a line, each with its part of its output. With too many, those that passed go first.
    fn layout(&self, budget: Budget, format: Format) -> Vec<(&Entry, Option<View>)> {
        let is_alone = self.entries.len() == 1;
        let changes_bytes = self.changes_bytes(budget);
        let overhead = |entry: &&Entry| match format {
            Format::Text if is_alone => {
                entry.status_line(None, true, changes_bytes).len() + View::overhead(Some(LONG_HANDLE), format)
            }
            Format::Text => {
                entry.status_line(None, false, changes_bytes).len()
                    + "; 1000 of 1000000 lines, 10 clipped".len()
            }
            Format::Json => {
                budget::json_size(&answer::to_json(&entry.json(None, changes_bytes)))
                    + View::overhead(Some(LONG_HANDLE), format)
            }
        };
        let budget = budget.minus(if is_alone && format == Format::Text { 0 } else { HEADING_BYTES });
        let mut listed: Vec<&Entry> = self.entries.iter().collect();
        let line_room =
            if self.entries.iter().any(Entry::has_failed) { budget.bytes() / 2 } else { budget.bytes() };
        while listed.len() > 1 && listed.iter().map(overhead).sum::<usize>() > line_room {
            let least = listed
                .iter()
                .rposition(|entry| entry.outcome.has_passed())
                .or_else(|| listed.iter().rposition(|entry| !entry.has_failed()));
            listed.remove(least.unwrap_or(listed.len() - 1));
        }
        let room = budget.minus(listed.iter().map(overhead).sum());
        let view = |entry: &Entry, room: Budget| {
            entry
                .run()
                .map(|run| run.reading.whole(room, format).unwrap_or_else(|| run.reading.view(room, format)))
        };
        if is_alone || budget.is_unlimited() {
            return listed.into_iter().map(|entry| (entry, view(entry, room))).collect();
        }
        let mut layout: Vec<_> = listed.iter().map(|entry| (*entry, view(entry, room))).collect();
        let wants: Vec<usize> =
            layout.iter().map(|(_, view)| view.as_ref().map_or(0, |view| view.cost(format))).collect();
        let shares =
            share_out(room, &wants, &listed.iter().map(|entry| entry.has_failed()).collect::<Vec<_>>());
        for ((entry, shown), (want, share)) in layout.iter_mut().zip(wants.into_iter().zip(shares)) {
            if share < want {
                *shown = view(entry, Budget::of(share));
            }
        }
        layout
    }

    fn heading(&self, layout: &[(&Entry, Option<View>)]) -> String {
        let count = |is: fn(&Entry) -> bool| self.entries.iter().filter(|entry| is(entry)).count();
        let counts = [
            (count(|entry| entry.outcome.has_passed()), "passed"),
            (count(Entry::has_failed), "failed"),
            (count(|entry| entry.run().is_none()), "skipped"),
        ];
        let counts: Vec<String> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, words)| format!("{count} {words}"))
            .collect();
        let mut heading = counts.join(", ");
        if layout.len() < self.entries.len() {
            heading += &format!("; {} of {} listed (all: pctx log --list)", layout.len(), self.entries.len());
        }
        let views = || layout.iter().filter_map(|(_, view)| view.as_ref());
        if views().any(|view| view.is_cut) {
            let (shown, total) =
                views().map(View::line_counts).fold((0, 0), |sum, next| (sum.0 + next.0, sum.1 + next.1));
            heading += &format!("; {shown} of {total} lines; more: pctx log @sN {}", View::FLAGS_FOR_MORE);
        }
        heading + "\n"
    }
}

/// Steps that passed get a small part while others failed, and whatever the failures do not need.
fn share_out(room: Budget, wants: &[usize], has_failed: &[bool]) -> Vec<usize> {
    let wants_of = |failed: bool| -> Vec<usize> {
        wants.iter().zip(has_failed).map(|(want, is)| if *is == failed { *want } else { 0 }).collect()
    };
    let reserved = wants_of(false).iter().sum::<usize>().min(room.bytes() / PASSED_SHARE);
    let failed = budget::share(room.minus(reserved), &wants_of(true));
    let passed = budget::share(room.minus(failed.iter().sum()), &wants_of(false));
    failed.iter().zip(passed).map(|(failed, passed)| failed + passed).collect()
}

impl Answer for Report {
    fn text(&self, budget: Budget) -> String {
        let layout = self.layout(budget, Format::Text);
        let is_alone = self.entries.len() == 1;
        let mut text = if is_alone { String::new() } else { self.heading(&layout) };
        for (entry, view) in &layout {
            text += &entry.status_line(view.as_ref(), is_alone, self.changes_bytes(budget));
            text.extend(view.as_ref().map(View::body));
        }
        text
    }

    fn json(&self, budget: Budget) -> Value {
        let layout = self.layout(budget, Format::Json);
        let is_cut = layout.len() < self.entries.len()
            || layout.iter().any(|(_, view)| view.as_ref().is_some_and(|view| view.is_cut));
        let changes_bytes = self.changes_bytes(budget);
        let commands = layout.iter().map(|(entry, view)| entry.json(view.as_ref(), changes_bytes)).collect();
        answer::to_json(&ReportJson {
            status: self.status(),
            total: self.entries.len(),
            truncated: is_cut,
            commands,
        })
    }

    fn status(&self) -> u8 {
        let first_failure = self
            .entries
            .iter()
            .filter_map(Entry::run)
            .map(|run| run.ending.status())
            .find(|status| *status != 0);
        let status =
            self.interrupt.map(|signal| answer::SIGNAL_STATUS + signal).or(first_failure).unwrap_or(0);
        u8::try_from(status).unwrap_or(1)
    }
}
