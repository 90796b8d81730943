//! The arrays that go into a program and come out of it: dense, row-major, and aligned for their elements.

use super::Element;
use crate::ir::{ArrayLiteral, ArrayShape, ElementKind, ElementType};
use bytemuck::checked;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{alloc, fmt};

/// Why an array could not be made, or viewed as asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message shows what the fields are")]
pub enum ArrayError {
    /// The shape is unbounded, or its size overflows.
    #[error("{0} has no size that fits in memory")]
    Unsized(Box<ArrayShape>),
    /// The system refused this many bytes.
    #[error("out of memory: {shape} needs {bytes} bytes")]
    OutOfMemory { shape: Box<ArrayShape>, bytes: usize },
    /// The data has another length than the shape.
    #[error("{shape} does not hold {elements} elements")]
    Length { shape: Box<ArrayShape>, elements: usize },
    /// The data is not a run of aligned, valid elements of this type.
    #[error("the bytes are not whole, aligned and valid elements of {0}")]
    Invalid(ElementType),
    /// The array has another element type than the one asked for.
    #[error("the array holds {found}, not {expected}")]
    Type { expected: ElementType, found: ElementType },
}

/// An array that owns its memory, which starts at a multiple of [`Self::ALIGNMENT`].
pub struct Array {
    shape: ArrayShape,
    /// Ends where the array does.
    storage: Vec<u8>,
    start: usize,
}

/// A borrowed array.
#[derive(Clone)]
pub struct ArrayRef<'a> {
    shape: ArrayShape,
    bytes: &'a [u8],
}

/// A borrowed array that can be written.
pub struct ArrayMut<'a> {
    shape: ArrayShape,
    bytes: &'a mut [u8],
}

impl Array {
    /// A cache line, and the widest vector.
    pub const ALIGNMENT: usize = 64;

    /// An array whose bytes are all zero. The pages of a large one are not touched until they are used.
    pub fn zeros(shape: ArrayShape) -> Result<Self, ArrayError> {
        let bytes = byte_size(&shape)?;
        let stagger = stagger(bytes);
        let Some(mut storage) = zeroed(bytes + stagger + Self::ALIGNMENT) else {
            return Err(ArrayError::OutOfMemory { shape: shape.into(), bytes });
        };
        let start = stagger + storage.as_ptr().addr().wrapping_neg() % Self::ALIGNMENT;
        storage.truncate(start + bytes);
        Ok(Self { shape, storage, start })
    }

    /// A copy of `elements`, which are in row-major order.
    pub fn from_slice<T: Element>(elements: &[T], dims: &[i64]) -> Result<Self, ArrayError> {
        ArrayRef::from_slice(elements, dims)?.to_array()
    }

    /// A constant's values.
    pub fn from_literal(literal: &ArrayLiteral) -> Result<Self, ArrayError> {
        let mut array = Self::zeros(literal.shape().clone())?;
        let stored = literal.stored_bytes();
        array.bytes_mut().chunks_exact_mut(stored.len().max(1)).for_each(|part| part.copy_from_slice(stored));
        Ok(array)
    }

    /// The machine's memory and swap, in bytes. An allocator may promise more, and have the process killed for using it.
    pub fn memory_limit() -> usize {
        static LIMIT: LazyLock<usize> = LazyLock::new(|| {
            // SAFETY: the struct is plain numbers, and the call only fills it in.
            let mut info: libc::sysinfo = unsafe { std::mem::zeroed() };
            // SAFETY: likewise.
            match unsafe { libc::sysinfo(&mut info) } {
                0 => (info.totalram + info.totalswap) as usize * info.mem_unit as usize,
                _ => usize::MAX,
            }
        });
        *LIMIT
    }

    /// Values that depend only on `seed`: floats between -1 and 1, and integers from 0 to 7, which suit as indices.
    pub fn random(shape: ArrayShape, seed: u64) -> Result<Self, ArrayError> {
        let element = shape.element.real();
        let mut array = Self::zeros(shape)?;
        let mut generator = fastrand::Rng::with_seed(seed);
        for bytes in array.bytes_mut().chunks_exact_mut(element.bytes()) {
            bytes.copy_from_slice(&random_element(element, generator.u64(..)).to_le_bytes()[..bytes.len()]);
        }
        Ok(array)
    }

    /// Borrows the array.
    pub fn view(&self) -> ArrayRef<'_> {
        ArrayRef { shape: self.shape.clone(), bytes: self.bytes() }
    }

    /// Borrows the array to write it.
    pub fn view_mut(&mut self) -> ArrayMut<'_> {
        ArrayMut { shape: self.shape.clone(), bytes: self.bytes_mut() }
    }

    /// The elements' bytes, in row-major order.
    pub fn bytes(&self) -> &[u8] {
        &self.storage[self.start..]
    }

    /// The elements' bytes, to write.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.storage[self.start..]
    }

    /// The elements, to write.
    pub fn as_mut_slice<T: Element>(&mut self) -> Result<&mut [T], ArrayError> {
        check_type::<T>(&self.shape)?;
        checked::try_cast_slice_mut(self.bytes_mut()).map_err(|_| ArrayError::Invalid(T::TYPE))
    }
}

impl<'a> ArrayRef<'a> {
    /// Borrows `elements`, which are in row-major order.
    pub fn from_slice<T: Element>(elements: &'a [T], dims: &[i64]) -> Result<Self, ArrayError> {
        Self::from_bytes(bytemuck::cast_slice(elements), ArrayShape::new(T::TYPE, dims.iter().copied()))
    }

