//! Factorizations and solves as calls of LAPACK's routines, and ragged products as plain ones.

use super::{Replacement, inverse, require_static};
use crate::ir::op::{DotDims, Transposition, TriangularSolveOptions};
use crate::ir::{ArrayShape, Dims, ElementType, Number, Op};
use crate::mlir::prelude::*;
use crate::passes::rewriter::values_of;
use crate::passes::{Outcome, Rewriter, Tensor};
use melior::ir::OperationRef;
use melior::ir::attribute::IntegerAttribute;

/// Calls the routine of a name for the type of the operands, which are batches of matrices. `options` are letters. The
/// results are an array like the last operand and, `with_status`, one code for each matrix.
fn lapack<'c: 'a, 'a>(
    routine: &str,
    operands: &[Tensor<'c, 'a>],
    options: &[(&str, u8)],
    with_status: bool,
) -> Outcome<Vec<Tensor<'c, 'a>>> {
    let (rewriter, shape) = (operands[0].rewriter(), operands[operands.len() - 1].shape());
    let prefix = match shape.element {
        ElementType::F32 => 's',
        ElementType::F64 => 'd',
        ElementType::C64 => 'c',
        _ => 'z',
    };
    let byte = rewriter.element_type(ElementType::U8)?;
    let options: Vec<_> =
        options.iter().map(|&(name, letter)| (name, IntegerAttribute::new(byte, letter.into()).into())).collect();
    let batch = shape.rank() as i64 - 2;
    let (column_major, row_major) =
        (rewriter.indices([batch, batch + 1].into_iter().chain((0..batch).rev())), rewriter.indices((0..batch).rev()));
    let status = ArrayShape::new(ElementType::S32, shape.dims[..batch as usize].iter().copied());
    let count = 1 + usize::from(with_status);
    let attributes = [
        ("call_target_name", rewriter.string(format!("lapack_{prefix}{routine}_ffi"))),
        ("api_version", rewriter.integer32(4)),
        ("backend_config", rewriter.dictionary(&options)),
        ("operand_layouts", rewriter.array(&vec![column_major; operands.len()])),
        ("result_layouts", rewriter.array(&[column_major, row_major][..count])),
    ];
    let results = rewriter.types_for([shape, status].into_iter().take(count))?;
    Ok(rewriter.tensors(
        rewriter.insert_named("stablehlo.custom_call", &values_of(operands), &results, &attributes, &[]).outputs(),
    ))
}

fn triangle(lower: bool) -> (&'static str, u8) {
    ("uplo", if lower { b'L' } else { b'U' })
}

/// The other triangle is zero, and the factor of a matrix that has none is NaN.
pub(super) fn cholesky<'c: 'a, 'a>(a: Tensor<'c, 'a>, lower: bool) -> Outcome<Tensor<'c, 'a>> {
    let (rewriter, dims, rank) = (a.rewriter(), a.dims(), a.rank());
    let results = lapack("potrf", &[a.widened()], &[triangle(lower)], true)?;
    let failed = results[1].ne(0).broadcast(&dims, &(0..rank as i64 - 2).collect::<Dims>());
    let factor = failed.select(Number::Complex(f64::NAN, f64::NAN), results[0]);
    let [row, column] = [rank - 2, rank - 1].map(|dimension| rewriter.iota(ElementType::S32, &dims, dimension));
    Ok(if lower { row.lt(column) } else { row.gt(column) }.select(0, factor).convert(a.element()))
}

pub(super) fn triangular_solve<'c: 'a, 'a>(
    a: Tensor<'c, 'a>,
    b: Tensor<'c, 'a>,
    options: &TriangularSolveOptions,
) -> Outcome<Tensor<'c, 'a>> {
    let transposition = match options.transpose_a {
        Transposition::Adjoint if a.element().is_complex() => b'C',
        Transposition::Adjoint | Transposition::Transpose => b'T',
        Transposition::None | Transposition::Invalid => b'N',
    };
    let letters = [
        ("side", if options.left_side { b'L' } else { b'R' }),
        triangle(options.lower),
        ("trans_x", transposition),
        ("diag", if options.unit_diagonal { b'U' } else { b'N' }),
    ];
    Ok(lapack("trsm", &[a.widened(), b.widened()], &letters, false)?[0].convert(b.element()))
}

