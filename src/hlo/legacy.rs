//! The spellings of earlier XLA.

use crate::ir::Op;
use crate::ir::op::{ComparisonType, Direction};

/// The op with this opcode, today or in the past.
pub(super) fn op(opcode: &str) -> Option<Op> {
    Op::from_opcode(opcode).or_else(|| {
        let direction = match opcode {
            "cross-replica-sum" => return Op::from_opcode("all-reduce"),
            "generate-token" => return Some(Op::AfterAll),
            "equal-to" => Direction::Eq,
            "not-equal-to" => Direction::Ne,
            "greater-than-or-equal-to" => Direction::Ge,
            "greater-than" => Direction::Gt,
            "less-than-or-equal-to" => Direction::Le,
            "less-than" => Direction::Lt,
            _ => return None,
        };
        Some(Op::Compare { direction, order: ComparisonType::Implied })
    })
}

/// Today's name for an attribute of an opcode.
pub(super) fn attribute<'a>(opcode: &str, name: &'a str) -> &'a str {
    match (opcode, name) {
        ("compare", "type") => "order",
        ("custom-call", "to_apply") => "called_computations",
        ("all-reduce", "all_reduce_id") => "channel_id",
        ("gather", "output_window_dims") => "offset_dims",
        ("gather", "elided_window_dims") => "collapsed_slice_dims",
        ("gather", "gather_dims_to_operand_dims") => "start_index_map",
        ("gather", "window_bounds") => "slice_sizes",
        _ => name,
    }
}

/// Whether an attribute only repeats what others say, so that XLA reads and forgets it.
pub(super) fn is_ignored(opcode: &str, name: &str) -> bool {
    matches!(
        (opcode, name),
        ("all-reduce" | "all-reduce-start" | "reduce-scatter", "mode")
            | ("ragged-all-to-all", "dimensions")
            | ("async-update" | "async-done", "async_execution_thread")
            | (_, "async_group_id")
    )
}
