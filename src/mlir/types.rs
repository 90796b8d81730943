//! Types to shapes and back.

use super::prelude::*;
use super::{Codec, Dialect, sys};
use crate::diagnostic::Diagnostic;
use crate::ir::{ArrayShape, Dims, ElementType, Layout, Shape};
use melior::ir::r#type::FunctionType;
use melior::ir::{Attribute, OperationRef, Type, Value};
use mlir_sys::*;
use smallvec::SmallVec;

/// Limits on a tuple type. With aliases, a short text can spell one of any depth and size.
const MAX_TUPLE_DEPTH: usize = 256;
const MAX_TUPLE_SIZE: usize = 1 << 20;

type Types<'c> = SmallVec<[Type<'c>; 4]>;

/// The sizes and the element type of a ranked tensor or memref.
pub(super) fn shaped(ty: Type) -> Option<(Dims, Type)> {
    let raw = ty.to_raw();
    // SAFETY: the type is shaped and has a rank.
    (ty.is_ranked_tensor() || ty.is_mem_ref()).then(|| unsafe {
        let dims = (0..mlirShapedTypeGetRank(raw)).map(|dimension| mlirShapedTypeGetDimSize(raw, dimension as isize));
        (dims.collect(), Type::from_raw(mlirShapedTypeGetElementType(raw)))
    })
}

/// The bits in a number of this type, or `None` if it is not one of up to 64 bits.
pub(super) fn number_bits(ty: Type) -> Option<u64> {
    // SAFETY: each accessor follows the test for its kind.
    let bits = unsafe {
        match ty {
            _ if ty.is_index() => 64,
            _ if ty.is_integer() => mlirIntegerTypeGetWidth(ty.to_raw()),
            _ if mlirTypeIsAFloat(ty.to_raw()) => mlirFloatTypeGetWidth(ty.to_raw()),
            _ => 0,
        }
    };
    (1..=64).contains(&bits).then_some(bits.into())
}

/// The type of the two parts of a complex number.
fn complex_part(ty: Type) -> Option<Type> {
    // SAFETY: the accessor follows the test for its kind.
    unsafe { mlirTypeIsAComplex(ty.to_raw()).then(|| Type::from_raw(mlirComplexTypeGetElementType(ty.to_raw()))) }
}

/// The element type of a static array of numbers, and how many it has.
pub(super) fn counted_numbers(ty: Type) -> Option<(Type, u64)> {
    let counted = |dims: &[i64]| dims.iter().try_fold(1u64, |count, &size| count.checked_mul(size.try_into().ok()?));
    shaped(ty)
        .filter(|&(_, element)| number_bits(complex_part(element).unwrap_or(element)).is_some())
        // MLIR counts the bits too.
        .and_then(|(dims, element)| Some((element, counted(&dims).filter(|count| count.leading_zeros() > 8)?)))
}

fn tuple_members(ty: Type) -> Option<Types> {
    let raw = ty.to_raw();
    // SAFETY: the type is a tuple.
    ty.is_tuple().then(|| unsafe {
        (0..mlirTupleTypeGetNumTypes(raw)).map(|index| Type::from_raw(mlirTupleTypeGetType(raw, index))).collect()
    })
}

/// The mnemonic and the members of a type of our dialects.
fn dialect_type(ty: Type) -> Option<(&'static str, Types)> {
    // SAFETY: both take any type, and the mnemonic is static.
    unsafe {
        let members = Type::from_option_raw(sys::hloBridgeTypeGetMembers(ty.to_raw()))?;
        Some((sys::name(sys::hloBridgeTypeGetMnemonic(ty.to_raw())), tuple_members(members)?))
    }
}

fn encoding(ty: Type) -> Option<Attribute> {
    // SAFETY: the type is a ranked tensor.
    ty.is_ranked_tensor()
        .then(|| unsafe { Attribute::from_option_raw(mlirRankedTensorTypeGetEncoding(ty.to_raw())) })?
}

/// How many elements apart the neighbours along each dimension are.
fn strides(dims: &[i64], layout: &Layout) -> Option<Dims> {
    let (mut strides, mut next) = (Dims::from_elem(0, dims.len()), 1i64);
    for &dimension in &layout.minor_to_major {
        *strides.get_mut(dimension as usize)? = next;
        next = next.checked_mul(dims[dimension as usize].max(1))?;
    }
    Some(strides)
}

