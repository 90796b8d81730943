//! The built-in linear algebra calls: each result must rebuild its input.

use faer::{Mat, c64};
use hlo_bridge::ffi::{Attribute, BindError, Call, MatrixStack, Order, Registry, Run};
use hlo_bridge::ir::ElementType::{self, C64, C128, F32, F64, S32};
use hlo_bridge::ir::{ArrayShape, Number, Shape};
use hlo_bridge::runtime::Array;
use pretty_assertions::assert_eq;

type Matrix = Mat<c64>;
/// An element type, with the dimensions of a matrix, a vector or a scalar.
type Kind<'a> = (ElementType, &'a [usize]);

const TYPES: [(char, ElementType); 4] = [('s', F32), ('d', F64), ('c', C64), ('z', C128)];
/// Empty, tall and wide, and past the sizes where blocked code takes over.
const SIZES: [(usize, usize); 7] = [(0, 0), (0, 2), (1, 1), (5, 3), (3, 11), (75, 35), (19, 37)];

fn shape((element, dims): Kind) -> ArrayShape {
    let mut shape = ArrayShape::new(element, dims.iter().map(|&size| size as i64));
    shape.layout = Some(MatrixStack::layout(dims.len()));
    shape
}

fn bind(target: &str, options: &[(&str, Attribute)], operands: &[Kind], results: &[Kind]) -> Result<Call, BindError> {
    let [operands, results] =
        [operands, results].map(|kinds| kinds.iter().map(|&kind| Shape::from(shape(kind))).collect::<Vec<_>>());
    let attributes = options.iter().map(|(name, value)| ((*name).into(), value.clone())).collect();
    Registry::default().bind(target.as_bytes(), attributes, &operands, &results)
}

/// Runs one call. Vectors travel as columns.
fn call<const N: usize>(
    target: &str,
    options: &[(&str, Attribute)],
    operands: &[(Kind, &Matrix)],
    results: [Kind; N],
) -> [Matrix; N] {
    let call = bind(target, options, &operands.iter().map(|operand| operand.0).collect::<Vec<_>>(), &results).unwrap();
    let load = |&(kind, matrix): &(Kind, &Matrix)| {
        let (mut array, mut bytes) = (Array::zeros(shape(kind)).unwrap(), Vec::new());
        matrix
            .col_iter()
            .flat_map(|column| column.iter())
            .for_each(|z| kind.0.write(Number::Complex(z.re, z.im), &mut bytes));
        array.bytes_mut().copy_from_slice(&bytes);
        array
    };
    let inputs: Vec<Array> = operands.iter().map(load).collect();
    let mut outputs = results.map(|kind| Array::zeros(shape(kind)).unwrap());
    let sources: Vec<_> = inputs.iter().map(|array| array.bytes().as_ptr()).collect();
    // SAFETY: each array is apart from the others, and has the shape that was bound.
    unsafe { call.invoke(&sources, &outputs.each_mut().map(|array| array.bytes_mut().as_mut_ptr()), Run::new(1)) }
        .unwrap();
    std::array::from_fn(|index| {
        let (element, dims) = results[index];
        let [rows, columns] = [0, 1].map(|dimension| dims.get(dimension).copied().unwrap_or(1));
        Mat::from_fn(rows, columns, |i, j| {
            match element.read(&outputs[index].bytes()[(j * rows + i) * element.bytes()..]) {
                Number::Complex(re, im) => c64::new(re, im),
                real => real.to_f64().into(),
            }
        })
    })
}

fn letter(name: &str, letter: char) -> (&str, Attribute) {
    (name, Attribute::from(letter as u8))
}

fn random(element: ElementType, rows: usize, columns: usize) -> Matrix {
    let mut random = fastrand::Rng::with_seed((rows * 100 + columns) as u64);
    let mut part = |is_used: bool| if is_used { f64::from(random.i8(..)) / 128.0 } else { 0.0 };
    Mat::from_fn(rows, columns, |_, _| c64::new(part(true), part(element.is_complex())))
}

