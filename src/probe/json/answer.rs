//! What was found in JSON, as text or as JSON, within a budget. Counts cover all data; samples say that they are.

use std::fmt::Write;

use serde::Serialize;
use serde_json::Value;

use super::bad_rows::BadRows;
use super::findings::{DEFAULT_SAMPLES, Findings};
use super::layout::Layout;
use super::node::{Node, to_value};
use super::outline;
use super::request::Request;
use super::schema::{Row, RowJson};
use crate::answer::{Answer, Format, fit, to_json};
use crate::probe::records::{self, TallyJson};
use crate::text::budget::{self, Budget, clip};
use crate::text::scrub::Scrubber;
use crate::text::units;

/// Room in the first line for what is cut and how to get it, beside the source's name.
const CUT_NOTICE_BYTES: usize = 130;
const MAX_KEY_BYTES: usize = 100;
const MAX_CELL_BYTES: usize = 300;
/// Room in the JSON form for the names of the fields that are filled in later.
const LATER_KEYS_BYTES: usize = 60;

// How the room is shared. Set by judgement, not fitted to data.
/// The schema's share; the samples have the rest, or this much when more of them are asked for.
const SCHEMA_TENTHS: usize = 7;
/// The most for what surrounds an array of records, and a map of them.
const ENVELOPE_TENTHS: usize = 2;
const MAP_ENVELOPE_TENTHS: usize = 5;
/// A field that a smaller share of its parents have is listed as late as one so many levels deeper.
const RARE_PRESENCE: f64 = 0.02;
const RARE_FIELD_DEPTH: usize = 3;

pub struct JsonAnswer {
    pub name: String,
    /// The word that names the source in a follow-up command, if it can be read again.
    pub reference: Option<String>,
    pub(super) request: Request,
    pub(super) layout: Layout,
    pub(super) bad_rows: BadRows,
    pub(super) findings: Findings,
    pub(super) whole: Option<String>,
    pub(super) scrubber: Scrubber,
}

#[derive(Serialize)]
struct Report<'a> {
    source: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    path: &'a str,
    truncated: bool,
    #[serde(flatten)]
    tally: TallyJson,
    #[serde(flatten)]
    bad_rows: Option<&'a BadRows>,
    #[serde(skip_serializing_if = "Option::is_none")]
    envelope: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bbox: Option<[f64; 4]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fields: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema: Option<Vec<RowJson>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    samples: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    more: Option<String>,
}

/// The lines after the first, and what they leave out.
#[derive(Default)]
struct Body {
    text: String,
    cuts: Vec<String>,
}

impl JsonAnswer {
    /// Whether the answer shows all of its source.
    pub fn is_whole(&self, budget: Budget, format: Format) -> bool {
        format == Format::Text && self.whole_text(budget).is_some() && self.request.path.is_none()
    }

    /// The data itself, when nothing is asked of it and it fits.
    fn whole_text(&self, budget: Budget) -> Option<String> {
        let is_plain = self.request.asks_nothing();
        let is_bare = self.layout.is_rows
            || (self.request.path.is_some() && self.findings.tally.records == 1 && !self.is_at_collection());
        let rows = (is_plain && is_bare && self.bad_rows.count == 0).then(|| self.all_samples()).flatten();
        self.whole.as_ref().map(|json| format!("{json}\n")).or(rows).filter(|text| budget.holds(text.len()))
    }

    fn is_at_collection(&self) -> bool {
        let target = self
            .layout
            .outline
            .iter()
            .flat_map(|outline| outline.descendants(""))
            .find(|(at, _)| *at == self.layout.path);
        target.is_some_and(|(_, target)| target.is_array())
    }

    fn all_samples(&self) -> Option<String> {
        let Findings { tally, samples, .. } = &self.findings;
        (samples.len() as u64 == tally.matched)
            .then(|| samples.iter().flat_map(|sample| [sample, "\n"]).collect())
    }

