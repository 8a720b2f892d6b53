//! One-pass ranking: BM25 over terms and trigram likeness over words, fused by reciprocal rank.
//!
//! Documents stream through and only the matching ones leave a small record, so no index is built.

use std::hash::{BuildHasher, Hash};
use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::bm25::{self, Bm25};
use super::words::{word_terms, words};

/// Terms and words of a query beyond this many are ignored, which keeps a record small.
const MAX_TERMS: usize = 32;
/// The constant of the paper that introduced reciprocal rank fusion.
const RRF_K: f32 = 60.0;
/// The customary `k1`. A line's length says little, so `b` is below the customary 0.75.
const BM25: Bm25 = Bm25 { k1: 1.2, b: 0.5 };
/// Set by judgement: words less alike than this are not each other's misspelling.
const MIN_LIKENESS: f32 = 0.6;
/// Set by judgement: a word inside a longer one is nearly as good as the word alone.
const CONTAINED_WORD: f32 = 0.9;
/// Set by judgement: a document with less of the query than this share of the best one's is noise.
const MIN_SHARE_OF_BEST: f32 = 0.3;
/// Small enough that a document's length only breaks ties.
const SHORTNESS_BONUS: f32 = 0.001;
/// Logs hold endless distinct ids, so the memory of words is emptied at this size.
const MAX_REMEMBERED_WORDS: usize = 50_000;
const MAX_WORD_BYTES: usize = 120;

/// Ranks `documents` for `query` and returns the positions of those that match, best first.
pub fn rank<S: AsRef<str>>(query: &str, documents: impl IntoIterator<Item = S>) -> Vec<usize> {
    let mut ranker = Ranker::new(query);
    for (position, document) in documents.into_iter().enumerate() {
        ranker.add(position, document.as_ref());
    }
    ranker.finish()
}

/// Fuses weighted rankings into one, best first, with each item's score.
pub fn fuse<T: Clone + Eq + Hash>(rankings: &[(f32, &[T])]) -> Vec<(T, f32)> {
    let mut fused: Vec<(T, f32)> = Vec::new();
    let mut positions: HashMap<T, usize> = HashMap::default();
    for (weight, ranking) in rankings {
        for (rank, item) in ranking.iter().enumerate() {
            let position = *positions.entry(item.clone()).or_insert(fused.len());
            if position == fused.len() {
                fused.push((item.clone(), 0.0));
            }
            fused[position].1 += weight / (RRF_K + 1.0 + rank as f32);
        }
    }
    fused.sort_by(|a, b| b.1.total_cmp(&a.1));
    fused
}

/// What one word of a document has in common with the query.
#[derive(Clone, Copy, Default)]
struct WordMatch {
    /// A bit for each query term among the word's terms.
    terms: u32,
    /// The query word that it most resembles, and how much, out of 255.
    like: (u8, u8),
}

/// How a document matches. Documents with equal ones rank alike.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Candidate {
    length: u32,
    has_phrase: bool,
    /// How often each term occurs, then how well each query word is matched.
    evidence: Box<[u8]>,
}

impl Candidate {
    /// How much of the query's words it holds, the rare ones counting most. Their evidence starts at `split`.
    fn coverage(&self, split: usize, rarities: &[f32]) -> f32 {
        let amounts = self.evidence[split..].iter().zip(&rarities[split..]);
        amounts.map(|(amount, rarity)| f32::from(*amount) * rarity).sum()
    }
}

pub struct Ranker {
    /// Each side of `a|b`, lower-cased.
    phrases: Vec<String>,
    terms: Vec<String>,
    words: Vec<Vec<char>>,
    has_digits: bool,
    /// The first letters of each term.
    term_starts: Vec<Vec<char>>,
    /// No other word can match.
    word_lengths: RangeInclusive<usize>,
    /// By the word's hash.
    remembered: HashMap<u64, WordMatch>,
    letters: Vec<char>,
    candidates: Vec<(usize, Candidate)>,
    /// For each position of a candidate's evidence, the documents that have any.
    frequencies: Vec<u32>,
    documents: u64,
    total_length: u64,
}

impl Ranker {
    pub fn new(query: &str) -> Self {
        let mut terms: Vec<String> = Vec::new();
        for term in words(query).flat_map(word_terms) {
            if terms.len() < MAX_TERMS && !terms.contains(&term) {
                terms.push(term);
            }
        }
        let folded = |word: &str| {
            let mut letters = Vec::new();
            fold(word, &mut letters);
            letters
        };
        let words: Vec<Vec<char>> = words(query).take(MAX_TERMS).map(folded).collect();
        let start = |term: &String| term.chars().take(term.chars().count().min(4) - 1).collect();
        Self {
            phrases: alternatives(query).map(str::to_lowercase).collect(),
            frequencies: vec![0; terms.len() + words.len()],
            has_digits: query.contains(|c: char| c.is_ascii_digit()),
            term_starts: terms.iter().map(start).collect(),
            word_lengths: terms.iter().map(String::len).fold(4, usize::min)..=MAX_WORD_BYTES,
            letters: Vec::new(),
            terms,
            words,
            remembered: HashMap::default(),
            candidates: Vec::new(),
            documents: 0,
            total_length: 0,
        }
    }

