//! A rule as its author wrote it, and the refusals that name it.

use std::fmt;
use std::path::Path;

use crate::error::Error;
use crate::text::budget::clip;
use crate::text::terminal;

/// Of a command or a rule that a message quotes.
const MAX_QUOTED_BYTES: usize = 200;
const NEXT_MOVE: &str = "do not work around it; if it is needed, ask the user";

/// What a refusal starts with, from a hook and from `pctx batch`.
pub const HOOK_REFUSAL: &str = "cctx policy: ";
pub const BATCH_REFUSAL: &str = "nothing was run: ";

/// Whether the `result` of a tool call is a refusal. Clients put a few words of their own before it.
pub fn is_refusal(result: &str) -> bool {
    let start = &result[..result.floor_char_boundary(MAX_QUOTED_BYTES)];
    start.contains(HOOK_REFUSAL) || start.contains(&format!("error: {BATCH_REFUSAL}"))
}

/// A setting in a file.
#[derive(Debug, Clone)]
pub struct Source(String);

#[derive(Debug, Clone)]
pub struct Rule {
    pub text: String,
    pub source: Source,
}

impl Source {
    pub fn new(setting: &str, file: &Path) -> Self {
        Self(format!("{setting} in {}", file.display()))
    }

    pub fn rule(&self, text: impl Into<String>) -> Rule {
        Rule { text: text.into(), source: self.clone() }
    }

    /// The refusal of a `subject` that this setting would have to list.
    pub fn lacks(&self, subject: &str) -> Error {
        Error::user(format!("`{}` is refused: it matches no rule of {}", quoted(subject), self.0))
            .hint(NEXT_MOVE)
    }
}

impl Rule {
    /// The refusal of `subject`, which is a command or a path.
    pub fn refusal(&self, subject: &str) -> Error {
        Error::user(format!("`{}` is refused by the rule {self}", quoted(subject))).hint(NEXT_MOVE)
    }

    pub fn unreadable(&self, why: impl fmt::Display) -> String {
        format!("the rule {self} is ignored: {why}")
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` ({})", quoted(&self.text), self.source.0)
    }
}

fn quoted(text: &str) -> String {
    clip(&terminal::one_line(text), MAX_QUOTED_BYTES).into_owned()
}
