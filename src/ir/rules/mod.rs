//! The shape rules of every op, for HLO and MLIR alike.
//!
//! Rules follow HLO's conventions: several results are one tuple, and a loop carries one value. They ignore layouts,
//! and let a dynamic size stand for any size that it could take. Where all sizes are static, an op that passes reads
//! and writes only within its arrays. An error names the constraint of the StableHLO specification that was broken.

/// Leaves the rule with a violation of a constraint (`""` where the specification has none) unless a condition holds.
macro_rules! require {
    ($condition:expr, $constraint:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::ir::rules::Violation::new($constraint, format_args!($($message)*)));
        }
    };
}

mod collective;
mod control;
mod elementwise;
mod extended;
mod indexing;
mod movement;
mod numeric;
mod product;
mod reduction;
mod size;

pub use extended::broadcast_places;
pub use size::compatible;

use super::{ArrayShape, ElementType, Op, Shape};
use crate::diagnostic::Diagnostic;
use smallvec::SmallVec;
use std::fmt;

/// What a called computation or a region takes and gives.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    /// One shape for each parameter.
    pub parameters: Vec<Shape>,
    /// A tuple, if there is not exactly one result.
    pub result: Shape,
}

impl Signature {
    fn results(&self) -> &[Shape] {
        self.result.as_tuple().unwrap_or(std::slice::from_ref(&self.result))
    }

    /// HLO may wrap a computation's one result in a tuple.
    fn only_result(&self) -> &Shape {
        if let [only] = self.results() { only } else { &self.result }
    }
}

/// The shape of an op's result. It is an error if only a declaration can say, as for `reshape`.
pub fn infer(op: &Op, operands: &[&Shape], called: &[&Signature]) -> Result<Shape, Diagnostic> {
    let inferred = Site { operands, called, declared: None }.expected(op);
    inferred.and_then(|shape| size::require_valid(&shape).map(|()| shape)).map_err(|violation| violation.of(op))
}

/// Checks an op against its operands, the computations that it calls and its declared result.
pub fn verify(op: &Op, operands: &[&Shape], called: &[&Signature], result: &Shape) -> Result<(), Diagnostic> {
    checked(op, operands, called, result).map(drop).map_err(|violation| violation.of(op))
}

/// [Verifies](verify) an op, and gives its declared result with every size that its operands fix made static.
pub fn refine(op: &Op, operands: &[&Shape], called: &[&Signature], declared: &Shape) -> Result<Shape, Diagnostic> {
    let refined = checked(op, operands, called, declared).map(|expected| size::most_specific(&expected, declared));
    refined.and_then(|shape| size::require_valid(&shape).map(|()| shape)).map_err(|violation| violation.of(op))
}

fn checked(op: &Op, operands: &[&Shape], called: &[&Signature], declared: &Shape) -> Rule {
    size::require_valid(declared)?;
    let expected = Site { operands, called, declared: Some(declared) }.expected(op)?;
    require!(
        compatible(&expected, declared),
        "",
        "the result has the wrong shape: expected {expected}, found {declared}"
    );
    Ok(expected)
}

/// A broken constraint.
struct Violation {
    /// Such as `c3`, or `i1` for the type of an input.
    constraint: &'static str,
    message: String,
}

impl Violation {
    #[cold]
    fn new(constraint: &'static str, message: fmt::Arguments) -> Self {
        Self { constraint, message: message.to_string() }
    }

    fn of(self, op: &Op) -> Diagnostic {
        let Self { constraint, message } = self;
        Diagnostic::new(match op.info().mlir.strip_prefix("stablehlo.") {
            Some(name) if !constraint.is_empty() => format!("{}: {message} [{name}_{constraint}]", op.name()),
            _ => format!("{}: {message}", op.name()),
        })
    }
}

/// What a rule gives: by default, the shape that the result must be compatible with.
type Rule<T = Shape> = Result<T, Violation>;

type Arrays<'a> = SmallVec<[&'a ArrayShape; 4]>;

/// One use of an op. Each family of rules is a set of its methods.
#[derive(Clone, Copy)]
struct Site<'a> {
    operands: &'a [&'a Shape],
    called: &'a [&'a Signature],
    declared: Option<&'a Shape>,
}

