//! What an agent needs to carry on after its context is compacted, kept per work tree.
//!
//! Text is scrubbed before it becomes an [`Entry`]. Recorded entries belong to the project; captured ones
//! belong to one conversation and never reach another's resume block.

pub mod capture;
mod command;
mod entry;
mod listing;
mod prose;
pub mod resume;
mod search;
mod store;
mod wording;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::path::Path;
use std::time::Duration;

use foldhash::HashMap;

pub use self::command::only_checks;
use self::entry::Source;
pub use self::entry::{Entry, EntryKind, PROJECT};
pub use self::listing::{Export, Listing, Shown};
use self::store::{FIRST_TEMPORARY_ID, Store};
pub use self::store::{Filter, Firing, Session};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::probe::spool::Spool;
use crate::state;

const FOLDER: &str = "journal";
const MAX_RECORDED_BYTES: usize = 16 * 1024;
/// Shorter text turns up by chance in entries that have nothing to do with it.
const MIN_BYTES_TO_BLANK: usize = 12;
const DAY: i64 = 24 * 3600 * 1000;
/// How long a command waits for another writer.
pub const LOCK_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Journal<'e> {
    env: &'e Env,
    own: Store,
    /// The main journal as a sandbox sees it, or the temporary ones that sandboxes left.
    others: Vec<Store>,
    is_temporary: bool,
    superseded: OnceCell<HashMap<i64, i64>>,
    /// What the user should hear of, such as a damaged file that was salvaged.
    pub warnings: Vec<String>,
}

pub struct Record<'r> {
    pub summary: &'r str,
    pub kind: EntryKind,
    pub pin: bool,
    pub supersedes: Option<i64>,
}

fn file_name(env: &Env) -> String {
    format!("{}.db", state::key(&env.root))
}

impl<'e> Journal<'e> {
    pub fn open(env: &'e Env, timeout: Duration) -> Result<Self> {
        let name = file_name(env);
        let path = env.state.writable(FOLDER)?.join(&name);
        let is_temporary = !env.state.is_primary(&path);
        let own = Store::open(&path, if is_temporary { FIRST_TEMPORARY_ID } else { 1 }, timeout, env.clock)?;
        let warnings = own.take_salvages();
        let mut journal =
            Self { env, own, others: Vec::new(), is_temporary, superseded: OnceCell::new(), warnings };
        for other in env.state.readable(Path::new(FOLDER).join(&name)).iter().filter(|other| **other != path)
        {
            let joined = match is_temporary {
                true => {
                    Store::open_read_only(other, timeout, env.clock).map(|store| journal.others.extend(store))
                }
                false => Store::open(other, FIRST_TEMPORARY_ID, timeout, env.clock).and_then(|store| {
                    journal.warnings.extend(store.take_salvages());
                    journal.absorb(&store)
                }),
            };
            journal.warnings.extend(joined.err().map(|error| error.to_string()));
        }
        Ok(journal)
    }

    /// As [`Self::open`], and looks for damage that no query would meet. That is too slow for every tool's hook.
    pub fn open_verified(env: &'e Env, timeout: Duration) -> Result<Self> {
        let fingerprint = Store::fingerprint(&env.state.writable(FOLDER)?.join(file_name(env)));
        let mut journal = Self::open(env, timeout)?;
        journal.own.verify_if_due(fingerprint)?;
        journal.warnings.extend(journal.own.take_salvages());
        Ok(journal)
    }

    pub fn path(&self) -> &Path {
        &self.own.path
    }

    /// The time as entries hold it.
    pub fn now(&self) -> i64 {
        self.env.clock.milliseconds()
    }

    /// Recording the same text again renews the entry that holds it.
    pub fn record(&self, record: &Record<'_>) -> Result<Entry> {
        let text = self.env.scrubber.text(record.summary).trim().to_owned();
        if text.is_empty() || text.len() > MAX_RECORDED_BYTES {
            return Err(Error::user(format!(
                "a summary needs 1 to {MAX_RECORDED_BYTES} bytes, not {}",
                text.len()
            ))
            .hint("state the fact in a sentence or two, and name the file that has the rest"));
        }
        let old = record.supersedes.map(|id| self.entry(id)).transpose()?;
        let at = old.as_ref().map_or(0, |old| old.at + 1).max(self.now());
        let pinned = record.pin || old.as_ref().is_some_and(|old| old.pinned);
        let entry = Entry { pinned, ..Entry::new(PROJECT, record.kind, Source::Recorded, at, text) };
        self.own.write(|| {
            old.iter().try_for_each(|old| self.own.supersede(old.fingerprint, at - 1))?;
            self.put(entry.clone())?;
            let stored =
                self.own.newest(Filter { fingerprint: Some(entry.fingerprint), ..Filter::default() }, 1)?;
            Ok(stored.into_iter().next().unwrap_or(entry))
        })
    }

    pub fn entry(&self, id: i64) -> Result<Entry> {
        self.newest(Filter { id: Some(id), ..Filter::default() }, 1)?.pop().ok_or_else(|| {
            Error::user(format!("there is no entry {id} in this project's journal"))
                .hint("`cctx journal list` and `cctx journal search WORDS` show the ids")
        })
    }

    pub fn set_pinned(&self, id: i64, pinned: bool) -> Result<()> {
        self.own.set_pinned(&self.changeable(id)?, pinned)
    }

