//! The `pctx` that Cargo installs. Cargo makes no links, so this is a small program that becomes `cctx`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use crate::answer::ERROR_STATUS;
use crate::platform;

/// Runs `cctx` under the name `pctx`.
pub fn main() -> ExitCode {
    // Where it would take a second process for every call, the file holds the whole program.
    if !platform::CAN_BECOME_PROGRAM {
        return super::main();
    }
    let cause = match program() {
        Some(cctx) => platform::become_program(&cctx, "pctx", std::env::args_os().skip(1)).to_string(),
        None => "it is neither beside pctx nor on PATH".to_owned(),
    };
    let _ = writeln!(
        io::stderr(),
        "error: cannot start cctx: {cause}\nhint: install cctx and pctx in one folder"
    );
    ExitCode::from(ERROR_STATUS)
}

fn program() -> Option<PathBuf> {
    let own = std::env::current_exe().and_then(std::fs::canonicalize).ok()?;
    // A `cctx` that is a link to this file, or a copy of it, would start it again without end.
    let size = |path: &PathBuf| path.metadata().ok().map(|file| file.len());
    let is_other = |path: &PathBuf| size(path).is_some_and(|bytes| Some(bytes) != size(&own));
    Some(own.with_file_name("cctx"))
        .filter(is_other)
        .or_else(|| platform::find_program("cctx").filter(is_other))
}
