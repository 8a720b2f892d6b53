//! Which way a request reads a log, and what it has learned.

use foldhash::HashMap;
use serde::Serialize;

use super::compare::Comparison;
use super::digest::Digest;
use super::exact::{Filter, Filtered, Selection};
use super::excerpt::{Excerpt, line_cost};
use super::input::{Log, Text};
use super::masks::Watched;
use super::origin::Origin;
use super::scan::Scan;
use super::search::Search;
use super::shape::{self, Shape, Shaped, Subject};
use super::view::View;
use super::weights as weight;
use super::window::{Window, Windowed};
use crate::answer::Format;
use crate::error::Result;
use crate::text::budget::Budget;

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub queries: Vec<String>,
    pub filter: Filter,
    pub tail: Option<u64>,
    pub window: Window,
    pub shape: Shape,
    /// Whether the answer names its shape even when it is no digest, which takes a further pass.
    pub names_shape: bool,
}

pub struct Reading {
    shape: Shape,
    /// What the answer must say of itself.
    note: Option<String>,
    /// The flags of its window, which a follow-up needs too.
    window_flags: String,
    body: Body,
}

enum Body {
    Plain(Box<Digest>),
    Shaped(Box<Scan>, Box<dyn Shaped>),
    /// The hunks of a diff that match a query.
    Hunks {
        hunks: Box<dyn Shaped>,
        has_match: bool,
        total: u64,
    },
    Search(Search),
    Selection(Selection),
    /// The entries of a level, too many to list.
    Folded {
        digest: Box<Digest>,
        flags: String,
    },
    Comparison(Box<Comparison>),
}

#[derive(Serialize)]
struct Details<'a> {
    shape: Shape,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'a str>,
}

impl Reading {
    /// `budget` is the largest that the reading will be shown at.
    pub fn of(log: &dyn Log, request: &Request, origin: &Origin, budget: Budget) -> Result<Self> {
        if request.queries.is_empty() && !request.filter.has_regex() {
            return Self::of_window(log, request, origin, budget);
        }
        let watched = Watched::new(log);
        let mut reading = Self::of_window(&watched, request, origin, budget)?;
        if watched.has_masks() && !reading.has_match() {
            reading.note.get_or_insert_with(|| "secrets were masked before the search".to_owned());
        }
        Ok(reading)
    }

    fn of_window(log: &dyn Log, request: &Request, origin: &Origin, budget: Budget) -> Result<Self> {
        if request.window.is_open() {
            return Self::of_all(log, request, origin, budget);
        }
        let windowed = Windowed::new(log, &request.window);
        let mut reading = Self::of_all(&windowed, request, origin, budget)?;
        reading.window_flags.clone_from(&request.window.flags);
        if !windowed.has_times.get() {
            reading.note =
                Some("no line has a time that is recognised; choose lines with --lines or -e".to_owned());
        }
        Ok(reading)
    }

    fn of_all(log: &dyn Log, request: &Request, origin: &Origin, budget: Budget) -> Result<Self> {
        let Request { queries, filter, tail, window, .. } = request;
        let mut note = None;
        let body = if !queries.is_empty() {
            search(log, request, budget)?
        } else if !filter.is_empty() || tail.is_some() || budget.is_unlimited() {
            let selection = Selection::run(log, filter, *tail, budget)?;
            if selection.lacks_levels() {
                note = Some("no line has a level that is recognised; try -e '(?i)error|fail'".to_owned());
            }
            match filter.level_alone().filter(|_| tail.is_none() && !selection.is_all_shown(budget)) {
                Some(level) => Body::Folded {
                    digest: Box::new(Digest::of_entries(Scan::of(&Filtered(log, filter))?)),
                    flags: format!("--level {} --lines A-B", level.name()),
                },
                None => Body::Selection(selection),
            }
        } else {
            let scan = Scan::of(log)?;
            let is_listable =
                !window.is_open() && scan.is_complete && budget.holds(cost(&scan, Format::Text));
            if !is_listable {
                return Self::digest(log, scan, request, origin, budget);
            }
            Body::Selection(Selection::run(log, filter, None, budget)?)
        };
        let shape = match body {
            Body::Hunks { .. } => Shape::Diff,
            _ if request.names_shape => shape_of(log, request.shape, origin)?,
            _ => Shape::Run,
        };
        Ok(Self { shape, note, window_flags: String::new(), body })
    }

