//! What goes into a resume block, and in which order within each kind.
//!
//! Every read is bounded by an index and a limit, so the time does not grow with the journal.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::items::{BRIEF_BYTES, MAX_ITEMS, STATEMENT_BYTES, list, note, statement, weight};
use super::layout::{COUNT_LIMIT, Item, Section, Style};
use super::requests::Requests;
use super::{failures, replies, work};
use crate::error::Result;
use crate::journal::capture::{CLOSED, Force, IN_PROGRESS};
use crate::journal::command;
use crate::journal::entry::Source;
use crate::journal::{Entry, EntryKind, Filter, Journal, PROJECT};
use crate::text::rank;

/// Far more of one kind than a block can hold.
const READ_LIMIT: usize = 300;
/// Recorded entries are recalled by relevance however old they are, so more of them are read.
const RECORDED_READ_LIMIT: usize = 2000;
/// What an agent said in passing is worth a few lines at most.
const MAX_CAPTURED_DECISIONS: usize = 3;
const MAX_RECALLED: usize = 2;
const MAX_REPLIES_READ: usize = 100;
const ONLY_SHELL_EDITS: &str = "only in the shell; `git status` lists them";
const CONCLUSION_BYTES: usize = 220;
const MAX_MATCHES: usize = 10;
/// How the ranks by topic and by age count in the order of recorded entries.
const BY_TOPIC: f32 = 2.0;
const BY_AGE: f32 = 1.0;

/// The sections by priority, and the time of the conversation's last entry.
pub fn gather(
    journal: &Journal<'_>,
    session: Option<&str>,
    query: Option<&str>,
) -> Result<(Vec<Section>, Option<i64>)> {
    let reader = Reader { journal, session };
    let (prompts, replies) =
        (reader.captured(EntryKind::Prompt)?, reader.newest(EntryKind::Reply, MAX_REPLIES_READ)?);
    let first_prompts =
        if prompts.len() == READ_LIMIT { reader.earliest(EntryKind::Prompt)? } else { Vec::new() };
    let requests =
        Requests::new(&prompts, &first_prompts, &replies, reader.total(EntryKind::Prompt, &prompts)?);
    let topic = query.map_or_else(|| requests.topic(), str::to_owned);
    let (commands, edits) = (reader.captured(EntryKind::Command)?, reader.captured(EntryKind::Edit)?);
    let last_at = |entries: &[Entry]| entries.first().map_or(0, |entry| entry.at);
    let failures =
        failures::open(journal.env, &reader.captured(EntryKind::Failure)?, &commands, last_at(&edits));
    let has_other_edits = commands.iter().any(|entry| command::edits_files(&entry.text));
    let (title, files) = match work::files(&edits) {
        files if !has_other_edits => ("Files edited", files),
        files if files.is_empty() => ("Files edited", vec![Item::new(ONLY_SHELL_EDITS, usize::MAX)]),
        files => ("Files edited, besides those changed in the shell", files),
    };
    let files = list(title, "file", weight::FILES, files);

    let mut sections = binding(journal, session)?;
    sections.extend(requests.sections());
    let decisions = reader.decisions(&topic)?;
    let is_new =
        |section: &Section| decisions.items.iter().all(|decision| decision.text != section.items[0].text);
    sections.extend(agents_words(&replies, last_at(&prompts), failures.newest_at).into_iter().filter(is_new));
    sections.extend([
        list("Still failing", "failure", weight::FAILURES, failures.checks),
        list("Just failed", "failure", weight::FAILURES, failures.latest),
        list("Open plan items", "plan item", weight::PLAN, reader.plan()?),
        decisions,
        Section {
            style: Style::Paths,
            total: reader.total(EntryKind::Edit, &edits)?.max(files.total),
            ..files
        },
        Section {
            style: Style::Lines("$ "),
            total: reader.total(EntryKind::Command, &commands)?,
            ..list("Commands in use", "command", weight::COMMANDS, work::commands(&commands))
        },
    ]);
    sections.push(match query {
        Some(query) => reader.found(query, &sections)?,
        None => reader.recalled(&topic, &requests)?,
    });
    let ended_at = [&prompts, &replies, &commands, &edits].map(|entries| last_at(entries)).into_iter().max();
    Ok((sections, ended_at.filter(|at| *at > 0)))
}

/// The sections that bind a subagent too: what is pinned, and the standing constraints.
pub fn binding(journal: &Journal<'_>, session: Option<&str>) -> Result<Vec<Section>> {
    let reader = Reader { journal, session };
    Ok(vec![reader.pinned()?, reader.constraints()?])
}

