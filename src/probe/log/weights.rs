//! The one table of the weights that choose a log's lines. A line's worth runs from 0 to about 1.
//!
//! They are judgements, not a fit. Those of a run were adjusted against recall on the labelled CI logs of LogDx-CI
//! and CiDiff, which `benches/` measures; the others by reading digests of real logs. The weights of wording are
//! in `text/failure/cue.rs`.

/// Worth that falls to a third of `peak` over each `bytes` of distance.
pub struct Fade {
    pub peak: f32,
    pub bytes: f32,
}

impl Fade {
    pub fn at(&self, distance: f32) -> f32 {
        self.peak * (-distance / self.bytes).exp()
    }
}

// Where a line stands in a run.

/// The reason for a failure is usually within a screen or two of the end of its step.
pub const NEAR_FAILED_END: Fade = Fade { peak: 0.8, bytes: 4500.0 };
pub const NEAR_FAILED_START: Fade = Fade { peak: 0.1, bytes: 200.0 };
pub const NEAR_PASSED_END: Fade = Fade { peak: 0.5, bytes: 600.0 };
pub const NEAR_PASSED_START: Fade = Fade { peak: 0.6, bytes: 1200.0 };
/// Any line of a failed run, before it is divided by its usualness.
pub const IN_FAILED_RUN: f32 = 0.07;
/// Wording keeps `FAR_WORDING` of its weight anywhere, and gains the rest near the end.
pub const FAR_WORDING: f32 = 0.6;
pub const NEAR_WORDING: Fade = Fade { peak: 0.4, bytes: 22_500.0 };
/// What is left of a line's worth outside the failed step.
pub const EARLIER_STEP: f32 = 0.3;
pub const EARLIER_STEP_IF_NONE_IS_MARKED: f32 = 0.7;
pub const AFTERMATH: f32 = 0.7;
pub const CLEANUP: f32 = 0.1;
/// What follows a runner's marker starts this far from the end, and moves away this many times as fast.
pub const AFTERMATH_START_BYTES: f32 = 2250.0;
pub const AFTERMATH_DISTANCE: f32 = 3.0;
/// Progress and repeats count as this part of their length in a distance.
pub const ROUTINE_DISTANCE: f32 = 0.3;
pub const MAX_LINE_DISTANCE: usize = 160;

// Lines with a part to play.

pub const FAILED_STEP_MARKER: f32 = 0.9;
/// What a marker that gives only an exit status passes on to its neighbours.
pub const EXIT_STATUS_MARKER: f32 = 0.4;
pub const FAILED_COMMAND: f32 = 0.5;
pub const LAST_LINE: f32 = 1.0;
pub const CLOSING_LINE: f32 = 0.8;
/// The most for a line after a warning that ends in a colon.
pub const WARNING_DETAIL: f32 = 0.2;

pub const WARNING_IN_PASSED_RUN: f32 = 0.7;
/// The part of an error's worth that its first frame in the project gets, within so many lines.
pub const FIRST_OWN_FRAME: f32 = 0.9;
pub const TRACE_LINES: u64 = 80;

// Reports that a test runner or a compiler marks as such.

/// The name, the reason and the place; then the rest of its first `REPORT_LINES`.
pub const REPORT_REASON: f32 = 1.0;
pub const REPORT_DETAIL: f32 = 0.85;
pub const REPORT_LINES: usize = 40;
/// Later reports fall towards this part of the first one's worth.
const LATE_REPORT: f32 = 0.3;

pub fn of_report(rank: usize) -> f32 {
    LATE_REPORT + (1.0 - LATE_REPORT) / (1.0 + rank as f32)
}

// Repetition.

/// A line with a value that few of its look-alikes have.
pub const ODD_VALUE: f32 = 0.6;
pub const ODD_VALUE_IN_FAILED_RUN: f32 = 0.1;
/// In a log that mostly repeats itself: a line that does not, and the first of those that do.
pub const RARE_AMONG_REPEATS: f32 = 0.3;
pub const FIRST_OF_FOLD: f32 = 0.1;

