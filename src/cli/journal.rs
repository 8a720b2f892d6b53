//! `cctx journal`, which is also `pctx journal`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand, ValueEnum};
use serde::Serialize;

use super::notice::Notice;
use super::options::Options;
use crate::answer::Output;
use crate::clients::Client;
use crate::error::{Error, Result};
use crate::install;
use crate::journal::{self, EntryKind, Export, Filter, Journal, Listing, Record, Shown, resume};
use crate::text::budget::Budget;
use crate::text::units;

/// No line of a listing is shorter, so a budget bounds how many entries are worth reading.
const MIN_LINE_BYTES: usize = 20;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum JournalCommand {
    /// Keep a fact for this and every later conversation in the project
    #[command(after_help = "Example:\n  cctx journal record --kind constraint --pin 'Never edit vendor/'")]
    Record {
        /// The fact, in a sentence or two
        #[arg(required_unless_present = "summary", conflicts_with = "summary")]
        text: Vec<String>,
        /// The same as a flag, for a fact that starts with a hyphen
        #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
        summary: Option<String>,
        /// What sort of fact it is
        #[arg(long, value_parser = recordable_kind(), default_value = "note")]
        kind: EntryKind,
        /// Put it first in every resume block
        #[arg(long)]
        pin: bool,
        /// The entry that it replaces, which is then no longer restored
        #[arg(long, value_name = "ID", value_parser = entry_id)]
        supersedes: Option<i64>,
    },
    /// Print what is needed to carry on, in at most 2,048 bytes
    #[command(after_help = "Example:\n  cctx journal resume -q 'retry policy'")]
    Resume {
        /// Recall entries for this in place of the task
        #[arg(short, long)]
        query: Option<String>,
        /// The conversation, by its id or the start of it [default: the calling one]
        #[arg(long, value_name = "ID")]
        session: Option<String>,
    },
    /// Find entries of any conversation, despite typos and however an identifier is spelled
    #[command(after_help = "Example:\n  cctx journal search 'connection pool'")]
    Search {
        /// The words to look for
        #[arg(required = true)]
        query: Vec<String>,
        #[command(flatten)]
        selection: Selection,
    },
    /// List entries: the recorded ones, then the captured ones, newest first
    #[command(after_help = "Example:\n  cctx journal list --kind constraint")]
    List(Selection),
    /// Print one entry whole
    #[command(after_help = "Example:\n  cctx journal show 12")]
    Show(Id),
    /// Put an entry first in every resume block of the project
    #[command(after_help = "Example:\n  cctx journal pin 12")]
    Pin(Id),
    /// Let a pinned entry take its turn again
    #[command(after_help = "Example:\n  cctx journal unpin 12")]
    Unpin(Id),
    /// Erase an entry from the disk for good
    #[command(after_help = "Example:\n  cctx journal forget 12")]
    Forget(Id),
    /// Load past conversations of Claude Code, Codex, Gemini CLI, Copilot CLI and OpenCode
    #[command(after_help = "Example:\n  cctx journal import")]
    Import {
        /// Transcript files [default: all that the clients hold for this project]
        #[arg(value_name = "TRANSCRIPT")]
        transcripts: Vec<PathBuf>,
    },
    /// Print every entry, as Markdown or with --json
    #[command(after_help = "Example:\n  cctx journal export --json > journal.json")]
    Export,
    /// Print a client's hook settings, to merge by hand
    #[command(after_help = "Example:\n  cctx journal hook-config --target codex")]
    HookConfig {
        /// The client
        #[arg(long, value_enum, value_name = "CLIENT", default_value_t = Client::Claude)]
        target: Client,
    },
}

#[derive(Args)]
pub struct Id {
    /// As `list` and `search` show it
    #[arg(value_parser = entry_id)]
    id: i64,
}

#[derive(Args)]
pub struct Selection {
    /// Only entries of this kind
    #[arg(long, value_enum)]
    kind: Option<EntryKind>,
    /// Only this conversation, by its id or the start of it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

fn entry_id(text: &str) -> Result<i64, &'static str> {
    text.trim_start_matches('#').parse().or(Err("an id is a number, as `cctx journal list` shows"))
}

