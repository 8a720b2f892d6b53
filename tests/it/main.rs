//! Every test that runs the real binary, in one executable so that it links once.

mod command_line;
mod image;
mod sandbox;
mod server;
mod table;
