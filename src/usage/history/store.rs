//! The SQLite file that holds one [`Log`] per transcript, with the cursor that it was read up to.

use std::path::Path;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use rusqlite::types::Value;
use rusqlite::{Connection, OpenFlags, OptionalExtension, params, params_from_iter};

use super::log::Log;
use crate::clock::Clock;
use crate::error::Error;
use crate::state::database::{self, MAX_VERSION, NewStore};
use crate::state::salvage::Field::{Blob, Integer, Text};
use crate::state::salvage::{self, Shape};
use crate::state::{Lock, side_file};
use crate::text::units;
use crate::transcript::Cursor;

const VERSION: i64 = 1;
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);
const SCHEMA: [&str; 1] = ["CREATE TABLE logs (
    name TEXT PRIMARY KEY, stamp TEXT NOT NULL, cursor TEXT NOT NULL,
    crc INTEGER NOT NULL, log BLOB NOT NULL
)"];

/// Logs by their transcript's name, with the stamp that it had when it was read.
pub type Logs = HashMap<String, (String, Log)>;

#[derive(Debug)]
pub enum Fault {
    Newer(i64),
    Damaged(String),
    /// Locked, full or out of reach: the file itself may be sound.
    Unavailable(String),
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Newer(version) => write!(f, "format {version} is newer than this cctx reads"),
            Self::Damaged(cause) | Self::Unavailable(cause) => f.write_str(cause),
        }
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Unavailable(error.message)
    }
}

pub struct Entry {
    pub name: String,
    /// The transcript's size and time when it was read.
    pub stamp: String,
    pub cursor: Cursor,
    pub log: Log,
}

pub struct Store(Connection);

impl Store {
    /// The store at `path` and all its logs. It is made if it is missing, and salvaged if it is damaged, which
    /// adds to `warnings`.
    ///
    /// A rollback journal, unlike a write-ahead log, works on a network file system and leaves a file that a
    /// read-only sandbox can open.
    pub fn open(path: &Path, clock: Clock, warnings: &mut Vec<String>) -> Result<(Self, Logs), Fault> {
        let load = || Self::load(path, OpenFlags::SQLITE_OPEN_READ_WRITE);
        match path.exists().then(load) {
            None | Some(Err(Fault::Damaged(_))) => {}
            Some(loaded) => return loaded,
        }
        let _lock = Lock::acquire(&side_file(path, ".lock"), LOCK_TIMEOUT)?;
        // Another process may have been first.
        match path.exists().then(load) {
            None => drop(NewStore::begin(path, &SCHEMA, VERSION)?.finish(clock)?),
            Some(Err(Fault::Damaged(cause))) => warnings.push(rebuild(path, &cause, clock)?),
            Some(loaded) => return loaded,
        }
        load()
    }

    /// The logs of a store that this process cannot write to.
    pub fn read_only(path: &Path) -> Result<Logs, Fault> {
        match Self::load(path, OpenFlags::SQLITE_OPEN_READ_ONLY) {
            Err(Fault::Damaged(_)) => Ok(salvage_rows(path, |_| Ok(()))?.0),
            loaded => loaded.map(|(_, logs)| logs),
        }
    }

    fn load(path: &Path, flags: OpenFlags) -> Result<(Self, Logs), Fault> {
        let load = || {
            database::check_header(path)?;
            let mut connection = Connection::open_with_flags(path, flags)?;
            connection.busy_timeout(LOCK_TIMEOUT)?;
            let reading = connection.transaction()?;
            match reading.pragma_query_value(None, "user_version", |row| row.get(0))? {
                VERSION => database::check(&reading, &SCHEMA)?,
                newer @ VERSION..=MAX_VERSION => return Ok(Err(Fault::Newer(newer))),
                _ => return Err(database::damage("its format has no known number")),
            }
            let logs = all_logs(&reading)?;
            drop(reading);
            Ok(Ok((Self(connection), logs)))
        };
        load().unwrap_or_else(|error| {
            Err(if database::may_be_damage(&error) {
                Fault::Damaged(error.to_string())
            } else {
                error.into()
            })
        })
    }

    /// The cursor that belongs with `stamp`. Without one, the transcript is read again from its start.
    pub fn cursor(&self, name: &str, stamp: &str) -> Result<Option<Cursor>, Fault> {
        let mut select = self.0.prepare_cached("SELECT cursor FROM logs WHERE name = ? AND stamp = ?")?;
        let json: Option<String> = select.query_row([name, stamp], |row| row.get(0)).optional()?;
        Ok(json.and_then(|json| serde_json::from_str(&json).ok()))
    }

