//! A parsed value, and its masked forms.

use std::borrow::Cow;

use serde_json::Value;

use super::parse::{self, Token, TokenKind};
use crate::text::escapes::unescape;
use crate::text::number;
use crate::text::scrub::{self, ArgumentList, Scrubber, SecretName};

/// The kind of secret that a value's key says it is, if any.
pub type Secret = Option<SecretName>;

/// How `NaN` and `Infinity` are written. JSON has no word for them, but jq reads them as numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NotFinite {
    Quoted,
    Bare,
}

#[derive(Debug, Clone, Copy)]
pub struct Node<'a> {
    text: &'a str,
    tape: &'a [Token],
    index: usize,
}

impl<'a> Node<'a> {
    pub fn root(text: &'a str, tape: &'a [Token]) -> Self {
        Self { text, tape, index: 0 }
    }

    /// Parses JSON that [`Self::write_masked`] wrote.
    pub fn of(json: &'a str, tape: &'a mut Vec<Token>) -> Option<Self> {
        parse::value(json.as_bytes(), true, tape).ok().map(|_| Self::root(json, tape))
    }

    #[inline]
    pub fn kind(self) -> TokenKind {
        self.tape[self.index].kind
    }

    /// The value as it was written.
    #[inline]
    pub fn raw(self) -> &'a str {
        let token = self.tape[self.index];
        &self.text[token.start as usize..token.end as usize]
    }

    /// A string's content; for any other value, its text.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn string(self) -> Cow<'a, str> {
        let Token { kind, start, end, .. } = self.tape[self.index];
        match kind {
            TokenKind::String => self.text[start as usize + 1..end as usize - 1].into(),
            TokenKind::EscapedString => unescape(&self.text[start as usize + 1..end as usize - 1]).into(),
            _ => self.raw().into(),
        }
    }

    pub fn is_string(self) -> bool {
        matches!(self.kind(), TokenKind::String | TokenKind::EscapedString | TokenKind::NotFinite)
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        let (mut index, end) = (self.index + 1, self.tape[self.index].next as usize);
        std::iter::from_fn(move || {
            let item = (index < end).then_some(Self { index, ..self })?;
            index = self.tape[index].next as usize;
            Some(item)
        })
    }

    /// An object's keys and values; nothing for any other value.
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Self)> {
        let mut items = self.items();
        let is_object = self.kind() == TokenKind::Object;
        std::iter::from_fn(move || Some((items.next().filter(|_| is_object)?.string(), items.next()?)))
    }

    /// The members whose key could start with `byte`; looking at one byte spares decoding the others.
    #[inline]
    pub fn members_from(self, byte: Option<u8>, mut visit: impl FnMut(Cow<'a, str>, Self)) {
        let Token { kind, next: end, .. } = self.tape[self.index];
        let mut index = self.index + 1;
        while kind == TokenKind::Object && index < end as usize {
            let key = self.tape[index];
            if key.kind != TokenKind::String
                || byte.is_none_or(|byte| byte == self.text.as_bytes()[key.start as usize + 1])
            {
                visit(Self { index, ..self }.string(), Self { index: index + 1, ..self });
            }
            index = self.tape[index + 1].next as usize;
        }
    }

    /// As everywhere in JSON's practice, the last of two equal keys counts.
    pub fn get(self, key: &str) -> Option<Self> {
        let mut found = None;
        self.members_from(key.bytes().next(), |name, value| {
            found = if name == key { Some(value) } else { found }
        });
        found
    }

    /// What this object's member `key` is, when the object itself is `secret`.
    pub fn secret_of(self, key: &str, secret: Secret, scrubber: &Scrubber) -> Secret {
        scrubber.member_secret(key, secret, |label| self.get(label).map(|label| label.string().into_owned()))
    }

    /// A string's or a number's mask, if it must have one; otherwise it is borrowed or unescaped.
    #[inline]
    pub fn masked(self, secret: Secret, scrubber: &Scrubber) -> Option<String> {
        match self.kind() {
            TokenKind::String | TokenKind::EscapedString => match scrubber.field(secret, &self.string()) {
                Cow::Owned(masked) => Some(masked),
                Cow::Borrowed(_) => None,
            },
            TokenKind::Number => scrub::masked_number(secret),
            _ => None,
        }
    }

    /// The items of this list, which is `secret`, each with what it is.
    pub fn items_with_secrets(
        self,
        secret: Secret,
        scrubber: &Scrubber,
    ) -> impl Iterator<Item = (Self, Secret)> {
        let mut list = ArgumentList::default();
        self.items().map(move |item| {
            let text = if item.is_string() { item.string() } else { Cow::Borrowed("") };
            (item, secret.or(scrubber.argument_secret(&mut list, &text)))
        })
    }

    /// Appends compact JSON without secrets.
    pub fn write_masked(self, secret: Secret, not_finite: NotFinite, scrubber: &Scrubber, json: &mut String) {
        let quoted = |text: &str| Value::from(text).to_string();
        match (self.kind(), self.masked(secret, scrubber)) {
            (_, Some(masked)) => *json += &quoted(&masked),
            (TokenKind::Array, _) => {
                json.push('[');
                for (position, (item, secret)) in self.items_with_secrets(secret, scrubber).enumerate() {
                    *json += if position > 0 { "," } else { "" };
                    item.write_masked(secret, not_finite, scrubber, json);
                }
                json.push(']');
            }
            (TokenKind::Object, _) => {
                json.push('{');
                for (position, (key, value)) in self.members().enumerate() {
                    *json += if position > 0 { "," } else { "" };
                    json.extend([&quoted(&scrubber.key(&key, position)), ":"]);
                    value.write_masked(self.secret_of(&key, secret, scrubber), not_finite, scrubber, json);
                }
                json.push('}');
            }
            (TokenKind::EscapedString, _) => *json += &quoted(&self.string()),
            (TokenKind::NotFinite, _) if not_finite == NotFinite::Quoted => *json += &quoted(self.raw()),
            _ => *json += self.raw(),
        }
    }

    pub fn to_masked(self, secret: Secret, scrubber: &Scrubber) -> String {
        let mut json = String::new();
        self.write_masked(secret, NotFinite::Quoted, scrubber, &mut json);
        json
    }

    fn to_value(self) -> Value {
        match self.kind() {
            TokenKind::Null => Value::Null,
            TokenKind::Bool => (self.raw() == "true").into(),
            TokenKind::Number => number::exact(self.raw()),
            TokenKind::Array => self.items().map(Self::to_value).collect(),
            TokenKind::Object => {
                self.members().map(|(key, value)| (key.into_owned(), value.to_value())).collect()
            }
            TokenKind::String | TokenKind::EscapedString | TokenKind::NotFinite => self.string().into(),
        }
    }
}

/// Masked JSON text as a value for a JSON answer, with its numbers exact.
pub fn to_value(json: &str) -> Value {
    Node::of(json, &mut Vec::new()).map_or(Value::Null, Node::to_value)
}
