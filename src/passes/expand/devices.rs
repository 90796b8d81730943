//! Collectives and sharding ops, as they act on one device.

use super::Replacement;
use crate::diagnostic::Diagnostic;
use crate::ir::op::{ExtendedOp, ReplicaGroups};
use crate::ir::{ElementType, Op};
use crate::mlir::prelude::*;
use crate::passes::rewriter::{Values, body_of, types_of, values_of};
use crate::passes::{Outcome, Rewriter, Tensor};
use melior::ir::{Attribute, OperationRef};

pub(super) fn on_one_device<'c, 'a>(
    rewriter: &'a Rewriter<'c, 'a>,
    operation: OperationRef<'c, 'a>,
    op: &Op,
) -> Replacement<'c, 'a> {
    let operands = rewriter.operands(operation);
    let (is_alone, results) = match op {
        Op::Extended {
            op:
                ExtendedOp::ShardingConstraint
                | ExtendedOp::Reshard
                | ExtendedOp::Resharding { .. }
                | ExtendedOp::PropagationBarrier,
        } => {
            return Ok(Some(operation.inputs()));
        }
        Op::Extended { op: ExtendedOp::ShardingGroup } => return Ok(Some(Values::new())),
        Op::Extended { op: ExtendedOp::ManualComputation } => {
            let local: Values = body_of(operation, 0)?.0.arguments().collect();
            let is_whole = types_of(&local) == types_of(&operation.inputs());
            require_one_device(rewriter, operation, is_whole)?;
            (true, rewriter.tensors(rewriter.splice(operation, 0, &operation.inputs())?))
        }
        Op::ReplicaId | Op::PartitionId => (true, vec![rewriter.scalar(ElementType::U32, 0)]),
        Op::AllGather { collective, .. }
        | Op::AllReduce { collective, .. }
        | Op::AllToAll { collective, .. }
        | Op::ReduceScatter { collective, .. }
        | Op::CollectiveBroadcast { collective, .. }
        | Op::CollectiveReduce { collective, .. } => {
            let result = |(operand, index): (&Tensor<'c, 'a>, _)| {
                Ok(operand.convert(rewriter.result_array(operation, index)?.element))
            };
            let results = operands.iter().zip(0..operation.result_count()).map(result).collect::<Outcome<_>>()?;
            (is_one_device(&collective.replica_groups), results)
        }
        Op::CollectivePermute { permute } if permute.slice_sizes.is_empty() => match permute.source_target_pairs[..] {
            [] => (true, operands.iter().map(|operand| operand.like(0)).collect()),
            ref pairs => (pairs == [(0, 0)], operands),
        },
        _ => return Ok(None),
    };
    let results = values_of(&results);
    require_one_device(rewriter, operation, is_alone && types_of(&results) == types_of(&operation.outputs()))?;
    Ok(Some(results))
}

fn is_one_device(groups: &ReplicaGroups) -> bool {
    match groups {
        ReplicaGroups::Listed(groups) => groups.iter().flatten().all(|&id| id == 0),
        ReplicaGroups::Iota { groups, size, .. } => (*groups, *size) == (1, 1),
        ReplicaGroups::MeshAxes { mesh, .. } => mesh.axes.iter().all(|&(_, size)| size == 1),
    }
}

/// Refuses an op unless both it and its module are content with one device.
pub(super) fn require_one_device<'c: 'a, 'a>(
    rewriter: &Rewriter<'c, 'a>,
    operation: OperationRef<'c, 'a>,
    is_alone: bool,
) -> Outcome {
    let count = |name| rewriter.module().find(name).and_then(Attribute::as_integer).unwrap_or(1);
    if is_alone && count("mhlo.num_replicas") <= 1 && count("mhlo.num_partitions") <= 1 {
        return Ok(());
    }
    Err(Diagnostic::new(format!("{} cannot run: it needs more than one device", operation.full_name())))
}
