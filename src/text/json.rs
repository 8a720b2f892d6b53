//! Reading other programs' JSON, where one value and a list of them are often both allowed.

use serde_json::Value;

/// The items of a setting that is a list, or a single item, or unset.
pub fn items(setting: &Value) -> &[Value] {
    match setting {
        Value::Array(items) => items,
        Value::Null => &[],
        item => std::slice::from_ref(item),
    }
}

/// Every string in `value`, at any depth. Keys are not among them.
pub fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(fields) => fields.values().flat_map(strings_in).collect(),
        _ => Vec::new(),
    }
}
