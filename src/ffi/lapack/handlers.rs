//! The signature of each routine, as jaxlib calls it.

use super::number::Number;
use super::sizes::{Sizes, option};
use super::solve::Triangle;
use super::{householder, solve, spectral};
use crate::ffi::{CallSite, HandlerError, MatrixStack, Registry, TensorInPlace, TensorMut, TensorRef};
use faer::{Conj, Mat, c64};

type Matrices<'a, T> = TensorRef<'a, T, MatrixStack>;
type NewMatrices<'a, T> = TensorMut<'a, T, MatrixStack>;
type InPlace<'a, T> = TensorInPlace<'a, T, MatrixStack>;
/// LAPACK's status: 0, or where the routine failed, counting from 1.
type Info<'a> = TensorMut<'a, i32>;

/// `prefix` is LAPACK's letter for `T`.
pub(super) fn register<T: Number>(registry: &mut Registry, prefix: char) {
    let name = |routine: &str| format!("lapack_{prefix}{routine}_ffi");
    let [generate, multiply, eigh] = if T::IS_REAL { ["orgqr", "ormqr", "syevd"] } else { ["ungqr", "unmqr", "heevd"] };
    potrf::<T>(registry, &name("potrf"));
    getrf::<T>(registry, &name("getrf"));
    trsm::<T>(registry, &name("trsm"));
    gtsv::<T>(registry, &name("gtsv"));
    geqrf::<T>(registry, &name("geqrf"));
    orgqr::<T>(registry, &name(generate));
    ormqr::<T>(registry, &name(multiply));
    syevd::<T>(registry, &name(eigh));
    gesdd::<T>(registry, &name("gesdd"));
    gesdd::<T>(registry, &name("gesvd"));
    if T::IS_REAL { real_geev::<T::Part>(registry, &name("geev")) } else { complex_geev::<T>(registry, &name("geev")) }
}

fn potrf<T: Number>(registry: &mut Registry, target: &str) {
    registry.register_with(target, |site| {
        let sizes = Sizes::unify(site, &["nn"], &["nn", ""])?;
        let is_lower = option(site, "uplo", "LU")? == 'L';
        Ok(move |mut a: InPlace<T>, mut info: Info| {
            for i in sizes.problems() {
                let a = sizes.matrix_mut(&mut a, b"nn", i);
                info[i] = solve::cholesky(if is_lower { a } else { a.transpose_mut() });
            }
            Ok(())
        })
    });
}

fn getrf<T: Number>(registry: &mut Registry, target: &str) {
    registry.register_with(target, |site| {
        let sizes = Sizes::unify(site, &["mn"], &["mn", "k", ""])?;
        sizes.check_rank(b'k', b"mn", false)?;
        Ok(move |mut a: InPlace<T>, mut pivots: TensorMut<i32>, mut info: Info| {
            for i in sizes.problems() {
                info[i] = solve::lu(sizes.matrix_mut(&mut a, b"mn", i), &mut pivots[sizes.span(b"k", i)]);
            }
            Ok(())
        })
    });
}

fn trsm<T: Number>(registry: &mut Registry, target: &str) {
    registry.register_with(target, |site| {
        let is_left = option(site, "side", "LR")? == 'L';
        let sizes =
            Sizes::unify(site, &["kk", if is_left { "kn" } else { "nk" }], &[if is_left { "kn" } else { "nk" }])?;
        let operation = option(site, "trans_x", "NTC")?;
        // `x a = b` is `aᵀ xᵀ = bᵀ`.
        let is_transposed = (operation != 'N') == is_left;
        let triangle = Triangle {
            is_lower: (option(site, "uplo", "LU")? == 'L') != is_transposed,
            has_unit_diagonal: option(site, "diag", "NU")? == 'U',
            conjugate: if operation == 'C' { Conj::Yes } else { Conj::No },
        };
        Ok(move |a: Matrices<T>, mut b: InPlace<T>| {
            for i in sizes.problems() {
                let a = sizes.matrix(&a, b"kk", i);
                let b = match is_left {
                    true => sizes.matrix_mut(&mut b, b"kn", i),
                    false => sizes.matrix_mut(&mut b, b"nk", i).transpose_mut(),
                };
                triangle.solve(if is_transposed { a.transpose() } else { a }, b);
            }
            Ok(())
        })
    });
}

