//! The answer of `pctx http`: a line for each request, then the bodies that are not like an earlier one.

use serde::Serialize;
use serde_json::{Map, Value};

use super::exchange::{Exchange, Similarity};
use crate::answer::{Answer, ERROR_STATUS, fit, to_json};
use crate::error::{Error, Result};
use crate::fetch::Failure;
use crate::text::budget::{self, Budget, clip_middle};
use crate::text::units;

/// With less than this, a digest says nothing.
const MIN_BODY_BYTES: usize = 400;
const MAX_URL_BYTES: usize = 160;
/// Kept free on the first line for saying what was cut.
const NOTICE_BYTES: usize = 130;

pub struct Report {
    pub(super) exchanges: Vec<Exchange>,
    /// The position of each exchange whose body is shown, and what there is to show.
    pub(super) bodies: Vec<(usize, Result<Box<dyn Answer>>)>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
struct ReportJson<'a> {
    total: usize,
    truncated: bool,
    requests: Vec<ExchangeJson<'a>>,
    /// The only body's fields stand where `pctx json` puts them.
    #[serde(flatten)]
    only_body: Map<String, Value>,
    /// By the number of their request.
    #[serde(skip_serializing_if = "Map::is_empty")]
    bodies: Map<String, Value>,
}

#[derive(Serialize)]
struct ExchangeJson<'a> {
    number: usize,
    url: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<u64>,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    media_type: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    spool: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    redirected_to: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a Failure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    same_body_as: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    same_shape_as: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    differences: Option<&'a [String]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    headers: Option<Value>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum MissingBody<'a> {
    Failed { error: &'a str },
    Cut { truncated: bool },
}

impl Exchange {
    fn is_ok(&self) -> bool {
        self.failure.is_none() && self.reply.as_ref().is_some_and(|reply| reply.status.as_u16() < 400)
    }

    fn handle(&self) -> Option<&str> {
        self.body.as_ref()?.source.reference.as_deref()
    }

    /// Status, time, size and type, then what was asked and what is notable.
    fn line(&self, label: &str, with_differences: bool) -> String {
        let time = units::duration(self.elapsed);
        let Some(reply) = &self.reply else {
            let cause = self.failure.as_ref().map_or("", |failure| &failure.message);
            return format!("FAILED {time} {label}: {cause}");
        };
        let reason = reply.status.canonical_reason().filter(|_| !reply.status.is_success());
        let (status, size) = (reply.status.as_u16().to_string(), units::bytes(reply.bytes));
        let words = [
            Some(&*status),
            reason,
            Some(&time),
            Some(&size),
            reply.media_type.as_deref(),
            Some(label),
            self.handle(),
        ];
        let mut line = words.into_iter().flatten().collect::<Vec<_>>().join(" ");
        line.extend(
            reply
                .redirected_to
                .as_ref()
                .map(|url| format!(", redirected to {}", clip_middle(url, MAX_URL_BYTES))),
        );
        line.extend(self.failure.as_ref().map(|failure| format!(", INCOMPLETE: {}", failure.message)));
        line.extend((reply.is_binary).then_some(", binary and not kept"));
        line.extend(self.similarity.as_ref().map(|similarity| match similarity {
            Similarity::SameBody(first) => format!(", same body as #{}", first + 1),
            Similarity::SameShape(first, differences) if with_differences && !differences.is_empty() => {
                format!(", same shape as #{} with {}", first + 1, differences.join(", "))
            }
            Similarity::SameShape(first, _) => format!(", same shape as #{}", first + 1),
        }));
        reply.headers.iter().fold(line, |line, (name, value)| format!("{line}\n  {name}: {value}"))
    }

    fn json(&self, number: usize) -> ExchangeJson<'_> {
        let reply = self.reply.as_ref();
        let (same_body_as, same_shape_as, differences) = match &self.similarity {
            Some(Similarity::SameBody(first)) => (Some(first + 1), None, None),
            Some(Similarity::SameShape(first, differences)) => {
                (None, Some(first + 1), Some(&differences[..]))
            }
            None => (None, None, None),
        };
        ExchangeJson {
            number,
            url: &self.url,
            status: reply.map(|reply| reply.status.as_u16()),
            ms: self.elapsed.as_millis() as u64,
            bytes: reply.map(|reply| reply.bytes),
            media_type: reply.and_then(|reply| reply.media_type.as_deref()),
            spool: self.handle(),
            redirected_to: reply.and_then(|reply| reply.redirected_to.as_deref()),
            error: self.failure.as_ref(),
            same_body_as,
            same_shape_as,
            differences,
            headers: reply
                .filter(|reply| !reply.headers.is_empty())
                .map(|reply| reply.headers.iter().cloned().collect()),
        }
    }
}

