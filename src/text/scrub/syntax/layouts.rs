//! Names whose values stand on later lines, or in another cell of a table.

use super::site::{Reading, Site};
use crate::text::scrub::following::Following;
use crate::text::scrub::names::Certainty;
use crate::text::scrub::slices::{after, argument, is_listed, last_word, range_in, starts_with_any_case};
use crate::text::scrub::text_tables::{Layout, Separator, TextTable};
use crate::text::scrub::values::Context;

/// `password = <<EOT`, `PASSWORD=$(cat <<EOF`, `TOKEN<<EOF` and `read PASSWORD <<< VALUE`.
pub fn heredoc<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let rest = site.assignment.map_or(site.after, |assignment| assignment.rest);
    let rest = rest.trim_start_matches([' ', '"']);
    let rest = rest.strip_prefix("$(cat").unwrap_or(rest).trim_start().strip_prefix("<<")?;
    if let Some(string) = rest.strip_prefix('<').filter(|_| site.assignment.is_none()) {
        return Some(site.judge(argument(string.trim_start()).inside, Context::Environment));
    }
    let end = argument(rest.trim_start_matches(['<', '-', '~', ' ']));
    // C++ writes `token << std::endl`.
    let is_marker = !end.inside.is_empty()
        && end.rest.trim().is_empty()
        && end.inside.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    is_marker.then(|| {
        Reading::Below(Following::Heredoc { end: end.inside.to_owned(), lines: 0, name: site.secret })
    })
}

/// A YAML block, a list, or a value that is wrapped to the next line.
pub fn indented<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let rest = site.assignment?.rest.trim_end();
    let (column, name) = (site.column(), site.secret);
    let following = match rest {
        "|" | "|-" | "|+" | ">" | ">-" | ">+" => Following::Block { column, name },
        "\"\"\"" | "'''" => Following::Heredoc { end: rest.to_owned(), lines: 0, name },
        "" | "[" | "(" => Following::Items { column, name },
        // Terraform's outputs have a `value`.
        "{" if !name.covers_members => Following::Value(name),
        "{" => Following::Items { column, name },
        _ if site.name == "Private-Key" && rest.starts_with('(') => Following::KeyBytes(name),
        _ => return None,
    };
    Some(Reading::Below(following))
}

/// The list of columns of an `INSERT`, or of pg_dump's `COPY`.
pub fn sql_columns<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    let (lead, earlier) = site.before.rsplit_once('(').filter(|(_, earlier)| !earlier.contains(')'))?;
    let (later, _) = site.after.split_once(')')?;
    let list = &site.line[range_in(site.line, earlier).start..range_in(site.line, later).end];
    let rest = after(site.line, later)[1..].trim_start();
    let verb = last_word(lead.trim_end().strip_suffix(last_word(lead))?).trim_start_matches(['"', '\'']);
    let columns: Vec<&str> =
        list.split(',').map(|column| column.trim_matches([' ', '"', '`', '[', ']'])).collect();
    if is_listed(verb, "copy") && starts_with_any_case(rest, "from stdin") {
        return Some(Reading::Below(Following::Rows(TextTable::of_columns(
            site.line,
            &columns,
            Separator::Tab,
        )?)));
    }
    is_listed(verb, "into")
        .then_some(Reading::Rows(TextTable::of_columns(site.line, &columns, Separator::Tuple)?, rest))
}

/// A table's header, or a row that has a name and then its value.
pub fn table<'l>(site: &Site<'l>) -> Option<Reading<'l>> {
    if !site.sees_whole_line() {
        return None;
    }
    let header = if site.layout == Layout::Pairs { None } else { TextTable::under_header(site.line) };
    if let Some(table) = header {
        return Some(Reading::Below(Following::Rows(table)));
    }
    let separator = Separator::of(site.line)?;
    let cells = separator.cells(site.line);
    let position = cells.iter().position(|cell| cell.ends_with(site.name) && cell.split(' ').count() <= 3)?;
    let value = *cells.get(position + 1)?;
    let is_pair = cells.len() == 2 && position == 0;
    let context = match () {
        () if site.layout == Layout::Pairs => Context::Literal,
        // A help text's second column is a sentence, and a Go structure's is a type.
        () if value.contains(' ')
            || value.starts_with(['[', '*'])
            || (matches!(separator, Separator::Comma | Separator::Semicolon) && !is_pair) =>
        {
            return None;
        }
        () if is_pair && site.is_upper_case() && site.secret.certainty == Certainty::Sure => Context::Setting,
        () => Context::Text,
    };
    Some(site.judge(value, context))
}
