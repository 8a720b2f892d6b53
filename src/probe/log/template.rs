//! What stays the same when a message is printed again with other numbers and ids.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;

/// Lines that agree this far are the same message.
const MAX_BYTES: usize = 1000;

pub fn hash(of: impl Hash) -> u64 {
    FixedState::default().hash_one(of)
}

/// Writes `message` to `shape` with `#` for each word that holds a digit, `0` aside. Lines of one shape
/// say the same about failure.
pub fn write_shape(message: &str, shape: &mut Vec<u8>) {
    shape.clear();
    let mut rest = &message.as_bytes()[..message.floor_char_boundary(MAX_BYTES)];
    while let Some(digit) = first_digit(rest) {
        let start = digit - rest[..digit].iter().rev().take_while(|byte| byte.is_ascii_alphabetic()).count();
        let end = digit + rest[digit..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        shape.extend_from_slice(&rest[..start]);
        shape.push(if rest[start..end] == *b"0" { b'0' } else { b'#' });
        rest = &rest[end..];
    }
    shape.extend_from_slice(rest);
}

/// Whole stretches are tested without an early exit, which the compiler can do many bytes at once.
fn first_digit(bytes: &[u8]) -> Option<usize> {
    let has_none =
        |stretch: &&[u8; 16]| !stretch.iter().fold(false, |found, byte| found | byte.is_ascii_digit());
    let skipped = bytes.as_chunks().0.iter().take_while(has_none).count() * 16;
    bytes[skipped..].iter().position(u8::is_ascii_digit).map(|at| skipped + at)
}

/// The template of a shape: one `#` for a whole address or time, `*` for each `key=value`'s value, single spaces.
pub fn write(shape: &[u8], template: &mut Vec<u8>) {
    template.clear();
    let mut rest = shape;
    while let Some((&byte, after)) = rest.split_first() {
        rest = after;
        match (byte, &template[..]) {
            (b'#' | b'0', [.., b'#', b'.' | b'-' | b':' | b',']) => drop(template.pop()),
            (b'#' | b'0', _) => template.push(b'#'),
            (b'=', [.., key])
                if key.is_ascii_alphabetic() && after.first().is_some_and(u8::is_ascii_alphabetic) =>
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

/// Tells one failure from another between two runs. Unlike a template it keeps small numbers, as in
/// `case_2`, and drops only what changes by itself: times, positions, addresses and counters.
pub fn identity(message: &str) -> u64 {
    let mut kept = String::new();
    let mut rest = message.trim();
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (before, from) = rest.split_at(start);
        let (number, after) = from.split_at(
            from.bytes().take_while(|byte| byte.is_ascii_hexdigit() || b".x".contains(byte)).count(),
        );
        let unit = after.trim_start().split(|c: char| !c.is_alphabetic()).next().unwrap_or("");
        let is_volatile = number.len() > 4
            || number.trim_end_matches('.').contains('.')
            || before.ends_with([':', '(', ',', '/'])
            || before.ends_with("line ")
            || after.starts_with(['%', '/', ':', ','])
            || (kept.is_empty() && before.is_empty())
            || matches!(unit, "s" | "ms" | "µs" | "us" | "ns" | "sec" | "seconds");
        kept.extend([before, if is_volatile { "#" } else { number }]);
        rest = after;
    }
    kept.push_str(rest);
    kept.retain(|c| c != ' ');
    hash(kept)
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
        assert_ne!(identity("FAIL case_1"), identity("FAIL case_2"));
    }
}
