//! A run: for each file, ask where its names are defined, and keep what the graph did not know.
//!
//! Asking at each use takes time in step with the code's size, where asking for each definition's references
//! would search the project every time.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::client::Client;
use super::servers::Server;
use crate::error::{Error, Result};
use crate::index::graph::{Location, Resolver};
use crate::index::snapshot::Snapshot;
use crate::index::symbols::{self, FileId, View};
use crate::index::verdicts::{self, Aliases, FOLDER, Meaning, Record, Verdict, Verdicts};
use crate::index::workspace::Workspace;
use crate::platform::{self, Interrupt, Stamp};
use crate::state::{self, Lock};
use crate::syntax::Outline;
use crate::text::scrub::Scrubber;

const LOCK: &str = "run.lock";
/// Long enough for one who only looks whether a run is on.
const LOCK_TIMEOUT: Duration = Duration::from_millis(500);

/// What one server's turn came to.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub language: String,
    pub server: String,
    pub files: usize,
    /// The files that it was asked about in this run.
    pub asked_files: usize,
    /// Those of them for which it had no answer at all, as when the build leaves them out.
    pub unknown_files: usize,
    pub uses: usize,
    pub unanswered: usize,
    /// The uses that it tied to a definition of the project, where the graph had none or another.
    pub resolved: usize,
    /// Those that it found to be of a dependency.
    pub ruled_out: usize,
    pub seconds: u64,
    /// Why it did not get through.
    pub stopped: Option<String>,
    /// An error that the server reported while it went on.
    pub warning: Option<String>,
}

pub struct Run {
    view: View,
    folder: PathBuf,
    interrupt: Interrupt,
    _lock: Lock,
}

impl Run {
    /// Takes the root's lock and brings the symbol index up to date.
    pub fn begin(workspace: &Workspace) -> Result<Self> {
        let folder = workspace.cache_folder(FOLDER)?;
        let lock = Lock::acquire(&folder.join(LOCK), LOCK_TIMEOUT).map_err(|error| {
            Error::caused_by("another `lsp enrich` seems to be running here", &error)
                .hint("`cctx lsp sources` shows how far it has come")
        })?;
        let snapshot = workspace.snapshot()?;
        symbols::sync(workspace, &snapshot)?;
        verdicts::prune(&folder, &snapshot);
        let interrupt =
            Interrupt::listen().map_err(|error| Error::caused_by("cannot watch for signals", &error))?;
        Ok(Self { view: symbols::stored(workspace, &snapshot), folder, interrupt, _lock: lock })
    }

    pub fn interruption(&self) -> Option<i32> {
        self.interrupt.signal()
    }

    /// `on_file` is told how many files are done, and of how many.
    pub fn ask(
        &self,
        server: &Server,
        program: &Path,
        timeout: Duration,
        scrubber: &Scrubber,
        on_file: &dyn Fn(usize, usize),
    ) -> Result<Outcome> {
        let (started, files) = (Instant::now(), self.files_in_order(server));
        let (language, name) = (server.language().to_owned(), server.program.to_owned());
        let mut outcome = Outcome { language, server: name, files: files.len(), ..Outcome::default() };
        let result = Resolver::run(&self.view, |resolver| {
            on_file(0, files.len());
            let client = Client::start(server, program, self.view.snapshot.root(), timeout, &self.interrupt)?;
            let aliases = Verdicts::of(&self.view.snapshot).aliases();
            let mut asker = Asker { resolver, server, client, folder: &self.folder, aliases };
            for file in &files {
                asker.ask_about(*file, &mut outcome)?;
                outcome.asked_files += 1;
                on_file(outcome.asked_files, files.len());
            }
            outcome.warning = asker.client.complaint.take();
            if outcome.uses > 0 && !asker.client.has_answered {
                let cause = outcome.warning.take().map(|it| format!(": {it}")).unwrap_or_default();
                return Err(Error::user(format!("it answered no question{cause}"))
                    .hint("check that the project builds, and that --root is the folder of its manifest"));
            }
            Ok(())
        });
        // A server's errors may quote an address with a password.
        let scrubbed = |text: String| scrubber.redact(&text).as_str().to_owned();
        outcome.stopped = result.err().map(|error| scrubbed(error.to_string().replace("\nhint: ", "; ")));
        outcome.warning = outcome.warning.map(scrubbed);
        outcome.seconds = started.elapsed().as_secs();
        state::cache_json(&outcome_file(&self.folder, server), &outcome)?;
        Ok(outcome)
    }

    /// Those with no current record first and then the oldest, so that a run goes on where the last one stopped.
    fn files_in_order(&self, server: &Server) -> Vec<FileId> {
        let (view, verdicts) = (&self.view, Verdicts::of(&self.view.snapshot));
        let mut files: Vec<FileId> =
            server.files(&view.snapshot).iter().filter_map(|it| view.find(it)).collect();
        files.sort_by_cached_key(|file| {
            let path = view.path(*file);
            let written = verdicts
                .record(&view.snapshot, path)
                .and_then(|_| Stamp::at(&verdicts::record_file(&self.folder, path)));
            (written.map(|stamp| stamp.modified), view.entry(*file).role)
        });
        files
    }
}

struct Asker<'a> {
    resolver: &'a Resolver<'a>,
    server: &'a Server,
    client: Client<'a>,
    folder: &'a Path,
    aliases: Aliases,
}

