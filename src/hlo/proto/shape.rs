//! `ShapeProto`, `LayoutProto` and `ProgramShapeProto`.

use super::wire::malformed;
use super::{Message, Proto, Writer};
use crate::diagnostic::Diagnostic;
use crate::hlo::{Result, Signature};
use crate::ir::{ArrayShape, Dims, ElementType, Layout, LayoutDetails, Shape};

// The numbers in `PrimitiveType` that are not element types.
const TUPLE: i64 = 13;
const OPAQUE: i64 = 14;
const TOKEN: i64 = 17;
const BUFFER: i64 = 34;

fn element_type(number: i64) -> Result<ElementType> {
    let element = i32::try_from(number).ok().and_then(ElementType::from_number);
    element.ok_or_else(|| Diagnostic::new(format!("no element type has the number {number}")))
}

impl Proto for Shape {
    fn decode(message: &Message) -> Result<Self> {
        Ok(match message.int(2)? {
            TUPLE => Self::Tuple(message.list(4)?),
            OPAQUE => Self::Opaque,
            TOKEN => Self::Token,
            BUFFER => Self::Buffer(message.get(4)?),
            _ => Self::Array(ArrayShape::decode(message)?),
        })
    }

    fn encode(&self, writer: &mut Writer) {
        match self {
            Self::Array(array) => array.encode(writer),
            Self::Tuple(elements) => _ = writer.int(2, TUPLE).list(4, elements),
            Self::Opaque => _ = writer.int(2, OPAQUE),
            Self::Token => _ = writer.int(2, TOKEN),
            Self::Buffer(array) => _ = writer.int(2, BUFFER).put(4, array),
        }
    }
}

impl Proto for ArrayShape {
    fn decode(message: &Message) -> Result<Self> {
        let mut array = Self { dims: message.ints(3)?, ..Self::scalar(element_type(message.int(2)?)?) };
        if array.rank() > Self::MAX_RANK {
            return Err(Diagnostic::new(format!("an array has at most {} dimensions", Self::MAX_RANK)));
        }
        let flags: Dims = message.ints(6)?;
        for (dimension, &size) in array.dims.iter().enumerate() {
            if size < 0 && size != Self::UNBOUNDED {
                return Err(malformed(format_args!("a dimension has the size {size}")));
            }
            array.dynamic |= u64::from(size < 0 || flags.get(dimension).is_some_and(|&flag| flag != 0)) << dimension;
        }
        array.layout = message.get::<Layout>(5)?.unless_plain();
        if array.layout.as_ref().is_some_and(|it| it.minor_to_major.len() != array.rank() && !it.is_automatic()) {
            return Err(malformed(format_args!("the layout of {array} has another rank")));
        }
        Ok(array)
    }

    fn encode(&self, writer: &mut Writer) {
        writer.int(2, self.element.number()).slice(3, &self.dims);
        match &self.layout {
            Some(layout) => writer.put(5, layout),
            None => writer.put(5, &Layout::row_major(self.rank())),
        };
        writer.ints(6, (0..self.rank()).map(|dimension| self.is_dynamic_dimension(dimension).into()));
    }
}

impl Proto for Layout {
    fn decode(message: &Message) -> Result<Self> {
        let mut layout = Self::default();
        message.each_int(1, |dimension| layout.minor_to_major.push(dimension.try_into().unwrap_or(u32::MAX)))?;
        let optional_type = |number| Some(message.int(number)).filter(|it| *it != Ok(0)).map(|it| element_type(it?));
        let details = LayoutDetails {
            tiles: message.list(6)?,
            tail_padding_alignment: Some(message.int(16)?).filter(|&alignment| alignment > 1),
            index_type: optional_type(11).transpose()?,
            pointer_type: optional_type(12).transpose()?,
            element_size_in_bits: message.int(7)?,
            memory_space: message.int(8)?,
            splits: message.list(17)?,
            dynamic_shape_metadata_prefix_bytes: message.int(15)?,
        };
        layout.details = (details != LayoutDetails::default()).then(|| details.into());
        Ok(layout)
    }

    fn encode(&self, writer: &mut Writer) {
        writer.ints(1, self.minor_to_major.iter().map(|&dimension| dimension.into()));
        if let Some(details) = &self.details {
            writer.list(6, &details.tiles).int(7, details.element_size_in_bits).int(8, details.memory_space);
            writer.int(11, details.index_type.map_or(0, ElementType::number));
            writer.int(12, details.pointer_type.map_or(0, ElementType::number));
            writer.int(15, details.dynamic_shape_metadata_prefix_bytes).list(17, &details.splits);
        }
        writer.int(16, self.details.as_ref().and_then(|details| details.tail_padding_alignment).unwrap_or(1));
    }
}

/// A message that is one list of numbers, such as `TileProto` or `ReplicaGroup`.
impl Proto for Dims {
    fn decode(message: &Message) -> Result<Self> {
        message.ints(1)
    }

    fn encode(&self, writer: &mut Writer) {
        writer.slice(1, self);
    }
}

messages! {
    (i64, Dims) { 1: 0 as int, 2: 1 as ints, }
}

impl Proto for Signature {
    fn decode(message: &Message) -> Result<Self> {
        Ok(Self { parameters: message.list(1)?, result: message.get(2)? })
    }

    fn encode(&self, writer: &mut Writer) {
        writer.list(1, &self.parameters).put(2, &self.result);
        (0..self.parameters.len()).for_each(|number| _ = writer.bytes(3, format!("p{number}")));
    }
}
