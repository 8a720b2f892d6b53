//! One failed test's report: which of its lines are the reason, and which the place.

use foldhash::HashSet;

use super::runners::Runner;
use crate::probe::log::shape::pattern::matches_any;
use crate::probe::log::template;
use crate::probe::log::view::Quote;
use crate::text::failure::frames;

/// Of a longer report the start and the end are kept: runners put the reason at either.
const MAX_LINES: usize = 240;
/// So many lines of a reason stand in a report's short form.
const SHORT_REASON_LINES: usize = 7;

/// Lines that only introduce others, or give advice that is the same for every failure.
const BOILERPLATE: &[&str] = &[
    " Traceback (most recent call last):",
    " stack backtrace:",
    " note: run with `RUST_BACKTRACE*",
    " note: Some details are omitted*",
    " ... %d more",
    "...%d frames elided...",
    " (compared using *)",
    " node:*",
    "* (<anonymous>)",
    " async Promise.*",
    "E",
    "E *Use -v to get more diff",
];
/// Source as runners quote it, with the failing line first.
const FAILING_CODE: &[&str] = &[" > *%d |*", ">   *"];
const OTHER_CODE: &[&str] = &[" %d |*", " %d|*", " |*^*"];
const CAPTURED_OUTPUT: &[&str] = &["--* Captured * --*"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Heading,
    Reason,
    /// The innermost frame in the project.
    Place,
    FailingCode,
    /// The project's other frames.
    Frame,
    /// The name of one of its functions, where the place is on the next line.
    Function,
    /// Quoted source, and what the test printed.
    Surroundings,
    /// Frames of libraries, and boilerplate.
    Skipped,
}

#[derive(Debug, Default)]
pub struct Draft {
    pub name: String,
    /// The lines that name it.
    pub heading: Vec<u64>,
    pub lines: Vec<Quote>,
}

impl Draft {
    pub fn push(&mut self, line: Quote) {
        if self.lines.len() == MAX_LINES {
            self.lines.drain(MAX_LINES * 2 / 3..MAX_LINES * 5 / 6);
        }
        self.lines.push(line);
    }

    pub fn has_own_frame(&self) -> bool {
        let is_own = |text: &str| {
            frames::is_frame(text) && frames::place(text).is_some() && !frames::is_in_library(text)
        };
        self.lines.iter().any(|line| is_own(line.text.trim()))
    }

    /// Whether lines follow its heading, and spaces indent them all. A crash's do not, and nor do a Go example's.
    pub fn is_indented(&self) -> bool {
        let mut body =
            self.lines.iter().rev().take_while(|line| !self.heading.contains(&line.number)).peekable();
        body.peek().is_some() && body.all(|line| line.text.starts_with(' '))
    }

    pub fn has_body(&self) -> bool {
        self.lines.len() > self.heading.len()
    }
}

#[derive(Debug)]
pub struct Report {
    pub lines: Vec<(Part, Quote)>,
    /// The same for reports with one reason.
    pub reason: u64,
    /// The same for reports whose reasons differ only in numbers.
    pub likeness: u64,
}

impl Report {
    pub fn of(draft: Draft, runner: &Runner) -> Self {
        let mut parts = parts(&draft, runner);
        let is_frame = |part: &Part| *part == Part::Frame;
        let innermost = match runner.has_innermost_frame_last {
            true => parts.iter().rposition(is_frame),
            false => parts.iter().position(is_frame),
        };
        let mut place = None;
        if let Some(at) = innermost {
            parts[at] = Part::Place;
            place = frames::place(&draft.lines[at].text);
        }
        let (mut reason, mut likeness, mut is_assertion) = (0, 0, false);
        let mut shape = Vec::new();
        for (part, line) in parts.iter().zip(&draft.lines) {
            // pytest's `+ where` lines spell out the arguments, which differ for each parameter.
            if *part == Part::Reason && !matches_any(&["E * + * = *"], &line.text) {
                let text = line.text.replace(draft.name.as_str(), "");
                is_assertion |= ["ssert", "xpect"].iter().any(|word| text.contains(word));
                reason = template::hash((reason, template::identity(&text)));
                template::write_shape(text.trim(), &mut shape);
                likeness = template::hash((likeness, &shape));
            }
        }
        // `assert False` says nothing without its place, while one exception has one cause wherever it is met.
        let place = place.filter(|_| is_assertion || reason == 0);
        let (reason, likeness) = (template::hash((reason, place)), template::hash((likeness, place)));
        Self { lines: parts.into_iter().zip(draft.lines).collect(), reason, likeness }
    }

