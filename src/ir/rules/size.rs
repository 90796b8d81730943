//! Sizes that may be dynamic, and sets of dimension numbers.

use super::{Rule, Violation};
use crate::ir::{ArrayShape, ElementType, Shape};
use std::fmt;

/// The size of one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Size {
    Static(i64),
    AtMost(i64),
    Unbounded,
}

impl Size {
    pub fn known(self) -> Option<i64> {
        match self {
            Self::Static(size) => Some(size),
            _ => None,
        }
    }

    /// The largest that it can be.
    pub fn limit(self) -> i64 {
        match self {
            Self::Static(size) | Self::AtMost(size) => size,
            Self::Unbounded => i64::MAX,
        }
    }

    /// What is known of a size that is both. `None` if none can be.
    pub fn meet(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Static(a), Self::Static(b)) => (a == b).then_some(self),
            (Self::Static(size), other) | (other, Self::Static(size)) => {
                (size <= other.limit()).then_some(Self::Static(size))
            }
            _ => Some(if self.limit() <= other.limit() { self } else { other }),
        }
    }

    pub fn fits(self, other: Self) -> bool {
        self.meet(other).is_some()
    }

    /// Applies an increasing function, which gives `None` on overflow, to the size or its bound.
    pub fn map(self, function: impl FnOnce(i64) -> Option<i64>) -> Rule<Self> {
        let mapped = match self {
            Self::Static(size) => function(size).map(Self::Static),
            Self::AtMost(size) => function(size).map(Self::AtMost),
            Self::Unbounded => Some(self),
        };
        mapped.ok_or_else(|| Violation::new("", format_args!("a size of the result overflows")))
    }

    pub fn plus(self, other: Self) -> Rule<Self> {
        match (self, other) {
            (Self::Unbounded, _) => Ok(self),
            (Self::Static(size), other) | (other, Self::Static(size)) => other.map(|other| other.checked_add(size)),
            (Self::AtMost(size), other) => other.map(|other| other.checked_add(size)),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Static(size) => write!(f, "{size}"),
            Self::AtMost(size) => write!(f, "<={size}"),
            Self::Unbounded => f.write_str("?"),
        }
    }
}

/// An array's dimensions as [`Size`]s.
pub(super) trait Sizes {
    /// The size of a dimension whose number has been checked.
    fn size(&self, dimension: i64) -> Size;
    fn sizes(&self) -> impl Iterator<Item = Size> + Clone;
    /// The sizes of the dimensions that are not in a set.
    fn sizes_without(&self, set: DimensionSet) -> impl Iterator<Item = Size> + Clone {
        self.sizes().enumerate().filter(move |(dimension, _)| !set.contains(*dimension as i64)).map(|(_, size)| size)
    }
    /// The same sizes with another element type, and no layout.
    fn of(&self, element: ElementType) -> ArrayShape;
    /// The same array with one size changed, and no layout.
    fn resized(&self, dimension: i64, size: Size) -> Rule<ArrayShape>;
}

impl Sizes for ArrayShape {
    fn size(&self, dimension: i64) -> Size {
        match self.dims[dimension as usize] {
            Self::UNBOUNDED => Size::Unbounded,
            size if self.is_dynamic_dimension(dimension as usize) => Size::AtMost(size),
            size => Size::Static(size),
        }
    }

    fn sizes(&self) -> impl Iterator<Item = Size> + Clone {
        (0..self.rank() as i64).map(|dimension| self.size(dimension))
    }

    fn of(&self, element: ElementType) -> ArrayShape {
        Self { element, dims: crate::ir::Dims::from_slice(&self.dims), dynamic: self.dynamic, layout: None }
    }

    fn resized(&self, dimension: i64, size: Size) -> Rule<ArrayShape> {
        array_of(self.element, self.sizes().zip(0..).map(|(old, place)| if place == dimension { size } else { old }))
    }
}

pub(super) fn array_of(element: ElementType, sizes: impl IntoIterator<Item = Size>) -> Rule<ArrayShape> {
    let mut array = ArrayShape::scalar(element);
    for size in sizes {
        require!(array.rank() < ArrayShape::MAX_RANK, "", "the result's rank is above {}", ArrayShape::MAX_RANK);
        array.dynamic |= u64::from(size.known().is_none()) << array.rank();
        array.dims.push(if size == Size::Unbounded { ArrayShape::UNBOUNDED } else { size.limit() });
    }
    Ok(array)
}

/// Whether two arrays could have the same sizes.
pub(super) fn sizes_fit(a: &ArrayShape, b: &ArrayShape) -> bool {
    a.dims == b.dims || (a.rank() == b.rank() && a.sizes().zip(b.sizes()).all(|(a, b)| a.fits(b)))
}

/// The first array, with what the second adds to the knowledge of its sizes.
fn meet(a: &ArrayShape, b: &ArrayShape) -> Option<ArrayShape> {
    if !sizes_fit(a, b) {
        None
    } else if a.is_static() {
        Some(a.of(a.element))
    } else {
        array_of(a.element, a.sizes().zip(b.sizes()).filter_map(|(a, b)| a.meet(b))).ok()
    }
}

