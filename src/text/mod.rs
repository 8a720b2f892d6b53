//! Text handling that every feature shares. Nothing here knows a feature.

pub mod bm25;
pub mod budget;
pub mod decode;
pub mod diff;
pub mod escapes;
pub mod failure;
pub mod json;
pub mod letters;
pub mod lines;
pub mod number;
pub mod rank;
pub mod scrub;
pub mod shell;
pub mod suggest;
pub mod terminal;
pub mod tokens;
pub mod units;
pub mod words;
