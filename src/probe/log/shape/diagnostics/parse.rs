//! The forms in which compilers, linters and type checkers print a finding.

use serde::Serialize;

use crate::probe::log::shape::pattern::{capture, first_match};
use crate::probe::log::view::Quote;

/// The gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    /// The tool gave none.
    Finding,
    Warning,
    Note,
}

impl Severity {
    pub const ALL: [Self; 4] = [Self::Error, Self::Finding, Self::Warning, Self::Note];

    pub fn name(self) -> &'static str {
        ["error", "finding", "warning", "note"][self as usize]
    }
}

/// How a message starts, after its place. What is enclosed is its code.
#[rustfmt::skip]
const LABELS: &[(&str, Severity)] = &[
    ("error: *", Severity::Error), ("error:", Severity::Error), ("fatal error: *", Severity::Error), ("Error: *", Severity::Error),
    ("error[{*}]: *", Severity::Error), ("error {%n} *", Severity::Error), ("E: *", Severity::Error), ("F: *", Severity::Error),
    ("warning: *", Severity::Warning), ("Warning: *", Severity::Warning), ("warning[{*}]: *", Severity::Warning),
    ("warning {%n} *", Severity::Warning), ("W: *", Severity::Warning), ("C: *", Severity::Note), ("R: *", Severity::Note),
    ("note: *", Severity::Note), ("info: *", Severity::Note), ("information: *", Severity::Note),
];
/// What Maven, Checkstyle, Kotlin, sbt and annotations for GitHub put before the place.
#[rustfmt::skip]
const PREFIXES: &[(&str, Severity)] = &[
    ("[ERROR] {*}", Severity::Error), ("[error] {*}", Severity::Error), ("e: {*}", Severity::Error),
    ("[WARNING] {*}", Severity::Warning), ("[WARN] {*}", Severity::Warning), ("[warn] {*}", Severity::Warning),
    ("w: {*}", Severity::Warning), ("::error *::{*}", Severity::Error), ("::warning *::{*}", Severity::Warning),
];
/// The line under a message that gives its place, as rustc and Ruff print it.
const ARROWS: &[&str] = &[" --> {*}", " ┌─ {*}", " ╭─[{*}]"];
/// ESLint's rows and Ruff's grouped ones, under their file's name.
const ROWS: &[(&str, Severity)] = &[
    (" %d:%d  *error  {*}", Severity::Error),
    (" %d:%d  *warning  {*}", Severity::Warning),
    (" %d:%d {*}", Severity::Finding),
];
/// ShellCheck's rows, under `In FILE line N:` and the line of source.
#[rustfmt::skip]
const POINTERS: &[(&str, Severity)] = &[
    (" ^* {SC%d (error): *}", Severity::Error), (" ^* {SC%d (warning): *}", Severity::Warning), (" ^* {SC%d *}", Severity::Note),
];

/// So many lines of source and notes are kept under a finding.
const MAX_DETAIL_LINES: usize = 14;
const MAX_WRAPPED_LINES: usize = 6;

#[derive(Debug, Clone)]
pub struct Finding {
    pub severity: Severity,
    pub code: Option<String>,
    pub file: String,
    /// `12:5`, or `12`.
    pub position: String,
    pub message: String,
    /// The lines that give its message and place, with the heading that it stands under.
    pub lines: Vec<Quote>,
    pub details: Vec<Quote>,
    pub first_line: u64,
    pub last_line: u64,
}

impl Finding {
    /// Go's compiler gives its errors neither a severity nor a code, while a linter names its rule.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error || (self.severity == Severity::Finding && self.code.is_none())
    }

    /// `mypy --pretty` wraps a message at the margin, and ends it with its code.
    fn is_wrapped_into(&self, next: &Quote) -> bool {
        let is_open = self.code.is_none() && self.details.is_empty() && self.lines.len() < MAX_WRAPPED_LINES;
        is_open
            && self.message.starts_with("error:")
            && (self.file.ends_with(".py") || self.file.ends_with(".pyi"))
            && next.number == self.last_line + 1
            && (!next.text.starts_with(' ') || capture(" [%n", &next.text).is_some())
            && !next.text.starts_with("Found ")
    }
}

#[derive(Default)]
pub struct Parser {
    open: Option<Finding>,
    /// The last line that was no finding, which may be a file's name or the message of an arrow.
    previous: Option<Quote>,
    /// The file that rows stand under, and a position in it if the heading gives one.
    heading: Option<(Quote, String, String)>,
    follows_blank: bool,
}

