//! Keeps a resident workspace's text index current between queries.
//!
//! With inotify a query learns cheaply what changed, and has that indexed. Without it the barrier is a
//! sweep, which stays exact by itself; notices only start the indexing sooner, so that less is scanned.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use super::indexer;
use super::snapshot::Snapshot;
use super::workspace::{Watching, Workspace};
use crate::error::{Context, Result};
use crate::panics::lock;
use crate::platform::{self, Notices};

/// A checkout writes many files in a row, so a sweep waits for this much quiet, or else for the longer time.
const QUIET_TIME: Duration = Duration::from_millis(300);
const MAX_WAIT: Duration = Duration::from_secs(5);

/// It ends with the workspace, which closes the channel and so ends the thread that follows it.
#[derive(Default)]
struct Watch {
    notices: Mutex<Option<Notices>>,
}

/// Has what the query had to scan indexed, and from then on what changes.
pub fn after_query(workspace: &Arc<Workspace>, snapshot: &Snapshot) {
    if workspace.watching() == Watching::Nothing {
        return;
    }
    indexer::catch_up(workspace, snapshot);
    if workspace.watching() == Watching::Notices {
        let weak = Arc::downgrade(workspace);
        workspace.change_follower.start(move || follow(&weak));
    }
}

/// Holds the workspace only while it works, so that an idle one can be unloaded.
fn follow(weak: &Weak<Workspace>) -> Result<()> {
    let (sender, changes) = mpsc::channel();
    if let Some(workspace) = weak.upgrade() {
        let notices = Notices::start(workspace.root(), sender).context(|| workspace.root().display())?;
        *lock(&workspace.warm::<Watch>().notices) = Some(notices);
    } else {
        return Ok(());
    }
    // Something may have changed before the watch began.
    let mut is_sweep_due = true;
    while let Some(folders) = next_changes(&changes, is_sweep_due) {
        let Some(workspace) = weak.upgrade() else { break };
        is_sweep_due = is_sweep_due || is_any_covered(&workspace, &folders)?;
        if is_sweep_due && !workspace.text_builder.is_running() {
            indexer::catch_up(&workspace, &workspace.snapshot()?);
            is_sweep_due = false;
        }
    }
    Ok(())
}

/// The folders of the next run of changes, or `None` once the watch has ended.
fn next_changes(changes: &Receiver<PathBuf>, may_be_empty: bool) -> Option<BTreeSet<PathBuf>> {
    let folder_of = |path: PathBuf| path.parent().map(Path::to_owned);
    let mut folders = BTreeSet::new();
    if !may_be_empty {
        folders.extend(folder_of(changes.recv().ok()?));
    }
    let started = Instant::now();
    while started.elapsed() < MAX_WAIT {
        match changes.recv_timeout(QUIET_TIME) {
            Ok(path) => folders.extend(folder_of(path)),
            Err(RecvTimeoutError::Timeout) => break,
            Err(RecvTimeoutError::Disconnected) => return None,
        }
    }
    Some(folders)
}

/// Builds and Git write all the time in folders that are not covered. The root's parent stands for anything.
fn is_any_covered(workspace: &Workspace, folders: &BTreeSet<PathBuf>) -> Result<bool> {
    let coverage = workspace.coverage()?;
    Ok(folders.iter().any(|folder| match folder.strip_prefix(workspace.root()) {
        Ok(inside) => coverage.admit(&platform::slashed(inside)).is_ok(),
        Err(_) => true,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::tests::{Project, eventually, fault_log, paths};

    fn followed(project: &Project) -> Arc<Workspace> {
        let workspace = Arc::new(Workspace::watching_by(
            Watching::Notices,
            &project.root,
            &project.state,
            &fault_log(&project.state),
        ));
        after_query(&workspace, &indexer::sync(&workspace).unwrap());
        eventually(|| lock(&workspace.warm::<Watch>().notices).is_some());
        workspace
    }

    #[test]
    fn changes_are_indexed_with_no_query() {
        let project = Project::new(&[("src/a.txt", "old")]);
        let _workspace = followed(&project);
        // The second round can only be found by a notice.
        for round in 1..=2 {
            (0..30).for_each(|file| project.write(&format!("src/{round}-{file}.txt"), "new"));
            eventually(|| project.workspace(false).snapshot().unwrap().pending().len() == 0);
        }
    }

    #[test]
    fn a_query_does_not_wait_for_a_notice() {
        let project = Project::new(&[("a", "")]);
        let workspace = followed(&project);
        project.write("b", "");
        assert_eq!(paths(&workspace), ["a", "b"]);
        assert!(!workspace.is_watching());
    }

    #[test]
    fn the_watch_ends_with_its_workspace() {
        let project = Project::new(&[("a", "")]);
        let workspace = followed(&project);
        let runner = workspace.change_follower.clone();
        drop(workspace);
        eventually(|| !runner.is_running());
    }

    #[test]
    fn writes_in_build_folders_cost_no_sweep() {
        let project = Project::new(&[("src/a", ""), ("node_modules/b", "")]);
        let covers = |folder: &str| {
            is_any_covered(&project.workspace(false), &[project.root.join(folder)].into()).unwrap()
        };
        assert_eq!(["src", "node_modules", ".git"].map(covers), [true, false, false]);
    }
}
