//! The check on every rewritten sentence. It knows nothing of the rewrites, so it catches a bad one.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;
use super::protect::{HOLE, Masked};
use crate::text::terminal::flatten;

/// Words that decide what a sentence demands. A negation counts together with the word it governs.
static DECISIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
          (?P<negation> \b(?:not|no|never|none|nor|neither|nothing|nobody|nowhere|cannot|without|dont|hardly|rarely)\b | n't\b )
          (?:\ (?:a|an|the)\b)? (?P<governed>\ \w+)?
        | \b(?: avoid\w* | instead | rather | except
              | must | shall | should | may | might | can | could | would | will | ought | needs? | ha(?:ve|s)\ to | requir\w+ | optional\w*
              | if | unless | when | whenever | until | while | before | after | otherwise | provided | once | or | but
              | all | any | each | every | some | both | either | only | just | always | most | least | more | less | fewer
              | (?:a\ )?(?:few|little) | many | exactly | maybe | probably | perhaps )\b
        | 않 | 없 | 못 | 아[니닙님닌] | 금지 | 절대 | \b안\b | 안[되돼됩됨] | 지\ ?[마말] | 말고 | 제외 | 대신
        | 반드시 | 꼭 | 필수 | 항상 | 야\ ?[하한합함해할되된됩됨돼] | 수\ ?있 | 도\ ?[되된됩됨돼] | 것\ ?같
        | 만약 | 경우 | 때 | 면\b | 전에 | 후에 | 모든 | 모두 | 전부 | 각 | 일부 | 만\b | 최소 | 최대 | 이상 | 이하 | 또는
        ",
    )
});

/// Polite frames whose "could", "if" or "면" ask for something and set no condition.
static COURTESY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
          \bi(?:\ was|\ am|'m)?(?:\ just)?\ (?:wondering|hoping)\ (?:if\ |whether\ |that\ )?you(?:\ could|\ would|\ might|\ can|'d)(?:\ maybe|\ perhaps)?
        | \b(?:it|that|i)(?:\ would|'d)(?:\ \w+){1,4}\ if\ you\ (?:could|would|can)
        | \bi(?:\ would|'d)(?:\ \w+)?\ (?:like|love)\b | \bi\ need\ (?:you\ to|your\ help)
        | \b(?:(?:do\ you\ think\ )?you\ could|(?:could|can|would|will)\ you)(?:\ please)?(?:\ maybe|\ perhaps)? | \bwould\ it\ be\ possible
        | \b(?:when|whenever|if)\ you\ (?:get|have)\ (?:a|some|the)\ (?:chance|moment|minute|second|sec|time)\b
        | \bif\ (?:that's|that\ is|it's)\ (?:ok|okay|alright) | \bi\ just\ wanted\ to
        | \b(?:any|all)\ (?:of\ )?(?:your\ |the\ )?help(?:\ would\ be)? | \b(?:that|it|this)\ would\ be\ (?:\w+\ )?(?:great|awesome|amazing|helpful|appreciated)
        | \blet\ me\ know\ if\ you\ have\ any\ questions
        | 주실\ ?수\ ?있 | 줄\ ?수\ ?있 | 주(?:시|신다|셨으)?면\ (?:\w+\ )?(?:감사|고맙|좋)\w*(?:\ 것\ ?같)?
        | (?:시간(?:이)?\ ?(?:되|나|괜찮으)|괜찮으|번거로우)(?:시면|시다면|실\ 때) | 다름이\ 아니(?:라|고) | (?:죄송하|시겠|실례)지만
        ",
    )
});

/// After one of these verbs, "could you" asks what is so and orders nothing.
static STATE_VERB: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^ (?:have (?:been|\w+ed)|be \w+ing|access|reach|see|hear|know|remember)\b"));

/// What follows one of these may be quoted without quotation marks.
static SPEAKS_OF_WORDS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:say|saying|words?|phrases?)\b"));

/// Whether `after` has the protected spans, the decisive words and the quoted words of `before`, in the same order.
pub fn keeps_meaning(before: &str, after: &str) -> bool {
    let (before, after) = (Masked::new(before), Masked::new(after));
    let (old, new) = (plain(&before.text), plain(&after.text));
    before.spans == after.spans
        && decisive_words(&old) == decisive_words(&new)
        && quoted_words(&old).eq(quoted_words(&new))
}

fn plain(masked: &str) -> String {
    flatten(&masked.to_lowercase().replace('’', "'").replace(['*', '_'], "").replace(HOLE, "0"))
}

fn quoted_words(plain: &str) -> impl Iterator<Item = &str> {
    let rest = SPEAKS_OF_WORDS.find(plain).map_or("", |cue| &plain[cue.end()..]);
    rest.split(|c: char| !c.is_alphanumeric()).filter(|word| !matches!(*word, "" | "a" | "an" | "the"))
}

fn decisive_words(plain: &str) -> Vec<String> {
    // A frame that holds a negation, or asks about a state, is no mere courtesy.
    let plain = COURTESY.replace_all(plain, |frame: &regex::Captures<'_>| {
        let is_negated = DECISIVE.captures_iter(&frame[0]).any(|word| word.name("negation").is_some());
        let is_question = STATE_VERB.is_match(&plain[frame.get_match().end()..]);
        if is_negated || is_question { frame[0].to_owned() } else { " ".to_owned() }
    });
    let word = |found: regex::Captures<'_>| match found.name("negation") {
        Some(negation) => negation.as_str().to_owned() + found.name("governed").map_or("", |m| m.as_str()),
        // Korean endings change a word's last syllable; its first carries the sense.
        None if !found[0].is_ascii() => found[0].chars().take(1).collect(),
        None => found[0].to_owned(),
    };
    DECISIVE.captures_iter(&plain).map(word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_demand_is_caught() {
        for (before, after) in [
            ("Never push to main", "Push to main"),
            ("Don't simply retry", "Don't retry"),
            ("You must test it", "You should test it"),
            ("Deploy if tests pass", "Deploy, tests pass"),
            ("Edit only tests", "Edit tests"),
            ("Add a few tests", "Add few tests"),
            ("Run `a b`", "Run `a  b`"),
            ("Wait 30 seconds", "Wait 3 seconds"),
            ("Copy a.txt to b.txt", "Copy b.txt to a.txt"),
            ("Could you have caused it?", "Have caused it."),
            ("Can you access it?", "Access it."),
            ("Say please and thank you", "Say and thank you"),
            ("삭제하지 마세요", "삭제하세요"),
            ("테스트만 수정", "테스트 수정"),
            ("실패하면 중단", "실패 중단"),
        ] {
            assert!(!keeps_meaning(before, after), "{before} -> {after}");
        }
    }

    #[test]
    fn courtesy_and_articles_may_go() {
        assert!(keeps_meaning("I was wondering if you could fix the bug", "Fix bug"));
        assert!(keeps_meaning("It is **not** a bug", "It is not bug"));
        assert!(keeps_meaning("수정해 주시면 감사하겠습니다", "수정"));
    }
}
