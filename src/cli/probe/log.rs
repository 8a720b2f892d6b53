//! `pctx log`.

use std::io::Read;

use clap::Args;

use super::digest::DigestArgs;
use crate::answer::Output;
use crate::cli::options::Options;
use crate::document::{self, Document, Format};
use crate::env::Env;
use crate::error::{Context, Error, Result};
use crate::probe::log::{Filter, LogAnswer, Origin, Reading, Request, Stored, Text, Time};
use crate::probe::passages::Passages;
use crate::probe::source::{Input, Source};
use crate::probe::spool::Listing;
use crate::state::ledger;
use crate::text::budget::Budget;
use crate::text::shell;

#[derive(Args)]
#[command(after_help = "Examples:
  pctx log build.log
  pctx log @s3 -q 'connection refused' -q 'timeout|deadline'
  pctx log @latest --lines 120-180
  pctx log app.log --from 18:05 --to 18:10 --level warn
  git diff | pctx log -q retry
  pctx log spec.pdf -q 'retry policy'
  make 2>&1 | pctx log --since @s3")]
pub struct LogArgs {
    /// A file, - for standard input, or a handle such as @s3 or @latest
    #[arg(value_name = "SRC")]
    source: Option<String>,
    /// The same as --query
    #[arg(value_name = "QUERY")]
    words: Vec<String>,
    /// Rank blocks by these words; parts of names and typos match, and a|b means either
    #[arg(short, long, value_name = "Q", allow_hyphen_values = true)]
    query: Vec<String>,
    /// Only the lines that match this regular expression
    #[arg(short = 'e', long, value_name = "RE", allow_hyphen_values = true)]
    regex: Option<String>,
    /// Only entries of this level or worse: trace, debug, info, warn, error or fatal
    #[arg(long, value_name = "L")]
    level: Option<String>,
    /// Only these lines
    #[arg(long, value_name = "A-B")]
    lines: Option<String>,
    /// Only the last N lines, or the last N that match
    #[arg(long, value_name = "N")]
    tail: Option<u64>,
    /// Show what is new and what has gone against this earlier run
    #[arg(long, value_name = "SRC", conflicts_with_all = ["words", "query", "regex", "level", "lines", "tail", "shape", "context", "from", "to"])]
    since: Option<String>,
    #[command(flatten)]
    digest: DigestArgs,
    /// List this project's spools
    #[arg(long, conflicts_with = "source")]
    list: bool,
}

pub fn run(args: LogArgs, options: &Options) -> Result<Output> {
    let env = options.env()?;
    if args.list {
        return options.render(&Listing::of(&env), Budget::PROBE);
    }
    let filter = Filter::new(args.regex.as_deref(), args.level.as_deref(), args.lines.as_deref())?;
    let queries = [args.words, args.query].concat();
    let request = Request { tail: args.tail, ..args.digest.request(queries, filter, options.format())? };
    if let Some(time) =
        args.since.as_ref().filter(|since| Time::period(since).is_some() && !env.cwd.join(since).exists())
    {
        return Err(Error::user(format!(
            "--since takes an earlier run to compare with, and `{time}` is a time"
        ))
        .hint(format!("for the entries from then on, write --from {}", shell::quote(time))));
    }
    let budget = options.budget_or(Budget::PROBE);
    let mut source = Input::open(&env, args.source.as_deref())?.capture_lines(&env)?;
    let is_plain_search = !request.queries.is_empty() && request.filter.is_empty() && request.tail.is_none();
    // A file with lines of its own is a log like any other, until a query asks for anchors.
    let format = Format::of(&source.name).filter(|format| is_plain_search || !format.is_text());
    if let Some(format) = format.filter(|_| args.since.is_none()) {
        return run_on_document(format, &source, is_plain_search, &request, &env, options);
    }
    let log = Stored(&source, &env.scrubber);
    let origin = match (source.spool(), source.path()) {
        (Some(spool), _) => Origin::of_command(Some(&spool.about.label), spool.about.status).elsewhere(),
        (None, Some(_)) => Origin::of_file(&source.name),
        (None, None) => Origin::default(),
    };
    let reading = match &args.since {
        Some(earlier) => {
            let earlier = Input::open(&env, Some(earlier))?.capture_lines(&env)?;
            Reading::since(&log, &Stored(&earlier, &env.scrubber), &earlier.name, &origin)?
        }
        None => Reading::of(&log, &request, &origin, budget)?,
    };
    let entry = source.ledger_entry(&env, "log");
    let mut warnings: Vec<String> = source.gap().into_iter().collect();
    let mut answer = LogAnswer { name: source.name.clone(), reference: source.reference.clone(), reading };
    if answer.reference.is_none() && !answer.is_whole(budget, options.format()) {
        warnings.extend(source.keep_or_warn(&env));
        (answer.name, answer.reference) = (source.name, source.reference);
    }
    Ok(Output { warnings, ..super::common::answer(&env, options, &answer, entry)? })
}

fn run_on_document(
    format: Format,
    source: &Source,
    is_plain_search: bool,
    request: &Request,
    env: &Env,
    options: &Options,
) -> Result<Output> {
    let mut bytes = Vec::new();
    let mut input = source.bytes()?.take(document::MAX_FILE_BYTES + 1);
    input.read_to_end(&mut bytes).context(|| format!("cannot read {}", source.name))?;
    let mut document = Document::open(format, &source.name, &bytes, None)?;
    crate::probe::table::mask_sheets(&mut document, &env.scrubber);
    let text = document.text(0..document.parts.len());
    let entry = ledger::Entry { raw: text.len() as u64, ..source.ledger_entry(env, "log") };
    if is_plain_search {
        let passages = Passages::search(&source.name, document, &request.queries, &env.scrubber);
        return super::common::answer(env, options, &passages, entry);
    }
    let reading = Reading::of(
        &Text(&text, &env.scrubber),
        request,
        &Origin::default(),
        options.budget_or(Budget::PROBE),
    )?;
    let answer = LogAnswer { name: source.name.clone(), reference: source.reference.clone(), reading };
    Ok(Output { warnings: document.notes, ..super::common::answer(env, options, &answer, entry)? })
}
