//! The index on disk. It is a cache: one that proves damaged is thrown away and built again.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;
use tantivy::indexer::{IndexWriterOptions, LogMergePolicy, UserOperation};
use tantivy::{Index, IndexWriter, ReloadPolicy, TantivyDocument, TantivyError};

use super::facts::{Extract, is_too_large};
use super::integrity::{self, Check};
use super::schema::{self, Field};
use super::view::Segment;
use crate::cancellation::Cancellation;
use crate::error::{Context, Error, Result};
use crate::index::builder_lock::BuilderLock;
use crate::index::snapshot::Snapshot;
use crate::index::stamped::StampedFiles;
use crate::index::workspace::Workspace;
use crate::panics;
use crate::platform::Stamp;
use crate::state::Lock;

/// The folder's name carries the format version, which covers what is extracted from a file too.
pub const FOLDER: &str = "symbols-v3";
const EARLIER_FOLDERS: [&str; 2] = ["symbols-v1", "symbols-v2"];
const WRITER_MEMORY_BYTES: usize = 200 << 20;
/// Merging segments larger than this would cost more than it saves any query.
const MAX_MERGED_DOCUMENTS: usize = 20_000;
/// A build commits this often, so that queries see its progress and a crash loses little.
const COMMIT_BYTES: u64 = 64 << 20;
/// One such part of a batch can be read in the time that it takes to commit one.
const AHEAD_SHARES: u64 = 6;
/// Each thread holds a syntax tree.
const MAX_THREADS: usize = 8;

pub type Segments = Vec<Arc<Segment>>;
pub type Work<'a> = (&'a str, Stamp);

/// The effort of indexing a file, in bytes.
pub fn weight((path, stamp): &Work<'_>) -> u64 {
    256 + if is_too_large(path, *stamp) { 0 } else { stamp.size }
}

/// Takes off the start of `work` as many files as it takes to reach `bytes`.
pub fn take_leading<'w, 'a>(work: &mut &'w [Work<'a>], bytes: u64) -> &'w [Work<'a>] {
    let (mut count, mut total) = (0, 0);
    while let Some(file) = work.get(count).filter(|_| total < bytes) {
        (count, total) = (count + 1, total + weight(file));
    }
    work.split_off(..count).unwrap_or_default()
}

/// The committed segments, reusing those `known`. A missing or damaged index has none.
pub fn load(workspace: &Workspace, known: &[Arc<Segment>]) -> Segments {
    let check = if known.is_empty() { Check::AllIfSmall } else { Check::Changed };
    let read = |folder: &PathBuf| open(folder, check, known).map(|(_, segments)| segments);
    workspace.cache_folders(FOLDER).iter().filter_map(|folder| read(folder).ok()).flatten().collect()
}

/// The files of the index as they are now.
pub fn stamped_files(workspace: &Workspace) -> StampedFiles {
    let folders = workspace.cache_folders(FOLDER);
    let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
    StampedFiles::of(entries.map(|entry| entry.path()).collect())
}

/// Indexes `work` for one query only.
pub fn in_memory(snapshot: &Snapshot, work: &[Work<'_>]) -> Result<Segments> {
    let index = Index::create_in_ram(schema::schema());
    let mut writer = Writer::new(&index, None).context(|| "cannot index in memory")?;
    writer.add(snapshot, work, &|_| {})?;
    writer.finish()?;
    segments(&index, &[]).context(|| "cannot index in memory")
}

fn segments(index: &Index, known: &[Arc<Segment>]) -> tantivy::Result<Segments> {
    let searcher = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?.searcher();
    searcher.segment_readers().iter().map(|reader| Segment::open(reader, known)).collect()
}

fn open(folder: &Path, check: Check, known: &[Arc<Segment>]) -> tantivy::Result<(Index, Segments)> {
    let read = || {
        let index = integrity::open(folder, check)?;
        segments(&index, known).map(|segments| (index, segments))
    };
    panics::contain(read).unwrap_or_else(|cause| Err(integrity::damage(&cause)))
}

pub struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn new(workspace: &Workspace) -> Result<Self> {
        Ok(Self { folder: workspace.cache_folder(FOLDER)? })
    }

    /// Tells queries not to wait for the writer, which a full build holds for minutes.
    pub fn mark_building(&self, timeout: Duration) -> Result<BuilderLock> {
        BuilderLock::acquire(&self.folder.with_extension("building"), timeout)
    }

    pub fn is_being_built(&self) -> bool {
        // Another query that is only asking holds it for an instant.
        Lock::acquire(&self.folder.with_extension("building"), Duration::from_millis(4)).is_err()
    }

    /// Opens the index for writing, and empties it if it is damaged.
    pub fn writer(&self, timeout: Duration, known: &[Arc<Segment>]) -> Result<Writer> {
        self.lock_and_open(timeout, Check::AllIfSmall, known)
    }

    pub fn verified_writer(&self, timeout: Duration) -> Result<Writer> {
        self.lock_and_open(timeout, Check::All, &[])
    }

    fn lock_and_open(&self, timeout: Duration, check: Check, known: &[Arc<Segment>]) -> Result<Writer> {
        let lock = BuilderLock::acquire(&self.folder.with_extension("lock"), timeout)?;
        for earlier in EARLIER_FOLDERS {
            let _ = fs::remove_dir_all(self.folder.with_file_name(earlier));
        }
        crate::state::clear_leftovers(&self.folder);
        let index = open(&self.folder, check, known).map(|(index, _)| index).or_else(|error| {
            if integrity::may_pass(&error) {
                return Err(error);
            }
            let files: Vec<_> = fs::read_dir(&self.folder)?.collect();
            files.into_iter().try_for_each(|file| crate::state::discard(&file?.path()))?;
            Index::create_in_dir(&self.folder, schema::schema())
        });
        let writer = index.and_then(|index| Writer::new(&index, Some(lock)));
        writer.context(|| format!("cannot write the index in {}", self.folder.display()))
    }
}

