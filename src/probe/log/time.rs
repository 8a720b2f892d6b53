//! The times of log entries, as far as a log gives them: often with no zone, no year or no date.

use std::cmp::Ordering;

use super::stamp::{self, MONTHS};

const DAY: i64 = 86_400_000;
/// Only the order of dates matters, so every month may have 31 days.
const YEAR_DAYS: i64 = 12 * 31;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Time {
    year: Option<i16>,
    /// The month and the day.
    day: Option<(i8, i8)>,
    /// Since midnight.
    millisecond: i64,
    /// Milliseconds ahead of UTC.
    offset: Option<i64>,
}

impl Time {
    /// A time as [`stamp::time`] finds it.
    pub fn of_stamp(text: &str) -> Option<Self> {
        Self::of_stamp_with_clock(text).or_else(|| Self::of_stamp_with_clock(&stamp::readable(text)))
    }

    fn of_stamp_with_clock(text: &str) -> Option<Self> {
        let clock = stamp::clock_position(text.as_bytes())?;
        Self::of_parts(&text[..clock], &text[clock..]).map(|(time, _)| time)
    }

    /// The first and last moment of a time as people write it: `18:05` lasts a minute, and a date a day.
    pub fn period(text: &str) -> Option<(Self, Self)> {
        let text = text.trim();
        let (first, length) = match text.find(':') {
            Some(colon) => {
                // Apache's dates are joined to the clock by a colon.
                let clock = stamp::clock_position(text.as_bytes()).filter(|_| text.contains('/'));
                let clock =
                    clock.unwrap_or(text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
                Self::of_parts(&text[..clock], &text[clock..])?
            }
            None => (Self::of_parts(text, "0:0")?.0, DAY),
        };
        (first.day.is_some() || length < DAY)
            .then_some((first, Self { millisecond: first.millisecond + length - 1, ..first }))
    }

    /// Also gives the milliseconds of the clock's last unit.
    fn of_parts(date: &str, clock: &str) -> Option<(Self, i64)> {
        let mut time = Self::of_date(date)?;
        let (clock, noon) = match clock.split_at_checked(clock.len().saturating_sub(2)) {
            Some((clock, "AM" | "am")) => (clock, Some(0)),
            Some((clock, "PM" | "pm")) => (clock, Some(12)),
            _ => (clock, None),
        };
        let (hour, rest) = number(clock)?;
        let hour = noon.filter(|_| hour <= 12).map_or(hour, |noon| hour % 12 + noon);
        let (minute, mut rest) = number(rest.strip_prefix(':')?)?;
        let (mut second, mut unit) = (0, 60_000);
        if let Some((seconds, after)) = rest.strip_prefix(':').and_then(number) {
            (second, unit, rest) = (seconds, 1000, after);
        }
        if hour > 23 || minute > 59 || second > 60 {
            return None;
        }
        time.millisecond = ((hour * 60 + minute) * 60 + second) * 1000;
        if let Some(fraction) = rest.strip_prefix(['.', ',']) {
            rest = fraction.trim_start_matches(|c: char| c.is_ascii_digit());
            for digit in fraction[..fraction.len() - rest.len()].bytes().take(3) {
                unit /= 10;
                time.millisecond += i64::from(digit - b'0') * unit;
            }
        }
        time.offset = match rest.trim_start().as_bytes() {
            [] | [b':'] => None,
            [b'Z'] => Some(0),
            [sign @ (b'+' | b'-'), zone @ ..] => {
                let digits = std::str::from_utf8(zone).ok()?.replace(':', "");
                let clock = format!("{digits:0<4}").parse::<i64>().ok().filter(|clock| *clock < 2400)?;
                Some((clock / 100 * 60 + clock % 100) * if *sign == b'-' { -60_000 } else { 60_000 })
            }
            _ => return None,
        };
        Some((time, unit))
    }

    fn of_date(date: &str) -> Option<Self> {
        let (mut numbers, mut count, mut named_month) = ([0; 3], 0, None);
        for part in
            date.trim_end_matches('T').split(['-', '/', '.', ':', ' ', ',']).filter(|part| !part.is_empty())
        {
            match part.parse::<i16>() {
                Ok(number) => {
                    *numbers.get_mut(count)? = number;
                    count += 1;
                }
                Err(_) => {
                    named_month =
                        Some(MONTHS.iter().position(|name| name.eq_ignore_ascii_case(part))? as i16 + 1)
                }
            }
        }
        let (year, month, day) = match (named_month, &numbers[..count]) {
            (None, []) => return Some(Self::default()),
            (Some(month), &[day]) | (None, &[month, day]) => (None, month, day),
            (Some(month), &[day, year]) => (Some(year), month, day),
            (None, &[day @ 13..=31, month, year @ 1000..=9999])
            | (None, &[month, day, year @ 1000..=9999]) => (Some(year), month, day),
            (None, &[year, month, day]) => (Some(if year < 100 { 2000 + year } else { year }), month, day),
            _ => return None,
        };
        let is_valid = (1..=12).contains(&month) && (1..=31).contains(&day);
        is_valid.then_some(Self { year, day: Some((month as i8, day as i8)), ..Self::default() })
    }

    pub fn has_date(self) -> bool {
        self.day.is_some()
    }

    /// Compares what both have. Zones count only if both name one.
    pub fn compare(self, other: Self) -> Ordering {
        self.distance(other).0.cmp(&0)
    }

    /// As [`Self::compare`], for entries of one log: with no date or year, the nearer way round the clock or calendar.
    pub fn follows(self, other: Self) -> bool {
        match self.distance(other) {
            (distance, Some(cycle)) => distance.rem_euclid(cycle) < cycle / 2,
            (distance, None) => distance >= 0,
        }
    }

    /// How far it is after `other`, and after how long such times repeat.
    fn distance(self, other: Self) -> (i64, Option<i64>) {
        let zones = self.offset.zip(other.offset).map_or(0, |(own, others)| own - others);
        let clocks = self.millisecond - other.millisecond - zones;
        let (Some(day), Some(other_day)) = (self.day, other.day) else { return (clocks, Some(DAY)) };
        let days = i64::from(day.0 - other_day.0) * 31 + i64::from(day.1 - other_day.1);
        let (Some(year), Some(other_year)) = (self.year, other.year) else {
            return (days * DAY + clocks, Some(YEAR_DAYS * DAY));
        };
        let date = |year: i16, (month, day): (i8, i8)| jiff::civil::Date::new(year, month, day).ok();
        // Between zones the true length of a month can decide.
        let exact = if zones == 0 { None } else { date(year, day).zip(date(other_year, other_day)) };
        let rough = (i64::from(year) - i64::from(other_year)) * YEAR_DAYS + days;
        (exact.map_or(rough, |(own, others)| i64::from((own - others).get_days())) * DAY + clocks, None)
    }
}

/// The number of one or two digits that `text` starts with, and the rest.
fn number(text: &str) -> Option<(i64, &str)> {
    match *text.as_bytes() {
        [tens @ b'0'..=b'9', ones @ b'0'..=b'9', ..] => {
            Some((i64::from((tens - b'0') * 10 + (ones - b'0')), &text[2..]))
        }
        [ones @ b'0'..=b'9', ..] => Some((i64::from(ones - b'0'), &text[1..])),
        _ => None,
    }
}

/// The least and the greatest time of a log, as it wrote them.
#[derive(Debug)]
pub struct Span {
    pub least: (Time, String),
    pub greatest: (Time, String),
}

impl Span {
    pub fn widen(span: &mut Option<Self>, text: &str) {
        let Some(time) = Time::of_stamp(text) else { return };
        let Some(span) = span else {
            *span = Some(Self { least: (time, text.to_owned()), greatest: (time, text.to_owned()) });
            return;
        };
        let end = if time.follows(span.greatest.0) {
            &mut span.greatest
        } else if !time.follows(span.least.0) {
            &mut span.least
        } else {
            return;
        };
        end.0 = time;
        text.clone_into(&mut end.1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_logger_s_time_falls_in_the_period_that_names_it() {
        for (stamp, period) in [
            ("2026-01-02T18:05:59.999Z", "18:05"),
            ("2026-01-02 18:05:00,123", "2026-01-02"),
            ("2026-02-01T00:30:00+02:00", "2026-01-31T22:30Z"),
            ("02/Jan/2026:18:05:04", "2026-01-02 18:05"),
            ("Jan  2 18:05:04", "2026-01-02T18:05:04"),
            ("01-02 18:05:04.811", "Jan 2"),
            ("2026-01-02 06:05:04 PM", "18:05"),
            ("1/2/2026 12:05:04 AM", "2026-01-02 0:05"),
            ("1/2/2026 6:05:04 PM", "6:05 pm"),
            ("1767323045", "2026-01-02 3:04"),
        ] {
            let (time, (first, last)) = (Time::of_stamp(stamp).unwrap(), Time::period(period).unwrap());
            assert!(time.compare(first).is_ge() && time.compare(last).is_le(), "{stamp} in {period}");
        }
        assert!(["yesterday", "25:00", "7", ""].iter().all(|text| Time::period(text).is_none()));
    }
}
