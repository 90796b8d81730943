//! Rewrites the rarer ops into the core that the back end implements.
//!
//! Everything here takes static shapes, and no tuples, tokens or calls.

mod custom_calls;
mod devices;
mod linear_algebra;
mod loops;
mod normalization;
mod random;
mod reductions;
mod selection;

pub(super) use linear_algebra::ragged_dot;
pub(super) use loops::scan;
pub(super) use random::expand_random;

use super::refine::has_dynamic_size;
use super::rewriter::{Values, blocks_of, body_of, inner_first, short_name, values_of};
use super::{Outcome, Rewriter, Tensor};
use crate::diagnostic::Diagnostic;
use crate::ir::op::ExtendedOp;
use crate::ir::{Dims, Layout, Op};
use crate::mlir::bitcast_layouts;
use crate::mlir::prelude::*;
use melior::ir::OperationRef;

type Replacement<'c, 'a> = Outcome<Option<Values<'c, 'a>>>;

pub(super) fn expand_to_core<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>) -> Outcome {
    rewriter.rewrite(|operation| match rewriter.blank(operation) {
        Some(op) if is_always_core(&op) => Ok(None),
        Some(Op::Call { .. } | Op::Tuple | Op::GetTupleElement { .. }) | None => Ok(None),
        Some(_) => {
            require_static(rewriter, operation)?;
            expand(rewriter, operation, &rewriter.decode(operation)?)
        }
    })
}

fn expand<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>, operation: OperationRef<'c, 'a>, op: &Op) -> Replacement<'c, 'a> {
    let operands = rewriter.operands(operation);
    let results = match op {
        Op::Copy | Op::OptimizationBarrier => operands,
        Op::Bitcast => vec![bitcast(operation, operands[0])?],
        Op::GetDimensionSize { dimension } => {
            vec![rewriter.scalar(crate::ir::ElementType::S32, operands[0].dims()[dimension.0 as usize])]
        }
        // XLA reads nothing where a slice is empty, even if the result is not.
        Op::Gather { slice_sizes, .. } if slice_sizes.contains(&0) => {
            vec![rewriter.zeros(rewriter.result_array(operation, 0)?)]
        }
        Op::Fft { fft_type, lengths } if rewriter.result_array(operation, 0)?.element == operands[0].element() => {
            // The lengths of a complex transform only count its dimensions.
            let sizes = Dims::from(&operands[0].dims()[operands[0].rank() - lengths.len()..]);
            if sizes == *lengths {
                return Ok(None);
            }
            vec![rewriter.build(Op::Fft { fft_type: *fft_type, lengths: sizes }, &operands)]
        }
        Op::Reduce { .. } | Op::ReduceWindow { .. } | Op::Scatter { .. } => {
            return reductions::promote(rewriter, operation).map(|()| None);
        }
        Op::SelectAndScatter { window } => vec![selection::select_and_scatter(operation, window, &operands)?],
        Op::Map { .. } => vec![loops::map(operation, &operands)?],
        Op::Scan { .. } => return scan(rewriter, operation),
        &Op::BatchNormInference { epsilon, feature_index } => {
            normalization::Features::new(&operands, feature_index, epsilon).inference()
        }
        &Op::BatchNormTraining { epsilon, feature_index } => {
            normalization::Features::new(&operands, feature_index, epsilon).training()
        }
        &Op::BatchNormGrad { epsilon, feature_index } => {
            normalization::Features::new(&operands, feature_index, epsilon).gradient()
        }
        Op::RaggedDot { .. } => return ragged_dot(rewriter, operation),
        Op::Cholesky { options } => vec![linear_algebra::cholesky(operands[0], options.lower)?],
        Op::TriangularSolve { options } => vec![linear_algebra::triangular_solve(operands[0], operands[1], options)?],
        Op::RngBitGenerator { algorithm } => {
            random::generate(*algorithm, operands[0], &rewriter.result_array(operation, 1)?)?.into()
        }
        Op::CustomCall { call } => return custom_calls::expand(rewriter, operation, &call.target),
        _ => return devices::on_one_device(rewriter, operation, op),
    };
    Ok(Some(values_of(&results)))
}

/// Whether the back end takes every op of this kind as it is.
fn is_always_core(op: &Op) -> bool {
    op.is_elementwise()
        || matches!(
            op,
            Op::Constant { .. }
                | Op::Iota { .. }
                | Op::BitcastConvert
                | Op::Broadcast { .. }
                | Op::Reshape { .. }
                | Op::Transpose { .. }
                | Op::Reverse { .. }
                | Op::Slice { .. }
                | Op::Pad { .. }
                | Op::Concatenate { .. }
                | Op::DynamicSlice { .. }
                | Op::DynamicUpdateSlice
                | Op::Sort { .. }
                | Op::TopK { .. }
                | Op::Dot { .. }
                | Op::Convolution { .. }
                | Op::While
                | Op::Conditional
        )
}

