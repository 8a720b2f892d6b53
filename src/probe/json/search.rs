//! `-q`: the values that match a query best, each with its path.
//!
//! A small record or object is searched and shown whole, so that a query's words may lie in different fields.

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use serde_json::Value;

use super::MAX_INDENTED_RATIO;
use super::bad_rows::BadRows;
use super::children::Children;
use super::layout::Layout;
use super::matches::each_match;
use super::node::{Node, Secret, to_value};
use super::outline::MIN_MAP_MEMBERS;
use super::parse::{MAX_DEPTH, TokenKind};
use super::reader::{Reader, SMALL_VALUE_BYTES};
use super::request::Request;
use crate::answer::{Answer, fit, to_json};
use crate::error::Result;
use crate::probe::ranking::best_of_each;
use crate::probe::records::MaskedFields;
use crate::probe::source::Source;
use crate::text::budget::{Budget, clip, clip_around};
use crate::text::escapes::unescape;
use crate::text::rank::Ranker;
use crate::text::scrub::{MARKER_START, Scrubber};
use crate::text::units;
use crate::text::words::words;

// What stays whole, in bytes of compact JSON. Set by judgement, so that a probe's budget holds several.
const MAX_RECORD_BYTES: usize = 700;
const MAX_MEMBER_BYTES: usize = 200;
const MAX_SHOWN_TEXT_BYTES: usize = 300;
const MAX_NAME_BYTES: usize = 60;
/// Past this many matches, only each query's best are kept.
const MAX_KEPT: usize = 20_000;
/// The keys that say which record this is, the likeliest first.
const NAMING_KEYS: [&str; 7] = ["name", "@name", "title", "id", "@id", "key", "number"];

struct Hit {
    place: Place,
    json: String,
}

#[derive(Clone, Default, Serialize)]
struct Place {
    /// From 1, where there are several documents or `--where` chose the records.
    #[serde(skip_serializing_if = "Option::is_none")]
    record: Option<u64>,
    path: String,
    /// What the nearest record around it is called, if that is too large to be shown whole.
    #[serde(rename = "in", skip_serializing_if = "Option::is_none")]
    owner: Option<String>,
}

pub struct SearchAnswer {
    pub name: String,
    /// The word that names the source in a follow-up command, if it can be read again.
    pub reference: Option<String>,
    hits: Vec<Hit>,
    matched: usize,
    /// How many of the searched values held a mask.
    masked: u64,
    /// Says that `--where` met a mask.
    filter_note: Option<String>,
    bad_rows: BadRows,
    /// A long text is shown around the first of these.
    words: Vec<String>,
}

#[derive(Serialize)]
struct Report<'a> {
    source: &'a str,
    truncated: bool,
    matched: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    masked_values: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'a str>,
    #[serde(flatten)]
    bad_rows: Option<&'a BadRows>,
    matches: Vec<HitJson<'a>>,
}

#[derive(Serialize)]
struct HitJson<'a> {
    #[serde(flatten)]
    place: &'a Place,
    value: Value,
}

impl SearchAnswer {
    /// Searches all of `source`, or what `--path`, `--where` and `--bbox` leave of it.
    pub fn run(
        source: &Source,
        request: &Request,
        queries: &[String],
        budget: Budget,
        scrubber: &Scrubber,
    ) -> Result<Self> {
        let layout = Layout::for_request(source, request, scrubber)?;
        let mut search = Search {
            rankers: queries.iter().map(|query| Ranker::new(query)).collect(),
            hits: HashMap::default(),
            matched: 0,
            masked: 0,
            keeps_all: budget.is_unlimited(),
            scrubber,
        };
        let (mut bad_rows, mut masked_fields) = (BadRows::default(), MaskedFields::default());
        if layout.is_rows || request.filters() || request.path.is_some() {
            (bad_rows, masked_fields) = each_match(source, &layout, request, scrubber, |record, number| {
                let whole = Place { path: layout.path.clone(), ..Place::default() };
                let place = match record.key {
                    Some(key) => whole.member(&scrubber.secrets(key)),
                    None if request.filters() => Place { record: Some(number), ..Place::default() },
                    None => Place { record: (layout.is_rows || number > 1).then_some(number), ..whole },
                };
                search.node(record.node, record.secret, place, layout.is_rows || request.filters());
                Ok(())
            })?;
        } else {
            search.documents(&mut Reader::new(source)?)?;
        }
        let is_complete = search.hits.len() == search.matched;
        let hits = search.ranked();
        Ok(Self {
            name: source.name.clone(),
            reference: source.reference.clone(),
            matched: if is_complete { hits.len() } else { search.matched },
            hits,
            masked: search.masked,
            filter_note: masked_fields.note(&request.question),
            bad_rows,
            words: queries.iter().flat_map(|query| words(query)).map(str::to_ascii_lowercase).collect(),
        })
    }

