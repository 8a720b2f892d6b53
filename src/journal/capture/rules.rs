//! Finds, word for word, the standing rules in a prompt: what the user asks of the agent, with its subject.
//!
//! The model believes what the block says, so a sentence that may be no rule is left out.

use crate::journal::prose::{is_rule_heading, list_item, sentences};
use crate::journal::wording::{
    after_start, around, content_words, first_word, has, is_in, is_order, is_question, plain, starts_with,
    without_fillers, without_quotations,
};
use crate::text::budget::clip;

pub const MAX_SENTENCE_BYTES: usize = 320;
const MAX_RULES_PER_PROMPT: usize = 24;
const MAX_LIST_ITEMS: usize = 20;

/// How strictly a rule binds. The numbers are stored as its weight, and only order the rules in a full block.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Force {
    Preference = 4,
    Obligation = 6,
    Prohibition = 7,
}

/// At the start of a clause, and before a verb in its plain form.
const BEFORE_A_VERB: [(Force, &str); 2] = [
    (
        Force::Prohibition,
        "never ever|never|do not ever|don't ever|do not|don't|dont|you must not|you mustn't|you must never|you may not|\
        you should not|you shouldn't|you should never|you are not allowed to|you're not allowed to|we must not|\
        we should never|we should not|we shouldn't|let's not|let's never|i don't want you to|i do not want you to|\
        try not to|be careful not to",
    ),
    (
        Force::Obligation,
        "always|you must|you should always|we must|we should always|i want you to always|to always",
    ),
];
/// At the start of a clause, and before anything.
const OPENERS: [(Force, &str); 3] = [
    (
        Force::Prohibition,
        "under no circumstances|stay out of|stay away from|hands off|i don't want any|i do not want any",
    ),
    (
        Force::Obligation,
        "avoid|stick to|stick with|make sure|be sure|use only|only use|only touch|only edit|only change|only modify|\
        only commit|only run|only add|only work|only fix|from now on|going forward|whenever you|every time you|\
        before you commit|before you push|before committing|before pushing|ask before|ask me before",
    ),
    (Force::Preference, "prefer|i prefer|ensure|preserve"),
];
/// Anywhere in a statement.
const REQUIREMENTS: [(Force, &str); 2] = [
    (
        Force::Prohibition,
        "must not|must never|mustn't|should never|off limits|off-limits|niemals|auf keinen fall|\
        not to be touched|not to be changed",
    ),
    (
        Force::Obligation,
        "must always|must stay|must remain|must keep|must still|must pass|should always|should stay|should remain|\
        has to stay|have to stay|needs to stay|need to stay",
    ),
];
/// Anywhere in an order.
const CONDITIONS: &str = "without changing|without touching|without modifying|without breaking|without adding|\
    without using|from now on|at all times|before every|after every|before each commit|after each change|\
    before committing|before pushing|before you commit";
/// After "don't" or "never", these make a remark and no order.
const NOT_ORDERS: &str = "been bother care done forget get got had happen has heard i is knew know like mind need ran \
    really recall remember saw see seem seen the think thought understand want was we worry you a an";
const VERBS_THAT_LOOK_INFLECTED: &str = "alias embed exceed feed focus proceed seed speed bring ping string";
/// "No mocks" is a rule where "no errors" is a report.
const REFUSED_THINGS: &str = "comments commits crates dependencies dependency deps emoji emojis fallbacks globals hacks \
    libraries mocks packages placeholders refactoring refactors stubs workarounds";
/// What follows these is someone else's wording.
const REPORTING: &str =
    "says|said|saying|wrote|told|tells|warns|claims|complains|prints|error|warning|message|comment";
/// What is asked for one turn does not stand.
const FOR_ONE_TURN: &str = "this reply|this one reply|this answer|this turn|this message|just this once";
const PRONOUNS: &str = "it them that this those these they there so";
const VAGUE_NOUNS: &str = "code file files folder function part stuff thing things way";
/// Korean, Chinese and Japanese put these inside words.
const FRAGMENTS: [(Force, &str); 2] = [
    (
        Force::Prohibition,
        "지 마|지마|지 말|지말|금지|면 안 |면 안돼|不要|禁止|不得|切勿|ないでください|ないで。|てはいけ",
    ),
    (Force::Obligation, "만 사용해|만 사용하|만 써|야 합니다|야 한다|必须|务必"),
];
/// These make a rule only together with the ending of an order.
const ADVERB_FRAGMENTS: &str = "반드시|항상|꼭 |必ず|常に";
const ORDER_ENDINGS: &str = "세요|줘|해라|할 것|해|ください|して";

