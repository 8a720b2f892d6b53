//! `pctx table`: CSV, TSV, JSON Lines, SQLite, Parquet and spreadsheets, recognised by content.
//!
//! Each format is a [`model::Table`]. The digest, the record filter and SQL are folds over its rows.

mod book;
mod chunks;
mod data;
mod database;
mod delimited;
mod digest;
mod grid;
mod json_lines;
mod model;
mod notes;
mod origin;
#[cfg(feature = "parquet")]
mod parquet;
mod printed;
mod profile;
mod query;
mod scan;
mod sheet;
mod sheet_notes;
mod sql;

use std::collections::BTreeSet;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use self::book::Book;
use self::digest::Digest;
pub use self::grid::{DateOrder, Decimal, Overrides};
use self::model::{DEFAULT_NAME, Entry};
pub use self::origin::Origin;
pub use self::printed::mask_sheets;
use self::query::{Matches, Place, Search};
use super::records::Question;
use crate::answer::{Answer, to_json};
use crate::env::Env;
use crate::error::{Context, Error, Result};
use crate::sqlite::{self, Rows};
use crate::text::budget::{self, Budget};
use crate::text::scrub::Scrubber;
use crate::text::units;

#[derive(Debug)]
pub struct Request {
    pub table: Option<String>,
    pub sql: Option<String>,
    pub question: Question,
    pub select: Vec<String>,
    pub samples: Option<usize>,
    pub overrides: Overrides,
    pub deadline: Duration,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            table: None,
            sql: None,
            question: Question::default(),
            select: Vec::new(),
            samples: None,
            overrides: Overrides::default(),
            deadline: sqlite::DEFAULT_DEADLINE,
        }
    }
}

pub struct TableAnswer {
    /// What the answer calls its source.
    pub name: String,
    format: String,
    bytes: u64,
    /// The table that was searched, if the file names its tables.
    table: Option<String>,
    body: Body,
}

enum Body {
    Digest(Digest),
    Matches(Box<Matches>),
    Sql(Rows, Vec<String>),
}

/// What the JSON form says of the source.
#[derive(Default, Serialize)]
struct Head<'a> {
    source: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    table: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notes: &'a [String],
}

#[derive(Serialize)]
struct SqlJson<'a> {
    #[serde(flatten)]
    rows: Value,
    #[serde(flatten)]
    head: Head<'a>,
}

pub fn inspect(env: &Env, origin: &Origin, request: &Request, budget: Budget) -> Result<TableAnswer> {
    let open =
        |overrides: &Overrides| Book::open(origin.data.clone(), overrides, &env.scrubber, request.deadline);
    let answer = |book: &Book| -> Result<TableAnswer> {
        let (body, table) = ask(book, request, &env.scrubber, budget)?;
        let table =
            table.filter(|_| book.noun.is_some()).map(|entry| env.scrubber.text(&entry.name).into_owned());
        Ok(TableAnswer {
            name: origin.name.clone(),
            format: book.format.clone(),
            bytes: book.bytes,
            table,
            body,
        })
    };
    let answered = open(&request.overrides).and_then(|book| {
        // The columns come from a file's first rows. A wider row further down costs a second reading.
        answer(&book).or_else(|error| match book.entries.first().and_then(|entry| entry.table.wider_row()) {
            Some(widest_row) => answer(&open(&Overrides { widest_row, ..request.overrides })?),
            None => Err(error),
        })
    });
    answered.context(|| &origin.name)
}