    /// Offers a document, and tells whether it matches at all.
    pub fn add(&mut self, id: usize, document: &str) -> bool {
        self.weigh(document).map(|candidate| self.enter(id, candidate)).is_some()
    }

    /// Counts a document towards the rarity of words, and tells how it matches, without ranking it.
    pub fn weigh(&mut self, document: &str) -> Option<Candidate> {
        let mut evidence = [0_u8; 2 * MAX_TERMS];
        let mut length = 0_u32;
        for word in words(document) {
            length = length.saturating_add(1);
            let WordMatch { mut terms, like: (query_word, likeness) } = self.match_word(word);
            if terms == 0 && likeness == 0 {
                continue;
            }
            while terms != 0 {
                let count = &mut evidence[terms.trailing_zeros() as usize];
                *count = count.saturating_add(1);
                terms &= terms - 1;
            }
            let best = &mut evidence[self.terms.len() + usize::from(query_word)];
            *best = likeness.max(*best);
        }
        self.documents += 1;
        self.total_length += u64::from(length);
        let evidence = &evidence[..self.frequencies.len()];
        let has_evidence = evidence.iter().any(|amount| *amount > 0);
        // A query of signs alone, such as `!=`, can match only as a phrase.
        let has_phrase = (has_evidence || self.words.is_empty()) && {
            let lower = document.to_lowercase();
            self.phrases.iter().any(|phrase| lower.contains(phrase))
        };
        if !has_evidence && !has_phrase {
            return None;
        }
        for (frequency, amount) in self.frequencies.iter_mut().zip(evidence) {
            *frequency += u32::from(*amount > 0);
        }
        Some(Candidate { length, has_phrase, evidence: evidence.into() })
    }

    pub fn enter(&mut self, id: usize, candidate: Candidate) {
        self.candidates.push((id, candidate));
    }

    /// Forgets the documents that `stays` refuses.
    pub fn retain(&mut self, stays: impl Fn(usize) -> bool) {
        self.candidates.retain(|(id, _)| stays(*id));
    }

    /// Forgets the documents that hold much less of the query than the best one. Either side of `a|b` is enough.
    pub fn drop_weak(&mut self) {
        let rarities = self.rarities();
        let coverage = |candidate: &Candidate| candidate.coverage(self.terms.len(), &rarities);
        let best = self.candidates.iter().map(|(_, candidate)| coverage(candidate)).fold(0.0, f32::max);
        if self.phrases.len() == 1 && self.words.len() > 1 {
            self.candidates.retain(|(_, candidate)| {
                candidate.has_phrase || coverage(candidate) >= best * MIN_SHARE_OF_BEST
            });
        }
    }

    fn rarities(&self) -> Vec<f32> {
        self.frequencies
            .iter()
            .map(|holders| bm25::rarity(*holders as usize, self.documents as usize))
            .collect()
    }

    /// The ids of the matching documents, best first; among equals, in the order they came.
    pub fn finish(&self) -> Vec<usize> {
        let (documents, rarities) = (self.documents as f32, self.rarities());
        let mean_length = (self.total_length as f32 / documents).max(1.0);
        let split = self.terms.len();
        let bm25 = self.ranking(|candidate| {
            let length = candidate.length as f32 / mean_length;
            let counts = candidate.evidence[..split].iter().map(|count| f32::from(*count));
            counts.zip(&rarities).map(|(count, rarity)| rarity * BM25.occurrences(count, length)).sum()
        });
        let likeness = self.ranking(|candidate| {
            candidate.coverage(split, &rarities) * (1.0 + SHORTNESS_BONUS / (1.0 + candidate.length as f32))
        });
        let phrase =
            self.ranking(|candidate| f32::from(candidate.has_phrase) / (1.0 + candidate.length as f32));
        let fused = fuse(&[(1.0, &bm25), (1.0, &likeness), (1.0, &phrase)]);
        fused.into_iter().map(|(id, _)| id).collect()
    }

    fn ranking(&self, score: impl Fn(&Candidate) -> f32) -> Vec<usize> {
        let mut scored: Vec<(f32, usize)> =
            self.candidates.iter().map(|(id, candidate)| (score(candidate), *id)).collect();
        scored.retain(|(score, _)| *score > 0.0);
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().map(|(_, id)| id).collect()
    }

