//! The four element types of LAPACK.

use crate::runtime::Element;
use faer::c64;
use faer::traits::ComplexField;
use num_complex::Complex;
use std::ops::{Add, Mul, Neg, Sub};

/// A real or complex float.
pub(super) trait Number:
    ComplexField + Element + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
    /// The real type of the same precision.
    type Part: Number;
    /// The complex type of the same precision.
    type Complex: Number;
    /// The type of the same kind in double precision.
    type Double: Number;

    fn widen(self) -> c64;

    /// The nearest value. A real type takes the real part.
    fn narrow(value: c64) -> Self;

    /// The quotient, without squaring a complex divisor.
    fn over(self, divisor: Self) -> Self;

    fn of(real: f64) -> Self {
        Self::narrow(real.into())
    }

    fn conjugate(self) -> Self {
        Self::narrow(self.widen().conj())
    }

    /// `|re| + |im|`, by which LAPACK chooses pivots.
    fn size(self) -> f64 {
        self.widen().l1_norm()
    }
}

macro_rules! numbers {
    ($($real:ty)*) => {$(
        impl Number for $real {
            type Part = Self;
            type Complex = Complex<$real>;
            type Double = f64;

            fn widen(self) -> c64 {
                f64::from(self).into()
            }

            fn narrow(value: c64) -> Self {
                value.re as Self
            }

            fn over(self, divisor: Self) -> Self {
                self / divisor
            }
        }

        impl Number for Complex<$real> {
            type Part = $real;
            type Complex = Self;
            type Double = c64;

            fn widen(self) -> c64 {
                c64::new(self.re.into(), self.im.into())
            }

            fn narrow(value: c64) -> Self {
                Self::new(value.re as $real, value.im as $real)
            }

            fn over(self, divisor: Self) -> Self {
                let size = divisor.re.abs().max(divisor.im.abs());
                self.unscale(size) / divisor.unscale(size)
            }
        }
    )*};
}

numbers!(f32 f64);
