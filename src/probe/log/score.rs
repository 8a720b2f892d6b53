//! What each line is worth to someone who asks why a run failed, from 0 to about 1.
//!
//! Wording seeds a score, which spreads through the line's block. Nearness to the place where the run
//! ended adds to it, and lying outside the failed step takes most of it away.

use foldhash::HashMap;

use super::level::Level;
use super::line::Line;
use super::scan::Scan;
use super::values::Standing;
use super::weights as weight;
use crate::text::failure::{Role, frames};

/// So many lines before the end of a failed step are held of a huge log.
const KEPT_BEFORE_FAILED_END: usize = 200;
/// A log is repetitive if most of its lines are in folds larger than this.
const REPETITIVE_FOLD: u32 = 20;
const LOG_STEPS: [&str; 2] = ["##[group]Run cat ", "##[group]Run tail "];

/// For the output of a run. `failed` is what its exit status says, if that is known, and `reports` has
/// the worth of the lines that a tool's own marks single out, by their numbers.
pub fn for_run(scan: &Scan, failed: Option<bool>, reports: &HashMap<u64, f32>) -> Vec<f32> {
    let lines = &scan.lines;
    let ends = step_ends(lines);
    let places = places(lines, &ends);
    let has_failure = lines.iter().any(|line| line.traits.signal.is_stated());
    let has_passed =
        failed == Some(false) && !lines.iter().any(|line| line.traits.signal.role == Role::StepFailed);
    let failed =
        !has_passed && failed.filter(|failed| *failed).unwrap_or(has_failure || scan.has_runner_markers);
    let mut worth = spread(lines, if has_passed { warnings(scan) } else { seeds(scan, &places) });
    for (line, worth) in lines.iter().zip(&mut worth) {
        if line.traits.signal.role == Role::Frame && frames::is_in_library(line.bare()) {
            *worth *= weight::LIBRARY_FRAME;
        }
    }
    raise_first_own_frames(lines, &mut worth);
    let is_repetitive =
        lines.iter().filter(|line| line.alike > REPETITIVE_FOLD).count() * 5 >= lines.len() * 4;
    let (mut from_start, mut in_warning) = (0.0, false);
    for ((line, place), worth) in lines.iter().zip(&places).zip(&mut worth) {
        in_warning = line.traits.signal.role == Role::Warning || (in_warning && line.traits.continues);
        let mut usualness = usualness(scan, line);
        if in_warning && failed {
            usualness *= weight::USUAL_WARNING;
        }
        let by_position = if failed {
            let near_end = weight::NEAR_FAILED_END.at(place.distance) + weight::IN_FAILED_RUN;
            near_end.max(weight::NEAR_FAILED_START.at(from_start))
        } else {
            weight::NEAR_PASSED_END.at(place.distance).max(weight::NEAR_PASSED_START.at(from_start))
        };
        let is_progress = line.traits.signal.role == Role::Routine;
        let mut prior = if is_progress && !failed { 0.0 } else { by_position / usualness };
        if line.earlier_alike == 0 && !is_progress {
            prior = prior.max(match (line.standing, failed) {
                (Standing::Odd, false) => weight::ODD_VALUE,
                (Standing::Odd, true) => weight::ODD_VALUE_IN_FAILED_RUN,
                _ if is_repetitive && line.alike <= REPETITIVE_FOLD => weight::RARE_AMONG_REPEATS,
                _ if is_repetitive => weight::FIRST_OF_FOLD,
                _ => 0.0,
            });
        }
        if let Some(reported) = reports.get(&line.number) {
            *worth = worth.max(*reported);
        }
        *worth = place.stage.weight() * (*worth + prior - *worth * prior);
        if line.traits.signal.role == Role::StepFailed {
            *worth = worth.max(weight::FAILED_STEP_MARKER);
        }
        from_start += line.text.len() as f32 + 1.0;
    }
    if let Some(end) = ends.first()
        && let Some(before) = places[..*end].iter().rposition(|place| place.stage != Stage::Failed)
    {
        worth[before + 1] = worth[before + 1].max(weight::FAILED_COMMAND);
    }
    favour_first_of_floods(lines, &mut worth);
    gather_repeated_traces(lines, &mut worth);
    let ends_with_its_step = ends.last().is_some_and(|end| end + 1 == lines.len());
    keep_the_end(lines, &mut worth, if ends_with_its_step { 3 } else { 1 });
    worth
}

/// A run that passed is not searched for words of failure: only for what calls itself a warning or worse.
fn warnings(scan: &Scan) -> Vec<f32> {
    let seed = |line: &Line| {
        let is_labelled = line.traits.level >= Some(Level::Warn) && !line.traits.continues;
        let is_warning = line.traits.signal.role == Role::Warning || is_labelled;
        if is_warning { weight::WARNING_IN_PASSED_RUN / (1.0 + line.earlier_alike as f32) } else { 0.0 }
    };
    scan.lines.iter().map(seed).collect()
}

