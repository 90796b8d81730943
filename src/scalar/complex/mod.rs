//! Arithmetic on complex numbers.

mod functions;

use super::float::two_to;
use super::term::Term;
use super::{Type, math};
use crate::ir::op::{BinaryOp, UnaryOp};
use std::f64::consts::{LN_2, LOG2_E};
use std::ops;

#[derive(Clone, Copy)]
pub(super) struct Complex<'a> {
    pub re: Term<'a>,
    pub im: Term<'a>,
}

/// An op with a real result gives it as the real part.
pub(super) fn unary(op: UnaryOp, z: Complex<'_>) -> Option<Complex<'_>> {
    use UnaryOp::*;
    Some(match op {
        Real => z,
        Imag => z.swapped(),
        Abs => Complex { re: z.abs(), ..z },
        Negate => -z,
        Exp => functions::exp(z),
        // The longer formulas run in f64, where c64 loses nothing to their roundings.
        _ => wide_unary(op, z.resize(Type::F64))?.resize(z.re.ty()),
    })
}

fn wide_unary(op: UnaryOp, z: Complex<'_>) -> Option<Complex<'_>> {
    use UnaryOp::*;
    use functions::*;
    Some(match op {
        Sign => {
            let (length, scale) = math::hypot_scaled(z.re, z.im);
            z.map(|part| part * scale / length).unless(z.is_zero(), z)
        }
        Sqrt => sqrt(z),
        Rsqrt => z.one() / sqrt(z),
        Cbrt => polar(math::cbrt(z.abs()), z.arg() / 3.0),
        Exp2 => polar(math::exp2(z.re), z.im * LN_2),
        Expm1 => expm1(z),
        Logistic => {
            let decay = exp((-z).unless(z.re.lt(0.0), z));
            z.one().unless(z.re.lt(0.0), decay) / (z.one() + decay)
        }
        Log => log(z),
        Log2 => log(z).map(|part| part * LOG2_E),
        Log1p => log1p(z),
        Sinh => sinh(z),
        Cosh => cosh(z),
        Tanh => tanh(z),
        Sin => sinh(z.swapped()).swapped(),
        Cos => cosh(z.times_i()),
        Tan => tanh(z.swapped()).swapped(),
        Asin => asin(z),
        Acos => acos(z),
        Asinh => asin(z.swapped()).swapped(),
        Acosh => {
            let angle = acos(z);
            Complex { re: angle.im.abs(), im: angle.re.copy_sign(z.im) }
        }
        Atanh => atanh(z),
        _ => return None,
    })
}

pub(super) fn binary<'a>(op: BinaryOp, a: Complex<'a>, b: Complex<'a>) -> Option<Complex<'a>> {
    let in_f64 = |function: fn(Complex<'a>, Complex<'a>) -> Complex<'a>| {
        function(a.resize(Type::F64), b.resize(Type::F64)).resize(a.re.ty())
    };
    Some(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a + -b,
        BinaryOp::Multiply => a * b,
        BinaryOp::Divide => a / b,
        BinaryOp::Maximum => a.unless(a.precedes(b) | b.is_nan(), b),
        BinaryOp::Minimum => a.unless(b.precedes(a) | b.is_nan(), b),
        BinaryOp::Power => in_f64(functions::power),
        BinaryOp::Atan2 => in_f64(functions::atan2),
        _ => return None,
    })
}

impl<'a> Complex<'a> {
    /// `self * factor + addend` in four fused steps.
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        let re = (-self.im).mul_add(factor.im, self.re.mul_add(factor.re, addend.re));
        Self { re, im: self.im.mul_add(factor.re, self.re.mul_add(factor.im, addend.im)) }
    }

    fn map(self, function: impl Fn(Term<'a>) -> Term<'a>) -> Self {
        Self { re: function(self.re), im: function(self.im) }
    }

    fn unless(self, condition: Term<'a>, exception: Self) -> Self {
        Self { re: self.re.unless(condition, exception.re), im: self.im.unless(condition, exception.im) }
    }

    fn resize(self, ty: Type) -> Self {
        self.map(|part| part.resize(ty))
    }

    fn one(self) -> Self {
        Self { re: self.re.constant(1.0), im: self.re.constant(0.0) }
    }

    fn zero(self) -> Self {
        self.map(|part| part.constant(0.0))
    }

    /// `i conj(z)`, which turns an odd circular function into its hyperbolic twin with every sign of zero intact.
    fn swapped(self) -> Self {
        Self { re: self.im, im: self.re }
    }

    fn times_i(self) -> Self {
        Self { re: -self.im, im: self.re }
    }

    fn conj(self) -> Self {
        Self { im: -self.im, ..self }
    }

    fn abs(self) -> Term<'a> {
        math::hypot(self.re, self.im)
    }

    fn arg(self) -> Term<'a> {
        math::atan2(self.im, self.re)
    }

    fn is_zero(self) -> Term<'a> {
        self.re.eq(0.0) & self.im.eq(0.0)
    }

    fn is_nan(self) -> Term<'a> {
        self.re.is_nan() | self.im.is_nan()
    }

    fn is_finite(self) -> Term<'a> {
        self.re.is_finite() & self.im.is_finite()
    }

    fn is_infinite(self) -> Term<'a> {
        self.re.is_infinite() | self.im.is_infinite()
    }

    /// Whether 1 is lost beside this f64 number, long before its square overflows.
    fn is_huge(self) -> Term<'a> {
        self.re.abs().gt(two_to(100)) | self.im.abs().gt(two_to(100))
    }

    /// The lexicographic order.
    fn precedes(self, other: Self) -> Term<'a> {
        self.re.lt(other.re) | (self.re.eq(other.re) & self.im.lt(other.im))
    }

    /// The direction of an infinite number, with parts of size 0 or 1.
    fn direction(self) -> Self {
        self.map(|part| part.is_infinite().select(part.constant(1.0), 0.0).copy_sign(part))
    }
}

impl ops::Neg for Complex<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(|part| -part)
    }
}

impl ops::Add for Complex<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl ops::Mul for Complex<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { re: self.re * other.re - self.im * other.im, im: self.re * other.im + self.im * other.re }
    }
}

impl ops::Div for Complex<'_> {
    type Output = Self;

    /// Smith's division, with C's results for zeros and infinities.
    fn div(self, divisor: Self) -> Self {
        // Turning both by a right angle puts the divisor's larger part first.
        let is_steep = divisor.re.abs().lt(divisor.im.abs());
        let [a, b] = [self, divisor].map(|z| z.unless(is_steep, z.times_i()));
        let ratio = b.im / b.re;
        let scaled = Self { re: a.im.mul_add(ratio, a.re), im: (-a.re).mul_add(ratio, a.im) };
        let quotient = scaled.map(|part| part / b.im.mul_add(ratio, b.re));

        let infinity = ratio.constant(f64::INFINITY);
        let limit = quotient
            .unless(
                self.is_finite() & divisor.is_infinite(),
                (self * divisor.direction().conj()).map(|part| part.constant(0.0).copy_sign(part)),
            )
            .unless(
                self.is_infinite() & divisor.is_finite(),
                (self.direction() * divisor.conj()).map(|part| part * infinity),
            )
            .unless(divisor.is_zero(), self.map(|part| part * infinity.copy_sign(divisor.re)));
        quotient.unless(quotient.re.is_nan() & quotient.im.is_nan(), limit)
    }
}