    /// Erases an entry from the disk, with its copies and what was drawn from it, and counts them all.
    pub fn forget(&self, id: i64) -> Result<usize> {
        let entry = self.changeable(id)?;
        let mut gone = self.own.derived_from(&entry)?;
        gone.retain(|other| other.id != entry.id);
        gone.push(entry.clone());
        self.own.write(|| {
            gone.iter().try_for_each(|entry| self.own.bury(entry))?;
            if entry.text.len() >= MIN_BYTES_TO_BLANK { self.own.blank_out(&entry.text) } else { Ok(()) }
        })?;
        let handles = gone.iter().filter_map(|entry| entry.spool.as_deref());
        handles.filter_map(|handle| Spool::find(self.env, handle).ok()).for_each(Spool::remove);
        self.own.purge()?;
        Ok(gone.len())
    }

    /// Up to `limit` entries, newest first, superseded ones included.
    pub fn newest(&self, filter: Filter<'_>, limit: usize) -> Result<Vec<Entry>> {
        let mut entries = self.collect(|store| store.newest(filter, limit))?;
        entries.sort_by_key(|entry| Reverse(entry.at));
        entries.truncate(limit);
        self.mark_superseded(&mut entries)?;
        Ok(entries)
    }

    /// As [`Self::newest`], with the project's own entries before any conversation's.
    pub fn recorded_first(&self, filter: Filter<'_>, limit: usize) -> Result<Vec<Entry>> {
        let mut entries =
            self.newest(Filter { session: filter.session.or(Some(PROJECT)), ..filter }, limit)?;
        if filter.session.is_none() {
            entries.extend(self.newest(filter, limit)?.into_iter().filter(|entry| entry.session != PROJECT));
        }
        Ok(entries)
    }

    pub fn count(&self, filter: Filter<'_>) -> Result<usize> {
        self.stores().map(|store| store.count(filter, usize::MAX)).sum()
    }

    /// Every known conversation, the last active first.
    pub fn sessions(&self) -> Result<Vec<Session>> {
        let mut sessions = self.collect(Store::sessions)?;
        sessions.sort_by_key(|session| Reverse(session.active_at));
        let mut seen = foldhash::HashSet::default();
        sessions.retain(|session| seen.insert(session.name.clone()));
        Ok(sessions)
    }

    /// The conversation whose id is `name`, or starts with it.
    pub fn session(&self, name: &str) -> Result<Session> {
        let sessions = self.sessions()?;
        let matching: Vec<&Session> =
            sessions.iter().filter(|session| session.name.starts_with(name)).collect();
        match (matching.iter().find(|session| session.name == name), &matching[..]) {
            (Some(session), _) | (None, [session]) => Ok((*session).clone()),
            _ => {
                let latest: Vec<&str> =
                    sessions.iter().take(5).map(|session| session.name.as_str()).collect();
                let hint = match latest.is_empty() {
                    true => "none was captured here yet; `cctx journal import` loads past ones".to_owned(),
                    false => format!("the latest are {}", latest.join(", ")),
                };
                Err(Error::user(format!("`{name}` does not name one session of this project")).hint(hint))
            }
        }
    }

    pub fn firings(&self) -> Result<Vec<Firing>> {
        self.collect(Store::firings)
    }

    /// Reads all of the journal, and salvages it if it is damaged.
    pub fn verify(&mut self) -> Result<()> {
        self.own.verify()?;
        self.warnings.extend(self.own.take_salvages());
        Ok(())
    }

    /// Applies the retention limits, which never touch what someone recorded.
    pub fn prune(&self) -> Result<()> {
        let limits = &self.env.config.journal;
        self.own.write(|| {
            self.own.expire(self.now() - i64::from(limits.max_days) * DAY)?;
            self.own.keep_newest(limits.max_events.into())
        })
    }

    fn put(&self, entry: Entry) -> Result<()> {
        self.own.put(&self.env.scrubber.redact_record(entry))
    }

    fn stores(&self) -> impl Iterator<Item = &Store> {
        std::iter::once(&self.own).chain(&self.others)
    }

    fn collect<T>(&self, read: impl Fn(&Store) -> Result<Vec<T>>) -> Result<Vec<T>> {
        Ok(self.stores().map(read).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn mark_superseded(&self, entries: &mut [Entry]) -> Result<()> {
        let superseded = match self.superseded.get() {
            Some(superseded) => superseded,
            None => {
                let loaded = self.collect(Store::supersessions)?;
                self.superseded.get_or_init(|| loaded.into_iter().collect())
            }
        };
        for entry in entries {
            entry.is_superseded = superseded.get(&entry.fingerprint).is_some_and(|at| *at >= entry.at);
        }
        Ok(())
    }

    fn changeable(&self, id: i64) -> Result<Entry> {
        let entry = self.entry(id)?;
        if self.is_temporary && entry.id < FIRST_TEMPORARY_ID {
            return Err(Error::system(format!(
                "entry {id} is in a journal that this process cannot write to"
            ))
            .hint("run this outside the sandbox, or record a new entry with --supersedes"));
        }
        Ok(entry)
    }

    /// Moves in what a sandbox recorded. It is copied before it is deleted, so a crash loses nothing.
    fn absorb(&self, temporary: &Store) -> Result<()> {
        let entries = temporary.newest(Filter::default(), usize::MAX)?;
        if entries.is_empty() {
            return Ok(());
        }
        let (supersessions, sessions) = (temporary.supersessions()?, temporary.sessions()?);
        self.own.write(|| {
            entries.iter().rev().try_for_each(|entry| self.put(entry.clone()))?;
            supersessions.iter().try_for_each(|(old, at)| self.own.supersede(*old, *at))?;
            sessions
                .iter()
                .try_for_each(|it| self.own.touch(&it.name, &it.client, it.started_at, it.active_at))
        })?;
        temporary.write(|| entries.iter().try_for_each(|entry| temporary.delete(entry)))?;
        temporary.purge()
    }
}
