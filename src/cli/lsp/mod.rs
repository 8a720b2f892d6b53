//! `lsp`. It is no code tool: a server needs the caller's `PATH`, and no agent may start one over MCP.

mod enrich;
mod report;

use clap::Subcommand;

use self::report::{Source, Sources};
use super::options::Options;
use crate::answer::Output;
use crate::error::Result;
use crate::index::coverage;
use crate::index::lsp::{self, SERVERS, Server};
use crate::index::workspace::Workspace;
use crate::text::budget::Budget;

#[derive(Subcommand)]
pub enum LspCommand {
    /// List the language servers that are installed, and how to install the others
    #[command(after_help = "Example:\n  cctx lsp sources")]
    Sources,
    /// Have language servers resolve the graph's edges; they may run the project's build scripts and plugins
    #[command(after_help = "Example:\n  cctx lsp enrich --language python --background")]
    Enrich(EnrichArgs),
}

#[derive(clap::Args)]
pub struct EnrichArgs {
    /// Only this language's server: rust, python, typescript, go or c [default: all that the project needs]
    #[arg(long, value_name = "LANGUAGE")]
    language: Vec<String>,
    /// Return at once; `lsp sources` shows how it goes
    #[arg(long)]
    background: bool,
    /// How long each server may take; what it has answered by then is kept
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
}

pub fn run(command: &LspCommand, options: &Options) -> Result<Output> {
    let env = options.env()?;
    let workspace = Workspace::new(&env.root, &env.state, &env.fault_log(), false);
    let is_project = coverage::check_root(&env.root, env.home.as_deref());
    match command {
        LspCommand::Sources => {
            let snapshot = is_project.is_ok().then(|| workspace.snapshot()).transpose()?;
            let source = |server: &Server| Source::of(server, server.find(), &workspace, snapshot.as_ref());
            let sources = SERVERS.iter().map(source).collect();
            options.render(&Sources { running: lsp::is_running(&workspace), sources }, Budget::CODE)
        }
        LspCommand::Enrich(args) => {
            is_project?;
            options.render(&enrich::run(&env, &workspace, args)?, Budget::CODE)
        }
    }
}
