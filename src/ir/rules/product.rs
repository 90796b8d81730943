//! The rules of matrix products and convolutions.

use super::elementwise::require_domain;
use super::reduction::window_count;
use super::size::{DimensionSet, Size, Sizes, array_of, require_dimension, require_length};
use super::{Rule, Site, Violation};
use crate::ir::op::{Convolution, Domain, DotDims, PrecisionConfig, RaggedDotDims, WindowDimension};
use crate::ir::{ArrayShape, ElementType, Shape};
use smallvec::{SmallVec, smallvec};

type SizeList = SmallVec<[Size; 8]>;

/// The sizes of a product: the batch, then what is free of `lhs`, then what is free of `rhs` and not among `skipped`.
fn product_sizes(lhs: &ArrayShape, rhs: &ArrayShape, dims: &DotDims, skipped: &[i64]) -> Rule<SizeList> {
    require_length(dims.rhs_batch.len(), dims.lhs_batch.len(), "rhs_batch_dims", "c1")?;
    require_length(dims.rhs_contracting.len(), dims.lhs_contracting.len(), "rhs_contracting_dims", "c2")?;
    let lhs_paired = DimensionSet::new(&dims.lhs_batch, lhs.rank(), "lhs_batch_dims", ["c5", "c3"])?;
    let lhs_paired = lhs_paired.with(&dims.lhs_contracting, lhs.rank(), "lhs_contracting_dims", ["c6", "c3"])?;
    let rhs_paired = DimensionSet::new(&dims.rhs_batch, rhs.rank(), "rhs_batch_dims", ["c7", "c4"])?;
    let rhs_paired = rhs_paired.with(&dims.rhs_contracting, rhs.rank(), "rhs_contracting_dims", ["c8", "c4"])?;
    let rhs_paired = rhs_paired.with(skipped, rhs.rank(), "rhs_group_dims", [""; 2])?;
    let pair = |role: &str, constraint, (&left, &right): (&i64, &i64)| {
        lhs.size(left).meet(rhs.size(right)).ok_or_else(|| {
            let sizes = format_args!("dimension {left} of {lhs} and dimension {right} of {rhs}");
            Violation::new(constraint, format_args!("{role} dimensions must have the same size, found {sizes}"))
        })
    };
    for contracting in dims.lhs_contracting.iter().zip(&dims.rhs_contracting) {
        pair("contracting", "c10", contracting)?;
    }
    let batch = dims.lhs_batch.iter().zip(&dims.rhs_batch).map(|batch| pair("batch", "c9", batch));
    batch.chain(lhs.sizes_without(lhs_paired).chain(rhs.sizes_without(rhs_paired)).map(Ok)).collect()
}

fn require_precisions(precision: &PrecisionConfig, operands: usize, constraint: &'static str) -> Rule<()> {
    let found = precision.operands.len();
    require!(found <= operands, constraint, "expected at most {operands} precisions, found {found}");
    Ok(())
}

fn require_multiple(size: Size, count: i64, role: &str, name: &str, constraint: &'static str) -> Rule<()> {
    require!(
        size.known().is_none_or(|size| size % count == 0),
        constraint,
        "{role} must be a multiple of {name}, which is {count}, found {size}"
    );
    Ok(())
}

