//! The walk that finds the covered files at or below a path, with their stamps.

use std::fs::DirEntry;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::Coverage;
use super::ignore_files::{self, Rules};
use super::path::WorkspacePath;
use super::reason::Reason;
use super::tracked::{self, Listing};
use crate::panics;
use crate::platform::{Stamp, WatchId, Watcher};

#[derive(Debug, Default)]
pub struct Survey {
    /// Sorted by path.
    pub files: Vec<(WorkspacePath, Stamp)>,
    /// What is not covered, for a reason that answers mention.
    pub left_out: Vec<(Arc<str>, Reason)>,
    pub folders: Vec<(Arc<str>, Folder)>,
    /// Ignore files that lie where no watch reaches, as they were before they were read.
    pub unwatched_rules: Vec<(PathBuf, Option<Stamp>)>,
    /// The repositories that were met, with their hidden files as they were before any was judged.
    pub repositories: Vec<(PathBuf, Listing)>,
    /// Some folder could not be watched, so events will not tell the whole story.
    pub missed_a_watch: bool,
}

/// A watched folder.
#[derive(Debug)]
pub struct Folder {
    pub watch: WatchId,
    /// `None` in a generated folder, which is watched only in case the evidence goes away.
    pub rules: Option<Rules>,
}

struct Walk<'a> {
    coverage: &'a Coverage,
    watcher: Option<&'a Watcher>,
    found: Mutex<Survey>,
}

impl Coverage {
    /// Surveys the whole root.
    pub fn sweep(&self, watcher: Option<&Watcher>) -> Survey {
        self.walk("".into(), &self.above, watcher)
    }

    /// Surveys one entry of a folder that has `rules`.
    pub fn survey(&self, path: &str, rules: &Rules, watcher: Option<&Watcher>) -> Survey {
        let mut survey = Survey::default();
        let absolute = self.root.join(path);
        let Ok(metadata) = absolute.symlink_metadata() else { return survey };
        match self.judge(rules, &absolute, path.rsplit('/').next().unwrap_or(path), metadata.file_type()) {
            Ok(()) if metadata.is_dir() => return self.walk(path.into(), rules, watcher),
            Ok(()) => survey.files.push((WorkspacePath::admitted(path), Stamp::of(&metadata))),
            Err(reason) => survey.leave_out(path.into(), reason),
        }
        survey
    }

    fn walk(&self, folder: Arc<str>, outer: &Rules, watcher: Option<&Watcher>) -> Survey {
        let walk = Walk { coverage: self, watcher, found: Mutex::default() };
        rayon::scope(|scope| walk.visit(scope, folder, outer));
        let mut survey = walk.found.into_inner().unwrap_or_else(PoisonError::into_inner);
        rayon::slice::ParallelSliceMut::par_sort_unstable_by(&mut survey.files[..], |a, b| a.0.cmp(&b.0));
        survey
    }
}

impl Walk<'_> {
    fn visit<'s>(&'s self, scope: &rayon::Scope<'s>, folder: Arc<str>, outer: &Rules) {
        let absolute =
            if folder.is_empty() { self.coverage.root.clone() } else { self.coverage.root.join(&*folder) };
        let mut here = Survey::default();
        // The watch comes before the listing, so that an entry is in the listing or in an event.
        let watch = self.watcher.map(|watcher| watcher.add(&absolute));
        let rules = match self.list(&folder, &absolute, outer, &mut here) {
            Ok((rules, subfolders)) => {
                for subfolder in subfolders {
                    let rules = rules.clone();
                    scope.spawn(move |scope| self.visit(scope, subfolder, &rules));
                }
                Some(rules)
            }
            Err(reason) => {
                here.leave_out(folder.clone(), reason);
                None
            }
        };
        match watch {
            Some(Ok(watch)) => here.folders.push((folder, Folder { watch, rules })),
            Some(Err(error)) => here.missed_a_watch = !is_gone_or_closed(&error),
            None => {}
        }
        panics::lock(&self.found).absorb(here);
    }

    /// Adds the folder's files to `here`, and returns its rules and its covered subfolders.
    fn list(
        &self,
        folder: &str,
        absolute: &Path,
        outer: &Rules,
        here: &mut Survey,
    ) -> Result<(Rules, Vec<Arc<str>>), Reason> {
        let entries = std::fs::read_dir(absolute).map_err(|_| Reason::Unreadable)?;
        let entries: Vec<_> = entries.flatten().map(|entry| (entry.file_name(), entry)).collect();
        let holds = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        if self.watcher.is_some() && holds(".git") {
            let exclude = ignore_files::exclude_file(absolute);
            here.unwatched_rules.extend(exclude.map(|file| (file.clone(), Stamp::at(&file))));
            here.repositories.push((absolute.to_owned(), tracked::hidden_files(absolute)));
        }
        let rules = self.coverage.enter(outer, absolute, &holds)?;
        let mut subfolders = Vec::new();
        let separator = if folder.is_empty() { "" } else { "/" };
        for (name, entry) in &entries {
            let path: Arc<str> = [folder, separator, &name.to_string_lossy()].concat().into();
            match self.examine(&rules, &name.to_string_lossy(), entry) {
                Ok(_) if name.to_str().is_none() => here.leave_out(path, Reason::BadName),
                Ok(Some(stamp)) => here.files.push((WorkspacePath::admitted(path), stamp)),
                Ok(None) => subfolders.push(path),
                Err(reason) => here.leave_out(path, reason),
            }
        }
        Ok((rules, subfolders))
    }

    /// A covered file's stamp, or `None` for a covered folder.
    fn examine(&self, rules: &Rules, name: &str, entry: &DirEntry) -> Result<Option<Stamp>, Reason> {
        let kind = entry.file_type().map_err(|_| Reason::Unreadable)?;
        self.coverage.judge(rules, &entry.path(), name, kind)?;
        if kind.is_dir() {
            return Ok(None);
        }
        entry.metadata().map(|metadata| Some(Stamp::of(&metadata))).map_err(|_| Reason::Unreadable)
    }
}

/// The parent's watch reports when such a folder is back or readable.
fn is_gone_or_closed(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::PermissionDenied)
}

impl Survey {
    fn leave_out(&mut self, path: Arc<str>, reason: Reason) {
        if reason.is_notable() {
            self.left_out.push((path, reason));
        }
    }

    fn absorb(&mut self, other: Self) {
        self.files.extend(other.files);
        self.left_out.extend(other.left_out);
        self.folders.extend(other.folders);
        self.unwatched_rules.extend(other.unwatched_rules);
        self.repositories.extend(other.repositories);
        self.missed_a_watch |= other.missed_a_watch;
    }
}
