//! `--sql` on every format. A database is queried in place; of any other file, a first plan of the
//! statement tells which columns to load.

mod database;
mod masking;
mod store;
#[cfg(test)]
mod tests;
mod virtual_table;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rusqlite::Connection;

use self::masking::Masking;
use self::store::Store;
use self::virtual_table::Contents;
use super::model::{Entry, Table};
use super::notes;
use super::scan::{Masks, scan};
use crate::error::{Context, Error, Result};
use crate::sqlite::{Guarded, MAX_COLUMNS, Masker, Rows};
use crate::text::budget::Budget;
use crate::text::scrub::Scrubber;

pub struct Query<'a> {
    pub sql: &'a str,
    pub deadline: Duration,
    pub scrubber: &'a Scrubber,
    pub budget: Budget,
}

impl Query<'_> {
    /// `default` is the table that also answers to `t`.
    pub fn on_database(
        &self,
        path: &Path,
        entries: &[Entry],
        default: Option<&str>,
    ) -> Result<(Rows, Vec<String>)> {
        database::run(self, path, entries, default)
    }

    /// The result, and notes on how the values that went into it were read.
    pub fn on_tables(&self, tables: &[(&str, &dyn Table)]) -> Result<(Rows, Vec<String>)> {
        let (tables, too_wide): (Vec<_>, Vec<_>) =
            tables.iter().copied().partition(|(_, table)| table.columns().len() <= MAX_COLUMNS);
        let masker = Masker::new(self.sql, self.scrubber);
        let empty =
            |table: &dyn Table| Contents::new(table.names(), Store::new(table.columns().len(), Vec::new()));
        let mut contents: Vec<_> = tables.iter().map(|(name, table)| (*name, empty(*table))).collect();
        let planner = self.connect(&contents)?;
        // Connecting selects every column once, which is no use by the statement.
        for (_, contents) in &contents {
            contents.take_used_columns();
        }
        planner.check(self.sql).map_err(|error| {
            match too_wide.iter().find(|(name, _)| {
                error.message.to_lowercase().ends_with(&format!("table: {}", name.to_lowercase()))
            }) {
                Some((_, table)) => Error::user(format!(
                    "the table has {} columns, and the limit for --sql is {MAX_COLUMNS}",
                    table.columns().len()
                ))
                .hint("--select, --where, --count-by and --stats have no such limit"),
                None => error,
            }
        })?;
        let mut notes = Vec::new();
        for ((_, table), (_, contents)) in tables.iter().zip(&mut contents) {
            if let Some(wanted) = contents.take_used_columns() {
                *contents = Contents::new(table.names(), self.load(*table, &wanted, &masker, &mut notes)?);
            }
        }
        Ok((self.connect(&contents)?.query(self.sql, self.scrubber, self.budget)?, notes))
    }

    fn load(
        &self,
        table: &dyn Table,
        wanted: &[usize],
        masker: &Masker,
        notes: &mut Vec<String>,
    ) -> Result<Store> {
        let names = table.names();
        let masks = Masks::new(table, self.scrubber);
        let is_secret =
            |column: &usize| masks.depends_on_label(*column) || masks.secret(*column, |_| None).is_some();
        let masked: Vec<&str> =
            wanted.iter().copied().filter(is_secret).map(|column| names[column].as_str()).collect();
        let store = Store::new(names.len(), wanted.to_vec());
        let (mut store, remarks) = if masked.is_empty() {
            scan(table, store)?
        } else {
            scan(table, Masking { store, masks: &masks, masker })
                .map(|(masking, remarks)| (masking.store, remarks))?
        };
        notes.extend(masker.note(self.sql, masked));
        store.choose_types();
        notes.extend(notes::notes(table, wanted.iter().copied(), &remarks, self.scrubber));
        let sql = self.sql.to_lowercase();
        if (sql.contains("'true'") || sql.contains("'false'"))
            && store.columns.iter().any(|column| column.has_booleans)
        {
            notes.push("booleans are 1 and 0 in SQL: compare with true and false, without quotes".to_owned());
        }
        Ok(store)
    }

    fn connect(&self, contents: &[(&str, Arc<Contents>)]) -> Result<Guarded> {
        let connection = Connection::open_in_memory().context(|| "cannot set up SQLite")?;
        for (name, contents) in contents {
            virtual_table::register(&connection, name, Arc::clone(contents))
                .context(|| "cannot set up SQLite")?;
        }
        let names: Vec<&str> = contents.iter().map(|(name, _)| *name).collect();
        Guarded::new(connection, &names, self.deadline)
    }
}
