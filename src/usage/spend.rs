//! Sums of requests: the total, its groups, what has no price, and spend over time.

use foldhash::HashMap;
use jiff::civil::Date;
use serde::Serialize;

use super::history::{Log, Request, Thread};
use super::prices::{Prices, Rates, Tariff};
use super::window::Window;
use crate::transcript::{Speed, Tokens};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Grouping {
    Day,
    Month,
    Model,
    Session,
    Project,
    Branch,
    Client,
    Agent,
    Tool,
}

/// A thread with at least one request that counts in the window.
pub struct Conversation<'h> {
    pub log: &'h Log,
    pub thread: &'h Thread,
    /// The folder in which its session began.
    pub project: &'h str,
    /// One for each request of the thread; `None` for a copy, or one outside the window.
    pub bills: Vec<Option<Bill<'h>>>,
}

#[derive(Clone, Copy)]
pub struct Bill<'h> {
    pub request: &'h Request,
    /// `None` when it is unpriced.
    pub rates: Option<Rates>,
    pub usd: f64,
}

impl<'h> Conversation<'h> {
    pub fn bills(&self) -> impl Iterator<Item = &Bill<'h>> {
        self.bills.iter().flatten()
    }
}

pub fn conversations<'h>(logs: &'h [Log], prices: &Prices, window: &Window) -> Vec<Conversation<'h>> {
    let threads = || logs.iter().flat_map(|log| log.threads.iter().map(move |thread| (log, thread)));
    let mut projects: HashMap<&str, &str> = HashMap::default();
    for (_, thread) in threads().filter(|(_, thread)| thread.agent.is_none() && !thread.cwd.is_empty()) {
        projects.entry(&thread.session).or_insert(&thread.cwd);
    }
    let mut tariffs: HashMap<&str, Tariff<'_>> = HashMap::default();
    let counts = |request: &Request| !request.is_copy && window.holds(request.time);
    let active = threads().filter(|(_, thread)| thread.requests().any(counts));
    let conversation = |(log, thread): (&'h Log, &'h Thread)| {
        let mut bill = |request: &'h Request| {
            let model = log.name(request.model);
            let rates = tariffs.entry(model).or_insert_with(|| prices.tariff(model)).rates(request);
            Bill { request, rates, usd: rates.map_or(0.0, |rates| rates.cost(request)) }
        };
        let bills = thread.requests().map(|request| counts(request).then(|| bill(request))).collect();
        Conversation { log, thread, project: projects.get(&*thread.session).unwrap_or(&&*thread.cwd), bills }
    };
    active.map(conversation).collect()
}

/// Disjoint token buckets, but for `cache_write_1h` and `reasoning`, which are parts of others.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Counts {
    pub requests: u64,
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
    pub cache_write_1h: u64,
    pub reasoning: u64,
    pub unpriced_requests: u64,
    /// Requests whose final output count was never written.
    pub incomplete_requests: u64,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Totals {
    #[serde(flatten)]
    pub counts: Counts,
    /// Of the requests that have a price.
    pub cost_usd: f64,
}

#[derive(Debug, Clone, Serialize)]
pub struct Group {
    pub key: String,
    #[serde(flatten)]
    pub counts: Counts,
    /// `None` when none of it has a price.
    pub cost_usd: Option<f64>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Unpriced {
    pub model: String,
    #[serde(flatten)]
    pub counts: Counts,
}

impl Counts {
    pub fn tokens(&self) -> u64 {
        self.input + self.cache_read + self.cache_write + self.output
    }

