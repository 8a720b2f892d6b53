//! YAML, TOML and XML, which are read whole and turned into JSON before anything is asked of them.

mod invalid;
#[cfg(test)]
mod tests;
mod toml;
mod xml;
mod yaml;

use std::io::{Cursor, Read};

use serde::de::IgnoredAny;

use self::invalid::Invalid;
use super::capture::capture;
use crate::env::Env;
use crate::error::{Context, Error, Result};
use crate::probe::source::{Input, Source};
use crate::text::decode::Decoder;
use crate::text::number;
use crate::text::scrub::Scrubber;

/// Their parsers hold the whole document, at many times its size.
const MAX_BYTES: u64 = 64_000_000;
const SNIFFED_BYTES: u64 = 16 * 1024;
const SNIFFED_LINES: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Syntax {
    Json,
    Yaml,
    Toml,
    Xml,
}

/// An input as JSON.
pub struct Opened {
    pub source: Source,
    /// Says what it was read as, if only its content showed that.
    pub note: Option<String>,
}

/// `input` as JSON that can be read again. Piped input is captured as JSON, whatever it came as.
pub fn open(mut input: Input, env: &Env) -> Result<Opened> {
    let mut head = Vec::new();
    let name = match &mut input {
        Input::Stored(source) => {
            source
                .bytes()?
                .take(SNIFFED_BYTES)
                .read_to_end(&mut head)
                .context(|| format!("cannot read {}", source.name))?;
            source.name.clone()
        }
        Input::Stream { name, bytes } => {
            bytes.take(SNIFFED_BYTES).read_to_end(&mut head).context(|| format!("cannot read {name}"))?;
            *bytes = Box::new(
                Cursor::new(head.clone()).chain(std::mem::replace(bytes, Box::new(std::io::empty()))),
            );
            name.clone()
        }
    };
    let named = Syntax::of_name(&name);
    let syntax = named.unwrap_or_else(|| Syntax::of_head(&head));
    let note =
        (named.is_none() && syntax != Syntax::Json).then(|| format!("{name} is read as {}", syntax.name()));
    let source = match input {
        input if syntax == Syntax::Json => capture(input, env)?,
        Input::Stored(mut source) => {
            let text = read_whole(source.decoder()?, &name)?;
            let json =
                syntax.to_json(&text, &name, &env.scrubber).map_err(|error| source.keep_for(env, error))?;
            source.convert_to(json);
            source
        }
        Input::Stream { name, bytes } => {
            let text = read_whole(Decoder::new(bytes).context(|| format!("cannot read {name}"))?, &name)?;
            let stream =
                |text: String| Input::Stream { name: name.clone(), bytes: Box::new(Cursor::new(text)) };
            match syntax.to_json(&text, &name, &env.scrubber) {
                Ok(json) => capture(stream(json), env)?,
                Err(error) => return Err(stream(text).capture_lines(env)?.keep_for(env, error)),
            }
        }
    };
    Ok(Opened { source, note })
}

impl Syntax {
    fn of_text(text: &str) -> Self {
        let text = without_fence(text);
        if text.trim_start().starts_with('<') {
            return Self::Xml;
        }
        let significant =
            text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
        let lines: Vec<&str> = significant.take(SNIFFED_LINES).collect();
        let is_json = |line: &str| serde_json::from_str::<IgnoredAny>(line).is_ok();
        // JSON Lines may follow a program's own messages, such as `INFO: starting`.
        let has_json_rows = lines.iter().any(|line| line.starts_with('{') && is_json(line));
        match lines.first().map(|line| line.trim()) {
            Some(first) if first.starts_with("---") || first.starts_with("%YAML") => Self::Yaml,
            None => Self::Json,
            Some(first) if has_json_rows || is_json(first) => Self::Json,
            Some(first) if toml::starts_with(first) => Self::Toml,
            Some(first) if yaml::starts_with(first) => Self::Yaml,
            Some(_) => Self::Json,
        }
    }

    fn of_name(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        match name.trim_end_matches(".gz").trim_end_matches(".zst").rsplit_once('.')?.1 {
            "json" | "jsonl" | "ndjson" | "jsonc" | "geojson" => Some(Self::Json),
            "yaml" | "yml" => Some(Self::Yaml),
            "toml" => Some(Self::Toml),
            "xml" => Some(Self::Xml),
            _ => None,
        }
    }

    /// What cannot be decoded is left to the JSON reader, which says why.
    fn of_head(head: &[u8]) -> Self {
        let Ok(mut decoder) = Decoder::new(head) else { return Self::Json };
        if decoder.is_binary() { Self::Json } else { decoder.next_chunk().map_or(Self::Json, Self::of_text) }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Json => "JSON",
            Self::Yaml => "YAML",
            Self::Toml => "TOML",
            Self::Xml => "XML",
        }
    }

    /// One line for each document.
    fn to_json(self, text: &str, name: &str, scrubber: &Scrubber) -> Result<String> {
        let text = without_fence(text);
        let documents = match self {
            Self::Json => return Ok(text.to_owned()),
            Self::Yaml => yaml::read(text),
            Self::Toml => toml::read(text).map(|document| vec![document]),
            Self::Xml => xml::read(text, scrubber),
        };
        let documents = documents.map_err(|Invalid { line, cause }| {
            let hint = line.map(|line| super::reader::hint_to_see(line as u64));
            Error::user(format!("{name} is not valid {}: {cause}", self.name()))
                .hint(hint.as_deref().unwrap_or("see it with `pctx log SRC -q WORDS`"))
        })?;
        Ok(documents.iter().map(|document| number::json_text(document) + "\n").collect())
    }
}

/// A text that was copied from a chat keeps its code fence. Its lines keep their numbers.
fn without_fence(text: &str) -> &str {
    match text.strip_prefix("```").and_then(|rest| Some(&rest[rest.find('\n')?..])) {
        Some(inside) => inside.trim_end().strip_suffix("```").unwrap_or(inside),
        None => text,
    }
}

fn read_whole(mut decoder: Decoder<'_>, name: &str) -> Result<String> {
    decoder.read_all(MAX_BYTES).context(|| format!("cannot read {name}"))
}
