//! Masks secrets before text reaches the screen or the disk.
//!
//! A secret becomes `[REDACTED:kind]` and lines keep their numbers. The built-in rules are rows of tables, each
//! with a sample to mask and a look-alike to keep:
//!
//! | Table | Says |
//! |---|---|
//! | [`names`] | which words make a name a secret's |
//! | [`syntax`] | where the value of such a name stands |
//! | [`values`] | which values are no secret even there |
//! | [`tokens`], [`addresses`], [`commands`] | which secrets need no name |
//!
//! They are scanners, not regular expressions, because every probe and hook would pay to compile those at
//! start-up. One pass over a line finds the few places at which any row could apply.

mod addresses;
mod argument_list;
mod columns;
mod commands;
mod finding;
mod following;
mod json_copy;
mod line;
mod manifests;
mod member_text;
mod members;
mod names;
mod private_keys;
mod redacted;
mod sample;
mod scan;
mod scrubber;
mod slices;
mod sql_dump;
mod syntax;
#[cfg(test)]
mod tests;
mod text_tables;
mod tokens;
mod triggers;
mod user_rules;
mod values;

pub use self::argument_list::ArgumentList;
pub use self::columns::SecretColumns;
pub use self::finding::MARKER_START;
pub use self::json_copy::JsonCopier;
pub use self::line::LineScrubber;
pub use self::member_text::{LOOK_AHEAD_LINES, MAX_BYTES_APART};
pub use self::members::Siblings;
pub use self::names::SecretName;
pub use self::redacted::{HoldsText, Redacted};
pub use self::scrubber::{Scrubber, masked_number};
