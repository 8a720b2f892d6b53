//! Keeps the copy of each folded file up to date, and notices when the agent destroys lines that it never saw.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use super::access::FileAccess;
use super::memory::{Folded, Memory, line_key};
use super::store::Store;
use super::weights::MAX_FILE_BYTES;
use crate::error::Result;
use crate::platform::{self, Stamp};
use crate::text::{shell, units};

/// Looks at every folded file after a tool call, and returns what the agent must be told.
///
/// `former_text` is what a client says the file held just before its tool wrote it.
pub fn check(
    store: &Store<'_>,
    memory: &mut Memory,
    access: &FileAccess,
    former_text: Option<&str>,
) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for (path, folded) in &mut memory.folded {
        if Stamp::at(Path::new(path)) == folded.stamp {
            continue;
        }
        let (Some((content, stamp)), Some(copy)) = (read_exactly(Path::new(path)), store.copy(path)) else {
            // The file may come back, as it does after a change of branch.
            continue;
        };
        // Somebody else has emptied it in order to write it, and its lines may be back in a moment.
        if content.is_empty() && !(access.overwrites(path) || access.edits(path) || access.mentions(path)) {
            continue;
        }
        // Somebody else may have changed the file since the last hook.
        let is_newer = |text: &&str| access.overwrites(path) && *text != as_clients_read(&copy);
        let former = match former_text.filter(is_newer) {
            Some(newer) if store.keep_copy(path, newer)? => newer,
            _ => &copy,
        };
        let present = keys(&content);
        let is_lost = |key: &u32| folded.unseen.contains(key) && !present.contains(key);
        let lost = former.lines().filter_map(line_key).filter(is_lost).count();
        let is_rewritten = access.mentions(path) && lost * 2 > folded.unseen.len();
        if lost > 0 && (access.overwrites(path) || is_rewritten) {
            warnings.push(warning(path, lost, &store.keep_as_former(path, former)?));
            folded.unseen.clear();
        } else {
            follow_change(folded, &keys(former), &present, access.edits(path) || access.overwrites(path));
            folded.stamp = Some(stamp);
            store.keep_copy(path, &content)?;
        }
    }
    Ok(warnings)
}

/// The text of a file that is plain UTF-8 and not too large, byte for byte.
pub fn read_exactly(path: &Path) -> Option<(String, Stamp)> {
    let (mut file, stamp) = platform::open_regular(path).ok()?;
    let mut content = String::new();
    (stamp.size <= MAX_FILE_BYTES as u64 && file.read_to_string(&mut content).is_ok())
        .then_some((content, stamp))
}

/// Most clients drop a byte-order mark and carriage returns.
pub fn as_clients_read(content: &str) -> String {
    content.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// Lines that a formatter or a person wrote are unseen too.
fn follow_change(folded: &mut Folded, before: &BTreeSet<u32>, after: &BTreeSet<u32>, is_by_agent: bool) {
    folded.unseen.retain(|key| after.contains(key));
    if !is_by_agent {
        folded.unseen.extend(after.difference(before));
    }
}

fn keys(text: &str) -> BTreeSet<u32> {
    text.lines().filter_map(line_key).collect()
}

fn warning(path: &str, lost: usize, former: &Path) -> String {
    format!(
        "cctx: {path} was just overwritten, and {} that had been folded out of your read of it {} gone. \
         Unless that was meant, restore the former content with `{}`, then read the file again and edit it.",
        units::count(lost, "line"),
        if lost == 1 { "is" } else { "are" },
        shell::join(["cp", &platform::slashed(former), path]),
    )
}
