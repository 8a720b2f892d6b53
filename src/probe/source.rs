//! What a probe reads: a file, a spool, or a stream that is captured so that it can be read again.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::spool::{Draft, Spool};
use crate::env::Env;
use crate::error::{Context, Error, Result};
use crate::fetch;
use crate::policy::Policy;
use crate::state::ledger;
use crate::text::decode::{Decoder, Stream};
use crate::text::lines::Scrubbed;
use crate::text::shell;
use crate::text::units;

pub enum Input {
    Stored(Source),
    /// Standard input or a named pipe, which can be read only once.
    Stream {
        name: String,
        bytes: Stream<'static>,
    },
}

impl Input {
    /// Resolves a `SRC` argument; with none, piped standard input.
    pub fn open(env: &Env, argument: Option<&str>) -> Result<Self> {
        match argument {
            None if io::stdin().is_terminal() => Err(Error::user("there is nothing to read")
                .hint("name a file or a handle such as @latest, or pipe something in")),
            None | Some("-") => Ok(Self::Stream { name: "stdin".to_owned(), bytes: Box::new(io::stdin()) }),
            Some(handle) if handle.starts_with('@') && !Path::new(handle).exists() => {
                Ok(Self::Stored(Source::of_spool(Spool::find(env, handle)?)))
            }
            Some(path) => Self::open_path(env, path),
        }
    }

    /// As [`Self::open`], and a URL is fetched.
    pub fn open_or_fetch(env: &Env, argument: Option<&str>, timeout: Option<Duration>) -> Result<Self> {
        let Some(url) = argument.filter(|argument| fetch::is_url(argument)) else {
            return Self::open(env, argument);
        };
        let bytes =
            Box::new(io::Cursor::new(fetch::fetch(env, url, timeout.unwrap_or(fetch::DEFAULT_TIMEOUT))?));
        Ok(Self::Stream { name: env.scrubber.text(url).into_owned(), bytes })
    }

    fn open_path(env: &Env, argument: &str) -> Result<Self> {
        // Answers print paths from the root, so those work from any folder.
        let candidates = [env.cwd.join(argument), env.root.join(argument)];
        let path = candidates.iter().find(|path| path.exists()).unwrap_or(&candidates[0]);
        Policy::load(&env.root).check_path(&path.to_string_lossy(), &env.cwd)?;
        let action = || format!("cannot read {argument}");
        let file = File::open(path).context(action)?;
        let metadata = file.metadata().context(action)?;
        if metadata.is_dir() {
            return Err(io::Error::from(io::ErrorKind::IsADirectory)).context(action);
        }
        if !metadata.is_file() {
            return Ok(Self::Stream { name: argument.to_owned(), bytes: Box::new(file) });
        }
        let name = env.display_path(path);
        // From another folder, the short name could be another file's.
        let is_shadowed = env.cwd != env.root && env.cwd.join(&name).exists();
        let word = if is_shadowed { argument } else { &name };
        // Such a word would be taken for a flag, or for a handle from another folder.
        let reference =
            shell::quote(&if word.starts_with(['-', '@']) { format!("./{word}") } else { word.to_owned() });
        Ok(Self::Stored(Source::of_file(name, reference, path.clone())))
    }

    /// Captures a stream as clean, scrubbed lines; past the spool cap, its head and tail.
    pub fn capture_lines(self, env: &Env) -> Result<Source> {
        self.capture(Draft::new(env), |decoder, draft| {
            Scrubbed::new(&env.scrubber).read(decoder, |piece| draft.push_piece(piece))
        })
    }

    /// Captures a stream into `draft` by `copy`, which must scrub it.
    pub fn capture(
        self,
        mut draft: Draft,
        copy: impl FnOnce(&mut Decoder<'_>, &mut Draft) -> io::Result<()>,
    ) -> Result<Source> {
        match self {
            Self::Stored(source) => Ok(source),
            Self::Stream { name, bytes } => {
                copy(&mut text_decoder(bytes, &name)?, &mut draft)
                    .context(|| format!("cannot read {name}"))?;
                Ok(Source::of_draft(name, draft))
            }
        }
    }
}

/// Input that can be read any number of times.
#[derive(Debug)]
pub struct Source {
    /// What answers call it: a path, a handle or `stdin`.
    pub name: String,
    /// The shell word that names it in a follow-up command. A captured stream has one once it is kept.
    pub reference: Option<String>,
    body: Body,
    /// What is read in place of the stored bytes.
    converted: Option<String>,
}

#[derive(Debug)]
enum Body {
    File(PathBuf),
    Spool(Spool),
    Draft(Box<Draft>),
}

impl Source {
    pub fn of_file(name: String, reference: String, path: PathBuf) -> Self {
        Self { name, reference: Some(reference), body: Body::File(path), converted: None }
    }

