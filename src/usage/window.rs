//! The stretch of time that a report covers, and the zone in which its days begin.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, Zoned};

use crate::error::{Error, Result};
use crate::text::{suggest, units};

pub const HOUR_MS: i64 = 3_600_000;

/// Times are milliseconds since the Unix epoch; `until` is outside.
#[derive(Debug, Clone)]
pub struct Window {
    pub since: Option<i64>,
    pub until: Option<i64>,
    pub now: i64,
    pub zone: TimeZone,
    pub label: String,
}

impl Window {
    /// All time, in the named IANA zone or else the system's.
    pub fn all(now: Timestamp, zone: Option<&str>) -> Result<Self> {
        let zone = zone.map_or_else(|| Ok(TimeZone::system()), named_zone)?;
        Ok(Self { since: None, until: None, now: now.as_millisecond(), zone, label: "all time".to_owned() })
    }

    pub fn last_hours(self, hours: u32) -> Self {
        let since = Some((self.now - i64::from(hours) * HOUR_MS).max(0));
        Self { since, label: format!("the last {}", units::count(hours, "hour")), ..self }
    }

    /// From the start of the day `since` to the end of the day `until`.
    pub fn between(self, since: Option<&str>, until: Option<&str>) -> Result<Self> {
        let start = since.map(|text| self.bound("--since", text, Ok)).transpose()?;
        let end = until.map(|text| self.bound("--until", text, Date::tomorrow)).transpose()?;
        if start.zip(end).is_some_and(|(start, end)| start >= end) {
            return Err(Error::user("--since is later than --until").hint("swap the two"));
        }
        let label = format!("{} to {}", since.unwrap_or("the start"), until.unwrap_or("now"));
        Ok(Self { since: start, until: end, label, ..self })
    }

    pub fn holds(&self, time: i64) -> bool {
        self.since.is_none_or(|since| since <= time) && self.until.is_none_or(|until| time < until)
    }

    pub fn local(&self, time: i64) -> Zoned {
        Timestamp::from_millisecond(time).unwrap_or_default().to_zoned(self.zone.clone())
    }

    /// `2026-02-12 16:02`.
    pub fn minute(&self, time: i64) -> String {
        self.local(time).strftime("%F %R").to_string()
    }

    fn bound(&self, flag: &str, text: &str, day: fn(Date) -> Result<Date, jiff::Error>) -> Result<i64> {
        let local = match text.parse::<jiff::civil::DateTime>() {
            Ok(time) if text.contains(':') => time.to_zoned(self.zone.clone()),
            _ => text.parse().and_then(day).and_then(|day| day.to_zoned(self.zone.clone())),
        };
        let time = text.parse::<Timestamp>().or(local.map(|time| time.timestamp()));
        time.map(|time| time.as_millisecond()).map_err(|_| {
            Error::user(format!("{flag} `{text}` is not a date"))
                .hint("write it like 2026-12-01 or 2026-12-01T09:30")
        })
    }
}

fn named_zone(name: &str) -> Result<TimeZone> {
    TimeZone::get(name).map_err(|_| {
        let known = jiff::tz::db().available().map(|zone| zone.to_string());
        Error::user(format!("`{name}` is not an IANA time zone such as Europe/Berlin or UTC"))
            .hint(suggest::hint(name, "zones", known))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(stamp: &str) -> i64 {
        stamp.parse::<Timestamp>().unwrap().as_millisecond()
    }

    fn between(since: &str, until: &str) -> Result<Window> {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        Window { zone, ..Window::all(Timestamp::UNIX_EPOCH, Some("UTC"))? }.between(Some(since), Some(until))
    }

    #[test]
    fn a_day_is_local_and_whole_even_when_the_clocks_change() {
        let window = between("2026-03-29", "20260329").unwrap();
        assert_eq!(
            (window.since, window.until),
            (Some(at("2026-03-28T23:00Z")), Some(at("2026-03-29T22:00Z")))
        );
    }

    #[test]
    fn a_time_is_local_unless_it_has_an_offset() {
        let window = between("2026-01-01T09:30", "2026-01-01T12:00Z").unwrap();
        assert_eq!(
            (window.since, window.until),
            (Some(at("2026-01-01T08:30Z")), Some(at("2026-01-01T12:00Z")))
        );
    }

    #[test]
    fn ambiguous_impossible_and_reversed_dates_are_refused() {
        assert!(between("01/02/2026", "2026-03-01").unwrap_err().message.contains("01/02/2026"));
        assert!(between("2026-01-01", "2026-02-30").unwrap_err().message.contains("--until"));
        assert!(between("2026-01-02", "2026-01-01").unwrap_err().message.contains("later"));
    }
}
