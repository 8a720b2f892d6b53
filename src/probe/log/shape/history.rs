//! A commit history: the newest commits first, each with its hash, and what room is left for their changes.

use std::collections::VecDeque;
use std::fmt::Write;

use serde::Serialize;

use super::diff::{self, Diff};
use super::pattern::capture;
use super::subject::{Parsed, Shaped, Subject};
use crate::answer::Format;
use crate::probe::log::input::each_whole_line;
use crate::probe::log::view::{Quote, View, most_that_fit};
use crate::text::budget::{self, Budget, clip};
use crate::text::units;
use crate::text::words::words;

/// No commit's row is shorter.
const MIN_ROW_BYTES: usize = 12;
const MAX_COMMITS: usize = 20_000;
/// The messages and diffs of only so many commits could get room.
const DETAILED_COMMITS: usize = 12;
/// A commit with less room than this shows only its row.
const MIN_DETAIL_BYTES: usize = 300;
const MAX_BODY_LINES: usize = 40;
const HASH_LENGTH: usize = 12;

pub fn recognise(subject: &Subject<'_>) -> bool {
    let starts_with_one = subject.sample().take(3).any(|line| long_form_hash(line).is_some());
    if starts_with_one {
        // One commit with its changes is a diff. The second may lie among the lines that the scan dropped.
        let commits = subject.scan.lines.iter().filter(|line| long_form_hash(&line.text).is_some()).count();
        return commits > 1 || subject.origin.runs("git", "log");
    }
    let is_one_line = |line: &str| one_line_form(line).is_some();
    // Checksums and `git blame` start with hashes too, but of one fixed length or with repeats.
    let has_subjects = subject.mostly(50, |line| {
        one_line_form(line).is_some_and(|(_, rest)| rest.contains(' ') && !rest.starts_with([' ', '*']))
    });
    let mut hashes: Vec<&str> = subject.sample().filter_map(one_line_form).map(|(hash, _)| hash).collect();
    let count = hashes.len();
    hashes.sort_unstable();
    hashes.dedup();
    let is_asked = is_asked_of_git(subject);
    let is_shown = has_subjects
        && hashes.len() == count
        && subject.mostly(90, |line| is_one_line(line) || without_graph(line).is_empty());
    (subject.sample().next().is_some_and(is_one_line) && (is_asked || is_shown))
        || (is_asked && subject.mostly(90, |line| own_form(line).is_some()))
}

fn is_asked_of_git(subject: &Subject<'_>) -> bool {
    subject.origin.runs("git", "log") || subject.origin.runs("git", "reflog")
}

/// `line` without the lines that `--graph` draws.
fn without_graph(line: &str) -> &str {
    if line.starts_with(['*', '|']) { line.trim_start_matches(['*', '|', '/', '\\', '_', ' ']) } else { line }
}

