//! Checks the binary, the state, and each client's files, trust and hooks, and names the fix for each finding.

use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use super::launcher::{self, Launcher};
use super::piece::Piece;
use super::placement::{self, Obstacle, Placement};
use super::site::{Site, found_clients};
use super::{LEAN_FLAG, hook_entries, obstacles, plugin, trust};
use crate::answer::{self, Answer};
use crate::clients::{Client, Event, Scope};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::journal::{self, Filter, Firing, Journal};
use crate::platform;
use crate::policy::Policy;
use crate::state::faults;
use crate::text::budget::Budget;
use crate::text::units;

/// An older fault has probably been dealt with.
const RECENT_MILLISECONDS: i64 = 24 * 3600 * 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    /// A step that only the user may take, as after any new installation.
    Todo,
    Warning,
    Problem,
}

#[derive(Serialize)]
struct Finding {
    level: Level,
    subject: &'static str,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
}

#[derive(Default)]
pub struct Checkup(Vec<Finding>);

#[derive(Serialize)]
struct CheckupJson<'a> {
    problems: usize,
    findings: &'a [Finding],
}

/// The clients that have our hooks in one scope.
struct Installation<'e> {
    site: Site<'e>,
    clients: Vec<Client>,
    placement: Placement,
}

pub fn run(env: &Env) -> Checkup {
    let mut checkup = Checkup::default();
    checkup.binary();
    let firings = checkup.state(env).unwrap_or_else(|error| {
        checkup.failed("state", error);
        Vec::new()
    });
    let policy = Policy::load(&env.root);
    for warning in env.config.warnings.iter().filter(|warning| !policy.problems.contains(warning)) {
        checkup.note(Level::Warning, "settings", warning, "correct it; docs/configuration.md lists the keys");
    }
    checkup.policy(env, &policy);
    checkup.faults(env);
    let mut installations = Vec::new();
    for site in [Scope::Project, Scope::User].into_iter().filter_map(|scope| Site::new(env, scope).ok()) {
        let clients: Vec<Client> = Client::all().filter(|client| site.has_hooks(*client)).collect();
        if !clients.is_empty() {
            installations.push(Installation { placement: placement::choose(&site, &clients), site, clients });
        }
    }
    for installation in &installations {
        checkup.harmful_files(installation);
        if let Some(Obstacle { reason, fix }) =
            obstacles::unguarded_project(&installation.site, &installation.clients)
        {
            checkup.note(Level::Problem, "policy", reason, fix);
        }
    }
    let (found, mut has_plugin) = (found_clients(env), false);
    for client in Client::all() {
        let installed: Vec<_> = installations.iter().filter(|it| it.clients.contains(&client)).collect();
        if !installed.is_empty() {
            checkup.client(client, &installed, &firings, env.clock.milliseconds());
        } else if plugin::is_enabled(env, client) {
            has_plugin = true;
            checkup.plugin(client, &firings, env.clock.milliseconds());
            if (Site { env, scope: Scope::Project }).has_policy() {
                let message = format!("the plugin has no hook that keeps it in {}", client.profile().title);
                checkup.note(Level::Problem, "policy", message, format!("cctx install --target {client}"));
            }
        } else if found.contains(&client) {
            let profile = client.profile();
            let message = format!("{} is on this machine, without cctx's hooks", profile.title);
            checkup.note(Level::Warning, profile.name, message, format!("cctx install --target {client}"));
        }
    }
    if installations.is_empty() && !has_plugin {
        checkup.note(Level::Problem, "hooks", "no client has them here", "cctx install --target CLIENT");
    }
    checkup
}

impl Checkup {
    fn ok(&mut self, subject: &'static str, message: String) {
        self.0.push(Finding { level: Level::Ok, subject, message, fix: None });
    }

    fn note(
        &mut self,
        level: Level,
        subject: &'static str,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) {
        self.0.push(Finding { level, subject, message: message.into(), fix: Some(fix.into()) });
    }

    fn failed(&mut self, subject: &'static str, error: Error) {
        self.note(
            Level::Problem,
            subject,
            error.message,
            error.hint.as_deref().unwrap_or("correct that and run this again"),
        );
    }

