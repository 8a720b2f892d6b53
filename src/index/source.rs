//! Reading a covered file: as bytes to search, the way ripgrep sees them, or as text to show.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use sha2::{Digest, Sha256};

use super::coverage::{MAX_FILE_BYTES, Reason, WorkspacePath, secrets};
use crate::error::{Context, Result};
use crate::platform::{self, Stamp};
use crate::text::decode::{self, Decoder};
use crate::text::units;

/// ripgrep's buffer: a NUL within it makes the whole file binary, and a later one only ends the search.
const BINARY_WINDOW: usize = 64 * 1024;

/// The one place where a project's file is opened.
pub fn open(root: &Path, path: &WorkspacePath) -> io::Result<(File, Stamp)> {
    platform::open_regular(&root.join(path.as_str()))
}

/// The bytes of one file at one moment.
#[derive(Debug)]
pub struct Source {
    pub path: String,
    pub bytes: Vec<u8>,
    pub stamp: Stamp,
}

impl Source {
    /// A file that turns out to be a private key is refused.
    pub fn read(root: &Path, covered: &WorkspacePath) -> Result<Self> {
        let path = covered.as_str();
        let (file, stamp) = open(root, covered).context(|| format!("cannot read {path}"))?;
        let mut bytes = Vec::new();
        read_whole(&file, stamp, &mut bytes).map_err(|reason| reason.refusal(path, path))?;
        let source = Self { path: path.to_owned(), bytes, stamp };
        if secrets::is_private_key(path, &source.bytes) {
            return Err(Reason::Secret.refusal(path, path));
        }
        Ok(source)
    }

    /// The file as UTF-8 without a byte-order mark, and otherwise exact. A binary file is refused.
    pub fn text(&self) -> Result<Cow<'_, str>> {
        let refuse = |reason: Reason| reason.refusal(&self.path, &self.path);
        let has_nul = |bytes: &[u8]| memchr::memchr(0, &bytes[..bytes.len().min(BINARY_WINDOW)]).is_some();
        if let Ok(text) = std::str::from_utf8(&self.bytes)
            && !has_nul(&self.bytes)
        {
            return Ok(Cow::Borrowed(text.strip_prefix('\u{feff}').unwrap_or(text)));
        }
        let mut decoder = Decoder::new(&self.bytes[..]).map_err(|_| refuse(Reason::Binary))?;
        let text = decoder.read_all(MAX_FILE_BYTES).context(|| format!("cannot read {}", self.path))?;
        match text.as_bytes() {
            bytes if has_nul(bytes) => Err(refuse(Reason::Binary)),
            bytes if secrets::is_private_key(&self.path, bytes) => Err(refuse(Reason::Secret)),
            _ => Ok(Cow::Owned(text)),
        }
    }

    pub fn sha256(&self) -> String {
        units::hex(&Sha256::digest(&self.bytes))
    }
}

/// What a search sees of a file.
pub(super) struct Searchable<'a> {
    pub text: Cow<'a, [u8]>,
    /// Where `text` starts in the file; `None` when it was transcoded and has no place there.
    pub offset: Option<usize>,
}

impl<'a> Searchable<'a> {
    /// Reads the file into `buffer`.
    pub fn read(path: &str, file: &File, stamp: Stamp, buffer: &'a mut Vec<u8>) -> Result<Self, Reason> {
        // Most binary files show it at once, and need not be read to their end.
        if stamp.size > 16 * BINARY_WINDOW as u64 {
            let mut head = [0; 1024];
            platform::read_exact_at(file, &mut head, 0).map_err(|_| Reason::Unreadable)?;
            if head.contains(&0) && Encoding::for_bom(&head).is_none() {
                return Err(Reason::Binary);
            }
        }
        read_whole(file, stamp, buffer)?;
        let (mut text, offset) = match Encoding::for_bom(buffer) {
            None => (Cow::Borrowed(&buffer[..]), Some(0)),
            Some((encoding, mark)) if encoding == UTF_8 => (Cow::Borrowed(&buffer[mark..]), Some(mark)),
            Some((encoding, mark)) => (
                Cow::Owned(encoding.decode_without_bom_handling(&buffer[mark..]).0.into_owned().into_bytes()),
                None,
            ),
        };
        match memchr::memchr(0, &text) {
            Some(nul) if nul < BINARY_WINDOW => return Err(Reason::Binary),
            Some(nul) => {
                let lines_before = memchr::memrchr(b'\n', &text[..nul]).map_or(0, |end| end + 1);
                text.to_mut().truncate(lines_before);
            }
            None => {}
        }
        if secrets::is_private_key(path, &text) {
            return Err(Reason::Secret);
        }
        Ok(Self { text, offset })
    }
}

fn read_whole(file: &File, stamp: Stamp, buffer: &mut Vec<u8>) -> Result<(), Reason> {
    if stamp.size > MAX_FILE_BYTES {
        return Err(Reason::TooLarge);
    }
    buffer.resize(stamp.size as usize, 0);
    if platform::read_exact_at(file, buffer, 0).is_ok() {
        return Ok(());
    }
    // It shrank since it was opened.
    buffer.clear();
    file.take(MAX_FILE_BYTES).read_to_end(buffer).map(drop).map_err(|_| Reason::Unreadable)
}

/// A matched line as text, without its line end.
pub fn line_text(bytes: &[u8]) -> Cow<'_, str> {
    let bytes = bytes.strip_suffix(b"\n").unwrap_or(bytes);
    let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    decode::lossy(bytes)
}
