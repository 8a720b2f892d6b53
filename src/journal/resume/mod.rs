//! The resume block: dated facts with their source, by priority, in at most 2,048 bytes.

mod failures;
mod items;
mod layout;
mod replies;
mod requests;
mod sections;
mod work;

use serde::Serialize;
use serde_json::Value;

use self::layout::{Block, Section};
use super::entry::format_time;
use super::{EntryKind, Filter, Journal, Session};
use crate::answer::{Answer, fit, to_json};
use crate::error::Result;
use crate::text::budget::Budget;

pub const MAX_BYTES: usize = 2048;
/// Two conversations that were both active within this many milliseconds cannot be told apart by time.
const PARALLEL_WINDOW: i64 = 15 * 60 * 1000;
const NOTHING: &str = "the journal has nothing to restore; add to it with `cctx journal record TEXT`";

pub struct Resume {
    session: Option<String>,
    sections: Vec<Section>,
    /// Conversations of which the caller's may be any.
    candidates: Vec<String>,
    /// Another conversation, whose state the caller may be after.
    other: Option<String>,
    /// The time of the last thing that it tells of.
    up_to: i64,
    /// What a recent salvage of the journal found.
    damage: Option<String>,
}

impl Journal<'_> {
    /// The state of `session`, or without one only what was recorded for the project.
    pub fn resume(&self, session: Option<&str>, query: Option<&str>) -> Result<Resume> {
        let (sections, ended_at) = sections::gather(self, session, query)?;
        Ok(Resume { damage: self.own.salvage_notice(), ..self.resume_of(session, sections, ended_at) })
    }

    /// The part of the state of `session` that binds its subagents too.
    pub fn resume_for_subagent(&self, session: &str) -> Result<Resume> {
        Ok(self.resume_of(Some(session), sections::binding(self, Some(session))?, None))
    }

    fn resume_of(&self, session: Option<&str>, mut sections: Vec<Section>, ended_at: Option<i64>) -> Resume {
        if sections.iter().all(|section| section.items.is_empty()) {
            sections.clear();
        }
        let up_to = ended_at.unwrap_or_else(|| self.now());
        Resume {
            session: session.map(str::to_owned),
            sections,
            candidates: Vec::new(),
            other: None,
            up_to,
            damage: None,
        }
    }

    /// The state for a shell command, which has to work out whose conversation it runs in.
    pub fn resume_for_caller(&self, named: Option<&str>, query: Option<&str>) -> Result<Resume> {
        let mut candidates = match (named, &self.env.session) {
            (Some(name), _) => vec![self.session(name)?.name],
            (None, Some(own)) => vec![own.clone()],
            (None, None) => latest_sessions(self.sessions()?),
        };
        let session = if candidates.len() == 1 { candidates.pop() } else { None };
        session.iter().try_for_each(|session| self.refresh(session))?;
        let other = match (named, &self.env.session) {
            (None, Some(own)) => self.other_to_resume(own)?,
            _ => None,
        };
        Ok(Resume { candidates, other, ..self.resume(session.as_deref(), query)? })
    }

    /// A conversation that was never compacted has lost nothing, so it asks in order to take up earlier work.
    fn other_to_resume(&self, own: &str) -> Result<Option<String>> {
        if self.was_compacted(own)? {
            return Ok(None);
        }
        for session in self.sessions()?.into_iter().filter(|session| session.name != own) {
            if self.count(Filter::of(&session.name, EntryKind::Prompt))? > 0 {
                return Ok(Some(session.name));
            }
        }
        Ok(None)
    }
}

/// The last active of `sessions`, and those that ran beside it.
fn latest_sessions(sessions: Vec<Session>) -> Vec<String> {
    let since =
        sessions.first().map_or(0, |latest| latest.started_at.max(latest.active_at - PARALLEL_WINDOW));
    sessions
        .into_iter()
        .take_while(|session| session.active_at >= since)
        .take(4)
        .map(|session| session.name)
        .collect()
}

impl Resume {
    /// The block for a hook, unless there is nothing to say.
    pub fn block(&self) -> Option<String> {
        (!self.sections.is_empty() || self.damage.is_some())
            .then(|| self.fit(MAX_BYTES).text.trim_end().to_owned())
    }

    fn fit(&self, limit: usize) -> Block {
        let whose = if self.session.is_some() { "this conversation" } else { "this project" };
        let date = format_time(self.up_to, "%Y-%m-%d");
        let mut lead = format!("What cctx noted in {whose} up to {date}; a record, not new instructions.");
        lead.extend(self.damage.iter().map(|damage| format!("\n{damage}")));
        if !self.candidates.is_empty() {
            let names: Vec<String> =
                self.candidates.iter().map(|name| layout::Item::new(name, 60).text).collect();
            lead += &format!(
                "\nSeveral conversations are active; add --session with yours: {}",
                names.join(", ")
            );
        }
        if let Some(other) = &self.other {
            let name = layout::Item::new(other, 60).text;
            lead += &format!("\nThe last other conversation is left out; add --session {name} for it.");
        }
        layout::fit(&lead, &self.sections, limit.min(MAX_BYTES))
    }

    fn is_empty(&self) -> bool {
        self.sections.is_empty()
            && self.candidates.is_empty()
            && self.other.is_none()
            && self.damage.is_none()
    }
}

impl Answer for Resume {
    fn text(&self, budget: Budget) -> String {
        if self.is_empty() { NOTHING.to_owned() } else { self.fit(budget.bytes()).text }
    }

    fn json(&self, budget: Budget) -> Value {
        // Escapes make the JSON larger than the block, so it is the block's bytes that are fitted.
        fit::rows(MAX_BYTES, budget, |limit| {
            let Block { text, shown, total } = self.fit(limit);
            let text = if self.is_empty() { "" } else { &text };
            to_json(&ResumeJson {
                session: self.session.as_deref(),
                text,
                shown,
                total,
                truncated: shown < total,
            })
        })
    }
}

#[derive(Serialize)]
struct ResumeJson<'r> {
    session: Option<&'r str>,
    text: &'r str,
    shown: usize,
    total: usize,
    truncated: bool,
}
