//! The vectors of a root's chunks, for search by meaning.
//!
//! Only `sync` starts a store, so no code reaches a model unasked. From then on a query embeds the little that
//! an edit leaves. If any vector is still missing it refuses, since the missing one could be the answer.

mod build;
mod keys;
mod passages;
mod store;
mod table;
#[cfg(test)]
mod tests;
mod vector;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use serde::Serialize;

use self::build::Build;
use self::keys::Keys;
use self::store::Store;
pub use self::table::Neighbour;
use self::table::Table;
use self::vector::Vector;
use super::builder_lock::BuilderLock;
use super::pattern::Scope;
use super::symbols::View;
use super::trigram;
use super::workspace::Workspace;
use crate::embedding::{self, Embedder, Settings};
use crate::error::{Context, Error, Result};
use crate::panics::lock;
use crate::platform::Stamp;
use crate::state;
use crate::text::scrub::Scrubber;
use crate::text::units;

/// The folder's name carries the format version, which covers the text of a passage and how a local model reads it.
const FOLDER: &str = "vectors-v1";
/// What a query may do to catch up: read changed files, and embed new passages.
const QUERY_READ_BYTES: u64 = 32 << 20;
const QUERY_PASSAGES: usize = 200;
const QUERY_EMBEDDING_TIME: Duration = Duration::from_secs(2);
/// Reading fewer files again costs less than writing the keys of all.
const FILES_WORTH_SAVING: usize = 20;
const BUILD_LOCK_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

/// A root's vectors by the caller's model.
#[derive(Clone)]
pub struct Vectors {
    pub workspace: Arc<Workspace>,
    pub settings: Settings,
    /// Passages and queries pass through it on their way to the model.
    pub scrubber: Scrubber,
}

#[derive(Debug, Serialize)]
pub struct Status {
    pub model: String,
    pub passages: usize,
    pub with_vectors: usize,
    /// How many the model made in this `sync`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub embedded: Option<usize>,
}

/// What stays in memory between queries.
#[derive(Default)]
struct Warm {
    keys: Keys,
    store: Option<Store>,
    /// With the view and the state of the store that it was made of.
    table: Option<(Weak<View>, Stamp, Table)>,
}

impl Vectors {
    /// Whether the user has asked for search by meaning: by a setting, or by making vectors of this root.
    pub fn are_expected(workspace: &Workspace, settings: &Settings) -> bool {
        settings.is_chosen() || existing_store(workspace, settings).is_some()
    }

    /// The `k` chunks in `scope` that are nearest to `query`. An error says why meaning cannot answer now.
    pub fn nearest(&self, view: &Arc<View>, query: &str, scope: &Scope, k: usize) -> Result<Vec<Neighbour>> {
        let path = existing_store(&self.workspace, &self.settings).ok_or_else(|| self.none_yet())?;
        let (sample, lacking) = self.with_table(&path, view, QUERY_READ_BYTES, |table, store| {
            if table.passages - table.with_vectors > QUERY_PASSAGES {
                return Err(partial(table));
            }
            Ok((store.sample.clone(), table.lacking.clone()))
        })?;
        let embedder = Embedder::get(&self.settings, self.workspace.state())?;
        let embedded = embedder.query(&self.scrubber.secrets(query))?;
        let query = Vector::of(&embedded.values);
        let is_same_model = embedded.sample.is_none_or(|now| Vector::of(&now).agrees_with(&sample));
        if !is_same_model || query.values.len() != sample.values.len() {
            return Err(store::another_model());
        }
        let deadline = Some(Instant::now() + QUERY_EMBEDDING_TIME);
        Build { view, embedder: &embedder, scrubber: &self.scrubber, path: &path, sample: &sample, deadline }
            .embed(lacking, &|_| {})?;
        self.with_table(&path, view, 0, |table, store| {
            if table.with_vectors < table.passages {
                // No `sync` is needed for text that is no longer there.
                if table.partial_files(view).all(|file| view.text(file).is_none()) {
                    return Err(Error::user("files changed during the search").hint("ask again"));
                }
                return Err(partial(table));
            }
            table.nearest(view, store, &query, scope, k)
        })
    }

