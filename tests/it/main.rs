//! Every test that runs the real binary, in one executable so that it links once.

mod code_tools;
mod batch;
mod command_line;
mod documents;
mod conversation;
mod hooks;
mod image;
#[cfg(unix)]
mod daemon;
mod image;
mod mcp;
mod prompt;
mod install;
mod journal;
mod resume;
mod sandbox;
mod server;
mod table;
mod spools;
