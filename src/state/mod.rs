//! The private per-user folder that holds every store, and safe ways to write in it.
//!
//! Sandboxes often make the home folder read-only. Writers then use a private temporary folder, and
//! readers always look in both.

pub mod faults;
pub mod ledger;

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use crate::error::{Context, Error, Result};
use crate::platform;
use crate::text::units;

#[derive(Debug, Clone)]
pub struct State {
    primary: Option<PathBuf>,
    writable: OnceLock<Result<PathBuf>>,
}

impl State {
    pub fn new(primary: Option<PathBuf>) -> Self {
        Self { primary, writable: OnceLock::new() }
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

/// Replaces `path` so that a reader, or a crash, sees the old bytes or the new and never a mix.
///
/// A file that exists keeps its permissions; a new one is private.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty());
        let mut file =
            tempfile::Builder::new().prefix(".cctx-").tempfile_in(folder.unwrap_or(Path::new(".")))?;
        file.write_all(bytes)?;
        if let Ok(existing) = path.metadata() {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().context(|| format!("cannot write {}", path.display()))
}

/// An exclusive lock between processes. It ends when dropped, or with its process.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

impl Lock {
    pub fn acquire(path: &Path, patience: Duration) -> Result<Self> {
        let action = || format!("cannot lock {}", path.display());
        let file =
            platform::private_file().create(true).append(true).read(true).open(path).context(action)?;
        let deadline = Instant::now() + patience;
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
    fn an_atomic_write_leaves_only_its_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        write_atomic(&path, b"old").unwrap();
        write_atomic(&path, b"new").unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), b"new");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
