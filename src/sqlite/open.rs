//! Opens someone else's database so that nothing on the disk changes and nothing new appears beside it.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use url::Url;

use crate::error::{Context, Error, Result};
use crate::platform;
use crate::state::side_file;

const LOCK_TIMEOUT: Duration = Duration::from_secs(3);
/// The header byte that is 2 in a database with a write-ahead log.
const WRITE_VERSION_OFFSET: usize = 18;

/// A read-only connection that sees every committed row, those still in a write-ahead log too.
pub fn open_read_only(path: &Path) -> Result<Connection> {
    let action = || format!("cannot open {}", path.display());
    let path = platform::canonical(path).context(action)?;
    let mut header = Vec::new();
    File::open(&path).and_then(|file| file.take(100).read_to_end(&mut header)).context(action)?;
    let uses_log = header.get(WRITE_VERSION_OFFSET) == Some(&2);
    let has_log = side_file(&path, "-wal").exists();
    // A log without its index was copied or left behind, so nobody is writing to it.
    let is_orphan_log = uses_log && has_log && !side_file(&path, "-shm").exists();
    let mut uri = Url::from_file_path(&path).map_err(|()| Error::user(action()))?;
    if uses_log && !has_log {
        // Even a reader would create the log and its index, and then leave them there.
        uri.set_query(Some("immutable=1"));
    } else if is_orphan_log {
        uri.set_query(Some(&format!("vfs={}", platform::SQLITE_VFS_WITHOUT_LOCKS)));
    }
    connect(&uri, is_orphan_log).map_err(|error| {
        Error::user(format!("{}: {error}", action()))
            .hint("it may be damaged, encrypted, or locked by the program that writes it")
    })
}

fn connect(uri: &Url, index_in_memory: bool) -> rusqlite::Result<Connection> {
    let flags =
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(uri.as_str(), flags)?;
    connection.busy_timeout(LOCK_TIMEOUT)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    if index_in_memory {
        connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    }
    connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
    Ok(connection)
}