    fn digest(log: &dyn Log, scan: Scan, request: &Request, origin: &Origin, budget: Budget) -> Result<Self> {
        let context = request.filter.context;
        let subject = Subject { log, scan: &scan, origin, budget, context };
        let mut shape = request.shape.resolved(&subject);
        let shaped = shape.read(&subject)?;
        let note = shape.fallback_note().filter(|_| shaped.is_none());
        // Source has not failed, whatever words it holds, and nor has what `cat` shows unless it ends so.
        let is_no_run = shape == Shape::Source || (origin.has_exited_well() && !scan.ends_in_a_failure());
        let failed = if is_no_run { Some(false) } else { origin.has_failed() };
        if note.is_some() {
            shape = Shape::plain(&subject);
        }
        let unread_diff = subject.later_diff().filter(|_| !matches!(shape, Shape::Diff | Shape::History));
        let note =
            note.or(unread_diff.map(|line| format!("a diff starts at line {line}; --shape diff reads it")));
        let body = match shaped {
            Some(shaped) => Body::Shaped(Box::new(scan), shaped),
            None if shape == Shape::Service => {
                Body::Plain(Box::new(Digest::of_service(scan).with_context(context)))
            }
            None => {
                let reports = if failed == Some(false) { HashMap::default() } else { reports(&scan) };
                Body::Plain(Box::new(Digest::of_run(scan, failed, &reports).with_context(context)))
            }
        };
        Ok(Self { shape, note, window_flags: String::new(), body })
    }

