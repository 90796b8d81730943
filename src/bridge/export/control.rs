//! Exports regions as computations. A value that a region uses from outside becomes part of its parameter.

use super::annotations::{element_sharding, tuple_sharding};
use super::builder::{Builder, Ids, body, is_constant};
use crate::bridge::Outcome;
use crate::hlo::{ComputationId, InstructionId, Sharding};
use crate::ir::{Op, Shape};
use crate::mlir::prelude::*;
use melior::ir::{BlockRef, OperationRef, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

impl<'c: 'a, 'a> Builder<'_, 'c, 'a> {
    /// An op's regions, each with a parameter for each argument. Those of a fusion have the layouts of `operands`.
    pub fn regions(
        &mut self,
        operation: OperationRef<'c, 'a>,
        operands: &[InstructionId],
    ) -> Outcome<SmallVec<[ComputationId; 2]>> {
        let shapes: Vec<_> = operands.iter().map(|&operand| self.shape(operand).clone()).collect();
        let stem = if operation.region_count() > 0 && operation.full_name() == "mhlo.fusion" {
            "fused_computation"
        } else {
            "region"
        };
        (0..operation.region_count()).map(|region| self.region(stem, body(operation, region)?, &shapes)).collect()
    }

    pub fn region(&mut self, stem: &str, block: BlockRef<'c, 'a>, shapes: &[Shape]) -> Outcome<ComputationId> {
        let mut inner = self.nested(stem)?;
        for (index, argument) in block.arguments().enumerate() {
            let shape = shapes.get(index).cloned().map_or_else(|| inner.exporter.codec.shape_of(argument), Ok)?;
            let parameter = inner.parameter(shape);
            inner.computation[parameter].metadata = inner.exporter.locations.metadata(argument.location());
            inner.define(argument, parameter);
        }
        let results = inner.operations(block)?;
        inner.finish(&results, &[])
    }

    /// A region whose one parameter, like `operand`, holds its arguments and then what it captures. It returns `passed`
    /// after its own results.
    fn packed_region(
        &mut self,
        block: BlockRef<'c, 'a>,
        operand: InstructionId,
        (captured, passed): (&[Value<'c, 'a>], &[Value<'c, 'a>]),
        result_shardings: &[Option<Sharding>],
    ) -> Outcome<ComputationId> {
        let (shape, sharding) = (self.shape(operand).clone(), self.sharding(operand).cloned());
        let mut inner = self.nested("region")?;
        let parameter = inner.parameter(shape);
        inner.shard(parameter, sharding);
        inner.unpack(&block.arguments().chain(captured.iter().copied()).collect::<Vec<_>>(), parameter);
        let mut results = inner.operations(block)?;
        results.extend_from_slice(passed);
        inner.finish(&results, result_shardings)
    }

    /// The values of this computation that some blocks use, in the order of their first use.
    fn captured_by(&self, blocks: &[BlockRef<'c, 'a>]) -> Vec<Value<'c, 'a>> {
        let (mut seen, mut captured) = (FxHashSet::default(), Vec::new());
        for operation in blocks.iter().copied().flat_map(BlockExt::operations) {
            let inside = if operation.region_count() == 0 { Vec::new() } else { operation.descendants() };
            let inputs = [operation].into_iter().chain(inside).flat_map(OperationExt::inputs);
            captured.extend(inputs.filter(|&input| self.has(input) && seen.insert(input.key())));
        }
        captured
    }

    /// The sharding of each result of the current op, if it has one.
    fn result_shardings(&self, operation: OperationRef<'c, 'a>) -> Outcome<Vec<Option<Sharding>>> {
        let Some(sharding) = self.notes.sharding() else { return Ok(Vec::new()) };
        let shapes =
            operation.outputs().into_iter().map(|it| self.exporter.codec.shape_of(it)).collect::<Outcome<Vec<_>>>()?;
        Ok((0..shapes.len()).map(|index| element_sharding(sharding, &shapes, index)).collect())
    }

    fn shardings_of(&mut self, values: &[Value<'c, 'a>]) -> Outcome<Vec<Option<Sharding>>> {
        Ok(self.values(values)?.into_iter().map(|id| self.sharding(id).cloned()).collect())
    }

    pub fn conditional(&mut self, operation: OperationRef<'c, 'a>) -> Outcome<InstructionId> {
        let shardings = self.result_shardings(operation)?;
        let (mut operands, mut called): (Ids, _) = (self.values(&operation.inputs())?, Vec::new());
        for region in 0..operation.region_count() {
            let block = body(operation, region)?;
            let captured = self.captured_by(&[block]);
            let is_sharded = !shardings.is_empty() || operation.result_count() == 0;
            let captured_shardings = if is_sharded { self.shardings_of(&captured)? } else { Vec::new() };
            let operand = self.pack(&captured, &captured_shardings)?;
            called.push(self.packed_region(block, operand, (&captured, &[]), &shardings)?);
            operands.push(operand);
        }
        Ok(self.push_main(Op::Conditional, self.exporter.codec.result_shape(operation)?, &operands, &called))
    }

    pub fn while_loop(&mut self, operation: OperationRef<'c, 'a>) -> Outcome {
        let blocks = [body(operation, 0)?, body(operation, 1)?];
        let mut captured = self.captured_by(&blocks);
        captured.retain(|&value| !is_constant(value));
        let mut shardings = self.result_shardings(operation)?;
        if !shardings.is_empty() {
            shardings.extend(self.shardings_of(&captured)?);
        }
        let state: Vec<_> = operation.inputs().into_iter().chain(captured.iter().copied()).collect();
        let operand = self.pack(&state, &shardings)?;
        let shape = self.shape(operand).clone();
        if !shardings.is_empty() && !captured.is_empty() {
            self.notes.annotations().sharding = Some(tuple_sharding(&shardings, &shape));
        }
        let condition = self.packed_region(blocks[0], operand, (&captured, &[]), &[])?;
        let step = self.packed_region(blocks[1], operand, (&captured, &captured), &shardings)?;
        let id = self.push_main(Op::While, shape, &[operand], &[condition, step]);
        let outputs = operation.outputs();
        if state.len() == 1 {
            outputs.iter().for_each(|&output| self.define(output, id))
        } else {
            self.define_elements(&outputs, id)
        }
        Ok(())
    }
}
