//! What `lsp sources` and `lsp enrich` answer.

use std::fmt::Write;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use crate::answer::{self, Answer};
use crate::index::lsp::{self, Outcome, Server};
use crate::index::snapshot::Snapshot;
use crate::index::workspace::Workspace;
use crate::text::budget::Budget;
use crate::text::units;

#[derive(Serialize)]
pub struct Source {
    language: &'static str,
    pub server: &'static str,
    /// Where it is installed, if it is.
    path: Option<String>,
    pub install: &'static str,
    files: usize,
    enriched_files: usize,
    last_run: Option<Outcome>,
}

#[derive(Serialize)]
pub struct Sources {
    pub running: bool,
    pub sources: Vec<Source>,
}

#[derive(Default, Serialize)]
pub struct Enrichment {
    /// Of the run in the background.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
    pub runs: Vec<Outcome>,
    /// The project's languages that have no server installed.
    pub missing: Vec<Source>,
    #[serde(skip)]
    pub signal: Option<i32>,
}

impl Source {
    pub fn of(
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
