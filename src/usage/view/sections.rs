//! The words and tables of the report, whatever shows them.

use std::time::Duration;

use super::numbers::{grouped, percent, usd};
use super::table::Column::{Extra, Number, Text};
use super::table::{Section, Table};
use crate::text::units::{self, amount, count};
use crate::usage::attribution::misses::Cause;
use crate::usage::savings::Range;
use crate::usage::{Group, Grouping, Report, Row, Unpriced};

/// Items of each list on the first screen.
const FIRST_SOURCES: usize = 5;
const FIRST_PAIRS: usize = 5;
const FIRST_UNPRICED: usize = 2;

impl Report {
    /// Whether any request has a price. Without one, amounts are shown in tokens.
    pub(super) fn is_priced(&self) -> bool {
        self.totals.priced().is_some()
    }

    fn money(&self, amount: f64) -> String {
        if self.is_priced() { usd(amount) } else { "unpriced".to_owned() }
    }

    pub(super) fn range(&self, Range { low, high }: Range) -> String {
        let (low, high) = (self.money(low), self.money(high));
        if low == high { low } else { format!("{low} to {high}") }
    }

    /// The part of the spend, or without prices of the tokens.
    pub(super) fn part(&self, cost: f64, tokens: u64) -> f64 {
        let whole = if self.totals.cost_usd > 0.0 {
            (cost, self.totals.cost_usd)
        } else {
            (tokens as f64, self.totals.counts.tokens() as f64)
        };
        whole.0 / whole.1.max(f64::MIN_POSITIVE)
    }

    pub(super) fn title(&self) -> String {
        format!("Usage, {} ({})", self.window.label, self.window.timezone)
    }

    /// What there is to say when the window holds no request.
    pub(super) fn absence(&self) -> Option<Vec<String>> {
        let coverage = &self.coverage;
        let mut lines = match &coverage.latest_request {
            _ if self.totals.counts.requests > 0 => return None,
            Some(time) => {
                vec![format!("No requests in this window. The latest was at {time}; --all shows everything.")]
            }
            None => {
                let found = if coverage.transcripts.is_empty() {
                    "No transcripts"
                } else {
                    "No requests in the transcripts"
                };
                let places = coverage.looked_in.iter().map(|place| format!("  {place}"));
                [format!("{found} found. Looked in:")].into_iter().chain(places).collect()
            }
        };
        lines.extend(self.skipped_note());
        lines.extend((self.savings.answers > 0).then(|| self.answers_note()));
        Some(lines)
    }

    /// Labelled lines: spent, tokens, saved and could save.
    pub(super) fn headlines(&self) -> Vec<(&'static str, String)> {
        let counts = &self.totals.counts;
        let requests =
            format!("{} request{}", grouped(counts.requests), if counts.requests == 1 { "" } else { "s" });
        let mut spent = match self.totals.priced() {
            Some(cost) => format!("{} at list price, for {requests}", usd(cost)),
            None => format!("unpriced, for {requests}"),
        };
        // An interrupted reply now and then is normal, and changes little.
        if counts.incomplete_requests * 20 >= counts.requests {
            let share = percent(counts.incomplete_requests as f64, counts.requests as f64);
            spent += &format!("; too low, as {share} of them lack a final output count");
        }
        let [input, read, written, output] =
            [counts.input, counts.cache_read, counts.cache_write, counts.output].map(amount);
        let tokens = format!("{input} input, {read} cache read, {written} cache write, {output} output");
        let mut lines = vec![("Spent", spent), ("Tokens", tokens), ("Saved", self.saved())];
        lines.extend(self.lean_net().map(|text| ("Folded", text)));
        lines.extend(self.could_save().map(|text| ("Could save", text)));
        lines.extend(self.lean_could_save().map(|text| ("With --lean", text)));
        lines
    }

    fn saved(&self) -> String {
        let savings = &self.savings;
        if savings.answers + savings.cctx_calls == 0 && savings.net_usd == Range::default() {
            return "nothing: cctx was not used in this window".to_owned();
        }
        let calls = savings.cctx_calls + savings.native_calls;
        let net = self.range(savings.net_usd);
        format!(
            "{net} net (estimate); cctx answered {} of {} to run, read, search or fetch",
            savings.cctx_calls,
            count(calls, "call")
        )
    }

