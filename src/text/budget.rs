//! The ceiling on an answer's size, and the ways to come under it. Cuts fall between characters.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::number;
use crate::error::{Error, Result};

/// With less room than this, a text is clipped at its end only: any other piece would be too short to read.
const MIN_BYTES_FOR_INNER_CUT: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Budget(usize);

impl Budget {
    pub const UNLIMITED: Self = Self(usize::MAX);
    pub const PROBE: Self = Self(4096);
    pub const CODE: Self = Self(8000);

    /// The budget that `--budget` asks for: 0 means everything.
    pub fn from_flag(bytes: usize) -> Self {
        if bytes == 0 { Self::UNLIMITED } else { Self(bytes) }
    }

    /// A real limit, even at 0.
    pub fn of(bytes: usize) -> Self {
        Self(bytes)
    }

    pub fn bytes(self) -> usize {
        self.0
    }

    pub fn is_unlimited(self) -> bool {
        self == Self::UNLIMITED
    }

    pub fn holds(self, bytes: usize) -> bool {
        bytes <= self.0
    }

    /// One of so many equal parts.
    pub fn divided(self, parts: usize) -> Self {
        if self.is_unlimited() { self } else { Self(self.0 / parts.max(1)) }
    }

    /// What is left after `spent` bytes.
    pub fn minus(self, spent: usize) -> Self {
        if self.is_unlimited() { self } else { Self(self.0.saturating_sub(spent)) }
    }
}

/// At most `max` bytes of `text`, ending in `…` when some is missing.
pub fn clip(text: &str, max: usize) -> Cow<'_, str> {
    if text.len() <= max {
        return Cow::Borrowed(text);
    }
    match max.checked_sub('…'.len_utf8()) {
        Some(room) => Cow::Owned(format!("{}…", &text[..text.floor_char_boundary(room)])),
        None => Cow::Borrowed(""),
    }
}

/// At most `max` bytes of `text`, with `…` in place of its middle: a message often gives its cause last.
pub fn clip_middle(text: &str, max: usize) -> Cow<'_, str> {
    if text.len() <= max || max < MIN_BYTES_FOR_INNER_CUT {
        return clip(text, max);
    }
    let end = &text[text.ceil_char_boundary(text.len() - max / 3)..];
    Cow::Owned(format!("{}{end}", clip(text, max - end.len())))
}

/// At most `max` bytes of `text` that include the byte `at`, with `…` where some is missing.
pub fn clip_around(text: &str, at: usize, max: usize) -> Cow<'_, str> {
    if text.len() <= max || at < max / 2 || max < MIN_BYTES_FOR_INNER_CUT {
        return clip(text, max);
    }
    let room = max - '…'.len_utf8();
    let start = text.ceil_char_boundary((at - max / 3).min(text.len() - room));
    Cow::Owned(format!("…{}", clip(&text[start..], room)))
}

/// The largest `n` up to `most` for which `fits(n)` holds, else 0. Whatever is smaller must fit too.
pub fn largest(most: usize, mut fits: impl FnMut(usize) -> bool) -> usize {
    // Doubling first keeps every trial near the size of the answer, however large `most` is.
    let (mut low, mut high) = (0, most.min(16));
    while low < high && fits(high) {
        (low, high) = (high, most.min(high.saturating_mul(2)));
    }
    while low + 1 < high {
        let middle = low + (high - low) / 2;
        if fits(middle) { low = middle } else { high = middle }
    }
    low
}

/// Divides `total` so that small wants are met whole and the large ones share the rest equally.
pub fn share(total: Budget, wants: &[usize]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..wants.len()).collect();
    order.sort_by_key(|index| wants[*index]);
    let mut shares = vec![0; wants.len()];
    let mut left = total.bytes();
    for (served, index) in order.into_iter().enumerate() {
        shares[index] = wants[index].min(left / (wants.len() - served));
        left -= shares[index];
    }
    shares
}

