//! What the SQLite stores share: telling damage from other faults, and making a file that is whole or not there.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, ffi};

use super::{SQLITE_SIDE_FILES, set_aside, side_file};
use crate::clock::Clock;
use crate::error::{Context, Result};
use crate::platform;

/// A version number above this is a damaged byte, and no release's format.
pub const MAX_VERSION: i64 = 255;
/// The bytes of the header that say which SQLite may write and read the file. They are 1 or 2.
const FORMAT_BYTES: std::ops::Range<usize> = 18..20;

/// Whether `error` could come from damage to the file. [`check`] tells whether it did.
pub fn may_be_damage(error: &rusqlite::Error) -> bool {
    use ErrorCode::{ConstraintViolation, DatabaseCorrupt, NotADatabase, TooBig, Unknown};
    matches!(
        error.sqlite_error_code(),
        None | Some(DatabaseCorrupt | NotADatabase | Unknown | ConstraintViolation | TooBig)
    )
}

/// Finds the damage that SQLite would take for a new database, whose log it deletes, or for a read-only one.
///
/// Closing a file ends all of a process's locks on it, so call this before connecting.
pub fn check_header(path: &Path) -> rusqlite::Result<()> {
    let mut header = [0; FORMAT_BYTES.end];
    match std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut header)) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
            Err(damage("its file is empty or cut short"))
        }
        Ok(()) if header[FORMAT_BYTES].iter().any(|byte| *byte > 2) => {
            Err(damage("its header is not a database's"))
        }
        // Connecting reports any other fault.
        _ => Ok(()),
    }
}

/// The error for damage that SQLite did not notice itself.
pub fn damage(cause: &str) -> rusqlite::Error {
    rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), Some(cause.to_owned()))
}

/// Reads every page, index and value, and compares the tables with those that `schema` makes.
pub fn check(connection: &Connection, schema: &[&str]) -> rusqlite::Result<()> {
    let model = Connection::open_in_memory()?;
    schema.iter().try_for_each(|statements| model.execute_batch(statements))?;
    let found = definitions(connection)?;
    if !definitions(&model)?.iter().all(|expected| found.contains(expected)) {
        return Err(damage("its tables are not as they were made"));
    }
    let verdict: String = connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if verdict != "ok" {
        return Err(damage(verdict.lines().last().unwrap_or_default()));
    }
    let mut tables = model.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'")?;
    for table in tables.query_map([], |row| row.get::<_, String>(0))? {
        check_types(connection, &model, &table?)?;
    }
    Ok(())
}

/// SQLite lets any column hold any type, and one bit makes a text a blob. Its own check finds a misplaced null.
fn check_types(connection: &Connection, model: &Connection, table: &str) -> rusqlite::Result<()> {
    let mut columns = model.prepare("SELECT name, type FROM pragma_table_info(?)")?;
    let columns = columns.query_map([table], |row| Ok((row.get(0)?, row.get(1)?)))?;
    let (names, mut types): (Vec<String>, Vec<String>) = columns.collect::<rusqlite::Result<_>>()?;
    // SQLite declares no types for this table of its own.
    if table == "sqlite_sequence" {
        types = vec!["TEXT".to_owned(), "INTEGER".to_owned()];
    }
    let mut select = connection.prepare(&format!("SELECT {} FROM {table}", names.join(", ")))?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        for (column, declared) in types.iter().enumerate() {
            let is_sound = match row.get_ref(column)? {
                ValueRef::Null => true,
                ValueRef::Integer(_) => declared == "INTEGER",
                ValueRef::Real(_) => declared == "REAL",
                ValueRef::Text(text) => declared == "TEXT" && str::from_utf8(text).is_ok(),
                ValueRef::Blob(_) => declared == "BLOB",
            };
            if !is_sound {
                return Err(damage(&format!("a value of {table}.{} has the wrong type", names[column])));
            }
        }
    }
    Ok(())
}

fn definitions(connection: &Connection) -> rusqlite::Result<Vec<String>> {
    let mut select = connection.prepare("SELECT sql FROM sqlite_schema WHERE sql NOT NULL")?;
    select.query_map([], |row| Ok(row.get_ref(0)?.as_str()?.split_whitespace().collect()))?.collect()
}

/// A new store under a temporary name, which only the holder of the store's lock may make.
pub struct NewStore {
    pub connection: Connection,
    temporary: PathBuf,
    path: PathBuf,
}

impl NewStore {
    pub fn begin(path: &Path, schema: &[&str], version: i64) -> Result<Self> {
        let temporary = side_file(path, ".new");
        let action = || format!("cannot make {}", path.display());
        // SQLite gives its side files the permissions of this one.
        drop(
            platform::private_file()
                .create(true)
                .write(true)
                .truncate(true)
                .open(&temporary)
                .context(action)?,
        );
        let begin = || {
            let connection = Connection::open(&temporary)?;
            connection.execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; BEGIN")?;
            schema.iter().try_for_each(|statements| connection.execute_batch(statements))?;
            connection.pragma_update(None, "user_version", version).map(|()| connection)
        };
        Ok(Self { connection: begin().context(action)?, temporary, path: path.to_owned() })
    }

    /// Puts it in its place. A file that is there, unless it is empty, is set aside and its new name returned.
    pub fn finish(self, clock: Clock) -> Result<Option<PathBuf>> {
        let action = || format!("cannot make {}", self.path.display());
        self.connection.execute_batch("COMMIT").context(action)?;
        drop(self.connection);
        platform::private_file()
            .write(true)
            .open(&self.temporary)
            .and_then(|file| file.sync_all())
            .context(action)?;
        let has_bytes = |suffix| side_file(&self.path, suffix).metadata().is_ok_and(|file| file.len() > 0);
        let is_worth_keeping = self.path.exists() && (has_bytes("") || has_bytes("-wal"));
        let kept = is_worth_keeping.then(|| set_aside(&self.path, clock)).transpose()?;
        // SQLite would apply the log of a deleted store to the new one.
        for suffix in SQLITE_SIDE_FILES {
            let _ = std::fs::remove_file(side_file(&self.path, suffix));
        }
        std::fs::rename(&self.temporary, &self.path).context(action)?;
        Ok(kept)
    }
}
