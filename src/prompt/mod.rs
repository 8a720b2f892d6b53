//! Instructions in fewer tokens: cctx's own, and the user's. Everything here is deterministic and offline.

pub mod audit;
pub mod blocks;
pub mod compile;
pub mod compress;
mod language;
pub mod loading;
pub mod markers;
mod protect;
pub mod report;
mod rewrite;
pub mod rules;
mod verify;

use regex::Regex;
use serde::de::DeserializeOwned;

/// About half a million tokens: more than any client would load.
pub const MAX_SOURCE_BYTES: u64 = 2_000_000;

/// Nobody wraps prose narrower than this, so a shorter line was ended on purpose.
const MIN_WRAP_WIDTH: usize = 50;

/// `40% fewer`, or `3% more`.
fn saving(before: usize, after: usize) -> String {
    let percent = before.abs_diff(after) as f64 * 100.0 / before.max(1) as f64;
    format!("{percent:.0}% {}", if after > before { "more" } else { "fewer" })
}

/// A pattern of our own, which the tests compile too.
fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a built-in pattern is valid")
}

fn embedded<T: DeserializeOwned>(toml: &str) -> T {
    toml_edit::de::from_str(toml).expect("an embedded template is valid")
}