/// The layout of a memref, unless it is row-major.
fn buffer_layout(ty: Type, array: &ArrayShape) -> Result<Option<Layout>, Diagnostic> {
    let (mut found, mut offset) = (Dims::from_elem(0, array.rank()), 0);
    // SAFETY: the type is a memref, and there is room for a stride for each dimension.
    let is_strided =
        unsafe { mlirMemRefTypeGetStridesAndOffset(ty.to_raw(), found.as_mut_ptr(), &mut offset).value != 0 };
    let mut layout = Layout::row_major(array.rank());
    layout.minor_to_major.sort_by_key(|&dimension| found[dimension as usize]);
    if is_strided
        && offset == 0
        && (layout.is_row_major() && array.element_count().is_none_or(|count| count == 0)
            || strides(&array.dims, &layout) == Some(found))
    {
        return Ok(Some(layout).filter(|layout| !layout.is_row_major()));
    }
    Err(Diagnostic::new(format!("the type {ty} has no HLO shape: a buffer's elements must have no gaps")))
}

impl<'c> Codec<'c> {
    /// The shape of a type. An `index` is an `s64`, a memref a buffer, and an async bundle a tuple.
    pub fn shape(&self, ty: Type<'c>) -> Result<Shape, Diagnostic> {
        Ok(self.sized_shape(ty, 0)?.0)
    }

