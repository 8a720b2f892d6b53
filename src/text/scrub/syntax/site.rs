//! A secret's name in a line, with what stands around it.

use std::ops::Range;

use crate::text::scrub::following::Following;
use crate::text::scrub::names::{self, Certainty, MAX_NAME_BYTES, SecretKind, SecretName};
use crate::text::scrub::slices::{
    BLANKS, head, is_listed, is_name_byte, leading, range_in, tail, trailing, without_margin,
};
use crate::text::scrub::text_tables::{Layout, TextTable};
use crate::text::scrub::values::{self, Context};

/// How much of a line a syntax sees on each side of the name.
const WINDOW_BYTES: usize = 1024;
/// As Go writes `<`, after a backslash.
const UNICODE_ESCAPE: &str = "u003c";

#[derive(Clone, Copy)]
pub struct Site<'l> {
    pub line: &'l str,
    pub before: &'l str,
    pub name: &'l str,
    pub after: &'l str,
    pub secret: SecretName,
    pub assignment: Option<Assignment<'l>>,
    pub layout: Layout,
}

/// The sign after a name, and the text after the sign.
#[derive(Clone, Copy)]
pub struct Assignment<'l> {
    pub sign: &'static str,
    pub is_name_quoted: bool,
    pub has_space_before: bool,
    pub has_space_after: bool,
    pub rest: &'l str,
}

