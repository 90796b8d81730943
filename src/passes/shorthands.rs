//! Rewrites `einsum`, `torch_index_select` and `cross-replica-sum` into the general ops that they abbreviate.

use super::rewriter::{types_of, values_of};
use super::{Outcome, Rewriter, Tensor};
use crate::diagnostic::Diagnostic;
use crate::ir::op::{Collective, DotDims, ExtendedOp, GatherDims, ReplicaGroups};
use crate::ir::{ArrayShape, Dims, Op, rules};
use crate::mlir::prelude::*;

pub(super) fn expand_shorthands<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>) -> Outcome {
    rewriter.rewrite(|operation| {
        if !matches!(
            super::rewriter::short_name(operation),
            "einsum" | "unary_einsum" | "torch_index_select" | "cross-replica-sum"
        ) {
            return Ok(None);
        }
        let (operands, declared) = (rewriter.operands(operation), rewriter.result_array(operation, 0)?);
        let Op::Extended { op } = rewriter.decode(operation)? else { return Ok(None) };
        let result = match &op {
            ExtendedOp::Einsum { equation } | ExtendedOp::UnaryEinsum { equation } => {
                einsum(equation, &operands, &declared)?
            }
            &ExtendedOp::IndexSelect { dimension, batch_dimensions } => {
                index_select(operands[0], operands[1], dimension, batch_dimensions)?
            }
            ExtendedOp::CrossReplicaSum { replica_groups } => cross_replica_sum(operands[0], replica_groups)?,
            _ => return Ok(None),
        };
        let expected = result.shape();
        if !rules::compatible(&expected.clone().into(), &declared.clone().into()) {
            return Err(Diagnostic::new(format!(
                "{}: the result has the wrong shape: expected {expected}, found {declared}",
                op.info().mlir
            )));
        }
        result.replacement()
    })
}

/// An array with a letter for each dimension.
struct Labelled<'c, 'a> {
    array: Tensor<'c, 'a>,
    letters: Vec<u8>,
}

impl<'c: 'a, 'a> Labelled<'c, 'a> {
    fn places(&self, letters: &[u8]) -> Dims {
        letters
            .iter()
            .filter_map(|letter| self.letters.iter().position(|own| own == letter))
            .map(|place| place as i64)
            .collect()
    }

    /// Sums over the dimensions whose letters are not `needed`.
    fn keeping(&self, needed: &[u8]) -> Self {
        let (letters, summed): (Vec<u8>, Vec<u8>) = self.letters.iter().partition(|letter| needed.contains(letter));
        Self { array: self.array.sum(&self.places(&summed)), letters }
    }
}

