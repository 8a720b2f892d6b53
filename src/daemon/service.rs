//! Where a call is answered: by the daemon or in this process. The answer is the same either way.

use std::path::Path;

use clap::ValueEnum;

use super::client::{Daemon, Failure};
use crate::answer::Output;
use crate::cancellation::Cancellation;
use crate::env::Env;
use crate::error::Result;
use crate::index::coverage;
use crate::index::pool::Pool;
use crate::index::workspace::Progress;
use crate::state::ledger;
use crate::tools::{Activity, Reply, Request};

/// A scan of less than this is too quick to be worth a process that indexes it.
const WORTH_A_PROCESS_BYTES: u64 = 64 << 20;

#[derive(ValueEnum, Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Backend {
    #[default]
    Auto,
    Shared,
    Local,
}

pub struct Service {
    env: Env,
    backend: Backend,
    daemon: Daemon,
    pool: Pool,
    is_resident: bool,
}

impl Service {
    /// A resident service answers many calls, so without the daemon it keeps workspaces warm itself.
    pub fn new(env: Env, backend: Backend, is_resident: bool) -> Self {
        Self {
            backend,
            daemon: Daemon::new(&env.state),
            pool: Pool::new(&env.state, env.fault_log(), is_resident),
            is_resident,
            env,
        }
    }

    pub fn env(&self) -> &Env {
        &self.env
    }

    pub fn answer(&self, request: &Request) -> Result<Output> {
        let reply = self.answer_off_the_ledger(request)?;
        self.account(request, &reply);
        Ok(reply.output)
    }

    /// For an answer that the calling agent does not see.
    pub fn answer_off_the_ledger(&self, request: &Request) -> Result<Reply> {
        if request.tool.activity != Activity::ListsRoots {
            coverage::check_root(&request.call.root, self.env.home.as_deref())?;
        }
        match self.backend {
            Backend::Local => self.answer_here(request),
            _ if (request.tool.stays_with_caller)(&request.arguments) => self.answer_here(request),
            _ => match self.daemon.call(request) {
                Ok(answer) => answer,
                Err(Failure::CannotStart(error)) if self.backend == Backend::Shared => Err(error),
                Err(_) => self.fall_back(request),
            },
        }
    }

    /// How far the indexing of `root` has come, wherever it runs.
    pub fn progress(&self, root: &Path) -> Option<Progress> {
        match self.pool.peek(root) {
            Some(workspace) => workspace.progress(),
            None if self.backend == Backend::Local => None,
            None => self.daemon.progress(root),
        }
    }

    fn answer_here(&self, request: &Request) -> Result<Reply> {
        if self.is_resident {
            self.pool.evict(&self.env.config.index);
        }
        request.answer(&self.pool)
    }

    fn fall_back(&self, request: &Request) -> Result<Reply> {
        Cancellation::current().check()?;
        let reply = self.answer_here(request)?;
        if !self.is_resident && reply.cost.pending_bytes >= WORTH_A_PROCESS_BYTES {
            self.daemon.index_without(&request.call.root);
        }
        Ok(reply)
    }

    fn account(&self, request: &Request, Reply { output, cost }: &Reply) {
        if request.tool.activity.starts_nothing() {
            return;
        }
        let shown = output.body.len() as u64;
        let entry = ledger::Entry {
            root: request.call.root.display().to_string(),
            shown,
            follow_up: cost.follow_up,
            warm: cost.warm,
            ..self.env.ledger_entry(request.tool.name, cost.raw.unwrap_or(shown))
        };
        ledger::append(&self.env.state, self.env.clock.now(), entry);
    }
}