/// `text` ending in a newline; when it is too long, its first lines under a notice.
pub fn fit_text(mut text: String, budget: Budget) -> String {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    if budget.holds(text.len()) {
        return text;
    }
    let total = text.lines().count();
    let notice = |shown: usize| format!("[cut: {shown} of {total} lines shown; all with --budget 0]\n");
    let Some(room) = budget.bytes().checked_sub(notice(total).len() + 1) else {
        return clip("[cut; use --budget 0]\n", budget.bytes()).into_owned();
    };
    match text[..text.floor_char_boundary(room)].rfind('\n') {
        Some(end) => notice(text[..=end].lines().count()) + &text[..=end],
        None => notice(0) + &clip(&text, room) + "\n",
    }
}

/// The size of `value` as one line of output.
pub fn json_size(value: &Value) -> usize {
    number::json_text(value).len() + 1
}

/// `value` as one line. When it is too long, arrays, then objects and strings, are shortened and
/// `"truncated": true` is set.
pub fn fit_json(value: Value, budget: Budget) -> Result<String> {
    let whole = number::json_text(&value) + "\n";
    if budget.holds(whole.len()) {
        return Ok(whole);
    }
    let value = if value.is_object() { value } else { json!({ "value": value }) };
    let cut = |items: usize, keys: usize, text: usize| {
        let mut cut = shorten(&value, items, keys, text);
        cut["truncated"] = true.into();
        number::json_text(&cut) + "\n"
    };
    let all = usize::MAX;
    // Later plans give up more: long strings, every array item, the last keys.
    let plans: [&dyn Fn(usize) -> String; 5] = [
        &|n| cut(n, all, all),
        &|n| cut(n, all, 200),
        &|n| cut(1, all, n + 16),
        &|n| cut(0, all, n + 16),
        &|n| cut(0, n - 1, 40),
    ];
    for plan in plans {
        let n = largest(whole.len(), |n| budget.holds(plan(n).len()));
        if n > 0 {
            return Ok(plan(n));
        }
    }
    Err(Error::user(format!("no JSON answer fits in {} bytes", budget.bytes())).hint("raise --budget"))
}

/// A copy of `value` with at most so many `items` in an array, `keys` in an object and bytes of `text`.
pub fn shorten(value: &Value, items: usize, keys: usize, text: usize) -> Value {
    let inner = |value| shorten(value, items, keys, text);
    match value {
        Value::Array(array) => array.iter().take(items).map(inner).collect(),
        Value::Object(object) => {
            object.iter().take(keys).map(|(key, value)| (key.clone(), inner(value))).collect()
        }
        Value::String(string) if !number::is_exact(string) => clip(string, text).into(),
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn cut_text_says_so_first() {
        let cut = fit_text("0123456789\n".repeat(20), Budget::of(80));
        assert_eq!(cut, "[cut: 2 of 20 lines shown; all with --budget 0]\n0123456789\n0123456789\n");
    }

    #[test]
    fn small_wants_are_met_whole() {
        assert_eq!(share(Budget::of(100), &[500, 10, 500]), [45, 10, 45]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(128))]

        #[test]
        fn largest_finds_the_edge(most in 0..500_usize, edge in 0..600_usize) {
            prop_assert_eq!(largest(most, |n| n <= edge), edge.min(most));
        }

        #[test]
        fn text_never_exceeds_its_budget(text in "[a한😀\n]{0,200}", bytes in 0..300_usize) {
            prop_assert!(fit_text(text, Budget::of(bytes)).len() <= bytes);
        }

        #[test]
        fn cut_json_is_valid_and_marked(rows in prop::collection::vec("[a한\"]{0,80}", 0..30), bytes in 19..600_usize) {
            let value = json!({ "rows": rows, "total": 7 });
            let line = fit_json(value.clone(), Budget::of(bytes)).unwrap();
            let parsed: Value = serde_json::from_str(&line).unwrap();
            prop_assert!(line.len() <= bytes);
            prop_assert!(parsed == value || parsed["truncated"] == true);
        }
    }
}
