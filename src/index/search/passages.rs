//! Which passages of a file answer a query, and how likely the file is once they are seen.

use foldhash::HashMap;

use super::evidence::{Evidence, likeness};
use super::hits::Passage;
use super::place::Place;
use super::query::{Concept, Query};
use super::weights;
use super::words::{Scores, prior};
use crate::error::Result;
use crate::index::symbols::{Chunk, Facts, Field, FileId, View, folders_and_stem};
use crate::syntax::{Symbol, SymbolKind};
use crate::text::words::{word_terms, words};

/// So many of a file's chunks are weighed, or as many as the hits that are wanted.
const WEIGHED_CHUNKS: usize = 20;
const COMMENT_LINES: usize = 2;
const SIGNATURE_LINES: usize = 2;
const MAX_HEAD_LINE_BYTES: usize = 300;

pub struct Judge<'a> {
    view: &'a View,
    query: &'a Query,
    evidence: &'a Evidence,
    scores: &'a Scores<'a>,
    within_files: HashMap<usize, f32>,
    /// For each concept of the query.
    synonyms: Vec<Vec<String>>,
}

/// For each concept of the query, from 0 to 1: how surely some words have it.
type Presence = Vec<f32>;

pub struct Judged {
    pub file: FileId,
    pub log_odds: f32,
    /// With their log-odds, the best first. None overlaps another.
    places: Vec<(Place, f32)>,
}

impl<'a> Judge<'a> {
    pub fn new(
        view: &'a View,
        query: &'a Query,
        evidence: &'a Evidence,
        scores: &'a Scores<'a>,
        files: &[FileId],
    ) -> Self {
        let synonyms = query.concepts.iter().map(Concept::synonyms).collect();
        Self { view, query, evidence, scores, within_files: evidence.within_files(view, files), synonyms }
    }

    /// The passage at the line `pin` comes first whatever its words.
    pub fn file(&self, file: FileId, pin: Option<u32>, limit: usize) -> Result<Judged> {
        let (facts, text) = (self.view.facts(file)?, self.view.text(file).unwrap_or_default());
        let lines: Vec<&str> = text.lines().collect();
        let mut chunks: Vec<(usize, f32)> = self.scores.of_chunks(file).enumerate().collect();
        chunks.sort_by(|a, b| b.1.total_cmp(&a.1));
        // A file that matches by its name alone is cited by its start.
        let matching = chunks.partition_point(|(_, score)| *score > 0.0).max(1);
        let in_path = self.presence(<[&str; 2]>::from(folders_and_stem(self.view.path(file))));
        let (mut weighed, mut best_head) = (Vec::new(), 0.0_f32);
        for (number, _) in chunks.into_iter().take(matching.min(limit.max(WEIGHED_CHUNKS))) {
            let whole = Place::of_chunk(&facts, &facts.chunks[number]);
            let narrowed = self.named_within(&facts, &whole);
            let (name, owner) = narrowed
                .as_ref()
                .unwrap_or(&whole)
                .symbol
                .as_ref()
                .map_or(("", ""), |it| (&*it.name, it.owner()));
            let (in_name, in_head) = (self.presence([owner, name]), self.presence(head(&lines, &whole)));
            let at = self.view.chunks(file).start + number;
            let log_odds = weights::PASSAGE_TEXT * self.evidence.chunk_text[at] / self.evidence.best_text
                + weights::PASSAGE_TEXT_WITHIN_FILE * self.within_files.get(&at).unwrap_or(&0.0)
                    / self.evidence.best_text
                + weights::PASSAGE_NAME * self.share(&[&in_path, &in_name])
                + weights::PASSAGE_HEAD * self.share(&[&in_head])
                + self.standing(&facts, &whole, name);
            best_head = best_head.max(self.share(&[&in_path, &in_name, &in_head]));
            weighed.push((narrowed.unwrap_or(whole), log_odds));
        }
        weighed.sort_by(|a, b| b.1.total_cmp(&a.1));
        let best = weighed.first().map_or(0.0, |(_, log_odds)| *log_odds);
        let mut places: Vec<(Place, f32)> =
            pin.map(|line| (pinned(&facts, line), best)).into_iter().collect();
        for (place, log_odds) in weighed {
            if !places.iter().any(|(known, _)| known.overlaps(&place)) {
                places.push((place, log_odds));
            }
        }
        let log_odds = weights::FILE_SCORE * self.scores.of_file(file).max(f32::MIN_POSITIVE).ln()
            + weights::FILE_ROLE_AGAIN * prior(self.view.entry(file).role, self.query).ln()
            + weights::FILE_BEST_HEAD * best_head;
        Ok(Judged { file, log_odds, places })
    }

    /// A member of a small type, or a loose constant, is cited by itself when its name is the match.
    fn named_within(&self, facts: &Facts, whole: &Place) -> Option<Place> {
        if whole.symbol.as_ref().is_some_and(|own| own.kind.is_callable()) {
            return None;
        }
        let bar = whole.symbol.as_ref().map_or(0, |own| self.query.coverage(&own.name));
        let inner = facts
            .defined_in(&whole.chunk)
            .filter(|(_, it)| it.kind != SymbolKind::Impl && !it.kind.is_member());
        let covering = inner.map(|(index, symbol)| (self.query.coverage(&symbol.name), index, symbol));
        let best = covering.reduce(|best, next| if next.0 > best.0 { next } else { best });
        best.filter(|(count, ..)| *count > bar).map(|(_, index, symbol)| Place::of_symbol(index, symbol))
    }

