//! The private per-user folder that holds every store, and safe ways to write in it.
//!
//! Sandboxes often make the home folder read-only. Writers then use a private temporary folder, and
//! readers always look in both.

pub mod database;
pub mod faults;
pub mod ledger;
pub mod salvage;

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::clock::Clock;
use crate::error::{Context, Error, Result};
use crate::platform;
use crate::text::units;

const TEMPORARY_PREFIX: &str = ".cctx-";
const TEMPORARY_SUFFIX: &str = ".tmp";
/// What SQLite adds to a database's name for its log, the log's index and its rollback journal.
const SQLITE_SIDE_FILES: [&str; 3] = ["-wal", "-shm", "-journal"];

#[derive(Debug, Clone)]
pub struct State {
    primary: Option<PathBuf>,
    /// Clones share it, since finding out takes a write to the disk.
    writable: Arc<OnceLock<Result<PathBuf>>>,
}

impl State {
    pub fn new(primary: Option<PathBuf>) -> Self {
        Self { primary, writable: Arc::default() }
    }

    /// The store folder `name`, created where this process can write.
    pub fn writable(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let folder = self.writable.get_or_init(|| self.find_writable()).clone()?.join(name);
        platform::create_private_folder(&folder).context(|| format!("cannot create {}", folder.display()))?;
        Ok(folder)
    }

    /// Every existing copy of the store `name`, the primary one first.
    pub fn readable(&self, name: impl AsRef<Path>) -> Vec<PathBuf> {
        let fallbacks = platform::readable_temporary_folders()
            .into_iter()
            .filter(|base| platform::is_private_folder(base));
        let bases = self.primary.clone().into_iter().chain(fallbacks.map(|base| self.fallback_in(&base)));
        bases.map(|base| base.join(&name)).filter(|store| store.exists()).collect()
    }

    /// Everywhere that the store `name` could be, for noticing when it appears.
    pub fn places(&self, name: impl AsRef<Path>) -> Vec<PathBuf> {
        let fallbacks = platform::temporary_folders().into_iter().map(|base| self.fallback_in(&base));
        self.primary.clone().into_iter().chain(fallbacks).map(|base| base.join(&name)).collect()
    }

    /// The value of `CCTX_HOME` that gives another process this state.
    pub fn primary(&self) -> Option<&Path> {
        self.primary.as_deref()
    }

    /// Whether `path` is in the lasting state folder, and not in a sandbox's temporary one.
    pub fn is_primary(&self, path: &Path) -> bool {
        self.primary.as_ref().is_some_and(|primary| path.starts_with(primary))
    }

    fn fallback_in(&self, temporary: &Path) -> PathBuf {
        temporary.join(key(self.primary.as_deref().unwrap_or(Path::new(""))))
    }

    fn find_writable(&self) -> Result<PathBuf> {
        let mut cause = None;
        if let Some(primary) = &self.primary {
            match accept_writes(primary) {
                Ok(()) => return Ok(primary.clone()),
                Err(error) => cause = Some(Error::caused_by(primary.display(), &error).message),
            }
        }
        for temporary in platform::temporary_folders() {
            let folder = self.fallback_in(&temporary);
            let is_ours = platform::create_private_folder(&temporary).is_ok()
                && platform::is_private_folder(&temporary);
            if is_ours && accept_writes(&folder).is_ok() {
                return Ok(folder);
            }
        }
        let cause = cause.unwrap_or_else(|| "there is no home folder".to_owned());
        Err(Error::system(format!("no state folder can be written ({cause})"))
            .hint("set CCTX_HOME to a folder that you can write to"))
    }
}

/// Only a real write tells: sandboxes refuse it whatever the permission bits say.
fn accept_writes(folder: &Path) -> std::io::Result<()> {
    platform::create_private_folder(folder)?;
    tempfile::tempfile_in(folder).map(drop)
}

/// A short, stable file name for a path or any other text.
pub fn key(of: impl AsRef<std::ffi::OsStr>) -> String {
    units::hex(&Sha256::digest(of.as_ref().as_encoded_bytes())[..8])
}

/// Replaces `path` so that a reader, a crash or a power cut sees the old bytes or the new and never a mix.
///
/// A file that exists keeps its permissions; a new one is private.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> Result<()> {
    clear_leftovers(folder_of(path));
    replace_file(path, bytes, File::sync_all)
}

/// As [`write_atomic`], for a file that everyone may read. It is never private under its own name.
pub fn write_readable(path: &Path, bytes: &[u8]) -> Result<()> {
    clear_leftovers(folder_of(path));
    replace_file(path, bytes, |file| platform::make_readable(file).and_then(|()| file.sync_all()))
}

/// As [`write_atomic`] without waiting for the disk, for a file that a power cut may empty at no real loss.
pub fn write_cache(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_file(path, bytes, |_| Ok(()))
}

/// As [`write_cache`], for a value that [`read_json`] gives back.
pub fn cache_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let bytes = serde_json::to_vec(value).context(|| format!("cannot write {}", path.display()))?;
    write_cache(path, &bytes)
}

/// The value in a small JSON file of ours. A damaged file counts as none, and the next write replaces it.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

