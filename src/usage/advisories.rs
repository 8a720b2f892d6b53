//! Habits that cost money, each with its evidence and an amount. The amounts may overlap.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use foldhash::HashMap;
use serde::Serialize;

use super::attribution::misses::Cause;
use super::attribution::{Charge, Trace};
use super::compaction;
use super::history::{Class, Name};
use super::spend::sort_by_cost;
use crate::clients::Client;
use crate::text::{shell, units};

/// A second run follows every fix; from the third on it is a loop.
const USUAL_RUNS: u64 = 2;
/// About what a client's own system prompt and tools take.
const USUAL_OPENING_TOKENS: f64 = 20_000.0;
const HEAVY_OPENING_TOKENS: f64 = 25_000.0;
/// Near where clients with a 200k window compact by themselves.
const LONG_CONTEXT_TOKENS: u64 = 150_000;
/// Less than this, summed over the requests that carried it, is not worth a change of habit.
const LEAST_TOKENS: u64 = 1000;
/// Compiling takes a tokenizer, so only the projects that paid most for their instructions are tried.
const COMPILED_PROJECTS: usize = 8;
/// A file that compiling shortens by less is as good as compiled.
const LEAST_COMPILED_SHARE: f64 = 0.15;

/// The instruction files that a client loads in a folder today, each put through `cctx prompt --compile`.
pub type Compile<'c> = &'c (dyn Fn(Client, &Path) -> Vec<CompiledFile> + Sync);

#[derive(Debug, Clone)]
pub struct CompiledFile {
    pub path: String,
    pub tokens_before: usize,
    pub tokens_after: usize,
}

#[derive(Debug, Serialize)]
pub struct Advisory {
    pub kind: &'static str,
    pub evidence: String,
    pub advice: String,
    /// Counted once for every request that carried them.
    pub tokens: u64,
    pub cost_usd: f64,
}

