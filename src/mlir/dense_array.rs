//! `array<...>` attributes of numbers, as bytes.

use super::Codec;
use super::prelude::*;
use crate::ir::ElementType;
use melior::ir::Attribute;
use mlir_sys::*;

macro_rules! dense_arrays {
    ($($element:ident $number:ident $is:ident $get:ident $make:ident;)*) => {
        impl<'c> Codec<'c> {
            /// Whether this is an `array<...>`, of whatever type.
            pub fn is_dense_array(&self, attribute: Attribute<'c>) -> bool {
                // SAFETY: these take any attribute.
                unsafe { mlirTypeIDEqual(mlirAttributeGetTypeID(attribute.to_raw()), mlirDenseArrayAttrGetTypeID()) }
            }

            /// The element type and bytes of an `array<...>` of `i8` to `i64`, `f32` or `f64`.
            pub fn dense_array_bytes(&self, attribute: Attribute<'c>) -> Option<(ElementType, Vec<u8>)> {
                let raw = attribute.to_raw();
                // SAFETY: each accessor follows the test for its kind, and the indices are in range.
                unsafe {
                    $(if $is(raw) {
                        let elements = (0..mlirDenseArrayGetNumElements(raw)).map(|index| $get(raw, index));
                        return Some((ElementType::$element, elements.flat_map($number::to_ne_bytes).collect()));
                    })*
                }
                None
            }

            /// The `array<...>` of these elements. `None` for a type that has none.
            pub fn dense_array(&self, element: ElementType, bytes: &[u8]) -> Option<Attribute<'c>> {
                match element {
                    $(ElementType::$element => {
                        let values: Vec<$number> = bytes.chunks_exact(element.bytes()).map(bytemuck::pod_read_unaligned).collect();
                        // SAFETY: MLIR copies that many values into the context.
                        Some(unsafe { Attribute::from_raw($make(self.raw(), values.len() as isize, values.as_ptr())) })
                    })*
                    _ => None,
                }
            }
        }
    };
}

dense_arrays! {
    S8 i8 mlirAttributeIsADenseI8Array mlirDenseI8ArrayGetElement mlirDenseI8ArrayGet;
    S16 i16 mlirAttributeIsADenseI16Array mlirDenseI16ArrayGetElement mlirDenseI16ArrayGet;
    S32 i32 mlirAttributeIsADenseI32Array mlirDenseI32ArrayGetElement mlirDenseI32ArrayGet;
    S64 i64 mlirAttributeIsADenseI64Array mlirDenseI64ArrayGetElement mlirDenseI64ArrayGet;
    F32 f32 mlirAttributeIsADenseF32Array mlirDenseF32ArrayGetElement mlirDenseF32ArrayGet;
    F64 f64 mlirAttributeIsADenseF64Array mlirDenseF64ArrayGetElement mlirDenseF64ArrayGet;
}
