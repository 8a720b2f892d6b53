//! The agent clients that cctx works with: where each keeps its files and what its hooks can do.
//!
//! A client is one row of [`table`]. Hooks, `install` and `doctor` read the row.

mod table;

use std::fmt;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::platform;
use crate::platform::path_variable;

#[derive(ValueEnum, Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[value(rename_all = "lower")]
pub enum Client {
    Claude,
    Codex,
    Gemini,
    OpenCode,
    Copilot,
    Cursor,
    VsCode,
    Windsurf,
    Grok,
}

#[derive(ValueEnum, Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Scope {
    /// Files in the project, which can be committed
    #[default]
    Project,
    /// Your own settings, for every project
    User,
}

pub struct Profile {
    pub name: &'static str,
    pub title: &'static str,
    /// Its executables, by which it is found on the machine.
    pub programs: &'static [&'static str],
    pub folder: Folder,
    /// Whether its settings may hold comments and trailing commas.
    pub reads_jsonc: bool,
    pub hook_files: &'static [Place],
    pub hook_form: HookForm,
    /// The events to hook, each with a matcher or with `""`.
    pub events: &'static [(&'static str, &'static str)],
    pub context: ContextForm,
    pub restore: Restore,
    /// How a hook replaces shell output, where one can without turning it into an error.
    pub replace: Option<ReplaceForm>,
    pub mcp_files: &'static [Place],
    pub mcp_form: McpForm,
    pub instruction_files: &'static [Place],
    /// Where the explorer subagent goes, or the skill if the file is a `SKILL.md`.
    pub agent_files: &'static [Place],
    pub trust: &'static [Trust],
}

/// Where a client keeps the user's settings.
pub enum Folder {
    /// Under the home folder.
    Home(&'static str),
    /// The folder that the variable names, else this one under the home folder.
    Variable(&'static str, &'static str),
    /// Under the folder that the variable names, else under this folder of the home folder.
    Within { variable: &'static str, default: &'static str, name: &'static str },
    /// Under the platform's folder for application settings.
    Application(&'static str),
}

/// A file that a client reads. Where a row lists several for a scope, the first that exists is used, so
/// that a new file never hides one that the user relies on.
#[derive(Clone, Copy)]
pub enum Place {
    Project(&'static str),
    /// In the client's [`Folder`].
    Own(&'static str),
    Home(&'static str),
    /// In the client's folder if a variable has moved that, else in the home folder.
    OwnIfMoved(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookForm {
    /// `{"hooks": {EVENT: [{"matcher", "hooks": [HANDLER]}]}}`, with a timeout of so many units a second.
    Grouped {
        units_per_second: u64,
    },
    Copilot,
    Cursor,
    VsCode,
    Windsurf,
    /// A JavaScript module that calls `cctx hook`.
    Plugin,
}

/// The one shape in which a client accepts text from a hook.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ContextForm {
    /// `hookSpecificOutput.additionalContext`
    Nested,
    /// This key at the top.
    Flat(&'static str),
    None,
}

/// How the resume block reaches the model after a compaction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Restore {
    /// The start hook fires again.
    OnStart,
    /// Nothing fires, so it rides on the next prompt or tool hook.
    OnNextHook,
    /// Nothing fires and a prompt hook cannot answer, so it rides on the next tool hook.
    OnNextTool,
    /// Our plugin adds it to the system prompt.
    InSystemPrompt,
    /// The agent has to run `cctx journal resume`.
    ByCommand,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReplaceForm {
    /// `hookSpecificOutput.updatedToolOutput`, in the shape of the tool's own response.
    UpdatedToolOutput,
    /// `modifiedResult.textResultForLlm`
    ModifiedResult,
    /// `output`, which our plugin assigns.
    Output,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum McpForm {
    /// `mcpServers.NAME = {command, args}`
    McpServers,
    /// `servers.NAME = {type, command, args}`
    VsCode,
    /// `mcp.NAME = {type, command: [...]}`
    OpenCode,
    /// `[mcp_servers.NAME]`; with `forwards_variables`, the client hides variables that are not listed.
    Toml { forwards_variables: bool },
}

/// A step that only the user may take before a client runs what `install` wrote.
pub struct Trust {
    pub record: TrustRecord,
    pub project_only: bool,
    pub step: &'static str,
}

/// Where a client notes that the step was taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TrustRecord {
    ClaudeProjects,
    CodexProjects,
    CodexHooks,
    GeminiFolders,
    CopilotFolders,
    Unknown,
}

impl Client {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|client| client.profile().name == name)
    }

    pub fn profile(self) -> &'static Profile {
        table::profile(self)
    }

    /// The folder of the user's settings for this client.
    pub fn folder(self, home: &Path) -> PathBuf {
        match self.profile().folder {
            Folder::Home(name) => home.join(name),
            Folder::Variable(variable, name) => path_variable(variable).unwrap_or_else(|| home.join(name)),
            Folder::Within { variable, default, name } => {
                path_variable(variable).unwrap_or_else(|| home.join(default)).join(name)
            }
            Folder::Application(name) => platform::application_folder(home).join(name),
        }
    }

    /// The paths of those `places` that belong to `scope`.
    pub fn paths(self, places: &[Place], scope: Scope, root: &Path, home: Option<&Path>) -> Vec<PathBuf> {
        let is_moved = matches!(self.profile().folder, Folder::Variable(variable, _) if path_variable(variable).is_some());
        let path = |place: &Place| match (*place, scope) {
            (Place::Project(name), Scope::Project) => Some(root.join(name)),
            (Place::Project(_), Scope::User) | (_, Scope::Project) => None,
            (Place::OwnIfMoved(name), _) if is_moved => Some(self.folder(home?).join(name)),
            (Place::Own(name), _) => Some(self.folder(home?).join(name)),
            (Place::Home(name) | Place::OwnIfMoved(name), _) => Some(home?.join(name)),
        };
        places.iter().filter_map(path).collect()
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
    fn every_client_has_a_place_for_hooks_in_both_scopes() {
        let (root, home) = (Path::new("/project"), Some(Path::new("/home/dev")));
        for client in Client::all() {
            let files = |scope| client.paths(client.profile().hook_files, scope, root, home);
            assert!(files(Scope::Project)[0].starts_with(root), "{client}");
            assert!(!files(Scope::User)[0].starts_with(root), "{client}");
        }
    }
}
