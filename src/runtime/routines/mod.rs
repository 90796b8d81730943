//! Library kernels that work on whole rows: sorts, top-k and Fourier transforms.
//!
//! The back end makes the rows contiguous and shares them among threads. A routine allocates nothing when it runs.

mod fft;
mod sort;
#[cfg(test)]
mod tests;
mod top_k;

pub use fft::Fft;
pub use sort::{SortByKey, SortWith};
pub use top_k::TopK;

/// A kernel that maps each row of its operands to a row of its results.
pub trait Routine: Send + Sync {
    /// The size of the scratch memory that one call needs, whatever its count of rows.
    fn scratch_bytes(&self) -> usize;

    /// Each operand and result holds `rows` whole rows and is aligned for its elements. `scratch` is aligned to 64.
    fn run(&self, rows: usize, operands: &[&[u8]], results: &mut [&mut [u8]], scratch: &mut [u8]);
}

/// An unsigned integer whose order is that of the element it was computed from.
trait Key: bytemuck::Pod + Ord + Into<u64> {
    fn truncate(bits: u64) -> Self;
}

macro_rules! keys {
    ($($key:ty)*) => {$(
        impl Key for $key {
            fn truncate(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}

keys!(u8 u16 u32 u64);

/// A key above the index of its element. No two are equal, so any sort of them is stable.
trait Entry: bytemuck::Pod + Ord {
    fn new(key: u64, index: usize) -> Self;
    fn key(self) -> u64;
    fn index(self) -> usize;
}

macro_rules! entries {
    ($($entry:ty, $half:ty;)*) => {$(
        impl Entry for $entry {
            fn new(key: u64, index: usize) -> Self {
                (key as Self) << <$half>::BITS | index as Self
            }

            fn key(self) -> u64 {
                (self >> <$half>::BITS) as u64
            }

            fn index(self) -> usize {
                self as $half as usize
            }
        }
    )*};
}

entries!(u64, u32; u128, u64;);

/// Splits `count` values off the front of `scratch`.
fn take<'a, T: bytemuck::Pod>(scratch: &mut &'a mut [u8], count: usize) -> &'a mut [T] {
    let (taken, rest) = std::mem::take(scratch).split_at_mut(count * size_of::<T>());
    *scratch = rest;
    bytemuck::cast_slice_mut(taken)
}
