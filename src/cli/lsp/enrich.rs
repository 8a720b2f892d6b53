//! Runs `lsp enrich`, here or in the background.

use std::process::Command;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::EnrichArgs;
use super::report::{Enrichment, Source};
use crate::env::Env;
use crate::error::{Context, Error, Result};
use crate::index::lsp::{self, Outcome, Run, SERVERS, Server};
use crate::index::workspace::Workspace;
use crate::platform;

const START_TIMEOUT: Duration = Duration::from_secs(5);

pub fn run(env: &Env, workspace: &Workspace, args: &EnrichArgs) -> Result<Enrichment> {
    let named = args.language.iter().map(|name| Server::of_language(name)).collect::<Result<Vec<_>>>()?;
    let is_wanted = |it: &&Server| named.is_empty() || named.iter().any(|named| named.program == it.program);
    let (snapshot, mut answer, mut found) = (workspace.snapshot()?, Enrichment::default(), Vec::new());
    for server in SERVERS.iter().filter(is_wanted).filter(|server| !server.files(&snapshot).is_empty()) {
        match server.find() {
            Some(program) => found.push((server, program)),
            None => answer.missing.push(Source::of(server, None, workspace, Some(&snapshot))),
        }
    }
    if found.is_empty() {
        return Err(nothing_to_ask(&answer.missing, &args.language));
    }
    if args.background {
        return Ok(Enrichment { pid: Some(start_in_background(env, workspace, args)?), ..answer });
    }
    let run = Run::begin(workspace)?;
    for (server, program) in found.iter().take_while(|_| run.interruption().is_none()) {
        let style = ProgressStyle::with_template("asking {msg} {wide_bar} {pos} of {len} files");
        let bar = ProgressBar::no_length()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
            .with_message(server.program);
        let show = |done: usize, all: usize| {
            bar.set_length(all as u64);
            bar.set_position(done as u64);
        };
        answer.runs.push(run.ask(
            server,
            program,
            Duration::from_secs(args.timeout),
            &env.scrubber,
            &show,
        )?);
        bar.finish_and_clear();
    }
    answer.signal = run.interruption();
    let has_failed = |run: &Outcome| run.stopped.is_some() && run.uses == run.unanswered;
    if answer.signal.is_none() && answer.runs.iter().all(has_failed) {
        let causes =
            answer.runs.iter().flat_map(|run| Some(format!("{}: {}", run.server, run.stopped.as_ref()?)));
        return Err(Error::user(causes.collect::<Vec<_>>().join("\n")));
    }
    Ok(answer)
}

fn nothing_to_ask(missing: &[Source], languages: &[String]) -> Error {
    if missing.is_empty() {
        let which = if languages.is_empty() {
            "a language with a known server".to_owned()
        } else {
            languages.join(" or ")
        };
        return Error::user(format!("the project has no file in {which}"))
            .hint("`cctx lsp sources` lists the languages");
    }
    let list = |part: fn(&Source) -> &'static str, between| {
        missing.iter().map(part).collect::<Vec<_>>().join(between)
    };
    Error::user(format!("not installed: {}", list(|it| it.server, ", "))).hint(list(|it| it.install, "; "))
}

fn start_in_background(env: &Env, workspace: &Workspace, args: &EnrichArgs) -> Result<u32> {
    if lsp::is_running(workspace) {
        return Err(Error::user("another `lsp enrich` is running here")
            .hint("`cctx lsp sources` shows how far it has come"));
    }
    let action = || "cannot start the run in the background";
    let mut command = Command::new(std::env::current_exe().context(action)?);
    command.args(["lsp", "enrich", "--timeout", &args.timeout.to_string(), "--root"]).arg(&env.root);
    command.args(args.language.iter().flat_map(|language| ["--language", language]));
    let mut child = platform::spawn_detached(&mut command).context(action)?;
    // From the moment that this returns, `sources` must not say that nothing runs.
    let started = Instant::now();
    while !lsp::is_running(workspace)
        && matches!(child.try_wait(), Ok(None))
        && started.elapsed() < START_TIMEOUT
    {
        std::thread::sleep(Duration::from_millis(5));
    }
    if matches!(child.try_wait(), Ok(Some(status)) if !status.success()) {
        return Err(Error::system("the run in the background failed at once")
            .hint("without --background it says why"));
    }
    Ok(child.id())
}