fn replace_file(path: &Path, bytes: &[u8], before_rename: fn(&File) -> std::io::Result<()>) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let mut file = tempfile::Builder::new()
            .prefix(TEMPORARY_PREFIX)
            .suffix(TEMPORARY_SUFFIX)
            .tempfile_in(folder_of(path))?;
        // The lock tells `clear_leftovers` that the writer is alive. Some file systems have none.
        let _ = file.as_file().try_lock();
        file.write_all(bytes)?;
        if let Ok(existing) = path.metadata() {
            file.as_file().set_permissions(existing.permissions())?;
        }
        before_rename(file.as_file())?;
        platform::persist(file, path)
    };
    // Another process may have cleared the file away in the moment before it was locked.
    let written = write()
        .or_else(|error| if error.kind() == std::io::ErrorKind::NotFound { write() } else { Err(error) });
    written.context(|| format!("cannot write {}", path.display()))
}

/// Deletes a file that may be open or mapped. Windows can keep its name until it is closed, so it first gets one
/// that [`clear_leftovers`] knows.
pub fn discard(path: &Path) -> std::io::Result<()> {
    let mut names = tempfile::Builder::new();
    let names = names.prefix(TEMPORARY_PREFIX).suffix(TEMPORARY_SUFFIX);
    names.make_in(folder_of(path), |aside| std::fs::rename(path, aside)).map(drop)
}

/// Deletes the temporary files that killed writers left in `folder`. One that will not go does no harm.
pub fn clear_leftovers(folder: &Path) {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    for file in entries.map(|entry| entry.path()).filter(|path| is_leftover(path)) {
        let _ = std::fs::remove_file(file);
    }
}

/// Whether `path` is a temporary file of ours whose writer is gone.
pub fn is_leftover(path: &Path) -> bool {
    path.file_name().and_then(|name| name.to_str()).is_some_and(is_temporary_name)
        && path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
        && File::open(path).is_ok_and(|file| !matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}

fn is_temporary_name(name: &str) -> bool {
    let Some(rest) = name.strip_prefix(TEMPORARY_PREFIX) else { return false };
    let random = rest.strip_suffix(TEMPORARY_SUFFIX).unwrap_or(rest);
    // The first release gave them no suffix, and `.cctx-backup` could be the user's.
    let is_word = random == rest && random.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    random.len() == 6 && random.bytes().all(|byte| byte.is_ascii_alphanumeric()) && !is_word
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Renames the damaged store at `path`, with any side files of SQLite's, and returns its new name.
pub fn set_aside(path: &Path, clock: Clock) -> Result<PathBuf> {
    let kept = path.with_extension(format!("damaged-{}", clock.milliseconds()));
    for suffix in SQLITE_SIDE_FILES {
        // Most stores have none of these.
        let _ = std::fs::rename(side_file(path, suffix), side_file(&kept, suffix));
    }
    std::fs::rename(path, &kept).context(|| format!("cannot set {} aside", path.display()))?;
    Ok(kept)
}

/// The file whose name is that of `path` and then `suffix`.
pub fn side_file(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// An exclusive lock between processes. It ends when dropped, or with its process.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

impl Lock {
    pub fn acquire(path: &Path, timeout: Duration) -> Result<Self> {
        let action = || format!("cannot lock {}", path.display());
        let file =
            platform::private_file().create(true).append(true).read(true).open(path).context(action)?;
        let deadline = Instant::now() + timeout;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self { _file: file }),
                Err(TryLockError::Error(error)) => return Err(error).context(action),
                Err(TryLockError::WouldBlock) if Instant::now() >= deadline => {
                    return Err(Error::system(format!("{}: another process holds it", action()))
                        .hint("try again in a moment"));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_held_lock_times_out_and_a_dropped_one_is_free() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let held = Lock::acquire(&path, Duration::ZERO).unwrap();
        assert!(Lock::acquire(&path, Duration::from_millis(5)).is_err());
        drop(held);
        assert!(Lock::acquire(&path, Duration::from_secs(5)).is_ok());
    }

    #[test]
    fn a_store_is_set_aside_with_its_log() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.db");
        for suffix in ["", "-wal"] {
            std::fs::write(side_file(&path, suffix), suffix).unwrap();
        }
        let kept = set_aside(&path, Clock::Fixed(jiff::Timestamp::from_second(7).unwrap())).unwrap();
        assert_eq!(kept, folder.path().join("store.damaged-7000"));
        assert_eq!(std::fs::read(side_file(&kept, "-wal")).unwrap(), b"-wal");
        assert!(!path.exists());
    }

    #[test]
    fn only_a_dead_writers_files_are_cleared() {
        let folder = tempfile::tempdir().unwrap();
        let files = [".cctx-a1B2c3", ".cctx-abcdef.tmp", ".cctx-backup", ".cctx.toml", ".cctx-Living.tmp"]
            .map(|name| folder.path().join(name));
        files.iter().for_each(|file| std::fs::write(file, "").unwrap());
        let _writer = Lock::acquire(&files[4], Duration::ZERO).unwrap();
        write_atomic(&folder.path().join("file"), b"").unwrap();
        assert_eq!(files.map(|file| file.exists()), [false, false, true, true, true]);
    }

    #[test]
    fn an_atomic_write_leaves_only_its_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        write_atomic(&path, b"old").unwrap();
        write_atomic(&path, b"new").unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), b"new");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
