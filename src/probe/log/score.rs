//! What each line is worth to someone who asks why a run failed, from 0 to about 1.
//!
//! Wording seeds a score, which spreads through the line's block. Nearness to the place where the run
//! ended adds to it, and lying outside the failed step takes most of it away.

use foldhash::HashMap;

use super::level::Level;
use super::scan::{Line, Scan};
use crate::text::failure::{Role, STATED};

/// Reasons thin out over about this many bytes before the end of a failed step.
const NEARNESS_BYTES: f32 = 4500.0;
const EARLIER_STEP: f32 = 0.3;
const AFTERMATH: f32 = 0.7;
const CLEANUP: f32 = 0.1;
/// Marks the end, which is shown whatever else is.
pub const ALWAYS: f32 = 10.0;

/// Frames in these are seldom where a fault lies.
const LIBRARY_PLACES: &[&str] = &[
    "node_modules",
    "node:internal",
    "site-packages",
    "/rustc/",
    "/gems/",
    "/vendor/",
    "at java.",
    "at jdk.",
    "at sun.",
    "at org.junit.",
    "at org.apache.maven.",
    "at org.gradle.",
    "at org.springframework.",
    "/lib/python",
];

/// For the output of a run. `failed` is what its exit status says, if that is known.
pub fn for_run(scan: &Scan, failed: Option<bool>) -> Vec<f32> {
    let lines = &scan.lines;
    let ends = step_ends(lines);
    let place = places(lines, &ends);
    let has_failure = lines.iter().any(|line| line.traits.signal.weight >= STATED);
    let failed = failed.unwrap_or(has_failure || scan.has_runner_markers);
    let mut worth = spread(lines, seeds(scan, &place));
    let (mut from_start, mut in_warning) = (0.0, false);
    for ((line, place), worth) in lines.iter().zip(&place).zip(&mut worth) {
        in_warning = line.traits.signal.role == Role::Warning || (in_warning && line.traits.continues);
        let usualness = usualness(scan, line) * if in_warning && failed { 4.0 } else { 1.0 };
        let near_end = if failed {
            0.8 * (-place.distance / NEARNESS_BYTES).exp()
        } else {
            0.5 * (-place.distance / 600.0).exp()
        };
        let near_start = if failed {
            0.1 * (-from_start / 200.0_f32).exp()
        } else {
            0.6 * (-from_start / 1200.0_f32).exp()
        };
        let oddness = if failed { 0.07 } else { 0.0 };
        let prior = (near_end + oddness).max(near_start) / usualness;
        *worth = place.step * (*worth + prior - *worth * prior);
        if line.traits.signal.role == Role::StepFailed {
            *worth = worth.max(0.9);
        }
        from_start += line.text.len() as f32 + 1.0;
    }
    if let Some(end) = ends.first() {
        // The command that failed.
        let start = place[..*end].iter().rposition(|place| place.step < 1.0).map(|before| before + 1);
        start.into_iter().for_each(|start| worth[start] = worth[start].max(0.5));
    }
    keep_the_end(lines, &mut worth, if ends.last() == lines.len().checked_sub(1).as_ref() { 3 } else { 1 });
    worth
}

/// What each line's own wording is worth where it stands.
fn seeds(scan: &Scan, places: &[Place]) -> Vec<f32> {
    let (mut stated, mut streak, mut follows_warning) = (0, 0, false);
    let mut stated_in_family: HashMap<u64, u32> = HashMap::default();
    let seed = |(line, place): (&Line, &Place)| {
        let signal = line.traits.signal;
        let nearness = 0.6 + 0.4 * (-place.distance / (5.0 * NEARNESS_BYTES)).exp();
        let explains_warning = std::mem::replace(
            &mut follows_warning,
            signal.role == Role::Warning && line.text.trim_end().ends_with(':'),
        );
        match signal.role {
            _ if explains_warning => signal.weight.min(0.2),
            Role::StepFailed if line.text.contains("exit") => 0.4,
            Role::Tally => nearness / (1.0 + 0.1 * line.earlier_alike as f32).sqrt(),
            _ if signal.weight < STATED => {
                streak = if line.traits.continues || line.traits.is_blank { streak } else { 0 };
                signal.weight * nearness / (1.0 + 0.25 * (scan.count_alike(line) as f32).ln())
            }
            // Later errors often only follow from the first, in a run as in a list of them.
            _ => {
                let in_family = stated_in_family.entry(line.traits.family).or_default();
                let novelty = 0.5 + 0.5 * (-(streak.max(*in_family) as f32) / 6.0).exp();
                (streak, *in_family, stated) =
                    (streak + 1, *in_family + 1, stated + u32::from(place.step == 1.0));
                signal.weight * novelty * if stated <= 3 { 1.0 } else { nearness }
            }
        }
    };
    scan.lines.iter().zip(places).map(seed).collect()
}