impl Report {
    pub fn raw_bytes(&self) -> u64 {
        self.exchanges.iter().filter_map(|exchange| Some(exchange.reply.as_ref()?.bytes)).sum()
    }

    /// The error that is all there is to say, if the only request got no reply.
    pub(super) fn sole_failure(&self) -> Option<Error> {
        let [Exchange { url, reply: None, failure: Some(failure), .. }] = &self.exchanges[..] else {
            return None;
        };
        Some(Error::caused_by(url, &Error::from(failure.clone())))
    }

    /// The `count` requests that matter most, in their order: failures, then the first of each kind.
    fn most_important(&self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.exchanges.len()).collect();
        order.sort_by_key(|index| {
            (self.exchanges[*index].similarity.is_some(), self.exchanges[*index].is_ok())
        });
        order.truncate(count);
        order.sort_unstable();
        order
    }

    /// The room for each of the first bodies; `size` is what one would take of a given room.
    fn shares(&self, room: Budget, size: impl Fn(&Result<Box<dyn Answer>>, Budget) -> usize) -> Vec<Budget> {
        if room.is_unlimited() {
            return vec![room; self.bodies.len()];
        }
        let wants: Vec<usize> = self.bodies.iter().map(|(_, body)| size(body, room)).collect();
        let least =
            |count: usize| wants[..count].iter().map(|want| *want.min(&MIN_BODY_BYTES)).sum::<usize>();
        let count = fit::count(wants.len(), room, least);
        let shares = budget::share(room, &wants[..count]).into_iter().zip(&wants);
        // Given only the size that it came to, an answer would hold back room for its notice and shrink.
        shares.map(|(share, want)| if share == *want { room } else { Budget::of(share) }).collect()
    }

    /// What the request lines may take: all that the bodies do not need, and half at least.
    fn room_for_lines(&self, budget: Budget) -> Budget {
        budget.minus((self.bodies.len() * 2 * MIN_BODY_BYTES).min(budget.bytes() / 2))
    }

    fn one(&self, exchange: &Exchange, budget: Budget) -> String {
        let line = exchange.line(&clip_middle(&exchange.url, MAX_URL_BYTES), true) + "\n";
        let Some(((_, answer), body)) = self.bodies.first().zip(exchange.body.as_ref()) else { return line };
        let whole = body_text(answer, Budget::UNLIMITED);
        if budget.holds(line.len() + whole.len()) {
            return line + &whole;
        }
        let text = body_text(answer, budget.minus(line.len() + NOTICE_BYTES / 2));
        let more = exchange
            .handle()
            .map_or("--budget 0".to_owned(), |handle| format!("pctx {} {handle}", body.kind.probe()));
        let notice = format!(" [{} of the body shown; more: {more}]\n", units::bytes(text.len() as u64));
        line.replacen('\n', &notice, 1) + &text
    }

    fn many(&self, budget: Budget) -> String {
        let all = self.exchanges.len();
        let heading = format!("{all} requests: {}", self.outcomes());
        let room = budget.minus(heading.len() + NOTICE_BYTES);
        let lines = |count: usize, with_differences: bool| -> String {
            let line = |index: usize| {
                let exchange = &self.exchanges[index];
                format!(
                    "#{} {}\n",
                    index + 1,
                    exchange.line(&clip_middle(&exchange.label, MAX_URL_BYTES), with_differences)
                )
            };
            self.most_important(count).into_iter().map(line).collect()
        };
        let for_lines = self.room_for_lines(room);
        let with_differences = for_lines.holds(lines(all, true).len());
        let count = fit::count(all, for_lines, |count| lines(count, with_differences).len());
        let mut text = lines(count, with_differences);
        let label = |index: usize| format!("body of #{}:\n", index + 1);
        let room = room.minus(text.len() + self.bodies.len().min(count) * label(all).len());
        let shares = self.shares(room, |body, room| body_text(body, room).len());
        let mut are_whole = true;
        for ((index, body), share) in self.bodies.iter().zip(&shares) {
            let shown = body_text(body, *share);
            are_whole &= shown == body_text(body, Budget::UNLIMITED);
            text += &(label(*index) + &shown);
        }
        let cuts = [
            (count < all).then(|| format!("{count} of {all} listed, failures first")),
            (shares.len() < self.bodies.len())
                .then(|| format!("{} of {} bodies shown", shares.len(), self.bodies.len())),
            (!are_whole).then(|| "bodies cut".to_owned()),
        ];
        let cuts = cuts.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let notice =
            if cuts.is_empty() { cuts } else { format!(" [{cuts}; pctx log --list names the spools]") };
        format!("{heading}{notice}\n{text}")
    }

    /// `38 x 200, 1 x 404, 1 failed`.
    fn outcomes(&self) -> String {
        let mut counts = std::collections::BTreeMap::new();
        for exchange in &self.exchanges {
            let status = exchange
                .reply
                .as_ref()
                .filter(|_| exchange.failure.is_none())
                .map(|reply| reply.status.as_u16());
            *counts.entry(status.map_or("failed".to_owned(), |status| format!("x {status}"))).or_insert(0) +=
                1;
        }
        counts.iter().map(|(outcome, count)| format!("{count} {outcome}")).collect::<Vec<_>>().join(", ")
    }
}

