//! Puts cctx into the clients' own files and takes it out again.
//!
//! Only what is ours is touched. A second run changes nothing, and a file that nobody edited in between
//! gets its original bytes back.

pub mod doctor;
mod file;
mod hook_command;
mod hook_entries;
mod json;
mod launcher;
mod markdown;
mod obstacles;
mod piece;
mod placement;
mod plan;
pub mod plugin;
mod projects;
mod receipt;
pub mod refresh;
mod report;
mod server_entry;
pub mod service;
mod site;
mod status_line;
mod trust;
pub mod upgrade;

use std::path::PathBuf;
use std::time::Duration;

pub use self::hook_command::LEAN_FLAG;
use self::launcher::Launcher;
use self::piece::Piece;
use self::placement::Obstacle;
use self::plan::Plan;
pub use self::report::Report;
use self::site::Site;
pub use self::trust::trusts_project;
use crate::clients::{Client, STATUS_LINE_CLIENT, Scope};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::state::{self, Lock};

const LOCK_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Request {
    /// None means the clients on this machine for `install`, and all for `uninstall`.
    pub clients: Vec<Client>,
    pub scope: Scope,
    pub dry_run: bool,
    /// Unset, each of these stays as an earlier install chose.
    pub lean: Option<bool>,
    pub status_line: Option<bool>,
}

pub fn install(env: &Env, request: &Request) -> Result<Report> {
    let site = Site::new(env, request.scope)?;
    if request.scope == Scope::Project
        && env.home.as_deref().is_some_and(|home| file::is_same(home, &env.root))
    {
        return Err(Error::user("the home folder is not a project")
            .hint("run this in a project, or add --scope user"));
    }
    let clients = if request.clients.is_empty() { site::found_clients(env) } else { request.clients.clone() };
    if clients.is_empty() {
        return Err(Error::user("no agent client was found on this machine")
            .hint("name one, as in `cctx install --target claude`"));
    }
    let _lock = take_turn(&site, request)?;
    // Instruction files are shared, so the clients that were installed earlier have a say in their choice.
    let served: Vec<Client> =
        Client::all().filter(|client| clients.contains(client) || site.has_hooks(*client)).collect();
    let placement = placement::choose(&site, &served);
    let mut wanted: Vec<(PathBuf, Piece)> = clients.iter().flat_map(|client| site.wanted(*client)).collect();
    wanted.extend(placement.read.into_iter().map(|(_, holder)| holder));
    wanted.extend(request.status_line.and_then(|is_wanted| site.status_line(&clients, is_wanted)));
    // Planning comes first, so that every receipt describes the disk as it was.
    let launcher = Launcher {
        lean: request.lean,
        guards: Some(site.has_policy()),
        ..Launcher::for_scope(request.scope)
    };
    let mut plans = Vec::new();
    for (path, pieces) in by_file(wanted) {
        plans.push(Plan::adding(&site, &path, &pieces, &launcher));
    }
    for ((path, piece), _) in placement.withdrawn {
        plans.push(Plan::removing(&site, &path, &[piece]));
    }
    let mut report = Report::new(request.dry_run);
    for plan in plans {
        report.add(plan.and_then(|plan| plan.carry_out(&site, request.dry_run)));
    }
    if request.scope == Scope::Project && !request.dry_run {
        report.errors.extend(projects::add(&env.state, &env.root).err());
    }
    report.notes = unavailable(request, &clients);
    let folds = |client: &&Client| request.lean == Some(true) && client.profile().replace.is_some();
    report.folding = clients.iter().filter(folds).map(|client| client.name()).collect();
    if !launcher.is_found() {
        report.steps.push(format!("put cctx on PATH: {}", launcher::PATH_FIX));
    }
    report.steps.extend(
        obstacles::unguarded_project(&site, &clients)
            .map(|Obstacle { reason, fix }| format!("{fix}, since {reason}")),
    );
    for client in clients {
        report.steps.extend(remaining_steps(&site, client).iter().map(|step| format!("{client}: {step}")));
    }
    for (client, Obstacle { reason, fix }) in placement.unserved {
        let step = format!(
            "{client}: it does not get cctx's instructions, since {reason}; {fix}, and install again"
        );
        report.steps.push(step);
    }
    Ok(report)
}