    /// The JSON of `hit`; a long text only around the query's words.
    fn shown(&self, hit: &Hit, budget: Budget) -> String {
        let is_long =
            !budget.is_unlimited() && hit.json.starts_with('"') && hit.json.len() > MAX_SHOWN_TEXT_BYTES;
        let Some(text) = is_long.then(|| serde_json::from_str::<String>(&hit.json).ok()).flatten() else {
            return hit.json.clone();
        };
        let lower = text.to_ascii_lowercase();
        let at =
            lower.find(&self.words.join(" ")).or_else(|| self.words.iter().find_map(|word| lower.find(word)));
        Value::from(clip_around(&text, at.unwrap_or(0), MAX_SHOWN_TEXT_BYTES)).to_string()
    }

    fn is_clipped(&self, shown: usize, budget: Budget) -> bool {
        self.hits[..shown].iter().any(|hit| self.shown(hit, budget) != hit.json)
    }

    /// A search that found something is not made doubtful by a secret elsewhere.
    fn masked(&self) -> Option<u64> {
        (self.masked > 0 && self.hits.is_empty()).then_some(self.masked)
    }
}

impl Answer for SearchAnswer {
    fn text(&self, budget: Budget) -> String {
        fit::rows(self.hits.len(), budget, |shown| {
            let mut text = match self.matched {
                0 => format!("{}: no match", self.name),
                1 => format!("{}: 1 match", self.name),
                matched => format!("{}: {matched} matches, best first", self.name),
            };
            text.extend(self.bad_rows.text().map(|bad_rows| format!("; {bad_rows}")));
            text.extend(self.masked().map(|masked| {
                format!("; secrets in {} were masked before the search", units::count(masked, "value"))
            }));
            text.extend(self.filter_note.as_ref().map(|note| format!("; {note}")));
            let cuts = [
                (shown < self.matched).then(|| format!("{shown} shown")),
                self.is_clipped(shown, budget).then(|| "long texts clipped".to_owned()),
            ];
            let cuts = cuts.into_iter().flatten().collect::<Vec<_>>().join(", ");
            if !cuts.is_empty() {
                let again = self
                    .reference
                    .as_ref()
                    .map(|reference| format!("pctx json {reference} with "))
                    .unwrap_or_default();
                text += &format!("; {cuts}; more: {again}--path P, more words or --budget 0");
            }
            for hit in &self.hits[..shown] {
                text += &format!("\n{}: {}", hit.place.text(), self.shown(hit, budget));
            }
            text + "\n"
        })
    }

    fn json(&self, budget: Budget) -> Value {
        fit::rows(self.hits.len(), budget, |shown| {
            let matches = self.hits[..shown]
                .iter()
                .map(|hit| HitJson { place: &hit.place, value: to_value(&self.shown(hit, budget)) });
            to_json(&Report {
                source: &self.name,
                truncated: shown < self.matched || self.is_clipped(shown, budget),
                matched: self.matched,
                masked_values: self.masked(),
                note: self.filter_note.as_deref(),
                bad_rows: self.bad_rows.if_any(),
                matches: matches.collect(),
            })
        })
    }

    fn status(&self) -> u8 {
        u8::from(self.matched == 0)
    }
}

impl Place {
    /// Spelled so that `--path` takes it.
    fn member(&self, key: &str) -> Self {
        let is_plain = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-@#$:".contains(c));
        let path = match self.path.as_str() {
            parent if !is_plain => format!("{parent}[{}]", Value::from(key)),
            "" => key.to_owned(),
            parent => format!("{parent}.{key}"),
        };
        Self { path, owner: self.owner.clone(), record: self.record }
    }

    fn item(&self, position: usize) -> Self {
        Self { path: format!("{}[{position}]", self.path), owner: self.owner.clone(), record: self.record }
    }

    fn text(&self) -> String {
        let record = self.record.map(|record| format!("record {record}"));
        let path = match self.path.as_str() {
            "" => record.is_none().then(|| ".".to_owned()),
            path => Some(clip(path, MAX_SHOWN_TEXT_BYTES).into_owned()),
        };
        let owner = self.owner.as_ref().map(|owner| format!("(in {owner})"));
        [record, path, owner].into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

struct Search<'a> {
    rankers: Vec<Ranker>,
    /// By the order in which they were found.
    hits: HashMap<usize, Hit>,
    matched: usize,
    masked: u64,
    keeps_all: bool,
    scrubber: &'a Scrubber,
}

impl Search<'_> {
    fn documents(&mut self, reader: &mut Reader<'_>) -> Result<()> {
        let mut documents = 0;
        while reader.peek()?.is_some() {
            if documents > 0 && !reader.is_at_container()? {
                return Err(reader.unexpected("expected the end of the text"));
            }
            documents += 1;
            let place = Place { record: (documents > 1).then_some(documents), ..Place::default() };
            self.next_value(reader, None, place, 0)?;
        }
        Ok(())
    }

