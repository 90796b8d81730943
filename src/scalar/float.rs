//! Arithmetic on `F32` and `F64`.

use super::term::Term;
use super::{library, math};
use crate::ir::op::{BinaryOp, UnaryOp};

pub(super) fn unary(op: UnaryOp, x: Term<'_>) -> Option<Term<'_>> {
    use UnaryOp::*;
    Some(match op {
        Abs => x.abs(),
        Negate => -x,
        Real => x,
        Imag => x.constant(0.0),
        Sign => x.unless(x.abs().gt(0.0), x.constant(1.0).copy_sign(x)),
        IsFinite => x.is_finite(),
        Floor => x.floor(),
        Ceil => x.ceil(),
        RoundToEven => x.round_to_even(),
        RoundAwayFromZero => {
            let below_half = x.by_precision(0.5f32.next_down().into(), 0.5f64.next_down());
            (x + x.constant(below_half).copy_sign(x)).truncate()
        }
        Sqrt => x.sqrt(),
        Rsqrt => 1.0 / x.sqrt(),
        Cbrt => math::cbrt(x),
        Exp => math::exp(x),
        Exp2 => math::exp2(x),
        Expm1 => math::expm1(x),
        Logistic => math::logistic(x),
        Erf => math::erf(x),
        Log => math::log(x),
        Log2 => math::log2(x),
        Log1p => math::log1p(x),
        Sin => math::sin_cos(x).0,
        Cos => math::sin_cos(x).1,
        Tan => math::tan(x),
        Asin => math::asin(x),
        Acos => math::acos(x),
        Sinh => math::sinh(x),
        Cosh => math::cosh(x),
        Tanh => math::tanh(x),
        Asinh => math::asinh(x),
        Acosh => math::acosh(x),
        Atanh => math::atanh(x),
        CountLeadingZeros | Not | PopulationCount => return None,
    })
}

pub(super) fn binary<'a>(op: BinaryOp, a: Term<'a>, b: Term<'a>) -> Option<Term<'a>> {
    use BinaryOp::*;
    Some(match op {
        Add => a + b,
        Subtract => a - b,
        Multiply => a * b,
        Divide => divide(a, b),
        Remainder => remainder(a, b),
        Maximum => maximum(a, b),
        Minimum => minimum(a, b),
        Power => math::power(a, b),
        Atan2 => math::atan2(a, b),
        _ => return None,
    })
}

/// The bits of the fraction of `x`'s type.
pub(super) fn mantissa_bits(x: Term<'_>) -> i64 {
    x.by_precision(23, 52)
}

/// 2 to a power in the range of normal f64s.
pub(super) const fn two_to(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Division by a power of two is multiplication by its exact reciprocal.
fn divide<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    match b.as_float() {
        Some(divisor) if divisor.to_bits() << 12 == 0 && (divisor as f32).is_normal() => a * divisor.recip(),
        _ => a / b,
    }
}

/// C's `fmod`, which is exact.
fn remainder<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let (dividend, divisor) = (a.abs(), b.abs());
    let ratio = dividend / divisor;
    let rest = (-ratio.truncate()).mul_add(divisor, dividend);
    // The ratio may have been rounded up to the next integer.
    let rest = rest.unless(rest.lt(0.0), rest + divisor).copy_sign(a);
    let inexact = ratio.ge(two_to(mantissa_bits(a))) | divisor.eq(f64::INFINITY);
    rest.unless_call(inexact, a.by_precision(&library::REMAINDER_F32, &library::REMAINDER_F64), a, b)
}

/// NaN if either is, and +0 over -0. The path from `a` is the shorter one, which suits an accumulator.
pub(super) fn maximum<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let (a, b) = if a.as_constant().is_some() { (b, a) } else { (a, b) };
    match b.as_float() {
        Some(limit) if limit.is_nan() => b,
        Some(f64::NEG_INFINITY) => a,
        Some(limit) if limit.to_bits() == 0 => a.unless(a.le(b), b),
        Some(_) => a.at_least(b),
        // The addend is b's NaN, or else a zero with b's sign, which changes only a sum of -0 and +0.
        None => a.at_least(b) + b.at_least(-0.0).at_most(0.0),
    }
}

/// NaN if either is, and -0 under +0.
pub(super) fn minimum<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let (a, b) = if a.as_constant().is_some() { (b, a) } else { (a, b) };
    match b.as_float() {
        Some(f64::INFINITY) => a,
        Some(limit) if !limit.is_nan() && limit.to_bits() != (-0.0f64).to_bits() => a.at_most(b),
        // The two differ only for zeros and NaNs, and the union of their bits is then -0 or a NaN.
        _ => (a.at_most(b).bits() | b.at_most(a).bits()).reinterpret(),
    }
}

/// Maps the bits of a float to a signed integer that orders -NaN < -inf < -0 < +0 < +inf < +NaN.
pub(super) fn total_order(bits: Term<'_>) -> Term<'_> {
    bits ^ (bits.signed_shr(i64::from(bits.ty().bits()) - 1) >> 1)
}