/// For a service's log: each kind of error once with its trace, then warnings and rare messages.
pub fn for_service(scan: &Scan) -> Vec<f32> {
    let seed = |line: &Line| {
        let family = scan.families.get(&line.traits.family).map_or(1.0, |count| *count as f32);
        let is_rare = u64::from(scan.count_alike(line)) <= 2.max(scan.entries / 2000);
        let rarity = if is_rare && !line.traits.continues { 0.25 + 0.3 / family.sqrt() } else { 0.0 };
        let severity = match line.traits.level {
            Some(Level::Fatal) => 1.2,
            Some(Level::Error) => 0.8,
            Some(Level::Warn) => 0.35,
            Some(_) => line.traits.signal.weight * 0.4,
            None => line.traits.signal.weight * 0.8,
        };
        if line.earlier_alike == 0 { severity + rarity } else { 0.0 }
    };
    let mut worth: Vec<f32> = scan.lines.iter().map(seed).collect();
    for (index, line) in scan.lines.iter().enumerate().skip(1) {
        if line.traits.continues
            || (line.traits.level.is_none()
                && line.traits.stamp == 0
                && scan.lines[index - 1].traits.level >= Some(Level::Warn))
        {
            worth[index] = worth[index].max(worth[index - 1] * 0.85);
        }
    }
    keep_the_end(&scan.lines, &mut worth, 2);
    worth
}

/// For deciding what to hold of a huge log before its end is known.
pub fn for_keeping(lines: &[Line]) -> Vec<f32> {
    let seed = |line: &Line| {
        let is_marker = matches!(line.traits.signal.role, Role::StepBoundary | Role::Epilogue);
        let weight = if is_marker { 0.5 } else { line.traits.signal.weight + 0.1 };
        weight / (1.0 + line.earlier_alike as f32)
    };
    let mut worth = spread(lines, lines.iter().map(seed).collect());
    for (end, _) in lines
        .iter()
        .enumerate()
        .filter(|(_, line)| line.traits.signal.role == Role::StepFailed && line.earlier_alike < 5)
    {
        worth[end.saturating_sub(200)..end].iter_mut().for_each(|worth| *worth = worth.max(0.5));
    }
    worth
}

/// Passes each score on through its block, more weakly beyond it, and a little to what leads up to it.
fn spread(lines: &[Line], mut worth: Vec<f32>) -> Vec<f32> {
    let seeds = worth.clone();
    let is_adjacent = |index: usize| lines[index - 1].number + 1 == lines[index].number;
    let mut carried = 0.0_f32;
    for (index, line) in lines.iter().enumerate() {
        carried *= match line.traits.signal.role {
            _ if index == 0 || !is_adjacent(index) => 0.0,
            Role::Routine | Role::StepBoundary | Role::Epilogue | Role::Warning => 0.3,
            _ if line.traits.is_blank => 0.93,
            // The deep end of a trace is still worth more than an unrelated line.
            Role::Frame => {
                if carried > 0.35 {
                    0.92
                } else {
                    0.995
                }
            }
            _ if line.traits.continues => 0.94,
            _ => 0.8,
        };
        carried = carried.max(seeds[index]);
        let is_library = line.traits.signal.role == Role::Frame
            && LIBRARY_PLACES.iter().any(|place| line.text.contains(place));
        worth[index] = carried * if is_library { 0.6 } else { 1.0 };
    }
    carried = 0.0;
    for index in (1..lines.len()).rev() {
        let line = &lines[index];
        let share = if line.traits.continues || line.traits.is_blank { 0.8 } else { 0.55 };
        carried = if is_adjacent(index) { carried.max(seeds[index]) * share } else { 0.0 };
        if lines[index - 1].traits.signal.role != Role::Routine {
            worth[index - 1] = worth[index - 1].max(carried);
        }
    }
    worth
}

