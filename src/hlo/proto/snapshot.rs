//! The messages that hold a module: `HloProto`, `HloSnapshot` and `HloUnoptimizedSnapshot`.

use super::wire::malformed;
use super::{Message, Proto, literal};
use crate::diagnostic::Diagnostic;
use crate::hlo::{Module, Result, names};
use crate::ir::{Literal, Shape};

/// A module, and the arguments that it was run on.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    /// The program.
    pub module: Module,
    /// One for each parameter of the first device, or none if none were saved. A token is an empty tuple.
    pub arguments: Vec<Literal>,
}

impl Snapshot {
    /// Reads whatever [`from_proto`] reads. Only the snapshots have arguments.
    pub fn from_proto(bytes: &[u8]) -> Result<Self> {
        let Contents { module, arguments, mut trailer } = Contents::new(bytes)?;
        let (module, mut values) = (Module::decode(&module)?, Vec::new());
        match arguments {
            Arguments::Literals(snapshot) => values = snapshot.list(2)?,
            Arguments::Partitions(wrapper) => {
                let first = wrapper.messages(2).next().transpose()?.unwrap_or_default();
                values.extend(first.list(1)?);
                for _ in first.values(2) {
                    values.push(serialized_literal(&mut trailer)?);
                }
            }
        }
        Ok(Self { module, arguments: values })
    }
}

/// Reads the module in an `HloModuleProto`, an `HloProto`, an `HloSnapshot` or an `HloUnoptimizedSnapshot`. Shapes are
/// not checked: see [`verify`](crate::hlo::verify). A constant with no literal is elided.
pub fn from_proto(bytes: &[u8]) -> Result<Module> {
    Module::decode(&Contents::new(bytes)?.module)
}

struct Contents<'a> {
    module: Message<'a>,
    arguments: Arguments<'a>,
    /// What follows the proto in the file.
    trailer: &'a [u8],
}

/// A message whose second field holds the arguments, if there are any.
enum Arguments<'a> {
    Literals(Message<'a>),
    /// For each device, its literals or the descriptors of those in the trailer.
    Partitions(Message<'a>),
}

impl<'a> Contents<'a> {
    fn new(bytes: &'a [u8]) -> Result<Self> {
        // To get past 2 GiB, XLA dumps an unoptimized snapshot as its length, itself, and then its arguments.
        let framed = || {
            let mut rest = bytes;
            let length = prost::decode_length_delimiter(&mut rest).ok()?;
            Self::unwrap(rest.split_off(..length)?, rest).ok()
        };
        Self::unwrap(bytes, &[]).or_else(|error| framed().ok_or(error))
    }

    /// Each wrapper holds the next in its first field.
    fn unwrap(bytes: &'a [u8], trailer: &'a [u8]) -> Result<Self> {
        let outer = Message::new(bytes)?;
        if holds_instructions(&outer) {
            return Ok(Self { module: outer, arguments: Arguments::Literals(Message::default()), trailer });
        }
        let middle = Message::new(outer.bytes(1).unwrap_or_default()).unwrap_or_default();
        if holds_instructions(&middle) {
            return Ok(Self { module: middle, arguments: Arguments::Partitions(outer), trailer });
        }
        let inner = Message::new(middle.bytes(1).unwrap_or_default()).ok().filter(holds_instructions);
        let module =
            inner.ok_or_else(|| Diagnostic::new("this proto is no HloModuleProto, HloProto or HloSnapshot"))?;
        Ok(Self { module, arguments: Arguments::Literals(outer), trailer })
    }
}

/// Whether a message has a word where a module has its first opcode. The wrappers have numbers there, or nothing.
fn holds_instructions(message: &Message) -> bool {
    let opcode = || message.messages(3).next()?.ok()?.messages(2).next()?.ok()?.str(2).ok();
    opcode().is_some_and(names::is_identifier)
}

fn take<'a>(bytes: &mut &'a [u8], length: Option<usize>) -> Result<&'a [u8]> {
    length.and_then(|length| bytes.split_off(..length)).ok_or_else(|| malformed("an argument is cut short"))
}

/// The length of a `ShapeProto` in eight bytes, that proto, and the elements of each of its arrays.
fn serialized_literal(bytes: &mut &[u8]) -> Result<Literal> {
    let length = take(bytes, Some(8))?.try_into().map(u64::from_le_bytes).ok().and_then(|it| it.try_into().ok());
    let shape = Shape::decode(&Message::new(take(bytes, length)?)?)?;
    serialized_elements(bytes, shape)
}

fn serialized_elements(bytes: &mut &[u8], shape: Shape) -> Result<Literal> {
    let array = match shape {
        Shape::Array(array) if array.is_static() && array.element.bits().is_power_of_two() => array,
        Shape::Token => return Ok(Literal::default()),
        Shape::Tuple(shapes) => {
            return shapes
                .into_iter()
                .map(|it| serialized_elements(bytes, it))
                .collect::<Result<_>>()
                .map(Literal::Tuple);
        }
        _ => return Err(Diagnostic::new(format!("an argument of {shape} in this kind of snapshot is not supported"))),
    };
    let (bits, count) = (array.element.bits() as usize, array.element_count());
    let stored = take(bytes, count.and_then(|count| count.checked_mul(bits)).map(|bits| bits.div_ceil(8)))?;
    // Elements narrower than a byte share one, from its lowest bits.
    let narrow = |index: usize| stored[index * bits / 8] >> (index * bits % 8);
    literal::from_stored(array, if bits < 8 { (0..count.unwrap_or(0)).map(narrow).collect() } else { stored.into() })
}