impl Site<'_> {
    /// A product has the element type that it declares, or else the wider of its operands'.
    fn product_element(self, lhs: &ArrayShape, rhs: &ArrayShape) -> ElementType {
        let width = |element: ElementType| (element.is_complex(), element.is_float(), element.bits());
        let wider = if width(rhs.element) > width(lhs.element) { rhs.element } else { lhs.element };
        self.declared.and_then(Shape::as_array).map_or(wider, |declared| declared.element)
    }

    /// Operands past the second hold scales or sparsity, and do not change the result's shape.
    pub(super) fn dot(self, dims: &DotDims, precision: &PrecisionConfig) -> Rule {
        let (lhs, rhs) = (self.array(0)?, self.array(1)?);
        require_precisions(precision, self.operands.len(), "c11")?;
        Ok(array_of(self.product_element(lhs, rhs), product_sizes(lhs, rhs, dims, &[])?)?.into())
    }

    pub(super) fn ragged_dot(self, dims: &RaggedDotDims) -> Rule {
        let (lhs, rhs, group_sizes) = (self.array(0)?, self.array(1)?, self.array(2)?);
        let mut sizes = product_sizes(lhs, rhs, &dims.dot, &dims.rhs_group)?;
        require_length(dims.lhs_ragged.len(), 1, "lhs_ragged_dims", "")?;
        let ragged = dims.lhs_ragged[0];
        require_dimension(ragged, lhs.rank(), "lhs_ragged_dims", "")?;
        require_domain(group_sizes, Domain::Integer, "the group sizes", "")?;
        require!(group_sizes.rank() > 0, "", "the group sizes must have a dimension, found {group_sizes}");
        let groups = group_sizes.size(group_sizes.rank() as i64 - 1);

        let contracting = dims.dot.lhs_contracting.contains(&ragged);
        let free = !contracting && !dims.dot.lhs_batch.contains(&ragged);
        require_length(dims.rhs_group.len(), free.into(), "rhs_group_dims", "")?;
        if free {
            let found = rhs.size(dims.rhs_group[0]);
            require!(
                found.fits(groups),
                "",
                "the group dimension of {rhs} has the wrong size: expected {groups}, found {found}"
            );
        } else if contracting {
            sizes.insert(0, groups);
        }
        let outer = dims.outer_dimensions(lhs.rank());
        let expected = array_of(group_sizes.element, outer.iter().map(|&place| lhs.size(place)).chain([groups]))?;
        let fits = group_sizes.rank() == 1 || super::size::sizes_fit(group_sizes, &expected);
        require!(fits, "", "the group sizes have the wrong shape: expected {expected}, found {group_sizes}");
        Ok(array_of(self.product_element(lhs, rhs), sizes)?.into())
    }

    pub(super) fn convolution(self, convolution: &Convolution) -> Rule {
        let (input, kernel) = (self.array(0)?, self.array(1)?);
        let Convolution {
            window,
            dims,
            feature_group_count: feature_groups,
            batch_group_count: batch_groups,
            precision,
        } = convolution;
        let dims = dims.as_ref().ok_or_else(|| Violation::new("", format_args!("the dimension labels are missing")))?;
        let rank = input.rank();
        require!(kernel.rank() == rank, "c1", "the operands must have the same rank, found {input} and {kernel}");
        for (pair, spatial, role, constraints) in [
            ([dims.input_batch, dims.input_feature], &dims.input_spatial, "the input's dimensions", ["c12", "c13"]),
            (
                [dims.kernel_input_feature, dims.kernel_output_feature],
                &dims.kernel_spatial,
                "the kernel's dimensions",
                ["c17", "c18"],
            ),
            ([dims.output_batch, dims.output_feature], &dims.output_spatial, "the output's dimensions", ["c19", "c20"]),
        ] {
            require_length(spatial.len() + 2, rank, role, constraints[0])?;
            DimensionSet::new(&pair, rank, role, [constraints[1]; 2])?.with(
                spatial,
                rank,
                role,
                [constraints[1]; 2],
            )?;
        }
        require_length(window.len(), rank - 2, "the window", "c2")?;
        require_precisions(precision, self.operands.len(), "c24")?;

        require!(*feature_groups > 0, "c21", "feature_group_count must be positive, found {feature_groups}");
        require!(*batch_groups > 0, "c22", "batch_group_count must be positive, found {batch_groups}");
        require!(
            *feature_groups == 1 || *batch_groups == 1,
            "c23",
            "one of the group counts must be 1, found {feature_groups} and {batch_groups}"
        );
        let (batch, features) = (input.size(dims.input_batch), input.size(dims.input_feature));
        let (taken, outputs) = (kernel.size(dims.kernel_input_feature), kernel.size(dims.kernel_output_feature));
        require_multiple(batch, *batch_groups, "the batch size", "batch_group_count", "c10")?;
        require_multiple(features, *feature_groups, "the input's feature count", "feature_group_count", "c11")?;
        let per_group = features.map(|features| Some(features / feature_groups))?;
        require!(
            taken.fits(per_group),
            "c14",
            "the kernel {kernel} takes the wrong number of features: expected {per_group}, found {taken}"
        );
        require_multiple(outputs, *batch_groups, "the output's feature count", "batch_group_count", "c15")?;
        require_multiple(outputs, *feature_groups, "the output's feature count", "feature_group_count", "c16")?;

        let mut sizes: SizeList = smallvec![outputs; rank];
        sizes[dims.output_batch as usize] = batch.map(|batch| Some(batch / batch_groups))?;
        for (place, window) in window.iter().enumerate() {
            // The kernel says how large the window is. HLO repeats it, and MLIR does not.
            let size = kernel.size(dims.kernel_spatial[place]).known();
            let window = WindowDimension { size: size.unwrap_or(1), ..*window };
            let count = window_count(input.size(dims.input_spatial[place]), &window, ["", "c3", "c6", "c8"])?;
            sizes[dims.output_spatial[place] as usize] = if size.is_some() { count } else { Size::Unbounded };
        }
        Ok(array_of(self.product_element(input, kernel), sizes)?.into())
    }
}

impl RaggedDotDims {
    /// The dimensions of the left operand along which the group sizes may vary: the batch dimensions, then those of the
    /// ragged dimension's kind that come before it.
    pub fn outer_dimensions(&self, lhs_rank: usize) -> Vec<i64> {
        let (batch, contracting) = (&self.dot.lhs_batch, &self.dot.lhs_contracting);
        let free = (0..lhs_rank as i64).filter(|place| !batch.contains(place) && !contracting.contains(place));
        let is_contracting = self.lhs_ragged.iter().any(|ragged| contracting.contains(ragged));
        let kin: Vec<i64> = if is_contracting { contracting.to_vec() } else { free.collect() };
        batch.iter().copied().chain(kin).take_while(|place| !self.lhs_ragged.contains(place)).collect()
    }
}