    fn binary(&mut self) {
        let own = platform::own_file().ok();
        match platform::find_program("cctx") {
            None => self.note(
                Level::Problem,
                "binary",
                "cctx is not on PATH, where hooks and agents look for it",
                launcher::PATH_FIX,
            ),
            Some(path) if platform::is_batch_file("cctx") => {
                let message =
                    format!("{} is a script, which a client may be unable to start", path.display());
                self.note(
                    Level::Warning,
                    "binary",
                    message,
                    "use `cctx install --scope user`, or the archive",
                );
            }
            Some(path) if platform::canonical(&path).ok() != own => {
                let message = format!("hooks run {}, which is another copy", path.display());
                self.note(Level::Warning, "binary", message, "remove one copy, or reorder PATH");
            }
            Some(path) => {
                self.ok("binary", format!("cctx {} at {}", env!("CARGO_PKG_VERSION"), path.display()))
            }
        }
        if platform::find_program("pctx").is_none() {
            self.note(Level::Problem, "binary", "pctx is not on PATH", "beside cctx, run `ln -s cctx pctx`");
        }
    }

    fn state(&mut self, env: &Env) -> Result<Vec<Firing>> {
        let mut journal = Journal::open(env, journal::LOCK_TIMEOUT)?;
        journal.verify()?;
        for warning in &journal.warnings {
            self.note(
                Level::Warning,
                "state",
                warning.replace("\nhint:", ";"),
                "`cctx journal import` reloads past conversations",
            );
        }
        let (path, entries) =
            (journal.path().display(), units::count(journal.count(Filter::default())?, "entry"));
        if env.state.is_primary(journal.path()) {
            self.ok("state", format!("{entries} in {path}"));
        } else {
            let message = format!("the state folder cannot be written, so {path} stands in");
            self.note(
                Level::Warning,
                "state",
                message,
                "outside a sandbox, set CCTX_HOME to a folder that you can write to",
            );
        }
        journal.firings()
    }

    fn policy(&mut self, env: &Env, policy: &Policy) {
        if !policy.sources.is_empty() {
            self.ok("policy", policy.sources.join(", "));
        }
        for problem in &policy.problems {
            let message = env.scrubber.text(problem).into_owned();
            self.note(Level::Problem, "policy", message, "correct it; docs/policies.md shows the forms");
        }
    }

    fn faults(&mut self, env: &Env) {
        let is_recent = |fault: &faults::Fault| {
            env.clock.milliseconds() - fault.at.as_millisecond() < RECENT_MILLISECONDS
        };
        if let Some(fault) = faults::latest(&env.state).filter(is_recent) {
            let message = format!(
                "a fault {}: {}",
                ago(fault.at.as_millisecond(), env.clock.milliseconds()),
                fault.message
            );
            self.note(
                Level::Warning,
                "hooks",
                message,
                format!("deal with its cause, then delete {}", fault.log.display()),
            );
        }
    }

