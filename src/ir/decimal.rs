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
#[inline(always)]
pub(super) fn write_float(format: FloatFormat, bits: u64, text: &mut String) {
    let value = format.decode(bits);
    if value.is_nan() {
        text.push_str(if value.is_sign_negative() { "-nan" } else { "nan" });
        if format.infinity().is_some() && Some(bits & format.magnitude_mask()) != format.nan() {
            _ = write!(text, "({:#x})", bits & format.mantissa_mask());
        }
        return;
    }
    let magnitude = value.abs();
    if magnitude == 0.0 || magnitude.is_infinite() {
        // XLA writes `-0`, but reads that as the integer 0 and loses the sign.
        let [zero, infinity] = if value.is_sign_negative() { ["-0.0", "-inf"] } else { ["0", "inf"] };
        return text.push_str(if magnitude == 0.0 { zero } else { infinity });
    }
    let decimal = match format.mantissa_bits {
        23 => {
            let long = Decimal::new(magnitude, 9);
            // The neighbours of a normal f32 are at most 120 apart in its ninth digit, so most have no short form.
            let may_be_short = (long.digits + 61) % 1000 <= 122 || magnitude < f32::MIN_POSITIVE.into();
            let short = may_be_short.then(|| Decimal::new(magnitude, 6));
            short.filter(|short| short.value() as f32 == magnitude as f32).unwrap_or(long)
        }
        52 => Some(Decimal::new(magnitude, 15))
            .filter(|short| short.value() == magnitude)
            .unwrap_or_else(|| Decimal::new(magnitude, 17)),
        // Enough digits to tell any two numbers apart: one more than the significand's width times log10(2).
        mantissa_bits => Decimal::new(magnitude, 2 + (mantissa_bits as i32 + 1) * 30103 / 100_000),
    };
    decimal.write(value.is_sign_negative(), text);
}

impl Decimal {
    /// Rounds a positive, finite number.
    #[inline(always)]
    fn new(value: f64, precision: i32) -> Self {
        Self::by_scaling(value, precision).unwrap_or_else(|| Self::by_formatting(value, precision))
    }

    #[inline(never)]
    fn by_formatting(value: f64, precision: i32) -> Self {
        let text = format!("{value:.*e}", precision as usize - 1);
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        let digits = mantissa.bytes().filter(u8::is_ascii_digit).fold(0, |sum, d| sum * 10 + u64::from(d - b'0'));
        Self { digits, exponent: exponent.parse().unwrap_or_default(), precision }
    }

    /// The quick way, where one multiplication leaves no doubt about the digits.
    #[inline(always)]
    fn by_scaling(value: f64, precision: i32) -> Option<Self> {
        // The binary exponent times log10(2) gives the decimal one, or one less.
        let estimate = (((value.to_bits() >> 52) as i32 - 1023) * 78913) >> 18;
        let limit = *POWERS_OF_TEN[..=15].get(precision as usize)?;
        let exponent = estimate + i32::from(scale(value, precision - 1 - estimate)? >= limit);
        let scaled = scale(value, precision - 1 - exponent)?;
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

    /// Every piece is copied at a fixed length and then cut, which spares branches that no processor could predict.
    fn write(self, is_negative: bool, text: &mut String) {
        const MOST: usize = 24;
        let mut digits = [b'0'; 2 * MOST];
        let eights =
            [self.digits / 10u64.pow(16), self.digits / 10u64.pow(8) % 10u64.pow(8), self.digits % 10u64.pow(8)];
        let eights = if self.precision > 9 { eights.map(spread) } else { [0, eights[1] << 56, spread(eights[2])] };
        for (place, eight) in digits.as_chunks_mut().0.iter_mut().zip(eights) {
            *place = (eight | u64::from_le_bytes(*b"00000000")).to_le_bytes();
        }
        let zeros =
            eights.iter().fold(0, |zeros, &it| if it == 0 { zeros + 8 } else { it.leading_zeros() as usize / 8 });
        let (digits, significant) = (&digits[MOST - self.precision as usize..], self.precision as usize - zeros);

        let mut line = Line([b'-'; _]);
        let mut end = usize::from(is_negative);
        let mut put = |bytes: &[u8], length: usize| {
            line.0[end..][..bytes.len()].copy_from_slice(bytes);
            end += length;
        };
        let scientific = self.exponent < -4 || self.exponent >= self.precision;
        if self.exponent < 0 && !scientific {
            put(b"0.000", (1 - self.exponent) as usize);
            put(&digits[..MOST], significant);
        } else {
            let whole = if scientific { 1 } else { self.exponent as usize + 1 };
            put(&digits[..MOST], whole);
            put(b".", usize::from(significant > whole));
            put(&digits[whole..][..MOST], significant.saturating_sub(whole));
        }
        if scientific {
            let power = self.exponent.unsigned_abs();
            put(if self.exponent < 0 { b"e-" } else { b"e+" }, 2);
            put(&[b'0' + (power / 100) as u8], usize::from(power >= 100));
            put(&[b'0' + (power / 10 % 10) as u8, b'0' + (power % 10) as u8], 2);
        }
        let start = text.len();
        text.push_str(str::from_utf8(&line.0[..32]).unwrap_or_default());
        text.truncate(start + end);
    }
}

/// Aligned, so that it is checked for UTF-8 a word at a time.
#[repr(align(16))]
struct Line([u8; 56]);

/// The eight digits of a number below 10^8, a byte each, with the first in the lowest.
#[inline]
fn spread(number: u64) -> u64 {
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7f_0000_007f;
    let pairs = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (pairs * 103) >> 10 & 0x000f_000f_000f_000f;
    tens | (pairs - 10 * tens) << 8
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
