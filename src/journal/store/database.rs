//! One journal file: versioned SQLite, which is salvaged when it turns out to be damaged.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode};

use super::format::{self, COLUMNS, VERSION};
use super::salvage::{self, Notice};
use crate::clock::Clock;
use crate::error::{Context, Error, Result};
use crate::state::database::{self, MAX_VERSION};
use crate::state::{self, Lock, side_file};
use crate::{platform, sqlite};

/// A sandbox's temporary journal counts from here, so that its ids are never the main journal's.
pub const FIRST_TEMPORARY_ID: i64 = 900_000_001;
/// A process that closes the journal folds the log in only past this size. Doing so every time would cost
/// each hook two disk flushes, and never doing so would leave the next one a long log to scan.
const MAX_LOG_BYTES: u64 = 256 * 1024;
/// Reading all of a journal of this size takes a few hundredths of a second. A larger one is read once a day.
const MAX_ALWAYS_VERIFIED_BYTES: u64 = 2 << 20;
const DAY_MILLISECONDS: i64 = 24 * 3600 * 1000;

pub struct Store {
    /// It is replaced when the file is.
    connection: RefCell<Connection>,
    pub path: PathBuf,
    /// The id of its first entry. A journal that this process cannot write to has none.
    first_id: Option<i64>,
    timeout: Duration,
    pub(super) clock: Clock,
    /// What each salvage found.
    salvages: RefCell<Vec<String>>,
}

impl Store {
    /// Opens or creates the journal at `path`, whose first entry gets `first_id`.
    pub fn open(path: &Path, first_id: i64, timeout: Duration, clock: Clock) -> Result<Self> {
        if !path.exists() {
            let _lock = lock(path, timeout)?;
            if !path.exists() {
                salvage::create(path, first_id, clock)?;
            }
        }
        let mut salvages = Vec::new();
        let connection = match connect(path, timeout) {
            Err(error) if database::may_be_damage(&error) => {
                salvages.extend(repair(path, first_id, timeout, clock)?);
                connect(path, timeout)
            }
            connected => connected,
        };
        let connection = connection.map_err(|error| failure(path, &error))?;
        let store = Self::of(connection, path, Some(first_id), timeout, clock);
        store.salvages.replace(salvages);
        store.refuse_newer()?;
        store.prepare(platform::is_on_network(path))?;
        Ok(store)
    }

    /// Opens a journal that this process cannot write to. One that was never filled is none.
    pub fn open_read_only(path: &Path, timeout: Duration, clock: Clock) -> Result<Option<Self>> {
        let store = Self::of(sqlite::open_read_only(path)?, path, None, timeout, clock);
        store.run(|connection| connection.busy_timeout(timeout))?;
        Ok((store.refuse_newer()? > 0).then_some(store))
    }

