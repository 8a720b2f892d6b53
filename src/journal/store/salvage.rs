//! Makes a new journal out of what can still be read of a damaged one, and keeps word of it for the agent.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, params_from_iter};
use serde::{Deserialize, Serialize};

use super::format::{self, SCHEMA, VERSION};
use crate::clock::Clock;
use crate::error::{Context, Result};
use crate::journal::entry::{EntryKind, Source};
use crate::state::database::NewStore;
use crate::state::salvage::Field::{Integer, IntegerOrNull, RowId, Text, TextOrNull};
use crate::state::salvage::{self, Shape};
use crate::state::{self, side_file};
use crate::text::units;

/// Other conversations, and hooks that fire twice, still hear of a loss this long after the first one did.
const REPEATED_FOR_MILLISECONDS: i64 = 10 * 60 * 1000;
/// A fingerprint is a hash. A smaller number in its place is a time, or chance.
const MIN_FINGERPRINT: u64 = 1 << 44;

#[derive(Clone, Copy)]
enum Part {
    Entries,
    /// The index of the entries, which tells how many there were.
    Fingerprints,
    /// The row of `sqlite_sequence`.
    LastId,
    /// A table that is keyed by fingerprint.
    Marks(&'static str),
    Other(&'static str),
}

const ENTRY: Shape = Shape {
    added: 1,
    has_checksum: true,
    ..Shape::table(&[
        RowId,
        Integer,
        Text,
        Text,
        Text,
        Integer,
        Text,
        Text,
        TextOrNull,
        Integer,
        Integer,
        Integer,
        Integer,
        IntegerOrNull,
        IntegerOrNull,
    ])
};
const PARTS: [(Part, Shape); 8] = [
    (Part::Entries, ENTRY),
    (Part::Fingerprints, Shape::index(&[Integer, Integer])),
    (Part::LastId, Shape::table(&[Text, Integer])),
    (Part::Marks("superseded"), Shape::table(&[RowId, Integer])),
    (Part::Marks("forgotten"), Shape::table(&[RowId])),
    (Part::Other("sessions"), Shape::index(&[Text, Text, Integer, Integer, Integer, Integer, Integer, Text])),
    (Part::Other("transcripts"), Shape::index(&[Text, Text, Text])),
    (Part::Other("firings"), Shape::index(&[Text, Text, Integer])),
];

/// Puts a journal with no entries at `path`.
pub fn create(path: &Path, first_id: i64, clock: Clock) -> Result<()> {
    let new = NewStore::begin(path, &SCHEMA, VERSION)?;
    set_last_id(&new.connection, first_id - 1).context(|| "cannot start the journal")?;
    format::note_last_id(path, first_id - 1);
    new.finish(clock).map(drop)
}

/// Replaces the damaged journal at `path`, and returns what to tell the user.
pub fn rebuild(path: &Path, first_id: i64, cause: &str, clock: Clock) -> Result<String> {
    let new = NewStore::begin(path, &SCHEMA, VERSION)?;
    let mut found = Found::default();
    let parts = PARTS.map(|(part, _)| part);
    salvage::each_row(path, &PARTS.map(|(_, shape)| shape), |index, row| {
        found.take(&new.connection, parts[index], row)
    })?;
    let highest = found.ids.iter().max().copied().unwrap_or(first_id - 1);
    // No id is given out twice, or a later `--supersedes` would hit another entry.
    let last_id = format::noted_last_id(path).unwrap_or(highest).max(highest);
    let complete = || {
        set_last_id(&new.connection, last_id)?;
        // An entry shows only through its session, and a transcript gives back what was captured from it.
        new.connection.execute_batch(
            "INSERT OR IGNORE INTO sessions (name, client, started_at, active_at, stored_at)
             SELECT session, '', min(at), max(at), max(at) FROM entries WHERE session != '' GROUP BY session;
             UPDATE transcripts SET progress = '{}' WHERE NOT json_valid(progress)",
        )
    };
    complete().context(|| "cannot complete the new journal")?;
    let is_behind = last_id > found.last_id.max(highest);
    let is_cut = is_behind || path.metadata().is_ok_and(|file| file.len() < declared_bytes(path).max(1));
    let outcome = found.outcome(is_cut);
    format::note_last_id(path, last_id);
    let kept = new.finish(clock)?;
    Notice { text: format!("The journal was damaged: {outcome}."), first_shown: None }.save(path);
    let kept =
        kept.map(|kept| format!("; the damaged file is kept as {}", kept.display())).unwrap_or_default();
    Ok(format!("the journal was damaged ({cause}): {outcome}{kept}"))
}

/// The size that the file's header gives it: its pages' size at byte 16, and their number at byte 28.
fn declared_bytes(path: &Path) -> u64 {
    let mut header = [0; 32];
    let _ = std::fs::File::open(path).and_then(|mut file| std::io::Read::read_exact(&mut file, &mut header));
    let [.., a, b, c, d] = header;
    u64::from(u16::from_be_bytes([header[16], header[17]])) * u64::from(u32::from_be_bytes([a, b, c, d]))
}

fn set_last_id(connection: &Connection, id: i64) -> rusqlite::Result<()> {
    connection.execute_batch(&format!(
        "DELETE FROM sqlite_sequence; INSERT INTO sqlite_sequence VALUES ('entries', {id})"
    ))
}

#[derive(Default)]
struct Found {
    ids: HashSet<i64>,
    fingerprints: HashSet<i64>,
    /// The id under each fingerprint of the index.
    indexed: HashMap<i64, i64>,
    last_id: i64,
}

impl Found {
    fn take(&mut self, connection: &Connection, part: Part, row: Vec<Value>) -> rusqlite::Result<()> {
        let number =
            |index: usize| if let Some(Value::Integer(number)) = row.get(index) { *number } else { 0 };
        let has_fingerprint = number(0).unsigned_abs() >= MIN_FINGERPRINT;
        match part {
            Part::Entries if is_sound(&row) && insert(connection, "entries", &row)? => {
                self.ids.insert(number(0));
                self.fingerprints.insert(number(1));
            }
            Part::Fingerprints if has_fingerprint => _ = self.indexed.insert(number(0), number(1)),
            Part::LastId => self.last_id = self.last_id.max(number(1)),
            Part::Marks(table) if has_fingerprint => _ = insert(connection, table, &row)?,
            Part::Other(table) => _ = insert(connection, table, &row)?,
            _ => {}
        }
        Ok(())
    }

    fn outcome(&self, is_cut: bool) -> String {
        let is_lost = |(fingerprint, id): &(&i64, &i64)| {
            !self.fingerprints.contains(fingerprint) && !self.ids.contains(id)
        };
        let salvaged = format!("{} salvaged", units::count(self.ids.len(), "entry"));
        match self.indexed.iter().filter(is_lost).count() {
            _ if is_cut || self.ids.is_empty() => format!("{salvaged}, and any others are lost"),
            0 => format!("{salvaged}, and none is known to be lost"),
            lost => format!("{salvaged}, {lost} lost"),
        }
    }
}

fn is_sound(entry: &[Value]) -> bool {
    let [covered @ .., _former_id, checksum] = entry else { return false };
    let [_, _, _, Value::Text(kind), Value::Text(source), ..] = covered else { return false };
    EntryKind::ALL.iter().any(|known| known.name() == kind)
        && Source::ALL.iter().any(|known| known.name() == source)
        && [Value::Null, Value::Integer(format::checksum(covered.iter().map(ValueRef::from)))]
            .contains(checksum)
}

/// Tells whether the row is new. A later version of it has come first.
fn insert(connection: &Connection, table: &str, row: &[Value]) -> rusqlite::Result<bool> {
    let places = vec!["?"; row.len()].join(", ");
    let mut insert =
        connection.prepare_cached(&format!("INSERT OR IGNORE INTO {table} VALUES ({places})"))?;
    Ok(insert.execute(params_from_iter(row))? > 0)
}

/// Word of a salvage. The hook that met the damage may have had no block to give.
#[derive(Serialize, Deserialize)]
pub struct Notice {
    pub text: String,
    first_shown: Option<i64>,
}

impl Notice {
    /// The notice for the journal at `path`, if one is still due.
    pub fn pending(path: &Path, now: i64) -> Option<Self> {
        let notice: Self = state::read_json(&side_file(path, ".notice"))?;
        notice.first_shown.is_none_or(|shown| now - shown < REPEATED_FOR_MILLISECONDS).then_some(notice)
    }

    pub fn mark_shown(&mut self, path: &Path, now: i64) {
        if self.first_shown.is_none() {
            self.first_shown = Some(now);
            self.save(path);
        }
    }

    /// The salvage is worth more than word of it, so a failure here is dropped.
    fn save(&self, path: &Path) {
        let _ =
            state::write_atomic(&side_file(path, ".notice"), &serde_json::to_vec(self).unwrap_or_default());
    }
}
