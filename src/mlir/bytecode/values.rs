//! Makes builtin types and attributes from parts that a file gave. MLIR assumes that they are valid, so each is checked.

use super::cursor::{Cursor, little_endian};
use super::entries::Entries;
use super::{Result, damaged, lookup, unsupported, utf8};
use crate::diagnostic::Diagnostic;
use crate::ir::{ElementKind, ElementType};
use crate::mlir::elements::dense_from_bytes;
use crate::mlir::prelude::*;
use crate::mlir::types::{counted_numbers, number_bits};
use crate::mlir::{booleans, capture_error, sys};
use melior::ir::{Attribute, Location, Type};
use mlir_sys::*;
use std::ffi::c_void;
use std::sync::Arc;

/// A copy of a resource, aligned for any element.
pub(super) type SharedBytes = Arc<Vec<u64>>;

pub(super) fn as_location(attribute: Attribute) -> Option<Location> {
    // SAFETY: the attribute is live, and is a location when it is taken for one.
    unsafe {
        mlirAttributeIsALocation(attribute.to_raw())
            .then(|| Location::from_raw(mlirLocationFromAttribute(attribute.to_raw())))
    }
}

pub(super) fn as_attribute(location: Location) -> Attribute {
    // SAFETY: the location is live.
    unsafe { Attribute::from_raw(mlirLocationGetAttribute(location.to_raw())) }
}

/// The element type of a constant's type, and how many elements it has.
fn constant_shape(ty: Type) -> Result<(Type, u64)> {
    counted_numbers(ty).ok_or_else(|| unsupported(format_args!("a constant of type {ty}")))
}