    /// The name, the start of the reason, and the place.
    pub fn short(&self) -> Vec<&Quote> {
        let is_changed = |line: &Quote| line.text.trim_start_matches(['E', ' ']).starts_with(['+', '-']);
        let mut reasons: Vec<&Quote> = self.with(&[Part::Reason]).collect();
        if reasons.len() > SHORT_REASON_LINES {
            // Of a long comparison, the lines that differ.
            let first = reasons[0].number;
            reasons.sort_by_key(|line| line.number != first && !is_changed(line));
            reasons.truncate(SHORT_REASON_LINES);
        }
        reasons.extend(self.with(&[Part::Heading, Part::Place]));
        reasons.extend(self.with(&[Part::FailingCode]).next());
        reasons.sort_by_key(|line| line.number);
        reasons
    }

    /// All but the frames of libraries and those that recursion repeats.
    pub fn whole(&self) -> Vec<&Quote> {
        let mut seen = HashSet::default();
        let mut lines = Vec::new();
        for (part, line) in &self.lines {
            let is_repeat = matches!(part, Part::Frame | Part::Place | Part::Function)
                && !seen.insert(frames::place(&line.text).unwrap_or(function_of(&line.text)));
            if *part != Part::Skipped && !is_repeat {
                lines.push(line);
            }
        }
        lines
    }

    fn with(&self, parts: &'static [Part]) -> impl Iterator<Item = &Quote> {
        self.lines.iter().filter(|(part, _)| parts.contains(part)).map(|(_, line)| line)
    }
}

/// Without the frame's number before it and the arguments after it.
fn function_of(frame: &str) -> &str {
    let name = frame.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':' || c.is_whitespace());
    name.rsplit_once('(').map_or(name, |(name, _)| name)
}

fn parts(draft: &Draft, runner: &Runner) -> Vec<Part> {
    let lines = &draft.lines;
    let has_marked_reason = lines.iter().any(|line| matches_any(runner.reason, &line.text));
    let reason_start = lines.iter().position(|line| matches_any(runner.reason_after, &line.text));
    let mut parts = Vec::with_capacity(lines.len());
    // Python quotes a line of source under each frame, and it shares the frame's fate.
    let mut under_frame: Option<(usize, Part)> = None;
    let mut is_captured = false;
    for (index, line) in lines.iter().enumerate() {
        let text = line.text.trim();
        let indent = line.text.len() - line.text.trim_start().len();
        is_captured |= matches_any(CAPTURED_OUTPUT, text);
        let quoted_source = under_frame.filter(|(frame_indent, _)| indent > *frame_indent);
        let part = if draft.heading.contains(&line.number) {
            Part::Heading
        } else if is_captured || reason_start.is_some_and(|start| index < start) {
            Part::Surroundings
        } else if matches_any(BOILERPLATE, &line.text) || text.bytes().all(|byte| b"^~".contains(&byte)) {
            Part::Skipped
        } else if matches_any(runner.reason, &line.text) {
            Part::Reason
        } else if frames::is_frame(text) || reason_start == Some(index) {
            match frames::place(text) {
                _ if frames::is_in_library(text) => Part::Skipped,
                Some(_) => Part::Frame,
                None => Part::Function,
            }
        } else if let Some((_, frame)) = quoted_source {
            if frame == Part::Skipped { Part::Skipped } else { Part::Surroundings }
        } else if matches_any(FAILING_CODE, &line.text) {
            Part::FailingCode
        } else if has_marked_reason || matches_any(OTHER_CODE, text) {
            Part::Surroundings
        } else {
            Part::Reason
        };
        if text.starts_with("File \"") || (has_marked_reason && text.contains(": in ")) {
            under_frame = Some((indent, part));
        } else if quoted_source.is_none() {
            under_frame = None;
        }
        parts.push(part);
    }
    parts
}
