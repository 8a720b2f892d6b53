//! `pctx batch`: runs commands, spools their output, and reports on all of them within one budget.
//!
//! The verdict on a command is its exit status and never its wording.

mod changes;
mod child;
mod failures;
mod languages;
mod outcome;
mod plan;
mod report;
mod step;

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use self::changes::Changes;
use self::child::Ending;
use self::failures::Failures;
pub use self::languages::Script;
use self::outcome::{Outcome, Run};
pub use self::plan::read_plan;
pub use self::report::Report;
pub use self::step::Step;
use super::log::{Origin, Reading, Request, Stored};
use super::source::Source;
use super::spool::{Draft, Spool};
use crate::env::Env;
use crate::error::{Context, Error, Result};
use crate::platform::{self, Interrupt};
use crate::policy::{BATCH_REFUSAL, Limit, Limits, Policy};
use crate::text::budget::Budget;

pub struct Settings {
    pub cwd: PathBuf,
    pub timeout: Duration,
    pub jobs: usize,
    pub policy: Policy,
    pub request: Request,
    pub budget: Budget,
}

pub fn run(env: &Env, steps: &[Step], settings: &Settings) -> Result<Report> {
    for step in steps {
        let refuse = |error: Error| Error { message: format!("{BATCH_REFUSAL}{}", error.message), ..error };
        step.check(&settings.policy, &settings.cwd).map_err(refuse)?;
    }
    let interrupt = Interrupt::listen().context(|| "cannot listen for signals")?;
    let mut outcomes: Vec<Option<Outcome>> = steps.iter().map(|_| None).collect();
    let mut waiting: Vec<usize> = (0..steps.len()).collect();
    let (sender, finished) = mpsc::channel();
    std::thread::scope(|scope| -> Result<()> {
        let mut running = 0;
        loop {
            let is_ready = |index: &usize| steps[*index].needs.iter().all(|need| outcomes[*need].is_some());
            match waiting.iter().position(is_ready).filter(|_| running < settings.jobs) {
                Some(position) => {
                    let index = waiting.remove(position);
                    if let Some(reason) = reason_to_skip(&steps[index], steps, &outcomes, &interrupt) {
                        outcomes[index] = Some(Outcome::Skipped { reason });
                        continue;
                    }
                    let (sender, interrupt) = (sender.clone(), &interrupt);
                    scope.spawn(move || {
                        sender.send((index, run_step(env, &steps[index], settings, interrupt).map(Box::new)))
                    });
                    running += 1;
                }
                None if running == 0 => return Ok(()),
                None => {
                    let (index, run) = finished.recv().context(|| "a command's report was lost")?;
                    outcomes[index] = Some(Outcome::Ran(run?));
                    running -= 1;
                }
            }
        }
    })?;
    Ok(Report::new(env, steps, outcomes.into_iter().flatten(), interrupt.signal()))
}

fn reason_to_skip(
    step: &Step,
    steps: &[Step],
    outcomes: &[Option<Outcome>],
    interrupt: &Interrupt,
) -> Option<String> {
    if interrupt.signal().is_some() {
        return Some("the batch was interrupted".to_owned());
    }
    let unmet = step.needs.iter().find(|need| !outcomes[**need].as_ref().is_some_and(Outcome::has_passed))?;
    Some(format!("it needs {}", steps[*unmet].name.as_deref().unwrap_or_default()))
}

/// The limits that ended a command or may have, and those that this system cannot keep.
fn limit_notes(limits: &Limits, ending: Ending) -> Vec<String> {
    let mut notes = Vec::new();
    if let (Ending::TimedOut { by_policy: true }, Some(limit)) = (ending, &limits.seconds) {
        notes.push(format!("the limit is {}", limit.rule));
    }
    // A program that is refused memory or a write fails in a way of its own, so any failure may be that.
    let has_failed = matches!(ending, Ending::Exited(1..) | Ending::Signalled(_));
    for (limit, is_kept) in
        [(&limits.memory, platform::CAN_LIMIT_MEMORY), (&limits.file_size, platform::CAN_LIMIT_FILE_SIZE)]
    {
        match limit {
            Some(limit) if !is_kept => {
                notes.push(format!("this system cannot keep the limit {}", limit.rule))
            }
            Some(limit) if has_failed => notes.push(format!("it ran under the limit {}", limit.rule)),
            _ => {}
        }
    }
    notes
}

