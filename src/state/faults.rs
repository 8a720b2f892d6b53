//! Where a hook says what went wrong, since it may not tell its client. `cctx doctor` reads it.

use std::io::Write;
use std::path::PathBuf;

use jiff::Timestamp;

use super::State;
use crate::platform;
use crate::text::budget::clip;
use crate::text::scrub::Scrubber;

const FOLDER: &str = "logs";
const FILE: &str = "hooks.log";
/// Past this the log replaces the one before it.
const MAX_FILE_BYTES: u64 = 256 * 1024;
const MAX_LINE_BYTES: usize = 600;

pub struct Fault {
    pub at: Timestamp,
    pub message: String,
    pub log: PathBuf,
}

/// There is nobody to tell if this fails too.
pub fn append(state: &State, message: &str) {
    let Ok(path) = state.writable(FOLDER).map(|folder| folder.join(FILE)) else { return };
    if path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
        let _ = std::fs::rename(&path, path.with_extension("old"));
    }
    let message = Scrubber::default().text(message).replace('\n', "; ");
    let line = format!("{:.0} {}\n", Timestamp::now(), clip(&message, MAX_LINE_BYTES));
    let file = platform::private_file().create(true).append(true).open(path);
    let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
}

pub fn latest(state: &State) -> Option<Fault> {
    let last_of = |log: PathBuf| {
        let text = std::fs::read_to_string(&log).ok()?;
        let (at, message) = text.lines().last()?.split_once(' ')?;
        Some(Fault { at: at.parse().ok()?, message: message.to_owned(), log })
    };
    state.readable(format!("{FOLDER}/{FILE}")).into_iter().filter_map(last_of).max_by_key(|fault| fault.at)
}
