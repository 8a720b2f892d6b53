//! A prompt as a row of items, each charged for every request that carries it.
//!
//! In a request the first tokens are read from the cache, the next are written to it and the rest are
//! plain input. Nearly every item is read, so reads accrue once for the whole row, and only the items
//! past the cached part are visited.

use std::ops::{Add, AddAssign, Mul, Sub};

use crate::usage::spend::Bill;

/// Prompt tokens by bucket, and their cost.
#[derive(Debug, Clone, Copy, Default)]
pub struct Share {
    pub input: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    pub usd: f64,
}

/// What an item came to over its life.
#[derive(Debug, Clone, Copy, Default)]
pub struct Carried {
    /// Its size when it entered.
    pub tokens: f64,
    pub share: Share,
    /// The requests that carried it.
    pub requests: u32,
    /// What one more token in it would have cost: in the first of them, and in all.
    pub first_rate: f64,
    pub rate: f64,
}

struct Item<Owner> {
    owner: Owner,
    start: f64,
    /// The part of its tokens that is still in the prompt.
    kept: f64,
    /// Per token and since the last settling: what it paid beyond the row's reads.
    beyond_reads: Share,
    requests_before: u32,
    carried: Carried,
}

pub struct Context<Owner> {
    items: Vec<Item<Owner>>,
    tokens: f64,
    /// The items from here on have not been in a request yet.
    first_new: usize,
    /// What a token would have paid since the last settling, had it always been read from the cache.
    reads: Share,
    requests: u32,
}

impl<Owner> Context<Owner> {
    pub fn new() -> Self {
        Self { items: Vec::new(), tokens: 0.0, first_new: 0, reads: Share::default(), requests: 0 }
    }

    pub fn tokens(&self) -> f64 {
        self.tokens
    }

    pub fn push(&mut self, owner: Owner, tokens: f64) {
        let (start, beyond_reads) = (self.tokens, self.reads * -1.0);
        let carried = Carried { tokens, ..Carried::default() };
        self.items.push(Item {
            owner,
            start,
            kept: 1.0,
            beyond_reads,
            requests_before: self.requests,
            carried,
        });
        self.tokens += tokens;
    }

    /// Scales every item so that they come to `tokens`, when the client dropped something unseen.
    pub fn shrink_to(&mut self, tokens: f64) {
        self.settle();
        let factor = tokens / self.tokens;
        for item in &mut self.items {
            item.start *= factor;
            item.kept *= factor;
        }
        self.tokens = tokens;
    }

    /// Carries the items through a request, which costs nothing unless it counts in the report.
    pub fn carry(&mut self, bill: Option<&Bill<'_>>) {
        let first_new = std::mem::replace(&mut self.first_new, self.items.len());
        let Some(bill) = bill.filter(|_| self.tokens > 0.0) else { return };
        let (tokens, rates) = (bill.request.tokens, bill.rates.unwrap_or_default());
        // A request that sampled several times paid for its context more than once.
        let times = tokens.prompt() as f64 / self.tokens;
        let read = Share { cache_read: times, usd: rates.cache_read * times, ..Share::default() };
        let written = Share { cache_write: times, usd: rates.cache_write * times, ..Share::default() };
        let plain = Share { input: times, usd: rates.input * times, ..Share::default() };
        let read_end = tokens.cache_read as f64 / times;
        let written_end = read_end + tokens.cache_write() as f64 / times;
        self.reads += read;
        self.requests += 1;
        for (index, item) in self.items.iter_mut().enumerate().rev() {
            let (read_part, cached_part) = (item.part_before(read_end), item.part_before(written_end));
            if read_part >= 1.0 && index < first_new {
                break;
            }
            let paid = read * read_part + written * (cached_part - read_part) + plain * (1.0 - cached_part);
            item.beyond_reads += paid - read;
            if index >= first_new {
                item.carried.first_rate = paid.usd;
            }
        }
    }

    /// Ends every item.
    pub fn drain(&mut self) -> impl Iterator<Item = (Owner, Carried)> {
        self.settle();
        let Self { items, requests, .. } = std::mem::replace(self, Self::new());
        items.into_iter().map(move |item| {
            (item.owner, Carried { requests: requests - item.requests_before, ..item.carried })
        })
    }

    fn settle(&mut self) {
        let reads = std::mem::take(&mut self.reads);
        for item in &mut self.items {
            let per_token = (reads + std::mem::take(&mut item.beyond_reads)) * item.kept;
            item.carried.share += per_token * item.carried.tokens;
            item.carried.rate += per_token.usd;
        }
    }
}

impl<Owner> Item<Owner> {
    /// How much of it, from 0 to 1, lies before the token at `position`.
    fn part_before(&self, position: f64) -> f64 {
        ((position - self.start) / (self.carried.tokens * self.kept).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
    }
}

impl Share {
    /// The whole prompt of a request.
    pub fn of(bill: &Bill<'_>) -> Self {
        let (tokens, rates) = (bill.request.tokens, bill.rates.unwrap_or_default());
        let [input, cache_read, cache_write] =
            [tokens.input, tokens.cache_read, tokens.cache_write()].map(|n| n as f64);
        let usd = input * rates.input + cache_read * rates.cache_read + cache_write * rates.cache_write;
        Self { input, cache_read, cache_write, usd }
    }

    pub fn tokens(&self) -> f64 {
        self.input + self.cache_read + self.cache_write
    }
}

impl Add for Share {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input: self.input + other.input,
            cache_read: self.cache_read + other.cache_read,
            cache_write: self.cache_write + other.cache_write,
            usd: self.usd + other.usd,
        }
    }
}

impl AddAssign for Share {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Share {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f64> for Share {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self {
            input: self.input * factor,
            cache_read: self.cache_read * factor,
            cache_write: self.cache_write * factor,
            usd: self.usd * factor,
        }
    }
}
