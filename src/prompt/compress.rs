//! Shortens prose in place. Whatever is not prose, and whatever is protected, stays byte for byte.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::Event;
use regex::Regex;

use super::blocks::{self, Block, BlockKind};
use super::language::Language;
use super::protect::Masked;
use super::{MIN_WRAP_WIDTH, markers, pattern, rewrite, verify};
use crate::document::markdown;
use crate::text::tokens;

/// Longer text is data, not a sentence that anyone wrote, and the work per block grows with its square.
const MAX_BLOCK_BYTES: usize = 20_000;

/// Markup that costs tokens and tells a model nothing, and what replaces it.
static MARKUP: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
    [
        (pattern(r"(^|[\s(])\*\*([^*\s](?:[^*]*[^*\s])?)\*\*"), "$1$2"),
        // A line that was only wrapped: long, and continued in mid-sentence.
        (
            pattern(&format!(r"([^\n]{{{MIN_WRAP_WIDTH}}}[^\s\\.:!?])\r?\n[ \t]*([a-z(\x{{fffc}}가-힣])")),
            "$1 $2",
        ),
        // Ornaments. Ticks, crosses, warning signs and coloured dots carry meaning and stay.
        (pattern(r"^[🚀🎯📋📝📚📖🔧🛠💡✨🎨📦🔍📊📈🧪🏗🔒🔐🌐⚙📁📂🎉🤖🧠🔄⚡]\x{fe0f}? +(\S)"), "$1"),
        (pattern(r"([^\s]) {2,}([^\s])"), "$1 $2"),
    ]
});

/// `source` in fewer tokens, or as it is. Passes repeat until one gains nothing, so a second call changes nothing.
pub fn compress(source: &str) -> String {
    let mut best = source.to_owned();
    loop {
        let next = pass(&best);
        let is_shorter = next.len() < best.len() && tokens::count(&next) < tokens::count(&best);
        if !is_shorter || next.trim().is_empty() || code_of(&next) != code_of(&best) {
            return best;
        }
        best = next;
    }
}

/// The inline text of one block, shortened.
pub fn prose(text: &str, language: Language) -> String {
    if text.len() > MAX_BLOCK_BYTES {
        return text.to_owned();
    }
    let plain = without_markup(text);
    let shorten = |one: &Masked<'_>| rewrite::shorten(one, language.of_sentence(&one.text));
    let short: String = Masked::new(&plain).sentences().iter().map(shorten).collect();
    let short = short.trim_end();
    if starts_a_block(short) && !starts_a_block(text) { text.to_owned() } else { short.to_owned() }
}

pub fn without_markup(text: &str) -> String {
    let masked = Masked::new(text);
    let mut best = masked.text.clone();
    for (markup, replacement) in MARKUP.iter() {
        let plain = markup.replace_all(&best, *replacement).into_owned();
        if plain != best {
            let (before, after) = (masked.fill(&best), masked.fill(&plain));
            if tokens::count(&after) < tokens::count(&before) && verify::keeps_meaning(&before, &after) {
                best = plain;
            }
        }
    }
    masked.fill(&best)
}

/// Whether `text`, first on its line, would be read as a list item, heading, quote or fence.
fn starts_a_block(text: &str) -> bool {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:(?:\d+[.)]|[-+*]|#+)\s|[><]|```|~~~)"));
    MARKER.is_match(text)
}

fn pass(source: &str) -> String {
    let blocks = blocks::parse(source);
    let language = Language::of_document(source, &blocks);
    if language == Language::Other {
        return source.to_owned();
    }
    let kept = [markers::kept_ranges(source), blocks::between_fences(source)].concat();
    let mut short = String::new();
    let mut at = 0;
    for block in blocks.iter().filter(|block| !block.is_quoted) {
        // Markers within one block are protected spans; a stretch that crosses its edge holds all of it.
        let is_inside = |stretch: &&Range<usize>| {
            block.range.start <= stretch.start
                && stretch.end < block.range.end
                && block.kind == BlockKind::Paragraph
        };
        let crossing: Vec<_> = kept.iter().filter(|stretch| !is_inside(stretch)).cloned().collect();
        let Some((range, text)) = edit(source, block, language) else { continue };
        if range.start >= at && !blocks::overlaps(&crossing, &range) {
            short.push_str(&source[at..range.start]);
            short.push_str(&text);
            at = range.end;
        }
    }
    short + &source[at..]
}

/// The stretch of `source` to replace for `block`, and with what.
fn edit(source: &str, block: &Block, language: Language) -> Option<(Range<usize>, String)> {
    let Range { start, end } = block.range;
    let text = &source[start..end];
    let with_blank_lines = start..source.len() - source[end..].trim_start_matches(['\r', '\n']).len();
    let short = match &block.kind {
        // Links point at a heading's words, so only its markup goes.
        BlockKind::Heading(_) => {
            Some(text.replace("**", "")).filter(|_| without_markup(text) == text.replace("**", ""))?
        }
        BlockKind::Paragraph | BlockKind::Item(_) => prose(text, language),
        BlockKind::Row { is_header, cells } => return table_row(source, block, cells, *is_header, language),
        BlockKind::Divider if block.depth == 0 && source[with_blank_lines.end..].starts_with('#') => {
            return Some((with_blank_lines, String::new()));
        }
        _ => return None,
    };
    match short.is_empty() {
        true => (block.depth == 0).then_some((with_blank_lines, short)),
        false => (short != text).then_some((start..end, short)),
    }
}

