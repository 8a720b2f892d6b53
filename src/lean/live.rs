//! Folding in a running conversation: what a hook asks after each tool call.

use std::path::{Path, PathBuf};

use super::access::{FileAccess, Reader, WholeRead, without_numbers};
use super::cues::Cues;
use super::memory::Memory;
use super::overwrite::{self, as_clients_read, read_exactly};
use super::store::{self, Store};
use super::weights::MIN_FILE_BYTES;
use super::{fold, sources};
use crate::env::Env;
use crate::error::Result;
use crate::platform::{self, Stamp};
use crate::state::{State, ledger};

/// The ledger's name for a fold, and for a read of what one left out.
pub const LEDGER_NAME: &str = "fold";

pub struct ToolResult<'a> {
    /// The context that gets the result: a session, or a subagent.
    pub conversation: &'a str,
    /// Empty if the client gives calls no ids.
    pub call: &'a str,
    pub cwd: &'a Path,
    pub access: &'a FileAccess,
    /// What the agent would get, and the bytes that this takes with any line numbers that the client adds.
    pub output: &'a str,
    pub output_bytes: usize,
    pub file_text: FileText<'a>,
    /// What the client says a file held before its tool wrote it.
    pub former_text: Option<&'a str>,
}

/// How a result stands to the file that was asked for whole.
#[derive(Clone, Copy)]
pub enum FileText<'a> {
    /// The output is all of it.
    Whole,
    /// The client would show only a preview of this text, and of any replacement over `limit_bytes`.
    Cut { text: &'a str, limit_bytes: usize },
    /// The client gave no text, because it believes that the agent has it from an earlier read.
    Withheld,
    /// The output is a part of it, or something else.
    Other,
}

#[derive(Debug, Default)]
pub struct Response {
    /// What the agent gets in place of the output.
    pub folded: Option<String>,
    /// The text of a file that the client withheld.
    pub whole: Option<String>,
    /// The result is a read of a file that was folded before.
    pub is_second_read: bool,
    pub warnings: Vec<String>,
}

/// The file that a whole read returned.
struct ReadFile {
    path: String,
    text: String,
    /// Its exact content and its stamp, unless it is no longer on the disk.
    on_disk: Option<(String, Stamp)>,
}

/// Whether [`after_tool`] could do anything. Most hooks end here, having read no settings and taken no lock.
pub fn may_act(state: &State, result: &ToolResult<'_>) -> bool {
    let is_large = |text: &str| {
        result.access.whole_read.as_ref().is_some_and(|read| sources::can_fold(&read.path, text))
    };
    let could_fold = match result.file_text {
        FileText::Whole => is_large(result.output),
        FileText::Cut { text, .. } => is_large(text),
        FileText::Withheld | FileText::Other => false,
    };
    let touches_a_fold = |memory: Memory| {
        memory.folded.iter().any(|(path, folded)| {
            result.access.shows(path)
                || result.access.edits(path)
                || Stamp::at(Path::new(path)) != folded.stamp
        })
    };
    could_fold || store::peek(state, result.conversation).is_some_and(touches_a_fold)
}

/// `cues` is called only for a file that may be folded.
pub fn after_tool(env: &Env, result: &ToolResult<'_>, cues: impl FnOnce() -> Cues) -> Result<Response> {
    let store = Store::open(env, result.conversation)?;
    let mut memory = store.memory();
    if !result.call.is_empty() && memory.folded.values().any(|folded| folded.call == result.call) {
        return Ok(Response::default());
    }
    let before = memory.clone();
    let warnings = overwrite::check(&store, &mut memory, result.access, result.former_text)?;
    let mut response = Response { warnings, ..Response::default() };
    if let Some(read) = &result.access.whole_read {
        let is_folded = |path: &PathBuf| memory.folded.contains_key(&*path.to_string_lossy());
        let folded_before = existing_places(read, result.cwd).find(is_folded);
        response.is_second_read = folded_before.is_some();
        // Some builds of Claude Code answer "unchanged", although what they sent before was replaced.
        if let (Some(path), FileText::Withheld) = (folded_before, result.file_text) {
            response.whole = read_exactly(&path).map(|(content, _)| as_clients_read(&content));
        }
        response.folded = fold_read(&store, &mut memory, read, result, cues)?;
    }
    let mut is_follow_up = false;
    if response.folded.is_none() {
        let revealed = memory.note_result(result.access, response.whole.as_deref().unwrap_or(result.output));
        is_follow_up = revealed.is_follow_up;
        if revealed.undone > 0 {
            store.change_tally(|tally| tally.add(0, revealed.undone))?;
        }
    }
    for (path, _) in memory.folded.extract_if(.., |_, folded| folded.unseen.is_empty()) {
        store.drop_copy(&path);
    }
    // A fold that was not remembered would be repeated when the agent asks again.
    if memory != before {
        store.save_memory(&memory)?;
    }
    match &response.folded {
        Some(folded) => account(env, result, result.output_bytes, folded.len(), false),
        None if is_follow_up => {
            account(env, result, 0, response.whole.as_ref().map_or(result.output_bytes, String::len), true);
        }
        None => {}
    }
    Ok(response)
}