pub enum Reading<'l> {
    NoSecret,
    Secret(&'l str),
    /// A secret that is a number of JSON's.
    Number(&'l str),
    Several(Vec<&'l str>),
    Below(Following),
    /// A table whose rows follow, the first ones perhaps in this text.
    Rows(TextTable, &'l str),
}

/// The whole name that has a noun at `at`.
pub fn name_around(line: &str, at: usize) -> Range<usize> {
    let mut start = at - trailing(tail(&line[..at], MAX_NAME_BYTES), is_name_byte).len();
    // The letter of an escape, such as `\n`, is not part of it.
    if start < at && line[..start].ends_with('\\') && line[start..].starts_with(['n', 'r', 't']) {
        start += 1;
    } else if start + UNICODE_ESCAPE.len() <= at
        && line[..start].ends_with('\\')
        && line[start..].starts_with("u00")
    {
        start += UNICODE_ESCAPE.len();
    }
    start..at + leading(head(&line[at..], MAX_NAME_BYTES), is_name_byte).trim_end_matches(['.', '-']).len()
}

impl<'l> Site<'l> {
    pub fn new(line: &'l str, name: Range<usize>, layout: Layout) -> Option<Self> {
        let (before, after) =
            (tail(&line[..name.start], WINDOW_BYTES), head(&line[name.end..], WINDOW_BYTES));
        let secret = classify(line, before, &line[name.clone()])?;
        Some(Self {
            line,
            before,
            name: &line[name],
            after,
            secret,
            assignment: Assignment::at(after),
            layout,
        })
    }

    /// The same secret under `name`, another word of the line.
    pub fn moved_to(&self, name: &'l str) -> Self {
        let range = range_in(self.line, name);
        let (before, after) = (
            tail(&self.line[..range.start], WINDOW_BYTES),
            head(&self.line[range.end..], self.after.len().max(WINDOW_BYTES)),
        );
        Self { before, name, after, assignment: Assignment::at(after), ..*self }
    }

    /// Whether `value` may go on past what this site sees.
    pub fn is_cut_off(&self, value: &str) -> bool {
        let window_end = range_in(self.line, self.after).end;
        // Trimming may have taken a few bytes from its end.
        window_end < self.line.len() && range_in(self.line, value).end + 8 >= window_end
    }

    /// The site with all the rest of its line.
    pub fn widened(&self) -> Self {
        let after = &self.line[range_in(self.line, self.name).end..];
        Self { after, assignment: Assignment::at(after), ..*self }
    }

    pub fn sees_whole_line(&self) -> bool {
        self.before.len() + self.name.len() + self.after.len() == self.line.len()
    }

    /// Whether only a margin, or a list's or a comment's mark, stands before the name.
    pub fn opens_line(&self) -> bool {
        let lead = without_margin(self.before);
        // `grep` puts a file's name first.
        let is_location = lead.trim_end().ends_with(':')
            && !lead.trim_end().contains([' ', '"', '\'', '=', '@'])
            && lead.contains(['.', '/'])
            && !lead.contains("//");
        lead.bytes().all(|byte| b" \t-+#~<>".contains(&byte)) || is_location
    }

    /// Whether this is a part of a command's synopsis that may be left out, with plain words in its `value`'s place.
    pub fn is_optional_part(&self, value: &str) -> bool {
        let lead = self.before.trim_end();
        (lead.ends_with('[') || lead.ends_with(" ]"))
            && value.bytes().all(|byte| byte.is_ascii_lowercase() || b"_-".contains(&byte))
            && names::classify(value).is_some()
    }

    /// The name's column, which the lines of a nested value are indented past.
    pub fn column(&self) -> usize {
        range_in(self.line, self.name).start - usize::from(self.before.ends_with(['"', '\'']))
    }

    /// Whether its value is a list that goes on in the next line.
    pub fn leaves_list_open(&self) -> bool {
        let is_open =
            |list: &str| list.starts_with('[') && list.trim_end().ends_with(',') && !list.contains("],");
        self.assignment.is_some_and(|assignment| is_open(assignment.rest))
    }

    /// Whether the name is written as environment variables are.
    pub fn is_upper_case(&self) -> bool {
        !self.name.contains(char::is_lowercase)
    }

    pub fn judge(&self, value: &'l str, context: Context) -> Reading<'l> {
        if values::is_secret(value, self.secret, context) {
            Reading::Secret(value)
        } else {
            Reading::NoSecret
        }
    }
}

impl<'l> Assignment<'l> {
    fn at(after: &'l str) -> Option<Self> {
        let unquoted = after.trim_start_matches(['"', '\'', '\\', ']']);
        let text = unquoted.trim_start_matches(BLANKS);
        let sign =
            ["==", "::", "=>", ":=", "?=", "=", ":"].into_iter().find(|sign| text.starts_with(sign))?;
        let rest = text[sign.len()..].trim_start_matches(BLANKS);
        (!matches!(sign, "==" | "::")).then_some(Self {
            sign,
            is_name_quoted: unquoted.len() < after.len(),
            has_space_before: text.len() < unquoted.len(),
            has_space_after: rest.len() + sign.len() < text.len(),
            rest,
        })
    }

    /// `name=value`.
    pub fn is_tight(&self) -> bool {
        self.sign == "=" && !self.has_space_before && !self.has_space_after && !self.is_name_quoted
    }
}

/// Whether a parameter of a URL starts after `before`.
pub fn starts_parameter(before: &str) -> bool {
    ["?", "&", "&amp;", "\\u0026"].iter().any(|sign| before.ends_with(sign))
}

fn classify(line: &str, before: &str, name: &str) -> Option<SecretName> {
    if starts_parameter(before) && is_listed(name, "key sig signature x-amz-signature x-goog-signature") {
        return Some(SecretName::new(SecretKind::Token, Certainty::Everyday));
    }
    // rclone's and others' INI files.
    if before.is_empty() && line.starts_with("key = ") {
        return Some(SecretName::new(SecretKind::Key, Certainty::Possible));
    }
    // Prose writes `API key` and `unexpected token` as two words.
    let previous = before.strip_suffix(' ').map(|text| trailing(text, |byte| byte.is_ascii_alphabetic()));
    match previous.filter(|word| !word.is_empty() && is_listed(name, "key token")) {
        Some(word) => {
            let both = names::classify(&line[range_in(line, word).start..range_in(line, name).end])?;
            let is_named = name.eq_ignore_ascii_case("token") || both.certainty == Certainty::Sure;
            is_named.then(|| both.at_most(Certainty::Everyday))
        }
        None => names::classify(name),
    }
}
