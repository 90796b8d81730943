//! Expands CHLO into StableHLO.

mod bits;
mod error_function;
mod gamma;
mod series;
mod trigonometry;

use super::rewriter::{Values, types_of, values_of};
use super::{Outcome, Rewriter, Tensor, expand};
use crate::ir::op::{BinaryOp, ComparisonType, Dimension, Direction, ExtendedOp, SpecialOp, UnaryOp};
use crate::ir::{ArrayShape, Dims, ElementType, Literal, Op, rules};
use crate::mlir::prelude::*;
use melior::ir::OperationRef;

type Replacement<'c, 'a> = Outcome<Option<Values<'c, 'a>>>;

/// Expands the ops that have no HLO opcode. The others are better left to whatever compiles them.
pub(super) fn expand_chlo<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>) -> Outcome {
    each_op(rewriter, |operation, op| {
        let Op::Extended { op } = op else { return Ok(None) };
        let operands = rewriter.operands(operation);
        let result = match op {
            ExtendedOp::Special { op } => special(op, &operands),
            ExtendedOp::Broadcasting { op, dimensions } => {
                broadcasting(operation, op.elementwise(), &operands, &dimensions)?
            }
            ExtendedOp::BroadcastingCompare { dimensions, direction, order } => {
                broadcasting(operation, Op::Compare { direction, order }, &operands, &dimensions)?
            }
            ExtendedOp::BroadcastingSelect => broadcasting(operation, Op::Select, &operands, &[])?,
            ExtendedOp::ConstantLike { value } => match (&*value, operands[0].shape()) {
                (Literal::Array(value), shape) if shape.is_static() && value.splat().is_some() => {
                    rewriter.splat(shape.with_element(value.shape().element), value.number(0))
                }
                _ => rewriter.build(Op::Constant { literal: value }, &[]).broadcast_like(operands[0], &[]),
            },
            _ => return Ok(None),
        };
        result.replacement()
    })
}

pub(super) fn legalize_to_stablehlo<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>) -> Outcome {
    expand_chlo(rewriter)?;
    each_op(rewriter, |operation, op| {
        let operands = rewriter.operands(operation);
        match op {
            Op::Unary { op: UnaryOp::Tan, .. } | Op::Constant { .. } => rewriter.build(op, &operands).replacement(),
            Op::Unary { op: UnaryOp::Erf, .. } => {
                operands[0].widened().erf().convert(operands[0].element()).replacement()
            }
            Op::Unary { op, .. } => operands[0].widened().elementary(op).convert(operands[0].element()).replacement(),
            Op::Binary { op: BinaryOp::MultiplyHigh } => operands[0].multiply_high(operands[1]).replacement(),
            Op::TopK { k, .. } => expand::require_static(rewriter, operation).and_then(|()| top_k(operands[0], k)),
            Op::RaggedDot { .. } => expand::ragged_dot(rewriter, operation),
            Op::Scan { .. } => expand::scan(rewriter, operation),
            _ => Ok(None),
        }
    })
}

fn each_op<'c, 'a>(
    rewriter: &'a Rewriter<'c, 'a>,
    rule: impl Fn(OperationRef<'c, 'a>, Op) -> Replacement<'c, 'a>,
) -> Outcome {
    rewriter.rewrite(|operation| {
        if operation.full_name().starts_with("chlo.") { rule(operation, rewriter.decode(operation)?) } else { Ok(None) }
    })
}

