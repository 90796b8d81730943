//! The functions that work on the bits of numbers.

use crate::ir::{ElementType, Specials};
use crate::passes::Tensor;

impl<'c: 'a, 'a> Tensor<'c, 'a> {
    /// The float next to each, in the direction of `goal`. Floats of one sign are ordered as their bits are.
    pub(super) fn next_after(self, goal: Self) -> Self {
        let element = self.element();
        let unsigned = ElementType::integer(false, element.bits()).unwrap_or(ElementType::U8);
        let (bits, format) = (self.bitcast(unsigned), element.float_format());
        let is_signed = format.is_some_and(|format| format.signed);
        let grows = if is_signed { self.lt(goal) ^ self.lt(0) } else { self.lt(goal) };
        let mut next = grows.select(bits + 1, bits - 1);
        if is_signed {
            let sign = bits.like(1) << i64::from(element.bits() - 1);
            next = self.eq(0).select((goal.bitcast(unsigned) & sign) | 1, next);
            if format.is_some_and(|format| format.specials == Specials::NanNegativeZero) {
                next = next.eq(sign).select(0, next);
            }
        }
        let next = self.eq(goal).select(goal, next.bitcast(element));
        self.ne(self).select(self, goal.ne(goal).select(goal, next))
    }

    /// The high half of each product of integers.
    pub(super) fn multiply_high(self, other: Self) -> Self {
        let element = self.element();
        if element.bits() < 64 {
            let wide = if element.is_signed() { ElementType::S64 } else { ElementType::U64 };
            return ((self.convert(wide) * other.convert(wide)) >> i64::from(element.bits())).convert(element);
        }
        let ([a, b], low) = ([self, other].map(|x| x.convert(ElementType::U64)), |x: Self| x & 0xFFFF_FFFF);
        let middle = (a >> 32) * low(b) + ((low(a) * low(b)) >> 32);
        let high =
            ((a >> 32) * (b >> 32) + (middle >> 32) + ((low(a) * (b >> 32) + low(middle)) >> 32)).convert(element);
        // Read as unsigned, a negative factor is 2^64 too large.
        if element.is_signed() { high - self.ge(0).select(0, other) - other.ge(0).select(0, self) } else { high }
    }
}
