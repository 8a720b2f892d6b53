//! The journal's tables, and how to tell that a file still holds what was written to it.

use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::functions::FunctionFlags;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use crate::state::{database, side_file};

pub const VERSION: i64 = 1;
pub const CHECKSUMS: &str = include_str!("checksums.sql");
pub const SCHEMA: [&str; 2] = [include_str!("schema.sql"), CHECKSUMS];
/// An entry's columns, which its checksum covers.
pub const COLUMNS: &str =
    "id, fingerprint, session, kind, source, at, text, detail, spool, repeats, weight, passed_at, pinned";

/// A connection that leaves the write-ahead log as it finds it when it closes.
pub fn connect(path: &Path, timeout: Duration) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(timeout)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.create_scalar_function("checksum_of", -1, FunctionFlags::SQLITE_UTF8, |call| {
        Ok(checksum((0..call.len()).map(|index| call.get_raw(index))))
    })?;
    Ok(connection)
}

/// Of the values of [`COLUMNS`]. It is stored, so it can never change.
pub fn checksum<'v>(values: impl Iterator<Item = ValueRef<'v>>) -> i64 {
    // The hash is several times as fast on one long piece.
    let mut bytes = Vec::with_capacity(512);
    for value in values {
        match value {
            ValueRef::Integer(number) => bytes.extend(number.to_le_bytes()),
            ValueRef::Text(text) => bytes.extend(text),
            _ => {}
        }
        bytes.push(0xff);
    }
    crc32fast::hash(&bytes).into()
}

pub fn has_checksums(connection: &Connection) -> rusqlite::Result<bool> {
    connection.column_exists(None, "entries", "checksum")
}

/// Reads all of the journal, which finds damage that no query has met yet.
pub fn check(connection: &Connection) -> rusqlite::Result<()> {
    if !has_checksums(connection)? {
        return database::check(connection, &SCHEMA[..1]);
    }
    database::check(connection, &SCHEMA)?;
    let mut changed =
        connection.prepare(&format!("SELECT 1 FROM entries WHERE checksum != checksum_of({COLUMNS})"))?;
    if changed.exists([])? { Err(database::damage("an entry fails its checksum")) } else { Ok(()) }
}

pub fn last_id(connection: &Connection) -> rusqlite::Result<i64> {
    connection.prepare_cached("SELECT seq FROM sqlite_sequence")?.query_row([], |row| row.get(0))
}

/// The last id that was given out, as noted beside the journal.
///
/// SQLite takes a file of no bytes for a new database, and silently drops its log from the first bad frame on.
/// A journal that has not come as far as this number has lost entries in such a way.
pub fn noted_last_id(path: &Path) -> Option<i64> {
    let text = std::fs::read_to_string(side_file(path, ".last")).ok()?;
    // It is written twice, so that damage to it is not taken for damage to the journal.
    let (first, second) = text.trim_end().split_once(' ')?;
    first.parse().ok().filter(|_| first == second)
}

/// Without the note a loss may go unnoticed, which is no reason to fail a write.
pub fn note_last_id(path: &Path, id: i64) {
    use std::io::Write;
    // In place and of one length, since replacing a file would cost each hook far more.
    let file = crate::platform::private_file()
        .create(true)
        .write(true)
        .truncate(false)
        .open(side_file(path, ".last"));
    let _ = file.and_then(|mut file| file.write_all(format!("{id:020} {id:020}\n").as_bytes()));
}
