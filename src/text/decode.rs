//! Bytes as people save them, to valid UTF-8: gzip, zstd, byte-order marks, UTF-16, UTF-32 and legacy
//! code pages. Line ends are left as they are.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, Cursor, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::error::{Context, Error, Result};
use crate::text::units;

const CHUNK_BYTES: usize = 64 * 1024;
/// With fewer foreign bytes than this, a guess at the code page is worse than the commonest one.
const MIN_BYTES_TO_GUESS: usize = 16;

pub type Stream<'a> = Box<dyn Read + Send + 'a>;

/// The whole text of a file that holds at most `max_bytes` once decoded.
pub fn read_file(path: &Path, max_bytes: u64) -> Result<String> {
    let action = || format!("cannot read {}", path.display());
    Decoder::new(File::open(path).context(action)?).context(action)?.read_all(max_bytes).context(action)
}

/// As [`read_file`], or standard input for `-`.
pub fn read_file_or_input(path: &Path, max_bytes: u64) -> Result<String> {
    if path != Path::new("-") {
        return read_file(path, max_bytes);
    }
    let action = || "cannot read standard input";
    Decoder::new(io::stdin()).context(action)?.read_all(max_bytes).context(action)
}

/// Unpacks `input` if it is gzip or zstd, and names which.
pub fn decompress<'a>(mut input: impl Read + Send + 'a) -> io::Result<(Stream<'a>, Option<&'static str>)> {
    let mut magic = Vec::new();
    input.by_ref().take(4).read_to_end(&mut magic)?;
    let input = Cursor::new(magic.clone()).chain(input);
    Ok(match magic[..] {
        [0x1f, 0x8b, 8, _] => (Box::new(flate2::read::MultiGzDecoder::new(input)), Some("gzip")),
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            (Box::new(zstd::Decoder::new(input)?), Some("zstd"))
        }
        _ => (Box::new(input), None),
    })
}

enum Charset {
    /// A byte that is not UTF-8 is read as Windows-1252, so that one of them never costs a line.
    Utf8,
    Utf32 {
        big_endian: bool,
    },
    Other(encoding_rs::Decoder),
}

/// A stream of valid UTF-8, whatever went in. Each buffer it hands out ends between characters.
pub struct Decoder<'a> {
    input: Stream<'a>,
    compression: Option<&'static str>,
    charset: Charset,
    raw: Vec<u8>,
    text: String,
    position: usize,
    at_end: bool,
    is_binary: bool,
    seen_non_ascii: bool,
    stray_bytes: u64,
}

impl<'a> Decoder<'a> {
    pub fn new(input: impl Read + Send + 'a) -> io::Result<Self> {
        let (mut input, compression) = decompress(input)?;
        let mut raw = Vec::new();
        input.by_ref().take(1024).read_to_end(&mut raw)?;
        let (charset, mark) = sniff(&raw);
        raw.drain(..mark);
        let controls = raw.iter().filter(|byte| matches!(byte, 0..=6 | 14..=26)).count();
        let is_binary = matches!(charset, Charset::Utf8) && raw.contains(&0) && controls * 16 > raw.len();
        Ok(Self {
            input,
            compression,
            charset,
            raw,
            text: String::new(),
            position: 0,
            at_end: false,
            is_binary,
            seen_non_ascii: false,
            stray_bytes: 0,
        })
    }

    /// Reads the text in `encoding`, if one is given, whatever it looks like.
    pub fn in_encoding(mut self, encoding: Option<&'static Encoding>) -> Self {
        if let Some(encoding) = encoding {
            self.charset = Charset::Other(encoding.new_decoder_without_bom_handling());
        }
        self
    }

    /// Whether the input starts like no text at all.
    pub fn is_binary(&self) -> bool {
        self.is_binary
    }

