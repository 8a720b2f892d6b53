//! What stays the same when a message is printed again with other numbers and ids.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;

use super::values::Values;

/// Lines that agree this far are the same message.
const MAX_BYTES: usize = 1000;

pub fn hash(of: impl Hash) -> u64 {
    FixedState::default().hash_one(of)
}

/// Stands for a `0` in a shape, since a count of zero is no failure.
const ZERO: u8 = 1;
/// The value after one of these is a result, which stays in a template.
const RESULT_WORDS: &[&str] = &[
    "status",
    "statuscode",
    "status_code",
    "code",
    "result",
    "outcome",
    "state",
    "exit",
    "rc",
    "errno",
    "http",
    "returned",
    "response",
];
const COMPARISONS: &[&str] = &[
    "assert ",
    "AssertionError",
    "xpected ",
    "xpected:",
    "want ",
    "want:",
    "Received:",
    "left:",
    "right:",
    " == ",
    " != ",
];
const TIME_UNITS: &[&str] = &[
    "s",
    "ms",
    "us",
    "µs",
    "ns",
    "m",
    "h",
    "sec",
    "secs",
    "second",
    "seconds",
    "min",
    "minutes",
    "milliseconds",
];
const SIZE_UNITS: &[&str] = &["B", "kB", "KB", "KiB", "MB", "MiB", "GB", "GiB", "M", "bytes", "it"];

/// Writes `message` to `shape` with `#` for each word that holds a digit, results and `0` aside, and returns
/// those words. Lines of one shape say the same about failure.
pub fn write_shape(message: &str, shape: &mut Vec<u8>) -> Values {
    shape.clear();
    let mut values = Values::default();
    let message = &message.as_bytes()[..message.floor_char_boundary(MAX_BYTES)];
    let (mut done, mut value_start) = (0, 0);
    while let Some(digit) = first_digit(&message[done..]).map(|at| done + at) {
        let start =
            digit - message[done..digit].iter().rev().take_while(|byte| byte.is_ascii_alphabetic()).count();
        let end = digit + message[digit..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        let (word, after) = (&message[start..end], &message[end..]);
        // A comma may separate fields as well as thousands.
        let is_joined = done > 0 && matches!(message[done..start], [b'.' | b'-' | b':']);
        shape.extend_from_slice(&message[done..start]);
        done = end;
        if word.len() <= 3 && !is_joined && is_result(&message[..start], word, after) {
            shape.extend_from_slice(word);
            continue;
        }
        shape.push(if word == b"0" { ZERO } else { b'#' });
        if is_joined {
            values.extend_last(word);
        } else {
            values.push(word);
            value_start = start;
        }
        if let Some(unit) = unit_digits(word, after) {
            values.make_last_a_duration(&message[value_start..end], unit);
        }
    }
    shape.extend_from_slice(&message[done..]);
    for sign in memchr::memchr_iter(b'=', message) {
        let after = &message[sign + 1..];
        if after.first().is_some_and(u8::is_ascii_alphabetic) {
            values.push(&after[..memchr::memchr(b' ', after).unwrap_or(after.len())]);
        }
    }
    values
}

/// If `word` ends a duration, how many more digits that would have in milliseconds.
fn unit_digits(word: &[u8], after: &[u8]) -> Option<isize> {
    match word {
        [.., b'0'..=b'9', b's'] => Some(3),
        [.., b'0'..=b'9', b'm', b's'] => Some(0),
        [.., b'0'..=b'9', b'u', b's'] => Some(-3),
        [.., b'0'..=b'9', b'n', b's'] => Some(-6),
        _ => after.starts_with(b" ms").then_some(0),
    }
}

/// Whether a short `word` is an exit status, an HTTP status or their like.
fn is_result(before: &[u8], word: &[u8], after: &[u8]) -> bool {
    let goes_on = matches!(after, [b'.' | b':' | b'-' | b'/', b'0'..=b'9', ..]) || after.starts_with(b" ms");
    let gap = before.iter().rev().take_while(|byte| matches!(byte, b' ' | b':' | b'=' | b'"')).count();
    if gap == 0 || goes_on || !word.iter().all(u8::is_ascii_digit) {
        return false;
    }
    let before = &before[..before.len() - gap];
    let is_http_status = matches!(word, [b'1'..=b'5', _, _]);
    let follows_request = || {
        let previous = &before[memchr::memrchr(b' ', before).map_or(0, |space| space + 1)..];
        previous.starts_with(b"/") || previous.starts_with(b"HTTP/") || previous == b"->"
    };
    ends_in_result_word(before) || (is_http_status && follows_request())
}

pub fn ends_in_result_word(text: &[u8]) -> bool {
    let length = text.iter().rev().take_while(|byte| byte.is_ascii_alphabetic() || **byte == b'_').count();
    RESULT_WORDS.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(&text[text.len() - length..]))
}

