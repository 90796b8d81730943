//! Batches of matrix products, by faer.

use crate::ir::{Dims, ElementType};
use faer::traits::ComplexField;
use faer::{Accum, MatMut, MatRef, Par, c32, c64};
use std::ops::Range;

/// Where a batch of matrices lies in an array, in elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Matrices {
    pub offset: i64,
    pub batch_strides: Dims,
    /// From row to row, and from column to column.
    pub strides: [i64; 2],
}

/// For each index of the batch, an `m` by `k` matrix times a `k` by `n` one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Gemm {
    pub element: ElementType,
    pub batch: Dims,
    pub m: i64,
    pub n: i64,
    pub k: i64,
    /// The two factors and the result.
    pub operands: [Matrices; 3],
}

impl Gemm {
    pub fn supports(element: ElementType) -> bool {
        matches!(element.real(), ElementType::F32 | ElementType::F64)
    }

    /// The rows and columns of each operand.
    pub fn sizes(&self) -> [[i64; 2]; 3] {
        [[self.m, self.k], [self.k, self.n], [self.m, self.n]]
    }

    /// Computes some pieces, where each result is cut into `parts` along its longer side.
    ///
    /// # Safety
    /// The arrays hold the operands, and nothing else touches these pieces of the result.
    pub unsafe fn run(&self, arrays: &[*mut u8], parts: usize, pieces: Range<usize>) {
        let multiply = match self.element {
            ElementType::F32 => Self::multiply::<f32>,
            ElementType::F64 => Self::multiply::<f64>,
            ElementType::C64 => Self::multiply::<c32>,
            _ => Self::multiply::<c64>,
        };
        for piece in pieces {
            let mut offsets = self.operands.each_ref().map(|operand| operand.offset);
            let mut matrix = (piece / parts) as i64;
            for (dimension, &size) in self.batch.iter().enumerate().rev() {
                offsets
                    .iter_mut()
                    .zip(&self.operands)
                    .for_each(|(offset, operand)| *offset += matrix % size * operand.batch_strides[dimension]);
                matrix /= size;
            }
            let (mut size, side) = ([self.m, self.n], usize::from(self.n > self.m));
            // Cuts fall on whole cache lines.
            let cut = |part: usize| ((size[side] as usize * part / parts).next_multiple_of(16) as i64).min(size[side]);
            let (start, end) = (cut(piece % parts), cut(piece % parts + 1));
            size[side] = end - start;
            for operand in [side, 2] {
                offsets[operand] += start * self.operands[operand].strides[side];
            }
            let origins = [0, 1, 2].map(|operand| {
                arrays[operand].wrapping_offset(offsets[operand] as isize * self.element.bytes() as isize)
            });
            if start < end {
                // SAFETY: the origins and the size describe a part of the operands.
                unsafe { multiply(self, origins, size.map(|size| size as usize)) };
            }
        }
    }

    unsafe fn multiply<T: ComplexField>(&self, origins: [*mut u8; 3], [m, n]: [usize; 2]) {
        let ([a, b, c], k) =
            (self.operands.each_ref().map(|operand| operand.strides.map(|stride| stride as isize)), self.k as usize);
        // SAFETY: as for `run`.
        let (lhs, rhs, result) = unsafe {
            (
                MatRef::<T>::from_raw_parts(origins[0].cast(), m, k, a[0], a[1]),
                MatRef::<T>::from_raw_parts(origins[1].cast(), k, n, b[0], b[1]),
                MatMut::<T>::from_raw_parts_mut(origins[2].cast(), m, n, c[0], c[1]),
            )
        };
        faer::linalg::matmul::matmul(result, Accum::Replace, lhs, rhs, T::one_impl(), Par::Seq);
    }
}
