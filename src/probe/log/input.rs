//! A log as numbered lines, clean and scrubbed.

use std::borrow::Cow;

use super::line::without_origin;
use super::relay::relay_here;
use super::stamp;
use crate::error::{Context, Result};
use crate::probe::source::Source;
use crate::text::lines::{Piece, Scrubbed};
use crate::text::scrub::Scrubber;
use crate::text::{failure, terminal};

/// From this size, threads pay for their start.
const LARGE_BYTES: u64 = 1 << 20;

/// So much of a log's start tells its layout.
const HEAD_BYTES: usize = 32 * 1024;

/// Anything that can be read as a log from its start.
pub trait Log {
    /// Hands over each line with its number, and returns how many there were. A line of megabytes
    /// comes in several pieces with one number.
    fn each_raw_line(&self, each: &mut dyn FnMut(u64, &str)) -> Result<u64>;

    /// Its start. It is not scrubbed, so it may be judged but never shown.
    fn head(&self) -> Result<String>;

    fn scrubber(&self) -> &Scrubber;

    /// Whether a further pass would take noticeably long.
    fn is_large(&self) -> bool {
        false
    }

    /// As [`Self::each_raw_line`], without what CI services add: their stamps, and colours spelled as `^[[31m`.
    fn each_line(&self, each: &mut dyn FnMut(u64, &str)) -> Result<u64> {
        self.each_raw_line(&mut without_ci_marks(self.scrubber(), each))
    }
}

fn without_ci_marks(scrubber: &Scrubber, each: &mut dyn FnMut(u64, &str)) -> impl FnMut(u64, &str) {
    |number, text| match failure::legible(&text[stamp::runner_length(text)..]) {
        Cow::Borrowed(text) => each(number, text),
        // The codes may have stood between a secret and its name.
        Cow::Owned(text) => each(number, &scrubber.text(&text)),
    }
}

/// Each line once and as it is; of a line of megabytes, its start.
pub fn each_whole_line(log: &dyn Log, mut each: impl FnMut(u64, &str)) -> Result<u64> {
    let mut last = 0;
    log.each_raw_line(&mut |number, text| {
        if number != last {
            last = number;
            each(number, text);
        }
    })
}

/// Each line once, as its tool printed it: without a leading time or a container's name.
pub fn each_message(log: &dyn Log, mut each: impl FnMut(u64, &str)) -> Result<u64> {
    let mut last = 0;
    log.each_line(&mut |number, text| {
        if number != last {
            last = number;
            each(number, without_origin(&text[stamp::length(text)..]).trim_end());
        }
    })
}

fn head_of(text: &str) -> String {
    terminal::clean(&text[..text.floor_char_boundary(HEAD_BYTES)]).into_owned()
}

/// A log in memory.
pub struct Text<'a>(pub &'a str, pub &'a Scrubber);

impl Log for Text<'_> {
    fn head(&self) -> Result<String> {
        Ok(head_of(self.0))
    }

    fn scrubber(&self) -> &Scrubber {
        self.1
    }

    fn each_raw_line(&self, each: &mut dyn FnMut(u64, &str)) -> Result<u64> {
        let mut lines = 0;
        Scrubbed::new(self.1).read_text(self.0, numbering(&mut lines, each));
        Ok(lines)
    }
}

/// A file, a spool or captured input.
pub struct Stored<'a>(pub &'a Source, pub &'a Scrubber);

impl Log for Stored<'_> {
    fn head(&self) -> Result<String> {
        // Reading it all reports whatever stopped this.
        Ok(head_of(self.0.decoder()?.next_chunk().unwrap_or_default()))
    }

    fn scrubber(&self) -> &Scrubber {
        self.1
    }

    fn is_large(&self) -> bool {
        self.0.stored_bytes() >= LARGE_BYTES
    }

    fn each_raw_line(&self, each: &mut dyn FnMut(u64, &str)) -> Result<u64> {
        self.alongside(|each| self.read(each), each)
    }

    fn each_line(&self, each: &mut dyn FnMut(u64, &str)) -> Result<u64> {
        self.alongside(|each| self.read(&mut without_ci_marks(self.1, each)), each)
    }
}

impl Stored<'_> {
    /// For a large log, `read` runs on another thread while `each` works.
    fn alongside(
        &self,
        read: impl FnOnce(&mut dyn FnMut(u64, &str)) -> Result<u64> + Send,
        each: &mut dyn FnMut(u64, &str),
    ) -> Result<u64> {
        if !self.is_large() {
            return read(each);
        }
        relay_here(
            |pass_on| read(&mut |number, text| pass_on(number, text, ())),
            |number, text, ()| each(number, text),
        )
    }

    fn read(&self, each: &mut dyn FnMut(u64, &str)) -> Result<u64> {
        let mut lines = 0;
        let read = Scrubbed::new(self.1).read(&mut self.0.decoder()?, numbering(&mut lines, each));
        read.context(|| format!("cannot read {} past line {lines}", self.0.name))?;
        Ok(lines)
    }
}

fn numbering(lines: &mut u64, each: &mut dyn FnMut(u64, &str)) -> impl FnMut(Piece<'_>) {
    |piece| {
        each(*lines + 1, &piece.text);
        *lines += u64::from(piece.ends_line);
    }
}