    fn add(&mut self, requests: u64, tokens: &Tokens) {
        self.requests += requests;
        self.input += tokens.input;
        self.cache_read += tokens.cache_read;
        self.cache_write += tokens.cache_write();
        self.output += tokens.output;
        self.cache_write_1h += tokens.cache_write_1h;
        self.reasoning += tokens.reasoning;
    }
}

impl Totals {
    pub fn of(conversations: &[Conversation<'_>]) -> Self {
        let mut totals = Self::default();
        conversations.iter().flat_map(Conversation::bills).for_each(|bill| totals.add(bill));
        totals
    }

    pub fn add(&mut self, bill: &Bill<'_>) {
        let requests = bill.request.count();
        self.counts.add(requests, &bill.request.tokens);
        self.counts.unpriced_requests += if bill.rates.is_none() { requests } else { 0 };
        self.counts.incomplete_requests += u64::from(!bill.request.finished);
        self.cost_usd += bill.usd;
    }

    /// The cost, unless nothing here has a price.
    pub fn priced(&self) -> Option<f64> {
        (self.counts.requests == 0 || self.counts.unpriced_requests < self.counts.requests)
            .then_some(self.cost_usd)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'h> {
    Day(Date),
    Month(Date),
    Name(&'h str),
}

/// Days and months in order, anything else with the costliest first. Tools are grouped by attribution.
pub fn groups(conversations: &[Conversation<'_>], by: Grouping, window: &Window) -> Vec<Group> {
    let mut sums: HashMap<Key<'_>, Totals> = HashMap::default();
    for conversation in conversations {
        for bill in conversation.bills() {
            sums.entry(key(conversation, bill.request, by, window)).or_default().add(bill);
        }
    }
    let group = |(key, totals): (Key<'_>, Totals)| {
        let key = match key {
            Key::Day(day) => day.to_string(),
            Key::Month(day) => day.strftime("%Y-%m").to_string(),
            Key::Name("") => "(unknown)".to_owned(),
            Key::Name(name) => name.to_owned(),
        };
        Group { key, counts: totals.counts, cost_usd: totals.priced() }
    };
    let mut groups: Vec<Group> = sums.into_iter().map(group).collect();
    groups.sort_by(|a, b| a.key.cmp(&b.key));
    if !matches!(by, Grouping::Day | Grouping::Month) {
        sort_by_cost(&mut groups, |group| (group.cost_usd.unwrap_or(0.0), group.counts.tokens()));
    }
    groups
}

/// The costliest first, and among the unpriced the largest.
pub fn sort_by_cost<T>(items: &mut [T], weigh: impl Fn(&T) -> (f64, u64)) {
    items.sort_by(|a, b| {
        let (a, b) = (weigh(a), weigh(b));
        b.0.total_cmp(&a.0).then(b.1.cmp(&a.1))
    });
}

fn key<'h>(conversation: &Conversation<'h>, request: &Request, by: Grouping, window: &Window) -> Key<'h> {
    let Conversation { log, thread, project, .. } = conversation;
    match by {
        Grouping::Day => Key::Day(window.local(request.time).date()),
        Grouping::Month => Key::Month(window.local(request.time).date().first_of_month()),
        Grouping::Model | Grouping::Tool => Key::Name(log.name(request.model)),
        Grouping::Session => Key::Name(&thread.session),
        Grouping::Project => Key::Name(project),
        Grouping::Branch => Key::Name(log.name(request.branch)),
        Grouping::Client => Key::Name(log.client.name()),
        Grouping::Agent if thread.agent.is_none() => Key::Name("main"),
        Grouping::Agent if thread.agent_type.is_empty() => Key::Name("subagent"),
        Grouping::Agent => Key::Name(&thread.agent_type),
    }
}

pub fn unpriced(conversations: &[Conversation<'_>]) -> Vec<Unpriced> {
    let mut sums: HashMap<(&str, Speed), Totals> = HashMap::default();
    for conversation in conversations {
        for bill in conversation.bills().filter(|bill| bill.rates.is_none()) {
            sums.entry((conversation.log.name(bill.request.model), bill.request.speed))
                .or_default()
                .add(bill);
        }
    }
    let row = |((model, speed), totals): ((&str, Speed), Totals)| {
        let model = if model.is_empty() { "(unknown)" } else { model };
        let speed =
            if speed == Speed::Standard { String::new() } else { format!(" ({speed:?})").to_lowercase() };
        Unpriced { model: format!("{model}{speed}"), counts: totals.counts }
    };
    let mut rows: Vec<Unpriced> = sums.into_iter().map(row).collect();
    rows.sort_by(|a, b| b.counts.tokens().cmp(&a.counts.tokens()).then(a.model.cmp(&b.model)));
    rows
}
