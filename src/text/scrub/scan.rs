//! Applies the built-in tables to one line after another.

use std::ops::Range;

use super::finding::{Finding, MARKER_START};
use super::following::Following;
use super::manifests::Manifest;
use super::private_keys::KeyBlock;
use super::slices::range_in;
use super::sql_dump::Dump;
use super::syntax::{self, Reading, Site};
use super::text_tables::{Layout, TextTable};
use super::triggers::{self, Tables};
use super::{addresses, commands, tokens};

/// Remembers what earlier lines said of later ones.
#[derive(Default)]
pub struct Scanner {
    key_block: KeyBlock,
    following: Option<Following>,
    manifest: Manifest,
    layout: Layout,
    dump: Dump,
    line_number: u64,
}

impl Scanner {
    pub fn scan(&mut self, line: &str, findings: &mut Vec<Finding>) {
        self.line_number += 1;
        self.layout = self.layout.of_next(line);
        let is_in_key = self.key_block.is_open();
        if is_in_key {
            self.key_block.find(line, findings);
        }
        if self.following.as_mut().is_some_and(|following| !following.read(line, findings)) {
            self.following = None;
        }
        let has_noun = self.scan_keywords(line, findings);
        if let Some((table, first)) = self.dump.read(line) {
            self.read_rows(table, line, first, findings);
        }
        if has_noun && !is_in_key && line.contains("PRIVATE KEY") {
            self.key_block.find(line, findings);
        }
        for sign in memchr::memchr_iter(b'@', line.as_bytes()) {
            findings.extend(
                addresses::credential(line, sign).map(|(secret, kind)| Finding::of(line, secret, kind)),
            );
        }
        findings.extend(addresses::pgpass_password(line).map(|secret| Finding::of(line, secret, "password")));
    }

    /// Tells whether the line has any noun of a secret's name.
    fn scan_keywords(&mut self, line: &str, findings: &mut Vec<Finding>) -> bool {
        let (mut start, mut name_end, mut has_noun) = (0, 0, false);
        // A name inside the latest value is part of that secret.
        let mut value = 0..0;
        while let Some((at, tables)) = triggers::next(line, start) {
            start = at + 1;
            if tables.include(Tables::TOKENS)
                && let Some((token, kind)) = tokens::at(line, at)
            {
                findings.push(Finding::of(line, token, kind));
                start = at + token.len();
                continue;
            }
            if tables.include(Tables::COMMANDS) {
                findings
                    .extend(commands::password(line, at).map(|secret| Finding::of(line, secret, "password")));
                if self.following.is_none() {
                    self.following = Following::of_program(line);
                }
            }
            if tables.include(Tables::MANIFESTS)
                && let Some(following) = self.manifest.read(line, at, self.line_number, findings)
            {
                self.following = Some(following);
            }
            if tables.include(Tables::NAMES) && at >= name_end {
                has_noun = true;
                let name = syntax::name_around(line, at);
                name_end = name.end;
                if !value.contains(&at) && !line[..name.start].ends_with(MARKER_START) {
                    value = self.read_name(line, name, findings).unwrap_or(value);
                }
            }
        }
        has_noun
    }

    /// Finds the value of the name at `name`, and returns its place if it is a secret.
    fn read_name(
        &mut self,
        line: &str,
        name: Range<usize>,
        findings: &mut Vec<Finding>,
    ) -> Option<Range<usize>> {
        let site = Site::new(line, name.clone(), self.layout)?;
        let mut note = |secret: &str, quote| {
            findings.push(Finding {
                name: name.clone(),
                quote,
                ..Finding::of(line, secret, site.secret.label())
            });
            Some(range_in(line, secret))
        };
        let reading = syntax::read(&site)?;
        if matches!(reading, Reading::Secret(_) | Reading::Several(_)) && site.leaves_list_open() {
            self.following.get_or_insert(Following::Items { column: site.column(), name: site.secret });
        }
        match reading {
            Reading::NoSecret => None,
            Reading::Secret(secret) => note(secret, ""),
            Reading::Number(number) => note(number, if site.after.starts_with('\\') { "\\\"" } else { "\"" }),
            Reading::Several(secrets) => {
                secrets.into_iter().filter_map(|secret| note(secret, "")).max_by_key(|range| range.end)
            }
            // The lines of a block or of a Secret's data are masked whatever they say.
            Reading::Below(_)
                if matches!(self.following, Some(Following::Members { .. } | Following::Block { .. })) =>
            {
                None
            }
            Reading::Below(Following::Rows(table)) => {
                self.following = Some(Following::Rows(match self.following.take() {
                    Some(Following::Rows(passing)) => table.among(passing),
                    _ => table,
                }));
                None
            }
            Reading::Below(following) => {
                self.following = Some(following);
                None
            }
            Reading::Rows(table, first) => {
                self.read_rows(table, line, first, findings);
                None
            }
        }
    }

    /// `first` is the slice of `line` that holds the table's first rows, if any.
    fn read_rows(&mut self, mut table: TextTable, line: &str, first: &str, findings: &mut Vec<Finding>) {
        let goes_on = first.trim().is_empty() || table.read_row(line, first, findings);
        self.following = goes_on.then_some(Following::Rows(table));
    }
}