fn gtsv<T: Number>(registry: &mut Registry, target: &str) {
    type Band<'a, T> = TensorInPlace<'a, T>;
    registry.register_with(target, |site| {
        let sizes = Sizes::unify(site, &["n", "n", "n", "nk"], &["n", "n", "n", "nk", ""])?;
        Ok(move |mut below: Band<T>, mut diagonal: Band<T>, mut above: Band<T>, mut b: InPlace<T>, mut info: Info| {
            for i in sizes.problems() {
                let bands = [&mut *below, &mut *diagonal, &mut *above].map(|band| &mut band[sizes.span(b"n", i)]);
                info[i] = solve::tridiagonal(bands, sizes.matrix_mut(&mut b, b"nk", i));
            }
            Ok(())
        })
    });
}

fn geqrf<T: Number>(registry: &mut Registry, target: &str) {
    registry.register_with(target, |site| {
        let sizes = Sizes::unify(site, &["mn"], &["mn", "k"])?;
        sizes.check_rank(b'k', b"mn", false)?;
        Ok(move |mut a: InPlace<T>, mut scales: TensorMut<T>| {
            for i in sizes.problems() {
                householder::factor(sizes.matrix_mut(&mut a, b"mn", i), &mut scales[sizes.span(b"k", i)]);
            }
            Ok(())
        })
    });
}

fn orgqr<T: Number>(registry: &mut Registry, target: &str) {
    registry.register_with(target, |site| {
        let sizes = Sizes::unify(site, &["mn", "k"], &["mn"])?;
        sizes.check_rank(b'n', b"mn", false)?;
        sizes.check_rank(b'k', b"mn", true)?;
        Ok(move |mut a: InPlace<T>, scales: TensorRef<T>| {
            for i in sizes.problems() {
                householder::expand(sizes.matrix_mut(&mut a, b"mn", i), &scales[sizes.span(b"k", i)]);
            }
            Ok(())
        })
    });
}

fn ormqr<T: Number>(registry: &mut Registry, target: &str) {
    registry.register_with(target, |site| {
        let (is_left, is_adjoint): (bool, bool) = (site.attribute("left")?, site.attribute("transpose")?);
        let product = if is_left { "mp" } else { "pm" };
        let sizes = Sizes::unify(site, &["mn", "k", product], &[product])?;
        sizes.check_rank(b'k', b"mn", true)?;
        Ok(move |a: Matrices<T>, scales: TensorRef<T>, mut c: InPlace<T>| {
            for i in sizes.problems() {
                let (a, scales) = (sizes.matrix(&a, b"mn", i), &scales[sizes.span(b"k", i)]);
                match is_left {
                    true => householder::apply(a, scales, sizes.matrix_mut(&mut c, b"mp", i), is_adjoint),
                    false => householder::apply_on_right(a, scales, sizes.matrix_mut(&mut c, b"pm", i), is_adjoint),
                }
            }
            Ok(())
        })
    });
}

fn syevd<T: Number>(registry: &mut Registry, target: &str) {
    registry.register_with(target, |site| {
        let sizes = Sizes::unify(site, &["nn"], &["nn", "n", ""])?;
        let (is_lower, wants_vectors) = (option(site, "uplo", "LU")? == 'L', option(site, "mode", "NV")? == 'V');
        Ok(move |mut a: InPlace<T>, mut values: TensorMut<T::Part>, mut info: Info| {
            for i in sizes.problems() {
                let found = spectral::hermitian(sizes.matrix(&a, b"nn", i), is_lower, wants_vectors);
                info[i] = found.is_none().into();
                store(&mut values[sizes.span(b"n", i)], found.as_ref().map(|found| &found.values));
                store(&mut a[sizes.span(b"nn", i)], found.as_ref().map(|found| &found.right));
            }
            Ok(())
        })
    });
}

