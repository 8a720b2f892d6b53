//! JSON of any size through a small buffer: large containers are stepped through, and what is in them
//! is parsed whole.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;

use super::node::Node;
use super::parse::{self, Fault, Token};
use crate::error::{Context, Error, Result};
use crate::probe::source::Source;
use crate::text::decode::Decoder;
use crate::text::units;

/// The most that is held at once: one record, or with `--jq` one document.
pub const MAX_VALUE_BYTES: usize = 256_000_000;
/// A larger container is stepped through where that is possible.
pub const SMALL_VALUE_BYTES: usize = 256 * 1024;
/// So much is looked at for what stands between two rows.
const MAX_GAP_BYTES: usize = 64;

#[derive(Debug, Clone, Serialize)]
pub struct SyntaxError {
    pub line: u64,
    pub column: u64,
    #[serde(rename = "error")]
    pub message: &'static str,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}: {}", self.line, self.column, self.message)
    }
}

/// What lies before the buffer in the whole text.
#[derive(Default)]
struct Passed {
    bytes: u64,
    lines: u64,
    /// Characters of the line that the buffer starts in.
    columns: u64,
}

pub struct Reader<'a> {
    name: &'a str,
    decoder: Decoder<'a>,
    buffer: String,
    at: usize,
    is_all: bool,
    tape: Vec<Token>,
    passed: Passed,
    /// The cause of the last error, if it was the syntax.
    pub syntax_error: Option<SyntaxError>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source) -> Result<Self> {
        let (name, decoder) = (&source.name, source.decoder()?);
        Ok(Self {
            name,
            decoder,
            buffer: String::new(),
            at: 0,
            is_all: false,
            tape: Vec::new(),
            passed: Passed::default(),
            syntax_error: None,
        })
    }

    /// The bytes read so far.
    pub fn offset(&self) -> u64 {
        self.passed.bytes + self.at as u64
    }

    /// The text ahead: at least `bytes` of it, unless it ends sooner.
    pub fn ahead(&mut self, bytes: usize) -> Result<&str> {
        while self.buffer.len() - self.at < bytes && !self.is_all {
            self.refill()?;
        }
        Ok(&self.buffer[self.at..])
    }

    /// The next byte after white space and comments; nothing at the end.
    #[inline]
    pub fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            match parse::skip_space(self.buffer.as_bytes(), self.is_all, self.at) {
                Ok(at) => {
                    self.at = at;
                    return Ok(self.buffer.as_bytes().get(at).copied());
                }
                Err(_) if self.is_all => return Err(self.fail(self.at, "a comment that never ends")),
                Err(_) => {
                    self.at = self.buffer.len() - self.buffer[self.at..].trim_ascii_start().len();
                    self.refill()?;
                }
            }
        }
    }

    /// Parses the next value, unless it turns out longer than `limit`.
    #[inline]
    pub fn small_value(&mut self, limit: usize) -> Result<Option<Node<'_>>> {
        self.peek()?;
        loop {
            let ahead = &self.buffer.as_bytes()[self.at..];
            let window = &ahead[..ahead.len().min(limit)];
            match parse::value(window, self.is_all && window.len() == ahead.len(), &mut self.tape) {
                Ok(length) => {
                    self.at += length;
                    return Ok(Some(Node::root(&self.buffer[self.at - length..self.at], &self.tape)));
                }
                Err(Fault::At(at, message)) => return Err(self.fail(self.at + at, message)),
                Err(Fault::Incomplete) if ahead.len() > limit => return Ok(None),
                Err(Fault::Incomplete) if self.is_all => return Err(self.cut_short()),
                Err(Fault::Incomplete) => self.refill()?,
            }
        }
    }

    #[inline]
    pub fn value(&mut self) -> Result<Node<'_>> {
        let name = self.name;
        self.small_value(MAX_VALUE_BYTES)?.ok_or_else(|| {
            let limit = units::bytes(MAX_VALUE_BYTES as u64);
            Error::user(format!("{name} has a value larger than the limit of {limit}"))
                .hint("point --path at the records inside it; --jq then runs on each that --where keeps")
        })
    }

    /// The text of the next value, which is no container. It is left to be read.
    pub fn peek_scalar(&mut self) -> Result<Cow<'_, str>> {
        let length = self.value()?.raw().len();
        self.at -= length;
        Ok(Node::root(&self.buffer[self.at..self.at + length], &self.tape).string())
    }

    /// Steps through the next value, which is an array or an object. `visit` gets each key, and must read its value.
    pub fn each_child(&mut self, mut visit: impl FnMut(&mut Self, Option<&str>) -> Result<()>) -> Result<()> {
        let is_object = self.peek()? == Some(b'{');
        let close = if is_object { b'}' } else { b']' };
        let mut key = String::new();
        self.at += 1;
        while self.expect_more()? != close {
            if is_object {
                self.read_key(&mut key)?;
            }
            visit(self, is_object.then_some(&key))?;
            match self.expect_more()? {
                b',' => self.at += 1,
                byte if byte == close => {}
                _ => return Err(self.fail(self.at, parse::expected_after_item(is_object))),
            }
        }
        self.at += 1;
        Ok(())
    }

    /// Whether the next value is an array or an object.
    pub fn is_at_container(&mut self) -> Result<bool> {
        Ok(matches!(self.peek()?, Some(b'[' | b'{')))
    }

    /// Checks and passes the next value, which lies `depth` containers deep.
    pub fn skip(&mut self, depth: usize) -> Result<()> {
        if depth >= parse::MAX_DEPTH || !self.is_at_container()? {
            return self.value().map(drop);
        }
        if self.small_value(SMALL_VALUE_BYTES)?.is_some() {
            return Ok(());
        }
        self.each_child(|reader, _| reader.skip(depth + 1))
    }

    /// Passes a line between rows that opens a comment and does not close it. It is more likely a log's line,
    /// such as `/*.js matched`, and a comment would swallow the rows after it.
    #[inline]
    pub fn skip_open_comment(&mut self) -> Result<Option<SyntaxError>> {
        let ahead = self.ahead(MAX_GAP_BYTES)?;
        let next = ahead.trim_ascii_start();
        if !next.starts_with("/*") || next.lines().next().is_some_and(|line| line[2..].contains("*/")) {
            return Ok(None);
        }
        self.at += ahead.len() - next.len();
        let fault = self.locate(self.at, "a comment between rows must end on its line");
        self.skip_line().map(|()| Some(fault))
    }

    /// Reads a row of JSON Lines. After a bad one the reader stands at the next line.
    pub fn row(&mut self) -> Result<Result<Node<'_>, SyntaxError>> {
        self.syntax_error = None;
        self.peek()?;
        let start = self.offset();
        let read = self.value().map(|row| row.raw().len());
        let fault = match read {
            Ok(length) => {
                // Looking ahead may move the buffer, so the row is put back first.
                self.at -= length;
                let rest = self.ahead(length + MAX_GAP_BYTES)?[length..].trim_start_matches([' ', '\t', ',']);
                if rest.is_empty() || rest.starts_with(['\n', '\r', '{', '[', '/', '`', '\x1e']) {
                    let rest = rest.len();
                    let row = self.at..self.at + length;
                    self.at = self.buffer.len() - rest;
                    return Ok(Ok(Node::root(&self.buffer[row], &self.tape)));
                }
                self.locate(self.at + length, "expected the end of the line")
            }
            Err(error) => self.syntax_error.take().ok_or(error)?,
        };
        self.at = (start - self.passed.bytes) as usize;
        let first = self.locate(self.at, "the row is cut short");
        self.skip_line()?;
        Ok(Err(if fault.line == first.line { fault } else { first }))
    }

    fn skip_line(&mut self) -> Result<()> {
        while self.ahead(1)?.bytes().next().is_some_and(|byte| byte != b'\n') {
            self.at += memchr::memchr(b'\n', &self.buffer.as_bytes()[self.at..])
                .unwrap_or(self.buffer.len() - self.at);
        }
        Ok(())
    }

    /// An error at the next byte.
    pub fn unexpected(&mut self, message: &'static str) -> Error {
        self.fail(self.at, message)
    }

    fn read_key(&mut self, key: &mut String) -> Result<()> {
        if self.expect_more()? != b'"' {
            return Err(self.unexpected(parse::EXPECTED_KEY));
        }
        self.value()?.string().as_ref().clone_into(key);
        if self.expect_more()? != b':' {
            return Err(self.unexpected(parse::EXPECTED_COLON));
        }
        self.at += 1;
        Ok(())
    }

    #[inline]
    fn expect_more(&mut self) -> Result<u8> {
        self.peek()?.ok_or_else(|| self.cut_short())
    }

    /// Doubles what lies ahead, so that parsing a long value again and again stays linear.
    fn refill(&mut self) -> Result<()> {
        let SyntaxError { line, column, .. } = self.locate(self.at, "");
        self.passed = Passed { bytes: self.offset(), lines: line - 1, columns: column - 1 };
        self.buffer.drain(..std::mem::take(&mut self.at));
        let wanted = (2 * self.buffer.len()).clamp(1, MAX_VALUE_BYTES + 1);
        loop {
            let chunk = self.decoder.next_chunk().context(|| format!("cannot read {}", self.name))?;
            self.is_all = chunk.is_empty();
            self.buffer += chunk;
            if self.is_all || self.buffer.len() >= wanted {
                return Ok(());
            }
        }
    }

    fn locate(&self, at: usize, message: &'static str) -> SyntaxError {
        let before = &self.buffer[..self.buffer.floor_char_boundary(at)];
        let line = self.passed.lines + memchr::memchr_iter(b'\n', before.as_bytes()).count() as u64 + 1;
        let column = match memchr::memrchr(b'\n', before.as_bytes()) {
            Some(end) => before[end..].chars().count() as u64,
            None => self.passed.columns + before.chars().count() as u64 + 1,
        };
        SyntaxError { line, column, message }
    }

    fn cut_short(&mut self) -> Error {
        self.fail(self.buffer.trim_end().len(), "the text ends before the value does")
    }

    #[cold]
    fn fail(&mut self, at: usize, message: &'static str) -> Error {
        let fault = self.locate(at, message);
        let error = Error::user(format!("{} is not valid JSON: {fault}", self.name));
        let line = fault.line;
        self.syntax_error = Some(fault);
        error.hint(hint_to_see(line))
    }
}

/// How to look at the line of a fault.
pub fn hint_to_see(line: u64) -> String {
    format!("see it with `pctx log SRC --lines {}-{}`", line.saturating_sub(2).max(1), line + 1)
}
