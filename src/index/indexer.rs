//! Turns pending files into segments, and folds small or mostly outdated segments into the new ones.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::catalog::{Catalog, Generation, Shard};
use super::coverage::Reason;
use super::snapshot::Snapshot;
use super::source::{MAX_FILE_BYTES, Searchable};
use super::trigram::{SEGMENT_TEXT_BYTES, SegmentBuilder, Writer};
use super::workspace::{Progress, Workspace, lock};
use crate::error::Result;
use crate::platform::{self, Stamp};

/// Fewer pending files and bytes than this are scanned in less time than an answer takes to print.
const BACKLOG_FILES: usize = 24;
const BACKLOG_BYTES: u64 = 512 * 1024;
/// Each thread holds a segment in memory.
const MAX_THREADS: usize = 4;
/// How long to wait for another process that is indexing the same root.
const PATIENCE: Duration = Duration::from_secs(30 * 60);

type Work<'a> = [(&'a str, Stamp)];

/// Indexes every file as it is now, and returns what the index then holds.
pub fn sync(workspace: &Workspace) -> Result<Snapshot> {
    let writer = workspace.store().writer(PATIENCE)?;
    build(workspace, &workspace.swept_snapshot()?, &writer)
}

#[derive(Default)]
struct Background {
    is_running: AtomicBool,
    /// How things stood after the last attempt. Another would leave the same unreadable files or full disk.
    left: Mutex<Option<(Generation, usize)>>,
}

/// Starts indexing on another thread if enough of `snapshot` is pending.
pub fn catch_up(workspace: &Arc<Workspace>, snapshot: &Snapshot) {
    let pending = snapshot.pending().len();
    let is_due = pending >= BACKLOG_FILES
        || pending_bytes(snapshot) >= BACKLOG_BYTES
        || (pending > 0 && snapshot.shards().is_empty());
    let background = workspace.warm::<Background>();
    let standing = (snapshot.generation(), pending);
    if !is_due
        || *lock(&background.left) == Some(standing)
        || background.is_running.swap(true, Ordering::SeqCst)
    {
        return;
    }
    let workspace = workspace.clone();
    std::thread::spawn(move || {
        let writer = workspace.store().writer(PATIENCE);
        let built = writer.and_then(|writer| build(&workspace, &workspace.reindexed_snapshot()?, &writer));
        *lock(&background.left) =
            Some(built.map_or(standing, |after| (after.generation(), after.pending().len())));
        background.is_running.store(false, Ordering::SeqCst);
    });
}

pub fn pending_bytes(catalog: &Catalog) -> u64 {
    catalog.pending().map(|(_, stamp)| weight(stamp)).sum()
}

fn build(workspace: &Workspace, snapshot: &Snapshot, writer: &Writer) -> Result<Snapshot> {
    let replaced = worth_replacing(snapshot);
    let mut work: Vec<(&str, Stamp)> = snapshot.pending().collect();
    for shard @ Shard { segment, .. } in &replaced {
        work.extend(shard.live_files().map(|file| (segment.path(file), segment.file_stamp(file))));
    }
    if work.is_empty() && replaced.is_empty() {
        return Ok(snapshot.clone());
    }
    work.sort_unstable_by_key(|(path, _)| *path);
    wait_until_settled(&work);
    let written = write_segments(workspace, &work, writer);
    workspace.set_progress(None);
    if written.is_ok() {
        replaced.iter().for_each(|shard| writer.remove(&shard.segment));
    }
    let after = workspace.reindexed_snapshot();
    platform::release_freed_memory();
    written.and(after)
}