/// Whole stretches are tested without an early exit, which the compiler can do many bytes at once.
fn first_digit(bytes: &[u8]) -> Option<usize> {
    let has_none =
        |stretch: &&[u8; 16]| !stretch.iter().fold(false, |found, byte| found | byte.is_ascii_digit());
    let skipped = bytes.as_chunks().0.iter().take_while(has_none).count() * 16;
    bytes[skipped..].iter().position(u8::is_ascii_digit).map(|at| skipped + at)
}

/// The first position at which `test` holds of a byte and the next, or else the length. It goes by stretches too.
fn first_match(bytes: &[u8], test: impl Fn(u8, u8) -> bool) -> usize {
    let mut start = 0;
    while let Some(stretch) = bytes[start..].first_chunk::<17>()
        && !(0..16).fold(false, |found, at| found | test(stretch[at], stretch[at + 1]))
    {
        start += 16;
    }
    (start..bytes.len())
        .find(|at| test(bytes[*at], bytes.get(at + 1).copied().unwrap_or(0)))
        .unwrap_or(bytes.len())
}

/// The template of a shape: one `#` for a whole address or time, `*` for each `key=value`'s value, single spaces.
pub fn write(shape: &[u8], template: &mut Vec<u8>) {
    template.clear();
    let mut rest = shape;
    loop {
        let plain = first_match(rest, |byte, next| {
            (byte == b'#') | (byte == ZERO) | (byte == b'=') | ((byte == b' ') & (next == b' '))
        });
        let at_space = template.last().is_none_or(|last| *last == b' ') && rest.first() == Some(&b' ');
        let (plain, marked) = rest.split_at(if at_space { 0 } else { plain });
        template.extend_from_slice(plain);
        let Some((&byte, after)) = marked.split_first() else { return };
        rest = after;
        match (byte, &template[..]) {
            (b'#' | ZERO, [.., b'#', b'.' | b'-' | b':' | b',']) => drop(template.pop()),
            (b'#' | ZERO, _) => template.push(b'#'),
            (b'=', [.., key])
                if key.is_ascii_alphabetic()
                    && after.first().is_some_and(u8::is_ascii_alphabetic)
                    && !ends_in_result_word(template) =>
            {
                template.extend_from_slice(b"=*");
                rest = &after[after.iter().take_while(|byte| **byte != b' ').count()..];
            }
            (b' ', [] | [.., b' ']) => {}
            _ => template.push(byte),
        }
    }
}

/// The start of a template up to the end of its first word that is not a `[LABEL]`. Lines such as
/// `Compiling a` and `Compiling b` differ in template and share this.
pub fn family(template: &[u8]) -> &[u8] {
    let mut start = 0;
    for word in template.split(|byte| *byte == b' ') {
        let is_label =
            word.starts_with(b"[") || word.ends_with(b"]") || !word.iter().any(u8::is_ascii_lowercase);
        start += word.len() + 1;
        if !is_label {
            break;
        }
    }
    &template[..start.min(template.len())]
}

/// Tells one line from another between two runs. Unlike a template it keeps numbers, and drops only what
/// changes by itself: times, durations, sizes, positions, progress, addresses and ids.
pub fn identity(message: &str) -> u64 {
    let is_compared =
        ["ssert", "xpected", "got", "want", "eceived", "ctual", "left:", "right:", " == ", " != "]
            .iter()
            .any(|word| message.contains(word));
    // A duration or a date is a value where it is plainly compared, but not in a test's closing `(3 ms)`.
    let compares_measures = is_compared && COMPARISONS.iter().any(|word| message.contains(word));
    let mut kept = String::new();
    let mut rest = message.trim().trim_matches('=');
    while let Some(digit) = rest.find(|c: char| c.is_ascii_digit()) {
        let start = rest[..digit].trim_end_matches(|c: char| c.is_ascii_alphabetic()).len();
        let length = rest[digit..]
            .bytes()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b".:-".contains(byte))
            .count();
        let word = rest[start..digit + length].trim_end_matches(['.', ':', '-']);
        kept += &rest[..start];
        rest = &rest[start + word.len()..];
        let is_result = compares_measures && !kept.ends_with(['(', '[']);
        let is_volatile = (is_measure(word, rest) && !is_result)
            || is_position(&kept, word, rest)
            || is_id(&kept, word, is_compared);
        kept += if is_volatile { "#" } else { word };
    }
    kept += rest;
    kept.retain(|c| c != ' ');
    hash(kept)
}

