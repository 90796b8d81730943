//! Stable names for the types in handlers' signatures.

use super::{AttributeMap, FlatMemrefView, MemrefView, StridedMemrefView, TensorRef};
use crate::runtime::{BF16, F16};
use num_complex::Complex;
use rustc_hash::FxHashMap;
use std::any::{TypeId, type_name};
use std::borrow::Cow;

/// Identifies a Rust type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeKey {
    id: TypeId,
    rust_name: &'static str,
}

impl TypeKey {
    /// The key of `T`.
    pub fn of<T: 'static>() -> Self {
        Self { id: TypeId::of::<T>(), rust_name: type_name::<T>() }
    }
}

/// The `__type_id_*` name of each argument and attribute type. Unlike Rust's own, these stay the same in every build.
#[derive(Clone, Debug)]
pub struct TypeIdNameRegistry {
    names: FxHashMap<TypeId, Cow<'static, str>>,
}

impl TypeIdNameRegistry {
    /// Names `T`, or renames it.
    pub fn register<T: 'static>(&mut self, name: impl Into<Cow<'static, str>>) {
        self.names.insert(TypeId::of::<T>(), name.into());
    }

    /// The registered name of a type, or else the compiler's.
    pub fn name(&self, key: TypeKey) -> &str {
        self.names.get(&key.id).map_or(key.rust_name, |name| name)
    }
}

impl Default for TypeIdNameRegistry {
    fn default() -> Self {
        let mut registry = Self { names: FxHashMap::default() };
        macro_rules! name_numbers {
            ($($type:ty: $name:literal $suffix:literal),*) => {$(
                registry.register::<$type>(concat!("__type_id_", $name));
                registry.register::<Vec<$type>>(concat!("__type_id_array_", $name));
                registry.register::<TensorRef<'static, $type>>(concat!("__type_id_tensor_", $name, $suffix));
            )*};
        }
        name_numbers! {
            i8: "int8" "_t", i16: "int16" "_t", i32: "int32" "_t", i64: "int64" "_t",
            u8: "uint8" "_t", u16: "uint16" "_t", u32: "uint32" "_t", u64: "uint64" "_t",
            bool: "bool" "", F16: "half" "", BF16: "bfloat16" "", f32: "float" "", f64: "double" "",
            Complex<f32>: "complex64" "", Complex<f64>: "complex128" ""
        }
        registry.register::<String>("__type_id_string");
        registry.register::<AttributeMap>("__type_id_dictionary");
        registry.register::<[(); 0]>("__type_id_empty_array");
        registry.register::<MemrefView<'static>>("__type_id_memref_view");
        registry.register::<StridedMemrefView<'static>>("__type_id_strided_memref_view");
        registry.register::<FlatMemrefView<'static>>("__type_id_flat_memref_view");
        registry
    }
}
