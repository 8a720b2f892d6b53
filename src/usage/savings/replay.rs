//! What cctx could have saved: recorded oversized outputs, put through the real digest.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::{Range, Savings, Standing, kept};
use crate::state::State;
use crate::text::budget::Budget;
use crate::transcript::{EventKind, Transcript};
use crate::usage::attribution::{Charge, Trace};
use crate::usage::history::{Class, hash};
use crate::usage::spend::sort_by_cost;

/// Digests differ little in size, so a few tell their mean.
const SAMPLE: usize = 16;
const DATA_EXTENSIONS: [&str; 8] = ["log", "out", "output", "json", "jsonl", "ndjson", "csv", "tsv"];

/// The size of the digest of a command's output, given whether the command failed.
pub type Digest<'d> = &'d (dyn Fn(&str, bool) -> usize + Sync);

#[derive(Debug, Serialize)]
pub struct CouldSave {
    /// Outputs larger than a probe's budget, and how many of them were digested.
    pub outputs: usize,
    pub replayed: usize,
    pub raw_bytes: u64,
    /// Those that were not replayed take the mean size of the others' digests.
    pub digest_bytes: u64,
    /// Before the cost of cctx's instructions and after it, had no digest needed a follow-up.
    pub gross_usd: Range,
    pub net_usd: Range,
    /// The follow-up requests that would cancel the high end of the net.
    pub break_even_follow_ups: u64,
}

impl CouldSave {
    /// `None` without an oversized output that can still be read.
    pub fn estimate(
        state: &State,
        traces: &[Trace<'_>],
        savings: &Savings,
        standing: Standing,
        all: bool,
        digest: Digest<'_>,
    ) -> Option<Self> {
        let mut oversized: Vec<&Charge<'_>> = traces.iter().flat_map(oversized).collect();
        sort_by_cost(&mut oversized, |charge| charge.weight());
        let sizes = digest_sizes(state, &oversized, if all { usize::MAX } else { SAMPLE }, digest);
        let mean = sizes.values().sum::<u64>().checked_div(sizes.len() as u64)?;
        let (mut gross_usd, mut digest_bytes) = (Range::default(), 0);
        for (index, charge) in oversized.iter().enumerate() {
            let shown = sizes.get(&index).copied().unwrap_or(mean).min(charge.output.bytes);
            let trimmed = Range::exactly((charge.output.bytes - shown) as f64);
            gross_usd += savings.bytes_per_token.tokens(trimmed).times(charge.carried.rate);
            digest_bytes += shown;
        }
        // Where cctx is installed, its instructions are paid for already.
        let everywhere = standing.cost(traces.iter().map(|trace| trace.prefix_rate).sum());
        // The journal's blocks are a standing cost too, but digests would not give that back.
        let journal_usd = Range::exactly(traces.iter().map(Trace::journal_usd).sum());
        let net_usd = gross_usd + everywhere + (savings.standing_usd + journal_usd).times(-1.0);
        let request_usd = savings.break_even.request_usd;
        Some(Self {
            outputs: oversized.len(),
            replayed: sizes.len(),
            raw_bytes: oversized.iter().map(|charge| charge.output.bytes).sum(),
            digest_bytes,
            gross_usd,
            net_usd,
            break_even_follow_ups: if request_usd > 0.0 {
                (net_usd.high / request_usd).ceil() as u64
            } else {
                0
            },
        })
    }
}

/// Command output, and data files that were only looked at. No digest stands in for source code.
fn oversized<'t, 'c>(trace: &'t Trace<'c>) -> impl Iterator<Item = &'t Charge<'c>> {
    let is_data = |read: &Charge<'_>| {
        let edits =
            |other: &Charge<'_>| (other.output.class, other.output.label) == (Class::Edit, read.output.label);
        read.subject().rsplit_once('.').is_some_and(|(_, extension)| DATA_EXTENSIONS.contains(&extension))
            && !trace.charges.iter().any(edits)
    };
    let large = trace
        .charges
        .iter()
        .filter(|charge| charge.counts() && charge.output.bytes > Budget::PROBE.bytes() as u64);
    large.filter(move |charge| match charge.output.class {
        Class::Shell | Class::Background => true,
        Class::Read => is_data(charge),
        _ => false,
    })
}

/// The digests of up to `most` evenly spread outputs whose transcripts still exist, by their index.
fn digest_sizes(
    state: &State,
    outputs: &[&Charge<'_>],
    most: usize,
    digest: Digest<'_>,
) -> HashMap<usize, u64> {
    let path = |index: usize| outputs[index].conversation.log.path.as_str();
    let mut exists: HashMap<&str, bool> = HashMap::default();
    let mut readable: Vec<usize> = (0..outputs.len()).collect();
    readable.retain(|index| *exists.entry(path(*index)).or_insert_with(|| Path::new(path(*index)).exists()));
    let taken = most.min(readable.len());
    let sample: Vec<usize> = (0..taken).map(|nth| readable[nth * readable.len() / taken]).collect();
    let sampled: Vec<&Charge<'_>> = sample.iter().map(|index| outputs[*index]).collect();
    let subjects =
        sampled.iter().map(|it| format!("{} {} {}", it.conversation.log.path, it.output.id, it.output.bytes));
    let sizes = kept::results(state, "digests.json", subjects, |new| replay_all(&sampled, new, digest));
    sample.into_iter().zip(sizes).filter_map(|(index, size)| Some((index, size?))).collect()
}

/// The size of the digest of each of the `outputs` at `indexes`. Each transcript is opened once.
fn replay_all(outputs: &[&Charge<'_>], indexes: Vec<usize>, digest: Digest<'_>) -> Vec<(usize, u64)> {
    let mut by_file: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for index in indexes {
        by_file.entry(&outputs[index].conversation.log.path).or_default().push(index);
    }
    let replay = |(path, indexes): (&str, Vec<usize>)| {
        let mut positions: Vec<u64> = indexes.iter().map(|index| outputs[*index].output.position).collect();
        positions.sort_unstable();
        positions.dedup();
        let mut wanted: HashMap<u64, usize> =
            indexes.iter().map(|index| (outputs[*index].output.id, *index)).collect();
        let transcript =
            Transcript { client: outputs[indexes[0]].conversation.log.client, path: path.into() };
        let mut sizes = Vec::new();
        // A transcript that went away just now only makes the sample smaller.
        let _ = transcript.revisit(&positions, |event| {
            if let EventKind::Result(outcome) = event.kind
                && let Some(index) = wanted.remove(&hash(outcome.call_id))
            {
                sizes.push((index, digest(&outcome.text.get(), outcome.failed) as u64));
            }
        });
        sizes
    };
    by_file.into_par_iter().flat_map_iter(replay).collect()
}
