//! A database's dump, whose `INSERT` has no list of columns because an earlier `CREATE TABLE` gave them.

use super::slices::{after, leading, starts_with_any_case};
use super::text_tables::{Separator, TextTable, sql_fields};

/// Past these, a definition is not remembered.
const MAX_TABLES: usize = 200;
const MAX_DEFINITION_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub struct Dump {
    /// The statement that is being read, after `CREATE TABLE`.
    definition: Option<String>,
    /// Those that have a column of secrets, by name.
    tables: Vec<(String, TextTable)>,
}

impl Dump {
    /// If `line` inserts into a table with secrets, that table and the text of its first rows.
    #[inline]
    pub fn read<'l>(&mut self, line: &'l str) -> Option<(TextTable, &'l str)> {
        if starts_with_any_case(line, "CREATE TABLE ") {
            self.definition = Some(String::new());
        }
        if let Some(mut definition) = self.definition.take() {
            definition.extend([line, " "]);
            if line.trim_end().ends_with(';') {
                self.define(&definition);
            } else if definition.len() < MAX_DEFINITION_BYTES {
                self.definition = Some(definition);
            }
        }
        if self.tables.is_empty() || !starts_with_any_case(line, "INSERT INTO ") {
            return None;
        }
        let target = &line["INSERT INTO ".len()..];
        let name = leading(target, |byte| byte != b' ');
        let rows =
            Some(after(line, name).trim_start()).filter(|rows| starts_with_any_case(rows, "VALUES"))?;
        let (_, table) = self.tables.iter().rfind(|(known, _)| known == unquoted(name))?;
        Some((table.clone(), rows))
    }

    fn define(&mut self, statement: &str) {
        let Some((start, body)) = statement.split_once('(') else { return };
        let name = start.split_whitespace().next_back().unwrap_or_default();
        // Constraints come after the columns, so they move none.
        let fields = sql_fields(body).0.into_iter();
        let columns: Vec<&str> =
            fields.map(|field| unquoted(leading(field, |byte| !byte.is_ascii_whitespace()))).collect();
        if let Some(table) = TextTable::of_columns(statement, &columns, Separator::Tuple)
            && self.tables.len() < MAX_TABLES
        {
            self.tables.push((unquoted(name).to_owned(), table));
        }
    }
}

fn unquoted(name: &str) -> &str {
    name.trim_matches(['"', '`', '[', ']'])
}
