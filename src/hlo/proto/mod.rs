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
mod wire;

use super::{Module, Result, Sharding};
use crate::diagnostic::Diagnostic;
use crate::ir::Literal;
use wire::{Message, Writer};

/// A value that is one of XLA's messages.
trait Proto: Sized {
    fn decode(message: &Message) -> Result<Self>;
    fn encode(&self, writer: &mut Writer);
}

/// A module, and the arguments that it was run on.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    /// The program.
    pub module: Module,
    /// One for each parameter, or none if none were saved. A token is an empty tuple.
    pub arguments: Vec<Literal>,
}

impl Snapshot {
    /// Reads an `HloSnapshot`, an `HloProto` or an `HloModuleProto`. Only the first has arguments.
    pub fn from_proto(bytes: &[u8]) -> Result<Self> {
        let (module, snapshot) = unwrap(bytes)?;
        Ok(Self { module: Module::decode(&module)?, arguments: snapshot.list(2)? })
    }
}

/// Reads the module in an `HloModuleProto`, an `HloProto` or an `HloSnapshot`. Shapes are not checked: see
/// [`verify`](super::verify). A constant with no literal is elided.
pub fn from_proto(bytes: &[u8]) -> Result<Module> {
    Module::decode(&unwrap(bytes)?.0)
}

/// Writes an `HloModuleProto` whose ids fit 32 bits. It is an error if that would take 2 GiB, which no reader accepts.
pub fn to_proto(module: &Module) -> Result<Vec<u8>> {
    let mut writer = Writer::default();
    module.encode(&mut writer);
    if writer.is_too_large || writer.bytes.len() > wire::MAX_BYTES {
        return Err(Diagnostic::new("the module is too large for a proto, which must stay under 2 GiB"));
    }
    Ok(writer.bytes)
}

/// The module's message, and the snapshot's if there is one. Each wrapper holds the next in its first field.
fn unwrap(bytes: &[u8]) -> Result<(Message<'_>, Message<'_>)> {
    let outer = Message::new(bytes)?;
    if holds_instructions(&outer) {
        return Ok((outer, Message::default()));
    }
    let middle = Message::new(outer.bytes(1).unwrap_or_default()).unwrap_or_default();
    if holds_instructions(&middle) {
        return Ok((middle, Message::default()));
    }
    let inner = Message::new(middle.bytes(1).unwrap_or_default()).ok().filter(holds_instructions);
    let inner = inner.ok_or_else(|| Diagnostic::new("this proto is no HloModuleProto, HloProto or HloSnapshot"))?;
    Ok((inner, outer))
}

/// Whether a message has a word where a module has its first opcode. The wrappers have numbers there, or nothing.
fn holds_instructions(message: &Message) -> bool {
    let opcode = || message.messages(3).next()?.ok()?.messages(2).next()?.ok()?.str(2).ok();
    opcode().is_some_and(super::names::is_identifier)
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
