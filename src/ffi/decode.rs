//! From attributes to the Rust types that handlers take.

use super::attributes::Contents;
use super::{Attribute, AttributeMap, TypeIdNameRegistry, TypeKey};

/// A type that an attribute can be read as. Numbers never convert: an `i32` attribute is not an `i64`.
///
/// `Vec<u8>` reads a string of any bytes, and `Option<T>` an attribute that may be missing. For a struct, use
/// [`attribute_struct!`](crate::attribute_struct).
pub trait FromAttribute: Sized + Send + Sync + 'static {
    /// Reads an attribute. This happens once, when the call is compiled.
    fn from_attribute(attribute: &Attribute) -> Result<Self, Mismatch>;

    /// The value for an attribute that is not there, if that is allowed.
    fn missing() -> Option<Self> {
        None
    }

    /// Reads the entry `name` of a dictionary.
    fn from_entry(entries: &AttributeMap, name: &str) -> Result<Self, Mismatch> {
        let value = match entries.get(name) {
            Some(attribute) => Self::from_attribute(attribute),
            None => Self::missing().ok_or_else(|| Mismatch::new::<Self>(None)),
        };
        value.map_err(|mut mismatch| {
            mismatch.path.insert(0, name.to_owned());
            mismatch
        })
    }
}

/// An attribute is missing, or is not of the type that a handler takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    path: Vec<String>,
    expected: TypeKey,
    found: Option<TypeKey>,
}

impl Mismatch {
    /// `found` is no `Expected`.
    pub fn new<Expected: 'static>(found: Option<&Attribute>) -> Self {
        Self { path: Vec::new(), expected: TypeKey::of::<Expected>(), found: found.map(Attribute::type_key) }
    }

    pub(super) fn describe(&self, names: &TypeIdNameRegistry) -> String {
        let (path, expected) = (self.path.join("."), names.name(self.expected));
        let subject = if path.is_empty() { "backend_config".to_owned() } else { format!("attribute `{path}`") };
        match self.found {
            None => format!("{subject} is missing; the handler takes it as {expected}"),
            Some(found) if found == self.expected => format!("{subject} is not a valid {expected}"),
            Some(found) => format!("{subject} is {}, but the handler takes {expected}", names.name(found)),
        }
    }
}

impl FromAttribute for bool {
    fn from_attribute(attribute: &Attribute) -> Result<Self, Mismatch> {
        match attribute {
            Attribute::Bool(value) => Ok(*value),
            other => Err(Mismatch::new::<Self>(Some(other))),
        }
    }
}

impl FromAttribute for String {
    fn from_attribute(attribute: &Attribute) -> Result<Self, Mismatch> {
        let text = if let Attribute::String(bytes) = attribute { str::from_utf8(bytes).ok() } else { None };
        text.map(str::to_owned).ok_or_else(|| Mismatch::new::<Self>(Some(attribute)))
    }
}

impl FromAttribute for AttributeMap {
    fn from_attribute(attribute: &Attribute) -> Result<Self, Mismatch> {
        match attribute {
            Attribute::Dictionary(entries) => Ok(entries.clone()),
            other => Err(Mismatch::new::<Self>(Some(other))),
        }
    }
}

/// An empty list of any element type.
impl FromAttribute for [(); 0] {
    fn from_attribute(attribute: &Attribute) -> Result<Self, Mismatch> {
        let is_empty = matches!(attribute.contents(), Contents::List(_, []));
        is_empty.then_some([]).ok_or_else(|| Mismatch::new::<Self>(Some(attribute)))
    }
}

impl<T: FromAttribute> FromAttribute for Option<T> {
    fn from_attribute(attribute: &Attribute) -> Result<Self, Mismatch> {
        T::from_attribute(attribute).map(Some)
    }

    fn missing() -> Option<Self> {
        Some(None)
    }
}

/// Declares a struct that is read from a dictionary attribute, each field from the entry of its name.
///
/// ```
/// hlo_bridge::attribute_struct! {
///     struct Window { lo: i64, hi: i64, fill: Option<f32> }
/// }
/// ```
#[macro_export]
macro_rules! attribute_struct {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field_visibility:vis $field:ident: $type:ty),* $(,)?
    }) => {
        $(#[$meta])* $visibility struct $name { $($(#[$field_meta])* $field_visibility $field: $type),* }

        impl $crate::ffi::FromAttribute for $name {
            fn from_attribute(attribute: &$crate::ffi::Attribute) -> Result<Self, $crate::ffi::Mismatch> {
                let $crate::ffi::Attribute::Dictionary(entries) = attribute else {
                    return Err($crate::ffi::Mismatch::new::<Self>(Some(attribute)));
                };
                Ok(Self {
                    $($field: $crate::ffi::FromAttribute::from_entry(entries, stringify!($field).trim_start_matches("r#"))?),*
                })
            }
        }
    };
}
