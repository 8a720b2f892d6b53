//! A pattern compiled for ASCII text only, which nearly all source code is.
//!
//! ripgrep's matcher spends milliseconds on Unicode tables and a full DFA. That pays over a whole tree, and
//! is most of the cost of a query that reads a few blocks.

use grep_matcher::{LineTerminator, Match, Matcher, NoCaptures, NoError};
use memchr::memmem::Finder;
use regex_automata::Input;
use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_syntax::hir::{Class, ClassBytes, ClassBytesRange, Hir, HirKind, Look, Repetition};

#[derive(Debug)]
pub struct AsciiMatcher {
    engine: Engine,
    /// The pattern lost nothing, as a literal does not, so this is right for any text.
    is_exact: bool,
}

#[derive(Debug)]
enum Engine {
    /// Unlike a regex, it has no scratch space for threads to contend for.
    Literal(Box<Finder<'static>>),
    Regex(Regex),
}

impl AsciiMatcher {
    /// `None` for a pattern that is too large, or that names a line end or a NUL.
    pub fn new(hir: &Hir) -> Option<Self> {
        let narrow = narrowed(hir)?;
        let engine = if let HirKind::Literal(literal) = narrow.kind() {
            Engine::Literal(Box::new(Finder::new(&literal.0).into_owned()))
        } else {
            let config = Regex::config().utf8_empty(false).which_captures(WhichCaptures::Implicit);
            Engine::Regex(
                Regex::builder().configure(config.dfa(false).onepass(false)).build_from_hir(&narrow).ok()?,
            )
        };
        Some(Self { engine, is_exact: narrow == *hir })
    }

    pub fn suits(&self, text: &[u8]) -> bool {
        self.is_exact || text.is_ascii()
    }
}

impl Matcher for AsciiMatcher {
    type Captures = NoCaptures;
    type Error = NoError;

    fn find_at(&self, text: &[u8], at: usize) -> Result<Option<Match>, NoError> {
        Ok(match &self.engine {
            Engine::Literal(finder) => {
                finder.find(&text[at..]).map(|start| Match::new(0, finder.needle().len()).offset(at + start))
            }
            Engine::Regex(regex) => regex
                .search(&Input::new(text).range(at..))
                .map(|found| Match::new(found.start(), found.end())),
        })
    }

    fn shortest_match_at(&self, text: &[u8], at: usize) -> Result<Option<usize>, NoError> {
        Ok(match &self.engine {
            Engine::Literal(_) => self.find_at(text, at)?.map(|found| found.end()),
            Engine::Regex(regex) => {
                regex.search_half(&Input::new(text).range(at..)).map(|found| found.offset())
            }
        })
    }

    fn new_captures(&self) -> Result<NoCaptures, NoError> {
        Ok(NoCaptures::new())
    }

    fn line_terminator(&self) -> Option<LineTerminator> {
        Some(LineTerminator::byte(b'\n'))
    }
}

/// `hir` as it behaves within one line of ASCII.
fn narrowed(hir: &Hir) -> Option<Hir> {
    let all = |parts: &[Hir]| parts.iter().map(narrowed).collect::<Option<Vec<Hir>>>();
    Some(match hir.kind() {
        HirKind::Literal(literal) if literal.0.contains(&b'\n') || literal.0.contains(&0) => return None,
        HirKind::Empty | HirKind::Literal(_) => hir.clone(),
        HirKind::Class(class) => Hir::class(Class::Bytes(ascii_members(class))),
        HirKind::Look(look) => Hir::look(ascii_look(*look)),
        HirKind::Capture(capture) => narrowed(&capture.sub)?,
        HirKind::Concat(parts) => Hir::concat(all(parts)?),
        HirKind::Alternation(branches) => Hir::alternation(all(branches)?),
        HirKind::Repetition(Repetition { min, max, greedy, sub }) => Hir::repetition(Repetition {
            min: *min,
            max: *max,
            greedy: *greedy,
            sub: Box::new(narrowed(sub)?),
        }),
    })
}

fn ascii_members(class: &Class) -> ClassBytes {
    let byte = |c: char| u8::try_from(c).unwrap_or(u8::MAX);
    let mut members = match class {
        Class::Bytes(class) => class.clone(),
        Class::Unicode(class) => {
            let ranges = class.iter().take_while(|range| range.start().is_ascii());
            ClassBytes::new(ranges.map(|range| ClassBytesRange::new(byte(range.start()), byte(range.end()))))
        }
    };
    members.intersect(&ClassBytes::new([
        ClassBytesRange::new(0, b'\n' - 1),
        ClassBytesRange::new(b'\n' + 1, 0x7f),
    ]));
    members
}

fn ascii_look(look: Look) -> Look {
    match look {
        Look::Start => Look::StartLF,
        Look::End => Look::EndLF,
        Look::WordUnicode => Look::WordAscii,
        Look::WordUnicodeNegate => Look::WordAsciiNegate,
        Look::WordStartUnicode => Look::WordStartAscii,
        Look::WordEndUnicode => Look::WordEndAscii,
        Look::WordStartHalfUnicode => Look::WordStartHalfAscii,
        Look::WordEndHalfUnicode => Look::WordEndHalfAscii,
        other => other,
    }
}
