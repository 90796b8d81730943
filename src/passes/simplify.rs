//! Folds constants, drops ops that change nothing and erases what is unused. No rewrite changes any value's bits.

use super::fold::{self, constant};
use super::rewriter::{Values, defined_by, inner_first, short_name, types_of};
use super::tuples::element_of_tuple;
use super::{Outcome, Rewriter, Tensor};
use crate::ir::op::{BinaryOp, ExtendedOp, PaddingDimension};
use crate::ir::{Dims, Number, Op};
use crate::mlir::prelude::*;
use melior::ir::{Attribute, OperationRef, Value};
use rustc_hash::FxHashSet;

pub(super) fn simplify<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>) -> Outcome {
    rewriter.rewrite(|operation| {
        // An annotation, such as a sharding, would be lost with its op.
        if rewriter.blank(operation).is_none() || operation.annotations().next().is_some() {
            return Ok(None);
        }
        if let Some(literal) = fold::fold(rewriter, operation, |operand| constant(rewriter, operand)) {
            return rewriter.constant(literal).replacement();
        }
        if let Some(branch) = fold::chosen_branch(operation, |selector| fold::constant_integers(rewriter, selector)) {
            let results = super::rewriter::body_of(operation, branch)?.1.inputs();
            let keeps_types = types_of(&results) == types_of(&operation.outputs());
            return keeps_types.then(|| rewriter.splice(operation, branch, &[])).transpose();
        }
        let simpler = element_of_tuple(operation).or_else(|| Some(simpler(rewriter, operation)?.value()));
        Ok(simpler
            .map(|value| Values::from_iter([value]))
            .filter(|values| types_of(values) == types_of(&operation.outputs())))
    })?;
    erase_unused(rewriter);
    Ok(())
}

/// A value that equals an op's result and takes less to compute.
fn simpler<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>, operation: OperationRef<'c, 'a>) -> Option<Tensor<'c, 'a>> {
    let operands = rewriter.operands(operation);
    let (first, result) =
        (*operands.first()?, rewriter.result_array(operation, 0).ok().filter(|result| result.is_static())?);
    let uniform = |operand: Tensor<'c, 'a>| {
        let literal = constant(rewriter, operand.value())?;
        literal.splat().map(|_| literal.number(0))
    };
    let producer = |name| {
        let producer = defined_by(first.value(), name).filter(|producer| producer.annotations().next().is_none())?;
        let source = rewriter.operands(producer)[0];
        Some((rewriter.decode(producer).ok()?, source)).filter(|_| source.shape().is_static())
    };
    let through = |inner: &[i64], outer: &[i64]| inner.iter().map(|&place| outer[place as usize]).collect::<Dims>();
    match rewriter.decode(operation).ok()? {
        Op::Reshape { .. } => match producer("reshape") {
            Some((_, source)) => Some(source.reshape(&result.dims)),
            None => Some(first),
        },
        Op::Transpose { permutation } => match producer("transpose") {
            Some((Op::Transpose { permutation: earlier }, source)) => {
                Some(source.transpose(&through(&permutation, &earlier)))
            }
            _ => permutation.is_sorted().then_some(first),
        },
        Op::Broadcast { dimensions } => match producer("broadcast_in_dim") {
            Some((Op::Broadcast { dimensions: earlier }, source)) => {
                Some(source.broadcast(&result.dims, &through(&earlier, &dimensions)))
            }
            _ => dimensions.is_sorted().then_some(first),
        },
        // The caller keeps these only if the type is unchanged.
        Op::Convert | Op::BitcastConvert | Op::Slice { .. } | Op::DynamicSlice { .. } => Some(first),
        Op::Concatenate { .. } => operands.into_iter().find(|operand| operand.shape() == result),
        Op::DynamicUpdateSlice => Some(operands[1]),
        Op::Reverse { dimensions } => dimensions.iter().all(|&place| result.dims[place as usize] <= 1).then_some(first),
        Op::Pad { padding } => padding.iter().all(|&padding| padding == PaddingDimension::default()).then_some(first),
        Op::Select if operands[1].value() == operands[2].value() => Some(operands[1]),
        Op::Select => Some(operands[if uniform(first)? == Number::Pred(true) { 1 } else { 2 }]),
        Op::Binary { op } => {
            let is_identity =
                |operand, is_second| uniform(operand).is_some_and(|number| is_identity(op, number, is_second));
            if is_identity(operands[1], true) { Some(first) } else { is_identity(first, false).then_some(operands[1]) }
        }
        _ => None,
    }
}

/// Whether an op gives back its other operand, whatever that is. For floats, adding +0 does not: it turns -0 into +0.
fn is_identity(op: BinaryOp, number: Number, is_second: bool) -> bool {
    use BinaryOp::*;
    match (op, number) {
        (Add | Or | Xor, Number::Integer(0) | Number::Pred(false)) | (Multiply | And, Number::Pred(true)) => true,
        (Multiply, Number::Integer(1) | Number::Float(1.0)) => true,
        (Divide, Number::Integer(1) | Number::Float(1.0)) => is_second,
        (Subtract | ShiftLeft | ShiftRightArithmetic | ShiftRightLogical, Number::Integer(0)) => is_second,
        (Add, Number::Float(zero @ 0.0)) => zero.is_sign_negative(),
        (Subtract, Number::Float(zero @ 0.0)) => is_second && zero.is_sign_positive(),
        _ => false,
    }
}

/// Erases the ops whose results are unused and that have no effect.
pub(super) fn erase_unused<'c: 'a, 'a>(rewriter: &Rewriter<'c, 'a>) {
    let (operations, mut kept) = (inner_first(rewriter.module()), FxHashSet::default());
    for &operation in operations.iter().filter(|operation| !operation.is_return()) {
        if kept.contains(&operation.key()) || !is_pure(rewriter, operation) {
            kept.extend([operation].into_iter().chain(operation.parent_operation()).map(OperationExt::key));
        }
    }
    for operation in operations.into_iter().rev() {
        if !operation.is_return()
            && !kept.contains(&operation.key())
            && !operation.outputs().into_iter().any(Value::is_used)
        {
            rewriter.erase(operation);
        }
    }
}

fn is_pure<'c: 'a, 'a>(rewriter: &Rewriter<'c, 'a>, operation: OperationRef<'c, 'a>) -> bool {
    match rewriter.blank(operation) {
        Some(Op::CustomCall { .. }) => operation.find("has_side_effect").and_then(Attribute::as_bool) != Some(true),
        Some(Op::Call { .. } | Op::Infeed { .. } | Op::Outfeed { .. } | Op::Send { .. } | Op::Recv { .. }) => false,
        Some(Op::Rng { .. } | Op::RngGetAndUpdateState { .. } | Op::Extended { op: ExtendedOp::ShardingGroup })
        | None => false,
        Some(_) => !short_name(operation).starts_with("async_") && operation.find("channel_handle").is_none(),
    }
}
