//! Asking language servers what the names in a project mean. They run its code, so only the user starts this.

mod client;
mod enrich;
mod pipes;
mod servers;

pub use self::enrich::{Outcome, Run, enriched_files, is_running, last_outcome};
pub use self::servers::{SERVERS, Server};
