//! Matching English wording without a regular expression, which a hook would have to compile.
//!
//! A list of words is separated by spaces, and a list of phrases by `|`.

/// What people put before the words that matter.
const FILLERS: &str = "actually|again|alright|also|and|anyway|btw|but|critical|cool|fine|good|great|hey|hmm|however|\
    important|just|no|note|now|oh|ok|okay|on second thought|one more thing|please|pls|remember|right|so|then|wait|well|yeah|yes";
const QUESTION_STARTS: &str = "am i|any idea|are|aren't|can i|can we|can you|could|did|didn't|do i|do we|do you|does|\
    doesn't|has|have we|have you|how|is|isn't|shall|should i|should we|shouldn't|was|were|what|what's|where|which|who|\
    why|will it|will you|won't|would|wouldn't";
const REQUEST_STARTS: &str = "can you|could you|would you|will you";
/// Verbs with which a user's order commonly starts.
const ORDERS: &str = "add adjust analyze apply ask build bump change check clean commit continue convert create debug \
    delete deploy do document drop edit explain extract find finish fix follow format generate go implement improve \
    install investigate keep leave let's look make merge migrate move open port proceed push put read rebase refactor \
    remove rename reply replace respond restore revert review rewrite run set ship show simplify split start switch \
    test try update upgrade use verify work write";
/// Words that name nothing.
const EMPTY_WORDS: &str = "a about after again ahead all also an and any anymore anything are as at be been before but by \
    can could did do does either else ever everything for from go had has have here i i'd i'll i'm if in into is it it's \
    its just let let's may me more my need needs no not now of ok okay on one or our out please should so some than that \
    that's the their them then there these they this those to too under up us want was we we'll were what when where \
    which will with would yes yet you you're your";

pub fn is_in(list: &str, word: &str) -> bool {
    let (list, word) = (list.as_bytes(), word.as_bytes());
    let Some(first) = word.first().filter(|_| !word.iter().any(u8::is_ascii_whitespace)) else {
        return false;
    };
    let is_edge = |at: usize| list.get(at).is_none_or(u8::is_ascii_whitespace);
    memchr::memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), list).any(|start| {
        let end = start + word.len();
        (start == 0 || is_edge(start - 1))
            && is_edge(end)
            && list.get(start..end).is_some_and(|listed| listed.eq_ignore_ascii_case(word))
    })
}

/// The words of `text` in lower case, with one space between them. A path or a name stays one word.
pub fn plain(text: &str) -> String {
    let lower = text.to_lowercase().replace('’', "'");
    let words = lower.split(|c: char| !(c.is_alphanumeric() || "'-_./".contains(c)));
    let words =
        words.map(|word| word.trim_matches(['\'', '-', '_', '.', '/'])).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// What follows the first of `phrases` that `plain` starts with.
pub fn after_start<'t>(plain: &'t str, phrases: &str) -> Option<&'t str> {
    phrases.split('|').find_map(|phrase| match plain.strip_prefix(phrase)? {
        "" => Some(""),
        rest => rest.strip_prefix(' '),
    })
}

pub fn starts_with(plain: &str, phrases: &str) -> bool {
    after_start(plain, phrases).is_some()
}

/// What stands before and after the first of `phrases` that `plain` holds.
pub fn around<'t>(plain: &'t str, phrases: &str) -> Option<(&'t str, &'t str)> {
    for phrase in phrases.split('|') {
        for (at, _) in plain.match_indices(phrase) {
            let (before, after) = (&plain[..at], &plain[at + phrase.len()..]);
            if (before.is_empty() || before.ends_with(' ')) && (after.is_empty() || after.starts_with(' ')) {
                return Some((before.trim_end(), after.trim_start()));
            }
        }
    }
    None
}

pub fn has(plain: &str, phrases: &str) -> bool {
    around(plain, phrases).is_some()
}

pub fn without_fillers(mut plain: &str) -> &str {
    while let Some(rest) = after_start(plain, FILLERS) {
        plain = rest;
    }
    plain
}

pub fn first_word(plain: &str) -> &str {
    plain.split(' ').next().unwrap_or_default()
}

/// The words of `plain` that name something.
pub fn content_words(plain: &str) -> impl Iterator<Item = &str> {
    plain.split(' ').filter(|word| !word.is_empty() && !is_in(EMPTY_WORDS, word))
}

/// Whether `sentence` asks something. People often leave the question mark out.
pub fn is_question(sentence: &str) -> bool {
    sentence.trim_end_matches(['*', '_', ')', '"', ' ']).ends_with(['?', '？'])
        || starts_with(without_fillers(&plain(sentence)), QUESTION_STARTS)
}

/// Whether `plain` tells the agent to do something, outright or as "can you …".
pub fn is_order(plain: &str) -> bool {
    let start = without_fillers(plain);
    starts_with(start, REQUEST_STARTS) || is_in(ORDERS, first_word(start))
}

/// `sentence` with a placeholder for what it quotes, since those words are not the speaker's.
pub fn without_quotations(sentence: &str) -> String {
    let (mut text, mut rest) = (String::new(), sentence);
    while let Some((at, opener)) = rest.char_indices().find(|(_, c)| matches!(c, '`' | '"' | '“' | '\'')) {
        let (before, inside) = (&rest[..at], &rest[at + opener.len_utf8()..]);
        let closer = if opener == '“' { '”' } else { opener };
        let is_apostrophe = opener == '\'' && before.ends_with(char::is_alphanumeric);
        let closes = |end: &usize| closer != '\'' || !inside[end + 1..].starts_with(char::is_alphanumeric);
        text.push_str(before);
        match inside.match_indices(closer).map(|(end, _)| end).take(8).find(closes).filter(|_| !is_apostrophe)
        {
            Some(end) => {
                text.push_str("quotation");
                rest = &inside[end + closer.len_utf8()..];
            }
            None => {
                text.push(opener);
                rest = inside;
            }
        }
    }
    text + rest
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]

        #[test]
        fn a_list_holds_its_whole_words_in_any_case(list in "[ aAbé\n]{0,12}", word in "[ aAbé]{0,3}") {
            let is_listed = list.split_ascii_whitespace().any(|listed| listed.eq_ignore_ascii_case(&word));
            prop_assert_eq!(is_in(&list, &word), is_listed);
        }
    }
}
