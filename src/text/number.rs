//! Numbers that keep their digits. A 64-bit float would turn one large id into another.

use std::cmp::Ordering;

use serde_json::Value;

/// Marks a string that stands for a number. Unicode reserves this code point for a program's own use.
/// The alternative, serde_json's `arbitrary_precision`, breaks untagged enums in every dependency.
const MARK: char = '\u{fdd0}';

/// A JSON number from its text. One that a [`Value`] would change is printed exactly by [`json_text`].
pub fn exact(text: &str) -> Value {
    match text.parse::<serde_json::Number>() {
        Ok(number) if number.to_string() == text => number.into(),
        _ if is_json_number(text) => format!("{MARK}{text}").into(),
        _ => parse(text).map_or_else(|| text.into(), Value::from),
    }
}

/// Whether `text` is the stand-in that [`exact`] made for a number.
pub fn is_exact(text: &str) -> bool {
    text.strip_prefix(MARK).is_some_and(is_json_number)
}

/// `value` as compact JSON, with the numbers of [`exact`] in place.
pub fn json_text(value: &Value) -> String {
    let text = value.to_string();
    if !text.contains(MARK) {
        return text;
    }
    let mut pieces = text.split(MARK);
    let mut restored = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let opens_string = restored.ends_with('"') && !restored.ends_with("\\\"");
        match piece.split_once('"') {
            Some((number, rest)) if opens_string && is_json_number(number) && !rest.starts_with(':') => {
                restored.pop();
                restored.extend([number, rest]);
            }
            _ => restored.extend([MARK.encode_utf8(&mut [0; 4]), piece]),
        }
    }
    restored
}

/// The value of a decimal number; words such as `inf` and `nan` are none.
#[inline]
pub fn parse(text: &str) -> Option<f64> {
    text.ends_with(|c: char| c.is_ascii_digit() || c == '.').then(|| text.parse().ok()).flatten()
}

/// Orders two numbers, each given as its text and its value, exactly if both are integers.
pub fn compare((a_text, a): (&str, f64), (b_text, b): (&str, f64)) -> Ordering {
    const LAST_EXACT_INTEGER: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    fn magnitude(text: &str) -> Option<(usize, &str)> {
        let digits = text.trim_start_matches(['-', '+', '0']);
        digits.bytes().all(|byte| byte.is_ascii_digit()).then_some((digits.len(), digits))
    }
    if a != b || a.abs() < LAST_EXACT_INTEGER {
        return a.partial_cmp(&b).unwrap_or(Ordering::Equal);
    }
    match (magnitude(a_text), magnitude(b_text)) {
        (Some(left), Some(right)) if a < 0.0 => right.cmp(&left),
        (Some(left), Some(right)) => left.cmp(&right),
        _ => Ordering::Equal,
    }
}

/// A computed number to twelve significant digits, which hides the noise of summing floats.
pub fn rounded(value: f64) -> Value {
    let value: f64 = format!("{value:.11e}").parse().unwrap_or(value);
    if value.fract() == 0.0 && value.abs() < 1e15 { (value as i64).into() } else { value.into() }
}

fn is_json_number(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit() || c == '-')
        && text.ends_with(|c: char| c.is_ascii_digit())
        && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn digits_survive_printing() {
        let numbers = ["7", "-0.5", "1.10", "1e400", "123456789012345678901234567890"];
        let value = json!({ "n": numbers.map(exact), "text": "a\"\u{fdd0}1" });
        let expected = format!("{{\"n\":[{}],\"text\":\"a\\\"\u{fdd0}1\"}}", numbers.join(","));
        assert_eq!(json_text(&value), expected);
    }

    #[test]
    fn neighbouring_large_integers_differ() {
        let order = |a: &str, b: &str| compare((a, parse(a).unwrap()), (b, parse(b).unwrap()));
        assert_eq!(order("9007199254740993", "9007199254740992"), Ordering::Greater);
        assert_eq!(order("-9007199254740993", "-9007199254740992"), Ordering::Less);
        assert_eq!(order("1.0", "1"), Ordering::Equal);
    }
}
