//! How strongly one line of any tool's output speaks of failure, judged by its wording alone.
//!
//! A third of real failures use none of these words, so callers also weigh position and rarity.

mod shapes;
#[cfg(test)]
mod tests;
mod wording;

use std::borrow::Cow;

use super::terminal;

/// Wording further into a line than this is data, not a message.
const MAX_JUDGED_BYTES: usize = 1000;
/// From this weight up, a line states a failure and does not merely hint at one.
pub const STATED: f32 = 0.75;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Role {
    #[default]
    Plain,
    /// Reports progress or success, whatever names it holds.
    Routine,
    /// One call of a stack trace.
    Frame,
    Warning,
    /// Says what is wrong.
    Diagnostic,
    /// Names a test or a task that failed.
    Verdict,
    /// Counts failures.
    Tally,
    /// A runner's word that a step failed.
    StepFailed,
    /// A runner's word that a step begins, or that the one before it went well.
    StepBoundary,
    /// A runner's word that the work is over and it is cleaning up.
    Epilogue,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Signal {
    pub role: Role,
    /// From 0 to 1.
    pub weight: f32,
}

impl Signal {
    const fn new(role: Role, weight: f32) -> Self {
        Self { role, weight }
    }

    pub fn of(line: &str) -> Self {
        let line = legible(&line[..line.floor_char_boundary(MAX_JUDGED_BYTES)]);
        let text = line.trim();
        if let Some(signal) = shapes::of_runner(text) {
            return signal;
        }
        if shapes::is_frame(text) {
            return Self::new(Role::Frame, 0.0);
        }
        let by_shape = shapes::of_tool(text);
        let by_wording = wording::judge(text);
        if by_wording.role == Role::Warning {
            return by_wording;
        }
        let is_certain = by_wording.weight >= 1.0 || matches!(by_wording.role, Role::Tally | Role::Verdict);
        match by_shape {
            _ if shapes::has_passed(text) && by_wording.role != Role::Tally => Self::new(Role::Routine, 0.0),
            Some(signal) if signal.role == Role::Verdict || signal.weight > by_wording.weight => signal,
            _ if !is_certain && shapes::is_progress(text) => {
                Self::new(Role::Routine, by_wording.weight / 2.0)
            }
            // An error that names its place in the source is the one to act on.
            _ if by_wording.weight >= STATED && text.split(' ').take(3).any(shapes::is_location) => {
                Self { weight: 1.0, ..by_wording }
            }
            _ => by_wording,
        }
    }
}

/// The line of a failed command's output that says most about why, if there is any output.
pub fn error_line(output: &str) -> Option<&str> {
    let lines = || output.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric));
    let worth = |line: &str| {
        let signal = Signal::of(line);
        let is_heading =
            line.ends_with(':') || line.split_whitespace().filter(|word| word.len() > 3).count() < 2;
        let is_specific = matches!(signal.role, Role::Diagnostic | Role::Verdict) && !is_heading;
        signal.weight * if is_specific { 1.0 } else { 0.5 }
    };
    let best = lines()
        .map(|line| (worth(line), line))
        .reduce(|best, next| if next.0 > best.0 { next } else { best });
    best.filter(|(worth, _)| *worth > 0.3).map(|(_, line)| line).or_else(|| lines().next_back())
}

/// `line` without colour codes that an exporter spelled out as `^[[31m`.
pub fn legible(line: &str) -> Cow<'_, str> {
    if memchr::memchr(b'^', line.as_bytes()).is_none() || !line.contains("^[[") {
        return Cow::Borrowed(line);
    }
    Cow::Owned(terminal::clean_line(&line.replace("^[", "\x1b")).into_owned())
}
