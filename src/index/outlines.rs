//! Outlines of recently shown files, since parsing takes far longer than a search.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex};

use foldhash::quality::RandomState;

use super::workspace::Workspace;
use crate::panics::lock;
use crate::syntax::Outline;

/// An outline takes about as much memory as its text.
const MAX_TEXT_BYTES: usize = 24 << 20;

#[derive(Default)]
struct Cache {
    hasher: RandomState,
    /// By a hash of the path and the text, so none is ever out of date; and the bytes of those texts.
    outlines: Mutex<(HashMap<u64, Arc<Outline>>, usize)>,
}

pub fn outline(workspace: &Workspace, path: &str, text: &str) -> Arc<Outline> {
    let cache = workspace.warm::<Cache>();
    let key = cache.hasher.hash_one((path, text));
    if let Some(known) = lock(&cache.outlines).0.get(&key) {
        return known.clone();
    }
    let outline = Arc::new(Outline::parse(path, text));
    let (outlines, bytes) = &mut *lock(&cache.outlines);
    if *bytes > MAX_TEXT_BYTES {
        (*outlines, *bytes) = Default::default();
    }
    *bytes += text.len();
    outlines.insert(key, outline.clone());
    outline
}