    /// Runs `work` as one transaction.
    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        // Taking the lock up front lets SQLite wait for it; upgrading a read would fail at once.
        self.run(|connection| connection.execute_batch("BEGIN IMMEDIATE"))?;
        let written = work().and_then(|value| {
            let last_id = self.run(format::last_id)?;
            self.run(|connection| connection.execute_batch("COMMIT"))?;
            format::note_last_id(&self.path, last_id);
            Ok(value)
        });
        if written.is_err() {
            // A full disk or a salvage has ended the transaction already.
            let _ = self.connection.borrow().execute_batch("ROLLBACK");
        }
        written
    }

    /// Rewrites the file and empties its log, so that no deleted text is left in either.
    pub fn purge(&self) -> Result<()> {
        self.run(|connection| {
            connection.execute_batch("PRAGMA temp_store = MEMORY; VACUUM")?;
            match connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
                0 => Ok(()),
                _ => Err(rusqlite::Error::SqliteFailure(
                    rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY),
                    None,
                )),
            }
        })
    }

    /// Reads all of it, and salvages it if that finds damage.
    pub fn verify(&self) -> Result<()> {
        // The first check's failure has had the file replaced, by this process or by another.
        self.run(format::check).or_else(|_| self.run(format::check))
    }

    /// A checksum of the file at `path`, unless it is large. It must be taken before the journal is opened, since
    /// closing a file ends all of a process's locks on it.
    pub fn fingerprint(path: &Path) -> Option<u32> {
        let is_small = path.metadata().ok()?.len() <= MAX_ALWAYS_VERIFIED_BYTES;
        is_small.then(|| std::fs::read(path).ok()).flatten().map(|bytes| crc32fast::hash(&bytes))
    }

    /// As [`Self::verify`], unless the file passed with this same `fingerprint`, or has none and passed within a
    /// day. What was written since is in the log, whose own checksums SQLite tests.
    pub fn verify_if_due(&self, fingerprint: Option<u32>) -> Result<()> {
        let read = |note: &Path| std::fs::read_to_string(note).ok()?.parse::<i64>().ok();
        if let Some(fingerprint) = fingerprint {
            let note = side_file(&self.path, ".sound");
            if read(&note) != Some(fingerprint.into()) {
                self.verify()?;
                if self.salvages.borrow().is_empty() {
                    let _ = state::write_cache(&note, fingerprint.to_string().as_bytes());
                }
            }
            return Ok(());
        }
        let (note, now) = (side_file(&self.path, ".verified"), self.clock.milliseconds());
        if read(&note).is_some_and(|last| (0..DAY_MILLISECONDS).contains(&now.saturating_sub(last))) {
            return Ok(());
        }
        // Noted first, so that a journal too large for a hook's deadline costs one block and not all.
        state::write_cache(&note, now.to_string().as_bytes())?;
        self.verify()
    }

    /// What the salvages since the last call found, for the user.
    pub fn take_salvages(&self) -> Vec<String> {
        self.salvages.take()
    }

    /// A sentence about a recent salvage, for a resume block.
    pub fn salvage_notice(&self) -> Option<String> {
        let now = self.clock.milliseconds();
        let mut notice = Notice::pending(&self.path, now)?;
        notice.mark_shown(&self.path, now);
        Some(notice.text)
    }

    pub(super) fn run<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let result = work(&self.connection.borrow());
        result.map_err(|error| match self.first_id.filter(|_| database::may_be_damage(&error)) {
            Some(first_id) => match self.repair_and_reconnect(first_id) {
                Ok(Some(outcome)) => Error::system(outcome).hint("run this again"),
                Ok(None) => failure(&self.path, &error),
                Err(cause) => Error {
                    hint: Some(format!("it could not be salvaged: {}", cause.message)),
                    ..failure(&self.path, &error)
                },
            },
            None => failure(&self.path, &error),
        })
    }

    fn of(
        connection: Connection,
        path: &Path,
        first_id: Option<i64>,
        timeout: Duration,
        clock: Clock,
    ) -> Self {
        Self {
            connection: connection.into(),
            path: path.to_owned(),
            first_id,
            timeout,
            clock,
            salvages: RefCell::default(),
        }
    }

    /// Returns its version.
    fn refuse_newer(&self) -> Result<i64> {
        let version = self.run(version)?;
        if version > VERSION {
            let path = self.path.display();
            return Err(Error::user(format!(
                "{path} has format {version}, and this cctx knows only {VERSION}"
            ))
            .hint("upgrade cctx; the journal was not changed"));
        }
        Ok(version)
    }

    /// Brings the file to the mode and the tables that this release writes in.
    pub(super) fn prepare(&self, is_on_network: bool) -> Result<()> {
        self.run(|connection| connection.execute_batch("PRAGMA synchronous = NORMAL"))?;
        // A write-ahead log needs memory that all its users share, which two machines cannot have.
        let wanted = if is_on_network { "delete" } else { "wal" };
        let mode = |connection: &Connection| {
            connection.query_row("PRAGMA journal_mode", [], |row| row.get::<_, String>(0))
        };
        if self.run(mode)? != wanted {
            // SQLite does not wait for another process that is switching the same file.
            let lock = lock(&self.path, self.timeout)?;
            let switched = self.connection.borrow().pragma_update(None, "journal_mode", wanted);
            drop(lock);
            // Either mode works here and now, and a later call will find the journal idle.
            if switched
                .as_ref()
                .is_err_and(|error| error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy))
            {
                self.run(|_| switched)?;
            }
        }
        if self.run(format::has_checksums)? {
            return Ok(());
        }
        // Damage that is there already must not get a checksum.
        self.verify()?;
        self.write(|| {
            self.run(|connection| {
                if format::has_checksums(connection)? {
                    return Ok(());
                }
                connection.execute_batch(format::CHECKSUMS)?;
                connection.execute_batch(&format!(
                    "UPDATE entries SET checksum = checksum_of({COLUMNS}) WHERE session = ''"
                ))
            })
        })
    }

    fn repair_and_reconnect(&self, first_id: i64) -> Result<Option<String>> {
        let action = || format!("cannot open {}", self.path.display());
        let Ok(mut connection) = self.connection.try_borrow_mut() else { return Ok(None) };
        // Windows renames no file that is open.
        *connection = Connection::open_in_memory().context(action)?;
        let outcome = repair(&self.path, first_id, self.timeout, self.clock);
        *connection = format::connect(&self.path, self.timeout).context(action)?;
        self.salvages.borrow_mut().extend(outcome.iter().flatten().cloned());
        outcome
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if side_file(&self.path, "-wal").metadata().is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
            let _ =
                self.connection.get_mut().set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false);
        }
    }
}

/// Connects, and makes those checks for damage that cost next to nothing.
fn connect(path: &Path, timeout: Duration) -> rusqlite::Result<Connection> {
    database::check_header(path)?;
    // Read first, since another process may add entries in between.
    let noted = format::noted_last_id(path);
    let connection = format::connect(path, timeout)?;
    match version(&connection)? {
        VERSION if noted > Some(format::last_id(&connection)?) => {
            Err(database::damage("its latest entries are missing"))
        }
        VERSION..=MAX_VERSION => Ok(connection),
        _ => Err(database::damage("its format has no known number")),
    }
}

/// Salvages the journal if it is damaged, and says what that found. Another process may have been first.
fn repair(path: &Path, first_id: i64, timeout: Duration, clock: Clock) -> Result<Option<String>> {
    let _lock = lock(path, timeout)?;
    let check = |connection: Connection| {
        // Damage to a newer format is for a newer cctx to judge.
        if version(&connection)? > VERSION { Ok(()) } else { format::check(&connection) }
    };
    match connect(path, timeout).and_then(check) {
        Err(error) if database::may_be_damage(&error) => {
            salvage::rebuild(path, first_id, &error.to_string(), clock).map(Some)
        }
        _ => Ok(None),
    }
}

fn version(connection: &Connection) -> rusqlite::Result<i64> {
    connection.query_row("PRAGMA user_version", [], |row| row.get(0))
}

fn lock(path: &Path, timeout: Duration) -> Result<Lock> {
    Lock::acquire(&side_file(path, ".lock"), timeout)
}

fn failure(path: &Path, error: &rusqlite::Error) -> Error {
    Error::system(format!("cannot use the journal {}: {error}", path.display())).hint(
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => "free some disk space, or point CCTX_HOME at another disk",
            Some(ErrorCode::DatabaseBusy) => "another process holds it; try again in a moment",
            _ => "check the permissions and the free space of its folder",
        },
    )
}
