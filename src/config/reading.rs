//! Reads what is usable of a settings file. Each slip is a warning, and costs as little around it as it can.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::lists;
use crate::text::decode;

/// A file with more bad lines than this is not a settings file.
const MAX_BAD_LINES: usize = 20;
pub const MAX_FILE_BYTES: u64 = 1 << 20;

/// The usable settings of `file`. `remark` ends the warning about an unknown key.
pub fn read<T: DeserializeOwned + Default>(file: &Path, remark: &str, warnings: &mut Vec<String>) -> T {
    if !file.is_file() {
        return T::default();
    }
    let text = decode::read_file(file, MAX_FILE_BYTES).unwrap_or_else(|error| {
        warnings.push(format!("{}, so its settings are ignored", error.message));
        String::new()
    });
    let mut warn = |what: String| warnings.push(format!("{}: {what}", file.display()));
    let mut usable = Map::new();
    for (section, keys) in parse_sound_lines(text, &mut warn) {
        let mut is_usable =
            |name: &str, setting: Value| match serde_json::from_value::<T>(json!({ &section: setting })) {
                Ok(_) => true,
                Err(error) => {
                    let remark = if error.to_string().starts_with("unknown field") { remark } else { "" };
                    warn(format!("`{name}` is ignored: {error}{remark}"));
                    false
                }
            };
        match keys {
            Value::Object(mut keys) if !keys.is_empty() => {
                keys.retain(|key, value| is_usable(&format!("{section}.{key}"), json!({ key: value })));
                usable.extend((!keys.is_empty()).then_some((section, keys.into())));
            }
            other => _ = is_usable(&section, other),
        }
    }
    serde_json::from_value(usable.into()).unwrap_or_default()
}

/// Leaves out each line that is not TOML, so that a slip in one does not cost the user's scrub patterns.
fn parse_sound_lines(mut text: String, warn: &mut impl FnMut(String)) -> Map<String, Value> {
    for _ in 0..MAX_BAD_LINES {
        let error = match toml_edit::de::from_str(&text) {
            Ok(sections) => return sections,
            Err(error) => error,
        };
        if let Some(mended) = lists::mend(&text) {
            warn(format!("on line {}, {}", mended.line, mended.what));
            text = mended.text;
            continue;
        }
        // An error at the very end belongs to the last line that has any text.
        let place = error.span().map_or(0, |span| span.start).min(text.trim_end().len());
        let start = text[..text.floor_char_boundary(place)].rfind('\n').map_or(0, |end| end + 1);
        let end = text[start..].find('\n').map_or(text.len(), |length| start + length);
        let (number, why) = (text[..start].matches('\n').count() + 1, error.message().trim());
        if let Some((mended, what)) = mend_list(&text, text.floor_char_boundary(place), end) {
            warn(format!("on line {number}, {what}: {why}"));
            text = mended;
        } else {
            warn(format!("line {number} is ignored: {why}"));
            text.replace_range(start..end, "");
        }
    }
    warn("the whole file is ignored".to_owned());
    Map::new()
}

/// `text` with a comma at `place`, or without the item there, if that makes the line that ends at `end` sound.
///
/// A slip in one item of a list must not cost the rules around it.
fn mend_list(text: &str, place: usize, end: usize) -> Option<(String, String)> {
    let (before, after) = text.split_at(place);
    let item = text[place..end].split([',', ']']).next()?;
    let with_comma = (format!("{before},{after}"), "a comma is assumed".to_owned());
    let without_item = before.trim_end().ends_with(['[', ',']).then(|| {
        let rest = &after[item.len()..];
        (
            format!("{before}{}", rest.strip_prefix(',').unwrap_or(rest)),
            format!("`{}` is ignored", item.trim()),
        )
    });
    let is_sound = |(mended, _): &(String, String)| {
        let line_end = mended.len() - (text.len() - end);
        let error = toml_edit::de::from_str::<Value>(mended).err();
        error.is_none_or(|error| error.span().is_some_and(|span| span.start > line_end))
    };
    [Some(with_comma), without_item].into_iter().flatten().find(is_sound)
}