    #[inline]
    fn match_word(&mut self, word: &str) -> WordMatch {
        if !self.word_lengths.contains(&word.len())
            || (!self.has_digits && word.as_bytes()[0].is_ascii_digit())
        {
            return WordMatch::default();
        }
        let key = self.remembered.hasher().hash_one(word.as_bytes());
        if let Some(known) = self.remembered.get(&key) {
            return *known;
        }
        if self.remembered.len() >= MAX_REMEMBERED_WORDS {
            self.remembered.clear();
        }
        let found = self.compare_word(word);
        self.remembered.insert(key, found);
        found
    }

    fn compare_word(&mut self, word: &str) -> WordMatch {
        let mut found = WordMatch::default();
        fold(word, &mut self.letters);
        // Stemming is the slow step, and a stem starts like its word.
        let is_in_word = |start: &Vec<char>| {
            start.is_empty()
                || self.letters.windows(start.len()).any(|part| part[0] == start[0] && part == start)
        };
        if self.term_starts.iter().any(is_in_word) {
            for term in word_terms(word) {
                if let Some(index) = self.terms.iter().position(|wanted| *wanted == term) {
                    found.terms |= 1 << index;
                }
            }
        }
        for (index, wanted) in self.words.iter().enumerate() {
            let likeness = (likeness(wanted, &self.letters) * 255.0) as u8;
            if likeness > found.like.1 {
                found.like = (index as u8, likeness);
            }
        }
        found
    }
}

/// The sides of `a|b`.
pub fn alternatives(query: &str) -> impl Iterator<Item = &str> {
    query.split('|').map(|side| side.trim_end_matches('\\').trim()).filter(|side| !side.is_empty())
}

fn fold(word: &str, letters: &mut Vec<char>) {
    letters.clear();
    if word.is_ascii() {
        letters.extend(
            word.bytes().filter(|byte| *byte != b'_').map(|byte| char::from(byte.to_ascii_lowercase())),
        );
    } else {
        letters.extend(word.chars().filter(|c| *c != '_').flat_map(char::to_lowercase));
    }
}

/// From 0 to 1: how much of `wanted` is in `word`, allowing for a typo.
fn likeness(wanted: &[char], word: &[char]) -> f32 {
    if wanted == word {
        return 1.0;
    }
    if wanted.len() < 3 || word.len() < 3 {
        return 0.0;
    }
    // A number that is nearly right is another number.
    if wanted.iter().all(char::is_ascii_digit) {
        let is_whole = word.split(|c| !c.is_ascii_digit()).any(|digits| digits == wanted);
        return if is_whole { CONTAINED_WORD } else { 0.0 };
    }
    let is_in_word = |trigram: &&[char; 3]| {
        word.array_windows().any(|other: &[char; 3]| other[0] == trigram[0] && other[1..] == trigram[1..])
    };
    let shared = wanted.array_windows().filter(is_in_word).count();
    let contained = shared as f32 / (wanted.len() - 2) as f32;
    if contained >= MIN_LIKENESS && (shared >= 4 || contained == 1.0) {
        return CONTAINED_WORD * contained;
    }
    // Two swapped letters spoil up to four trigrams, which is all that a short word has.
    if wanted.len() >= 5 && is_one_edit_apart(wanted, word) { MIN_LIKENESS } else { 0.0 }
}

fn is_one_edit_apart(a: &[char], b: &[char]) -> bool {
    let start = a.iter().zip(b).take_while(|(x, y)| x == y).count();
    let (a, b) = (&a[start..], &b[start..]);
    let end = a.iter().rev().zip(b.iter().rev()).take_while(|(x, y)| x == y).count();
    match (&a[..a.len() - end], &b[..b.len() - end]) {
        ([] | [_], [] | [_]) => true,
        ([w, x], [y, z]) => w == z && x == y,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DOCUMENTS: [&str; 6] = [
        "connection pool opened",
        "panic in parseUserToken at line 4041",
        "connection refused by the gateway",
        "could not receive the reply",
        "인증을 처리하지 못했습니다",
        "left != right",
    ];

    #[test]
    fn parts_typos_stems_and_korean_find_their_document() {
        for (query, best) in [
            ("connection refused", 2),
            ("user_token", 1),
            ("serTok", 1),
            ("conection refsued", 2),
            ("recieve", 3),
            ("replies", 3),
            ("인증 처리", 4),
            ("!=", 5),
        ] {
            assert_eq!(rank(query, DOCUMENTS).first(), Some(&best), "{query}");
        }
    }

    #[test]
    fn either_side_of_a_bar_matches() {
        let mut found = rank("panic|gateway", DOCUMENTS);
        found.sort_unstable();
        assert_eq!(found, [1, 2]);
    }

    #[test]
    fn unrelated_words_and_near_numbers_match_nothing() {
        for query in ["zebra", "404", "", "_"] {
            assert_eq!(rank(query, DOCUMENTS), [0_usize; 0], "{query}");
        }
    }
}
