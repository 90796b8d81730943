//! The views through which a handler sees its operands and results.

use crate::ir::{ArrayShape, Dims, ElementType, Layout};
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// An operand of any type and layout.
#[derive(Clone, Copy, Debug)]
pub struct StridedMemrefView<'a, Data = &'a [u8]> {
    /// The element type.
    pub dtype: ElementType,
    /// The size of each dimension.
    pub sizes: &'a [i64],
    /// How many elements lie between neighbours along each dimension.
    pub strides: &'a [i64],
    /// The elements' bytes, as they lie in memory.
    pub data: Data,
}

/// A row-major operand of any type.
#[derive(Clone, Copy, Debug)]
pub struct MemrefView<'a, Data = &'a [u8]> {
    /// The element type.
    pub dtype: ElementType,
    /// The size of each dimension.
    pub sizes: &'a [i64],
    /// The elements' bytes.
    pub data: Data,
}

/// A row-major operand of any type, without its dimensions.
#[derive(Clone, Copy, Debug)]
pub struct FlatMemrefView<'a, Data = &'a [u8]> {
    /// The element type.
    pub dtype: ElementType,
    /// The elements' bytes.
    pub data: Data,
    pub(super) borrow: PhantomData<&'a ()>,
}

/// A result of any type and layout.
pub type StridedMemrefViewMut<'a> = StridedMemrefView<'a, &'a mut [u8]>;
/// A row-major result of any type.
pub type MemrefViewMut<'a> = MemrefView<'a, &'a mut [u8]>;
/// A row-major result of any type, without its dimensions.
pub type FlatMemrefViewMut<'a> = FlatMemrefView<'a, &'a mut [u8]>;

impl<Data: AsRef<[u8]>> FlatMemrefView<'_, Data> {
    /// The length of [`Self::data`].
    pub fn size_in_bytes(&self) -> usize {
        self.data.as_ref().len()
    }
}

impl<Data> fmt::Display for StridedMemrefView<'_, Data> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "StridedMemrefView: dtype: {} sizes: {:?} strides: {:?}", self.dtype, self.sizes, self.strides)
    }
}

impl<Data> fmt::Display for MemrefView<'_, Data> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MemrefView: dtype: {} sizes: {:?}", self.dtype, self.sizes)
    }
}

impl<Data: AsRef<[u8]>> fmt::Display for FlatMemrefView<'_, Data> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FlatMemrefView: dtype: {} size_in_bytes: {}", self.dtype, self.size_in_bytes())
    }
}

/// The order in memory that a typed view demands. A call with any other layout does not compile.
pub trait Order: 'static {
    /// The layout, for an array of this rank.
    fn layout(rank: usize) -> Layout;
}

/// The last dimension varies fastest.
#[derive(Clone, Copy, Debug)]
pub struct RowMajor;

/// Column-major matrices, one after another, as LAPACK takes them.
#[derive(Clone, Copy, Debug)]
pub struct MatrixStack;

impl Order for RowMajor {
    fn layout(rank: usize) -> Layout {
        Layout::row_major(rank)
    }
}

impl Order for MatrixStack {
    fn layout(rank: usize) -> Layout {
        let mut layout = Layout::row_major(rank);
        layout.minor_to_major[..rank.min(2)].reverse();
        layout
    }
}

macro_rules! tensor {
    ($(#[$doc:meta])* $name:ident $($mutable:ident)?) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<'a, T, O = RowMajor> {
            pub(super) dims: &'a [i64],
            pub(super) elements: &'a $($mutable)? [T],
            pub(super) order: PhantomData<O>,
        }

        impl<'a, T, O> $name<'a, T, O> {
            /// The size of each dimension.
            pub fn dims(&self) -> &'a [i64] {
                self.dims
            }
        }

        impl<T, O> Deref for $name<'_, T, O> {
            type Target = [T];

            fn deref(&self) -> &[T] {
                self.elements
            }
        }

        $(impl<T, O> DerefMut for $name<'_, T, O> {
            fn deref_mut(&mut self) -> &$mutable [T] {
                self.elements
            }
        })?
    };
}

tensor! {
    /// An operand with elements of type `T`. It dereferences to a slice of them.
    TensorRef
}

tensor! {
    /// A result with elements of type `T`. It starts with arbitrary values, unless the call aliases it to an operand.
    TensorMut mut
}

tensor! {
    /// An operand and a result of the same shape: the result starts with the operand's values. That costs no copy if
    /// the call aliases them.
    TensorInPlace mut
}

/// The strides, in elements, of an array whose size fits in memory.
pub(super) fn strides(shape: &ArrayShape, layout: &Layout) -> Dims {
    let mut strides = shape.dims.clone();
    let mut stride = 1i64;
    for &dimension in &layout.minor_to_major {
        strides[dimension as usize] = stride;
        stride = stride.saturating_mul(shape.dims[dimension as usize]);
    }
    strides
}
