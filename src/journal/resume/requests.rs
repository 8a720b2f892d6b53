//! What the user asked for: the task in hand, the latest request, and a few before them.

use super::items::{BRIEF_BYTES, list, note, weight};
use super::layout::{Item, Section, Style};
use super::replies;
use crate::journal::capture::{ON_REFUSING, is_only_rules};
use crate::journal::entry::Entry;
use crate::journal::wording::{content_words, is_in, is_order, is_question, plain};

const PIECE_BYTES: usize = 110;
const MAX_PIECES: usize = 8;
/// A prompt of only these, such as "yes, go on", does not say what the work is.
const SMALL_TALK: &str = "agreed approved both carry continue correct done exactly fine first going good great hello hey hi \
    keep lgtm looks next nope option perfect proceed right second sounds sure thank thanks third try until yeah yep yup \
    계속 계속해 네 아니 안녕 응 좋아 진행 진행해";
/// An answer that starts with one of these responds to a proposal, however it goes on.
const ASSENTS: &str = "yes yeah yep yup no nope sure ok okay both option";
const MAX_SHORT_ANSWER_BYTES: usize = 60;
const MAX_PROPOSAL_BYTES: usize = 240;
/// A statement with fewer words that name something is a remark.
const MIN_TASK_WORDS: usize = 3;
/// After more requests than this, a conversation has left its task even if nobody said so.
const MAX_FOLLOW_UPS: usize = 3;
const MAX_EARLIER: usize = 3;
const MAX_TOPIC_WORDS: usize = 8;
/// An old prompt that shares fewer words with the task is unlikely to bear on it.
const MIN_SHARED_WORDS: usize = 2;

pub struct Requests<'e> {
    task: Option<&'e Entry>,
    /// Unless that is the task.
    latest: Option<&'e Entry>,
    /// Newest first.
    prompts: &'e [Entry],
    replies: &'e [Entry],
    total: usize,
}

impl<'e> Requests<'e> {
    /// From the newest of a conversation's `total` prompts and of its replies, and its `first` prompts.
    pub fn new(prompts: &'e [Entry], first: &'e [Entry], replies: &'e [Entry], total: usize) -> Self {
        let too_old = first.iter().rev().filter(|old| prompts.last().is_some_and(|last| old.at < last.at));
        let mut tasks = prompts.iter().chain(too_old).filter(|prompt| sets_a_task(prompt));
        let mut chain: Vec<&Entry> = tasks.next().into_iter().collect();
        while let (Some(newer), Some(older)) = (chain.last(), tasks.next()) {
            let mut between = replies.iter().filter(|reply| (older.at..newer.at).contains(&reply.at));
            if between.next().is_some_and(replies::says_done) {
                break;
            }
            if chain.len() > MAX_FOLLOW_UPS {
                chain.truncate(1);
                break;
            }
            chain.push(older);
        }
        let task = chain.last().copied();
        let latest = prompts.first().filter(|latest| task.is_none_or(|task| task.id != latest.id));
        Self { task, latest, prompts, replies, total }
    }

    pub fn sections(&self) -> Vec<Section> {
        let mut sections = Vec::new();
        let task_weight = if self.latest.is_some() { weight::TASK } else { weight::ONLY_REQUEST };
        sections.extend(self.task.map(|task| self.prose("Task", task_weight, task)));
        sections
            .extend(self.latest.map(|latest| self.prose("Latest request", weight::LATEST_REQUEST, latest)));
        let item = |prompt: &Entry| Item {
            note: note(prompt),
            ..Item::new(&self.with_proposal(prompt), BRIEF_BYTES)
        };
        let items = self.earlier().take(MAX_EARLIER).map(item).collect();
        let earlier = list("Earlier requests, newest first", "request", weight::EARLIER_REQUESTS, items);
        sections.push(Section { total: self.total.saturating_sub(sections.len()), ..earlier });
        sections
    }

