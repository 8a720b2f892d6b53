//! The command line: decodes arguments, calls a feature, and writes its answer.

mod options;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

pub use self::options::Options;
use crate::answer::Output;
use crate::error::{Error, Result};

const ERROR_STATUS: u8 = 2;

/// Keeps a coding agent's context small and right.
#[derive(Parser)]
#[command(name = "cctx", version, max_term_width = 110)]
struct Cli {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  cctx completions bash > ~/.local/share/bash-completion/completions/cctx"
    )]
    Completions { shell: clap_complete::Shell },
}

/// Runs `cctx`, or `pctx` when the program has that name.
pub fn main() -> ExitCode {
    let cli = Cli::from_arg_matches(&Cli::command().get_matches()).unwrap_or_else(|error| error.exit());
    finish(run(cli.command, &cli.options))
}

fn run(command: Command, _options: &Options) -> Result<Output> {
    match command {
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cctx", &mut script);
            Ok(Output::plain(String::from_utf8_lossy(&script)))
        }
    }
}

fn finish(result: Result<Output>) -> ExitCode {
    // Standard error may be closed too, and then there is nobody to tell.
    let complain = |line: std::fmt::Arguments<'_>| drop(writeln!(io::stderr(), "{line}"));
    let status = result.and_then(|output| {
        output.warnings.iter().for_each(|warning| complain(format_args!("warning: {warning}")));
        let mut stdout = io::stdout().lock();
        match stdout.write_all(output.body.as_bytes()).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::caused_by("cannot write the answer", &error))
            }
            _ => Ok(output.status),
        }
    });
    ExitCode::from(status.unwrap_or_else(|error| {
        // An error may quote its input.
        complain(format_args!("error: {}", crate::text::scrub::Scrubber::default().text(&error.to_string())));
        ERROR_STATUS
    }))
}