/// The end of a flood of errors is nearest to the end of its step, but its start is what caused the rest.
fn favour_first_of_floods(lines: &[Line], worth: &mut [f32]) {
    let is_error =
        |line: &Line| line.traits.signal.is_stated() && line.traits.signal.role == Role::Diagnostic;
    let is_part = |line: &Line| is_error(line) || line.traits.continues || line.traits.signal.weight > 0.0;
    let mut start = 0;
    for flood in lines.chunk_by(|a, b| a.number + 1 == b.number && is_part(a) && is_part(b)) {
        let worth = &mut worth[start..start + flood.len()];
        start += flood.len();
        let errors: Vec<usize> =
            (0..flood.len()).filter(|at| is_error(&flood[*at]) && !flood[*at].traits.continues).collect();
        if errors.len() >= weight::FLOOD_ERRORS {
            let best = errors.iter().map(|at| worth[*at]).fold(0.0, f32::max);
            for at in &errors[..weight::FIRST_OF_FLOOD] {
                worth[*at] = best;
            }
            for at in &errors[weight::FIRST_OF_FLOOD..errors.len() - 1] {
                worth[*at] *= weight::LATER_IN_FLOOD;
            }
        }
    }
}

/// Moves the worth of a trace that is printed again to its first copy, so that it is not shown in pieces of both.
fn gather_repeated_traces(lines: &[Line], worth: &mut [f32]) {
    let mut first_copies: HashMap<(&str, &str), (usize, usize)> = HashMap::default();
    let mut head = 0;
    for (index, line) in lines.iter().enumerate() {
        if !line.traits.continues {
            head = index;
        } else if line.traits.signal.role == Role::Frame && lines[head].traits.signal.is_stated() {
            let (first_head, first) =
                *first_copies.entry((lines[head].bare(), line.bare())).or_insert((head, index));
            if first_head != head {
                for (first, copy) in [(first_head, head), (first, index)] {
                    worth[first] = worth[first].max(worth[copy]);
                    worth[copy] = 0.0;
                }
            }
        }
    }
}

/// The first frame in the project is worth nearly as much as the error, however many of libraries precede it.
fn raise_first_own_frames(lines: &[Line], worth: &mut [f32]) {
    let mut error = None;
    for (index, line) in lines.iter().enumerate() {
        let text = line.bare();
        if line.traits.signal.is_stated() {
            error = Some((line.number, worth[index]));
        } else if let Some((number, of_error)) = error
            && line.traits.signal.role == Role::Frame
            && !frames::is_in_library(text)
            && frames::place(text).is_some()
        {
            if line.number - number <= weight::TRACE_LINES {
                worth[index] = worth[index].max(of_error * weight::FIRST_OWN_FRAME);
            }
            error = None;
        }
    }
}

/// What each line's own wording is worth where it stands.
fn seeds(scan: &Scan, places: &[Place]) -> Vec<f32> {
    let (mut errors_in_step, mut errors_in_a_row, mut follows_warning) = (0, 0, false);
    let mut errors_in_family: HashMap<u32, u32> = HashMap::default();
    let mut seeds = Vec::with_capacity(places.len());
    for (line, place) in scan.lines.iter().zip(places) {
        let signal = line.traits.signal;
        let nearness = weight::FAR_WORDING + weight::NEAR_WORDING.at(place.distance);
        seeds.push(if follows_warning {
            signal.weight.min(weight::WARNING_DETAIL)
        } else if signal.role == Role::StepFailed && line.text.contains("exit") {
            weight::EXIT_STATUS_MARKER
        } else if signal.role == Role::Tally {
            nearness / (1.0 + weight::PER_EARLIER_TALLY * line.earlier_alike as f32).sqrt()
        } else if signal.is_stated() {
            let in_family = errors_in_family.entry(line.traits.family).or_default();
            let earlier = errors_in_a_row.max(*in_family) as f32;
            let novelty =
                weight::LATE_ERROR + (1.0 - weight::LATE_ERROR) * (-earlier / weight::ERRORS_TO_FADE).exp();
            errors_in_a_row += 1;
            *in_family += 1;
            errors_in_step += u32::from(place.stage == Stage::Failed);
            signal.weight * novelty * if errors_in_step <= weight::FIRST_ERRORS { 1.0 } else { nearness }
        } else {
            if !line.traits.continues && !line.traits.is_blank {
                errors_in_a_row = 0;
            }
            signal.weight * nearness / (1.0 + weight::PER_LOOK_ALIKE * (line.alike as f32).ln())
        });
        follows_warning = signal.role == Role::Warning && line.text.trim_end().ends_with(':');
    }
    seeds
}