/// 1 for a line unlike any other, and more for progress and for lines with many look-alikes.
fn usualness(scan: &Scan, line: &Line) -> f32 {
    let family = scan.families.get(&line.traits.family).map_or(1.0, |count| *count as f32);
    let routine = match line.traits.level {
        _ if line.traits.signal.role == Role::Routine => 8.0,
        Some(Level::Trace | Level::Debug | Level::Info) => 2.5,
        _ => 1.0,
    };
    routine * (1.0 + 0.25 * (scan.count_alike(line) as f32).ln() + 0.08 * family.ln())
}

struct Place {
    /// 1 inside a failed step, and less outside.
    step: f32,
    /// Bytes to the next end of a failed step, counting routine lines as a fraction.
    distance: f32,
}

/// Where failed steps end: at a runner's markers, else before its clean-up, else at the last line.
fn step_ends(lines: &[Line]) -> Vec<usize> {
    let with_role = |role: Role| {
        lines
            .iter()
            .enumerate()
            .filter(move |(_, line)| line.traits.signal.role == role)
            .map(|(index, _)| index)
    };
    let marked: Vec<usize> = with_role(Role::StepFailed).collect();
    if !marked.is_empty() {
        return marked;
    }
    with_role(Role::Epilogue).next().unwrap_or(lines.len()).checked_sub(1).into_iter().collect()
}

fn places(lines: &[Line], ends: &[usize]) -> Vec<Place> {
    let is_marked = ends.first().is_some_and(|end| lines[*end].traits.signal.role == Role::StepFailed);
    let (mut step, mut distance) = (CLEANUP, f32::INFINITY);
    let mut command = None;
    let mut places = Vec::with_capacity(lines.len());
    for (index, line) in lines.iter().enumerate().rev() {
        if ends.binary_search(&index).is_ok() {
            (step, distance) = (1.0, 0.0);
            command = line
                .message()
                .split_once("The command \"")
                .map(|(_, quoted)| &quoted[..quoted.floor_char_boundary(40)]);
        }
        let is_boundary = line.traits.signal.role == Role::StepBoundary;
        let is_end_of_a_good_step = is_boundary && line.text.ends_with(" 0.");
        let outside = if step == CLEANUP {
            CLEANUP
        } else if is_marked {
            EARLIER_STEP
        } else {
            0.7
        };
        places.push(Place { step: if is_end_of_a_good_step { outside } else { step }, distance });
        let echoes_command =
            line.message().strip_prefix("$ ").zip(command).is_some_and(|(echoed, command)| {
                command.starts_with(&format!("{echoed}\"")) || echoed.starts_with(command)
            });
        if is_boundary || echoes_command {
            step = outside;
        }
        let is_cheap = line.traits.signal.role == Role::Routine || line.earlier_alike > 3;
        distance += line.message().len().min(160) as f32 * if is_cheap { 0.3 } else { 1.0 };
    }
    places.reverse();
    // Until a runner moves on, what follows its marker may still be about the failure.
    let after = ends.last().map_or(0, |end| end + 1);
    let moves_on = |line: &Line| {
        matches!(line.traits.signal.role, Role::StepBoundary | Role::Epilogue) || line.text.starts_with("$ ")
    };
    let mut distance = NEARNESS_BYTES / 2.0;
    for (line, place) in lines.iter().zip(&mut places).skip(after).take_while(|(line, _)| !moves_on(line)) {
        *place = Place { step: AFTERMATH, distance };
        distance += 3.0 * line.text.len() as f32;
    }
    places
}

fn keep_the_end(lines: &[Line], worth: &mut [f32], count: usize) {
    let last_lines = lines.iter().zip(worth).rev().filter(|(line, _)| !line.traits.is_blank).take(count);
    for (from_end, (_, worth)) in last_lines.enumerate() {
        *worth = if from_end == 0 { ALWAYS } else { worth.max(0.8) };
    }
}
