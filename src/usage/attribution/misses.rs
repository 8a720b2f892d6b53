//! Requests that paid again for a prefix that the one before had cached, and why.

use serde::Serialize;

use crate::usage::history::Request;
use crate::usage::spend::{Bill, sort_by_cost};
use crate::usage::window::HOUR_MS;

const SHORT_CACHE_MS: i64 = 5 * 60_000;
/// Caches work in blocks, so a little is always lost: a miss loses this much, and this part of the prefix.
const LEAST_TOKENS: u64 = 2048;
const LEAST_PART: f64 = 0.2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The pause outlasted the cache.
    Idle,
    /// Another model or speed, which has a cache of its own.
    ModelSwitch,
    /// The prompt shrank: the client dropped or rewrote earlier turns.
    ContextEdited,
    /// Tools, settings or instructions changed, or the provider lost the entry.
    PrefixChanged,
}

#[derive(Debug, Clone, Copy)]
pub struct Miss {
    pub cause: Cause,
    pub pause_ms: i64,
    pub tokens: u64,
    /// What those tokens cost beyond reading them.
    pub usd: f64,
}

#[derive(Debug, Serialize)]
pub struct Misses {
    pub cause: Cause,
    pub requests: u64,
    pub tokens: u64,
    pub cost_usd: f64,
}

impl Miss {
    pub fn between(previous: &Request, bill: &Bill<'_>, has_long_cache: bool) -> Option<Self> {
        let (request, rates) = (bill.request, bill.rates.unwrap_or_default());
        let prefix = previous.context().min(request.context());
        let tokens = prefix.saturating_sub(request.tokens.cache_read);
        let was_cached = previous.tokens.cache_read + previous.tokens.cache_write() > 0;
        if !was_cached || tokens < LEAST_TOKENS || (tokens as f64) < prefix as f64 * LEAST_PART {
            return None;
        }
        let pause_ms = request.time - previous.time;
        let cause = if (request.model, request.speed) != (previous.model, previous.speed) {
            Cause::ModelSwitch
        } else if pause_ms > if has_long_cache { HOUR_MS } else { SHORT_CACHE_MS } {
            Cause::Idle
        } else if request.context() < previous.context() {
            Cause::ContextEdited
        } else {
            Cause::PrefixChanged
        };
        let written = tokens.min(request.tokens.cache_write());
        let paid = written as f64 * rates.cache_write + (tokens - written) as f64 * rates.input;
        Some(Self { cause, pause_ms, tokens, usd: paid - tokens as f64 * rates.cache_read })
    }
}

pub fn by_cause<'m>(misses: impl Iterator<Item = &'m Miss>) -> Vec<Misses> {
    let mut sums: Vec<Misses> = Vec::new();
    for miss in misses {
        let at = sums.iter().position(|sum| sum.cause == miss.cause).unwrap_or_else(|| {
            sums.push(Misses { cause: miss.cause, requests: 0, tokens: 0, cost_usd: 0.0 });
            sums.len() - 1
        });
        sums[at].requests += 1;
        sums[at].tokens += miss.tokens;
        sums[at].cost_usd += miss.usd;
    }
    sort_by_cost(&mut sums, |sum| (sum.cost_usd, sum.tokens));
    sums
}
