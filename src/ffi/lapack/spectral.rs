//! Eigenvalues and singular values. They are found in double precision, so that faer's iterations are compiled twice
//! and not four times. Each function gives `None` if its matrix is not finite or the iteration does not converge.

use super::householder::{adjoint_of, length};
use super::number::Number;
use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::svd::{self, ComputeSvdVectors};
use faer::{Mat, MatMut, MatRef, Par, c64};

/// One column of values, and the vectors on either side. Those not asked for have no columns.
pub(super) struct Spectrum<T> {
    pub values: Mat<T>,
    pub left: Mat<T>,
    pub right: Mat<T>,
}

impl<T: Number> Spectrum<T> {
    fn zeros(rows: usize, columns: usize, [left, right]: [usize; 2]) -> Self {
        Self {
            values: Mat::zeros(rows.min(columns), 1),
            left: Mat::zeros(rows, left),
            right: Mat::zeros(columns, right),
        }
    }

    /// Where faer is to write.
    fn outputs(&mut self) -> (DiagMut<'_, T>, Option<MatMut<'_, T>>, Option<MatMut<'_, T>>) {
        let [left, right] = [&mut self.left, &mut self.right].map(|side| (side.ncols() > 0).then_some(side.as_mut()));
        (self.values.col_mut(0).as_diagonal_mut(), left, right)
    }

    fn unscaled(mut self, scale: f64) -> Self {
        self.values.col_as_slice_mut(0).iter_mut().for_each(|value| *value = T::narrow(value.widen() / scale));
        self
    }
}

/// A matrix times the power of two that brings its largest element near 1, and that power.
fn normalized<D: Number>(rows: usize, columns: usize, element: &dyn Fn(usize, usize) -> c64) -> Option<(Mat<D>, f64)> {
    let mut all = (0..columns).flat_map(|column| (0..rows).map(move |row| element(row, column)));
    let largest = all.try_fold(0f64, |largest, x| x.is_finite().then(|| largest.max(x.re.abs()).max(x.im.abs())))?;
    let scale = (-largest.log2().round().clamp(-1000.0, 1000.0)).exp2();
    Some((Mat::from_fn(rows, columns, |row, column| D::narrow(element(row, column) * scale)), scale))
}

fn eigenvectors(wanted: bool) -> ComputeEigenvectors {
    if wanted { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No }
}

/// The rising eigenvalues of the Hermitian matrix in one triangle of `a`, with the vectors on the right.
pub(super) fn hermitian<T: Number>(
    a: MatRef<'_, T>,
    is_lower: bool,
    wants_vectors: bool,
) -> Option<Spectrum<T::Double>> {
    let n = a.nrows();
    let (a, scale) = normalized(n, n, &|row, column| match row == column {
        true => a[(row, row)].widen().re.into(),
        false if (row > column) == is_lower => a[(row, column)].widen(),
        false => a[(column, row)].widen().conj(),
    })?;
    let mut spectrum = Spectrum::zeros(n, n, [0, if wants_vectors { n } else { 0 }]);
    if n > 0 {
        let need =
            evd::self_adjoint_evd_scratch::<T::Double>(n, eigenvectors(wants_vectors), Par::Seq, Default::default());
        let (mut memory, (values, _, vectors)) = (MemBuffer::try_new(need).ok()?, spectrum.outputs());
        evd::self_adjoint_evd(a.as_ref(), values, vectors, Par::Seq, MemStack::new(&mut memory), Default::default())
            .ok()?;
    }
    Some(spectrum.unscaled(scale))
}

/// The falling singular values, with as many columns of `U` on the left and rows of `Vᴴ` on the right as `vectors` says.
pub(super) fn singular<T: Number>(a: MatRef<'_, T>, vectors: [usize; 2]) -> Option<Spectrum<T::Double>> {
    let (m, n) = a.shape();
    let (a, scale) = normalized(m, n, &|row, column| a[(row, column)].widen())?;
    let [left, right] = vectors.map(|count| match count {
        0 => ComputeSvdVectors::No,
        _ if count == m.min(n) => ComputeSvdVectors::Thin,
        _ => ComputeSvdVectors::Full,
    });
    let mut memory =
        MemBuffer::try_new(svd::svd_scratch::<T::Double>(m, n, left, right, Par::Seq, Default::default())).ok()?;
    let mut spectrum = Spectrum::zeros(m, n, vectors);
    let (values, u, v) = spectrum.outputs();
    svd::svd(a.as_ref(), values, u, v, Par::Seq, MemStack::new(&mut memory), Default::default()).ok()?;
    spectrum.right = adjoint_of(spectrum.right.as_ref());
    Some(spectrum.unscaled(scale))
}

