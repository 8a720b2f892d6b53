//! Numbers as people write them: `1.234,5`, `1,234.5`, `(3.75)`, `$12`, `40 %`.

const CURRENCIES: [char; 8] = ['$', '€', '£', '¥', '₩', '₹', '₽', '₺'];
const NO_BREAK_SPACES: [char; 3] = ['\u{a0}', '\u{202f}', '\u{2009}'];
/// Any whole number of this many digits fits in 64 bits.
const MAX_SAFE_DIGITS: usize = 18;
/// With a plus sign before them, this many digits are a telephone number.
const MIN_TELEPHONE_DIGITS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decimal {
    Point,
    Comma,
}

/// Whether `text` needs no rewriting: `-12` or `0.5`, but not `007`.
#[inline]
pub fn is_plain(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    let whole = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let has_plain_end = match &digits[whole..] {
        [] => whole <= MAX_SAFE_DIGITS || text.parse::<i64>().is_ok() || text.parse::<u64>().is_ok(),
        [b'.', fraction @ ..] => !fraction.is_empty() && fraction.iter().all(u8::is_ascii_digit),
        _ => false,
    };
    has_plain_end && (whole == 1 || (whole > 1 && digits[0] != b'0'))
}

/// Digits that name something and would be spoiled as a number: `01067`, `+4930123456`, a card's.
pub fn is_code(text: &str) -> bool {
    let digits = text.strip_prefix('+').unwrap_or(text);
    let is_telephone = digits.len() < text.len() && digits.len() >= MIN_TELEPHONE_DIGITS;
    !digits.is_empty()
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && (is_telephone || !is_plain(digits))
}

/// The currency sign or unit beside the number in `text`, if there is one.
pub fn unit(text: &str) -> Option<&str> {
    let start = text.trim_start_matches(['-', '−', '(']);
    if let Some(sign) = start.chars().next().filter(|c| CURRENCIES.contains(c)) {
        return Some(&start[..sign.len_utf8()]);
    }
    let (number, end) = text.split_at(text.rfind(|c: char| c.is_ascii_digit())? + 1);
    let unit = end.trim_start();
    let is_sign = unit == "%" || (unit.chars().count() == 1 && unit.starts_with(CURRENCIES));
    // Without the space it is a code, as in `12B`.
    let is_word = unit.len() < end.len()
        && (1..=4).contains(&unit.chars().count())
        && unit.chars().all(|c| c.is_alphabetic() || "°/²³".contains(c));
    (!number.is_empty() && (is_sign || is_word)).then_some(unit)
}

/// Writes `text` to `out` as a plain number, and tells whether it is one.
pub fn rewrite(text: &str, decimal: Decimal, unit: Option<&str>, out: &mut String) -> bool {
    out.clear();
    let strip_unit = |text| match unit {
        Some(unit) => str::strip_prefix(text, unit).or(str::strip_suffix(text, unit)).unwrap_or(text).trim(),
        None => text,
    };
    let signed = strip_unit(text);
    let negative = signed
        .strip_prefix(['-', '−', '–'])
        .or_else(|| signed.strip_suffix('-'))
        .or_else(|| signed.strip_prefix('(')?.strip_suffix(')'));
    out.extend(negative.map(|_| '-'));
    let body = strip_unit(negative.or(signed.strip_prefix('+')).unwrap_or(signed));
    let (mantissa, exponent) = body.split_once(['e', 'E']).map_or((body, None), |(m, e)| (m, Some(e)));
    let (point, group) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = mantissa.split_once(point).map_or((mantissa, None), |(w, f)| (w, Some(f)));
    match fraction {
        Some(_) if whole.is_empty() => out.push('0'),
        _ if !push_ungrouped(whole, group, fraction.is_some(), out) => return false,
        _ => {}
    }
    if let Some(fraction) = fraction {
        out.extend([".", fraction]);
    }
    is_plain(out) && !is_code(text) && exponent.is_none_or(|exponent| apply_exponent(exponent, out))
}

/// Appends `whole` without its thousands separators, if they stand where they should.
fn push_ungrouped(whole: &str, group: char, has_fraction: bool, out: &mut String) -> bool {
    let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()) else {
        out.push_str(whole);
        return true;
    };
    // `555 123 456` alone is more likely a telephone number.
    let is_separator = [group, '\'', '’'].contains(&separator)
        || NO_BREAK_SPACES.contains(&separator)
        || (separator == ' ' && (has_fraction || whole.len() <= "999 999".len()));
    let lengths: Vec<usize> = whole.split(separator).map(str::len).collect();
    // India groups by twos above the thousands.
    let is_grouped = |size| match &lengths[..] {
        [first, middle @ .., 3] => (1..=size).contains(first) && middle.iter().all(|length| *length == size),
        _ => false,
    };
    out.extend(whole.split(separator));
    is_separator && (is_grouped(3) || (separator == ',' && is_grouped(2)))
}

fn apply_exponent(exponent: &str, out: &mut String) -> bool {
    out.extend(["e", exponent]);
    let Some(value) = out.parse::<f64>().ok().filter(|value| value.is_finite()) else { return false };
    zmij::Buffer::new().format_finite(value).clone_into(out);
    true
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Decimal::{Comma, Point};
    use super::*;

    fn read(text: &str, decimal: Decimal) -> Option<String> {
        let mut out = String::new();
        rewrite(text, decimal, unit(text), &mut out).then_some(out)
    }

    #[test]
    fn every_spelling_gives_the_plain_number() {
        for (text, decimal, plain) in [
            ("1,234.5", Point, "1234.5"),
            ("12,34,567", Point, "1234567"),
            ("1'234.50", Point, "1234.50"),
            ("1.234,5", Comma, "1234.5"),
            ("1\u{a0}234,5 €", Comma, "1234.5"),
            ("($3.75)", Point, "-3.75"),
            ("-$3.75", Point, "-3.75"),
            ("3,75-", Comma, "-3.75"),
            ("−.5", Point, "-0.5"),
            ("+7", Point, "7"),
            ("1,25E+02", Comma, "125.0"),
            ("12.5 kg", Point, "12.5"),
        ] {
            assert_eq!(read(text, decimal).as_deref(), Some(plain), "{text}");
        }
    }

    #[test]
    fn lookalikes_are_not_numbers() {
        for text in [
            "007",
            "+4930123456",
            "1,5",
            "0,123",
            "1.2.3",
            "555 123 456",
            "12B",
            "1e999",
            "2024-01",
            "-",
            ".",
        ] {
            assert_eq!(read(text, Point), None, "{text}");
        }
        assert_eq!(read("1.5", Comma), None);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(1024))]

        #[test]
        fn what_is_accepted_is_a_number(text in "[-+(]?[0-9.,' €e\u{a0}]{0,9}[-)%]?", comma: bool) {
            if let Some(plain) = read(&text, if comma { Comma } else { Point }) {
                prop_assert!(serde_json::from_str::<f64>(&plain).is_ok(), "{}", plain);
            }
        }
    }
}
