//! The error function, its complement and its inverse.

use super::series::Chebyshev;
use crate::passes::Tensor;

impl<'c: 'a, 'a> Tensor<'c, 'a> {
    pub(super) fn erf(self) -> Self {
        let ratio = |k: f64| (1.0 - 2.0 * k) / (k * (2.0 * k + 1.0));
        let near =
            (self * self).power_series(std::f64::consts::FRAC_2_SQRT_PI, self.by_precision(10, 18), ratio) * self;
        self.abs().lt(1.0).select(near, (1.0 - self.abs().erfc()) * self.sign())
    }

    pub(super) fn erfc(self) -> Self {
        // From 28 on, it is zero in any type.
        let x = self.abs().min(28.0);
        let tail = ((x - 4.0) / (x + 4.0)).chebyshev(&SCALED_ERFC) / (x * 2.0 + 1.0) * (-(x * x)).exp();
        self.lt(0).select(2.0 - tail, x.eq(0).select(1.0, tail))
    }

    pub(in crate::passes) fn erf_inv(self) -> Self {
        let w = -((1.0 - self) * (self + 1.0)).ln();
        let root = w.abs().sqrt();
        let mut tail = root.chebyshev(&INVERSE_TAIL);
        if self.by_precision(false, true) {
            tail = root.lt(INVERSE_TAIL.interval[1]).select(tail, root.chebyshev(&INVERSE_FAR_TAIL));
        }
        let ratio = w.lt(INVERSE_CENTER.interval[1]).select(w.chebyshev(&INVERSE_CENTER), tail);
        self.abs().eq(1.0).select(f64::INFINITY, ratio) * self
    }
}

/// `(1 + 2x) exp(x²) erfc(x)`, in `(x - 4) / (x + 4)`.
#[rustfmt::skip]
const SCALED_ERFC: Chebyshev = Chebyshev { interval: [-1.0, 0.75], coefficients: &[
    1.1859925001095786, 0.009925216437566373, -0.0863332393897866, 0.05586783731873297, -0.02371890648086875,
    0.007699211462113331, -0.001980969537982864, 0.000401022484337521, -6.0546122794812e-05, 5.663459661985e-06,
    5.582608358e-09, -9.5654473738e-08, 1.2098461923e-08, 4.58859081e-10, -2.84212292e-10, 1.3905814e-11, 5.194365e-12,
    -6.14197e-13, -9.2837e-14, 1.8233e-14, 1.839e-15, -5.01e-16, -4.5e-17,
] };

/// `erf_inv(x) / x`, in `w = -ln(1 - x²)`.
#[rustfmt::skip]
const INVERSE_CENTER: Chebyshev = Chebyshev { interval: [0.0, 5.0625], coefficients: &[
    1.4984398772870933, 0.6085208873646011, -0.00968901581787118, -0.005060080950153881, 0.000958153835821944,
    -7.310824233244e-06, -2.5428387255903e-05, 3.592158232356e-06, 2.77550392947e-07, -1.4263125126e-07,
    9.839951923e-09, 3.079797339e-09, -6.90257434e-10, -7.517241e-12, 2.2278373e-11, -2.576436e-12, -3.69466e-13,
    1.2721e-13, -4.456e-15, -3.442e-15, 5.75e-16, 3.6e-17,
] };

/// The same, in `sqrt(w)`, as far as `f32` reaches.
#[rustfmt::skip]
const INVERSE_TAIL: Chebyshev = Chebyshev { interval: [2.25, 4.0], coefficients: &[
    2.9620173688249736, 0.8747319803433352, 0.004056443590708238, -0.0013207859835083, 0.00037432588751356,
    -8.9232714710806e-05, 1.465235101351e-05, -6.18788665858e-07, -4.65931719409e-07, 1.4736310639e-07,
    -1.624338034e-08, -2.2742874e-09, 1.15032272e-09, -1.6057853e-10, -9.027871e-12, 7.698525e-12, -1.27068e-12,
    -4.914e-15, 4.4704e-14, -9.265e-15, 4.5e-16, 2.2e-16, -6.5e-17,
] };

/// The same, as far as `f64` reaches.
#[rustfmt::skip]
const INVERSE_FAR_TAIL: Chebyshev = Chebyshev { interval: [4.0, 6.125], coefficients: &[
    4.912984959483189, 1.0732301142370897, -5.2474750080599e-05, -6.7133578715318e-05, 1.23591349912e-05,
    -1.69405136469e-06, 2.0965828944e-07, -2.589580021e-08, 3.68056516e-09, -6.95254541e-10, 1.6629019e-10,
    -4.201252e-11, 9.871077e-12, -2.01232e-12, 3.3234e-13, -3.765e-14, 4.2e-16, 1.11e-15, -3.3e-16,
] };