fn run_step(env: &Env, step: &Step, settings: &Settings, interrupt: &Interrupt) -> Result<Run> {
    let cwd = settings.cwd.join(step.cwd.clone().unwrap_or_default());
    let started = Instant::now();
    let mut draft = Draft::new(env);
    let Limits { seconds, memory, file_size } = &settings.policy.limits;
    let timeout = step.timeout.unwrap_or(settings.timeout);
    let time_limit = seconds.as_ref().filter(|limit| limit.duration() <= timeout);
    let limits = child::Limits {
        deadline: started.checked_add(time_limit.map_or(timeout, Limit::duration)),
        is_deadline_by_policy: time_limit.is_some(),
        memory_bytes: memory.as_ref().map(Limit::bytes),
        file_bytes: file_size.as_ref().map(Limit::bytes),
        interrupt,
    };
    let (ending, mut notes) = child::run_in_turn(&step.invocations, &cwd, &limits, &env.scrubber, &mut draft);
    let duration = started.elapsed();
    notes.extend(draft.gap());
    notes.extend(limit_notes(&settings.policy.limits, ending));

    let cwd = platform::canonical(&cwd).unwrap_or(cwd);
    let origin = Origin::of_command(Some(&step.command), Some(ending.status()));
    let origin =
        if platform::canonical(&env.cwd).is_ok_and(|own| own == cwd) { origin } else { origin.elsewhere() };
    let mut source = Source::of_draft("the output".to_owned(), draft);
    let log = Stored(&source, &env.scrubber);
    let mut reading = Reading::of(&log, &settings.request, &origin, settings.budget)?;

    // Keeping this run may cost the earlier one its place, so that is read first.
    let history = format!("run in {} of {}", cwd.display(), step.command);
    // A run in which no test ran would make old failures look new in the next.
    let test_history = format!("tests of the {history}");
    let failures = reading.scan().and_then(|scan| Failures::of(&log, scan, ending.status() != 0).ok());
    let has_run_tests = failures.as_ref().is_some_and(Failures::has_run_tests);
    let changes = failures.and_then(|now| {
        let last_test_run = now.has_failed_tests().then(|| Spool::recall(env, &test_history)).flatten();
        Changes::between(last_test_run.or_else(|| Spool::recall(env, &history))?, &now, ending, &env.scrubber)
    });
    if let Some(changes) = changes.as_ref().filter(|changes| !changes.still_failing.is_empty()) {
        reading.put_first(&changes.newly_failing);
    }
    if ending.status() != 0 && !reading.has_match() && source.stored_bytes() > 0 {
        // A failure always shows evidence.
        notes.push("nothing matched, so this is the digest".to_owned());
        let digest = Request { shape: settings.request.shape, ..Request::default() };
        reading = Reading::of(&log, &digest, &origin, settings.budget)?;
    }
    let kept = source.keep(env, &step.command, Some(ending.status()));
    let names = [Some(&history), has_run_tests.then_some(&test_history)];
    let remember =
        |spool: &Spool| names.into_iter().flatten().try_for_each(|name| spool.remember_as(env, name));
    let remembered = kept.and_then(|()| source.spool().map_or(Ok(()), remember));
    notes.extend(remembered.err().map(|error| format!("not spooled: {}", error.message)));
    Ok(Run {
        ending,
        duration,
        handle: source.reference.clone(),
        bytes: source.stored_bytes(),
        reading,
        changes,
        notes,
    })
}