/// A row without padding; a header takes the dashes below it along.
fn table_row(
    source: &str,
    row: &Block,
    cells: &[Range<usize>],
    is_header: bool,
    language: Language,
) -> Option<(Range<usize>, String)> {
    let mut range = row.range.start..row.range.start + source[row.range.clone()].trim_end().len();
    // The parser ignores cells beyond the header's, but they are the author's text.
    let beyond = source.get(cells.last()?.end..range.end).unwrap_or_default();
    if row.depth > 0 || !beyond.trim_matches(['|', ' ']).is_empty() {
        return None;
    }
    let cell = |cell: &Range<usize>| {
        let text = source[cell.clone()].trim();
        Some(prose(text, language)).filter(|short| !short.is_empty()).unwrap_or(text.to_owned())
    };
    let cells: Vec<String> = cells.iter().map(cell).collect();
    let mut forms = [format!("|{}|", cells.join("|")), format!("| {} |", cells.join(" | "))];
    forms.sort_by_cached_key(|form| tokens::count(form));
    let [mut short, _] = forms;
    if is_header {
        let line_break = source[range.end..].split_inclusive('\n').next()?;
        let dashes = source[range.end + line_break.len()..].lines().next()?;
        range.end += line_break.len() + dashes.len();
        short += &format!("{}|{}", line_break.trim_start_matches(' '), "---|".repeat(cells.len()));
    }
    (tokens::count(&short) < tokens::count(&source[range.clone()])).then_some((range, short))
}

/// All code as a Markdown parser sees it: a last check that no edit changed the structure around it.
fn code_of(source: &str) -> Vec<String> {
    let inline = markdown::events(source).filter_map(|(event, _)| match event {
        Event::Code(code) => Some(code.to_string()),
        _ => None,
    });
    let fenced = blocks::parse(source).into_iter().filter_map(|block| match block.kind {
        BlockKind::Code { body, .. } => Some(body),
        _ => None,
    });
    inline.chain(fenced).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[track_caller]
    fn check(before: &str, after: &str) {
        assert_eq!(compress(before), after);
    }

    #[track_caller]
    fn unchanged(text: &str) {
        check(text, text);
    }

    #[test]
    fn courtesy_goes_and_the_demand_stays() {
        check(
            "Hi! Could you please fix the bug in `the app`, but do not touch the tests? Thanks!",
            "Fix bug in `the app`, but do not touch tests.",
        );
        check(
            "안녕하세요! 테스트는 삭제하지 말고 a.py를 수정해 주세요.",
            "테스트는 삭제하지 말고 a.py를 수정.",
        );
    }

    #[test]
    fn words_that_only_look_like_filler_stay() {
        for text in [
            "Do not simply retry.",
            "It is not really needed, and never was.",
            "Swap a and b, run it once a day.",
            "Use plan A for this.",
            "Add a few tests and run just those.",
            "Thanks!",
        ] {
            assert_eq!(compress(text).replace("It's", "It is"), text);
        }
    }

    #[test]
    fn a_question_does_not_become_an_order() {
        check("Could you have caused the outage?", "Could you have caused outage?");
        check("Can you access the database from here?", "Can you access database from here?");
        check("If you have a moment, is it green?", "Is it green?");
        unchanged("Can you remove keys from frozen maps?");
        unchanged("Would you be able to write to it from here?");
        unchanged("Do you think you could have broken it?");
        unchanged("I was hoping you'd fixed it.");
    }

    #[test]
    fn a_phrase_in_its_literal_sense_stays() {
        check("Put the items in order to check them.", "Put items in order to check them.");
        check("Ask for the purpose of each change.", "Ask for purpose of each change.");
        check("Pass a number of seconds.", "Pass number of seconds.");
        for text in [
            "Always say please and thank you.",
            "Always say please.",
            "Never write please in commits.",
            "Drop words like basically when editing.",
            "Aim to please users.",
            "Answer honestly when asked.",
            "Match it literally in paths.",
            "Show what it looks like on phones.",
            "Servers must come up with caching on.",
            "Find out of date packages.",
        ] {
            unchanged(text);
        }
    }

    #[test]
    fn code_quotes_and_kept_text_are_untouched() {
        unchanged("Run this:\n\n```sh\necho   please use the **thing**\n```\n\n> Please keep the quote.\n");
        unchanged("Print \"please wait for the build\" and 'the end'.");
        unchanged("<!-- keep -->\n\nPlease use the thing.\n\n<!-- /keep -->\n");
        unchanged("It fails with:\nTypeError: the value is not a function\n");
        check("Use the <keep>the a an</keep> and the list.", "Use <keep>the a an</keep> and list.");
    }

    #[test]
    fn other_languages_pass_through() {
        unchanged("Por favor, ve a **la** carpeta y agrega a Juan a la lista.");
        unchanged("Bitte sende die Daten an den Server und nicht an uns.");
        unchanged("请不要删除 **测试** 文件。テストを実行してください。");
    }

    #[test]
    fn markup_and_padding_go() {
        check(
            "- **Rule**: use the cache\n\n---\n\n## Next\n\n| Key     | Use     |\n|:--------|--------:|\n| `a`     | the one |\n",
            "- Rule: use cache\n\n## Next\n\n|Key|Use|\n|---|---|\n|`a`|one|\n",
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(96))]

        #[test]
        fn it_is_idempotent_and_never_grows_or_drops_a_negation(
            text in "(the |a |Please |not |never |could you |use |`|\\*\\*|\"|\\. |\n|\n\n|- |# |\\||---|```|해 주세요|é|<keep>|x_1 ){0,30}"
        ) {
            let short = compress(&text);
            prop_assert_eq!(&compress(&short), &short);
            prop_assert!(short.len() <= text.len() && tokens::count(&short) <= tokens::count(&text));
            for word in ["not", "never", "x_1"] {
                prop_assert_eq!(short.to_lowercase().matches(word).count(), text.matches(word).count());
            }
        }
    }
}
