//! Turns pending files into segments, and folds small or mostly outdated segments into the new ones.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::catalog::{Catalog, Generation, Shard};
use super::coverage::{MAX_FILE_BYTES, Reason, WorkspacePath};
use super::snapshot::Snapshot;
use super::source::{self, Searchable};
use super::trigram::{SEGMENT_TEXT_BYTES, SegmentBuilder, Writer};
use super::workspace::{Meter, Workspace};
use crate::cancellation::Cancellation;
use crate::error::Result;
use crate::panics::lock;
use crate::platform::{self, Stamp};

/// Fewer pending files and bytes than this are scanned in less time than an answer takes to print.
const BACKLOG_FILES: usize = 24;
const BACKLOG_BYTES: u64 = 512 * 1024;
/// Each thread holds a segment in memory.
const MAX_THREADS: usize = 4;
/// How long to wait for another process that is indexing the same root.
const LOCK_TIMEOUT: Duration = Duration::from_secs(30 * 60);

type Work<'a> = [(&'a WorkspacePath, Stamp)];

/// Indexes every file as it is now, and returns what the index then holds.
pub fn sync(workspace: &Workspace) -> Result<Snapshot> {
    let writer = workspace.store().writer(LOCK_TIMEOUT)?;
    build(workspace, &workspace.swept_snapshot()?, &writer).inspect(|_| workspace.text_builder.forget_fault())
}

/// The catalog and its pending files after the last build. Another would leave the same unreadable ones.
#[derive(Default)]
struct LeftPending(Mutex<Option<(Generation, usize)>>);

/// Starts indexing on another thread if enough of `snapshot` is pending.
pub fn catch_up(workspace: &Arc<Workspace>, snapshot: &Snapshot) {
    let pending = snapshot.pending().len();
    let is_due = pending >= BACKLOG_FILES
        || pending_bytes(snapshot) >= BACKLOG_BYTES
        || (pending > 0 && snapshot.shards().is_empty());
    let left = workspace.warm::<LeftPending>();
    if !is_due || *lock(&left.0) == Some((snapshot.generation(), pending)) {
        return;
    }
    let held = workspace.clone();
    workspace.text_builder.start(move || {
        let writer = held.store().writer(LOCK_TIMEOUT)?;
        let after = build(&held, &held.reindexed_snapshot()?, &writer)?;
        *lock(&left.0) = Some((after.generation(), after.pending().len()));
        Ok(())
    });
}

pub fn pending_bytes(catalog: &Catalog) -> u64 {
    catalog.pending().map(|(_, stamp)| weight(stamp)).sum()
}

fn build(workspace: &Workspace, snapshot: &Snapshot, writer: &Writer) -> Result<Snapshot> {
    let replaced = worth_replacing(snapshot);
    let mut work: Vec<_> = snapshot.pending().collect();
    work.extend(replaced.iter().flat_map(|shard| shard.live_files()));
    if work.is_empty() && replaced.is_empty() {
        return Ok(snapshot.clone());
    }
    work.sort_unstable_by_key(|(path, _)| *path);
    wait_until_settled(work.iter().map(|(_, stamp)| *stamp));
    let written = write_segments(workspace, &work, writer).and_then(|()| Cancellation::current().check());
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
    let live_bytes = |shard: &Shard| shard.live_files().map(|(_, stamp)| weight(stamp)).sum::<u64>();
    let all_bytes = |Shard { segment, .. }: &Shard| {
        (0..segment.file_count()).map(|file| weight(segment.file_stamp(file))).sum::<u64>()
    };
    let mut shards: Vec<_> = catalog.shards().iter().map(|shard| (live_bytes(shard), shard)).collect();
    shards.sort_by_key(|(live, _)| *live);
    let mut new_bytes = pending_bytes(catalog);
    shards.retain(|(live, shard)| {
        let is_outdated = live * 2 <= all_bytes(shard);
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
pub fn wait_until_settled(stamps: impl Iterator<Item = Stamp>) {
    const SECOND: u64 = 1_000_000_000;
    let now = Stamp::now();
    let remaining = |stamp: Stamp| {
        let tick = if stamp.changed.is_multiple_of(SECOND) { 2 * SECOND } else { SECOND / 50 };
        now.checked_sub(stamp.changed).map_or(0, |age| tick.saturating_sub(age))
    };
    std::thread::sleep(Duration::from_nanos(stamps.map(remaining).max().unwrap_or(0)));
}

fn write_segments(workspace: &Workspace, work: &Work<'_>, writer: &Writer) -> Result<()> {
    let total: u64 = work.iter().map(|(_, stamp)| weight(*stamp)).sum();
    let runs = total.div_ceil(SEGMENT_TEXT_BYTES).max(1);
    let queue = Mutex::new(split(work, total.div_ceil(runs)).into_iter());
    let cancellation = Cancellation::current();
    let next_run = || lock(&queue).next().filter(|_| !cancellation.is_cancelled());
    let meter = workspace.meter("text", total);
    let worker =
        || std::iter::from_fn(next_run).try_for_each(|run| write_run(workspace, run, writer, &meter));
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
    let ends_run = |(_, stamp): &(&WorkspacePath, Stamp)| {
        filled = if filled >= bytes { 0 } else { filled } + weight(*stamp);
        filled >= bytes
    };
    work.split_inclusive(ends_run).collect()
}

fn write_run(workspace: &Workspace, run: &Work<'_>, writer: &Writer, meter: &Meter<'_>) -> Result<()> {
    let mut builder = SegmentBuilder::new();
    let mut buffer = Vec::new();
    for &(path, stamp) in run {
        meter.advance(weight(stamp));
        let Ok((file, _)) = source::open(workspace.root(), path) else { continue };
        let searchable = Searchable::read(path, &file, stamp, &mut buffer);
        // A file that changed or could not be read stays pending.
        let is_unchanged = file.metadata().is_ok_and(|metadata| Stamp::of(&metadata) == stamp);
        if is_unchanged && !matches!(searchable, Err(Reason::Unreadable)) {
            builder.add(path, stamp, searchable);
        }
    }
    writer.publish(builder)
}