pub fn uninstall(env: &Env, request: &Request) -> Result<Report> {
    let site = Site::new(env, request.scope)?;
    let _lock = take_turn(&site, request)?;
    let is_leaving = |client: &Client| request.clients.is_empty() || request.clients.contains(client);
    let (leaving, mut staying): (Vec<Client>, Vec<Client>) = Client::all().partition(is_leaving);
    staying.retain(|client| site.has_hooks(*client));
    let still_used = by_file(staying.iter().flat_map(|client| site.wanted(*client)).collect());
    let mut possible: Vec<(PathBuf, Piece)> =
        leaving.iter().flat_map(|client| site.possible(*client)).collect();
    possible.extend(site.status_line(&leaving, false));
    possible.extend(placement::left_over(&site, &leaving, &staying));
    let mut report = Report::new(request.dry_run);
    for (path, pieces) in by_file(possible) {
        if file::mentions_cctx(&path) && !still_used.iter().any(|(used, _)| file::is_same(used, &path)) {
            let plan = Plan::removing(&site, &path, &pieces);
            report.add(plan.and_then(|plan| plan.carry_out(&site, request.dry_run)));
        }
    }
    Ok(report)
}

/// What `install` would write into an empty hook file of `client`.
pub fn hook_config(client: Client) -> Result<String> {
    Piece::hooks(client).add("", &Launcher::for_scope(Scope::Project))
}

/// Waits for any other run to end, and clears the drafts that a killed one left beside the clients' files.
fn take_turn(site: &Site<'_>, request: &Request) -> Result<Option<Lock>> {
    if request.dry_run {
        return Ok(None);
    }
    let lock = Lock::acquire(&site.env.state.writable("install")?.join("lock"), LOCK_TIMEOUT)?;
    for client in Client::all() {
        for (path, _) in site.possible(client).into_iter().chain(placement::candidates(site, client)) {
            if let Ok(file) = site.open(&path)
                && let Some(folder) = file.real_path.parent()
            {
                state::clear_leftovers(folder);
            }
        }
    }
    Ok(Some(lock))
}

/// What was asked for that some of `clients` cannot do.
fn unavailable(request: &Request, clients: &[Client]) -> Vec<String> {
    let mut notes = Vec::new();
    let unable: Vec<&str> = clients
        .iter()
        .filter(|client| client.profile().replace.is_none())
        .map(|client| client.name())
        .collect();
    if request.lean == Some(true) && !unable.is_empty() {
        notes.push(format!(
            "--lean does nothing for {}, where no hook can replace a result",
            unable.join(", ")
        ));
    }
    if request.status_line == Some(true) && !clients.contains(&STATUS_LINE_CLIENT) {
        notes.push(format!(
            "--statusline does nothing here: it is for {}",
            STATUS_LINE_CLIENT.profile().title
        ));
    }
    notes
}

/// What the user has to do before `client` runs what was installed.
fn remaining_steps(site: &Site<'_>, client: Client) -> Vec<String> {
    let mut steps = Vec::new();
    for Obstacle { reason, fix } in obstacles::in_settings(site, client) {
        steps.push(format!("{fix}, since {reason}"));
    }
    for (trust, is_taken) in trust::steps(site, client) {
        if is_taken != Some(true) {
            steps.push(trust.step.to_owned());
        }
    }
    if site.paths(client, client.profile().mcp_files).is_empty() {
        steps.push(format!("for the MCP server, run `cctx install --target {client} --scope user`"));
    }
    steps
}

/// Clients share files, and links make one file of two names.
fn by_file(items: Vec<(PathBuf, Piece)>) -> Vec<(PathBuf, Vec<Piece>)> {
    let mut files: Vec<(PathBuf, Vec<Piece>)> = Vec::new();
    for (path, piece) in items {
        match files.iter_mut().find(|(known, _)| file::is_same(known, &path)) {
            Some((_, pieces)) if pieces.contains(&piece) => {}
            Some((_, pieces)) => pieces.push(piece),
            None => files.push((path, vec![piece])),
        }
    }
    files
}
