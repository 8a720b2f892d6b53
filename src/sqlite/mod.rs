//! The one way that a user's SQL reaches SQLite.
//!
//! A read-only connection is not enough: `ATTACH` and `VACUUM INTO` still write files through one. So a
//! statement may do only what an allow-list names, and it runs under a deadline and caps on its result.

mod functions;
mod masks;
mod open;
mod rows;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode, Statement};

pub use self::masks::Masker;
pub use self::open::open_read_only;
pub use self::rows::{Rows, blob_text, cell_text};
use crate::error::{Context, Error, Result};
use crate::panics;
use crate::text::budget::Budget;
use crate::text::scrub::Scrubber;
use crate::text::{suggest, units};

pub const DEFAULT_DEADLINE: Duration = Duration::from_secs(30);
/// SQLite's limit for a table.
pub const MAX_COLUMNS: usize = 2000;
const MAX_ROWS: u64 = 1_000_000;
const MAX_RESULT_BYTES: usize = 128_000_000;
const MAX_VALUE_BYTES: i32 = 128_000_000;
/// Few enough that a statement of slow functions still meets its deadline, and the clock costs under 1%.
const STEPS_BETWEEN_CHECKS: i32 = 500;

/// Pragmas that only describe. FTS5 reads `data_version` in every query.
const DESCRIBING_PRAGMAS: [&str; 8] = [
    "data_version",
    "foreign_key_list",
    "index_info",
    "index_list",
    "index_xinfo",
    "table_info",
    "table_list",
    "table_xinfo",
];
/// The name of each table and view of the user's own, and whether it is a view.
pub const LIST_RELATIONS: &str = "SELECT name, type = 'view' FROM pragma_table_list
    WHERE type <> 'shadow' AND name NOT LIKE 'sqlite!_%' ESCAPE '!' ORDER BY 2, 1";
const FORBIDDEN_FUNCTIONS: [&str; 2] = ["load_extension", "fts3_tokenizer"];

/// A table, view or table function, as hints name it.
#[derive(Debug, Clone)]
struct Relation {
    name: String,
    columns: Vec<String>,
}

/// A column that a statement reads; with an empty name, a table whose rows it only counts.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ColumnRead {
    pub table: String,
    pub column: String,
    /// Whether the table is one that was made for this connection.
    pub is_temporary: bool,
    /// The innermost view that it is read through.
    pub view: Option<String>,
}

/// What the last statement was seen to read.
type Reads = BTreeSet<ColumnRead>;

pub struct Guarded {
    connection: Connection,
    deadline: Duration,
    relations: Vec<Relation>,
    reads: Arc<Mutex<Reads>>,
}

impl Guarded {
    /// Locks `connection` down. Create its tables, modules and functions first.
    ///
    /// `modules` names its eponymous virtual tables and table functions, which no schema lists.
    pub fn new(mut connection: Connection, modules: &[&str], deadline: Duration) -> Result<Self> {
        // This also connects each virtual table while the statements that it prepares are still allowed.
        let relations = relations(&connection, modules).context(|| "cannot read the database's schema")?;
        let reads = Arc::new(Mutex::new(Reads::new()));
        lock_down(&mut connection, Arc::clone(&reads)).context(|| "cannot set up SQLite")?;
        Ok(Self { connection, deadline, relations, reads })
    }

    /// Plans `sql` without running it, and gives the tables that it would read.
    pub fn check(&self, sql: &str) -> Result<BTreeSet<String>> {
        Ok(self.columns_read(sql)?.into_iter().map(|read| read.table).collect())
    }

    /// As [`Self::check`], column by column.
    pub fn columns_read(&self, sql: &str) -> Result<Reads> {
        self.prepare(sql)?;
        Ok(panics::lock(&self.reads).clone())
    }

    /// Runs one statement. It keeps the rows that `budget` could show, scrubbed, and counts the others.
    pub fn query(&mut self, sql: &str, scrubber: &Scrubber, budget: Budget) -> Result<Rows> {
        let start = Instant::now();
        let deadline = self.deadline;
        self.connection
            .progress_handler(STEPS_BETWEEN_CHECKS, Some(move || start.elapsed() > deadline))
            .context(|| "cannot set up SQLite")?;
        let mut statement = self.prepare(sql)?;
        let mut result = Rows::new(statement.column_names().map(str::to_owned).collect(), scrubber);
        let width = statement.column_count();
        let mut cursor = statement.query([]).map_err(|error| self.explain(&error))?;
        while let Some(row) = cursor.next().map_err(|error| self.explain(&error))? {
            if result.total == MAX_ROWS || (budget.is_unlimited() && result.bytes() > MAX_RESULT_BYTES) {
                result.is_capped = true;
                break;
            }
            if result.has_room(budget) && result.bytes() <= MAX_RESULT_BYTES {
                let values = (0..width).map(|index| row.get_ref(index).map(rows::from_sqlite));
                result
                    .push(values.collect::<Result<_, _>>().map_err(|error| self.explain(&error))?, scrubber);
            }
            result.total += 1;
        }
        Ok(result)
    }

