//! The built-in rules and the user's patterns, applied to text, lines and structured values.

use std::borrow::Cow;

use serde_json::Value;

use super::argument_list::ArgumentList;
use super::finding::marker;
use super::line::LineScrubber;
use super::names::{self, SecretName};
use super::redacted::{HoldsText, Redacted};
use super::user_rules::UserRules;
use super::values::{self, Context};
use super::{members, tokens, triggers};
use crate::error::{Error, Result};
use crate::text::terminal;

#[derive(Debug, Clone)]
#[cfg_attr(test, derive(Default))]
pub struct Scrubber {
    rules: UserRules,
}

impl Scrubber {
    /// Fails if any of the patterns is invalid.
    pub fn new(patterns: &[String], exceptions: &[String]) -> Result<Self> {
        let (scrubber, errors) = Self::with_valid(patterns, exceptions);
        errors.into_iter().next().map_or(Ok(scrubber), Err)
    }

    /// A scrubber with those patterns that are valid, and an error for each of the others.
    pub fn with_valid(patterns: &[String], exceptions: &[String]) -> (Self, Vec<Error>) {
        let (rules, errors) = UserRules::compile(patterns, exceptions);
        (Self { rules }, errors)
    }

    /// As [`Self::text`], in the form that stores and error output accept.
    pub fn redact<'t>(&self, text: &'t str) -> Redacted<Cow<'t, str>> {
        Redacted(self.text(text))
    }

    /// Masks every text in `record`.
    pub fn redact_record<T: HoldsText>(&self, mut record: T) -> Redacted<T> {
        for text in record.texts() {
            if let Cow::Owned(masked) = self.secrets(text) {
                *text = masked;
            }
        }
        Redacted(record)
    }

    /// Masks a table's cell as [`Self::cell`] and [`Self::field`] do.
    pub fn redact_cell(&self, secret: Option<SecretName>, text: &str) -> Redacted<String> {
        Redacted(self.field(secret, &self.cell(text)).into_owned())
    }

    /// Masks one line of JSON by keys and by content. A line without secrets stays as it is written.
    pub fn redact_json_line<'t>(&self, line: &'t str) -> Redacted<Cow<'t, str>> {
        let Ok(mut record) = serde_json::from_str(line) else { return self.redact(line) };
        Redacted(if self.json(&mut record) { record.to_string().into() } else { line.into() })
    }

    /// The JSON text of a record of cctx's own, of which only the member `key` holds what others wrote.
    pub fn redact_member(&self, mut record: Value, key: &str) -> Redacted<String> {
        self.json(&mut record[key]);
        Redacted(record.to_string())
    }

    /// `text` without secrets or terminal escapes.
    pub fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        match terminal::clean(text) {
            Cow::Borrowed(text) => self.secrets(text),
            Cow::Owned(text) => Cow::Owned(self.secrets(&text).into_owned()),
        }
    }

    /// A table's cell without secrets or colours. A carriage return in one is data, not a redraw.
    pub fn cell<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if text.contains('\x1b') { self.text(text) } else { self.secrets(text) }
    }

    /// `text` without secrets, and otherwise byte for byte.
    pub fn secrets<'t>(&self, text: &'t str) -> Cow<'t, str> {
        // Most values of a table or a record are one short word, which no built-in rule can match.
        if text.len() < tokens::MIN_TOKEN_BYTES
            && !self.rules.has_patterns()
            && text.bytes().all(|byte| !b"=:> ".contains(&byte))
        {
            return Cow::Borrowed(text);
        }
        let mut lines = self.lines();
        if !text.contains('\n') {
            return lines.redact(text).0;
        }
        let all: Vec<&str> = text.split('\n').collect();
        let scrubbed: Vec<Cow<'_, str>> =
            (0..all.len()).map(|at| lines.redact_before(all[at], &all[at + 1..]).0).collect();
        let is_unchanged = scrubbed.iter().all(|line| matches!(line, Cow::Borrowed(_)));
        if is_unchanged { Cow::Borrowed(text) } else { Cow::Owned(scrubbed.join("\n")) }
    }

    /// A scrubber for the consecutive lines of one stream.
    pub fn lines(&self) -> LineScrubber<'_> {
        LineScrubber::new(&self.rules)
    }

    /// What a JSON key or a column of this name says of its values, if they may be secrets.
    pub fn secret_name(&self, name: &str) -> Option<SecretName> {
        if !triggers::may_name_a_secret(name) {
            return None;
        }
        names::classify(name).filter(|_| !self.rules.excepts(name))
    }

    /// A structured value without secrets. `secret` is what [`Self::secret_name`] said of its key or column.
    pub fn field<'t>(&self, secret: Option<SecretName>, value: &'t str) -> Cow<'t, str> {
        match secret {
            Some(name) if values::is_secret(value, name, Context::Literal) && !self.rules.excepts(value) => {
                Cow::Owned(marker(name.label()))
            }
            _ => self.secrets(value),
        }
    }

    /// Masks `value` in place, by keys and by content, and tells whether anything was masked.
    pub fn json(&self, value: &mut Value) -> bool {
        self.json_under(None, value)
    }

    /// As [`Self::json`], for a value whose key is already judged.
    pub fn json_under(&self, secret: Option<SecretName>, value: &mut Value) -> bool {
        let mask = match value {
            Value::String(text) => match self.field(secret, text) {
                Cow::Owned(masked) => Some(masked),
                Cow::Borrowed(_) => None,
            },
            Value::Number(_) => masked_number(secret),
            Value::Array(items) => {
                let (mut masked, mut list) = (false, ArgumentList::default());
                for item in items {
                    let argument = self.argument_secret(&mut list, item.as_str().unwrap_or_default());
                    masked |= self.json_under(secret.or(argument), item);
                }
                return masked;
            }
            Value::Object(object) => {
                let sibling = |key: &str| match object.get(key)? {
                    Value::String(text) => Some(text.clone()),
                    Value::Bool(flag) => Some(flag.to_string()),
                    _ => None,
                };
                let secrets: Vec<_> =
                    object.keys().map(|key| self.member_secret(key, secret, sibling)).collect();
                let mut masked = false;
                for (position, ((key, mut inner), secret)) in
                    std::mem::take(object).into_iter().zip(secrets).enumerate()
                {
                    let shown = self.key(&key, position).into_owned();
                    masked |= self.json_under(secret, &mut inner) | (shown != key);
                    object.insert(shown, inner);
                }
                return masked;
            }
            Value::Null | Value::Bool(_) => None,
        };
        mask.map(|mask| *value = mask.into()).is_some()
    }

    /// What an object's member `key` holds, when the object itself is `secret`. `sibling` looks up another member.
    pub fn member_secret(
        &self,
        key: &str,
        secret: Option<SecretName>,
        sibling: impl Fn(&str) -> Option<String>,
    ) -> Option<SecretName> {
        let own = self.secret_name(key);
        if secret.is_none() && !members::depends_on_siblings(key) {
            return own;
        }
        let inherited = members::judge(key, secret, sibling, |name| self.secret_name(name));
        let inherited = inherited.filter(|_| !self.rules.excepts(key));
        own.into_iter().chain(inherited).max_by_key(|name| name.certainty)
    }

    /// Whether [`Self::member_secret`] may say more of `key` than [`Self::secret_name`] does, in an object that is no secret.
    pub fn depends_on_siblings(&self, key: &str) -> bool {
        members::depends_on_siblings(key)
    }

    /// What `item` is as the next of `list`, such as the last of `["deploy", "--password", "VALUE"]`.
    #[inline]
    pub fn argument_secret(&self, list: &mut ArgumentList, item: &str) -> Option<SecretName> {
        list.read(item, |flag| self.secret_name(flag))
    }

    /// An object's key without secrets. Its `position` keeps two masked keys apart.
    pub fn key<'t>(&self, key: &'t str, position: usize) -> Cow<'t, str> {
        match self.secrets(key) {
            Cow::Owned(masked) => format!("{masked}#{}", position + 1).into(),
            unchanged => unchanged,
        }
    }
}

/// The mask for a number under a key that [`Scrubber::secret_name`] called `secret`, if it needs one.
pub fn masked_number(secret: Option<SecretName>) -> Option<String> {
    secret.filter(|name| name.hides_numbers()).map(|name| marker(name.label()))
}