    /// The prompts that are too old for a section of their own, and share words with the task.
    pub fn related(&self) -> impl Iterator<Item = &'e Entry> {
        let topic: Vec<String> =
            self.topic().split_whitespace().filter(|word| !is_order(word)).map(str::to_owned).collect();
        let last_shown_at = self.earlier().nth(MAX_EARLIER - 1).map_or(0, |prompt| prompt.at);
        let task_id = self.task.map(|task| task.id);
        let older =
            self.prompts.iter().filter(move |prompt| prompt.at < last_shown_at && Some(prompt.id) != task_id);
        older.filter(move |prompt| {
            let words = plain(opening(prompt));
            let shared = topic.iter().filter(|word| words.split(' ').any(|own| own == *word)).count();
            shared >= MIN_SHARED_WORDS && !is_order(&words) && !is_rules(prompt)
        })
    }

    /// The words that say what the work is about.
    pub fn topic(&self) -> String {
        let mut topic: Vec<String> = Vec::new();
        for prompt in self.latest.into_iter().chain(self.task) {
            let words = plain(opening(prompt));
            let telling = telling_words(&words).filter(|word| !topic.iter().any(|known| known == word));
            let telling: Vec<String> = telling.take(MAX_TOPIC_WORDS).map(str::to_owned).collect();
            topic.extend(telling);
        }
        topic.join(" ")
    }

    /// Newest first. What the user said on refusing a call never hides the request that it interrupted.
    fn earlier(&self) -> impl Iterator<Item = &'e Entry> {
        let is_shown =
            |prompt: &Entry| [self.task, self.latest].iter().flatten().any(|it| it.id == prompt.id);
        let last_typed = self.prompts.iter().find(|prompt| prompt.detail != ON_REFUSING);
        let others = self.prompts.iter().filter(move |prompt| {
            let is_worth_showing =
                telling_words(&plain(opening(prompt))).next().is_some() && !is_rules(prompt);
            last_typed.is_none_or(|last| last.id != prompt.id) && is_worth_showing
        });
        last_typed.into_iter().chain(others).filter(move |prompt| !is_shown(prompt))
    }

    /// The prompt's text, and if that is a short answer, what it answers.
    fn with_proposal(&self, prompt: &Entry) -> String {
        let previous_at = self.prompts.iter().find(|other| other.at < prompt.at).map_or(0, |other| other.at);
        let reply =
            self.replies.iter().find(|reply| reply.at < prompt.at).filter(|reply| reply.at >= previous_at);
        let is_answer = is_short_answer(prompt) && prompt.detail != ON_REFUSING;
        match reply.filter(|_| is_answer).and_then(|reply| replies::proposal(reply, &prompt.text)) {
            Some(proposal) => {
                format!("{} [to the agent's: {}]", prompt.text, Item::new(&proposal, MAX_PROPOSAL_BYTES).text)
            }
            None => prompt.text.clone(),
        }
    }

    /// A prompt in pieces, so that it can have as much of the room as is spare.
    fn prose(&self, title: &str, weight: usize, prompt: &Entry) -> Section {
        let whole = Item::new(&self.with_proposal(prompt), MAX_PIECES * PIECE_BYTES).text;
        // The first piece holds a sentence or two in any script, or an answer with its proposal.
        let mut bytes = if is_short_answer(prompt) { whole.len() } else { 2 * PIECE_BYTES };
        let (mut pieces, mut rest) = (Vec::new(), whole.as_str());
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(rest.floor_char_boundary(bytes));
            pieces.push(Item { text: piece.to_owned(), ..Item::default() });
            (rest, bytes) = (after, PIECE_BYTES);
        }
        let title = format!("{title}{}", note(prompt));
        Section { style: Style::Prose, total: 1, ..list(&title, "request", weight, pieces) }
    }
}

/// Enough of a prompt to tell what sort it is.
fn opening(prompt: &Entry) -> &str {
    &prompt.text[..prompt.text.floor_char_boundary(3 * PIECE_BYTES)]
}

fn telling_words(plain: &str) -> impl Iterator<Item = &str> {
    content_words(plain).filter(|word| word.len() > 1 && !is_in(SMALL_TALK, word))
}

fn is_short_answer(prompt: &Entry) -> bool {
    let words = plain(opening(prompt));
    let assents =
        words.split(' ').next().is_some_and(|first| is_in(ASSENTS, first) || first.parse::<u8>().is_ok());
    prompt.text.len() <= MAX_SHORT_ANSWER_BYTES && (assents || telling_words(&words).next().is_none())
}

fn is_rules(prompt: &Entry) -> bool {
    opening(prompt).len() == prompt.text.len() && is_only_rules(&prompt.text)
}

fn sets_a_task(prompt: &Entry) -> bool {
    let words = plain(opening(prompt));
    let count = telling_words(&words).count();
    let is_aside = is_question(opening(prompt)) && count <= MIN_TASK_WORDS;
    let is_request = if is_order(&words) { count > 1 } else { count >= MIN_TASK_WORDS && !is_aside };
    is_request && prompt.detail != ON_REFUSING && !is_rules(prompt)
}