fn recordable_kind() -> impl TypedValueParser<Value = EntryKind> {
    let names = ["decision", "constraint", "rejected", "todo", "note"];
    PossibleValuesParser::new(names).try_map(|name| EntryKind::from_str(&name, false))
}

pub fn run(command: JournalCommand, options: &Options) -> Result<Output> {
    let env = options.env()?;
    let journal = Journal::open_verified(&env, journal::LOCK_TIMEOUT)?;
    let mut output = answer(&journal, command, options)?;
    output.warnings.extend(journal.warnings.iter().cloned());
    Ok(output)
}

fn answer(journal: &Journal<'_>, command: JournalCommand, options: &Options) -> Result<Output> {
    let done = |notice: Notice| options.render(&notice, Budget::PROBE);
    match command {
        JournalCommand::Record { text, summary, kind, pin, supersedes } => {
            let summary = summary.unwrap_or_else(|| text.join(" "));
            let entry = journal.record(&Record { summary: &summary, kind, pin, supersedes })?;
            let replaced = supersedes.map(|old| format!(" in place of #{old}")).unwrap_or_default();
            done(Notice::new(format!("recorded #{}{replaced}", entry.id), &entry.json()))
        }
        JournalCommand::Resume { query, session } => {
            let state = journal.resume_for_caller(session.as_deref(), query.as_deref())?;
            let budget = options.budget_or(Budget::UNLIMITED).min(Budget::of(resume::MAX_BYTES));
            crate::answer::render(&state, options.format(), budget)
        }
        JournalCommand::Search { query, selection } => {
            listing(journal, Some(query.join(" ")), &selection, options)
        }
        JournalCommand::List(selection) => listing(journal, None, &selection, options),
        JournalCommand::Show(Id { id }) => options.render(&Shown(journal.entry(id)?), Budget::PROBE),
        JournalCommand::Pin(Id { id }) | JournalCommand::Unpin(Id { id }) => {
            let pinned = matches!(command, JournalCommand::Pin(_));
            journal.set_pinned(id, pinned)?;
            let verb = if pinned { "pinned" } else { "unpinned" };
            done(Notice::new(format!("{verb} #{id}"), &Pinned { id, pinned }))
        }
        JournalCommand::Forget(Id { id }) => {
            let erased = journal.forget(id)?;
            let others = if erased > 1 {
                format!(" and {}", units::count(erased - 1, "derived entry"))
            } else {
                String::new()
            };
            done(Notice::new(format!("forgot #{id}{others}"), &Forgotten { id, erased }))
        }
        JournalCommand::Import { transcripts } => {
            let imported = journal.import(&transcripts)?;
            Ok(Output { warnings: imported.warnings.clone(), ..options.render(&imported, Budget::PROBE)? })
        }
        JournalCommand::Export => {
            let entries = journal.newest(Filter::default(), usize::MAX)?;
            options.render(&Export(entries.into_iter().rev().collect()), Budget::UNLIMITED)
        }
        JournalCommand::HookConfig { target } => install::hook_config(target).map(Output::plain),
    }
}

fn listing(
    journal: &Journal<'_>,
    query: Option<String>,
    selection: &Selection,
    options: &Options,
) -> Result<Output> {
    let session = selection.session.as_deref().map(|name| journal.session(name)).transpose()?;
    let filter = Filter {
        session: session.as_ref().map(|it| it.name.as_str()),
        kind: selection.kind,
        ..Filter::default()
    };
    let limit = options.budget_or(Budget::PROBE).bytes() / MIN_LINE_BYTES;
    let (entries, total) = match &query {
        Some(query) if query.trim().is_empty() => {
            return Err(Error::user("the query is empty").hint("`cctx journal list` shows every entry"));
        }
        Some(query) => journal.search(query, &[filter], limit)?,
        None => (journal.recorded_first(filter, limit)?, journal.count(filter)?),
    };
    options.render(&Listing { entries, total, query }, Budget::PROBE)
}

#[derive(Serialize)]
struct Pinned {
    id: i64,
    pinned: bool,
}

#[derive(Serialize)]
struct Forgotten {
    id: i64,
    erased: usize,
}