    pub fn save(&mut self, entries: &[Entry]) -> Result<(), Fault> {
        let unwritable = |error: &dyn std::error::Error| Fault::Unavailable(error.to_string());
        let transaction = self.0.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        for Entry { name, stamp, cursor, log } in entries {
            let log = postcard::to_stdvec(log).map_err(|error| unwritable(&error))?;
            let cursor = serde_json::to_string(cursor).map_err(|error| unwritable(&error))?;
            let mut insert = transaction.prepare_cached("REPLACE INTO logs VALUES (?, ?, ?, ?, ?)")?;
            insert.execute(params![name, stamp, cursor, crc32fast::hash(&log), log])?;
        }
        Ok(transaction.commit()?)
    }
}

fn all_logs(connection: &Connection) -> rusqlite::Result<Logs> {
    let mut select = connection.prepare("SELECT name, stamp, crc, log FROM logs")?;
    let rows = select.query_map([], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?)))?;
    let rows: Vec<(String, String, i64, Vec<u8>)> = rows.collect::<rusqlite::Result<_>>()?;
    let decoded =
        rows.into_par_iter().map(|(name, stamp, crc, bytes)| Some((name, (stamp, decode(crc, &bytes)?))));
    decoded.collect::<Option<Logs>>().ok_or_else(|| database::damage("a record fails its checksum"))
}

fn decode(crc: i64, bytes: &[u8]) -> Option<Log> {
    postcard::from_bytes(Some(bytes).filter(|bytes| i64::from(crc32fast::hash(bytes)) == crc)?).ok()
}

/// Replaces the damaged store at `path`, and returns what to tell the user.
fn rebuild(path: &Path, cause: &str, clock: Clock) -> Result<String, Fault> {
    let new = NewStore::begin(path, &SCHEMA, VERSION)?;
    let keep = |row: &[Value]| {
        new.connection.execute("INSERT INTO logs VALUES (?, ?, ?, ?, ?)", params_from_iter(row)).map(drop)
    };
    let (logs, lost) = salvage_rows(path, keep)?;
    let kept = new.finish(clock)?.map(|kept| format!("; the damaged file is kept as {}", kept.display()));
    let (salvaged, lost) =
        (units::count(logs.len(), "transcript"), if lost > 0 { lost.to_string() } else { "any".to_owned() });
    Ok(format!(
        "the usage history was damaged ({cause}): the records of {salvaged} were salvaged, and the spend in {lost} more is lost \
         unless the client still has the transcript{}",
        kept.unwrap_or_default()
    ))
}

/// The sound logs in a damaged store, whose rows are handed to `keep`, and how many more its index names.
fn salvage_rows(
    path: &Path,
    mut keep: impl FnMut(&[Value]) -> rusqlite::Result<()>,
) -> Result<(Logs, usize), Fault> {
    const SHAPES: [Shape; 2] = [
        Shape { has_checksum: true, ..Shape::table(&[Text, Text, Text, Integer, Blob]) },
        Shape::index(&[Text, Integer]),
    ];
    let (mut logs, mut indexed) = (Logs::default(), HashSet::default());
    salvage::each_row(path, &SHAPES, |_, mut row| {
        match &mut row[..] {
            [Value::Text(name), Value::Text(stamp), _, Value::Integer(crc), Value::Blob(bytes)] => {
                let Some(log) = decode(*crc, bytes) else { return Ok(()) };
                // The checksum covers only the log, which has the name too.
                log.path.strip_suffix(".zst").unwrap_or(&log.path).clone_into(name);
                if !logs.contains_key(name) {
                    logs.insert(name.clone(), (stamp.clone(), log));
                    keep(&row)?;
                }
            }
            [Value::Text(name), Value::Integer(_)] if Path::new(name).has_root() => {
                _ = indexed.insert(name.clone())
            }
            _ => {}
        }
        Ok(())
    })?;
    let lost = indexed.len().saturating_sub(logs.len());
    Ok((logs, lost))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clients::Client;

    #[test]
    fn a_value_of_the_wrong_type_is_damage_and_costs_no_record() {
        for (column, wrong) in [("name", "BLOB"), ("stamp", "BLOB"), ("cursor", "BLOB"), ("log", "TEXT")] {
            let folder = tempfile::tempdir().unwrap();
            let (path, mut warnings) = (folder.path().join("history.db"), Vec::new());
            let (mut store, _) = Store::open(&path, Clock::System, &mut warnings).unwrap();
            let mut log = Log::new(Client::Claude);
            log.path = "/a.jsonl".to_owned();
            let entry = Entry { name: log.path.clone(), stamp: "1".into(), cursor: Cursor::default(), log };
            store.save(&[entry]).unwrap();
            store
                .0
                .execute_batch(&format!("UPDATE logs SET {column} = cast({column} AS {wrong}); VACUUM"))
                .unwrap();
            drop(store);
            let (store, logs) = Store::open(&path, Clock::System, &mut warnings).unwrap();
            assert_eq!((logs.len(), warnings.len()), (1, 1), "{column}");
            assert!(store.cursor("/a.jsonl", "1").unwrap().is_some(), "{column}");
        }
    }
}
