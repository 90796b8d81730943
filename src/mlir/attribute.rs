//! Reading and making attributes. Strings are bytes, as a `backend_config` need not be UTF-8.

use super::prelude::*;
use super::{Codec, Dialect, sys};
use crate::diagnostic::Diagnostic;
use crate::ir::Dims;
use melior::ir::{Attribute, Identifier, Type};
use mlir_sys::*;
use smallvec::SmallVec;

/// An attribute's value. Each method gives `None` for an attribute of another kind.
pub trait AttributeExt<'c>: Copy {
    /// A string.
    fn as_bytes(self) -> Option<&'c [u8]>;
    /// A string that is UTF-8.
    fn as_str(self) -> Option<&'c str> {
        str::from_utf8(self.as_bytes()?).ok()
    }
    /// The name in `@name`.
    fn as_symbol(self) -> Option<&'c str>;
    /// A boolean. A unit attribute is true.
    fn as_bool(self) -> Option<bool>;
    /// An integer of up to 64 bits.
    fn as_integer(self) -> Option<i64>;
    /// A float.
    fn as_float(self) -> Option<f64>;
    /// Integers or booleans, spelled as `array<...>`, `dense<...>` or `[...]`.
    fn as_integers(self) -> Option<Dims>;
    /// The elements of `[...]`.
    fn as_array(self) -> Option<Vec<Attribute<'c>>>;
    /// The entries of `{...}`, sorted by name.
    fn as_dictionary(self) -> Option<Vec<(&'c str, Attribute<'c>)>>;
    /// One entry of `{...}`.
    fn entry(self, name: &str) -> Option<Attribute<'c>>;
    /// A type.
    fn as_type(self) -> Option<Type<'c>>;
    /// The mnemonic of an attribute of our dialects, and the dictionary of its parameters.
    fn as_struct(self) -> Option<(&'static str, Attribute<'c>)>;
    /// The dictionary of parameters of an attribute of our dialects that has this mnemonic.
    fn parameters(self, mnemonic: &str) -> Option<Attribute<'c>> {
        self.as_struct().filter(|&(found, _)| found == mnemonic).map(|(_, parameters)| parameters)
    }
}

/// # Safety
///
/// The pair must belong to a context that lives for `'c`.
pub(super) unsafe fn named<'c>(pair: MlirNamedAttribute) -> (&'c str, Attribute<'c>) {
    // SAFETY: the caller's promise.
    unsafe { (sys::name(mlirIdentifierStr(pair.name)), Attribute::from_raw(pair.attribute)) }
}

// SAFETY, for every block below: each accessor follows the test for its kind, indices are in range, and the context owns
// what is returned.
impl<'c> AttributeExt<'c> for Attribute<'c> {
    fn as_bytes(self) -> Option<&'c [u8]> {
        self.is_string().then(|| unsafe { sys::bytes(mlirStringAttrGetValue(self.to_raw())) })
    }

    fn as_symbol(self) -> Option<&'c str> {
        self.is_flat_symbol_ref().then(|| unsafe { sys::name(mlirFlatSymbolRefAttrGetValue(self.to_raw())) })
    }

    fn as_bool(self) -> Option<bool> {
        if self.is_bool() {
            Some(unsafe { mlirBoolAttrGetValue(self.to_raw()) })
        } else {
            self.is_unit().then_some(true)
        }
    }

    fn as_integer(self) -> Option<i64> {
        if !self.is_integer() {
            return None;
        }
        let (raw, ty) = (self.to_raw(), self.r#type());
        unsafe {
            match ty.is_integer().then(|| mlirIntegerTypeGetWidth(ty.to_raw())) {
                Some(65..) => None,
                Some(1) => Some(i64::from(mlirIntegerAttrGetValueUInt(raw) != 0)),
                Some(_) if mlirIntegerTypeIsUnsigned(ty.to_raw()) => Some(mlirIntegerAttrGetValueUInt(raw) as i64),
                Some(_) if mlirIntegerTypeIsSigned(ty.to_raw()) => Some(mlirIntegerAttrGetValueSInt(raw)),
                _ => Some(mlirIntegerAttrGetValueInt(raw)),
            }
        }
    }

    fn as_float(self) -> Option<f64> {
        self.is_float().then(|| unsafe { mlirFloatAttrGetValueDouble(self.to_raw()) })
    }

    fn as_integers(self) -> Option<Dims> {
        let raw = self.to_raw();
        unsafe {
            let indices = || 0..mlirDenseArrayGetNumElements(raw);
            if mlirAttributeIsADenseI64Array(raw) {
                Some(indices().map(|index| mlirDenseI64ArrayGetElement(raw, index)).collect())
            } else if mlirAttributeIsADenseI32Array(raw) {
                Some(indices().map(|index| mlirDenseI32ArrayGetElement(raw, index).into()).collect())
            } else if mlirAttributeIsADenseBoolArray(raw) {
                Some(indices().map(|index| mlirDenseBoolArrayGetElement(raw, index).into()).collect())
            } else if let Some(elements) = self.as_array() {
                elements.into_iter().map(Self::as_integer).collect()
            } else {
                super::elements::integers(self)
            }
        }
    }

    fn as_array(self) -> Option<Vec<Attribute<'c>>> {
        let raw = self.to_raw();
        self.is_array().then(|| unsafe {
            let indices = 0..mlirArrayAttrGetNumElements(raw);
            indices.map(|index| Attribute::from_raw(mlirArrayAttrGetElement(raw, index))).collect()
        })
    }

    fn as_dictionary(self) -> Option<Vec<(&'c str, Attribute<'c>)>> {
        let raw = self.to_raw();
        self.is_dictionary().then(|| unsafe {
            let indices = 0..mlirDictionaryAttrGetNumElements(raw);
            indices.map(|index| named(mlirDictionaryAttrGetElement(raw, index))).collect()
        })
    }

    fn entry(self, name: &str) -> Option<Attribute<'c>> {
        self.is_dictionary().then(|| unsafe {
            Attribute::from_option_raw(mlirDictionaryAttrGetElementByName(self.to_raw(), sys::lend(name)))
        })?
    }

    fn as_type(self) -> Option<Type<'c>> {
        self.is_type().then(|| unsafe { Type::from_raw(mlirTypeAttrGetValue(self.to_raw())) })
    }

    fn as_struct(self) -> Option<(&'static str, Attribute<'c>)> {
        unsafe {
            let parameters = Attribute::from_option_raw(sys::hloBridgeAttributeGetParameters(self.to_raw()))?;
            Some((sys::name(sys::hloBridgeAttributeGetMnemonic(self.to_raw())), parameters))
        }
    }
}

