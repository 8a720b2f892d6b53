//! The files behind folding: each conversation's memory, each project's tally, and copies of folded files.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::memory::{Memory, Tally};
use super::sources::file_name;
use crate::env::Env;
use crate::error::Result;
use crate::state::{self, Lock, State};

/// The folder's name carries the format version.
const FOLDER: &str = "lean/v1";
const LOCK_FILE: &str = "lock";
/// Parallel reads fold one after another, in milliseconds each.
const LOCK_TIMEOUT: Duration = Duration::from_millis(1500);
const KEPT_FOR: Duration = Duration::from_secs(14 * 24 * 3600);
const MAX_TOTAL_BYTES: u64 = 128 << 20;
/// With the number of files that one conversation can fold, this bounds what pruning has to list.
const MAX_FILES: usize = 2000;

/// One conversation's part of the store, locked.
pub struct Store<'e> {
    env: &'e Env,
    folder: PathBuf,
    conversation: &'e str,
    _lock: Lock,
}

/// The conversation's memory if it has one, read without a lock or any settings.
pub fn peek(state: &State, conversation: &str) -> Option<Memory> {
    let files = state.readable(Path::new(FOLDER).join(memory_name(conversation)));
    Some(state::read_json(files.first()?).unwrap_or_else(Memory::without_folding))
}

impl<'e> Store<'e> {
    pub fn open(env: &'e Env, conversation: &'e str) -> Result<Self> {
        let folder = env.state.writable(FOLDER)?;
        let lock = Lock::acquire(&folder.join(LOCK_FILE), LOCK_TIMEOUT)?;
        Ok(Self { env, folder, conversation, _lock: lock })
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.folder)
    }

    pub fn memory(&self) -> Memory {
        let path = self.folder.join(memory_name(self.conversation));
        if !path.exists() {
            prune(&self.folder, self.env.clock.now().into(), MAX_TOTAL_BYTES);
            return Memory::default();
        }
        state::read_json(&path).unwrap_or_else(Memory::without_folding)
    }

    pub fn save_memory(&self, memory: &Memory) -> Result<()> {
        state::cache_json(&self.folder.join(memory_name(self.conversation)), memory)
    }

    pub fn change_tally<T>(&self, change: impl FnOnce(&mut Tally) -> T) -> Result<T> {
        let path = self.folder.join(format!("project-{}.json", state::key(&self.env.root)));
        let before: Tally = state::read_json(&path).unwrap_or_default();
        let mut tally = before;
        let value = change(&mut tally);
        if tally != before {
            state::cache_json(&path, &tally)?;
        }
        Ok(value)
    }

    /// Keeps `content` as the copy of the file at `path`, and tells whether it could: a copy must be exact,
    /// and no store holds a secret.
    pub fn keep_copy(&self, path: &str, content: &str) -> Result<bool> {
        if self.env.scrubber.secrets(content) != content {
            return Ok(false);
        }
        state::write_cache(&self.copy_path(path), content.as_bytes())?;
        Ok(true)
    }

    pub fn copy(&self, path: &str) -> Option<String> {
        std::fs::read_to_string(self.copy_path(path)).ok()
    }

    pub fn drop_copy(&self, path: &str) {
        // Pruning may have been first.
        let _ = std::fs::remove_file(self.copy_path(path));
    }

    /// Turns the copy into a file that no later fold replaces, and that outlasts a power cut.
    pub fn keep_as_former(&self, path: &str, content: &str) -> Result<PathBuf> {
        let former = self.folder.join(format!("former-{}-{}", state::key(content), file_name(path)));
        state::write_atomic(&former, content.as_bytes())?;
        Ok(former)
    }

    fn copy_path(&self, path: &str) -> PathBuf {
        self.folder.join(format!("copy-{}", state::key(format!("{}\n{path}", self.conversation))))
    }
}

fn memory_name(conversation: &str) -> String {
    format!("conversation-{}.json", state::key(conversation))
}

/// Removes the oldest files until the rest are young, few and small enough.
fn prune(folder: &Path, now: SystemTime, max_bytes: u64) {
    let mut files: Vec<(SystemTime, u64, PathBuf)> = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if let Ok(metadata) = entry.metadata()
            && entry.file_name() != LOCK_FILE
        {
            files.push((metadata.modified().unwrap_or(now), metadata.len(), entry.path()));
        }
    }
    files.sort_by(|a, b| b.cmp(a));
    let mut total_bytes = 0;
    for (count, (modified, bytes, path)) in files.into_iter().enumerate() {
        total_bytes += bytes;
        if modified + KEPT_FOR < now || total_bytes > max_bytes || count >= MAX_FILES {
            let _ = std::fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_files_go_by_age_and_by_size() {
        let (folder, now) = (tempfile::tempdir().unwrap(), SystemTime::now());
        for (name, days) in [("new", 1), ("older", 2), ("stale", 15), (LOCK_FILE, 99)] {
            let file = std::fs::File::create(folder.path().join(name)).unwrap();
            file.set_len(5).unwrap();
            file.set_modified(now - Duration::from_secs(days * 24 * 3600)).unwrap();
        }
        let left = |max_bytes| {
            prune(folder.path(), now, max_bytes);
            ["new", "older", "stale", LOCK_FILE].map(|name| folder.path().join(name).exists())
        };
        assert_eq!(left(100), [true, true, false, true]);
        assert_eq!(left(9), [true, false, false, true]);
    }

    #[test]
    fn the_first_format_is_read_whole() {
        let sample = include_str!("../../fixtures/stores/lean-v1.json");
        let mut memory: Memory = serde_json::from_str(sample).unwrap();
        assert_eq!(serde_json::to_string(&memory).unwrap(), sample.trim_end());
        assert!(!memory.admits("/home/dev/project/orders.py"));
    }
}
