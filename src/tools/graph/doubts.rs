//! What a graph answer may have missed. It is always said, since a bare "0 calls" is believed.

use std::fmt::Write;

use serde::Serialize;

use super::args::Op;
use super::changes::Changes;
use crate::index::graph::Resolver;
use crate::index::symbols::FileId;
use crate::text::budget::clip;
use crate::text::units;
use crate::tools::call::Dialect;

const MAX_EXAMPLES: usize = 3;
const MAX_EXAMPLE_BYTES: usize = 80;
const UNSEEN_TESTS: &str =
    "a test may also run it by a route's path, as a doctest or at start-up, which is not seen\n";

#[derive(Debug, Default, Serialize)]
pub struct Doubts {
    /// Uses that are no calls, such as handing a function to another.
    pub other_uses: usize,
    /// Name-only edges that were left out or not followed, as their name is common.
    pub pruned: usize,
    unexplained: Sample,
    /// Lines of comments and documents, which a rename has to change too.
    #[serde(skip_serializing_if = "Sample::is_empty")]
    in_prose: Sample,
    /// Removed definitions that something still names.
    #[serde(skip_serializing_if = "Sample::is_empty")]
    removed_but_used: Sample,
    #[serde(skip_serializing_if = "Sample::is_empty")]
    changed_other_files: Sample,
    #[serde(skip_serializing_if = "Sample::is_empty")]
    deleted_files: Sample,
    /// Files with changed code outside any symbol.
    #[serde(skip_serializing_if = "Sample::is_empty")]
    changed_modules: Sample,
    #[serde(skip)]
    pub has_no_edge_to_a_test: bool,
    #[serde(skip)]
    name: String,
}

#[derive(Debug, Default, Serialize)]
struct Sample {
    total: usize,
    total_is_lower_bound: bool,
    first: Vec<String>,
}

impl Doubts {
    pub fn find_unexplained(&mut self, resolver: &Resolver<'_>, name: String, op: Op) {
        let found = resolver.unexplained(&name);
        let sample = |lines: &[(FileId, u32)]| {
            let places = lines.iter().map(|(file, line)| format!("{}:{line}", resolver.view.path(*file)));
            Sample { total_is_lower_bound: found.is_partial, ..Sample::of(places) }
        };
        self.unexplained = sample(&found.lines);
        if op == Op::Refs {
            self.in_prose = sample(&found.in_prose);
        }
        self.name = name;
    }

    pub fn note_changes(&mut self, resolver: &Resolver<'_>, changes: Changes) {
        let with_user = |name: String| {
            let users = some_files(resolver, &resolver.files_left_using(&name))?;
            Some(format!("{name} in {users}"))
        };
        self.removed_but_used = Sample::of(changes.removed.into_iter().filter_map(with_user));
        self.changed_other_files = Sample::of(changes.other_files.into_iter());
        self.deleted_files = Sample::of(changes.deleted.into_iter());
        self.changed_modules =
            Sample::of(changes.modules.iter().map(|id| resolver.view.path(*id).to_owned()));
    }

    /// For the answer's first line.
    pub fn remarks(&self) -> String {
        let mut text = String::new();
        if self.other_uses > 0 {
            let _ = write!(text, "; refs lists {}", units::count(self.other_uses, "other use"));
        }
        if self.pruned > 0 {
            let edges = units::count(self.pruned, "name-only edge");
            let _ = write!(
                text,
                "; {edges} of common names not followed, which asking about a listed symbol shows"
            );
        }
        text
    }

    /// The lines below it.
    pub fn lines(&self, dialect: Dialect) -> String {
        let search = match dialect {
            Dialect::Cli if self.name.starts_with('-') => {
                format!("cctx grep -w -e {}", crate::text::shell::quote(&self.name))
            }
            Dialect::Cli => format!("cctx grep -w {}", crate::text::shell::quote(&self.name)),
            Dialect::Mcp => dialect.tool("grep"),
        };
        let unseen = if self.has_no_edge_to_a_test { UNSEEN_TESTS } else { "" };
        let samples = [
            (
                &self.unexplained,
                "line",
                format!("with the name and no edge, such as strings (all with {search})"),
            ),
            (&self.in_prose, "line", format!("with the name in a comment or a document (all with {search})")),
            (&self.removed_but_used, "removed name", "still in use".to_owned()),
            (
                &self.deleted_files,
                "deleted file",
                "followed only through imports and removed names".to_owned(),
            ),
            (
                &self.changed_modules,
                "file",
                "changed outside any symbol, followed only through imports".to_owned(),
            ),
            (&self.changed_other_files, "changed file", "with no code to follow".to_owned()),
        ];
        let lines = samples.iter().filter(|(sample, ..)| !sample.is_empty()).map(|(sample, noun, what)| {
            let at_least = if sample.total_is_lower_bound { "at least " } else { "" };
            let more = if sample.total > sample.first.len() { ", …" } else { "" };
            format!(
                "{at_least}{} {what}: {}{more}\n",
                units::count(sample.total, noun),
                sample.first.join(", ")
            )
        });
        std::iter::once(unseen.to_owned()).chain(lines).collect()
    }
}

/// `a.py`, or `3 files such as a.py`. Nothing for no file.
pub fn some_files(resolver: &Resolver<'_>, files: &[FileId]) -> Option<String> {
    let first = resolver.view.path(*files.first()?);
    Some(if files.len() == 1 { first.to_owned() } else { format!("{} files such as {first}", files.len()) })
}

impl Sample {
    fn of(mut items: impl Iterator<Item = String>) -> Self {
        let first: Vec<String> = items
            .by_ref()
            .take(MAX_EXAMPLES)
            .map(|item| clip(&item, MAX_EXAMPLE_BYTES).into_owned())
            .collect();
        Self { total: first.len() + items.count(), total_is_lower_bound: false, first }
    }

    fn is_empty(&self) -> bool {
        self.total == 0
    }
}
