//! The custom calls that stand for ops, or for nothing on one device.

use super::Replacement;
use super::devices::require_one_device;
use crate::diagnostic::Diagnostic;
use crate::ir::op::{Dimension, UnaryOp};
use crate::ir::{ElementType, Op};
use crate::mlir::backend_config;
use crate::mlir::prelude::*;
use crate::passes::functions::signature;
use crate::passes::rewriter::{Values, types_of, values_of};
use crate::passes::verify::Checker;
use crate::passes::{Outcome, Rewriter, Tensor};
use melior::ir::{Attribute, OperationRef, Value};

pub(super) fn expand<'c, 'a>(
    rewriter: &'a Rewriter<'c, 'a>,
    call: OperationRef<'c, 'a>,
    target: &[u8],
) -> Replacement<'c, 'a> {
    let (operands, results) = (call.inputs(), types_of(&call.outputs()));
    let replacement = match target {
        b"Sharding" | b"LayoutConstraint" | b"annotate_device_placement" | b"MoveToHost" | b"MoveToDevice" => operands,
        b"xla.sdy.ShardingGroup" if results.is_empty() => Values::new(),
        b"xla.sdy.FuncResultSharding" | b"xla.sdy.PropagationBarrier" | b"xla.sdy.ShardingGroup" => operands,
        b"SPMDFullToShardShape"
        | b"SPMDShardToFullShape"
        | b"xla.sdy.GlobalToLocalShape"
        | b"xla.sdy.LocalToGlobalShape" => {
            require_one_device(rewriter, call, types_of(&operands) == results)?;
            operands
        }
        b"mhlo.erf" => values_of(&[rewriter.build(UnaryOp::Erf, &rewriter.operands(call))]),
        b"mhlo.tan" => values_of(&[rewriter.build(UnaryOp::Tan, &rewriter.operands(call))]),
        b"cpu_lgamma_ffi" => in_double_precision(rewriter, call, target, Tensor::lgamma)?,
        b"cpu_digamma_ffi" => in_double_precision(rewriter, call, target, Tensor::digamma)?,
        b"TopK" | b"mhlo.topk" => {
            let k = rewriter.result_array(call, 0)?.dims.last().copied().unwrap_or(0);
            let largest = call.find("mhlo.attributes").and_then(|attributes| attributes.entry("largest")?.as_bool());
            let op = Op::TopK { k, largest: largest.unwrap_or(true), is_stable: true };
            verified(rewriter, rewriter.insert(&op, &operands, &results, &[])?)?
        }
        b"ApproxTopK" => approximate_top_k(rewriter, call, &operands[..operands.len() / 2])?,
        _ => return Ok(None),
    };
    if types_of(&replacement) != results {
        let (expected, found) = (rewriter.tuple_type(&types_of(&replacement)), rewriter.tuple_type(&results));
        return Err(Diagnostic::new(format!(
            "{} has the wrong results: expected {expected}, found {found}",
            target.escape_ascii()
        )));
    }
    Ok(Some(replacement))
}

/// Applies a function as JAX's own handlers do, whose narrower results are rounded from f64.
fn in_double_precision<'c, 'a>(
    rewriter: &'a Rewriter<'c, 'a>,
    call: OperationRef<'c, 'a>,
    target: &[u8],
    function: fn(Tensor<'c, 'a>) -> Tensor<'c, 'a>,
) -> Outcome<Values<'c, 'a>> {
    match rewriter.operands(call)[..] {
        [x] if x.element().is_float() => Ok(values_of(&[function(x.convert(ElementType::F64)).convert(x.element())])),
        _ => Err(Diagnostic::new(format!("{} takes one array of real floats", target.escape_ascii()))),
    }
}

/// The results of an op that was built from a call's attributes, which nothing has checked.
fn verified<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>, operation: OperationRef<'c, 'a>) -> Outcome<Values<'c, 'a>> {
    Checker::new(rewriter, rewriter.module()).verify(operation).map(|()| operation.outputs())
}

/// The exact answer: a sort by the call's comparator, and its first elements.
fn approximate_top_k<'c, 'a>(
    rewriter: &'a Rewriter<'c, 'a>,
    call: OperationRef<'c, 'a>,
    inputs: &[Value<'c, 'a>],
) -> Outcome<Values<'c, 'a>> {
    let along = backend_config(call).and_then(|config| config.entry("reduction_dim")).and_then(Attribute::as_integer);
    let dims = rewriter.result_array(call, 0)?.dims;
    let (Some(along), &[comparator]) =
        (along.filter(|along| (0..dims.len() as i64).contains(along)), &call.callees()[..])
    else {
        return Err(Diagnostic::new(
            "ApproxTopK needs a comparator, and a reduction_dim that is a dimension of its results",
        ));
    };
    let comparator = rewriter.function(comparator)?;
    let op = Op::Sort { dimension: Dimension(along), is_stable: true };
    let sort = rewriter.insert(&op, inputs, &types_of(inputs), &[&signature(rewriter, comparator)?.0])?;
    rewriter.fill(sort, 0, |elements| rewriter.splice_copy(comparator, 0, &elements))?;
    let first = |sorted| rewriter.tensor(sorted).slice(along as usize, 0..dims[along as usize]).value();
    Ok(verified(rewriter, sort)?.into_iter().map(first).collect())
}