/// After a compaction the next read of a file is a first one again.
pub fn after_compaction(env: &Env, conversation: &str) -> Result<()> {
    if store::peek(&env.state, conversation).is_none() {
        return Ok(());
    }
    let store = Store::open(env, conversation)?;
    let mut memory = store.memory();
    memory.note_compaction();
    store.save_memory(&memory)
}

fn fold_read(
    store: &Store<'_>,
    memory: &mut Memory,
    read: &WholeRead,
    result: &ToolResult<'_>,
    cues: impl FnOnce() -> Cues,
) -> Result<Option<String>> {
    let (returned, unfolded_bytes, limit_bytes) = match result.file_text {
        FileText::Whole => (result.output, result.output_bytes, usize::MAX),
        FileText::Cut { text, limit_bytes } => (text, text.len(), limit_bytes),
        FileText::Withheld | FileText::Other => return Ok(None),
    };
    let Some(file) = ReadFile::find(read, result.cwd, returned) else { return Ok(None) };
    let may_fold = sources::can_fold(&file.path, &file.text)
        && !store.holds(Path::new(&file.path))
        && memory.admits(&file.path);
    if !may_fold {
        return Ok(None);
    }
    let fold = fold::fold(&file.path, &file.text, unfolded_bytes, &cues());
    let Some(fold) = fold.filter(|fold| fold.text.len() <= limit_bytes) else { return Ok(None) };
    if !store.change_tally(|tally| tally.admits())? {
        return Ok(None);
    }
    if let Some((content, _)) = &file.on_disk
        && !store.keep_copy(&file.path, content)?
    {
        return Ok(None);
    }
    memory.note_fold(&file.path, &fold, result.call, file.on_disk.as_ref().map(|(_, stamp)| *stamp));
    store.change_tally(|tally| tally.add(1, 0))?;
    Ok(Some(fold.text))
}

fn existing_places(read: &WholeRead, cwd: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    read.places(cwd).into_iter().filter_map(|place| platform::canonical(&place).ok())
}

impl ReadFile {
    /// The file whose text is what the read `returned`. A shell trims that, so line numbers come from the disk.
    fn find(read: &WholeRead, cwd: &Path, returned: &str) -> Option<Self> {
        if returned.len() < MIN_FILE_BYTES {
            return None;
        }
        let is_returned = |text: &str| {
            returned.trim_start_matches('\u{feff}').trim() == text.trim()
                || without_numbers(returned).is_some_and(|plain| plain.trim() == text.trim())
        };
        for place in existing_places(read, cwd) {
            let Some((content, stamp)) = read_exactly(&place) else { continue };
            let text = match returned.contains("\r\n") {
                true => content.trim_start_matches('\u{feff}').to_owned(),
                false => as_clients_read(&content),
            };
            if is_returned(&text) {
                return Some(Self {
                    path: place.to_str()?.to_owned(),
                    text,
                    on_disk: Some((content, stamp)),
                });
            }
        }
        // A read tool returns a file untrimmed, and one that is gone has nothing left to lose.
        let is_gone = Path::new(&read.path).has_root() && existing_places(read, cwd).next().is_none();
        (read.reader == Reader::Tool && is_gone).then(|| Self {
            path: read.path.clone(),
            text: returned.to_owned(),
            on_disk: None,
        })
    }
}

fn account(env: &Env, result: &ToolResult<'_>, raw: usize, shown: usize, follow_up: bool) {
    let entry = ledger::Entry {
        session: Some(result.conversation.to_owned()),
        shown: shown as u64,
        follow_up,
        ..env.ledger_entry(LEDGER_NAME, raw as u64)
    };
    ledger::append(&env.state, env.clock.now(), entry);
}
