//! The one reader of agent clients' transcripts. Each format reduces to the same [`Event`]s.
//!
//! Transcripts are only ever read. Events borrow from the line at hand and decode text on demand, so
//! a consumer pays for what it looks at. A record may be delivered more than once: its id is stable.

mod claude;
mod codex;
mod copilot;
mod event;
mod gemini;
mod lines;
mod locate;
mod opencode;
#[cfg(test)]
mod tests;
mod tool;
mod value;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::event::{Copies, Event, Kind, Limit, Origin, Request, Role, Speed, Tokens, without_injected};
use self::event::{Emitter, Sink};
use self::lines::{Line, Lines, Place};
pub use self::locate::Locations;
pub use self::tool::{Action, Call, Outcome, PlanItem, Status};
pub use self::value::Text;
use crate::error::{Context, Result};

/// A client whose transcripts can be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Client {
    Claude,
    Codex,
    Gemini,
    OpenCode,
    Copilot,
}

impl Client {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
            Self::Copilot => "copilot",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Transcript {
    pub client: Client,
    pub path: PathBuf,
}

/// Where a read stopped, and what the records before that point established. Store it as JSON.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursor {
    place: Place,
    origin: Origin,
    codex: codex::State,
    copilot: copilot::State,
    opencode: opencode::State,
    skipped: Skipped,
}

impl Cursor {
    /// The lines that all the reads up to here left out.
    pub fn skipped(&self) -> Skipped {
        self.skipped
    }
}

/// Lines that a read left out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub damaged: u64,
    pub unknown: u64,
    pub too_long: u64,
    /// A last line that is still being written. The next read starts with it.
    pub unfinished: u64,
}

impl Skipped {
    pub fn add(&mut self, other: Self) {
        self.damaged += other.damaged;
        self.unknown += other.unknown;
        self.too_long += other.too_long;
        self.unfinished += other.unfinished;
    }

    fn count(&mut self, parsed: Parsed) {
        match parsed {
            Ok(()) => {}
            Err(Unusable::Damaged) => self.damaged += 1,
            Err(Unusable::Unknown) => self.unknown += 1,
        }
    }
}

enum Unusable {
    Damaged,
    Unknown,
}

impl From<serde_json::Error> for Unusable {
    fn from(_: serde_json::Error) -> Self {
        Self::Damaged
    }
}

type Parsed = Result<(), Unusable>;

impl Transcript {
    /// Hands `sink` the events after `cursor` and moves it on. A file that was rewritten is read afresh.
    ///
    /// After an error the cursor stands behind the last event that was delivered.
    pub fn read(&self, cursor: &mut Cursor, mut sink: impl FnMut(Event<'_>)) -> Result<Skipped> {
        let read = match self.client {
            Client::OpenCode => opencode::read(&self.path, cursor, &mut sink),
            Client::Gemini if self.is_document() => gemini::read_document(&self.path, &mut sink),
            _ => self.read_lines(cursor, &mut sink).context(|| "reading failed"),
        };
        let skipped = read.context(|| format!("cannot read {}", self.path.display()))?;
        cursor.skipped.unfinished = 0;
        cursor.skipped.add(skipped);
        Ok(skipped)
    }

    /// Hands `sink` at least the tool results that an earlier read found at `positions`, which ascend.
    pub fn revisit(&self, positions: &[u64], mut sink: impl FnMut(Event<'_>)) -> Result<()> {
        let read = match self.client {
            Client::OpenCode => opencode::revisit(&self.path, positions, &mut sink),
            Client::Gemini if self.is_document() => gemini::read_document(&self.path, &mut sink).map(drop),
            _ => self.revisit_lines(positions, &mut sink).context(|| "reading failed"),
        };
        read.context(|| format!("cannot read {}", self.path.display()))
    }

    fn is_document(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "json")
    }

    fn read_lines(&self, cursor: &mut Cursor, sink: Sink<'_>) -> std::io::Result<Skipped> {
        let mut lines = match Lines::resume(&self.path, cursor.place)? {
            Some(lines) => lines,
            None => {
                *cursor = Cursor::default();
                Lines::open(&self.path)?
            }
        };
        if cursor.place.offset == 0 {
            cursor.origin = locate::origin_of(self);
        }
        let mut skipped = Skipped::default();
        while let Some((line, end)) = lines.next()? {
            match line {
                Line::Whole(text) => skipped.count(self.parse(&text, cursor, sink)),
                Line::TooLong => skipped.too_long += 1,
                Line::Unfinished => return Ok(Skipped { unfinished: 1, ..skipped }),
            }
            cursor.place = end;
        }
        Ok(skipped)
    }

    fn revisit_lines(&self, positions: &[u64], sink: Sink<'_>) -> std::io::Result<()> {
        let mut lines = Lines::open(&self.path)?;
        for &position in positions {
            if lines.skip_to(position)?
                && let Some((Line::Whole(text), _)) = lines.next()?
            {
                // A line that has since been replaced holds nothing that the caller is looking for.
                let _ = self.parse(&text, &mut Cursor::default(), sink);
            }
        }
        Ok(())
    }

    fn parse(&self, line: &str, cursor: &mut Cursor, sink: Sink<'_>) -> Parsed {
        if line.is_empty() {
            return Ok(());
        }
        let out = &mut Emitter::new(&mut cursor.origin, cursor.place.offset, sink);
        match self.client {
            Client::Claude => claude::parse(line, out),
            Client::Codex => codex::parse(line, &mut cursor.codex, out),
            Client::Gemini => gemini::parse(line, out),
            Client::Copilot => copilot::parse(line, &mut cursor.copilot, out),
            Client::OpenCode => Err(Unusable::Unknown),
        }
    }
}
