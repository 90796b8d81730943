//! The logarithm and the functions made from it.

use super::coefficients::ATANH;
use super::{exponent_bias, polynomial};
use crate::scalar::float::{mantissa_bits, two_to};
use crate::scalar::term::Term;
use crate::scalar::{Primitive, Type};
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

pub fn log(x: Term<'_>) -> Term<'_> {
    let (exponent, mantissa) = decompose(x);
    with_poles(exponent, x).mul_add(LN_2, reduced_log1p(mantissa - 1.0))
}

pub fn log2(x: Term<'_>) -> Term<'_> {
    let (exponent, mantissa) = decompose(x);
    reduced_log1p(mantissa - 1.0).mul_add(LOG2_E, with_poles(exponent, x))
}

pub fn log1p(x: Term<'_>) -> Term<'_> {
    let sum = x + 1.0;
    let (exponent, field) = exponent_of(sum.bits(), sum);
    // Scaling x and 1 apart keeps the bits that their sum dropped. The scale is made 4 times too large, to be normal.
    let scaled_one = (x.constant(4.0).bits() - field).reinterpret();
    let reduced = (x.bits() - field).reinterpret() + scaled_one.mul_add(0.25, -1.0);
    let finite = exponent.mul_add(LN_2, reduced_log1p(reduced));
    with_poles(finite, sum).unless(x.eq(0.0), x)
}

pub fn asinh(x: Term<'_>) -> Term<'_> {
    let size = x.abs();
    let excess = size + size * size / (size.mul_add(size, 1.0).sqrt() + 1.0);
    log1p_or_doubled(excess, size).copy_sign(x)
}

pub fn acosh(x: Term<'_>) -> Term<'_> {
    let above = x - 1.0;
    log1p_or_doubled(above + above.mul_add(above, above + above).sqrt(), x).unless(x.lt(1.0), f64::NAN)
}

pub fn atanh(x: Term<'_>) -> Term<'_> {
    let size = x.abs();
    (log1p((size + size) / (1.0 - size)) * 0.5).copy_sign(x)
}

/// `log1p(excess)`, or `log(2 x)` where that is the same and `excess` may have overflowed.
fn log1p_or_doubled<'a>(excess: Term<'a>, x: Term<'a>) -> Term<'a> {
    let large = x.gt(two_to(60));
    log1p(large.select(x, excess)) + large.select(x.constant(LN_2), 0.0)
}

/// The exponent and the mantissa, from √½ to √2, of a positive finite `x`. For any other they are finite.
pub(super) fn decompose(x: Term<'_>) -> (Term<'_>, Term<'_>) {
    let shift = mantissa_bits(x);
    let normalized = (x * two_to(shift)).bits() - (shift << shift);
    let bits = x.unless(x.lt(two_to(1 - exponent_bias(x))), normalized.reinterpret()).bits();
    let (exponent, field) = exponent_of(bits, x);
    (exponent, (bits - field).reinterpret())
}

/// The power of two nearest to the float with these bits: as a float of `like`'s type, and in an exponent field.
fn exponent_of<'a>(bits: Term<'a>, like: Term<'a>) -> (Term<'a>, Term<'a>) {
    let shift = mantissa_bits(like);
    let offset = bits - like.constant(FRAC_1_SQRT_2).bits();
    let exponent = if like.ty() == Type::F32 {
        offset.signed_shr(shift).convert(Primitive::SignedToFloat, Type::F32)
    } else {
        // AVX2 can neither shift nor convert signed 64-bit integers, so the field becomes a float's low bits.
        let origin = like.constant(two_to(shift) + 2048.0);
        ((offset >> shift) ^ origin.bits()).reinterpret() - origin
    };
    (exponent, offset & (-1 << shift))
}

/// `value`, or the logarithm of `x` where that is not finite.
pub(super) fn with_poles<'a>(value: Term<'a>, x: Term<'a>) -> Term<'a> {
    let all_ones = x.bits().constant(-1).reinterpret();
    x.lt(f64::INFINITY).select(value, x).unless(x.eq(0.0), f64::NEG_INFINITY).unless(x.lt(0.0), all_ones)
}

/// `log1p(x) = 2 atanh(s)` with `s = x / (2 + x)`, arranged so that the rounding of `s` touches only a small term.
fn reduced_log1p(x: Term<'_>) -> Term<'_> {
    let s = x / (x + 2.0);
    s.mul_add((s * s + s * s).mul_add(polynomial(s * s, ATANH), -x), x)
}
