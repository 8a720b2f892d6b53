//! `register`, `ping` and `daemon`: what only the user at the command line may do.

use serde::Serialize;

use super::notice::Notice;
use crate::daemon::{Daemon, Info};
use crate::env::Env;
use crate::error::Result;
use crate::index::coverage::{self, Coverage};
use crate::index::registry::{self, Registration};
use crate::text::units;

#[derive(clap::Args, Debug)]
pub struct RegisterArgs {
    /// Cover what this glob names although it is hidden, ignored or generated; never secret files
    #[arg(long, value_name = "GLOB", aliases = ["hidden", "include-hidden"])]
    include: Vec<String>,
    /// Leave out what this glob names
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Cover only these files or folders
    #[arg(long, value_name = "PATH")]
    paths: Vec<String>,
    /// Forget the registration
    #[arg(long, conflicts_with_all = ["include", "exclude", "paths"])]
    remove: bool,
}

#[derive(Serialize)]
struct Removal {
    removed: bool,
}

#[derive(Serialize)]
struct Stop {
    stopped: bool,
    pid: Option<u32>,
}

#[derive(Serialize)]
struct Ping {
    #[serde(flatten)]
    info: Option<Info>,
    running: bool,
}

/// Replaces the registration of the root.
pub fn register(env: &Env, args: &RegisterArgs) -> Result<Notice> {
    let root = env.root.display();
    if args.remove {
        let was_registered = registry::replace(&env.state, env.clock, &env.root, None)?;
        let text = format!("{root} {} registered", if was_registered { "is no longer" } else { "was not" });
        return Ok(Notice::new(text, &Removal { removed: was_registered }).negative_if(!was_registered));
    }
    coverage::check_root(&env.root, env.home.as_deref())?;
    let only = args
        .paths
        .iter()
        .map(|path| coverage::relative_path(&env.root, &env.cwd, path))
        .collect::<Result<_>>()?;
    let globs = |globs: &[String]| {
        globs
            .iter()
            .map(|glob| {
                glob.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(glob).to_owned()
            })
            .collect()
    };
    let registration = Registration {
        root: env.root.clone(),
        include: globs(&args.include),
        exclude: globs(&args.exclude),
        only,
    };
    let coverage = Coverage::new(&env.root, &registration)?;
    registration.only.iter().try_for_each(|path| coverage.admit(path).map(drop))?;
    registry::replace(&env.state, env.clock, &env.root, Some(registration.clone()))?;
    let text =
        registration.changes().fold(format!("registered {root}"), |text, change| text + "; " + &change);
    Ok(Notice::new(text, &registration))
}

pub fn ping(env: &Env) -> Result<Notice> {
    Ok(describe(Daemon::new(&env.state).ping()?))
}

pub fn start_daemon(env: &Env) -> Result<Notice> {
    Ok(describe(Some(Daemon::new(&env.state).ensure_running()?)))
}

pub fn stop_daemon(env: &Env) -> Result<Notice> {
    let pid = Daemon::new(&env.state).stop()?.map(|info| info.pid);
    let text = pid
        .map_or_else(|| "no daemon was running".to_owned(), |pid| format!("stopped the daemon, pid {pid}"));
    Ok(Notice::new(text, &Stop { stopped: pid.is_some(), pid }))
}

fn describe(info: Option<Info>) -> Notice {
    let Some(info) = info else {
        let text = "no daemon is running; a code tool starts one when it is needed";
        return Notice::new(text, &Ping { info: None, running: false }).negative_if(true);
    };
    let uptime = units::duration(std::time::Duration::from_secs(info.uptime_seconds));
    let heap = info.heap_bytes.map(|bytes| format!(", {} of heap", units::bytes(bytes))).unwrap_or_default();
    let loaded = units::count(info.workspaces, "workspace");
    let text =
        format!("daemon {} is running: pid {}, up {uptime}, {loaded} loaded{heap}", info.version, info.pid);
    Notice::new(text, &Ping { info: Some(info), running: true })
}
