//! Source that was printed whole: its outline, and the command that reads a part.

use std::fmt::Write;

use serde::Serialize;

use super::diff::is_diff;
use super::subject::{Parsed, Shaped, Subject};
use crate::answer::Format;
use crate::probe::log::input::each_whole_line;
use crate::probe::log::view::{View, most_that_fit};
use crate::syntax::{Language, Outline};
use crate::text::budget::Budget;
use crate::text::failure::{Role, frames, is_location};
use crate::text::shell;

/// A parse takes some thirty times its source in memory.
const MAX_SOURCE_BYTES: usize = 2_000_000;
const KEYWORDS: &[&str] = &[
    "def ",
    "class ",
    "fn ",
    "pub ",
    "func ",
    "function ",
    "export ",
    "import ",
    "from ",
    "use ",
    "package ",
    "#include ",
    "public ",
    "private ",
    "static ",
    "const ",
    "let ",
    "var ",
    "return ",
    "if ",
    "for ",
    "impl ",
    "struct ",
];

pub fn recognise(subject: &Subject<'_>) -> bool {
    if is_named(subject) {
        return true;
    }
    if subject.is_ci_job() || is_diff(subject.sample()) {
        return false;
    }
    let is_code = |line: &str| {
        let text = line.trim();
        text.ends_with(['{', '}', ';', ',', ')', ':', '('])
            || ["//", "#", "/*", "*", "\"\"\"", "@"]
                .iter()
                .chain(KEYWORDS)
                .any(|start| text.starts_with(start))
            || text.contains(" = ")
    };
    let is_statement = |line: &str| KEYWORDS.iter().any(|keyword| line.trim_start().starts_with(keyword));
    // Tracebacks and compilers quote source too, between frames and messages of their own.
    let is_quoted = subject
        .scan
        .lines
        .iter()
        .any(|line| line.traits.signal.role == Role::Frame && frames::place(&line.text).is_some());
    let has_messages = subject.mostly(2, |line| line.split(' ').next().is_some_and(is_location));
    subject.origin.has_failed() != Some(true)
        && !is_quoted
        && !has_messages
        && subject.mostly(55, is_code)
        && subject.mostly(10, is_statement)
}

/// Whether it is a file whose name says that it is source.
pub fn is_named(subject: &Subject<'_>) -> bool {
    let language = subject.origin.file().and_then(Language::of_path);
    language.is_some_and(|it| it.is_code() || it.is_markdown()) && subject.origin.has_failed() != Some(true)
}

struct Source {
    outline: Outline,
    /// The file, if the text is all of it as it stands on disk.
    path: Option<String>,
}

pub fn read(subject: &Subject<'_>) -> Parsed {
    let mut text = String::new();
    each_whole_line(subject.log, |_, line| {
        if text.len() <= MAX_SOURCE_BYTES {
            text.extend([line, "\n"]);
        }
    })?;
    if text.len() > MAX_SOURCE_BYTES {
        return Ok(None);
    }
    let outline =
        Outline::parse(subject.origin.file().filter(|_| is_named(subject)).unwrap_or_default(), &text);
    if outline.symbols.is_empty() {
        return Ok(None);
    }
    Ok(Some(Box::new(Source {
        outline,
        path: subject.origin.file_on_disk().filter(|_| is_named(subject)).map(str::to_owned),
    })))
}

#[derive(Serialize)]
struct Details<'a> {
    symbol_count: usize,
    outline: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    read: Option<&'a str>,
}

impl Source {
    fn render(&self, outline_bytes: usize) -> View {
        let toc = self.outline.toc(Budget::of(outline_bytes));
        let read = self.path.as_ref().map(|path| {
            format!("cctx read {}", shell::quote(&format!("{}#NAME", shell::path_argument(path))))
        });
        let mut view = View { summarised_lines: toc.shown as u64, ..View::default() };
        let _ = write!(view.summary, "source: {} of {} symbols, each with its lines", toc.shown, toc.total);
        let _ = match &read {
            Some(read) => write!(view.summary, "; read one with {read}"),
            None => write!(view.summary, " in this output"),
        };
        let _ = write!(view.summary, "\n{}", toc.text);
        view.add_details(&Details {
            symbol_count: toc.total,
            outline: toc.text.lines().collect(),
            read: read.as_deref(),
        });
        view
    }
}

impl Shaped for Source {
    fn view(&self, budget: Budget, format: Format) -> View {
        let whole = self.outline.toc(Budget::UNLIMITED).text.len();
        self.render(most_that_fit(whole, budget, format, |bytes| self.render(bytes)))
    }
}
