//! Making the vectors that a view lacks. Each batch is stored as it is done, so stopping loses nothing.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::passages::{Key, Passages};
use super::store::{self, Store};
use super::table::Lacking;
use super::vector::Vector;
use crate::cancellation::Cancellation;
use crate::embedding::{Embedder, Urgency};
use crate::error::{Error, Result};
use crate::index::symbols::View;
use crate::panics::lock;
use crate::text::scrub::Scrubber;

pub struct Build<'a> {
    pub view: &'a View,
    pub embedder: &'a Embedder,
    pub scrubber: &'a Scrubber,
    /// The store, and the sample of its model.
    pub path: &'a Path,
    pub sample: &'a Vector,
    /// A query starts no batch after this. A full build has none.
    pub deadline: Option<Instant>,
}

struct Passage {
    key: Key,
    text: String,
    bytes: u64,
}

impl Build<'_> {
    /// `advance` is told the bytes of source that each batch stood for.
    pub fn embed(&self, Lacking { files, mut keys }: Lacking, advance: &(dyn Fn(u64) + Sync)) -> Result<()> {
        let workers = self.embedder.workers().min(keys.len().div_ceil(self.embedder.batch_size()));
        let passages = files.into_iter().filter_map(|file| Passages::of(self.view, file));
        let texts =
            passages.flat_map(|of_file| of_file.keys().into_iter().zip(of_file.scrubbed(self.scrubber)));
        // Taking the key out lets a text that stands in several places be embedded once.
        let queue = Mutex::new(
            texts.filter_map(|(key, text)| Some(Passage { key, text, bytes: keys.remove(&key)? })),
        );
        let (cancellation, has_failed) = (Cancellation::current(), AtomicBool::new(false));
        let work = || -> Result<()> {
            while !has_failed.load(Ordering::Relaxed) && self.deadline.is_none_or(|end| Instant::now() < end)
            {
                cancellation.check()?;
                let batch: Vec<Passage> = lock(&queue).by_ref().take(self.embedder.batch_size()).collect();
                if batch.is_empty() {
                    break;
                }
                self.store(&batch).inspect_err(|_| has_failed.store(true, Ordering::Relaxed))?;
                advance(batch.iter().map(|passage| passage.bytes).sum());
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
            let outcomes: Vec<_> = threads.into_iter().map(|thread| thread.join()).collect();
            outcomes
                .into_iter()
                .try_for_each(|it| it.unwrap_or_else(|_| Err(Error::system("the model crashed"))))
        })
    }

    fn store(&self, batch: &[Passage]) -> Result<()> {
        let urgency = if self.deadline.is_some() { Urgency::Query } else { Urgency::Build };
        let vectors = self.embedder.passages(batch.iter().map(|passage| &*passage.text), urgency)?;
        let keyed: Vec<_> =
            batch.iter().zip(&vectors).map(|(it, values)| (it.key, Vector::of(values))).collect();
        store::append(self.path, self.sample, &keyed)
    }

    /// Copies what `others` have of the `lacking` vectors, so that a new work tree need not make them again.
    pub fn borrow(&self, lacking: &mut Lacking, others: impl Iterator<Item = PathBuf>) -> Result<()> {
        for path in others.filter(|path| path != self.path) {
            if lacking.keys.is_empty() {
                break;
            }
            let Some(other) = Store::open(&path).filter(|it| it.sample.agrees_with(self.sample)) else {
                continue;
            };
            let mut rows: Vec<_> =
                lacking.keys.keys().filter_map(|key| Some((other.row(*key)?, *key))).collect();
            rows.sort_unstable();
            let found: Vec<_> =
                rows.iter().filter_map(|(row, key)| Some((*key, other.vector(*row).ok()?))).collect();
            store::append(self.path, self.sample, &found)?;
            found.iter().for_each(|(key, _)| _ = lacking.keys.remove(key));
        }
        Ok(())
    }
}
