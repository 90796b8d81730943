//! Triangular factors and solves.

use super::number::Number;
use faer::linalg::matmul::matmul_with_conj;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place_with_conj, solve_unit_lower_triangular_in_place_with_conj,
};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, ColMut, Conj, MatMut, MatRef, Par};

/// The most columns that a factorization eliminates one at a time.
const PANEL: usize = 8;

/// Which part of a matrix counts, and how.
#[derive(Clone, Copy)]
pub(super) struct Triangle {
    pub is_lower: bool,
    pub has_unit_diagonal: bool,
    pub conjugate: Conj,
}

impl Triangle {
    pub fn unit(is_lower: bool) -> Self {
        Self { is_lower, has_unit_diagonal: true, conjugate: Conj::No }
    }

    /// Overwrites `b` with the `x` of `a x = b`.
    pub fn solve<T: Number>(self, a: MatRef<'_, T>, b: MatMut<'_, T>) {
        let (a, b) = if self.is_lower { (a, b) } else { (a.reverse_rows_and_cols(), b.reverse_rows_mut()) };
        match self.has_unit_diagonal {
            true => solve_unit_lower_triangular_in_place_with_conj(a, self.conjugate, b, Par::Seq),
            false => solve_lower_triangular_in_place_with_conj(a, self.conjugate, b, Par::Seq),
        }
    }
}

/// Factors the lower triangle. The status is the order of the first leading block that is not positive definite.
///
/// faer's own Cholesky, and its triangular product in c128, write above the diagonal, which LAPACK leaves alone.
pub(super) fn cholesky<T: Number>(a: MatMut<'_, T>) -> i32 {
    if a.ncols() <= PANEL {
        return small_cholesky(a);
    }
    let half = split_point(a.ncols());
    let (mut corner, _, mut below, mut rest) = a.split_at_mut(half, half);
    if let failure @ 1.. = cholesky(corner.rb_mut()) {
        return failure;
    }
    let triangle = Triangle { is_lower: true, has_unit_diagonal: false, conjugate: Conj::Yes };
    triangle.solve(corner.rb(), below.rb_mut().transpose_mut());
    subtract_square(rest.rb_mut(), below.rb());
    match cholesky(rest) {
        0 => 0,
        failure => failure + half as i32,
    }
}

/// `c -= a aᴴ`, in the lower triangle only.
fn subtract_square<T: Number>(mut c: MatMut<'_, T>, a: MatRef<'_, T>) {
    const TILE: usize = 32;
    let subtract = |c: MatMut<'_, T>, a: MatRef<'_, T>, b: MatRef<'_, T>| {
        matmul_with_conj(c, Accum::Add, a, Conj::No, b.transpose(), Conj::Yes, T::of(-1.0), Par::Seq);
    };
    let n = c.ncols();
    if n <= TILE {
        let mut elements = [T::default(); TILE * TILE];
        let mut tile = MatMut::from_column_major_slice_mut(&mut elements[..n * n], n, n);
        subtract(tile.rb_mut(), a, a);
        return (0..n).for_each(|j| (j..n).for_each(|i| c[(i, j)] += tile[(i, j)]));
    }
    let ((corner, _, below, rest), (top, bottom)) =
        (c.split_at_mut(split_point(n), split_point(n)), a.split_at_row(split_point(n)));
    subtract_square(corner, top);
    subtract(below, bottom, top);
    subtract_square(rest, bottom);
}

fn small_cholesky<T: Number>(mut a: MatMut<'_, T>) -> i32 {
    for j in 0..a.ncols() {
        for i in j..a.nrows() {
            let rest = (0..j).fold(a[(i, j)], |rest, k| rest - a[(i, k)] * a[(j, k)].conjugate());
            a[(i, j)] = match rest.widen().re {
                _ if i > j => rest.over(a[(j, j)]),
                square if square > 0.0 => T::of(square.sqrt()),
                _ => return j as i32 + 1,
            };
        }
    }
    0
}

/// About half of more than [`PANEL`] columns, in whole vectors.
fn split_point(columns: usize) -> usize {
    (columns / 2).next_multiple_of(PANEL)
}

/// LU with row swaps: row `i` was swapped with `pivots[i]`, counting from 1. The status is the first zero pivot.
///
/// faer's own LU divides by a zero pivot, where LAPACK goes on to give the factors of a singular matrix.
pub(super) fn lu<T: Number>(mut a: MatMut<'_, T>, pivots: &mut [i32]) -> i32 {
    factor_halves(a.rb_mut(), pivots);
    pivots.iter_mut().for_each(|pivot| *pivot += 1);
    (0..pivots.len()).find(|&i| a[(i, i)].size() == 0.0).map_or(0, |i| i as i32 + 1)
}

