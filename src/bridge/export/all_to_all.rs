//! Exports `all_to_all`, which in HLO puts the pieces that it receives where it took those that it sent.

use super::builder::Builder;
use super::ops::selected;
use super::{malformed, read};
use crate::bridge::Outcome;
use crate::diagnostic::Diagnostic;
use crate::hlo::InstructionId;
use crate::ir::op::{Collective, IotaOrder, ReplicaGroups};
use crate::ir::{ArrayShape, Dims, Op, Shape};
use crate::mlir::{self, prelude::*};
use melior::ir::{Attribute, OperationRef};

impl<'c: 'a, 'a> Builder<'_, 'c, 'a> {
    pub fn all_to_all(
        &mut self,
        operation: OperationRef<'c, 'a>,
        mut collective: Box<Collective>,
        dimensions: Dims,
    ) -> Outcome {
        let (operands, outputs) = (self.values(&operation.inputs())?, operation.outputs());
        let &[split] = &dimensions[..] else {
            let id =
                self.push_main(Op::AllToAll { collective, dimensions }, self.tuple_shape(&operands), &operands, &[]);
            self.define_elements(&outputs, id);
            return Ok(());
        };
        let number = |name| read(operation, name, Attribute::as_integer)?.ok_or_else(|| malformed(name));
        let (concat, count) = (number("concat_dimension")?, number("split_count")?);
        if collective.replica_groups == ReplicaGroups::default() {
            let order = IotaOrder { dims: Dims::from_slice(&[count]), permutation: Dims::from_slice(&[0]) };
            collective.replica_groups = ReplicaGroups::Listed(vec![mlir::expand(&order)?.into()]);
        }
        let (op, notes) = (Op::AllToAll { collective, dimensions }, self.notes.clone());
        for (operand, output) in operands.into_iter().zip(outputs) {
            self.notes = notes.clone();
            let result = self.exporter.codec.shape_of(output)?;
            let id = if split == concat {
                self.push_main(op.clone(), result, &[operand], &[])
            } else {
                self.exchange_across(op.clone(), operand, (split as usize, concat as usize), count, result)?
            };
            self.define(output, id);
        }
        Ok(())
    }

    /// Cuts an array into pieces along one dimension, exchanges them, and joins them along another.
    fn exchange_across(
        &mut self,
        exchange: Op,
        array: InstructionId,
        (split, concat): (usize, usize),
        count: i64,
        result: Shape,
    ) -> Outcome<InstructionId> {
        let fits = |it: &&ArrayShape| it.is_static() && split.max(concat) < it.rank() && count > 0;
        let pieces = self.shape(array).as_array().filter(fits);
        let pieces =
            pieces.ok_or_else(|| Diagnostic::new("an all_to_all between two dimensions needs a static shape"))?;
        let mut pieces = ArrayShape::new(pieces.element, pieces.dims.iter().copied());
        pieces.dims[split] /= count;
        pieces.dims.insert(split, count);
        let mut order: Vec<_> = (0..pieces.rank()).filter(|&dimension| dimension != split).collect();
        order.insert(concat, split);
        let (moved, permutation) =
            (selected(&pieces, order.iter().copied()), order.iter().map(|&it| it as i64).collect());
        let reshape = Op::Reshape { inferred_dimension: None };
        let id = self.push(reshape.clone(), pieces.clone().into(), &[array]);
        let id = self.push(exchange, pieces.into(), &[id]);
        let id = self.push(Op::Transpose { permutation }, moved.into(), &[id]);
        Ok(self.push_main(reshape, result, &[id], &[]))
    }
}
