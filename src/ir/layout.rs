//! How XLA places an array in memory. A layout never changes an array's logical value.

use super::{Dims, ElementType, Shape};
use smallvec::SmallVec;

/// The order of an array's dimensions in memory, and what else XLA's back ends record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Layout {
    /// Dimension numbers, from the one that varies fastest.
    pub minor_to_major: SmallVec<[u32; 4]>,
    pub details: Option<Box<LayoutDetails>>,
}

/// What follows the colon in a layout.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LayoutDetails {
    pub tiles: Vec<Dims>,
    pub tail_padding_alignment: Option<i64>,
    pub index_type: Option<ElementType>,
    pub pointer_type: Option<ElementType>,
    pub element_size_in_bits: i64,
    pub memory_space: i64,
    /// A dimension, and the indices at which it is split.
    pub splits: Vec<(i64, Dims)>,
    pub physical_shape: Option<Shape>,
    pub dynamic_shape_metadata_prefix_bytes: i64,
}

impl Layout {
    pub fn row_major(rank: usize) -> Self {
        Self { minor_to_major: (0..rank as u32).rev().collect(), details: None }
    }

    pub fn is_row_major(&self) -> bool {
        self.minor_to_major.iter().rev().enumerate().all(|(place, &dimension)| place == dimension as usize)
    }
}
