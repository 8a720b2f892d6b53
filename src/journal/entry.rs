//! One fact in the journal.

use std::borrow::Cow;
use std::ops::Not;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::text::scrub::HoldsText;
pub use crate::text::terminal::flatten;

/// The session of entries that belong to the whole project: those that someone recorded or pinned.
pub const PROJECT: &str = "";

#[derive(clap::ValueEnum, Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EntryKind {
    Decision,
    Constraint,
    Rejected,
    Todo,
    #[default]
    Note,
    Prompt,
    Reply,
    /// What a client wrote when it compacted.
    Summary,
    Command,
    Failure,
    Edit,
    /// A whole plan, an item on each line.
    Plan,
    /// One plan item of a client that changes them singly.
    Step,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    #[default]
    Recorded,
    User,
    Agent,
    Tool,
}

impl EntryKind {
    pub const ALL: [Self; 13] = [
        Self::Decision,
        Self::Constraint,
        Self::Rejected,
        Self::Todo,
        Self::Note,
        Self::Prompt,
        Self::Reply,
        Self::Summary,
        Self::Command,
        Self::Failure,
        Self::Edit,
        Self::Plan,
        Self::Step,
    ];

    /// As it is stored and shown. Fingerprints are made from it too, so it can never change.
    pub fn name(self) -> &'static str {
        match self {
            Self::Decision => "decision",
            Self::Constraint => "constraint",
            Self::Rejected => "rejected",
            Self::Todo => "todo",
            Self::Note => "note",
            Self::Prompt => "prompt",
            Self::Reply => "reply",
            Self::Summary => "summary",
            Self::Command => "command",
            Self::Failure => "failure",
            Self::Edit => "edit",
            Self::Plan => "plan",
            Self::Step => "step",
        }
    }
}

impl Source {
    pub const ALL: [Self; 4] = [Self::Recorded, Self::User, Self::Agent, Self::Tool];

    /// As it is stored and shown.
    pub fn name(self) -> &'static str {
        match self {
            Self::Recorded => "recorded",
            Self::User => "user",
            Self::Agent => "agent",
            Self::Tool => "tool",
        }
    }
}

/// An entry stands for every time that the same thing happened in its session.
#[derive(Debug, Clone, Default)]
pub struct Entry {
    pub id: i64,
    /// Equal for the same fact, whichever hook or transcript told it.
    pub fingerprint: i64,
    pub session: String,
    pub kind: EntryKind,
    pub source: Source,
    /// The last time, in milliseconds since the Unix epoch.
    pub at: i64,
    pub text: String,
    /// A failure's error line, or a step's status.
    pub detail: String,
    /// The handle of a failure's whole output.
    pub spool: Option<String>,
    pub repeats: i64,
    /// How strictly a captured constraint binds.
    pub weight: i64,
    /// When a command last succeeded, or 0. For one that runs checks, when they all last passed.
    pub passed_at: i64,
    pub pinned: bool,
    pub is_superseded: bool,
}

impl Entry {
    /// The fingerprint is made from `text`, so scrub it first.
    pub(super) fn new(session: &str, kind: EntryKind, source: Source, at: i64, text: String) -> Self {
        let fingerprint = fingerprint(&[session, kind.name(), &text]);
        Self {
            fingerprint,
            session: session.to_owned(),
            kind,
            source,
            at,
            text,
            repeats: 1,
            ..Self::default()
        }
    }

    /// Identifies the entry by `key` in place of its text.
    pub(super) fn keyed(self, key: &str) -> Self {
        Self { fingerprint: fingerprint(&[&self.session, self.kind.name(), key]), ..self }
    }

    /// Its text and what belongs with it.
    pub fn summary(&self) -> String {
        let detail = if self.detail.is_empty() { String::new() } else { format!(" -> {}", self.detail) };
        let spool = self.spool.as_ref().map(|handle| format!(" {handle}")).unwrap_or_default();
        format!("{}{detail}{spool}", self.text)
    }

    pub fn json(&self) -> EntryJson<'_> {
        EntryJson {
            id: self.id,
            at: Timestamp::from_millisecond(self.at).unwrap_or_default().to_string(),
            kind: self.kind,
            source: self.source,
            summary: Cow::Borrowed(&self.text),
            session: &self.session,
            detail: &self.detail,
            spool: self.spool.as_deref(),
            repeats: Some(self.repeats).filter(|repeats| *repeats > 1),
            pinned: self.pinned,
            superseded: self.is_superseded,
            truncated: false,
        }
    }
}

/// An entry as `--json` prints it.
#[derive(Serialize)]
pub struct EntryJson<'e> {
    id: i64,
    at: String,
    kind: EntryKind,
    source: Source,
    pub summary: Cow<'e, str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    session: &'e str,
    #[serde(skip_serializing_if = "str::is_empty")]
    detail: &'e str,
    #[serde(skip_serializing_if = "Option::is_none")]
    spool: Option<&'e str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    repeats: Option<i64>,
    #[serde(skip_serializing_if = "Not::not")]
    pinned: bool,
    #[serde(skip_serializing_if = "Not::not")]
    superseded: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub truncated: bool,
}

impl HoldsText for Entry {
    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.text, &mut self.detail].into_iter()
    }
}

/// A time in UTC, since finding the local zone would cost a hook more than its own work.
pub fn format_time(at: i64, format: &str) -> String {
    let time = Timestamp::from_millisecond(at).unwrap_or_default();
    TimeZone::UTC.to_datetime(time).strftime(format).to_string()
}

fn fingerprint(parts: &[&str]) -> i64 {
    Sha256::digest(parts.join("\0"))[..8].iter().fold(0, |number, byte| number << 8 | i64::from(*byte))
}
