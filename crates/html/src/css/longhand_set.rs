//! A bit set of longhands.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub, SubAssign};

use super::style::Longhand;

const WORD_COUNT: usize = 6;
const WORD_BITS: usize = u64::BITS as usize;

/// The first bits are those of [`Longhand::ALL`]. The others identify unsupported properties, which take part in the
/// cascade but have no computed value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LonghandSet([u64; WORD_COUNT]);

impl LonghandSet {
    pub const EMPTY: Self = Self([0; WORD_COUNT]);
    pub const FULL: Self = Self([u64::MAX; WORD_COUNT]);

    pub const fn with_index(mut self, index: usize) -> Self {
        self.0[index / WORD_BITS] |= 1 << (index % WORD_BITS);
        self
    }

    pub const fn from_longhands(mut longhands: &[Longhand]) -> Self {
        let mut set = Self::EMPTY;
        while let [longhand, remaining_longhands @ ..] = longhands {
            (set, longhands) = (set.with_index(*longhand as usize), remaining_longhands);
        }
        set
    }

    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |bits, word| bits | word) == 0
    }

    pub fn intersects(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    pub fn contains(&self, longhand: Longhand) -> bool {
        self.0[longhand as usize / WORD_BITS] & 1 << (longhand as usize % WORD_BITS) != 0
    }

    pub fn remove(&mut self, longhand: Longhand) {
        self.0[longhand as usize / WORD_BITS] &= !(1 << (longhand as usize % WORD_BITS));
    }

    pub fn iter_indices(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let (word_index, word) = self.0.iter_mut().enumerate().find(|(_, word)| **word != 0)?;
            let bit_index = word.trailing_zeros() as usize;
            *word &= *word - 1;
            Some(word_index * WORD_BITS + bit_index)
        })
    }

    /// Iterates over the longhands that have a computed value.
    pub fn iter_longhands(self) -> impl Iterator<Item = Longhand> {
        self.iter_indices().map_while(|index| Longhand::ALL.get(index).copied())
    }
}

impl BitAnd for LonghandSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] & other.0[index]))
    }
}

impl BitOr for LonghandSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }
}

impl Sub for LonghandSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] & !other.0[index]))
    }
}

impl BitOrAssign for LonghandSet {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl SubAssign for LonghandSet {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
