//! Cuts files into blocks and gathers the postings of one segment in memory.

use std::io::{self, Write};

use foldhash::HashMap;

use super::blocks::Postings;
use super::segment::{Content, Draft, Span};
use super::{Trigram, roll};
use crate::index::coverage::Reason;
use crate::index::source::Searchable;
use crate::platform::Stamp;

/// A block ends at the first line end after this many bytes. Smaller blocks mean less to read for each
/// query and more postings to store.
const BLOCK_BYTES: usize = if cfg!(test) { 64 } else { 6 * 1024 };
/// The text in a full segment, which bounds the memory of the thread that builds it.
pub const SEGMENT_TEXT_BYTES: u64 = 96 << 20;
/// Text that looks random has millions of different trigrams, each with a list of its own.
const MAX_TRIGRAMS: usize = 800_000;

pub struct SegmentBuilder {
    draft: Draft,
    postings: HashMap<Trigram, Postings>,
    /// One bit for each trigram, set for those of the current block. It spares most look-ups in `postings`.
    seen: Vec<u64>,
    distinct: Vec<Trigram>,
}

impl SegmentBuilder {
    pub fn new() -> Self {
        Self {
            draft: Draft::default(),
            postings: HashMap::default(),
            seen: vec![0; 1 << 18],
            distinct: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.draft.file_count() == 0
    }

    pub fn is_full(&self) -> bool {
        self.postings.len() > MAX_TRIGRAMS
    }

    /// Adds a file, or the reason why it has no text. Files must come in path order.
    pub(in crate::index) fn add(
        &mut self,
        path: &str,
        stamp: Stamp,
        searchable: Result<Searchable<'_>, Reason>,
    ) {
        let content = searchable.map_or_else(Content::Skipped, |Searchable { text, offset }| {
            self.add_text(&text, offset.unwrap_or(0));
            if offset.is_some() { Content::Text } else { Content::Transcoded }
        });
        self.draft.add_file(path, stamp, content);
    }

    pub(super) fn write(mut self, out: &mut impl Write) -> io::Result<()> {
        let mut lists: Vec<(Trigram, Postings)> = self.postings.into_iter().collect();
        lists.sort_unstable_by_key(|(trigram, _)| *trigram);
        for (trigram, postings) in lists {
            self.draft.add_postings(trigram, &postings.encode(self.draft.block_count()));
        }
        self.draft.write(out)
    }

    fn add_text(&mut self, mut text: &[u8], mut start: usize) {
        let mut first_line = 1;
        while !text.is_empty() {
            let line_end = text.get(BLOCK_BYTES..).and_then(|after| memchr::memchr(b'\n', after));
            let (block, rest) = text.split_at(line_end.map_or(text.len(), |end| BLOCK_BYTES + end + 1));
            self.add_trigrams(block);
            self.draft.add_block(Span { start: start as u32, length: block.len() as u32, first_line });
            first_line += memchr::memchr_iter(b'\n', block).count() as u32;
            start += block.len();
            text = rest;
        }
    }

    fn add_trigrams(&mut self, block: &[u8]) {
        let mut trigram = 0;
        for byte in block {
            trigram = roll(trigram, *byte);
            let (word, bit) = (&mut self.seen[trigram as usize / 64], 1 << (trigram % 64));
            if *word & bit == 0 {
                *word |= bit;
                self.distinct.push(trigram);
            }
        }
        let id = self.draft.block_count() as u32;
        for trigram in self.distinct.drain(..) {
            self.seen[trigram as usize / 64] = 0;
            // No match spans lines, and a zero is what stands before the block's first byte.
            let [_, bytes @ ..] = trigram.to_be_bytes();
            if bytes[0] != 0 && !bytes.contains(&b'\n') {
                self.postings.entry(trigram).or_default().push(id);
            }
        }
    }
}
