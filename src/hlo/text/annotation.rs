//! The text of metadata and of the other notes on instructions and modules.

use super::{Cursor, Output, Syntax};
use crate::hlo::notes::{Note, NoteMut, Notes};
use crate::hlo::{
    FileLocation, FrontendAttributes, Metadata, Origin, OriginalArray, OriginalValue, Result, StackFrame, Statistics,
    names,
};
use crate::ir::ElementType;
use crate::ir::op::Float32;

/// Fields of metadata that XLA once printed, and that meant nothing to the program.
const RETIRED_METADATA: [&str; 3] = ["preserve_layout", "creation_pass_id", "logical_creation_pass_id"];

macro_rules! notes_syntax {
    ($($notes:ident $owner:literal $shows_zeros:literal,)*) => {$(
        impl Syntax for $notes {
            fn read(cursor: &mut Cursor) -> Result<Self> {
                cursor.notes($owner)
            }

            fn write(&self, out: &mut Output) {
                out.notes(self, $shows_zeros);
            }
        }
    )*};
}

notes_syntax! {
    Metadata "metadata" false,
    FileLocation "a file location" true,
    StackFrame "a stack frame" true,
}

impl Syntax for FrontendAttributes {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        cursor.list(b"{}", |cursor| {
            let key = cursor.free_key()?;
            Ok((key, if cursor.peek() == b'{' { cursor.dictionary()?.into() } else { cursor.text()? }))
        })
    }

    fn write(&self, out: &mut Output) {
        out.str("{").join(",", self, |out, (key, value)| out.free_key(key).dictionary_or_string(value.as_bytes()));
        out.str("}");
    }
}

impl Syntax for Statistics {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let mut values: Vec<_> = cursor.list(b"{}", |cursor| Ok((cursor.free_key()?, cursor.float()?)))?;
        let visualizing_index = if values.is_empty() { 0 } else { values.remove(0).1 as i64 };
        Ok(Self { visualizing_index, values })
    }

    fn write(&self, out: &mut Output) {
        out.str("{visualizing_index=").int(self.visualizing_index);
        out.join("", &self.values, |out, (name, value)| out.str(",").free_key(name).number(ElementType::F64, *value));
        out.str("}");
    }
}

impl Syntax for OriginalArray {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        cursor.enclosed(b"{}", |cursor| {
            let instruction = if cursor.peek() == b'}' { String::new() } else { cursor.text()? };
            Ok(Self { instruction, index: if cursor.peek() == b'{' { cursor.read()? } else { Default::default() } })
        })
    }

    fn write(&self, out: &mut Output) {
        out.str("{").string(&self.instruction);
        if !self.index.is_empty() {
            out.str(" ").put(&self.index);
        }
        out.str("}");
    }
}

impl Syntax for OriginalValue {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        if cursor.peek() == b'(' {
            return cursor.nested(|cursor| cursor.list(b"()", Cursor::read)).map(Self::Tuple);
        }
        cursor.read().map(|array: OriginalArray| Self::Array(Some(array).filter(|it| !it.instruction.is_empty())))
    }

    fn write(&self, out: &mut Output) {
        match self {
            Self::Array(None) => out.str("{}"),
            Self::Array(Some(array)) => out.put(array),
            Self::Tuple(elements) => out.str("(").join(", ", elements, Output::put).str(")"),
        };
    }
}

impl Syntax for Origin {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        cursor.enclosed(b"{}", |cursor| {
            let mut origin = Self { value: OriginalValue::Tuple(Vec::new()), call_hierarchy: None };
            match cursor.peek() {
                b'}' => {}
                b'[' => {
                    cursor.enclosed(b"[]", |cursor| cursor.expect_word("synthetic_call"))?;
                    origin.call_hierarchy = Some(String::new());
                }
                _ => origin.value = cursor.read()?,
            }
            if cursor.eat(b',') {
                origin.call_hierarchy = Some(cursor.enclosed(b"[]", Cursor::text)?);
            }
            Ok(origin)
        })
    }

    fn write(&self, out: &mut Output) {
        out.str("{").put(&self.value);
        out.join("", &self.call_hierarchy, |out, calls| out.str(",[").string(calls).str("]")).str("}");
    }
}

impl Cursor<'_> {
    /// `backend_config`: a string, or a dictionary as it stands.
    pub fn config(&mut self) -> Result<Vec<u8>> {
        if self.peek() == b'{' { self.dictionary().map(|text| text.into_owned().into()) } else { self.string() }
    }

    /// A key that the user chose. XLA has no way to write one that is not an identifier, so here it is quoted.
    fn free_key(&mut self) -> Result<String> {
        let key = if self.peek() == b'"' { self.text()? } else { self.word("an attribute's name")?.text.into() };
        self.expect(b'=').map(|()| key)
    }

    fn notes<T: Notes>(&mut self, owner: &str) -> Result<T> {
        let mut notes = T::default();
        self.entries(|cursor, key| {
            match notes.note_named(key.text) {
                Some(NoteMut::Text(place)) => *place = cursor.text()?,
                Some(NoteMut::Int(place)) => *place = cursor.integer()?,
                Some(NoteMut::Ints(place)) => *place = cursor.list(b"{}", Self::integer::<i32>)?,
                Some(NoteMut::Float(place)) => *place = f32::from_bits(cursor.read::<Float32>()?.0),
                Some(NoteMut::Payload(place)) => *place = Some(cursor.string()?),
                None if RETIRED_METADATA.contains(&key.text) => {
                    cursor.advance(cursor.peek_while(names::is_name_byte).len());
                }
                None => return Err(key.unknown(owner)),
            }
            Ok(())
        })?;
        Ok(notes)
    }
}

impl Output<'_> {
    fn free_key(&mut self, key: &str) -> &mut Self {
        if names::is_identifier(key) { self.str(key) } else { self.string(key) }.str("=")
    }

    fn notes(&mut self, notes: &impl Notes, shows_zeros: bool) {
        let mut separator = "";
        self.str("{");
        notes.notes(shows_zeros, |name, _, note| {
            self.str(std::mem::replace(&mut separator, " ")).str(name).str("=");
            match note {
                Note::Text(text) => self.text(text),
                Note::Int(&value) => self.int(value.into()),
                Note::Ints(values) => self.str("{").join(",", values, |out, &value| out.int(value.into())).str("}"),
                Note::Float(&value) => self.number(ElementType::F32, value.into()),
                Note::Payload(bytes) => self.join("", bytes, Self::string),
            };
        });
        self.str("}");
    }
}
