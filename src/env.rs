//! Everything a feature needs from its surroundings, read once at the entry point and handed down.

use std::path::{Path, PathBuf};

use crate::clock::Clock;
use crate::config::Config;
use crate::error::{Context, Error, Result};
use crate::platform;
use crate::state::faults::FaultLog;
use crate::state::{State, ledger};
use crate::text::scrub::Scrubber;
use crate::variables::Variables;

#[derive(Debug, Clone)]
pub struct Env {
    pub cwd: PathBuf,
    /// The project: canonical, and a folder.
    pub root: PathBuf,
    pub home: Option<PathBuf>,
    pub clock: Clock,
    pub variables: Variables,
    pub state: State,
    pub config: Config,
    pub scrubber: Scrubber,
    /// The agent conversation that this call belongs to, if its client says.
    pub session: Option<String>,
}

impl Env {
    /// Reads the process's surroundings. Without `root`, the project is the work tree around the current folder.
    pub fn discover(root: Option<&Path>) -> Result<Self> {
        let cwd = std::env::current_dir().context(|| "cannot read the current folder")?;
        let root = match root {
            Some(root) => canonical_folder(root)?,
            None => enclosing_root(&cwd)?,
        };
        let (home, state) = (home(), state());
        let (config, scrubber) = settings(Some(&root));
        let variables = Variables::Process;
        let session = variables.text("CCTX_SESSION").filter(|id| !id.is_empty());
        Ok(Self { cwd, root, home, clock: Clock::System, variables, state, config, scrubber, session })
    }

    /// Surroundings that lie wholly in `home`, with no variables and no settings.
    #[cfg(test)]
    pub fn in_home(home: &Path) -> Self {
        Self {
            cwd: home.join("project"),
            root: home.join("project"),
            home: Some(home.to_owned()),
            clock: Clock::System,
            variables: Variables::Fixed(&[]),
            state: State::new(Some(home.join("state"))),
            config: Config::default(),
            scrubber: Scrubber::default(),
            session: None,
        }
    }

    pub fn fault_log(&self) -> FaultLog {
        FaultLog::new(self.state.clone(), self.clock, self.scrubber.clone())
    }

    /// The entry for `cctx usage` of an answer that stands in for `raw` bytes.
    pub fn ledger_entry(&self, tool: &str, raw: u64) -> ledger::Entry {
        let (root, session) = (self.root.display().to_string(), self.session.clone());
        ledger::Entry { tool: tool.to_owned(), root, session, raw, ..ledger::Entry::default() }
    }

    /// A path as answers print it: relative to the root when it lies inside.
    pub fn display_path(&self, path: &Path) -> String {
        let absolute = self.cwd.join(path);
        let absolute = platform::canonical(&absolute).unwrap_or(absolute);
        match absolute.strip_prefix(&self.root) {
            Ok(inside) if !inside.as_os_str().is_empty() => platform::slashed(inside),
            _ => path.display().to_string(),
        }
    }
}

/// The user's state folder, which depends on no project and no settings.
pub fn state() -> State {
    let named = Variables::Process.path("CCTX_HOME").and_then(|folder| std::path::absolute(folder).ok());
    State::new(named.or_else(|| platform::state_folder(home().as_deref())))
}

/// The scrubber for text that must go out even when no [`Env`] can be made, such as the error that says why.
pub fn scrubber(root: Option<&Path>) -> Scrubber {
    let root = root.map(Path::to_owned).or_else(|| enclosing_root(Path::new(".")).ok());
    settings(root.as_deref()).1
}

/// The fault log for a fault that left no [`Env`].
pub fn fault_log(root: Option<&Path>) -> FaultLog {
    FaultLog::new(state(), Clock::System, scrubber(root))
}

/// The settings that can be used, and the scrubber that they describe.
fn settings(root: Option<&Path>) -> (Config, Scrubber) {
    let mut config = Config::load(settings_file().as_deref(), root);
    let (scrubber, errors) = Scrubber::with_valid(&config.scrub.patterns, &config.scrub.exceptions);
    if !errors.is_empty() {
        config
            .warnings
            .extend(errors.into_iter().map(|error| format!("{}, so it is ignored", error.message)));
        // The daemon is sent these lists.
        config.scrub.patterns.retain(|pattern| Scrubber::new(std::slice::from_ref(pattern), &[]).is_ok());
        config
            .scrub
            .exceptions
            .retain(|exception| Scrubber::new(&[], std::slice::from_ref(exception)).is_ok());
    }
    (config, scrubber)
}

/// The user's `config.toml`, whether or not it exists. Unit tests have none, whoever runs them.
pub fn settings_file() -> Option<PathBuf> {
    if cfg!(test) {
        return None;
    }
    platform::config_folder(home().as_deref()).map(|folder| folder.join("config.toml"))
}

pub fn home() -> Option<PathBuf> {
    std::env::home_dir().filter(|home| home.is_absolute())
}

/// The Git work tree that holds `folder`, else `folder` itself.
pub fn enclosing_root(folder: &Path) -> Result<PathBuf> {
    let folder = canonical_folder(folder)?;
    let work_tree = folder.ancestors().find(|ancestor| ancestor.join(".git").exists());
    Ok(work_tree.unwrap_or(&folder).to_owned())
}

fn canonical_folder(path: &Path) -> Result<PathBuf> {
    let folder =
        platform::canonical(path).context(|| format!("cannot use {} as the root", path.display()))?;
    if !folder.is_dir() {
        return Err(Error::user(format!("the root {} is not a folder", path.display()))
            .hint("give --root the project's folder"));
    }
    Ok(folder)
}
