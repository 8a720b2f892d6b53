//! A line's severity, as loggers and compilers spell it.

use std::ops::Range;

use super::{fields, stamp};
use crate::text::letters;

/// A level further into a plain line than this is part of its message.
const MAX_HEAD_BYTES: usize = 100;
const MAX_LABEL_BYTES: usize = "fail:".len();

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warn,
    Error,
    Fatal,
}

impl Level {
    pub const ALL: [Self; 6] = [Self::Trace, Self::Debug, Self::Info, Self::Warn, Self::Error, Self::Fatal];

    pub fn name(self) -> &'static str {
        ["trace", "debug", "info", "warn", "error", "fatal"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Self> {
        // Every word near a line's start comes here, and few get past their first three letters.
        let (start, rest) = name.as_bytes().split_first_chunk::<3>()?;
        let (level, endings): (Self, &[&str]) = match &start.map(|letter| letter | 0x20) {
            b"tra" => (Self::Trace, &["ce"]),
            b"trc" => (Self::Trace, &[""]),
            b"ver" => (Self::Trace, &["bose"]),
            b"deb" => (Self::Debug, &["ug"]),
            b"dbg" => (Self::Debug, &[""]),
            b"dbu" => (Self::Debug, &["g"]),
            b"inf" => (Self::Info, &["o", "", "ormation"]),
            b"not" => (Self::Info, &["ice"]),
            b"war" => (Self::Warn, &["n", "ning"]),
            b"wrn" => (Self::Warn, &[""]),
            b"err" => (Self::Error, &["or", "", "o"]),
            b"sev" => (Self::Error, &["ere"]),
            b"fat" => (Self::Fatal, &["al"]),
            b"ftl" => (Self::Fatal, &[""]),
            b"cri" => (Self::Fatal, &["tical", "t"]),
            b"pan" => (Self::Fatal, &["ic"]),
            b"eme" => (Self::Fatal, &["rg"]),
            _ => return None,
        };
        endings.iter().any(|ending| rest.eq_ignore_ascii_case(ending.as_bytes())).then_some(level)
    }

    /// The level of a line without its leading time.
    pub fn of(message: &str) -> Option<Self> {
        Self::given(message, Self::of_words(message))
    }

    /// As [`Self::of`], when what its words say is known.
    pub fn given(message: &str, by_words: Option<Self>) -> Option<Self> {
        if fields::is_json(message) {
            let value = fields::find(
                message,
                &["level", "severity", "lvl", "levelname", "log.level", "@l", "@level"],
            );
            let named = value.and_then(|value| Self::from_name(value).or_else(|| Self::from_number(value)));
            let named = named.or_else(|| {
                let names_one = |name: &str| ["evel", "everity"].iter().any(|word| name.contains(word));
                fields::all(message)
                    .find_map(|(name, value)| Self::from_name(value).filter(|_| names_one(name)))
            });
            return named.or_else(|| Self::of_http_status(fields::find(message, &["status", "statusCode"])?));
        }
        Self::of_glog(message)
            .or_else(|| Self::of_logcat(message))
            .or_else(|| Self::of_label(message.get(..MAX_LABEL_BYTES)?))
            .or(by_words)
            .or_else(|| Self::of_access_log(message))
    }

    /// By the status after `"GET / HTTP/1.1"`.
    fn of_access_log(message: &str) -> Option<Self> {
        let quote = memchr::memchr_iter(b'"', message.as_bytes()).nth(1)?;
        let is_request = message[..quote].rsplit(' ').next()?.starts_with("HTTP/");
        Self::of_http_status(message[quote..].split(' ').nth(1).filter(|_| is_request)?)
    }

    /// .NET's and PostgreSQL's, which are ordinary words but for their colons.
    fn of_label(word: &str) -> Option<Self> {
        match word {
            "fail:" => Some(Self::Error),
            "trce:" => Some(Self::Trace),
            "LOG:" => Some(Self::Info),
            _ => None,
        }
    }

    /// As pino and Bunyan number them.
    fn from_number(number: &str) -> Option<Self> {
        Self::ALL.get((number.parse::<usize>().ok()? / 10).checked_sub(1)?).copied()
    }

    fn of_http_status(status: &str) -> Option<Self> {
        match status.parse::<u16>().ok()? {
            100..400 => Some(Self::Info),
            400..500 => Some(Self::Warn),
            500..600 => Some(Self::Error),
            _ => None,
        }
    }

    /// Android's `1702 2395 E Tag: …` and `E/Tag( 1702): …`.
    fn of_logcat(message: &str) -> Option<Self> {
        let after_ids = message.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ');
        let ids = message[..message.len() - after_ids.len()].split_ascii_whitespace();
        let letter = match after_ids.as_bytes() {
            [letter, b' ', ..] if ids.count() >= 2 && after_ids.contains(':') => letter,
            [letter, b'/', ..] if after_ids.contains("): ") => letter,
            _ => return None,
        };
        b"VDIWEF".iter().position(|known| known == letter).map(|at| Self::ALL[at])
    }

    /// `E0102 15:04:05.000000`.
    fn of_glog(message: &str) -> Option<Self> {
        let [letter, b'0' | b'1', b'0'..=b'9', b'0'..=b'3', b'0'..=b'9', b' ', _, _, b':', ..] =
            message.as_bytes()
        else {
            return None;
        };
        Self::ALL[2..].iter().copied().find(|level| level.name().as_bytes()[0] == letter.to_ascii_lowercase())
    }

    /// In capitals a level may stand anywhere near the start; otherwise it must be set off as a label.
    pub fn of_words(message: &str) -> Option<Self> {
        let joins = |c: char| c.is_ascii_digit() || c == '_';
        for Range { start, end } in letters::runs(message).take_while(|run| run.start < MAX_HEAD_BYTES) {
            let (before, word, after) = (&message[..start], &message[start..end], &message[end..]);
            if let Some(level) = Self::from_name(word)
                && !after.starts_with(joins)
                && !before.trim_end_matches(joins).ends_with(|c: char| c.is_ascii_alphabetic())
                && !before.ends_with(['/', '-'])
                && !after.starts_with(['/', '.'])
                && !after.starts_with("::")
            {
                let is_label = before.is_empty()
                    || before.ends_with("level=")
                    || before.ends_with("level=\"")
                    || before.ends_with(": ")
                    || (after.starts_with([':', '[', '\t']) && before.ends_with([' ', '\t']))
                    || (before.ends_with(['[', '<', ':']) && after.trim_start().starts_with([']', '>']));
                let is_prose =
                    before.ends_with(": ") && !after.starts_with([':', '[']) && level != Self::Error;
                if (is_label && !is_prose) || !word.contains(|c: char| c.is_ascii_lowercase()) {
                    return Some(level);
                }
            }
        }
        None
    }
}

/// The word of each line that is its level, in a log that has such a column.
#[derive(Debug, Clone, Copy)]
pub struct Column(usize);

impl Column {
    pub fn find(head: &str) -> Option<Self> {
        const SAMPLE_LINES: usize = 60;
        const MAX_COLUMNS: usize = 16;
        let entries = head.lines().filter(|line| !line.is_empty() && !line.starts_with([' ', '\t']));
        let (mut lines, mut levels) = (0, [0; MAX_COLUMNS]);
        for line in entries.take(SAMPLE_LINES) {
            lines += 1;
            // These formats state their level by a letter or a field, and any word is part of the message.
            let message = &line[stamp::length(line)..];
            if Level::of_logcat(message).or_else(|| Level::of_glog(message)).is_some()
                || fields::is_json(message)
            {
                continue;
            }
            let words = line[stamp::runner_length(line)..].split_ascii_whitespace();
            for (count, word) in levels.iter_mut().zip(words) {
                *count += usize::from(Self::level_in(word).is_some());
            }
        }
        levels.iter().position(|count| lines >= 3 && count * 10 >= lines * 8).map(Self)
    }