/// Worth is divided by 1 plus these times the logarithm of a line's look-alikes, and of its family.
pub const PER_LOOK_ALIKE: f32 = 0.25;
pub const PER_RELATIVE: f32 = 0.08;
pub const PER_EARLIER_TALLY: f32 = 0.1;
/// How many times as usual as another line these are.
pub const USUAL_PROGRESS: f32 = 8.0;
pub const USUAL_WARNING: f32 = 4.0;
pub const USUAL_INFO: f32 = 2.5;
/// Later errors often only follow from the first: they fall towards `LATE_ERROR` over about `ERRORS_TO_FADE`.
pub const LATE_ERROR: f32 = 0.5;
pub const ERRORS_TO_FADE: f32 = 6.0;
/// So many of a failed step's first errors count in full, however far they are from its end.
pub const FIRST_ERRORS: u32 = 3;
/// So many errors in a row are a flood. Its first few are worth as much as any, and the others this part of their own.
pub const FLOOD_ERRORS: usize = 30;
pub const FIRST_OF_FLOOD: usize = 5;
pub const LATER_IN_FLOOD: f32 = 0.8;

// What a line passes on to the next one, by what that one is.

pub const TO_BLOCK_LINE: f32 = 0.94;
pub const TO_BLANK: f32 = 0.93;
pub const TO_OTHER_LINE: f32 = 0.8;
pub const TO_UNRELATED: f32 = 0.3;
/// Frames fall only to about `DEEP_FRAME`: the end of a trace is still worth more than an unrelated line.
pub const TO_FRAME: f32 = 0.92;
pub const TO_DEEP_FRAME: f32 = 0.995;
pub const DEEP_FRAME: f32 = 0.35;
pub const LIBRARY_FRAME: f32 = 0.8;
/// And to the line before it, inside a block and otherwise.
pub const BACK_IN_BLOCK: f32 = 0.8;
pub const BACK: f32 = 0.55;

// A service's log.

pub const FATAL_ENTRY: f32 = 1.2;
pub const ERROR_ENTRY: f32 = 0.8;
pub const WARN_ENTRY: f32 = 0.35;
/// What is left of wording under a milder level, and under none.
pub const WORDING_UNDER_MILD_LEVEL: f32 = 0.4;
pub const WORDING_WITHOUT_LEVEL: f32 = 0.8;
pub const RARE_ENTRY: f32 = 0.25;
pub const VARIANT_ENTRY: f32 = 0.1;
pub const RARE_FAMILY: f32 = 0.3;
pub const TO_ENTRY_DETAIL: f32 = 0.85;

// What is held of a huge log while it passes.

pub const KEEP_ANY: f32 = 0.1;
pub const KEEP_MARKER: f32 = 0.5;
pub const KEEP_BEFORE_FAILED_END: f32 = 0.5;

// Filling the budget.

/// Below this a line is not worth its bytes, however much room is left.
pub const LEAST_SHOWN: f32 = 0.03;
/// Lines are ranked by worth over their length to this power, so a short one has a slight lead.
pub const LENGTH_EXPONENT: f32 = 0.25;
/// From this worth a long line is clipped less.
pub const IMPORTANT: f32 = 0.6;
/// When a line worth more than this does not fit a nearly full budget, no lesser one is tried.
pub const NOT_TO_BE_SKIPPED: f32 = 0.25;
/// What is left of a line's worth for each look-alike that is shown.
pub const AFTER_ALIKE: f32 = 0.75;
pub const ERROR_AFTER_ALIKE: f32 = 0.85;
pub const AFTER_FOLD: f32 = 0.02;
/// A line that was shown in another block, and would make this one whole.
pub const REPEAT_IN_BLOCK: f32 = 0.7;
/// One block whole says more than pieces of several, so a line gains next to one that is shown.
pub const NEXT_TO_SHOWN: f32 = 1.05;
/// It gains more if it is among the last few lines of that block.
pub const FINISHES_BLOCK: f32 = 1.4;
pub const LINES_TO_FINISH: usize = 4;
/// What is left of a line worth less than `STRAY_BELOW` whose block is not shown.
pub const STRAY: f32 = 0.4;
pub const STRAY_BELOW: f32 = 0.2;

// Queries.

/// A match falls from 1 towards `LAST_MATCH` with its rank.
pub const LAST_MATCH: f32 = 0.1;
pub const PER_RANK: f32 = 0.35;
/// The other lines of its block, and what is left for each line of distance.
pub const IN_MATCHING_BLOCK: f32 = 0.8;
pub const PER_LINE_FROM_MATCH: f32 = 0.95;
pub const AFTER_MATCH: f32 = 0.3;
pub const BEFORE_MATCH: f32 = 0.2;

// `--since`.

/// Added to a new line, so that it is shown however plain it is.
pub const NEW_LINE: f32 = 0.08;
pub const NEW_PROGRESS: f32 = 0.04;
/// What is left of an old line in a new line's block, if it was worth more than `LEAST_OLD_LINE`.
pub const OLD_LINE: f32 = 0.25;
pub const LEAST_OLD_LINE: f32 = 0.3;