fn real<const R: usize, const C: usize>(rows: [[f64; C]; R]) -> Matrix {
    Mat::from_fn(R, C, |i, j| rows[i][j].into())
}

/// The top left corner of `a`, with zeros where `keep` does not hold.
fn part(a: &Matrix, rows: usize, columns: usize, keep: impl Fn(usize, usize) -> bool) -> Matrix {
    Mat::from_fn(rows, columns, |i, j| if keep(i, j) { a[(i, j)] } else { c64::ZERO })
}

fn diagonal(values: &Matrix, rows: usize, columns: usize) -> Matrix {
    Mat::from_fn(rows, columns, |i, j| if i == j { values[(i, 0)] } else { c64::ZERO })
}

fn adjoint(a: &Matrix) -> Matrix {
    a.adjoint().to_owned()
}

#[track_caller]
fn assert_near(element: ElementType, found: Matrix, expected: &Matrix) {
    let tolerance = if element.real() == F32 { 1e-5 } else { 1e-13 };
    let error = (&found - expected).norm_l2();
    assert!(error <= tolerance * expected.norm_l2().max(1.0), "{element} {:?} is off by {error:e}", found.shape());
}

fn for_each_case(check: impl Fn(&dyn Fn(&str) -> String, ElementType, usize, usize)) {
    for ((prefix, element), (m, n)) in TYPES.into_iter().flat_map(|ty| SIZES.map(|size| (ty, size))) {
        // Where the names differ, `routine` has the real one and then the complex one.
        let name = |routine: &str| {
            routine.split(' ').cycle().nth(element.is_complex().into()).map(|name| format!("lapack_{prefix}{name}_ffi"))
        };
        check(&|routine| name(routine).unwrap(), element, m, n);
    }
}

#[test]
fn cholesky_reads_and_writes_one_triangle() {
    for_each_case(|name, t, n, _| {
        let a = random(t, n, n) * adjoint(&random(t, n, n)) + Matrix::identity(n, n);
        for uplo in ['L', 'U'] {
            let triangle = part(&a, n, n, |i, j| i == j || (i > j) == (uplo == 'L'));
            let [f, info] =
                call(&name("potrf"), &[letter("uplo", uplo)], &[((t, &[n, n]), &triangle)], [(t, &[n, n]), (S32, &[])]);
            assert_eq!(info, real([[0.0]]));
            assert_near(t, if uplo == 'L' { &f * adjoint(&f) } else { adjoint(&f) * &f }, &a);
        }
    });
}

#[test]
fn lu_rebuilds_the_swapped_rows() {
    for_each_case(|name, t, m, n| {
        let (mut a, k) = (random(t, m, n), m.min(n));
        let [lu, pivots, _] = call(&name("getrf"), &[], &[((t, &[m, n]), &a)], [(t, &[m, n]), (S32, &[k]), (S32, &[])]);
        (0..k).for_each(|i| faer::perm::swap_rows_idx(a.as_mut(), i, pivots[(i, 0)].re as usize - 1));
        assert_near(t, (part(&lu, m, k, |i, j| i > j) + Matrix::identity(m, k)) * part(&lu, k, n, |i, j| i <= j), &a);
    });
}

#[test]
fn failures_are_reported_by_position() {
    let (square, info): (Kind, Kind) = ((F64, &[3, 3]), (S32, &[]));
    let singular = real([[1.0, 2.0, 0.0], [2.0, 4.0, 0.0], [0.0, 0.0, 3.0]]);
    let [lu, _, status] = call("lapack_dgetrf_ffi", &[], &[(square, &singular)], [square, (S32, &[3]), info]);
    assert_eq!((lu, status), (real([[2.0, 4.0, 0.0], [0.5, 0.0, 0.0], [0.0, 0.0, 3.0]]), real([[2.0]])));
    assert_eq!(
        call("lapack_dpotrf_ffi", &[letter("uplo", 'L')], &[(square, &singular)], [square, info])[1],
        real([[2.0]])
    );
    let results = [square, (F64, &[3]), square, square, info];
    let [_, values, .., status] =
        call("lapack_dgesdd_ffi", &[letter("mode", 'A')], &[(square, &real([[f64::NAN; 3]; 3]))], results);
    assert!(values[(0, 0)].is_nan() && status == real([[1.0]]));
}