impl Asker<'_> {
    fn ask_about(&mut self, id: FileId, outcome: &mut Outcome) -> Result<()> {
        let (resolver, entry) = (self.resolver, self.resolver.view.entry(id));
        let snapshot = &resolver.view.snapshot;
        let source = snapshot.read(&entry.path).ok().filter(|source| source.stamp == entry.stamp);
        let readable = source.as_ref().and_then(|it| Some((it, it.text().ok()?)));
        let Some(((source, text), language_id)) = readable.zip(self.server.language_id(&entry.language))
        else {
            outcome.unknown_files += 1;
            return Ok(());
        };
        // The index keeps no columns, so the file is read again for them.
        let (file, (_, fresh, _)) = (resolver.file(id), Outline::with_references(&entry.path, &text));
        let starts: HashMap<_, _> = fresh.numbered_uses().map(|(key, found)| (key, found.start)).collect();
        let mut columns = Columns { text: &text, byte: 0, column: 0 };
        let uses =
            file.facts.references().numbered_uses().filter(|(_, it)| resolver.is_worth_asking(&file, it));
        let mut questions: Vec<_> =
            uses.filter_map(|(key, it)| Some(((*starts.get(&key)?)?, key, it))).collect();
        questions.sort_by_key(|(start, ..)| *start);
        let positions: Vec<_> =
            questions.iter().map(|(start, _, it)| (it.line - 1, columns.at(*start))).collect();
        let answers = if positions.is_empty() {
            Vec::new()
        } else {
            let path = snapshot.root().join(&entry.path);
            self.client.definitions(&path, language_id, &without_lone_returns(&text), &positions)?
        };
        let unanswered = answers.iter().filter(|answer| answer.is_empty()).count();
        outcome.uses += answers.len();
        outcome.unanswered += unanswered;
        if unanswered == answers.len() && unanswered > 0 {
            outcome.unknown_files += 1;
            return Ok(());
        }
        let mut record = Record { stamp: entry.stamp, sha256: source.sha256(), verdicts: Vec::new() };
        for ((_, (line, name, nth), found), answer) in questions.into_iter().zip(answers) {
            let locations: Vec<_> = answer.iter().filter_map(|it| location(it, snapshot.root())).collect();
            let Some((meaning, overrules)) = resolver.judge(&file, found, &locations) else { continue };
            match &meaning {
                Meaning::Symbols(symbols) => {
                    outcome.resolved += 1;
                    self.note_aliases(name, symbols)?;
                }
                Meaning::External => outcome.ruled_out += 1,
                Meaning::ExternalInterface => {}
            }
            record.verdicts.push(Verdict { line, name: name.to_owned(), nth, overrules, meaning });
        }
        state::cache_json(&verdicts::record_file(self.folder, &entry.path), &record)
    }

    fn note_aliases(&mut self, used: &str, symbols: &[(String, String)]) -> Result<()> {
        let names = symbols.iter().filter_map(|(_, qualified)| qualified.rsplit('.').next());
        for name in names.filter(|name| *name != used) {
            if self.aliases.entry(name.to_owned()).or_default().insert(used.to_owned()) {
                verdicts::save_aliases(self.folder, &self.aliases)?;
            }
        }
        Ok(())
    }
}

/// Turns bytes into UTF-16 columns in one pass, however long the lines are. Bytes must come in order.
struct Columns<'a> {
    text: &'a str,
    byte: usize,
    column: usize,
}

impl Columns<'_> {
    fn at(&mut self, byte: u32) -> usize {
        for letter in self.text.get(self.byte..byte as usize).unwrap_or_default().chars() {
            self.column = if letter == '\n' { 0 } else { self.column + letter.len_utf16() };
        }
        self.byte = byte as usize;
        self.column
    }
}

/// The protocol counts a carriage return alone as a line's end, and cctx does not.
fn without_lone_returns(text: &str) -> String {
    text.split("\r\n").map(|line| line.replace('\r', " ")).collect::<Vec<_>>().join("\r\n")
}

/// Reads a `Location` or a `LocationLink`.
fn location(value: &Value, root: &Path) -> Option<Location> {
    let uri = value.get("targetUri").or(value.get("uri"))?.as_str()?;
    let start = &value.get("targetSelectionRange").or(value.get("range"))?["start"];
    let number = |name: &str| u32::try_from(start[name].as_u64()?).ok();
    let file = Url::parse(uri).ok()?.to_file_path().ok()?;
    // A package of the same repository is often reached through a link in `node_modules`.
    let file = platform::canonical(&file).unwrap_or(file);
    let inside = file.strip_prefix(root).ok();
    Some(Location {
        path: platform::slashed(inside.unwrap_or(&file)),
        is_inside: inside.is_some(),
        line: number("line")?.checked_add(1)?,
        column: number("character")?,
    })
}

fn outcome_file(folder: &Path, server: &Server) -> PathBuf {
    folder.join(format!("outcome-{}.json", server.language()))
}

pub fn last_outcome(workspace: &Workspace, server: &Server) -> Option<Outcome> {
    workspace.cache_folders(FOLDER).iter().find_map(|folder| state::read_json(&outcome_file(folder, server)))
}

pub fn is_running(workspace: &Workspace) -> bool {
    let is_held = |folder: &PathBuf| {
        let file = std::fs::File::open(folder.join(LOCK));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(std::fs::TryLockError::WouldBlock)))
    };
    workspace.cache_folders(FOLDER).iter().any(is_held)
}

/// How many of `paths` are as they were when a server was asked.
pub fn enriched_files(snapshot: &Snapshot, paths: &[&str]) -> usize {
    let verdicts = Verdicts::of(snapshot);
    paths.iter().filter(|path| verdicts.record(snapshot, path).is_some()).count()
}