/// The standing rules in the lines that a user typed, the strictest first.
pub fn find(lines: &[String]) -> Vec<(String, Force)> {
    let mut found = Vec::new();
    let (mut lead_in, mut previous) = ("", "");
    let mut index = 0;
    while let Some(line) = lines.get(index) {
        index += 1;
        let item = list_item(line);
        if item.is_none() && !line.is_empty() {
            lead_in = if line.ends_with(':') || is_rule_heading(line) { line } else { "" };
        }
        if let Some(item) = item.filter(|item| is_rule_heading(lead_in) && !is_question(item)) {
            found.push((listed_rule(lead_in, item), force(item).unwrap_or(Force::Obligation)));
            continue;
        }
        for sentence in sentences(item.unwrap_or(line)) {
            let subject = std::mem::replace(&mut previous, sentence);
            let Some(force) = force(sentence) else { continue };
            let rule = if sentence.ends_with(':') {
                let (items, lines_used) = list_at(&lines[index..]);
                index += lines_used;
                (!items.is_empty()).then(|| format!("{sentence} {}", items.join("; ")))
            } else if item.is_some() && is_scope(lead_in) {
                Some(format!("{lead_in} {sentence}"))
            } else if lacks_subject(sentence) {
                with_subject(subject, sentence)
            } else {
                Some(from_its_clause(sentence).to_owned())
            };
            // A rule that has become the next one's subject need not stand twice.
            if let Some(rule) = rule {
                found.pop_if(|(last, _): &mut (String, Force)| last == subject && rule.starts_with(subject));
                found.push((rule, force));
            }
        }
    }
    found.sort_by_key(|(_, force)| std::cmp::Reverse(*force));
    found.truncate(MAX_RULES_PER_PROMPT);
    found.into_iter().map(|(rule, force)| (clip(&rule, MAX_SENTENCE_BYTES).into_owned(), force)).collect()
}

/// Whether `prompt` sets rules and asks for nothing else.
pub fn is_only_rules(prompt: &str) -> bool {
    let sets_a_rule = |sentence: &str| {
        let opening =
            clauses(sentence).find(|clause| !without_fillers(clause).is_empty()).unwrap_or_default();
        clause_force(&opening, true).is_some()
    };
    prompt.lines().flat_map(sentences).all(sets_a_rule)
}

/// How strictly `sentence` binds the agent, if it does.
fn force(sentence: &str) -> Option<Force> {
    let own_words = without_quotations(sentence);
    let whole = plain(&own_words);
    let is_order = is_order(&whole);
    if (is_question(sentence) && !is_order) || has(&whole, FOR_ONE_TURN) {
        return None;
    }
    let mut strictest = fragment_force(&own_words);
    for clause in clauses(&own_words) {
        strictest = strictest.max(clause_force(&clause, sentence.ends_with(':')));
        // "Fix it and don't push" holds an order where "they fail and don't print" holds none.
        let joints: &[&str] = if is_order { &["please", "and", "but", "just"] } else { &["please"] };
        for joint in joints {
            let mut rest = clause.as_str();
            while let Some((_, after)) = around(rest, joint) {
                strictest = strictest.max(opener_force(without_fillers(after), false));
                rest = after;
            }
        }
        if !is_order && strictest.is_none() && has(&clause, REPORTING) {
            return None;
        }
    }
    let start = without_fillers(&whole);
    let is_choice =
        starts_with(start, "use") && has(start, "not|never|only|instead of|rather than|for all|for every");
    let is_refusal = starts_with(start, "can you not|could you not|can you please not|could you please not");
    strictest
        .max((is_choice || is_refusal || (is_order && has(&whole, CONDITIONS))).then_some(Force::Obligation))
}

fn clauses(sentence: &str) -> impl Iterator<Item = String> {
    sentence.split([',', ';', ':', '(', '—', '–']).flat_map(|clause| clause.split(" - ")).map(plain)
}

fn clause_force(clause: &str, has_list: bool) -> Option<Force> {
    let is_short = clause.split(' ').count() <= 5;
    let refuses_a_thing = starts_with(clause, "no|and no|please no|also no")
        && is_short
        && clause
            .trim_end_matches(" please")
            .rsplit(' ')
            .next()
            .is_some_and(|last| is_in(REFUSED_THINGS, last));
    if refuses_a_thing {
        return Some(Force::Obligation);
    }
    let required = REQUIREMENTS.iter().find(|(_, phrases)| {
        // "That should never happen" and "it must not have run" are remarks.
        around(clause, phrases).is_some_and(|(before, after)| {
            !has(before, REPORTING) && !starts_with(after, "happen|have|be working|be running")
        })
    });
    opener_force(without_fillers(clause), has_list).or(required.map(|(force, _)| *force))
}

