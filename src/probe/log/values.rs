//! Keeps folding from hiding a value that matters.
//!
//! Lines of one template differ in their values. Those that take many values, as times, ids and counters do, may
//! vary within a fold. Those that take a few, or nearly always the same, split it. So does a number that is
//! longer than nearly all the others, or far shorter, and a duration that is ten times the rest.

use super::template::hash;

const MAX_VALUES: usize = 16;
/// A position with more values than this has "others".
const KNOWN: usize = 8;
const OTHER: u64 = KNOWN as u64;
/// The code of a position that varies freely, and the mask of one position in a combination.
const ANY: u64 = 0xf;
const MAX_COMBINATIONS: usize = 96;
/// Fewer lines than this for each value tell nothing of how the values are spread.
const LINES_PER_VALUE: u32 = 4;
/// A value is odd in at most one of this many lines.
const ODD_ONE_IN: u32 = 20;
/// The top bits of a mark hold the digits of a plain number, or 0, and the rest a hash, which is 0 for a duration.
const HASH_BITS: u32 = 13;
const HASH_MASK: u16 = (1 << HASH_BITS) - 1;
const MAX_DIGITS: usize = 7;
/// At most one in this many lines has a number that is extreme.
const EXTREME_ONE_IN: u32 = 100;

/// Fingerprints of the values in one line, in order.
#[derive(Debug, Clone, Copy, Default)]
pub struct Values {
    marks: [u16; MAX_VALUES],
    count: u8,
}

impl Values {
    pub fn push(&mut self, value: &[u8]) {
        if usize::from(self.count) < MAX_VALUES {
            let digits = if value.iter().all(u8::is_ascii_digit) { value.len().min(MAX_DIGITS) } else { 0 };
            self.marks[usize::from(self.count)] = (digits as u16) << HASH_BITS;
            self.count += 1;
            self.extend_last(value);
        }
    }

    /// Adds a further part of an address, a time or a version.
    pub fn extend_last(&mut self, part: &[u8]) {
        if let Some(mark) = self.marks[..usize::from(self.count)].last_mut() {
            let hash =
                part.iter().fold(*mark, |hash, byte| hash.wrapping_mul(37).wrapping_add(u16::from(*byte)));
            *mark = *mark & !HASH_MASK | (hash & HASH_MASK).max(1);
        }
    }

    /// Keeps of the last value, `text`, only its digits in milliseconds, which are `unit` more than it has.
    pub fn make_last_a_duration(&mut self, text: &[u8], unit: isize) {
        let whole = text.iter().skip_while(|byte| **byte == b'0').take_while(|byte| byte.is_ascii_digit());
        let digits = whole.count().saturating_add_signed(unit).clamp(1, MAX_DIGITS);
        if let Some(mark) = self.marks[..usize::from(self.count)].last_mut() {
            *mark = (digits as u16) << HASH_BITS;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }
}

/// How a line stands among those of its template.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    #[default]
    Usual,
    /// It has one of a few values that split the template.
    Variant,
    /// It has a value that few others have.
    Odd,
}

/// The values seen at one position.
#[derive(Debug, Clone, Default)]
struct Position {
    marks: [u16; KNOWN],
    counts: [u32; KNOWN],
    /// How many values had each number of digits.
    by_digits: [u16; MAX_DIGITS + 1],
    known: u8,
    others: u32,
    varies: bool,
}

impl Position {
    fn code(&self, mark: u16) -> u64 {
        self.marks[..self.known.into()].iter().position(|known| *known == mark).map_or(OTHER, |at| at as u64)
    }

    fn add(&mut self, mark: u16) -> u64 {
        let mut code = self.code(mark);
        if code == OTHER && usize::from(self.known) < KNOWN {
            self.marks[usize::from(self.known)] = mark;
            code = self.known.into();
            self.known += 1;
        }
        let count = self.counts.get_mut(code as usize).unwrap_or(&mut self.others);
        *count = count.saturating_add(1);
        code
    }

    /// Counts a value by its length, and tells how many before it were as long.
    fn add_length(&mut self, mark: u16) -> u32 {
        let count = &mut self.by_digits[usize::from(mark >> HASH_BITS)];
        std::mem::replace(count, count.saturating_add(1)).into()
    }

    /// How many values have as many digits as `mark`, if all are numbers and nearly all are of another size.
    fn extremes_like(&self, mark: u16, lines: u32) -> Option<u32> {
        let digits = usize::from(mark >> HASH_BITS);
        let are_rare = |counts: &[u16]| {
            let count: u32 = counts.iter().copied().map(u32::from).sum();
            lines >= ODD_ONE_IN && count <= (lines / EXTREME_ONE_IN).clamp(1, u32::from(u16::MAX) - 1)
        };
        let has_none_of = |digits: usize| self.by_digits.get(digits) == Some(&0);
        // Durations spread widely and counters start small, so those must stand apart by a whole digit.
        let is_extreme = || match mark & HASH_MASK {
            0 => are_rare(&self.by_digits[digits..]) && has_none_of(digits - 1),
            _ => {
                are_rare(&self.by_digits[digits..])
                    || (are_rare(&self.by_digits[..=digits]) && has_none_of(digits + 1))
            }
        };
        (digits > 0 && has_none_of(0) && is_extreme()).then(|| u32::from(self.by_digits[digits]).max(1))
    }

    fn most(&self) -> u32 {
        self.counts.into_iter().max().unwrap_or(0)
    }

