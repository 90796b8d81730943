//! Decodes each attribute and type once, when it is first referred to.

use super::builtin::CALL_SITE;
use super::cursor::Cursor;
use super::file::{Entry, File};
use super::values::{SharedBytes, as_location};
use super::{MAX_DEPTH, Result, damaged, lookup};
use crate::diagnostic::Diagnostic;
use crate::mlir::Codec;
use melior::ir::{Attribute, Location, Type};
use rustc_hash::FxHashMap;

/// How many parts an attribute or type may have when written out. Entries share parts, so that can be exponential.
const MAX_PARTS: usize = 1 << 24;

/// A location nests once for each frame of a call stack.
const MAX_LOCATION_DEPTH: usize = 8192;

#[derive(Clone, Copy, Default)]
struct Size {
    depth: usize,
    parts: usize,
}

impl Size {
    fn check(self, max_depth: usize) -> Result<()> {
        if self.depth > max_depth {
            Err(Diagnostic::new(format!("an attribute, type or location nests more than {max_depth} deep")))
        } else if self.parts > MAX_PARTS {
            Err(Diagnostic::new(format!("an attribute or type has more than {MAX_PARTS} parts")))
        } else {
            Ok(())
        }
    }
}

/// The attributes and types of a file.
pub(super) struct Entries<'c, 'f> {
    pub codec: &'f Codec<'c>,
    pub file: &'f File<'f>,
    attributes: Vec<Option<(Attribute<'c>, Size)>>,
    types: Vec<Option<(Type<'c>, Size)>>,
    /// The copy of each resource that has been used.
    pub resources: FxHashMap<u64, SharedBytes>,
    /// For each entry that is being decoded, the size of its parts so far.
    open: Vec<Size>,
}

impl<'c, 'f> Entries<'c, 'f> {
    pub fn new(codec: &'f Codec<'c>, file: &'f File<'f>) -> Self {
        let (attributes, types) = (vec![None; file.attributes.len()], vec![None; file.types.len()]);
        Self { codec, file, attributes, types, resources: FxHashMap::default(), open: Vec::new() }
    }

    /// The attribute that the next number refers to.
    pub fn attribute(&mut self, cursor: &mut Cursor) -> Result<Attribute<'c>> {
        self.attribute_at(cursor.unsigned()?)
    }

    pub fn optional_attribute(&mut self, cursor: &mut Cursor) -> Result<Option<Attribute<'c>>> {
        let (index, present) = cursor.flagged()?;
        present.then(|| self.attribute_at(index)).transpose()
    }

    pub fn attributes(&mut self, cursor: &mut Cursor) -> Result<Vec<Attribute<'c>>> {
        cursor.list(|cursor| self.attribute(cursor))
    }

    pub fn location(&mut self, cursor: &mut Cursor) -> Result<Location<'c>> {
        as_location(self.attribute(cursor)?).ok_or_else(|| damaged("a location is something else"))
    }

    /// The type that the next number refers to.
    pub fn ty(&mut self, cursor: &mut Cursor) -> Result<Type<'c>> {
        self.type_at(cursor.unsigned()?)
    }

    pub fn types(&mut self, cursor: &mut Cursor) -> Result<Vec<Type<'c>>> {
        cursor.list(|cursor| self.ty(cursor))
    }

    fn attribute_at(&mut self, index: u64) -> Result<Attribute<'c>> {
        let (attribute, size) = match *lookup(&self.attributes, index, "attribute")? {
            Some(known) => known,
            None => {
                for caller in self.undecoded_callers(index)?.into_iter().rev() {
                    self.decode_attribute(caller)?;
                }
                self.decode_attribute(index)?
            }
        };
        self.count(size);
        Ok(attribute)
    }

    fn decode_attribute(&mut self, index: u64) -> Result<(Attribute<'c>, Size)> {
        let entry = self.file.attributes[index as usize];
        let (attribute, size) = self.decode(entry, Codec::read_attribute, Self::encoded_attribute)?;
        let (size, max_depth) = match as_location(attribute) {
            // A location is printed once, however often it is used.
            Some(_) => (Size { parts: 1, ..size }, MAX_LOCATION_DEPTH),
            None => (size, MAX_DEPTH),
        };
        size.check(max_depth)?;
        Ok(*self.attributes[index as usize].insert((attribute, size)))
    }

    /// The rest of the call stack that starts at a location. Decoding it from its end takes no recursion.
    fn undecoded_callers(&self, mut index: u64) -> Result<Vec<u64>> {
        let mut callers = Vec::new();
        while let Entry { dialect: "builtin", is_text: false, mut data } = self.file.attributes[index as usize]
            && data.unsigned()? == CALL_SITE
        {
            (_, index) = (data.unsigned()?, data.unsigned()?);
            if lookup(&self.attributes, index, "attribute")?.is_some() {
                break;
            }
            callers.push(index);
            Size { depth: callers.len(), parts: 0 }.check(MAX_LOCATION_DEPTH)?;
        }
        Ok(callers)
    }

    pub fn type_at(&mut self, index: u64) -> Result<Type<'c>> {
        let (ty, size) = match *lookup(&self.types, index, "type")? {
            Some(known) => known,
            None => {
                let decoded = self.decode(self.file.types[index as usize], Codec::read_type, Self::encoded_type)?;
                decoded.1.check(MAX_DEPTH)?;
                *self.types[index as usize].insert(decoded)
            }
        };
        self.count(size);
        Ok(ty)
    }

    fn encoded_attribute(&mut self, dialect: &str, code: u64, cursor: &mut Cursor<'f>) -> Result<Attribute<'c>> {
        match dialect {
            "builtin" => self.builtin_attribute(code, cursor),
            "vhlo" => self.vhlo_attribute(code, cursor),
            _ => self.laid_out_attribute(dialect, code, cursor),
        }
    }

    fn encoded_type(&mut self, dialect: &str, code: u64, cursor: &mut Cursor<'f>) -> Result<Type<'c>> {
        match dialect {
            "builtin" => self.builtin_type(code, cursor),
            "vhlo" => self.vhlo_type(code, cursor),
            _ => self.hlo_type(dialect, code, cursor),
        }
    }

    fn decode<T>(
        &mut self,
        Entry { dialect, mut data, is_text }: Entry<'f>,
        from_text: fn(&Codec<'c>, &[u8]) -> Result<T>,
        from_encoding: fn(&mut Self, &str, u64, &mut Cursor<'f>) -> Result<T>,
    ) -> Result<(T, Size)> {
        // This also ends a cycle.
        Size { depth: self.open.len(), parts: 0 }.check(MAX_DEPTH)?;
        self.open.push(Size::default());
        let value = match is_text {
            true => from_text(self.codec, data.terminated()?)?,
            false => from_encoding(self, dialect, data.unsigned()?, &mut data)?,
        };
        let Size { depth, parts } = self.open.pop().unwrap_or_default();
        if !data.is_empty() {
            return Err(damaged(format_args!("an attribute or type of {dialect} has bytes left over")));
        }
        Ok((value, Size { depth: depth + 1, parts: parts.saturating_add(1) }))
    }

    /// Adds a part to the entry that is being decoded.
    fn count(&mut self, part: Size) {
        if let Some(size) = self.open.last_mut() {
            *size = Size { depth: size.depth.max(part.depth), parts: size.parts.saturating_add(part.parts) };
        }
    }
}
