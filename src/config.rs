//! Optional settings: the user's `config.toml`, then the project's `.cctx.toml`.
//!
//! A project's file arrives with a clone, so it has a type of its own that holds only what cannot
//! expose anything. A setting that cannot be used is a warning, and the others still apply.

mod lists;
mod reading;

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::reading::{MAX_FILE_BYTES, read};
use crate::text::decode;

pub const PROJECT_FILE: &str = ".cctx.toml";
const ONLY_TIGHTENS: &str =
    " (a project's file may only tighten settings; the others belong in your own config.toml)";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub scrub: Scrub,
    policy: Policy,
    pub spool: Spool,
    pub cache: Cache,
    pub index: Index,
    pub embeddings: Embeddings,
    pub journal: Journal,
    pub hooks: Hooks,
    /// What was left out of the files, and why.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scrub {
    /// Regular expressions to mask, such as `acme_[0-9a-f]{32}`. With a group, only the group is masked.
    pub patterns: Vec<String>,
    /// Regular expressions for whole values or key names that are never masked.
    pub exceptions: Vec<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spool {
    /// One spool's size; past it the head and the tail are kept.
    pub max_file_mb: u64,
    pub max_total_mb: u64,
    pub max_days: u64,
}

impl Default for Spool {
    fn default() -> Self {
        Self { max_file_mb: 256, max_total_mb: 1024, max_days: 7 }
    }
}

/// The answers of `run` and `ask`.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cache {
    pub max_total_mb: u64,
    pub max_days: u32,
}

impl Default for Cache {
    fn default() -> Self {
        Self { max_total_mb: 16, max_days: 30 }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Index {
    /// The daemon's heap; above it the least recently used workspaces are unloaded.
    pub max_memory_mb: u64,
    /// An unused workspace is unloaded, and an unused daemon exits, after this long.
    pub idle_minutes: f64,
}

impl Default for Index {
    fn default() -> Self {
        Self { max_memory_mb: 2048, idle_minutes: 15.0 }
    }
}

impl Index {
    pub fn idle_time(&self) -> Duration {
        Duration::try_from_secs_f64(self.idle_minutes.max(0.0) * 60.0).unwrap_or(Duration::MAX)
    }
}

/// The model of search by meaning. It is sent code, so a project has no say in it.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Embeddings {
    pub backend: Option<EmbeddingBackend>,
    pub model: Option<String>,
    pub url: Option<String>,
    pub region: Option<String>,
    /// Some models were trained with a word before each text, such as `search_query: `.
    pub query_prefix: String,
    pub passage_prefix: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EmbeddingBackend {
    #[default]
    Local,
    Ollama,
    Tei,
    Bedrock,
}

impl EmbeddingBackend {
    pub fn name(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Ollama => "ollama",
            Self::Tei => "tei",
            Self::Bedrock => "bedrock",
        }
    }
}

/// Limits on what is captured. Entries that someone recorded are kept regardless.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Journal {
    pub max_events: u32,
    /// Counted from when a conversation last added something.
    pub max_days: u32,
}

