//! BM25 over the index's postings, for chunks and for whole files at once, and matches of paths.

use std::collections::BTreeSet;

use foldhash::HashMap;
use rayon::prelude::*;

use super::query::{Concept, Query};
use super::weights;
use crate::error::Result;
use crate::index::symbols::{Field, FileId, Posting, View};
use crate::text::bm25::rarity;

/// What a ranking may go by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signals {
    All,
    /// All but that a file defines a name in the query.
    Text,
    /// Only the names of symbols.
    Names,
}

/// Scores by chunk number and by file id; 0 where nothing matched.
pub struct Evidence {
    pub chunk_text: Vec<f32>,
    /// The greatest of those.
    pub best_text: f32,
    pub chunk_names: Vec<f32>,
    pub file_text: Vec<f32>,
    /// From 0 to about 1, like the folder's.
    pub file_name: Vec<f32>,
    pub folder: Vec<f32>,
    /// For each concept of the query, how much it tells; 0 if no text has it.
    pub rarities: Vec<f32>,
    /// For each concept, the chunks that express it.
    in_text: Vec<Vec<(Posting, f32)>>,
    pub has_matching_name: Vec<bool>,
    /// Whether some word of the query is in no file.
    pub has_unknown_word: bool,
}

/// Shorter words have too many neighbours at one typo's distance.
const MIN_CORRECTED_LETTERS: usize = 5;
const MAX_CORRECTIONS: usize = 4;
/// A shorter term is part of too many words.
const MIN_PARTIAL_BYTES: usize = 3;

impl Evidence {
    pub fn gather(view: &View, query: &mut Query, signals: Signals) -> Result<Self> {
        let (chunks, files) = (view.chunk_count(), view.files().len());
        let mut evidence = Self {
            chunk_text: vec![0.0; chunks],
            best_text: f32::MIN_POSITIVE,
            chunk_names: vec![0.0; chunks],
            file_text: vec![0.0; files],
            file_name: Vec::new(),
            folder: Vec::new(),
            has_matching_name: vec![false; files],
            rarities: Vec::new(),
            in_text: Vec::new(),
            has_unknown_word: false,
        };
        let found = query.concepts.par_iter_mut().map(|concept| Found::of(view, concept));
        let found: Vec<Found> = found.collect::<Result<_>>()?;
        let of_paths = |field| match signals {
            Signals::Names => Ok(vec![0.0; files]),
            _ => path_scores(view, field, query),
        };
        let add_all = || {
            query.concepts.iter().zip(found).for_each(|(it, found)| evidence.add(view, it, found, signals))
        };
        let ((), (file_name, folder)) =
            rayon::join(add_all, || (of_paths(Field::Stem), of_paths(Field::Folder)));
        Ok(Self { file_name: file_name?, folder: folder?, ..evidence })
    }

    fn add(&mut self, view: &View, concept: &Concept, found: Found, signals: Signals) {
        let Found { in_text, in_names, is_unknown } = found;
        self.has_unknown_word |= is_unknown;
        let weight = if concept.is_joined { weights::JOINED_WORDS } else { 1.0 };
        let rarity = weight * rarity(in_text.len(), view.chunk_count()).powf(weights::RARITY_POWER);
        self.rarities.push(if in_text.is_empty() || concept.is_joined { 0.0 } else { rarity });
        if signals != Signals::Names {
            self.add_text(view, &in_text, rarity, weight);
            self.in_text.push(in_text);
        }
        for (posting, count) in in_names {
            let score = weights::NAMES_BM25
                .occurrences(count.min(1.0), posting.length as f32 / weights::MEAN_NAME_TERMS);
            self.chunk_names[chunk_number(view, posting)] += rarity * score;
            self.has_matching_name[posting.file as usize] = true;
        }
    }

    pub fn is_matched(&self, file: FileId) -> bool {
        let at = file as usize;
        self.file_text[at] > 0.0 || self.has_matching_name[at] || self.file_name[at] > 0.0
    }

    /// BM25 of the chunks of `files`, by number, where a word counts less the more of its file's chunks have it.
    /// The subject of a whole file tells none of its passages from another.
    pub fn within_files(&self, view: &View, files: &[FileId]) -> HashMap<usize, f32> {
        let mean = (view.total_length() as f32 / view.chunk_count() as f32).max(1.0);
        let (mut scores, mut is_wanted) = (HashMap::default(), vec![false; view.files().len()]);
        files.iter().for_each(|file| is_wanted[*file as usize] = true);
        for (found, overall) in self.in_text.iter().zip(&self.rarities) {
            for of_file in
                found.chunk_by(|a, b| a.0.file == b.0.file).filter(|it| is_wanted[it[0].0.file as usize])
            {
                let chunks = view.chunks(of_file[0].0.file).len();
                let here = overall * rarity(of_file.len(), chunks) / rarity(1, chunks);
                for (posting, count) in of_file {
                    let score = weights::CHUNK_BM25.occurrences(*count, posting.length as f32 / mean);
                    *scores.entry(chunk_number(view, *posting)).or_default() += here * score;
                }
            }
        }
        scores
    }

    fn add_text(&mut self, view: &View, found: &[(Posting, f32)], chunk_rarity: f32, weight: f32) {
        let mean = |among: usize| (view.total_length() as f32 / among as f32).max(1.0);
        let (chunk_mean, file_mean) = (mean(view.chunk_count()), mean(view.files().len()));
        let by_file = || found.chunk_by(|a, b| a.0.file == b.0.file);
        // In a project of few files, every word is in most of them.
        let file_rarity = chunk_rarity.midpoint(weight * rarity(by_file().count(), view.files().len()));
        for of_file in by_file() {
            for (posting, count) in of_file {
                let score = weights::CHUNK_BM25.occurrences(*count, posting.length as f32 / chunk_mean);
                let sum = &mut self.chunk_text[chunk_number(view, *posting)];
                *sum += chunk_rarity * score;
                self.best_text = self.best_text.max(*sum);
            }
            let (file, count) = (of_file[0].0.file, of_file.iter().map(|(_, count)| count).sum());
            self.file_text[file as usize] += file_rarity
                * weights::FILE_BM25.occurrences(count, view.summary(file).terms as f32 / file_mean);
        }
    }
}

