//! What the user asked for: the task, the latest request, and those between them.

use super::items::{BRIEF_BYTES, list, note, statement};
use super::layout::{Item, Section, Style};
use crate::journal::entry::{Entry, is_in};
use crate::text::words;

const PIECE_BYTES: usize = 110;
/// A prompt of only these, such as "yes, go on", does not say what the work is.
const SMALL_TALK: &str = "again ahead all and carry continue do fine go going good great hello hey hi it keep next no now \
    ok okay on please proceed right sure thank thanks that the try y yeah yep yes you 계속 계속해 네 안녕 응 진행 진행해";
const MAX_EARLIER: usize = 4;
const MAX_TOPIC_WORDS: usize = 8;
const COMMON_WORDS: &str = "about after also been before continue could does from have into just like make more need \
    please should some that them then there these they this want what when where which will with would your";

pub struct Requests {
    task: Option<Entry>,
    /// Unless that is the task.
    latest: Option<Entry>,
    /// The others, newest first.
    earlier: Vec<Entry>,
    total: usize,
}

impl Requests {
    /// From the `first` few of a conversation's `total` prompts, and its `newest` ones.
    pub fn new(first: &[Entry], total: usize, newest: Vec<Entry>) -> Self {
        let task = first.iter().find(|prompt| is_telling(prompt)).or(first.first()).cloned();
        let is_other = |prompt: &Entry| task.as_ref().is_some_and(|task| task.id != prompt.id);
        let mut newest = newest.into_iter();
        Self {
            latest: newest.next().filter(is_other),
            earlier: newest.filter(is_other).collect(),
            task,
            total,
        }
    }

    pub fn sections(&self) -> Vec<Section> {
        let mut sections = Vec::new();
        sections.extend(
            self.task.iter().map(|task| prose("Task", if self.latest.is_some() { 8 } else { 20 }, task)),
        );
        sections.extend(self.latest.iter().map(|latest| prose("Latest request", 14, latest)));
        let items = self.worth_showing().take(MAX_EARLIER).map(|prompt| statement(prompt, BRIEF_BYTES));
        let weight = if self.latest.as_ref().is_none_or(is_telling) { 3 } else { 8 };
        let earlier = list("Earlier requests, newest first", "request", weight, items.collect());
        sections.push(Section { total: self.total.saturating_sub(sections.len()), ..earlier });
        sections
    }

    /// The prompts that are too old for a section of their own.
    pub fn older(&self) -> impl Iterator<Item = &Entry> {
        self.worth_showing().skip(MAX_EARLIER)
    }

    /// The prompt just before often gives the latest its sense, however little it says.
    fn worth_showing(&self) -> impl Iterator<Item = &Entry> {
        self.earlier.iter().take(1).chain(self.earlier.iter().skip(1).filter(|prompt| is_telling(prompt)))
    }

    /// The words that say what the work is about.
    pub fn topic(&self) -> String {
        let is_rare = |word: &&str| word.len() > 3 && !is_in(COMMON_WORDS, word);
        let prompts = self
            .latest
            .iter()
            .chain(&self.earlier)
            .find(|prompt| is_telling(prompt))
            .into_iter()
            .chain(&self.task);
        let words =
            prompts.flat_map(|prompt| words::words(&prompt.text).filter(is_rare).take(MAX_TOPIC_WORDS));
        words.collect::<Vec<_>>().join(" ")
    }
}

fn is_telling(prompt: &Entry) -> bool {
    words::words(&prompt.text).any(|word| !is_in(SMALL_TALK, word))
}

/// A prompt in pieces, so that it can have as much of the room as is spare.
fn prose(title: &str, weight: usize, prompt: &Entry) -> Section {
    let whole = Item::new(&prompt.text, 8 * PIECE_BYTES).text;
    let mut rest = whole.as_str();
    let pieces = std::iter::from_fn(|| {
        let piece;
        // The first piece holds a sentence or two in any script.
        let bytes = if rest.len() == whole.len() { 2 * PIECE_BYTES } else { PIECE_BYTES };
        (piece, rest) = rest.split_at(rest.floor_char_boundary(bytes));
        (!piece.is_empty()).then(|| Item { text: piece.to_owned(), ..Item::default() })
    });
    let title = format!("{title}{}", note(prompt));
    Section { style: Style::Prose, total: 1, ..list(&title, "request", weight, pieces.collect()) }
}