impl Default for Journal {
    fn default() -> Self {
        Self { max_events: 200_000, max_days: 90 }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hooks {
    /// Whether shell output is ever replaced by its digest.
    pub digest: bool,
    /// Replace it from this size on, and not only when the client would cut it.
    pub digest_over_bytes: Option<usize>,
}

impl Default for Hooks {
    fn default() -> Self {
        Self { digest: true, digest_over_bytes: None }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ProjectConfig {
    scrub: ProjectScrub,
    policy: ProjectPolicy,
}

/// One file's policy. The lists are kept as they were written, so that one bad rule does not cost the others.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    pub deny: Value,
    pub deny_paths: Value,
    pub allow: Value,
    pub max_seconds: Option<f64>,
    pub max_memory_mb: Option<f64>,
    pub max_file_mb: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ProjectPolicy {
    deny: Value,
    deny_paths: Value,
    max_seconds: Option<f64>,
    max_memory_mb: Option<f64>,
    max_file_mb: Option<f64>,
}

impl Policy {
    /// The policy in the user's `file`, and the warnings that may concern it.
    pub fn of_user(file: &Path) -> (Self, Vec<String>) {
        let mut warnings = Vec::new();
        (read::<Config>(file, "", &mut warnings).policy, Self::own_warnings(file, warnings))
    }

    pub fn of_project(file: &Path) -> (Self, Vec<String>) {
        let mut warnings = Vec::new();
        let ProjectPolicy { deny, deny_paths, max_seconds, max_memory_mb, max_file_mb } =
            read::<ProjectConfig>(file, ONLY_TIGHTENS, &mut warnings).policy;
        let policy = Self { deny, deny_paths, allow: Value::Null, max_seconds, max_memory_mb, max_file_mb };
        (policy, Self::own_warnings(file, warnings))
    }

    /// Those about its keys, however they are misspelled, and about lines of a file that has a policy.
    fn own_warnings(file: &Path, mut warnings: Vec<String>) -> Vec<String> {
        let names_it = |text: &str| ["polic", "deny", "allow"].iter().any(|word| text.contains(word));
        warnings.retain(|warning| match warning.strip_prefix(&format!("{}: `", file.display())) {
            Some(rest) => rest.split('`').next().is_some_and(names_it),
            None => decode::read_file(file, MAX_FILE_BYTES).map_or(true, |text| text.contains("policy")),
        });
        warnings
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ProjectScrub {
    patterns: Vec<String>,
}

impl Config {
    pub fn load(user_file: Option<&Path>, root: Option<&Path>) -> Self {
        let mut warnings = Vec::new();
        let mut config: Self = user_file.map(|file| read(file, "", &mut warnings)).unwrap_or_default();
        if let Some(root) = root {
            let project: ProjectConfig = read(&root.join(PROJECT_FILE), ONLY_TIGHTENS, &mut warnings);
            config.scrub.patterns.extend(project.scrub.patterns);
        }
        Self { warnings, ..config }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(user: &str, project: &str) -> Config {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("config.toml"), user).unwrap();
        std::fs::write(folder.path().join(PROJECT_FILE), project).unwrap();
        Config::load(Some(&folder.path().join("config.toml")), Some(folder.path()))
    }

    #[test]
    fn patterns_of_both_files_add_up() {
        let config = load("\u{feff}scrub.patterns = ['a']\r\n", "scrub.patterns = ['b']");
        assert_eq!(config.scrub.patterns, ["a", "b"]);
        assert_eq!(config.warnings, [""; 0]);
    }

    #[test]
    fn a_bad_setting_is_a_warning_and_the_others_apply() {
        for (bad, named) in [
            ("max_dayz = 1", "`spool.max_dayz` is ignored: unknown field"),
            ("max_days = 'a week'", "`spool.max_days` is ignored: invalid type"),
            ("max_days = -1", "`spool.max_days` is ignored: invalid value"),
            ("max_days = a week", "line 3 is ignored"),
            ("max_file_mb = 6", "line 3 is ignored"),
            ("[later]\nkey = 1", "`later.key` is ignored"),
        ] {
            let config = load(&format!("[spool]\nmax_file_mb = 5\n{bad}\n[scrub]\npatterns = ['a']"), "");
            assert_eq!(
                (config.spool.max_file_mb, config.spool.max_days, config.scrub.patterns.len()),
                (5, 7, 1),
                "{bad}"
            );
            assert!(matches!(&config.warnings[..], [only] if only.contains(named)), "{:?}", config.warnings);
        }
    }

    #[test]
    fn a_project_cannot_loosen_scrubbing_or_quotas() {
        let config = load("", "scrub.exceptions = ['.*']\nscrub.patterns = ['a']\nspool.max_days = 0");
        assert_eq!(
            (config.scrub.exceptions.len(), config.scrub.patterns.len(), config.spool.max_days),
            (0, 1, 7)
        );
        assert!(
            config.warnings.len() == 2
                && config.warnings.iter().all(|warning| warning.contains("may only tighten"))
        );
    }
}