fn special<'c: 'a, 'a>(op: SpecialOp, operands: &[Tensor<'c, 'a>]) -> Tensor<'c, 'a> {
    let (x, element) = (operands[0], operands[0].element());
    let is_complex = element.is_complex();
    let wide = match op {
        SpecialOp::IsInf => return x.widened().abs().eq(f64::INFINITY),
        SpecialOp::IsPosInf => return x.widened().eq(f64::INFINITY),
        SpecialOp::IsNegInf => return x.widened().eq(f64::NEG_INFINITY),
        SpecialOp::NextAfter => x.next_after(operands[1]),
        SpecialOp::Conj if is_complex => x.real().complex(-x.imag()),
        SpecialOp::Conj => x,
        SpecialOp::Square if is_complex => {
            // The factored form does not cancel, and where the parts are equally large it must not overflow.
            let (real, imaginary) = (x.real(), x.imag());
            let is_diagonal = real.abs().eq(imaginary.abs()) & real.unary(UnaryOp::IsFinite);
            is_diagonal.select(0, (real - imaginary) * (real + imaginary)).complex(real * imaginary * 2.0)
        }
        SpecialOp::Square => x * x,
        SpecialOp::Atan if is_complex => x.rotated(|z| z.deferred("chlo.atanh")),
        SpecialOp::Atan => x.atan2(1.0),
        SpecialOp::AsinAcosKernel if is_complex => {
            let (adjacent, imaginary) = x.arcsine_parts(|x| x.deferred("chlo.asinh"));
            adjacent.complex(imaginary)
        }
        SpecialOp::AsinAcosKernel => x.widened().other_leg(),
        SpecialOp::BesselI1e => x.widened().bessel_i1e(),
        SpecialOp::Digamma => x.widened().digamma(),
        SpecialOp::ErfInv => x.widened().erf_inv(),
        SpecialOp::Erfc => x.widened().erfc(),
        SpecialOp::Lgamma => x.widened().lgamma(),
        SpecialOp::Polygamma => x.widened().polygamma(operands[1].widened()),
        SpecialOp::Zeta => x.widened().zeta(operands[1].widened()),
    };
    wide.convert(element)
}

impl<'c: 'a, 'a> Tensor<'c, 'a> {
    /// Applies a CHLO op that has an HLO opcode, which a later step expands if it must.
    fn deferred(self, name: &str) -> Self {
        let operands = values_of(&[self]);
        self.rewriter()
            .tensor(self.rewriter().insert_named(name, &operands, &types_of(&operands), &[], &[]).outputs()[0])
    }
}

fn broadcasting<'c: 'a, 'a>(
    operation: OperationRef<'c, 'a>,
    op: Op,
    operands: &[Tensor<'c, 'a>],
    dimensions: &[i64],
) -> Outcome<Tensor<'c, 'a>> {
    let (rewriter, result) = (operands[0].rewriter(), operands[0].rewriter().result_array(operation, 0)?);
    let has_all_sizes = |operand: &Tensor| operand.shape().with_element(result.element) == result;
    // Dynamic sizes can be taken from an operand only if the others cannot make them larger.
    let dynamic: Vec<_> = operands.iter().filter(|operand| !operand.shape().is_static()).collect();
    let is_bounded = !result.dims.contains(&ArrayShape::UNBOUNDED);
    let model = dynamic
        .first()
        .copied()
        .filter(|_| dynamic.iter().copied().all(has_all_sizes) && (is_bounded || dynamic.len() == 1));
    if model.is_none() {
        expand::require_static(rewriter, operation)?;
    }
    let whole = |&operand: &Tensor<'c, 'a>| {
        let places: Dims = rules::broadcast_places(operand.rank(), result.rank(), dimensions);
        match model {
            _ if has_all_sizes(&operand) => operand,
            Some(&model) => operand.broadcast_like(model, &places),
            None => operand.broadcast(&result.dims, &places),
        }
    };
    let operands: Vec<Tensor> = operands.iter().map(whole).collect();
    Ok(if let Op::Extended { op: ExtendedOp::Special { op } } = op {
        special(op, &operands)
    } else {
        rewriter.build(op, &operands)
    })
}

/// A stable sort from the largest, and its first `k` elements with their indices.
fn top_k<'c: 'a, 'a>(x: Tensor<'c, 'a>, k: i64) -> Replacement<'c, 'a> {
    let (rewriter, element, last) = (x.rewriter(), x.element(), x.rank() - 1);
    let inputs = values_of(&[x, rewriter.iota(ElementType::S32, &x.dims(), last)]);
    let parameters =
        rewriter.types_for([element, element, ElementType::S32, ElementType::S32].map(ArrayShape::scalar))?;
    let op = Op::Sort { dimension: Dimension(last as i64), is_stable: true };
    let sort = rewriter.insert(&op, &inputs, &types_of(&inputs), &[&parameters])?;
    let order = if element.is_float() { ComparisonType::TotalOrder } else { ComparisonType::Implied };
    let is_before = |pairs: Values<'c, 'a>| {
        rewriter.build(Op::Compare { direction: Direction::Gt, order }, &rewriter.tensors(pairs)[..2])
    };
    rewriter.fill(sort, 0, |pairs| Ok(values_of(&[is_before(pairs)])))?;
    Ok(Some(sort.outputs().into_iter().map(|sorted| rewriter.tensor(sorted).slice(last, 0..k).value()).collect()))
}
