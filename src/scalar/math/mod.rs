//! The real elementary functions, inline and without branches, for `F32` and `F64`.
//!
//! Each reduces its argument, evaluates a minimax fit and rebuilds the result. docs/numerics.md has their errors.

mod coefficients;
mod exponential;
mod logarithm;
mod power;
mod trigonometry;

pub(super) use exponential::{cosh, erf, exp, exp_factors, exp2, expm1, logistic, sinh, tanh};
pub(super) use logarithm::{acosh, asinh, atanh, log, log1p, log2};
pub(super) use power::{cbrt, hypot, hypot_scaled, power};
pub(super) use trigonometry::{acos, asin, atan2, sin_cos, tan};

use super::float::{mantissa_bits, two_to};
use super::term::Term;
use coefficients::ByPrecision;

/// The polynomial of `x`'s precision.
fn polynomial(x: Term<'_>, [single, double]: ByPrecision) -> Term<'_> {
    estrin(x, x.by_precision(single, double))
}

/// The fewest operations, in one chain.
fn horner<'a>(x: Term<'a>, coefficients: &[f64]) -> Term<'a> {
    chain(x, coefficients.iter().map(|&coefficient| x.constant(coefficient)))
}

/// One more operation than [`horner`], for a chain half as long.
fn estrin<'a>(x: Term<'a>, coefficients: &[f64]) -> Term<'a> {
    match coefficients.len() {
        ..4 => horner(x, coefficients),
        _ => chain(x * x, coefficients.chunks(2).map(|pair| horner(x, pair))),
    }
}

fn chain<'a>(x: Term<'a>, coefficients: impl DoubleEndedIterator<Item = Term<'a>>) -> Term<'a> {
    coefficients.rev().reduce(|sum, coefficient| sum.mul_add(x, coefficient)).unwrap_or(x)
}

/// `x + x³ tail(x²)`, where `square` is `x²`.
fn odd_series<'a>(x: Term<'a>, square: Term<'a>, tail: ByPrecision) -> Term<'a> {
    (x * square).mul_add(polynomial(square, tail), x)
}

fn exponent_bias(x: Term<'_>) -> i64 {
    x.by_precision(127, 1023)
}

/// A float rounded to an integer by adding a number whose last place is 1.
#[derive(Clone, Copy)]
struct Rounded<'a> {
    value: Term<'a>,
    /// An integer whose low bits are `value` plus a bias.
    biased: Term<'a>,
}

impl<'a> Rounded<'a> {
    /// The integer nearest to `x * factor`.
    fn product(x: Term<'a>, factor: f64, bias: i64) -> Self {
        let offset = 1.5 * two_to(mantissa_bits(x)) + bias as f64;
        let sum = if factor == 1.0 { x + offset } else { x.mul_add(factor, offset) };
        Self { value: sum - offset, biased: sum.bits() }
    }

    /// The same, ready for [`Self::as_exponent`].
    fn exponent(x: Term<'a>, factor: f64) -> Self {
        Self::product(x, factor, exponent_bias(x))
    }

    /// The power of two whose exponent field is `biased`.
    fn as_exponent(self) -> Term<'a> {
        (self.biased << mantissa_bits(self.value)).reinterpret()
    }
}