impl<'a> Site<'a> {
    fn expected(self, op: &Op) -> Rule {
        if let Some(count) = op.info().operands {
            self.require_operands(count..=count)?;
        }
        match op {
            Op::Unary { op, .. } => self.unary(*op),
            Op::Binary { op } => self.binary(*op),
            Op::Extended { op } => self.extended(op),

            Op::Parameter { .. } => self.declared().cloned(),
            Op::Constant { literal } => Ok(literal.shape()),
            Op::Iota { dimension } => self.iota(*dimension),
            Op::Tuple => Ok(Shape::Tuple(self.operands.iter().copied().cloned().collect())),
            Op::GetTupleElement { index } => self.get_tuple_element(*index),

            Op::Compare { .. } => self.compare(),
            Op::Select => self.select(),
            Op::Clamp => self.clamp(),
            Op::Fma => self.fma(),
            Op::Convert => self.convert(),
            Op::BitcastConvert => self.bitcast_convert(),
            Op::StochasticConvert => self.stochastic_convert(),
            Op::ReducePrecision { exponent_bits, mantissa_bits } => {
                self.reduce_precision(*exponent_bits, *mantissa_bits)
            }
            Op::Map { dimensions } => self.map(dimensions),

            Op::Broadcast { dimensions } => self.broadcast(dimensions),
            Op::Reshape { .. } => self.reshape(),
            Op::Transpose { permutation } => self.transpose(permutation),
            Op::Reverse { dimensions } | Op::Shuffle { dimensions, .. } => self.reverse(dimensions),
            Op::Slice { slice } => self.slice(slice),
            Op::Pad { padding } => self.pad(padding),
            Op::Concatenate { dimension } => self.concatenate(dimension.0),
            Op::DynamicSlice { sizes } => self.dynamic_slice(sizes),
            Op::DynamicUpdateSlice => self.dynamic_update_slice(),
            Op::Gather { dims, slice_sizes, .. } => self.gather(dims, Some(slice_sizes)),
            Op::Scatter { dims, .. } => self.scatter(dims),
            Op::Copy | Op::OptimizationBarrier | Op::AddDependency => Ok(self.operands[0].clone()),
            Op::Bitcast => self.declared().cloned(),

            Op::GetDimensionSize { dimension } => self.get_dimension_size(dimension.0),
            Op::SetDimensionSize { dimension } => self.set_dimension_size(dimension.0),
            Op::DynamicReshape => self.dynamic_reshape(),

            Op::Reduce { dimensions } => self.reduce(dimensions),
            Op::ReduceWindow { window } => self.reduce_window(window),
            Op::SelectAndScatter { window } => self.select_and_scatter(window),
            Op::Scan { dimension, carries, .. } => self.scan(dimension.0, *carries),
            Op::Sort { dimension, .. } => self.sort(dimension.0),
            Op::TopK { k, .. } => self.top_k(*k),

            // The stored sizes of a compressed operand are the back end's business.
            Op::Dot { sparsity: Some(_), .. } | Op::Convolution { sparsity: Some(_), .. } => self.declared().cloned(),
            Op::Dot { dims, precision, .. } => self.dot(dims, precision),
            Op::ScaledDot { dims, precision } => self.dot(dims, precision),
            Op::RaggedDot { dims, .. } => self.ragged_dot(dims),
            Op::Convolution { convolution, .. } => self.convolution(convolution),
            Op::Fft { fft_type, lengths } => self.fft(*fft_type, lengths),
            Op::Cholesky { .. } => self.cholesky(),
            Op::TriangularSolve { options } => self.triangular_solve(options),
            Op::BatchNormTraining { feature_index, .. } => self.batch_norm(*feature_index, 1, true),
            Op::BatchNormInference { feature_index, .. } => self.batch_norm(*feature_index, 1, false),
            Op::BatchNormGrad { feature_index, .. } => self.batch_norm(*feature_index, 2, true),

            Op::Rng { distribution } => self.rng(*distribution),
            Op::RngBitGenerator { .. } => self.rng_bit_generator(),
            Op::RngGetAndUpdateState { .. } => Ok(Shape::array(ElementType::U64, [2])),

            Op::While => self.while_loop(),
            Op::Conditional => self.conditional(),
            // XLA converts a fusion that does not fit its body. Inlining refuses it.
            Op::Fusion { .. } if self.declared.is_some() => self.callees::<1>().and(self.declared().cloned()),
            Op::Call { .. } | Op::Fusion { .. } => self.call(),
            Op::CustomCall { call } => self.custom_call(call),
            Op::AfterAll => self.after_all(),

            // What is in flight depends on the back end.
            Op::AsyncStart { .. }
            | Op::AsyncUpdate { .. }
            | Op::CopyStart { .. }
            | Op::AllGatherStart { .. }
            | Op::CollectivePermuteStart { .. } => self.declared().cloned(),
            Op::AsyncDone | Op::AllGatherDone | Op::CollectivePermuteDone => self.done(1),
            Op::CopyDone => self.done(0),
            Op::AllReduceDone if self.declared.is_none_or(|declared| compatible(declared, self.operands[0])) => {
                Ok(self.operands[0].clone())
            }
            Op::AllReduceDone => self.done(1),

            Op::ReplicaId | Op::PartitionId => Ok(Shape::array(ElementType::U32, [])),
            Op::AllGather { collective, dimension, use_global_device_ids } => {
                self.all_gather(collective, dimension.0, *use_global_device_ids)
            }
            Op::AllReduce { collective, use_global_device_ids } => self.all_reduce(collective, *use_global_device_ids),
            Op::AllReduceStart { collective, use_global_device_ids } => {
                let results = Site { declared: None, ..self }.all_reduce(collective, *use_global_device_ids)?;
                // The operands may come first.
                let with_operands = Shape::Tuple(vec![results.clone(); 2]);
                Ok(if self.declared.is_some_and(|declared| compatible(declared, &with_operands)) {
                    with_operands
                } else {
                    self.results(results.leaves().cloned().collect())
                })
            }
            Op::CollectiveReduce { collective, use_global_device_ids, has_dynamic_root } => {
                self.without_roots(*has_dynamic_root)?.all_reduce(collective, *use_global_device_ids)
            }
            Op::ReduceScatter { collective, use_global_device_ids, dimension } => {
                self.reduce_scatter(collective, dimension.0, *use_global_device_ids)
            }
            Op::AllToAll { collective, dimensions } => self.all_to_all(collective, dimensions),
            Op::RaggedAllToAll { .. } => Ok(self.operands[1].clone()),
            Op::CollectiveBroadcast { collective, has_dynamic_root } => {
                self.without_roots(*has_dynamic_root)?.collective_broadcast(collective)
            }
            Op::CollectivePermute { permute } => self.collective_permute(permute),

            Op::Infeed { .. } | Op::Recv { .. } | Op::Send { .. } => self.transfer(),
            Op::Outfeed { .. } => self.require_token(1).map(|()| Shape::Token),
            Op::SendDone { .. } => Ok(Shape::Token),
            Op::RecvDone { .. } => self.recv_done(),
        }
    }

