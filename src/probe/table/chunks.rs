//! Text in pieces that end between records, each with the number of its first line.

use super::delimited::count_lines;
use crate::error::{Context, Error, Result};
use crate::text::decode::Decoder;
use crate::text::units;

/// Small enough to stay in a core's cache, and to be a fair sample of a file.
const CHUNK_BYTES: usize = 512 * 1024;
const MAX_RECORD_BYTES: usize = 64_000_000;

#[derive(Debug, Default)]
pub struct Chunk {
    pub text: String,
    pub first_line: u64,
    pub is_last: bool,
}

pub struct Chunks<'a, F> {
    decoder: Decoder<'a>,
    /// The length of the whole records at the start of a text.
    whole_records: F,
    /// What was read past the last cut; `None` after the end or an error.
    carried: Option<String>,
    line: u64,
}

impl<'a, F: Fn(&str) -> usize> Chunks<'a, F> {
    pub fn new(decoder: Decoder<'a>, whole_records: F) -> Self {
        Self { decoder, whole_records, carried: Some(String::new()), line: 1 }
    }

    /// What the decoder has undone so far.
    pub fn detected(&self) -> Vec<&'static str> {
        self.decoder.detected()
    }

    fn read(&mut self, mut text: String) -> Result<Chunk> {
        let (first_line, mut wanted) = (self.line, CHUNK_BYTES);
        text.reserve(CHUNK_BYTES + CHUNK_BYTES / 4);
        loop {
            while text.len() < wanted {
                match self.decoder.next_chunk().context(|| "reading failed")? {
                    "" => return Ok(Chunk { text, first_line, is_last: true }),
                    more => text.push_str(more),
                }
            }
            match (self.whole_records)(&text) {
                0 if text.len() > MAX_RECORD_BYTES => {
                    let limit = units::bytes(MAX_RECORD_BYTES as u64);
                    return Err(Error::user(format!(
                        "the row at line {first_line} is longer than the limit of {limit}"
                    ))
                    .hint("a quote on that line may never be closed"));
                }
                0 => wanted = text.len() * 2,
                whole => {
                    self.carried = Some(text.split_off(whole));
                    self.line += count_lines(&text);
                    return Ok(Chunk { text, first_line, is_last: false });
                }
            }
        }
    }
}

impl<F: Fn(&str) -> usize> Iterator for Chunks<'_, F> {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        self.carried.take().map(|carried| self.read(carried))
    }
}

/// The length of the whole lines at the start of `text`.
pub fn whole_lines(text: &str) -> usize {
    text.rfind('\n').or_else(|| text.rfind('\r')).map_or(0, |end| end + 1)
}
