//! The inverse trigonometric and the hyperbolic functions, from `exp`, `log`, `sqrt` and `atan2`.

use crate::ir::op::UnaryOp;
use crate::passes::Tensor;
use std::f64::consts::LN_2;

/// Beyond this, `x * x + 1` is `x * x` in any type.
const LARGE: f64 = 1e9;

impl<'c: 'a, 'a> Tensor<'c, 'a> {
    /// One of `acos`, `acosh`, `asin`, `asinh`, `atanh`, `cosh` and `sinh`.
    pub(super) fn elementary(self, op: UnaryOp) -> Self {
        if self.element().is_complex() {
            return self.complex_elementary(op);
        }
        let x = self;
        match op {
            UnaryOp::Acos => x.other_leg().atan2(x),
            UnaryOp::Asin => x.atan2(x.other_leg()),
            UnaryOp::Acosh => {
                x.gt(LARGE).select(x.ln() + LN_2, ((x - 1.0) + (x - 1.0).sqrt() * (x + 1.0).sqrt()).ln_1p())
            }
            UnaryOp::Asinh => x.asinh(),
            UnaryOp::Atanh => (x.ln_1p() - (-x).ln_1p()) * 0.5,
            UnaryOp::Cosh | UnaryOp::Sinh => {
                // Squaring last overflows only when the result does.
                let (root, grown) = ((x.abs() * 0.5).exp(), x.abs().exp_m1());
                let (is_large, large) = (x.abs().gt(40.0), root * 0.5 * root);
                match op {
                    UnaryOp::Cosh => is_large.select(large, grown * grown / (grown + 1.0) * 0.5 + 1.0),
                    _ => is_large.select(large, (grown + grown / (grown + 1.0)) * 0.5) * x.sign(),
                }
            }
            _ => x.unary(op),
        }
    }

    fn complex_elementary(self, op: UnaryOp) -> Self {
        let (x, y) = (self.real(), self.imag());
        match op {
            UnaryOp::Acos | UnaryOp::Asin | UnaryOp::Acosh => {
                let (adjacent, imaginary) = self.arcsine_parts(Self::asinh);
                match op {
                    UnaryOp::Acos => adjacent.atan2(x).complex(-imaginary.with_sign_of(y)),
                    UnaryOp::Asin => x.atan2(adjacent).complex(imaginary.with_sign_of(y)),
                    _ => imaginary.complex(adjacent.atan2(x).with_sign_of(y)),
                }
            }
            UnaryOp::Asinh => self.rotated(|z| z.elementary(UnaryOp::Asin)),
            UnaryOp::Atanh => {
                let gap = 1.0 - x.abs();
                let real = (x.abs() / (gap * gap + y * y) * 4.0).ln_1p() * 0.25;
                real.with_sign_of(x).complex((y * 2.0).atan2(gap * (x.abs() + 1.0) - y * y) * 0.5)
            }
            UnaryOp::Cosh => (x.elementary(op) * y.cos()).complex(x.elementary(UnaryOp::Sinh) * y.sin()),
            UnaryOp::Sinh => (x.elementary(op) * y.cos()).complex(x.elementary(UnaryOp::Cosh) * y.sin()),
            _ => self.unary(op),
        }
    }

    fn asinh(self) -> Self {
        let (x, square) = (self.abs(), self * self);
        x.gt(LARGE).select(x.ln() + LN_2, (x + square / ((square + 1.0).sqrt() + 1.0)).ln_1p()) * self.sign()
    }

    /// `sqrt(1 - x * x)`
    pub(super) fn other_leg(self) -> Self {
        ((1.0 - self) * (self + 1.0)).sqrt()
    }

    /// Negates the values where `other` is negative, or a negative zero.
    fn with_sign_of(self, other: Self) -> Self {
        (other.lt(0) | (1.0 / other).lt(0)).select(-self, self)
    }

    /// `-i f(i z)`
    pub(super) fn rotated(self, function: impl FnOnce(Self) -> Self) -> Self {
        let image = function((-self.imag()).complex(self.real()));
        image.imag().complex(-image.real())
    }

    /// The `a` and `b` for which `asin(x + iy)` is `atan2(x, a) ± ib`, by Kahan's formulas, in which nothing cancels.
    pub(super) fn arcsine_parts(self, asinh: impl FnOnce(Self) -> Self) -> (Self, Self) {
        let (x, y) = (self.real().abs(), self.imag().abs());
        let (below, above) = ((1.0 - x).complex(y).sqrt(), (x + 1.0).complex(y).sqrt());
        let adjacent = below.real() * above.real() + below.imag() * above.imag();
        (adjacent, asinh(below.real() * above.imag() + below.imag() * above.real()))
    }
}
