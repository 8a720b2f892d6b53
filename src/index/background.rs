//! Work that no caller waits for. Its faults go to the log, and a panic costs only that attempt.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::error::{Context, Error, Result};
use crate::panics;
use crate::state::faults::FaultLog;

/// A full disk or a held lock may pass, but not at once, and each attempt is minutes of work.
const PAUSE_AFTER_FAULT: Duration = Duration::from_secs(60);

/// Runs one kind of work, one attempt at a time.
pub struct Runner {
    what: &'static str,
    faults: FaultLog,
    phase: Mutex<Phase>,
}

enum Phase {
    Idle,
    Running,
    Failed { at: Instant, fault: String },
}

impl Runner {
    /// `what` completes "cannot …" in the log.
    pub fn new(what: &'static str, faults: &FaultLog) -> Arc<Self> {
        Arc::new(Self { what, faults: faults.clone(), phase: Mutex::new(Phase::Idle) })
    }

    /// Starts `work` on a thread of its own, unless an attempt is running or has just failed.
    pub fn start(self: &Arc<Self>, work: impl FnOnce() -> Result<()> + Send + 'static) {
        match &mut *self.phase() {
            Phase::Running => return,
            Phase::Failed { at, .. } if at.elapsed() < PAUSE_AFTER_FAULT => return,
            phase => *phase = Phase::Running,
        }
        let runner = self.clone();
        let started = std::thread::Builder::new().spawn(move || {
            runner.finish(
                panics::contain(work)
                    .unwrap_or_else(|cause| Err(Error::system(format!("a bug in cctx: {cause}")))),
            );
        });
        if let Err(error) = started.context(|| "cannot start a thread") {
            self.finish(Err(error));
        }
    }

    pub fn is_running(&self) -> bool {
        matches!(*self.phase(), Phase::Running)
    }

    /// Why the last attempt failed, if it did.
    pub fn fault(&self) -> Option<String> {
        match &*self.phase() {
            Phase::Failed { fault, .. } => Some(fault.clone()),
            Phase::Idle | Phase::Running => None,
        }
    }

    /// For when the same work has since been done in the foreground.
    pub fn forget_fault(&self) {
        let mut phase = self.phase();
        if matches!(*phase, Phase::Failed { .. }) {
            *phase = Phase::Idle;
        }
    }

    fn finish(&self, outcome: Result<()>) {
        let next = match outcome {
            Ok(()) => Phase::Idle,
            Err(error) => {
                let fault = format!("cannot {}: {error}", self.what).replace('\n', "; ");
                self.faults.note(&fault);
                Phase::Failed { at: Instant::now(), fault }
            }
        };
        *self.phase() = next;
    }

    fn phase(&self) -> std::sync::MutexGuard<'_, Phase> {
        panics::lock(&self.phase)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;
    use crate::index::tests::{Project, eventually, fault_log};
    use crate::state::faults;

    #[test]
    fn a_panic_is_logged_and_the_work_is_tried_again_after_a_pause() {
        let project = Project::new(&[]);
        let runner = Runner::new("count", &fault_log(&project.state));
        runner.start(|| panic!("row {} is missing", 7));
        eventually(|| !runner.is_running());
        assert_eq!(
            faults::latest(&project.state).unwrap().message,
            "cannot count: a bug in cctx: row 7 is missing"
        );
        assert!(runner.fault().unwrap().ends_with("row 7 is missing"));
        let attempt = || {
            let (sender, ran) = mpsc::channel();
            runner.start(move || sender.send(()).context(|| "cannot send"));
            ran.recv().is_ok()
        };
        assert!(!attempt());
        *runner.phase() = Phase::Failed { at: Instant::now() - PAUSE_AFTER_FAULT, fault: String::new() };
        assert!(attempt());
    }
}