    /// The shape of a value.
    pub fn shape_of(&self, value: Value<'c, '_>) -> Result<Shape, Diagnostic> {
        self.shape(value.r#type())
    }

    /// The shape of a value that must be a tensor.
    pub fn array_of(&self, value: Value<'c, '_>) -> Result<ArrayShape, Diagnostic> {
        match self.shape_of(value)? {
            Shape::Array(array) => Ok(array),
            _ => Err(Diagnostic::new(format!("expected a tensor, found {}", value.r#type()))),
        }
    }

    /// The shape of an op's only result, or else the tuple of its results' shapes.
    pub fn result_shape(&self, operation: OperationRef<'c, '_>) -> Result<Shape, Diagnostic> {
        match operation.outputs()[..] {
            [result] => self.shape_of(result),
            ref results => {
                results.iter().map(|&result| self.shape_of(result)).collect::<Result<_, _>>().map(Shape::Tuple)
            }
        }
        .map_err(|error| error.at(operation.position()))
    }

    fn sized_shape(&self, ty: Type<'c>, depth: usize) -> Result<(Shape, usize), Diagnostic> {
        let key = ty.to_raw().ptr.addr();
        if let Some(known) = self.shapes.borrow().get(&key) {
            return Ok(known.clone());
        }
        let found = if let Some((dims, element)) = shaped(ty) {
            let array = self.array_shape(ty, dims, element)?;
            (
                if ty.is_mem_ref() {
                    Shape::Buffer(ArrayShape { layout: buffer_layout(ty, &array)?, ..array })
                } else {
                    Shape::Array(array)
                },
                1,
            )
        } else {
            match tuple_members(ty).map(|members| ("tuple", members)).or_else(|| dialect_type(ty)) {
                Some(("token", _)) => (Shape::Token, 1),
                Some((_, members)) => self.tuple_shape(&members, depth)?,
                None => return Err(Diagnostic::new(format!("the type {ty} has no HLO shape"))),
            }
        };
        self.shapes.borrow_mut().insert(key, found.clone());
        Ok(found)
    }

    fn tuple_shape(&self, members: &[Type<'c>], depth: usize) -> Result<(Shape, usize), Diagnostic> {
        if depth >= MAX_TUPLE_DEPTH {
            return Err(Diagnostic::new(format!("tuple types nest more than {MAX_TUPLE_DEPTH} deep")));
        }
        let (mut shapes, mut total) = (Vec::with_capacity(members.len()), 1);
        for &member in members {
            let (shape, size) = self.sized_shape(member, depth + 1)?;
            shapes.push(shape);
            total += size;
            if total > MAX_TUPLE_SIZE {
                return Err(Diagnostic::new(format!("a tuple type has more than {MAX_TUPLE_SIZE} parts")));
            }
        }
        Ok((Shape::Tuple(shapes), total))
    }

    fn array_shape(&self, ty: Type<'c>, mut dims: Dims, element: Type<'c>) -> Result<ArrayShape, Diagnostic> {
        let refuse = |why: &str| Diagnostic::new(format!("the type {ty} has no HLO shape: {why}"));
        if dims.len() > ArrayShape::MAX_RANK {
            return Err(refuse(&format!("its rank is above {}", ArrayShape::MAX_RANK)));
        }
        let element = self.element_of(element).ok_or_else(|| refuse("HLO lacks its element type"))?;
        let is_dynamic = dims.iter().map(|&size| u64::from(size == ArrayShape::UNBOUNDED));
        let dynamic = is_dynamic.enumerate().fold(0, |mask, (dimension, bit)| mask | bit << dimension);
        if let Some(encoding) = encoding(ty) {
            let bounds = encoding.as_struct().and_then(|(_, parameters)| parameters.entry("bounds")?.as_integers());
            let bounds = bounds.ok_or_else(|| refuse("its encoding is not a list of bounds"))?;
            if bounds.len() != dims.len() {
                return Err(refuse(&format!("it has {} bounds for {} dimensions", bounds.len(), dims.len())));
            }
            for (size, bound) in dims.iter_mut().zip(bounds).filter(|&(_, bound)| bound != ArrayShape::UNBOUNDED) {
                if *size != ArrayShape::UNBOUNDED || bound < 0 {
                    return Err(refuse("only a dynamic dimension has a bound, and it is not negative"));
                }
                *size = bound;
            }
        }
        Ok(ArrayShape { element, dims, dynamic, layout: None })
    }

    /// The element type that a scalar type stands for.
    pub fn element_of(&self, ty: Type<'c>) -> Option<ElementType> {
        if let Some(index) = self.element_types.iter().position(|cell| cell.get() == Some(&Some(ty))) {
            return Some(ElementType::ALL[index]);
        }
        let name = if ty.is_index() { "i64".to_owned() } else { ty.to_string() };
        let element = ElementType::ALL.iter().copied().find(|element| element.mlir_name() == name)?;
        self.element_type(element).ok().map(|_| element)
    }

    /// The scalar type of an element type.
    pub fn element_type(&self, element: ElementType) -> Result<Type<'c>, Diagnostic> {
        if matches!(element, ElementType::S1 | ElementType::U1) {
            return Err(Diagnostic::new(format!("StableHLO has no type for {element}: its only one-bit type is pred")));
        }
        let ty =
            self.element_types[element as usize].get_or_init(|| self.read_type(element.mlir_name().as_bytes()).ok());
        ty.ok_or_else(|| Diagnostic::new(format!("MLIR 22 has no type for {element}")))
    }

    /// The type of a shape, without its layout. Only tokens and bounds depend on the dialect.
    pub fn type_of(&self, shape: &Shape, dialect: Dialect) -> Result<Type<'c>, Diagnostic> {
        match shape {
            Shape::Array(array) => self.tensor_type(array, dialect),
            Shape::Buffer(array) => self.memref_type(array),
            Shape::Tuple(shapes) => {
                let members: Result<Types, _> = shapes.iter().map(|shape| self.type_of(shape, dialect)).collect();
                Ok(self.tuple_type(&members?))
            }
            Shape::Token => self.dialect_type(dialect, "token", &[]),
            Shape::Opaque => Err(Diagnostic::new("MLIR has no type for opaque[]")),
        }
    }

    /// The tensor type of an array.
    pub fn tensor_type(&self, array: &ArrayShape, dialect: Dialect) -> Result<Type<'c>, Diagnostic> {
        if let Some(&known) = self.tensor_types.borrow().get(array) {
            return Ok(known);
        }
        let element = self.element_type(array.element)?;
        if array.is_static() {
            let ty = self.ranked_tensor(&array.dims, element, None);
            self.tensor_types.borrow_mut().insert(array.clone(), ty);
            return Ok(ty);
        }
        let only = |dynamic: bool| -> Dims {
            let keep = |(dimension, &size)| {
                if array.is_dynamic_dimension(dimension) == dynamic { size } else { ArrayShape::UNBOUNDED }
            };
            array.dims.iter().enumerate().map(keep).collect()
        };
        let bounds = Some(only(true)).filter(|bounds| bounds.iter().any(|&bound| bound != ArrayShape::UNBOUNDED));
        let bounds =
            bounds.map(|bounds| self.structure(dialect.name(), "bounds", &[("bounds", self.integers(&bounds))]));
        Ok(self.ranked_tensor(&only(false), element, bounds.transpose()?))
    }

    fn ranked_tensor(&self, dims: &[i64], element: Type<'c>, encoding: Option<Attribute<'c>>) -> Type<'c> {
        // SAFETY: the slice goes with its length.
        unsafe {
            let encoding = encoding.map_or(mlirAttributeGetNull(), |encoding| encoding.to_raw());
            Type::from_raw(mlirRankedTensorTypeGet(dims.len() as isize, dims.as_ptr(), element.to_raw(), encoding))
        }
    }

    fn memref_type(&self, array: &ArrayShape) -> Result<Type<'c>, Diagnostic> {
        let (element, dims) = (self.element_type(array.element)?.to_raw(), &array.dims);
        let why = || Diagnostic::new(format!("MLIR has no type for a buffer of the shape {array}"));
        let strides =
            array.layout.as_ref().filter(|it| !it.is_row_major()).map(|layout| strides(dims, layout).ok_or_else(why));
        if !array.is_static() {
            return Err(why());
        }
        // SAFETY: the slices go with their lengths.
        unsafe {
            let layout = match strides.transpose()? {
                Some(strides) => mlirStridedLayoutAttrGet(self.raw(), 0, strides.len() as isize, strides.as_ptr()),
                None => mlirAttributeGetNull(),
            };
            Ok(Type::from_raw(mlirMemRefTypeGet(
                element,
                dims.len() as isize,
                dims.as_ptr(),
                layout,
                mlirAttributeGetNull(),
            )))
        }
    }

