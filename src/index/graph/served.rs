//! A route with its whole path. It is a symbol that no file holds, since its name depends on several.

use foldhash::HashMap;

use crate::index::symbols::FileId;
use crate::syntax::Symbol;

/// No file within the size limit has this many symbols, so an index from here on is a route's.
pub const FIRST_ROUTE_INDEX: u32 = 5_000_000;

/// It ends the signature of a route that may lack a prefix.
pub const UNMOUNTED: &str = " (no mount found, so a prefix may be missing)";

#[derive(Debug)]
pub struct Served {
    pub file: FileId,
    /// Its index as a symbol of that file.
    pub index: u32,
    /// Its position among the routes that the file declares.
    pub(super) declared: usize,
    pub method: String,
    pub path: String,
    /// Nothing was seen to mount its router.
    pub may_lack_prefix: bool,
    pub is_in_test: bool,
    pub symbol: Symbol,
}

#[derive(Debug, Default)]
pub struct RouteTable {
    /// By file and line.
    pub(super) rows: Vec<Served>,
    /// The files that have reached a limit on routes, and so may declare more than they have rows for.
    pub cut_files: Vec<FileId>,
    /// The rows by the last name of what may be their handler.
    pub(super) by_handler_name: HashMap<String, Vec<usize>>,
}

impl RouteTable {
    pub(super) fn at(&self, index: u32) -> Option<&Served> {
        self.rows.get(index.checked_sub(FIRST_ROUTE_INDEX)? as usize)
    }

    pub fn rows(&self) -> &[Served] {
        &self.rows
    }

    pub fn in_file(&self, file: FileId) -> &[Served] {
        let start = self.rows.partition_point(|row| row.file < file);
        &self.rows[start..self.rows.partition_point(|row| row.file <= file)]
    }
}