    pub fn of_spool(spool: Spool) -> Self {
        Self {
            name: spool.handle(),
            reference: Some(spool.handle()),
            body: Body::Spool(spool),
            converted: None,
        }
    }

    pub fn of_draft(name: String, draft: Draft) -> Self {
        Self { name, reference: None, body: Body::Draft(Box::new(draft)), converted: None }
    }

    /// From now on it reads as `text`, which is its content in another syntax.
    pub fn convert_to(&mut self, text: String) {
        self.converted = Some(text);
    }

    /// The file that holds it, for readers that seek.
    pub fn path(&self) -> Option<&Path> {
        match &self.body {
            Body::File(path) | Body::Spool(Spool { path, .. }) => Some(path),
            Body::Draft(_) => None,
        }
    }

    pub fn spool(&self) -> Option<&Spool> {
        if let Body::Spool(spool) = &self.body { Some(spool) } else { None }
    }

    /// What a captured stream lost from its middle, if anything.
    pub fn gap(&self) -> Option<String> {
        if let Body::Draft(draft) = &self.body { draft.gap() } else { None }
    }

    pub fn stored_bytes(&self) -> u64 {
        match &self.body {
            Body::Draft(draft) => draft.len(),
            _ => self.path().and_then(|path| path.metadata().ok()).map_or(0, |metadata| metadata.len()),
        }
    }

    /// The bytes, from the start.
    pub fn bytes(&self) -> Result<Stream<'_>> {
        if let Some(text) = &self.converted {
            return Ok(Box::new(text.as_bytes()));
        }
        let opened = match &self.body {
            Body::Draft(draft) => draft.reader(),
            Body::File(path) | Body::Spool(Spool { path, .. }) => {
                File::open(path).map(|file| Box::new(file) as Stream<'_>)
            }
        };
        opened.context(|| format!("cannot read {}", self.name))
    }

    /// The text, from the start. Binary data is refused.
    pub fn decoder(&self) -> Result<Decoder<'_>> {
        text_decoder(self.bytes()?, &self.name)
    }

    /// Spools a captured stream, as the output of `label`, and takes its handle as its name.
    pub fn keep(&mut self, env: &Env, label: &str, status: Option<i32>) -> Result<()> {
        if let Body::Draft(draft) = &mut self.body {
            let limit = env.config.spool.max_file_mb.max(1).saturating_mul(1_000_000);
            if draft.len() > limit.saturating_mul(2) {
                return Err(Error::user(format!("it is larger than the {} of a spool", units::bytes(limit)))
                    .hint("save it to a file, or raise spool.max_file_mb"));
            }
            *self = Self::of_spool(Spool::keep(env, draft, label, status)?);
        }
        Ok(())
    }

    /// Keeps piped input that an answer does not show whole. A failure is a warning: the answer stands.
    pub fn keep_or_warn(&mut self, env: &Env) -> Option<String> {
        let label = self.name.clone();
        self.keep(env, &label, None).err().map(|error| format!("{label} was not kept: {error}"))
    }

    /// Keeps piped input that ended in `error`, so that the next try needs no second run of its command.
    pub fn keep_for(&mut self, env: &Env, error: Error) -> Error {
        let is_newly_kept =
            self.reference.is_none() && self.stored_bytes() > 0 && self.keep_or_warn(env).is_none();
        let kept =
            if is_newly_kept { format!("; the input is kept as {}", self.name) } else { String::new() };
        let reference = self.reference.as_deref().unwrap_or("SRC");
        Error {
            hint: error.hint.map(|hint| hint.replace(" SRC ", &format!(" {reference} ")) + &kept),
            ..error
        }
    }

    /// The entry for `cctx usage`, less the bytes shown. Take it before a stream is kept.
    pub fn ledger_entry(&self, env: &Env, tool: &str) -> ledger::Entry {
        let follow_up = self.spool().is_some();
        ledger::Entry { follow_up, ..env.ledger_entry(tool, if follow_up { 0 } else { self.stored_bytes() }) }
    }
}

fn text_decoder<'a>(bytes: Stream<'a>, name: &str) -> Result<Decoder<'a>> {
    let decoder = Decoder::new(bytes).context(|| format!("cannot read {name}"))?;
    if decoder.is_binary() {
        return Err(Error::user(format!("{name} is binary data, not text")).hint(
            "`pctx table` reads databases and spreadsheets, `pctx image` pictures, `cctx read` documents",
        ));
    }
    Ok(decoder)
}
