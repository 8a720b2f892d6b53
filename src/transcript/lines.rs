//! The lines of a file that is still growing, from where an earlier read stopped, in bounded memory.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::text::decode::{self, Decoder};

/// Real lines reach a few megabytes, when they hold images.
pub const MAX_LINE_BYTES: usize = 32 << 20;
const BUFFER_BYTES: usize = 128 << 10;
/// Enough of a line's end to hold an id or a time stamp.
const TAIL_BYTES: usize = 128;

/// The end of a line, with a checksum of the bytes before it that tells whether the file is still the same.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Place {
    pub offset: u64,
    tail_bytes: u8,
    tail_crc: u32,
}

pub enum Line<'a> {
    /// Without the space around it.
    Whole(Cow<'a, str>),
    TooLong,
    /// The last line, with no line feed and no complete JSON value yet.
    Unfinished,
}

enum Input {
    Plain(BufReader<File>),
    /// Compressed or in another encoding. Offsets count decoded bytes.
    Decoded(Box<Decoder<'static>>),
}

pub struct Lines {
    input: Input,
    offset: u64,
    /// A line that did not lie whole in the input's buffer.
    joined: Vec<u8>,
    /// The bytes of the input's buffer that the last line still borrows.
    lent: usize,
}

impl Lines {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let mut start = Vec::new();
        file.by_ref().take(2).read_to_end(&mut start)?;
        file.rewind()?;
        let input = match start[..] {
            [] | [b'{'] | [b'{', 1..=u8::MAX] => Input::Plain(BufReader::with_capacity(BUFFER_BYTES, file)),
            _ => Input::Decoded(Box::new(Decoder::new(file)?)),
        };
        Ok(Self { input, offset: 0, joined: Vec::new(), lent: 0 })
    }

    /// The lines after `place`, or `None` if the file no longer holds what it did there.
    pub fn resume(path: &Path, place: Place) -> io::Result<Option<Self>> {
        let mut lines = Self::open(path)?;
        lines.skip_to(place.offset.saturating_sub(place.tail_bytes.into()))?;
        let mut tail = Vec::new();
        lines.offset += lines.input.reader().take(place.tail_bytes.into()).read_to_end(&mut tail)? as u64;
        Ok((lines.offset == place.offset && crc32fast::hash(&tail) == place.tail_crc).then_some(lines))
    }

    /// Moves forward, and tells whether `offset` was reached.
    pub fn skip_to(&mut self, offset: u64) -> io::Result<bool> {
        let Some(distance) = offset.checked_sub(self.offset) else { return Ok(false) };
        self.input.reader().consume(std::mem::take(&mut self.lent));
        self.offset = match &mut self.input {
            Input::Plain(file) => file.seek(SeekFrom::Start(offset))?,
            Input::Decoded(text) => self.offset + io::copy(&mut text.take(distance), &mut io::sink())?,
        };
        Ok(self.offset == offset)
    }

    /// The next line and its end.
    pub fn next(&mut self) -> io::Result<Option<(Line<'_>, Place)>> {
        let reader = self.input.reader();
        reader.consume(std::mem::take(&mut self.lent));
        let (line, length) = match memchr::memchr(b'\n', reader.fill_buf()?) {
            Some(feed) => {
                self.lent = feed + 1;
                (&reader.fill_buf()?[..self.lent], self.lent as u64)
            }
            None => {
                let length = join_line(reader, &mut self.joined)?;
                (&self.joined[..], length)
            }
        };
        if length == 0 {
            return Ok(None);
        }
        self.offset += length;
        let tail = &line[line.len().saturating_sub(TAIL_BYTES)..];
        let end =
            Place { offset: self.offset, tail_bytes: tail.len() as u8, tail_crc: crc32fast::hash(tail) };
        let is_ended = line.ends_with(b"\n");
        if length > MAX_LINE_BYTES as u64 {
            return Ok(Some((if is_ended { Line::TooLong } else { Line::Unfinished }, end)));
        }
        let text = decode::lossy(line.trim_ascii());
        let is_whole =
            is_ended || text.is_empty() || serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
        Ok(Some((if is_whole { Line::Whole(text) } else { Line::Unfinished }, end)))
    }
}

/// Reads through the next line feed, and tells how far that was. Of a line past the limit, only the end is kept.
fn join_line(reader: &mut dyn BufRead, line: &mut Vec<u8>) -> io::Result<u64> {
    line.clear();
    let mut length = 0;
    loop {
        let buffer = reader.fill_buf()?;
        let feed = memchr::memchr(b'\n', buffer);
        let used = feed.map_or(buffer.len(), |at| at + 1);
        if line.len() + used > MAX_LINE_BYTES {
            line.clear();
        }
        line.extend_from_slice(&buffer[..used]);
        reader.consume(used);
        length += used as u64;
        if feed.is_some() || used == 0 {
            return Ok(length);
        }
    }
}

impl Input {
    fn reader(&mut self) -> &mut dyn BufRead {
        match self {
            Self::Plain(file) => file,
            Self::Decoded(text) => text,
        }
    }
}