    /// What was undone so far, for an answer to state: `gzip`, `UTF-16LE`. Empty for plain UTF-8.
    pub fn detected(&self) -> Vec<&'static str> {
        let charset = match &self.charset {
            Charset::Utf8 => (self.stray_bytes > 0).then_some(WINDOWS_1252.name()),
            Charset::Utf32 { .. } => Some("UTF-32"),
            Charset::Other(decoder) => Some(decoder.encoding().name()),
        };
        self.compression.into_iter().chain(charset).collect()
    }

    /// The next piece of text; empty at the end.
    pub fn next_chunk(&mut self) -> io::Result<&str> {
        self.fill_buf()?;
        let start = self.text.ceil_char_boundary(std::mem::replace(&mut self.position, self.text.len()));
        Ok(&self.text[start..])
    }

    pub fn read_all(&mut self, max_bytes: u64) -> Result<String> {
        let mut all = String::new();
        loop {
            let chunk = self.next_chunk().context(|| "reading failed")?;
            if chunk.is_empty() {
                return Ok(all);
            }
            all.push_str(chunk);
            if all.len() as u64 > max_bytes {
                return Err(Error::user(format!(
                    "it is larger than the limit of {}",
                    units::bytes(max_bytes)
                ))
                .hint("split it, or look into it with `pctx log`"));
            }
        }
    }

    fn refill(&mut self) -> io::Result<()> {
        self.text.clear();
        self.position = 0;
        while self.text.is_empty() && !self.at_end {
            self.raw.reserve(CHUNK_BYTES);
            let read = self.input.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut self.raw)?;
            self.at_end = read < CHUNK_BYTES;
            self.guess_code_page();
            let used = match &mut self.charset {
                Charset::Utf8 => decode_utf8(&self.raw, self.at_end, &mut self.text, &mut self.stray_bytes),
                Charset::Utf32 { big_endian } => decode_utf32(&self.raw, *big_endian, &mut self.text),
                Charset::Other(decoder) => {
                    self.text.reserve(self.raw.len() * 3 + 16);
                    decoder.decode_to_string(&self.raw, &mut self.text, self.at_end).1
                }
            };
            self.raw.drain(..used);
        }
        Ok(())
    }

    /// Leaves UTF-8 for a non-Latin code page if the first bytes outside ASCII clearly belong to one.
    fn guess_code_page(&mut self) {
        if self.seen_non_ascii || !matches!(self.charset, Charset::Utf8) || self.raw.is_ascii() {
            return;
        }
        self.seen_non_ascii = true;
        let foreign = self.raw.iter().filter(|byte| !byte.is_ascii()).count();
        let invalid: usize = self.raw.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
        if self.is_binary || foreign < MIN_BYTES_TO_GUESS || invalid * 3 < foreign {
            return;
        }
        let mut detector = chardetng::EncodingDetector::new();
        detector.feed(&self.raw, self.at_end);
        let guess = detector.guess(None, false);
        // Latin code pages put their accents between ASCII letters; the other scripts come in runs.
        let in_runs = self.raw.windows(2).filter(|pair| !pair[0].is_ascii() && !pair[1].is_ascii()).count();
        if guess != WINDOWS_1252 && in_runs * 3 > foreign {
            self.charset = Charset::Other(guess.new_decoder_without_bom_handling());
        }
    }
}

impl BufRead for Decoder<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.position == self.text.len() {
            self.refill()?;
        }
        Ok(&self.text.as_bytes()[self.position..])
    }

    fn consume(&mut self, amount: usize) {
        self.position += amount;
    }
}

impl Read for Decoder<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.fill_buf()?.read(buffer)?;
        self.consume(read);
        Ok(read)
    }
}

