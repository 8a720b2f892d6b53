//! The text index: for each three bytes, the blocks of files that hold them.
//!
//! Trigrams only nominate; the bytes of the file decide. Postings name blocks of whole lines, not files,
//! so that a hit in a large file costs one small read. ASCII letters are indexed in lower case, which
//! lets one index serve searches with and without case.

mod blocks;
mod builder;
mod plan;
mod segment;
mod store;

pub use self::builder::{SEGMENT_TEXT_BYTES, SegmentBuilder};
pub use self::plan::Plan;
pub use self::segment::{Content, Segment, Span};
pub use self::store::{Store, Writer};

type Trigram = u32;

/// The trigram that ends in `byte` and follows `previous`.
fn roll(previous: Trigram, byte: u8) -> Trigram {
    (previous << 8 | Trigram::from(byte.to_ascii_lowercase())) & 0xff_ffff
}
