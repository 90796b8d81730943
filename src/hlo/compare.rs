//! The order of a comparison. HLO names the order itself, where StableHLO names the type that has it.

use crate::ir::Shape;
use crate::ir::op::ComparisonType;

/// The words for an order: today's, then those of the older attribute `type`.
pub(super) const ORDERS: [(&str, ComparisonType); 8] = [
    ("PARTIAL", ComparisonType::Float),
    ("TOTAL", ComparisonType::TotalOrder),
    ("WEAK", ComparisonType::Weak),
    ("FLOAT", ComparisonType::Float),
    ("TOTALORDER", ComparisonType::TotalOrder),
    ("WEAKORDER", ComparisonType::Weak),
    ("SIGNED", ComparisonType::TotalOrder),
    ("UNSIGNED", ComparisonType::TotalOrder),
];

/// `Implied` if this is the usual order of the operand's type.
pub(super) fn simplified(order: ComparisonType, operand: Option<&Shape>) -> ComparisonType {
    let is_inexact = operand.and_then(Shape::as_array).is_some_and(|array| array.element.real().is_float());
    match (order, is_inexact) {
        (ComparisonType::Implied, _) | (ComparisonType::Float, true) => ComparisonType::Implied,
        (ComparisonType::Float | ComparisonType::Weak, _) => order,
        (_, true) => ComparisonType::TotalOrder,
        (_, false) => ComparisonType::Implied,
    }
}

/// The word for an order, unless it is the usual one of the operand's type.
pub(super) fn unusual_order(order: ComparisonType, operand: Option<&Shape>) -> Option<&'static str> {
    let order = simplified(order, operand);
    ORDERS.iter().find(|(_, named)| *named == order).map(|(word, _)| *word)
}