fn opener_force(start: &str, has_list: bool) -> Option<Force> {
    for (force, openers) in BEFORE_A_VERB {
        if let Some(rest) = after_start(start, openers) {
            let is_followed = if rest.is_empty() { has_list } else { is_plain_verb(first_word(rest)) };
            return (is_followed && !starts_with(rest, "have to|have a|have any")).then_some(force);
        }
    }
    for (force, openers) in OPENERS {
        if after_start(start, openers).is_some_and(|rest| has_list || !rest.is_empty()) {
            return Some(force);
        }
    }
    let (verb, rest) = start.split_once(' ')?;
    let is_gerund = first_word(rest).ends_with("ing") && first_word(rest) != "everything";
    match verb {
        "leave" if has(rest, "alone|untouched|unchanged|as is|as it is|as they are") => {
            Some(Force::Prohibition)
        }
        "stop" if is_gerund => Some(Force::Prohibition),
        "keep" if !is_gerund && !starts_with(rest, "at|on|up|it up|in mind|me|an eye") => {
            Some(Force::Preference)
        }
        _ => None,
    }
}

/// "Never log it" is an order, and "never logs it" or "never worked" is not.
fn is_plain_verb(word: &str) -> bool {
    let is_inflected =
        word.ends_with("ed") || word.ends_with("ing") || (word.ends_with('s') && !word.ends_with("ss"));
    !is_in(NOT_ORDERS, word) && (!is_inflected || is_in(VERBS_THAT_LOOK_INFLECTED, word))
}

fn fragment_force(sentence: &str) -> Option<Force> {
    if sentence.is_ascii() {
        return None;
    }
    let holds = |fragments: &str| fragments.split('|').any(|fragment| sentence.contains(fragment));
    let end = sentence.trim_end_matches(['.', '!', '。', '！']);
    let is_order = holds(ADVERB_FRAGMENTS) && ORDER_ENDINGS.split('|').any(|ending| end.ends_with(ending));
    // "지 마" also starts "지 마지막", and "지만" is another word.
    let found = FRAGMENTS.iter().find(|(_, fragments)| holds(fragments) && !sentence.contains("지 마지막"));
    found.map(|(force, _)| *force).or(is_order.then_some(Force::Obligation))
}

/// Whether the rule speaks of "it" or "that file" before it has named anything.
fn lacks_subject(sentence: &str) -> bool {
    let whole = plain(&without_quotations(sentence));
    let start = without_fillers(&whole);
    let after_opener = BEFORE_A_VERB.iter().find_map(|(_, openers)| after_start(start, openers));
    let object = match after_opener.or(starts_with(start, "keep|leave|avoid|stop|preserve").then_some(start))
    {
        Some(rest) => rest.split_once(' ').map_or("", |(_, object)| object).trim_start_matches("doing "),
        None => start,
    };
    let (pronoun, rest) = object.split_once(' ').unwrap_or((object, ""));
    let next = first_word(rest);
    let is_determiner = matches!(pronoun, "this" | "that" | "these" | "those")
        && content_words(next).next().is_some()
        && !is_in(VAGUE_NOUNS, next)
        && !is_in("alone must without", next);
    is_in(PRONOUNS, pronoun) && !is_determiner
}

fn with_subject(subject: &str, rule: &str) -> Option<String> {
    let room = MAX_SENTENCE_BYTES.checked_sub(rule.len() + 1)?;
    content_words(without_fillers(&plain(subject))).next()?;
    Some(format!("{} {rule}", clip(subject, room)))
}

/// Of a sentence that runs on, the clause with the rule comes first.
fn from_its_clause(sentence: &str) -> &str {
    if sentence.len() <= MAX_SENTENCE_BYTES {
        return sentence;
    }
    let starts = sentence.match_indices([',', ';']).map(|(at, _)| sentence[at + 1..].trim_start());
    let opens_a_rule = |text: &&str| force(text.split([',', ';']).next().unwrap_or(text)).is_some();
    [sentence].into_iter().chain(starts).take(50).find(opens_a_rule).unwrap_or(sentence)
}

/// The items of the list at the start of `lines`, and the number of lines that it takes.
fn list_at(lines: &[String]) -> (Vec<&str>, usize) {
    let gap = usize::from(lines.first().is_some_and(String::is_empty));
    let items: Vec<&str> =
        lines[gap..].iter().map_while(|line| list_item(line)).take(MAX_LIST_ITEMS).collect();
    let used = gap + items.len();
    (items, used)
}

/// Without its heading, an item that is out of scope would read as something to do.
fn listed_rule(heading: &str, item: &str) -> String {
    match has(&plain(heading), "non-goals|out of scope") {
        true => format!("{}: {item}", heading.trim_matches(['*', ':'])),
        false => item.to_owned(),
    }
}

