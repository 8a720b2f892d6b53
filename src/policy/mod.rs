//! Policies: commands and paths that are refused, and limits on what `pctx batch` runs.
//!
//! A policy guards against accidents and is no sandbox. It only ever refuses. A rule that cannot be read is
//! reported, and the others hold.

mod calls;
mod client_rules;
mod codex_rules;
mod commands;
mod limits;
mod named_files;
mod paths;
mod pattern;
mod rule;

use std::path::{Path, PathBuf};

use serde_json::Value;

use self::calls::{Calls, Role};
use self::client_rules::ClientRules;
use self::commands::{AllowList, DenyList, unreadable_line};
pub use self::limits::{Limit, Limits};
use self::named_files::Places;
use self::paths::{Access, PathList};
pub use self::rule::{BATCH_REFUSAL, HOOK_REFUSAL, is_refusal};
use self::rule::{Rule, Source};
use crate::env::{self, Env};
use crate::error::Result;
use crate::text::json::items;
use crate::text::units;
use crate::{config, platform};

#[derive(Default)]
pub struct Policy {
    project: PathBuf,
    home: Option<PathBuf>,
    /// Those whose project files have been read.
    folders: Vec<PathBuf>,
    deny: Vec<DenyList>,
    allow: Option<AllowList>,
    paths: Vec<PathList>,
    pub limits: Limits,
    /// What was left out of the files, and why.
    pub problems: Vec<String>,
    /// Each file that has rules, with how many.
    pub sources: Vec<String>,
}

impl Policy {
    /// The user's rules, and those of the project at `root` and of any project around it.
    pub fn load(root: &Path) -> Self {
        let mut policy = Self::of_user(root);
        policy.add_projects(root);
        policy
    }

    /// Adds the rules that hold in the project at `root`, which may be another than the first.
    pub fn with_project(mut self, root: &Path) -> Self {
        if self.folders.first().is_none_or(|first| first != root) {
            // Some of the user's paths are read from the project's root.
            self.paths.extend(Self::of_user(root).paths);
            self.add_projects(root);
        }
        self
    }

    fn add_projects(&mut self, root: &Path) {
        for folder in root.ancestors().map(Path::to_owned) {
            if !self.folders.contains(&folder) {
                let file = folder.join(config::PROJECT_FILE);
                self.add(config::Policy::of_project(&file), &file, &folder);
                self.folders.push(folder);
            }
        }
    }

    pub fn of_user(root: &Path) -> Self {
        let project = root.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(root);
        let mut policy = Self { project: project.to_owned(), home: env::home(), ..Self::default() };
        if let Some(file) = env::settings_file() {
            policy.add(config::Policy::of_user(&file), &file, project);
        }
        policy
    }

    /// The files that [`Policy::load`] reads, whether or not they exist.
    pub fn files(root: &Path) -> Vec<PathBuf> {
        root.ancestors().map(|folder| folder.join(config::PROJECT_FILE)).chain(env::settings_file()).collect()
    }

    /// Whether another process, which takes the user's settings from `file`, denies the same paths as this one.
    pub fn has_same_paths_with(file: Option<&Path>) -> bool {
        let own = env::settings_file();
        let paths =
            |file: Option<&Path>| file.map(|it| config::Policy::of_user(it).0.deny_paths).unwrap_or_default();
        file == own.as_deref() || paths(file) == paths(own.as_deref())
    }

    /// Adds the deny rules of each client that this process runs under, so that wrapping a command changes nothing.
    pub fn with_rules_of_callers(mut self, env: &Env) -> Self {
        let ClientRules { commands, paths, problems } = ClientRules::of_callers(env);
        self.deny.extend(commands);
        self.paths.extend(paths);
        self.problems.extend(problems);
        self
    }

    /// Whether a hook has anything to refuse, or will have once a rule is corrected.
    pub fn needs_hook(&self) -> bool {
        !self.sources.is_empty() || !self.problems.is_empty()
    }

    /// Refuses a command line that starts in `cwd`, if a rule matches anything that it runs or names.
    pub fn check_command(&self, line: &str, cwd: &Path) -> Result<()> {
        if self.deny.is_empty() && self.allow.is_none() && self.paths.is_empty() {
            return Ok(());
        }
        let calls = Calls::of(line, &platform::slashed(cwd));
        self.deny.iter().try_for_each(|list| list.check(line, &calls))?;
        self.allow.iter().try_for_each(|list| list.check(&calls))?;
        self.check_files(&calls, cwd)?;
        if !calls.is_whole
            && let Some(rule) = self.paths.iter().find_map(|list| list.mentioned_in(line))
        {
            return Err(unreadable_line(&format!("may break the rule {rule}")));
        }
        // Bash would take a backslash for an escape, but the other shells of Windows separate folders with it.
        if !platform::HAS_POSIX_SHELL && line.contains('\\') {
            self.check_files(&Calls::of(&line.replace('\\', "/"), &platform::slashed(cwd)), cwd)?;
        }
        Ok(())
    }