impl<'c> Entries<'c, '_> {
    /// Runs one of MLIR's functions that reports an error and returns null.
    fn reporting<T>(&self, make: impl FnOnce() -> Option<T>) -> Result<T> {
        let (made, error) = capture_error(self.codec.context(), make);
        made.ok_or_else(|| match error {
            Some(error) => Diagnostic::new(format!("in this MLIR bytecode: {}", error.message)),
            None => damaged("an attribute or type is invalid"),
        })
    }

    pub(super) fn complex_type(&mut self, cursor: &mut Cursor) -> Result<Type<'c>> {
        let part = self.ty(cursor)?;
        if part.is_index() || number_bits(part).is_none_or(|bits| bits < 8) {
            return Err(unsupported(format_args!("complex numbers of {part}")));
        }
        // SAFETY: the part is an integer or a float.
        Ok(unsafe { Type::from_raw(mlirComplexTypeGet(part.to_raw())) })
    }

    pub(super) fn function_type(&mut self, cursor: &mut Cursor) -> Result<Type<'c>> {
        let (inputs, results) = (self.types(cursor)?, self.types(cursor)?);
        Ok(self.codec.function_type(&inputs, &results))
    }

    pub(super) fn tensor_type(&mut self, cursor: &mut Cursor, has_encoding: bool) -> Result<Type<'c>> {
        let encoding = has_encoding.then(|| self.attribute(cursor)).transpose()?;
        let (dims, element) = (cursor.list(Cursor::signed)?, self.ty(cursor)?.to_raw());
        let (rank, nowhere) = (dims.len() as isize, Location::unknown(self.codec.context()).to_raw());
        // SAFETY: the sizes go with their number, and the function checks the rest.
        self.reporting(|| unsafe {
            let encoding = encoding.map_or(mlirAttributeGetNull(), |encoding| encoding.to_raw());
            Type::from_option_raw(mlirRankedTensorTypeGetChecked(nowhere, rank, dims.as_ptr(), element, encoding))
        })
    }

    pub(super) fn unranked_tensor_type(&mut self, cursor: &mut Cursor) -> Result<Type<'c>> {
        let (element, nowhere) = (self.ty(cursor)?.to_raw(), Location::unknown(self.codec.context()).to_raw());
        // SAFETY: the function checks the element type.
        self.reporting(|| unsafe { Type::from_option_raw(mlirUnrankedTensorTypeGetChecked(nowhere, element)) })
    }

    pub(super) fn memref_type(&mut self, cursor: &mut Cursor, has_layout: bool) -> Result<Type<'c>> {
        let (dims, element) = (cursor.list(Cursor::signed)?, self.ty(cursor)?.to_raw());
        let layout = has_layout.then(|| self.attribute(cursor)).transpose()?;
        // SAFETY: the test takes any attribute.
        let is_layout = |it: &Attribute| it.is_affine_map() || unsafe { mlirAttributeIsAStridedLayout(it.to_raw()) };
        if let Some(layout) = layout.filter(|layout| !is_layout(layout)) {
            return Err(unsupported(format_args!("a memref with the layout {layout}")));
        }
        let (rank, nowhere) = (dims.len() as isize, Location::unknown(self.codec.context()).to_raw());
        // SAFETY: the sizes go with their number, the layout is one, and the function checks the rest.
        self.reporting(|| unsafe {
            let none = mlirAttributeGetNull();
            let layout = layout.map_or(none, |layout| layout.to_raw());
            Type::from_option_raw(mlirMemRefTypeGetChecked(nowhere, element, rank, dims.as_ptr(), layout, none))
        })
    }

    /// A type, and the bits of an integer or a float of it.
    pub(super) fn number(&mut self, cursor: &mut Cursor) -> Result<Attribute<'c>> {
        let ty = self.ty(cursor)?;
        let width = number_bits(ty).ok_or_else(|| unsupported(format_args!("a number of type {ty}")))?;
        let bits = if width <= 8 { cursor.byte()?.into() } else { cursor.signed()? as u64 };
        let bytes = (bits & u64::MAX >> (64 - width)).to_le_bytes();
        // The C API makes a float from its bits only as an element of a tensor.
        // SAFETY: a tensor may hold any number.
        let scalar = unsafe { mlirRankedTensorTypeGet(0, std::ptr::null(), ty.to_raw(), mlirAttributeGetNull()) };
        // SAFETY: the type is live.
        let dense = dense(unsafe { Type::from_raw(scalar) }, &bytes[..width.div_ceil(8) as usize])?;
        // SAFETY: one element is a splat.
        Ok(unsafe { Attribute::from_raw(mlirDenseElementsAttrGetSplatValue(dense.to_raw())) })
    }

    /// A type, and the elements of a tensor of it.
    pub(super) fn dense_elements(&mut self, cursor: &mut Cursor) -> Result<Attribute<'c>> {
        dense(self.ty(cursor)?, cursor.blob()?)
    }

    /// A type, and the resource that has the elements of a tensor of it.
    pub(super) fn resource_elements(&mut self, cursor: &mut Cursor) -> Result<Attribute<'c>> {
        unsafe extern "C" fn release(copy: *mut c_void, _: *const c_void, _: usize, _: usize) {
            // SAFETY: it is the reference that was given away below, and MLIR releases it once.
            drop(unsafe { SharedBytes::from_raw(copy.cast()) });
        }

        let (ty, index) = (self.ty(cursor)?, cursor.unsigned()?);
        constant_shape(ty)?;
        let resource = lookup(&self.file.resources, index, "resource")?;
        let Some(data) = resource.data else {
            // SAFETY: the type is shaped.
            return self
                .reporting(|| unsafe { Attribute::from_option_raw(sys::hloBridgeElidedElementsGet(ty.to_raw())) });
        };
        let copy = self.resources.entry(index).or_insert_with(|| {
            let mut words = vec![0; data.len().div_ceil(8)];
            bytemuck::cast_slice_mut(&mut words)[..data.len()].copy_from_slice(data);
            Arc::new(words)
        });
        let (name, start, owner) = (sys::lend(resource.name), copy.as_ptr().cast_mut(), Arc::into_raw(copy.clone()));
        // SAFETY: the type is shaped, and the bytes stay as they are until `release` is called.
        Ok(unsafe {
            Attribute::from_raw(mlirUnmanagedDenseResourceElementsAttrGet(
                ty.to_raw(),
                name,
                start.cast(),
                data.len(),
                align_of::<u64>(),
                false,
                Some(release),
                owner.cast_mut().cast(),
            ))
        })
    }

    /// `array<type: ...>`
    pub(super) fn dense_array(&mut self, cursor: &mut Cursor) -> Result<Attribute<'c>> {
        let (element, count, bytes) = (self.ty(cursor)?, cursor.unsigned()?, cursor.blob()?);
        if number_bits(element).and_then(|bits| count.checked_mul(bits.div_ceil(8))) != Some(bytes.len() as u64) {
            return Err(damaged("an array has the wrong length"));
        }
        let refusal = || unsupported(format_args!("an array of {element}"));
        match self.codec.element_of(element).ok_or_else(refusal)? {
            ElementType::Pred => Ok(self.codec.booleans(bytes.iter().map(|&byte| byte != 0))),
            // The C API has no way to make these.
            unsigned if unsigned.kind() == ElementKind::Unsigned => {
                let values = bytes.chunks(unsigned.bytes()).map(|bytes| little_endian(bytes).to_string());
                let (colon, values) = (if count == 0 { "" } else { ": " }, values.collect::<Vec<_>>().join(", "));
                self.codec.read_attribute(format!("array<{element}{colon}{values}>").as_bytes())
            }
            other => self.codec.dense_array(other, bytes).ok_or_else(refusal),
        }
    }

    /// The string that the next attribute is.
    pub(super) fn name(&mut self, cursor: &mut Cursor) -> Result<&'c str> {
        utf8(self.attribute(cursor)?.as_bytes().ok_or_else(|| damaged("a name is not a string"))?)
    }

    pub(super) fn dictionary(&mut self, cursor: &mut Cursor) -> Result<Attribute<'c>> {
        let mut entries = cursor.list(|cursor| Ok((self.name(cursor)?, self.attribute(cursor)?)))?;
        entries.sort_by_key(|&(name, _)| name);
        if entries.first().is_some_and(|(name, _)| name.is_empty()) || !entries.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(damaged("a key of a dictionary is empty or repeated"));
        }
        Ok(self.codec.dictionary(&entries))
    }

    pub(super) fn fused_location(&self, parts: &[Location<'c>], metadata: Attribute<'c>) -> Location<'c> {
        let parts: Vec<_> = parts.iter().map(|part| part.to_raw()).collect();
        let (context, count) = (self.codec.raw(), parts.len() as isize);
        // SAFETY: the parts go with their number.
        unsafe { Location::from_raw(mlirLocationFusedGet(context, count, parts.as_ptr(), metadata.to_raw())) }
    }

    /// `@root::@a::@b`
    pub(super) fn nested_symbol(&mut self, cursor: &mut Cursor) -> Result<Attribute<'c>> {
        let (root, path) = (self.name(cursor)?, self.attributes(cursor)?);
        if !path.iter().all(Attribute::is_flat_symbol_ref) {
            return Err(damaged("a part of a symbol is something else"));
        }
        let path: Vec<_> = path.iter().map(Attribute::to_raw).collect();
        // SAFETY: the parts are flat symbols, and go with their number.
        Ok(unsafe {
            Attribute::from_raw(mlirSymbolRefAttrGet(
                self.codec.raw(),
                sys::lend(root),
                path.len() as isize,
                path.as_ptr(),
            ))
        })
    }
}

fn dense<'c>(ty: Type<'c>, bytes: &[u8]) -> Result<Attribute<'c>> {
    let (element, count) = constant_shape(ty)?;
    // Booleans are eight to a byte, but some writers give each its own.
    let packed = (number_bits(element) == Some(1) && count == bytes.len() as u64).then(|| booleans::pack(bytes));
    let bytes = packed.as_deref().unwrap_or(bytes);
    dense_from_bytes(ty, bytes)
        .ok_or_else(|| damaged(format_args!("{} bytes do not make a constant of {ty}", bytes.len())))
}
