//! The logarithm of the gamma function, its derivatives, and Hurwitz's zeta function.

use super::series::Chebyshev;
use crate::passes::Tensor;
use std::f64::consts::{PI, TAU};

/// The Bernoulli numbers B2, B4, ...
const BERNOULLI: [f64; 10] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
    43867.0 / 798.0,
    -174611.0 / 330.0,
];

/// From here on, the asymptotic series are exact.
const FAR: i64 = 8;

impl<'c: 'a, 'a> Tensor<'c, 'a> {
    /// The sum of `B(n) / divisor(n) / x^(n - 2)` over even `n` from 2.
    fn bernoulli_series(self, divisor: impl Fn(f64) -> f64) -> Self {
        let numbers = BERNOULLI[..self.by_precision(3, 9)].iter().zip(1..);
        (1.0 / (self * self)).polynomial(numbers.map(|(number, k)| number / divisor(2.0 * f64::from(k))))
    }

    fn is_integer(self) -> Self {
        self.floor().eq(self)
    }

    pub(in crate::passes) fn lgamma(self) -> Self {
        let x = self.abs();
        let far = (x - 0.5) * (x.ln() - 1.0) + (x.bernoulli_series(|n| n * (n - 1.0)) / x + (TAU.ln() - 1.0) / 2.0);
        // The recurrence leads to 2 + t, which keeps the relative error small at both zeros.
        let (whole, t) = (x.round(), x - x.round());
        let above = (2..FAR).fold(x.like(1.0), |product, k| whole.gt(k).select(product * (t + k), product));
        let is_below = whole.lt(2);
        let steps = is_below.select(whole.eq(0).select(x * (x + 1.0), x), above).ln();
        let positive = x.lt(FAR).select(t * t.chebyshev(&NEAR_TWO) + is_below.select(-steps, steps), far);
        let reflected = -((t.abs() * PI).sin() / PI).ln() - x.ln() - positive;
        let is_pole = x.eq(f64::INFINITY) | (self.le(0) & t.eq(0));
        is_pole.select(f64::INFINITY, self.lt(0).select(reflected, positive))
    }

    pub(in crate::passes) fn digamma(self) -> Self {
        let is_negative = self.lt(0);
        let x = is_negative.select(1.0 - self, self);
        let far = x + FAR;
        let steps = (1..FAR - 1).rev().fold(1.0 / (x + (FAR - 1)), |sum, k| sum + 1.0 / (x + k)) + 1.0 / x;
        let positive = far.ln() - (0.5 + far.bernoulli_series(|n| n) / far) / far - steps;
        let reflected = positive - PI / ((self - self.round()) * PI).tan();
        let reflected = self.is_integer().select(f64::NAN, reflected);
        is_negative.select(reflected, positive)
    }

    /// The sum of `(q + k)^-s` over `k` from 0, where `s` is `self`: ten terms, then Euler and Maclaurin's formula.
    pub(super) fn zeta(self, q: Self) -> Self {
        let (s, far) = (self, q + 10);
        let head = (0..9).rev().fold((q + 9).pow(-s), |sum, k| sum + (q + k).pow(-s));
        let (term, inverse_square) = (far.pow(-s), 1.0 / (far * far));
        let corrections =
            BERNOULLI[..self.by_precision(6, 10)].iter().enumerate().rev().fold(s.like(0), |later, (k, number)| {
                let n = 2.0 * k as f64 + 2.0;
                later * (s + (n - 1.0)) * (s + n) * inverse_square / ((n + 1.0) * (n + 2.0)) + *number
            });
        let tail = term * (far / (s - 1.0) + 0.5 + corrections * s / far * 0.5);
        let sum = term.eq(0).select(head, head + tail);
        let at_pole = (s * 0.5).is_integer().select(f64::INFINITY, s.like(f64::NAN));
        let sum = q.le(0).select(q.is_integer().select(at_pole, s.is_integer().select(sum, s.like(f64::NAN))), sum);
        s.eq(1.0).select(f64::INFINITY, s.lt(1.0).select(f64::NAN, sum))
    }

    /// The `n`th derivative of the digamma function at `x`, where `n` is `self`.
    pub(super) fn polygamma(self, x: Self) -> Self {
        let size = (self + 1.0).lgamma().exp() * (self + 1.0).zeta(x);
        let derivative = self.eq(0).select(x.digamma(), (self * 0.5).is_integer().select(-size, size));
        (self.lt(0) | !self.is_integer()).select(f64::NAN, derivative)
    }
}

/// `lgamma(2 + t) / t`
#[rustfmt::skip]
const NEAR_TWO: Chebyshev = Chebyshev { interval: [-0.5, 0.5], coefficients: &[
    0.41418612492156676, 0.16322170068760064, -0.008658972394126285, 0.0006727515726001485, -6.13955696362823e-05,
    6.1100657970036e-06, -6.410003033826e-07, 6.96224269277e-08, -7.7472487338e-09, 8.774075141e-10, -1.00702669e-10,
    1.1678602e-11, -1.365687e-12, 1.60794e-13, -1.904e-14, 2.265e-15, -2.71e-16, 3.2e-17,
] };
