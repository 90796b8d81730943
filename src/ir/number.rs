//! Single elements: their values, their bytes and their text.

use super::decimal::write_float;
use super::{ElementKind, ElementType};

/// The value of one element, in the widest type of its kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// A predicate.
    Pred(bool),
    /// An integer, signed or not.
    Integer(i128),
    /// A real float.
    Float(f64),
    /// The real and imaginary parts.
    Complex(f64, f64),
}

impl Number {
    /// The nearest `f64`, of the real part if it is complex.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Pred(value) => u8::from(value).into(),
            Self::Integer(value) => value as f64,
            Self::Float(value) | Self::Complex(value, _) => value,
        }
    }

    /// The value of a predicate or an integer.
    pub fn as_integer(self) -> Option<i128> {
        match self {
            Self::Pred(value) => Some(value.into()),
            Self::Integer(value) => Some(value),
            _ => None,
        }
    }
}

impl ElementType {
    /// The least and greatest values of a predicate or an integer type.
    pub const fn integer_range(self) -> Option<(i128, i128)> {
        match self.kind() {
            ElementKind::Signed => Some((-(1 << (self.bits() - 1)), (1 << (self.bits() - 1)) - 1)),
            ElementKind::Pred | ElementKind::Unsigned => Some((0, (1 << self.bits()) - 1)),
            _ => None,
        }
    }

    /// The value of the element at the start of `bytes`.
    pub fn read(self, bytes: &[u8]) -> Number {
        if self.is_complex() {
            let part = |at: usize| self.real().read(&bytes[at..]).to_f64();
            return Number::Complex(part(0), part(self.real().bytes()));
        }
        let (bits, unused) = (self.read_bits(bytes), 64 - self.bits());
        match (self.kind(), self.float_format()) {
            (_, Some(format)) => Number::Float(format.decode(bits)),
            (ElementKind::Pred, _) => Number::Pred(bits != 0),
            (ElementKind::Signed, _) => Number::Integer(((bits << unused) as i64 >> unused).into()),
            _ => Number::Integer((bits << unused >> unused).into()),
        }
    }

    /// Appends the bytes of the element nearest to `value`. An integer wraps; a float goes to an integer type toward
    /// zero, and saturates.
    pub fn write(self, value: Number, bytes: &mut Vec<u8>) {
        let imaginary = if let Number::Complex(_, imaginary) = value { imaginary } else { 0.0 };
        let bits = match (self.float_format(), self.integer_range(), value.as_integer()) {
            (Some(format), _, Some(integer)) if self != Self::F64 => format.encode(round_to_odd(integer)),
            (Some(format), ..) => format.encode(value.to_f64()),
            _ if self == Self::Pred => u64::from(value.to_f64() != 0.0 || imaginary != 0.0),
            (_, Some(_), Some(integer)) => integer as u64,
            (_, Some((least, greatest)), None) => (value.to_f64() as i128).clamp(least, greatest) as u64,
            (None, None, _) => {
                self.real().write(value, bytes);
                return self.real().write(Number::Float(imaginary), bytes);
            }
        };
        self.write_bits(bits, bytes);
    }

    /// Appends the element at the start of `bytes` as HLO text has it: `true`, `-3`, `0.1`, `-inf`, `(1, 2)`.
    pub fn write_text(self, bytes: &[u8], text: &mut String) {
        // The commonest type has a copy of its own, in which the format is a constant.
        if let (Self::F32, Some(format), Some(&bits)) = (self, Self::F32.float_format(), bytes.first_chunk()) {
            return write_float(format, u32::from_le_bytes(bits).into(), text);
        }
        if let Some(format) = self.float_format() {
            return write_float(format, self.read_bits(bytes), text);
        }
        match self.read(bytes) {
            Number::Pred(value) => text.push_str(if value { "true" } else { "false" }),
            Number::Integer(value) if value < 0 => text.push_str(itoa::Buffer::new().format(value as i64)),
            Number::Integer(value) => text.push_str(itoa::Buffer::new().format(value as u64)),
            _ => {
                text.push('(');
                self.real().write_text(bytes, text);
                text.push_str(", ");
                self.real().write_text(&bytes[self.real().bytes()..], text);
                text.push(')');
            }
        }
    }

    /// The bits of the element at the start of `bytes`, which is not complex.
    #[inline]
    pub(crate) fn read_bits(self, bytes: &[u8]) -> u64 {
        bytes[..self.bytes()].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    /// Appends the low bits of `bits` as an element, which is not complex.
    #[inline]
    pub(crate) fn write_bits(self, bits: u64, bytes: &mut Vec<u8>) {
        let end = bytes.len() + self.bytes();
        bytes.extend_from_slice(&(bits & u64::MAX >> (64 - self.bits())).to_le_bytes());
        bytes.truncate(end);
    }
}

/// An `f64` that rounds to a narrower format as the integer itself would.
fn round_to_odd(integer: i128) -> f64 {
    let magnitude = integer.unsigned_abs();
    let excess = (128 - magnitude.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
    let sticky = u128::from(magnitude.trailing_zeros() < excess);
    (((magnitude >> excess | sticky) << excess) as f64).copysign(integer as f64)
}
