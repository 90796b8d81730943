//! Constant values.

use super::{ArrayShape, Number, Shape};
use std::sync::Arc;

/// A constant. Cloning one shares its data.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    /// An array with all its values.
    Array(ArrayLiteral),
    /// Several constants.
    Tuple(Vec<Literal>),
    /// A constant whose values were left out of the text. It must never become data.
    Elided(ArrayShape),
}

/// A constant array: row-major whatever its layout, little-endian, [`super::ElementType::bytes`] per element.
#[derive(Clone, Debug, Eq)]
pub struct ArrayLiteral {
    shape: ArrayShape,
    /// Every element, or just one if they are all the same.
    data: Arc<Vec<u8>>,
}

impl ArrayLiteral {
    /// `None` unless `data` holds either every element of `shape` or the one that they all equal.
    pub fn new(shape: ArrayShape, mut data: Vec<u8>) -> Option<Self> {
        let (width, bytes) = (shape.element.bytes(), shape.byte_size()?);
        if data.len() != bytes && data.len() != width {
            return None;
        }
        if bytes == 0 {
            data.clear();
        } else if data[width..] == data[..data.len() - width] {
            data = data[..width].to_vec();
        }
        Some(Self { shape, data: Arc::new(data) })
    }

    /// An array of these values, each [converted](super::ElementType::write) to its type. `None` as for [`Self::new`].
    pub fn from_numbers(shape: ArrayShape, values: impl IntoIterator<Item = Number>) -> Option<Self> {
        let mut data = Vec::new();
        values.into_iter().for_each(|value| shape.element.write(value, &mut data));
        Self::new(shape, data)
    }

    /// The array's type and dimensions.
    pub fn shape(&self) -> &ArrayShape {
        &self.shape
    }

    /// The one value of an array whose elements are all the same.
    pub fn splat(&self) -> Option<&[u8]> {
        (self.data.len() == self.shape.element.bytes()).then_some(&self.data)
    }

    /// The bytes as they are held: one element for a [splat](Self::splat), or else all of them.
    pub fn stored_bytes(&self) -> &[u8] {
        &self.data
    }

    /// The bytes of the element at a row-major index.
    #[inline]
    pub fn element(&self, index: usize) -> &[u8] {
        let width = self.shape.element.bytes();
        self.splat().unwrap_or_else(|| &self.data[index * width..][..width])
    }

    /// The value of the element at a row-major index.
    pub fn number(&self, index: usize) -> Number {
        self.shape.element.read(self.element(index))
    }

    /// The value of every element, row-major.
    pub fn numbers(&self) -> impl ExactSizeIterator<Item = Number> {
        (0..self.shape.element_count().unwrap_or(0)).map(|index| self.number(index))
    }

    /// The same bytes under another shape. `None` if its element width or count differs.
    pub fn reshaped(&self, shape: ArrayShape) -> Option<Self> {
        let fits = shape.element.bytes() == self.shape.element.bytes() && shape.byte_size() == self.shape.byte_size();
        fits.then(|| Self { shape, data: self.data.clone() })
    }
}

/// Bit for bit, whatever the layouts.
impl PartialEq for ArrayLiteral {
    fn eq(&self, other: &Self) -> bool {
        self.shape.element == other.shape.element && self.shape.dims == other.shape.dims && self.data == other.data
    }
}

impl std::hash::Hash for ArrayLiteral {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        // A prefix tells weights apart without reading gigabytes.
        (self.shape.element, &self.shape.dims, &self.data[..self.data.len().min(256)]).hash(state);
    }
}

impl Default for Literal {
    fn default() -> Self {
        Self::Tuple(Vec::new())
    }
}

impl Literal {
    /// A constant of this shape whose values are unknown. An array with no elements has none to lose, and is not
    /// elided. `None` unless the shape is made of arrays of a known size.
    pub fn elided(shape: &Shape) -> Option<Self> {
        match shape {
            Shape::Tuple(elements) => elements.iter().map(Self::elided).collect::<Option<_>>().map(Self::Tuple),
            Shape::Array(array) => {
                let array = ArrayShape { dynamic: 0, ..array.clone() };
                match array.byte_size()? {
                    0 => ArrayLiteral::new(array, Vec::new()).map(Self::Array),
                    _ => Some(Self::Elided(array)),
                }
            }
            _ => None,
        }
    }

    /// Whether any of its values were left out.
    pub fn is_elided(&self) -> bool {
        match self {
            Self::Array(_) => false,
            Self::Elided(_) => true,
            Self::Tuple(elements) => elements.iter().any(Self::is_elided),
        }
    }

    /// Its shape, with the layouts that it was given.
    pub fn shape(&self) -> Shape {
        match self {
            Self::Array(array) => array.shape.clone().into(),
            Self::Elided(shape) => shape.clone().into(),
            Self::Tuple(elements) => Shape::Tuple(elements.iter().map(Self::shape).collect()),
        }
    }
}
