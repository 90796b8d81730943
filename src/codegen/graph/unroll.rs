//! Unrolls short loops of light ops, such as ThreeFry's rounds or a binary search.
//!
//! Their counters and tables become constants, their trips fuse into one kernel, and equal loops are shared.

use super::read::{Reader, body};
use super::{NodeId, Nodes};
use crate::diagnostic::Diagnostic;
use crate::ir::op::{BinaryOp, Direction};
use crate::ir::{Literal, Op};
use crate::mlir::prelude::*;
use melior::ir::{BlockRef, OperationRef, Value};

const MOST_TRIPS: i128 = 8;
/// The most ops in all trips together.
const MOST_OPS: usize = 640;

impl<'c> Reader<'c, '_> {
    /// The results of a loop that is worth unrolling.
    pub(super) fn unroll(
        &mut self,
        operation: OperationRef<'c, '_>,
        operands: &[NodeId],
    ) -> Result<Option<Nodes>, Diagnostic> {
        let block = body(operation, 1)?;
        let is_worth = |&trips: &usize| {
            self.options.optimize
                && trips * block.operations().count() <= MOST_OPS
                && block.operations().all(|inner| self.is_light(inner))
        };
        let Some(trips) = self.trip_count(body(operation, 0)?, block, operands).filter(is_worth) else {
            return Ok(None);
        };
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
            || matches!(
                self.codec.decode(operation),
                Ok(Constant { .. }
                    | Unary { .. }
                    | Binary { .. }
                    | Compare { .. }
                    | Select
                    | Clamp
                    | Fma
                    | Convert
                    | BitcastConvert
                    | Broadcast { .. }
                    | Reshape { .. }
                    | Slice { .. }
                    | DynamicSlice { .. }
                    | Concatenate { .. })
            )
    }

    /// The few trips of `for (i = constant; i < constant; i += 1)`, whose condition does nothing else.
    fn trip_count(&self, condition: BlockRef<'c, '_>, body: BlockRef<'c, '_>, operands: &[NodeId]) -> Option<usize> {
        let (test, _) = condition.terminator()?.operand(0).ok()?.definition()?;
        let Op::Compare { direction: Direction::Lt, .. } = self.codec.decode(test).ok()? else { return None };
        let counter = test.operand(0).ok()?.key();
        let number = condition.arguments().position(|argument| argument.key() == counter)?;
        let (step, _) = body.terminator()?.operand(number).ok()?.definition()?;
        let counts = self.codec.decode(step).ok()? == BinaryOp::Add.into()
            && step.operand(0).ok()?.key() == Value::from(body.argument(number).ok()?).key()
            && self.constant_integer(step.operand(1).ok()?)? == 1
            && condition.operations().all(|inner| self.is_light(inner));
        let start = &self.graph[operands[number]];
        let trips = self.constant_integer(test.operand(1).ok()?)? - start.element.read(start.splat()?).as_integer()?;
        (counts && start.element.is_integer() && trips <= MOST_TRIPS).then_some(trips.max(0) as usize)
    }

    fn constant_integer(&self, value: Value<'c, '_>) -> Option<i128> {
        let Op::Constant { literal } = self.codec.decode(value.definition()?.0).ok()? else { return None };
        let Literal::Array(array) = *literal else { return None };
        array.shape().element.read(array.splat()?).as_integer()
    }
}
