//! `LiteralProto`, which holds an array's elements in the order of its layout.

use super::wire::{MAX_BYTES, malformed};
use super::{Message, Proto, Writer};
use crate::diagnostic::Diagnostic;
use crate::hlo::Result;
use crate::ir::{ArrayLiteral, ArrayShape, Dims, ElementType, Layout, Literal, Shape};
use smallvec::SmallVec;

/// The field that holds the elements of a type, and whether it holds them as varints rather than as their bytes.
fn data_field(element: ElementType) -> (u32, bool) {
    use ElementType::*;
    let number = match element {
        Pred => 2,
        U8 => 3,
        S32 => 4,
        S64 => 5,
        U32 => 6,
        U64 => 7,
        F32 => 8,
        F64 => 9,
        F16 => 11,
        C64 => 12,
        BF16 => 13,
        S8 => 15,
        U16 => 16,
        S16 => 17,
        // Later types have the same number for their field as for themselves.
        _ => element.number() as u32,
    };
    (number, matches!(element, Pred | S32 | S64 | U32 | U64))
}

/// The row-major index of each element, in the order in which a layout stores them.
fn stored_order(dims: &[i64], layout: &Layout) -> impl Iterator<Item = usize> + use<> {
    let stride = |dimension: usize| dims[dimension + 1..].iter().product::<i64>() as usize;
    let axis = |&dimension: &u32| (dims[dimension as usize] as usize, stride(dimension as usize), 0);
    let mut axes: SmallVec<[_; 4]> = layout.minor_to_major.iter().map(axis).collect();
    std::iter::successors(Some(0), move |&(mut index)| {
        for (size, stride, place) in &mut axes {
            *place += 1;
            if place < size {
                return Some(index + *stride);
            }
            (*place, index) = (0, index - (*size - 1) * *stride);
        }
        None
    })
}

/// The layout of an array, if that moves any of its elements.
fn reordering(shape: &ArrayShape) -> Option<&Layout> {
    let moves = |layout: &&Layout| !layout.is_row_major() && layout.orders(shape.rank());
    shape.layout.as_ref().filter(moves).filter(|_| shape.element_count() > Some(0))
}

impl Proto for Literal {
    fn decode(message: &Message) -> Result<Self> {
        match message.get(1)? {
            Shape::Array(shape) => decode_array(message, shape),
            Shape::Tuple(_) | Shape::Token => message.list(10).map(Self::Tuple),
            shape => Err(Diagnostic::new(format!("a literal cannot be {shape}"))),
        }
    }

    fn encode(&self, writer: &mut Writer) {
        encode_as(self, &self.shape(), writer);
    }
}

fn decode_array(message: &Message, shape: ArrayShape) -> Result<Literal> {
    if message.has(34) && message.ints::<Dims>(34)? != shape.dims {
        return Err(Diagnostic::new(format!("a literal of {shape} that does not fill its bounds is not supported")));
    }
    let shape = ArrayShape { dynamic: 0, ..shape };
    let element = shape.element;
    let (number, is_varint) = data_field(element);
    let mut data = Vec::new();
    if is_varint {
        message.each_int(number, |value| element.write_bits(value as u64, &mut data))?;
    } else {
        message.chunks(number).try_for_each(|chunk| chunk.map(|chunk| data.extend_from_slice(chunk)))?;
    }
    from_stored(shape, data)
}

/// The literal whose elements are these, in the order of its layout. With none, it is elided.
pub(super) fn from_stored(shape: ArrayShape, mut data: Vec<u8>) -> Result<Literal> {
    let (element, width) = (shape.element, shape.element.bytes());
    if element.bits() < 8 {
        data.iter_mut().for_each(|byte| *byte &= (1 << element.bits()) - 1);
    }
    let found = data.len() / width;
    let literal = if data.is_empty() {
        Literal::elided(&shape.clone().into())
    } else if shape.byte_size() != Some(data.len()) {
        None
    } else {
        if let Some(layout) = reordering(&shape) {
            let stored = data.clone();
            for (bytes, index) in stored.chunks_exact(width).zip(stored_order(&shape.dims, layout)) {
                data[index * width..][..width].copy_from_slice(bytes);
            }
        }
        ArrayLiteral::new(shape.clone(), data).map(Literal::Array)
    };
    literal.ok_or_else(|| malformed(format_args!("a literal of {shape} has {found} elements")))
}

/// Writes a literal in the layouts of `shape`. An elided array has no elements.
pub(super) fn encode_as(literal: &Literal, shape: &Shape, writer: &mut Writer) {
    match (literal, shape) {
        (Literal::Tuple(elements), Shape::Tuple(shapes)) if elements.len() == shapes.len() => {
            writer.put(1, shape);
            for (element, shape) in elements.iter().zip(shapes) {
                writer.message(10, |writer| encode_as(element, shape, writer));
            }
        }
        (Literal::Array(array), _) => {
            let layout = shape.as_array().and_then(|shape| shape.layout.clone()).and_then(Layout::unpacked);
            encode_array(array, &ArrayShape { layout, ..array.shape().clone() }, writer);
        }
        (Literal::Elided(shape), _) => _ = writer.put(1, shape),
        (Literal::Tuple(_), _) => literal.encode(writer),
    }
}

fn encode_array(array: &ArrayLiteral, shape: &ArrayShape, writer: &mut Writer) {
    let (element, count) = (shape.element, shape.element_count().unwrap_or(0));
    let (number, is_varint) = data_field(element);
    writer.put(1, shape);
    writer.is_too_large |= writer.bytes.len() + count * if is_varint { 1 } else { element.bytes() } > MAX_BYTES;
    if writer.is_too_large {
        return;
    }
    let order: Box<dyn Iterator<Item = usize>> = match reordering(shape) {
        Some(layout) => Box::new(stored_order(&shape.dims, layout)),
        None if is_varint || array.splat().is_some() => Box::new(0..count),
        None => {
            writer.bytes(number, array.stored_bytes());
            return;
        }
    };
    if is_varint {
        writer.ints(number, order.map(|index| array.number(index).as_integer().unwrap_or(0) as i64));
    } else {
        writer.message(number, |writer| order.for_each(|index| writer.bytes.extend_from_slice(array.element(index))));
    }
}
