//! Follows one conversation, and splits the growth of its prompt among what was added, by size.

use super::context::{Carried, Context, Share};
use super::misses::Miss;
use super::{Charge, Source, Trace, USUAL_BYTES_PER_TOKEN};
use crate::transcript::Role;
use crate::usage::history::{Request, Step};
use crate::usage::spend::{Bill, Conversation};

/// Denser than real text, so that growth beyond it cannot come from the text that was recorded.
const LEAST_BYTES_PER_TOKEN: f64 = 1.8;
/// The markup around a message or a result weighs about this much text.
const FRAME_BYTES: f64 = 80.0;
/// Growth tells the size of a token only where large results make up nearly all of it.
const LEAST_BYTES_TO_FIT: f64 = 4000.0;
const LEAST_PART_TO_FIT: f64 = 0.85;

#[derive(Clone, Copy)]
enum Owner {
    /// The base prompt that the conversation opened with, as against one after a compaction.
    Opening,
    Source(Source),
    Charge(usize),
}

struct Walk<'c> {
    trace: Trace<'c>,
    context: Context<Owner>,
    /// What was added since the last turn, with its weight in bytes.
    added: Vec<(Owner, f64)>,
    /// The last turn, unless the context was reset since.
    previous: Option<&'c Request>,
    /// The last turn's bill, whatever came after it.
    issuer: Option<&'c Bill<'c>>,
    turns: u32,
    resets: u32,
    has_long_cache: bool,
}

pub fn trace<'c>(conversation: &'c Conversation<'c>) -> Trace<'c> {
    let mut walk = Walk {
        trace: Trace::new(conversation),
        context: Context::new(),
        added: Vec::new(),
        previous: None,
        issuer: None,
        turns: 0,
        resets: 0,
        has_long_cache: false,
    };
    let mut bills = conversation.bills.iter();
    for step in &conversation.thread.steps {
        match step {
            Step::Request(request) => walk.request(request, bills.next().and_then(Option::as_ref)),
            Step::Said(speaker, bytes) => walk.add(Owner::Source((*speaker).into()), *bytes),
            Step::Output(output) => {
                walk.add(Owner::Charge(walk.trace.charges.len()), output.bytes);
                let (turn, epoch, turn_usd) = (walk.turns, walk.resets, walk.issuer.map(|bill| bill.usd));
                walk.trace.charges.push(Charge {
                    conversation,
                    output,
                    carried: Carried::default(),
                    turn,
                    turn_usd,
                    epoch,
                });
            }
            Step::Reset => walk.reset(),
        }
    }
    walk.reset();
    walk.trace
}

impl<'c> Walk<'c> {
    fn add(&mut self, owner: Owner, bytes: u64) {
        self.added.push((owner, bytes as f64 + FRAME_BYTES));
    }

    fn request(&mut self, request: &'c Request, bill: Option<&'c Bill<'c>>) {
        let apart = match request.role {
            Role::Aside => Some(Source::SideRequests),
            Role::Sum { .. } => Some(Source::Unexplained),
            _ if request.context() == 0 => Some(Source::Unexplained),
            _ => None,
        };
        if let Some(bill) = bill {
            let rates = bill.rates.unwrap_or_default();
            self.trace.sources[Source::Output as usize].usd += request.tokens.output as f64 * rates.output;
            let fees =
                if matches!(request.role, Role::Sum { .. }) { Source::Unexplained } else { Source::Fees };
            self.trace.sources[fees as usize].usd += rates.fees;
        }
        match (apart, bill) {
            (Some(source), Some(bill)) => self.trace.sources[source as usize] += Share::of(bill),
            (Some(_), None) => {}
            (None, _) => self.turn(request, bill),
        }
    }

    fn turn(&mut self, request: &'c Request, bill: Option<&'c Bill<'c>>) {
        match self.previous.replace(request) {
            None => self.open(request.context() as f64),
            Some(previous) => {
                self.grow(request.context() as f64, previous);
                self.trace
                    .misses
                    .extend(bill.and_then(|bill| Miss::between(previous, bill, self.has_long_cache)));
            }
        }
        self.context.carry(bill);
        self.has_long_cache |= request.tokens.cache_write_1h > 0;
        self.issuer = bill;
        self.turns += 1;
    }

    /// Nothing tells the parts of a first prompt apart, so what was recorded takes its usual size.
    /// The client's instructions and summaries are part of the base.
    fn open(&mut self, tokens: f64) {
        self.added.retain(|(owner, _)| !matches!(owner, Owner::Source(Source::Injected)));
        let recorded = (self.added_bytes() / USUAL_BYTES_PER_TOKEN).min(tokens);
        self.context.push(
            if self.turns == 0 { Owner::Opening } else { Owner::Source(Source::Base) },
            tokens - recorded,
        );
        self.place_added(recorded);
    }

    fn grow(&mut self, tokens: f64, previous: &Request) {
        // Reasoning is carried too, and only the output count shows it.
        let is_reply = |owner: &Owner| matches!(owner, Owner::Source(Source::Replies));
        let replied: f64 =
            self.added.iter().filter(|(owner, _)| is_reply(owner)).map(|(_, bytes)| bytes).sum();
        let unseen = previous.tokens.output as f64 * USUAL_BYTES_PER_TOKEN - replied;
        if unseen > 0.0 {
            self.added.insert(0, (Owner::Source(Source::Replies), unseen));
        }
        let (bytes, growth) = (self.added_bytes(), tokens - self.context.tokens());
        if growth < 0.0 {
            let recorded = (bytes / USUAL_BYTES_PER_TOKEN).min(tokens);
            self.context.shrink_to(tokens - recorded);
            return self.place_added(recorded);
        }
        let results = self.added.iter().filter(|(owner, _)| matches!(owner, Owner::Charge(_)));
        let result_bytes: f64 = results.map(|(_, bytes)| bytes).sum();
        let explained = growth.min(bytes / LEAST_BYTES_PER_TOKEN);
        if result_bytes >= LEAST_BYTES_TO_FIT.max(bytes * LEAST_PART_TO_FIT) && growth > 0.0 {
            self.trace.bytes_per_token.push(bytes / growth);
        }
        self.place_added(explained);
        if growth > explained {
            self.context.push(Owner::Source(Source::Unexplained), growth - explained);
        }
    }

    fn added_bytes(&self) -> f64 {
        self.added.iter().map(|(_, bytes)| bytes).sum()
    }

    fn place_added(&mut self, tokens: f64) {
        let total = self.added_bytes();
        for (owner, bytes) in self.added.drain(..) {
            self.context.push(owner, tokens * bytes / total);
        }
    }

    fn reset(&mut self) {
        for (owner, carried) in self.context.drain() {
            let source = match owner {
                Owner::Charge(index) => {
                    self.trace.charges[index].carried = carried;
                    continue;
                }
                Owner::Opening => {
                    self.trace.opening_tokens = carried.tokens;
                    Source::Base
                }
                Owner::Source(source) => source,
            };
            self.trace.sources[source as usize] += carried.share;
            if source == Source::Base {
                self.trace.prefix_rate += carried.rate;
            }
        }
        self.added.clear();
        self.previous = None;
        self.resets += 1;
    }
}