impl Parser {
    /// Gives back the finding before this line, if the line ends it.
    pub fn line(&mut self, number: u64, text: &str) -> Option<Finding> {
        let text = text.trim_end();
        if text.is_empty() {
            self.follows_blank = true;
            return None;
        }
        let follows_blank = std::mem::take(&mut self.follows_blank);
        let line = Quote { blank_lines_before: u8::from(follows_blank), ..Quote::new(number, text) };
        let previous = self.previous.take().filter(|previous| previous.number + 1 == number);
        let found = self.finding(&line, text, previous.as_ref());
        // gcc and mypy explain a finding in notes that look like findings.
        let is_remark =
            found.as_ref().is_some_and(|it| it.message.starts_with("note: ")) && self.open.is_some();
        if let Some(finding) = found.filter(|_| !is_remark) {
            let mut ended = self.open.replace(finding);
            let start = self.open.as_ref().map_or(number, |open| open.first_line);
            if let Some(ended) = &mut ended {
                ended.details.retain(|detail| detail.number < start);
            }
            return ended;
        }
        if let Some(open) = self.open.as_mut().filter(|open| !is_remark && open.is_wrapped_into(&line)) {
            open.message = format!("{} {text}", open.message);
            (open.code, open.last_line) = (code_in(&open.message).map(str::to_owned), number);
            open.lines.push(line);
            return None;
        }
        if let Some(file) = capture("In {*} line %d:", text) {
            let position = text.rsplit(' ').next().unwrap_or_default().trim_end_matches(':');
            self.heading = Some((line.clone(), file.to_owned(), position.to_owned()));
        }
        self.previous = Some(line.clone());
        let is_gutter = text.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with([' ', '\t', '|']);
        let is_remark = is_remark || ["help:", "note:", "..."].iter().any(|start| text.starts_with(start));
        match &mut self.open {
            // javac quotes the line of source as it is, with no gutter.
            Some(open)
                if is_gutter
                    || is_remark
                    || (open.details.is_empty()
                        && open.file.ends_with(".java")
                        && !follows_blank
                        && !text.starts_with('[')) =>
            {
                open.last_line = number;
                if open.details.len() < MAX_DETAIL_LINES {
                    open.details.push(line);
                }
                None
            }
            _ => self.open.take(),
        }
    }

    pub fn finish(&mut self) -> Option<Finding> {
        self.open.take()
    }

    fn finding(&mut self, line: &Quote, text: &str, previous: Option<&Quote>) -> Option<Finding> {
        let new = |severity: Option<Severity>,
                   file: &str,
                   position: &str,
                   message: &str,
                   lines: Vec<Quote>,
                   first_line: u64| {
            let label = first_match(LABELS, message);
            let code = label
                .map(|(_, code)| code.trim_end_matches(':'))
                .filter(|code| is_code(code) || message.contains("]: "));
            Finding {
                severity: severity.or(label.map(|(severity, _)| severity)).unwrap_or(Severity::Finding),
                code: code.filter(|code| !code.is_empty()).or_else(|| code_in(message)).map(str::to_owned),
                file: file.to_owned(),
                position: position.to_owned(),
                message: Quote::new(0, message).text,
                lines,
                details: Vec::new(),
                first_line,
                last_line: line.number,
            }
        };
        if let Some(place) = ARROWS.iter().find_map(|arrow| capture(arrow, text)) {
            let is_message =
                |it: &&Quote| !["note", "help", " "].iter().any(|start| it.text.starts_with(start));
            let (message, (file, position, _)) = (previous.filter(is_message)?, split_place(place)?);
            let lines = vec![message.clone(), line.clone()];
            return Some(new(None, file, position, &message.text, lines, message.number));
        }
        let is_row = |(severity, message): &(Severity, &str)| {
            text.starts_with(' ')
                && (*severity != Severity::Finding || message.split_whitespace().take(1).any(is_code))
        };
        if let Some((severity, message)) = first_match(ROWS, text).filter(is_row) {
            if let Some(name) = previous.filter(|it| !it.text.starts_with(' ')) {
                self.heading =
                    Some((name.clone(), name.text.trim_end_matches(':').to_owned(), String::new()));
            }
            let (heading, file, _) = self.heading.as_ref()?;
            let position = text.split_whitespace().next()?;
            let mut finding = new(
                Some(severity),
                file,
                position,
                message.trim(),
                vec![heading.clone(), line.clone()],
                line.number,
            );
            if severity != Severity::Finding {
                finding.code = message.trim().rsplit_once("  ").map(|(_, rule)| rule.to_owned());
            }
            return Some(finding);
        }
        if let (Some((severity, message)), Some((heading, file, position))) =
            (first_match(POINTERS, text), &self.heading)
        {
            return Some(new(
                Some(severity),
                file,
                position,
                message,
                vec![heading.clone(), line.clone()],
                line.number,
            ));
        }
        let (severity, rest) = match first_match(PREFIXES, text) {
            Some((severity, rest)) => (Some(severity), rest),
            None => (None, text),
        };
        let (file, position, rest) = split_place(rest.trim_start())?;
        let message = [": ", " - "].iter().find_map(|sign| rest.strip_prefix(sign));
        let message = message.or_else(|| rest.strip_prefix(' ').filter(|_| severity.is_some()))?;
        let finding = new(severity, file, position, message, vec![line.clone()], line.number);
        // Without these it could be a search's hit, or a test's frame.
        let has_column = position.contains([':', ',']) && !message.starts_with(' ') && !text.starts_with(' ');
        // Words before a file's name are more likely a logger's, unless a column and a label follow it.
        let has_words = file.rsplit(['/', '\\']).take(1).any(|name| name.contains(' '));
        let is_labelled = finding.severity != Severity::Finding;
        let is_finding = match has_words {
            true => is_labelled && has_column && severity.is_none(),
            false => is_labelled || finding.code.is_some() || has_column,
        };
        is_finding.then_some(finding)
    }
}