/// A time, a date, a duration, a size or a rate.
fn is_measure(word: &str, after: &str) -> bool {
    let is_unit = |unit: &str| TIME_UNITS.contains(&unit) || SIZE_UNITS.contains(&unit);
    let own_unit = &word[word.rfind(|c: char| c.is_ascii_digit()).map_or(0, |at| at + 1)..];
    let next_word = after.trim_start().split(|c: char| !c.is_alphabetic()).next().unwrap_or("");
    let is_date = word.len() >= 10 && word.as_bytes()[4] == b'-' && word.starts_with("20");
    // Debian's `1:2.39.5` is a version.
    let is_minutes = |part: &str| part.len() >= 2 && part.bytes().take(2).all(|byte| byte.is_ascii_digit());
    let is_clock =
        word.split(':').nth(1).is_some_and(|part| is_minutes(part) && part.matches('.').count() < 2)
            && !word.contains("..");
    word.starts_with(|c: char| c.is_ascii_digit())
        && (is_date || is_clock || is_unit(if own_unit.is_empty() { next_word } else { own_unit }))
}

/// A place in a file or in a run: `a.c:3:1`, `line 3`, `3 | code`, `(3/9)`, `[ 50%]`, `1)`.
fn is_position(before: &str, word: &str, after: &str) -> bool {
    let previous = before.rsplit(' ').next().unwrap_or(before);
    let is_in_file =
        previous.ends_with([':', '(', '[']) && previous.contains('.') && !previous.contains("::");
    let is_share = (after.starts_with('/')
        && after[1..].starts_with(|c: char| c.is_ascii_digit())
        && before.trim_end().ends_with(['(', '[']))
        || before.ends_with("#/");
    let is_row = before.trim_matches(['>', ' ']).is_empty()
        && (after.starts_with([')', '|']) || after.starts_with(" |") || word.contains(':'));
    let is_ordinal = before.ends_with("ok ") || before.ends_with("line ") || before.ends_with("#,");
    word.starts_with(|c: char| c.is_ascii_digit())
        && (is_in_file || is_share || is_row || is_ordinal || after.starts_with("%]"))
}

/// An address, a hash, a process, a seed or a temporary name. In a comparison, though, a long number is a value.
fn is_id(before: &str, word: &str, is_compared: bool) -> bool {
    const NAMES: &[&str] = &["pid", "id", "seed", "port", "thread", "goroutine", "localhost"];
    let name = before
        .trim_end_matches([' ', '=', ':', '(', '[', '#'])
        .rsplit([' ', '-', '_', '/'])
        .next()
        .unwrap_or("");
    let is_named = NAMES.iter().any(|known| known.eq_ignore_ascii_case(name));
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let is_hash = word.len() >= 7
        && digits < word.len()
        && word.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let is_long = digits == word.len() && digits > 7;
    // `sshd[4121]:` and Rust's `thread 'main' (4121)`.
    let is_process =
        digits > 2 && ((before.ends_with('[') && !before.contains("::")) || before.ends_with("' ("));
    let is_temporary =
        before.rsplit(' ').next().is_some_and(|path| path.contains("/tmp") || path.contains("/var/folders/"));
    word.starts_with("0x") || is_temporary || (!is_compared && (is_named || is_hash || is_long || is_process))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_ids_and_values_are_masked() {
        let (mut shape, mut masked) = (Vec::new(), Vec::new());
        write_shape("  [INFO] took 1.25s  for 10.0.0.1:80 user=ana id 3f2a-99b1", &mut shape);
        write(&shape, &mut masked);
        assert_eq!(String::from_utf8_lossy(&masked), "[INFO] took # for # user=* id #");
        assert_eq!(family(&masked), b"[INFO] took ");
    }

    #[test]
    fn a_failure_keeps_its_identity_when_it_moves_or_slows() {
        assert_eq!(identity("a.c:3:1: error: no `x` (12 ms)"), identity("a.c:14:9: error: no `x` (7 ms)"));
        assert_eq!(identity("✕ is as expected (12 ms)"), identity("✕ is as expected (7 ms)"));
        assert_ne!(identity("FAIL case_1"), identity("FAIL case_2"));
    }

    #[test]
    fn results_and_versions_are_part_of_a_line_s_identity() {
        for (earlier, later) in [
            ("assert total == 18.4", "assert total == 1840.0"),
            ("coverage: 91%", "coverage: 43%"),
            ("using numpy 1.26.4", "using numpy 2.0.0"),
            ("git 1:2.39.5", "git 1:3.39.5"),
            ("GET /a -> 200", "GET /a -> 500"),
            ("a_test.go:3: Backoff() = 5s, want 3s", "a_test.go:3: Backoff() = 9s, want 3s"),
            ("E  assert '2026-01-01' == '2026-01-03'", "E  assert '2026-01-02' == '2026-01-03'"),
            ("expected 123456789", "expected 123456780"),
        ] {
            assert_ne!(identity(earlier), identity(later), "{earlier}");
        }
        assert_eq!(
            identity("[3/9] built 0a1b2c3d at 10:00:01, pid 77"),
            identity("[4/9] built 9f8e7d6c at 11:30:00, pid 812")
        );
    }
}
