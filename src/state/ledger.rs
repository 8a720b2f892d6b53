//! What each answer would have cost and what it did, for `cctx usage`. It holds sizes, never content.
//!
//! One JSON line per answer, in one file per UTC day. A line is a single append, so writers need no lock.

use std::io::Write;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::State;
use crate::platform;

/// The folder's name carries the format version.
const FOLDER: &str = "ledger/v1";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    /// Milliseconds since the Unix epoch.
    pub at: i64,
    /// The command or tool, such as `log`, `hook` or `context`.
    pub tool: String,
    pub root: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// Bytes that the agent would have been handed without cctx.
    pub raw: u64,
    pub shown: u64,
    /// The call fetched what an earlier answer left out, so it is a cost of that answer.
    pub follow_up: bool,
    /// For code tools: whether the index answered, not a scan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warm: Option<bool>,
}

/// Stamps and appends `entry`. Accounting never costs an answer, so a failure is dropped.
pub fn append(state: &State, mut entry: Entry) {
    let now = Timestamp::now();
    entry.at = now.as_millisecond();
    let (Ok(folder), Ok(mut line)) = (state.writable(FOLDER), serde_json::to_vec(&entry)) else { return };
    line.push(b'\n');
    let path = folder.join(format!("{}.jsonl", now.strftime("%Y-%m-%d")));
    let _ = platform::private_file()
        .create(true)
        .append(true)
        .open(path)
        .and_then(|mut file| file.write_all(&line));
}
