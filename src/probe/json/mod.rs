//! `pctx json`: the shape of JSON, YAML, TOML or XML, answers about its records, search, and jq.
//!
//! Records stream past one at a time, and values are masked before anything compares or counts them.

mod answer;
mod bad_rows;
mod capture;
mod children;
mod findings;
mod geo;
pub mod jq;
mod layout;
mod matches;
mod node;
mod outline;
mod parse;
mod path;
mod reader;
mod request;
mod schema;
mod search;
mod select;
mod syntaxes;
#[cfg(test)]
mod tests;

pub use self::answer::JsonAnswer;
pub use self::capture::capture;
use self::findings::Findings;
pub use self::geo::Bounds;
pub use self::jq::JqAnswer;
use self::layout::Layout;
use self::reader::Reader;
pub use self::request::Request;
pub use self::search::SearchAnswer;
pub use self::syntaxes::{Opened, open};
use super::source::Source;
use crate::error::Result;
use crate::text::budget::Budget;
use crate::text::scrub::Scrubber;

/// Indentation can make a text this many times its compact size.
const MAX_INDENTED_RATIO: usize = 8;

/// Reads `source` for an answer of at most `budget`.
pub fn probe(source: &Source, request: Request, budget: Budget, scrubber: &Scrubber) -> Result<JsonAnswer> {
    let layout = Layout::find(source, request.path.as_deref(), &request.question.fields, scrubber)?;
    let mut findings = Findings::default();
    let bad_rows = matches::each_record(source, &layout, &request.question, scrubber, true, |record| {
        if !record.is_within(request.area) {
            findings.tally.records += 1;
        } else if findings.tally.add(&request.question, record) {
            findings.add_match(record, &request, budget, scrubber);
        }
        Ok(())
    })?;
    let is_plain = request.asks_nothing() && request.path.is_none();
    let whole = if is_plain && !layout.is_rows { whole_document(source, budget, scrubber)? } else { None };
    Ok(JsonAnswer {
        scrubber: scrubber.clone(),
        name: source.name.clone(),
        reference: source.reference.clone(),
        request,
        layout,
        bad_rows,
        findings,
        whole,
    })
}

/// The one document of `source`, compact and masked, if that fits.
fn whole_document(source: &Source, budget: Budget, scrubber: &Scrubber) -> Result<Option<String>> {
    let mut reader = Reader::new(source)?;
    let limit = budget.bytes().saturating_mul(MAX_INDENTED_RATIO).min(reader::MAX_VALUE_BYTES);
    let json = reader.small_value(limit)?.map(|document| document.to_masked(None, scrubber));
    let is_all = reader.peek()?.is_none();
    Ok(json.filter(|json| is_all && budget.holds(json.len() + 1)))
}