    fn heading(&self) -> String {
        let (tally, layout) = (&self.findings.tally, &self.layout);
        let records = units::count(tally.records, "record");
        let mut heading =
            if self.request.filters() { format!("{} of {records} match", tally.matched) } else { records };
        if !layout.path.is_empty() {
            let _ = write!(heading, " at {}", clip(&layout.path, 100));
        }
        heading += if layout.is_map { ", keyed by @key" } else { "" };
        if !layout.alternatives.is_empty() {
            let others: Vec<String> = layout
                .alternatives
                .iter()
                .map(|(at, length)| format!("{} ({length})", clip(at, 40)))
                .collect();
            let _ = write!(heading, "; or --path {}", others.join(", "));
        }
        heading.extend(self.bad_rows.text().map(|text| format!("; {text}")));
        heading.extend(
            tally.masked(&self.request.question).note(&self.request.question).map(|note| format!("; {note}")),
        );
        heading
    }

    fn body(&self, budget: Budget) -> Body {
        let mut body = Body::default();
        if self.request.wants_digest() {
            self.digest(&mut body, budget);
            return body;
        }
        let has_rows = !self.findings.samples.is_empty();
        let share = if has_rows && !budget.is_unlimited() { Budget::of(budget.bytes() / 2) } else { budget };
        let (text, cut) = self.findings.tally.text(&self.request.question, share);
        (body.text, body.cuts) = (text, cut.into_iter().collect());
        match self.request.selected.is_empty() {
            true if has_rows => self.samples(&mut body, budget),
            true => {}
            false => self.table(&mut body, budget),
        }
        body
    }

    fn digest(&self, body: &mut Body, budget: Budget) {
        let matched = self.findings.tally.matched;
        body.text.extend(self.envelope(budget).map(|json| format!("around them: {json}\n")));
        let all = self
            .all_samples()
            .filter(|all| self.request.samples.is_none() && budget.holds(body.text.len() + all.len()));
        if let Some(all) = all {
            return body.text += &all;
        }
        if matched == 1 && self.request.samples != Some(0) {
            let only = &self.findings.samples[0];
            let shown = outline::fit(only, budget.minus(body.text.len() + 1), &self.scrubber);
            body.cuts.extend((shown != *only).then(|| "abridged at each …".to_owned()));
            return body.text += &(shown + "\n");
        }
        if let Some(keys) = &self.findings.keys {
            let [first, last] =
                keys.each_ref().map(|key| Value::from(clip(&self.scrubber.secrets(key), MAX_KEY_BYTES)));
            let _ = writeln!(body.text, "@key: first {first}, last {last}");
        }
        if let Some(bounds) = self.findings.bounds {
            let _ = writeln!(body.text, "bbox: {}", bounds.0.map(|side| side.to_string()).join(","));
        }
        let share =
            if self.request.samples > Some(DEFAULT_SAMPLES) { 10 - SCHEMA_TENTHS } else { SCHEMA_TENTHS };
        let (rows, all) = self
            .schema_rows(Budget::of(budget.minus(body.text.len()).bytes() / 10 * share), |row| {
                row.text().len()
            });
        body.text.extend(rows.iter().map(Row::text));
        body.cuts.extend((rows.len() < all).then(|| {
            format!("{} of {all}{} fields", rows.len(), if self.findings.schema.is_full() { "+" } else { "" })
        }));
        self.samples(body, budget);
    }

    /// What surrounds the records in a wrapper, such as paging fields and errors.
    fn envelope(&self, budget: Budget) -> Option<String> {
        let outline =
            self.layout.outline.as_ref().filter(|_| {
                self.layout.is_chosen && !self.layout.path.is_empty() && !self.request.filters()
            })?;
        let has_more = outline.descendants("").len() > self.layout.path.split('.').count() + 1;
        // Beside an array stand a few paging fields. Beside a map, as in a package's entry in a registry, stand the main facts.
        let tenths = if self.layout.is_map { MAP_ENVELOPE_TENTHS } else { ENVELOPE_TENTHS };
        has_more.then(|| outline.abridged(Some(&self.layout.path), Budget::of(budget.bytes() / 10 * tenths)))
    }

