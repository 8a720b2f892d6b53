//! What was spent, on what, and what cctx saved.
//!
//! Spend is exact for what the clients recorded, at list price. Attribution sums to it. Savings are
//! estimates. None of it is a bill.

mod advisories;
mod attribution;
mod compaction;
mod copies;
mod coverage;
pub mod handoffs;
mod history;
mod prices;
mod savings;
mod spend;
pub mod status_line;
#[cfg(test)]
mod tests;
mod timeline;
pub mod view;
mod window;

use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;

pub use self::advisories::CompiledFile;
use self::advisories::{Advisory, Compile};
use self::attribution::misses::{self, Misses};
use self::attribution::{Costly, Row, Trace};
use self::coverage::Coverage;
use self::handoffs::Handoffs;
use self::history::History;
use self::prices::Prices;
use self::savings::Savings;
pub use self::savings::Standing;
use self::savings::folds::CouldFold;
use self::savings::replay::{CouldSave, Digest};
pub use self::spend::Grouping;
use self::spend::{Group, Totals, Unpriced};
use self::timeline::{Curve, Timeline};
pub use self::window::Window;
use crate::clock::Clock;
use crate::error::Result;
use crate::state::{State, ledger};
use crate::text::scrub::Scrubber;
use crate::transcript::Locations;

const COSTLIEST_OUTPUTS: usize = 20;

pub struct Query<'q> {
    pub locations: &'q Locations,
    pub window: Window,
    pub by: Grouping,
    /// Replay every oversized output, not a sample.
    pub replay_all: bool,
    pub price_overrides: Option<&'q Path>,
    pub standing: Standing,
    pub digest: Digest<'q>,
    pub compile: Compile<'q>,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub window: Covered,
    pub prices_as_of: String,
    pub totals: Totals,
    pub by: Grouping,
    pub groups: Vec<Group>,
    pub attribution: Vec<Row>,
    pub costliest_outputs: Vec<Costly>,
    pub cache_misses: Vec<Misses>,
    pub savings: Savings,
    pub handoffs: Handoffs,
    pub advisories: Vec<Advisory>,
    pub unpriced: Vec<Unpriced>,
    pub timeline: Timeline,
    #[serde(skip)]
    pub curves: Vec<Curve>,
    pub coverage: Coverage,
    pub warnings: Vec<String>,
}

/// The window in words, and in RFC 3339 times of which `until` is outside.
#[derive(Debug, Serialize)]
pub struct Covered {
    pub label: String,
    pub since: Option<String>,
    pub until: Option<String>,
    pub timezone: String,
}

pub fn report(state: &State, clock: Clock, scrubber: &Scrubber, query: &Query<'_>) -> Result<Report> {
    let Query { locations, window, by, .. } = query;
    let prices = Prices::load(query.price_overrides)?;
    let History { mut logs, warnings } = History::load(state, clock, scrubber, &locations.transcripts())?;
    copies::mark(&mut logs);
    let conversations = spend::conversations(&logs, &prices, window);
    let traces: Vec<Trace<'_>> = conversations.par_iter().map(attribution::trace).collect();
    let totals = Totals::of(&conversations);
    let ((attribution, costliest_outputs, timeline, curves), (savings, advisories)) = rayon::join(
        || {
            let costliest = attribution::costliest(&traces, COSTLIEST_OUTPUTS, window);
            let timeline = timeline::timeline(&conversations, window);
            (attribution::rows(&traces, &totals), costliest, timeline, timeline::curves(&conversations))
        },
        || {
            rayon::join(
                || savings(state, &traces, &totals, query),
                || advisories::all(&traces, query.compile),
            )
        },
    );
    Ok(Report {
        window: Covered::from(window),
        by: *by,
        groups: match by {
            Grouping::Tool => attribution::groups(&attribution, &totals),
            _ => spend::groups(&conversations, *by, window),
        },
        attribution,
        costliest_outputs,
        cache_misses: misses::by_cause(traces.iter().flat_map(|trace| &trace.misses)),
        savings,
        handoffs: Handoffs::read(state, &prices, window),
        advisories,
        unpriced: spend::unpriced(&conversations),
        timeline,
        curves,
        coverage: Coverage::new(
            &logs,
            locations,
            window,
            coverage::reported(&conversations, prices.credit_usd),
        ),
        prices_as_of: prices.as_of,
        totals,
        warnings,
    })
}

fn savings(state: &State, traces: &[Trace<'_>], totals: &Totals, query: &Query<'_>) -> Savings {
    let ledger = ledger::read(state, query.window.since.map(|since| since - savings::INSTALLED_FOR_MS));
    let savings = Savings::estimate(traces, totals, &ledger, |time| query.window.holds(time), query.standing);
    let (standing, all, digest) = (query.standing, query.replay_all, query.digest);
    let (could_save, lean_could_save) = rayon::join(
        || CouldSave::estimate(state, traces, &savings, standing, all, digest),
        || CouldFold::estimate(state, traces, savings.bytes_per_token.median, all),
    );
    Savings { could_save, lean_could_save, ..savings }
}

impl From<&Window> for Covered {
    fn from(window: &Window) -> Self {
        let stamp = |time: i64| window.local(time).timestamp().to_string();
        let zone = window.zone.iana_name().map(str::to_owned);
        Self {
            label: window.label.clone(),
            since: window.since.map(stamp),
            until: window.until.map(stamp),
            timezone: zone.unwrap_or_else(|| window.local(window.now).strftime("%Z").to_string()),
        }
    }
}
