//! What `install` or `uninstall` did, or would do.

use std::fmt::Write;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use crate::answer::{self, Answer};
use crate::error::{Error, Result};
use crate::text::budget::Budget;

#[derive(Default)]
pub struct Report {
    dry_run: bool,
    changes: Vec<Change>,
    /// The clients for which `--lean` was asked for and can be had.
    pub folding: Vec<&'static str>,
    /// What is left for the user to do.
    pub steps: Vec<String>,
    /// The command that tells whether the steps worked.
    pub check: &'static str,
    /// What was asked for and cannot be had.
    pub notes: Vec<String>,
    /// One for each file that was left alone.
    pub errors: Vec<Error>,
}

#[derive(Serialize)]
struct ReportJson<'a> {
    dry_run: bool,
    files: &'a [Change],
    steps: &'a [String],
    errors: Vec<&'a str>,
}

#[derive(Serialize)]
pub struct Change {
    pub path: String,
    pub action: Action,
    pub pieces: Vec<&'static str>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub diff: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Delete,
    Unchanged,
}

impl Action {
    pub fn between(before: Option<&str>, after: Option<&str>) -> Self {
        match (before, after) {
            _ if before == after => Self::Unchanged,
            (None, _) => Self::Create,
            (_, None) => Self::Delete,
            _ => Self::Update,
        }
    }

    fn wording(self, dry_run: bool) -> &'static str {
        let (done, planned) = match self {
            Self::Create => ("created", "would create"),
            Self::Update => ("updated", "would update"),
            Self::Delete => ("deleted", "would delete"),
            Self::Unchanged => ("unchanged", "unchanged"),
        };
        if dry_run { planned } else { done }
    }
}

impl Report {
    pub(super) fn new(dry_run: bool) -> Self {
        Self { dry_run, check: "cctx doctor", ..Self::default() }
    }

    pub(super) fn add(&mut self, outcome: Result<Change>) {
        match outcome {
            Ok(change) => self.changes.push(change),
            Err(error) => self.errors.push(error),
        }
    }

    /// Takes what `other` changed or failed to change. Its paths start at `root`.
    pub(super) fn add_changes(&mut self, other: Self, root: Option<&Path>) {
        for change in other.changes.into_iter().filter(|change| change.action != Action::Unchanged) {
            let path = root.unwrap_or(Path::new("")).join(&change.path).display().to_string();
            self.changes.push(Change { path, ..change });
        }
        self.errors.extend(other.errors);
    }
}

impl Answer for Report {
    fn text(&self, _budget: Budget) -> String {
        let mut text = String::new();
        for Change { path, action, pieces, diff } in &self.changes {
            let _ = write!(text, "{} {path} ({})\n{diff}", action.wording(self.dry_run), pieces.join(", "));
        }
        if self.errors.is_empty() && self.changes.iter().all(|change| change.action == Action::Unchanged) {
            text += "nothing to change\n";
        }
        if self.errors.is_empty() && !self.dry_run && !self.folding.is_empty() {
            let _ = writeln!(
                text,
                "the hooks fold large reads in {}; --no-lean ends that",
                self.folding.join(", ")
            );
        }
        if !self.steps.is_empty() {
            let _ = writeln!(text, "\nLeft for you to do (`{}` checks the result):", self.check);
            text.extend(self.steps.iter().map(|step| format!("- {step}\n")));
        }
        text
    }

    fn json(&self, _budget: Budget) -> Value {
        let errors: Vec<&str> = self.errors.iter().map(|error| error.message.as_str()).collect();
        answer::to_json(&ReportJson {
            dry_run: self.dry_run,
            files: &self.changes,
            steps: &self.steps,
            errors,
        })
    }
}
