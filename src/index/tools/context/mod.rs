//! `context`: a search and the reads that would follow it, in one answer.

mod hits;
mod render;
mod selection;

use serde::{Deserialize, Serialize};

use self::hits::{Matched, Parsed, Role};
use self::selection::{Choice, Selector};
use super::query::{MAX_LINE_BYTES, Query, Tally};
use crate::error::{Error, Result};
use crate::index::request::{Dialect, Job};
use crate::index::syntax::LineRange;
use crate::text::budget::Budget;

const MAX_RADIUS: u32 = 100;
/// Room kept for the first line, or for the fields around the snippets.
const HEADLINE_BYTES: usize = 170;
/// Room for the places of the matches that are not shown: beside a definition, and otherwise.
const BRIEF_PLACES_BYTES: usize = 120;
const PLACES_BYTES: usize = 400;
/// The read that usually follows a search, which the ledger counts as saved.
const USUAL_READ_LINES: u32 = 100;

#[derive(clap::Args, Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Args {
    #[command(flatten)]
    #[serde(flatten)]
    pub query: Query,
    /// Show at most this many lines on each side of a match, 0 to 100 [default: its whole block]
    #[arg(long, value_name = "LINES")]
    pub radius: Option<u32>,
}

pub struct Context<'a> {
    tally: Tally,
    files: Vec<Matched<'a>>,
    /// The first so many of `files`.
    parsed: Vec<Parsed>,
    choice: Choice,
    /// A definition was found, so other hits were left out although there was room.
    is_brief: bool,
    width: usize,
    dialect: Dialect,
}

pub fn run<'a>(job: &'a Job<'_>, args: &Args) -> Result<Context<'a>> {
    if let Some(radius) = args.radius.filter(|radius| *radius > MAX_RADIUS) {
        return Err(Error::user(format!("a radius of {radius} is outside 0 to {MAX_RADIUS}"))
            .hint("leave it out to see whole blocks"));
    }
    let (pattern, scope) = args.query.compile(job)?;
    let (files, tally) = hits::find(job, &args.query, &pattern, &scope)?;
    let (snapshot, workspace, budget) = (job.snapshot()?, &*job.workspace, job.call.budget);
    let parse = |file: &Matched<'_>| Parsed::read(workspace, snapshot.read(file.path), file, &pattern);
    let width = if budget.is_unlimited() { usize::MAX } else { MAX_LINE_BYTES.min(budget.bytes() / 3) };
    let mut selector =
        Selector { args, format: job.call.format, files: &files, parse: &parse, parsed: Vec::new(), width };
    let asks_for_more =
        args.query.limit.is_some() || args.query.max_matches_per_file.is_some() || args.radius.is_some();
    let wants_all = asks_for_more || budget > Budget::CODE;
    let choice = selector.choose(budget.minus(HEADLINE_BYTES + tally.skipped_line().len()), wants_all);
    let parsed = selector.parsed;
    let is_brief = !wants_all && choice.picks.first().is_some_and(|pick| pick.hit.role == Role::Definition);
    let context = Context { tally, files, parsed, choice, is_brief, width, dialect: job.call.dialect };
    job.account(context.raw_bytes() as u64, false);
    Ok(context)
}

impl Context<'_> {
    fn places_budget(&self) -> Budget {
        Budget::of(if self.is_brief { BRIEF_PLACES_BYTES } else { PLACES_BYTES })
    }

    fn raw_bytes(&self) -> usize {
        let search: usize =
            self.files.iter().map(|file| file.raw_bytes + file.path.len() * file.lines.len()).sum();
        let read = self.choice.picks.first().map_or(0, |pick| {
            let start = pick.hit.block.start;
            self.parsed[pick.file].lines.slice(LineRange::new(start, start + USUAL_READ_LINES - 1)).len()
        });
        search + read
    }
}