/// The file, the position and the rest of `a.c:3:1…`, `a.ts(3,1)…` or `A.java:[3,1]…`.
fn split_place(text: &str) -> Option<(&str, &str, &str)> {
    let is_digit_at = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let (sign, _) = text
        .match_indices([':', '('])
        .find(|(at, _)| is_digit_at(at + 1) || (text[at + 1..].starts_with('[') && is_digit_at(at + 2)))?;
    let file = &text[..sign];
    let name = file.rsplit(['/', '\\']).next().unwrap_or(file);
    let has_extension = name.rsplit_once('.').is_some_and(|(_, extension)| {
        (1..=10).contains(&extension.len())
            && extension.starts_with(char::is_alphabetic)
            && extension.chars().all(char::is_alphanumeric)
    });
    let is_path = !file.contains(": ") && file.matches(' ').count() < 3 && file.len() < 400;
    if !is_path || !(has_extension || name.ends_with("file")) {
        return None;
    }
    let after = text[sign + 1..].trim_start_matches('[');
    let length = after.bytes().take_while(|byte| byte.is_ascii_digit() || b":,".contains(byte)).count();
    let position = after[..length].trim_end_matches([':', ',']);
    let rest = &after[position.len()..];
    Some((file, position, rest.strip_prefix([')', ']']).unwrap_or(rest)))
}

/// `E501`, `TS2322` or `SC2086`.
fn is_code(word: &str) -> bool {
    let digits = word.trim_start_matches(|c: char| c.is_ascii_uppercase());
    digits.len() < word.len() && digits.len() >= 3 && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// The rule that a message names: first, as `E501` or `Style/Alias:`, or last, as `[-Wunused]` or `(errcheck)`.
fn code_in(message: &str) -> Option<&str> {
    let mut first_words = message.split(' ').take(3).map(|word| word.trim_end_matches(':'));
    let is_cop = |word: &str| {
        word.split_once('/')
            .is_some_and(|(a, b)| [a, b].iter().all(|part| part.starts_with(char::is_uppercase)))
    };
    if let Some(code) = first_words
        .clone()
        .next()
        .map(|word| word.trim_matches(['[', ']']))
        .filter(|word| is_code(word))
        .or_else(|| first_words.find(|word| is_cop(word)))
    {
        return Some(code);
    }
    let last = message.rsplit(' ').next()?;
    let inside = last
        .strip_prefix('[')
        .and_then(|it| it.strip_suffix(']'))
        .or_else(|| last.strip_prefix('(')?.strip_suffix(')'))?;
    let is_rule =
        inside.len() > 3 && inside.chars().all(|c| c.is_ascii_alphanumeric() || "-=_.+,".contains(c));
    (is_rule && inside.contains(char::is_alphabetic)).then_some(inside)
}