    fn check_files(&self, calls: &Calls, cwd: &Path) -> Result<()> {
        let places = self.places(cwd);
        for (role, command) in calls.all.iter().filter(|_| !self.paths.is_empty()) {
            for named in named_files::words(command) {
                // A wrapper's other words are those of the command that it runs.
                if *role != Role::Wrapper || command.redirections.iter().any(|it| it.target == named.word) {
                    places
                        .paths(command, &named)
                        .iter()
                        .try_for_each(|path| self.check(path, named.access))?;
                }
            }
        }
        Ok(())
    }

    /// Refuses a path that a tool was given in `cwd`.
    pub fn check_path(&self, given: &str, cwd: &Path) -> Result<()> {
        if self.paths.is_empty() {
            return Ok(());
        }
        self.check(&self.places(cwd).resolve(cwd, given), Access::Unknown)
    }

    /// Whether a rule matches the absolute `path`, which has no links in it.
    pub fn denies(&self, path: &Path, is_folder: bool) -> bool {
        self.paths.iter().any(|list| list.denial(path, is_folder).is_some())
    }

    fn check(&self, path: &Path, access: Access) -> Result<()> {
        // A link is judged by its name and by where it leads. The end of the path need not exist yet.
        let real = |known: &Path| Some(platform::canonical(known).ok()?.join(path.strip_prefix(known).ok()?));
        let real: Option<PathBuf> = path.ancestors().find_map(real).map(|real| real.components().collect());
        let is_folder = path.is_dir();
        for list in self.paths.iter().filter(|list| list.only_for.is_none_or(|only| only == access)) {
            for name in [Some(path), real.as_deref().filter(|real| *real != path)].into_iter().flatten() {
                // To name a folder is to name all that it holds, which `folder/*` refuses.
                let of_content = || is_folder.then(|| list.denial(&name.join("*"), false)).flatten();
                if let Some(rule) = list.denial(name, is_folder).or_else(of_content) {
                    let inside = name.strip_prefix(&self.project).ok().filter(|it| *it != Path::new(""));
                    return Err(rule.refusal(&platform::slashed(inside.unwrap_or(name))));
                }
            }
        }
        Ok(())
    }

    fn places<'a>(&'a self, cwd: &'a Path) -> Places<'a> {
        Places { cwd, project: &self.project, home: self.home.as_deref() }
    }

    /// Takes in the settings of `file`, whose paths are read from the folder `project`.
    fn add(&mut self, (settings, warnings): (config::Policy, Vec<String>), file: &Path, project: &Path) {
        let source = |key: &str| Source::new(&format!("policy.{key}"), file);
        let mut outcomes: Vec<Result<(), String>> = Vec::new();
        let mut each = |key: &str, list: &Value, add: &mut dyn FnMut(&Rule) -> Result<(), String>| {
            outcomes.extend(items(list).iter().map(|item| match item.as_str() {
                Some(text) => add(&source(key).rule(text)),
                None => Err(source(key).rule(item.to_string()).unreadable("a rule is text in quotes")),
            }));
        };
        let (mut deny, mut paths) = (DenyList::default(), PathList::new(project, self.home.as_deref()));
        each("deny", &settings.deny, &mut |rule| deny.add(rule, &rule.text, true));
        each("deny_paths", &settings.deny_paths, &mut |rule| paths.add(rule, &rule.text));
        if !settings.allow.is_null() {
            let allow = self.allow.insert(AllowList { source: source("allow"), patterns: Vec::new() });
            each("allow", &settings.allow, &mut |rule| allow.add(rule));
        }
        let count = outcomes.iter().flatten().count();
        if count > 0 || !settings.allow.is_null() {
            self.sources.push(format!("{} in {}", units::count(count, "rule"), file.display()));
        }
        self.deny.extend(Some(deny).filter(|list| !list.0.is_empty()));
        self.paths.extend(Some(paths).filter(|list| list.count() > 0));
        let Limits { seconds, memory, file_size } = &mut self.limits;
        for (slot, key, value) in [
            (seconds, "max_seconds", settings.max_seconds),
            (memory, "max_memory_mb", settings.max_memory_mb),
            (file_size, "max_file_mb", settings.max_file_mb),
        ] {
            outcomes
                .extend(value.map(|value| Limit::lower(slot, value, source(key).rule(value.to_string()))));
        }
        self.problems.extend(warnings.into_iter().chain(outcomes.into_iter().filter_map(Result::err)));
    }
}
