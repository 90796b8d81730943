//! The text of constants.

use super::large_literal::MANY_ELEMENTS;
use super::{Cursor, Output};
use crate::hlo::Result;
use crate::ir::{ArrayLiteral, ArrayShape, ElementType, FloatFormat, Literal, Shape};
use std::ops::Range;

/// An array with no elements shows up to this many pairs of empty braces. `{...}` stands for more, and hides nothing.
const MAX_EMPTY_ROWS: i64 = 1 << 16;

/// The most bytes in an array that is written as one number other than zero.
const MAX_BARE_BYTES: usize = 1 << 28;

impl Cursor<'_> {
    /// The value of a constant of a known shape.
    pub fn literal(&mut self, shape: &Shape) -> Result<Literal> {
        let start = self.offset();
        self.skip_repeated_shape();
        let mut ahead = *self;
        if ahead.eat(b'{') && ahead.eat_str("...") {
            ahead.expect(b'}')?;
            *self = ahead;
            return Literal::elided(shape).ok_or_else(|| self.no_literal(start, shape));
        }
        match shape {
            Shape::Array(array) if array.byte_size().is_some() => self.array_literal(array),
            Shape::Tuple(shapes) => self.enclosed(b"()", |cursor| {
                let element = |shape| cursor.literal(shape).inspect(|_| _ = cursor.eat(b','));
                shapes.iter().map(element).collect::<Result<_>>().map(Literal::Tuple)
            }),
            _ => Err(self.no_literal(start, shape)),
        }
    }

    fn no_literal(&self, start: usize, shape: &Shape) -> crate::diagnostic::Diagnostic {
        self.error_since(start, format_args!("a constant must be made of arrays whose size fits 63 bits, not {shape}"))
    }

    /// In 2017, a literal began with its shape.
    fn skip_repeated_shape(&mut self) {
        let mut ahead = *self;
        if self.is_at_shape() && ahead.shape(true).is_ok() && !matches!(ahead.peek(), b',' | b')') {
            *self = ahead;
        }
    }

    /// A literal in which each array follows its shape.
    pub fn shaped_literal(&mut self) -> Result<Literal> {
        if self.peek() == b'(' {
            return self.nested(|cursor| cursor.list(b"()", Self::shaped_literal)).map(Literal::Tuple);
        }
        let shape = self.shape(true)?;
        self.literal(&shape)
    }

    fn array_literal(&mut self, shape: &ArrayShape) -> Result<Literal> {
        let (start, element, bytes) = (self.offset(), shape.element, shape.byte_size().unwrap_or(0));
        let mut data = match (element, element.real().float_format()) {
            (ElementType::F32, Some(format)) => self.elements(shape, |cursor, data| {
                cursor.float_bits(ElementType::F32, format).map(|bits| data.extend((bits as u32).to_le_bytes()))
            }),
            (_, Some(format)) if element.is_complex() => self.elements(shape, |cursor, data| {
                for punctuation in [b'(', b','] {
                    cursor.expect(punctuation)?;
                    element.real().write_bits(cursor.float_bits(element.real(), format)?, data);
                }
                cursor.expect(b')')
            }),
            (_, Some(format)) => self.elements(shape, |cursor, data| {
                cursor.float_bits(element, format).map(|bits| element.write_bits(bits, data))
            }),
            (_, None) => self.elements(shape, |cursor, data| {
                cursor.integer_bits(element).map(|bits| element.write_bits(bits, data))
            }),
        }?;
        // XLA takes a number with no braces as the first element of an array whose others are zero.
        if data.len() < bytes && data.iter().any(|&byte| byte != 0) {
            if bytes > MAX_BARE_BYTES {
                return Err(self.error_since(start, format_args!("expects the elements of {shape} in braces")));
            }
            let first = std::mem::replace(&mut data, vec![0; bytes]);
            data[..first.len()].copy_from_slice(&first);
        }
        let literal = ArrayLiteral::new(ArrayShape { dynamic: 0, ..shape.clone() }, data);
        literal.map(Literal::Array).ok_or_else(|| self.no_literal(start, &shape.clone().into()))
    }

    fn elements(
        &mut self,
        shape: &ArrayShape,
        element: impl Fn(&mut Self, &mut Vec<u8>) -> Result<()> + Sync,
    ) -> Result<Vec<u8>> {
        let (count, bytes) = (shape.element_count().unwrap_or(0), shape.byte_size().unwrap_or(0));
        let dims = if self.peek() == b'{' || count == 0 { &shape.dims[..] } else { &[] };
        if count >= MANY_ELEMENTS
            && !dims.is_empty()
            && let Some(data) = self.many_elements(shape, &element)
        {
            return Ok(data);
        }
        // The shape alone must not decide how much memory is taken.
        let mut data = Vec::with_capacity(bytes.min(self.rest().len()) + 8);
        self.rows(dims, &mut |cursor| element(cursor, &mut data)).map(|()| data)
    }

    /// Nested braces. As in XLA, commas count for nothing.
    fn rows(&mut self, dims: &[i64], element: &mut impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let Some((&size, inner)) = dims.split_first() else { return element(self) };
        self.expect(b'{')?;
        let mut count = 0;
        loop {
            match self.peek() {
                b',' => self.advance(1),
                b'}' if count == size => return self.expect(b'}'),
                b'}' => return Err(self.expects(format_args!("{size} elements in this dimension, not {count}"))),
                _ if count == size => return Err(self.expects(format_args!("`}}` after {size} elements"))),
                _ => {
                    if inner.is_empty() { element(self) } else { self.rows(inner, element) }?;
                    count += 1;
                }
            }
        }
    }

    #[inline]
    fn integer_bits(&mut self, element: ElementType) -> Result<u64> {
        let start = self.offset();
        if element == ElementType::Pred {
            let is_word = self.peek().is_ascii_alphabetic();
            return Ok(if is_word { self.read::<bool>()? } else { self.wide_integer()? != 0 }.into());
        }
        let value = self.wide_integer()?;
        // XLA takes either spelling of 64 bits.
        let range = if element.bits() == 64 { None } else { element.integer_range() };
        let (least, greatest) = range.unwrap_or((i64::MIN.into(), u64::MAX.into()));
        if value < least || value > greatest {
            return Err(self.error_since(start, format_args!("{value} is out of range for {element}")));
        }
        Ok(value as u64)
    }

    #[inline(always)]
    fn float_bits(&mut self, element: ElementType, format: FloatFormat) -> Result<u64> {
        let (start, value) = (self.offset(), self.float()?);
        if element == ElementType::F32 && (value as f32).is_finite() {
            return Ok((value as f32).to_bits().into());
        }
        let bits = format.encode(value);
        if value.is_finite() && !format.decode(bits).is_finite() {
            return Err(self.error_since(start, format_args!("{value:?} is out of range for {element}")));
        }
        if !(value.is_nan() && self.touches() && self.eat_str("(0x")) {
            return Ok(bits);
        }
        let digits = self.peek_while(|byte| byte.is_ascii_hexdigit());
        self.advance(digits.len());
        self.expect(b')')?;
        let payload = u64::from_str_radix(digits, 16).ok();
        let payload =
            payload.filter(|payload| format.infinity().is_some() && (1..=format.mantissa_mask()).contains(payload));
        let payload = payload.ok_or_else(|| self.error_since(start, format_args!("{element} has no such NaN")))?;
        Ok(bits & !format.mantissa_mask() | payload)
    }
}

