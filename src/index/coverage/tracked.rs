//! The hidden files that a repository tracks. Workflows and linter settings are the project's own code.
//!
//! Git is asked, since only it reads every form of its index. Without Git, hidden files stay uncovered.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::index::git;
use crate::panics;
use crate::platform::Stamp;

/// Settings of agents and editors, and of tools that keep credentials among theirs. A trailing `*` stands
/// for any ending.
const SETTINGS: &[&str] = &[
    ".agents",
    ".aider*",
    ".amazonq",
    ".amp",
    ".crush*",
    ".factory",
    ".goose*",
    ".kilocode*",
    ".augment*",
    ".claude*",
    ".cline*",
    ".codex",
    ".continue",
    ".copilot",
    ".cursor*",
    ".gemini*",
    ".grok",
    ".junie",
    ".kiro",
    ".mcp.json",
    ".opencode*",
    ".qwen",
    ".roo*",
    ".trae",
    ".windsurf*",
    ".github/copilot",
    ".github/hooks",
    ".github/mcp.json",
    ".fleet",
    ".helix",
    ".idea",
    ".nvim*",
    ".vs",
    ".vscode",
    ".zed",
    ".azure",
    ".boto",
    ".bundle",
    ".config/gcloud",
    ".config/gh",
    ".gradle",
    ".m2",
    ".dev.vars*",
    ".docker/config.json",
    ".dockercfg",
    ".flaskenv",
    ".kube",
    ".my.cnf",
    ".s3cfg",
    ".sentryclirc",
    ".terraformrc",
    ".vault*",
    ".yarnrc*",
];
/// A hidden file with such a word in its name may hold what the word says.
const SECRET_WORDS: &[&str] = &[
    "apikey",
    "auth",
    "credential",
    "credentials",
    "creds",
    "history",
    "key",
    "keys",
    "passwd",
    "password",
    "passwords",
    "secret",
    "secrets",
    "token",
    "tokens",
];
/// Workflows are named for what they do, as `rotate-keys.yml` is.
const WORKFLOWS: &str = ".github/workflows/";
/// A daemon that has seen more repositories than this lists them again.
const MAX_REMEMBERED: usize = 256;

/// The files, and the folders that lead to them, as whole paths.
pub type Listing = Arc<HashSet<PathBuf>>;

static REMEMBERED: Mutex<BTreeMap<PathBuf, (Stamp, Listing)>> = Mutex::new(BTreeMap::new());

/// What `work_tree` tracks that is hidden or in a hidden folder. Git runs only if its index has changed.
pub fn hidden_files(work_tree: &Path) -> Listing {
    let Some(stamp) = git_folder(work_tree).and_then(|folder| Stamp::at(&folder.join("index"))) else {
        return Listing::default();
    };
    let remembered = || panics::lock(&REMEMBERED);
    if let Some((_, listing)) = remembered().get(work_tree).filter(|(seen, _)| *seen == stamp) {
        return listing.clone();
    }
    let names = git::run(work_tree, &["ls-files", "-z", "--", ".*", "*/.*"]).unwrap_or_default();
    let wanted = names.split(|byte| *byte == 0).filter_map(|name| str::from_utf8(name).ok());
    let with_folders = wanted
        .filter(|name| !is_settings(name) && !is_named_as_secret(name))
        .flat_map(|name| Path::new(name).ancestors());
    let listing: Listing = Arc::new(with_folders.map(|path| work_tree.join(path)).collect());
    let mut remembered = remembered();
    if remembered.len() >= MAX_REMEMBERED {
        remembered.clear();
    }
    remembered.insert(work_tree.to_owned(), (stamp, listing.clone()));
    listing
}

/// The `.git` folder of `work_tree` itself. That of a linked work tree or a submodule lies elsewhere.
pub fn git_folder(work_tree: &Path) -> Option<PathBuf> {
    let entry = work_tree.join(".git");
    if !entry.is_file() {
        return Some(entry);
    }
    Some(work_tree.join(std::fs::read_to_string(&entry).ok()?.strip_prefix("gitdir:")?.trim()))
}

fn is_named_as_secret(path: &str) -> bool {
    let hidden_part =
        if path.starts_with('.') { path } else { path.split_once("/.").map_or(path, |(_, rest)| rest) };
    let mut words = hidden_part.split(|c: char| !c.is_ascii_alphanumeric());
    !path.starts_with(WORKFLOWS)
        && words.any(|word| SECRET_WORDS.iter().any(|it| it.eq_ignore_ascii_case(word)))
}

fn is_settings(path: &str) -> bool {
    let path = format!("/{}/", path.to_ascii_lowercase());
    let mut starts = path.match_indices("/.").map(|(at, _)| &path[at + 1..]);
    starts.any(|rest| {
        SETTINGS.iter().any(|name| match name.strip_suffix('*') {
            Some(start) => rest.starts_with(start),
            None => rest.strip_prefix(name).is_some_and(|after| after.starts_with('/')),
        })
    })
}
