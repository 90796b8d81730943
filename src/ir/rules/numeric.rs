//! The rules of Fourier transforms, factorizations, batch normalization and random numbers.

use super::elementwise::{require_domain, require_one_element_type, require_scalar};
use super::size::{Size, Sizes, array_of, common_sizes, require_dimension};
use super::{Rule, Site, Violation, as_array, one_or_tuple};
use crate::ir::op::{Domain, FftType, RngDistribution, Transposition, TriangularSolveOptions};
use crate::ir::{ArrayShape, Shape};

/// The order of a batch of square matrices.
fn matrix_order(a: &ArrayShape, constraints: [&'static str; 2]) -> Rule<Size> {
    require_domain(a, Domain::Inexact, "the matrix", "i1")?;
    let rank = a.rank() as i64;
    require!(rank >= 2, constraints[0], "the matrix must have at least 2 dimensions, found {a}");
    let order = a.size(rank - 2).meet(a.size(rank - 1));
    order.ok_or_else(|| Violation::new(constraints[1], format_args!("the matrix must be square, found {a}")))
}

impl Site<'_> {
    pub(super) fn fft(self, kind: FftType, lengths: &[i64]) -> Rule {
        let operand = self.array(0)?;
        require!((1..=3).contains(&lengths.len()), "c3", "expected 1 to 3 lengths, found {lengths:?}");
        require!(
            lengths.len() <= operand.rank(),
            "c1",
            "the operand must have a dimension for each of {lengths:?}, found {operand}"
        );
        require!(lengths.iter().all(|&length| length >= 0), "c4", "a length must not be negative, found {lengths:?}");
        let (element, expected) = match kind {
            FftType::Rfft => (operand.element.complex(), "f32 or f64"),
            FftType::Irfft => (operand.element.is_complex().then(|| operand.element.real()), "complex numbers"),
            FftType::Fft | FftType::Ifft => {
                (operand.element.is_complex().then_some(operand.element), "complex numbers")
            }
        };
        let element = element
            .ok_or_else(|| Violation::new("c2", format_args!("the operand must hold {expected}, found {operand}")))?;
        if matches!(kind, FftType::Fft | FftType::Ifft) {
            return Ok(operand.of(element).into());
        }
        let (last, length) = (operand.rank() as i64 - 1, lengths[lengths.len() - 1]);
        let outer = operand.sizes().take(operand.rank() - lengths.len());
        let signal = array_of(operand.element, outer.chain(lengths.iter().map(|&length| Size::Static(length))))?;
        let spectrum = signal.resized(last, Size::Static(if length == 0 { 0 } else { length / 2 + 1 }))?;
        let (from, to) = if kind == FftType::Rfft { (signal, spectrum) } else { (spectrum, signal) };
        require!(
            super::size::sizes_fit(operand, &from),
            "c4",
            "for the lengths {lengths:?} expected the operand {from}, found {operand}"
        );
        Ok(to.of(element).into())
    }

    pub(super) fn cholesky(self) -> Rule {
        let a = self.array(0)?;
        matrix_order(a, ["c2", "c3"])?;
        Ok(a.of(a.element).into())
    }

    pub(super) fn triangular_solve(self, options: &TriangularSolveOptions) -> Rule {
        let (a, b) = (self.array(0)?, self.array(1)?);
        require_one_element_type(&[a, b], "the operands", "c1")?;
        let order = matrix_order(a, ["c2", "c3"])?;
        require!(a.rank() == b.rank(), "c2", "the operands must have the same rank, found {a} and {b}");
        let (shared, free) = if options.left_side { (2, 1) } else { (1, 2) };
        let expected = a.resized(a.rank() as i64 - shared, order)?.resized(a.rank() as i64 - free, Size::Unbounded)?;
        require!(
            super::size::sizes_fit(b, &expected),
            "c3",
            "the right-hand side has the wrong shape: expected {expected}, found {b}"
        );
        require!(
            options.transpose_a != Transposition::Invalid,
            "i6",
            "transpose_a must be NO_TRANSPOSE, TRANSPOSE or ADJOINT"
        );
        Ok(b.of(b.element).into())
    }

    /// The first operand is whole, and with two `whole` so is the last. The rest have one element for each feature.
    pub(super) fn batch_norm(self, feature_index: i64, whole: usize, gives_statistics: bool) -> Rule {
        let arrays = self.arrays()?;
        require_domain(arrays[0], Domain::Float, "the operand", "i1")?;
        require_one_element_type(&arrays, "the operands", "c2")?;
        let (vectors, gradient) = arrays[1..].split_at(arrays.len() - whole);
        let operand =
            common_sizes(&[arrays[0], gradient.first().unwrap_or(&arrays[0])], "the operand and its gradient", "c3")?;
        require_dimension(feature_index, operand.rank(), "feature_index", "c1")?;
        let mut features = array_of(operand.element, [operand.size(feature_index)])?;
        for vector in vectors {
            features = common_sizes(&[&features, vector], "the features and each statistic", "c4")?;
        }
        Ok(if gives_statistics { one_or_tuple([operand, features.clone(), features]) } else { operand.into() })
    }

    /// MLIR has the result's sizes as a third operand.
    pub(super) fn rng(self, distribution: RngDistribution) -> Rule {
        self.require_operands(2..=3)?;
        let (element, result) = (self.array(0)?.element, self.declared_array()?);
        self.operands[..2].iter().try_for_each(|bound| require_scalar(bound, element, "a parameter", "c1"))?;
        let allowed = if distribution == RngDistribution::Normal { element.is_float() } else { !element.is_complex() };
        require!(allowed, "c2", "this distribution cannot give {element}");
        Ok(result.of(element).into())
    }

    pub(super) fn rng_bit_generator(self) -> Rule {
        let (state, declared) = (self.array(0)?, self.declared()?);
        if declared.as_array().is_some() {
            // HLO may leave out the next state.
            return Ok(declared.clone());
        }
        let Some([_, output]) = declared.as_tuple() else {
            return Err(Violation::new("", format_args!("the result must be a state and an output, found {declared}")));
        };
        let output = as_array(output, format_args!("the output"))?;
        Ok(Shape::Tuple(vec![state.of(state.element).into(), output.clone().into()]))
    }
}
