//! Instructions in fewer tokens: cctx's own, and the user's.

pub mod rules;