    fn could_save(&self) -> Option<String> {
        let could = self.savings.could_save.as_ref()?;
        Some(format!(
            "{} net (estimate) by digesting {}, {} to {}, if none needs a follow-up",
            self.range(could.net_usd),
            count(could.outputs, "large output"),
            units::bytes(could.raw_bytes),
            units::bytes(could.digest_bytes),
        ))
    }

    /// The first screen, with at most so many groups and advisories.
    pub(super) fn brief_sections(&self, groups: usize, advisories: usize) -> Vec<Section> {
        let mut notes = Vec::new();
        if self.by != Grouping::Tool {
            let source =
                |row: &Row| format!("{} {}", row.name, percent(self.part(row.cost_usd, row.tokens), 1.0));
            let matters = |row: &&Row| self.part(row.cost_usd, row.tokens) >= 0.005;
            let sources: Vec<String> =
                self.attribution.iter().take(FIRST_SOURCES).filter(matters).map(source).collect();
            notes.push(format!("Caused by: {}", sources.join(", ")));
        }
        let groups = Section { notes, ..self.groups_section(groups) };
        let mut footer: Vec<String> =
            self.unpriced_note(FIRST_UNPRICED).into_iter().chain(self.skipped_note()).collect();
        footer.push("Recorded requests only; not a bill. More: --details, --html FILE".to_owned());
        let footer = Section { title: String::new(), table: Table::default(), notes: footer };
        [Some(groups), self.handoffs_section(FIRST_PAIRS), self.advisories_section(advisories), Some(footer)]
            .into_iter()
            .flatten()
            .collect()
    }

    pub(super) fn full_sections(&self) -> Vec<Section> {
        let sections = [
            Some(self.groups_section(usize::MAX)),
            Some(self.attribution_section()),
            self.costliest_section(),
            self.misses_section(),
            Some(self.savings_section()),
            self.could_save_section(),
            self.lean_section(),
            self.handoffs_section(usize::MAX),
            self.advisories_section(usize::MAX),
            Some(self.coverage_section()),
        ];
        sections.into_iter().flatten().collect()
    }

    fn groups_section(&self, most: usize) -> Section {
        let numbers =
            [Number("requests"), Extra("input"), Extra("cache read"), Extra("cache write"), Extra("output")];
        let row = |group: &Group| {
            let counts = &group.counts;
            let tokens = [counts.input, counts.cache_read, counts.cache_write, counts.output].map(amount);
            let cost = match group.cost_usd {
                Some(cost) if counts.unpriced_requests > 0 => format!("{}+", usd(cost)),
                Some(cost) => usd(cost),
                None => "unpriced".to_owned(),
            };
            [group.key.clone(), grouped(counts.requests)].into_iter().chain(tokens).chain([cost]).collect()
        };
        let table = Table {
            columns: [Text("")].into_iter().chain(numbers).chain([Number("cost")]).collect(),
            rows: self.groups.iter().take(most).map(row).collect(),
        };
        let title = format!("By {}", format!("{:?}", self.by).to_lowercase());
        Section { title: partial(&title, most, self.groups.len()), table, notes: Vec::new() }
    }

    fn attribution_section(&self) -> Section {
        let rows = self.attribution.iter().map(|row| {
            let (calls, part) =
                (row.calls.map(grouped).unwrap_or_default(), self.part(row.cost_usd, row.tokens));
            vec![row.name.clone(), calls, amount(row.tokens), percent(part, 1.0), self.money(row.cost_usd)]
        });
        let columns =
            vec![Text(""), Extra("calls"), Extra("tokens carried"), Number("share"), Number("cost")];
        let note = "A result pays for every request that carried it. This estimated split sums to the spend.";
        Section {
            title: "Attribution".to_owned(),
            table: Table { columns, rows: rows.collect() },
            notes: vec![note.to_owned()],
        }
    }

