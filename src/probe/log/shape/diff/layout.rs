//! A diff within a budget. Room is made first by leaving out context, and only then hunks.

use std::collections::BTreeSet;
use std::fmt::Write;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::parse::{File, Hunk};
use super::reader::{Diff, KeptHunk, Query, Totals};
use crate::answer::Format;
use crate::probe::log::shape::counts::folder_at;
use crate::probe::log::shape::subject::Shaped;
use crate::probe::log::view::{Quote, View, most_that_fit};
use crate::text::budget::Budget;
use crate::text::units;
use crate::text::words::words;

/// How much of a diff is shown.
#[derive(Clone, Copy)]
struct Extent {
    files: usize,
    others: usize,
    hunks: usize,
    context: usize,
    /// The lines of the hunk after those.
    lines_of_next: usize,
}

#[derive(Serialize)]
struct Details<'a> {
    #[serde(flatten)]
    totals: Totals,
    hunks_shown: usize,
    files: Vec<FileJson<'a>>,
    other_files: Vec<FolderJson<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    queries: Vec<QueryJson<'a>>,
}

#[derive(Serialize)]
struct FileJson<'a> {
    path: &'a str,
    added: u64,
    removed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'a str>,
    start: u64,
    end: u64,
}

#[derive(Serialize)]
struct FolderJson<'a> {
    folder: &'a str,
    #[serde(flatten)]
    totals: Totals,
}

#[derive(Serialize)]
struct QueryJson<'a> {
    query: &'a str,
    matches: u64,
    shown: usize,
}

impl Diff {
    /// The files to name first, first: source by the size of its change, then generated files.
    fn files_by_size(&self) -> Vec<&File> {
        let mut files: Vec<&File> = self.files.iter().collect();
        files.sort_by_cached_key(|file| (file.is_generated(), std::cmp::Reverse(file.added + file.removed)));
        files
    }

    /// The head of the digest: the totals, `named` of `files` by name, and the rest by folder.
    fn list_files<'a>(
        &'a self,
        files: &[&'a File],
        named: usize,
        view: &mut View,
    ) -> (Vec<FileJson<'a>>, Vec<FolderJson<'a>>) {
        let mut listed = files[..named].to_vec();
        listed.sort_by_key(|file| file.first_line);
        let mut rows = Vec::new();
        for File { path, note, added, removed, first_line, last_line, .. } in listed {
            let whose = if rows.is_empty() { " of the diff" } else { "" };
            let remark = note.as_ref().map(|note| format!(" {note}")).unwrap_or_default();
            let _ = writeln!(
                view.summary,
                "{path} +{added} -{removed}{remark} (lines {first_line}-{last_line}{whose})"
            );
            let (added, removed, note) = (*added, *removed, note.as_deref());
            rows.push(FileJson { path, added, removed, note, start: *first_line, end: *last_line });
        }
        let folders = by_folder(&files[named..]);
        for FolderJson { folder, totals } in &folders {
            let _ = writeln!(view.summary, "others in {folder}: {}", totals.text());
        }
        if let uncounted @ 1.. = self.totals.files - files.len() as u64 {
            let _ = writeln!(view.summary, "and {uncounted} more files");
        }
        (rows, folders)
    }

