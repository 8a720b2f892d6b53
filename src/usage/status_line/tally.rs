//! A conversation's running sums. They are kept between calls, so that each reads only the transcript's new lines.

use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::clients::STATUS_LINE_CLIENT;
use crate::clock::Clock;
use crate::state::ledger::{self, Entry};
use crate::state::{self, State};
use crate::transcript::{Cursor, EventKind, Role, Transcript};
use crate::usage::Standing;
use crate::usage::attribution::USUAL_BYTES_PER_TOKEN;
use crate::usage::history::Request;
use crate::usage::prices::{Prices, Rates};
use crate::usage::savings;

/// The folder's name carries the format version. All in it can be worked out again.
const FOLDER: &str = "statusline/v1";
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
const SHORT_CACHE_SECONDS: i64 = 5 * 60;
const LONG_CACHE_SECONDS: i64 = 60 * 60;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    cursor: Cursor,
    /// The transcript's stamp when it was read, and the time of the last request that was counted.
    stamp: String,
    counted_until: i64,
    last_request: u64,
    pub context_tokens: Option<u64>,
    /// Seconds since the Unix epoch.
    pub cold_at: Option<i64>,
    has_long_cache: bool,
    /// The tokens that cctx adds to every request, and those that it has kept out of the present context.
    standing_tokens: f64,
    trimmed_tokens: f64,
    last_request_usd: f64,
    cost_usd: f64,
    net_usd: f64,
    has_unpriced: bool,
}

enum Step {
    Request { model: String, request: Request },
    Compaction,
}

impl Tally {
    pub fn update(
        state: &State,
        clock: Clock,
        session: &str,
        path: &Path,
        standing: fn() -> Standing,
    ) -> Self {
        let name = format!("{}.json", state::key(path));
        let kept = state.readable(Path::new(FOLDER).join(&name));
        let known = kept.iter().find_map(|file| state::read_json(file));
        let mut tally: Self = known.unwrap_or_default();
        let transcript = Transcript { client: STATUS_LINE_CLIENT, path: path.to_owned() };
        let stamp = transcript.stamp();
        if stamp == tally.stamp || !path.is_file() {
            return tally;
        }
        tally.stamp = stamp;
        let steps = tally.new_steps(&transcript);
        if !steps.is_empty() && tally.standing_tokens == 0.0 {
            tally.standing_tokens = standing().tokens();
        }
        tally.count(&steps, state, session);
        // Without its file the next call is slower, and as right.
        if let Ok(folder) = state.writable(FOLDER) {
            if kept.is_empty() {
                prune(&folder, clock.now().into());
            }
            let _ = state::cache_json(&folder.join(name), &tally);
        }
        tally
    }

    pub fn cost_usd(&self) -> Option<f64> {
        self.is_priced().then_some(self.cost_usd)
    }

    pub fn net_usd(&self) -> Option<f64> {
        self.is_priced().then_some(self.net_usd)
    }

    fn is_priced(&self) -> bool {
        self.last_request != 0 && !self.has_unpriced
    }

    fn new_steps(&mut self, transcript: &Transcript) -> Vec<Step> {
        let mut steps = Vec::new();
        // What could be read before a failure still counts.
        let _ = transcript.read(&mut self.cursor, |event| match event.kind {
            _ if event.origin.agent.is_some() || event.origin.time < self.counted_until => {}
            EventKind::Compaction => steps.push(Step::Compaction),
            EventKind::Request(stated) if matches!(stated.role, Role::Turn | Role::Iterated { .. }) => {
                let request = Request::stated(&stated, event.origin.time);
                steps.extend(
                    (request.context() > 0)
                        .then(|| Step::Request { model: stated.model.to_owned(), request }),
                );
            }
            _ => {}
        });
        steps
    }

    fn count(&mut self, steps: &[Step], state: &State, session: &str) {
        let mut times = steps.iter().filter_map(|step| match step {
            Step::Request { request, .. } => Some(request.time),
            Step::Compaction => None,
        });
        let since = times.next().map(|first| if self.counted_until > 0 { self.counted_until } else { first });
        let entries = since.map(|since| ledger::read_session(state, since, session)).unwrap_or_default();
        let prices = since.and_then(|_| Prices::load(None).ok());
        for step in steps {
            match step {
                Step::Compaction => (self.trimmed_tokens, self.context_tokens) = (0.0, None),
                Step::Request { model, request } => {
                    let rates = prices.as_ref().and_then(|prices| prices.tariff(model).rates(request));
                    self.has_unpriced |= rates.is_none();
                    self.count_request(request, rates.unwrap_or_default(), &entries);
                }
            }
        }
    }

    /// The low end of `cctx usage`: only output that the agent asked for whole counts as saved.
    fn count_request(&mut self, request: &Request, rates: Rates, entries: &[Entry]) {
        let usd = rates.cost(request);
        // The client writes a request again with each block of its reply.
        if std::mem::replace(&mut self.last_request, request.id) == request.id {
            self.cost_usd += (usd - self.last_request_usd).max(0.0);
            self.last_request_usd = self.last_request_usd.max(usd);
            return;
        }
        let new = entries.iter().filter(|entry| (self.counted_until + 1..=request.time).contains(&entry.at));
        let new_bytes: f64 = new.clone().map(|it| savings::surely_trimmed(it, STATUS_LINE_CLIENT)).sum();
        let new_tokens = new_bytes / USUAL_BYTES_PER_TOKEN;
        if new.clone().any(|entry| entry.follow_up) {
            self.net_usd -= self.last_request_usd;
        }
        let tokens = request.tokens;
        let fresh_rate = if tokens.cache_write() > 0 { rates.cache_write } else { rates.input };
        let was_read = |up_to: u64| if tokens.cache_read * 2 > up_to { rates.cache_read } else { fresh_rate };
        let carrying_rate = was_read(self.context_tokens.unwrap_or(0).min(request.context()));
        self.net_usd += self.trimmed_tokens * carrying_rate + new_tokens * fresh_rate;
        self.net_usd -= self.standing_tokens * was_read(0);
        self.trimmed_tokens += new_tokens;
        (self.cost_usd, self.last_request_usd) = (self.cost_usd + usd, usd);
        (self.counted_until, self.context_tokens) = (request.time, Some(request.context()));
        if tokens.cache_write() > 0 {
            self.has_long_cache = tokens.cache_write_1h > 0;
        }
        let lifetime = if self.has_long_cache { LONG_CACHE_SECONDS } else { SHORT_CACHE_SECONDS };
        self.cold_at =
            (tokens.cache_read + tokens.cache_write() > 0).then_some(request.time / 1000 + lifetime);
    }
}

fn prune(folder: &Path, now: SystemTime) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.metadata().and_then(|it| it.modified()).is_ok_and(|modified| modified + KEPT_FOR < now) {
            // Another process may have been first.
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tally_of_format_1_is_read() {
        let tally: Tally =
            serde_json::from_str(include_str!("../../../fixtures/stores/statusline-v1.json")).unwrap();
        assert_eq!((tally.context_tokens, tally.cost_usd()), (Some(54010), Some(0.12789)));
    }
}