    /// What a passage is worth whatever its words.
    fn standing(&self, facts: &Facts, whole: &Place, name: &str) -> f32 {
        let own_kind = whole.symbol.as_ref().map(|symbol| symbol.kind);
        let has_code = own_kind.is_some_and(|kind| kind.is_callable() || holds_code(facts, &whole.chunk));
        let is_test = whole.symbol.as_ref().is_some_and(is_test) && !self.query.mentions(&["test"]);
        let when = |holds: bool, weight: f32| if holds { weight } else { 0.0 };
        weights::PASSAGE_LENGTH * (whole.chunk.lines.len().min(weights::MAX_COUNTED_LINES) as f32).ln()
            + when(has_code, weights::PASSAGE_HAS_CODE)
            + when(name.starts_with("__"), weights::PASSAGE_SPECIAL_METHOD)
            + when(is_test, weights::PASSAGE_TEST)
            + when(matches!(own_kind, None | Some(SymbolKind::Module)), weights::PASSAGE_OUTSIDE_ANY_SYMBOL)
    }

    fn presence<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> Presence {
        let terms: Vec<String> = texts.into_iter().flat_map(words).flat_map(word_terms).collect();
        let of_concept = |(concept, synonyms): (&Concept, &Vec<String>)| {
            let by_synonym =
                if terms.iter().any(|term| synonyms.contains(term)) { weights::SYNONYM } else { 0.0 };
            terms.iter().map(|term| likeness(concept, term)).fold(by_synonym, f32::max)
        };
        self.query.concepts.iter().zip(&self.synonyms).map(of_concept).collect()
    }

    /// How much of the query `parts` have between them, from 0 to 1. Rare words count most.
    fn share(&self, parts: &[&Presence]) -> f32 {
        let rarities = &self.evidence.rarities;
        let presence = |concept: usize| parts.iter().map(|part| part[concept]).fold(0.0, f32::max);
        let present: f32 =
            rarities.iter().enumerate().map(|(concept, rarity)| rarity * presence(concept)).sum();
        present / rarities.iter().sum::<f32>().max(f32::MIN_POSITIVE)
    }
}

impl Judged {
    /// Lifts the file if others of the `leading` files use its best passage.
    pub fn count_users(&mut self, view: &View, leading: &[FileId]) -> Result<()> {
        if let Some(symbol) = self.places.first().and_then(|(place, _)| place.symbol.as_ref()) {
            let users = view.files_with(Field::Uses, &symbol.name)?;
            let count = leading
                .iter()
                .filter(|file| **file != self.file && users.binary_search(file).is_ok())
                .count();
            self.log_odds += weights::FILE_USED_BY_OTHERS * (count as f32).ln_1p();
        }
        Ok(())
    }

    /// The best passage has the file's whole `chance`, as it shows the way to the others too. They have their share.
    pub fn into_passages(self, chance: f32) -> Vec<Passage> {
        let best = self.places.first().map_or(0.0, |(_, log_odds)| *log_odds);
        let total: f32 = self.places.iter().map(|(_, log_odds)| (log_odds - best).exp()).sum();
        let passage = |(nth, (place, log_odds)): (usize, (Place, f32))| {
            let odds = (log_odds - best).exp();
            let share = if nth == 0 { 1.0 } else { odds / total };
            (odds >= weights::RUNNER_UP_SHARE).then_some(Passage { place, score: chance * share })
        };
        self.places.into_iter().enumerate().filter_map(passage).collect()
    }
}

/// The symbol that is named on `line`, else the passage around it.
fn pinned(facts: &Facts, line: u32) -> Place {
    let named = (0..).zip(&facts.symbols).find(|(_, it)| it.name_line == line && it.kind != SymbolKind::Impl);
    named.map_or_else(|| Place::at_line(facts, line), |(index, symbol)| Place::of_symbol(index, symbol))
}

fn holds_code(facts: &Facts, chunk: &Chunk) -> bool {
    facts.defined_in(chunk).any(|(_, symbol)| symbol.kind.is_callable())
}

fn is_test(symbol: &Symbol) -> bool {
    symbol.kind == SymbolKind::Test || symbol.container.split('.').any(|outer| outer.starts_with("test"))
}

/// The first lines of a passage, which are often its comment, and those of its signature.
fn head<'t>(lines: &[&'t str], place: &Place) -> impl Iterator<Item = &'t str> {
    let range = place.chunk.lines;
    let name_line = place.symbol.as_ref().map(|symbol| symbol.name_line).filter(|line| range.contains(*line));
    let from = move |line: u32, count: usize| {
        lines.iter().take(range.end as usize).skip(line as usize - 1).take(count)
    };
    let signature = name_line.unwrap_or(range.start);
    let above = COMMENT_LINES.min((signature - range.start) as usize);
    let head = from(range.start, above).chain(from(signature, SIGNATURE_LINES));
    head.map(|line| &line[..line.floor_char_boundary(MAX_HEAD_LINE_BYTES)])
}
