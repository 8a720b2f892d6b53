//! One JSON value, checked and indexed in place. Comments, trailing commas and Python's `NaN` are accepted.
//!
//! It is written here because no crate streams such JSON, keeps numbers exact and says where a fault
//! lies at the speed of a plain scan. Its steps are inlined only when optimised: otherwise their frames
//! would not fit the stack at full depth.

/// Deeper nesting is refused, so that walking a value may recurse.
pub const MAX_DEPTH: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Null,
    Bool,
    Number,
    /// `NaN`, `Infinity` or `-Infinity`.
    NotFinite,
    String,
    /// A string with a backslash or a tab in it.
    EscapedString,
    Array,
    Object,
}

/// A value's place in the text. Its children, for an object keys and values in turn, follow it on the tape.
#[derive(Debug, Clone, Copy)]
pub struct Token {
    pub kind: TokenKind,
    pub start: u32,
    pub end: u32,
    /// The token after its last descendant.
    pub next: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// More text might complete the value.
    Incomplete,
    At(usize, &'static str),
}

/// Fills `tape` with the value at the very start of `text`, and returns its length.
pub fn value(text: &[u8], is_all: bool, tape: &mut Vec<Token>) -> Result<usize, Fault> {
    tape.clear();
    Parser { text, is_all, tape }.value(0, 0)
}

/// Where the next thing after white space and comments starts; the end of `text` if there is none.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn skip_space(text: &[u8], is_all: bool, at: usize) -> Result<usize, Fault> {
    const STARTS: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], b'!');
        while byte <= b'~' {
            table[byte as usize] = byte != b'/' && byte != b'`';
            byte += 1;
        }
        table
    };
    let starts = |byte: &u8| STARTS[usize::from(*byte)];
    match text.get(at) {
        Some(byte) if starts(byte) => Ok(at),
        Some(b' ') if text.get(at + 1).is_some_and(starts) => Ok(at + 1),
        _ => skip_space_slowly(text, is_all, at),
    }
}

fn skip_space_slowly(text: &[u8], is_all: bool, mut at: usize) -> Result<usize, Fault> {
    loop {
        at += match &text[at..] {
            [b' ', b' ', b' ', b' ', ..] => 4,
            // The last is the record separator of JSON text sequences.
            [b' ' | b'\n' | b'\r' | b'\t' | 0x1e, ..] => 1,
            [0xef, 0xbb, 0xbf, ..] => 3,
            // A reply copied from a chat keeps its code fence.
            [b'/', b'/', rest @ ..] | [b'`', b'`', rest @ ..] => {
                2 + memchr::memchr2(b'\n', b'\r', rest)
                    .or(is_all.then_some(rest.len()))
                    .ok_or(Fault::Incomplete)?
            }
            [b'/', b'*', rest @ ..] => 4 + memchr::memmem::find(rest, b"*/").ok_or(Fault::Incomplete)?,
            [] | [b'/' | b'`'] if !is_all => return Err(Fault::Incomplete),
            _ => return Ok(at),
        };
    }
}

struct Parser<'a> {
    text: &'a [u8],
    is_all: bool,
    tape: &'a mut Vec<Token>,
}

impl Parser<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn value(&mut self, at: usize, depth: usize) -> Result<usize, Fault> {
        let (kind, end) = match *self.text.get(at).ok_or(Fault::Incomplete)? {
            b'"' => self.string(at)?,
            b'-' | b'0'..=b'9' => self.number(at)?,
            b'{' | b'[' => return self.container(at, depth),
            _ => self.word(at)?,
        };
        self.push(kind, at, end);
        Ok(end)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push(&mut self, kind: TokenKind, start: usize, end: usize) {
        self.tape.push(Token {
            kind,
            start: start as u32,
            end: end as u32,
            next: self.tape.len() as u32 + 1,
        });
    }

