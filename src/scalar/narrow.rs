//! Rounding to floats narrower than f32, and their encodings.

use super::float::two_to;
use super::term::Term;
use super::{Primitive, Type};
use crate::ir::{ElementType, FloatFormat, Specials};

/// The `F32` value of stored bits.
pub(super) fn decode(stored: Term<'_>, element: ElementType) -> Term<'_> {
    let code = stored.unsigned_resize(Type::I32);
    match element.float_format() {
        _ if element == ElementType::F16 => stored.convert(Primitive::HalfToFloat, Type::F32),
        Some(format) if element.bits() <= 8 => Encoding::new(format).decode(code),
        _ => (code << 16).reinterpret(),
    }
}

/// The `element` nearest to an `F32`: its value and its stored bits.
pub(super) fn round(x: Term<'_>, element: ElementType) -> (Term<'_>, Term<'_>) {
    let stored = match element.float_format() {
        _ if element == ElementType::F16 => x.convert(Primitive::FloatToHalf, Type::I16),
        Some(format) if element.bits() <= 8 => Encoding::new(format).encode(x).resize(Type::I8),
        _ => {
            let bits = x.bits();
            let rounded = add_half_to_even(bits, 16).unless(x.is_nan(), bits | 0x40_0000);
            return ((rounded & !0xffff).reinterpret(), (rounded >> 16).resize(Type::I16));
        }
    };
    (decode(stored, element), stored)
}

/// Narrows an `F64` so that rounding the result again equals rounding once: an inexact result is the odd neighbour.
pub(super) fn round_to_odd(x: Term<'_>) -> Term<'_> {
    let nearest = x.resize(Type::F32);
    let (bits, widened) = (nearest.bits(), nearest.resize(Type::F64));
    let toward_zero = bits.unless(widened.abs().gt(x.abs()), bits - 1);
    bits.unless(widened.ne(x), toward_zero | 1).reinterpret()
}

/// Rounds the bits of an IEEE float to fewer mantissa bits, and flushes what fewer exponent bits cannot hold.
pub(super) fn reduce_precision(
    bits: Term<'_>,
    format: FloatFormat,
    exponent_bits: i64,
    mantissa_bits: i64,
) -> Term<'_> {
    let shift = i64::from(format.mantissa_bits);
    let infinity = ((1 << format.exponent_bits) - 1) << shift;
    let magnitude = bits & !bits.sign_bit();
    let mut reduced = magnitude;
    if (0..shift).contains(&mantissa_bits) {
        let dropped = shift - mantissa_bits;
        reduced = add_half_to_even(reduced, dropped) & (-1 << dropped);
    }
    if (1..format.exponent_bits.into()).contains(&exponent_bits) {
        let (bias, reduced_bias) = (i64::from(format.bias), (1 << (exponent_bits - 1)) - 1);
        let overflows = reduced.ge((bias + reduced_bias + 1) << shift);
        reduced = reduced.unless(overflows, infinity).unless(reduced.lt((bias - reduced_bias + 1) << shift), 0);
    }
    (reduced | (bits & bits.sign_bit())).unless(magnitude.gt(infinity), bits)
}

/// Adds what makes dropping the low `dropped` bits round to nearest, with ties to even.
fn add_half_to_even(bits: Term<'_>, dropped: i64) -> Term<'_> {
    bits + ((1 << (dropped - 1)) - 1) + ((bits >> dropped) & 1)
}

/// The codes of a float of at most 8 bits.
struct Encoding {
    format: FloatFormat,
    /// The bits of the exponent and the mantissa.
    magnitude_bits: i64,
    /// How many more mantissa bits f32 has.
    dropped: i64,
    /// f32's bias less this one, in f32's exponent field.
    rebias: i64,
    /// The code of the largest finite value.
    largest: i64,
    /// The value of the code 1.
    smallest: f64,
}

impl Encoding {
    fn new(format: FloatFormat) -> Self {
        let (mantissa_bits, bias) = (i64::from(format.mantissa_bits), i64::from(format.bias));
        let magnitude_bits = i64::from(format.exponent_bits) + mantissa_bits;
        Self {
            format,
            magnitude_bits,
            dropped: 23 - mantissa_bits,
            rebias: (127 - bias) << 23,
            largest: format.max_finite() as i64,
            smallest: two_to(1 - bias - mantissa_bits),
        }
    }

    fn decode<'a>(&self, code: Term<'a>) -> Term<'a> {
        let sign_bit = 1 << self.magnitude_bits;
        let magnitude = code & (sign_bit - 1);
        let normal = ((magnitude << self.dropped) + self.rebias).reinterpret();
        let tiny = match self.format.has_zero() {
            true => magnitude.convert(Primitive::SignedToFloat, Type::F32) * self.smallest,
            false => normal.constant(self.smallest / 2.0),
        };
        let finite = normal.unless(magnitude.lt(1 << self.format.mantissa_bits), tiny);
        let value = match self.format.specials {
            Specials::Ieee => finite
                .unless(magnitude.gt(self.largest), f64::INFINITY)
                .unless(magnitude.gt(self.largest + 1), f64::NAN),
            Specials::NanAllOnes => finite.unless(magnitude.gt(self.largest), f64::NAN),
            Specials::NanNegativeZero => finite.unless(code.eq(sign_bit), f64::NAN),
            Specials::None => finite,
        };
        (value.bits() | ((code & sign_bit) << (31 - self.magnitude_bits))).reinterpret()
    }

    fn encode<'a>(&self, x: Term<'a>) -> Term<'a> {
        let sign_bit = 1 << self.magnitude_bits;
        let magnitude = self.encode_magnitude(x.abs());
        let sign = (x.bits() >> 31) << self.magnitude_bits;
        let saturated = |limit: i64| magnitude.combine(Primitive::UnsignedMin, limit);
        match self.format.specials {
            Specials::Ieee => {
                let quiet_nan = self.largest + 1 + (1 << (self.format.mantissa_bits - 1));
                saturated(self.largest + 1).unless(x.is_nan(), quiet_nan) | sign
            }
            Specials::NanAllOnes if self.format.signed => saturated(self.largest + 1) | sign,
            Specials::NanAllOnes => saturated(self.largest + 1)
                .unless(if self.format.has_zero() { x.lt(0.0) } else { x.le(0.0) }, self.largest + 1),
            Specials::NanNegativeZero => {
                (magnitude | sign).unless(magnitude.eq(0), 0).unless(magnitude.gt(self.largest), sign_bit)
            }
            Specials::None => (saturated(self.largest) | sign).unless(x.is_nan(), sign_bit),
        }
    }

    /// The nearest code if the exponent had no upper limit.
    fn encode_magnitude<'a>(&self, x: Term<'a>) -> Term<'a> {
        if !self.format.has_zero() {
            return ((x.bits() + (1 << 22)) >> 23).unless(x.lt(self.smallest * 0.75), 0);
        }
        let normal = (add_half_to_even(x.bits(), self.dropped) - self.rebias) >> self.dropped;
        // Adding a float whose last place is the smallest subnormal leaves the rounded code in its low bits.
        let offset = x.constant(self.smallest * two_to(23));
        normal.unless(x.lt(two_to((1 - self.format.bias).into())), (x + offset).bits() - offset.bits())
    }
}
