//! One root: its catalog behind the freshness barrier, its caches on disk, and whatever is kept warm.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::background::Runner;
use super::catalog::Generation;
use super::coverage::{Coverage, Reason};
use super::freshness::Tracker;
use super::snapshot::Snapshot;
use super::source::Source;
use super::trigram::Store;
use crate::error::{Error, Result};
use crate::panics::lock;
use crate::platform;
use crate::state::State;
use crate::state::faults::FaultLog;

pub struct Workspace {
    root: Arc<Path>,
    state: State,
    store: Store,
    watching: Watching,
    pub(super) text_builder: Arc<Runner>,
    pub(super) symbol_builder: Arc<Runner>,
    pub(super) change_follower: Arc<Runner>,
    /// Empty until the first barrier, and after one that failed.
    tracker: Mutex<(Option<Tracker>, Generation)>,
    warm: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
    progress: Mutex<Option<Progress>>,
}

/// How a workspace learns of changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Watching {
    /// It serves one request.
    Nothing,
    /// The events are the barrier.
    Inotify,
    /// A sweep is the barrier, and notices start the indexing between queries.
    Notices,
}

/// How far some indexing has come, in bytes of source.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub what: String,
    pub done: u64,
    pub total: u64,
}

impl Workspace {
    /// Costs nothing until it is used. A resident workspace outlives its first request, so it watches its
    /// files and may work in the background.
    pub fn new(root: &Path, state: &State, faults: &FaultLog, is_resident: bool) -> Self {
        let watching = match (is_resident, platform::HAS_INOTIFY) {
            (false, _) => Watching::Nothing,
            (true, true) => Watching::Inotify,
            (true, false) => Watching::Notices,
        };
        Self::watching_by(watching, root, state, faults)
    }

    pub(super) fn watching_by(watching: Watching, root: &Path, state: &State, faults: &FaultLog) -> Self {
        Self {
            root: root.into(),
            state: state.clone(),
            store: Store::new(state, root),
            watching,
            text_builder: Runner::new("build the text index", faults),
            symbol_builder: Runner::new("build the symbol index", faults),
            change_follower: Runner::new("follow changes", faults),
            tracker: Mutex::default(),
            warm: Mutex::default(),
            progress: Mutex::default(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn watching(&self) -> Watching {
        self.watching
    }

    /// The covered files, with every write that has returned. Never call this from a rayon task.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.barrier(|tracker| tracker.refresh(&self.store, false))
    }

    /// Like [`Workspace::snapshot`], and also sees writes that raise no event.
    pub fn swept_snapshot(&self) -> Result<Snapshot> {
        self.barrier(|tracker| tracker.refresh(&self.store, true))
    }

    /// The files of the last barrier, with the segments that are on disk now.
    pub fn reindexed_snapshot(&self) -> Result<Snapshot> {
        self.barrier(|tracker| {
            tracker.reload_segments(&self.store);
            Ok(())
        })
    }

    /// Reads one file if it is covered, with no need for the catalog.
    pub fn read(&self, path: &str) -> Result<Source> {
        let (covered, file_type) = self.coverage()?.admit_named(path)?;
        if file_type.is_dir() {
            let folder = if path.is_empty() { "the root" } else { path };
            return Err(Error::user(format!("{folder} is a folder")).hint("`files` lists what it holds"));
        }
        Source::read(&self.root, &covered)
    }

    pub fn coverage(&self) -> Result<Coverage> {
        Coverage::load(&self.root, &self.state)
    }

    /// This workspace's one value of type `T`, which lasts until the workspace is evicted.
    pub fn warm<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let value =
            lock(&self.warm).entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default())).clone();
        value.downcast().unwrap_or_default()
    }

    /// A folder for a cache of this root, such as `symbols-v1`. It is pruned with the text index.
    pub fn cache_folder(&self, name: &str) -> Result<PathBuf> {
        self.store.folder(name)
    }

    /// Every existing copy of that folder. This creates none.
    pub fn cache_folders(&self, name: &str) -> Vec<PathBuf> {
        self.store.existing(name)
    }

    pub fn progress(&self) -> Option<Progress> {
        lock(&self.progress).clone()
    }

    /// Why work in the background has stopped. A later query starts it again.
    pub fn faults(&self) -> Vec<String> {
        [&self.text_builder, &self.symbol_builder, &self.change_follower]
            .iter()
            .filter_map(|runner| runner.fault())
            .collect()
    }

    /// Makes the progress of some indexing known, until the meter is dropped.
    pub fn meter(&self, what: &'static str, total: u64) -> Meter<'_> {
        Meter { shown: &self.progress, what, done: AtomicU64::new(0), total }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn is_watching(&self) -> bool {
        lock(&self.tracker).0.as_ref().is_some_and(Tracker::is_watching)
    }

    fn barrier(&self, refresh: impl FnOnce(&mut Tracker) -> Result<()>) -> Result<Snapshot> {
        let (slot, generation) = &mut *lock(&self.tracker);
        // It is out of its slot meanwhile, so that an error or a panic leaves nothing half updated.
        let tracker = match slot.take() {
            Some(mut tracker) => refresh(&mut tracker).map(|()| tracker)?,
            None => {
                self.store.mark_used();
                Tracker::start(
                    &self.root,
                    &self.state,
                    &self.store,
                    self.watching == Watching::Inotify,
                    *generation,
                )?
            }
        };
        let catalog = slot.insert(tracker).catalog().clone();
        *generation = catalog.generation();
        if catalog.len() == 0 && catalog.left_out().any(|(path, _)| path.is_empty()) {
            let root = self.root.display().to_string();
            return Err(Reason::Unreadable.refusal(&root, &root));
        }
        Ok(Snapshot { root: self.root.clone(), catalog, caches: Arc::new(self.store.clone()) })
    }
}

pub struct Meter<'a> {
    shown: &'a Mutex<Option<Progress>>,
    what: &'static str,
    done: AtomicU64,
    total: u64,
}

impl Meter<'_> {
    pub fn advance(&self, bytes: u64) {
        let done = self.done.fetch_add(bytes, Ordering::Relaxed);
        self.set(done, self.total);
    }

    /// For work that learns its size as it goes.
    pub fn set(&self, done: u64, total: u64) {
        *lock(self.shown) = Some(Progress { what: self.what.to_owned(), done, total });
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        *lock(self.shown) = None;
    }
}
