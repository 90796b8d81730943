//! Elements attributes to literals and back, as whole runs of bytes.

use super::prelude::*;
use super::types::{counted_numbers, shaped};
use super::{Codec, Dialect, sys};
use crate::diagnostic::Diagnostic;
use crate::ir::{ArrayLiteral, ArrayShape, Dims, Literal, Shape};
use melior::ir::{Attribute, Type};
use mlir_sys::*;

/// The most integers that a splat may stand for in an attribute that is read as a list.
const MAX_SPLAT_LIST: usize = 1 << 20;

/// The constant that MLIR holds as these bytes, if they fit a type that a file gave.
pub(super) fn dense_from_bytes<'c>(ty: Type<'c>, bytes: &[u8]) -> Option<Attribute<'c>> {
    counted_numbers(ty)?;
    // SAFETY: the type is static and has numbers for elements, and the function checks the length against it.
    unsafe {
        Attribute::from_option_raw(mlirDenseElementsAttrRawBufferGet(ty.to_raw(), bytes.len(), bytes.as_ptr().cast()))
    }
}

/// The bytes that MLIR holds, or `None` if it has none.
fn stored_bytes<'c>(attribute: Attribute<'c>) -> Option<&'c [u8]> {
    let mut bytes = sys::lend("");
    // SAFETY: the function takes any attribute, and the context owns the bytes.
    unsafe { sys::hloBridgeElementsGetBytes(attribute.to_raw(), &mut bytes).then(|| sys::bytes(bytes)) }
}

fn is_splat(attribute: Attribute) -> bool {
    // SAFETY: the attribute is dense.
    attribute.is_dense_elements() && unsafe { mlirDenseElementsAttrIsSplat(attribute.to_raw()) }
}