/// Refuses, by name, whatever is left in a function that the back end does not implement.
pub(super) fn require_core<'c: 'a, 'a>(rewriter: &Rewriter<'c, 'a>, function: OperationRef<'c, 'a>) -> Outcome {
    if let Some(parameter) =
        body_of(function, 0)?.0.arguments().find(|parameter| !parameter.r#type().is_ranked_tensor())
    {
        return Err(function.error(format!("a parameter of the type {} is not supported", parameter.r#type())));
    }
    for operation in inner_first(function).into_iter().filter(|operation| !operation.is_return()) {
        let name = operation.full_name();
        let refusal = match rewriter.blank(operation) {
            _ if !operation.outputs().iter().all(|result| result.r#type().is_ranked_tensor()) => {
                "its results must be tensors"
            }
            Some(Op::Dot { .. } | Op::Convolution { .. }) if !is_plain_product(rewriter, operation) => {
                "sparse and block-scaled products are not supported"
            }
            Some(op) if is_always_core(&op) => continue,
            Some(
                Op::Gather { .. }
                | Op::Scatter { .. }
                | Op::Reduce { .. }
                | Op::ReduceWindow { .. }
                | Op::Fft { .. }
                | Op::CustomCall { .. },
            ) => continue,
            Some(Op::Extended { op: ExtendedOp::Quantize | ExtendedOp::Dequantize }) => {
                "quantized types are not supported"
            }
            Some(Op::Extended { .. }) => "its sizes must be known before the program runs",
            _ => "it is not supported",
        };
        return Err(operation.error(format!("{name} cannot run: {refusal}")));
    }
    Ok(())
}

fn is_plain_product<'c: 'a, 'a>(rewriter: &Rewriter<'c, 'a>, operation: OperationRef<'c, 'a>) -> bool {
    operation.operand_count() == 2
        && matches!(
            rewriter.decode(operation),
            Ok(Op::Dot { sparsity: None, block_scaling: None, .. }
                | Op::Convolution { sparsity: None, block_scaling: None, .. })
        )
}

/// Refuses the ops that talk to the world outside the program.
pub(super) fn refuse_transfers<'c: 'a, 'a>(rewriter: &Rewriter<'c, 'a>) -> Outcome {
    let is_transfer =
        |&operation: &OperationRef<'c, 'a>| matches!(short_name(operation), "infeed" | "outfeed" | "send" | "recv");
    match inner_first(rewriter.module()).into_iter().find(is_transfer) {
        Some(transfer) => Err(transfer.error(format!(
            "{} cannot run: there is no host or other device to exchange data with",
            transfer.full_name()
        ))),
        None => Ok(()),
    }
}

/// Refuses an op that takes or gives an array of a size that is not yet known.
pub(super) fn require_static<'c: 'a, 'a>(rewriter: &Rewriter<'c, 'a>, operation: OperationRef<'c, 'a>) -> Outcome {
    let parameters = blocks_of(operation).flat_map(BlockExt::arguments);
    match parameters
        .chain(operation.inputs())
        .chain(operation.outputs())
        .find(|&value| has_dynamic_size(rewriter, value))
    {
        Some(value) => Err(operation.error(format!(
            "the sizes of {} must be known before the program runs: they must follow from the shapes of its inputs",
            rewriter.shape_of(value)?
        ))),
        None => Ok(()),
    }
}

/// Lays the operand out in memory as its layout says, and reads it back as the result's says.
fn bitcast<'c: 'a, 'a>(operation: OperationRef<'c, 'a>, operand: Tensor<'c, 'a>) -> Outcome<Tensor<'c, 'a>> {
    let rewriter = operand.rewriter();
    let (from, to, (source, target)) =
        (operand.shape(), rewriter.result_array(operation, 0)?, bitcast_layouts(rewriter, operation)?);
    let major_first =
        |layout: &Layout| layout.minor_to_major.iter().rev().map(|&dimension| dimension.into()).collect::<Dims>();
    let (source, target) = (major_first(&source), major_first(&target));
    let (wide, narrow) = (from.element.bits().max(to.element.bits()), from.element.bits().min(to.element.bits()));
    if from.byte_size() != to.byte_size() || target.len() != to.rank() || (narrow != wide && narrow < 8) {
        return Err(Diagnostic::new(format!("bitcast cannot run: {from} and {to} must take the same bytes")));
    }
    let mut memory = operand.transpose(&source);
    if from.element != to.element {
        let count = from.element_count().max(to.element_count()).unwrap_or(0) as i64 / i64::from(wide / narrow);
        let dims = |bits| [count].into_iter().chain((bits < wide).then_some((wide / narrow).into())).collect::<Dims>();
        let pieces = crate::ir::ArrayShape::new(to.element, dims(to.element.bits()));
        memory = rewriter.build_as(Op::BitcastConvert, &[memory.reshape(&dims(from.element.bits()))], pieces);
    }
    let physical: Dims = target.iter().map(|&dimension| to.dims[dimension as usize]).collect();
    Ok(memory.reshape(&physical).transpose(&inverse(&target)))
}

/// The permutation that undoes another.
pub(super) fn inverse(permutation: &[i64]) -> Dims {
    let mut inverse: Dims = (0..permutation.len() as i64).collect();
    inverse.sort_by_key(|&place| permutation[place as usize]);
    inverse
}
