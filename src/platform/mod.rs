//! Whatever differs between operating systems. No `cfg` for a platform stands outside this module.

mod files;
mod memory;
mod process;
mod socket;
mod stamp;
mod watch;

pub use files::*;
pub use memory::*;
pub use process::*;
pub use socket::*;
pub use stamp::*;
pub use watch::*;