impl Answer for Report {
    fn text(&self, budget: Budget) -> String {
        match &self.exchanges[..] {
            [exchange] => self.one(exchange, budget),
            _ => self.many(budget),
        }
    }

    fn json(&self, budget: Budget) -> Value {
        let all = self.exchanges.len();
        let listing = |count: usize| ReportJson {
            total: all,
            truncated: count < all,
            requests: self
                .most_important(count)
                .into_iter()
                .map(|index| self.exchanges[index].json(index + 1))
                .collect(),
            only_body: Map::new(),
            bodies: Map::new(),
        };
        let size = |count: usize| budget::json_size(&to_json(&listing(count)));
        let count = fit::count(all, self.room_for_lines(budget), size).max(1);
        let room = budget
            .minus(size(count) + r#","bodies":{}"#.len() + self.bodies.len().min(count) * r#""200":,"#.len());
        let shares = self.shares(room, |body, room| budget::json_size(&body_json(body, room)));
        let mut report = listing(count);
        report.truncated |= shares.len() < self.bodies.len();
        for ((index, body), share) in self.bodies.iter().zip(shares) {
            let body = body_json(body, share);
            report.truncated |= body["truncated"] == true;
            match body {
                Value::Object(mut fields) if all == 1 => {
                    fields.retain(|name, _| !["total", "truncated", "requests"].contains(&name.as_str()));
                    report.only_body = fields;
                }
                body => drop(report.bodies.insert((index + 1).to_string(), body)),
            }
        }
        to_json(&report)
    }

    fn status(&self) -> u8 {
        let statuses = || {
            self.bodies.iter().map(|(_, body)| body.as_ref().map_or(ERROR_STATUS, |answer| answer.status()))
        };
        if self.exchanges.iter().any(|exchange| exchange.failure.is_some())
            || statuses().any(|status| status == ERROR_STATUS)
        {
            return ERROR_STATUS;
        }
        u8::from(!self.exchanges.iter().all(Exchange::is_ok) || statuses().min() == Some(1))
    }
}

fn body_text(body: &Result<Box<dyn Answer>>, budget: Budget) -> String {
    budget::fit_text(
        body.as_ref().map_or_else(|error| format!("error: {error}"), |answer| answer.text(budget)),
        budget,
    )
}

fn body_json(body: &Result<Box<dyn Answer>>, budget: Budget) -> Value {
    let value = body.as_ref().map_or_else(
        |error| to_json(&MissingBody::Failed { error: &error.message }),
        |answer| answer.json(budget),
    );
    if budget.holds(budget::json_size(&value)) {
        return value;
    }
    let fitted = budget::fit_json(value, budget).ok().and_then(|line| serde_json::from_str(&line).ok());
    fitted.unwrap_or_else(|| to_json(&MissingBody::Cut { truncated: true }))
}
