//! Tables that are printed as text, or written as SQL, and have a column of secrets.

use super::finding::Finding;
use super::names::{self, SecretName};
use super::slices::{BLANKS, QUOTES, argument, range_in};
use super::values::{self, Context};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Separator {
    /// psql, MySQL, SQLite and Markdown.
    Bar,
    Tab,
    Comma,
    Semicolon,
    /// Two spaces or more, in columns that line up.
    Spaces,
    /// The `(…, …)` of an `INSERT`.
    Tuple,
}

#[derive(Debug, Clone)]
pub struct TextTable {
    separator: Separator,
    width: usize,
    secrets: Vec<SecretColumn>,
    /// Code and prose can look like a header, so some count only once a rule is drawn under them.
    needs_rule: bool,
    /// The table that was passing at this one's header, which may have been just one of its rows.
    earlier: Option<Box<Self>>,
}

#[derive(Debug, Clone, Copy)]
struct SecretColumn {
    position: usize,
    /// In characters, for columns that line up.
    start: usize,
    name: SecretName,
}

impl TextTable {
    /// The table that `line` is the header of.
    pub fn under_header(line: &str) -> Option<Self> {
        let separator = Separator::of(line).unwrap_or(Separator::Bar);
        let headings = separator.cells(line);
        let is_heading = |cell: &&str| {
            let cell = cell.trim_matches(QUOTES);
            let is_plain = cell.chars().all(|c| c.is_alphanumeric() || " _-.#()".contains(c));
            let is_value = cell.starts_with(|c: char| c.is_ascii_digit())
                || values::looks_generated(cell)
                || (headings.len() == 2 && values::is_mixed(cell));
            is_plain && !is_value && (1..=40).contains(&cell.len()) && cell.split(' ').count() <= 3
        };
        // psql pads even a single column.
        if !headings.iter().all(is_heading)
            || (headings.len() == 1 && (headings[0].contains(' ') || !line.starts_with([' ', '|', '│'])))
        {
            return None;
        }
        let needs_rule = match separator {
            Separator::Spaces => line.contains(char::is_lowercase),
            Separator::Bar => line.contains(' '),
            _ => line.starts_with(BLANKS),
        };
        Some(Self { needs_rule, ..Self::of_columns(line, &headings, separator)? })
    }

    /// `columns` are slices of `line`.
    pub fn of_columns(line: &str, columns: &[&str], separator: Separator) -> Option<Self> {
        let mut secrets = Vec::new();
        for (position, column) in columns.iter().enumerate() {
            let start = line[..range_in(line, column).start].chars().count();
            secrets.extend(names::classify(column).map(|name| SecretColumn { position, start, name }));
        }
        (!secrets.is_empty()).then_some(Self {
            separator,
            width: columns.len(),
            secrets,
            needs_rule: false,
            earlier: None,
        })
    }

    /// Finds the secrets in `row`, a slice of `line`, and tells whether the table goes on.
    pub fn read_row(&mut self, line: &str, row: &str, findings: &mut Vec<Finding>) -> bool {
        // A rule under the header proves it to be one.
        self.earlier.take_if(|earlier| is_rule(row) || !earlier.read_row(line, row, findings));
        self.read_own_row(line, row, findings)
            || self.earlier.take().map(|earlier| *self = *earlier).is_some()
    }

    /// This table, whose header stands among the rows of `passing`.
    pub fn among(self, mut passing: Self) -> Self {
        Self { earlier: passing.earlier.take().or(Some(Box::new(passing))), ..self }
    }

    fn read_own_row(&mut self, line: &str, row: &str, findings: &mut Vec<Finding>) -> bool {
        if is_rule(row) {
            self.needs_rule = false;
            return true;
        }
        if self.needs_rule || row.trim().is_empty() {
            return false;
        }
        if self.separator == Separator::Tuple {
            return self.read_tuples(line, row, findings);
        }
        let cells = self.separator.cells(row);
        let fits = match self.separator {
            Separator::Spaces => cells.len() >= 2,
            _ if self.width == 1 => !row.starts_with('(') && row.starts_with([' ', '|', '│']),
            // A row with a border may leave out its last cells if they are empty.
            Separator::Bar if row.starts_with('|') => true,
            _ => cells.len() >= self.width,
        };
        for column in self.secrets.iter().filter(|_| fits) {
            let cell = match self.separator {
                Separator::Spaces => cells
                    .iter()
                    .copied()
                    .find(|cell| row[..range_in(row, cell).end].chars().count() > column.start),
                _ if cells.len() < self.width => cells.get(column.position).copied(),
                // A secret that holds the separator makes more cells.
                _ => Some(
                    &row[range_in(row, cells[column.position]).start
                        ..range_in(row, cells[column.position + cells.len() - self.width]).end],
                ),
            };
            column.note(line, cell.map(|cell| cell.trim_matches(QUOTES)), Context::Setting, findings);
        }
        fits
    }