    fn client(&mut self, client: Client, installations: &[&Installation<'_>], firings: &[Firing], now: i64) {
        let profile = client.profile();
        let last = |event: &Event| {
            let is_it = |firing: &&Firing| firing.client == profile.name && event.is_called(&firing.event);
            firings.iter().filter(is_it).map(|firing| firing.at).max()
        };
        let has_fired = profile.events.iter().any(|event| last(event).is_some());
        let mut has_todo = false;
        for installation in installations {
            self.files(installation, client);
            for Obstacle { reason, fix } in obstacles::in_settings(&installation.site, client) {
                self.note(Level::Problem, profile.name, reason, fix);
            }
            for (trust, is_taken) in trust::steps(&installation.site, client) {
                if is_taken == Some(false) && has_fired {
                    let message = "its hooks have fired, but its settings show no lasting trust";
                    self.note(Level::Warning, profile.name, message, trust.step);
                } else if is_taken != Some(true) && !has_fired {
                    self.note(
                        Level::Todo,
                        profile.name,
                        format!("{} {}", profile.title, trust.until_then),
                        trust.step,
                    );
                    has_todo = true;
                }
            }
        }
        if let Some(limit) = profile.tool_limit {
            self.ok(profile.name, format!("note: {limit}"));
        }
        if installations.iter().all(|it| it.site.paths(client, profile.mcp_files).is_empty()) {
            let message = format!("{} takes the code tools only from your own settings", profile.title);
            self.note(
                Level::Todo,
                profile.name,
                message,
                format!("cctx install --target {client} --scope user"),
            );
        }
        if installations.len() > 1 && !profile.merges_equal_hooks {
            let fix = format!("cctx uninstall --target {client} --scope user");
            self.note(
                Level::Warning,
                profile.name,
                "installed in both scopes, so each hook fires twice",
                fix,
            );
        }
        let times = profile.events.iter().map(|event| {
            format!("{} {}", event.name, last(event).map_or("never".to_owned(), |at| ago(at, now)))
        });
        if has_fired {
            self.ok(profile.name, format!("last fired: {}", times.collect::<Vec<_>>().join(", ")));
        } else if !has_todo {
            let step = format!("start a new {} conversation here", profile.title);
            self.note(Level::Todo, profile.name, "no hook has fired in this project yet", step);
        }
    }

    fn plugin(&mut self, client: Client, firings: &[Firing], now: i64) {
        let (name, title) = (client.name(), client.profile().title);
        match firings.iter().filter(|firing| firing.client == name).map(|firing| firing.at).max() {
            Some(at) => self.ok(name, format!("the plugin is enabled; a hook last fired {}", ago(at, now))),
            None => self.note(
                Level::Todo,
                name,
                "the plugin is enabled, but no hook has fired in this project yet",
                format!("start a new {title} conversation here, and trust the hooks if it lists them"),
            ),
        }
    }

    /// Our instructions where they cost the user some of their own.
    fn harmful_files(&mut self, Installation { site, clients, placement }: &Installation<'_>) {
        let fix = format!("cctx install --target {} --scope {}", clients[0], site.scope);
        for ((path, _), harm) in &placement.withdrawn {
            let name = site.display(path);
            match harm {
                Some(harm) => {
                    let message = format!("cctx's instructions cannot stay in {name}, since {}", harm.reason);
                    self.note(Level::Problem, "rules", message, fix.as_str());
                }
                None => {
                    let message = format!("cctx's instructions in {name} are a second copy");
                    self.note(Level::Warning, "rules", message, fix.as_str());
                }
            }
        }
    }

    fn files(&mut self, Installation { site, placement, .. }: &Installation<'_>, client: Client) {
        // A hook that is there without a policy may serve a teammate's.
        let launcher =
            Launcher { guards: site.has_policy().then_some(true), ..Launcher::for_scope(site.scope) };
        let name = client.profile().name;
        for (_, Obstacle { reason, fix }) in placement.unserved.iter().filter(|(it, _)| *it == client) {
            let message = format!("it does not get cctx's instructions, since {reason}");
            self.note(Level::Warning, name, message, format!("{fix}, and install again"));
        }
        let instructions =
            placement.read.iter().filter(|(it, _)| *it == client).map(|(_, file)| file.clone());
        let mut sound = Vec::new();
        for (path, piece) in site.wanted(client).into_iter().chain(instructions) {
            let found = site.open(&path).and_then(|file| {
                let is_current =
                    file.edit(file.content(), |text| piece.add(text, &launcher))? == file.content();
                Ok((is_current, matches!(piece, Piece::Hooks(_)) && hook_entries::is_lean(file.content())))
            });
            let label = format!("{} in {}", piece.label(), site.display(&path));
            let level = if matches!(piece, Piece::Hooks(_) | Piece::Plugin) {
                Level::Problem
            } else {
                Level::Warning
            };
            match found {
                Ok((true, is_lean)) => {
                    sound.push(if is_lean { format!("{label} (with {LEAN_FLAG})") } else { label })
                }
                Ok((false, _)) => {
                    let fix = format!("cctx install --target {client} --scope {}", site.scope);
                    self.note(level, name, format!("missing or out of date: {label}"), fix);
                }
                Err(error) => self.failed(name, error),
            }
        }
        if !sound.is_empty() {
            self.ok(name, sound.join(", "));
        }
    }

    fn problems(&self) -> usize {
        self.0.iter().filter(|finding| finding.level == Level::Problem).count()
    }
}

fn ago(at: i64, now: i64) -> String {
    format!("{} ago", units::duration(Duration::from_millis((now - at).max(0).unsigned_abs())))
}

impl Answer for Checkup {
    fn text(&self, _budget: Budget) -> String {
        let mut text = String::new();
        for Finding { level, subject, message, fix } in &self.0 {
            let (label, lead) = match level {
                Level::Ok => ("ok", "fix"),
                Level::Todo => ("to do", "next"),
                Level::Warning => ("warning", "fix"),
                Level::Problem => ("problem", "fix"),
            };
            text += &format!("{label:8} {subject:8} {message}\n");
            text.extend(fix.as_ref().map(|fix| format!("{:18}{lead}: {fix}\n", "")));
        }
        text += &units::count(self.problems(), "problem");
        match self.0.iter().filter(|finding| finding.level == Level::Todo).count() {
            0 => text,
            steps => format!("{text}; {} left for you to take", units::count(steps, "step")),
        }
    }

    fn json(&self, _budget: Budget) -> Value {
        answer::to_json(&CheckupJson { problems: self.problems(), findings: &self.0 })
    }

    fn status(&self) -> u8 {
        u8::from(self.problems() > 0)
    }
}