    /// Gets the model ready, and makes every vector that `view` lacks.
    pub fn sync(&self, view: &Arc<View>) -> Result<Status> {
        let state = self.workspace.state();
        {
            let meter = self.workspace.meter("(model download)", 0);
            embedding::download_if_absent(&self.settings, state, &|done, total| meter.set(done, total))?;
        }
        let embedder = Embedder::get(&self.settings, state)?;
        let sample = Vector::of(&embedder.sample()?);
        let name = store_name(&self.settings);
        let path = self.workspace.cache_folder(FOLDER)?.join(&name);
        let _building = BuilderLock::acquire(&path.with_extension("building"), BUILD_LOCK_TIMEOUT)?;
        store::prepare(&path, &sample)?;
        let mut lacking = self.with_table(&path, view, u64::MAX, |table, _| Ok(table.lacking.clone()))?;
        let build = Build {
            view,
            embedder: &embedder,
            scrubber: &self.scrubber,
            path: &path,
            sample: &sample,
            deadline: None,
        };
        let roots = trigram::Store::list(state).into_iter();
        build.borrow(&mut lacking, roots.map(|(_, caches)| caches.join(FOLDER).join(&name)))?;
        let (embedded, meter) =
            (lacking.keys.len(), self.workspace.meter("embeddings", lacking.keys.values().sum()));
        let built = build.embed(lacking, &|bytes| meter.advance(bytes));
        let status = self.count(&path, view)?;
        built.context(|| {
            format!(
                "stopped at {} of {} passages, and the next run resumes there",
                status.with_vectors, status.passages
            )
        })?;
        self.compact(view);
        Ok(Status { embedded: Some(embedded), ..status })
    }

    /// How much of `view` has vectors, if `sync` has ever run. This loads no model.
    pub fn status(&self, view: &Arc<View>) -> Option<Status> {
        self.count(&existing_store(&self.workspace, &self.settings)?, view).ok()
    }

    fn count(&self, path: &Path, view: &Arc<View>) -> Result<Status> {
        self.with_table(path, view, QUERY_READ_BYTES, |Table { passages, with_vectors, .. }, _| {
            Ok(Status {
                model: self.settings.label(),
                passages: *passages,
                with_vectors: *with_vectors,
                embedded: None,
            })
        })
    }

    /// If this fails, the store is only larger than it need be.
    fn compact(&self, view: &View) {
        let Warm { keys, store, .. } = std::mem::take(&mut *lock(&self.workspace.warm::<Mutex<Warm>>()));
        let used = view.files().filter_map(|file| keys.of(view, file)).flatten().copied().collect();
        let _ = store.map(|store| store.compact(&used));
    }

    /// Calls `then` with the store at `path` as it is now, after reading up to `read_bytes` of changed files.
    fn with_table<T>(
        &self,
        path: &Path,
        view: &Arc<View>,
        read_bytes: u64,
        then: impl FnOnce(&Table, &Store) -> Result<T>,
    ) -> Result<T> {
        let warm = self.workspace.warm::<Mutex<Warm>>();
        let Warm { keys, store, table } = &mut *lock(&warm);
        *store =
            store.take().filter(|it| it.path == path).map_or_else(|| Store::open(path), Store::refreshed);
        let store = store.as_ref().ok_or_else(|| self.none_yet())?;
        let is_current = |(of_view, of_store, table): &(Weak<View>, Stamp, Table)| {
            of_view.as_ptr() == Arc::as_ptr(view)
                && *of_store == store.stamp
                && table.with_vectors == table.passages
        };
        let current = table.take().filter(is_current).unwrap_or_else(|| {
            let folder = path.parent().unwrap_or(path);
            keys.update(folder, view, read_bytes);
            if keys.unsaved >= if read_bytes == u64::MAX { 1 } else { FILES_WORTH_SAVING } {
                keys.save(folder, view);
            }
            (Arc::downgrade(view), store.stamp, Table::of(view, keys, store))
        });
        then(&table.insert(current).2, store)
    }

    fn none_yet(&self) -> Error {
        Error::user(format!("there are no vectors by {}", self.settings.label()))
            .hint("`cctx sync --embeddings` makes them")
    }
}

fn partial(table: &Table) -> Error {
    Error::user(format!(
        "vectors are partial, {} of {}",
        table.with_vectors,
        units::count(table.passages, "passage")
    ))
    .hint("`cctx sync --embeddings` makes the rest")
}

fn store_name(settings: &Settings) -> String {
    format!("{}.vectors", state::key(settings.identity()))
}

/// The copy that was written last, if a sandbox has made a second.
fn existing_store(workspace: &Workspace, settings: &Settings) -> Option<PathBuf> {
    let copies = workspace.cache_folders(FOLDER).into_iter().map(|folder| folder.join(store_name(settings)));
    copies.filter_map(|path| Some((Stamp::at(&path)?.modified, path))).max().map(|(_, path)| path)
}
