//! The four tables, and how each is filled from the index.

use std::collections::BTreeSet;
use std::time::Instant;

use rusqlite::{Connection, Params, params};

use crate::error::{Context, Error, Result};
use crate::index::graph::{Def, Resolver, Target};
use crate::index::symbols::{FileId, View};
use crate::sqlite::DEFAULT_DEADLINE;
use crate::syntax::Symbol;
use crate::text::units;

pub const SCHEMA: &str = "
    CREATE TABLE files (id INTEGER PRIMARY KEY, path TEXT, language TEXT, role TEXT, bytes INTEGER, lines INTEGER);
    CREATE TABLE symbols (
        id INTEGER PRIMARY KEY, file_id INTEGER, path TEXT, name TEXT, kind TEXT, container TEXT, parent_id INTEGER,
        signature TEXT, start_line INTEGER, end_line INTEGER);
    CREATE TABLE edges (
        path TEXT, line INTEGER, kind TEXT, source_id INTEGER, source TEXT, target_id INTEGER, target TEXT,
        target_path TEXT, resolved INTEGER);
    CREATE TABLE chunks (
        id INTEGER PRIMARY KEY, file_id INTEGER, path TEXT, start_line INTEGER, end_line INTEGER, symbol_id INTEGER,
        symbol TEXT, anchor TEXT, text TEXT);";

/// The tables are held in memory, in pages of 4 KiB.
const MAX_PAGES: u32 = 200_000;
/// No file within the size limit has this many symbols or chunks, so an id can tell its file.
const IDS_PER_FILE: i64 = 10_000_000;

pub fn id(file: FileId, index: u32) -> i64 {
    i64::from(file) * IDS_PER_FILE + i64::from(index)
}

/// Fills the tables in `reads` with the rows of `files`.
pub fn fill(connection: &Connection, view: &View, files: &[FileId], reads: &BTreeSet<String>) -> Result<()> {
    let setup = |sql: &str| connection.execute_batch(sql).context(|| "cannot set up SQLite");
    setup(&format!("PRAGMA journal_mode = OFF; PRAGMA max_page_count = {MAX_PAGES}; BEGIN"))?;
    let start = Instant::now();
    Resolver::run(view, |resolver| {
        let filler = Filler { connection, resolver };
        files.iter().copied().try_for_each(|file| {
            if start.elapsed() > DEFAULT_DEADLINE {
                return Err(too_large(&format!(
                    "take more than {} to fill",
                    units::duration(DEFAULT_DEADLINE)
                )));
            }
            if reads.contains("files") {
                filler.file(file)?;
            }
            if reads.contains("symbols") {
                filler.symbols(file)?;
            }
            if reads.contains("edges") {
                filler.edges(file)?;
            }
            if reads.contains("chunks") {
                filler.chunks(file)?;
            }
            Ok(())
        })
    })?;
    setup("COMMIT")
}

fn too_large(how: &str) -> Error {
    Error::user(format!("the tables of this statement {how}"))
        .hint("name the folders of interest with --paths")
}

struct Filler<'a> {
    connection: &'a Connection,
    resolver: &'a Resolver<'a>,
}

impl Filler<'_> {
    fn insert(&self, sql: &str, row: impl Params) -> Result<()> {
        match self.connection.prepare_cached(sql).and_then(|mut insert| insert.execute(row)) {
            Err(error) if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DiskFull) => {
                Err(too_large(&format!("are larger than {}", units::bytes(u64::from(MAX_PAGES) * 4096))))
            }
            done => done.map(drop).context(|| "cannot fill the tables"),
        }
    }

    fn file(&self, file: FileId) -> Result<()> {
        let entry = self.resolver.view.entry(file);
        let language = Some(&entry.language).filter(|language| !language.is_empty());
        let row =
            params![file, entry.path, language, entry.role.to_string(), entry.stamp.size as i64, entry.lines];
        self.insert("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?)", row)
    }

    fn symbols(&self, file: FileId) -> Result<()> {
        let path = self.resolver.view.path(file);
        let own = self.resolver.file(file);
        let routes = self.resolver.routes().in_file(file).iter().map(|route| (route.index, &route.symbol));
        (0..).zip(&own.facts.symbols).chain(routes).try_for_each(|(index, symbol)| {
            let Symbol { name, kind, container, signature, lines, .. } = symbol;
            let parent = symbol.parent.map(|parent| id(file, parent as u32));
            let row = params![
                id(file, index),
                file,
                path,
                name,
                kind.to_string(),
                container,
                parent,
                signature,
                lines.start,
                lines.end
            ];
            self.insert("INSERT INTO symbols VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        })
    }

    fn edges(&self, file: FileId) -> Result<()> {
        let Self { resolver, .. } = self;
        let own = resolver.file(file);
        let references = own.facts.references();
        references.uses.iter().try_for_each(|found| {
            let target: Option<Def> = match resolver.target(&own, found) {
                Target::Resolved(entity) => Some(entity.main()),
                Target::NameOnly(_) => None,
                Target::External => return Ok(()),
            };
            let row = params![
                resolver.view.path(file),
                found.line,
                if found.is_call { "call" } else { "use" },
                found.within.map(|index| id(file, index)),
                found.within.map(|index| &own.symbol(index).name),
                target.map(|def| id(def.file, def.index)),
                target.map_or_else(
                    || references.paths.name(found.path).to_owned(),
                    |def| resolver.with_symbol(def, |it| it.name.clone())
                ),
                target.map(|def| resolver.view.path(def.file)),
                target.is_some(),
            ];
            self.insert("INSERT INTO edges VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        })
    }

    fn chunks(&self, file: FileId) -> Result<()> {
        let (view, own) = (self.resolver.view, self.resolver.file(file));
        let text = view.text(file).unwrap_or_default();
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        (0..).zip(&own.facts.chunks).try_for_each(|(index, chunk)| {
            let row = params![
                id(file, index),
                file,
                view.path(file),
                chunk.lines.start,
                chunk.lines.end,
                chunk.symbol.map(|symbol| id(file, symbol)),
                chunk.symbol.map(|symbol| own.symbol(symbol).qualified_name()),
                chunk.anchor,
                chunk.text(&lines),
            ];
            self.insert("INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        })
    }
}