    pub fn since(log: &dyn Log, earlier: &dyn Log, earlier_name: &str, origin: &Origin) -> Result<Self> {
        let (watched, earlier) = (Watched::new(log), Watched::new(earlier));
        let comparison = Comparison::run(&watched, &earlier, earlier_name)?;
        let has_masks = watched.has_masks() && earlier.has_masks();
        let subject = Subject { log, scan: comparison.scan(), origin, budget: Budget::PROBE, context: None };
        let shape = Shape::Auto.resolved(&subject);
        Ok(Self {
            shape,
            note: has_masks.then(|| "secrets were masked first, so a change in one is not seen".to_owned()),
            window_flags: String::new(),
            body: Body::Comparison(Box::new(comparison)),
        })
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The first pass over all of the log, if this is its digest.
    pub fn scan(&self) -> Option<&Scan> {
        match &self.body {
            _ if !self.window_flags.is_empty() => None,
            Body::Plain(digest) => Some(&digest.scan),
            Body::Shaped(scan, _) => Some(scan),
            _ => None,
        }
    }

    /// In the digest of a test run, shows the failures of these tests before others.
    pub fn put_first(&mut self, tests: &[String]) {
        if let Body::Shaped(_, shaped) = &mut self.body {
            shaped.put_first(tests);
        }
    }

    pub fn has_match(&self) -> bool {
        match &self.body {
            Body::Search(search) => search.has_match(),
            Body::Selection(selection) => selection.has_match(),
            Body::Hunks { has_match, .. } => *has_match,
            Body::Plain(_) | Body::Shaped(..) | Body::Folded { .. } | Body::Comparison(_) => true,
        }
    }

    /// The whole log, if that is the answer and it fits.
    pub fn whole(&self, budget: Budget, format: Format) -> Option<View> {
        let mut whole = self.described();
        let budget = if format == Format::Json { budget.minus(whole.cost(format)) } else { budget };
        match (&self.body, self.scan()) {
            (_, Some(scan)) if scan.is_complete && budget.holds(cost(scan, format)) => {
                whole.total = scan.total;
                for line in &scan.lines {
                    whole.excerpt.push(line.number, line.text.clone(), 1.0);
                }
            }
            (Body::Selection(selection), _) if selection.is_everything() => {
                let view = Some(selection.view(budget, format)).filter(|view| !view.is_cut)?;
                (whole.excerpt, whole.total) = (view.excerpt, view.total);
            }
            _ => return None,
        }
        let sections = lines_of(&whole.excerpt);
        Some(View { sections, summary: String::new(), is_whole: true, ..whole })
    }

    /// The part of the log that answers best; `budget` is for what follows the first line.
    pub fn view(&self, budget: Budget, format: Format) -> View {
        let described = self.described();
        let budget = budget.minus(described.cost(format) + self.window_flags.len());
        let mut view = match &self.body {
            Body::Plain(digest) => digest.view(budget, format),
            Body::Shaped(scan, shaped) => {
                View { total: scan.total, is_cut: true, ..shaped.view(budget, format) }
            }
            Body::Hunks { hunks, total, has_match } => {
                View { total: *total, is_cut: *has_match, ..hunks.view(budget, format) }
            }
            Body::Search(search) => search.view(budget, format),
            Body::Selection(selection) => selection.view(budget, format),
            Body::Folded { digest, flags } => {
                let view = digest.view(budget.minus(flags.len()), format);
                let matches = Some((view.excerpt.line_count(), digest.scan.seen));
                View { matches, next: Some(flags.clone()), ..view }
            }
            Body::Comparison(comparison) => comparison.view(budget, format),
        };
        if !self.window_flags.is_empty() {
            match &self.body {
                Body::Plain(digest) => view.matches = Some((view.excerpt.line_count(), digest.scan.seen)),
                Body::Selection(selection) if view.matches.is_none() => {
                    view.matches = Some((view.excerpt.line_count(), selection.count()));
                }
                _ => {}
            }
            view.next =
                Some(self.window_flags.clone() + view.next.as_deref().unwrap_or(View::FLAGS_FOR_MORE));
        }
        view.summary.insert_str(0, &described.summary);
        view.details.extend(described.details);
        view
    }

    /// A view of nothing but the shape and the note.
    fn described(&self) -> View {
        let mut view = View {
            summary: self.note.as_ref().map(|note| format!("{note}\n")).unwrap_or_default(),
            ..View::default()
        };
        view.add_details(&Details { shape: self.shape, note: self.note.as_deref() });
        view
    }
}

fn search(log: &dyn Log, request: &Request, budget: Budget) -> Result<Body> {
    let Request { queries, filter, tail, .. } = request;
    let may_be_diff = filter.is_empty() && tail.is_none() && request.window.is_open();
    let is_diff = match request.shape {
        Shape::Auto => may_be_diff && shape::is_diff(log.head()?.lines().filter(|line| !line.is_empty())),
        shape => may_be_diff && shape == Shape::Diff,
    };
    if is_diff && let Some(found) = shape::search_hunks(log, queries, budget, filter.context)? {
        return Ok(Body::Hunks { hunks: found.digest, has_match: found.has_match, total: found.lines });
    }
    let Some(tail) = tail else { return Ok(Body::Search(Search::run(log, queries, filter, budget)?)) };
    let mut last = 0;
    log.each_line(&mut |number, _| last = number)?;
    Ok(Body::Search(Search::run(log, queries, &filter.within_last(*tail, last), budget)?))
}

/// The shape of a log that is not digested. Of a large one, its start must do.
fn shape_of(log: &dyn Log, asked: Shape, origin: &Origin) -> Result<Shape> {
    let head = log.head()?;
    let start = Text(&head, log.scrubber());
    let log = if log.is_large() { &start } else { log };
    Ok(asked.resolved(&Subject { log, scan: &Scan::of(log)?, origin, budget: Budget::PROBE, context: None }))
}

/// What the lines of test reports and of a compiler's errors are worth in the digest of a longer run.
fn reports(scan: &Scan) -> HashMap<u64, f32> {
    let mut worth = shape::report_worth(scan);
    for (rank, (_, lines)) in shape::errors(scan).into_iter().enumerate() {
        for number in lines.take(weight::REPORT_LINES) {
            worth.entry(number).or_insert(weight::REPORT_DETAIL * weight::of_report(rank));
        }
    }
    worth
}

fn cost(scan: &Scan, format: Format) -> usize {
    scan.lines.iter().map(|line| line_cost(format, &line.text)).sum()
}

fn lines_of(excerpt: &Excerpt) -> String {
    excerpt.runs.iter().flat_map(|run| &run.lines).flat_map(|line| [line, "\n"]).collect()
}
