//! What `install --lean` would have saved: recorded conversations, put through the real folding code.

use std::path::Path;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::kept;
use super::range::Range;
use crate::lean::{self, Replay, Replayed};
use crate::state::State;
use crate::transcript::{EventKind, Transcript};
use crate::usage::attribution::{Charge, Trace};
use crate::usage::history::{Class, hash};
use crate::usage::spend::sort_by_cost;

/// Each is read again from its start, which for all of a long history would double the report's time.
const SAMPLE: usize = 24;

#[derive(Debug, Default, Serialize)]
pub struct CouldFold {
    /// Those with a large read, in a client that can fold, and how many of them were replayed.
    pub conversations: usize,
    pub replayed: usize,
    /// In the replayed ones.
    pub folds: u64,
    pub trimmed_bytes: u64,
    /// Edits that quoted a folded line, each of which would have needed a read first.
    pub refetches: u64,
    /// Scaled up to all the conversations. At the low end each fold costs another request besides.
    pub net_usd: Range,
}

/// By the hash of a call's id.
type Outcomes = Vec<(u64, Replayed)>;

impl CouldFold {
    /// `None` if no conversation that can still be read would have had a fold.
    pub fn estimate(state: &State, traces: &[Trace<'_>], bytes_per_token: f64, all: bool) -> Option<Self> {
        let mut candidates: Vec<(&Trace<'_>, (f64, u64))> = Vec::new();
        for trace in traces.iter().filter(|it| it.conversation.log.client.profile().replace.is_some()) {
            let weights = trace.charges.iter().filter(|charge| is_large_read(charge)).map(Charge::weight);
            candidates.extend(weights.reduce(|a, b| (a.0 + b.0, a.1 + b.1)).map(|weight| (trace, weight)));
        }
        sort_by_cost(&mut candidates, |(_, weight)| *weight);
        let mut readable = candidates.clone();
        readable.retain(|(trace, _)| Path::new(&trace.conversation.log.path).exists());
        let taken = if all { readable.len() } else { readable.len().min(SAMPLE) };
        let sample: Vec<_> = (0..taken).map(|nth| readable[nth * readable.len() / taken]).collect();
        let sampled: Vec<&Trace<'_>> = sample.iter().map(|(trace, _)| *trace).collect();
        let mut could = Self { conversations: candidates.len(), replayed: taken, ..Self::default() };
        for (trace, outcomes) in sampled.iter().zip(replay_all(state, &sampled)) {
            could.add(trace, &outcomes, bytes_per_token);
        }
        let usd_of =
            |traces: &[(&Trace<'_>, (f64, u64))]| traces.iter().map(|(_, (usd, _))| usd).sum::<f64>();
        could.net_usd = could.net_usd.times(usd_of(&candidates) / usd_of(&sample).max(f64::MIN_POSITIVE));
        (could.folds > 0).then_some(could)
    }

    fn add(&mut self, trace: &Trace<'_>, outcomes: &Outcomes, bytes_per_token: f64) {
        let by_call: HashMap<u64, Replayed> = outcomes.iter().copied().collect();
        for charge in trace.charges.iter().filter(|charge| charge.counts()) {
            let carrying_usd = |bytes: u64| bytes as f64 / bytes_per_token * charge.carried.rate;
            let request_usd = charge.turn_usd.unwrap_or(0.0);
            match by_call.get(&charge.output.id) {
                Some(&Replayed::Folded { trimmed_bytes }) => {
                    self.folds += 1;
                    self.trimmed_bytes += trimmed_bytes;
                    let saved = carrying_usd(trimmed_bytes);
                    self.net_usd +=
                        Range { low: saved * (1.0 - lean::DOUBTED_SHARE) - request_usd, high: saved };
                }
                Some(Replayed::Refetched) => {
                    self.refetches += 1;
                    self.net_usd += Range::exactly(-request_usd - carrying_usd(lean::REFETCH_BYTES));
                }
                None => {}
            }
        }
    }
}

fn is_large_read(charge: &Charge<'_>) -> bool {
    charge.counts()
        && charge.output.class == Class::Read
        && charge.output.bytes >= lean::MIN_FILE_BYTES as u64
}

/// The outcomes of each conversation. One that has not grown since an earlier report is not read again.
fn replay_all(state: &State, traces: &[&Trace<'_>]) -> Vec<Outcomes> {
    let subjects = traces.iter().map(|trace| {
        let (log, thread) = (trace.conversation.log, trace.conversation.thread);
        format!("{} {} {}", log.path, thread.id(), thread.steps.len())
    });
    let replay_new = |new: Vec<usize>| {
        new.into_par_iter().with_max_len(1).filter_map(|at| Some((at, replay(traces[at])?))).collect()
    };
    kept::results(state, "folds.json", subjects, replay_new)
        .into_iter()
        .map(Option::unwrap_or_default)
        .collect()
}

fn replay(trace: &Trace<'_>) -> Option<Outcomes> {
    let (log, thread) = (trace.conversation.log, trace.conversation.thread);
    let (mut replay, mut outcomes) = (Replay::default(), Vec::new());
    let transcript = Transcript { client: log.client, path: log.path.as_str().into() };
    let read = transcript.read_conversation(&thread.session, thread.agent.as_deref(), |event| {
        if let (Some(replayed), EventKind::Result(outcome)) = (replay.note(&event), &event.kind) {
            outcomes.push((hash(outcome.call_id), replayed));
        }
    });
    read.ok().map(|()| outcomes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_replays_of_format_1_are_read() {
        let folds: HashMap<String, Outcomes> =
            serde_json::from_str(include_str!("../../../fixtures/stores/replays-v1/folds.json")).unwrap();
        assert_eq!(folds["ed930ca24f88d1d2"][0].1, Replayed::Folded { trimmed_bytes: 37726 });
    }
}