#[test]
fn triangular_solves_take_every_option() {
    for_each_case(|name, t, k, n| {
        let a = random(t, k, k) / k as f64 + Matrix::identity(k, k) * 2.0;
        for choice in (0..24).step_by(if k > 5 { 7 } else { 1 }) {
            let (side, uplo, diag) = (['L', 'R'][choice % 2], ['L', 'U'][choice / 2 % 2], ['N', 'U'][choice / 4 % 2]);
            let trans = ['N', 'T', 'C'][choice / 8];
            let options = [letter("side", side), letter("uplo", uplo), letter("diag", diag), letter("trans_x", trans)];
            let dims = if side == 'L' { [k, n] } else { [n, k] };
            let b = random(t, dims[0], dims[1]);
            let [x] = call(&name("trsm"), &options, &[((t, &[k, k]), &a), ((t, &dims), &b)], [(t, &dims)]);
            let mut used = part(&a, k, k, |i, j| i == j || (i > j) == (uplo == 'L'));
            (0..k).filter(|_| diag == 'U').for_each(|i| used[(i, i)] = c64::ONE);
            let used = &[used.clone(), used.transpose().to_owned(), adjoint(&used)][choice / 8];
            assert_near(t, if side == 'L' { used * x } else { x * used }, &b);
        }
    });
}

#[test]
fn tridiagonal_solves_swap_rows() {
    for_each_case(|name, t, n, k| {
        let (a, b) = (part(&random(t, n, n), n, n, |i, j| i.abs_diff(j) < 2), random(t, n, k));
        let [below, middle, above] =
            [n.max(1) - 1, 0, 1].map(|shift| Mat::from_fn(n, 1, |i, _| a[(i, (i + shift) % n)]));
        let (band, sides): (Kind, Kind) = ((t, &[n]), (t, &[n, k]));
        let operands = [(band, &below), (band, &middle), (band, &above), (sides, &(&a * &b))];
        let [.., x, _] = call(&name("gtsv"), &[], &operands, [band, band, band, sides, (S32, &[])]);
        assert_near(t, &a * x, &(&a * &b));
    });
}

#[test]
fn reflectors_expand_and_multiply() {
    for_each_case(|name, t, m, n| {
        let (a, k) = (random(t, m, n), m.min(n));
        let [qr, tau] = call(&name("geqrf"), &[], &[((t, &[m, n]), &a)], [(t, &[m, n]), (t, &[k])]);
        let operands = [((t, &[m, m][..]), &part(&qr, m, m, |_, j| j < k)), ((t, &[k]), &tau)];
        let [q] = call(&name("orgqr ungqr"), &[], &operands, [(t, &[m, m])]);
        assert_near(t, &q * part(&qr, m, n, |i, j| i <= j), &a);
        assert_near(t, &q * adjoint(&q), &Mat::identity(m, m));
        for (left, transpose) in [(true, true), (true, false), (false, true), (false, false)] {
            let (c, dims) = if left { (random(t, m, 9), [m, 9]) } else { (random(t, 2, m), [2, m]) };
            let operands = [((t, &[m, n][..]), &qr), ((t, &[k]), &tau), ((t, &dims), &c)];
            let [product] = call(
                &name("ormqr unmqr"),
                &[("left", left.into()), ("transpose", transpose.into())],
                &operands,
                [(t, &dims)],
            );
            let q = if transpose { adjoint(&q) } else { q.clone() };
            assert_near(t, product, &if left { q * c } else { c * q });
        }
    });
    let [qr, tau] =
        call("lapack_dgeqrf_ffi", &[], &[((F64, &[2, 1]), &real([[3.0], [4.0]]))], [(F64, &[2, 1]), (F64, &[1])]);
    assert_eq!((qr, tau), (real([[-5.0], [0.5]]), real([[1.6]])));
}

