//! Writes floats as XLA does: with `%g`, and enough digits to read the same bits back.

use super::FloatFormat;
use std::fmt::Write;

/// The powers of ten that an `f64` holds exactly.
const POWERS_OF_TEN: [f64; 23] = {
    let mut powers = [1.0; 23];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10.0;
        exponent += 1;
    }
    powers
};

/// A number rounded to `precision` significant digits, the first of which counts `10^exponent`.
#[derive(Clone, Copy)]
struct Decimal {
    digits: u64,
    exponent: i32,
    precision: i32,
}

/// Appends the float with these bits. A NaN shows its payload unless that is the usual one.
pub(super) fn write_float(format: FloatFormat, bits: u64, text: &mut String) {
    let value = format.decode(bits);
    if value.is_sign_negative() {
        text.push('-');
    }
    if value.is_nan() {
        text.push_str("nan");
        if format.infinity().is_some() && Some(bits & format.magnitude_mask()) != format.nan() {
            _ = write!(text, "({:#x})", bits & format.mantissa_mask());
        }
        return;
    }
    let magnitude = value.abs();
    if magnitude == 0.0 || magnitude.is_infinite() {
        // XLA writes `-0`, but reads that as the integer 0 and loses the sign.
        let zero = if value.is_sign_negative() { "0.0" } else { "0" };
        return text.push_str(if magnitude == 0.0 { zero } else { "inf" });
    }
    let decimal = match format.mantissa_bits {
        23 => Some(Decimal::new(magnitude, 6))
            .filter(|short| short.value() as f32 == magnitude as f32)
            .unwrap_or_else(|| Decimal::new(magnitude, 9)),
        52 => Some(Decimal::new(magnitude, 15))
            .filter(|short| short.value() == magnitude)
            .unwrap_or_else(|| Decimal::new(magnitude, 17)),
        // Enough digits to tell any two numbers apart: one more than the significand's width times log10(2).
        mantissa_bits => Decimal::new(magnitude, 2 + (mantissa_bits as i32 + 1) * 30103 / 100_000),
    };
    decimal.write(text);
}

impl Decimal {
    /// Rounds a positive, finite number.
    fn new(value: f64, precision: i32) -> Self {
        Self::by_scaling(value, precision).unwrap_or_else(|| {
            let text = format!("{value:.*e}", precision as usize - 1);
            let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
            let digits = mantissa.bytes().filter(u8::is_ascii_digit).fold(0, |sum, d| sum * 10 + u64::from(d - b'0'));
            Self { digits, exponent: exponent.parse().unwrap_or_default(), precision }
        })
    }

    /// The quick way, where one multiplication leaves no doubt about the digits.
    fn by_scaling(value: f64, precision: i32) -> Option<Self> {
        // The binary exponent times log10(2) gives the decimal one, or one less.
        let estimate = (((value.to_bits() >> 52) as i32 - 1023) * 78913) >> 18;
        let limit = *POWERS_OF_TEN[..=15].get(precision as usize)?;
        let (mut exponent, mut scaled) = (estimate, scale(value, precision - 1 - estimate)?);
        if scaled >= limit {
            exponent += 1;
            scaled = scale(value, precision - 1 - exponent)?;
        }
        // Rounding is monotonic, so only a product that lands on a half may have come from either side of it.
        let whole = scaled as i64;
        let fraction = scaled - whole as f64;
        let digits = (whole + i64::from(fraction > 0.5)) as u64;
        let (digits, exponent) = if digits == limit as u64 { (digits / 10, exponent + 1) } else { (digits, exponent) };
        (fraction != 0.5).then_some(Self { digits, exponent, precision })
    }

    /// The `f64` that a reader gets from it.
    fn value(self) -> f64 {
        let power = self.exponent + 1 - self.precision;
        scale(self.digits as f64, power)
            .unwrap_or_else(|| format!("{}e{power}", self.digits).parse().unwrap_or_default())
    }

    fn write(self, text: &mut String) {
        let mut buffer = itoa::Buffer::new();
        let all = buffer.format(self.digits);
        let significant = all.bytes().rposition(|digit| digit != b'0').map_or(0, |last| last + 1);
        let scientific = self.exponent < -4 || self.exponent >= self.precision;
        if self.exponent < 0 && !scientific {
            text.push_str(&"0.000"[..(1 - self.exponent) as usize]);
            return text.push_str(&all[..significant]);
        }
        let whole = if scientific { 1 } else { self.exponent as usize + 1 };
        text.push_str(&all[..whole]);
        if significant > whole {
            text.push('.');
            text.push_str(&all[whole..significant]);
        }
        if scientific {
            text.push_str(if self.exponent < 0 { "e-" } else { "e+" });
            text.push_str(if self.exponent.abs() < 10 { "0" } else { "" });
            text.push_str(buffer.format(self.exponent.abs()));
        }
    }
}

/// `value * 10^power` with one rounding, or `None` if the power is too far from zero for that.
#[inline]
pub(crate) fn scale(value: f64, power: i32) -> Option<f64> {
    let factor = POWERS_OF_TEN.get(power.unsigned_abs() as usize)?;
    Some(if power < 0 { value / factor } else { value * factor })
}

#[cfg(test)]
mod tests {
    use crate::ir::{ElementType, ElementType::*, Number};
    use pretty_assertions::assert_eq;

    fn text(element: ElementType, value: f64) -> String {
        let (mut bytes, mut text) = (Vec::new(), String::new());
        element.write(Number::Float(value), &mut bytes);
        element.write_text(&bytes, &mut text);
        text
    }

    #[test]
    fn floats_print_with_xlas_digits() {
        assert_eq!(text(F32, 0.1), "0.1");
        assert_eq!(text(F32, 1.0 / 3.0), "0.333333343");
        assert_eq!(text(F32, 100000.0), "100000");
        assert_eq!(text(F32, 1e6), "1e+06");
        assert_eq!(text(F32, -0.0001), "-0.0001");
        assert_eq!(text(F32, f32::MAX.into()), "3.40282347e+38");
        assert_eq!(text(F64, 0.1 + 0.2), "0.30000000000000004");
        assert_eq!(text(F64, 5e-324), "4.94065645841247e-324");
        assert_eq!(text(BF16, 0.1), "0.1001");
        assert_eq!(text(F16, 0.1), "0.099976");
        assert_eq!(text(F32, f64::from_bits(0xfff0_0000_2000_0000)), "-nan(0x1)");
    }
}