    fn costliest_section(&self) -> Option<Section> {
        let rows = self.costliest_outputs.iter().map(|output| {
            let (call, size) = (format!("{} {}", output.tool, output.subject), units::bytes(output.bytes));
            vec![call, size, output.carried_by_requests.to_string(), self.money(output.cost_usd)]
        });
        let columns = vec![Text(""), Number("size"), Extra("requests"), Number("cost")];
        tabulated("Costliest outputs", Table { columns, rows: rows.collect() })
    }

    fn misses_section(&self) -> Option<Section> {
        let rows = self.cache_misses.iter().map(|misses| {
            let cause = match misses.cause {
                Cause::Idle => "a pause outlasted the cache",
                Cause::ModelSwitch => "the model or its speed changed",
                Cause::ContextEdited => "earlier turns were dropped",
                Cause::PrefixChanged => "the prefix changed, or was evicted",
            };
            vec![
                cause.to_owned(),
                grouped(misses.requests),
                amount(misses.tokens),
                self.money(misses.cost_usd),
            ]
        });
        let columns = vec![Text(""), Number("requests"), Extra("tokens"), Number("extra cost")];
        tabulated("Cache misses", Table { columns, rows: rows.collect() })
    }

    fn savings_section(&self) -> Section {
        let savings = &self.savings;
        let drivers = [
            ("first payload", savings.first_payload_usd),
            ("cache re-reads", savings.cache_rereads_usd),
            ("standing instructions and journal", savings.standing_usd),
            ("recovery", savings.recovery_usd),
            ("avoided turns (not counted)", Range::default()),
            ("net", savings.net_usd),
        ];
        let rows =
            drivers.map(|(name, range)| vec![name.to_owned(), self.money(range.low), self.money(range.high)]);
        let rows = if savings.net_usd == Range::default() { Vec::new() } else { rows.into() };
        let mut notes = vec![self.answers_note()];
        notes.push(format!(
            "Calls: {} of cctx, {} of the clients' own shell, read, search and fetch tools.",
            grouped(savings.cctx_calls),
            grouped(savings.native_calls)
        ));
        notes.extend(savings.warm_hit_rate.map(|rate| {
            format!("Warm hits: a ready index gave {} of code tool answers.", percent(rate, 1.0))
        }));
        notes.extend(self.break_even_note());
        let table = Table { columns: vec![Text(""), Number("low"), Number("high")], rows };
        Section { title: "Saved (estimate)".to_owned(), table, notes }
    }

    fn answers_note(&self) -> String {
        let savings = &self.savings;
        if savings.answers == 0 {
            return "cctx gave no answers in this window.".to_owned();
        }
        format!(
            "cctx gave {} ({}), showing {} for {}. Only an answer that is in a transcript counts as a saving: {} of them.",
            count(savings.answers, "answer"),
            count(savings.follow_ups, "follow-up"),
            units::bytes(savings.shown_bytes),
            units::bytes(savings.raw_bytes),
            savings.matched_answers,
        )
    }

    fn break_even_note(&self) -> Option<String> {
        let break_even = &self.savings.break_even;
        let (Range { low, high }, tokens) = (break_even.turns?, break_even.trimmed_tokens_per_request?);
        let turns = match (low < 0.0, high > 0.0) {
            (false, false) => String::new(),
            (false, true) => format!(" {low:.2} to {high:.2} extra turns would cancel the net."),
            (true, false) => {
                format!(" It takes {:.2} to {:.2} avoided turns to break even.", high.abs(), -low)
            }
            (true, true) => format!(
                " The low end needs {:.2} avoided turns; {high:.2} extra ones would cancel the high end.",
                -low
            ),
        };
        let request = usd(break_even.request_usd);
        Some(format!(
            "Break-even: one request costs {request}, as much as {} trimmed tokens.{turns}",
            grouped(tokens)
        ))
    }

