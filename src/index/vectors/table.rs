//! Which vector each chunk of a view has, and finding the nearest of them.
//!
//! The signs of all vectors are compared first, which reads an eighth as much. The best are then compared exactly.

use foldhash::HashMap;

use super::keys::Keys;
use super::passages::{self, Key};
use super::store::{Row, Store};
use super::vector::{Sketch, Vector};
use crate::error::Result;
use crate::index::pattern::Scope;
use crate::index::symbols::{FileId, View};

/// How many vectors are compared exactly, beyond those wanted.
const SHORTLIST: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Neighbour {
    pub file: FileId,
    /// Its number within the file.
    pub chunk: u32,
    /// The cosine, from -1 to 1.
    pub similarity: f32,
}

pub struct Table {
    /// By the number of a chunk among all chunks.
    rows: Vec<Row>,
    /// The chunks that should have a vector.
    pub passages: usize,
    pub with_vectors: usize,
    pub lacking: Lacking,
}

/// The passages that have no vector.
#[derive(Default, Clone)]
pub struct Lacking {
    pub files: Vec<FileId>,
    /// Each with its share of its file's bytes.
    pub keys: HashMap<Key, u64>,
}

impl Table {
    pub fn of(view: &View, keys: &Keys, store: &Store) -> Self {
        let mut table = Self {
            rows: vec![0; view.chunk_count()],
            passages: 0,
            with_vectors: 0,
            lacking: Lacking::default(),
        };
        for file in view.files().filter(|file| passages::has_passages(view, *file)) {
            let chunks = view.chunks(file);
            let share = view.entry(file).stamp.size / chunks.len() as u64;
            table.passages += chunks.len();
            for (key, at) in keys.of(view, file).unwrap_or_default().iter().zip(chunks) {
                if let Some(row) = store.row(*key) {
                    table.rows[at] = row;
                    table.with_vectors += 1;
                } else {
                    table.lacking.keys.insert(*key, share);
                    table.lacking.files.push(file);
                }
            }
        }
        table.lacking.files.dedup();
        table
    }

    /// The files in which some passage has no vector.
    pub fn partial_files(&self, view: &View) -> impl Iterator<Item = FileId> {
        view.files()
            .filter(|file| passages::has_passages(view, *file) && self.rows[view.chunks(*file)].contains(&0))
    }

    /// The `k` chunks in `scope` that are nearest to `query`, nearest first.
    pub fn nearest(
        &self,
        view: &View,
        store: &Store,
        query: &Vector,
        scope: &Scope,
        k: usize,
    ) -> Result<Vec<Neighbour>> {
        let sketch = Sketch::of(query);
        let wanted = k.saturating_add(SHORTLIST);
        // Ties go by place, so that the order in which vectors were stored never shows.
        let mut shortlist: Vec<(u32, FileId, u32, Row)> = Vec::new();
        let mut bar = u32::MAX;
        for file in view.files().filter(|file| scope.is_everything() || scope.contains(view.path(*file))) {
            for (chunk, row) in (0..).zip(&self.rows[view.chunks(file)]).filter(|(_, row)| **row > 0) {
                let distance = sketch.distance(store.signs(*row));
                if distance < bar {
                    shortlist.push((distance, file, chunk, *row));
                }
            }
            if shortlist.len() / 2 > wanted {
                bar = keep_least(&mut shortlist, wanted);
            }
        }
        keep_least(&mut shortlist, wanted);
        let mut found = Vec::new();
        for (_, file, chunk, row) in shortlist {
            found.push(Neighbour { file, chunk, similarity: query.similarity(&store.vector(row)?) });
        }
        found.sort_unstable_by(|a, b| {
            b.similarity.total_cmp(&a.similarity).then((a.file, a.chunk).cmp(&(b.file, b.chunk)))
        });
        found.truncate(k);
        Ok(found)
    }
}

/// Keeps the `count` nearest, and gives the distance that a later one must be under to join them.
fn keep_least(shortlist: &mut Vec<(u32, FileId, u32, Row)>, count: usize) -> u32 {
    if shortlist.len() <= count {
        return u32::MAX;
    }
    let (_, (bar, ..), _) = shortlist.select_nth_unstable(count);
    let bar = *bar;
    shortlist.truncate(count);
    bar
}