/// Its last conclusion, unless a check has failed since, and the step that it had announced.
fn agents_words(replies: &[Entry], asked_at: i64, failed_at: i64) -> Vec<Section> {
    let section = |title: &str, reply: &Entry, text: &str, max_bytes: usize| Section {
        style: Style::Prose,
        ..list(
            &format!("{title}{}", note(reply)),
            "reply",
            weight::AGENTS_WORDS,
            vec![Item::new(text, max_bytes)],
        )
    };
    let conclusion = replies::last_conclusion(replies).filter(|(reply, _)| reply.at > failed_at);
    let mut sections = Vec::new();
    sections
        .extend(conclusion.map(|(reply, text)| section("Last conclusion", reply, &text, CONCLUSION_BYTES)));
    if let Some(reply) = replies.first().filter(|reply| reply.at > asked_at) {
        sections.extend(
            replies::next_step(reply).map(|text| section("Last step begun", reply, &text, BRIEF_BYTES)),
        );
    }
    sections
}

struct Reader<'r> {
    journal: &'r Journal<'r>,
    session: Option<&'r str>,
}

impl Reader<'_> {
    /// Newest first.
    fn current(&self, filter: Filter<'_>) -> Result<Vec<Entry>> {
        let mut entries = self
            .journal
            .newest(filter, if filter.session == Some(PROJECT) { RECORDED_READ_LIMIT } else { READ_LIMIT })?;
        entries.retain(|entry| !entry.is_superseded && entry.pinned == filter.only_pinned);
        Ok(entries)
    }

    fn recorded(&self, kind: EntryKind) -> Result<Vec<Entry>> {
        self.current(Filter::of(PROJECT, kind))
    }

    fn captured(&self, kind: EntryKind) -> Result<Vec<Entry>> {
        self.session.map_or(Ok(Vec::new()), |session| self.current(Filter::of(session, kind)))
    }

    fn newest(&self, kind: EntryKind, limit: usize) -> Result<Vec<Entry>> {
        self.session.map_or(Ok(Vec::new()), |session| self.journal.newest(Filter::of(session, kind), limit))
    }

    /// In the order that they first came, which repeating one does not change.
    fn earliest(&self, kind: EntryKind) -> Result<Vec<Entry>> {
        let Some(session) = self.session else { return Ok(Vec::new()) };
        let mut entries =
            self.journal.collect(|store| store.oldest(Filter::of(session, kind), READ_LIMIT))?;
        entries.sort_by_key(|entry| entry.id);
        self.journal.mark_superseded(&mut entries)?;
        entries.retain(|entry| !entry.is_superseded);
        Ok(entries)
    }

    fn total(&self, kind: EntryKind, read: &[Entry]) -> Result<usize> {
        match self.session.filter(|_| read.len() == READ_LIMIT) {
            Some(session) => {
                self.journal.stores().map(|store| store.count(Filter::of(session, kind), COUNT_LIMIT)).sum()
            }
            None => Ok(read.len()),
        }
    }

    fn pinned(&self) -> Result<Section> {
        let pinned = self.current(Filter { only_pinned: true, ..Filter::default() })?;
        Ok(list(
            "Pinned",
            "pinned entry",
            weight::PINNED,
            pinned.iter().map(|entry| statement(entry, STATEMENT_BYTES)).collect(),
        ))
    }

    /// Among rules of one weight, the oldest and the newest take turns: summaries lose the one, and the
    /// other bears on the work at hand.
    fn constraints(&self) -> Result<Section> {
        let (recorded, newest) =
            (self.recorded(EntryKind::Constraint)?, self.captured(EntryKind::Constraint)?);
        let total = self.total(EntryKind::Constraint, &newest)?;
        let mut typed = self.earliest(EntryKind::Constraint)?;
        let known: HashSet<i64> = newest.iter().map(|entry| entry.id).collect();
        typed.retain(|old| !known.contains(&old.id));
        typed.extend(newest);
        // Earlier releases also stored the sentences that they were unsure of.
        typed.retain(|rule| rule.weight >= Force::Preference as i64);
        typed.sort_by_key(|entry| (Reverse(entry.weight), entry.at, entry.text.len()));
        let typed = typed.chunk_by(|a, b| a.weight == b.weight).flat_map(from_both_ends);
        let items: Vec<Item> = in_turns(typed, recorded.iter())
            .take(MAX_ITEMS)
            .map(|entry| Item { position: entry.at, ..statement(entry, STATEMENT_BYTES) })
            .collect();
        Ok(Section {
            total: total + recorded.len(),
            ..list("Standing constraints", "constraint", weight::CONSTRAINTS, items)
        })
    }

    fn plan(&self) -> Result<Vec<Item>> {
        let whole = self.newest(EntryKind::Plan, 1)?;
        let mut steps = self.captured(EntryKind::Step)?;
        steps.retain(|step| whole.first().is_none_or(|plan| step.at >= plan.at));
        steps.sort_by_key(|step| step.id);
        let listed = whole.iter().flat_map(|plan| plan.text.lines()).filter_map(|line| line.split_once(": "));
        let mut open: Vec<(&str, &str)> =
            listed.chain(steps.iter().map(|step| (&*step.detail, &*step.text))).collect();
        open.retain(|(status, text)| *status != CLOSED && !text.is_empty());
        open.sort_by_key(|(status, _)| *status != IN_PROGRESS);
        let item = |(status, text): &(&str, &str)| Item {
            note: if *status == IN_PROGRESS { format!(" ({status})") } else { String::new() },
            ..Item::new(text, BRIEF_BYTES)
        };
        let todos = self.recorded(EntryKind::Todo)?;
        Ok(in_turns(open.iter().map(item), todos.iter().map(|todo| statement(todo, BRIEF_BYTES))).collect())
    }

    fn decisions(&self, topic: &str) -> Result<Section> {
        let both = |read: &dyn Fn(EntryKind) -> Result<Vec<Entry>>| {
            let mut entries = [read(EntryKind::Decision)?, read(EntryKind::Rejected)?].concat();
            entries.sort_by_key(|entry| (entry.source == Source::Agent, Reverse(entry.at)));
            Result::<_>::Ok(entries)
        };
        let (recorded, captured) = (both(&|kind| self.recorded(kind))?, both(&|kind| self.captured(kind))?);
        let items = by_relevance(&recorded, topic).map(|entry| statement(entry, STATEMENT_BYTES));
        let items = items
            .chain(captured.iter().take(MAX_CAPTURED_DECISIONS).map(|entry| statement(entry, BRIEF_BYTES)));
        let weight =
            if recorded.is_empty() { weight::CAPTURED_DECISIONS } else { weight::RECORDED_DECISIONS };
        Ok(Section {
            total: recorded.len() + captured.len(),
            ..list("Decisions", "decision", weight, items.collect())
        })
    }

    /// Recorded notes, and the older prompts that bear on the work.
    fn recalled(&self, topic: &str, requests: &Requests<'_>) -> Result<Section> {
        let notes = self.recorded(EntryKind::Note)?;
        let related: Vec<Item> =
            requests.related().take(MAX_RECALLED).map(|it| statement(it, BRIEF_BYTES)).collect();
        let total = notes.len() + related.len();
        let items = by_relevance(&notes, topic).map(|note| statement(note, STATEMENT_BYTES));
        let weight = if notes.is_empty() { weight::RELATED_PROMPTS } else { weight::NOTES };
        Ok(Section {
            total,
            ..list("Recalled", "note", weight, in_turns(items, related.into_iter()).collect())
        })
    }

    /// What answers a query that the caller gave, however old it is.
    fn found(&self, query: &str, others: &[Section]) -> Result<Section> {
        let sessions = [Some(PROJECT), self.session].into_iter().flatten();
        let filters: Vec<Filter<'_>> =
            sessions.map(|session| Filter { session: Some(session), ..Filter::default() }).collect();
        let (mut entries, _) = self.journal.search(query, &filters, MAX_MATCHES)?;
        entries.retain(|entry| !entry.is_superseded);
        let mut items: Vec<Item> = entries.iter().map(|entry| statement(entry, STATEMENT_BYTES)).collect();
        // A section's first item is sure to be shown.
        items.retain(|item| {
            others.iter().filter_map(|section| section.items.first()).all(|first| first.text != item.text)
        });
        Ok(list("Recalled", "match", weight::QUERY_MATCHES, items))
    }
}

/// The best of `entries`, which come newest first, with their rank for `topic` fused in.
fn by_relevance<'e>(entries: &'e [Entry], topic: &str) -> impl Iterator<Item = &'e Entry> + use<'e> {
    let by_age: Vec<usize> = (0..entries.len()).collect();
    let by_topic = rank::rank(topic, entries.iter().map(|entry| &entry.text));
    rank::fuse(&[(BY_TOPIC, &by_topic), (BY_AGE, &by_age)])
        .into_iter()
        .take(MAX_ITEMS)
        .map(|(index, _)| &entries[index])
}

fn from_both_ends<T>(items: &[T]) -> impl Iterator<Item = &T> {
    in_turns(items.iter(), items.iter().rev()).take(items.len())
}

fn in_turns<T>(mut a: impl Iterator<Item = T>, mut b: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    let mut is_as_turn = false;
    std::iter::from_fn(move || {
        is_as_turn = !is_as_turn;
        if is_as_turn { a.next().or_else(|| b.next()) } else { b.next().or_else(|| a.next()) }
    })
}
