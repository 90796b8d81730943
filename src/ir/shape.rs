//! Shapes: the types of values.

use super::{ElementType, Layout};
use smallvec::SmallVec;
use std::fmt;

/// Sizes, or dimension numbers.
pub type Dims = SmallVec<[i64; 4]>;

/// The type of a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// A value with dimensions, or a scalar.
    Array(ArrayShape),
    /// Several values.
    Tuple(Vec<Shape>),
    /// No data: it only orders side effects.
    Token,
    /// A handle that only a back end understands.
    Opaque,
    /// A mutable array, which only custom calls touch.
    Buffer(ArrayShape),
}

/// The type of an array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArrayShape {
    /// The type of each element.
    pub element: ElementType,
    /// Each dimension's size: for a dynamic one its bound, or [`Self::UNBOUNDED`].
    pub dims: Dims,
    /// Bit `d` is set if the size of dimension `d` is known only at run time.
    pub dynamic: u64,
    /// `None` where no layout was given, which means row-major.
    pub layout: Option<Layout>,
}

impl ArrayShape {
    /// The size of a dynamic dimension with no bound. XLA and MLIR use the same number.
    pub const UNBOUNDED: i64 = i64::MIN;
    /// Readers refuse arrays of a higher rank.
    pub const MAX_RANK: usize = 64;

    /// A static, row-major array.
    pub fn new(element: ElementType, dims: impl IntoIterator<Item = i64>) -> Self {
        Self { element, dims: dims.into_iter().collect(), dynamic: 0, layout: None }
    }

    /// An array of rank 0.
    pub fn scalar(element: ElementType) -> Self {
        Self::new(element, [])
    }

    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        self.dims.len()
    }

    /// Whether every size is known.
    pub fn is_static(&self) -> bool {
        self.dynamic == 0
    }

    /// Whether the size of a dimension is known only at run time.
    pub fn is_dynamic_dimension(&self, dimension: usize) -> bool {
        dimension < Self::MAX_RANK && self.dynamic >> dimension & 1 == 1
    }

    /// The same dimensions and layout with another element type.
    pub fn with_element(&self, element: ElementType) -> Self {
        Self { element, ..self.clone() }
    }

    /// The most elements that the array can have. `None` if it is unbounded or the count overflows an `i64`.
    pub fn element_count(&self) -> Option<usize> {
        if self.dims.contains(&0) {
            return Some(0);
        }
        let count = self.dims.iter().try_fold(1i64, |count, &size| count.checked_mul(size).filter(|_| size > 0))?;
        usize::try_from(count).ok()
    }

    /// The bytes that the array takes in row-major order. `None` if it is unbounded or they overflow an `isize`.
    pub fn byte_size(&self) -> Option<usize> {
        self.element_count()?.checked_mul(self.element.bytes()).filter(|&bytes| isize::try_from(bytes).is_ok())
    }
}

impl Default for Shape {
    fn default() -> Self {
        Self::Tuple(Vec::new())
    }
}

impl Shape {
    /// A static, row-major array.
    pub fn array(element: ElementType, dims: impl IntoIterator<Item = i64>) -> Self {
        Self::Array(ArrayShape::new(element, dims))
    }

    /// The array, if it is one.
    pub fn as_array(&self) -> Option<&ArrayShape> {
        match self {
            Self::Array(array) => Some(array),
            _ => None,
        }
    }

    /// The elements, if it is a tuple.
    pub fn as_tuple(&self) -> Option<&[Shape]> {
        match self {
            Self::Tuple(elements) => Some(elements),
            _ => None,
        }
    }

    /// The part at the end of a path through tuples.
    pub fn part(&self, index: &[i64]) -> Option<&Shape> {
        index.iter().try_fold(self, |shape, &step| shape.as_tuple()?.get(usize::try_from(step).ok()?))
    }

    /// This shape in the layouts of another. `None` unless they have the same tuples, and arrays of the same ranks.
    pub fn laid_out_as(&self, other: &Self) -> Option<Self> {
        let laid_out = |array: &ArrayShape, other: &ArrayShape| {
            (array.rank() == other.rank()).then(|| ArrayShape { layout: other.layout.clone(), ..array.clone() })
        };
        match (self, other) {
            (Self::Array(array), Self::Array(other)) => laid_out(array, other).map(Self::Array),
            (Self::Buffer(array), Self::Buffer(other)) => laid_out(array, other).map(Self::Buffer),
            (Self::Tuple(elements), Self::Tuple(others)) if elements.len() == others.len() => elements
                .iter()
                .zip(others)
                .map(|(it, other)| it.laid_out_as(other))
                .collect::<Option<_>>()
                .map(Self::Tuple),
            _ => (self == other).then(|| self.clone()),
        }
    }

    /// Visits each array in the shape, to change it.
    pub fn for_each_array_mut(&mut self, visit: &mut impl FnMut(&mut ArrayShape)) {
        match self {
            Self::Array(array) | Self::Buffer(array) => visit(array),
            Self::Tuple(elements) => elements.iter_mut().for_each(|element| element.for_each_array_mut(visit)),
            Self::Token | Self::Opaque => {}
        }
    }

    /// How many shapes it is made of, itself included, and how deep its tuples go.
    pub(crate) fn extent(&self) -> (usize, usize) {
        let Self::Tuple(elements) = self else { return (1, 0) };
        elements.iter().map(Self::extent).fold((1, 1), |all, part| (all.0 + part.0, all.1.max(part.1 + 1)))
    }

    /// Everything in the shape that is not a tuple, depth first.
    pub fn leaves(&self) -> impl Iterator<Item = &Shape> {
        let mut pending: SmallVec<[&Shape; 8]> = smallvec::smallvec![self];
        std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    Self::Tuple(elements) => pending.extend(elements.iter().rev()),
                    leaf => return Some(leaf),
                }
            }
        })
    }
}

impl From<ArrayShape> for Shape {
    fn from(array: ArrayShape) -> Self {
        Self::Array(array)
    }
}

/// As in HLO text, without the layout: `f32[2,<=3]`.
impl fmt::Display for ArrayShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[", self.element)?;
        for (dimension, &size) in self.dims.iter().enumerate() {
            let comma = if dimension == 0 { "" } else { "," };
            match size {
                Self::UNBOUNDED => write!(f, "{comma}?")?,
                _ if self.is_dynamic_dimension(dimension) => write!(f, "{comma}<={size}")?,
                _ => write!(f, "{comma}{size}")?,
            }
        }
        f.write_str("]")
    }
}

/// As in HLO text, without layouts.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Array(array) => array.fmt(f),
            Self::Buffer(array) => write!(f, "b({array})"),
            Self::Token => f.write_str("token[]"),
            Self::Opaque => f.write_str("opaque[]"),
            Self::Tuple(elements) => {
                f.write_str("(")?;
                for (index, element) in elements.iter().enumerate() {
                    write!(f, "{}{element}", if index == 0 { "" } else { ", " })?;
                }
                f.write_str(")")
            }
        }
    }
}