impl Output<'_> {
    /// With `shaped`, each array follows its shape. An array of more than `limit` elements is elided.
    pub fn literal(&mut self, literal: &Literal, shaped: bool, limit: usize) -> &mut Self {
        let shape = match literal {
            Literal::Array(array) => array.shape(),
            Literal::Elided(shape) => shape,
            Literal::Tuple(elements) => {
                return self.str("( ").join(", ", elements, |out, item| out.literal(item, shaped, limit)).str(" )");
            }
        };
        if shaped {
            self.array_shape(shape, true).str(" ");
        }
        let count = shape.element_count().unwrap_or(usize::MAX);
        let rows = shape.dims.iter().take_while(|&&size| size > 0).fold(1i64, |rows, &size| rows.saturating_mul(size));
        match literal {
            Literal::Array(array) if (MANY_ELEMENTS..=limit).contains(&count) => self.many_elements(array, count),
            Literal::Array(array) if count <= limit && (count > 0 || rows <= MAX_EMPTY_ROWS) => {
                self.elements(array, 0..usize::MAX)
            }
            _ => self.str("{...}"),
        }
    }

    /// Some elements of an array, each with the braces and the comma before it, and the braces after it.
    pub fn elements(&mut self, array: &ArrayLiteral, wanted: Range<usize>) -> &mut Self {
        self.rows(array, &wanted, 0, 0, 0..array.shape().element_count().unwrap_or(0))
    }

    /// What is wanted of the part of an array below `depth` dimensions, which is number `place` in its parent.
    fn rows(
        &mut self,
        array: &ArrayLiteral,
        wanted: &Range<usize>,
        depth: usize,
        place: usize,
        part: Range<usize>,
    ) -> &mut Self {
        let ArrayShape { element, dims, .. } = array.shape();
        let Some(size) = dims.get(depth).map(|&size| size as usize) else {
            element.write_text(array.element(0), &mut self.text);
            return self;
        };
        let is_innermost = depth + 1 == dims.len();
        let space = if is_innermost && (depth == 0 || size <= 1) { "" } else { " " };
        if part.start >= wanted.start {
            self.str("{").str(space);
            if dims.len() > 3 && depth > 0 && !is_innermost {
                self.str("/*i").int(depth as i64 - 1).str("=").int(place as i64).str("*/ ");
            }
        }
        let stride = part.len() / size.max(1);
        let first = wanted.start.saturating_sub(part.start) / stride.max(1);
        for index in first..size.min((wanted.end - part.start).div_ceil(stride.max(1))) {
            let start = part.start + index * stride;
            if !self.spill() {
                break;
            } else if index > 0 && start >= wanted.start {
                self.str(", ");
            }
            match element {
                _ if !is_innermost => _ = self.rows(array, wanted, depth + 1, index, start..start + stride),
                ElementType::Pred => self.text.push(if array.element(start) == [0] { '0' } else { '1' }),
                _ => element.write_text(array.element(start), &mut self.text),
            }
        }
        if part.end <= wanted.end { self.str(space).str("}") } else { self }
    }
}