/// The sizes that some arrays, at least one, must share, with the element type of the first.
pub(super) fn common_sizes(arrays: &[&ArrayShape], role: &str, constraint: &'static str) -> Rule<ArrayShape> {
    let mut common = arrays[0].of(arrays[0].element);
    for array in &arrays[1..] {
        require!(sizes_fit(&common, array), constraint, "{role} must have the same sizes, found {common} and {array}");
        if !common.is_static() {
            common = meet(&common, array).unwrap_or(common);
        }
    }
    Ok(common)
}

/// Whether two shapes could describe one value: they differ at most in layouts and in what is known of dynamic sizes.
pub fn compatible(a: &Shape, b: &Shape) -> bool {
    match (a, b) {
        (Shape::Array(a), Shape::Array(b)) | (Shape::Buffer(a), Shape::Buffer(b)) => {
            a.element == b.element && sizes_fit(a, b)
        }
        (Shape::Tuple(a), Shape::Tuple(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| compatible(a, b)),
        _ => a == b,
    }
}

/// All that two [`compatible`] shapes say of a value.
pub(super) fn most_specific(a: &Shape, b: &Shape) -> Shape {
    match (a, b) {
        (Shape::Array(array), Shape::Array(other)) => meet(array, other).map_or_else(|| a.clone(), Shape::Array),
        (Shape::Tuple(a), Shape::Tuple(b)) => Shape::Tuple(a.iter().zip(b).map(|(a, b)| most_specific(a, b)).collect()),
        _ => a.clone(),
    }
}

/// Refuses negative sizes, and arrays that no address space could hold.
pub(super) fn require_valid(shape: &Shape) -> Rule<()> {
    match shape {
        Shape::Array(array) | Shape::Buffer(array) => {
            require!(array.rank() <= ArrayShape::MAX_RANK, "", "the result's rank is above {}", ArrayShape::MAX_RANK);
            // Empty dimensions are left out, so that no product of some of the sizes overflows either.
            let mut bytes = Some(array.element.bytes() as i64);
            for &size in array.dims.iter().filter(|&&size| size != ArrayShape::UNBOUNDED) {
                require!(size >= 0, "", "the result {array} has a negative size");
                bytes = bytes.and_then(|bytes| bytes.checked_mul(size.max(1)));
            }
            require!(bytes.is_some(), "", "the size of the result {array} overflows");
            Ok(())
        }
        Shape::Tuple(elements) => elements.iter().try_for_each(require_valid),
        Shape::Token | Shape::Opaque => Ok(()),
    }
}

/// Some of an array's dimensions.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct DimensionSet(u64);

impl DimensionSet {
    /// Checks that dimension numbers are below a rank and distinct, which are the two constraints.
    pub fn new(dimensions: &[i64], rank: usize, role: &str, constraints: [&'static str; 2]) -> Rule<Self> {
        Self::default().with(dimensions, rank, role, constraints)
    }

    /// Adds dimension numbers that must be new to the set.
    pub fn with(mut self, dimensions: &[i64], rank: usize, role: &str, constraints: [&'static str; 2]) -> Rule<Self> {
        for &dimension in dimensions {
            require_dimension(dimension, rank.min(ArrayShape::MAX_RANK), role, constraints[0])?;
            require!(
                !self.contains(dimension),
                constraints[1],
                "{role} {dimensions:?} uses dimension {dimension} a second time"
            );
            self.0 |= 1 << dimension;
        }
        Ok(self)
    }

    pub fn contains(self, dimension: i64) -> bool {
        (0..64).contains(&dimension) && self.0 >> dimension & 1 == 1
    }
}

pub(super) fn require_dimension(dimension: i64, rank: usize, role: &str, constraint: &'static str) -> Rule<()> {
    require!(
        (0..rank as i64).contains(&dimension),
        constraint,
        "{role} is out of range: expected a dimension in [0, {rank}), found {dimension}"
    );
    Ok(())
}

/// Checks that a list has one entry for each of `rank` dimensions.
pub(super) fn require_length(found: usize, rank: usize, role: &str, constraint: &'static str) -> Rule<()> {
    require!(found == rank, constraint, "{role} has the wrong length: expected {rank}, found {found}");
    Ok(())
}

/// The size of a dimension after `step - 1` holes are put between its elements and `edges` at its ends.
pub(super) fn padded_size(size: i64, step: i64, edges: [i64; 2]) -> Option<i64> {
    // Far from overflow, so that the index arithmetic of generated code is too.
    const LARGEST: u64 = 1 << 60;
    let spread = if size == 0 { 0 } else { (size - 1).checked_mul(step)?.checked_add(1)? };
    [spread, edges[0], edges[1]].iter().all(|part| part.unsigned_abs() <= LARGEST).then(|| spread + edges[0] + edges[1])
}
