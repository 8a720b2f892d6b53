//! From a pattern's syntax tree to the trigrams that any matching line must hold.
//!
//! The tree is read left to right while keeping the possible last two bytes, so trigrams that straddle a
//! small class or an alternation are found without expanding the pattern. Case folding needs no rule of
//! its own: the parser has already turned `k` into the class of `k`, `K` and the Kelvin sign.

use regex_syntax::hir::{Class, Hir, HirKind};

use super::blocks::BlockSet;
use super::codes::{Trigram, roll};
use super::segment::Segment;

/// A class with more members than this says too little to be worth its look-ups.
const MAX_CLASS: usize = 24;
/// The most combinations of earlier bytes and class members to look up.
const MAX_BRANCHES: usize = 128;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Plan {
    Has(Trigram),
    /// With no parts, every block.
    All(Vec<Plan>),
    Any(Vec<Plan>),
}

/// What may come just before the current place: up to two bytes each. An empty one means anything.
type Tails = Vec<Vec<u8>>;

impl Plan {
    const EVERYTHING: Self = Self::All(Vec::new());

    pub fn of(hir: &Hir) -> Self {
        follow(hir, &mut unknown())
    }

    fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let flat = parts.into_iter().flat_map(|part| match part {
            Self::All(inner) => inner,
            other => vec![other],
        });
        Self::joined(flat.collect(), Self::All)
    }

    fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        let parts: Vec<Self> = parts.into_iter().collect();
        if parts.contains(&Self::EVERYTHING) { Self::EVERYTHING } else { Self::joined(parts, Self::Any) }
    }

    fn joined(parts: Vec<Self>, join: fn(Vec<Self>) -> Self) -> Self {
        <[Self; 1]>::try_from(distinct(parts)).map_or_else(join, |[only]| only)
    }

    /// The blocks of `segment` that may hold a match.
    pub(super) fn blocks(&self, segment: &Segment) -> BlockSet {
        let count = segment.block_count();
        match self {
            Self::Has(trigram) => BlockSet::decode(segment.postings(*trigram), count),
            Self::Any(parts) => parts.iter().fold(BlockSet::none(count), |mut set, part| {
                set.unite(&part.blocks(segment));
                set
            }),
            Self::All(parts) => intersection(parts, segment),
        }
    }
}

/// Rarest first, since most segments are ruled out after a list or two.
fn intersection(parts: &[Plan], segment: &Segment) -> BlockSet {
    let count = segment.block_count();
    let (mut lists, mut compound) = (Vec::new(), Vec::new());
    for part in parts {
        match part {
            Plan::Has(trigram) => match segment.postings(*trigram) {
                [] => return BlockSet::none(count),
                list => lists.push(list),
            },
            other => compound.push(other),
        }
    }
    lists.sort_by_key(|list| list.len());
    // After the rarest, the bitmaps: they take far less time than long lists of gaps.
    if let [_, rest @ ..] = &mut lists[..] {
        rest.sort_by_key(|list| !BlockSet::is_bitmap(list, count));
    }
    let mut set = BlockSet::all(count);
    for list in lists {
        set.narrow(list, count);
        if set.is_empty() {
            return set;
        }
    }
    for part in compound {
        set.intersect(&part.blocks(segment));
        if set.is_empty() {
            break;
        }
    }
    set
}

/// What matching `hir` after one of `tails` requires. Leaves in `tails` what may then come last.
fn follow(hir: &Hir, tails: &mut Tails) -> Plan {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => Plan::EVERYTHING,
        HirKind::Literal(literal) => {
            // Only the first two bytes depend on what came before.
            let (first, rest) = literal.0.split_at(literal.0.len().min(2));
            Plan::all([first, rest].map(|part| append(&[part.to_ascii_lowercase()], tails)))
        }
        HirKind::Class(class) => append(&members(class), tails),
        HirKind::Capture(capture) => follow(&capture.sub, tails),
        HirKind::Concat(parts) => Plan::all(parts.iter().map(|part| follow(part, tails))),
        HirKind::Alternation(branches) => {
            let before = std::mem::take(tails);
            let plan = Plan::any(branches.iter().map(|branch| {
                let mut after = before.clone();
                let plan = follow(branch, &mut after);
                tails.extend(after);
                plan
            }));
            *tails = distinct(std::mem::take(tails));
            plan
        }
        HirKind::Repetition(repetition) => {
            let before = tails.clone();
            let once = follow(&repetition.sub, tails);
            match repetition.max {
                Some(1) => *tails = distinct([before, std::mem::take(tails)].concat()),
                _ => *tails = unknown(),
            }
            if repetition.min == 0 { Plan::EVERYTHING } else { once }
        }
    }
}

