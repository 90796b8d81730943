//! The static forms of ops that take sizes as operands.

use super::super::fold::Evaluator;
use super::super::rewriter::{Values, defined_by};
use super::super::{Outcome, Rewriter, Tensor};
use crate::diagnostic::Diagnostic;
use crate::ir::op::{ExtendedOp, PaddingDimension, SliceDimension};
use crate::ir::{ArrayShape, Dims, Op, Shape, rules};
use crate::mlir::prelude::*;
use melior::ir::{OperationRef, Value};

/// What a dynamic op is, once the operands that hold sizes are known.
pub(in super::super) struct StaticForm {
    pub op: Op,
    /// How many of the dynamic op's operands it takes.
    pub operands: usize,
    /// The sizes of the result, if the op does not imply them.
    sizes: Option<Dims>,
}

impl StaticForm {
    /// The result to declare for it, given that of the dynamic op.
    pub fn result(&self, declared: &Shape) -> Outcome<ArrayShape> {
        let array = declared
            .as_array()
            .ok_or_else(|| Diagnostic::new(format!("the result must be an array, found {declared}")))?;
        let Some(sizes) = &self.sizes else { return Ok(array.clone()) };
        let result = ArrayShape::new(array.element, sizes.iter().copied());
        if sizes.iter().any(|&size| size < 0) || !rules::compatible(&result.clone().into(), declared) {
            return Err(Diagnostic::new(format!(
                "{}: the sizes {sizes:?} do not fit the result {declared}",
                self.op.name()
            )));
        }
        Ok(result)
    }
}

/// The static form of an op, if it is dynamic and `known` gives the operands that hold sizes.
pub(in super::super) fn static_form<V: Copy>(
    op: &Op,
    operands: &[V],
    mut known: impl FnMut(V) -> Option<Dims>,
) -> Option<StaticForm> {
    let mut list = |index: usize| known(*operands.get(index)?);
    let mut triples = |first| {
        let (a, b, c) = (list(first)?, list(first + 1)?, list(first + 2)?);
        Some(a.into_iter().zip(b).zip(c))
    };
    let (op, operands, sizes) = match op {
        Op::Rng { .. } => (op.clone(), 3, Some(list(2)?)),
        Op::Extended { op } => match op {
            ExtendedOp::DynamicIota { dimension } => (Op::Iota { dimension: *dimension }, 0, Some(list(0)?)),
            ExtendedOp::DynamicBroadcast { dimensions } => {
                (Op::Broadcast { dimensions: dimensions.clone() }, 1, Some(list(1)?))
            }
            ExtendedOp::DynamicReshape => (Op::Reshape { inferred_dimension: None }, 1, Some(list(1)?)),
            ExtendedOp::DynamicPad => {
                let padding = triples(2)?.map(|((low, high), interior)| PaddingDimension { low, high, interior });
                (Op::Pad { padding: padding.collect() }, 2, None)
            }
            ExtendedOp::RealDynamicSlice => {
                let slice = triples(1)?.map(|((start, limit), stride)| SliceDimension { start, limit, stride });
                (Op::Slice { slice: slice.collect() }, 1, None)
            }
            ExtendedOp::DynamicGather { dims, indices_are_sorted } => (
                Op::Gather { dims: dims.clone(), slice_sizes: list(2)?, indices_are_sorted: *indices_are_sorted },
                2,
                None,
            ),
            ExtendedOp::DynamicConvolution { convolution } => {
                let mut padded = convolution.clone();
                for (window, edges) in padded.window.iter_mut().zip(list(2)?.chunks_exact(2)) {
                    (window.padding_low, window.padding_high) = (edges[0], edges[1]);
                }
                let mut op = Op::from_opcode("convolution")?;
                if let Op::Convolution { convolution, .. } = &mut op {
                    *convolution = padded;
                }
                (op, 2, None)
            }
            _ => return None,
        },
        _ => return None,
    };
    Some(StaticForm { op, operands, sizes })
}

/// Whether an op of this short name takes sizes as operands.
pub(super) fn is_dynamic(name: &str) -> bool {
    matches!(
        name,
        "dynamic_iota"
            | "dynamic_broadcast_in_dim"
            | "dynamic_reshape"
            | "dynamic_pad"
            | "real_dynamic_slice"
            | "dynamic_gather"
            | "dynamic_conv"
    )
}

/// Builds the static form of a dynamic op, if its sizes are known from its operands or from its result's type.
pub(super) fn make_static<'c: 'a, 'a>(
    rewriter: &'a Rewriter<'c, 'a>,
    evaluator: &mut Evaluator<'c, 'a>,
    operation: OperationRef<'c, 'a>,
) -> Outcome<Option<Values<'c, 'a>>> {
    let (op, operands, declared) =
        (rewriter.decode(operation)?, rewriter.operands(operation), rewriter.result_array(operation, 0)?);
    let is_shape = matches!(
        op,
        Op::Rng { .. }
            | Op::Extended {
                op: ExtendedOp::DynamicIota { .. } | ExtendedOp::DynamicBroadcast { .. } | ExtendedOp::DynamicReshape
            }
    );
    let from_type = (is_shape && declared.is_static()).then_some(&declared.dims);
    let form = static_form(&op, &operation.inputs(), |value| evaluator.integers(value).or_else(|| from_type.cloned()));
    let built = match form {
        Some(form) => rewriter.build_as(form.op.clone(), &operands[..form.operands], form.result(&declared.into())?),
        None if op == ExtendedOp::RealDynamicSlice.into() => match moving_slice(evaluator, &operands, &declared) {
            Some(slice) => slice,
            None => return Ok(None),
        },
        None => return Ok(None),
    };
    if let Some((new, _)) = built.value().definition() {
        rewriter.copy_annotations(operation, new);
    }
    built.replacement()
}

/// A slice of known sizes from a start that is not known.
fn moving_slice<'c: 'a, 'a>(
    evaluator: &mut Evaluator<'c, 'a>,
    operands: &[Tensor<'c, 'a>],
    declared: &ArrayShape,
) -> Option<Tensor<'c, 'a>> {
    let &[operand, start, limit, strides] = operands else { return None };
    evaluator.integers(strides.value()).filter(|strides| strides.iter().all(|&stride| stride == 1))?;
    let other_term = |terms: &[Value<'c, 'a>]| Some(terms[1 - terms.iter().position(|&term| term == start.value())?]);
    let added = defined_by(limit.value(), "add").and_then(|sum| evaluator.integers(other_term(&sum.inputs())?));
    let sizes = added.or_else(|| declared.is_static().then(|| declared.dims.clone()))?;
    let arguments: Vec<_> = [operand].into_iter().chain((0..sizes.len() as i64).map(|place| start.at(place))).collect();
    Some(operand.rewriter().build_as(Op::DynamicSlice { sizes }, &arguments, declared.clone()))
}
