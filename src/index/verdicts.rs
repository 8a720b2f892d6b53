//! What language servers said that the graph did not know, kept as one small record for each source file.
//!
//! So a query reads only the records of the files that it looks at, and a run that is cut short keeps what it did.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::snapshot::Snapshot;
use crate::error::Result;
use crate::platform::Stamp;
use crate::state;

/// The name carries the format version.
pub const FOLDER: &str = "lsp-v1";
const RECORD_EXTENSION: &str = "record";
const ALIASES: &str = "aliases.json";

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub stamp: Stamp,
    /// A branch switch gives the same text a new stamp.
    pub sha256: String,
    pub verdicts: Vec<Verdict>,
}

/// What the `nth` use of `name` on `line` means.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Verdict {
    pub line: u32,
    pub name: String,
    pub nth: u32,
    /// A checksum of what the graph made of it. If that changes, so has another file that the meaning rests on.
    pub overrules: u32,
    pub meaning: Meaning,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Meaning {
    /// Paths and qualified names, which outlast an edit that moves the lines.
    Symbols(Vec<(String, String)>),
    External,
    /// A method of a dependency's interface, which a type of the project may implement.
    ExternalInterface,
}

/// For a definition's name, the other names under which servers found it used.
pub type Aliases = BTreeMap<String, BTreeSet<String>>;

pub struct Verdicts {
    folders: Vec<PathBuf>,
}

impl Verdicts {
    pub fn of(snapshot: &Snapshot) -> Self {
        Self { folders: snapshot.cache_folders(FOLDER) }
    }

    /// The record of `path`, unless the file has changed since.
    pub fn record(&self, snapshot: &Snapshot, path: &str) -> Option<Record> {
        let is_current = |record: &Record| {
            snapshot.stamp(path) == Some(record.stamp)
                || snapshot.read(path).is_ok_and(|source| source.sha256() == record.sha256)
        };
        self.folders.iter().filter_map(|folder| state::read_json(&record_file(folder, path))).find(is_current)
    }

    pub fn aliases(&self) -> Aliases {
        let mut all = Aliases::new();
        for (name, others) in
            self.folders.iter().filter_map(|it| state::read_json::<Aliases>(&it.join(ALIASES))).flatten()
        {
            all.entry(name).or_default().extend(others);
        }
        all
    }
}

pub fn record_file(folder: &Path, path: &str) -> PathBuf {
    folder.join(state::key(path)).with_extension(RECORD_EXTENSION)
}

pub fn save_aliases(folder: &Path, aliases: &Aliases) -> Result<()> {
    state::cache_json(&folder.join(ALIASES), aliases)
}

/// Deletes the records of files that are gone. One that will not go does no harm.
pub fn prune(folder: &Path, snapshot: &Snapshot) {
    let wanted: BTreeSet<PathBuf> = snapshot.files().map(|(path, _)| record_file(folder, path)).collect();
    for file in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        if file.extension().is_some_and(|it| it == RECORD_EXTENSION) && !wanted.contains(&file) {
            let _ = std::fs::remove_file(file);
        }
    }
}