/// The eigenvalues of any square matrix, and the left and right vectors that are `wanted`. Each vector has length 1
/// and a real largest element. Of a conjugate pair, the value with the positive imaginary part is first.
pub(super) fn general<T: Number>(a: MatRef<'_, T>, wanted: [bool; 2]) -> Option<Spectrum<c64>> {
    let n = a.nrows();
    let (mut a, scale) = normalized::<c64>(n, n, &|row, column| a[(row, column)].widen())?;
    let weights = balance(&mut a);
    let mut spectrum = Spectrum::zeros(n, n, wanted.map(|wanted| if wanted { n } else { 0 }));
    if n > 0 {
        if T::IS_REAL { real_eigenvalues(&a, &mut spectrum)? } else { complex_eigenvalues(&a, &mut spectrum)? }
    }
    for (vectors, power) in [(&mut spectrum.left, -1), (&mut spectrum.right, 1)] {
        for column in 0..vectors.ncols() {
            let vector = vectors.col_as_slice_mut(column);
            vector.iter_mut().zip(&weights).for_each(|(x, weight)| *x *= weight.powi(power));
            normalize(vector)?;
        }
    }
    Some(spectrum.unscaled(scale))
}

fn eigenvalue_memory<T: Number>(spectrum: &Spectrum<T>) -> Option<MemBuffer> {
    let [left, right] = [&spectrum.left, &spectrum.right].map(|side| eigenvectors(side.ncols() > 0));
    MemBuffer::try_new(evd::evd_scratch::<T>(spectrum.values.nrows(), left, right, Par::Seq, Default::default())).ok()
}

fn complex_eigenvalues(a: &Mat<c64>, spectrum: &mut Spectrum<c64>) -> Option<()> {
    let (mut memory, (values, left, right)) = (eigenvalue_memory(spectrum)?, spectrum.outputs());
    evd::evd_cplx(a.as_ref(), values, left, right, Par::Seq, MemStack::new(&mut memory), Default::default()).ok()
}

/// Real arithmetic keeps real eigenvalues real, and pairs conjugate.
fn real_eigenvalues(a: &Mat<c64>, spectrum: &mut Spectrum<c64>) -> Option<()> {
    let n = a.nrows();
    let a = Mat::from_fn(n, n, |row, column| a[(row, column)].re);
    let (mut packed, mut imaginary) =
        (Spectrum::zeros(n, n, [spectrum.left.ncols(), spectrum.right.ncols()]), vec![0.0; n]);
    let (mut memory, (re, left, right)) = (eigenvalue_memory(&packed)?, packed.outputs());
    let im = DiagMut::from_slice_mut(&mut imaginary);
    evd::evd_real(a.as_ref(), re, im, left, right, Par::Seq, MemStack::new(&mut memory), Default::default()).ok()?;
    // A pair shares two columns: the real part of its first vector, and the imaginary part.
    let mut first = 0;
    while first < n {
        let (height, count) = (imaginary[first], if imaginary[first] == 0.0 { 1 } else { 2 });
        for (column, sign) in (first..first + count).zip([height.signum(), -height.signum()]) {
            spectrum.values[(column, 0)] = c64::new(packed.values[(first, 0)], sign * height);
            for (vectors, parts) in [(&mut spectrum.left, &packed.left), (&mut spectrum.right, &packed.right)] {
                for row in 0..parts.ncols() {
                    let im = if count == 2 { sign * parts[(row, first + 1)] } else { 0.0 };
                    vectors[(row, column)] = c64::new(parts[(row, first)], im);
                }
            }
        }
        first += count;
    }
    Some(())
}

/// Replaces `a` with `D⁻¹ a D`, whose rows and columns have like sizes, and gives `D`. Without this, the small
/// eigenvalues of a graded matrix, such as a polynomial's companion, drown in the rounding of its large elements.
fn balance(a: &mut Mat<c64>) -> Vec<f64> {
    const MOST_SWEEPS: usize = 64;
    let n = a.nrows();
    let mut weights = vec![1.0f64; n];
    for _ in 0..MOST_SWEEPS {
        let mut changed = false;
        for (i, weight) in weights.iter_mut().enumerate() {
            let (column, row) = (length(a.col_as_slice(i)), length(&a.row(i).iter().copied().collect::<Vec<_>>()));
            let factor = ((row / column).log2() / 2.0).round().exp2();
            if column * factor + row / factor < 0.95 * (column + row) && (1e-150..1e150).contains(&(*weight * factor)) {
                for j in (0..n).filter(|&j| j != i) {
                    a[(j, i)] *= factor;
                    a[(i, j)] /= factor;
                }
                (*weight, changed) = (*weight * factor, true);
            }
        }
        if !changed {
            break;
        }
    }
    weights
}

/// `None` if the vector has overflowed, as those of a long Jordan block do.
fn normalize(vector: &mut [c64]) -> Option<()> {
    let largest = (0..vector.len()).rev().max_by(|&i, &j| vector[i].norm().total_cmp(&vector[j].norm())).unwrap_or(0);
    let (length, turn) = (length(vector), vector[largest].conj() / vector[largest].norm());
    vector.iter_mut().for_each(|x| *x = *x / length * turn);
    vector[largest].im = 0.0;
    vector.iter().all(|x| x.is_finite()).then_some(())
}