    fn prepare(&self, sql: &str) -> Result<Statement<'_>> {
        panics::lock(&self.reads).clear();
        let statement = self.connection.prepare(sql).map_err(|error| self.explain(&error))?;
        if !statement.readonly() || statement.column_count() == 0 {
            return Err(only_reading());
        }
        Ok(statement)
    }

    fn explain(&self, error: &rusqlite::Error) -> Error {
        let (code, message) = match error {
            rusqlite::Error::MultipleStatement => {
                return Error::user("the SQL holds more than one statement")
                    .hint("send one SELECT at a time");
            }
            rusqlite::Error::Empty => return only_reading(),
            rusqlite::Error::SqlInputError { error, msg, .. } => (Some(error.code), msg.clone()),
            other => (other.sqlite_error_code(), other.to_string()),
        };
        match code {
            Some(ErrorCode::OperationInterrupted) => {
                Error::user(format!("the query ran past its deadline of {}", units::duration(self.deadline)))
                    .hint("narrow it with WHERE or LIMIT, or check that each JOIN has a condition")
            }
            Some(ErrorCode::TooBig) => {
                Error::user(format!("a value is larger than {}", units::bytes(MAX_VALUE_BYTES as u64)))
                    .hint("select less of it")
            }
            Some(ErrorCode::DatabaseBusy) => {
                Error::system("another process has the database locked").hint("try again in a moment")
            }
            Some(ErrorCode::AuthorizationForStatementDenied | ErrorCode::ReadOnly) => only_reading(),
            _ if message.starts_with("not authorized") || message.contains("may not be modified") => {
                only_reading()
            }
            _ => Error::user(format!("SQL: {message}")).hint(self.name_hint(&message)),
        }
    }

    fn name_hint(&self, message: &str) -> String {
        if let Some(table) = message.strip_prefix("no such table: ") {
            return suggest::hint(table, "tables", self.relations.iter().map(|relation| &relation.name));
        }
        let Some(column) = message.strip_prefix("no such column: ") else {
            return "the dialect is SQLite's: text goes in 'single quotes', odd names in \"double quotes\""
                .into();
        };
        let column = column.split(" - should this").next().unwrap_or(column).trim_matches('"');
        // SQLite stops at the first wrong name, so the tables read until then are the likeliest meant.
        let reads = panics::lock(&self.reads);

        let mut relations: Vec<&Relation> = self.relations.iter().collect();
        relations.sort_by_key(|relation| !reads.iter().any(|read| read.table == relation.name));
        let names = relations.iter().flat_map(|relation| {
            let table = if self.relations.len() > 1 { spell(&relation.name) + "." } else { String::new() };
            relation.columns.iter().map(move |column| format!("{table}{}", spell(column)))
        });
        suggest::hint(column.rsplit('.').next().unwrap_or(column), "columns", names)
    }
}

/// `name` as an identifier, whatever it holds.
pub fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// `name` as a person would type it in SQL.
fn spell(name: &str) -> String {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || c == '_')
        && name.starts_with(|c: char| !c.is_ascii_digit());
    if is_plain { name.to_owned() } else { quote(name) }
}

fn only_reading() -> Error {
    Error::user("SQL here can only read: this statement is not allowed").hint("give one SELECT")
}

/// The tables and views of `connection`, then `modules`. One that SQLite cannot open has no columns.
fn relations(connection: &Connection, modules: &[&str]) -> rusqlite::Result<Vec<Relation>> {
    let mut listing = connection.prepare(LIST_RELATIONS)?;
    let mut names: Vec<String> = listing.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    names.extend(modules.iter().map(|name| (*name).to_owned()));
    let describe = |name: String| {
        let all = connection.prepare(&format!("SELECT * FROM {}", quote(&name)));
        let columns = all.map(|all| all.column_names().map(str::to_owned).collect()).or_else(|_| {
            // A table function cannot be selected from without its arguments.
            let mut columns = connection.prepare("SELECT name FROM pragma_table_info(?1)")?;
            columns.query_map([&name], |row| row.get(0))?.collect()
        });
        Relation { columns: columns.unwrap_or_default(), name }
    };
    Ok(names.into_iter().map(describe).collect())
}

fn lock_down(connection: &mut Connection, reads: Arc<Mutex<Reads>>) -> rusqlite::Result<()> {
    functions::register(connection)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    // Otherwise a mistyped "column" silently becomes a string.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    connection.pragma_update(None, "query_only", true)?;
    connection.authorizer(Some(move |context: AuthContext<'_>| {
        if let AuthAction::Read { table_name, column_name } = context.action {
            panics::lock(&reads).insert(ColumnRead {
                table: table_name.to_owned(),
                column: column_name.to_owned(),
                is_temporary: context.database_name == Some("temp"),
                view: context.accessor.map(str::to_owned),
            });
        }
        if is_allowed(&context.action) { Authorization::Allow } else { Authorization::Deny }
    }))
}

fn is_allowed(action: &AuthAction<'_>) -> bool {
    let is_in = |names: &[&str], name: &str| names.iter().any(|listed| listed.eq_ignore_ascii_case(name));
    match action {
        AuthAction::Select | AuthAction::Read { .. } | AuthAction::Recursive => true,
        AuthAction::Function { function_name } => !is_in(&FORBIDDEN_FUNCTIONS, function_name),
        AuthAction::Pragma { pragma_name, .. } => is_in(&DESCRIBING_PRAGMAS, pragma_name),
        _ => false,
    }
}