    pub fn level(self, line: &str) -> Option<Level> {
        if line.starts_with([' ', '\t']) {
            return None;
        }
        Self::level_in(line.split_ascii_whitespace().nth(self.0)?)
    }

    fn level_in(word: &str) -> Option<Level> {
        Level::from_name(word.trim_matches(|c: char| c.is_ascii_punctuation()))
            .or_else(|| Level::of_label(word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_is_known_by_each_whole_name_in_any_case() {
        let spellings = [
            "trace TRC Verbose",
            "debug DBG dbug",
            "info INF Notice Information",
            "warn WARNING wrn",
            "error ERR erro SEVERE",
            "fatal FTL CRITICAL crit panic emerg",
        ];
        for (level, names) in Level::ALL.into_iter().zip(spellings) {
            for name in names.split(' ') {
                assert_eq!(Level::from_name(name), Some(level), "{name}");
            }
        }
        assert_eq!(["in", "not", "war", "errors", "inform"].map(Level::from_name), [None; 5]);
    }

    #[test]
    fn common_spellings_are_read_and_prose_is_not() {
        for (line, level) in [
            ("[main] WARN  pool: an ERROR was retried", Some(Level::Warn)),
            ("ts=1 level=error msg=\"down\"", Some(Level::Error)),
            ("{\"msg\":\"an error\",\"level\":30}", Some(Level::Info)),
            ("{\"log_level\": \"ERROR\"}", Some(Level::Error)),
            ("{\"severity\": \"CRITICAL\"}", Some(Level::Fatal)),
            ("E0102 15:04:05.000000 1 a.go:3] down", Some(Level::Error)),
            (" 1702  2395 E Tag: boom", Some(Level::Error)),
            ("W/Tag( 1702): an error was handled", Some(Level::Warn)),
            ("a.c:3:1: warning: unused", Some(Level::Warn)),
            ("10.0.0.1 - - [1/Jan/2026:10:00:00 +0000] \"GET /error HTTP/1.1\" 503 12", Some(Level::Error)),
            ("wrote the error report to debug/info.txt", None),
        ] {
            assert_eq!(Level::of(line), level, "{line}");
        }
    }
}