    fn could_save_section(&self) -> Option<Section> {
        let could = self.savings.could_save.as_ref()?;
        let replayed = format!(
            "The log digest was run on {} of {}. That would have saved {} before the cost of \
             cctx's instructions, and {} after it.",
            could.replayed,
            count(could.outputs, "large output"),
            self.range(could.gross_usd),
            self.range(could.net_usd),
        );
        let cancelled = (could.break_even_follow_ups > 0).then(|| {
            format!(
                "It assumes that no digest needed a follow-up; {} would cancel it.",
                count(could.break_even_follow_ups, "follow-up")
            )
        });
        let notes = [replayed].into_iter().chain(cancelled).collect();
        Some(Section { title: "Could save (estimate)".to_owned(), table: Table::default(), notes })
    }

    fn advisories_section(&self, most: usize) -> Option<Section> {
        let notes = self.advisories.iter().take(most).map(|advisory| {
            let size = if advisory.cost_usd > 0.0 {
                usd(advisory.cost_usd)
            } else {
                format!("{} tokens", amount(advisory.tokens))
            };
            format!("{size}: {}. Try: {}.", advisory.evidence, advisory.advice)
        });
        let title = partial("Advisories", most, self.advisories.len());
        (!self.advisories.is_empty()).then(|| Section {
            title,
            table: Table::default(),
            notes: notes.collect(),
        })
    }

    fn coverage_section(&self) -> Section {
        let coverage = &self.coverage;
        let read: Vec<String> =
            coverage.transcripts.iter().map(|(client, n)| format!("{n} of {client}")).collect();
        let mut notes = vec![
            format!("Transcripts in the history: {}.", read.join(", ")),
            format!(
                "List prices as of {}. Clients leave some requests unrecorded, so this is not a bill.",
                self.prices_as_of
            ),
        ];
        notes.extend(self.unpriced_note(usize::MAX).into_iter().chain(self.skipped_note()));
        let incomplete = self.totals.counts.incomplete_requests;
        notes.extend((incomplete > 0).then(|| {
            format!(
                "No final output count was written for {}, so output is understated.",
                count(incomplete, "request")
            )
        }));
        notes.extend(coverage.reported.iter().map(|sum| {
            let (reported, recorded) = (usd(sum.reported_usd), usd(sum.recorded_usd));
            format!(
                "{} itself counted {reported} for {} whose recorded requests come to {recorded}.",
                sum.client,
                count(sum.sessions, "session")
            )
        }));
        notes.extend(coverage.limits.iter().map(|limit| {
            let window = units::duration(Duration::from_secs(limit.window_minutes.saturating_mul(60)));
            format!(
                "{} last reported {:.0}% of its {window} limit used; it resets at {}.",
                limit.client, limit.used_percent, limit.resets
            )
        }));
        Section { title: "Coverage".to_owned(), table: Table::default(), notes }
    }

    fn unpriced_note(&self, most: usize) -> Option<String> {
        let model = |row: &Unpriced| format!("{} ({} tokens)", row.model, amount(row.counts.tokens()));
        let mut models: Vec<String> = self.unpriced.iter().take(most).map(model).collect();
        models
            .extend((self.unpriced.len() > most).then(|| format!("and {} more", self.unpriced.len() - most)));
        (!models.is_empty()).then(|| {
            format!("Unpriced, and in no amount above: {}. Price them with --prices FILE.", models.join(", "))
        })
    }

    fn skipped_note(&self) -> Option<String> {
        let skipped = self.coverage.skipped_lines;
        let kinds = [
            (skipped.damaged, "damaged"),
            (skipped.unknown, "of unknown kinds"),
            (skipped.too_long, "too long"),
            (skipped.unfinished, "half-written"),
        ];
        let parts: Vec<String> =
            kinds.iter().filter(|(n, _)| *n > 0).map(|(n, kind)| format!("{n} {kind}")).collect();
        (!parts.is_empty()).then(|| format!("Skipped lines: {}.", parts.join(", ")))
    }
}

fn partial(title: &str, shown: usize, all: usize) -> String {
    if shown < all { format!("{title} (top {shown} of {all})") } else { title.to_owned() }
}

fn tabulated(title: &str, table: Table) -> Option<Section> {
    (!table.rows.is_empty()).then(|| Section { title: title.to_owned(), table, notes: Vec::new() })
}
