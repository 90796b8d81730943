//! One custom call in a program, as it is known at compile time.

use super::views::strides;
use super::{Attribute, AttributeMap, FromAttribute, HandlerError, Order, RowMajor, TypeIdNameRegistry};
use crate::ir::{ArrayShape, Dims, Layout};

/// A call that a handler is being prepared for.
#[derive(Clone, Copy, Debug)]
pub struct CallSite<'a> {
    /// The operands, without tokens. Each has the layout that its buffer will have.
    pub operands: &'a [ArrayShape],
    /// The results, likewise.
    pub results: &'a [ArrayShape],
    /// The call's `backend_config`.
    pub attributes: &'a AttributeMap,
    pub(super) names: &'a TypeIdNameRegistry,
}

impl CallSite<'_> {
    /// One attribute. The error names it, and both types.
    pub fn attribute<T: FromAttribute>(&self, name: &str) -> Result<T, HandlerError> {
        T::from_entry(self.attributes, name).map_err(|mismatch| mismatch.describe(self.names).into())
    }

    /// All the attributes, as one struct.
    pub fn attributes_as<T: FromAttribute>(&self) -> Result<T, HandlerError> {
        let whole = Attribute::Dictionary(self.attributes.clone());
        T::from_attribute(&whole).map_err(|mismatch| mismatch.describe(self.names).into())
    }
}

/// An operand or a result of a call, and how it lies in memory.
#[derive(Debug)]
pub struct Buffer {
    /// Its place among the operands, or among the results.
    pub(super) index: usize,
    pub(super) shape: ArrayShape,
    pub(super) layout: Layout,
    pub(super) strides: Dims,
    pub(super) bytes: usize,
}

impl Buffer {
    pub(super) fn new(index: usize, shape: &ArrayShape) -> Result<Self, HandlerError> {
        let bytes =
            shape.byte_size().filter(|_| shape.is_static()).ok_or_else(|| format!("{shape} has no fixed size"))?;
        let layout = shape.layout.clone().unwrap_or_else(|| RowMajor::layout(shape.rank()));
        let mut order = layout.minor_to_major.clone();
        order.sort_unstable();
        if !order.iter().copied().eq(0..shape.rank() as u32) {
            return Err(format!("{:?} is no layout for {shape}", layout.minor_to_major).into());
        }
        Ok(Self { index, shape: shape.clone(), strides: strides(shape, &layout), layout, bytes })
    }

    /// Whether every element lies where `layout` would put it.
    pub(super) fn lies_as(&self, layout: &Layout) -> bool {
        let wanted = strides(&self.shape, layout);
        self.bytes == 0 || (0..wanted.len()).all(|d| self.shape.dims[d] == 1 || self.strides[d] == wanted[d])
    }
}
