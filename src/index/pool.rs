//! The workspaces that one process has loaded, and when it lets them go.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::workspace::Workspace;
use crate::config;
use crate::panics::lock;
use crate::platform;
use crate::state::State;
use crate::state::faults::FaultLog;

/// Each takes one of the user's inotify instances, of which there are 128 by default.
const MAX_LOADED: usize = 32;
/// With less than this left for the machine or the cgroup, others need the memory more.
const MIN_AVAILABLE_BYTES: u64 = 128 << 20;

pub struct Pool {
    state: State,
    faults: FaultLog,
    is_resident: bool,
    loaded: Mutex<HashMap<PathBuf, Loaded>>,
}

struct Loaded {
    workspace: Arc<Workspace>,
    used: Instant,
}

impl Loaded {
    /// Requests and background work each hold the workspace.
    fn is_busy(&self) -> bool {
        Arc::strong_count(&self.workspace) > 1
    }
}

impl Pool {
    pub fn new(state: &State, faults: FaultLog, is_resident: bool) -> Self {
        Self { state: state.clone(), faults, is_resident, loaded: Mutex::default() }
    }

    /// The workspace of `root` if it is loaded, else one that is not kept and starts nothing.
    pub fn observe(&self, root: &Path) -> Arc<Workspace> {
        self.peek(root).unwrap_or_else(|| Arc::new(Workspace::new(root, &self.state, &self.faults, false)))
    }

    /// The workspace of `root` if it is loaded. This does not count as a use.
    pub fn peek(&self, root: &Path) -> Option<Arc<Workspace>> {
        lock(&self.loaded).get(root).map(|loaded| loaded.workspace.clone())
    }

    pub fn roots(&self) -> Vec<PathBuf> {
        lock(&self.loaded).keys().cloned().collect()
    }

    pub fn is_busy(&self) -> bool {
        lock(&self.loaded).values().any(Loaded::is_busy)
    }

    /// Drops the workspaces that are idle or gone and, under memory pressure, the least recently used.
    pub fn evict(&self, limits: &config::Index) {
        let machine = platform::machine_memory();
        let ceiling = heap_ceiling(limits, machine.physical_bytes);
        let is_pressed = platform::heap_bytes().is_some_and(|heap| heap > ceiling)
            || machine.available_bytes.is_some_and(|left| left < MIN_AVAILABLE_BYTES);
        if self.evict_by(limits.idle_time(), is_pressed) {
            platform::release_freed_memory();
        }
    }

    fn evict_by(&self, idle_time: Duration, is_pressed: bool) -> bool {
        let mut loaded = lock(&self.loaded);
        let before = loaded.len();
        loaded.retain(|root, entry| entry.is_busy() || (entry.used.elapsed() < idle_time && root.exists()));
        if is_pressed {
            drop_least_recent(&mut loaded);
        }
        loaded.len() < before
    }

    pub fn load(&self, root: &Path) -> Arc<Workspace> {
        let mut loaded = lock(&self.loaded);
        if loaded.len() >= MAX_LOADED && !loaded.contains_key(root) {
            drop_least_recent(&mut loaded);
        }
        let entry = loaded.entry(root.to_owned()).or_insert_with(|| Loaded {
            workspace: Arc::new(Workspace::new(root, &self.state, &self.faults, self.is_resident)),
            used: Instant::now(),
        });
        entry.used = Instant::now();
        entry.workspace.clone()
    }
}

/// Whatever the setting, half of the machine is left to other programs.
fn heap_ceiling(limits: &config::Index, physical_bytes: Option<u64>) -> u64 {
    limits.max_memory_mb.saturating_mul(1 << 20).min(physical_bytes.unwrap_or(u64::MAX) / 2)
}

fn drop_least_recent(loaded: &mut HashMap<PathBuf, Loaded>) {
    let oldest = loaded.iter().filter(|(_, entry)| !entry.is_busy()).min_by_key(|(_, entry)| entry.used);
    if let Some(root) = oldest.map(|(root, _)| root.clone()) {
        loaded.remove(&root);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    fn pool_of(count: usize) -> (tempfile::TempDir, Pool, Vec<PathBuf>) {
        let folder = tempfile::tempdir().unwrap();
        let state = State::new(Some(folder.path().join("state")));
        let pool = Pool::new(&state, crate::index::tests::fault_log(&state), true);
        let roots: Vec<PathBuf> = (0..count).map(|n| folder.path().join(n.to_string())).collect();
        for root in &roots {
            std::fs::create_dir(root).unwrap();
            pool.load(root);
        }
        (folder, pool, roots)
    }

    #[test]
    fn pressure_evicts_the_least_recently_used() {
        let (_folder, pool, roots) = pool_of(3);
        pool.load(&roots[0]);
        assert!(!pool.evict_by(HOUR, false));
        assert!(pool.evict_by(HOUR, true));
        assert_eq!(
            roots.iter().map(|root| pool.peek(root).is_some()).collect::<Vec<_>>(),
            [true, false, true]
        );
    }

    #[test]
    fn idle_workspaces_go_and_busy_ones_stay() {
        let (_folder, pool, roots) = pool_of(3);
        let _busy = pool.peek(&roots[1]);
        pool.evict_by(Duration::ZERO, true);
        assert_eq!(pool.roots(), [roots[1].clone()]);
    }

    #[test]
    fn a_small_machine_lowers_the_ceiling_and_a_large_one_does_not_raise_it() {
        let machines = [Some(2 << 30), Some(256 << 30), None];
        let ceilings = machines.map(|bytes| heap_ceiling(&config::Index::default(), bytes) >> 30);
        assert_eq!(ceilings, [1, 2, 2]);
    }

    #[test]
    fn only_so_many_are_loaded() {
        let (_folder, pool, roots) = pool_of(MAX_LOADED + 1);
        assert_eq!(pool.roots().len(), MAX_LOADED);
        assert!(pool.peek(&roots[0]).is_none());
    }
}