fn gesdd<T: Number>(registry: &mut Registry, target: &str) {
    registry.register_with(target, |site| {
        let mode = option(site, "mode", "ASN")?;
        let (left, right) = match mode {
            'A' => (b"mm", b"nn"),
            'S' => (b"mk", b"kn"),
            _ => (b"mp", b"qn"),
        };
        let sizes = Sizes::unify(site, &["mn"], &["mn", "k", str::from_utf8(left)?, str::from_utf8(right)?, ""])?;
        sizes.check_rank(b'k', b"mn", false)?;
        let vectors = if mode == 'N' { [0, 0] } else { sizes.get(&[left[1], right[0]]) };
        Ok(
            move |a: InPlace<T>,
                  mut values: TensorMut<T::Part>,
                  mut u: NewMatrices<T>,
                  mut vh: NewMatrices<T>,
                  mut info: Info| {
                for i in sizes.problems() {
                    let found = spectral::singular(sizes.matrix(&a, b"mn", i), vectors);
                    info[i] = found.is_none().into();
                    store(&mut values[sizes.span(b"k", i)], found.as_ref().map(|found| &found.values));
                    store(&mut u[sizes.span(left, i)], found.as_ref().map(|found| &found.left));
                    store(&mut vh[sizes.span(right, i)], found.as_ref().map(|found| &found.right));
                }
                Ok(())
            },
        )
    });
}

/// Gives the real and the imaginary parts of the eigenvalues apart.
fn real_geev<T: Number>(registry: &mut Registry, target: &str) {
    type Vectors<'a, T> = NewMatrices<'a, <T as Number>::Complex>;
    registry.register_with(target, |site| {
        let geev = Geev::new(site, &["n", "n", "nn", "nn", ""])?;
        Ok(
            move |a: Matrices<T>,
                  mut re: TensorMut<T>,
                  mut im: TensorMut<T>,
                  mut left: Vectors<T>,
                  mut right: Vectors<T>,
                  mut info: Info| {
                geev.run(&a, [&mut left, &mut right], &mut info, |index, value| {
                    (re[index], im[index]) = (T::of(value.re), T::of(value.im));
                });
                Ok(())
            },
        )
    });
}

fn complex_geev<T: Number>(registry: &mut Registry, target: &str) {
    registry.register_with(target, |site| {
        let geev = Geev::new(site, &["n", "nn", "nn", ""])?;
        Ok(
            move |a: Matrices<T>,
                  mut values: TensorMut<T>,
                  mut left: NewMatrices<T>,
                  mut right: NewMatrices<T>,
                  mut info: Info| {
                geev.run(&a, [&mut left, &mut right], &mut info, |index, value| values[index] = T::narrow(value));
                Ok(())
            },
        )
    });
}

/// What the real and the complex `geev` share.
struct Geev {
    sizes: Sizes,
    wanted: [bool; 2],
}

impl Geev {
    fn new(site: &CallSite<'_>, results: &[&str]) -> Result<Self, HandlerError> {
        let wanted = [option(site, "compute_left", "NV")? == 'V', option(site, "compute_right", "NV")? == 'V'];
        Ok(Self { sizes: Sizes::unify(site, &["nn"], results)?, wanted })
    }

    fn run<T: Number, C: Number>(
        &self,
        a: &[T],
        [left, right]: [&mut [C]; 2],
        info: &mut [i32],
        mut set_value: impl FnMut(usize, c64),
    ) {
        let sizes = &self.sizes;
        for i in sizes.problems() {
            let found = spectral::general(sizes.matrix(a, b"nn", i), self.wanted);
            info[i] = found.is_none().into();
            for (row, index) in sizes.span(b"n", i).enumerate() {
                set_value(index, found.as_ref().map_or(FAILED, |found| found.values[(row, 0)]));
            }
            store(&mut left[sizes.span(b"nn", i)], found.as_ref().map(|found| &found.left));
            store(&mut right[sizes.span(b"nn", i)], found.as_ref().map(|found| &found.right));
        }
    }
}

const FAILED: c64 = c64::new(f64::NAN, f64::NAN);

/// Writes a matrix by columns: NaN if its decomposition failed, and 0 if it was not asked for.
fn store<T: Number, D: Number>(target: &mut [T], matrix: Option<&Mat<D>>) {
    let Some(matrix) = matrix else { return target.fill(T::narrow(FAILED)) };
    let mut values = (0..matrix.ncols()).flat_map(|column| matrix.col_as_slice(column));
    target.fill_with(|| values.next().map_or_else(T::default, |value| T::narrow(value.widen())));
}
