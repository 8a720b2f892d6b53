//! A question as terms to look up.

use std::sync::Arc;

use super::weights;
use crate::error::{Error, Result};
use crate::index::pattern::{Pattern, Syntax};
use crate::text::words::{part_terms, parts, whole_term, word_terms, words};

pub const MAX_QUERY_BYTES: usize = 2000;
const MAX_CONCEPTS: usize = 40;

/// Words that shape a question and say nothing of its subject.
const FILLER: &str = "a an and any are as at be been by can could did do does during each for from happen happens \
    has have how i if implement implementation implemented implements in into is it its of on onto or our should that \
    the their them there these this through to used uses using via was we what when where whether which while \
    who why will with within without work works would";

/// Spellings that code and prose use for one another.
const SPELLINGS: &str = "address addr, allocate allocation alloc, application app, argument arg, \
    asynchronous async, attribute attr, authenticate authentication authorization auth, buffer buf, callback cb, \
    certificate cert, character char, command cmd, compare cmp, configuration config cfg conf, connection conn, \
    context ctx, database db, delete del remove, descriptor fd, destination dest dst, device dev, \
    directory dir folder, document doc, environment env, error err, execute exec, expression expr, \
    filesystem fs, format fmt, function func fn, generate gen, identifier ident, image img, index idx, \
    information info, initialize init, integer int, interrupt irq, iterator iter, length len, library lib, \
    manager mgr, maximum max, memory mem, message msg, minimum min, navigation nav, number num, object obj, \
    option opt, package pkg, packet pkt, parameter param, password passwd pwd, pointer ptr, position pos, \
    previous prev, process proc, receive recv, reference ref, register registration, repository repo, request req, \
    resolve resolution, response resp, schedule sched, socket sock, source src, specification spec, standard std, \
    statement stmt, statistics stats, string str, synchronize synchronous sync, temporary temp tmp, \
    transaction txn tx, utility util, value val, variable var";

/// Verbs that names use for one another. They are too loose to look up, and only help to choose among candidates.
const SYNONYMS: &str = "check verify validate ensure assert test, create make build new construct generate, \
    start begin spawn launch run, stop end close shutdown terminate finish, \
    remove delete drop clear discard prune unset, find lookup search locate resolve match get, \
    get fetch read load retrieve take acquire, store save write put persist, add insert append push register attach, \
    parse decode deserialize unpack unmarshal, serialize encode pack marshal dump format, log print trace report, \
    send emit dispatch transmit, convert map translate transform, choose select pick, merge combine join, \
    update set change modify, release return free, handle process, compute calculate, copy clone duplicate, \
    skip ignore exclude, cancel abort, show display render, several many multiple all";

/// One idea in the query, with the terms that express it and their weights.
#[derive(Debug, Clone, PartialEq)]
pub struct Concept {
    /// As it was typed, in lower case.
    pub word: String,
    pub terms: Vec<(String, f32)>,
    /// Two neighbouring words written as one, which few texts will have.
    pub is_joined: bool,
}

impl Concept {
    pub fn synonyms(&self) -> Vec<String> {
        let (term, start) = (&self.terms[0].0, &self.word[..self.word.floor_char_boundary(2)]);
        let is_this = |word: &str| word.starts_with(start) && word_terms(word).contains(term);
        let groups = SYNONYMS.split(", ").filter(|group| group.split(' ').any(is_this));
        groups.flat_map(|group| group.split(' ')).flat_map(word_terms).collect()
    }
}

#[derive(Debug)]
pub struct Query {
    pub text: String,
    pub concepts: Vec<Concept>,
    /// The words that are spelled like a symbol's name.
    pub names: Vec<String>,
    /// Whether it is one name and nothing else.
    pub is_name: bool,
    /// Set if lines must match it, and its words do not count.
    pub pattern: Option<Arc<Pattern>>,
}