/// Follows each of `tails` with each of `choices`. No choices stand for too many.
fn append(choices: &[Vec<u8>], tails: &mut Tails) -> Plan {
    if choices.is_empty() || choices.len() * tails.len() > MAX_BRANCHES {
        *tails = unknown();
    }
    if choices.is_empty() {
        return Plan::EVERYTHING;
    }
    let texts: Vec<Vec<u8>> = tails
        .iter()
        .flat_map(|tail| choices.iter().map(move |choice| [&tail[..], choice].concat()))
        .collect();
    *tails = distinct(texts.iter().map(|text| text[text.len().saturating_sub(2)..].to_vec()).collect());
    let trigram = |bytes: &[u8]| Plan::Has(bytes.iter().copied().fold(0, roll));
    Plan::any(texts.iter().map(|text| Plan::all(text.windows(3).map(trigram))))
}

/// The members of a small class as the index spells them; none for a large one.
fn members(class: &Class) -> Vec<Vec<u8>> {
    let members: Vec<Vec<u8>> = match class {
        Class::Unicode(class) => {
            let all = class.iter().flat_map(|range| range.start()..=range.end());
            all.take(MAX_CLASS + 1).map(|c| c.to_ascii_lowercase().to_string().into_bytes()).collect()
        }
        Class::Bytes(class) => {
            let all = class.iter().flat_map(|range| range.start()..=range.end());
            all.take(MAX_CLASS + 1).map(|byte| vec![byte.to_ascii_lowercase()]).collect()
        }
    };
    if members.len() > MAX_CLASS { Vec::new() } else { distinct(members) }
}

fn unknown() -> Tails {
    vec![Vec::new()]
}

fn distinct<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items.dedup();
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The plan for a text that must hold each of these trigrams.
    fn each(trigrams: &[u8]) -> Plan {
        Plan::all(
            trigrams.split(|byte| *byte == b' ').map(|bytes| Plan::Has(bytes.iter().copied().fold(0, roll))),
        )
    }

    fn either(first: &[u8], second: &[u8]) -> Plan {
        Plan::any([each(first), each(second)])
    }

    fn plan(pattern: &str) -> Plan {
        Plan::of(&regex_syntax::parse(pattern).unwrap())
    }

    #[test]
    fn patterns_need_their_trigrams() {
        assert_eq!(plan("Mutex"), each(b"mut ute tex"));
        assert_eq!(plan("(?i)mutex"), each(b"mut ute tex"));
        assert_eq!(plan(r"\bfoo\w+bar$"), each(b"foo bar"));
        assert_eq!(plan("ab[cd]e"), Plan::all([either(b"abc", b"abd"), either(b"bce", b"bde")]));
        assert_eq!(plan("(foo|bar)x"), Plan::all([either(b"foo", b"bar"), either(b"oox", b"arx")]));
        assert_eq!(plan("colou?r"), Plan::all([each(b"col olo"), either(b"lor", b"our")]));
    }

    #[test]
    fn a_pattern_without_a_sure_trigram_scans() {
        for pattern in ["ab", "foo|x", r"\w+", "(foo)*", "a.b.c", ""] {
            assert_eq!(plan(pattern), Plan::EVERYTHING);
        }
    }

    #[test]
    fn folding_reaches_outside_ascii() {
        assert_eq!(plan("(?i)abk"), either(b"abk", b"ab\xe2 b\xe2\x84 \xe2\x84\xaa"));
        assert_eq!(plan("(?i)éa"), either("Éa".as_bytes(), "éa".as_bytes()));
    }
}