/// The segments that are mostly outdated, and the small ones up to a few times the size of the new work.
/// That keeps their number logarithmic, and so too the times that a file is indexed again.
fn worth_replacing(catalog: &Catalog) -> Vec<&Shard> {
    let bytes = |shard: &Shard, files: &mut dyn Iterator<Item = usize>| -> u64 {
        files.map(|file| weight(shard.segment.file_stamp(file))).sum()
    };
    let mut shards: Vec<_> =
        catalog.shards().iter().map(|shard| (bytes(shard, &mut shard.live_files()), shard)).collect();
    shards.sort_by_key(|(live, _)| *live);
    let mut new_bytes = pending_bytes(catalog);
    shards.retain(|(live, shard)| {
        let is_outdated = live * 2 <= bytes(shard, &mut (0..shard.segment.file_count()));
        let is_small = *live <= (2 * new_bytes).min(SEGMENT_TEXT_BYTES / 4);
        new_bytes += if is_outdated || is_small { *live } else { 0 };
        is_outdated || is_small
    });
    shards.into_iter().map(|(_, shard)| shard).collect()
}

/// The work that a file is, counting what it costs to open one.
fn weight(stamp: Stamp) -> u64 {
    256 + if stamp.size > MAX_FILE_BYTES { 0 } else { stamp.size }
}

/// A second write within one tick of the file system's clock leaves a stamp as it was. So a file is read
/// only once that tick is over, and from then on an equal stamp means equal content.
pub fn wait_until_settled(work: &Work<'_>) {
    const SECOND: u64 = 1_000_000_000;
    let now = jiff::Timestamp::now().as_nanosecond() as u64;
    let remaining = |stamp: &Stamp| {
        let tick = if stamp.changed.is_multiple_of(SECOND) { 2 * SECOND } else { SECOND / 50 };
        now.checked_sub(stamp.changed).map_or(0, |age| tick.saturating_sub(age))
    };
    std::thread::sleep(Duration::from_nanos(
        work.iter().map(|(_, stamp)| remaining(stamp)).max().unwrap_or(0),
    ));
}

fn write_segments(workspace: &Workspace, work: &Work<'_>, writer: &Writer) -> Result<()> {
    let total: u64 = work.iter().map(|(_, stamp)| weight(*stamp)).sum();
    let runs = total.div_ceil(SEGMENT_TEXT_BYTES).max(1);
    let queue = Mutex::new(split(work, total.div_ceil(runs)).into_iter());
    let next_run = || lock(&queue).next();
    let done = AtomicU64::new(0);
    let advance = |stamp: Stamp| {
        let done = done.fetch_add(weight(stamp), Ordering::Relaxed);
        workspace.set_progress(Some(Progress { what: "text".to_owned(), done, total }));
    };
    let worker =
        || std::iter::from_fn(next_run).try_for_each(|run| write_run(workspace, run, writer, &advance));
    // Threads of its own, so that queries keep rayon's.
    let threads =
        std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS).min(runs as usize);
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(worker)).collect();
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Consecutive runs of about `bytes` each.
fn split<'w, 'a>(work: &'w Work<'a>, bytes: u64) -> Vec<&'w Work<'a>> {
    let mut filled = 0;
    let ends_run = |(_, stamp): &(&str, Stamp)| {
        filled = if filled >= bytes { 0 } else { filled } + weight(*stamp);
        filled >= bytes
    };
    work.split_inclusive(ends_run).collect()
}

fn write_run(workspace: &Workspace, run: &Work<'_>, writer: &Writer, advance: &dyn Fn(Stamp)) -> Result<()> {
    let mut builder = SegmentBuilder::new();
    let mut buffer = Vec::new();
    for &(path, stamp) in run {
        advance(stamp);
        let Ok((file, _)) = platform::open_regular(&workspace.root().join(path)) else { continue };
        let searchable = Searchable::read(path, &file, stamp, &mut buffer);
        // A file that changed or could not be read stays pending.
        let is_unchanged = file.metadata().is_ok_and(|metadata| Stamp::of(&metadata) == stamp);
        if is_unchanged && !matches!(searchable, Err(Reason::Unreadable)) {
            builder.add(path, stamp, searchable);
        }
    }
    writer.publish(builder)
}
