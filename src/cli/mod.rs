//! The command line: decodes arguments, calls a feature, and writes its answer.

mod admin;
pub mod alias;
mod code;
mod handoff;
mod hook;
mod install;
mod journal;
mod lsp;
mod manual;
mod notice;
mod options;
mod probe;
mod prompt;
mod status_line;
mod tools;
mod usage;

use std::cell::LazyCell;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};

use self::options::Options;
use crate::answer::{ERROR_STATUS, Output};
use crate::document::isolate;
use crate::env;
use crate::error::{Error, Result};
use crate::panics;
use crate::text::scrub::Redacted;

/// Keeps a coding agent's context small and right.
#[derive(Parser)]
#[command(name = "cctx", version, max_term_width = 110, after_help = "Example:\n  cctx install --dry-run")]
struct Cli {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: Command,
}

/// Bounded, scrubbed digests of big outputs, with the rest a handle away.
#[derive(Parser)]
#[command(name = "pctx", version, max_term_width = 110, after_help = "Example:\n  pctx batch 'make test'")]
struct ProbeCli {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    probe: probe::Probe,
}

#[derive(Subcommand)]
#[command(defer = true)]
#[expect(clippy::large_enum_variant, reason = "there is one, for the life of the process")]
enum Command {
    /// Digest a log, a command's output, JSON, a table, a URL or an image; the same as `pctx`
    #[command(subcommand, after_help = "Example:\n  cctx probe log build.log")]
    Probe(probe::Probe),
    /// Print cctx's instructions, or compress, compile or audit your own
    Prompt(prompt::PromptArgs),
    /// Show what your agents spent, on what, and what cctx saved
    Usage(usage::UsageArgs),
    /// Print a status line for Claude Code, whose payload is on standard input
    Statusline(status_line::StatusLineArgs),
    #[command(flatten)]
    Tool(tools::ToolCommand),
    #[command(flatten)]
    Code(code::Code),
    #[command(flatten)]
    Handoff(handoff::Handoff),
    /// Resolve more of the call graph with language servers
    #[command(subcommand, after_help = "Example:\n  cctx lsp enrich")]
    Lsp(lsp::LspCommand),
    /// Keep and restore what an agent needs after its context is compacted
    #[command(subcommand, after_help = "Example:\n  cctx journal resume")]
    Journal(journal::JournalCommand),
    /// Answer a client's hook, whose payload is on standard input
    Hook(hook::HookArgs),
    /// Add cctx's hooks, MCP server and instructions to agent clients
    #[command(after_help = "Example:\n  cctx install --target claude --target codex --dry-run")]
    Install {
        #[command(flatten)]
        args: install::InstallArgs,
        #[command(flatten)]
        choices: install::Choices,
    },
    /// Take out what `install` added
    #[command(after_help = "Example:\n  cctx uninstall --scope user")]
    Uninstall(install::InstallArgs),
    /// Replace cctx with the latest release, and bring what `install` wrote up to date
    Upgrade(install::UpgradeArgs),
    /// Write the plugin for Claude Code, Codex, Copilot CLI and Gemini CLI, with its marketplace
    #[command(after_help = "Example:\n  cctx plugin --out ~/.local/share/cctx")]
    Plugin {
        /// The folder to write them to
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Check the installation, and name the fix for each finding
    #[command(after_help = "Example:\n  cctx doctor")]
    Doctor,
    /// Print a script that completes `cctx` and `pctx` in a shell
    #[command(
        after_help = "Example:\n  cctx completions bash > ~/.local/share/bash-completion/completions/cctx"
    )]
    Completions { shell: clap_complete::Shell },
    /// Write a man page for each command
    #[command(after_help = "Example:\n  cctx man --out ~/.local/share/man/man1")]
    Man {
        /// The folder to write them to
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
}

