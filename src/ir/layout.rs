//! How XLA places an array in memory. A layout never changes an array's logical value.

use super::{Dims, ElementType};
use smallvec::SmallVec;

/// The order of an array's dimensions in memory, and what else XLA's back ends record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Layout {
    /// Dimension numbers, from the one that varies fastest.
    pub minor_to_major: SmallVec<[u32; 4]>,
    /// `None` if nothing follows the dimensions.
    pub details: Option<Box<LayoutDetails>>,
}

/// What follows the colon in a layout.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LayoutDetails {
    /// `T`: the sizes of the tiles, outermost first.
    pub tiles: Vec<Dims>,
    /// `L`: the element count is padded to a multiple of this.
    pub tail_padding_alignment: Option<i64>,
    /// `#`: the type of a sparse array's indices.
    pub index_type: Option<ElementType>,
    /// `*`: the type of a sparse array's pointers.
    pub pointer_type: Option<ElementType>,
    /// `E`: zero unless the elements are packed or padded.
    pub element_size_in_bits: i64,
    /// `S`: zero for the device's main memory.
    pub memory_space: i64,
    /// A dimension, and the indices at which it is split.
    pub splits: Vec<(i64, Dims)>,
    /// `M`: the bytes before the data that hold the dynamic sizes.
    pub dynamic_shape_metadata_prefix_bytes: i64,
}

impl Layout {
    /// The layout in which the last dimension varies fastest.
    pub fn row_major(rank: usize) -> Self {
        Self { minor_to_major: (0..rank as u32).rev().collect(), details: None }
    }

    /// Whether it names a memory space and leaves the order of the dimensions to the compiler.
    pub fn is_automatic(&self) -> bool {
        self.minor_to_major.is_empty() && self.details.as_ref().is_some_and(|details| details.memory_space != 0)
    }

    /// Whether it lists each dimension of an array of this rank once.
    pub fn orders(&self, rank: usize) -> bool {
        is_permutation(self.minor_to_major.iter().map(|&dimension| dimension.into()), rank)
    }

    /// `None` if it says no more than that the array is row-major.
    pub fn unless_plain(self) -> Option<Self> {
        (self.details.is_some() || !self.is_row_major()).then_some(self)
    }

    /// The layout with whole bytes for each element, [unless that is plain](Self::unless_plain).
    pub(crate) fn unpacked(self) -> Option<Self> {
        let details = self.details.map(|details| LayoutDetails { element_size_in_bits: 0, ..*details });
        let details = details.filter(|details| *details != LayoutDetails::default()).map(Box::new);
        Self { details, ..self }.unless_plain()
    }

    /// Whether the last dimension varies fastest, and so on.
    pub fn is_row_major(&self) -> bool {
        self.minor_to_major.iter().rev().enumerate().all(|(place, &dimension)| place == dimension as usize)
    }
}

/// Whether these are the numbers below `rank`, once each. No rank above 64 has a permutation.
pub(crate) fn is_permutation(mut numbers: impl ExactSizeIterator<Item = i64>, rank: usize) -> bool {
    let mut seen = 0u64;
    numbers.len() == rank
        && numbers.all(|number| {
            let bit = if (0..rank.min(64) as i64).contains(&number) { 1 << number } else { 0 };
            let before = seen;
            seen |= bit;
            seen != before
        })
}