    /// Steps through a value that is too large to be parsed at once.
    fn next_value(
        &mut self,
        reader: &mut Reader<'_>,
        secret: Secret,
        place: Place,
        depth: usize,
    ) -> Result<()> {
        // The children of so large a value are its records.
        let is_record = depth > 0;
        if depth >= MAX_DEPTH || !reader.is_at_container()? {
            self.node(reader.value()?, secret, place, is_record);
            return Ok(());
        }
        if let Some(node) = reader.small_value(SMALL_VALUE_BYTES)? {
            self.node(node, secret, place, is_record);
            return Ok(());
        }
        let (mut position, mut children) = (0, Children::new(secret, self.scrubber));
        reader.each_child(|reader, key| {
            let secret = children.secret_of_next(reader, key)?;
            let inner = match key {
                Some(key) => place.member(&self.scrubber.key(key, position)),
                None => place.item(position),
            };
            position += 1;
            self.next_value(reader, secret, inner, depth + 1)
        })
    }

    fn node(&mut self, node: Node<'_>, secret: Secret, mut place: Place, is_record: bool) {
        let limit = if is_record { MAX_RECORD_BYTES } else { MAX_MEMBER_BYTES };
        let has_children = node.items().next().is_some();
        if !has_children || node.raw().len() <= limit * MAX_INDENTED_RATIO {
            let json = node.to_masked(secret, self.scrubber);
            if !has_children || json.len() <= limit {
                return self.offer(Hit { place, json });
            }
        }
        if node.kind() == TokenKind::Array {
            for (position, (item, secret)) in node.items_with_secrets(secret, self.scrubber).enumerate() {
                self.node(item, secret, place.item(position), true);
            }
            return;
        }
        if is_record {
            place.owner = self.name_of(node).or(place.owner);
        }
        let is_map = node
            .members()
            .take(MIN_MAP_MEMBERS as usize)
            .filter(|(_, value)| value.kind() == TokenKind::Object)
            .count()
            == MIN_MAP_MEMBERS as usize;
        for (position, (key, value)) in node.members().enumerate() {
            let inner = place.member(&self.scrubber.key(&key, position));
            self.node(value, node.secret_of(&key, secret, self.scrubber), inner, is_map);
        }
    }

    /// Kubernetes keeps a resource's name under `metadata`.
    fn name_of(&self, record: Node<'_>) -> Option<String> {
        let holder =
            record.get("metadata").filter(|metadata| metadata.get("name").is_some()).unwrap_or(record);
        NAMING_KEYS.iter().find_map(|key| {
            let name = holder.get(key).filter(|name| name.items().next().is_none())?;
            let json = name.to_masked(holder.secret_of(key, None, self.scrubber), self.scrubber);
            Some(format!("{key} {}", clip(&json, MAX_NAME_BYTES)))
        })
    }

    fn offer(&mut self, hit: Hit) {
        self.masked += u64::from(hit.json.contains(MARKER_START));
        // An escape would glue its letter to the next word.
        let content = unescape(&hit.json);
        let text =
            [&hit.place.path, " ", hit.place.owner.as_deref().unwrap_or_default(), " ", &content].concat();
        let mut is_match = false;
        for ranker in &mut self.rankers {
            is_match |= ranker.add(self.matched, &text);
        }
        if is_match {
            self.hits.insert(self.matched, hit);
            self.matched += 1;
        }
        if self.hits.len() > MAX_KEPT && !self.keeps_all {
            self.keep_the_best();
        }
    }

    fn keep_the_best(&mut self) {
        let each = MAX_KEPT / 10 / self.rankers.len();
        let best: HashSet<usize> =
            self.rankers.iter().flat_map(|ranker| ranker.finish().into_iter().take(each)).collect();
        for ranker in &mut self.rankers {
            ranker.retain(|id| best.contains(&id));
        }
        self.hits.retain(|id, _| best.contains(id));
    }

    fn ranked(&mut self) -> Vec<Hit> {
        self.rankers.iter_mut().for_each(Ranker::drop_weak);
        best_of_each(self.rankers.iter().map(Ranker::finish))
            .iter()
            .filter_map(|id| self.hits.remove(id))
            .collect()
    }
}