/// Runs `cctx`, or `pctx` when the program has that name.
pub fn main() -> ExitCode {
    let mut arguments = std::env::args_os();
    let program = arguments.next().unwrap_or_default();
    let first = arguments.next().unwrap_or_default();
    if first == crate::probe::json::jq::ARGUMENT {
        return crate::probe::json::jq::serve();
    }
    if first == isolate::ARGUMENT {
        let request = arguments.next().unwrap_or_default();
        return isolate::serve(&request.to_string_lossy(), io::stdin(), io::stdout());
    }
    if Path::new(&program).file_stem().is_some_and(|name| name.eq_ignore_ascii_case("pctx")) {
        let cli = ProbeCli::try_parse().unwrap_or_else(|error| refuse(error, Cli::command));
        return finish(&cli.options, || probe::run(cli.probe, &cli.options));
    }
    if hook::run_directly(std::env::args_os().skip(1)) {
        return ExitCode::SUCCESS;
    }
    let cli = Cli::try_parse().unwrap_or_else(|error| refuse(error, ProbeCli::command));
    finish(&cli.options, || run(cli.command, &cli.options))
}

/// Ends with `error`, and points to the other program if the command is one of its.
fn refuse(mut error: clap::Error, other: fn() -> clap::Command) -> ! {
    if let Some(name) = error.get(ContextKind::InvalidSubcommand).map(ToString::to_string)
        && other().find_subcommand(&name).is_some()
    {
        let tip = format!("run `{} {name}`", other().get_name());
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    let lacks_value =
        matches!(error.get(ContextKind::InvalidValue), Some(ContextValue::String(value)) if value.is_empty());
    if lacks_value || error.kind() == ErrorKind::UnknownArgument {
        let arguments: Vec<String> =
            std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
        if let Some(message) = probe::unquoted_command(&arguments) {
            error = clap::Error::raw(error.kind(), message);
        }
    }
    if !error.use_stderr() {
        error.exit();
    }
    let rendered = error.render().to_string();
    // An error quotes the arguments. Without a secret among them it keeps its colours.
    let scrubber = env::scrubber(None);
    let scrubbed = scrubber.redact(rendered.trim_end());
    if scrubbed.as_str() == rendered.trim_end() {
        error.exit();
    }
    write_to_stderr("", scrubbed.borrowed());
    std::process::exit(ERROR_STATUS.into())
}

fn run(command: Command, options: &Options) -> Result<Output> {
    match command {
        Command::Probe(probe) => probe::run(probe, options),
        Command::Prompt(args) => prompt::run(&args, options),
        Command::Usage(args) => usage::run(&args, options),
        Command::Statusline(args) => status_line::run(&args, options),
        Command::Tool(command) => tools::run(command, options),
        Command::Code(command) => code::run(command, options),
        Command::Handoff(command) => handoff::run(command, options),
        Command::Lsp(command) => lsp::run(&command, options),
        Command::Journal(command) => journal::run(command, options),
        Command::Hook(args) => Ok(hook::run(args, options)),
        Command::Install { args, choices } => install::run(crate::install::install, &args, &choices, options),
        Command::Uninstall(args) => {
            install::run(crate::install::uninstall, &args, &install::Choices::default(), options)
        }
        Command::Upgrade(args) => install::upgrade(&args, options),
        Command::Plugin { out } => install::plugin(&out),
        Command::Doctor => install::doctor(options),
        Command::Completions { shell } => Ok(manual::completions(shell)),
        Command::Man { out } => manual::write_pages(&out),
    }
}

fn finish(options: &Options, command: impl FnOnce() -> Result<Output>) -> ExitCode {
    crate::platform::on_out_of_memory_exit(ERROR_STATUS);
    let result = panics::contain(command).unwrap_or_else(|cause| {
        Err(Error::system(format!("cctx has a fault: {cause}"))
            .hint("please report it with the command that you ran"))
    });
    // Errors and warnings may quote their input.
    let scrubber = LazyCell::new(|| env::scrubber(options.root.as_deref()));
    let status = result.and_then(|output| {
        for warning in &output.warnings {
            write_to_stderr("warning: ", scrubber.redact(warning).borrowed());
        }
        for note in &output.notes {
            write_to_stderr("", scrubber.redact(note).borrowed());
        }
        let mut stdout = io::stdout().lock();
        match stdout.write_all(output.body.as_bytes()).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::caused_by("cannot write the answer", &error))
            }
            _ => Ok(output.status),
        }
    });
    ExitCode::from(status.unwrap_or_else(|error| {
        write_to_stderr("error: ", scrubber.redact(&error.to_string()).borrowed());
        ERROR_STATUS
    }))
}

fn write_to_stderr(prefix: &'static str, text: Redacted<&str>) {
    // Standard error may be closed too, and then there is nobody to tell.
    let _ = writeln!(io::stderr(), "{prefix}{text}");
}