    /// The next byte that matters, and where it is.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&self, at: usize) -> Result<(u8, usize), Fault> {
        let at = skip_space(self.text, self.is_all, at)?;
        Ok((*self.text.get(at).ok_or(Fault::Incomplete)?, at))
    }

    /// As [`Self::next`], and quicker if it is the `likely` byte with no space before it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_likely(&self, likely: u8, at: usize) -> Result<(u8, usize), Fault> {
        if self.text.get(at) == Some(&likely) { Ok((likely, at)) } else { self.next(at) }
    }

    fn container(&mut self, start: usize, depth: usize) -> Result<usize, Fault> {
        if depth >= MAX_DEPTH {
            return Err(Fault::At(start, "nesting deeper than the limit of 512"));
        }
        let is_object = self.text[start] == b'{';
        let close = if is_object { b'}' } else { b']' };
        let index = self.tape.len();
        self.push(if is_object { TokenKind::Object } else { TokenKind::Array }, start, start);
        let (mut byte, mut at) = self.next(start + 1)?;
        while byte != close {
            if is_object {
                at = self.key(at)?;
            }
            at = self.value(at, depth + 1)?;
            (byte, at) = match self.next_likely(b',', at)? {
                (b',', comma) => self.next_likely(b'"', comma + 1)?,
                (byte, at) if byte == close => (byte, at),
                (_, at) => return Err(Fault::At(at, expected_after_item(is_object))),
            };
        }
        (self.tape[index].end, self.tape[index].next) = (at as u32 + 1, self.tape.len() as u32);
        Ok(at + 1)
    }

    /// Reads a key and its colon, and returns where its value starts.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn key(&mut self, at: usize) -> Result<usize, Fault> {
        if self.text[at] != b'"' {
            return Err(Fault::At(at, EXPECTED_KEY));
        }
        let (kind, end) = self.string(at)?;
        self.push(kind, at, end);
        match self.next_likely(b':', end)? {
            (b':', colon) => skip_space(self.text, self.is_all, colon + 1),
            (_, at) => Err(Fault::At(at, EXPECTED_COLON)),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn string(&self, start: usize) -> Result<(TokenKind, usize), Fault> {
        let (mut kind, mut at) = (TokenKind::String, start + 1);
        loop {
            at += plain_length(&self.text[at..]);
            if self.text.get(at) == Some(&b'"') {
                return Ok((kind, at + 1));
            }
            at += match &self.text[at..] {
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [b'\\', b'u', a, b, c, d, ..]
                    if [a, b, c, d].iter().all(|digit| digit.is_ascii_hexdigit()) =>
                {
                    6
                }
                [b'\t', ..] => 1,
                [] | [b'\\'] => return Err(Fault::Incomplete),
                [b'\\', b'u', rest @ ..] if rest.len() < 4 => return Err(Fault::Incomplete),
                [b'\\', ..] => return Err(Fault::At(at, "an unknown escape; a backslash is written \\\\")),
                _ => return Err(Fault::At(at, "a line end or a control character inside a string")),
            };
            kind = TokenKind::EscapedString;
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn number(&self, start: usize) -> Result<(TokenKind, usize), Fault> {
        let digits = |from: usize| match self.text[from..].iter().position(|byte| !byte.is_ascii_digit()) {
            Some(0) => Err(Fault::At(from, "expected a digit")),
            Some(count) => Ok(from + count),
            None if self.is_all && from < self.text.len() => Ok(self.text.len()),
            None => Err(Fault::Incomplete),
        };
        let first = start + usize::from(self.text[start] == b'-');
        if self.text.get(first) == Some(&b'I') {
            return self.word(first);
        }
        let mut end = digits(first)?;
        if self.text[first] == b'0' && end > first + 1 {
            return Err(Fault::At(first, "a number with a leading zero"));
        }
        if self.text.get(end) == Some(&b'.') {
            end = digits(end + 1)?;
        }
        if matches!(self.text.get(end), Some(b'e' | b'E')) {
            end = digits(end + 1 + usize::from(matches!(self.text.get(end + 1), Some(b'+' | b'-'))))?;
        }
        Ok((TokenKind::Number, end))
    }

    fn word(&self, at: usize) -> Result<(TokenKind, usize), Fault> {
        let (kind, word): (TokenKind, &[u8]) = match self.text[at] {
            b'n' => (TokenKind::Null, b"null"),
            b't' => (TokenKind::Bool, b"true"),
            b'f' => (TokenKind::Bool, b"false"),
            b'N' => (TokenKind::NotFinite, b"NaN"),
            _ => (TokenKind::NotFinite, b"Infinity"),
        };
        match &self.text[at..] {
            rest if rest.starts_with(word) => Ok((kind, at + word.len())),
            rest if word.starts_with(rest) => Err(Fault::Incomplete),
            _ => Err(Fault::At(at, "expected a value")),
        }
    }
}

pub const EXPECTED_KEY: &str = "expected a key in double quotes";
pub const EXPECTED_COLON: &str = "expected `:` after the key";

pub fn expected_after_item(is_object: bool) -> &'static str {
    if is_object { "expected `,` or `}`" } else { "expected `,` or `]`" }
}

/// The bytes before the first quote, backslash or control character, looked at eight at a time.
#[cfg_attr(not(debug_assertions), inline(always))]
fn plain_length(text: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
    let mut length = 0;
    while let Some(chunk) = text[length..].first_chunk::<8>() {
        let word = u64::from_le_bytes(*chunk);
        // Flipping this bit swaps the quote with the space, which puts it next to the control characters.
        let stops = below(word ^ (ONES * 2), 0x21) | below(word ^ (ONES * u64::from(b'\\')), 1);
        if stops != 0 {
            return length + stops.trailing_zeros() as usize / 8;
        }
        length += 8;
    }
    length + text[length..].iter().take_while(|byte| **byte >= 0x20 && !b"\"\\".contains(byte)).count()
}
