//! The circular functions and their inverses.

use super::coefficients::{ASIN, ATAN, COS, SIN};
use super::{Rounded, odd_series, polynomial};
use crate::scalar::float::two_to;
use crate::scalar::term::Term;
use crate::scalar::{LibraryFunction, library};
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, PI};

/// Whichever of the two goes unused is never emitted.
pub fn sin_cos(x: Term<'_>) -> (Term<'_>, Term<'_>) {
    let angle = Angle::new(x);
    let sine = angle.sine_turned(angle.quadrant);
    let cosine = angle.sine_turned(angle.quadrant + 1);
    (
        unless_huge(sine, x, x.by_precision(&library::SIN_F32, &library::SIN_F64)),
        unless_huge(cosine, x, x.by_precision(&library::COS_F32, &library::COS_F64)),
    )
}

pub fn tan(x: Term<'_>) -> Term<'_> {
    let Angle { quadrant, sine, cosine } = Angle::new(x);
    let is_odd = is_odd(quadrant);
    let ratio = is_odd.select(-cosine, sine) / is_odd.select(sine, cosine);
    unless_huge(ratio, x, x.by_precision(&library::TAN_F32, &library::TAN_F64))
}

/// Past this size, three parts of π/2 are too few.
fn unless_huge<'a>(value: Term<'a>, x: Term<'a>, function: &'static LibraryFunction) -> Term<'a> {
    value.unless_call(x.abs().gt(two_to(x.by_precision(18, 40))), function, x, x)
}

/// Tests the bit where a blend instruction reads it.
fn is_odd(integer: Term<'_>) -> Term<'_> {
    (integer << i64::from(integer.ty().bits() - 1)).lt(0)
}

/// An angle as a count of quarter turns and the sine and cosine of the rest.
struct Angle<'a> {
    quadrant: Term<'a>,
    sine: Term<'a>,
    cosine: Term<'a>,
}

impl<'a> Angle<'a> {
    fn new(x: Term<'a>) -> Self {
        // Every part is positive, so that -0 stays -0.
        let [high, middle, low] = x.by_precision(
            [1.570796251296997, 7.549789415861596e-8, 5.390302858158119e-15],
            [FRAC_PI_2, 6.123233995736765e-17, 1.082856673921914e-32],
        );
        let turns = Rounded::product(x, FRAC_2_PI, 0);
        let rough = turns.value.mul_add(-middle, turns.value.mul_add(-high, x));
        // The low part matters only where the rest is too small for its square to count.
        let (rest, square) = (turns.value.mul_add(-low, rough), rough * rough);
        // Adding 0 makes the cube of -0 positive, so that the negative tail leaves the sine of -0 at -0.
        let sine = rest.mul_add(square, 0.0).mul_add(polynomial(square, SIN), rest);
        Self { quadrant: turns.biased, sine, cosine: square.mul_add(polynomial(square, COS), 1.0) }
    }

    /// The sine of the rest plus `quadrant` quarter turns.
    fn sine_turned(&self, quadrant: Term<'a>) -> Term<'a> {
        let sign = (quadrant << i64::from(quadrant.ty().bits() - 2)) & quadrant.sign_bit();
        (is_odd(quadrant).select(self.cosine, self.sine).bits() ^ sign).reinterpret()
    }
}

pub fn asin(x: Term<'_>) -> Term<'_> {
    let (is_folded, angle) = reduced_asin(x);
    angle.unless(is_folded, angle.mul_add(-2.0, FRAC_PI_2)).copy_sign(x)
}

pub fn acos(x: Term<'_>) -> Term<'_> {
    let (is_folded, angle) = reduced_asin(x);
    let folded = (angle + angle).unless(x.lt(0.0), angle.mul_add(-2.0, PI));
    is_folded.select(folded, FRAC_PI_2 - angle.copy_sign(x))
}

/// `asin |x|`, or, where the first result holds, `acos |x| / 2`.
fn reduced_asin(x: Term<'_>) -> (Term<'_>, Term<'_>) {
    let is_folded = x.abs().gt(0.5);
    let square = is_folded.select(x.abs().mul_add(-0.5, 0.5), x * x);
    (is_folded, odd_series(is_folded.select(square.sqrt(), x.abs()), square, ASIN))
}

pub fn atan2<'a>(y: Term<'a>, x: Term<'a>) -> Term<'a> {
    let (run, rise) = (x.abs(), y.abs());
    let is_steep = rise.gt(run);
    let slope = rise.at_most(run) / run.at_least(rise);
    // Both 0 / 0 and inf / inf have an angle.
    let slope = slope.unless(rise.eq(run), run.gt(0.0).select(run.constant(1.0), 0.0));
    let angle = odd_series(slope, slope * slope, ATAN);
    let angle = angle.unless(is_steep, FRAC_PI_2 - angle);
    angle.unless(x.bits().lt(0), PI - angle).copy_sign(y)
}
