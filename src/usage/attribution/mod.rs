//! What caused the spend: every token of every request has one owner, so the rows sum to the total.

mod context;
pub mod misses;
mod walk;

use std::collections::BTreeMap;

use serde::Serialize;

use self::context::{Carried, Share};
use self::misses::Miss;
pub use self::walk::trace;
use super::history::{Output, Speaker};
use super::spend::{Conversation, Counts, Group, Totals, sort_by_cost};
use super::window::Window;

/// The mean over large tool results in real Claude Code sessions.
pub const USUAL_BYTES_PER_TOKEN: f64 = 2.84;

/// An owner of spend other than a tool.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Source {
    Base,
    Prompts,
    Injected,
    Journal,
    Replies,
    Output,
    SideRequests,
    Fees,
    Unexplained,
}

/// In the order of [`Source`].
const SOURCE_NAMES: [&str; 9] = [
    "base prompt",
    "prompts",
    "hooks and reminders",
    "cctx journal",
    "earlier replies",
    "output",
    "side requests",
    "web searches",
    "unexplained",
];

/// The attribution of one conversation.
pub struct Trace<'c> {
    pub conversation: &'c Conversation<'c>,
    pub charges: Vec<Charge<'c>>,
    pub misses: Vec<Miss>,
    /// The tokens that stood before its first message.
    pub opening_tokens: f64,
    /// What one more token among those would have cost over the whole conversation.
    pub prefix_rate: f64,
    /// Measurements from turns that added little but a large result.
    pub bytes_per_token: Vec<f64>,
    sources: [Share; SOURCE_NAMES.len()],
}

/// A tool's result and what carrying it cost.
pub struct Charge<'c> {
    pub conversation: &'c Conversation<'c>,
    pub output: &'c Output,
    pub carried: Carried,
    /// The turn that made the call, and its cost if it counts in the report.
    pub turn: u32,
    pub turn_usd: Option<f64>,
    /// How many resets of the context came before it.
    pub epoch: u32,
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub name: String,
    /// `None` for a row that is not a tool.
    pub calls: Option<u64>,
    /// Counted once for every request that carried them.
    pub tokens: u64,
    pub cost_usd: f64,
    #[serde(skip)]
    counts: Counts,
}

#[derive(Debug, Serialize)]
pub struct Costly {
    pub tool: String,
    /// The file, the URL or the scrubbed command.
    pub subject: String,
    pub session: String,
    pub project: String,
    pub time: String,
    pub bytes: u64,
    pub tokens: u64,
    pub carried_by_requests: u32,
    pub cost_usd: f64,
}

impl<'c> Trace<'c> {
    fn new(conversation: &'c Conversation<'c>) -> Self {
        Self {
            conversation,
            charges: Vec::new(),
            misses: Vec::new(),
            opening_tokens: 0.0,
            prefix_rate: 0.0,
            bytes_per_token: Vec::new(),
            sources: Default::default(),
        }
    }

    /// What carrying cctx's resume blocks cost.
    pub fn journal_usd(&self) -> f64 {
        self.sources[Source::Journal as usize].usd
    }
}

impl From<Speaker> for Source {
    fn from(speaker: Speaker) -> Self {
        match speaker {
            Speaker::User => Self::Prompts,
            Speaker::Model => Self::Replies,
            Speaker::Client => Self::Injected,
            Speaker::Journal => Self::Journal,
        }
    }
}

impl<'c> Charge<'c> {
    /// Whether the call was made in the window, and is no fork's copy of one.
    pub fn counts(&self) -> bool {
        self.turn_usd.is_some()
    }