/// The chunks that express one concept.
struct Found {
    in_text: Vec<(Posting, f32)>,
    in_names: Vec<(Posting, f32)>,
    /// No text has it as it was typed.
    is_unknown: bool,
}

impl Found {
    /// A `concept` that is unknown gains the spellings that are near it.
    fn of(view: &View, concept: &mut Concept) -> Result<Self> {
        let mut in_text = matches(view, Field::Text, concept)?;
        let is_unknown = in_text.is_empty() && !concept.is_joined;
        if is_unknown {
            concept.terms.extend(corrections(view, &concept.terms[0].0)?);
            in_text = matches(view, Field::Text, concept)?;
        }
        Ok(Self { in_text, in_names: matches(view, Field::Names, concept)?, is_unknown })
    }
}

/// The chunks that express `concept`, each once with its weighted count. Those of a file are together.
fn matches(view: &View, field: Field, concept: &Concept) -> Result<Vec<(Posting, f32)>> {
    let lists =
        concept.terms.iter().map(|(term, _)| view.look_up(field, term)).collect::<Result<Vec<_>>>()?;
    let mut found = Vec::with_capacity(lists.iter().map(|list| list.max_count()).sum());
    for (list, (_, weight)) in lists.iter().zip(&concept.terms) {
        list.visit(|posting| found.push((posting, weight * posting.count as f32)))?;
    }
    if concept.terms.len() > 1 {
        found.sort_by_key(|(posting, _)| (posting.file, posting.chunk));
        found.dedup_by(|(next, more), (kept, count)| {
            let is_same = (next.file, next.chunk) == (kept.file, kept.chunk);
            *count += if is_same { *more } else { 0.0 };
            is_same
        });
    }
    Ok(found)
}

/// The terms one typo away from `term`, or that it is the start of.
fn corrections(view: &View, term: &str) -> Result<Vec<(String, f32)>> {
    if term.len() < MIN_CORRECTED_LETTERS || !term.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return Ok(Vec::new());
    }
    let distance = |other: &str| match other.len().abs_diff(term.len()) {
        0 | 1 if strsim::osa_distance(term, other) == 1 => Some(0),
        extra => other.starts_with(term).then_some(extra),
    };
    let mut near: Vec<_> = view.terms(Field::Text, &term[..2], distance)?.into_iter().collect();
    near.sort_by_key(|(_, distance)| *distance);
    Ok(near.into_iter().take(MAX_CORRECTIONS).map(|(term, _)| (term, weights::OTHER_SPELLING)).collect())
}

/// How well the query names each file, or its folders. A rare word that is the whole name counts most.
fn path_scores(view: &View, field: Field, query: &Query) -> Result<Vec<f32>> {
    let mut scores = vec![0.0; view.files().len()];
    let most = rarity(1, scores.len());
    for concept in &query.concepts {
        let mut best: HashMap<FileId, f32> = HashMap::default();
        for term in likely_path_terms(view, field, concept)? {
            let likeness = likeness(concept, term);
            view.postings(field, term, |posting| {
                // A name of several parts has one more term, for the whole.
                let parts = posting.length.saturating_sub(1).max(1) as f32;
                let share = if field == Field::Stem { parts.recip() } else { 1.0 };
                let known = best.entry(posting.file).or_default();
                *known = known.max(likeness * share);
            })?;
        }
        let rarity = rarity(best.len(), scores.len()) / most;
        best.iter().for_each(|(file, likeness)| scores[*file as usize] += rarity * likeness);
    }
    Ok(scores)
}

/// Every term of `field` that has some [`likeness`] to `concept`, and a few that may not be in it.
fn likely_path_terms<'a>(view: &'a View, field: Field, concept: &'a Concept) -> Result<BTreeSet<&'a str>> {
    let (word, stem) = (&concept.word, &concept.terms[0].0);
    let mut terms = BTreeSet::new();
    if !concept.is_joined && stem.len() >= MIN_PARTIAL_BYTES {
        terms = view.path_terms_around(field, stem)?;
    }
    terms.extend(concept.terms.iter().map(|(term, _)| term.as_str()));
    terms.extend((MIN_PARTIAL_BYTES..=word.len()).filter_map(|end| word.get(..end)));
    terms.retain(|term| likeness(concept, term) > 0.0);
    Ok(terms)
}

/// From 0 to 1.
pub fn likeness(concept: &Concept, term: &str) -> f32 {
    let (word, stem) = (&concept.word, &concept.terms[0].0);
    match concept.terms.iter().find(|(own, _)| own == term) {
        Some((_, weight)) => weight.sqrt(),
        None if concept.is_joined || term.len() < MIN_PARTIAL_BYTES => 0.0,
        None if word.starts_with(term) => {
            weights::CLIPPED_NAME * (term.len() as f32 / word.len() as f32).sqrt()
        }
        None if stem.len() >= MIN_PARTIAL_BYTES && (term.starts_with(stem) || term.ends_with(stem)) => {
            weights::COMPOUND_NAME * stem.len() as f32 / term.len() as f32
        }
        None => 0.0,
    }
}

fn chunk_number(view: &View, posting: Posting) -> usize {
    view.chunks(posting.file).start + posting.chunk as usize
}