/// For a service's log: each kind of error once with its trace, then warnings and rare messages.
pub fn for_service(scan: &Scan) -> Vec<f32> {
    let seed = |line: &Line| {
        let is_rare = u64::from(line.alike) <= 2.max(scan.entries / 2000);
        let rarity = if is_rare && !line.traits.continues {
            weight::RARE_ENTRY + weight::RARE_FAMILY / (scan.count_family(line) as f32).sqrt()
        } else {
            match line.standing {
                Standing::Odd => weight::RARE_ENTRY,
                Standing::Variant => weight::VARIANT_ENTRY,
                Standing::Usual => 0.0,
            }
        };
        let severity = match line.traits.level {
            Some(Level::Fatal) => weight::FATAL_ENTRY,
            Some(Level::Error) => weight::ERROR_ENTRY,
            Some(Level::Warn) => weight::WARN_ENTRY,
            Some(_) => line.traits.signal.weight * weight::WORDING_UNDER_MILD_LEVEL,
            None => line.traits.signal.weight * weight::WORDING_WITHOUT_LEVEL,
        };
        if line.earlier_alike == 0 { severity + rarity } else { 0.0 }
    };
    let mut worth: Vec<f32> = scan.lines.iter().map(seed).collect();
    for (index, line) in scan.lines.iter().enumerate().skip(1) {
        let is_bare = line.traits.level.is_none() && line.traits.stamp == 0;
        let follows_trouble = scan.lines[index - 1].traits.level >= Some(Level::Warn);
        if line.traits.continues || (is_bare && follows_trouble) {
            worth[index] = worth[index].max(worth[index - 1] * weight::TO_ENTRY_DETAIL);
        }
    }
    keep_the_end(&scan.lines, &mut worth, 2);
    worth
}

/// For deciding what to hold of a huge log before its end is known.
pub fn for_keeping(lines: &[Line]) -> Vec<f32> {
    let seed = |line: &Line| {
        let is_marker = matches!(line.traits.signal.role, Role::StepBoundary | Role::Epilogue);
        let own = if is_marker { weight::KEEP_MARKER } else { line.traits.signal.weight + weight::KEEP_ANY };
        own / (1.0 + line.earlier_alike as f32)
    };
    let mut worth = spread(lines, lines.iter().map(seed).collect());
    for (end, line) in lines.iter().enumerate() {
        if line.traits.signal.role == Role::StepFailed && line.earlier_alike < 5 {
            for worth in &mut worth[end.saturating_sub(KEPT_BEFORE_FAILED_END)..end] {
                *worth = worth.max(weight::KEEP_BEFORE_FAILED_END);
            }
        }
    }
    worth
}

/// Passes each score on through its block, more weakly beyond it, and a little to what leads up to it.
fn spread(lines: &[Line], seeds: Vec<f32>) -> Vec<f32> {
    let mut worth = seeds.clone();
    let is_adjacent = |index: usize| lines[index - 1].number + 1 == lines[index].number;
    let mut carried = 0.0_f32;
    for (index, line) in lines.iter().enumerate() {
        carried *= match line.traits.signal.role {
            _ if index == 0 || !is_adjacent(index) => 0.0,
            Role::Routine | Role::StepBoundary | Role::Epilogue | Role::Warning => weight::TO_UNRELATED,
            _ if line.traits.is_blank => weight::TO_BLANK,
            Role::Frame if carried > weight::DEEP_FRAME => weight::TO_FRAME,
            Role::Frame => weight::TO_DEEP_FRAME,
            _ if line.traits.continues => weight::TO_BLOCK_LINE,
            _ => weight::TO_OTHER_LINE,
        };
        carried = carried.max(seeds[index]);
        worth[index] = carried;
    }
    carried = 0.0;
    for index in (1..lines.len()).rev() {
        let line = &lines[index];
        let share =
            if line.traits.continues || line.traits.is_blank { weight::BACK_IN_BLOCK } else { weight::BACK };
        carried = if is_adjacent(index) { carried.max(seeds[index]) * share } else { 0.0 };
        if lines[index - 1].traits.signal.role != Role::Routine {
            worth[index - 1] = worth[index - 1].max(carried);
        }
    }
    worth
}

/// 1 for a line unlike any other, and more for progress and for lines with many look-alikes.
fn usualness(scan: &Scan, line: &Line) -> f32 {
    let routine = match line.traits.level {
        _ if line.traits.signal.role == Role::Routine => weight::USUAL_PROGRESS,
        Some(Level::Trace | Level::Debug | Level::Info) => weight::USUAL_INFO,
        _ => 1.0,
    };
    let (alike, family) = (line.alike as f32, scan.count_family(line) as f32);
    routine * (1.0 + weight::PER_LOOK_ALIKE * alike.ln() + weight::PER_RELATIVE * family.ln())
}