    pub fn tool(&self) -> &'c str {
        Some(self.conversation.log.name(self.output.tool))
            .filter(|name| !name.is_empty())
            .unwrap_or("(unknown tool)")
    }

    /// What the call was about; a file of the project goes by its path in there.
    pub fn subject(&self) -> &'c str {
        let label = self.conversation.log.name(self.output.label);
        let project = Some(self.conversation.project).filter(|project| !project.is_empty());
        project.and_then(|project| label.strip_prefix(project)?.strip_prefix(['/', '\\'])).unwrap_or(label)
    }

    pub fn usd(&self) -> f64 {
        self.carried.share.usd
    }

    /// Its cost, and its tokens in all the requests that carried it.
    pub fn weight(&self) -> (f64, u64) {
        (self.usd(), self.carried.share.tokens().round() as u64)
    }
}

pub fn charges<'t, 'c>(traces: &'t [Trace<'c>]) -> impl Iterator<Item = &'t Charge<'c>> {
    traces.iter().flat_map(|trace| &trace.charges)
}

/// A row for each tool and each other source, the costliest first.
pub fn rows(traces: &[Trace<'_>], totals: &Totals) -> Vec<Row> {
    let mut tools: BTreeMap<&str, (u64, Share)> = BTreeMap::new();
    for charge in charges(traces) {
        let (calls, share) = tools.entry(charge.tool()).or_default();
        *calls += u64::from(charge.counts());
        *share += charge.carried.share;
    }
    let source = |at: usize| traces.iter().fold(Share::default(), |sum, trace| sum + trace.sources[at]);
    let sources = SOURCE_NAMES.iter().enumerate().map(|(at, name)| (*name, None, source(at)));
    let tools = tools.into_iter().map(|(name, (calls, share))| (name, Some(calls), share));
    // Rounding the running sums, not the rows, keeps each column's total exact.
    let mut running = Share::default();
    let row = |(name, calls, share): (&str, Option<u64>, Share)| {
        let before = running;
        running += share;
        let whole = |of: fn(&Share) -> f64| (of(&running).round() - of(&before).round()) as u64;
        let is_output = calls.is_none() && name == SOURCE_NAMES[Source::Output as usize];
        let counts = Counts {
            input: whole(|share| share.input),
            cache_read: whole(|share| share.cache_read),
            cache_write: whole(|share| share.cache_write),
            ..if is_output { totals.counts } else { Counts::default() }
        };
        Row { name: name.to_owned(), calls, tokens: counts.tokens(), cost_usd: share.usd.max(0.0), counts }
    };
    let mut rows: Vec<Row> = sources.chain(tools).map(row).collect();
    rows.retain(|row| row.tokens + row.counts.requests + row.calls.unwrap_or(0) > 0 || row.cost_usd > 0.0);
    sort_by_cost(&mut rows, |row| (row.cost_usd, row.tokens));
    rows
}

/// The rows as groups. Requests themselves are counted with their output.
pub fn groups(rows: &[Row], totals: &Totals) -> Vec<Group> {
    let group = |row: &Row| Group {
        key: row.name.clone(),
        counts: row.counts,
        cost_usd: totals.priced().map(|_| row.cost_usd),
    };
    rows.iter().map(group).collect()
}

pub fn costliest(traces: &[Trace<'_>], most: usize, window: &Window) -> Vec<Costly> {
    let mut top: Vec<&Charge<'_>> = Vec::new();
    for charge in charges(traces).filter(|charge| charge.carried.requests > 0) {
        if top.len() < most || top.last().is_some_and(|least| least.weight() < charge.weight()) {
            top.insert(top.partition_point(|other| other.weight() >= charge.weight()), charge);
            top.truncate(most);
        }
    }
    let costly = |charge: &Charge<'_>| Costly {
        tool: charge.tool().to_owned(),
        subject: charge.subject().to_owned(),
        session: charge.conversation.thread.session.clone(),
        project: charge.conversation.project.to_owned(),
        time: window.minute(charge.output.returned),
        bytes: charge.output.bytes,
        tokens: charge.carried.tokens.round() as u64,
        carried_by_requests: charge.carried.requests,
        cost_usd: charge.usd(),
    };
    top.into_iter().map(costly).collect()
}
