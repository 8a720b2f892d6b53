//! Which files of a root the code tools may see: what ripgrep would search and the hidden files that Git
//! tracks, less dependencies, build output and secrets, adjusted by the root's registration.
//!
//! A sweep, a change event and a read of one path all come to the same two decisions, [`Coverage::judge`]
//! and [`Coverage::enter`], so they cannot disagree.

mod generated;
mod ignore_files;
mod path;
mod reason;
pub mod secrets;
mod survey;
#[cfg(test)]
mod tests;
pub mod tracked;

use std::fs::{FileType, Metadata};
use std::path::{Component, Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

pub use self::ignore_files::{Rules, git_common_folder};
pub use self::path::WorkspacePath;
pub use self::reason::{MAX_FILE_BYTES, Reason};
pub use self::survey::{Folder, Survey};
use super::registry::{self, Registration};
use crate::error::{Context, Error, Result};
use crate::platform;
use crate::policy::Policy;
use crate::state::State;

const VERSION_CONTROL: [&str; 4] = [".git", ".hg", ".svn", ".jj"];

pub struct Coverage {
    root: PathBuf,
    include: Gitignore,
    exclude: Gitignore,
    only: Vec<PathBuf>,
    /// The ignore rules that the root inherits.
    above: Rules,
    policy: Policy,
}

impl Coverage {
    pub fn load(root: &Path, state: &State) -> Result<Self> {
        // A folder used as a root obeys the registration of the work tree around it.
        let work_tree = crate::env::enclosing_root(root)?;
        let registered = registry::load(state)?.into_iter();
        let nearest = registered
            .filter(|entry| root.starts_with(&entry.root) && entry.root.starts_with(&work_tree))
            .max_by_key(|entry| entry.root.as_os_str().len());
        Self::new(root, &nearest.unwrap_or_default())
    }

    pub fn new(root: &Path, registration: &Registration) -> Result<Self> {
        let globs = |globs: &[String]| {
            let mut builder = GitignoreBuilder::new(&registration.root);
            builder.allow_unclosed_class(false);
            let built = globs.iter().try_fold(&mut builder, |builder, glob| builder.add_line(None, glob));
            built.and_then(|builder| builder.build()).map_err(|error| {
                Error::user(error.to_string())
                    .hint("write globs as in .gitignore, such as .github or '*.min.js'")
            })
        };
        let policy = Policy::load(root);
        if policy.denies(root, true) {
            policy.check_path(".", root)?;
        }
        Ok(Self {
            policy,
            root: root.to_owned(),
            include: globs(&registration.include)?,
            exclude: globs(&registration.exclude)?,
            only: registration.only.iter().map(|path| registration.root.join(path)).collect(),
            above: Rules::above(root),
        })
    }

    /// Whether its registration adds files, which Git may not watch.
    pub fn is_widened(&self) -> bool {
        !self.include.is_empty()
    }

    /// The files outside the root that decide coverage, whether or not they exist.
    pub fn outside_files(root: &Path, state: &State) -> Vec<PathBuf> {
        [Rules::files_above(root), registry::files(state), Policy::files(root)].concat()
    }

    /// Whether a change to the entry `name` can change what its folder covers.
    pub fn depends_on(name: &str, came_or_went: bool) -> bool {
        ignore_files::NAMES.contains(&name)
            || (came_or_went && (VERSION_CONTROL.contains(&name) || generated::is_evidence(name)))
    }

    /// Checks the file or folder at `path`, which is relative to the root.
    pub fn admit(&self, path: &str) -> Result<(WorkspacePath, FileType)> {
        if !Path::new(path).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(Error::user(format!("{path} is outside the root, {}", self.root.display())));
        }
        let mut at = self.root.clone();
        let mut rules = self.above.clone();
        let kind_of = |at: &Path| at.symlink_metadata().context(|| format!("cannot read {path}"));
        let mut kind = kind_of(&at)?.file_type();
        let refusal = |reason: Reason, at: &Path| {
            let by_rule = (reason == Reason::Denied).then(|| self.policy.check_path(path, &self.root).err());
            let culprit = platform::slashed(at.strip_prefix(&self.root).unwrap_or(at));
            by_rule.flatten().unwrap_or_else(|| reason.refusal(path, &culprit))
        };
        let enter = |rules: &Rules, at: &Path| {
            self.enter(rules, at, &|name| at.join(name).exists()).map_err(|reason| refusal(reason, at))
        };
        for name in path.split('/').filter(|name| !name.is_empty()) {
            rules = enter(&rules, &at)?;
            at.push(name);
            kind = kind_of(&at)?.file_type();
            self.judge(&rules, &at, name, kind).map_err(|reason| refusal(reason, &at))?;
        }
        if kind.is_dir() {
            enter(&rules, &at)?;
        }
        Ok((WorkspacePath::admitted(path), kind))
    }

    /// Checks a file that is read by its exact name. That may be a dependency's, although none is searched.
    pub fn admit_named(&self, path: &str) -> Result<(WorkspacePath, FileType)> {
        self.admit(path).or_else(|refusal| {
            self.policy.check_path(path, &self.root)?;
            self.admit_dependency(path).ok_or(refusal)
        })
    }

    fn admit_dependency(&self, path: &str) -> Option<(WorkspacePath, FileType)> {
        let is_dependency = |path: &Path| {
            path.ancestors().skip(1).any(|folder| {
                folder != Path::new("") && generated::holds_dependencies(&self.root.join(folder))
            })
        };
        if !is_dependency(Path::new(path)) {
            return None;
        }
        // pnpm and workspaces link their packages, so it is the real file that is judged.
        let real = platform::canonical(&self.root.join(path)).ok()?;
        let inside = real.strip_prefix(&self.root).ok()?;
        if !is_dependency(inside) {
            return self.admit(&platform::slashed(inside)).ok();
        }
        for part in real.ancestors().take_while(|part| *part != self.root) {
            self.check_not_forbidden(part, part.file_name()?.to_str()?, part != real).ok()?;
        }
        let file_type = real.metadata().ok().filter(Metadata::is_file)?.file_type();
        Some((WorkspacePath::admitted(platform::slashed(inside)), file_type))
    }

    /// The reasons that neither an ignore file nor an exact name overrides.
    fn check_not_forbidden(&self, path: &Path, name: &str, is_folder: bool) -> Result<(), Reason> {
        if self.policy.denies(path, is_folder) {
            return Err(Reason::Denied);
        }
        if secrets::is_secret_name(name, is_folder) {
            return Err(Reason::Secret);
        }
        if VERSION_CONTROL.contains(&name) {
            return Err(Reason::VersionControl);
        }
        let leads_to = |only: &PathBuf| path.starts_with(only) || only.starts_with(path);
        if self.exclude.matched(path, is_folder).is_ignore()
            || !(self.only.is_empty() || self.only.iter().any(leads_to))
        {
            return Err(Reason::Excluded);
        }
        Ok(())
    }

    /// Decides on one entry of a folder that has `rules`.
    fn judge(&self, rules: &Rules, path: &Path, name: &str, kind: FileType) -> Result<(), Reason> {
        let is_folder = kind.is_dir();
        self.check_not_forbidden(path, name, is_folder)?;
        if !self.include.matched(path, is_folder).is_ignore() {
            match rules.matched(path, is_folder) {
                Match::Ignore(()) => return Err(Reason::Ignored),
                Match::None if (name.starts_with('.') || rules.only_tracked) && !rules.is_tracked(path) => {
                    return Err(Reason::Hidden);
                }
                _ => {}
            }
        }
        match kind {
            _ if kind.is_symlink() => Err(Reason::Symlink),
            _ if is_folder || kind.is_file() => Ok(()),
            _ => Err(Reason::Special),
        }
    }

    /// The rules for the entries of `folder`, unless what it `holds` shows it to be generated.
    fn enter(&self, outer: &Rules, folder: &Path, holds: &dyn Fn(&str) -> bool) -> Result<Rules, Reason> {
        let is_wanted = || folder == self.root || self.include.matched(folder, true).is_ignore();
        if generated::is_generated(folder, holds) && !is_wanted() {
            return Err(Reason::Generated);
        }
        let mut rules = outer.inside(folder, holds);
        let is_hidden = folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if is_hidden || rules.only_tracked {
            rules.only_tracked = !is_wanted() && outer.matched(folder, true).is_none();
        }
        Ok(rules)
    }
}

