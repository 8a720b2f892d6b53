//! Rules for files, in the syntax of `.gitignore`.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobMatcher};

use super::rule::Rule;
use crate::platform;

/// What a command is known to do with a file that it names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Unknown,
}

/// The rules of one setting. Of those that match a path the last decides, and a folder decides for all in it.
#[derive(Debug)]
pub struct PathList {
    project: PathBuf,
    home: Option<PathBuf>,
    /// The one kind of access that it guards against, if not every kind.
    pub only_for: Option<Access>,
    rules: Vec<PathRule>,
}

#[derive(Debug)]
struct PathRule {
    rule: Rule,
    /// The folders from which the glob is read. With none, it matches at any depth.
    bases: Vec<PathBuf>,
    glob: Glob,
    /// Text that every match holds. Compiling the glob would cost a hook more than all else, so this comes first.
    literal: String,
    matcher: OnceLock<GlobMatcher>,
    only_folders: bool,
    is_exception: bool,
}

impl PathList {
    pub fn new(project: &Path, home: Option<&Path>) -> Self {
        Self {
            project: project.to_owned(),
            home: home.map(Path::to_owned),
            only_for: None,
            rules: Vec::new(),
        }
    }

    pub fn count(&self) -> usize {
        self.rules.len()
    }

    /// Adds `rule`, for the files that `glob` describes. The error is the report on a rule that is unreadable.
    pub fn add(&mut self, rule: &Rule, glob: &str) -> Result<(), String> {
        let (is_exception, glob) = glob.strip_prefix('!').map_or((false, glob), |rest| (true, rest));
        let (only_folders, glob) = (glob.ends_with('/'), glob.trim().trim_end_matches('/'));
        let (bases, rest) = self.bases_of(glob);
        if rest.is_empty() {
            return Err(rule.unreadable("it names no file"));
        }
        let from_base = if bases.is_empty() { format!("**/{rest}") } else { rest.to_owned() };
        let mut builder = GlobBuilder::new(&from_base);
        builder.literal_separator(true).backslash_escape(true).case_insensitive(platform::IGNORES_CASE);
        let built = builder.build().map_err(|error| rule.unreadable(error.kind()))?;
        let before_choices = rest.split(['[', '{', '\\']).next().unwrap_or_default();
        let literal =
            before_choices.split(['*', '?', '/']).max_by_key(|piece| piece.len()).unwrap_or_default();
        self.rules.push(PathRule {
            rule: rule.clone(),
            bases,
            glob: built,
            literal: literal.to_lowercase(),
            matcher: OnceLock::new(),
            only_folders,
            is_exception,
        });
        Ok(())
    }

    fn bases_of<'g>(&self, glob: &'g str) -> (Vec<PathBuf>, &'g str) {
        if let Some(rest) = glob.strip_prefix("~/").or(glob.strip_prefix("$HOME/")) {
            let real = self.home.as_deref().and_then(|home| platform::canonical(home).ok());
            return (self.home.clone().into_iter().chain(real).collect(), rest);
        }
        if let Some(rest) = glob.strip_prefix("//") {
            // On Windows, Claude Code writes `//c/Users` for a drive.
            let drive = rest
                .split_once('/')
                .map(|(first, inner)| (platform::shell_path(&format!("/{first}")), inner));
            return match drive.filter(|(drive, _)| drive.parent().is_none()) {
                Some((drive, inner)) => (vec![drive], inner),
                None => (vec!["/".into()], rest),
            };
        }
        // Git means the project by this, and most people the whole disk. Both are refused.
        if let Some(rest) = glob.strip_prefix('/') {
            return (vec![self.project.clone(), "/".into()], rest);
        }
        if let Some((drive, rest)) = glob.split_at_checked(3).filter(|(drive, _)| drive.ends_with(":/")) {
            return (vec![drive.into()], rest);
        }
        if glob.starts_with("**/") || !glob.contains('/') {
            return (Vec::new(), glob);
        }
        let (mut base, mut rest) = (self.project.as_path(), glob.trim_start_matches("./"));
        while let Some(inner) = rest.strip_prefix("../") {
            (base, rest) = (base.parent().unwrap_or(base), inner);
        }
        (vec![base.to_owned()], rest)
    }

    /// The rule that refuses the absolute `path`, or a folder around it.
    pub fn denial(&self, path: &Path, is_folder: bool) -> Option<&Rule> {
        let text = path.to_string_lossy().to_lowercase();
        let possible: Vec<&PathRule> = self.rules.iter().filter(|it| text.contains(&it.literal)).collect();
        path.ancestors().take_while(|_| !possible.is_empty()).find_map(|part| {
            let deciding = possible.iter().rfind(|it| self.is_match(it, part, is_folder || part != path))?;
            (!deciding.is_exception).then_some(&deciding.rule)
        })
    }

    /// A rule whose text stands in `line`, for a line in which the names of files cannot be told from the rest.
    pub fn mentioned_in(&self, line: &str) -> Option<&Rule> {
        let line = line.to_lowercase();
        let is_mentioned =
            |it: &&PathRule| !it.is_exception && !it.literal.is_empty() && line.contains(&it.literal);
        self.rules.iter().find(is_mentioned).map(|it| &it.rule)
    }

    fn is_match(&self, rule: &PathRule, path: &Path, is_folder: bool) -> bool {
        let is_match = |inside: &Path| {
            !inside.as_os_str().is_empty()
                && rule.matcher.get_or_init(|| rule.glob.compile_matcher()).is_match(inside)
        };
        if rule.only_folders && !is_folder {
            return false;
        }
        if rule.bases.is_empty() {
            // A rule for `secrets` is not meant for a project that happens to lie in such a folder.
            let unshared = self.project.ancestors().find_map(|shared| path.strip_prefix(shared).ok());
            return is_match(unshared.unwrap_or(path));
        }
        // On Windows each drive has a top of its own.
        let top = path.ancestors().last().unwrap_or(path);
        let bases = rule.bases.iter().map(|base| if base == Path::new("/") { top } else { base });
        bases.filter_map(|base| path.strip_prefix(base).ok()).any(is_match)
    }
}
