//! Edits JSON and JSONC in place, keeping comments, order and spacing.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use crate::error::{Error, Result};

/// Runs `change` on the top object of `text`. Blank text counts as an empty object.
pub fn edit(text: &str, change: impl FnOnce(&CstObject) -> Result<()>) -> Result<String> {
    let root = parse(text)?;
    change(&root.object_value_or_create().ok_or_else(|| wrong_type("its top value", "an object"))?)?;
    Ok(root.to_string())
}

/// Runs `change` on the object under `key`, if there is one, and drops that object if `change` emptied it.
pub fn prune(text: &str, key: &str, change: impl FnOnce(&CstObject)) -> Result<String> {
    let root = parse(text)?;
    let property = root.object_value().and_then(|top| top.get(key));
    if let Some((object, property)) = property.and_then(|found| Some((found.object_value()?, found))) {
        let was_empty = object.properties().is_empty();
        change(&object);
        let is_bare = || object.children().iter().all(|child| !child.is_comment());
        if !was_empty && object.properties().is_empty() && is_bare() {
            property.remove();
        }
    }
    Ok(root.to_string())
}

/// The object under `key`, added if it is absent.
pub fn object_at(parent: &CstObject, key: &str) -> Result<CstObject> {
    parent.object_value_or_create(key).ok_or_else(|| wrong_type(&format!("`{key}`"), "an object"))
}

pub fn value(text: &str) -> Option<Value> {
    parse(text).ok()?.to_serde_value()
}

pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

pub fn wrong_type(what: &str, expected: &str) -> Error {
    Error::user(format!("{what} is not {expected}")).hint("correct the file and run this again")
}

/// JSONC and no looser: what a client would reject must not be written back as if it were sound.
fn parse(text: &str) -> Result<CstRootNode> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    CstRootNode::parse(text, &options).map_err(|error| {
        Error::user(format!("it is not valid JSON: {error}")).hint("correct the file and run this again")
    })
}