fn factor_halves<T: Number>(a: MatMut<'_, T>, pivots: &mut [i32]) {
    if a.ncols() <= PANEL || pivots.is_empty() {
        return factor_panel(a, pivots);
    }
    let half = split_point(a.ncols()).min(pivots.len());
    let ((mut left, mut right), (first, second)) = (a.split_at_col_mut(half), pivots.split_at_mut(half));
    factor_halves(left.rb_mut(), first);
    swap_rows(right.rb_mut(), first);
    let ((corner, below), (mut beside, mut rest)) = (left.split_at_row_mut(half), right.split_at_row_mut(half));
    Triangle::unit(true).solve(corner.rb(), beside.rb_mut());
    subtract_product(rest.rb_mut(), below.rb(), beside.rb());
    factor_halves(rest, second);
    swap_rows(below, second);
    second.iter_mut().for_each(|pivot| *pivot += half as i32);
}

fn factor_panel<T: Number>(mut a: MatMut<'_, T>, pivots: &mut [i32]) {
    for (step, pivot) in pivots.iter_mut().enumerate() {
        let candidates = elements(a.rb_mut().col_mut(step)).iter().enumerate().skip(step);
        let larger = |best: (usize, f64), (row, x): (usize, &T)| if x.size() > best.1 { (row, x.size()) } else { best };
        let row = candidates.fold((step, 0.0), larger).0;
        *pivot = row as i32;
        a.rb_mut().col_iter_mut().for_each(|column| elements(column).swap(step, row));
        let (factored, rest) = a.rb_mut().split_at_col_mut(step + 1);
        let (head, multipliers) = elements(factored.col_mut(step)).split_at_mut(step + 1);
        if head[step].size() != 0.0 {
            multipliers.iter_mut().for_each(|x| *x = x.over(head[step]));
        }
        for column in rest.col_iter_mut() {
            let (head, tail) = elements(column).split_at_mut(step + 1);
            subtract_multiple(tail, multipliers, head[step]);
        }
    }
}

fn swap_rows<T: Number>(a: MatMut<'_, T>, pivots: &[i32]) {
    for column in a.col_iter_mut().map(elements) {
        pivots.iter().enumerate().for_each(|(row, &pivot)| column.swap(row, pivot as usize));
    }
}

/// Solves a tridiagonal system by elimination with row swaps. Element `i` of each band lies in row `i`. The bands are
/// left as LAPACK leaves them, with the second superdiagonal of `U` in the first. The status is the first zero pivot.
pub(super) fn tridiagonal<T: Number>([below, diagonal, above]: [&mut [T]; 3], mut b: MatMut<'_, T>) -> i32 {
    let (n, zero) = (diagonal.len(), T::default());
    for i in 0..n {
        let next = i + 1;
        // The rows from column `i` on.
        let mut pivot = [diagonal[i], above[i], zero];
        let mut other = if next < n { [below[next], diagonal[next], above[next]] } else { [zero; 3] };
        let swaps = other[0].size() > pivot[0].size();
        if swaps {
            std::mem::swap(&mut pivot, &mut other);
        }
        if pivot[0].size() == 0.0 {
            return next as i32;
        } else if next == n {
            break;
        }
        let multiplier = other[0].over(pivot[0]);
        (diagonal[i], above[i], diagonal[next]) = (pivot[0], pivot[1], other[1] - multiplier * pivot[1]);
        if next + 1 < n {
            (below[next], above[next]) = (pivot[2], other[2] - multiplier * pivot[2]);
        }
        for x in b.rb_mut().col_iter_mut().map(elements) {
            x.swap(i, i + usize::from(swaps));
            x[next] -= multiplier * x[i];
        }
    }
    for x in b.col_iter_mut().map(elements) {
        for i in (0..n).rev() {
            let first = if i + 1 < n { above[i] * x[i + 1] } else { zero };
            let second = if i + 2 < n { below[i + 1] * x[i + 2] } else { zero };
            x[i] = (x[i] - first - second).over(diagonal[i]);
        }
    }
    0
}

/// A column of a column-major matrix.
pub(super) fn elements<T>(column: ColMut<'_, T>) -> &mut [T] {
    column.try_as_col_major_mut().expect("the matrix is column-major").as_slice_mut()
}

/// `y -= x * factor`.
pub(super) fn subtract_multiple<T: Number>(y: &mut [T], x: &[T], factor: T) {
    y.iter_mut().zip(x).for_each(|(y, &x)| *y -= x * factor);
}

/// `c -= a b`.
pub(super) fn subtract_product<T: Number>(c: MatMut<'_, T>, a: MatRef<'_, T>, b: MatRef<'_, T>) {
    matmul_with_conj(c, Accum::Add, a, Conj::No, b, Conj::No, T::of(-1.0), Par::Seq);
}
