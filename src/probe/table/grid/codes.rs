//! Columns whose values look like decimal numbers, but name something: versions, part numbers, diagnoses.

use crate::text::words::{parts, words};

/// The last word of a column's name.
const VERSION_WORDS: [&str; 9] =
    ["version", "versions", "ver", "release", "revision", "rev", "section", "chapter", "clause"];
/// Under one of these, `3.10` beside `3.11` is a version and no price.
const SOFTWARE_WORDS: [&str; 10] =
    ["python", "node", "ruby", "php", "perl", "go", "rust", "kernel", "firmware", "sdk"];
const CODE_WORDS: [&str; 9] = ["code", "codes", "id", "sku", "part", "icd", "ref", "well", "tag"];
/// Any word of it. Under such a name, `2.50` beside `1.5` is only careless typing.
const QUANTITY_WORDS: [&str; 24] = [
    "price", "cost", "amount", "total", "sum", "fee", "rate", "ratio", "score", "value", "weight", "height",
    "length", "width", "size", "time", "mean", "avg", "average", "percent", "pct", "balance", "qty",
    "quantity",
];

/// Whether `text` is digits around an `E`, as `12E3` is. Programs write a number's exponent with a point or a sign.
pub fn has_bare_exponent(text: &str) -> bool {
    text.split_once(['e', 'E']).is_some_and(|(before, after)| is_digits(before) && is_digits(after))
}

/// A value that shows that the column `name` holds codes, which reading them as numbers would change.
pub fn evidence<'v>(name: &str, values: &[&'v str]) -> Option<&'v str> {
    let name_words: Vec<String> = words(name).flat_map(parts).map(str::to_lowercase).collect();
    let last_word =
        name_words.iter().rfind(|word| word.starts_with(char::is_alphabetic)).map_or("", String::as_str);
    let first = |test: &dyn Fn(&str) -> bool| values.iter().copied().find(|value| test(value));
    let has_fraction = |value: &str| fraction(value).is_some();
    if VERSION_WORDS.contains(&last_word) {
        return first(&|value| has_fraction(value) || has_bare_exponent(value));
    }
    // Data frames write whole ids as `12.0`.
    let has_true_fraction = |value: &str| fraction(value).is_some_and(|digits| digits != "0");
    if CODE_WORDS.contains(&last_word) {
        return first(&|value| has_true_fraction(value) || has_bare_exponent(value));
    }
    if name_words.iter().any(|word| QUANTITY_WORDS.contains(&word.as_str())) {
        return None;
    }
    if first(&|value| value.contains(['.', '-', '+'])).is_none() {
        return first(&has_bare_exponent);
    }
    // Whatever writes numbers either fixes their decimals or drops their last zeros, so never 3.9 beside 3.10.
    let has_short_fraction =
        first(&|value| fraction(value).is_some_and(|digits| digits.len() == 1)).is_some();
    let keeps_a_zero =
        |value: &str| fraction(value).is_some_and(|digits| digits.len() > 1 && digits.ends_with('0'));
    let is_telling = has_short_fraction || SOFTWARE_WORDS.contains(&last_word);
    first(&keeps_a_zero).filter(|_| is_telling && values.iter().all(|value| could_be_version(value)))
}

/// The digits after the point of a number without a sign.
fn fraction(value: &str) -> Option<&str> {
    value
        .split_once('.')
        .filter(|(whole, fraction)| is_digits(whole) && is_digits(fraction))
        .map(|(_, fraction)| fraction)
}

fn is_digits(part: &str) -> bool {
    !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit())
}

/// Small whole numbers between points, none with a leading zero.
fn could_be_version(value: &str) -> bool {
    value
        .split('.')
        .all(|part| part.len() <= 2 && part.parse::<u8>().is_ok_and(|number| number.to_string() == part))
}
