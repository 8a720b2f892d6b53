//! `--jq`: jq's language over values that are already masked, with no way to the environment.
//!
//! jaq parses and interprets the filter. Its values, its assignments and part of its library behave otherwise
//! than jq's, so those are replaced here.

mod child;
mod formats;
mod functions;
mod number;
mod operators;
mod paths;
mod program;
mod regex;
mod rewrite;
mod runtime;
#[cfg(test)]
mod tests;
mod time;
mod value;

use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

pub use self::child::{ARGUMENT, serve};
use self::child::{Job, MAX_COUNTED};
use super::bad_rows::BadRows;
use super::layout::Layout;
use super::matches::each_match;
use super::node::{NotFinite, to_value};
use super::outline;
use super::request::Request;
use crate::answer::{Answer, to_json};
use crate::error::Result;
use crate::probe::records::MaskedFields;
use crate::probe::source::Source;
use crate::text::budget::{self, Budget};
use crate::text::scrub::Scrubber;
use crate::text::units;

pub struct JqAnswer {
    /// The word that names the source in a follow-up command, if it can be read again.
    pub reference: Option<String>,
    /// As many as could fit, each as a line of compact JSON.
    outputs: String,
    count: u64,
    is_masked: bool,
    bad_rows: BadRows,
    scrubber: Scrubber,
}

#[derive(Serialize)]
struct Report<'a> {
    total: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'a str>,
    #[serde(flatten)]
    bad_rows: Option<&'a BadRows>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    read_a_mask: bool,
    truncated: bool,
    results: Vec<Value>,
}

impl JqAnswer {
    /// Runs `filter` on each document, or with `--where` or `--bbox` on each record that matches.
    pub fn run(
        source: &Source,
        request: &Request,
        filter: &str,
        timeout: Option<Duration>,
        budget: Budget,
        scrubber: &Scrubber,
    ) -> Result<Self> {
        let (mut bad_rows, mut masked) = (BadRows::default(), MaskedFields::default());
        let (outputs, totals) = child::run(&Job { filter: filter.to_owned(), budget, timeout }, |send| {
            let layout = Layout::for_request(source, request, scrubber)?;
            (bad_rows, masked) = each_match(source, &layout, request, scrubber, |record, _| {
                send(&record.to_masked(NotFinite::Bare))
            })?;
            Ok(())
        })?;
        Ok(Self {
            reference: source.reference.clone(),
            outputs,
            count: totals.outputs,
            is_masked: totals.has_read_a_mask || !masked.is_empty(),
            bad_rows,
            scrubber: scrubber.clone(),
        })
    }

    /// For standard error, since the output may have been redirected to a file.
    pub fn warnings(&self, is_cut: bool) -> Vec<String> {
        let cut = is_cut.then(|| {
            "the output is cut to the budget and is not the whole result; --budget 0 gives all".to_owned()
        });
        let masked = self.is_masked.then(|| {
            "secrets were masked before the filter ran, and it read a mask: do not save this as the data"
                .to_owned()
        });
        [cut, masked, self.bad_rows.text()].into_iter().flatten().collect()
    }

    pub fn fits(&self, budget: Budget) -> bool {
        budget.holds(self.outputs.len()) && self.outputs.lines().count() as u64 == self.count
    }

    /// The first outputs that fit, each on a line; if not even one does, that one abridged.
    fn fitting(&self, budget: Budget) -> (String, bool) {
        let within = &self.outputs[..self.outputs.floor_char_boundary(budget.bytes())];
        match (within.rfind('\n'), self.outputs.lines().next()) {
            (None, Some(first)) => (outline::fit(first, budget.minus(1), &self.scrubber) + "\n", true),
            (end, _) => (within[..end.map_or(0, |end| end + 1)].to_owned(), false),
        }
    }
}

impl Answer for JqAnswer {
    fn text(&self, budget: Budget) -> String {
        if self.fits(budget) {
            return self.outputs.clone();
        }
        let all = format!(
            "{}{}",
            if self.count >= MAX_COUNTED { "over " } else { "" },
            units::count(self.count, "output")
        );
        let again = self.reference.as_ref().map(|reference| format!("run pctx json {reference} with "));
        let notice = |shown: usize, is_abridged: bool| {
            let abridged = if is_abridged { ", abridged at each …" } else { "" };
            format!(
                "[cut: {shown} of {all} shown{abridged}; {}a narrower --jq or --budget 0]\n",
                again.as_deref().unwrap_or("use ")
            )
        };
        let (outputs, is_abridged) =
            self.fitting(budget.minus(notice(self.outputs.lines().count(), true).len()));
        notice(outputs.lines().count(), is_abridged) + &outputs
    }

    fn json(&self, budget: Budget) -> Value {
        let empty = Report {
            total: self.count,
            source: self.reference.as_deref(),
            bad_rows: self.bad_rows.if_any(),
            read_a_mask: self.is_masked,
            truncated: false,
            results: Vec::new(),
        };
        let room = budget.minus(budget::json_size(&to_json(&empty)));
        let results = self.fitting(room).0.lines().map(to_value).collect();
        to_json(&Report { truncated: !self.fits(room), results, ..empty })
    }
}
