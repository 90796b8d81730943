//! Unrolls short loops of light ops, such as ThreeFry's rounds or a binary search.
//!
//! Their counters and tables become constants, their trips fuse into one kernel, and equal loops are shared.

use super::read::{Reader, body};
use super::{Counter, NodeId, Nodes};
use crate::diagnostic::Diagnostic;
use crate::ir::op::{BinaryOp, Direction};
use crate::ir::{Literal, Op};
use crate::mlir::prelude::*;
use melior::ir::{OperationRef, Value};

const MOST_TRIPS: i64 = 8;
/// The most ops in all trips together.
const MOST_OPS: usize = 640;

impl<'c> Reader<'c, '_> {
    /// The results of a loop that is worth unrolling.
    pub(super) fn unroll(
        &mut self,
        operation: OperationRef<'c, '_>,
        operands: &[NodeId],
        counter: &Counter,
    ) -> Result<Option<Nodes>, Diagnostic> {
        let (condition, block) = (body(operation, 0)?, body(operation, 1)?);
        let trips = counter.range.end.saturating_sub(counter.range.start).max(0);
        let is_worth = self.options.optimize
            && trips <= MOST_TRIPS
            && trips as usize * block.operations().count() <= MOST_OPS
            && block.operations().chain(condition.operations()).all(|inner| self.is_light(inner));
        if !is_worth {
            return Ok(None);
        }
        let mut carried = Nodes::from(operands);
        for _ in 0..trips {
            self.values.extend(block.arguments().map(|argument| argument.key()).zip(carried));
            carried = self.block(block)?;
        }
        Ok(Some(carried))
    }

    /// Heavier ops gain nothing from their neighbours, and would only be compiled several times.
    fn is_light(&self, operation: OperationRef<'c, '_>) -> bool {
        use Op::*;
        operation.is_return()
            || self.codec.decode(operation).is_ok_and(|op| {
                op.is_elementwise()
                    || matches!(op, Constant { .. } | BitcastConvert | Broadcast { .. } | Reshape { .. })
                    || matches!(op, Slice { .. } | DynamicSlice { .. } | Concatenate { .. })
            })
    }

    /// The counter of `for (i = constant; i < constant; i += 1)`.
    pub(super) fn counter(&self, while_loop: OperationRef<'c, '_>, operands: &[NodeId]) -> Option<Counter> {
        let (condition, body) = (while_loop.body(0)?, while_loop.body(1)?);
        let (test, _) = condition.terminator()?.operand(0).ok()?.definition()?;
        let Op::Compare { direction: Direction::Lt, .. } = self.codec.decode(test).ok()? else { return None };
        let counter = test.operand(0).ok()?.key();
        let number = condition.arguments().position(|argument| argument.key() == counter)?;
        let (step, _) = body.terminator()?.operand(number).ok()?.definition()?;
        let counts = self.codec.decode(step).ok()? == BinaryOp::Add.into()
            && step.operand(0).ok()?.key() == Value::from(body.argument(number).ok()?).key()
            && self.constant_integer(step.operand(1).ok()?)? == 1;
        let first = self.graph.known_integer(*operands.get(number)?)?;
        let range = first.try_into().ok()?..self.constant_integer(test.operand(1).ok()?)?.try_into().ok()?;
        (counts && self.graph[operands[number]].element.is_integer()).then_some(Counter { number, range })
    }

    fn constant_integer(&self, value: Value<'c, '_>) -> Option<i128> {
        let Op::Constant { literal } = self.codec.decode(value.definition()?.0).ok()? else { return None };
        let Literal::Array(array) = *literal else { return None };
        array.shape().element.read(array.splat()?).as_integer()
    }
}
