//! Series for charts: spend over time, and how the costliest conversations' contexts grew.

use jiff::{Span, ToSpan, Zoned};
use serde::Serialize;

use super::spend::{Conversation, Totals, sort_by_cost};
use super::window::{HOUR_MS, Window};
use crate::transcript::Role;

/// The most bars; a sparkline of them fits a narrow terminal.
const MAX_BARS: i64 = 60;
const MAX_CURVES: usize = 5;
const DAY_MS: i64 = 24 * HOUR_MS;

#[derive(Debug, Default, Serialize)]
pub struct Timeline {
    /// The length of a bar, such as `hour` or `3 days`.
    pub unit: String,
    pub bars: Vec<Bar>,
}

#[derive(Debug, Serialize)]
pub struct Bar {
    pub start: String,
    pub tokens: u64,
    pub cost_usd: f64,
}

#[derive(Debug)]
pub struct Curve {
    pub session: String,
    pub project: String,
    pub cost_usd: Option<f64>,
    /// The size of each request's prompt.
    pub context: Vec<u64>,
}

pub fn timeline(conversations: &[Conversation<'_>], window: &Window) -> Timeline {
    let bills = || conversations.iter().flat_map(Conversation::bills);
    let times = || bills().map(|bill| bill.request.time);
    let (Some(first), Some(last)) = (times().min(), times().max()) else { return Timeline::default() };
    let from = window.since.unwrap_or(first);
    let to = window
        .since
        .map_or(last, |_| window.until.map_or(window.now, |until| window.now.min(until - 1)).max(last));
    let (unit, step, start, pattern) = scale(window.local(from), to - from);
    let starts: Vec<Zoned> = std::iter::successors(Some(start), |time| time.checked_add(step).ok())
        .take_while(|time| time.timestamp().as_millisecond() <= to)
        .collect();
    let edges: Vec<i64> = starts.iter().map(|start| start.timestamp().as_millisecond()).collect();
    let bar = |start: &Zoned| Bar { start: start.strftime(pattern).to_string(), tokens: 0, cost_usd: 0.0 };
    let mut bars: Vec<Bar> = starts.iter().map(bar).collect();
    for bill in bills() {
        if let Some(bar) =
            bars.get_mut(edges.partition_point(|edge| *edge <= bill.request.time).saturating_sub(1))
        {
            bar.tokens += bill.request.tokens.total();
            bar.cost_usd += bill.usd;
        }
    }
    Timeline { unit, bars }
}

/// The name and length of a bar, the start of the first one, and the pattern of their labels.
fn scale(from: Zoned, span_ms: i64) -> (String, Span, Zoned, &'static str) {
    let hours = span_ms / HOUR_MS / MAX_BARS + 1;
    let name = |n: i64, unit: &str| if n == 1 { unit.to_owned() } else { format!("{n} {unit}s") };
    if hours <= 2 {
        let start = from.with().minute(0).second(0).subsec_nanosecond(0).build().unwrap_or(from);
        return (name(hours, "hour"), hours.hours(), start, "%F %R");
    }
    let days = span_ms / DAY_MS / MAX_BARS + 1;
    (name(days, "day"), days.days(), from.start_of_day().unwrap_or(from), "%F")
}

pub fn curves(conversations: &[Conversation<'_>]) -> Vec<Curve> {
    let main = conversations.iter().filter(|conversation| conversation.thread.agent.is_none());
    let mut ranked: Vec<_> = main.map(|each| (Totals::of(std::slice::from_ref(each)), each)).collect();
    sort_by_cost(&mut ranked, |(totals, _)| (totals.cost_usd, totals.counts.tokens()));
    let curve = |(totals, conversation): &(Totals, &Conversation<'_>)| {
        let turns = conversation.bills().filter(|bill| bill.request.role != Role::Aside);
        Curve {
            session: conversation.thread.session.clone(),
            project: conversation.project.to_owned(),
            cost_usd: totals.priced(),
            context: turns.map(|bill| bill.request.context()).collect(),
        }
    };
    ranked.iter().take(MAX_CURVES).map(curve).collect()
}
