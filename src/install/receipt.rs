//! What taking our entries out of a file cannot restore: its spacing, its empty containers, its absence.
//!
//! A receipt holds only that difference, never a copy of the file, which may have secrets.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use similar::DiffTag;

use super::file::BOM;
use crate::error::{Context, Result};
use crate::state::{self, State};
use crate::text::diff;

/// The folder's name carries the format version.
const FOLDER: &str = "install/v1";

#[derive(Default, Serialize, Deserialize)]
pub struct Receipt {
    existed: bool,
    /// The hash of the file once our entries are out again. The patch fits only that text.
    rest: String,
    patch: Vec<Splice>,
    /// The nearest folder that existed, if it was empty. It stays when those below it go.
    empty_folder: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Splice {
    start: usize,
    end: usize,
    bytes: Vec<u8>,
}

impl Receipt {
    /// The way from `rest` back to `original`, which is nothing if the file at `path` did not exist.
    pub fn new(path: &Path, original: Option<&str>, rest: &str) -> Self {
        let (existed, original) = (original.is_some(), original.unwrap_or_default().as_bytes());
        let operations = diff::operations(rest.as_bytes(), original, None);
        let changes = operations.iter().map(|operation| operation.as_tag_tuple());
        let mut patch = Vec::new();
        let mut start = 0;
        for (tag, old, new) in changes {
            let end = start + old.len();
            if tag != DiffTag::Equal {
                patch.push(Splice { start, end, bytes: original[new].to_vec() });
            }
            start = end;
        }
        let nearest = path.ancestors().skip(1).find(|folder| folder.is_dir());
        let is_empty = |folder: &&Path| folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        Self {
            existed,
            rest: state::key(rest),
            patch,
            empty_folder: nearest.filter(is_empty).map(Path::to_owned),
        }
    }

    /// Takes over what only the receipt of the first installation can know.
    pub fn follow(&mut self, earlier: Self) {
        self.empty_folder = earlier.empty_folder;
    }

    /// The receipt for `path`, or a blank one: a teammate has none for committed files.
    pub fn load(state: &State, path: &Path) -> Self {
        copies(state, path).iter().find_map(|file| state::read_json(file)).unwrap_or_default()
    }

    pub fn save(&self, state: &State, path: &Path) -> Result<()> {
        let bytes = serde_json::to_vec(self).context(|| format!("cannot describe {}", path.display()))?;
        state::write_atomic(&state.writable(FOLDER)?.join(file_name(path)), &bytes)
    }

    /// What the file should hold, given what is left of it without our entries.
    pub fn restore(&self, rest: String) -> Option<String> {
        if state::key(&rest) == self.rest {
            return self.existed.then(|| self.patched(&rest).unwrap_or(rest));
        }
        let substance: String = rest.chars().filter(|c| !c.is_whitespace() && *c != BOM).collect();
        let is_blank = matches!(substance.as_str(), "" | "{}" | r#"{"version":1}"#);
        (self.existed || !is_blank).then_some(rest)
    }

    /// After an uninstall: drops the receipt, and the folders that only our file kept.
    pub fn settle(self, state: &State, path: &Path, home: Option<&Path>, root: &Path) {
        for copy in copies(state, path) {
            let _ = std::fs::remove_file(copy);
        }
        let stays = |folder: &Path| [Some(root), home, self.empty_folder.as_deref()].contains(&Some(folder));
        for folder in path.ancestors().skip(1) {
            if stays(folder) || std::fs::remove_dir(folder).is_err() {
                break;
            }
        }
    }

    fn patched(&self, rest: &str) -> Option<String> {
        let mut bytes = Vec::with_capacity(rest.len());
        let mut copied = 0;
        for splice in &self.patch {
            bytes.extend(rest.as_bytes().get(copied..splice.start)?);
            bytes.extend(&splice.bytes);
            copied = splice.end;
        }
        bytes.extend(rest.as_bytes().get(copied..)?);
        String::from_utf8(bytes).ok()
    }
}

fn file_name(path: &Path) -> String {
    format!("{}.json", state::key(path))
}

fn copies(state: &State, path: &Path) -> Vec<PathBuf> {
    state.readable(Path::new(FOLDER).join(file_name(path)))
}
