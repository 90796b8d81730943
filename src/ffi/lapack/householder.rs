//! QR by reflectors `I - τ v vᴴ`. Each `v` lies below the diagonal, under an implied 1, and each `τ` is a scale.
//!
//! faer keeps its reflectors in another form, so only the products are its own.

use super::number::Number;
use super::solve::{Triangle, elements, subtract_multiple, subtract_product};
use faer::linalg::matmul::dot::inner_prod;
use faer::linalg::matmul::matmul_with_conj;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, ColRef, Conj, Mat, MatMut, MatRef, Par};

/// The most reflectors that are applied as one.
const BLOCK: usize = 32;
/// With fewer reflectors or columns than this, a block costs more than it saves.
const FEW: usize = 8;

/// Overwrites `a` with `R` and the reflectors.
pub(super) fn factor<T: Number>(mut a: MatMut<'_, T>, scales: &mut [T]) {
    let width = [BLOCK, FEW].into_iter().find(|&width| width < scales.len()).unwrap_or(1);
    for (number, scales) in scales.chunks_mut(width).enumerate() {
        let start = number * width;
        let (mut panel, rest) = a.rb_mut().get_mut(start.., start..).split_at_col_mut(scales.len());
        match scales {
            [scale] => *scale = reflect_onto_axis(elements(panel.rb_mut().col_mut(0))),
            _ => factor(panel.rb_mut(), scales),
        }
        apply_block(panel.rb(), scales, rest, true);
    }
}

/// Overwrites a column with its image's one real element and then the reflector, and gives the scale.
fn reflect_onto_axis<T: Number>(column: &mut [T]) -> T {
    const LIFT: f64 = (1u64 << 60) as f64;
    let (first, tail) = (column[0].widen(), &mut column[1..]);
    let tail_length = length(tail);
    if tail_length == 0.0 && first.im == 0.0 {
        return T::default();
    }
    let image = -first.norm().hypot(tail_length).copysign(first.re);
    if T::of(image / LIFT).size() == 0.0 {
        // Among the subnormals, too few bits are left for the reflector to be orthogonal.
        column.iter_mut().for_each(|x| *x *= T::of(LIFT));
        let scale = reflect_onto_axis(column);
        column[0] = T::of(column[0].widen().re / LIFT);
        return scale;
    }
    let divisor = T::narrow(first - image);
    tail.iter_mut().for_each(|x| *x = x.over(divisor));
    column[0] = T::of(image);
    T::narrow((image - first) / image)
}

/// The Euclidean norm, without overflow or underflow.
pub(super) fn length<T: Number>(x: &[T]) -> f64 {
    let scaled = |scale: f64| x.iter().map(|x| (x.widen() * scale).norm_sqr()).sum::<f64>().sqrt() / scale;
    match scaled(1.0) {
        ..1e-140 => scaled(2f64.powi(600)),
        f64::INFINITY => scaled(2f64.powi(-600)),
        length => length,
    }
}

/// Overwrites the reflectors in `a` with the first columns of their product `Q`.
pub(super) fn expand<T: Number>(mut a: MatMut<'_, T>, scales: &[T]) {
    let reflectors = Mat::from_fn(a.nrows(), scales.len(), |row, column| a[(row, column)]);
    for (index, column) in a.rb_mut().col_iter_mut().map(elements).enumerate() {
        column.fill(T::default());
        column[index] = T::of(1.0);
    }
    for (number, scales) in scales.chunks(BLOCK).enumerate().rev() {
        let start = number * BLOCK;
        apply_block(reflectors.get(start.., start..), scales, a.rb_mut().get_mut(start.., start..), false);
    }
}

/// Overwrites `c` with `Q c` or `Qᴴ c`.
pub(super) fn apply<T: Number>(reflectors: MatRef<'_, T>, scales: &[T], mut c: MatMut<'_, T>, adjoint: bool) {
    for start in in_order(scales.len().div_ceil(BLOCK), adjoint).map(|number| number * BLOCK) {
        let scales = &scales[start..scales.len().min(start + BLOCK)];
        apply_block(reflectors.get(start.., start..), scales, c.rb_mut().get_mut(start.., ..), adjoint);
    }
}

/// Overwrites `c` with `c Q` or `c Qᴴ`.
pub(super) fn apply_on_right<T: Number>(reflectors: MatRef<'_, T>, scales: &[T], mut c: MatMut<'_, T>, adjoint: bool) {
    let mut turned = adjoint_of(c.rb());
    apply(reflectors, scales, turned.as_mut(), !adjoint);
    c.copy_from(adjoint_of(turned.as_ref()));
}

pub(super) fn adjoint_of<T: Number>(a: MatRef<'_, T>) -> Mat<T> {
    Mat::from_fn(a.ncols(), a.nrows(), |row, column| a[(column, row)].conjugate())
}

/// `Qᴴ` applies its first reflector first, and `Q` its last.
fn in_order(count: usize, adjoint: bool) -> impl Iterator<Item = usize> {
    (0..count).map(move |step| if adjoint { step } else { count - 1 - step })
}

fn apply_block<T: Number>(reflectors: MatRef<'_, T>, scales: &[T], mut c: MatMut<'_, T>, adjoint: bool) {
    let count = scales.len();
    let scale = |index: usize| if adjoint { scales[index].conjugate() } else { scales[index] };
    if count < FEW || c.ncols() < FEW {
        for index in in_order(count, adjoint) {
            reflect(reflectors.get(index + 1.., index), scale(index), c.rb_mut().get_mut(index.., ..));
        }
        return;
    }
    let v = Mat::from_fn(c.nrows(), count, |row, column| match row > column {
        true => reflectors[(row, column)],
        false => T::of(f64::from(row == column)),
    });
    let scaled_projection = |x: MatRef<'_, T>| {
        let mut product = Mat::zeros(count, x.ncols());
        matmul_with_conj(product.as_mut(), Accum::Replace, v.transpose(), Conj::Yes, x, Conj::No, T::of(1.0), Par::Seq);
        for column in product.col_iter_mut().map(elements) {
            column.iter_mut().enumerate().for_each(|(row, x)| *x *= scale(row));
        }
        product
    };
    // How much of each `v` to subtract depends on those applied before it, through their inner products.
    let mut amounts = scaled_projection(c.rb());
    Triangle::unit(adjoint).solve(scaled_projection(v.as_ref()).as_ref(), amounts.as_mut());
    subtract_product(c, v.as_ref(), amounts.as_ref());
}

fn reflect<T: Number>(v: ColRef<'_, T>, scale: T, c: MatMut<'_, T>) {
    let v_elements = v.try_as_col_major().expect("the matrix is column-major").as_slice();
    for column in c.col_iter_mut().map(elements) {
        let amount =
            scale * (column[0] + inner_prod(v.transpose(), Conj::Yes, ColRef::from_slice(&column[1..]), Conj::No));
        column[0] -= amount;
        subtract_multiple(&mut column[1..], v_elements, amount);
    }
}
