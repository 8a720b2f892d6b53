//! How the journal fills itself. Hook payloads and transcripts both reduce to [`Event`]s, and those to entries.

mod decisions;
mod event;
mod failed_tests;
mod lifting;
mod paths;
mod reduce;
mod rules;
mod runs;
mod shell_output;
mod sql_todos;
mod transcripts;
mod verdict;

pub use self::event::{Conversation, Event, actions};
use self::lifting::{Effect, Lift};
use self::reduce::Batch;
pub(super) use self::reduce::{CLOSED, IN_PROGRESS, ON_REFUSING};
pub(super) use self::rules::{Force, is_only_rules};
pub(super) use self::runs::{AFTER_TEST_NAME, BEFORE_FILES};
pub use self::shell_output::ShellOutput;
use super::{Entry, EntryKind, Filter, Journal, PROJECT, Session};
use crate::env::Env;
use crate::error::Result;
use crate::probe::spool::Spool;

/// More rules than a conversation ever has in force.
const MAX_RULES_READ: usize = 300;

impl Journal<'_> {
    /// Stores what a hook was told just now, and that the hook called `event_name` fired.
    pub fn capture(&self, conversation: &Conversation, event_name: &str, events: Vec<Event>) -> Result<()> {
        let mut batch = Batch::new(self);
        let at = self.now();
        batch.note_activity(conversation, at);
        events.into_iter().for_each(|event| batch.add(conversation, at, event));
        self.own.write(|| {
            self.own.note_firing(conversation.client, self.env.scrubber.redact(event_name).borrowed())?;
            self.store(&mut batch)
        })?;
        self.spool_failures(&batch)
    }

    /// Notes a block as given through the settings of client `via`, if `is_due` says so of the session.
    ///
    /// Of two hooks that fire at once for one event, the second sees what the first did.
    pub fn claim_delivery(
        &self,
        session: &str,
        via: &str,
        is_due: impl Fn(&Session) -> bool,
    ) -> Result<bool> {
        let check = || -> Result<bool> { Ok(is_due(&self.own.session(session)?.unwrap_or_default())) };
        // Most calls are not due, and those need no lock.
        Ok(check()?
            && self.own.write(|| {
                let is_still_due = check()?;
                if is_still_due {
                    self.own.set_delivered(session, via)?;
                }
                Ok(is_still_due)
            })?)
    }

    /// Whether the session was compacted since it last got the resume block.
    pub fn owes_block(&self, session: &str) -> Result<bool> {
        Ok(self.own.session(session)?.is_some_and(|session| session.compacted_at > session.delivered_at))
    }

    pub fn was_compacted(&self, session: &str) -> Result<bool> {
        Ok(self.own.session(session)?.is_some_and(|session| session.compacted_at > 0))
    }

    /// Moves the batch's entries and sessions into the open transaction.
    fn store(&self, batch: &mut Batch<'_>) -> Result<()> {
        for (session, activity) in std::mem::take(&mut batch.sessions) {
            self.own.touch(&session, activity.client, activity.first, activity.last)?;
            activity.compacted.into_iter().try_for_each(|at| self.own.set_compacted(&session, at))?;
        }
        for entry in batch.entries.drain(..) {
            if entry.kind == EntryKind::Decision && decisions::is_correction(&entry.text) {
                self.take_back_last_choice(&entry)?;
            }
            self.put(entry)?;
        }
        batch.lifts.drain(..).try_for_each(|(lift, exception)| self.lift(&lift, exception))
    }

    /// Supersedes a choice made in the prompt before `correction`'s.
    fn take_back_last_choice(&self, correction: &Entry) -> Result<()> {
        let last = |kind| -> Result<Option<Entry>> {
            let newest = self.own.newest(Filter::of(&correction.session, kind), 2)?;
            Ok(newest.into_iter().find(|entry| entry.at < correction.at))
        };
        match (last(EntryKind::Decision)?, last(EntryKind::Prompt)?) {
            (Some(choice), Some(prompt)) if choice.at == prompt.at => {
                self.own.supersede(choice.fingerprint, correction.at - 1)
            }
            _ => Ok(()),
        }
    }

    /// Supersedes the rules that `lift` ends. Where one goes on holding in part, `exception` joins it.
    fn lift(&self, lift: &Lift, exception: Entry) -> Result<()> {
        let before = |session: &str| -> Result<Vec<Entry>> {
            let mut rules = self.own.newest(Filter::of(session, EntryKind::Constraint), MAX_RULES_READ)?;
            rules.retain(|rule| rule.at < exception.at);
            Ok(rules)
        };
        let mut is_exception = false;
        for (age, rule) in before(&exception.session)?.iter().enumerate() {
            match if age == 0 && lift.means_the_latest() { Effect::Ends } else { lift.effect_on(&rule.text) }
            {
                Effect::Ends => self.own.supersede(rule.fingerprint, exception.at - 1)?,
                Effect::Exception => is_exception = true,
                Effect::None => {}
            }
        }
        // One conversation cannot end a rule that was recorded for all of them.
        is_exception |= before(PROJECT)?.iter().any(|rule| lift.effect_on(&rule.text) != Effect::None);
        if is_exception && lift.is_explicit() { self.put(exception) } else { Ok(()) }
    }

    /// Keeps the whole output of the latest failures, unless a hook or a probe already has.
    fn spool_failures(&self, batch: &Batch<'_>) -> Result<()> {
        // The agent did not ask for these spools, so they must not become its `@latest`.
        let env = || Env { session: Some("journal".to_owned()), ..self.env.clone() };
        for failure in &batch.failures {
            let filter = Filter { fingerprint: Some(failure.fingerprint), ..Filter::default() };
            if let Some(entry @ Entry { spool: None, .. }) = self.own.newest(filter, 1)?.pop() {
                let spool = Spool::of_text(&env(), &failure.output, &entry.text, failure.exit_code)?;
                self.own.set_spool(&entry, &spool.handle())?;
            }
        }
        Ok(())
    }
}
