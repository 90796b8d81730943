//! Polynomials and series, cut off at the precision of the type that they are evaluated in.

use crate::ir::ElementType;
use crate::passes::Tensor;

/// A function's Chebyshev series on an interval, to the precision of `f64`.
pub(super) struct Chebyshev {
    pub interval: [f64; 2],
    pub coefficients: &'static [f64],
}

impl Chebyshev {
    /// Its coefficients of powers of the argument scaled to [-1, 1], without the terms below `tolerance`. The
    /// series here fall fast enough that these do not cancel.
    fn powers(&self, tolerance: f64) -> Vec<f64> {
        let count = self
            .coefficients
            .iter()
            .rposition(|term| term.abs() > tolerance * self.coefficients[0].abs())
            .map_or(1, |last| last + 1);
        let (mut sum, mut current) = (vec![0.0; count], vec![0.0; count + 1]);
        let mut previous = current.clone();
        // T(-1) is T(1), so the recurrence needs no first step of its own.
        (current[0], previous[1]) = (1.0, 1.0);
        for coefficient in &self.coefficients[..count] {
            sum.iter_mut().zip(&current).for_each(|(sum, power)| *sum += coefficient * power);
            let next = previous
                .iter()
                .zip([0.0].iter().chain(&current))
                .map(|(previous, shifted)| 2.0 * shifted - previous)
                .collect();
            previous = std::mem::replace(&mut current, next);
        }
        sum
    }
}

impl<'c: 'a, 'a> Tensor<'c, 'a> {
    /// The first of two choices for `f32`, and the second for `f64`.
    pub(super) fn by_precision<T>(self, single: T, double: T) -> T {
        if self.element() == ElementType::F64 { double } else { single }
    }

    /// The polynomial with these coefficients, from that of the constant on.
    pub(super) fn polynomial(self, coefficients: impl IntoIterator<Item = f64>) -> Self {
        let mut coefficients: Vec<f64> = coefficients.into_iter().collect();
        let highest = self.like(coefficients.pop().unwrap_or(0.0));
        coefficients.into_iter().rev().fold(highest, |sum, coefficient| sum * self + coefficient)
    }

    /// The first `count` terms of a power series. `ratio(k)` is coefficient `k` over the one before.
    pub(super) fn power_series(self, first: f64, count: u32, ratio: impl Fn(f64) -> f64) -> Self {
        self.polynomial((1..=count).scan(first, |next, k| Some(std::mem::replace(next, *next * ratio(k.into())))))
    }

    pub(super) fn chebyshev(self, series: &Chebyshev) -> Self {
        let [low, high] = series.interval;
        ((self - (low + high) / 2.0) * (2.0 / (high - low))).polynomial(series.powers(self.by_precision(2e-8, 0.0)))
    }

    /// `exp(-|x|) I1(x)`, from the Taylor series of `I1`, or from its asymptotic series where that has become exact.
    pub(super) fn bessel_i1e(self) -> Self {
        let (x, (threshold, near_terms, far_terms)) = (self.abs(), self.by_precision((9.0, 17, 10), (20.0, 36, 26)));
        let near = (x * x * 0.25).power_series(0.5, near_terms, |k| 1.0 / (k * (k + 1.0))) * x * (-x).exp();
        let first = 1.0 / std::f64::consts::TAU.sqrt();
        let far = (1.0 / x).power_series(first, far_terms, |k| ((2.0 * k - 1.0).powi(2) - 4.0) / (8.0 * k)) / x.sqrt();
        x.le(threshold).select(near, far) * self.sign()
    }
}
