//! The spans that no rewrite may touch, and text with those spans lifted out.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

/// Stands for one protected span. One already in the text is protected like any other span.
pub const HOLE: char = '\u{fffc}';
/// A bracket that opened further back was never closed, and must not join all later sentences.
const MAX_BRACKET_BYTES: usize = 200;

static SPAN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?xm)
          # A line of pasted code, a shell prompt or an error message.
          ^[\ \t]*(?: \$\ | >>>\ | Traceback | File\ " | at\ \S+\ ?\( | [\w.]*(?:Error|Exception): | (?:error|warning|fatal|panic)(?:\[\w+\])?:
                    | (?:def|fn|func|class|import|from|return|const|let|var|SELECT|git|echo|grep)\ [^\n]*[(=*:-] | [\w.\[\]]+\ [-+:]?=\ ) [^\n]*
        | ^[^\n`]*(?:[{}]|\);)\r?$
        | (?P<ticks>`+)
        | (?i:<keep>(?s:.*?)</keep> | <!--\s*(?:cctx:)?keep\s*-->(?s:.*?)<!--\s*/(?:cctx:)?keep\s*-->)
        | <!--(?s:.*?)--> | </?[A-Za-z][^<>\n]*>
        | !?\[[^\[\]]*\](?:\([^()]*(?:\([^()]*\)[^()]*)*\))?
        | \{[^{}\n]*\} | \$[^\s$][^$\n]*\$
        | "[^"]*" | “[^”]*” | ‘[^’]*’ | 「[^」]*」 | 『[^』]*』 | «[^»]*»
        | \B'(?:[^'\n]|\b'[a-z]{1,2}\b)+'(?-u:\B)
        | [a-z][a-z0-9+.-]*://[!-~]*[\w/=&\#&&[:ascii:]]
        # Globs, calls, then any word with a digit, a joiner, a sigil or an inner capital.
        | [!-~]*(?:\*/|/\*|\*\.[A-Za-z{])[!-~]*[!-~&&[^.,:;]] | \*\*/
        | [[:word:].]+\([^()\n]*\)
        | [~./\\$@\#-]*[[:word:]]+(?:[./\\:@=+\#-]+[[:word:]]+)+/?
        | [~./\\$@\#-]+[[:word:]]+
        | [[:word:]]*[0-9_][[:word:]]* | [A-Za-z]+[A-Z][A-Za-z]*
        | \x{fffc}
        "#,
    )
});

/// Where the protected spans of a block's inline text are, in order.
pub fn spans(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut at = 0;
    while let Some(found) = SPAN.captures_at(text, at) {
        let mut span = found.get_match().range();
        if found.name("ticks").is_some() {
            span.end = code_end(text, &span);
        } else if text[span.clone()].matches('`').count() % 2 == 1 {
            // A span that ends inside inline code takes the rest of that code along.
            span.end += text[span.end..].find('`').map_or(0, |tick| tick + 1);
        }
        at = span.end;
        spans.push(span);
    }
    spans
}

/// The end of the inline code opened by `ticks`: the next run of as many backticks.
fn code_end(text: &str, ticks: &Range<usize>) -> usize {
    let mut at = ticks.end;
    while let Some(offset) = text[at..].find('`') {
        let run = text[at + offset..].bytes().take_while(|byte| *byte == b'`').count();
        at += offset + run;
        if run == ticks.len() {
            return at;
        }
    }
    ticks.end
}

/// Text with a [`HOLE`] in place of each protected span.
#[derive(Debug, Clone)]
pub struct Masked<'a> {
    pub text: String,
    pub spans: Vec<&'a str>,
}

impl<'a> Masked<'a> {
    pub fn new(source: &'a str) -> Self {
        let mut masked = Self { text: String::new(), spans: Vec::new() };
        let mut at = 0;
        for span in spans(source) {
            masked.text.push_str(&source[at..span.start]);
            masked.text.push(HOLE);
            at = span.end;
            masked.spans.push(&source[span]);
        }
        masked.text.push_str(&source[at..]);
        masked
    }

    /// `text`, a rewrite of this one, with the spans back in their holes.
    pub fn fill(&self, text: &str) -> String {
        let spans = self.spans.iter().copied().chain(std::iter::repeat(""));
        text.split(HOLE).zip(spans).flat_map(|(plain, span)| [plain, span]).collect()
    }

    pub fn restored(&self) -> String {
        self.fill(&self.text)
    }

    /// The sentences, each with the white space after it, so that together they are the whole.
    pub fn sentences(&self) -> Vec<Self> {
        static END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.!?]+[*_)]*\s+|[。！？]\s*|\n\s*"));
        let mut spans = self.spans.iter().copied();
        let mut sentences = Vec::new();
        let mut start = 0;
        let ends = END.find_iter(&self.text).filter(|end| !self.continues_after(end.range()));
        for end in ends.map(|end| end.end()).chain([self.text.len()]) {
            let text = self.text[start..end].to_owned();
            start = end;
            if !text.is_empty() {
                sentences
                    .push(Self { spans: spans.by_ref().take(text.matches(HOLE).count()).collect(), text });
            }
        }
        sentences
    }

    /// Whether a full stop belongs to an abbreviation or stands inside brackets.
    fn continues_after(&self, stop: Range<usize>) -> bool {
        let (before, mark) = (&self.text[..stop.start], &self.text[stop.clone()]);
        let recent =
            &self.text[self.text.floor_char_boundary(stop.start.saturating_sub(MAX_BRACKET_BYTES))..stop.end];
        let is_latin_short = before.ends_with(HOLE) && {
            let span = self.spans[before.matches(HOLE).count() - 1];
            span.eq_ignore_ascii_case("e.g") || span.eq_ignore_ascii_case("i.e")
        };
        let is_short = is_latin_short || [" vs", " cf", " approx"].iter().any(|word| before.ends_with(word));
        let goes_on = before.ends_with("etc") && self.text[stop.end..].starts_with(char::is_lowercase);
        !mark.contains('\n') && (is_short || goes_on || recent.rfind('(') > recent.rfind(')'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_paths_names_numbers_and_quotes_are_spans() {
        let text = "Don't run ``a ` b`` on src/**/*.rs or ./x.py, it's 'the end' of \"a day\" \
                    at https://a.example/the?x=1. Set maxRetries to 1.5 with --dry-run, f(a, b)를";
        let expected = [
            "``a ` b``",
            "src/**/*.rs",
            "./x.py",
            "'the end'",
            "\"a day\"",
            "https://a.example/the?x=1",
            "maxRetries",
            "1.5",
            "--dry-run",
            "f(a, b)",
        ];
        assert_eq!(Masked::new(text).spans, expected);
        assert_eq!(Masked::new(text).restored(), text);
    }

    #[test]
    fn sentences_end_outside_spans_brackets_and_abbreviations() {
        let masked = Masked::new("Use `a. b`, e.g. this (one. two). Next!\nLast");
        let sentences: Vec<String> = masked.sentences().iter().map(Masked::restored).collect();
        assert_eq!(sentences, ["Use `a. b`, e.g. this (one. two). ", "Next!\n", "Last"]);
    }
}