/// Refuses the folders that hold everything a user has.
pub fn check_root(root: &Path, home: Option<&Path>) -> Result<()> {
    let home = home.and_then(|home| platform::canonical(home).ok());
    if root.parent().is_none() || home.is_some_and(|home| home.starts_with(root)) {
        return Err(Error::user(format!(
            "{} is not a project: it holds the whole home folder",
            root.display()
        ))
        .hint("run in a project's folder, or name one as the root"));
    }
    Ok(())
}

/// `given` as a path below `root`, with forward slashes; empty for the root itself.
///
/// Answers print paths relative to the root, so that reading comes first. A path that starts with a dot
/// or exists only there is taken from `cwd`.
pub fn relative_path(root: &Path, cwd: &Path, given: &str) -> Result<String> {
    let path = Path::new(given);
    let is_dotted = matches!(path.components().next(), Some(Component::CurDir | Component::ParentDir));
    let is_from_cwd =
        cwd.starts_with(root) && (is_dotted || (!root.join(path).exists() && cwd.join(path).exists()));
    let absolute = platform::without_parent_steps(&if is_from_cwd { cwd } else { root }.join(path));
    // The root may be spelled through a symlink, as /tmp is on macOS.
    let is_root = |ancestor: &&Path| platform::canonical(ancestor).is_ok_and(|real| real == root);
    let inside = absolute.strip_prefix(root).ok().or_else(|| {
        absolute.ancestors().filter(is_root).last().and_then(|alias| absolute.strip_prefix(alias).ok())
    });
    inside.map(platform::slashed).ok_or_else(|| {
        Error::user(format!("{given} is outside the root, {}", root.display()))
            .hint("name the project that holds it as the root")
    })
}
