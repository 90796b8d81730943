//! XLA's protos, both ways. Ops take their field numbers from the op tables, and the other messages state theirs here,
//! so there is no generated code.

/// Implements [`Proto`] for structs whose fields are each one field of the message. A row is `number: field as kind`.
macro_rules! messages {
    ($($name:ty { $($number:literal: $field:tt as $kind:ident,)* })*) => {$(
        impl Proto for $name {
            fn decode(message: &Message) -> Result<Self> {
                let mut value = Self::default();
                $(value.$field = messages!(@read $kind message $number);)*
                Ok(value)
            }

            fn encode(&self, writer: &mut Writer) {
                $(messages!(@write $kind writer $number self.$field);)*
            }
        }
    )*};
    (@read string $message:ident $number:literal) => { $message.str($number)?.into() };
    (@read double $message:ident $number:literal) => { f64::from_le_bytes($message.fixed($number)?) };
    (@read $kind:ident $message:ident $number:literal) => { $message.$kind($number)? };
    (@write string $writer:ident $number:literal $value:expr) => { $writer.bytes($number, &$value) };
    (@write double $writer:ident $number:literal $value:expr) => { $writer.fixed($number, $value.to_le_bytes()) };
    (@write ints $writer:ident $number:literal $value:expr) => { $writer.slice($number, &$value) };
    (@write list $writer:ident $number:literal $value:expr) => { $writer.list($number, &$value) };
    (@write $int:ident $writer:ident $number:literal $value:expr) => { $writer.int($number, $value) };
}

mod annotation;
mod computation;
mod devices;
mod field;
mod literal;
mod module;
mod shape;
mod snapshot;
mod wire;

pub use snapshot::{Snapshot, from_proto};

use super::{Instruction, Module, Result, Sharding};
use crate::diagnostic::Diagnostic;
use crate::ir::{Literal, Op};
use wire::{Message, Writer};

/// A value that is one of XLA's messages.
trait Proto: Sized {
    fn decode(message: &Message) -> Result<Self>;
    fn encode(&self, writer: &mut Writer);
}

/// Writes an `HloModuleProto` whose ids fit 32 bits. It is an error if that would take 2 GiB, which no reader accepts.
pub fn to_proto(module: &Module) -> Result<Vec<u8>> {
    // Growing the buffer past large constants would hold them twice.
    let room = |instruction: &Instruction| match &instruction.op {
        Op::Constant { literal } if let Literal::Array(array) = &**literal => 256 + array.stored_bytes().len(),
        _ => 256,
    };
    let room: usize = module.computations.iter().flat_map(|computation| &computation.instructions).map(room).sum();
    let mut writer = Writer { bytes: Vec::with_capacity(room.min(wire::MAX_BYTES) + (1 << 16)), is_too_large: false };
    module.encode(&mut writer);
    if writer.is_too_large || writer.bytes.len() > wire::MAX_BYTES {
        return Err(Diagnostic::new("the module is too large for a proto, which must stay under 2 GiB"));
    }
    Ok(writer.bytes)
}

impl Sharding {
    /// Reads an `OpSharding`.
    pub fn from_proto(bytes: &[u8]) -> Result<Self> {
        Self::decode(&Message::new(bytes)?)
    }

    /// Writes an `OpSharding`.
    pub fn to_proto(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        self.encode(&mut writer);
        writer.bytes
    }
}