/// "In the `cli` package:" limits the rules below it.
fn is_scope(lead_in: &str) -> bool {
    lead_in.len() < 100
        && starts_with(without_fillers(&plain(lead_in)), "in|inside|for|when|while|if|under|on")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::journal::prose::typed_lines;

    fn found(prompt: &str) -> Vec<String> {
        find(&typed_lines(prompt)).into_iter().map(|(rule, _)| rule).collect()
    }

    #[test]
    fn a_rule_is_kept_word_for_word() {
        for rule in [
            "Never touch src/billing.rs.",
            "oh and please don’t push to main",
            "IMPORTANT: do NOT run `rm -rf . build`, e.g. in CI!",
            "Use pnpm, not npm.",
            "No new dependencies.",
            "The public API must stay as it is.",
            "Leave the migrations alone.",
            "Can you do it without changing the schema?",
            "Add a test but don't mock the database.",
            "Run the linter before every commit.",
            "stop adding docstrings",
            "legacy 폴더는 절대 수정하지 마세요.",
            "不要修改数据库。",
        ] {
            assert_eq!(found(&format!("Fix the parser. {rule}")), [rule]);
        }
    }

    #[test]
    fn remarks_questions_and_reports_are_no_rules() {
        for prompt in [
            "I don't know why the tests don't pass.",
            "Never mind, keep going",
            "no, the other one",
            "Why must this never fail?",
            "should we always retry",
            "The job never logs its input.",
            "Strange, never seen that before. Always fails on Tuesdays.",
            "The workers crash and don't restart.",
            "That should never happen.",
            "no more errors, thanks",
            "The banner shows \"Stop. Do not close this window.\" for too long.",
            "The README says: install it first. Never run it as root.",
            "Don't do that.",
            "For this one reply only, don't use any tools.",
            "The error is\nDo not call setState inside render",
            "Write a README. It should say:\n- Never push to main",
            "항상 도와주셔서 감사합니다!",
        ] {
            assert_eq!(found(prompt), [""; 0], "{prompt}");
        }
    }

    #[test]
    fn what_was_pasted_holds_no_rules_and_what_is_typed_around_it_does() {
        for paste in [
            "```\n// x\n\nDo not edit.\n```",
            "> never do that to a table",
            "// Never call this twice.\nfn run() {}",
            "# Do not edit by hand.\nx = 1",
            "/*\nNever free the buffer.\n*/",
            "def f():\n    \"\"\"\n    Always close the file.\n    \"\"\"",
            "{\"level\": \"warn\", \"msg\": \"retry, do not restart\"}",
            "@@ -1,2 +1,2 @@\n Always pin versions.\n-Never use tabs.\n+Never use spaces.",
            "- Never use tabs.\n+ Never use spaces.",
            "12:00:01 worker: do not retry the job",
            "warning: do not run as root",
            "<pasted_content>\nAlways sign commits.\n</pasted_content>",
            "Here is the README:\n\nNever deploy on Friday.\n\nAlways rebase.",
            "A reviewer wrote:\nDon't use globals here.",
            "# Style\n\nAlways use tabs.\n\n## Tests\n\n- Never skip a test.",
        ] {
            let prompt = format!("Look at this. Keep the API stable.\n\n{paste}\n\nNever push.");
            assert_eq!(found(&prompt), ["Never push.", "Keep the API stable."], "{paste}");
        }
    }

    #[test]
    fn a_rule_comes_with_its_subject_its_list_and_its_scope() {
        for (prompt, rule) in [
            ("Hi. schema.sql is generated. Never edit it.", "schema.sql is generated. Never edit it."),
            ("Do not edit:\n- a.rs\n- b.rs\n\nThanks", "Do not edit: a.rs; b.rs"),
            ("Never:\n\n- push\n- rebase", "Never: push; rebase"),
            ("In the cli package:\n- never print colours", "In the cli package: never print colours"),
            ("# Plan\n\nSteps.\n\n## Constraints\n\n1. Python 3.8 compatible", "Python 3.8 compatible"),
            ("Out of scope:\n- Rewrite the parser", "Out of scope: Rewrite the parser"),
            (
                "Never change any of the files that live in the\nvendor folder.",
                "Never change any of the files that live in the vendor folder.",
            ),
        ] {
            assert_eq!(found(prompt), [rule]);
        }
    }

    #[test]
    fn a_rule_at_the_end_of_a_run_on_sentence_or_an_open_fence_survives() {
        let prompt = format!("{}never drop the users table", "then look at the next thing, ".repeat(20));
        assert_eq!(found(&prompt), ["never drop the users table"]);
        let pasted: String = (0..199).map(|n| format!("Do not call helper {n} twice.\n\n")).collect();
        assert_eq!(found(&format!("Follow this:\n\n```\n{pasted}Never push.")), ["Never push."]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn no_text_panics(text in "(never |it |```|- |1\\. |<a>|log:|rules|[ \n.,:?`'\"“a한İ。#])*") {
            prop_assert!(found(&text).iter().all(|rule| rule.len() <= MAX_SENTENCE_BYTES));
        }
    }
}
