//! A root's segments on disk.
//!
//! There is no manifest to keep in step: each segment says which versions of which files it holds, so any
//! set of segments is a valid index and a lost or damaged one only leaves files to be scanned.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;

use super::builder::SegmentBuilder;
use super::segment::Segment;
use crate::error::{Context, Result};
use crate::index::builder_lock::BuilderLock;
use crate::platform::{self, Stamp};
use crate::state::{self, State};

const STORES: &str = "index";
/// The folder's name carries the format version.
const SEGMENTS: &str = "text-v2";
const EARLIER_SEGMENTS: &str = "text-v1";
const ROOT_FILE: &str = "root";
const EXTENSION: &str = "segment";
const UNFINISHED: &str = "unfinished-";
const KEEP_UNUSED: Duration = Duration::from_secs(30 * 86_400);

#[derive(Debug, Clone)]
pub struct Store {
    state: State,
    root: PathBuf,
    name: PathBuf,
}

impl Store {
    pub fn new(state: &State, root: &Path) -> Self {
        Self { state: state.clone(), root: root.to_owned(), name: Path::new(STORES).join(state::key(root)) }
    }

    /// The folder `name` among this root's caches, created where it can be written.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.state.writable(self.name.join(name))?;
        // Its time also tells when the caches were last used.
        state::write_cache(&folder.with_file_name(ROOT_FILE), self.root.to_string_lossy().as_bytes())?;
        Ok(folder)
    }

    pub fn existing(&self, name: &str) -> Vec<PathBuf> {
        self.state.readable(self.name.join(name))
    }

    /// The folders where segments may be, whether or not they exist.
    pub fn places(&self) -> Vec<PathBuf> {
        self.state.places(self.name.join(SEGMENTS))
    }

    /// The sound segments, newest first. Those `known` are not verified again, and damaged ones are removed.
    pub fn load(&self, known: &[Arc<Segment>]) -> Vec<Arc<Segment>> {
        let mut files: Vec<PathBuf> =
            self.state.readable(self.name.join(SEGMENTS)).iter().flat_map(|folder| entries(folder)).collect();
        files.retain(|file| file.extension().is_some_and(|extension| extension == EXTENSION));
        files.sort_by(|a, b| b.file_name().cmp(&a.file_name()));
        let open = |file: &PathBuf| {
            let unchanged =
                known.iter().find(|old| old.location == *file && Some(old.stamp) == Stamp::at(file));
            unchanged.cloned().or_else(|| match Segment::open(file) {
                Err(error) if error.kind() == ErrorKind::InvalidData => state::discard(file).ok().and(None),
                opened => opened.ok().map(Arc::new),
            })
        };
        files.par_iter().filter_map(open).collect()
    }

    /// Waits to be the one process that writes segments, and clears away what a killed or an older one left.
    pub fn writer(&self, timeout: Duration) -> Result<Writer> {
        let folder = self.folder(SEGMENTS)?;
        let lock = BuilderLock::acquire(&folder.with_extension("lock"), timeout)?;
        let is_left_over = |file: &PathBuf| {
            file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(UNFINISHED))
                || state::is_leftover(file)
        };
        entries(&folder).filter(is_left_over).for_each(|file| drop(fs::remove_file(file)));
        let _ = fs::remove_dir_all(folder.with_file_name(EARLIER_SEGMENTS));
        Ok(Writer { folder, _lock: lock })
    }

    /// Each root that has caches, with their folder.
    pub fn list(state: &State) -> Vec<(PathBuf, PathBuf)> {
        let folders = state.readable(STORES).into_iter().flat_map(|stores| entries(&stores));
        folders
            .filter_map(|folder| Some((fs::read_to_string(folder.join(ROOT_FILE)).ok()?.into(), folder)))
            .collect()
    }

    /// Removes the caches of roots that are gone or long unused.
    pub fn prune(state: &State) {
        for (root, folder) in Self::list(state) {
            let used = folder.join(ROOT_FILE).metadata().and_then(|metadata| metadata.modified());
            if !root.exists() || used.is_ok_and(|used| used.elapsed().is_ok_and(|age| age > KEEP_UNUSED)) {
                let _ = fs::remove_dir_all(folder);
            }
        }
    }

    /// Keeps the caches from being pruned.
    pub fn mark_used(&self) {
        for file in self.state.readable(self.name.join(ROOT_FILE)) {
            let _ = fs::File::options()
                .append(true)
                .open(file)
                .and_then(|file| file.set_modified(platform::file_time_now()));
        }
    }
}

pub struct Writer {
    folder: PathBuf,
    _lock: BuilderLock,
}

impl Writer {
    pub fn publish(&self, builder: SegmentBuilder) -> Result<()> {
        if builder.is_empty() {
            return Ok(());
        }
        let publish = || -> std::io::Result<()> {
            let mut file = tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(&self.folder)?;
            builder.write(&mut file)?;
            // Names sort by age; the random part keeps two threads apart.
            let unique = state::key(file.path());
            let name = format!("{:020}-{unique}.{EXTENSION}", Stamp::now());
            file.persist(self.folder.join(name)).map(drop).map_err(|failure| failure.error)
        };
        publish().context(|| format!("cannot write the index in {}", self.folder.display()))
    }

    /// A segment in a read-only place stays, and is outvoted by newer ones.
    pub fn remove(&self, segment: &Segment) {
        let _ = state::discard(&segment.location);
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