pub struct Writer {
    writer: IndexWriter,
    has_removals: bool,
    _lock: Option<BuilderLock>,
}

impl Writer {
    fn new(index: &Index, lock: Option<BuilderLock>) -> tantivy::Result<Self> {
        schema::register_tokenizer(index);
        let options = IndexWriterOptions::builder().memory_budget_per_thread(WRITER_MEMORY_BYTES);
        let writer = index.writer_with_options(options.num_merge_threads(1).build())?;
        let mut policy = LogMergePolicy::default();
        policy.set_max_docs_before_merge(MAX_MERGED_DOCUMENTS);
        policy.set_min_layer_size(500);
        policy.set_del_docs_ratio_before_merge(0.5);
        writer.set_merge_policy(Box::new(policy));
        Ok(Self { writer, has_removals: false, _lock: lock })
    }

    pub fn remove<'a>(&mut self, paths: impl Iterator<Item = &'a str>) {
        for path in paths {
            self.writer.delete_term(Field::Key.term(path));
            self.has_removals = true;
        }
    }

    /// Adds `work`, and commits as it goes. `advance` is told the weight of each file done.
    pub fn add(
        &mut self,
        snapshot: &Snapshot,
        work: &[Work<'_>],
        advance: &(dyn Fn(u64) + Sync),
    ) -> Result<()> {
        self.add_in_batches(COMMIT_BYTES, snapshot, work, advance)
    }

    pub(super) fn add_in_batches(
        &mut self,
        batch_bytes: u64,
        snapshot: &Snapshot,
        mut work: &[Work<'_>],
        advance: &(dyn Fn(u64) + Sync),
    ) -> Result<()> {
        if work.is_empty() {
            return Ok(());
        }
        crate::index::indexer::wait_until_settled(work.iter().map(|(_, stamp)| *stamp));
        let cancellation = Cancellation::current();
        let read = |file @ (path, stamp): &Work<'_>| {
            let documents = schema::documents(&Extract::of(snapshot, path, *stamp));
            advance(weight(file));
            documents.context(|| format!("cannot index {path}"))
        };
        // Threads of its own, so that exact searches keep rayon's.
        let threads =
            std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS).min(work.len());
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .context(|| "cannot start indexing")?;
        let mut read_ahead = Vec::new();
        while !work.is_empty() || !read_ahead.is_empty() {
            let batch =
                take_leading(&mut work, batch_bytes).iter().take_while(|_| !cancellation.is_cancelled());
            let documents = read_ahead.into_par_iter().chain(batch.par_bridge().map(read));
            pool.install(|| documents.try_for_each(|of_file| self.insert(of_file?)))?;
            // A commit keeps one core busy, so the others go on to the next files.
            let next = take_leading(
                &mut work,
                if cancellation.is_cancelled() { 0 } else { batch_bytes / AHEAD_SHARES },
            );
            let committed;
            (committed, read_ahead) = pool.join(|| self.commit(), || next.par_iter().map(read).collect());
            // What is done by then is kept for the next caller.
            committed.and_then(|()| cancellation.check())?;
        }
        Ok(())
    }

    fn insert(&self, of_file: Vec<TantivyDocument>) -> Result<()> {
        self.writer.run(of_file.into_iter().map(UserOperation::Add)).map(drop).map_err(unwritable)
    }

    pub fn finish(mut self) -> Result<()> {
        if self.has_removals {
            self.commit()?;
        }
        self.writer.wait_merging_threads().map_err(unwritable)
    }

    fn commit(&mut self) -> Result<()> {
        self.has_removals = false;
        self.writer.commit().map(drop).map_err(unwritable)
    }
}

fn unwritable(error: TantivyError) -> Error {
    Error::system(format!("cannot write the symbol index: {error}"))
        .hint("free some disk space, or point CCTX_HOME at another disk")
}