/// Multiplies for every group, and masks what belongs to the others.
pub(in crate::passes) fn ragged_dot<'c, 'a>(
    rewriter: &'a Rewriter<'c, 'a>,
    operation: OperationRef<'c, 'a>,
) -> Replacement<'c, 'a> {
    let (Op::RaggedDot { dims, precision }, &[lhs, rhs, sizes]) =
        (rewriter.decode(operation)?, &rewriter.operands(operation)[..])
    else {
        return Ok(None);
    };
    require_static(rewriter, operation)?;
    let (result, ragged, plain) = (rewriter.result_array(operation, 0)?, dims.lhs_ragged[0], &*dims.dot);
    let product = |dims: DotDims, operands: [Tensor<'c, 'a>; 2], sizes: &[i64]| {
        rewriter.build_as(
            Op::dot(dims, (*precision).clone()),
            &operands,
            ArrayShape::new(result.element, sizes.iter().copied()),
        )
    };
    if plain.lhs_batch.contains(&ragged) {
        return product(plain.clone(), [lhs, rhs], &result.dims).replacement();
    }
    let groups = sizes.dims()[sizes.rank() - 1];
    let outer = if sizes.rank() == 1 { Vec::new() } else { dims.outer_dimensions(lhs.rank()) };
    let free = |rank: usize, batch: &Dims, contracting: &Dims| -> Dims {
        (0..rank as i64).filter(|place| !batch.contains(place) && !contracting.contains(place)).collect()
    };
    let place_in = |list: &[i64], wanted: i64| list.iter().position(|&entry| entry == wanted).unwrap_or(0) as i64;

    if plain.lhs_contracting.contains(&ragged) {
        // The groups become a first batch dimension of both operands.
        let shifted = |list: &[i64]| list.iter().map(|place| place + 1).collect::<Dims>();
        let (left, right) = (
            [&plain.lhs_batch[..], &plain.lhs_contracting].concat(),
            [&plain.rhs_batch[..], &plain.rhs_contracting].concat(),
        );
        let masked = |operand: Tensor<'c, 'a>, paired: &[i64]| {
            let place = |of_lhs: i64| paired[place_in(&left, of_lhs) as usize] + 1;
            let stacked = operand
                .broadcast(&[&[groups], &operand.dims()[..]].concat(), &(1..=operand.rank() as i64).collect::<Dims>());
            mask(stacked, sizes, outer.iter().map(|&outer| place(outer)).chain([0]).collect(), place(ragged))
        };
        let batched = DotDims {
            lhs_batch: [0].into_iter().chain(shifted(&plain.lhs_batch)).collect(),
            rhs_batch: [0].into_iter().chain(shifted(&plain.rhs_batch)).collect(),
            lhs_contracting: shifted(&plain.lhs_contracting),
            rhs_contracting: shifted(&plain.rhs_contracting),
        };
        return product(batched, [masked(lhs, &left), masked(rhs, &right)], &result.dims).replacement();
    }
    // The groups are a free dimension of the right operand, which is summed away.
    let of_lhs = [&plain.lhs_batch[..], &free(lhs.rank(), &plain.lhs_batch, &plain.lhs_contracting)].concat();
    let group_place =
        of_lhs.len() as i64 + place_in(&free(rhs.rank(), &plain.rhs_batch, &plain.rhs_contracting), dims.rhs_group[0]);
    let mut all_sizes = result.dims.clone();
    all_sizes.insert(group_place as usize, groups);
    let places = outer.iter().map(|&outer| place_in(&of_lhs, outer)).chain([group_place]).collect();
    mask(product(plain.clone(), [lhs, rhs], &all_sizes), sizes, places, place_in(&of_lhs, ragged))
        .sum(&[group_place])
        .replacement()
}

/// Zeroes the elements whose index along `ragged` is outside their group. `places` are the dimensions of `array` that
/// those of the group sizes stand for.
fn mask<'c: 'a, 'a>(array: Tensor<'c, 'a>, sizes: Tensor<'c, 'a>, places: Dims, ragged: i64) -> Tensor<'c, 'a> {
    let (rewriter, sizes, last) = (array.rewriter(), sizes.convert(ElementType::S64), places.len() - 1);
    let mut pairs = sizes.dims();
    pairs.extend(pairs.last().copied());
    let is_later = rewriter.iota(ElementType::S64, &pairs, last + 1).ge(rewriter.iota(ElementType::S64, &pairs, last));
    let earlier = sizes.broadcast(&pairs, &(0..last as i64).chain([last as i64 + 1]).collect::<Dims>());
    let starts = is_later.select(0, earlier).sum(&[last as i64 + 1]);
    // HLO broadcasts only in order.
    let order = inverse(&places);
    let sorted: Dims = order.iter().map(|&place| places[place as usize]).collect();
    let spread = |bound: Tensor<'c, 'a>| bound.transpose(&order).broadcast(&array.dims(), &sorted);
    let index = rewriter.iota(ElementType::S64, &array.dims(), ragged as usize);
    (index.lt(spread(starts)) | index.ge(spread(starts + sizes))).select(0, array)
}