    fn render(&self, extent: Extent, files: &[&File], hunks: &[&KeptHunk]) -> View {
        let mut view = View::default();
        let shown = &hunks[..extent.hunks + usize::from(extent.lines_of_next > 0)];
        let _ = write!(
            view.summary,
            "diff: {}; {} of {}",
            self.totals.text(),
            shown.len(),
            units::count(self.totals.hunks, "hunk")
        );
        let _ = match extent.context {
            usize::MAX => writeln!(view.summary),
            _ if shown.is_empty() => writeln!(view.summary),
            lines => writeln!(view.summary, ", with {} of context", units::count(lines, "line")),
        };
        let mut queries = Vec::new();
        for query @ Query { text, matches, first_lines, .. } in &self.queries {
            let count =
                shown.iter().filter(|kept| first_lines.contains(&kept.hunk.lines[0].0.number)).count();
            let _ = match matches {
                0 => writeln!(view.summary, "`{text}`: no match"),
                _ if query.is_partial() => {
                    writeln!(
                        view.summary,
                        "`{text}`: in no hunk as it is; {count} of {matches} with parts of it"
                    )
                }
                _ => {
                    writeln!(view.summary, "`{text}`: {count} of {}", units::count(*matches, "matching hunk"))
                }
            };
            queries.push(QueryJson { query: text, matches: *matches, shown: count });
        }
        let (files, other_files) = match self.queries.is_empty() {
            true => self.list_files(files, extent.files, &mut view),
            false => Default::default(),
        };
        if self.queries.is_empty() && extent.others > 0 {
            let more = self.other_count - extent.others as u64;
            let title =
                if more > 0 { format!("outside any file, as are {more} more") } else { String::new() };
            view.add_quotes(&title, None, &self.others[..extent.others].iter().collect::<Vec<_>>());
        }
        let mut in_order: Vec<(usize, &KeptHunk)> = shown.iter().copied().enumerate().collect();
        in_order.sort_by_key(|(_, kept)| (kept.is_generated, kept.hunk.lines[0].0.number));
        for of_file in in_order.chunk_by(|a, b| a.1.file == b.1.file) {
            let file = &self.files[of_file[0].1.file];
            let part = if (of_file.len() as u64) < file.hunks {
                format!(" ({} of {} hunks)", of_file.len(), file.hunks)
            } else {
                String::new()
            };
            let _ = writeln!(view.sections, "=== {}{part}", file.path);
            for (rank, KeptHunk { hunk, .. }) in of_file {
                let mut lines = near_changes(hunk, extent.context);
                let all = lines.len() as u64 + hunk.dropped;
                if *rank == extent.hunks {
                    lines.truncate(extent.lines_of_next);
                }
                // The count lets a reader work out a line's number in its file.
                let mut next = hunk.lines[0].0.number;
                for run in lines.chunk_by(|a, b| a.number + 1 == b.number) {
                    if let skipped @ 1.. = run[0].number - next {
                        let _ = writeln!(view.sections, "…{}", units::count(skipped, "line"));
                    }
                    view.add_bare_quotes(Some(&file.path), run);
                    next = run[run.len() - 1].number + 1;
                }
                if hunk.is_entered_late || (lines.len() as u64) < all {
                    let first = hunk.lines[0].0.number;
                    let _ =
                        writeln!(view.sections, "[hunk cut; all of it is lines {first}-{}]", hunk.last_line);
                    view.excerpt.mark_last_as_cut();
                }
            }
        }
        view.add_details(&Details {
            totals: self.totals,
            hunks_shown: shown.len(),
            files,
            other_files,
            queries,
        });
        view
    }
}

/// The `@@` line, the changes, and so many lines around each.
fn near_changes(hunk: &Hunk, context: usize) -> Vec<&Quote> {
    let mut lines = Vec::new();
    for (at, (line, _)) in hunk.lines.iter().enumerate() {
        let around =
            at.saturating_sub(context)..at.saturating_add(context).saturating_add(1).min(hunk.lines.len());
        if at == 0 || context == usize::MAX || hunk.lines[around].iter().any(|(_, is_change)| *is_change) {
            lines.push(line);
        }
    }
    lines
}

/// The words and signs that a hunk leaves more of (`true`) or fewer of. All hunks of one rename have the same.
fn edit_of(hunk: &Hunk) -> BTreeSet<(&str, bool)> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut gains: HashMap<&str, i64> = HashMap::default();
    for (line, _) in &hunk.lines {
        let (gain, text) = match line.text.split_at_checked(1) {
            Some(("+", text)) => (1, text),
            Some(("-", text)) => (-1, text),
            _ => continue,
        };
        let signs = text.matches(|c: char| !is_in_word(c) && !c.is_whitespace());
        for token in words(text).chain(signs) {
            *gains.entry(token).or_default() += gain;
        }
    }
    gains.into_iter().filter(|(_, gain)| *gain != 0).map(|(token, gain)| (token, gain > 0)).collect()
}

