//! Where a table comes from, and keeping one that cannot be read again.

use std::time::Duration;

use super::data::{self, Data, Format};
use super::delimited::Delimited;
use super::grid::Overrides;
use super::json_lines;
use crate::env::Env;
use crate::error::{Context, Error, Result};
use crate::fetch::{self, Download};
use crate::probe::source::{Input, Source};
use crate::probe::spool::Draft;
use crate::state::ledger;

pub struct Origin {
    /// What answers call it: a path, a handle, a URL or `stdin`.
    pub name: String,
    pub(super) data: Data,
    pub is_stream: bool,
    pub ledger_entry: ledger::Entry,
}

impl Origin {
    pub fn open(env: &Env, argument: Option<&str>, timeout: Duration) -> Result<Self> {
        if let Some(url) = argument.filter(|argument| fetch::is_url(argument)) {
            let data = match fetch::download(env, url, timeout, data::is_parquet)? {
                Download::Whole(bytes) => Data::Memory(bytes.into()),
                Download::Ranges(remote) => Data::Remote(remote),
            };
            return Ok(Self::new(env, env.scrubber.text(url).into_owned(), data));
        }
        match Input::open(env, argument)? {
            Input::Stream { name, bytes } => {
                let data = Data::in_memory(bytes).context(|| &name)?;
                Ok(Self { is_stream: true, ..Self::new(env, name, data) })
            }
            Input::Stored(source) => Self::of_source(env, &source),
        }
    }

    pub fn of_source(env: &Env, source: &Source) -> Result<Self> {
        let data = match source.path() {
            Some(path) => Data::File(path.to_owned()),
            None => Data::in_memory(source.bytes()?)?,
        };
        Ok(Self {
            ledger_entry: source.ledger_entry(env, "table"),
            ..Self::new(env, source.name.clone(), data)
        })
    }

    pub fn of_bytes(env: &Env, name: &str, bytes: Vec<u8>) -> Self {
        Self::new(env, name.to_owned(), Data::Memory(bytes.into()))
    }

    fn new(env: &Env, name: String, data: Data) -> Self {
        Self { name, is_stream: false, ledger_entry: env.ledger_entry("table", data.len()), data }
    }

    /// Spools a scrubbed copy, and returns its handle.
    pub fn keep(&self, env: &Env, overrides: &Overrides) -> Result<String> {
        let mut source = self.capture(env, overrides)?;
        source.keep(env, &self.name, None)?;
        Ok(source.name)
    }

    /// A copy without secrets that reads as the same table.
    pub fn capture(&self, env: &Env, overrides: &Overrides) -> Result<Source> {
        let mut draft = Draft::uncapped(env);
        match self.data.clone().recognise()? {
            (Format::Delimited, data) => {
                Delimited::open(data, overrides, &env.scrubber)?.copy_scrubbed(&env.scrubber, &mut draft)?
            }
            (Format::JsonLines, data) => json_lines::copy_scrubbed(&data, &env.scrubber, &mut draft)?,
            (Format::JsonArray, data) => {
                json_lines::copy_scrubbed(&json_lines::as_lines(&data)?, &env.scrubber, &mut draft)?
            }
            _ => return Err(Error::user("binary data cannot be scrubbed; save it to a file to ask more")),
        }
        Ok(Source::of_draft(self.name.clone(), draft))
    }
}
