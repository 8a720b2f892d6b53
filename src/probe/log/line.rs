//! A log as numbered lines, clean and scrubbed, and what can be told from one line alone.

use super::level::Level;
use super::{fields, stamp, template};
use crate::error::{Context, Result};
use crate::probe::source::Source;
use crate::text::failure::{self, Role, Signal};
use crate::text::lines::{Piece, Scrubbed};
use crate::text::scrub::Scrubber;

/// Anything that can be read as a log from its start.
pub trait Log {
    /// Hands over each line with its number, and returns how many there were. A line of megabytes
    /// comes in several pieces with one number.
    fn each_line(&self, each: &mut dyn FnMut(u64, &str)) -> Result<u64>;
}

/// A log in memory.
pub struct Text<'a>(pub &'a str, pub &'a Scrubber);

impl Log for Text<'_> {
    fn each_line(&self, each: &mut dyn FnMut(u64, &str)) -> Result<u64> {
        let mut lines = 0;
        Scrubbed::new(self.1).read_text(self.0, numbering(&mut lines, each));
        Ok(lines)
    }
}

/// A file, a spool or captured input.
pub struct Stored<'a>(pub &'a Source, pub &'a Scrubber);

impl Log for Stored<'_> {
    fn each_line(&self, each: &mut dyn FnMut(u64, &str)) -> Result<u64> {
        let mut lines = 0;
        let read = Scrubbed::new(self.1).read(&mut self.0.decoder()?, numbering(&mut lines, each));
        read.context(|| format!("cannot read {} past line {lines}", self.0.name))?;
        Ok(lines)
    }
}

fn numbering(lines: &mut u64, each: &mut dyn FnMut(u64, &str)) -> impl FnMut(Piece<'_>) {
    |piece| {
        each(*lines + 1, &piece.text[stamp::runner_length(piece.text)..]);
        *lines += u64::from(piece.ends_line);
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Traits {
    /// The length of its leading time.
    pub stamp: usize,
    pub signal: Signal,
    pub level: Option<Level>,
    pub template: u64,
    pub family: u64,
    /// Whether it belongs to the block of the line before it.
    pub continues: bool,
    pub is_blank: bool,
}

/// Reads consecutive lines.
#[derive(Default)]
pub struct Analyser {
    pub template: Vec<u8>,
    blocks: Blocks,
}

impl Analyser {
    pub fn traits(&mut self, line: &str) -> Traits {
        let stamp = stamp::length(line);
        let whole = failure::legible(without_origin(&line[stamp..]));
        let level = Level::of(&whole);
        let message = message_of(&whole);
        let mut signal = Signal::of(message);
        if level >= Some(Level::Error)
            && signal.weight < 0.8
            && (signal.role != Role::Frame || message.len() < whole.len())
        {
            signal = Signal { role: Role::Diagnostic, weight: 0.8 };
        }
        template::write(message, &mut self.template);
        Traits {
            stamp,
            signal,
            level,
            template: template::hash((&self.template, level, signal.role, signal.weight > 0.0)),
            family: template::hash(template::family(&self.template)),
            continues: self.blocks.continues(&whole) || signal.role == Role::Frame,
            is_blank: self.template.is_empty(),
        }
    }
}

/// `line` without the name of its origin, as Docker Compose (`web-1  | `) and BuildKit (`#7 0.41 `) add it.
pub fn without_origin(line: &str) -> &str {
    let Some((first, rest)) = line.split_once(' ') else { return line };
    if first.strip_prefix('#').is_some_and(|step| step.parse::<u16>().is_ok()) {
        return rest
            .split_once(' ')
            .filter(|(seconds, _)| seconds.parse::<f32>().is_ok())
            .map_or(line, |(_, text)| text);
    }
    let is_container = first.starts_with(char::is_alphabetic)
        && first.ends_with(|c: char| c.is_ascii_digit())
        && first.contains(['-', '_']);
    rest.trim_start_matches(' ').strip_prefix("| ").filter(|_| is_container).unwrap_or(line)
}

/// The message field of a JSON line, or else the line.
pub fn message_of(line: &str) -> &str {
    if fields::is_json(line) { fields::message(line).unwrap_or(line) } else { line }
}

/// Tells where diagnostics, stack traces, diffs and code fences go on.
#[derive(Debug, Clone, Default)]
pub struct Blocks {
    in_fence: bool,
    in_traceback: bool,
}

impl Blocks {
    pub fn continues(&mut self, line: &str) -> bool {
        let was_in_fence = self.in_fence;
        self.in_fence ^= line.trim_start().starts_with("```");
        let is_indented = line.starts_with([' ', '\t']);
        // Python names the exception after the frames, at the margin.
        let ends_traceback = self.in_traceback && !is_indented;
        self.in_traceback = line.starts_with("Traceback (") || (self.in_traceback && is_indented);
        let is_gutter =
            line.trim_start_matches(|c: char| c.is_ascii_digit()).trim_start().starts_with(['|', '│']);
        was_in_fence
            || is_indented
            || ends_traceback
            || is_gutter
            || ["E ", "> ", "+ ", "- ", "? ", "Caused by", "note: ", "help: "]
                .iter()
                .any(|start| line.starts_with(start))
    }
}