    /// Borrows the bytes of an array of any element type.
    pub fn from_bytes(bytes: &'a [u8], shape: ArrayShape) -> Result<Self, ArrayError> {
        check_fit(bytes, &shape)?;
        Ok(Self { shape, bytes })
    }

    /// The elements' bytes, in row-major order.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// A copy that owns its memory.
    pub fn to_array(&self) -> Result<Array, ArrayError> {
        let mut array = Array::zeros(self.shape.clone())?;
        array.bytes_mut().copy_from_slice(self.bytes);
        Ok(array)
    }
}

impl<'a> ArrayMut<'a> {
    /// Borrows `elements`, which are in row-major order. For `pred`, use [`Self::from_bytes`].
    pub fn from_slice<T: Element + bytemuck::Pod>(elements: &'a mut [T], dims: &[i64]) -> Result<Self, ArrayError> {
        Self::from_bytes(bytemuck::cast_slice_mut(elements), ArrayShape::new(T::TYPE, dims.iter().copied()))
    }

    /// Borrows the bytes of an array of any element type.
    pub fn from_bytes(bytes: &'a mut [u8], shape: ArrayShape) -> Result<Self, ArrayError> {
        check_fit(bytes, &shape)?;
        Ok(Self { shape, bytes })
    }

    /// The elements' bytes, in row-major order.
    pub fn bytes(&self) -> &[u8] {
        self.bytes
    }

    /// The elements' bytes, to write.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.bytes
    }
}

macro_rules! readable {
    ($($array:ty),*) => {$(
        impl $array {
            /// The element type and the dimensions.
            pub fn shape(&self) -> &ArrayShape {
                &self.shape
            }

            /// The elements, in row-major order.
            pub fn as_slice<T: Element>(&self) -> Result<&[T], ArrayError> {
                check_type::<T>(&self.shape)?;
                match self.bytes() {
                    [] => Ok(&[]),
                    bytes => checked::try_cast_slice(bytes).map_err(|_| ArrayError::Invalid(T::TYPE)),
                }
            }
        }

        impl fmt::Debug for $array {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}", self.shape)
            }
        }
    )*};
}

readable!(Array, ArrayRef<'_>, ArrayMut<'_>);

fn byte_size(shape: &ArrayShape) -> Result<usize, ArrayError> {
    shape.byte_size().ok_or_else(|| ArrayError::Unsized(shape.clone().into()))
}

fn check_type<T: Element>(shape: &ArrayShape) -> Result<(), ArrayError> {
    if shape.element == T::TYPE { Ok(()) } else { Err(ArrayError::Type { expected: T::TYPE, found: shape.element }) }
}

fn check_fit(bytes: &[u8], shape: &ArrayShape) -> Result<(), ArrayError> {
    let element = shape.element;
    let aligned = bytes.is_empty() || bytes.as_ptr().addr().is_multiple_of(element.real().bytes());
    if !aligned || !bytes.len().is_multiple_of(element.bytes()) {
        return Err(ArrayError::Invalid(element));
    }
    if bytes.len() != byte_size(shape)? {
        return Err(ArrayError::Length { shape: shape.clone().into(), elements: bytes.len() / element.bytes() });
    }
    Ok(())
}

/// Large blocks all start at the same place in a page. A load waits for an earlier store whose address has the same low
/// bits, so arrays that a kernel walks in step are kept apart by some bytes.
fn stagger(bytes: usize) -> usize {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    if bytes < 64 << 10 { 0 } else { COUNT.fetch_add(1, Ordering::Relaxed).wrapping_mul(25 * Array::ALIGNMENT) % 4096 }
}

/// Asks for no alignment, because only then can the allocator hand out fresh pages without clearing them.
fn zeroed(bytes: usize) -> Option<Vec<u8>> {
    let layout =
        alloc::Layout::array::<u8>(bytes).ok().filter(|layout| (1..Array::memory_limit()).contains(&layout.size()))?;
    // SAFETY: the size is not zero, and the vector takes over an initialized block of exactly its own layout.
    let mut storage = unsafe {
        let block = std::ptr::NonNull::new(alloc::alloc_zeroed(layout))?;
        Vec::from_raw_parts(block.as_ptr(), bytes, bytes)
    };
    prefer_huge_pages(&mut storage);
    Some(storage)
}

/// Large arrays fault in, and stream, much faster on huge pages.
fn prefer_huge_pages(storage: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = storage.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    if let Some(pages) = storage.get_mut(skipped..).filter(|pages| pages.len() >= HUGE_PAGE) {
        // SAFETY: the range is ours, and the advice changes no value in it. If it is refused, nothing is lost.
        unsafe {
            libc::madvise(pages.as_mut_ptr().cast(), pages.len() / HUGE_PAGE * HUGE_PAGE, libc::MADV_HUGEPAGE);
        }
    }
}

fn random_element(element: ElementType, noise: u64) -> u64 {
    let Some(format) = element.float_format() else {
        let value_bits = element.bits() - u32::from(element.kind() == ElementKind::Signed);
        return noise & ((1 << value_bits.min(3)) - 1);
    };
    // Each binade is half as likely as the one above it, which makes the values uniform.
    let exponent = (format.bias - 1 - (noise << 1).leading_zeros().min(6) as i32).max(0) as u64;
    let sign = noise >> 63 & u64::from(format.signed);
    (sign << format.exponent_bits | exponent) << format.mantissa_bits | noise & ((1 << format.mantissa_bits) - 1)
}