/// The costliest first.
pub fn all(traces: &[Trace<'_>], compile: Compile<'_>) -> Vec<Advisory> {
    let finders = [repeated_reads, reruns, idle_gaps, heavy_instructions, long_conversations];
    let mut found: Vec<Advisory> = finders.iter().filter_map(|find| find(traces)).collect();
    found.extend(earlier_compaction(traces).into_iter().chain(uncompiled_instructions(traces, compile)));
    found.retain(|advisory| advisory.tokens >= LEAST_TOKENS);
    sort_by_cost(&mut found, |advisory| (advisory.cost_usd, advisory.tokens));
    found
}

/// Calls that asked again for what was still in the context.
#[derive(Default)]
struct Repeats {
    calls: u64,
    tokens: u64,
    usd: f64,
    /// The costliest subject of one context: its cost and tokens, its label and its count.
    worst: ((f64, u64), String, u64),
}

impl Repeats {
    /// The calls of `class` after the first `usual` with one question. An edit renews a file's reads.
    fn find(traces: &[Trace<'_>], class: Class, usual: u64) -> Self {
        let mut repeats = Self::default();
        for context in traces.iter().flat_map(|trace| trace.charges.chunk_by(|a, b| a.epoch == b.epoch)) {
            let mut edits: HashMap<Name, u32> = HashMap::default();
            let mut asked: HashMap<(u64, u32), (u64, (f64, u64))> = HashMap::default();
            for charge @ Charge { output, .. } in context {
                if output.class == Class::Edit {
                    *edits.entry(output.label).or_default() += 1;
                } else if output.class == class {
                    let version = edits.get(&output.label).copied().unwrap_or(0);
                    let (times, sum) = asked.entry((output.question, version)).or_default();
                    *times += 1;
                    if *times > usual && charge.counts() {
                        repeats.add(charge, *times, sum);
                    }
                }
            }
        }
        repeats
    }

    fn add(&mut self, charge: &Charge<'_>, times: u64, subject_sum: &mut (f64, u64)) {
        let (usd, tokens) = charge.weight();
        self.calls += 1;
        self.tokens += tokens;
        self.usd += usd;
        *subject_sum = (subject_sum.0 + usd, subject_sum.1 + tokens);
        if *subject_sum > self.worst.0 {
            self.worst = (*subject_sum, charge.subject().to_owned(), times);
        }
    }
}

fn repeated_reads(traces: &[Trace<'_>]) -> Option<Advisory> {
    let Repeats { calls, tokens, usd, worst: (_, path, times) } = Repeats::find(traces, Class::Read, 1);
    Some(Advisory {
        kind: "repeated_reads",
        evidence: format!(
            "{} of an unedited file already in context; worst: {path}, {times} times",
            units::count(calls, "read")
        ),
        advice: "read one symbol or range: cctx read PATH#symbol".to_owned(),
        tokens,
        cost_usd: usd,
    })
}

fn reruns(traces: &[Trace<'_>]) -> Option<Advisory> {
    let Repeats { calls, tokens, usd, worst: (_, command, times) } =
        Repeats::find(traces, Class::Shell, USUAL_RUNS);
    Some(Advisory {
        kind: "reruns",
        evidence: format!(
            "{} of commands that had run twice already; worst: `{command}`, {times} times",
            units::count(calls, "rerun")
        ),
        advice: "run it through pctx batch, and see only what changed with pctx log --since".to_owned(),
        tokens,
        cost_usd: usd,
    })
}

fn idle_gaps(traces: &[Trace<'_>]) -> Option<Advisory> {
    let gaps: Vec<_> =
        traces.iter().flat_map(|trace| &trace.misses).filter(|miss| miss.cause == Cause::Idle).collect();
    let worst = gaps.iter().max_by_key(|gap| gap.tokens)?;
    Some(Advisory {
        kind: "idle_gaps",
        evidence: format!(
            "{} outlasted the prompt cache; worst: {} tokens sent again after {}",
            units::count(gaps.len(), "pause"),
            units::amount(worst.tokens),
            units::duration(Duration::from_millis(worst.pause_ms.unsigned_abs())),
        ),
        advice: "compact before a break, or start a new conversation after one".to_owned(),
        tokens: gaps.iter().map(|gap| gap.tokens).sum(),
        cost_usd: gaps.iter().map(|gap| gap.usd).sum(),
    })
}

fn heavy_instructions(traces: &[Trace<'_>]) -> Option<Advisory> {
    let main = traces.iter().filter(|trace| trace.conversation.thread.agent.is_none());
    let mut main: Vec<&Trace<'_>> = main.filter(|trace| trace.opening_tokens > 0.0).collect();
    main.sort_by(|a, b| a.opening_tokens.total_cmp(&b.opening_tokens));
    // A resumed conversation opens with its past, so none is blamed for more than the median.
    let median = main.get(main.len().saturating_sub(1) / 2)?.opening_tokens;
    let excess = |trace: &Trace<'_>| (trace.opening_tokens.min(median) - USUAL_OPENING_TOKENS).max(0.0);
    (median >= HEAVY_OPENING_TOKENS).then(|| Advisory {
        kind: "heavy_instructions",
        evidence: format!(
            "conversations open with a median {} tokens of instructions and tools; about {} are usual",
            units::amount(median as u64),
            units::amount(USUAL_OPENING_TOKENS as u64),
        ),
        advice: "see what stands in every request with cctx prompt --audit, and drop unused MCP servers"
            .to_owned(),
        tokens: main
            .iter()
            .map(|trace| excess(trace) as u64 * trace.conversation.bills().count() as u64)
            .sum(),
        cost_usd: main.iter().map(|trace| excess(trace) * trace.prefix_rate).sum(),
    })
}

fn long_conversations(traces: &[Trace<'_>]) -> Option<Advisory> {
    let bills =
        traces.iter().flat_map(|trace| trace.conversation.bills().map(|bill| (bill, trace.conversation)));
    let long: Vec<_> = bills.filter(|(bill, _)| bill.request.context() > LONG_CONTEXT_TOKENS).collect();
    let (peak, conversation) = long.iter().max_by_key(|(bill, _)| bill.request.context())?;
    let excess = long
        .iter()
        .map(|(bill, _)| (bill.request.context() - LONG_CONTEXT_TOKENS, bill.rates.unwrap_or_default()));
    Some(Advisory {
        kind: "long_conversations",
        evidence: format!(
            "{} carried over {} tokens; worst: {} in session {}",
            units::count(long.len(), "request"),
            units::amount(LONG_CONTEXT_TOKENS),
            units::amount(peak.request.context()),
            conversation.thread.session,
        ),
        advice: "compact or start afresh between tasks".to_owned(),
        tokens: excess.clone().map(|(tokens, _)| tokens).sum(),
        cost_usd: excess.map(|(tokens, rates)| tokens as f64 * rates.cache_read).sum(),
    })
}

fn earlier_compaction(traces: &[Trace<'_>]) -> Vec<Advisory> {
    let advise = |client: Client| {
        let own: Vec<&Trace<'_>> =
            traces.iter().filter(|trace| trace.conversation.log.client == client).collect();
        let (earlier, transcripts) = (compaction::best(&own)?, client.profile().transcripts.as_ref()?);
        Some(Advisory {
            kind: "earlier_compaction",
            evidence: format!(
                "would be saved if {} compacted at {} tokens. That takes {}, and each loses detail",
                client.profile().title,
                units::amount(earlier.size),
                units::count(earlier.compactions, "more compaction"),
            ),
            advice: (transcripts.compact_at)(earlier.size),
            tokens: earlier.tokens,
            cost_usd: earlier.usd,
        })
    };
    Client::all().filter_map(advise).collect()
}

fn uncompiled_instructions(traces: &[Trace<'_>], compile: Compile<'_>) -> Option<Advisory> {
    // What a standing token cost in each project, and the requests that carried it.
    let mut carried: BTreeMap<(Client, &str), (f64, u64)> = BTreeMap::new();
    for trace in traces.iter().filter(|trace| trace.conversation.thread.agent.is_none()) {
        let sum = carried.entry((trace.conversation.log.client, trace.conversation.project)).or_default();
        *sum = (sum.0 + trace.prefix_rate, sum.1 + trace.conversation.bills().count() as u64);
    }
    let mut projects: Vec<_> =
        carried.into_iter().filter(|((_, folder), _)| Path::new(folder).is_dir()).collect();
    sort_by_cost(&mut projects, |(_, weight)| *weight);
    let mut files: BTreeMap<String, (CompiledFile, (f64, u64))> = BTreeMap::new();
    for ((client, folder), (rate, requests)) in projects.into_iter().take(COMPILED_PROJECTS) {
        for file in compile(client, Path::new(folder)) {
            let fewer = file.tokens_before.saturating_sub(file.tokens_after);
            if fewer as f64 > file.tokens_before as f64 * LEAST_COMPILED_SHARE {
                let (_, saved) = files.entry(file.path.clone()).or_insert((file, (0.0, 0)));
                *saved = (saved.0 + fewer as f64 * rate, saved.1 + fewer as u64 * requests);
            }
        }
    }
    let mut files: Vec<_> = files.into_values().collect();
    sort_by_cost(&mut files, |(_, saved)| *saved);
    let (largest, _) = files.first()?;
    Some(Advisory {
        kind: "uncompiled_instructions",
        evidence: format!(
            "would be saved by compiling {}; most: {}, {} to {} tokens",
            units::count(files.len(), "instruction file"),
            largest.path,
            units::amount(largest.tokens_before as u64),
            units::amount(largest.tokens_after as u64),
        ),
        advice: format!("cctx prompt --compile {}", shell::quote(&largest.path)),
        tokens: files.iter().map(|(_, saved)| saved.1).sum(),
        cost_usd: files.iter().map(|(_, saved)| saved.0).sum(),
    })
}