fn is_hash(word: &str) -> bool {
    (7..=64).contains(&word.len()) && word.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// The hash and what follows it in `commit 0a1b2c3 (HEAD -> main)`.
fn long_form_hash(line: &str) -> Option<(&str, &str)> {
    let rest = without_graph(line).strip_prefix("commit ")?;
    let (hash, rest) = rest.split_once([' ', '\t']).unwrap_or((rest, ""));
    // Under a graph, a message's line may start so too, but only a heading has the star.
    let graph = &line[..line.len() - without_graph(line).len()];
    (is_hash(hash) && (graph.is_empty() || (graph.contains('*') && !graph.contains("    *"))))
        .then_some((hash, rest))
}

/// The hash in a line of the user's own `--format`, and all of that line.
fn own_form(line: &str) -> Option<(&str, &str)> {
    Some((words(line).filter(|word| is_hash(word)).last()?, line))
}

fn one_line_form(line: &str) -> Option<(&str, &str)> {
    without_graph(line).split_once([' ', '\t']).filter(|(hash, _)| is_hash(hash))
}

#[derive(Default, Serialize)]
struct Commit {
    hash: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    date: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    author: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    refs: String,
    subject: String,
    /// Such as `2 files +10 -3`.
    #[serde(skip_serializing_if = "String::is_empty")]
    changes: String,
    line: u64,
    #[serde(skip)]
    last_line: u64,
    /// The rest of its message, and its `--stat`.
    #[serde(skip)]
    body: Vec<Quote>,
    #[serde(skip)]
    diff: Option<Diff>,
}

impl Commit {
    fn row(&self, names_author: bool) -> String {
        let author =
            if self.author.is_empty() || !names_author { String::new() } else { format!("{}:", self.author) };
        let changes = if self.changes.is_empty() { String::new() } else { format!("({})", self.changes) };
        let parts = [&self.hash, &self.date, &self.refs, &author, &self.subject, &changes];
        parts.iter().filter(|part| !part.is_empty()).map(|part| part.as_str()).collect::<Vec<_>>().join(" ")
    }

    fn add_line(&mut self, number: u64, text: &str) {
        let bare = without_graph(text).trim();
        if bare.is_empty() {
            return;
        }
        if self.subject.is_empty() {
            let field =
                capture("{%n}*", bare).filter(|field| field.ends_with(':') && !text.starts_with("    "));
            let value = bare[field.map_or(0, str::len)..].trim();
            match field {
                Some("Author:") => {
                    self.author = clip(value.split(" <").next().unwrap_or(value), 40).into_owned()
                }
                Some("Date:" | "AuthorDate:") => self.date = day(value),
                Some("Merge:" | "Commit:" | "CommitDate:" | "gpg:" | "Reflog:") => {}
                _ => self.subject = clip(bare, 160).into_owned(),
            }
        } else if capture("%d file* changed*", bare).is_some() {
            let count = |word: &str| {
                bare.split(", ").find(|part| part.contains(word)).and_then(|part| capture("{%d} *", part))
            };
            let [files, added, removed] = ["file", "(+)", "(-)"].map(|word| count(word).unwrap_or("0"));
            self.changes =
                format!("{} +{added} -{removed}", units::count(files.parse::<u64>().unwrap_or(0), "file"));
        } else if self.body.len() < MAX_BODY_LINES {
            self.body.push(Quote::new(number, text));
        }
    }
}

/// The day of a date in Git's default or ISO form; any other as it is.
fn day(date: &str) -> String {
    if let Ok(parsed) = jiff::fmt::strtime::parse("%a %b %e %H:%M:%S %Y %z", date)
        && let Ok(day) = parsed.to_date()
    {
        return day.to_string();
    }
    let iso = date.get(..10).filter(|day| day.parse::<jiff::civil::Date>().is_ok());
    clip(iso.unwrap_or(date), 40).into_owned()
}

struct History {
    /// The newest first.
    commits: Vec<Commit>,
    total: u64,
    is_reversed: bool,
    is_order_known: bool,
    others: Vec<Quote>,
    /// What another command printed after the commits.
    later_diff: Option<Diff>,
}

/// Whether the log has its oldest commit first.
fn is_reversed(subject: &Subject<'_>) -> bool {
    let dates = subject.scan.lines.iter().filter_map(|line| line.text.strip_prefix("Date:"));
    let days: Vec<jiff::civil::Date> = dates.filter_map(|date| day(date.trim()).parse().ok()).collect();
    let rises = days.windows(2).filter(|pair| pair[0] < pair[1]).count();
    let falls = days.windows(2).filter(|pair| pair[0] > pair[1]).count();
    // A rebase leaves authors' dates in any order, so a few rises prove nothing.
    subject.origin.runs("git", "--reverse") || (rises >= 5 && falls * 4 < rises)
}

pub fn read(subject: &Subject<'_>) -> Parsed {
    let is_long_form = subject.sample().any(|line| long_form_hash(line).is_some());
    let start_of_commit = match subject.sample().next().and_then(one_line_form) {
        _ if is_long_form => long_form_hash,
        None if subject.mostly(90, |line| own_form(line).is_some()) => own_form,
        _ => one_line_form,
    };
    let is_reversed = is_reversed(subject);
    // Nothing in bare lines says whether `--reverse` was given.
    let is_order_known = is_long_form || is_reversed || is_asked_of_git(subject);
    let room = (subject.budget.bytes() / MIN_ROW_BYTES).clamp(1, MAX_COMMITS);
    let mut commits: VecDeque<Commit> = VecDeque::new();
    let mut total = 0;
    let mut open: Option<(Commit, Option<diff::Reader>)> = None;
    let mut close = |open: Option<(Commit, Option<diff::Reader>)>| {
        let Some((mut commit, changes)) = open else { return };
        total += 1;
        commit.diff = changes.and_then(diff::Reader::finish);
        if let Some(diff) = &commit.diff {
            commit.changes = diff.totals.text();
        }
        if is_reversed {
            commits.push_front(commit)
        } else {
            commits.push_back(commit)
        }
        let plain = if is_reversed { DETAILED_COMMITS } else { (commits.len() - 1).max(DETAILED_COMMITS) };
        if let Some(commit) = commits.get_mut(plain) {
            (commit.diff, commit.body) = (None, Vec::new());
        }
        commits.truncate(room);
    };
    let (mut started, mut with_changes) = (0, 0);
    each_whole_line(subject.log, |number, text| {
        let is_in_hunk =
            open.as_ref().is_some_and(|(_, diff)| diff.as_ref().is_some_and(diff::Reader::is_in_hunk));
        if let Some((hash, rest)) = start_of_commit(text).filter(|_| !is_in_hunk) {
            let hash = hash[..hash.len().min(HASH_LENGTH)].to_owned();
            let mut commit = Commit { hash, line: number, last_line: number, ..Commit::default() };
            *if is_long_form { &mut commit.refs } else { &mut commit.subject } = clip(rest, 160).into_owned();
            started += 1;
            return close(open.replace((commit, None)));
        }
        let Some((commit, changes)) = &mut open else { return };
        commit.last_line = number;
        if text.starts_with("diff --") && changes.is_none() {
            *changes = Some(diff::Reader::new(&[], subject.budget, subject.context));
            with_changes += 1;
        }
        match changes {
            Some(changes) => changes.line(number, text),
            None => commit.add_line(number, text),
        }
    })?;
    // `git log -p` gives every commit its changes, so a diff after the last one alone is another command's.
    let is_separate = subject.origin.runs("git", "diff") || (started > 1 && with_changes == 1);
    let later_diff = open.as_mut().filter(|_| is_separate).and_then(|(commit, changes)| {
        let diff = changes.take()?.finish()?;
        commit.last_line = diff.files.first()?.first_line - 1;
        Some(diff)
    });
    close(open);
    if commits.is_empty() {
        return Ok(None);
    }
    let others =
        subject.other_failures(|line| line.text.starts_with("fatal: ") || line.text.starts_with("error: "));
    Ok(Some(Box::new(History {
        commits: commits.into(),
        total,
        is_reversed,
        is_order_known,
        others,
        later_diff,
    })))
}

#[derive(Serialize)]
struct Details<'a> {
    commit_count: u64,
    commits: &'a [Commit],
}