    fn read_tuples(&self, line: &str, row: &str, findings: &mut Vec<Finding>) -> bool {
        let mut rest = row.trim_start();
        rest = rest.strip_prefix("VALUES").or(rest.strip_prefix("values")).unwrap_or(rest);
        while let Some(tuple) = rest.trim_start_matches([' ', '\t', ',']).strip_prefix('(') {
            let (fields, after) = sql_fields(tuple);
            for column in &self.secrets {
                let field = fields.get(column.position).map(|field| field.trim_start_matches(['N', 'E']));
                let string = field
                    .filter(|field| field.starts_with(['\'', '"', '\\']))
                    .map(|field| argument(field).inside);
                column.note(line, string, Context::Literal, findings);
            }
            rest = after;
        }
        rest.trim_matches([' ', ',']).is_empty()
    }
}

impl SecretColumn {
    fn note(&self, line: &str, cell: Option<&str>, context: Context, findings: &mut Vec<Finding>) {
        if let Some(cell) = cell.filter(|cell| values::is_secret(cell, self.name, context)) {
            findings.push(Finding::of(line, cell, self.name.label()));
        }
    }
}

impl Separator {
    pub fn of(line: &str) -> Option<Self> {
        let line = line.trim();
        match () {
            () if line.contains(['|', '│', '┃']) => Some(Self::Bar),
            () if line.contains('\t') => Some(Self::Tab),
            () if line.contains("  ") => Some(Self::Spaces),
            () if line.contains(',') && !line.contains(", ") => Some(Self::Comma),
            () if line.trim_end_matches(';').contains(';') && !line.contains("; ") => Some(Self::Semicolon),
            () => None,
        }
    }

    /// The cells of `line`, without their padding or the table's border.
    pub fn cells(self, line: &str) -> Vec<&str> {
        const BARS: [char; 3] = ['|', '│', '┃'];
        match self {
            Self::Bar => {
                let inner =
                    line.trim().strip_prefix(BARS).and_then(|rest| rest.strip_suffix(BARS)).unwrap_or(line);
                inner.split(BARS).map(str::trim).collect()
            }
            Self::Tab => line.split('\t').map(str::trim).collect(),
            Self::Comma | Self::Semicolon | Self::Tuple => {
                let sign = if self == Self::Semicolon { ';' } else { ',' };
                let mut in_quotes = false;
                let is_separator = |c: char| {
                    in_quotes ^= c == '"';
                    c == sign && !in_quotes
                };
                line.split(is_separator).map(str::trim).collect()
            }
            Self::Spaces => line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect(),
        }
    }
}

/// Layouts in which a name and its value stand side by side with no sign between them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Layout {
    #[default]
    Plain,
    /// A table with a name and its value in each row, as Vault's and psql's `\x` have.
    Pairs,
    /// An entry of `.netrc` over several lines.
    Netrc,
}

impl Layout {
    /// The layout of `line`, when the line before it had this one.
    #[inline]
    pub fn of_next(self, line: &str) -> Self {
        let heading = line.trim_end_matches([' ', '|', '│', '┃']);
        let ends_in_value = heading.ends_with("alue") || heading.ends_with("ALUE");
        let is_narrow = || Separator::of(line).is_some_and(|separator| separator.cells(line).len() <= 3);
        match self {
            _ if line.starts_with("-[ RECORD") || (ends_in_value && is_narrow()) => Self::Pairs,
            _ if line.starts_with("machine ") => Self::Netrc,
            Self::Pairs if is_rule(line) || is_narrow() => Self::Pairs,
            Self::Netrc
                if ["login ", "password ", "account "]
                    .iter()
                    .any(|key| line.trim_start().starts_with(key)) =>
            {
                Self::Netrc
            }
            _ => Self::Plain,
        }
    }
}

fn is_rule(line: &str) -> bool {
    line.contains(['-', '=', '─', '━'])
        && line.chars().all(|c| "-=+|: \t".contains(c) || ('─'..='╿').contains(&c))
}

/// The fields of a tuple whose `(` is gone, and what follows its `)`.
pub fn sql_fields(tuple: &str) -> (Vec<&str>, &str) {
    let (mut fields, mut start, mut depth, mut in_string) = (Vec::new(), 0, 0, false);
    for (at, byte) in tuple.bytes().enumerate() {
        match byte {
            b'\'' if !tuple[..at].ends_with('\\') => in_string = !in_string,
            _ if in_string => {}
            b'(' => depth += 1,
            b')' if depth > 0 => depth -= 1,
            b',' | b')' if depth == 0 => {
                fields.push(tuple[start..at].trim());
                start = at + 1;
                if byte == b')' {
                    return (fields, &tuple[start..]);
                }
            }
            _ => {}
        }
    }
    fields.push(tuple[start..].trim());
    (fields, &tuple[tuple.len()..])
}
