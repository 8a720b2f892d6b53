//! What newly fails, what is fixed and what still fails, against the same command's last run.

use foldhash::HashSet;
use serde::Serialize;
use serde_json::Value;

use super::child::Ending;
use super::failures::{Failures, Named};
use crate::answer::{self, fit};
use crate::probe::log::{Scan, Stored};
use crate::probe::source::Source;
use crate::probe::spool::Spool;
use crate::text::budget::{Budget, clip_middle};
use crate::text::scrub::Scrubber;

const MAX_NAMES: usize = 20;
const MAX_NAME_BYTES: usize = 90;

#[derive(Default)]
pub struct Changes {
    since: String,
    /// What can be said when no failure has a name.
    summary: &'static str,
    pub newly_failing: Vec<String>,
    fixed: Vec<String>,
    /// The runner names no passes and skips so many more tests than before, so some of `fixed` may be those.
    more_skipped: u64,
    /// Those that failed before, and that this run never got to.
    not_reached: Vec<String>,
    pub still_failing: Vec<String>,
}

#[derive(Serialize)]
struct ChangesJson<'a> {
    since: &'a str,
    newly_failing: &'a [String],
    newly_failing_count: usize,
    fixed: &'a [String],
    fixed_count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    more_skipped: Option<u64>,
    not_reached: &'a [String],
    not_reached_count: usize,
    still_failing: &'a [String],
    still_failing_count: usize,
}

impl Changes {
    /// Nothing, if both runs passed or the earlier one cannot be read.
    pub fn between(earlier: Spool, now: &Failures, ending: Ending, scrubber: &Scrubber) -> Option<Self> {
        let (since, had_passed, has_passed) =
            (earlier.handle(), earlier.about.status == Some(0), ending.status() == 0);
        if had_passed && has_passed && !matches!(now, Failures::Tests(_)) {
            return None;
        }
        let source = Source::of_spool(earlier);
        let earlier = Stored(&source, scrubber);
        let before = Failures::of(&earlier, &Scan::of(&earlier).ok()?, !had_passed).ok()?;
        let (failed_before, failing) = (before.named(), now.named());
        let summary = match (had_passed, has_passed) {
            (true, true) if failed_before.is_empty() && failing.is_empty() => return None,
            (true, _) => "newly failing",
            (false, true) => "fixed",
            (false, false) => "still failing",
        };
        let keys = |named: &[Named]| named.iter().map(|named| named.key).collect::<HashSet<u64>>();
        let (keys_before, keys_now) = (keys(&failed_before), keys(&failing));
        let short = |named: &Named| clip_middle(&named.name, MAX_NAME_BYTES).into_owned();
        let mut changes = Self { since, summary, ..Self::default() };
        if let (Failures::Tests(before), Failures::Tests(now)) = (&before, now)
            && now.passed.is_empty()
        {
            changes.more_skipped = now.skipped().saturating_sub(before.skipped());
        }
        for named in &failing {
            let group = if keys_before.contains(&named.key) {
                &mut changes.still_failing
            } else {
                &mut changes.newly_failing
            };
            group.push(short(named));
        }
        let was_cut_short = ending.signal().is_some() || matches!(ending, Ending::TimedOut { .. });
        for (position, named) in
            failed_before.iter().enumerate().filter(|(_, named)| !keys_now.contains(&named.key))
        {
            let is_fixed = !was_cut_short && now.has_reached(&before, position, has_passed);
            let group = if is_fixed { &mut changes.fixed } else { &mut changes.not_reached };
            group.push(short(named));
        }
        Some(changes)
    }

    /// One clause that names as many failures as fit in `bytes`, and counts all.
    pub fn text(&self, bytes: usize) -> String {
        fit::rows(MAX_NAMES, Budget::of(bytes), |names| self.text_naming(names))
    }

    pub fn json(&self, bytes: usize) -> Value {
        fit::rows(MAX_NAMES, Budget::of(bytes), |names| answer::to_json(&self.json_naming(names)))
    }

    fn json_naming(&self, limit: usize) -> ChangesJson<'_> {
        let groups = [&self.newly_failing, &self.fixed, &self.not_reached, &self.still_failing];
        let [newly_failing, fixed, not_reached, still_failing] =
            groups.map(|names| &names[..limit.min(names.len())]);
        ChangesJson {
            since: &self.since,
            newly_failing,
            newly_failing_count: self.newly_failing.len(),
            fixed,
            fixed_count: self.fixed.len(),
            more_skipped: Some(self.more_skipped).filter(|count| *count > 0),
            not_reached,
            not_reached_count: self.not_reached.len(),
            still_failing,
            still_failing_count: self.still_failing.len(),
        }
    }

    fn text_naming(&self, limit: usize) -> String {
        let groups = [
            ("newly failing", &self.newly_failing),
            (if self.more_skipped > 0 { "fixed or skipped" } else { "fixed" }, &self.fixed),
            ("not reached", &self.not_reached),
            ("still failing", &self.still_failing),
        ];
        let mut clauses = Vec::new();
        for (words, names) in groups {
            clauses.push(match names.len() {
                0 => continue,
                all if limit == 0 => format!("{all} {words}"),
                all if all > limit => format!("{all} {words} ({}, …)", names[..limit].join(", ")),
                all => format!("{all} {words} ({})", names.join(", ")),
            });
        }
        let clauses = if clauses.is_empty() { self.summary.to_owned() } else { clauses.join(", ") };
        format!("since {}: {clauses}", self.since)
    }
}