fn ask<'b>(
    book: &'b Book,
    request: &Request,
    scrubber: &Scrubber,
    budget: Budget,
) -> Result<(Body, Option<&'b Entry>)> {
    let Request { question, select, samples, .. } = request;
    let chosen = book.chosen(request.table.as_deref())?;
    if let Some(sql) = &request.sql {
        let query = sql::Query { sql, deadline: request.deadline, scrubber, budget };
        let (rows, notes) = match &book.database {
            Some(path) => query.on_database(path, &book.entries, chosen.map(|entry| entry.name.as_str()))?,
            None => {
                let named = book.entries.iter().map(|entry| (entry.name.as_str(), entry.table.as_ref()));
                let default = chosen.map(|entry| (DEFAULT_NAME, entry.table.as_ref()));
                let others =
                    named.filter(|(name, _)| default.is_none() || !name.eq_ignore_ascii_case(DEFAULT_NAME));
                query.on_tables(&others.chain(default).collect::<Vec<_>>())?
            }
        };
        return Ok((Body::Sql(rows, notes), None));
    }
    if question.fields.is_empty() && select.is_empty() {
        return Ok((Body::Digest(Digest::of(book, chosen, *samples, scrubber)?), None));
    }
    let entry = chosen.map_or_else(|| only_table_with(book, &[&question.fields[..], select].concat()), Ok)?;
    let matches =
        Search { question, select, samples: *samples, budget, scrubber }.run(entry.table.as_ref())?;
    Ok((Body::Matches(Box::new(matches)), Some(entry)))
}

fn only_table_with<'b>(book: &'b Book, fields: &[String]) -> Result<&'b Entry> {
    let has_fields =
        |entry: &&Entry| fields.iter().all(|field| Place::find(field, &entry.table.names()).is_ok());
    let (noun, quoted) = (book.noun.unwrap_or("table"), fields.join("`, `"));
    match book.entries.iter().filter(has_fields).collect::<Vec<_>>()[..] {
        [entry] => Ok(entry),
        [] => {
            let names: BTreeSet<String> = book.entries.iter().flat_map(|entry| entry.table.names()).collect();
            let names = Vec::from_iter(names);
            fields.iter().try_for_each(|field| Place::find(field, &names).map(drop))?;
            Err(Error::user(format!("no one {noun} has `{quoted}`")).hint("--sql can join them"))
        }
        ref several => {
            let names: Vec<&str> = several.iter().map(|entry| entry.name.as_str()).collect();
            Err(Error::user(format!("{} have `{quoted}`", units::count(names.len(), noun)))
                .hint(format!("choose one with --table: {}", budget::clip(&names.join(", "), 400))))
        }
    }
}

impl TableAnswer {
    /// Whether the text within `budget` shows every value of the source.
    pub fn is_whole(&self, budget: Budget) -> bool {
        matches!(&self.body, Body::Digest(digest) if digest.is_whole(&self.text(budget)))
    }
}

impl Answer for TableAnswer {
    fn text(&self, budget: Budget) -> String {
        let lines = |notes: &[String]| notes.iter().map(|note| format!("note: {note}\n")).collect::<String>();
        match &self.body {
            Body::Digest(digest) => {
                digest.text(&format!("{}: {}, {}", self.name, self.format, units::bytes(self.bytes)), budget)
            }
            Body::Matches(matches) => {
                let title = self
                    .table
                    .as_ref()
                    .map_or_else(|| self.name.clone(), |table| format!("{}, {table}", self.name));
                matches.text(&title, &lines(&matches.notes), budget)
            }
            Body::Sql(rows, notes) => {
                let (title, notes) = (format!("{}: ", self.name), lines(notes));
                title.clone()
                    + &rows.text(budget.minus(title.len() + notes.len())).replacen(
                        '\n',
                        &format!("\n{notes}"),
                        1,
                    )
            }
        }
    }

    fn json(&self, budget: Budget) -> Value {
        let head = Head { source: &self.name, ..Head::default() };
        match &self.body {
            Body::Digest(digest) => {
                digest.json(&Head { format: Some(&self.format), bytes: Some(self.bytes), ..head }, budget)
            }
            Body::Matches(matches) => {
                matches.json(&Head { table: self.table.as_deref(), notes: &matches.notes, ..head }, budget)
            }
            Body::Sql(rows, notes) => {
                let head = Head { notes, ..head };
                let rows = rows.json(budget.minus(budget::json_size(&to_json(&head))));
                to_json(&SqlJson { rows, head })
            }
        }
    }

    fn status(&self) -> u8 {
        matches!(&self.body, Body::Matches(matches) if matches.is_negative()).into()
    }
}
