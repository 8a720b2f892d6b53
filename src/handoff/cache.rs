//! Verified answers, one scrubbed file each, named by a hash of everything that the answer depends on.

use std::fmt::Write;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::answer::{self, Answer, fit};
use crate::config;
use crate::env::Env;
use crate::error::{Context, Result};
use crate::platform;
use crate::state;
use crate::text::budget::{Budget, clip};
use crate::text::scrub::{HoldsText, Redacted};
use crate::text::{terminal, units};
use crate::usage::handoffs::Spent;

/// The folder's name carries the format version.
const FOLDER: &str = "answers/v1";
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const LISTED_ANSWERS: usize = 10;
const LISTED_QUESTION_BYTES: usize = 100;

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    /// Milliseconds since the Unix epoch.
    pub at: i64,
    pub root: String,
    pub commit: String,
    pub command: String,
    pub client: String,
    pub version: String,
    pub question: String,
    pub answer: String,
    /// A hash of the lines that the answer cites.
    pub code_hash: String,
    pub spent: Spent,
    #[serde(default)]
    pub evidence: Option<Evidence>,
}

/// The lines that the evidence showed, without their text.
#[derive(Debug, Serialize, Deserialize)]
pub struct Evidence {
    pub places: String,
    pub code_hash: String,
}

impl HoldsText for Entry {
    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let models = self.spent.models.iter_mut().map(|used| &mut used.model);
        let places = self.evidence.iter_mut().map(|evidence| &mut evidence.places);
        [&mut self.question, &mut self.answer, &mut self.version].into_iter().chain(models).chain(places)
    }
}

pub(super) fn key<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.as_ref().len() as u64).to_le_bytes());
        hash.update(part);
    }
    units::hex(&hash.finalize())
}

/// A damaged entry is a miss, and the next answer replaces it.
pub(super) fn get(env: &Env, key: &str) -> Option<Entry> {
    let mut files = env
        .state
        .readable(FOLDER)
        .into_iter()
        .filter_map(|folder| File::at(folder.join(format!("{key}.json"))));
    files.find_map(|file| file.is_younger(env.config.cache.max_days).then(|| file.read())?)
}

pub(super) fn put(env: &Env, key: &str, entry: &Redacted<Entry>) -> Result<()> {
    let bytes = serde_json::to_vec(&**entry).context(|| "cannot write the answer")?;
    state::write_atomic(&env.state.writable(FOLDER)?.join(format!("{key}.json")), &bytes)?;
    prune(env, &env.config.cache).map(drop)
}

struct File {
    path: PathBuf,
    bytes: u64,
    written: SystemTime,
}

impl File {
    fn at(path: PathBuf) -> Option<Self> {
        let metadata = path.metadata().ok().filter(|_| path.extension().is_some_and(|it| it == "json"))?;
        Some(Self { bytes: metadata.len(), written: metadata.modified().ok()?, path })
    }

    /// The newest first.
    fn all(env: &Env) -> Vec<Self> {
        let entries = env.state.readable(FOLDER).into_iter().flat_map(|folder| folder.read_dir()).flatten();
        let mut files: Vec<Self> = entries.filter_map(|entry| Self::at(entry.ok()?.path())).collect();
        files.sort_by_key(|file| std::cmp::Reverse(file.written));
        files
    }

    fn is_younger(&self, days: u32) -> bool {
        platform::file_time_now().duration_since(self.written).unwrap_or_default() < DAY * days
    }

    fn read(&self) -> Option<Entry> {
        state::read_json(&self.path)
    }
}

#[derive(Default, Serialize)]
pub struct Pruned {
    removed: usize,
    removed_bytes: u64,
    entries: usize,
    bytes: u64,
}

/// Removes what is too old, and then the oldest until the rest fits.
pub fn prune(env: &Env, limits: &config::Cache) -> Result<Pruned> {
    let mut pruned = Pruned::default();
    let room = limits.max_total_mb.saturating_mul(1 << 20);
    for file in File::all(env) {
        if pruned.removed == 0 && file.is_younger(limits.max_days) && pruned.bytes + file.bytes <= room {
            (pruned.entries, pruned.bytes) = (pruned.entries + 1, pruned.bytes + file.bytes);
            continue;
        }
        match std::fs::remove_file(&file.path) {
            // Another process was first.
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            removed => removed.context(|| format!("cannot remove {}", file.path.display()))?,
        }
        (pruned.removed, pruned.removed_bytes) = (pruned.removed + 1, pruned.removed_bytes + file.bytes);
    }
    Ok(pruned)
}

impl Answer for Pruned {
    fn text(&self, _budget: Budget) -> String {
        let (removed, freed) = (units::count(self.removed, "answer"), units::bytes(self.removed_bytes));
        format!("removed {removed} ({freed}); {} left ({})\n", self.entries, units::bytes(self.bytes))
    }

    fn json(&self, _budget: Budget) -> Value {
        answer::to_json(self)
    }
}

#[derive(Clone, Serialize)]
pub struct Status {
    entries: usize,
    bytes: u64,
    max_days: u32,
    max_total_mb: u64,
    /// The newest first.
    answers: Vec<Listed>,
    truncated: bool,
}

#[derive(Clone, Serialize)]
struct Listed {
    at: String,
    root: String,
    commit: String,
    command: String,
    client: String,
    version: String,
    question: String,
}

pub fn status(env: &Env, lists_all: bool) -> Status {
    let files = File::all(env);
    let listed = |Entry { at, root, commit, command, client, version, question, .. }| Listed {
        at: Timestamp::from_millisecond(at).unwrap_or_default().strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
        // The user may have added a pattern since.
        question: env.scrubber.text(&question).into_owned(),
        root,
        commit,
        command,
        client,
        version,
    };
    let most = if lists_all { usize::MAX } else { LISTED_ANSWERS };
    Status {
        entries: files.len(),
        bytes: files.iter().map(|file| file.bytes).sum(),
        max_days: env.config.cache.max_days,
        max_total_mb: env.config.cache.max_total_mb,
        answers: files.iter().filter_map(File::read).map(listed).take(most).collect(),
        truncated: files.len() > most,
    }
}

impl Answer for Status {
    fn text(&self, budget: Budget) -> String {
        fit::rows(self.answers.len(), budget, |shown| {
            let (answers, bytes) = (units::count(self.entries, "cached answer"), units::bytes(self.bytes));
            let (days, most) = (units::count(self.max_days, "day"), self.max_total_mb);
            let mut text = format!("{answers} in {bytes}, kept for {days} and up to {most} MB");
            if self.truncated || shown < self.answers.len() {
                let _ = write!(text, "; the newest {shown} shown, all with --budget 0");
            }
            for Listed { at, root, commit, command, client, question, .. } in &self.answers[..shown] {
                let (commit, question) = (commit.get(..7).unwrap_or(commit), terminal::one_line(question));
                let question = clip(&question, LISTED_QUESTION_BYTES);
                let _ = write!(text, "\n{at} {root} at {commit}, {command} by {client}: {question}");
            }
            text + "\n"
        })
    }

    fn json(&self, budget: Budget) -> Value {
        fit::rows(self.answers.len(), budget, |shown| {
            let truncated = self.truncated || shown < self.answers.len();
            answer::to_json(&Self { answers: self.answers[..shown].to_vec(), truncated, ..*self })
        })
    }
}