/// The part of a run that a line is in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// Before the step that a runner marked as failed.
    Earlier,
    /// Before the last step, when none is marked.
    EarlierUnmarked,
    Failed,
    /// After the marker, until the runner moves on.
    Aftermath,
    Cleanup,
}

impl Stage {
    fn weight(self) -> f32 {
        match self {
            Self::Earlier => weight::EARLIER_STEP,
            Self::EarlierUnmarked => weight::EARLIER_STEP_IF_NONE_IS_MARKED,
            Self::Failed => 1.0,
            Self::Aftermath => weight::AFTERMATH,
            Self::Cleanup => weight::CLEANUP,
        }
    }
}

struct Place {
    stage: Stage,
    /// Bytes to the next end of a failed step, counting routine lines as a fraction.
    distance: f32,
}

/// Where failed steps end: at a runner's markers, else before its clean-up, else at the last line.
fn step_ends(lines: &[Line]) -> Vec<usize> {
    let role = |index: &usize| lines[*index].traits.signal.role;
    let marked: Vec<usize> = (0..lines.len()).filter(|index| role(index) == Role::StepFailed).collect();
    if !marked.is_empty() {
        return marked;
    }
    let cleanup = (0..lines.len()).find(|index| role(index) == Role::Epilogue).unwrap_or(lines.len());
    cleanup.checked_sub(1).into_iter().collect()
}

fn places(lines: &[Line], ends: &[usize]) -> Vec<Place> {
    let is_marked = ends.first().is_some_and(|end| lines[*end].traits.signal.role == Role::StepFailed);
    let (mut stage, mut distance) = (Stage::Cleanup, f32::INFINITY);
    let mut command = None;
    let mut places = Vec::with_capacity(lines.len());
    for (index, line) in lines.iter().enumerate().rev() {
        if ends.binary_search(&index).is_ok() {
            (stage, distance) = (Stage::Failed, 0.0);
            command = line
                .message()
                .split_once("The command \"")
                .map(|(_, quoted)| &quoted[..quoted.floor_char_boundary(40)]);
        }
        let is_boundary = line.traits.signal.role == Role::StepBoundary;
        let is_end_of_a_good_step = is_boundary && line.text.ends_with(" 0.");
        let before_step = match stage {
            Stage::Cleanup => Stage::Cleanup,
            _ if is_marked => Stage::Earlier,
            _ => Stage::EarlierUnmarked,
        };
        places.push(Place { stage: if is_end_of_a_good_step { before_step } else { stage }, distance });
        let echoes_command =
            line.message().strip_prefix("$ ").zip(command).is_some_and(|(echoed, command)| {
                command.starts_with(&format!("{echoed}\"")) || echoed.starts_with(command)
            });
        if is_boundary || echoes_command {
            stage = before_step;
        }
        let is_routine = line.traits.signal.role == Role::Routine || line.earlier_alike > 3;
        let length = line.message().len().min(weight::MAX_LINE_DISTANCE) as f32;
        distance += if is_routine { length * weight::ROUTINE_DISTANCE } else { length };
    }
    places.reverse();
    // Until a runner moves on, what follows its marker may still be about the failure.
    let after = ends.last().map_or(0, |end| end + 1);
    let (mut distance, mut is_in_log) = (weight::AFTERMATH_START_BYTES, false);
    for (line, place) in lines.iter().zip(&mut places).skip(after) {
        // A job often prints a failed step's own log in a step after it.
        if LOG_STEPS.iter().any(|step| line.message().starts_with(step)) {
            is_in_log = true;
        } else if matches!(line.traits.signal.role, Role::StepBoundary | Role::Epilogue)
            || line.text.starts_with("$ ")
        {
            break;
        }
        *place = Place { stage: if is_in_log { Stage::Failed } else { Stage::Aftermath }, distance };
        distance += weight::AFTERMATH_DISTANCE * line.text.len() as f32;
    }
    places
}

fn keep_the_end(lines: &[Line], worth: &mut [f32], count: usize) {
    let last_lines = lines.iter().zip(worth).rev().filter(|(line, _)| !line.traits.is_blank).take(count);
    for (from_end, (line, worth)) in last_lines.enumerate() {
        if from_end > 0 && line.traits.signal.role == Role::Routine {
            continue;
        }
        *worth = worth.max(if from_end == 0 { weight::LAST_LINE } else { weight::CLOSING_LINE });
    }
}
