//! Converts between `f64` and the bits of any float format, with one rounding.

use super::{FloatFormat, Specials};

const F64_MANTISSA_BITS: u32 = 52;
const F64_EXPONENT: u64 = 0x7ff << F64_MANTISSA_BITS;
const F64_MANTISSA: u64 = (1 << F64_MANTISSA_BITS) - 1;

impl FloatFormat {
    /// The sign bit, or zero in a format that has none.
    pub const fn sign_mask(self) -> u64 {
        (self.signed as u64) << (self.exponent_bits + self.mantissa_bits)
    }

    /// The exponent and mantissa bits.
    pub const fn magnitude_mask(self) -> u64 {
        (1 << (self.exponent_bits + self.mantissa_bits)) - 1
    }

    /// The mantissa bits.
    pub const fn mantissa_mask(self) -> u64 {
        (1 << self.mantissa_bits) - 1
    }

    /// Whether the lowest exponent holds zero and the subnormals. Without a mantissa it is one more power of two.
    pub const fn has_zero(self) -> bool {
        self.mantissa_bits > 0
    }

    /// The bits of the greatest finite number.
    pub const fn max_finite(self) -> u64 {
        match self.specials {
            Specials::Ieee => self.magnitude_mask() - self.mantissa_mask() - 1,
            Specials::NanAllOnes => self.magnitude_mask() - 1,
            Specials::NanNegativeZero | Specials::None => self.magnitude_mask(),
        }
    }

    /// The bits of positive infinity.
    pub const fn infinity(self) -> Option<u64> {
        match self.specials {
            Specials::Ieee => Some(self.max_finite() + 1),
            _ => None,
        }
    }

    /// The bits of the usual quiet NaN.
    pub const fn nan(self) -> Option<u64> {
        match self.specials {
            Specials::Ieee => Some((self.max_finite() + 1) | 1 << (self.mantissa_bits - 1)),
            Specials::NanAllOnes => Some(self.magnitude_mask()),
            Specials::NanNegativeZero => Some(self.sign_mask()),
            Specials::None => None,
        }
    }

    /// The exact value of an encoding. A NaN keeps its sign and payload.
    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        if self.mantissa_bits == F64_MANTISSA_BITS {
            return f64::from_bits(bits);
        }
        let sign = u64::from(bits & self.sign_mask() != 0) << 63;
        let (magnitude, mantissa) = (bits & self.magnitude_mask(), bits & self.mantissa_mask());
        let exponent = (magnitude >> self.mantissa_bits) as i32;
        let widened = mantissa << (F64_MANTISSA_BITS - self.mantissa_bits);
        let unsigned = match self.specials {
            Specials::Ieee if magnitude > self.max_finite() => F64_EXPONENT | widened,
            Specials::NanAllOnes if magnitude > self.max_finite() => f64::NAN.to_bits(),
            Specials::NanNegativeZero if sign != 0 && magnitude == 0 => f64::NAN.to_bits(),
            _ if exponent == 0 && self.has_zero() => {
                (mantissa as f64 * power_of_two(1 - self.bias - self.mantissa_bits as i32)).to_bits()
            }
            _ => power_of_two(exponent - self.bias).to_bits() | widened,
        };
        f64::from_bits(sign | unsigned)
    }

    /// The encoding nearest to a value, ties to even. What a format cannot hold goes as in `ml_dtypes`: too large a
    /// number becomes infinity, or else NaN, or else the greatest number. With no NaN, NaN becomes a zero.
    pub fn encode(self, value: f64) -> u64 {
        if self.mantissa_bits == F64_MANTISSA_BITS {
            return value.to_bits();
        }
        let sign = if value.is_sign_negative() { self.sign_mask() } else { 0 };
        let payload = (value.to_bits() & F64_MANTISSA) >> (F64_MANTISSA_BITS - self.mantissa_bits);
        if value.is_nan() || (!self.signed && value < 0.0) || (!self.has_zero() && value == 0.0) {
            return match (self.infinity(), self.nan()) {
                (Some(infinity), _) if payload != 0 => sign | infinity | payload,
                (_, Some(nan)) => sign | nan,
                (_, None) => sign ^ self.sign_mask(),
            };
        }
        match self.round_magnitude(value.abs()) {
            0 if self.specials == Specials::NanNegativeZero => 0,
            magnitude if magnitude <= self.max_finite() => sign | magnitude,
            _ => sign | self.infinity().or(self.nan()).unwrap_or(self.max_finite()),
        }
    }

    /// The nearest encoding if the exponent had no upper end.
    fn round_magnitude(self, magnitude: f64) -> u64 {
        let lowest = i32::from(self.has_zero()) - self.bias;
        let exponent = ((magnitude.to_bits() >> F64_MANTISSA_BITS) as i32 - 1023).clamp(lowest, 512);
        // Scaling by a power of two is exact, so this is the only rounding. A carry moves on into the exponent.
        let steps = (magnitude * power_of_two(self.mantissa_bits as i32 - exponent)).round_ties_even() as u32;
        let below = ((exponent + self.bias) as u64) << self.mantissa_bits;
        (below + u64::from(steps)).saturating_sub(1 << self.mantissa_bits)
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << F64_MANTISSA_BITS)
}

#[cfg(test)]
mod tests {
    use crate::ir::ElementType::{self, *};
    use pretty_assertions::assert_eq;

    #[test]
    fn every_narrow_encoding_survives_a_trip_through_f64() {
        for &element in ElementType::ALL.iter().filter(|element| element.is_float() && element.bits() <= 16) {
            let format = element.float_format().unwrap();
            for bits in 0..1 << element.bits() {
                assert_eq!(format.encode(format.decode(bits)), bits, "{element}");
            }
        }
    }

    #[test]
    fn rounds_once_and_overflows_as_the_format_allows() {
        let rounded = |element: ElementType, value| element.float_format().map(|f| f.decode(f.encode(value))).unwrap();
        assert_eq!(rounded(F16, 1.0 + 2f64.powi(-11)), 1.0);
        assert_eq!(rounded(F16, 1.0 + 2f64.powi(-11) + 2f64.powi(-40)), 1.0 + 2f64.powi(-10));
        assert_eq!(rounded(F16, 65520.0), f64::INFINITY);
        assert_eq!(rounded(F32, 0.1), f64::from(0.1f32));
        assert_eq!(rounded(F32, 1e-45), f64::from(1e-45f32));
        assert_eq!(rounded(F8E4M3FN, 464.0), 448.0);
        assert!(rounded(F8E4M3FN, 465.0).is_nan());
        assert_eq!(rounded(F8E4M3FNUZ, -1e-9).to_bits(), 0);
        assert_eq!(rounded(F4E2M1FN, f64::NEG_INFINITY), -6.0);
        assert_eq!(rounded(F8E8M0FNU, 3.0), 4.0);
        assert!(rounded(F8E8M0FNU, 0.0).is_nan());
    }
}
