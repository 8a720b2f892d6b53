//! The commands around the code tools: the MCP server, the registry and the daemon.

use clap::{Subcommand, ValueEnum};

use super::notice::Notice;
use super::options::Options;
use super::{admin, install};
use crate::answer::Output;
use crate::daemon::{self, Backend};
use crate::error::Result;
use crate::install::service;
use crate::mcp;
use crate::text::budget::Budget;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Code {
    /// Serve the code tools over MCP on standard input and output
    #[command(alias = "shared-mcp", after_help = "Example:\n  cctx mcp --root ~/src/app")]
    Mcp {
        /// Offer only code_context, code_read and code_search
        #[arg(long)]
        compact: bool,
    },
    /// Allow a root over MCP and set its coverage, replacing any earlier registration
    #[command(after_help = "Example:\n  cctx register --include .github --exclude '*.min.js'")]
    Register(admin::RegisterArgs),
    /// Tell whether the daemon is running
    #[command(after_help = "Example:\n  cctx ping")]
    Ping,
    /// Start or stop the daemon, or make it a service; the code tools start it by themselves
    #[command(after_help = "Example:\n  cctx daemon stop")]
    Daemon {
        #[arg(value_enum, default_value_t)]
        action: DaemonAction,
        /// With run: take over from a running daemon, and do not exit when idle
        #[arg(long)]
        stay: bool,
        /// With install and uninstall: whose file it is [default: this system's]
        #[arg(long, value_enum)]
        manager: Option<service::Manager>,
    },
}

#[derive(ValueEnum, Clone, Copy, Default)]
pub enum DaemonAction {
    /// Start it in the background
    #[default]
    Start,
    /// Stop it and wait until it is gone
    Stop,
    /// The same as `cctx ping`
    Status,
    /// Run it in the foreground
    Run,
    /// Write a systemd user unit or a launchd agent that runs it from login
    Install,
    /// Remove that file
    Uninstall,
}

pub fn run(command: Code, options: &Options) -> Result<Output> {
    let env = options.env()?;
    let notice = |notice: Result<Notice>| options.render(&notice?, Budget::CODE);
    match command {
        Code::Mcp { compact } => {
            let settings = mcp::Settings {
                backend: options.backend,
                budget: options.budget_or(Budget::CODE),
                is_compact: compact,
                is_root_named: options.root.is_some(),
            };
            mcp::serve(env, settings).map(|()| Output::default())
        }
        Code::Register(args) => notice(admin::register(&env, &args)),
        Code::Ping if options.backend == Backend::Shared => notice(admin::start_daemon(&env)),
        Code::Ping => notice(admin::ping(&env)),
        Code::Daemon { action, stay, manager } => match action {
            DaemonAction::Status => notice(admin::ping(&env)),
            DaemonAction::Start => notice(admin::start_daemon(&env)),
            DaemonAction::Stop => notice(admin::stop_daemon(&env)),
            DaemonAction::Run => {
                if stay {
                    admin::stop_daemon(&env)?;
                }
                daemon::serve(&env, stay).map(|()| Output::default())
            }
            DaemonAction::Install => install::show(&service::install(&env, manager)?, options),
            DaemonAction::Uninstall => install::show(&service::uninstall(&env, manager)?, options),
        },
    }
}
