//! Where each client keeps its transcripts, and what a transcript's place and first lines say of it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::event::Origin;
use super::lines::{Line, Lines};
use super::{Client, Cursor, Transcript};
use crate::error::{Context, Error, Result};
use crate::platform;
use crate::platform::path_variable;
use crate::text::decode;

/// Deeper than any client nests, and shallow enough to end a loop of links.
const MAX_DEPTH: usize = 8;
/// Bookkeeping may precede the first line that shows the format or names a folder.
const MAX_OPENING_LINES: usize = 200;
const MAX_SIDE_FILE_BYTES: u64 = 1 << 20;

/// The folders in which to look for transcripts.
#[derive(Debug, Clone)]
pub struct Locations(pub Vec<(Client, PathBuf)>);

impl Locations {
    /// Each client's folders under `home`, unless its own environment variable moves them.
    pub fn discover(home: Option<&Path>) -> Self {
        let or_home =
            |variable, default: &str| path_variable(variable).or(home.map(|home| home.join(default)));
        let mut places = Vec::new();
        let mut add = |client, base: Option<PathBuf>, folder: &str| {
            places.extend(base.map(|base| (client, base.join(folder))));
        };
        match path_variable("CLAUDE_CONFIG_DIR") {
            Some(folder) if folder.is_dir() => add(Client::Claude, Some(folder), "projects"),
            Some(list) => {
                let list = list.to_string_lossy();
                list.split(',')
                    .for_each(|folder| add(Client::Claude, Some(folder.trim().into()), "projects"));
            }
            None => {
                add(Client::Claude, home.map(Path::to_owned), ".claude/projects");
                add(Client::Claude, or_home("XDG_CONFIG_HOME", ".config"), "claude/projects");
                add(Client::Claude, platform::application_data(home), "Claude/local-agent-mode-sessions");
            }
        }
        add(Client::Codex, or_home("CODEX_HOME", ".codex"), "sessions");
        add(Client::Codex, or_home("CODEX_HOME", ".codex"), "archived_sessions");
        add(Client::Gemini, or_home("GEMINI_CLI_HOME", ""), ".gemini/tmp");
        add(Client::Copilot, or_home("COPILOT_HOME", ".copilot"), "session-state");
        add(Client::OpenCode, or_home("XDG_DATA_HOME", ".local/share"), "opencode");
        let database = path_variable("OPENCODE_DB").filter(|file| file.is_absolute());
        places.extend(database.map(|file| (Client::OpenCode, file)));
        Self(places)
    }

    /// Every transcript, once, in the order of their paths.
    pub fn transcripts(&self) -> Vec<Transcript> {
        let mut found = Vec::new();
        for (client, place) in &self.0 {
            let Ok(place) = platform::canonical(place) else { continue };
            let mut paths = Vec::new();
            match client {
                Client::OpenCode => opencode_stores(&place, &mut paths),
                _ => walk(*client, &place, 0, &mut paths),
            }
            found.extend(paths.into_iter().map(|path| Transcript { client: *client, path }));
        }
        found.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        // A rollout may be there both plain and compressed, and the plain one sorts first.
        let mut seen = HashSet::new();
        found.retain(|transcript| seen.insert(transcript.name()));
        found
    }

    /// The transcripts of conversations that began inside `root`, with those of their subagents.
    pub fn transcripts_of(&self, root: &Path) -> Vec<Transcript> {
        let is_inside =
            |cwd: String| platform::canonical(Path::new(&cwd)).unwrap_or(cwd.into()).starts_with(root);
        let mut found = self.transcripts();
        found.retain(|transcript| transcript.first_folder().is_some_and(is_inside));
        found
    }
}

impl Transcript {
    /// The transcript at `path`, in whichever line format its records have.
    pub fn recognise(path: &Path) -> Result<Self> {
        let action = || format!("cannot read {}", path.display());
        let mut lines = Lines::open(path).context(action)?;
        for _ in 0..MAX_OPENING_LINES {
            let Some((line, _)) = lines.next().context(action)? else { break };
            if let Line::Whole(text) = line
                && let Some(client) = writer_of(&text)
            {
                return Ok(Self { client, path: path.to_owned() });
            }
        }
        Err(Error::user(format!("{} is not a transcript", path.display()))
            .hint("name a .jsonl file that Claude Code, Codex, Gemini CLI or Copilot CLI wrote"))
    }

    /// A name that stays the same when the client compresses the file.
    pub fn name(&self) -> String {
        let path = self.path.to_string_lossy();
        path.strip_suffix(".zst").unwrap_or(&path).to_owned()
    }

