//! What cctx saved, net of what it cost: an estimate, given as a range that may be negative.
//!
//! net = sum of (min(raw, cap) - shown) / bytes per token x carrying rate - standing - recovery
//!
//! The low end credits only what is certain to have been shown otherwise; the high end takes every
//! baseline at face value. Avoided turns count as zero in both.

pub mod folds;
mod kept;
mod matching;
mod range;
pub mod replay;

use std::path::Path;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use self::matching::Answered;
pub use self::range::Range;
use super::attribution::{Charge, Trace, USUAL_BYTES_PER_TOKEN, charges};
use super::history::Class;
use super::spend::Totals;
use super::window::HOUR_MS;
use crate::clients::Client;
use crate::lean;
use crate::state::ledger::Entry;

/// A project counts as having cctx installed for this long before the window, if it answered there.
pub const INSTALLED_FOR_MS: i64 = 30 * 24 * HOUR_MS;
/// With fewer measurements, those of real sessions stand in: their 10th and 90th percentiles.
const LEAST_MEASUREMENTS: usize = 10;
const USUAL_SPREAD: (f64, f64) = (2.5, 3.2);
/// Instructions and schemas are English, which is lighter than code.
const PROSE_BYTES_PER_TOKEN: f64 = 4.0;
/// Ledger entries whose raw size is that of output that the agent had asked for whole.
const MEASURED_TOOLS: [&str; 3] = ["batch", matching::HOOK, lean::LEDGER_NAME];

/// The size of what cctx adds to every request.
#[derive(Debug, Clone, Copy)]
pub struct Standing {
    pub instruction_bytes: usize,
    /// Some clients load tool schemas only on demand.
    pub schema_bytes: usize,
}

/// Dollars saved; a cost is negative.
#[derive(Debug, Default, Serialize)]
pub struct Savings {
    pub net_usd: Range,
    pub first_payload_usd: Range,
    pub cache_rereads_usd: Range,
    pub standing_usd: Range,
    pub recovery_usd: Range,
    pub avoided_turns_usd: f64,
    pub break_even: BreakEven,
    pub bytes_per_token: TokenSize,
    /// Ledger entries in the window, and those of them that a transcript shows the agent received.
    pub answers: u64,
    pub matched_answers: u64,
    pub follow_ups: u64,
    pub raw_bytes: u64,
    pub shown_bytes: u64,
    /// Calls of cctx, and of the client's own shell, read, search and fetch tools.
    pub cctx_calls: u64,
    pub native_calls: u64,
    /// The part of code tool answers that came from a ready index.
    pub warm_hit_rate: Option<f64>,
    pub could_save: Option<replay::CouldSave>,
    /// The part of the net that `install --lean` made by folding reads.
    pub lean: Option<LeanNet>,
    /// What it would have made of the reads that came whole.
    pub lean_could_save: Option<folds::CouldFold>,
}

#[derive(Debug, Serialize)]
pub struct LeanNet {
    pub folds: u64,
    pub trimmed_bytes: u64,
    /// Reads of lines that a fold had left out.
    pub follow_ups: u64,
    pub net_usd: Range,
}

