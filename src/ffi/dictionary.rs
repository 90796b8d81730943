//! From MLIR's dictionaries to the flat attribute map, and back.

use super::attributes::Contents;
use super::{Attribute, AttributeMap};
use crate::diagnostic::Diagnostic;
use crate::ir::{ArrayLiteral, ArrayShape, ElementType, Literal};
use crate::mlir::prelude::*;
use crate::mlir::{self, Codec};
use melior::Context;
use melior::ir::attribute::{DenseElementsAttribute, DictionaryAttribute};
use melior::ir::r#type::IntegerType;
use melior::ir::{Attribute as MlirAttribute, OperationRef};

/// How deep dictionaries may nest.
const MAX_DEPTH: usize = 64;
/// The most that one map may hold once splats and shared dictionaries are written out.
const MAX_BYTES: usize = 1 << 28;

/// An attribute that a handler cannot be given. Each case holds its name, with those of enclosing dictionaries.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AttributeError {
    /// An integer of other than 1, 8, 16, 32 or 64 bits.
    #[error("unsupported integer width for attribute `{0}`; use 1, 8, 16, 32 or 64 bits")]
    IntegerWidth(String),
    /// A float other than `f32` or `f64`.
    #[error("unsupported float width for attribute `{0}`; use f32 or f64")]
    FloatWidth(String),
    /// A dense array or dense elements of another type than those.
    #[error("unsupported array element type for attribute `{0}`; use integers of 8 to 64 bits, f32 or f64")]
    ArrayElementType(String),
    /// Any other kind of attribute.
    #[error("unsupported attribute type for attribute `{0}`; use a number, a dense array, a string or a dictionary")]
    AttributeType(String),
    /// Past the limit of size or depth.
    #[error("attribute `{0}` takes the call past {MAX_BYTES} bytes of attributes or {MAX_DEPTH} nested dictionaries")]
    TooLarge(String),
}

/// Turns a dictionary into the map that handlers read.
pub fn attribute_map<'c>(
    context: &'c Context,
    dictionary: DictionaryAttribute<'c>,
) -> Result<AttributeMap, AttributeError> {
    let entries = MlirAttribute::from(dictionary).as_dictionary().unwrap_or_default();
    Flattener { codec: Codec::new(context), path: Vec::new(), budget: MAX_BYTES }.dictionary(entries)
}

/// The dictionary that [`attribute_map`] turns into `attributes`.
pub fn to_dictionary<'c>(
    context: &'c Context,
    attributes: &AttributeMap,
) -> Result<DictionaryAttribute<'c>, Diagnostic> {
    dictionary_of(&Codec::new(context), attributes)?.try_into().map_err(melior_error)
}

/// The attributes of a `custom_call` op, wherever and however its dictionary is spelled.
///
/// A `backend_config` that is a string of no typed call arrives whole, as the attribute of that name.
pub fn call_attributes<'c: 'a, 'a>(
    context: &'c Context,
    call: OperationRef<'c, 'a>,
) -> Result<AttributeMap, Diagnostic> {
    let is_typed = call.find("api_version").and_then(MlirAttribute::as_integer) == Some(4);
    let mut config = mlir::backend_config(call);
    let mut loose = Vec::from_iter(call.find("error_message").map(|message| ("error_message", message)));
    match config.map(|config| (config, config.as_bytes())) {
        Some((_, Some(text))) if is_typed => {
            config = Some(mlir::parse_attribute(context, text).map_err(|error| call.error(error.message))?)
        }
        Some((opaque, Some(_))) => loose.extend(config.take().map(|_| ("backend_config", opaque))),
        _ => {}
    }
    let codec = Codec::new(context);
    let dictionary = config.unwrap_or_else(|| codec.dictionary(&loose)).try_into();
    let dictionary =
        dictionary.map_err(|_| call.error("the backend_config of a typed FFI call must be a dictionary"))?;
    attribute_map(context, dictionary).map_err(|error| call.error(error.to_string()))
}

struct Flattener<'c> {
    codec: Codec<'c>,
    path: Vec<&'c str>,
    /// How many more bytes the map may take.
    budget: usize,
}

impl<'c> Flattener<'c> {
    fn dictionary(&mut self, entries: Vec<(&'c str, MlirAttribute<'c>)>) -> Result<AttributeMap, AttributeError> {
        let mut map = AttributeMap::new();
        for (name, value) in entries {
            self.path.push(name);
            // Entries weigh more than their bytes, so that a dictionary that is shared many times over is refused soon.
            self.spend(name.len() + 256)?;
            map.insert(name.to_owned(), self.value(value)?);
            self.path.pop();
        }
        Ok(map)
    }

