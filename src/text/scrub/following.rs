//! What a line announces about the lines that follow it.

use super::argument_list::ArgumentList;
use super::finding::Finding;
use super::member_text::member;
use super::members;
use super::names::{self, Certainty, SecretName};
use super::slices::{argument, is_listed, last_word, quoted, range_in, without_dash, without_margin};
use super::text_tables::TextTable;
use super::values::{self, Context};

/// A heredoc whose end was cut off must not swallow the rest of a log.
const MAX_HEREDOC_LINES: usize = 100;
/// A longer line is more than a program's path and its margin.
const MAX_ITEM_BYTES: usize = 120;

#[derive(Debug, Clone)]
pub enum Following {
    /// YAML's `|` or `>`: every line that is indented past `column`.
    Block {
        column: usize,
        name: SecretName,
    },
    /// A list's items, or a value on a line of its own, indented past `column`.
    Items {
        column: usize,
        name: SecretName,
    },
    /// The values of the members that are indented past `column`. They start at `member_column`.
    Members {
        column: usize,
        member_column: Option<usize>,
        name: SecretName,
    },
    Heredoc {
        end: String,
        lines: usize,
        name: SecretName,
    },
    /// The argument of a flag that ended the line.
    Argument(SecretName),
    /// The arguments of a program that is an item of a list, one a line, at `column`.
    Arguments {
        column: usize,
        list: ArgumentList,
    },
    /// The `value` that belongs to a `name: DB_PASSWORD`.
    Value(SecretName),
    /// The other members of a JSON Web Key.
    KeyParts(SecretName),
    /// The numbers of a private key, as OpenSSL prints them.
    KeyBytes(SecretName),
    Rows(TextTable),
}

impl Following {
    /// The arguments of the program in `line`, if that is an item of a list.
    pub fn of_program(line: &str) -> Option<Self> {
        if line.len() > MAX_ITEM_BYTES {
            return None;
        }
        let (text, has_dash) = without_dash(line);
        let list = ArgumentList::of_program(item(text).filter(|_| has_dash || text.ends_with("\","))?)?;
        Some(Self::Arguments { column: range_in(line, text).start, list })
    }

    /// Finds the announced secrets in `line`, and tells whether more may follow.
    pub fn read(&mut self, line: &str, findings: &mut Vec<Finding>) -> bool {
        let text = without_margin(line).trim_end();
        let indent = range_in(line, text).start;
        // In a diff, the new value follows the one that was removed.
        let is_removed = line.starts_with("-  ") || line.starts_with("-\t");
        let mut note = |value: &str, name: SecretName, context| {
            if values::is_secret(value, name, context) {
                findings.push(Finding::of(line, value, name.label()));
            }
        };
        match self {
            Self::Rows(table) => return table.read_row(line, line, findings),
            Self::Block { column, .. } | Self::Items { column, .. } | Self::Members { column, .. }
                if indent <= *column && !text.starts_with("- ") =>
            {
                return text.is_empty();
            }
            // A key's own rule masks its body and leaves its header to say what it is.
            Self::Block { .. } | Self::Members { .. } | Self::Heredoc { .. } if text.starts_with("-----") => {
            }
            Self::Block { column, .. } if indent <= *column => return false,
            Self::Block { name, .. } => note(text, *name, Context::Literal),
            Self::Items { column, name } => {
                // Terraform's plans mark an item with a plus.
                let marked = text.strip_prefix("- ").or(text.strip_prefix("+ "));
                let item = marked.filter(|_| indent >= *column).unwrap_or(text);
                let value = argument(item);
                if let Some((_, inner)) =
                    member(text).filter(|_| name.covers_members && !value.rest.is_empty())
                {
                    note(inner, name.at_most(Certainty::Possible), Context::Literal);
                    return true;
                }
                // Anything more makes it a member, or code.
                if !matches!(value.rest, "" | "," | "]" | "],") || value.inside.ends_with(':') {
                    return false;
                }
                // Compose lists the names of its secrets.
                let name = if name.covers_members { name.at_most(Certainty::Possible) } else { *name };
                note(
                    value.inside,
                    name,
                    if quoted(item).is_some() { Context::Literal } else { Context::Text },
                );
                return !value.rest.starts_with(']');
            }
            Self::Members { column, .. } if indent <= *column => return false,
            Self::Members { member_column, name, .. } => {
                let is_continued = indent > *member_column.get_or_insert(indent);
                let value = if is_continued { Some(text) } else { member(text).map(|(_, value)| value) };
                if let Some(value) = value.filter(|value| !value.starts_with(['|', '>'])) {
                    note(value, *name, Context::Literal);
                }
            }
            Self::Heredoc { end, lines, name } => {
                *lines += 1;
                if text.trim_end_matches([')', '"', ',', ';', ' ']) == end || *lines > MAX_HEREDOC_LINES {
                    return false;
                }
                note(text, *name, Context::Literal);
            }
            Self::Argument(name) => {
                let numbered = text.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(") ");
                let value = argument(text.strip_prefix("- ").or(numbered).unwrap_or(text));
                if !value.inside.starts_with('-')
                    && matches!(value.rest.trim_start(), "" | "," | "\\" | "]" | "],")
                {
                    note(value.inside, *name, Context::Environment);
                }
                return is_removed;
            }
            Self::Arguments { column, list } => {
                let (text, _) = without_dash(line);
                let Some(item) = item(text).filter(|_| range_in(line, text).start == *column) else {
                    return false;
                };
                if let Some(name) = list.read(item, names::classify).filter(|_| !item.starts_with("--")) {
                    note(item, name, Context::Environment);
                }
                return !list.is_full();
            }
            Self::KeyBytes(name) => {
                let is_bytes = text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b':');
                if is_bytes {
                    // The first byte may have passed for a line's number.
                    note(last_word(line), *name, Context::Literal);
                }
                return is_bytes || text.ends_with(':') || text.starts_with("publicExponent");
            }
            Self::KeyParts(name) => {
                let Some((key, value)) = member(text) else { return false };
                if members::is_private_number(key) {
                    note(value, *name, Context::Literal);
                }
            }
            Self::Value(name) => {
                let Some((key, value)) = member(text).or_else(|| element(text)) else { return false };
                // The next item of a list has a name of its own.
                if line.starts_with("- ") && !is_removed {
                    return false;
                }
                if !is_value_key(key) {
                    return is_listed(key, "type description sensitive namespace");
                }
                if value.starts_with(['|', '>']) && value.len() <= 3 {
                    *self = Self::Block { column: indent, name: *name };
                    return true;
                }
                // In code the value may be a call.
                if !value.contains("(\"") {
                    note(value, *name, Context::Literal);
                }
                return is_removed;
            }
        }
        true
    }
}

/// Whether `key` holds what a `name` beside it names.
pub fn is_value_key(key: &str) -> bool {
    is_listed(
        key,
        "value val string default defaultValue default_value ParameterValue OptionValue currentValue",
    )
}

/// The item of a list in YAML or JSON, if `text` holds no more.
fn item(text: &str) -> Option<&str> {
    match quoted(text) {
        Some(item) => matches!(item.rest, "" | ",").then_some(item.inside),
        None => (!text.contains(": ") && !text.ends_with(':')).then_some(text),
    }
}

/// The name and the text of `<name>text</name>`.
fn element(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.strip_prefix('<')?.split_once('>')?;
    Some((name, rest.rsplit_once("</")?.0))
}
