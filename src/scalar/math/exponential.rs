//! The exponential and the functions made from it.

use super::coefficients::{ERF_RATIO, ERF_SMALL, ERFC_SCALED, EXP, EXPM1, SINH, TANH_RATIO};
use super::{ByPrecision, Rounded, estrin, exponent_bias, horner, odd_series, polynomial};
use crate::scalar::Type;
use crate::scalar::float::two_to;
use crate::scalar::term::Term;
use std::f64::consts::{LN_2, LOG2_E};

pub fn exp(x: Term<'_>) -> Term<'_> {
    let (first, second) = exp_factors(x);
    first * second
}

/// Two finite factors of `exp(x)`, each near its square root. They reach well past where their product overflows.
pub fn exp_factors(x: Term<'_>) -> (Term<'_>, Term<'_>) {
    factors_in_range(x.at_least(-exp_limit(x)).at_most(exp_limit(x)))
}

/// The largest magnitude whose factors are normal.
fn exp_limit(x: Term<'_>) -> f64 {
    x.by_precision(172.0, 1414.0)
}

/// With an even power of two, one scale applied twice covers overflow and the subnormals.
fn factors_in_range(x: Term<'_>) -> (Term<'_>, Term<'_>) {
    let half_exponent = Rounded::exponent(x, LOG2_E / 2.0);
    let scale = half_exponent.as_exponent();
    (reduced_expm1(subtract_ln2(x, half_exponent.value, 2.0), EXP).mul_add(scale, scale), scale)
}

/// `x - count * multiple * ln 2`, with twice the precision in the constant.
fn subtract_ln2<'a>(x: Term<'a>, count: Term<'a>, multiple: f64) -> Term<'a> {
    let parts = x.by_precision([f64::from(LN_2 as f32), -1.904654299957768e-9], [LN_2, 2.3190468138462996e-17]);
    parts.iter().fold(x, |rest, part| count.mul_add(-multiple * part, rest))
}

fn reduced_expm1(x: Term<'_>, tail: ByPrecision) -> Term<'_> {
    (x * x).mul_add(polynomial(x, tail), x)
}

/// Exact at the integers.
pub fn exp2(x: Term<'_>) -> Term<'_> {
    let x = x.at_least(-exp_limit(x)).at_most(exp_limit(x));
    let exponent = Rounded::product(x, 1.0, 2 * exponent_bias(x));
    let half = Rounded { biased: exponent.biased >> 1, ..exponent };
    let rest = Rounded { biased: exponent.biased - half.biased, ..exponent };
    let scale = half.as_exponent();
    reduced_expm1((x - exponent.value) * LN_2, EXPM1).mul_add(scale, scale) * rest.as_exponent()
}

pub fn expm1(x: Term<'_>) -> Term<'_> {
    let half = half_expm1(x.at_least(-40.0).at_most(x.by_precision(89.0, 710.0)));
    (half + half).unless(x.abs().lt(two_to(-60)), x)
}

/// Halved, so that the scale is finite whenever the result is.
fn half_expm1(x: Term<'_>) -> Term<'_> {
    let exponent = Rounded::product(x, LOG2_E, exponent_bias(x) - 1);
    let scale = exponent.as_exponent();
    reduced_expm1(subtract_ln2(x, exponent.value, 1.0), EXPM1).mul_add(scale, scale - 0.5)
}

/// `exp(-|x|)` cannot overflow, so the far negative tail keeps its precision.
pub fn logistic(x: Term<'_>) -> Term<'_> {
    let (first, second) = factors_in_range((-x.abs()).at_least(-exp_limit(x)));
    x.lt(0.0).select(first * second, 1.0) / first.mul_add(second, 1.0)
}

/// `exp(|x|) / 2`, which is finite for a little longer than `exp`.
fn half_exp(x: Term<'_>) -> Term<'_> {
    let (first, second) = factors_in_range(x.abs().at_most(exp_limit(x)));
    first * (second * 0.5)
}

pub fn cosh(x: Term<'_>) -> Term<'_> {
    half_exp(x) + 0.25 / half_exp(x)
}

pub fn sinh(x: Term<'_>) -> Term<'_> {
    let large = (half_exp(x) - 0.25 / half_exp(x)).copy_sign(x);
    large.unless(x.abs().lt(1.0), odd_series(x, x * x, SINH))
}

pub fn tanh(x: Term<'_>) -> Term<'_> {
    if x.ty() == Type::F32 {
        return saturating_ratio(x, 8.2005, TANH_RATIO);
    }
    let half = half_expm1(x.abs().at_most(20.0) * 2.0);
    (half / (half + 1.0)).copy_sign(x)
}

pub fn erf(x: Term<'_>) -> Term<'_> {
    if x.ty() == Type::F32 {
        return saturating_ratio(x, 3.6643403, ERF_RATIO);
    }
    let size = x.abs().at_most(6.0);
    let (first, second) = factors_in_range(-(size * size));
    let large = (-(first * second)).mul_add(estrin(1.0 / (size + 2.0) - 0.25, ERFC_SCALED), 1.0);
    large.copy_sign(x).unless(size.lt(1.0), x * estrin(x * x, ERF_SMALL))
}

/// An odd rational function that is exactly 1 at `limit`, and at most 1 for every f32 below it.
fn saturating_ratio<'a>(x: Term<'a>, limit: f64, [dividend, divisor]: [&[f64]; 2]) -> Term<'a> {
    let x = x.at_least(-limit).at_most(limit);
    x * horner(x * x, dividend) / horner(x * x, divisor)
}
