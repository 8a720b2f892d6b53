//! The compiled files on disk. Only a file that we wrote is ever replaced or removed.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::clients::{Client, Place, RuleForm, real_path};
use crate::error::{Context, Error, Result};
use crate::prompt::{blocks, markers};
use crate::text::decode;
use crate::{prompt, state};

const MARKER: &str = "<!-- cctx: compiled from ";
const MARKER_END: &str = " -->";
const RULE_FILE_PREFIX: &str = "cctx-";

/// The comment by which a compiled file names its source and is known to be ours.
pub fn marker(source_name: &str) -> String {
    format!("{MARKER}{source_name}{MARKER_END}")
}

/// The source that `text` names. The marker counts only as the first line after any front matter, where we write it.
fn compiled_from(text: &str) -> Option<String> {
    let own = own_part(text);
    let line = own[blocks::front_matter(&own).len()..].trim_start().lines().next()?;
    Some(line.trim_end().strip_prefix(MARKER)?.strip_suffix(MARKER_END)?.to_owned())
}

/// Where a client keeps a project's path-scoped rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RuleFolder {
    path: &'static str,
    form: RuleForm,
}

#[derive(Debug, Serialize)]
pub struct RuleFile {
    /// Relative to the root.
    pub path: String,
    pub globs: Vec<String>,
    pub text: String,
}

impl RuleFolder {
    pub fn of(client: Client) -> Option<Self> {
        match client.profile().loading.rule_folders.first() {
            Some((Place::Project(path), form)) if *form != RuleForm::Plain => {
                Some(Self { path, form: *form })
            }
            _ => None,
        }
    }

    pub(super) fn file(self, anchor: &str, globs: &[String], text: &str) -> RuleFile {
        RuleFile {
            path: format!("{}/{RULE_FILE_PREFIX}{anchor}{}", self.path, self.form.suffix()),
            globs: globs.to_vec(),
            text: self.form.front_matter(globs) + text,
        }
    }
}

/// The files that one source compiles to.
pub struct Target<'a> {
    pub root: &'a Path,
    pub source: &'a Path,
    pub source_name: &'a str,
    pub out: &'a Path,
    pub text: &'a str,
    pub rule_files: &'a [RuleFile],
}

impl Target<'_> {
    /// Line endings and the block that `cctx install` adds do not count.
    pub fn is_current(&self) -> Result<bool> {
        for (path, text) in self.files() {
            if existing(&path)?.is_none_or(|old| own_part(&old) != own_part(text)) {
                return Ok(false);
            }
        }
        Ok(self.outdated_rule_files().is_empty())
    }

    /// Nothing is written unless every file may be.
    pub fn save(&self, overwrite: bool) -> Result<()> {
        for (path, _) in self.files() {
            self.may_replace(&path, overwrite)?;
        }
        for (path, text) in self.files() {
            write(&path, text)?;
        }
        for path in self.outdated_rule_files() {
            std::fs::remove_file(&path).context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(())
    }

    /// The rule files come first, so that the standing file never points to one that is not there.
    fn files(&self) -> Vec<(PathBuf, &str)> {
        let rules = self.rule_files.iter().map(|file| (self.root.join(&file.path), file.text.as_str()));
        rules.chain([(self.out.to_owned(), self.text)]).collect()
    }

    fn may_replace(&self, path: &Path, overwrite: bool) -> Result<()> {
        let refuse = |why: &str, fix: &str| Err(Error::user(format!("{} {why}", path.display())).hint(fix));
        let (old, is_rule_file) = (existing(path)?.unwrap_or_default(), path != self.out);
        if real_path(path) == real_path(self.source) {
            let fix = "move the source first, for example to docs/agent-guide.md, and compile that";
            refuse("is the source, which is never overwritten", fix)
        } else if is_rule_file && (path.is_symlink() || !real_path(path).starts_with(self.root)) {
            refuse("is a link, or leads outside the project", "replace the link with a file or folder")
        } else if overwrite || own_part(&old).is_empty() {
            Ok(())
        } else if compiled_from(&old).is_none() {
            refuse(
                "exists and was not written by --compile",
                "choose another --out, or replace it with --force",
            )
        } else if is_rule_file && !self.is_source_of(&old) {
            refuse("was compiled from another source", "rename the section, or replace it with --force")
        } else {
            Ok(())
        }
    }

    fn is_source_of(&self, text: &str) -> bool {
        compiled_from(text).as_deref() == Some(self.source_name)
    }

    /// Those that an earlier run made of this source, for sections that are gone or now stand.
    fn outdated_rule_files(&self) -> Vec<PathBuf> {
        let wanted: Vec<PathBuf> = self.files().iter().map(|(path, _)| real_path(path)).collect();
        let mut outdated = Vec::new();
        for folder in Client::all().filter_map(RuleFolder::of) {
            for entry in self.root.join(folder.path).read_dir().into_iter().flatten().flatten() {
                let path = entry.path();
                let is_ours = entry.file_name().to_string_lossy().starts_with(RULE_FILE_PREFIX)
                    && existing(&path).ok().flatten().is_some_and(|old| self.is_source_of(&old));
                if is_ours && !wanted.contains(&real_path(&path)) && !outdated.contains(&path) {
                    outdated.push(path);
                }
            }
        }
        outdated
    }
}

fn write(path: &Path, text: &str) -> Result<()> {
    let old = existing(path)?;
    let text = match (old.as_deref().and_then(installed_block), installed_block(text)) {
        (Some(block), None) => format!("{text}\n{block}"),
        _ => text.to_owned(),
    };
    // Through a link, the file that it leads to is the one that changes.
    let real = real_path(path);
    if old.is_some() {
        // This keeps the permissions that the user gave it.
        return state::write_atomic(&real, text.as_bytes());
    }
    path.parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .context(|| format!("cannot write {}", path.display()))?;
    state::write_readable(&real, text.as_bytes())
}

fn existing(path: &Path) -> Result<Option<String>> {
    path.exists().then(|| decode::read_file(path, prompt::MAX_SOURCE_BYTES)).transpose()
}

fn installed_block(text: &str) -> Option<&str> {
    markers::installed_block(text).ok().flatten().map(|block| &text[block])
}

fn own_part(text: &str) -> String {
    let rest = installed_block(text).map_or(text.to_owned(), |block| text.replace(block, ""));
    rest.replace("\r\n", "\n").trim().to_owned()
}