    /// The fields that fit, shallow and common ones first, in the order of the data; and how many there are.
    fn schema_rows(&self, budget: Budget, cost: impl Fn(&Row<'_>) -> usize) -> (Vec<Row<'_>>, usize) {
        let mut rows: Vec<(usize, Row<'_>)> = self.findings.schema.rows().into_iter().enumerate().collect();
        let all = rows.len();
        rows.sort_by_key(|(_, row)| {
            row.depth + if row.presence() < RARE_PRESENCE { RARE_FIELD_DEPTH } else { 0 }
        });
        let mut spent = 0;
        rows.retain(|(_, row)| {
            let fits = budget.holds(spent + cost(row));
            spent += if fits { cost(row) } else { 0 };
            fits
        });
        rows.sort_by_key(|(position, _)| *position);
        (rows.into_iter().map(|(_, row)| row).collect(), all)
    }

    /// As many samples as were asked for and fit: whole if that leaves any, else abridged.
    fn fitting_samples(&self, samples: &[String], budget: Budget) -> Vec<String> {
        let by_default =
            if self.request.filters() || budget.is_unlimited() || !self.request.selected.is_empty() {
                usize::MAX
            } else {
                DEFAULT_SAMPLES
            };
        let wanted = &samples[..samples.len().min(self.request.samples.unwrap_or(by_default))];
        let whole = fit::count(wanted.len(), budget, |count| {
            wanted[..count].iter().map(|sample| sample.len() + 1).sum()
        });
        if whole > 0 {
            return wanted[..whole].to_vec();
        }
        wanted
            .iter()
            .take(1)
            .map(|sample| outline::fit(sample, budget.minus(1), &self.scrubber))
            .filter(|sample| budget.holds(sample.len() + 1))
            .collect()
    }

    fn samples(&self, body: &mut Body, budget: Budget) {
        let matched = self.findings.tally.matched;
        let label = |shown: usize| format!("samples, the first {shown} of {matched}:\n");
        let is_overview = !self.request.filters() && self.request.samples.is_none() && !budget.is_unlimited();
        let shorten =
            |sample: &String| if is_overview { outline::with_short_hashes(sample) } else { sample.clone() };
        let candidates: Vec<String> = self.findings.samples.iter().map(shorten).collect();
        let samples =
            self.fitting_samples(&candidates, budget.minus(body.text.len() + label(usize::MAX).len()));
        if !samples.is_empty() {
            body.text += &label(samples.len());
            body.text.extend(samples.iter().flat_map(|sample| [sample, "\n"]));
        }
        let is_abridged = !self.findings.samples.starts_with(&samples);
        if is_abridged || (samples.len() as u64) < matched {
            body.cuts.push(format!(
                "{} of {matched} shown{}",
                samples.len(),
                if is_abridged { ", abridged" } else { "" }
            ));
        }
    }

    /// The selected fields under their names, a record a line.
    fn table(&self, body: &mut Body, budget: Budget) {
        let names: Vec<&str> =
            self.request.selected.iter().map(|field| self.request.question.fields[*field].as_str()).collect();
        body.text += &(names.join("\t") + "\n");
        let limit =
            (budget.bytes() / names.len() / self.findings.samples.len().clamp(1, 12)).max(MAX_CELL_BYTES);
        let (mut tape, mut lines, mut first_clipped) = (Vec::new(), Vec::new(), usize::MAX);
        for sample in &self.findings.samples {
            let record = Node::of(sample, &mut tape);
            let cell = |name: &&str| match record.and_then(|record| record.get(name)) {
                Some(value) if value.is_string() => records::label_text(&value.string()),
                Some(value) => value.raw().to_owned(),
                None => records::ABSENT.to_owned(),
            };
            let cells: Vec<String> = names.iter().map(cell).collect();
            let clipped: Vec<_> = cells.iter().map(|cell| clip(cell, limit.saturating_sub(2))).collect();
            if clipped != cells {
                first_clipped = first_clipped.min(lines.len());
            }
            lines.push(clipped.join("\t") + "\n");
        }
        let shown = fit::count(lines.len(), budget.minus(body.text.len()), |shown| {
            lines[..shown].iter().map(String::len).sum()
        });
        body.text += &lines[..shown].concat();
        let (is_clipped, shown) = (first_clipped < shown, shown as u64);
        let matched = self.findings.tally.matched;
        body.cuts.extend((shown < matched).then(|| format!("first {shown} of {matched} shown")));
        body.cuts.extend(is_clipped.then(|| "long values clipped".to_owned()));
    }

    fn more(&self) -> Option<String> {
        let ways = if !self.request.wants_digest() {
            "with these flags and --where or --budget 0"
        } else if self.findings.tally.matched == 1 {
            "--path P or --jq FILTER"
        } else {
            "--where, --select, --count-by or --jq"
        };
        self.reference.as_ref().map(|reference| format!("pctx json {reference} {ways}"))
    }
}

impl Answer for JsonAnswer {
    fn text(&self, budget: Budget) -> String {
        if let Some(whole) = self.whole_text(budget) {
            return whole;
        }
        let heading = self.heading();
        let name_bytes = self.reference.as_ref().unwrap_or(&self.name).len();
        let body = self.body(budget.minus(heading.len() + name_bytes + CUT_NOTICE_BYTES));
        match self.more().filter(|_| !body.cuts.is_empty()) {
            Some(more) => format!("{heading}; {}; more: {more}\n{}", body.cuts.join(", "), body.text),
            None => {
                format!("{}: {}\n{}", self.name, [vec![heading], body.cuts].concat().join("; "), body.text)
            }
        }
    }

    fn json(&self, budget: Budget) -> Value {
        let mut report = Report {
            source: &self.name,
            path: &self.layout.path,
            truncated: false,
            tally: self.findings.tally.json(&self.request.question, budget),
            bad_rows: self.bad_rows.if_any(),
            envelope: None,
            bbox: None,
            fields: None,
            schema: None,
            samples: None,
            more: None,
        };
        let more = self.more();
        let room = |report: &Report<'_>| {
            budget.minus(
                budget::json_size(&to_json(report)) + more.as_ref().map_or(0, String::len) + LATER_KEYS_BYTES,
            )
        };
        let mut is_cut = false;
        if self.request.wants_digest() {
            report.envelope = self.envelope(budget).map(|json| to_value(&json));
            report.bbox = self.findings.bounds.map(|bounds| bounds.0);
            let for_samples =
                self.findings.sample_bytes.min(room(&report).bytes() / 10 * (10 - SCHEMA_TENTHS));
            let (rows, all) = self.schema_rows(room(&report).minus(for_samples), |row| {
                budget::json_size(&to_json(&row.json()))
            });
            is_cut = rows.len() < all;
            report.fields = Some(all);
            report.schema = Some(rows.iter().map(Row::json).collect());
        }
        if !self.request.question.aggregates() || !self.findings.samples.is_empty() {
            let fit_all = self.request.samples.is_none()
                && self.all_samples().is_some_and(|all| room(&report).holds(all.len()));
            let samples = if fit_all {
                self.findings.samples.clone()
            } else {
                self.fitting_samples(&self.findings.samples, room(&report))
            };
            let asked =
                self.request.samples.map_or(u64::MAX, |asked| asked as u64).min(self.findings.tally.matched);
            is_cut |= (samples.len() as u64) < asked || samples.first() != self.findings.samples.first();
            report.samples = Some(samples.iter().map(|sample| to_value(sample)).collect());
        }
        to_json(&Report { truncated: is_cut, more: more.filter(|_| is_cut), ..report })
    }

    fn status(&self) -> u8 {
        u8::from(self.request.filters() && self.findings.tally.matched == 0)
    }
}
