//! The one tokenizer: prose and identifiers in any script, to search terms.

use rust_stemmers::{Algorithm, Stemmer};

/// Runs of letters, digits and underscores.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = &rest[run_length(rest, false)..];
        let word;
        (word, rest) = rest.split_at(run_length(rest, true));
        (!word.is_empty()).then_some(word)
    })
}

/// How many bytes at the start of `text` are, or are not, part of a word. ASCII needs no decoding.
#[inline]
fn run_length(text: &str, in_word: bool) -> usize {
    const IS_WORD: [bool; 128] = {
        let (mut table, mut byte) = ([false; 128], 0_u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    let ascii =
        text.bytes().position(|byte| IS_WORD.get(usize::from(byte)) != Some(&in_word)).unwrap_or(text.len());
    if text.as_bytes().get(ascii).is_none_or(u8::is_ascii) {
        return ascii;
    }
    // Arrows and box lines fill tools' output, and looking them up in Unicode's tables is slow.
    let is_drawing = |c: char| matches!(c, '\u{2190}'..='\u{23ff}' | '\u{2500}'..='\u{25ff}');
    text[ascii..]
        .find(|c: char| (!is_drawing(c) && (c.is_alphanumeric() || c == '_')) != in_word)
        .map_or(text.len(), |length| ascii + length)
}

/// The parts of an identifier: `parseHTTPReply_v2` gives `parse`, `HTTP`, `Reply` and `v2`.
pub fn parts(word: &str) -> impl Iterator<Item = &str> {
    let mut rest = word;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        let part;
        (part, rest) = rest.split_at(part_length(rest)?);
        Some(part)
    })
}

fn part_length(text: &str) -> Option<usize> {
    let mut previous = text.chars().next()?;
    for (at, c) in text.char_indices().skip(1) {
        let precedes_lower_case = || text[at + c.len_utf8()..].starts_with(char::is_lowercase);
        if !c.is_alphanumeric()
            || is_unspaced(c) != is_unspaced(previous)
            || (c.is_uppercase() && (!previous.is_uppercase() || precedes_lower_case()))
        {
            return Some(at);
        }
        previous = c;
    }
    Some(text.len())
}

/// The terms of one word: each part lower-cased and stemmed, and the whole if it has several.
pub fn word_terms(word: &str) -> Vec<String> {
    parts(word).flat_map(part_terms).chain(whole_term(word)).collect()
}

/// The terms of one of a word's [`parts`].
pub fn part_terms(part: &str) -> Vec<String> {
    if part.starts_with(is_unspaced) && part.chars().nth(1).is_some() {
        let chars: Vec<char> = part.chars().collect();
        return chars.windows(2).map(String::from_iter).collect();
    }
    vec![Stemmer::create(Algorithm::English).stem(&part.to_lowercase()).into_owned()]
}

/// The term for all of a word that has several parts.
pub fn whole_term(word: &str) -> Option<String> {
    parts(word).nth(1)?;
    let mut whole = word.to_lowercase();
    whole.retain(|c| c != '_');
    Some(whole)
}

/// Korean joins particles to its words, and Chinese and Japanese have no spaces, so their terms are
/// pairs of characters.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_split_at_case_and_punctuation() {
        assert_eq!(parts("parseHTTPReply_v2").collect::<Vec<_>>(), ["parse", "HTTP", "Reply", "v2"]);
        assert_eq!(word_terms("retry_counts"), ["retri", "count", "retrycounts"]);
        assert_eq!(word_terms("인증을"), ["인증", "증을"]);
    }
}
