//! What an instruction says of the computations that it calls.

use super::{Instruction, Result};
use crate::diagnostic::Diagnostic;
use crate::ir::{ElementType, Op, Shape};

/// The attributes of an op, in the order of its callees.
pub(super) fn attribute_names(op: &Op, first_operand: Option<&Shape>) -> &'static [&'static str] {
    let is_predicate = || first_operand.and_then(Shape::as_array).is_some_and(|it| it.element == ElementType::Pred);
    match op {
        Op::Conditional if is_predicate() => &["true_computation", "false_computation"],
        Op::AsyncUpdate { .. } | Op::AsyncDone => &["calls"],
        _ => op.info().calls,
    }
}

/// Whether an attribute holds any number of computations, in braces.
pub(super) fn is_list(attribute: &str) -> bool {
    attribute.ends_with("_computations")
}

/// Checks that an instruction calls one computation for each of its attributes.
pub(super) fn check_count(instruction: &Instruction, first_operand: Option<&Shape>) -> Result<()> {
    let (op, found) = (&instruction.op, instruction.called.len());
    let is_right = match (op, attribute_names(op, first_operand)) {
        (Op::AsyncUpdate { .. } | Op::AsyncDone, _) => found <= 1,
        (Op::CustomCall { .. }, _) => true,
        (_, [list]) if is_list(list) => found > 0,
        (_, attributes) => found == attributes.len(),
    };
    if is_right { Ok(()) } else { Err(Diagnostic::new(format!("{} cannot call {found} computations", op.name()))) }
}

/// What the shape `((operands...), result, state...)` of a running asynchronous op says.
pub(super) fn running(shape: &Shape) -> Result<(&[Shape], &Shape)> {
    match shape.as_tuple() {
        Some([Shape::Tuple(operands), result, ..]) => Ok((operands, result)),
        _ => Err(Diagnostic::new(format!("expects the shape ((operands...), result, ...), but found {shape}"))),
    }
}