    /// Text that changes whenever the transcript does.
    pub fn stamp(&self) -> String {
        let of = |path: &Path| {
            let metadata = path.metadata().ok()?;
            let modified =
                metadata.modified().ok()?.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
            Some(format!("{}:{} ", metadata.len(), modified.as_nanos()))
        };
        // A database's latest changes are in its write-ahead log.
        let log =
            (self.client == Client::OpenCode).then(|| of(&self.path.with_extension("db-wal"))).flatten();
        of(&self.path).into_iter().chain(log).collect()
    }

    fn first_folder(&self) -> Option<String> {
        let mut lines = Lines::open(&self.path).ok().filter(|_| self.client != Client::OpenCode)?;
        let mut cursor = Cursor { origin: origin_of(self), ..Cursor::default() };
        for _ in 0..MAX_OPENING_LINES {
            if !cursor.origin.cwd.is_empty() {
                break;
            }
            let Ok(Some((Line::Whole(text), _))) = lines.next() else { break };
            let _ = self.parse(&text, &mut cursor, &mut |_| {});
        }
        Some(cursor.origin.cwd).filter(|cwd| !cwd.is_empty())
    }
}

fn writer_of(line: &str) -> Option<Client> {
    let row: serde_json::Map<String, serde_json::Value> = serde_json::from_str(line).ok()?;
    let has = |key| row.contains_key(key);
    match row.get("type").and_then(|kind| kind.as_str()) {
        Some(_) if has("payload") => Some(Client::Codex),
        Some("user" | "assistant") if has("message") => Some(Client::Claude),
        Some(kind) if kind.contains('.') && has("data") => Some(Client::Copilot),
        None if has("projectHash") => Some(Client::Gemini),
        _ => None,
    }
}

fn walk(client: Client, folder: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let (path, Ok(mut kind)) = (entry.path(), entry.file_type()) else { continue };
        if kind.is_symlink() {
            kind = path.metadata().map_or(kind, |target| target.file_type());
        }
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if kind.is_dir() && depth < MAX_DEPTH && holds_transcripts(client, &name, depth) {
            walk(client, &path, depth + 1, found);
        } else if kind.is_file() && is_transcript(client, &name, depth) {
            found.push(path);
        }
    }
}

fn holds_transcripts(client: Client, folder: &str, depth: usize) -> bool {
    match client {
        Client::Gemini => depth != 1 || folder == "chats",
        Client::Copilot => depth == 0,
        _ => folder != "tool-results",
    }
}

fn is_transcript(client: Client, file: &str, depth: usize) -> bool {
    match client {
        Client::Gemini => depth >= 2 && (file.ends_with(".jsonl") || file.ends_with(".json")),
        Client::Copilot => file == "events.jsonl" || (depth == 0 && file.ends_with(".jsonl")),
        _ => file.ends_with(".jsonl") || file.ends_with(".jsonl.zst"),
    }
}

fn opencode_stores(place: &Path, found: &mut Vec<PathBuf>) {
    let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let is_database = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "db");
    found.extend(place.is_file().then(|| place.to_owned()));
    found.extend(entries(place).filter(is_database));
    found.extend(entries(&place.join("storage/message")).filter(|session| session.is_dir()));
}

/// What a transcript's path and the files beside it tell, before any record does.
pub fn origin_of(transcript: &Transcript) -> Origin {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct AgentMeta {
        agent_type: String,
    }
    let path = &transcript.path;
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let side_file = |file: PathBuf| decode::read_file(&file, MAX_SIDE_FILE_BYTES).ok();
    let folder = path.parent().unwrap_or(path);
    let mut origin = Origin { session: stem(path), ..Origin::default() };
    match transcript.client {
        Client::Claude if origin.session.starts_with("agent-") => {
            let meta = side_file(path.with_extension("meta.json"));
            let meta = meta.and_then(|json| serde_json::from_str::<AgentMeta>(&json).ok());
            origin.agent_type = meta.map(|meta| meta.agent_type).unwrap_or_default();
        }
        Client::Gemini => {
            let project = path.ancestors().find(|folder| folder.ends_with("chats")).and_then(Path::parent);
            let root = project.and_then(|project| side_file(project.join(".project_root")));
            origin.cwd = root.unwrap_or_default().trim().to_owned();
            if folder.parent().is_some_and(|chats| chats.ends_with("chats")) {
                origin.agent = Some(std::mem::replace(&mut origin.session, stem(folder)));
            }
        }
        Client::Copilot if origin.session == "events" => origin.session = stem(folder),
        _ => {}
    }
    origin
}