    /// Whether it holds a few values in all, or mostly so.
    fn has_few_values(&self, lines: u32) -> bool {
        let in_common_values: u64 =
            self.counts.into_iter().filter(|count| *count >= lines / 5).map(u64::from).sum();
        let is_few = if self.others == 0 {
            lines >= LINES_PER_VALUE * u32::from(self.known)
        } else {
            in_common_values * 5 >= u64::from(lines) * 4
        };
        !self.varies && is_few
    }

    /// Workers and shards take turns evenly, while results do not.
    fn splits(&self, lines: u32) -> bool {
        let least = self.counts[..self.known.into()].iter().copied().min().unwrap_or(0);
        self.known > 1 && self.has_few_values(lines) && (self.known == 2 || self.most() / 4 >= least)
    }
}

/// How the values of one template's lines are spread.
#[derive(Debug, Clone, Default)]
pub struct Spread {
    lines: u32,
    positions: Box<[Position]>,
    /// Four bits for each position's value, and how many lines have them all.
    combinations: Vec<(u64, u32)>,
}

/// The lines of a template that may be folded together.
pub struct Fold {
    pub key: u64,
    pub lines: u32,
    pub standing: Standing,
}

impl Spread {
    pub fn of_first(values: &Values) -> Self {
        let mut spread =
            Self { positions: vec![Position::default(); values.count.into()].into(), ..Self::default() };
        spread.add(values);
        spread
    }

    /// Counts a line, and tells how many before it had the same values.
    pub fn add(&mut self, values: &Values) -> u32 {
        self.lines = self.lines.saturating_add(1);
        let (mut combination, mut is_changed, mut as_long) = (0, false, u32::MAX);
        for (at, (position, mark)) in self.positions.iter_mut().zip(values.marks).enumerate() {
            as_long = as_long.min(position.add_length(mark));
            position.varies |= self.lines == 1 && mark & HASH_MASK == 0;
            let code = if position.varies { ANY } else { position.add(mark) };
            if code == OTHER && position.others > 2 * KNOWN as u32 && position.others > self.lines / 2 {
                (position.varies, is_changed) = (true, true);
            }
            combination |= code << (4 * at);
        }
        let earlier = count(&mut self.combinations, combination, 1);
        if self.combinations.len() > MAX_COMBINATIONS {
            let steady = self.positions.iter_mut().filter(|position| !position.varies);
            if let Some(least_steady) = steady.min_by_key(|position| position.most()) {
                (least_steady.varies, is_changed) = (true, true);
            }
        }
        if is_changed {
            let varying = self.mask(|position| position.varies);
            for (combination, lines) in std::mem::take(&mut self.combinations) {
                count(&mut self.combinations, combination | varying, lines);
            }
        }
        earlier.min(as_long)
    }

    /// Nothing, if all the template's lines fold together.
    pub fn fold_of(&self, values: &Values) -> Option<Fold> {
        let mask = self.mask(|position| position.splits(self.lines));
        let free =
            self.positions.iter().zip(values.marks).enumerate().filter(|(at, _)| mask >> (4 * at) & ANY == 0);
        for (at, (position, mark)) in free {
            if let Some(lines) = position.extremes_like(mark, self.lines) {
                return Some(Fold { key: hash((at, mark >> HASH_BITS)), lines, standing: Standing::Odd });
            }
        }
        if mask == 0 {
            return None;
        }
        let (mut combination, mut others, mut standing) = (0, 0_u64, Standing::Variant);
        for (at, (position, mark)) in self.positions.iter().zip(values.marks).enumerate() {
            if mask >> (4 * at) & ANY == 0 {
                continue;
            }
            let code = position.code(mark);
            combination |= code << (4 * at);
            match position.counts.get(code as usize) {
                Some(count) if *count > 1.max(self.lines / ODD_ONE_IN) => {}
                Some(_) => standing = Standing::Odd,
                None => (standing, others) = (Standing::Odd, others.rotate_left(17) ^ (u64::from(mark) + 1)),
            }
        }
        let alike = self.combinations.iter().filter(|(known, _)| known & mask == combination);
        // Lines with "other" values were not counted apart, so each stands for itself.
        let lines = if others == 0 { alike.map(|(_, lines)| *lines).sum() } else { 1 };
        Some(Fold { key: combination ^ others.rotate_right(17), lines: lines.max(1), standing })
    }

    /// Whether `values` has one that these lines never have, where both they and its `own` have few.
    pub fn lacks(&self, values: &Values, own: &Self) -> bool {
        self.positions.iter().zip(&own.positions).zip(values.marks).any(|((theirs, ours), mark)| {
            let is_settled = theirs.others == 0 && theirs.has_few_values(self.lines);
            is_settled && ours.has_few_values(own.lines) && theirs.code(mark) == OTHER
        })
    }

    fn mask(&self, test: impl Fn(&Position) -> bool) -> u64 {
        let chosen = self.positions.iter().enumerate().filter(|(_, position)| test(position));
        chosen.map(|(at, _)| ANY << (4 * at)).sum()
    }
}

/// Adds `lines` to a combination's count, and tells what that was before.
fn count(combinations: &mut Vec<(u64, u32)>, combination: u64, lines: u32) -> u32 {
    match combinations.iter_mut().find(|(known, _)| *known == combination) {
        Some((_, count)) => std::mem::replace(count, count.saturating_add(lines)),
        None => {
            combinations.push((combination, lines));
            0
        }
    }
}
