//! The agent clients that cctx works with: where each keeps its files and what its hooks can do.
//!
//! A client is one row of [`table`]. Hooks, transcripts, `install`, `doctor` and `prompt --audit` read the row.

mod headless;
mod loading;
mod payload;
mod plugin;
mod profile;
pub mod settings;
mod table;

use std::fmt;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde_json::Value;

pub use self::headless::{
    FORWARDED_VARIABLES, HANDOFF_VARIABLE, Headless, ReplyForm, SERVER_NAME, Setup, SmallModel,
};
pub use self::loading::{Disk, Loader, real_path};
pub use self::payload::{Event, FailureForm, Field, Moment, PayloadForm, RefusalForm};
pub use self::plugin::{PLUGINS, PluginForm};
use self::profile::Profile;
pub use self::profile::{
    AgentForm, ContextForm, DenyRules, DenySyntax, Folder, HookForm, Imports, McpForm, Off, Place,
    ReplaceForm, Restore, RuleForm, Scope, TranscriptFormat, Trust, TrustRecord, Variable, WindowsShell,
};
pub use self::table::Client;
use crate::env::{self, Env};
use crate::platform;
use crate::variables::Variables;

/// The one client known to run a command for its status line.
pub const STATUS_LINE_CLIENT: Client = Client::Claude;

impl Client {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|client| client.profile().name == name)
    }

    pub fn profile(self) -> &'static Profile {
        &table::PROFILES[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.profile().name
    }

    /// The client that sent `payload` to a hook in this client's files.
    ///
    /// The strongest sign wins, then the one with most marks, then this client, then the earlier row.
    pub fn sender(self, payload: &Value) -> Self {
        let guests = Self::all().filter(|client| client.profile().runs_hooks_of.contains(&self));
        let (mut sender, mut best) = (self, None);
        for client in [self].into_iter().chain(guests) {
            for sign in client.profile().payload.signs.iter().filter(|sign| sign.is_in(payload)) {
                let evidence = Some((sign.strength, sign.marks.len()));
                if evidence > best {
                    (sender, best) = (client, evidence);
                }
            }
        }
        sender
    }

    /// The folder of the user's settings for this client.
    pub fn folder(self, env: &Env) -> Option<PathBuf> {
        self.profile().folder.path(env)
    }

    /// The conversation that this process runs in, if any client says.
    pub fn current_session(variables: Variables) -> Option<String> {
        let mut names = Self::all().flat_map(|client| client.profile().session_variables);
        names.find_map(|name| variables.text(name).filter(|id| !id.is_empty()))
    }

    /// The root of the project in which the client was started, if any client says.
    pub fn stated_root(variables: Variables) -> Option<PathBuf> {
        let folder = Self::all().find_map(|client| variables.path(client.profile().project_variable?))?;
        env::enclosing_root(&folder).ok()
    }

    /// Whether `name` is a hidden folder that some client keeps for itself, in a project or in the home folder.
    pub fn owns_folder(name: &str) -> bool {
        const SHARED_FOLDERS: [&str; 2] = [".config", ".github"];
        let is_first_of = |path: &str| path.split('/').next() == Some(name);
        let owns = |client: Self| {
            let Profile { folder, hook_files, agent_files, .. } = client.profile();
            let mut places = hook_files.iter().chain(*agent_files);
            matches!(folder, Folder::Home(path) | Folder::Variable(_, path) if is_first_of(path))
                || places.any(|place| matches!(place, Place::Project(path) if is_first_of(path)))
        };
        name.starts_with('.') && !SHARED_FOLDERS.contains(&name) && Self::all().any(owns)
    }

    /// The folders and stores in which its transcripts may be.
    pub fn transcript_places(self, env: &Env) -> Vec<PathBuf> {
        let Some(transcripts) = &self.profile().transcripts else { return Vec::new() };
        let base = transcripts.base.unwrap_or(self.profile().folder);
        let bases: Vec<PathBuf> = match base.moved_to(env) {
            // Other usage tools take a list of folders in the variable.
            Some(list) if !list.is_dir() => {
                list.to_string_lossy().split(',').map(|it| it.trim().into()).collect()
            }
            _ => base.path(env).into_iter().collect(),
        };
        let mut places = Vec::new();
        for base in bases {
            places.extend(transcripts.folders.iter().map(|folder| base.join(folder)));
        }
        if base.moved_to(env).is_none() {
            places.extend(transcripts.elsewhere.iter().filter_map(|folder| folder.path(env)));
        }
        let named_file = transcripts.file_variable.and_then(|variable| env.variables.path(variable));
        places.extend(named_file.filter(|file| file.is_absolute()));
        places
    }

    /// The paths of those `places` that belong to `scope`.
    pub fn paths(self, places: &[Place], scope: Scope, root: &Path, env: &Env) -> Vec<PathBuf> {
        let is_moved = self.profile().folder.moved_to(env).is_some();
        let path = |place: &Place| match (*place, scope) {
            (Place::Project(name), Scope::Project) => Some(root.join(name)),
            (Place::Project(_), Scope::User) | (_, Scope::Project) => None,
            (Place::OwnIfMoved(name), _) if is_moved => Some(self.folder(env)?.join(name)),
            (Place::Own(name), _) => Some(self.folder(env)?.join(name)),
            (Place::Home(name) | Place::OwnIfMoved(name), _) => Some(env.home.as_ref()?.join(name)),
        };
        places.iter().filter_map(path).collect()
    }

    /// The paths of `places` in the project of `env`, and then the user's.
    pub fn paths_in_both_scopes(self, places: &[Place], env: &Env) -> Vec<PathBuf> {
        [Scope::Project, Scope::User].map(|scope| self.paths(places, scope, &env.root, env)).concat()
    }
}

