//! The complex elementary functions, on their principal branches. All but `exp` take `F64` parts.
//!
//! The inverse functions follow Kahan's "Branch Cuts for Complex Elementary Functions".

use super::Complex;
use crate::scalar::float::two_to;
use crate::scalar::math;
use crate::scalar::term::Term;
use std::f64::consts::{FRAC_PI_2, LN_2};

/// `a * b`, where a zero wins over an infinity or a NaN.
fn absorbing_product<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    (a * b).unless((a.eq(0.0) | b.eq(0.0)) & (a * b).is_nan(), 0.0)
}

pub fn polar<'a>(length: Term<'a>, angle: Term<'a>) -> Complex<'a> {
    let (im, re) = math::sin_cos(angle);
    Complex { re, im }.map(|part| absorbing_product(length, part))
}

/// `part * exp(x) * factor`, where a small `part` may bring an overflowing exponential back into range.
fn times_exp<'a>(part: Term<'a>, x: Term<'a>, factor: f64) -> Term<'a> {
    let head: f64 = x.by_precision(64.0, 512.0);
    let is_large = x.gt(head);
    let (first, second) = math::exp_factors(x.unless(is_large, x - head));
    is_large.select(part * (head.exp() * factor) * first * second, part * (first * second * factor))
}

pub fn exp(z: Complex<'_>) -> Complex<'_> {
    let (im, re) = math::sin_cos(z.im);
    let Complex { re, im } = Complex { re, im }.map(|part| times_exp(part, z.re, 1.0));
    Complex { re: re.unless(z.re.eq(f64::INFINITY) & re.is_nan(), z.re), im: im.unless(z.im.eq(0.0), z.im) }
        .unless(z.re.eq(f64::NEG_INFINITY) & re.is_nan(), z.zero())
}

pub fn expm1(z: Complex<'_>) -> Complex<'_> {
    let (half_sine, _) = math::sin_cos(z.im * 0.5);
    let near = math::expm1(z.re).mul_add(math::sin_cos(z.im).1, half_sine * half_sine * -2.0);
    let far = exp(z);
    Complex { re: z.re.abs().lt(1.0).select(near, far.re - 1.0), im: far.im }
}

pub fn sinh(z: Complex<'_>) -> Complex<'_> {
    hyperbolic(z, math::sinh(z.re), math::cosh(z.re))
}

pub fn cosh(z: Complex<'_>) -> Complex<'_> {
    hyperbolic(z, math::cosh(z.re), math::sinh(z.re))
}

fn hyperbolic<'a>(z: Complex<'a>, by_cosine: Term<'a>, by_sine: Term<'a>) -> Complex<'a> {
    let (sine, cosine) = math::sin_cos(z.im);
    let [re, im] = [(by_cosine, cosine), (by_sine, sine)].map(|(size, part)| {
        let huge = times_exp(part * size.constant(1.0).copy_sign(size), z.re.abs(), 0.5);
        absorbing_product(size, part).unless(size.is_infinite(), huge)
    });
    Complex { re, im }
}

pub fn tanh(z: Complex<'_>) -> Complex<'_> {
    let (sine, cosine) = math::sin_cos(z.im);
    let (sinh, cosh) = (math::sinh(z.re), math::cosh(z.re));
    let divisor = sinh.mul_add(sinh, cosine * cosine);
    let near = Complex { re: sinh * cosh / divisor, im: (sine * cosine / divisor).unless(z.im.eq(0.0), z.im) };
    let far =
        Complex { re: sine.constant(1.0).copy_sign(z.re), im: absorbing_product(sine * cosine / cosh, 1.0 / cosh) };
    near.unless(z.re.abs().gt(22.0), far)
}

pub fn sqrt(z: Complex<'_>) -> Complex<'_> {
    let (length, scale) = math::hypot_scaled(z.re, z.im);
    let larger = (z.re.abs().mul_add(scale, length) * 0.5).sqrt() / scale.sqrt();
    let smaller = (z.im.abs() / (larger + larger)).unless(z.is_zero(), 0.0);
    let root = Complex { re: larger, im: smaller };
    let root = root.unless(z.re.lt(0.0), root.swapped()).unless(z.im.is_infinite(), root.map(|_| z.im.abs()));
    Complex { re: root.re, im: root.im.copy_sign(z.im) }
}

pub fn log(z: Complex<'_>) -> Complex<'_> {
    Complex { re: log_abs_near_one(z, squared_length_plus(z, z.re.constant(-1.0))), im: z.arg() }
}

pub fn log1p(z: Complex<'_>) -> Complex<'_> {
    let sum = Complex { re: z.re + 1.0, im: z.im };
    Complex { re: log_abs_near_one(sum, squared_length_plus(z, z.re + z.re)), im: sum.arg() }
}

/// `log |z|`, to an absolute error.
fn log_abs(z: Complex<'_>) -> Term<'_> {
    let (length, scale) = math::hypot_scaled(z.re, z.im);
    math::log(length) - math::log(scale)
}

/// `log |z|`, where `excess` is `|z|² - 1`.
fn log_abs_near_one<'a>(z: Complex<'a>, excess: Term<'a>) -> Term<'a> {
    log_abs(z).unless(excess.gt(-0.75) & excess.lt(8.0), math::log1p(excess) * 0.5)
}

/// `|z|² + addend`, with the rounding errors carried along, since the terms may cancel.
fn squared_length_plus<'a>(z: Complex<'a>, addend: Term<'a>) -> Term<'a> {
    let (sum, error) = [z.re, z.im].into_iter().fold((addend, addend.constant(-0.0)), |(sum, error), part| {
        let square = part * part;
        let total = sum + square;
        let taken = total - sum;
        (total, error + ((sum - (total - taken)) + (square - taken)) + part.mul_add(part, -square))
    });
    sum + error
}

pub fn power<'a>(base: Complex<'a>, exponent: Complex<'a>) -> Complex<'a> {
    let logarithm = log(base);
    let product = Complex {
        re: absorbing_product(exponent.re, logarithm.re) - absorbing_product(exponent.im, logarithm.im),
        im: absorbing_product(exponent.re, logarithm.im) + absorbing_product(exponent.im, logarithm.re),
    };
    exp(product).unless(base.is_zero() & exponent.re.gt(0.0), base.zero())
}

/// `-i log((x + i y) / sqrt(x² + y²))`.
pub fn atan2<'a>(y: Complex<'a>, x: Complex<'a>) -> Complex<'a> {
    -log((x + y.times_i()) / sqrt(x * x + y * y)).times_i()
}

/// `sqrt(1 - z)`, `sqrt(1 + z)`, and the imaginary part of `asin z`.
fn inverse_sine_parts(z: Complex<'_>) -> (Complex<'_>, Complex<'_>, Term<'_>) {
    let below = sqrt(Complex { re: 1.0 - z.re, im: -z.im });
    let above = sqrt(Complex { re: z.re + 1.0, im: z.im });
    let height = math::asinh(below.re.mul_add(above.im, -(below.im * above.re)));
    (below, above, height.unless(z.is_huge(), log_abs(z) + LN_2).copy_sign(z.im))
}

pub fn asin(z: Complex<'_>) -> Complex<'_> {
    let (below, above, im) = inverse_sine_parts(z);
    let run = below.re.mul_add(above.re, -(below.im * above.im));
    Complex { re: math::atan2(z.re, run.unless(z.is_huge(), z.im.abs())), im }
}

pub fn acos(z: Complex<'_>) -> Complex<'_> {
    let (below, above, im) = inverse_sine_parts(z);
    let angle = Complex { re: above.re, im: below.re }.unless(z.is_huge(), Complex { re: z.re, im: z.im.abs() }).arg();
    Complex { re: z.is_huge().select(angle, angle + angle), im: -im }
}

pub fn atanh(z: Complex<'_>) -> Complex<'_> {
    let (x, y) = (z.re.abs(), z.im);
    let below = 1.0 - x;
    let re = math::log1p(x * 4.0 / below.mul_add(below, y * y)) * 0.25;
    // Next to the pole, y² may underflow.
    let re = re.unless(below.eq(0.0) & y.abs().lt(two_to(-100)), (LN_2 - math::log(y.abs())) * 0.5);
    let im = math::atan2(y + y, 0.0 - squared_length_plus(z, x.constant(-1.0))) * 0.5;
    let far =
        Complex { re: (x / z.abs() / z.abs()).unless(z.is_infinite(), 0.0), im: y.constant(FRAC_PI_2).copy_sign(y) };
    let Complex { re, im } = Complex { re, im }.unless(z.is_huge(), far);
    Complex { re: re.copy_sign(z.re), im: im.unless(y.is_nan(), y) }
}