/// What one turn more or less is worth.
#[derive(Debug, Default, Serialize)]
pub struct BreakEven {
    pub request_usd: f64,
    /// The tokens of tool output that cost as much to carry as one request.
    pub trimmed_tokens_per_request: Option<u64>,
    /// The extra turns that would cancel the net; a negative number of them must be avoided.
    pub turns: Option<Range>,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct TokenSize {
    pub low: f64,
    pub median: f64,
    pub high: f64,
    pub measurements: usize,
}

impl Savings {
    /// `ledger` is in order of time and reaches back before the window, which `in_window` tells.
    pub fn estimate(
        traces: &[Trace<'_>],
        totals: &Totals,
        ledger: &[Entry],
        in_window: impl Fn(i64) -> bool,
        standing: Standing,
    ) -> Self {
        let entries: Vec<&Entry> = ledger.iter().filter(|entry| in_window(entry.at)).collect();
        let mut savings = Self { bytes_per_token: TokenSize::fit(traces), ..Self::default() };
        savings.count(&entries, traces);
        let answers = matching::answers(&entries, traces);
        savings.credit_all(&answers);
        savings.lean = LeanNet::of(&answers, savings.bytes_per_token);
        savings.standing_usd += standing.cost(installed(traces, ledger).map(|trace| trace.prefix_rate).sum());
        savings.standing_usd += Range::exactly(-traces.iter().map(Trace::journal_usd).sum::<f64>());
        savings.net_usd = savings.first_payload_usd
            + savings.cache_rereads_usd
            + savings.standing_usd
            + savings.recovery_usd;
        savings.break_even = BreakEven::new(traces, totals, savings.net_usd);
        savings
    }

    fn count(&mut self, entries: &[&Entry], traces: &[Trace<'_>]) {
        for entry in entries {
            self.answers += 1;
            self.follow_ups += u64::from(entry.follow_up);
            self.raw_bytes = self.raw_bytes.saturating_add(entry.raw);
            self.shown_bytes = self.shown_bytes.saturating_add(entry.shown);
        }
        let warmth: Vec<bool> = entries.iter().filter_map(|entry| entry.warm).collect();
        let warm = warmth.iter().filter(|warm| **warm).count();
        self.warm_hit_rate = (!warmth.is_empty()).then(|| warm as f64 / warmth.len() as f64);
        for class in charges(traces).filter(|charge| charge.counts()).map(|charge| charge.output.class) {
            self.cctx_calls += u64::from(class.is_own());
            self.native_calls +=
                u64::from(matches!(class, Class::Shell | Class::Read | Class::Search | Class::Fetch));
        }
    }

    fn credit_all(&mut self, answers: &[Answered<'_, '_>]) {
        let mut recovery_turns = HashSet::default();
        for answered @ Answered { charge, entries } in answers {
            self.credit(answered);
            let turn = (std::ptr::from_ref(charge.conversation), charge.turn);
            if entries.iter().any(|entry| entry.follow_up) && recovery_turns.insert(turn) {
                self.recovery_usd += Range::exactly(-charge.turn_usd.unwrap_or(0.0));
            }
        }
    }

    fn credit(&mut self, Answered { charge, entries }: &Answered<'_, '_>) {
        self.matched_answers += entries.len() as u64;
        let sum = |of: &dyn Fn(&Entry) -> u64| entries.iter().map(|entry| of(entry) as f64).sum::<f64>();
        let refetched = sum(&|entry| if entry.follow_up { entry.shown } else { 0 });
        let shown = sum(&|entry| entry.shown) - refetched;
        // An answer that went into a file or a pipe replaced nothing in the context.
        if (charge.output.bytes as f64) < (shown + refetched) / 2.0 {
            return;
        }
        let is_fold = entries.iter().any(|entry| entry.tool == lean::LEDGER_NAME);
        let cap = if is_fold { Cap::NONE } else { Cap::of(charge.conversation.log.client) };
        let raw = |entry: &Entry| if entry.follow_up { 0 } else { entry.raw };
        let certain = |entry: &Entry| {
            if MEASURED_TOOLS.contains(&&*entry.tool) { raw(entry) } else { raw(entry).min(entry.shown) }
        };
        let (least, most) = (cap.least_shown(sum(&certain)), sum(&raw).min(cap.limit));
        let tokens = self.bytes_per_token.tokens(Range { low: least - shown, high: most - shown });
        let Charge { carried, .. } = charge;
        self.first_payload_usd += tokens.times(carried.first_rate);
        self.cache_rereads_usd += tokens.times(carried.rate - carried.first_rate);
        self.recovery_usd += self.bytes_per_token.tokens(Range::exactly(-refetched)).times(carried.rate);
    }
}

impl LeanNet {
    fn of(answers: &[Answered<'_, '_>], bytes_per_token: TokenSize) -> Option<Self> {
        let mut folds = Vec::new();
        for Answered { charge, entries } in answers {
            let entries: Vec<&Entry> =
                entries.iter().copied().filter(|it| it.tool == lean::LEDGER_NAME).collect();
            folds.extend((!entries.is_empty()).then_some(Answered { charge, entries }));
        }
        let mut part = Savings { bytes_per_token, ..Savings::default() };
        part.credit_all(&folds);
        let (follow_ups, folded): (Vec<&Entry>, Vec<&Entry>) = folds
            .iter()
            .flat_map(|answered| answered.entries.iter().copied())
            .partition(|entry| entry.follow_up);
        (!folds.is_empty()).then(|| Self {
            folds: folded.len() as u64,
            trimmed_bytes: folded.iter().map(|entry| entry.raw.saturating_sub(entry.shown)).sum(),
            follow_ups: follow_ups.len() as u64,
            net_usd: part.first_payload_usd + part.cache_rereads_usd + part.recovery_usd,
        })
    }
}

/// The bytes that an answer surely kept out of the context. Those of a follow-up were added to it.
pub fn surely_trimmed(entry: &Entry, client: Client) -> f64 {
    let (raw, shown) = (entry.raw as f64, entry.shown as f64);
    match entry.tool.as_str() {
        _ if entry.follow_up => -shown,
        lean::LEDGER_NAME => raw - shown,
        tool if MEASURED_TOOLS.contains(&tool) => Cap::of(client).least_shown(raw) - shown,
        _ => (raw - shown).min(0.0),
    }
}

/// Conversations that carried cctx's instructions: they used it, or ran where it had already answered.
fn installed<'t, 'c>(traces: &'t [Trace<'c>], ledger: &'t [Entry]) -> impl Iterator<Item = &'t Trace<'c>> {
    let mut first_use: HashMap<&Path, i64> = HashMap::default();
    for entry in ledger {
        first_use.entry(Path::new(&entry.root)).or_insert(entry.at);
    }
    traces.iter().filter(move |trace| {
        let ended = trace.conversation.bills().map(|bill| bill.request.time).max();
        let mut roots = Path::new(trace.conversation.project).ancestors();
        trace.charges.iter().any(|charge| charge.output.class.is_own())
            || roots.any(|root| first_use.get(root).is_some_and(|first| Some(*first) <= ended))
    })
}

/// How a client cuts shell output by itself, in bytes.
struct Cap {
    limit: f64,
    /// What it shows of output past the limit.
    preview: f64,
}

impl Cap {
    /// Also for a fold, whose raw size is already what the client would have shown.
    const NONE: Self = Self { limit: f64::INFINITY, preview: 0.0 };