    fn require_operands(self, allowed: std::ops::RangeInclusive<usize>) -> Rule<()> {
        let (least, found) = (*allowed.start(), self.operands.len());
        let bound = if least == *allowed.end() { "" } else { "at least " };
        require!(found >= least, "", "too few operands: expected {bound}{least}, found {found}");
        require!(allowed.contains(&found), "", "too many operands: expected {}, found {found}", allowed.end());
        Ok(())
    }

    /// An operand that must be an array.
    fn array(self, index: usize) -> Rule<&'a ArrayShape> {
        self.require_operands(index + 1..=usize::MAX)?;
        as_array(self.operands[index], format_args!("operand {index}"))
    }

    /// All operands, which must be arrays, and at least one.
    fn arrays(self) -> Rule<Arrays<'a>> {
        (0..self.operands.len().max(1)).map(|index| self.array(index)).collect()
    }

    /// The computations that the op calls, which must be `N`.
    fn callees<const N: usize>(self) -> Rule<[&'a Signature; N]> {
        let found = self.called.len();
        self.called
            .try_into()
            .map_err(|_| Violation::new("", format_args!("expected {N} computations to call, found {found}")))
    }

    fn declared(self) -> Rule<&'a Shape> {
        self.declared.ok_or_else(|| {
            Violation::new("", format_args!("the result's shape cannot be inferred, so it must be given"))
        })
    }

    fn declared_array(self) -> Rule<&'a ArrayShape> {
        as_array(self.declared()?, format_args!("the result"))
    }
}

fn as_array<'a>(shape: &'a Shape, role: fmt::Arguments) -> Rule<&'a ArrayShape> {
    shape.as_array().ok_or_else(|| Violation::new("", format_args!("{role} must be an array, found {shape}")))
}

/// One result as itself, and any other number as a tuple.
fn one_or_tuple<T: Into<Shape>>(results: impl IntoIterator<Item = T>) -> Shape {
    let mut results: Vec<Shape> = results.into_iter().map(Into::into).collect();
    if results.len() == 1 { results.remove(0) } else { Shape::Tuple(results) }
}
