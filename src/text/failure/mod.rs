//! How strongly one line of any tool's output speaks of failure, judged by its wording alone.
//!
//! A third of real failures use none of these words, so callers also weigh position and rarity.

mod cue;
pub mod frames;
mod shapes;
#[cfg(test)]
mod tests;
mod wording;

use std::borrow::Cow;

pub use self::cue::{Cue, Role, Signal, Strength};
pub use self::shapes::is_location;
use super::terminal;

/// Wording further into a line than this is data, not a message.
const MAX_JUDGED_BYTES: usize = 1000;
/// The expected value stands on the line after one of these.
const EXPECTED_LABELS: [&str; 3] = ["expected:", "want:", "wanted:"];

/// What the wording of `line` says.
pub fn signal(line: &str) -> Signal {
    let line = legible(&line[..line.floor_char_boundary(MAX_JUDGED_BYTES)]);
    let text = line.trim();
    if let Some(signal) = shapes::of_runner(text) {
        return signal;
    }
    if frames::is_frame(text) {
        return Signal::neutral(Role::Frame);
    }
    let by_wording = wording::judge(text);
    if by_wording.role == Role::Warning {
        return by_wording;
    }
    if shapes::has_passed(text) && by_wording.role != Role::Tally {
        return Signal::neutral(Role::Routine);
    }
    if let Some(by_shape) = shapes::of_tool(text).map(Cue::signal)
        && (by_shape.role == Role::Verdict || by_shape.weight > by_wording.weight)
    {
        return by_shape;
    }
    let is_certain =
        by_wording.strength == Strength::Certain || matches!(by_wording.role, Role::Tally | Role::Verdict);
    if !is_certain && shapes::is_progress(text) {
        let strength = by_wording.strength.min(Strength::Hint);
        return Signal { role: Role::Routine, strength, weight: by_wording.weight * cue::IN_PROGRESS_REPORT };
    }
    if by_wording.is_stated() && text.split(' ').take(3).any(shapes::is_location) {
        return Signal { weight: cue::WITH_LOCATION, ..by_wording };
    }
    by_wording
}

/// The line of a failed command's output that says most about why, if there is any output.
pub fn error_line(output: &str) -> Option<&str> {
    let (mut best, mut best_weight, mut last) = (None, cue::LEAST_EXPLANATION, None);
    for line in output.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric)) {
        // What a test hoped to see did not happen, however much it reads like an error.
        if last.is_some_and(|label: &str| EXPECTED_LABELS.iter().any(|it| label.eq_ignore_ascii_case(it))) {
            last = Some(line);
            continue;
        }
        let signal = signal(line);
        let is_heading =
            line.ends_with(':') || line.split_whitespace().filter(|word| word.len() > 3).count() < 2;
        let is_specific = matches!(signal.role, Role::Diagnostic | Role::Verdict) && !is_heading;
        let weight = if is_specific { signal.weight } else { signal.weight * cue::UNSPECIFIC };
        if weight > best_weight {
            (best, best_weight) = (Some(line), weight);
        }
        last = Some(line);
    }
    best.or(last)
}

/// `line` without colour codes that an exporter spelled out as `^[[31m`.
pub fn legible(line: &str) -> Cow<'_, str> {
    if memchr::memchr(b'^', line.as_bytes()).is_none() || !line.contains("^[[") {
        return Cow::Borrowed(line);
    }
    Cow::Owned(terminal::clean_line(&line.replace("^[", "\x1b")).into_owned())
}
