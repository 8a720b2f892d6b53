//! cctx keeps a coding agent's context small and right.
//!
//! The product is the command line. This library exposes only its entry points, so that no internal
//! becomes a promise. `docs/architecture.md` has the code map.

mod answer;
mod cancellation;
mod cli;
mod clients;
mod clock;
mod config;
mod daemon;
mod document;
mod embedding;
mod env;
mod error;
mod fetch;
mod handoff;
mod hooks;
mod index;
mod install;
mod journal;
mod lean;
mod mcp;
mod panics;
mod platform;
mod policy;
mod probe;
mod prompt;
mod sqlite;
mod state;
mod syntax;
#[cfg(test)]
mod testing;
mod text;
mod tools;
mod transcript;
mod usage;
mod variables;

pub use cli::alias::main as main_of_pctx;
pub use cli::main;
