//! Whatever differs between operating systems. No `cfg` for a platform stands outside this module.

mod files;

pub use files::*;
