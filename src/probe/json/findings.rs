//! What one pass over the records gathers.

use super::geo::Bounds;
use super::node::NotFinite;
use super::request::Request;
use super::schema::Schema;
use super::select::JsonRecord;
use crate::probe::records::Tally;
use crate::text::budget::Budget;
use crate::text::scrub::Scrubber;

pub const DEFAULT_SAMPLES: usize = 3;
/// If none of the first so many records has a position, the data is not geographic.
const RECORDS_FOR_A_POSITION: u64 = 100;
/// Selected fields are shown without their names, so up to this many times as many fit as their JSON would suggest.
const SELECTED_RATIO: usize = 8;

#[derive(Debug, Default)]
pub struct Findings {
    pub tally: Tally,
    pub schema: Schema,
    pub bounds: Option<Bounds>,
    /// The first and the last, where the records are the values of an object.
    pub keys: Option<[String; 2]>,
    /// The first matching records, or their selected fields, as masked JSON.
    pub samples: Vec<String>,
    pub sample_bytes: usize,
}

impl Findings {
    pub fn add_match(
        &mut self,
        record: &JsonRecord<'_>,
        request: &Request,
        budget: Budget,
        scrubber: &Scrubber,
    ) {
        if request.wants_digest() {
            if let Some(key) = record.key {
                let [_, last] = self.keys.get_or_insert_with(|| [key.to_owned(), String::new()]);
                key.clone_into(last);
            }
            self.schema.add(record.node, record.secret, scrubber);
            if self.bounds.is_some() || self.tally.matched <= RECORDS_FOR_A_POSITION {
                self.bounds = self.bounds.into_iter().chain(Bounds::of(record.node)).reduce(Bounds::union);
            }
        }
        let is_listed =
            !request.question.aggregates() || !request.selected.is_empty() || request.samples.is_some();
        let could_fit = budget
            .holds(self.sample_bytes / if request.selected.is_empty() { 1 } else { SELECTED_RATIO })
            || self.samples.len() < DEFAULT_SAMPLES;
        if is_listed && could_fit && self.samples.len() < request.samples.unwrap_or(usize::MAX) {
            let member = |field: &usize| {
                Some(format!(
                    "{}:{}",
                    serde_json::Value::from(request.question.fields[*field].as_str()),
                    record.json_of(*field)?
                ))
            };
            let sample = match request.selected.is_empty() {
                true => record.to_masked(NotFinite::Quoted),
                false => format!(
                    "{{{}}}",
                    request.selected.iter().filter_map(member).collect::<Vec<_>>().join(",")
                ),
            };
            self.sample_bytes += sample.len();
            self.samples.push(sample);
        }
    }
}
