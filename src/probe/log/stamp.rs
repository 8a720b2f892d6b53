//! The time at the start of a line.

use super::fields;

pub const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// The length of the seven-decimal stamp that GitHub and Azure put before `line`. No view shows it.
pub fn runner_length(line: &str) -> usize {
    const SHAPE: &[u8] = b"0000-00-00T00:00:00.0000000Z";
    let fits = |(byte, shape): (&u8, &u8)| if *shape == b'0' { byte.is_ascii_digit() } else { byte == shape };
    match line.as_bytes().get(..SHAPE.len()) {
        Some(stamp) if stamp.iter().zip(SHAPE).rev().all(fits) => {
            SHAPE.len() + usize::from(line[SHAPE.len()..].starts_with(' '))
        }
        _ => 0,
    }
}

/// The length of the job, step and stamp that `gh run view --log` puts before `line`.
pub fn exported_length(line: &str) -> Option<usize> {
    let start = memchr::memchr_iter(b'\t', line.as_bytes()).nth(1)? + 1;
    Some(start + runner_length(&line[start..])).filter(|end| *end > start)
}

/// The length of a date and time at the start of `line`, with its brackets and the space after it.
pub fn length(line: &str) -> usize {
    exported_length(line).unwrap_or_else(|| own_length(line))
}

fn own_length(line: &str) -> usize {
    let bytes = line.as_bytes();
    let is_bracketed = line.starts_with('[');
    let mut end = usize::from(is_bracketed);
    if MONTHS.iter().any(|month| line[end..].starts_with(month)) && bytes.get(end + 3) == Some(&b' ') {
        end += 4 + usize::from(bytes.get(end + 4) == Some(&b' '));
    }
    let is_in_time = |byte: &&u8| byte.is_ascii_digit() || b"-/:.,+TZ".contains(byte);
    // A date, a space and a time make two words.
    for _ in 0..2 {
        let word = &bytes[end..end + bytes[end..].iter().take_while(is_in_time).count()];
        let half = if word.contains(&b'T') { 0 } else { half_of_day_length(&bytes[end + word.len()..]) };
        let has_clock = clock_position(&bytes[end..end + word.len() + half]).is_some();
        end += word.len();
        if has_clock {
            end += half;
            if is_bracketed && bytes.get(end) != Some(&b']') {
                return 0;
            }
            end += usize::from(is_bracketed);
            return match bytes.get(end) {
                None => end,
                Some(b' ' | b'\t') => end + 1,
                Some(_) => 0,
            };
        }
        if word.is_empty() || bytes.get(end) != Some(&b' ') {
            break;
        }
        end += 1;
    }
    0
}

/// The time of a log entry, wherever its logger puts it.
pub fn time(line: &str) -> Option<&str> {
    if fields::is_json(line) {
        return fields::time(line);
    }
    let stamp = line[..own_length(line)].trim_matches(['[', ']', ' ', '\t']);
    if !stamp.is_empty() {
        return Some(stamp);
    }
    let clock = clock_position(&line.as_bytes()[..line.len().min(80)])?;
    let edges = [' ', '[', ']', '"', '='];
    let word_start = |end: usize| line[..end].rfind(edges).map_or(0, |at| at + 1);
    let mut start = word_start(clock);
    // Its date may be the word before it, or a month and a day.
    if start == clock && line[..clock].ends_with(' ') {
        let day = word_start(clock - 1);
        let month = line[..day].trim_end();
        if line[day..clock].starts_with(|c: char| c.is_ascii_digit()) {
            if line[day..clock].matches(['-', '/']).count() == 2 {
                start = day;
            } else if MONTHS.iter().any(|name| month.ends_with(name)) {
                start = month.len() - 3;
            }
        }
    }
    let end = line[clock..].find(edges).map_or(line.len(), |at| clock + at);
    Some(&line[start..end + half_of_day_length(&line.as_bytes()[end..])])
}

/// The length of the ` AM` or ` PM` that `bytes` start with, or 0.
fn half_of_day_length(bytes: &[u8]) -> usize {
    let is_word = bytes.get(3).is_none_or(|next| b" \t],\"".contains(next));
    if is_word && matches!(bytes.get(..3), Some(b" AM" | b" PM" | b" am" | b" pm")) { 3 } else { 0 }
}

/// `time` for people: seconds or milliseconds since 1970 become a date.
pub fn readable(time: &str) -> String {
    let milliseconds =
        time.parse::<f64>().ok().map(|number| if number < 1e11 { number * 1e3 } else { number });
    let instant = milliseconds.and_then(|number| jiff::Timestamp::from_millisecond(number as i64).ok());
    instant.map_or_else(|| time.to_owned(), |instant| instant.to_string())
}

/// Where the first `12:34:56` or `2:34:56 PM` starts.
pub fn clock_position(bytes: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b':', bytes).find_map(|colon| {
        let [_, b'0'..=b'9', b'0'..=b'9', b':', b'0'..=b'9', b'0'..=b'9', rest @ ..] = &bytes[colon..] else {
            return None;
        };
        // Apache joins the year to the clock with a colon.
        match bytes[..colon].iter().rev().take(3).take_while(|byte| byte.is_ascii_digit()).count() {
            2 => Some(colon - 2),
            1 if half_of_day_length(rest) > 0 => Some(colon - 1),
            _ => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_stamps_come_off() {
        for stamp in [
            "2026-01-02T03:04:05Z ",
            "[2026-01-02 03:04:05,678] ",
            "Jan  2 03:04:05 ",
            "[03:04:05] ",
            "1/2/2026 3:04:05 PM ",
            "",
        ] {
            let line = format!("{stamp}12 apples");
            assert_eq!(&line[length(&line)..], "12 apples");
        }
        for line in ["Jan  2 03:00:05 pm-web1 ok", "2026-01-02T03:00:05+00:00 PM suspends"] {
            assert!(line[length(line)..].to_lowercase().starts_with("pm"), "{line}");
        }
        let exported = "build\tRun tests\t2026-01-02T03:04:05.1234567Z   ok";
        assert_eq!(&exported[length(exported)..], "  ok");
    }

    #[test]
    fn a_time_is_found_inside_a_line() {
        assert_eq!(time("::1 - - [02/Jan/2026:03:04:05 +0000] \"GET /\""), Some("02/Jan/2026:03:04:05"));
        assert_eq!(time("{\"time\":1767323045000}").map(readable).unwrap(), "2026-01-02T03:04:05Z");
    }
}
