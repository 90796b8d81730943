//! The flat attribute map: a custom call's `backend_config` as plain values that know no MLIR.

use super::{FromAttribute, Mismatch, TypeKey};
use crate::ir::ElementType;
use crate::runtime::Element;
use std::collections::BTreeMap;

/// Attributes by name, in the order of their names' bytes, which is the order that XLA's handlers rely on.
pub type AttributeMap = BTreeMap<String, Attribute>;

/// An attribute by its kind alone. The bytes of numbers are aligned for them.
pub(super) enum Contents<'a> {
    Number(ElementType, &'a [u8]),
    List(ElementType, &'a [u8]),
    String(&'a [u8]),
    Dictionary(&'a AttributeMap),
}

macro_rules! attribute {
    ($($number:ident $scalar:ident $list:ident),*) => {
        /// The value of one attribute.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Attribute {
            /// `true`, `false` or an integer of one bit.
            Bool(bool),
            $(#[doc = concat!("One `", stringify!($number), "`.")] $scalar($number),)*
            $(#[doc = concat!("A dense array or dense elements of `", stringify!($number), "`.")] $list(Vec<$number>),)*
            /// A string of any bytes.
            String(Vec<u8>),
            /// A nested dictionary.
            Dictionary(AttributeMap),
        }

        impl Attribute {
            /// The type that a handler would take it as.
            pub fn type_key(&self) -> TypeKey {
                match self {
                    Self::Bool(_) => TypeKey::of::<bool>(),
                    $(Self::$scalar(_) => TypeKey::of::<$number>(),)*
                    $(Self::$list(_) => TypeKey::of::<Vec<$number>>(),)*
                    Self::String(_) => TypeKey::of::<String>(),
                    Self::Dictionary(_) => TypeKey::of::<AttributeMap>(),
                }
            }

            pub(super) fn number(element: ElementType, bytes: &[u8]) -> Option<Self> {
                match element {
                    _ if element.bits() == 1 => Some(Self::Bool(bytes != [0])),
                    $($number::TYPE => bytemuck::try_pod_read_unaligned(bytes).ok().map(Self::$scalar),)*
                    _ => None,
                }
            }

            pub(super) fn list(element: ElementType, bytes: &[u8]) -> Option<Self> {
                let chunks = bytes.chunks_exact(element.bytes());
                match element {
                    $($number::TYPE => Some(Self::$list(chunks.map(bytemuck::pod_read_unaligned).collect())),)*
                    _ => None,
                }
            }

            pub(super) fn contents(&self) -> Contents<'_> {
                match self {
                    Self::Bool(value) => Contents::Number(ElementType::Pred, bytemuck::bytes_of(value)),
                    $(Self::$scalar(value) => Contents::Number($number::TYPE, bytemuck::bytes_of(value)),)*
                    $(Self::$list(values) => Contents::List($number::TYPE, bytemuck::cast_slice(values)),)*
                    Self::String(bytes) => Contents::String(bytes),
                    Self::Dictionary(entries) => Contents::Dictionary(entries),
                }
            }
        }

        $(
            impl From<$number> for Attribute {
                fn from(value: $number) -> Self {
                    Self::$scalar(value)
                }
            }

            impl From<Vec<$number>> for Attribute {
                fn from(values: Vec<$number>) -> Self {
                    Self::$list(values)
                }
            }

            impl FromAttribute for $number {
                fn from_attribute(attribute: &Attribute) -> Result<Self, Mismatch> {
                    match attribute {
                        Attribute::$scalar(value) => Ok(*value),
                        other => Err(Mismatch::new::<Self>(Some(other))),
                    }
                }
            }

            impl FromAttribute for Vec<$number> {
                fn from_attribute(attribute: &Attribute) -> Result<Self, Mismatch> {
                    match attribute {
                        Attribute::$list(values) => Ok(values.clone()),
                        Attribute::String(bytes) if $number::TYPE == ElementType::U8 => {
                            Ok(bytemuck::cast_slice(bytes).to_vec())
                        }
                        other => Err(Mismatch::new::<Self>(Some(other))),
                    }
                }
            }
        )*
    };
}

attribute! {
    i8 I8 I8Array, i16 I16 I16Array, i32 I32 I32Array, i64 I64 I64Array,
    u8 U8 U8Array, u16 U16 U16Array, u32 U32 U32Array, u64 U64 U64Array,
    f32 F32 F32Array, f64 F64 F64Array
}

impl From<bool> for Attribute {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<&str> for Attribute {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<AttributeMap> for Attribute {
    fn from(entries: AttributeMap) -> Self {
        Self::Dictionary(entries)
    }
}