    /// `tuple<...>`
    pub fn tuple_type(&self, members: &[Type<'c>]) -> Type<'c> {
        let raw: SmallVec<[_; 4]> = members.iter().map(Type::to_raw).collect();
        // SAFETY: the slice goes with its length.
        unsafe { Type::from_raw(mlirTupleTypeGet(self.raw(), raw.len() as isize, raw.as_ptr())) }
    }

    /// `(...) -> (...)`
    pub fn function_type(&self, inputs: &[Type<'c>], results: &[Type<'c>]) -> Type<'c> {
        // SAFETY: the context owns the type, and lives for `'c`.
        unsafe { Type::from_raw(FunctionType::new(self.context(), inputs, results).to_raw()) }
    }

    /// The inputs and the results of a function type.
    pub fn signature(&self, ty: Type<'c>) -> Option<(Vec<Type<'c>>, Vec<Type<'c>>)> {
        let ty = FunctionType::try_from(ty).ok()?;
        let inputs = (0..ty.input_count()).filter_map(|index| ty.input(index).ok());
        Some((inputs.collect(), (0..ty.result_count()).filter_map(|index| ty.result(index).ok()).collect()))
    }

    /// A type of our dialects, such as `!mhlo.async_bundle<...>`.
    pub fn dialect_type(&self, dialect: Dialect, mnemonic: &str, members: &[Type<'c>]) -> Result<Type<'c>, Diagnostic> {
        let (dialect, members) = (dialect.name(), self.tuple_type(members));
        self.load(dialect);
        // SAFETY: `members` is a tuple.
        unsafe {
            Type::from_option_raw(sys::hloBridgeTypeGet(sys::lend(dialect), sys::lend(mnemonic), members.to_raw()))
        }
        .ok_or_else(|| Diagnostic::new(format!("{dialect} has no type {mnemonic}")))
    }

    /// The mnemonic of a type of our dialects, such as `token`.
    pub fn type_mnemonic(&self, ty: Type<'c>) -> Option<&'static str> {
        dialect_type(ty).map(|(mnemonic, _)| mnemonic)
    }

    /// A type with its tokens and bounds respelled in one of the two dialects.
    pub fn convert_type(&self, ty: Type<'c>, to: Dialect) -> Result<Type<'c>, Diagnostic> {
        let convert =
            |types: &[Type<'c>]| types.iter().map(|&ty| self.convert_type(ty, to)).collect::<Result<Types, _>>();
        if let Some((inputs, results)) = ty.is_function().then(|| self.signature(ty)).flatten() {
            return Ok(self.function_type(&convert(&inputs)?, &convert(&results)?));
        }
        if let Some(encoding) = encoding(ty)
            && let Some((dims, element)) = shaped(ty)
        {
            return Ok(self.ranked_tensor(&dims, element, Some(self.convert_attribute(encoding, to)?)));
        }
        if let Some(members) = tuple_members(ty) {
            self.shape(ty)?;
            return Ok(self.tuple_type(&convert(&members)?));
        }
        match dialect_type(ty) {
            Some(("async_bundle", members)) => self.dialect_type(Dialect::Mhlo, "async_bundle", &convert(&members)?),
            Some(("future", members)) => self.dialect_type(Dialect::Stablehlo, "future", &convert(&members)?),
            Some((mnemonic, members)) => self.dialect_type(to, mnemonic, &convert(&members)?),
            None => Ok(ty),
        }
    }
}
