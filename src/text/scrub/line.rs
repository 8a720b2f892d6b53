//! Replaces what the built-in rules and the user's patterns find in a line.

use std::borrow::Cow;

use super::finding::{Finding, MARKER_START, marker};
use super::member_text;
use super::redacted::Redacted;
use super::scan::Scanner;
use super::slices::{head, tail};
use super::user_rules::UserRules;

/// No marker is longer.
const MAX_MARKER_BYTES: usize = 32;

/// Scrubs the consecutive lines of one stream.
pub struct LineScrubber<'s> {
    rules: &'s UserRules,
    scanner: Scanner,
    findings: Vec<Finding>,
}

impl<'s> LineScrubber<'s> {
    pub(super) fn new(rules: &'s UserRules) -> Self {
        Self { rules, scanner: Scanner::default(), findings: Vec::new() }
    }

    /// Whether the lines after `line` could show that it holds a secret.
    pub fn needs_later_lines(line: &str) -> bool {
        member_text::in_doubt(line).is_some()
    }

    /// Borrows `line` exactly when it holds no secret.
    pub fn redact<'t>(&mut self, line: &'t str) -> Redacted<Cow<'t, str>> {
        self.redact_before(line, &[] as &[&str])
    }

    /// As [`Self::redact`], with the lines that will come next.
    pub fn redact_before<'t>(&mut self, line: &'t str, later: &[impl AsRef<str>]) -> Redacted<Cow<'t, str>> {
        let Self { rules, scanner, findings } = self;
        findings.clear();
        scanner.scan(line.trim_end_matches('\r'), findings);
        findings.extend(member_text::named_later(line, later));
        rules.find(line, findings);
        findings.retain(|found| {
            let (secret, name) = (&line[found.range.clone()], &line[found.name.clone()]);
            let is_excepted = rules.excepts(secret) || (!name.is_empty() && rules.excepts(name));
            !(secret.is_empty() || is_excepted || is_in_marker(line, found))
        });
        if findings.is_empty() {
            return Redacted(Cow::Borrowed(line));
        }
        // A token's own shape says more than the name that it was assigned to.
        findings.sort_by_key(|found| (found.range.start, !found.name.is_empty()));
        let mut masked = String::with_capacity(line.len());
        let mut copied = 0;
        for found in findings.iter() {
            if found.range.start >= copied {
                masked.push_str(&line[copied..found.range.start]);
                masked.extend([found.quote, &marker(found.kind), found.quote]);
            }
            copied = copied.max(found.range.end);
        }
        Redacted(Cow::Owned(masked + &line[copied..]))
    }
}

/// Text may be scrubbed twice, and must not change the second time.
fn is_in_marker(line: &str, found: &Finding) -> bool {
    let before = tail(&line[..found.range.start], MAX_MARKER_BYTES);
    let start = before.rfind('[').filter(|at| !before[*at..].contains(']')).map_or(0, |at| before.len() - at);
    let candidate = head(&line[found.range.start - start..], MAX_MARKER_BYTES);
    let ends_inside = candidate.find(']').is_some_and(|end| found.range.len() + start <= end + 1);
    line[found.range.start..].starts_with(MARKER_START)
        || (candidate.starts_with(MARKER_START) && ends_inside)
}