fn einsum<'c: 'a, 'a>(equation: &[u8], operands: &[Tensor<'c, 'a>], declared: &ArrayShape) -> Outcome<Tensor<'c, 'a>> {
    let text = String::from_utf8_lossy(equation).replace(' ', "");
    let refusal = || {
        Diagnostic::new(format!(
            "einsum: expected an equation like \"ab,bc->ac\" with a distinct letter for each dimension, found {text:?}"
        ))
    };
    let (inputs, output) = text.split_once("->").ok_or_else(refusal)?;
    let (inputs, output) = (inputs.split(',').map(str::as_bytes).collect::<Vec<_>>(), output.as_bytes());
    let is_term = |term: &[u8], rank| {
        term.len() == rank
            && term
                .iter()
                .enumerate()
                .all(|(place, letter)| letter.is_ascii_alphabetic() && !term[..place].contains(letter))
    };
    let fits = inputs.len() == operands.len()
        && inputs.iter().zip(operands).all(|(term, operand)| is_term(term, operand.rank()));
    if !fits || !is_term(output, declared.rank()) || !output.iter().all(|letter| inputs.concat().contains(letter)) {
        return Err(refusal());
    }
    let labelled = |index: usize| Labelled { array: operands[index], letters: inputs[index].to_vec() };
    let product = if operands.len() == 1 {
        labelled(0).keeping(output)
    } else {
        let (lhs, rhs) =
            (labelled(0).keeping(&[output, inputs[1]].concat()), labelled(1).keeping(&[output, inputs[0]].concat()));
        let shared = lhs.letters.iter().filter(|letter| rhs.letters.contains(letter));
        let (batch, contracting): (Vec<u8>, Vec<u8>) = shared.partition(|letter| output.contains(letter));
        let free = lhs
            .letters
            .iter()
            .chain(&rhs.letters)
            .filter(|letter| !batch.contains(letter) && !contracting.contains(letter));
        let letters: Vec<u8> = batch.iter().chain(free).copied().collect();
        let dims = DotDims {
            lhs_batch: lhs.places(&batch),
            rhs_batch: rhs.places(&batch),
            lhs_contracting: lhs.places(&contracting),
            rhs_contracting: rhs.places(&contracting),
        };
        let mut open = ArrayShape::new(declared.element, letters.iter().map(|_| ArrayShape::UNBOUNDED));
        open.dynamic = (1 << letters.len()) - 1;
        Labelled {
            array: lhs.array.rewriter().build_as(Op::dot(dims, Default::default()), &[lhs.array, rhs.array], open),
            letters,
        }
    };
    Ok(product.array.transpose(&product.places(output)).convert(declared.element))
}

/// Takes layers along a dimension. The first `batch` dimensions of the operand and of the indices go together.
fn index_select<'c: 'a, 'a>(
    operand: Tensor<'c, 'a>,
    indices: Tensor<'c, 'a>,
    dimension: i64,
    batch: i64,
) -> Outcome<Tensor<'c, 'a>> {
    let (rank, index_rank) = (operand.rank() as i64, indices.rank() as i64);
    let (dimension, batch) =
        (if dimension < 0 { dimension + rank } else { dimension }, if batch < 0 { batch + index_rank } else { batch });
    if !(0 <= batch && batch <= dimension.min(index_rank) && dimension < rank) {
        return Err(Diagnostic::new(format!(
            "torch_index_select: expected 0 <= batch_dims <= dim < {rank}, found {batch} and {dimension}"
        )));
    }
    let added = index_rank - batch;
    let dims = GatherDims {
        offset_dims: (batch..dimension).chain(dimension + added..rank - 1 + added).collect(),
        collapsed_slice_dims: smallvec::smallvec![dimension],
        start_index_map: smallvec::smallvec![dimension],
        operand_batching_dims: (0..batch).collect(),
        start_indices_batching_dims: (0..batch).collect(),
        index_vector_dim: index_rank,
    };
    let size = |(size, place): (i64, i64)| if place < batch || place == dimension { size.min(1) } else { size };
    let slice_sizes = operand.dims().into_iter().zip(0..).map(size).collect();
    Ok(operand
        .rewriter()
        .build(Op::Gather { dims: Box::new(dims), slice_sizes, indices_are_sorted: false }, &[operand, indices]))
}

fn cross_replica_sum<'c: 'a, 'a>(operand: Tensor<'c, 'a>, groups: &ReplicaGroups) -> Outcome<Tensor<'c, 'a>> {
    let (rewriter, operands) = (operand.rewriter(), values_of(&[operand]));
    let collective = Box::new(Collective { replica_groups: groups.clone(), ..Default::default() });
    let scalar = rewriter.type_for(&ArrayShape::scalar(operand.element()).into())?;
    let sum = rewriter.insert(
        &Op::AllReduce { collective, use_global_device_ids: false },
        &operands,
        &types_of(&operands),
        &[&[scalar; 2]],
    )?;
    rewriter.fill(sum, 0, |pair| Ok(values_of(&[rewriter.tensor(pair[0]) + rewriter.tensor(pair[1])])))?;
    Ok(rewriter.tensor(sum.outputs()[0]))
}
