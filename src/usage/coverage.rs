//! What the report was made from, what it had to skip, and what the clients say that it misses.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Serialize;

use super::history::Log;
use super::spend::Conversation;
use super::window::Window;
use crate::transcript::{Locations, Skipped};

#[derive(Debug, Serialize)]
pub struct Coverage {
    pub looked_in: Vec<String>,
    /// By client, in the whole history.
    pub transcripts: BTreeMap<&'static str, u64>,
    /// The time of the latest request, in any window.
    pub latest_request: Option<String>,
    pub skipped_lines: Skipped,
    pub reported: Vec<Reported>,
    pub limits: Vec<UsageLimit>,
}

/// A client's own total beside ours, for the sessions that have one and lie wholly in the window.
#[derive(Debug, Default, Serialize)]
pub struct Reported {
    pub client: &'static str,
    pub sessions: u64,
    pub reported_usd: f64,
    pub recorded_usd: f64,
}

/// A subscription's window that has not reset yet.
#[derive(Debug, Serialize)]
pub struct UsageLimit {
    pub client: &'static str,
    pub window_minutes: u64,
    pub used_percent: f64,
    pub resets: String,
}

impl Coverage {
    pub fn new(logs: &[Log], locations: &Locations, window: &Window, reported: Vec<Reported>) -> Self {
        let (mut transcripts, mut skipped_lines) = (BTreeMap::new(), Skipped::default());
        for log in logs {
            *transcripts.entry(log.client.name()).or_default() += 1;
            if window.since.is_none_or(|since| since <= log.reached.0) || log.threads.is_empty() {
                skipped_lines.add(log.skipped);
            }
        }
        let threads = logs.iter().flat_map(|log| &log.threads);
        let latest =
            threads.filter_map(|thread| thread.requests().next_back()).map(|request| request.time).max();
        Self {
            looked_in: locations.0.iter().map(|(_, folder)| folder.display().to_string()).collect(),
            transcripts,
            latest_request: latest.map(|time| window.minute(time)),
            skipped_lines,
            reported,
            limits: limits(logs, window),
        }
    }
}

pub fn reported(conversations: &[Conversation<'_>], credit_usd: f64) -> Vec<Reported> {
    let mut recorded: HashMap<&str, f64> = HashMap::default();
    for conversation in conversations {
        *recorded.entry(&conversation.thread.session).or_default() +=
            conversation.bills().map(|bill| bill.usd).sum::<f64>();
    }
    let mut by_client: BTreeMap<&str, Reported> = BTreeMap::new();
    for Conversation { log, thread, bills, .. } in conversations {
        let usd = thread.reported_usd + thread.reported_credits * credit_usd;
        if usd > 0.0 && bills.iter().all(|bill| bill.is_some_and(|bill| bill.rates.is_some())) {
            let client = log.client.name();
            let sum = by_client.entry(client).or_insert(Reported { client, ..Reported::default() });
            sum.sessions += 1;
            sum.reported_usd += usd;
            sum.recorded_usd += recorded.remove(&*thread.session).unwrap_or(0.0);
        }
    }
    by_client.into_values().collect()
}

fn limits(logs: &[Log], window: &Window) -> Vec<UsageLimit> {
    let mut stated: Vec<_> =
        logs.iter().flat_map(|log| log.limits.iter().map(|limit| (log.client.name(), limit))).collect();
    stated.sort_by_key(|(_, (time, _))| *time);
    let latest: BTreeMap<_, _> =
        stated.into_iter().map(|(client, (_, limit))| ((client, limit.window_minutes), limit)).collect();
    let running = latest.into_iter().filter(|(_, limit)| limit.resets_at > window.now / 1000);
    let row = running.map(|((client, window_minutes), limit)| UsageLimit {
        client,
        window_minutes,
        used_percent: limit.used_percent,
        resets: window.minute(limit.resets_at.saturating_mul(1000)),
    });
    row.collect()
}