/// `files` in a few groups, by the deepest folders that allow it.
fn by_folder<'a>(files: &[&'a File]) -> Vec<FolderJson<'a>> {
    const MAX_FOLDERS: usize = 8;
    const MAX_DEPTH: usize = 8;
    let mut best = Vec::new();
    for depth in 1..=MAX_DEPTH {
        let mut folders: HashMap<&str, Totals> = HashMap::default();
        for file in files {
            folders.entry(folder_at(&file.path, depth)).or_default().add(file);
        }
        if folders.len() > MAX_FOLDERS && best.len() > 1 {
            break;
        }
        best = folders.into_iter().map(|(folder, totals)| FolderJson { folder, totals }).collect();
    }
    best.sort_by_key(|group| (std::cmp::Reverse(group.totals.files), group.folder));
    if best.len() > MAX_FOLDERS {
        let mut totals = Totals::default();
        for group in best.drain(MAX_FOLDERS - 1..) {
            totals.files += group.totals.files;
            totals.added += group.totals.added;
            totals.removed += group.totals.removed;
            totals.hunks += group.totals.hunks;
        }
        best.push(FolderJson { folder: "further folders", totals });
    }
    best
}

impl Shaped for Diff {
    fn view(&self, budget: Budget, format: Format) -> View {
        let files = self.files_by_size();
        let mut hunks: Vec<&KeptHunk> = self.hunks.iter().collect();
        let most = |count: usize, room: Budget, hunks: &[&KeptHunk], extent: &dyn Fn(usize) -> Extent| {
            most_that_fit(count, room, format, |shown| self.render(extent(shown), &files, hunks))
        };
        let widest = self.context.unwrap_or(usize::MAX);
        let mut now = Extent { files: 0, others: 0, hunks: 0, context: widest, lines_of_next: 0 };
        // Names may take most of the room if that names them all.
        now.files =
            most(files.len(), budget.minus(budget.bytes() / 5), &hunks, &|files| Extent { files, ..now });
        if now.files < files.len() {
            now.files = most(files.len(), budget.divided(2), &hunks, &|files| Extent { files, ..now });
        }
        let spent = |extent: Extent, hunks: &[&KeptHunk]| self.render(extent, &files, hunks).cost(format);
        let for_others = Budget::of(spent(now, &hunks).saturating_add(budget.bytes() / 6)).min(budget);
        now.others = most(self.others.len(), for_others, &hunks, &|others| Extent { others, ..now });
        let room = budget.minus(spent(now, &hunks)).bytes();
        if self.queries.is_empty() {
            // One large hunk must not keep out the many after it.
            let changed =
                |hunk: &Hunk| near_changes(hunk, 0).iter().map(|line| line.text.len()).sum::<usize>();
            // Nor must the many hunks of a rename keep out the one that does something else.
            let mut edits = HashSet::default();
            hunks.sort_by_cached_key(|kept| {
                let edit = edit_of(&kept.hunk);
                let is_repeat = !edit.is_empty() && !edits.insert(edit);
                (kept.is_generated, changed(&kept.hunk) > room / 2, is_repeat)
            });
        }
        let source = hunks.iter().filter(|kept| !kept.is_generated).count();
        let wanted = if source > 0 { source } else { hunks.len() };
        let narrower = [1, 0].into_iter().filter(|_| self.context.is_none());
        for context in std::iter::once(widest).chain(narrower) {
            now.context = context;
            now.hunks = most(hunks.len(), budget, &hunks, &|hunks| Extent { hunks, ..now });
            if now.hunks >= wanted {
                break;
            }
        }
        if now.hunks < wanted && budget.minus(spent(now, &hunks)).bytes() > room / 4 {
            let lines = near_changes(&hunks[now.hunks].hunk, now.context).len();
            let fitting = most(lines, budget, &hunks, &|lines_of_next| Extent { lines_of_next, ..now });
            now.lines_of_next = if fitting > 1 { fitting } else { 0 };
        }
        self.render(now, &files, &hunks)
    }
}