    fn value(&mut self, value: MlirAttribute<'c>) -> Result<Attribute, AttributeError> {
        let (flat, error): (_, fn(String) -> _) = if value.is_integer() {
            (integer(value), AttributeError::IntegerWidth)
        } else if value.is_float() {
            (self.float(value), AttributeError::FloatWidth)
        } else if self.codec.is_dense_array(value) {
            let (element, bytes) = self.codec.dense_array_bytes(value).unzip();
            self.spend(bytes.as_ref().map_or(0, Vec::len))?;
            (
                element.zip(bytes).and_then(|(element, bytes)| Attribute::list(element, &bytes)),
                AttributeError::ArrayElementType,
            )
        } else if value.is_dense_elements() {
            (self.elements(value)?, AttributeError::ArrayElementType)
        } else if let Some(bytes) = value.as_bytes() {
            self.spend(bytes.len())?;
            return Ok(Attribute::String(bytes.to_vec()));
        } else {
            let nested = value.as_dictionary().map(|entries| self.dictionary(entries)).transpose()?;
            (nested.map(Attribute::Dictionary), AttributeError::AttributeType)
        };
        flat.ok_or_else(|| error(self.path.join(".")))
    }

    fn literal(&self, value: MlirAttribute<'c>) -> Option<ArrayLiteral> {
        if let Ok(Literal::Array(literal)) = self.codec.literal(value) { Some(literal) } else { None }
    }

    fn float(&self, value: MlirAttribute<'c>) -> Option<Attribute> {
        let literal = self.literal(value)?;
        Attribute::number(literal.shape().element, literal.stored_bytes())
    }

    fn elements(&mut self, value: MlirAttribute<'c>) -> Result<Option<Attribute>, AttributeError> {
        let Some(literal) = self.literal(value) else { return Ok(None) };
        let (shape, stored) = (literal.shape(), literal.stored_bytes());
        let bytes = shape.byte_size().unwrap_or(usize::MAX);
        self.spend(bytes)?;
        Ok(Attribute::list(shape.element, &stored.repeat(bytes / stored.len().max(1))))
    }

    fn spend(&mut self, bytes: usize) -> Result<(), AttributeError> {
        let left = self.budget.checked_sub(bytes).filter(|_| self.path.len() <= MAX_DEPTH);
        self.budget = left.ok_or_else(|| AttributeError::TooLarge(self.path.join(".")))?;
        Ok(())
    }
}

fn integer(value: MlirAttribute) -> Option<Attribute> {
    let ty = IntegerType::try_from(value.r#type()).ok()?;
    let element = ElementType::integer(!ty.is_unsigned(), ty.width())?;
    Attribute::number(element, &value.as_integer()?.to_le_bytes()[..element.bytes()])
}

fn dictionary_of<'c>(codec: &Codec<'c>, attributes: &AttributeMap) -> Result<MlirAttribute<'c>, Diagnostic> {
    let entries = attributes.iter().map(|(name, value)| Ok((name.as_str(), attribute_of(codec, value)?)));
    Ok(codec.dictionary(&entries.collect::<Result<Vec<_>, Diagnostic>>()?))
}

fn attribute_of<'c>(codec: &Codec<'c>, value: &Attribute) -> Result<MlirAttribute<'c>, Diagnostic> {
    let elements = |element: ElementType, bytes: &[u8]| {
        let shape = ArrayShape::new(element, [(bytes.len() / element.bytes()) as i64]);
        let literal = ArrayLiteral::new(shape, bytes.to_vec()).ok_or_else(|| Diagnostic::new("a list is too long"))?;
        codec.elements(&Literal::Array(literal))
    };
    match value.contents() {
        Contents::Number(element, bytes) => {
            Ok(DenseElementsAttribute::try_from(elements(element, bytes)?).map_err(melior_error)?.splat_value())
        }
        // Dense arrays have no unsigned types.
        Contents::List(element, bytes) => {
            codec.dense_array(element, bytes).map_or_else(|| elements(element, bytes), Ok)
        }
        Contents::String(bytes) => Ok(codec.string(bytes)),
        Contents::Dictionary(entries) => dictionary_of(codec, entries),
    }
}

fn melior_error(error: melior::Error) -> Diagnostic {
    Diagnostic::new(error.to_string())
}