#[test]
fn a_subnormal_column_has_the_same_reflector() {
    let scale = |size: f64| {
        let column = real([[size], [size]]);
        call("lapack_sgeqrf_ffi", &[], &[((F32, &[2, 1]), &column)], [(F32, &[2, 1]), (F32, &[1])])[1].clone()
    };
    assert_near(F32, scale(3e-45), &scale(1.0));
}

#[test]
fn hermitian_eigenvalues_rise() {
    for_each_case(|name, t, n, _| {
        let a = random(t, n, n) + adjoint(&random(t, n, n));
        let operand = ((t, &[n, n][..]), &part(&a, n, n, |i, j| i <= j));
        let results = [(t, &[n, n][..]), (t.real(), &[n]), (S32, &[])];
        let [v, w, _] = call(&name("syevd heevd"), &[letter("uplo", 'U'), letter("mode", 'V')], &[operand], results);
        assert!(w.col(0).iter().map(|value| value.re).is_sorted());
        assert_near(t, &v * diagonal(&w, n, n) * adjoint(&v), &a);
    });
}

#[test]
fn singular_values_fall() {
    for_each_case(|name, t, m, n| {
        let (a, k) = (random(t, m, n), m.min(n));
        for (mode, p, q) in [('A', m, n), ('S', k, k)] {
            let results = [(t, &[m, n][..]), (t.real(), &[k]), (t, &[m, p]), (t, &[q, n]), (S32, &[])];
            let [_, s, u, vh, _] = call(&name("gesdd"), &[letter("mode", mode)], &[((t, &[m, n]), &a)], results);
            assert!(s.col(0).iter().map(|value| -value.re).is_sorted());
            assert_near(t, &vh * adjoint(&vh), &Mat::identity(q, q));
            assert_near(t, u * diagonal(&s, p, q) * vh, &a);
        }
    });
}

#[test]
fn general_eigenvectors_are_unit_vectors_on_both_sides() {
    for_each_case(|name, t, n, _| {
        let a = diagonal(&Mat::from_fn(n, 1, |i, _| f64::from(1 << (i % 4)).into()), n, n) * random(t, n, n);
        let (options, operands) =
            ([letter("compute_left", 'V'), letter("compute_right", 'V')], [((t, &[n, n][..]), &a)]);
        let (values, vectors): (Kind, Kind) = ((t, &[n]), (t.real().complex().unwrap(), &[n, n]));
        let [w, left, right, _] = if t.is_complex() {
            call(&name("geev"), &options, &operands, [values, vectors, vectors, (S32, &[])])
        } else {
            let [re, im, left, right, info] =
                call(&name("geev"), &options, &operands, [values, values, vectors, vectors, (S32, &[])]);
            [re + im * faer::Scale(c64::I), left, right, info]
        };
        assert_near(t, &a * &right, &(&right * diagonal(&w, n, n)));
        assert_near(t, adjoint(&left) * &a, &(diagonal(&w, n, n) * adjoint(&left)));
        assert!(right.col_iter().chain(left.col_iter()).all(|vector| (vector.norm_l2() - 1.0).abs() < 1e-5));
    });
}

#[test]
fn wrong_shapes_and_options_are_refused() {
    let error = |uplo, dims: &[usize]| {
        bind("lapack_spotrf_ffi", &[letter("uplo", uplo)], &[(F32, dims)], &[(F32, dims), (S32, &[])])
            .unwrap_err()
            .to_string()
    };
    assert_eq!(error('L', &[2, 3]), "custom call `lapack_spotrf_ffi`: operand 0 is f32[2,3], expected [2,2]");
    assert_eq!(error('L', &[4, 2, 2]), "custom call `lapack_spotrf_ffi`: result 1 is s32[], expected [4]");
    assert_eq!(
        error('X', &[2, 2]),
        "custom call `lapack_spotrf_ffi`: the attribute `uplo` is 'X', expected a letter of \"LU\""
    );
}
