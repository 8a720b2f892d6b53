//! The project's one tokenizer as tantivy takes it, with a memory: stemming is slow.
//!
//! It remembers parts and not words, since names are many and are made of few parts.

use std::ops::Range;

use foldhash::HashMap;
use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

use crate::text::words::{part_terms, parts, whole_term, words};

/// Longer words are digests and encoded data.
const MAX_WORD_BYTES: usize = 64;
const MAX_REMEMBERED_PARTS: usize = 100_000;

#[derive(Clone, Default)]
pub struct Terms {
    /// Where in `remembered` each part's terms are, each with a space after it.
    places: HashMap<Box<str>, Range<usize>>,
    remembered: String,
    /// The terms of the present text, in the same form.
    of_text: String,
    token: Token,
}

pub struct TermStream<'a> {
    rest: &'a str,
    token: &'a mut Token,
}

impl Terms {
    fn add_part(&mut self, part: &str) {
        let place = self.places.get(part).cloned().unwrap_or_else(|| {
            if self.places.len() >= MAX_REMEMBERED_PARTS {
                self.places.clear();
                self.remembered.clear();
            }
            let start = self.remembered.len();
            self.remembered.extend(part_terms(part).iter().flat_map(|term| [term, " "]));
            self.places.insert(part.into(), start..self.remembered.len());
            start..self.remembered.len()
        });
        self.of_text += &self.remembered[place];
    }
}

impl Tokenizer for Terms {
    type TokenStream<'a> = TermStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> TermStream<'a> {
        self.token.reset();
        self.of_text.clear();
        for word in words(text).filter(|word| is_wanted(word)) {
            if parts(word).map(|part| self.add_part(part)).count() > 1 {
                self.of_text.extend(whole_term(word).iter().flat_map(|term| [term, " "]));
            }
        }
        TermStream { rest: &self.of_text, token: &mut self.token }
    }
}

/// A status code or a port may be searched for; an address or a mask is not. Prose in a script without spaces has
/// no short words.
fn is_wanted(word: &str) -> bool {
    let is_long_number =
        word.starts_with(|c: char| c.is_ascii_digit()) && (word.len() > 5 || word.starts_with("0x"));
    (word.len() <= MAX_WORD_BYTES && !is_long_number) || !word.is_ascii()
}

impl TokenStream for TermStream<'_> {
    fn advance(&mut self) -> bool {
        let Some(end) = self.rest.bytes().position(|byte| byte == b' ') else { return false };
        self.rest[..end].clone_into(&mut self.token.text);
        self.token.position = self.token.position.wrapping_add(1);
        self.rest = &self.rest[end + 1..];
        true
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::text::words::word_terms;

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn the_index_has_the_terms_that_a_query_asks_for(text in "[ aAsİ_.01é한글]{0,40}") {
            let mut found = Vec::new();
            Terms::default().token_stream(&text).process(&mut |token| found.push(token.text.clone()));
            let expected: Vec<String> = words(&text).filter(|word| is_wanted(word)).flat_map(word_terms).collect();
            prop_assert_eq!(found, expected);
        }
    }
}