// SAFETY, for every block below: the context is live and copies what it is lent, and slices go with their lengths.
impl<'c> Codec<'c> {
    /// `"..."`
    pub fn string(&self, bytes: impl AsRef<[u8]>) -> Attribute<'c> {
        unsafe { Attribute::from_raw(mlirStringAttrGet(self.raw(), sys::lend(&bytes))) }
    }

    /// `@name`
    pub fn symbol(&self, name: &str) -> Attribute<'c> {
        unsafe { Attribute::from_raw(mlirFlatSymbolRefAttrGet(self.raw(), sys::lend(name))) }
    }

    /// `unit`
    pub fn unit(&self) -> Attribute<'c> {
        unsafe { Attribute::from_raw(mlirUnitAttrGet(self.raw())) }
    }

    /// `true` or `false`
    pub fn boolean(&self, value: bool) -> Attribute<'c> {
        unsafe { Attribute::from_raw(mlirBoolAttrGet(self.raw(), value.into())) }
    }

    /// `1 : i64`
    pub fn integer(&self, value: i64) -> Attribute<'c> {
        unsafe { Attribute::from_raw(mlirIntegerAttrGet(mlirIntegerTypeGet(self.raw(), 64), value)) }
    }

    /// `1 : i32`
    pub fn integer32(&self, value: i32) -> Attribute<'c> {
        unsafe { Attribute::from_raw(mlirIntegerAttrGet(mlirIntegerTypeGet(self.raw(), 32), value.into())) }
    }

    /// `1.0 : f64`
    pub fn float(&self, value: f64) -> Attribute<'c> {
        unsafe { Attribute::from_raw(mlirFloatAttrDoubleGet(self.raw(), mlirF64TypeGet(self.raw()), value)) }
    }

    /// `1.0 : f32`
    pub fn float32(&self, value: f32) -> Attribute<'c> {
        unsafe { Attribute::from_raw(mlirFloatAttrDoubleGet(self.raw(), mlirF32TypeGet(self.raw()), value.into())) }
    }

    /// `array<i64: ...>`
    pub fn integers(&self, values: &[i64]) -> Attribute<'c> {
        unsafe { Attribute::from_raw(mlirDenseI64ArrayGet(self.raw(), values.len() as isize, values.as_ptr())) }
    }

    /// `array<i32: ...>`
    pub fn integers32(&self, values: &[i32]) -> Attribute<'c> {
        unsafe { Attribute::from_raw(mlirDenseI32ArrayGet(self.raw(), values.len() as isize, values.as_ptr())) }
    }

    /// `array<i1: ...>`
    pub fn booleans(&self, values: impl Iterator<Item = bool>) -> Attribute<'c> {
        let values: SmallVec<[i32; 4]> = values.map(i32::from).collect();
        unsafe { Attribute::from_raw(mlirDenseBoolArrayGet(self.raw(), values.len() as isize, values.as_ptr())) }
    }

    /// `dense<...> : tensor<Nxindex>`, which is how layouts are written.
    pub fn indices(&self, values: impl IntoIterator<Item = i64>) -> Attribute<'c> {
        let values: Dims = values.into_iter().collect();
        self.dense_integers(unsafe { mlirIndexTypeGet(self.raw()) }, &[values.len() as i64], &values)
    }

    /// `dense<...> : tensor<Nxi64>`
    pub fn vector(&self, values: &[i64]) -> Attribute<'c> {
        self.dense_integers(unsafe { mlirIntegerTypeGet(self.raw(), 64) }, &[values.len() as i64], values)
    }

    /// `dense<...> : tensor<RxCxi64>`. Short rows are filled up with -1.
    pub fn matrix<R: AsRef<[i64]>>(&self, rows: &[R], least_columns: usize) -> Attribute<'c> {
        let columns = rows.iter().map(|row| row.as_ref().len()).fold(least_columns, usize::max);
        let filled =
            rows.iter().flat_map(|row| row.as_ref().iter().copied().chain(std::iter::repeat(-1)).take(columns));
        let i64_type = unsafe { mlirIntegerTypeGet(self.raw(), 64) };
        self.dense_integers(i64_type, &[rows.len() as i64, columns as i64], &filled.collect::<Dims>())
    }

    fn dense_integers(&self, element: MlirType, dims: &[i64], values: &[i64]) -> Attribute<'c> {
        unsafe {
            let ty = mlirRankedTensorTypeGet(dims.len() as isize, dims.as_ptr(), element, mlirAttributeGetNull());
            Attribute::from_raw(mlirDenseElementsAttrRawBufferGet(ty, size_of_val(values), values.as_ptr().cast()))
        }
    }

    /// `[...]`
    pub fn array(&self, elements: &[Attribute<'c>]) -> Attribute<'c> {
        let raw: SmallVec<[_; 4]> = elements.iter().map(Attribute::to_raw).collect();
        unsafe { Attribute::from_raw(mlirArrayAttrGet(self.raw(), raw.len() as isize, raw.as_ptr())) }
    }

    /// `{...}`. The names must differ.
    pub fn dictionary(&self, entries: &[(&str, Attribute<'c>)]) -> Attribute<'c> {
        let raw = self.named_attributes(entries);
        unsafe { Attribute::from_raw(mlirDictionaryAttrGet(self.raw(), raw.len() as isize, raw.as_ptr())) }
    }

    /// A type as an attribute.
    pub fn type_attribute(&self, ty: Type<'c>) -> Attribute<'c> {
        unsafe { Attribute::from_raw(mlirTypeAttrGet(ty.to_raw())) }
    }

    /// The name of an attribute.
    pub fn identifier(&self, name: &str) -> Identifier<'c> {
        unsafe { Identifier::from_raw(mlirIdentifierGet(self.raw(), sys::lend(name))) }
    }

    pub(super) fn named_attributes(&self, entries: &[(&str, Attribute<'c>)]) -> SmallVec<[MlirNamedAttribute; 8]> {
        let pair = |&(name, value): &(&str, Attribute)| MlirNamedAttribute {
            name: self.identifier(name).to_raw(),
            attribute: value.to_raw(),
        };
        entries.iter().map(pair).collect()
    }

    /// An attribute of one of our dialects, such as `#stablehlo.dot<...>`.
    pub fn structure(
        &self,
        dialect: &str,
        mnemonic: &str,
        parameters: &[(&str, Attribute<'c>)],
    ) -> Result<Attribute<'c>, Diagnostic> {
        self.load(dialect);
        let parameters = self.dictionary(parameters);
        let raw = unsafe { sys::hloBridgeAttributeGet(sys::lend(dialect), sys::lend(mnemonic), parameters.to_raw()) };
        unsafe { Attribute::from_option_raw(raw) }
            .ok_or_else(|| Diagnostic::new(format!("{dialect} has no attribute {mnemonic} with {parameters}")))
    }

    /// An attribute that is one of a few words, such as `#stablehlo<precision HIGH>`.
    pub fn keyword(&self, dialect: &str, mnemonic: &str, word: &str) -> Result<Attribute<'c>, Diagnostic> {
        self.structure(dialect, mnemonic, &[("value", self.string(word))])
    }

    /// An attribute with every StableHLO or MHLO attribute and type in it respelled in one of the two.
    pub fn convert_attribute(&self, attribute: Attribute<'c>, to: Dialect) -> Result<Attribute<'c>, Diagnostic> {
        let convert_entries = |entries: Vec<(&'c str, Attribute<'c>)>| -> Result<Vec<_>, Diagnostic> {
            entries.into_iter().map(|(name, value)| Ok((name, self.convert_attribute(value, to)?))).collect()
        };
        if let Some(ty) = attribute.as_type() {
            Ok(self.type_attribute(self.convert_type(ty, to)?))
        } else if let Some(elements) = attribute.as_array() {
            let elements: Result<Vec<_>, _> = elements.into_iter().map(|it| self.convert_attribute(it, to)).collect();
            Ok(self.array(&elements?))
        } else if let Some(entries) = attribute.as_dictionary() {
            Ok(self.dictionary(&convert_entries(entries)?))
        } else if let Some((mnemonic, parameters)) = attribute.as_struct()
            && unsafe { sys::name(mlirDialectGetNamespace(mlirAttributeGetDialect(attribute.to_raw()))) }
                == to.other().name()
        {
            self.structure(to.name(), mnemonic, &convert_entries(parameters.as_dictionary().unwrap_or_default())?)
        } else {
            Ok(attribute)
        }
    }
}
