//! Exports asynchronous ops. HLO has opcodes of their own for starting some ops, and wraps the rest in a computation.

use super::builder::{Builder, body};
use super::{Exporter, malformed, read};
use crate::bridge::{Outcome, names};
use crate::diagnostic::Diagnostic;
use crate::hlo::InstructionId;
use crate::ir::{ElementType, Op, Shape};
use crate::mlir::prelude::*;
use melior::ir::{Attribute, OperationRef};

impl<'c: 'a, 'a> Exporter<'c, 'a> {
    /// The one op that an `async_start` runs, if HLO has an opcode for starting it.
    pub fn dedicated_op(&self, start: OperationRef<'c, 'a>) -> Option<OperationRef<'c, 'a>> {
        if !start.full_name().ends_with(".async_start")
            || start.find(names::OPCODE).and_then(Attribute::as_str) == Some("async-start")
        {
            return None;
        }
        let block = start.body(0).or_else(|| self.functions.get(start.callees().first()?)?.body(0))?;
        let mut operations = block.operations();
        let (inner, last) = (operations.next()?, operations.next()?);
        let is_alone = last.is_return() && last.inputs() == inner.outputs() && block.arguments().eq(inner.inputs());
        let has_opcode = matches!(
            self.codec.blank(inner)?,
            Op::AllGather { .. }
                | Op::AllReduce { .. }
                | Op::CollectivePermute { .. }
                | Op::Copy
                | Op::Send { .. }
                | Op::Recv { .. }
        );
        (is_alone && has_opcode).then_some(inner)
    }
}

impl<'c: 'a, 'a> Builder<'_, 'c, 'a> {
    pub fn async_start(&mut self, operation: OperationRef<'c, 'a>, op: Op) -> Outcome<InstructionId> {
        if let Some(inner) = self.exporter.dedicated_op(operation) {
            return self.dedicated_start(operation, inner);
        }
        let operands = self.values(&operation.inputs())?;
        let (op, callee, bundle) = match operation.callees().first() {
            Some(callee) => (op, self.exporter.computation(callee)?, self.exporter.codec.result_shape(operation)?),
            None if operation.region_count() == 0 => return Err(malformed("called_computation")),
            None => {
                let op = Op::AsyncStart {
                    execution_thread: self.computation.execution_thread.clone().into(),
                    aliases: Vec::new(),
                };
                (op, self.region("async_wrapped", body(operation, 0)?, &[])?, Shape::default())
            }
        };
        let inputs = self.tuple_shape(&operands);
        let result = self.exporter.module[callee].root_instruction().shape.clone();
        let context = bundle.as_tuple().unwrap_or_default().iter().skip(2).cloned();
        Ok(self.push_main(
            op,
            Shape::Tuple([inputs, result].into_iter().chain(context).collect()),
            &operands,
            &[callee],
        ))
    }

    fn dedicated_start(&mut self, start: OperationRef<'c, 'a>, inner: OperationRef<'c, 'a>) -> Outcome<InstructionId> {
        let op = self.exporter.codec.decode(inner)?;
        if matches!(op, Op::Send { .. } | Op::Recv { .. }) {
            return self.start_transfer(inner, op, &start.inputs());
        }
        let operands = self.values(&start.inputs())?;
        let input = match operands[..] {
            [operand] => self.shape(operand).clone(),
            _ => self.tuple_shape(&operands),
        };
        let result = self.exporter.codec.result_shape(inner)?;
        let (op, shape) = match op {
            Op::AllGather { mut collective, dimension, use_global_device_ids } => {
                // XLA fixes the layout of what is gathered. An imported op says for itself whether to.
                collective.constrain_layout |= self.notes.opcode.is_none();
                (Op::AllGatherStart { collective, dimension, use_global_device_ids }, Shape::Tuple(vec![input, result]))
            }
            Op::AllReduce { collective, use_global_device_ids } => {
                (Op::AllReduceStart { collective, use_global_device_ids }, result)
            }
            Op::CollectivePermute { permute } => {
                (Op::CollectivePermuteStart { permute }, Shape::Tuple(vec![input, result]))
            }
            _ => {
                let cross_program_prefetch_index = read(inner, names::PREFETCH_INDEX, Attribute::as_integer)?;
                let shape = Shape::Tuple(vec![result, input, Shape::array(ElementType::U32, [])]);
                (Op::CopyStart { cross_program_prefetch_index }, shape)
            }
        };
        let called = self.regions(inner, &[])?;
        Ok(self.push_main(op, shape, &operands, &called))
    }

    pub fn async_done(&mut self, operation: OperationRef<'c, 'a>) -> Outcome {
        let is_state = |op: &Op| {
            op.name().ends_with("-start") || matches!(op, Op::AsyncUpdate { .. } | Op::Send { .. } | Op::Recv { .. })
        };
        let start =
            self.values(&operation.inputs())?.first().copied().filter(|&start| is_state(&self.computation[start].op));
        let start = start
            .ok_or_else(|| Diagnostic::new("in HLO, the operand of an async_done must be the op that started it"))?;
        let id = self.end(start, self.exporter.codec.result_shape(operation)?);
        if matches!(self.computation[id].op, Op::RecvDone { .. }) {
            self.spread(id, &mut operation.outputs().into_iter());
        } else {
            self.unpack(&operation.outputs(), id);
        }
        Ok(())
    }

    /// The instruction that waits for another.
    pub fn end(&mut self, start: InstructionId, mut shape: Shape) -> InstructionId {
        let op = match &self.computation[start].op {
            Op::AllGatherStart { .. } => Op::AllGatherDone,
            Op::AllReduceStart { .. } => Op::AllReduceDone,
            Op::CollectivePermuteStart { .. } => Op::CollectivePermuteDone,
            Op::CopyStart { .. } => Op::CopyDone,
            Op::Send { transfer } => Op::SendDone { transfer: transfer.clone() },
            Op::Recv { transfer } => {
                let data = self.shape(start).as_tuple().and_then(<[_]>::first).cloned();
                shape = Shape::Tuple(vec![data.unwrap_or_default(), Shape::Token]);
                Op::RecvDone { transfer: transfer.clone() }
            }
            _ => Op::AsyncDone,
        };
        self.push_main(op, shape, &[start], &[])
    }
}
