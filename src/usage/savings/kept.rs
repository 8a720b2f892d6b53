//! What earlier reports replayed, so that it is not read again. Without it a report is slower, and the same.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::state::{self, State};

/// The folder's name carries the format version. All in it can be worked out again.
const FOLDER: &str = "usage/replays-v1";
/// Past this many, the results that the present report did not use are dropped.
const MAX_KEPT: usize = 4000;

/// The result for each of `subjects`. `replay` gets the positions of those that `file` lacks, and gives what it can.
pub fn results<T: Clone + Serialize + DeserializeOwned>(
    state: &State,
    file: &str,
    subjects: impl Iterator<Item = String>,
    replay: impl FnOnce(Vec<usize>) -> Vec<(usize, T)>,
) -> Vec<Option<T>> {
    // Another release may give another result.
    let keys: Vec<String> =
        subjects.map(|subject| state::key(format!("{} {subject}", env!("CARGO_PKG_VERSION")))).collect();
    let copies = state.readable(Path::new(FOLDER).join(file));
    let kept = copies.iter().find_map(|copy| state::read_json(copy));
    let mut known: BTreeMap<String, T> = kept.unwrap_or_default();
    let new = replay((0..keys.len()).filter(|at| !known.contains_key(&keys[*at])).collect());
    if !new.is_empty() {
        known.extend(new.into_iter().map(|(at, result)| (keys[at].clone(), result)));
        if known.len() > MAX_KEPT {
            known = keys.iter().filter_map(|key| known.remove_entry(key)).collect();
        }
        if let Ok(folder) = state.writable(FOLDER) {
            let _ = state::cache_json(&folder.join(file), &known);
        }
    }
    keys.iter().map(|key| known.get(key).cloned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_not_kept_is_replayed_and_the_stored_results_stay() {
        let home = tempfile::tempdir().unwrap();
        let state = State::new(Some(home.path().to_owned()));
        let file = state.writable(FOLDER).unwrap().join("digests.json");
        std::fs::write(&file, include_str!("../../../fixtures/stores/replays-v1/digests.json")).unwrap();
        let sizes = |subjects: &[&str], size: u64| {
            let replay = |new: Vec<usize>| new.into_iter().map(|at| (at, size)).collect();
            results(&state, "digests.json", subjects.iter().map(ToString::to_string), replay)
        };
        assert_eq!([sizes(&["a"], 1), sizes(&["b", "a"], 2)].concat(), [Some(1), Some(2), Some(1)]);
        assert_eq!(state::read_json::<BTreeMap<String, u64>>(&file).unwrap()["105bff712faa32f7"], 44);
    }
}
