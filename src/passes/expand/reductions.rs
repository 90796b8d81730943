//! Reducers that work in a wider type than their inputs.

use crate::diagnostic::Diagnostic;
use crate::ir::ArrayShape;
use crate::mlir::prelude::*;
use crate::passes::rewriter::{Values, body_of, short_name};
use crate::passes::{Outcome, Rewriter};
use melior::ir::OperationRef;

/// Gives the operands of a reduction or a scatter, and the parameters of its reducer, the types of its results.
pub(super) fn promote<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>, operation: OperationRef<'c, 'a>) -> Outcome {
    let (block, terminator) = body_of(operation, 0)?;
    let (parameters, count) = (block.arguments().collect::<Values>(), operation.result_count());
    // A scatter has its indices between its inputs and its updates.
    let second_half = count + usize::from(short_name(operation) == "scatter");
    let operands = rewriter.operands(operation);
    for (index, &accumulator) in parameters[..count].iter().enumerate() {
        let ArrayShape { element, dims, .. } = rewriter.array_of(accumulator)?;
        if !dims.is_empty() {
            return Err(Diagnostic::new(format!(
                "{} cannot run: its reducer must take scalars",
                operation.full_name()
            )));
        }
        rewriter.build_before(operation);
        for place in [index, second_half + index] {
            rewriter.set_operand(operation, place, operands[place].convert(element).value());
        }
        let next = rewriter.tensor(parameters[count + index]);
        let (taken, uses) = (next.element(), next.value().uses());
        if taken != element {
            next.value().set_type(accumulator.r#type());
            rewriter.build_before(block.first_operation().unwrap_or(terminator));
            let narrowed = next.convert(taken).value();
            uses.for_each(|(user, place)| rewriter.set_operand(user, place, narrowed));
        }
    }
    Ok(())
}