/// The charset that `head` starts, and the length of its byte-order mark.
fn sniff(head: &[u8]) -> (Charset, usize) {
    let other = |encoding: &'static Encoding| Charset::Other(encoding.new_decoder_without_bom_handling());
    // Without a mark, mostly Latin UTF-16 shows as a zero in every other byte.
    let zeros = |offset: usize| head.iter().skip(offset).step_by(2).filter(|byte| **byte == 0).count();
    let is_high_byte =
        |offset: usize| zeros(offset) * 4 > head.len() && zeros(1 - offset) * 16 < zeros(offset);
    // No encoding library reads UTF-32, or finds UTF-16 that has no mark.
    match head {
        [0xff, 0xfe, 0, 0, ..] => (Charset::Utf32 { big_endian: false }, 4),
        [0, 0, 0xfe, 0xff, ..] => (Charset::Utf32 { big_endian: true }, 4),
        _ if let Some((encoding, mark)) = Encoding::for_bom(head) => {
            (if encoding == UTF_8 { Charset::Utf8 } else { other(encoding) }, mark)
        }
        [9..0x80, 0, 0, 0, 9..0x80, 0, 0, 0, ..] => (Charset::Utf32 { big_endian: false }, 0),
        [0, 0, 0, 9..0x80, 0, 0, 0, 9..0x80, ..] => (Charset::Utf32 { big_endian: true }, 0),
        _ if is_high_byte(1) => (other(UTF_16LE), 0),
        _ if is_high_byte(0) => (other(UTF_16BE), 0),
        _ => (Charset::Utf8, 0),
    }
}

/// A whole piece of text that should be UTF-8.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|_| {
        let mut text = String::new();
        decode_utf8(bytes, true, &mut text, &mut 0);
        Cow::Owned(text)
    })
}

/// Appends `raw` to `text` and returns the bytes used, which leave out a character that is still arriving.
fn decode_utf8(raw: &[u8], at_end: bool, text: &mut String, stray_bytes: &mut u64) -> usize {
    let mut rest = raw;
    while !rest.is_empty() {
        let error = match simdutf8::compat::from_utf8(rest) {
            Ok(valid) => {
                text.push_str(valid);
                break;
            }
            Err(error) => error,
        };
        let (valid, after) = rest.split_at(error.valid_up_to());
        text.push_str(std::str::from_utf8(valid).unwrap_or_default());
        if error.error_len().is_none() && !at_end {
            return raw.len() - after.len();
        }
        text.push_str(&WINDOWS_1252.decode_without_bom_handling(&after[..1]).0);
        *stray_bytes += 1;
        rest = &after[1..];
    }
    raw.len()
}

fn decode_utf32(raw: &[u8], big_endian: bool, text: &mut String) -> usize {
    let (units, _) = raw.as_chunks::<4>();
    let number = if big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    text.extend(
        units.iter().map(|unit| char::from_u32(number(*unit)).unwrap_or(char::REPLACEMENT_CHARACTER)),
    );
    units.len() * 4
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn decode(bytes: &[u8]) -> String {
        Decoder::new(bytes).unwrap().read_all(u64::MAX).unwrap()
    }

    #[test]
    fn every_common_saving_reads_the_same() {
        let text = "name,city\r\nZoë,서울 😀\r\n".repeat(9000);
        let marked = format!("\u{feff}{text}");
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(marked.as_bytes()).unwrap();
        let savings: [Vec<u8>; 7] = [
            marked.clone().into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
            gzip.finish().unwrap(),
            zstd::encode_all(text.as_bytes(), 1).unwrap(),
        ];
        for (index, saving) in savings.iter().enumerate() {
            assert!(decode(saving) == text, "saving {index}");
        }
    }

    #[test]
    fn a_legacy_byte_costs_neither_its_line_nor_the_utf8_around_it() {
        assert_eq!(decode(b"caf\xe9 \xed\x95\x9c\n\xed"), "café 한\ní");
    }

    #[test]
    fn korean_and_cyrillic_code_pages_are_recognised() {
        for (text, encoding) in [
            ("오류: 파일을 찾을 수 없습니다. 경로를 확인하세요.\n", encoding_rs::EUC_KR),
            ("ошибка: не удалось открыть файл настроек\n", encoding_rs::WINDOWS_1251),
        ] {
            assert_eq!(decode(&encoding.encode(text).0), text);
        }
    }

    #[test]
    fn text_past_the_limit_is_refused() {
        let error = Decoder::new(io::repeat(b'a')).unwrap().read_all(1000).unwrap_err();
        assert!(error.message.contains("limit of 1.0 KB"), "{error}");
    }
}
