//! Applies the table of rewrites to one sentence, keeping each only if it is shorter and means the same.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;

use super::language::Language;
use super::protect::Masked;
use super::{pattern, verify};
use crate::text::tokens;

static GROUPS: LazyLock<Vec<Group>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Table {
        group: Vec<Group>,
    }
    super::embedded::<Table>(include_str!("../../templates/rewrites.toml")).group
});
static ENGLISH: LazyLock<Vec<Rewrite>> = LazyLock::new(|| Rewrite::all(Language::English));
static KOREAN: LazyLock<Vec<Rewrite>> = LazyLock::new(|| Rewrite::all(Language::Korean));

/// `sentence` as short as the rewrites make it; empty if it was only courtesy.
pub fn shorten(sentence: &Masked<'_>, language: Language) -> String {
    let original = sentence.restored();
    let rewrites = match language {
        Language::English => &*ENGLISH,
        Language::Korean => &*KOREAN,
        Language::Other => return original,
    };
    let body = sentence.text.trim_end();
    let space = &sentence.text[body.len()..];
    let finish = |body: &str| if body.is_empty() { String::new() } else { sentence.fill(body) + space };
    // Inside a line, a first word is tokenized together with the space before it.
    let cost = |body: &str| tokens::count(&format!(" {}", finish(body)));
    let mut best = body.to_owned();
    for rewrite in rewrites {
        let mut from = 0;
        while let Some((candidate, edit)) = rewrite.apply(&best, from) {
            let is_better = candidate.len() < best.len() && cost(&candidate) < cost(&best);
            if is_better && verify::keeps_meaning(&original, &finish(&candidate)) {
                (best, from) = (candidate, edit.start);
            } else {
                from = edit.end;
            }
        }
    }
    finish(&best)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Group {
    language: Language,
    at: Place,
    #[serde(default)]
    drop: Vec<String>,
    #[serde(default)]
    replace: Vec<(String, String)>,
    #[serde(default)]
    ending: Vec<String>,
    before: Option<String>,
    unless: Option<String>,
    #[serde(default)]
    request: bool,
    #[cfg_attr(not(test), expect(dead_code, reason = "the examples are run by a test"))]
    example: (String, String),
}

#[derive(Deserialize, Clone, Copy, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
enum Place {
    Sentence,
    Start,
    Clause,
    Words,
    End,
    Suffix,
}

struct Rewrite {
    group: &'static Group,
    /// What goes is the group `hit`, which ends with the space after a dropped word.
    matcher: Regex,
    veto: Option<Regex>,
    /// May name the first group of the rewrite's own pattern as `$1`.
    replacement: String,
}

impl Rewrite {
    fn all(language: Language) -> Vec<Self> {
        let mut rewrites = Vec::new();
        for group in GROUPS.iter().filter(|group| group.language == language) {
            let drops = (!group.drop.is_empty()).then(|| (group.drop.join("|"), String::new()));
            let pairs = group.replace.iter().cloned().chain(drops);
            rewrites.extend(pairs.map(|(from, to)| Self::new(group, &from, &to)));
        }
        rewrites
    }

    fn new(group: &'static Group, from: &str, to: &str) -> Self {
        let from = format!("(?:{from})(?:{})", group.ending.join("|")).replace('\'', "['’]");
        let next = group.before.as_deref().unwrap_or(r"\S");
        let (lead, tail, rest) = match group.at {
            Place::Sentence => ("^", "[.!~, ]*$", ""),
            Place::Start => ("^", " +", next),
            Place::Clause => ("(?:^|[,:;] |(?:^| )(?:and|also|so|then|but) )", " +", next),
            Place::Words => ("(?:^|[ (])", " +", next),
            Place::End => (r"\S", "", "[.!?]*$"),
            Place::Suffix => ("", "", "[.!?~]*$"),
        };
        let gap = if tail == " +" && !to.is_empty() { " " } else { "" };
        Self {
            group,
            matcher: pattern(&format!("(?i){lead}(?P<hit>{from}{tail})(?:{rest})")),
            veto: group.unless.as_ref().map(|veto| pattern(&format!("(?i){veto}"))),
            replacement: to.replace("${1}", "${2}").replace("$1", "${2}") + gap,
        }
    }

    /// `text` with the first match at or after `from` rewritten, and the stretch that matched.
    fn apply(&self, text: &str, from: usize) -> Option<(String, std::ops::Range<usize>)> {
        let from = text.floor_char_boundary(from.saturating_sub(1));
        if !self.matcher.is_match_at(text, from) || self.veto.as_ref().is_some_and(|veto| veto.is_match(text))
        {
            return None;
        }
        let found: Captures<'_> = self.matcher.captures_at(text, from)?;
        let hit = found.name("hit")?;
        let mut rest = String::new();
        found.expand(&self.replacement, &mut rest);
        rest.push_str(&text[hit.end()..]);
        if hit.start() == 0 && hit.as_str().starts_with(char::is_uppercase) {
            rest = capitalised(&rest);
        }
        if self.group.request && rest.ends_with('?') {
            rest.replace_range(rest.len() - 1.., ".");
        }
        // One past the hit, so that a refused match is not found again by the look back above.
        let resume = text.ceil_char_boundary(hit.start() + 1) + 1;
        Some((format!("{}{rest}", &text[..hit.start()]), hit.start()..resume.max(hit.end())))
    }
}

/// `text` with a capital first letter. Names such as `camelCase` are masked by now, so none changes its case.
fn capitalised(text: &str) -> String {
    let mut text = text.to_owned();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_group_does_what_its_example_shows() {
        for Group { example: (before, after), language, .. } in GROUPS.iter() {
            let sentences = Masked::new(before).sentences();
            let short: String = sentences.iter().map(|one| shorten(one, *language)).collect();
            assert_eq!(short.trim_end(), after);
        }
    }
}