/// The elements of a `dense<...>` of integers.
pub(super) fn integers(attribute: Attribute) -> Option<Dims> {
    let (dims, element) = attribute.is_dense_int_elements().then(|| shaped(attribute.r#type()))??;
    let count = dims.iter().try_fold(1usize, |count, &size| count.checked_mul(usize::try_from(size).ok()?))?;
    let (bytes, splat) = (stored_bytes(attribute)?, is_splat(attribute));
    if splat && count > MAX_SPLAT_LIST {
        return None;
    }
    // SAFETY: a type of integers that is not `index` is an integer type.
    let bits = if element.is_index() { 64 } else { unsafe { mlirIntegerTypeGetWidth(element.to_raw()) } };
    let read = |index: usize| match bits {
        1 => Some(i64::from(bytes.get(index / 8)? >> (index % 8) & 1)),
        32 => Some(i32::from_le_bytes(*bytes.get(index * 4..)?.first_chunk()?).into()),
        64 => Some(i64::from_le_bytes(*bytes.get(index * 8..)?.first_chunk()?)),
        _ => None,
    };
    (0..count).map(|index| read(if splat { 0 } else { index })).collect()
}

impl<'c> Codec<'c> {
    /// The value of a `dense` or `dense_resource` attribute. A resource with no data is elided, and an array of such
    /// attributes is a tuple.
    pub fn literal(&self, attribute: Attribute<'c>) -> Result<Literal, Diagnostic> {
        if let Some(elements) = attribute.as_array() {
            return elements.into_iter().map(|it| self.literal(it)).collect::<Result<_, _>>().map(Literal::Tuple);
        }
        if let Some(scalar) = self.scalar_as_elements(attribute) {
            return self.literal(scalar);
        }
        // SAFETY: the test takes any attribute.
        let is_resource = unsafe { mlirAttributeIsADenseResourceElements(attribute.to_raw()) };
        if !is_resource && !attribute.is_dense_elements() {
            return Err(Diagnostic::new("expected a dense<...> or dense_resource<...> constant"));
        }
        let shape = match self.shape(attribute.r#type())? {
            Shape::Array(shape) if shape.is_static() => shape,
            shape => return Err(Diagnostic::new(format!("a constant must be a static tensor, not {shape}"))),
        };
        let Some(bytes) = stored_bytes(attribute) else { return Ok(Literal::Elided(shape)) };
        let mismatch = || Diagnostic::new(format!("{} bytes of data do not make a constant of {shape}", bytes.len()));
        let count = if is_splat(attribute) { 1 } else { shape.element_count().ok_or_else(mismatch)? };
        let data = match shape.element.bits() {
            // A resource has a byte for each boolean, and a dense attribute a bit.
            1 if is_resource => bytes.iter().map(|&byte| u8::from(byte != 0)).collect(),
            1 => bytes.iter().flat_map(|&byte| (0..8).map(move |bit| byte >> bit & 1)).take(count).collect(),
            bits @ ..8 => bytes.iter().map(|&byte| byte & ((1 << bits) - 1)).collect(),
            _ => bytes.to_vec(),
        };
        let fits = count.checked_mul(shape.element.bytes()) == Some(data.len());
        ArrayLiteral::new(shape.clone(), data).filter(|_| fits).map(Literal::Array).ok_or_else(mismatch)
    }

    /// A number, as `chlo.constant_like` holds one, as a tensor of rank 0.
    fn scalar_as_elements(&self, attribute: Attribute<'c>) -> Option<Attribute<'c>> {
        let ty = (attribute.is_float() || attribute.is_integer()).then(|| attribute.r#type())?;
        // SAFETY: the tensor's elements have the type of the number.
        unsafe {
            let tensor = mlirRankedTensorTypeGet(0, std::ptr::null(), ty.to_raw(), mlirAttributeGetNull());
            Attribute::from_option_raw(mlirDenseElementsAttrSplatGet(tensor, attribute.to_raw()))
        }
    }

    /// The attribute that holds a literal. A tuple becomes an array of them.
    pub fn elements(&self, literal: &Literal) -> Result<Attribute<'c>, Diagnostic> {
        let type_of = |shape: &ArrayShape| {
            self.tensor_type(&ArrayShape { dynamic: 0, ..shape.clone() }, Dialect::Stablehlo).map(|ty| ty.to_raw())
        };
        let raw = match literal {
            Literal::Tuple(elements) => {
                let elements: Result<Vec<_>, _> = elements.iter().map(|element| self.elements(element)).collect();
                return Ok(self.array(&elements?));
            }
            // SAFETY: the type is a tensor.
            Literal::Elided(shape) => unsafe { sys::hloBridgeElidedElementsGet(type_of(shape)?) },
            Literal::Array(array) => {
                let packed = (array.shape().element.bits() == 1).then(|| pack_bits(array));
                let (ty, bytes) = (type_of(array.shape())?, packed.as_deref().unwrap_or(array.stored_bytes()));
                // SAFETY: the type is a static tensor, and MLIR checks the length against it.
                unsafe { mlirDenseElementsAttrRawBufferGet(ty, bytes.len(), bytes.as_ptr().cast()) }
            }
        };
        // SAFETY: the context owns the attribute.
        unsafe { Attribute::from_option_raw(raw) }
            .ok_or_else(|| Diagnostic::new(format!("MLIR cannot hold this constant of {}", literal.shape())))
    }

    /// The sizes of the tensor that an elements attribute is.
    pub fn elements_dims(&self, attribute: Attribute<'c>) -> Option<Dims> {
        attribute.is_elements().then(|| shaped(attribute.r#type()))?.map(|(dims, _)| dims)
    }
}

/// Booleans as MLIR holds them: eight to a byte, or a byte of all ones or all zeros for a splat.
fn pack_bits(array: &ArrayLiteral) -> Vec<u8> {
    match array.splat() {
        Some(value) => vec![if value == [0] { 0 } else { 0xff }],
        None => super::booleans::pack(array.stored_bytes()),
    }
}
