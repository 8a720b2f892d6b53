//! Whether two JSON replies are the same kind of thing, and what little tells them apart.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::text::budget::clip;

/// Deeper keys are details of a kind, and are often optional.
const MAX_DEPTH: usize = 3;
const MAX_FIGURES: usize = 100;
const MAX_DIFFERENCES: usize = 4;
const MAX_VALUE_BYTES: usize = 32;

#[derive(Debug, Default)]
pub struct Shape {
    paths: BTreeSet<String>,
    /// The plain values outside arrays, and the arrays' lengths, by path.
    figures: Vec<(String, String)>,
}

impl Shape {
    pub fn of(value: &Value) -> Self {
        let mut shape = Self::default();
        shape.add(value, "", 0, true);
        shape
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.paths == other.paths
    }

    /// Where this differs from `other`, as `path=value`; the shortest first, as flags and states are.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let mut different: Vec<_> =
            self.figures.iter().filter(|figure| !other.figures.contains(figure)).collect();
        different.sort_by_key(|(_, value)| value.len());
        let listed = different.iter().take(MAX_DIFFERENCES).map(|(path, value)| format!("{path}={value}"));
        let more = different.len().checked_sub(MAX_DIFFERENCES).filter(|more| *more > 0);
        listed.chain(more.map(|more| format!("{more} more"))).collect()
    }

    fn add(&mut self, value: &Value, path: &str, depth: usize, is_single: bool) {
        self.paths.insert(path.to_owned());
        let figure = match value {
            Value::Object(_) if depth == MAX_DEPTH => return,
            Value::Object(object) => {
                let dot = if path.is_empty() { "" } else { "." };
                return object.iter().for_each(|(key, inner)| {
                    self.add(inner, &format!("{path}{dot}{key}"), depth + 1, is_single)
                });
            }
            Value::Array(items) => {
                let item_path = format!("{path}[]");
                items
                    .iter()
                    .filter(|item| item.is_object())
                    .for_each(|item| self.add(item, &item_path, depth, false));
                format!("[{} items]", items.len())
            }
            _ if !is_single => return,
            plain => clip(&plain.to_string(), MAX_VALUE_BYTES).into_owned(),
        };
        if is_single && self.figures.len() < MAX_FIGURES {
            self.figures.push((if path.is_empty() { "." } else { path }.to_owned(), figure));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_do_not_change_a_shape_and_keys_do() {
        let first = Shape::of(&json!({ "name": "a", "ok": true, "items": [{ "id": 1 }] }));
        let second = Shape::of(&json!({ "ok": false, "name": "a", "items": [{ "id": null }, { "id": 3 }] }));
        assert!(second.is_like(&first) && !Shape::of(&json!({ "error": "x" })).is_like(&first));
        assert_eq!(second.differences(&first), ["ok=false", "items=[2 items]"]);
    }
}