    fn of(client: Client) -> Self {
        match client.profile().shell_cap {
            Some(cap) => Self { limit: cap.limit_bytes as f64, preview: cap.preview_bytes as f64 },
            None => Self::NONE,
        }
    }

    fn least_shown(&self, raw: f64) -> f64 {
        if raw > self.limit { self.preview } else { raw }
    }
}

impl Standing {
    pub(super) fn tokens(self) -> f64 {
        (self.instruction_bytes + self.schema_bytes) as f64 / PROSE_BYTES_PER_TOKEN
    }

    /// At `rate` dollars for a token that stands in every request.
    fn cost(self, rate: f64) -> Range {
        let cost = |bytes: usize| -(bytes as f64) / PROSE_BYTES_PER_TOKEN * rate;
        Range { low: cost(self.instruction_bytes + self.schema_bytes), high: cost(self.instruction_bytes) }
    }
}

impl BreakEven {
    fn new(traces: &[Trace<'_>], totals: &Totals, net: Range) -> Self {
        let priced = totals.counts.requests - totals.counts.unpriced_requests;
        let request_usd = totals.cost_usd / priced.max(1) as f64;
        let priced_results = charges(traces).filter(|charge| charge.usd() > 0.0);
        let (tokens, usd) = priced_results
            .fold((0.0, 0.0), |sum, charge| (sum.0 + charge.carried.tokens, sum.1 + charge.usd()));
        Self {
            request_usd,
            trimmed_tokens_per_request: (usd > 0.0).then(|| (request_usd * tokens / usd).round() as u64),
            turns: (request_usd > 0.0).then(|| net.times(1.0 / request_usd)),
        }
    }
}

impl TokenSize {
    fn fit(traces: &[Trace<'_>]) -> Self {
        let mut sizes: Vec<f64> = traces.iter().flat_map(|trace| &trace.bytes_per_token).copied().collect();
        let measurements = sizes.len();
        if measurements < LEAST_MEASUREMENTS {
            return Self {
                low: USUAL_SPREAD.0,
                median: USUAL_BYTES_PER_TOKEN,
                high: USUAL_SPREAD.1,
                measurements: 0,
            };
        }
        sizes.sort_unstable_by(f64::total_cmp);
        let [low, median, high] = [1, 5, 9].map(|tenths| sizes[measurements * tenths / 10]);
        Self { low, median, high, measurements }
    }

    /// The fewest and the most tokens that `bytes` may be, either of which may be negative.
    fn tokens(&self, bytes: Range) -> Range {
        Range {
            low: (bytes.low / self.low).min(bytes.low / self.high),
            high: (bytes.high / self.low).max(bytes.high / self.high),
        }
    }
}
