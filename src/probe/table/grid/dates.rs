//! Dates as spreadsheets export them, rewritten to ISO 8601 so that they sort and compare.

use std::fmt::Write;

use jiff::civil::{Date, Time};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// Spreadsheets read a two-digit year below this as in the 2000s.
const CENTURY_PIVOT: i16 = 50;

/// Which comes first in a date such as `01/02/2024`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// Whether `text` starts with a date in ISO form.
#[inline]
pub fn is_iso(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'-', b'0'..=b'1', b'0'..=b'9', b'-', b'0'..=b'3', b'0'..=b'9', rest @ ..]
            if matches!(rest, [] | [b'T' | b' ', b'0'..=b'2', ..])
    )
}

/// Writes `text` to `out` in ISO form, and tells whether it is a date.
pub fn rewrite(text: &str, order: DateOrder, out: &mut String) -> bool {
    out.clear();
    let (date, time) = match text.find(':').and_then(|colon| text[..colon].rfind(' ')) {
        Some(space) => (text[..space].trim_end_matches([',', ' ']), Some(&text[space + 1..])),
        None => (text, None),
    };
    match (parse_date(date, order), time.map(parse_time)) {
        (Some(date), None) => write!(out, "{date}").is_ok(),
        (Some(date), Some(Some(time))) => write!(out, "{date} {time}").is_ok(),
        _ => false,
    }
}

fn parse_date(text: &str, order: DateOrder) -> Option<Date> {
    let mut parts = text.split(['/', '.', '-', ' ', ',']).filter(|part| !part.is_empty());
    let (Some(a), Some(b), Some(c), None) = (parts.next(), parts.next(), parts.next(), parts.next()) else {
        return None;
    };
    let is_numeric = month_named(a).or(month_named(b)).is_none();
    let is_one_sign = |sign| text.matches(sign).count() == 2;
    let (year, month, day) = match order {
        _ if is_numeric && !['/', '.', '-'].into_iter().any(is_one_sign) => return None,
        // `1.2.10` is a version and `12-10-24` a code.
        _ if is_numeric
            && c.len() < 4
            && a.len() < 4
            && !is_one_sign('/')
            && !(is_one_sign('.') && text.len() == 8) =>
        {
            return None;
        }
        _ if a.len() == 4 && month_named(a).is_none() => (a, b, c),
        _ if month_named(b).is_some() => (c, b, a),
        DateOrder::DayFirst if is_numeric => (c, b, a),
        _ => (c, a, b),
    };
    let year = match (year.len(), digits::<i16>(year)?) {
        (4, year @ 1000..) => year,
        (2, year) => year + if year < CENTURY_PIVOT { 2000 } else { 1900 },
        _ => return None,
    };
    Date::new(year, month_named(month).or_else(|| digits(month))?, digits(day)?).ok()
}

fn month_named(word: &str) -> Option<i8> {
    let starts = |month: &&str| month.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    (word.len() >= 3).then(|| MONTHS.iter().position(starts)).flatten().map(|index| index as i8 + 1)
}

fn digits<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok()).flatten()
}

fn parse_time(text: &str) -> Option<Time> {
    let clock = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let (hour, rest) = clock.trim_end().split_once(':')?;
    let hour = match (digits::<i8>(hour)?, text[clock.len()..].to_ascii_lowercase().as_str()) {
        (hour, "") => hour,
        (hour @ 1..=12, "am") => hour % 12,
        (hour @ 1..=12, "pm") => hour % 12 + 12,
        _ => return None,
    };
    // A zone would be dropped without a word.
    rest.bytes()
        .all(|byte| matches!(byte, b'0'..=b':' | b'.'))
        .then(|| format!("{hour:02}:{rest}").parse().ok())?
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::DateOrder::{DayFirst, MonthFirst};
    use super::*;

    fn read(text: &str, order: DateOrder) -> Option<String> {
        let mut out = String::new();
        rewrite(text, order, &mut out).then_some(out)
    }

    #[test]
    fn every_spelling_gives_the_iso_date() {
        for text in
            ["3/2/2024", "03.02.2024", "03.02.24", "2024/2/3", "3 Feb 2024", "03-FEB-24", "February 3, 2024"]
        {
            assert_eq!(read(text, DayFirst).as_deref(), Some("2024-02-03"), "{text}");
        }
        assert_eq!(read("2/3/24 12:05 AM", MonthFirst).unwrap(), "2024-02-03 00:05:00");
        assert_eq!(read("June 3, 1999, 14:05:09.5", DayFirst).unwrap(), "1999-06-03 14:05:09.5");
    }

    #[test]
    fn lookalikes_are_not_dates() {
        for text in [
            "1.2.10",
            "12-10-24",
            "30/02/2024",
            "1 2 2024",
            "10.0.0.1",
            "1/2/2024 10:00+01:00",
            "555-12-1234",
        ] {
            assert_eq!(read(text, DayFirst), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]

        #[test]
        fn what_is_accepted_is_iso(text in "([0-9]{1,4}|Mar|é)([-/. ]([0-9]{1,4}|may)){2}( [0-9]{1,3}:[0-9é:]{0,5}( PM)?)?") {
            prop_assert!(read(&text, MonthFirst).is_none_or(|date| is_iso(&date)));
        }
    }
}
