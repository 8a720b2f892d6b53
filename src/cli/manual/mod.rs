//! Completions and man pages, made from the same definitions as `--help`.

#[cfg(test)]
mod tests;

use std::path::Path;

use clap::{Command, CommandFactory};
use clap_complete::Shell;

use super::{Cli, ProbeCli};
use crate::answer::Output;
use crate::error::{Context, Result};

fn programs() -> [Command; 2] {
    [Cli::command(), ProbeCli::command()].map(|program| program.disable_help_subcommand(true))
}

pub fn completions(shell: Shell) -> Output {
    let mut script = Vec::new();
    for mut program in programs() {
        let name = program.get_name().to_owned();
        let mut part = Vec::new();
        clap_complete::generate(shell, &mut program, name, &mut part);
        // PowerShell allows these only at the very top of a script.
        let is_repeated = |line: &&[u8]| !script.is_empty() && line.starts_with(b"using namespace");
        let lines: Vec<&[u8]> =
            part.split_inclusive(|byte| *byte == b'\n').filter(|line| !is_repeated(line)).collect();
        script.extend(lines.concat());
    }
    Output::plain(String::from_utf8_lossy(&script))
}

pub fn write_pages(folder: &Path) -> Result<Output> {
    let action = || format!("cannot write man pages to {}", folder.display());
    std::fs::create_dir_all(folder).context(action)?;
    programs()
        .into_iter()
        .try_for_each(|program| clap_mangen::generate_to(program, folder))
        .context(action)?;
    Ok(Output::plain(format!("wrote cctx.1, pctx.1 and a page for each command to {}\n", folder.display())))
}
