//! `pctx http`, and URLs as the sources of other probes.

mod client;
mod download;
mod failure;
mod matrix;
mod proxy;

pub use self::download::{Download, RemoteFile, download, fetch};
pub use self::matrix::is_url;
