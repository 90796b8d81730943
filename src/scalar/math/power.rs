//! Powers and roots.

use super::coefficients::{CBRT, POWER_EXP2, POWER_LOG2};
use super::logarithm::{decompose, with_poles};
use super::{Rounded, estrin, polynomial};
use crate::scalar::float::two_to;
use crate::scalar::integer::repeated_product;
use crate::scalar::term::Term;
use crate::scalar::{Type, library};

/// C's `pow`.
pub fn power<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    match y.as_float().and_then(|exponent| constant_power(x, exponent)) {
        Some(power) => power,
        None if x.ty() == Type::F32 => single_power(x, y),
        None => x.unless_call(y.ne(1.0), &library::POWER_F64, x, y),
    }
}

/// The exponents that a few products or a root serve as accurately.
fn constant_power(x: Term<'_>, exponent: f64) -> Option<Term<'_>> {
    // Unlike a square root, the power takes -0 and -inf as positive.
    let root = || (x + 0.0).unless(x.eq(f64::NEG_INFINITY), f64::INFINITY).sqrt();
    Some(match exponent {
        0.0 => x.constant(1.0),
        1.0 | 2.0 | 3.0 | 4.0 => repeated_product(x, exponent as u64),
        -1.0 | -2.0 => repeated_product(1.0 / x, -exponent as u64),
        0.5 => root(),
        -0.5 => 1.0 / root(),
        1.5 => x.abs() * root(),
        -1.5 => 1.0 / root() / x.abs(),
        _ if x.ty() == Type::F32 && exponent.fract() == 0.0 && exponent.abs() <= 64.0 => {
            let product = repeated_product(x.resize(Type::F64), exponent.abs() as u64);
            if exponent < 0.0 { 1.0 / product } else { product }.resize(Type::F32)
        }
        _ => return None,
    })
}

/// `exp2(y log2 |x|)` in f64, to just the precision that f32 needs.
fn single_power<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let (exponent, mantissa) = decompose(x.abs());
    // A finite y makes the product 0, not NaN, where |x| is 1.
    let finite_y = y.at_least(f64::from(f32::MIN)).at_most(f64::from(f32::MAX));
    let [exponent, mantissa, factor] = [with_poles(exponent, x.abs()), mantissa, finite_y].map(|v| v.resize(Type::F64));
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let product = (factor * s.mul_add(estrin(s * s, POWER_LOG2), exponent)).at_least(-256.0).at_most(256.0);
    let whole = Rounded::exponent(product, 1.0);
    let (fraction, scale) = (product - whole.value, whole.as_exponent());
    let size = (fraction * scale).mul_add(estrin(fraction, POWER_EXP2), scale).resize(Type::F32);

    let is_whole = |value: Term<'a>| value.truncate().eq(value);
    let is_odd = is_whole(y) & !is_whole(y * 0.5);
    size.unless(is_odd, size.copy_sign(x))
        .unless(x.lt(0.0) & x.gt(f64::NEG_INFINITY) & !is_whole(y), f64::NAN)
        .unless(y.eq(0.0) | x.eq(1.0), 1.0)
}

pub fn cbrt(x: Term<'_>) -> Term<'_> {
    let (exponent, mantissa) = decompose(x.abs());
    let third = Rounded::exponent(exponent, 1.0 / 3.0);
    let reduced = mantissa * Rounded::exponent(third.value.mul_add(-3.0, exponent), 1.0).as_exponent();
    // Halley's step triples the correct bits.
    let root = (0..x.by_precision(1, 2)).fold(polynomial(reduced, CBRT), |root, _| {
        let excess = (root * root).mul_add(root, -reduced);
        (-root).mul_add(excess / reduced.mul_add(3.0, excess + excess), root)
    });
    (x.is_finite() & x.ne(0.0)).select((root * third.as_exponent()).copy_sign(x), x)
}

/// `sqrt(x² + y²)`, with no overflow or underflow on the way.
pub fn hypot<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let (scaled, scale) = hypot_scaled(x, y);
    scaled / scale
}

/// [`hypot`] times an even power of two that keeps it normal, and that power.
pub fn hypot_scaled<'a>(x: Term<'a>, y: Term<'a>) -> (Term<'a>, Term<'a>) {
    let (safe, shift) = x.by_precision((45, 90), (450, 600));
    let size = x.abs() + y.abs();
    let scale =
        x.constant(1.0).unless(size.gt(two_to(safe)), two_to(-shift)).unless(size.lt(two_to(-safe)), two_to(shift));
    let length = (x * scale).mul_add(x * scale, (y * scale) * (y * scale)).sqrt();
    (length.unless(x.is_infinite() | y.is_infinite(), f64::INFINITY), scale)
}
