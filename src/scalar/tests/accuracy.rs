//! The error of each elementary function, against the C library's double precision.

use super::{fold, nearest};
use crate::ir::ElementType::{self, C64, C128, F32, F64};
use crate::ir::Number;
use crate::ir::op::{BinaryOp, UnaryOp};

const SAMPLES: usize = 200;
const SPECIAL: [f64; 12] = [0.0, 5e-324, 1e-44, 1e-20, 0.5, 1.0, 2.0, 3.0, 1e30, 1e300, f64::INFINITY, f64::NAN];

/// Passed in two registers, as C's `double complex` is.
#[repr(C)]
struct Complex(f64, f64);

macro_rules! oracles {
    ($list:ident: $ty:ty { $($op:ident $function:ident $limit:literal,)* }) => {
        unsafe extern "C" { $(safe fn $function(x: $ty) -> $ty;)* }
        /// Each op, its oracle and the largest error in ULP. For f64, the oracle's own error is part of that.
        const $list: &[(UnaryOp, extern "C" fn($ty) -> $ty, f64)] = &[$((UnaryOp::$op, $function, $limit),)*];
    };
}

oracles!(REAL: f64 {
    Exp exp 2.0, Exp2 exp2 2.0, Expm1 expm1 2.0, Log log 2.0, Log2 log2 2.0, Log1p log1p 2.0, Erf erf 6.0, Cbrt cbrt 3.0,
    Sin sin 2.0, Cos cos 2.0, Tan tan 4.0, Asin asin 3.0, Acos acos 2.0,
    Sinh sinh 3.0, Cosh cosh 2.0, Tanh tanh 6.0, Asinh asinh 3.0, Acosh acosh 3.0, Atanh atanh 3.0,
    RoundAwayFromZero round 0.0,
});

oracles!(COMPLEX: Complex {
    Exp cexp 4.0, Log clog 4.0, Sqrt csqrt 3.0, Sin csin 6.0, Cos ccos 6.0, Tan ctan 10.0, Sinh csinh 6.0, Cosh ccosh 6.0,
    Tanh ctanh 10.0, Asin casin 6.0, Acos cacos 6.0, Asinh casinh 6.0, Acosh cacosh 6.0, Atanh catanh 6.0,
});

/// A seeded stream of values of every size: near 0, near 1, moderate, and across the whole range.
fn samples(element: ElementType, mut state: u64) -> impl Iterator<Item = f64> {
    let mut uniform = move || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state as i64) as f64 / i64::MAX as f64
    };
    let range = if element == F32 { 150.0 } else { 1074.0 };
    (0..SAMPLES).map(move |_| {
        let size = match (uniform().abs() * 5.0) as u32 {
            0 => uniform(),
            1 => 1.0 + uniform().powi(9),
            2 => uniform() * range * 0.7,
            3 => (uniform() * 8.0).exp2(),
            _ => (uniform() * range).exp2(),
        };
        nearest(element, Number::Float(size.copysign(uniform()))).to_f64()
    })
}

fn special(element: ElementType) -> impl Iterator<Item = f64> {
    SPECIAL.into_iter().flat_map(|x| [x, -x]).map(move |x| nearest(element, Number::Float(x)).to_f64())
}

fn pairs(element: ElementType) -> impl Iterator<Item = (f64, f64)> {
    let special = special(element).flat_map(move |x| special(element).map(move |y| (x, y)));
    special.chain(samples(element, 1).zip(samples(element, 2)))
}

/// The distance in units of the last place. NaN and the infinities must match.
fn ulps(element: ElementType, found: f64, expected: f64) -> f64 {
    let format = element.float_format().unwrap();
    let bits = format.encode(expected.abs());
    if !found.is_finite() || !format.decode(bits).is_finite() {
        let matches = (found.is_nan() && expected.is_nan()) || format.encode(found) == format.encode(expected);
        return if matches { 0.0 } else { f64::INFINITY };
    }
    (found - expected).abs() / (format.decode(bits + 1) - format.decode(bits))
}

fn assert_close(element: ElementType, found: Number, expected: f64, limit: f64, case: impl std::fmt::Debug) {
    let found = found.to_f64();
    let has_sign = expected.is_nan() || found.is_sign_negative() == expected.is_sign_negative();
    assert!(has_sign && ulps(element, found, expected) <= limit, "{case:?} in {element}: {found:e}, not {expected:e}");
}

#[test]
fn real_functions() {
    for element in [F32, F64] {
        for x in special(element).chain(samples(element, 1)) {
            let logistic = x.min(0.0).exp() / (1.0 + (-x.abs()).exp());
            let composed = [(UnaryOp::Logistic, logistic, 4.0), (UnaryOp::Rsqrt, 1.0 / x.sqrt(), 2.0)];
            for (op, expected, limit) in REAL.iter().map(|&(op, oracle, limit)| (op, oracle(x), limit)).chain(composed)
            {
                assert_close(element, fold(op, element, &[Number::Float(x)], element), expected, limit, (op, x));
            }
        }
    }
}

#[test]
fn real_functions_of_two_arguments() {
    use BinaryOp::*;
    for element in [F32, F64] {
        let cheap_exponents = samples(element, 3).zip([-2.0, -1.5, -0.5, 1.5, 4.0, 7.0, -33.0].into_iter().cycle());
        for (x, y) in pairs(element).chain(cheap_exponents) {
            for (op, expected, limit) in [(Power, x.powf(y), 3.0), (Atan2, x.atan2(y), 3.0), (Remainder, x % y, 0.0)] {
                assert_close(
                    element,
                    fold(op, element, &[x, y].map(Number::Float), element),
                    expected,
                    limit,
                    (op, x, y),
                );
            }
        }
    }
}

#[test]
fn complex_functions() {
    for element in [C64, C128] {
        for (x, y) in pairs(element.real()).filter(|(x, y)| !x.is_nan() && !y.is_nan()).step_by(5) {
            for &(op, oracle, limit) in COMPLEX {
                let Complex(re, im) = oracle(Complex(x, y));
                let Number::Complex(found_re, found_im) = fold(op, element, &[Number::Complex(x, y)], element) else {
                    panic!("{op:?} is not complex");
                };
                let error = ulps(element.real(), found_re, re).max(ulps(element.real(), found_im, im));
                // Beside a NaN, C leaves signs open.
                let is_open = re.is_nan() || im.is_nan();
                assert!(
                    is_open || error <= limit,
                    "{op:?}({x:e}, {y:e}) in {element}: {found_re:e}, {found_im:e}, not {re:e}, {im:e}"
                );
            }
        }
    }
}

#[test]
fn complex_division_has_limits() {
    let infinity = f64::INFINITY;
    let cases = [
        [(1e300, 1e300), (1e300, -1e300), (0.0, 1.0)],
        [(-5.0, 10.0), (1.0, 2.0), (3.0, 4.0)],
        [(1.0, -1.0), (0.0, 0.0), (infinity, -infinity)],
        [(1.0, 2.0), (infinity, infinity), (0.0, 0.0)],
    ];
    for [a, b, expected] in cases.map(|case| case.map(|(re, im)| Number::Complex(re, im))) {
        pretty_assertions::assert_eq!(fold(BinaryOp::Divide, C128, &[a, b], C128), expected);
    }
}
