//! The encodings of MLIR's builtin attributes, locations and types.

use super::cursor::Cursor;
use super::entries::Entries;
use super::{Result, damaged, unsupported};
use crate::mlir::location::INPUT;
use crate::mlir::{Frame, LocationKind};
use melior::ir::{Attribute, Location, Type};

/// The code of a location that is a callee and its caller.
pub(super) const CALL_SITE: u64 = 10;

/// The types that have no parameters.
const PLAIN_TYPES: &[(u64, &str)] = &[
    (1, "index"),
    (3, "bf16"),
    (4, "f16"),
    (5, "f32"),
    (6, "f64"),
    (7, "f80"),
    (8, "f128"),
    (12, "none"),
    (21, "tf32"),
    (22, "f8E5M2"),
    (23, "f8E4M3"),
    (24, "f8E4M3FN"),
    (25, "f8E5M2FNUZ"),
    (26, "f8E4M3FNUZ"),
    (27, "f8E4M3B11FNUZ"),
    (28, "f8E3M4"),
    (29, "f4E2M1FN"),
    (30, "f6E2M3FN"),
    (31, "f6E3M2FN"),
    (32, "f8E8M0FNU"),
];

impl<'c> Entries<'c, '_> {
    pub(super) fn builtin_attribute(&mut self, code: u64, cursor: &mut Cursor) -> Result<Attribute<'c>> {
        let codec = self.codec;
        match code {
            0 => self.attributes(cursor).map(|elements| codec.array(&elements)),
            1 => self.dictionary(cursor),
            2 => self.file.string(cursor).map(|text| codec.string(text)),
            4 => self.name(cursor).map(|name| codec.symbol(name)),
            5 => self.nested_symbol(cursor),
            6 => self.ty(cursor).map(|ty| codec.type_attribute(ty)),
            7 => Ok(codec.unit()),
            8 | 9 => self.number(cursor),
            10..=15 | 22 => self.builtin_location(code, cursor).map(super::values::as_attribute),
            16 => self.resource_elements(cursor),
            17 => self.dense_array(cursor),
            18 => self.dense_elements(cursor),
            23 => codec.read_attribute(affine_map(cursor)?.as_bytes()),
            25 => codec.read_attribute(strided_layout(cursor)?.as_bytes()),
            3 => Err(unsupported("a string with a type")),
            19 => Err(unsupported("a constant of strings")),
            20 => Err(unsupported("a sparse constant")),
            _ => Err(unsupported(format_args!("a builtin attribute of kind {code}"))),
        }
    }

    fn builtin_location(&mut self, code: u64, cursor: &mut Cursor) -> Result<Location<'c>> {
        let kind = match code {
            CALL_SITE => LocationKind::CallSite(self.location(cursor)?, self.location(cursor)?),
            11 => file_range(self.name(cursor)?, &[cursor.unsigned()?, cursor.unsigned()?])?,
            22 => file_range(self.name(cursor)?, &cursor.list(Cursor::unsigned)?)?,
            12 | 13 => {
                let parts = cursor.list(|cursor| self.location(cursor))?;
                if code == 13 {
                    let metadata = self.attribute(cursor)?;
                    return Ok(self.fused_location(&parts, metadata));
                }
                LocationKind::Fused(parts)
            }
            14 => LocationKind::Name(self.name(cursor)?, self.location(cursor)?),
            _ => LocationKind::Unknown,
        };
        Ok(self.codec.location(kind))
    }

    pub(super) fn builtin_type(&mut self, code: u64, cursor: &mut Cursor) -> Result<Type<'c>> {
        match code {
            0 => {
                let bits = cursor.unsigned()?;
                let sign = ["", "s", "u", "?"][bits as usize & 3];
                self.codec.read_type(format!("{sign}i{}", bits >> 2).as_bytes())
            }
            2 => self.function_type(cursor),
            9 => self.complex_type(cursor),
            10 => self.memref_type(cursor, true),
            13 | 14 => self.tensor_type(cursor, code == 14),
            15 => self.types(cursor).map(|members| self.codec.tuple_type(&members)),
            18 => self.unranked_tensor_type(cursor),
            _ => self.plain_type("builtin", PLAIN_TYPES, code),
        }
    }

    /// The type whose text a table has for this code.
    pub(super) fn plain_type(&self, dialect: &str, table: &[(u64, &str)], code: u64) -> Result<Type<'c>> {
        match table.iter().find(|&&(known, _)| known == code) {
            Some((_, text)) => self.codec.read_type(text.as_bytes()),
            None => Err(unsupported(format_args!("a {dialect} type of kind {code}"))),
        }
    }
}

/// The text of an affine map that reorders dimensions, as the layout of a buffer does.
fn affine_map(cursor: &mut Cursor) -> Result<String> {
    const MAX_RANK: u64 = 256;
    let header = cursor.unsigned()?;
    let rank = header >> 2;
    let results = match header & 3 {
        0 if rank <= MAX_RANK => (0..rank).collect(),
        1 if rank <= MAX_RANK => (0..rank).map(|_| cursor.unsigned()).collect::<Result<Vec<_>>>()?,
        _ => return Err(unsupported("an affine map that is not a layout")),
    };
    let names = |dimensions: Vec<u64>| dimensions.iter().map(|it| format!("d{it}")).collect::<Vec<_>>().join(", ");
    Ok(format!("affine_map<({}) -> ({})>", names((0..rank).collect()), names(results)))
}

/// The text of a `strided<...>`.
fn strided_layout(cursor: &mut Cursor) -> Result<String> {
    let number =
        |cursor: &mut Cursor| cursor.signed().map(|it| if it == i64::MIN { "?".into() } else { it.to_string() });
    let (offset, strides) = (number(cursor)?, cursor.list(number)?);
    Ok(format!("strided<[{}], offset: {offset}>", strides.join(", ")))
}

fn file_range<'c>(file: &'c str, numbers: &[u64]) -> Result<LocationKind<'c>> {
    let [line, column, end_line, end_column] = match *numbers {
        [] => [0; 4],
        [line] => [line, 0, line, 0],
        [line, column] => [line, column, line, column],
        [line, column, end_column] => [line, column, line, end_column],
        [line, column, end_line, end_column] => [line, column, end_line, end_column],
        _ => return Err(damaged("a location has too many numbers")),
    }
    .map(|number| number as u32);
    // A place in the text that this file was made from is no place in this file.
    Ok(match file {
        INPUT => LocationKind::Unknown,
        _ => LocationKind::File(Frame { file, start: (line, column), end: (end_line, end_column) }),
    })
}
