//! `lsp`. It is no code tool: a server needs the caller's `PATH`, and no agent may start one over MCP.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use clap::Subcommand;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::Value;

use super::options::Options;
use crate::answer::{self, Answer, Output};
use crate::env::Env;
use crate::error::{Context, Error, Result};
use crate::index::coverage;
use crate::index::lsp::{self, Outcome, Run, SERVERS, Server};
use crate::index::snapshot::Snapshot;
use crate::index::workspace::Workspace;
use crate::platform;
use crate::text::budget::Budget;
use crate::text::units;

const START_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Subcommand)]
pub enum LspCommand {
    /// List the language servers that are installed, and how to install the others
    #[command(after_help = "Example:\n  cctx lsp sources")]
    Sources,
    /// Have language servers resolve the graph's edges; they may run the project's build scripts and plugins
    #[command(after_help = "Example:\n  cctx lsp enrich --language python --background")]
    Enrich(EnrichArgs),
}

#[derive(clap::Args)]
pub struct EnrichArgs {
    /// Only this language's server: rust, python, typescript, go or c [default: all that the project needs]
    #[arg(long, value_name = "LANGUAGE")]
    language: Vec<String>,
    /// Return at once; `lsp sources` shows how it goes
    #[arg(long)]
    background: bool,
    /// How long each server may take; what it has answered by then is kept
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
}

#[derive(Serialize)]
struct Source {
    language: &'static str,
    server: &'static str,
    /// Where it is installed, if it is.
    path: Option<String>,
    install: &'static str,
    files: usize,
    enriched_files: usize,
    last_run: Option<Outcome>,
}

#[derive(Serialize)]
struct Sources {
    running: bool,
    sources: Vec<Source>,
}

#[derive(Default, Serialize)]
struct Enrichment {
    /// Of the run in the background.
    #[serde(skip_serializing_if = "Option::is_none")]
    pid: Option<u32>,
    runs: Vec<Outcome>,
    /// The project's languages that have no server installed.
    missing: Vec<Source>,
    #[serde(skip)]
    signal: Option<i32>,
}

pub fn run(command: &LspCommand, options: &Options) -> Result<Output> {
    let env = options.env()?;
    let workspace = Workspace::new(&env.root, &env.state, &env.fault_log(), false);
    let is_project = coverage::check_root(&env.root, env.home.as_deref());
    match command {
        LspCommand::Sources => {
            let snapshot = is_project.is_ok().then(|| workspace.snapshot()).transpose()?;
            let source = |server: &Server| Source::of(server, server.find(), &workspace, snapshot.as_ref());
            let sources = SERVERS.iter().map(source).collect();
            options.render(&Sources { running: lsp::is_running(&workspace), sources }, Budget::CODE)
        }
        LspCommand::Enrich(args) => {
            is_project?;
            options.render(&enrich(&env, &workspace, args)?, Budget::CODE)
        }
    }
}

fn enrich(env: &Env, workspace: &Workspace, args: &EnrichArgs) -> Result<Enrichment> {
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

impl Source {
    fn of(
        server: &Server,
        path: Option<PathBuf>,
        workspace: &Workspace,
        snapshot: Option<&Snapshot>,
    ) -> Self {
        let files = snapshot.map(|snapshot| server.files(snapshot)).unwrap_or_default();
        Self {
            language: server.language(),
            server: server.program,
            path: path.map(|path| path.display().to_string()),
            install: server.install,
            files: files.len(),
            enriched_files: snapshot.map_or(0, |snapshot| lsp::enriched_files(snapshot, &files)),
            last_run: lsp::last_outcome(workspace, server),
        }
    }

    fn line(&self) -> String {
        let mut text = match &self.path {
            Some(path) => format!("{}: {path}", self.language),
            None => format!("{}: {} is not installed ({})", self.language, self.server, self.install),
        };
        if self.files > 0 {
            let _ =
                write!(text, "; {} of {} enriched", self.enriched_files, units::count(self.files, "file"));
        }
        let stopped = self.last_run.iter().flat_map(|run| &run.stopped);
        text.extend(stopped.map(|cause| format!("; the last run stopped: {cause}")));
        text + "\n"
    }
}

impl Answer for Sources {
    fn text(&self, _budget: Budget) -> String {
        let running = self.running.then(|| "`lsp enrich` is running\n".to_owned());
        running.into_iter().chain(self.sources.iter().map(Source::line)).collect()
    }

    fn json(&self, _budget: Budget) -> Value {
        answer::to_json(self)
    }
}

fn outcome_lines(run: &Outcome) -> String {
    let mut text = format!(
        "{}: asked {} about {} in {} of {}: {} newly resolved, {} ruled out, {} unanswered",
        run.language,
        run.server,
        units::count(run.uses, "use"),
        run.asked_files,
        units::count(run.files, "file"),
        run.resolved,
        run.ruled_out,
        run.unanswered
    );
    if run.unknown_files > 0 {
        let _ = write!(text, "; no answer for {}", units::count(run.unknown_files, "file"));
    }
    text.extend(run.stopped.iter().map(|cause| format!("\n stopped: {cause}")));
    text.extend(run.warning.iter().map(|warning| format!("\n it reported: {warning}")));
    text + "\n"
}

impl Answer for Enrichment {
    fn text(&self, _budget: Budget) -> String {
        let started =
            self.pid.map(|pid| format!("enriching as pid {pid}; `cctx lsp sources` shows how it goes\n"));
        let runs = self.runs.iter().map(outcome_lines);
        started.into_iter().chain(runs).chain(self.missing.iter().map(Source::line)).collect()
    }

    fn json(&self, _budget: Budget) -> Value {
        answer::to_json(self)
    }

    fn status(&self) -> u8 {
        let is_partial = self.runs.iter().any(|run| run.stopped.is_some());
        self.signal.map_or(u8::from(is_partial), |signal| (answer::SIGNAL_STATUS + signal) as u8)
    }
}
