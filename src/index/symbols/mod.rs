//! The symbol and ranked index: one tantivy index that holds each file's symbols, references and chunks.
//!
//! It is built on first use and brought up to date before every query. A query indexes a bounded amount
//! itself, the likeliest files first, and what it leaves is counted in its answer, never served stale.

mod chunks;
mod facts;
mod integrity;
mod role;
mod schema;
mod store;
mod terms;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod view;

use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use self::chunks::Chunk;
pub use self::facts::Facts;
pub use self::role::Role;
pub use self::schema::{Field, ROUTES_TERM, folders_and_stem};
pub use self::store::FOLDER as FORMAT;
use self::store::{Segments, Store, Work};
pub use self::view::{FileId, Gaps, Posting, Summary, View};
use super::catalog::Generation;
use super::snapshot::Snapshot;
use super::stamped::StampedFiles;
use super::workspace::{Watching, Workspace};
use crate::error::Result;
use crate::panics::lock;
use crate::platform;

/// What one query may index before it answers: a few seconds' work, and all of most projects.
const QUERY_BYTES: u64 = 32 << 20;
/// The same when the result cannot be kept, and so is paid for again by the next query.
const UNKEPT_QUERY_BYTES: u64 = 4 << 20;
const QUERY_LOCK_TIMEOUT: Duration = Duration::from_secs(20);
const BUILD_LOCK_TIMEOUT: Duration = Duration::from_secs(60 * 60);

/// Gives the paths that matter most to a query, in case not all can be indexed in time.
pub type Focus<'a> = &'a dyn Fn() -> Vec<String>;

/// A view that lacked nothing, with the catalog and the index files that it was made of.
struct Complete {
    view: Arc<View>,
    generation: Generation,
    files: StampedFiles,
}

#[derive(Default)]
struct Warm {
    latest: Mutex<Option<Complete>>,
    segments: Mutex<Segments>,
}

/// The index of `snapshot`, complete unless its [`Gaps`] say otherwise.
pub fn view(workspace: &Arc<Workspace>, snapshot: &Snapshot, focus: Focus<'_>) -> Result<Arc<View>> {
    view_within(QUERY_BYTES, workspace, snapshot, focus)
}

fn view_within(
    bytes: u64,
    workspace: &Arc<Workspace>,
    snapshot: &Snapshot,
    focus: Focus<'_>,
) -> Result<Arc<View>> {
    let warm = workspace.warm::<Warm>();
    let is_current = |it: &&Complete| it.generation == snapshot.generation() && it.files.are_unchanged();
    if let Some(complete) = lock(&warm.latest).as_ref().filter(is_current) {
        return Ok(complete.view.clone());
    }
    let view = Arc::new(refresh(bytes, workspace, snapshot, focus)?);
    if view.gaps.unindexed == 0 {
        let (generation, files) = (snapshot.generation(), store::stamped_files(workspace));
        *lock(&warm.latest) = Some(Complete { view: view.clone(), generation, files });
    } else if workspace.watching() != Watching::Nothing {
        let (held, snapshot) = (workspace.clone(), snapshot.clone());
        workspace.symbol_builder.start(move || sync(&held, &snapshot));
    }
    Ok(view)
}

fn refresh(bytes: u64, workspace: &Workspace, snapshot: &Snapshot, focus: Focus<'_>) -> Result<View> {
    let mut view = stored(workspace, snapshot);
    if view.outdated().next().is_none() && view.gaps.unindexed == 0 {
        return Ok(view);
    }
    let store = Store::new(workspace).ok().filter(|store| !store.is_being_built());
    if let Some(mut writer) = store.and_then(|store| store.writer(QUERY_LOCK_TIMEOUT, view.segments()).ok()) {
        // Whoever held the lock may have done the work.
        view = stored(workspace, snapshot);
        let work = likeliest(view.missing(), bytes, focus);
        writer.remove(view.outdated());
        if writer.add(snapshot, &work, &|_| {}).and_then(|()| writer.finish()).is_ok() {
            return Ok(stored(workspace, snapshot));
        }
    }
    let work = likeliest(view.missing(), bytes.min(UNKEPT_QUERY_BYTES), focus);
    Ok(View::new(snapshot, [view.segments(), &store::in_memory(snapshot, &work)?].concat()))
}

/// Indexes all of `snapshot`, and rebuilds an index that is damaged.
pub fn sync(workspace: &Workspace, snapshot: &Snapshot) -> Result<()> {
    let store = Store::new(workspace)?;
    let _building = store.mark_building(BUILD_LOCK_TIMEOUT)?;
    let mut writer = store.verified_writer(BUILD_LOCK_TIMEOUT)?;
    let view = stored(workspace, snapshot);
    let work = view.missing();
    let meter = workspace.meter("symbols", work.iter().map(store::weight).sum());
    writer.remove(view.outdated());
    writer.add(snapshot, &work, &|bytes| meter.advance(bytes))?;
    let finished = writer.finish();
    platform::release_freed_memory();
    finished.inspect(|()| workspace.symbol_builder.forget_fault())
}

/// What is on disk for `snapshot`. This starts no indexing.
pub fn stored(workspace: &Workspace, snapshot: &Snapshot) -> View {
    let warm = workspace.warm::<Warm>();
    let mut segments = lock(&warm.segments);
    *segments = store::load(workspace, &segments);
    View::new(snapshot, segments.clone())
}

/// As much of `work` as `bytes` allows: the focus first, then code before tests and the rest.
fn likeliest<'a>(mut work: Vec<Work<'a>>, bytes: u64, focus: Focus<'_>) -> Vec<Work<'a>> {
    let fitting = |mut work: &[Work<'_>]| store::take_leading(&mut work, bytes).len();
    if fitting(&work) < work.len() {
        let wanted = focus();
        let places: foldhash::HashMap<&str, usize> = wanted.iter().map(String::as_str).zip(0..).collect();
        work.sort_by_cached_key(|(path, _)| {
            (places.get(path).copied().unwrap_or(usize::MAX), Role::of_path(path))
        });
        work.truncate(fitting(&work));
    }
    work
}
