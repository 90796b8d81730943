//! Fourier transforms along one dimension.

use super::{Routine, take};
use crate::ir::ElementType;
use crate::ir::op::FftType;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_complex::Complex;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{FftNum, FftPlanner};
use std::sync::Arc;

/// A transform of each row. An inverse one divides by the length.
pub struct Fft(Box<dyn Routine>);

impl Fft {
    /// `len` is the length of the signal; the spectrum of a real one has `len / 2 + 1` elements. `real` is `f32` or `f64`.
    /// The plan takes memory in proportion to `len`.
    pub fn new(fft_type: FftType, len: usize, real: ElementType) -> Self {
        Self(match real {
            ElementType::F64 => Box::new(Transform::new(fft_type, len, 1.0 / len as f64)),
            _ => Box::new(Transform::new(fft_type, len, 1.0 / len as f32)),
        })
    }
}

impl Routine for Fft {
    fn scratch_bytes(&self) -> usize {
        self.0.scratch_bytes()
    }

    fn run(&self, rows: usize, operands: &[&[u8]], results: &mut [&mut [u8]], scratch: &mut [u8]) {
        self.0.run(rows, operands, results, scratch);
    }
}

struct Transform<T> {
    plan: Plan<T>,
    len: usize,
    /// What an inverse transform multiplies by.
    scale: Option<T>,
}

enum Plan<T> {
    Complex(Arc<dyn rustfft::Fft<T>>),
    FromReal(Arc<dyn RealToComplex<T>>),
    ToReal(Arc<dyn ComplexToReal<T>>),
}

impl<T: FftNum + Pod> Transform<T> {
    fn new(fft_type: FftType, len: usize, reciprocal: T) -> Self {
        let plan = match fft_type {
            FftType::Fft => Plan::Complex(FftPlanner::new().plan_fft_forward(len.max(1))),
            FftType::Ifft => Plan::Complex(FftPlanner::new().plan_fft_inverse(len.max(1))),
            FftType::Rfft => Plan::FromReal(RealFftPlanner::new().plan_fft_forward(len.max(1))),
            FftType::Irfft => Plan::ToReal(RealFftPlanner::new().plan_fft_inverse(len.max(1))),
        };
        Self { plan, len, scale: matches!(fft_type, FftType::Ifft | FftType::Irfft).then_some(reciprocal) }
    }

    /// The complex numbers of scratch: for the plan, and for a copy of a row, as the real plans overwrite their input.
    fn scratch_lens(&self) -> (usize, usize) {
        match &self.plan {
            Plan::Complex(plan) => (plan.get_immutable_scratch_len(), 0),
            Plan::FromReal(plan) => (plan.get_scratch_len(), plan.complex_len()),
            Plan::ToReal(plan) => (plan.get_scratch_len(), plan.complex_len()),
        }
    }

    fn transform_row(&self, input: &[T], output: &mut [T], mut scratch: &mut [u8]) {
        let (work_len, copy_len) = self.scratch_lens();
        let (work, copy) = (take(&mut scratch, work_len), take::<Complex<T>>(&mut scratch, copy_len));
        let outcome = match &self.plan {
            Plan::Complex(plan) => {
                return plan.process_immutable_with_scratch(cast_slice(input), cast_slice_mut(output), work);
            }
            Plan::FromReal(plan) => {
                let signal = &mut cast_slice_mut(copy)[..self.len];
                signal.copy_from_slice(input);
                plan.process_with_scratch(signal, cast_slice_mut(output), work)
            }
            Plan::ToReal(plan) => {
                copy.copy_from_slice(cast_slice(input));
                // The bins that are their own mirror images can only be real.
                copy[0].im = T::zero();
                if self.len.is_multiple_of(2) {
                    copy[self.len / 2].im = T::zero();
                }
                plan.process_with_scratch(copy, output, work)
            }
        };
        outcome.expect("the lengths are the plan's own");
    }
}

impl<T: FftNum + Pod> Routine for Transform<T> {
    fn scratch_bytes(&self) -> usize {
        let (work_len, copy_len) = self.scratch_lens();
        (work_len + copy_len) * size_of::<Complex<T>>()
    }

    fn run(&self, rows: usize, operands: &[&[u8]], results: &mut [&mut [u8]], scratch: &mut [u8]) {
        if self.len == 0 || rows == 0 {
            return results[0].fill(0);
        }
        let (input, output) = (cast_slice::<u8, T>(operands[0]), cast_slice_mut::<u8, T>(results[0]));
        let output_len = output.len() / rows;
        for (input, output) in input.chunks(input.len() / rows).zip(output.chunks_mut(output_len)) {
            self.transform_row(input, output, scratch);
            if let Some(scale) = self.scale {
                output.iter_mut().for_each(|value| *value = *value * scale);
            }
        }
    }
}