impl Query {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.is_empty() {
            return Err(Error::user("the query is empty").hint("say what the code does, or give a name"));
        }
        if text.len() > MAX_QUERY_BYTES {
            return Err(Error::user(format!("the query is longer than {MAX_QUERY_BYTES} bytes"))
                .hint("keep its key words"));
        }
        let tokens = text
            .split_whitespace()
            .map(|token| token.trim_matches(|c: char| !c.is_alphanumeric() && !"_$".contains(c)));
        let is_name = !text.contains(char::is_whitespace);
        let names = tokens
            .zip(0..)
            .filter(|(token, place)| is_name || looks_like_name(token, *place))
            .map(|(token, _)| token);
        let names = names.filter(|name| !name.is_empty()).map(str::to_owned).collect();
        Ok(Self { text: text.to_owned(), concepts: concepts(text), names, is_name, pattern: None })
    }

    /// An exact text, with the spaces at its ends, or a regular expression.
    pub fn exact(text: &str, regex: bool) -> Result<(Self, Arc<Pattern>)> {
        let query = Self::parse(text)?;
        let pattern = Pattern::new(text, Syntax { regex, ignore_case: false });
        let hint = "escape it with a backslash, or use the mode `literal` to search for the text itself";
        let pattern = Arc::new(pattern.map_err(|error| if regex { error.hint(hint) } else { error })?);
        Ok((Self { pattern: Some(pattern.clone()), ..query }, pattern))
    }

    /// Whether it has a word that starts with one of `stems`.
    pub fn mentions(&self, stems: &[&str]) -> bool {
        self.concepts.iter().any(|concept| stems.iter().any(|stem| concept.word.starts_with(stem)))
    }

    /// How many of its concepts `text` has.
    pub fn coverage(&self, text: &str) -> usize {
        // Stemming is slow, and keeps the first letter.
        let may_matter = |part: &&str| {
            let first = part.bytes().find(|byte| *byte != b'_').map(|byte| byte.to_ascii_lowercase());
            let starts_alike = |term: &String| term.bytes().next() == first;
            !part.is_ascii()
                || self.concepts.iter().flat_map(|it| &it.terms).any(|(term, _)| starts_alike(term))
        };
        let of_parts = words(text).flat_map(parts).filter(may_matter).flat_map(part_terms);
        let terms: Vec<String> =
            of_parts.chain(words(text).filter(may_matter).filter_map(whole_term)).collect();
        self.concepts
            .iter()
            .filter(|concept| concept.terms.iter().any(|(term, _)| terms.contains(term)))
            .count()
    }
}

/// `camelCase`, `snake_case`, `a.b`, `a::b`, or a capital in mid-sentence that starts no acronym.
fn looks_like_name(token: &str, place: usize) -> bool {
    let is_capitalised = token.starts_with(char::is_uppercase) && token.contains(char::is_lowercase);
    !token.contains(['-', '/'])
        && (parts(token).nth(1).is_some() || token.contains('_') || (is_capitalised && place > 0))
}

fn concepts(text: &str) -> Vec<Concept> {
    let is_filler = |word: &str| FILLER.split(' ').any(|filler| filler.eq_ignore_ascii_case(word));
    let all: Vec<&str> = words(text).collect();
    let has_subject = all.iter().any(|word| !is_filler(word));
    let is_kept = |word: &str| !has_subject || !is_filler(word);
    let mut concepts: Vec<Concept> = Vec::new();
    let mut add = |word: String, term: String, is_joined: bool| {
        if concepts.len() < MAX_CONCEPTS && concepts.iter().all(|known| known.terms[0].0 != term) {
            let variants =
                other_spellings(&word, &term).into_iter().map(|variant| (variant, weights::OTHER_SPELLING));
            concepts.push(Concept {
                terms: [(term, 1.0)].into_iter().chain(variants).collect(),
                word,
                is_joined,
            });
        }
    };
    for word in all.iter().filter(|word| is_kept(word)) {
        for part in parts(word) {
            word_terms(part).into_iter().for_each(|term| add(part.to_lowercase(), term, false));
        }
        if parts(word).nth(1).is_some() {
            let whole = word.to_lowercase().replace('_', "");
            add(whole.clone(), whole, false);
        }
    }
    for pair in all.windows(2).filter(|pair| is_kept(pair[0]) && is_kept(pair[1])) {
        let joined = pair.concat().to_lowercase().replace('_', "");
        add(joined.clone(), joined, true);
    }
    concepts
}

fn other_spellings(word: &str, term: &str) -> Vec<String> {
    let start = &word[..word.floor_char_boundary(2)];
    let is_this = |spelling: &str| spelling.starts_with(start) && word_terms(spelling) == [term];
    let group = SPELLINGS.split(", ").find(|group| group.split(' ').any(is_this)).unwrap_or_default();
    let mut others: Vec<String> =
        group.split(' ').flat_map(word_terms).filter(|other| other != term).collect();
    others.dedup();
    others
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_question_keeps_its_subject_and_its_names() {
        let query = Query::parse("How does JoinSet close a connection?").unwrap();
        let terms: Vec<Vec<&str>> =
            query.concepts.iter().map(|it| it.terms.iter().map(|(term, _)| &**term).collect()).collect();
        let expected: [&[&str]; 6] =
            [&["join"], &["set"], &["joinset"], &["close"], &["connect", "conn"], &["joinsetclose"]];
        assert_eq!(terms, expected);
        assert_eq!(query.names, ["JoinSet"]);
    }

    #[test]
    fn filler_alone_is_still_searched() {
        assert_eq!(Query::parse("when").unwrap().concepts.len(), 1);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn coverage_counts_the_concepts_among_a_text_s_terms(asked in "[yAsİ_][ yAsİ_]{0,8}", text in "[ yYaAsİ_]{0,20}") {
            let query = Query::parse(&asked).unwrap();
            let terms: Vec<String> = words(&text).flat_map(word_terms).collect();
            let covered = query.concepts.iter().filter(|it| it.terms.iter().any(|(term, _)| terms.contains(term)));
            prop_assert_eq!(query.coverage(&text), covered.count());
        }

        #[test]
        fn any_text_is_a_query_or_an_error(text in "[ aAİß_.:$1é한😀-]{0,30}") {
            prop_assert_eq!(Query::parse(&text).is_ok(), !text.trim().is_empty());
        }
    }
}
