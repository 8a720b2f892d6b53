//! Sets of a segment's blocks, and their two forms on disk.
//!
//! A posting list is a bitmap when that is no larger, else the gaps between its blocks as varints. Its
//! length tells which.

#[derive(Debug, Clone, PartialEq)]
pub struct BlockSet(Vec<u64>);

impl BlockSet {
    pub fn none(blocks: usize) -> Self {
        Self(vec![0; blocks.div_ceil(64)])
    }

    pub fn all(blocks: usize) -> Self {
        let mut words = vec![u64::MAX; blocks / 64];
        words.extend((!blocks.is_multiple_of(64)).then(|| (1 << (blocks % 64)) - 1));
        Self(words)
    }

    /// Whether `postings` are a bitmap, in a segment of so many `blocks`.
    pub fn is_bitmap(postings: &[u8], blocks: usize) -> bool {
        postings.len() == blocks.div_ceil(64) * 8
    }

    pub fn decode(postings: &[u8], blocks: usize) -> Self {
        if Self::is_bitmap(postings, blocks) {
            return Self(postings.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect());
        }
        let mut set = Self::none(blocks);
        let (mut next, mut gap, mut shift) = (0_usize, 0_usize, 0);
        for byte in postings {
            gap |= usize::from(byte & 0x7f).wrapping_shl(shift);
            shift += 7;
            if byte & 0x80 == 0 {
                let block = next.wrapping_add(gap);
                if let Some(word) = set.0.get_mut(block / 64) {
                    *word |= 1 << (block % 64);
                }
                (next, gap, shift) = (block.wrapping_add(1), 0, 0);
            }
        }
        set
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|word| *word == 0)
    }

    pub fn intersect(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= other);
    }

    /// As [`Self::intersect`] with the decoded `postings`, of which a bitmap needs no copy.
    pub fn narrow(&mut self, postings: &[u8], blocks: usize) {
        if !Self::is_bitmap(postings, blocks) {
            return self.intersect(&Self::decode(postings, blocks));
        }
        self.0
            .iter_mut()
            .zip(postings.as_chunks().0)
            .for_each(|(word, other)| *word &= u64::from_le_bytes(*other));
    }

    pub fn unite(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0
            .iter()
            .enumerate()
            .flat_map(|(index, word)| bits(*word).map(move |bit| index * 64 + bit as usize))
    }
}

/// The places of the set bits, lowest first.
fn bits(word: u64) -> impl Iterator<Item = u32> {
    let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|rest| *rest != 0).map(u64::trailing_zeros)
}

/// A posting list that grows in block order.
#[derive(Debug, Default)]
pub struct Postings {
    gaps: Vec<u8>,
    next: u32,
}

impl Postings {
    /// Adds a block for each set bit, counting from `first`.
    pub fn extend(&mut self, first: u32, blocks: u64) {
        bits(blocks).for_each(|bit| self.push(first + bit));
    }

    fn push(&mut self, block: u32) {
        let mut gap = block - self.next;
        while gap >= 0x80 {
            self.gaps.push(gap as u8 | 0x80);
            gap >>= 7;
        }
        self.gaps.push(gap as u8);
        self.next = block + 1;
    }

    /// The smaller form, for a segment of so many `blocks`.
    pub fn encode(mut self, blocks: usize) -> Vec<u8> {
        let bitmap_bytes = blocks.div_ceil(64) * 8;
        if self.gaps.len() < bitmap_bytes {
            return self.gaps;
        }
        if self.gaps.len() == bitmap_bytes {
            // An unfinished varint adds no block, and keeps the gaps from being read as a bitmap.
            self.gaps.push(0x80);
        }
        BlockSet::decode(&self.gaps, blocks).0.iter().flat_map(|word| word.to_le_bytes()).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn both_forms_hold_the_same_blocks(blocks in prop::collection::btree_set(0..700_usize, 1..120)) {
            let mut postings = Postings::default();
            blocks.iter().for_each(|block| postings.push(*block as u32));
            let decoded = BlockSet::decode(&postings.encode(700), 700);
            prop_assert!(decoded.iter().eq(blocks));
        }

        #[test]
        fn all_holds_each_block_once(blocks in 0..200_usize) {
            prop_assert!(BlockSet::all(blocks).iter().eq(0..blocks));
        }
    }
}
