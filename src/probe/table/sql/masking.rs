//! Masks the secret columns of a table that is being loaded for a statement.

use rusqlite::types::ValueRef;
use serde_json::Value as Json;

use super::store::Store;
use crate::error::Result;
use crate::probe::table::model::{Row, Value};
use crate::probe::table::scan::{Fold, Masks};
use crate::sqlite::Masker;
use crate::text::scrub::SecretName;

pub struct Masking<'a> {
    pub store: Store,
    pub masks: &'a Masks<'a>,
    pub masker: &'a Masker,
}

impl Fold for Masking<'_> {
    fn fresh(&self) -> Self {
        Self { store: self.store.fresh(), ..*self }
    }

    fn row(&mut self, row: &dyn Row) {
        self.store.row(&MaskedRow { row, masks: self.masks, masker: self.masker });
    }

    fn merge(&mut self, later: Self) -> Result<()> {
        self.store.merge(later.store)
    }
}

struct MaskedRow<'a> {
    row: &'a dyn Row,
    masks: &'a Masks<'a>,
    masker: &'a Masker,
}

impl Row for MaskedRow<'_> {
    fn value<'a>(&'a self, column: usize, scratch: &'a mut String) -> Value<'a> {
        let secret = self.masks.secret(column, |label| self.row.label(label));
        let mask = secret.and_then(|secret| {
            let value = match self.row.value(column, scratch) {
                Value::Null | Value::Bool(_) => return None,
                Value::Integer(integer) => ValueRef::Integer(integer),
                Value::Real(real) => ValueRef::Real(real),
                Value::Number(text) => text
                    .parse()
                    .map_or_else(|_| ValueRef::Real(text.parse().unwrap_or(f64::NAN)), ValueRef::Integer),
                nested @ Value::Nested(_) => return self.nested_stand_in(secret, &nested.to_json()),
                Value::Text(text) => ValueRef::Text(text.as_bytes()),
                Value::Blob(bytes) => ValueRef::Blob(bytes),
            };
            self.masker.stand_in(secret, value)
        });
        let Some(mask) = mask else { return self.row.value(column, scratch) };
        *scratch = mask;
        Value::Text(scratch)
    }
}

impl MaskedRow<'_> {
    /// It stays JSON, so that a statement can still read its other members.
    fn nested_stand_in(&self, secret: SecretName, original: &Json) -> Option<String> {
        let mut masked = original.clone();
        self.masker.scrubber().json_under(Some(secret), &mut masked).then(|| {
            self.tag(secret, original, &mut masked);
            masked.to_string()
        })
    }

    /// Replaces each mask by one that is equal only for equal values.
    fn tag(&self, secret: SecretName, original: &Json, masked: &mut Json) {
        match (original, masked) {
            (Json::Object(original), Json::Object(masked)) => {
                original.values().zip(masked.values_mut()).for_each(|(from, to)| self.tag(secret, from, to));
            }
            (Json::Array(original), Json::Array(masked)) => {
                original.iter().zip(masked).for_each(|(from, to)| self.tag(secret, from, to));
            }
            (Json::String(original), Json::String(masked)) if original != masked => {
                if let Some(mask) = self.masker.stand_in(secret, ValueRef::Text(original.as_bytes())) {
                    *masked = mask;
                }
            }
            _ => {}
        }
    }
}