impl Folder {
    fn path(self, env: &Env) -> Option<PathBuf> {
        let home = env.home.as_deref();
        let in_home = |name: &str| home.map(|home| home.join(name));
        match self {
            Self::Home(name) => in_home(name),
            Self::Variable(variable, name) => env.variables.path(variable).or_else(|| in_home(name)),
            Self::Within { variable, default, name } => {
                Some(env.variables.path(variable).or_else(|| in_home(default))?.join(name))
            }
            Self::Application(name) => Some(platform::application_folder(home?).join(name)),
            Self::ApplicationData(name) => Some(platform::application_data(home)?.join(name)),
        }
    }

    fn moved_to(self, env: &Env) -> Option<PathBuf> {
        if let Self::Variable(variable, _) = self { env.variables.path(variable) } else { None }
    }
}

impl DenyRules {
    pub fn managed_files(&self, env: &Env) -> Vec<PathBuf> {
        let Some((folders, names)) = self.managed else { return Vec::new() };
        let folder =
            env.variables.path("CCTX_MANAGED_DIR").unwrap_or(platform::for_this_system(folders).into());
        names.iter().map(|name| folder.join(name)).collect()
    }
}

impl TranscriptFormat {
    /// The client whose format it is.
    pub fn writer(self) -> Option<Client> {
        Client::all().find(|client| client.profile().transcripts.as_ref().is_some_and(|it| it.format == self))
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.profile().name)
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Project { "project" } else { "user" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_has_the_name_that_the_command_line_accepts() {
        for client in Client::all() {
            assert_eq!(client.to_possible_value().unwrap().get_name(), client.profile().name);
        }
    }

    #[test]
    fn the_usage_store_s_numbers_keep_their_meaning() {
        let stored = [0, 1, 2, 3, 4].map(|number| postcard::from_bytes::<Client>(&[number]).unwrap().name());
        assert_eq!(stored, ["claude", "codex", "gemini", "opencode", "copilot"]);
    }

    #[test]
    fn every_sign_has_marks_and_a_source() {
        for sign in Client::all().flat_map(|client| client.profile().payload.signs) {
            assert!(!sign.marks.is_empty() && !sign.source.is_empty());
        }
    }

    #[test]
    fn a_clients_own_variable_moves_its_folder() {
        let variables = crate::variables::Variables::Fixed(&[("CODEX_HOME", "/elsewhere")]);
        let env = Env { variables, ..Env::in_home(Path::new("/home/dev")) };
        assert_eq!(Client::Codex.folder(&env), Some("/elsewhere".into()));
        assert_eq!(Client::Claude.folder(&env), Some("/home/dev/.claude".into()));
    }

    #[test]
    fn every_client_has_a_place_for_hooks_in_both_scopes() {
        let (root, env) = (Path::new("/project"), Env::in_home(Path::new("/home/dev")));
        for client in Client::all() {
            let files = |scope| client.paths(client.profile().hook_files, scope, root, &env);
            assert!(files(Scope::Project)[0].starts_with(root), "{client}");
            assert!(!files(Scope::User)[0].starts_with(root), "{client}");
        }
    }
}