impl History {
    fn rows(&self, shown: usize) -> View {
        let mut view = View::default();
        let commits = &self.commits[..shown];
        let order =
            if self.is_order_known { "newest first" } else { "in Git's order, by default newest first" };
        let _ = write!(view.summary, "history: {shown} of {}, {order}", units::count(self.total, "commit"));
        if let Some(last) = commits.last().filter(|_| (shown as u64) < self.total) {
            let _ = match self.is_reversed {
                true => write!(view.summary, "; the others are before line {}", last.line),
                false => write!(view.summary, "; the others start at line {}", last.last_line + 1),
            };
        }
        let author = commits.first().map(|first| &first.author);
        let author =
            author.filter(|author| !author.is_empty() && commits.iter().all(|it| it.author == **author));
        let _ = match author {
            Some(author) => writeln!(view.summary, "; those shown are by {author}"),
            None => writeln!(view.summary),
        };
        for commit in commits {
            let _ = writeln!(view.summary, "{}", commit.row(author.is_none()));
        }
        view.summarised_lines = shown as u64;
        for other in &self.others {
            view.add_quotes("", None, &[other]);
        }
        view.add_details(&Details { commit_count: self.total, commits });
        view
    }
}

/// A commit's message and its diff.
fn detail(commit: &Commit, budget: Budget, format: Format) -> View {
    let message = |lines: usize| {
        let mut view = View::default();
        let _ =
            writeln!(view.sections, "commit {} (lines {}-{})", commit.hash, commit.line, commit.last_line);
        view.add_bare_quotes(None, &commit.body[..lines].iter().collect::<Vec<_>>());
        if lines < commit.body.len() || lines == MAX_BODY_LINES {
            view.sections += "…\n";
        }
        view
    };
    let for_message = if commit.diff.is_some() { budget.divided(4) } else { budget };
    let mut view = message(most_that_fit(commit.body.len(), for_message, format, message));
    if let Some(diff) = &commit.diff {
        view.append(diff.view(budget.minus(view.cost(format)), format));
    }
    view
}

impl Shaped for History {
    fn view(&self, budget: Budget, format: Format) -> View {
        let for_rows = if self.later_diff.is_some() { budget.divided(3) } else { budget };
        let mut view =
            self.rows(most_that_fit(self.commits.len(), for_rows, format, |shown| self.rows(shown)));
        if let Some(diff) = &self.later_diff {
            view.sections += "after the commits, and not known to be one of theirs:\n";
            view.append(diff.view(budget.minus(view.cost(format)), format));
        }
        let room = budget.minus(view.cost(format));
        let detailed = self.commits.iter().filter(|commit| commit.diff.is_some() || !commit.body.is_empty());
        let detailed: Vec<&Commit> = detailed.take(room.bytes() / MIN_DETAIL_BYTES).collect();
        let wants: Vec<usize> =
            detailed.iter().map(|commit| detail(commit, room, format).cost(format)).collect();
        for (commit, share) in detailed.into_iter().zip(budget::share(room, &wants)) {
            let detail = detail(commit, Budget::of(share), format);
            if budget.holds(view.cost(format) + detail.cost(format)) {
                view.append(detail);
            }
        }
        view
    }
}
