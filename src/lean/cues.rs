//! What a conversation has lately said and done, as weights of the words that may point into a file.

use std::cell::OnceCell;
use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::weights::{HALF_LIFE_CUES, MAX_CUE_BYTES, PLACE_CUES, RECENT_CUES, REQUEST_WEIGHT, RESULT_WEIGHT};
use crate::text::json::strings_in;
use crate::text::words::{parts, words};
use crate::transcript::{Event, EventKind, Role};

/// Shorter words are in every file.
const MIN_TERM_BYTES: usize = 3;

#[derive(Default)]
pub struct Cues {
    /// The oldest first.
    recent: VecDeque<Cue>,
    /// What the user, or a subagent's parent, asked for last.
    request: String,
    /// The size of the latest prompt, and of the largest that the model takes.
    pub context_tokens: Option<u64>,
    pub window_tokens: Option<u64>,
}

struct Cue {
    text: String,
    weight: f32,
    /// A replay weighs the same cues for many reads.
    terms: OnceCell<Vec<Term>>,
}

/// A word or a part of one, whatever its case: `retryCount` and `retry_count` are one term.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Term {
    hash: u64,
    /// Whether it is a whole name of several parts.
    pub is_identifier: bool,
}

impl Cues {
    pub fn note(&mut self, event: &Event<'_>) {
        match &event.kind {
            EventKind::Prompt(text) => self.note_request(text),
            EventKind::Command { arguments, .. } => self.add(arguments, 1.0),
            EventKind::Injected(text) if event.origin.agent.is_some() && self.request.is_empty() => {
                self.note_request(&text.get());
            }
            EventKind::Reply(text) | EventKind::Summary(text) => self.add(&text.get(), 1.0),
            EventKind::Call(call) => {
                let input = call.input.get();
                match serde_json::from_str::<Value>(&input) {
                    Ok(arguments) => self.add(&strings_in(&arguments).join("\n"), 1.0),
                    Err(_) => self.add(&input, 1.0),
                }
            }
            EventKind::Result(outcome) => self.add(&outcome.text.get(), RESULT_WEIGHT),
            EventKind::Compaction => (self.recent, self.context_tokens) = Default::default(),
            EventKind::Request(request) => match request.role {
                Role::Turn if request.tokens.prompt() > 0 => {
                    self.context_tokens = Some(request.tokens.prompt());
                }
                Role::Iterated { context } => self.context_tokens = Some(context),
                _ => {}
            },
            _ => {}
        }
    }

    pub fn note_request(&mut self, text: &str) {
        // "Go on" leaves the task as it was.
        if words(text).nth(2).is_some() || self.request.is_empty() {
            self.request = start_of(text).to_owned();
        }
        self.add(text, 1.0);
    }

    pub fn has_request(&self) -> bool {
        !self.request.is_empty()
    }

    /// Each term with the weight of its strongest mention, from 0 to 1.
    pub(super) fn weights(&self) -> HashMap<Term, f32> {
        let mut by_term: HashMap<Term, f32> =
            words(&self.request).flat_map(terms).map(|term| (term, REQUEST_WEIGHT)).collect();
        for (age, cue) in self.recent.iter().rev().enumerate() {
            let weight = cue.weight * 0.5_f32.powf(age as f32 / HALF_LIFE_CUES);
            for term in cue.terms.get_or_init(|| distinct_terms(&cue.text)) {
                let strongest = by_term.entry(*term).or_default();
                *strongest = strongest.max(weight);
            }
        }
        by_term
    }

    /// The lines of the file `name` that traces, searches and people have just mentioned, the latest first.
    pub(super) fn places(&self, name: &str) -> Vec<u32> {
        let recent = self.recent.iter().rev().take(PLACE_CUES).map(|cue| &cue.text);
        let mut lines = Vec::new();
        for text in recent.chain([&self.request]) {
            for (at, _) in text.match_indices(name) {
                let is_whole_name = !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
                let after = &text[at + name.len()..];
                let mut separators = [":", "\", line ", " line ", "#L", "("].into_iter();
                let number = separators.find_map(|separator| words(after.strip_prefix(separator)?).next());
                lines.extend(number.filter(|_| is_whole_name).and_then(|number| number.parse::<u32>().ok()));
            }
        }
        lines
    }

    fn add(&mut self, text: &str, weight: f32) {
        if text.trim_start().is_empty() {
            return;
        }
        if self.recent.len() == RECENT_CUES {
            self.recent.pop_front();
        }
        self.recent.push_back(Cue { text: start_of(text).to_owned(), weight, terms: OnceCell::new() });
    }
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_CUE_BYTES)]
}

fn distinct_terms(text: &str) -> Vec<Term> {
    let distinct: HashSet<&str> = words(text).filter(|word| has_terms(word)).collect();
    distinct.into_iter().flat_map(terms).collect()
}

pub fn has_terms(word: &str) -> bool {
    word.len() >= MIN_TERM_BYTES && !word.starts_with(|c: char| c.is_ascii_digit())
}

/// The parts of `word`, and last the word itself if it has several.
pub fn terms(word: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    let (mut whole, mut count) = (0, 0);
    for part in parts(word) {
        (whole, count) = (hash(whole, part), count + 1);
        if part.len() >= MIN_TERM_BYTES {
            terms.push(Term { hash: hash(0, part.strip_suffix('s').unwrap_or(part)), is_identifier: false });
        }
    }
    if count > 1 {
        terms.push(Term { hash: whole, is_identifier: true });
    }
    terms
}

/// Carries the hash `so_far` on through `text`, as FNV does.
fn hash(so_far: u64, text: &str) -> u64 {
    let step =
        |hash: u64, byte: u8| (hash ^ u64::from(byte.to_ascii_lowercase())).wrapping_mul(0x100_0000_01b3);
    text.bytes().fold(so_far, step)
}
