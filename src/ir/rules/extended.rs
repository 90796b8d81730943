//! The rules of the ops that only MLIR has.
//!
//! Where an operand's values decide the result's sizes, those are taken as declared. They are checked when the op is
//! rewritten into its static form.

use super::collective::require_partition;
use super::elementwise::require_scalar;
use super::size::{DimensionSet, Size, Sizes, array_of, require_length};
use super::{Rule, Site, Violation};
use crate::ir::op::{Convolution, ExtendedOp, SpecialOp};
use crate::ir::{ArrayShape, Dims, ElementType, Op, Shape};
use smallvec::{SmallVec, smallvec};

impl Site<'_> {
    pub(super) fn extended(self, op: &ExtendedOp) -> Rule {
        match op {
            ExtendedOp::Special { op } => self.special(*op),
            ExtendedOp::Broadcasting { op, dimensions } => self.broadcasting(&op.elementwise(), dimensions),
            ExtendedOp::BroadcastingCompare { dimensions, direction, order } => {
                self.broadcasting(&Op::Compare { direction: *direction, order: *order }, dimensions)
            }
            ExtendedOp::BroadcastingSelect => self.broadcasting(&Op::Select, &[]),
            ExtendedOp::ConstantLike { value } => {
                let value = value.shape();
                Ok(self.array(0)?.of(super::as_array(&value, format_args!("the value"))?.element).into())
            }

            ExtendedOp::DynamicIota { dimension } => self.sized_by(0)?.iota(*dimension),
            ExtendedOp::DynamicBroadcast { dimensions } => self.sized_by(1)?.broadcast(dimensions),
            ExtendedOp::DynamicReshape => self.sized_by(1)?.reshape(),
            ExtendedOp::DynamicPad => {
                require_scalar(self.operands[1], self.array(0)?.element, "the padding value", "c1")?;
                self.resized_by(2)
            }
            ExtendedOp::RealDynamicSlice => self.resized_by(1),
            ExtendedOp::DynamicGather { dims, .. } => {
                self.require_vector(2, self.array(0)?.rank(), "the list of slice sizes")?;
                self.gather(dims, None)
            }
            ExtendedOp::DynamicConvolution { convolution } => self.dynamic_convolution(convolution),

            ExtendedOp::Einsum { .. } | ExtendedOp::UnaryEinsum { .. } | ExtendedOp::IndexSelect { .. } => {
                self.arrays()?;
                Ok(self.declared_array()?.clone().into())
            }
            ExtendedOp::CrossReplicaSum { replica_groups } => {
                require_partition(replica_groups, false, "")?;
                Ok(self.array(0)?.clone().into())
            }

            ExtendedOp::AsyncStart | ExtendedOp::NamedComputation => self.call(),
            ExtendedOp::ManualComputation | ExtendedOp::Quantize | ExtendedOp::Dequantize => self.declared().cloned(),
            ExtendedOp::AsyncDone
            | ExtendedOp::ShardingConstraint
            | ExtendedOp::Reshard
            | ExtendedOp::Resharding { .. }
            | ExtendedOp::PropagationBarrier => Ok(self.operands[0].clone()),
            ExtendedOp::ShardingGroup => Ok(Shape::default()),
        }
    }

    fn special(self, op: SpecialOp) -> Rule {
        let operand = self.uniform(op.domain())?;
        let is_test = matches!(op, SpecialOp::IsInf | SpecialOp::IsNegInf | SpecialOp::IsPosInf);
        Ok(if is_test { operand.of(ElementType::Pred) } else { operand }.into())
    }

    /// An elementwise op on operands that are first broadcast together. Those of a lower rank than the result are
    /// placed at `dimensions`, or last if it is empty.
    fn broadcasting(self, op: &Op, dimensions: &[i64]) -> Rule {
        let arrays = self.arrays()?;
        let rank = arrays.iter().map(|array| array.rank()).max().unwrap_or(0);
        let mut sizes: SmallVec<[Size; 8]> = smallvec![Size::Static(1); rank];
        for array in &arrays {
            let places = broadcast_places(array.rank(), rank, dimensions);
            require_length(places.len(), array.rank(), "broadcast_dimensions", "")?;
            DimensionSet::new(&places, rank, "broadcast_dimensions", [""; 2])?;
            for (size, place) in array.sizes().zip(places) {
                let common = &mut sizes[place as usize];
                *common = match (*common, size) {
                    (Size::Static(1), size) | (size, Size::Static(1)) => size,
                    (common, size) => common.meet(size).ok_or_else(|| {
                        Violation::new(
                            "",
                            format_args!("cannot broadcast {array}: expected a size of 1 or {common}, found {size}"),
                        )
                    })?,
                };
            }
        }
        let whole = |array: &&ArrayShape| Ok(array_of(array.element, sizes.iter().copied())?.into());
        let operands: Vec<Shape> = arrays.iter().map(whole).collect::<Rule<_>>()?;
        Site { operands: &operands.iter().collect::<Vec<_>>(), ..self }.expected(op)
    }

    /// Checks that an operand is a list of `length` integers.
    fn require_vector(self, index: usize, length: usize, role: &str) -> Rule<()> {
        let found = self.array(index)?;
        let fits = found.element.is_integer() && found.rank() == 1 && found.size(0).fits(Size::Static(length as i64));
        require!(fits, "", "{role} must be a list of {length} integers, found {found}");
        Ok(())
    }

    /// Checks that an operand can list the result's sizes.
    fn sized_by(self, index: usize) -> Rule<Self> {
        self.require_vector(index, self.declared_array()?.rank(), "the shape")?;
        Ok(self)
    }

    /// The first operand with unknown sizes, which follow from the operands from `first` on: one entry a dimension.
    fn resized_by(self, first: usize) -> Rule {
        let operand = self.array(0)?;
        (first..self.operands.len()).try_for_each(|index| self.require_vector(index, operand.rank(), "an operand"))?;
        Ok(array_of(operand.element, operand.sizes().map(|_| Size::Unbounded))?.into())
    }

    fn dynamic_convolution(self, convolution: &Convolution) -> Rule {
        let (padding, spatial) = (self.array(2)?, convolution.window.len() as i64);
        let expected = ArrayShape::new(padding.element, [spatial, 2]);
        require!(
            padding.element.is_integer() && super::size::sizes_fit(padding, &expected),
            "c4",
            "the padding must be {spatial} pairs of integers, found {padding}"
        );
        let unpadded = Site { operands: &self.operands[..2], ..self }.convolution(convolution)?;
        let mut spatial = convolution.dims.iter().flat_map(|dims| &dims.output_spatial);
        let unpadded = super::as_array(&unpadded, format_args!("the result"))?.clone();
        Ok(spatial.try_fold(unpadded, |result, &place| result.resized(place, Size::Unbounded))?.into())
    }
}

/// Where an operand's dimensions go when CHLO broadcasts it to a rank, given the op's `broadcast_dimensions`.
pub fn broadcast_places(operand_rank: usize, rank: usize, dimensions: &[i64]) -> Dims {
    if operand_rank == rank || operand_rank == 0 || dimensions.is_empty() {
        (rank.saturating_sub(operand_rank) as i64..rank as i64).collect()
    } else {
        dimensions.into()
    }
}
