//! The attributes that name the computations that an instruction calls.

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
