//! [`Tensor`]: a value with operators and methods that build ops.

use super::rewriter::{Values, values_of};
use super::{Outcome, Rewriter};
use crate::diagnostic::Diagnostic;
use crate::ir::op::{BinaryOp, Dimension, Direction, ExtendedOp, SliceDimension, UnaryOp};
use crate::ir::{ArrayLiteral, ArrayShape, Dims, ElementType, Literal, Number, Op};
use melior::ir::Value;
use smallvec::smallvec;

/// An array in the program. Computing with it builds ops, at the [`Rewriter`]'s place.
#[derive(Clone, Copy)]
pub struct Tensor<'c, 'a> {
    rewriter: &'a Rewriter<'c, 'a>,
    value: Value<'c, 'a>,
}

/// What can stand beside a tensor in an elementwise op: one of its shape, a scalar tensor, or a number.
pub trait Operand<'c, 'a> {
    /// Itself with the sizes of `model`. A number takes its element type too.
    fn beside(self, model: Tensor<'c, 'a>) -> Tensor<'c, 'a>;
}

impl<'c: 'a, 'a> Operand<'c, 'a> for Tensor<'c, 'a> {
    fn beside(self, model: Self) -> Self {
        if self.rank() == 0 { self.broadcast_like(model, &[]) } else { self }
    }
}

impl<'c: 'a, 'a> Operand<'c, 'a> for Number {
    fn beside(self, model: Tensor<'c, 'a>) -> Tensor<'c, 'a> {
        match model.shape() {
            shape if shape.is_static() => model.rewriter.splat(shape, self),
            shape => model.rewriter.splat(ArrayShape::scalar(shape.element), self).beside(model),
        }
    }
}

impl<'c: 'a, 'a> Operand<'c, 'a> for f64 {
    fn beside(self, model: Tensor<'c, 'a>) -> Tensor<'c, 'a> {
        Number::Float(self).beside(model)
    }
}

impl<'c: 'a, 'a> Operand<'c, 'a> for i64 {
    fn beside(self, model: Tensor<'c, 'a>) -> Tensor<'c, 'a> {
        Number::Integer(self.into()).beside(model)
    }
}

impl<'c: 'a, 'a> Rewriter<'c, 'a> {
    /// A constant.
    pub fn constant(&'a self, literal: ArrayLiteral) -> Tensor<'c, 'a> {
        self.build(Op::Constant { literal: Box::new(Literal::Array(literal)) }, &[])
    }

    /// A constant whose elements are all one number.
    pub fn splat(&'a self, shape: ArrayShape, number: Number) -> Tensor<'c, 'a> {
        let literal = ArrayLiteral::from_numbers(shape.clone(), [number]);
        match self.attempt(literal.ok_or_else(|| Diagnostic::new(format!("a constant cannot have the shape {shape}"))))
        {
            Some(literal) => self.constant(literal),
            None => self.tensor(self.placeholder()),
        }
    }

    /// An array of zeros.
    pub fn zeros(&'a self, shape: ArrayShape) -> Tensor<'c, 'a> {
        self.splat(shape, Number::Integer(0))
    }

    /// A scalar constant that is a whole number.
    pub fn scalar(&'a self, element: ElementType, value: i64) -> Tensor<'c, 'a> {
        self.splat(ArrayShape::scalar(element), Number::Integer(value.into()))
    }

    /// An array whose elements are their indices along one dimension.
    pub fn iota(&'a self, element: ElementType, dims: &[i64], dimension: usize) -> Tensor<'c, 'a> {
        self.build_as(Op::Iota { dimension: dimension as i64 }, &[], ArrayShape::new(element, dims.iter().copied()))
    }

    /// An array whose elements are their row-major indices.
    pub fn positions(&'a self, element: ElementType, dims: &[i64]) -> Tensor<'c, 'a> {
        self.iota(element, &[dims.iter().product()], 0).reshape(dims)
    }

    /// Joins arrays along a dimension.
    pub fn concatenate(&'a self, parts: &[Tensor<'c, 'a>], dimension: usize) -> Tensor<'c, 'a> {
        self.build(Op::Concatenate { dimension: Dimension(dimension as i64) }, parts)
    }
}

macro_rules! unary_methods {
    ($($method:ident $op:ident,)*) => {$(
        #[doc = concat!("[`UnaryOp::", stringify!($op), "`] of each element.")]
        pub fn $method(self) -> Self {
            self.unary(UnaryOp::$op)
        }
    )*};
}

macro_rules! methods_with_operand {
    ($through:ident $kind:ident { $($method:ident $variant:ident,)* }) => {$(
        #[doc = concat!("[`", stringify!($kind), "::", stringify!($variant), "`] of each pair of elements.")]
        pub fn $method(self, other: impl Operand<'c, 'a>) -> Self {
            self.$through($kind::$variant, other)
        }
    )*};
}

impl<'c: 'a, 'a> Tensor<'c, 'a> {
    pub(super) fn new(rewriter: &'a Rewriter<'c, 'a>, value: Value<'c, 'a>) -> Self {
        Self { rewriter, value }
    }

    /// The rewriter that it builds with.
    pub fn rewriter(self) -> &'a Rewriter<'c, 'a> {
        self.rewriter
    }

    /// Its MLIR value.
    pub fn value(self) -> Value<'c, 'a> {
        self.value
    }

    /// What a [rule](Rewriter::rewrite) returns to replace an op with it.
    pub fn replacement(self) -> Outcome<Option<Values<'c, 'a>>> {
        Ok(Some(smallvec![self.value]))
    }

    /// Its element type and sizes.
    pub fn shape(self) -> ArrayShape {
        self.rewriter.attempt(self.rewriter.array_of(self.value)).unwrap_or(ArrayShape::scalar(ElementType::F32))
    }

    /// Its element type.
    pub fn element(self) -> ElementType {
        self.shape().element
    }

    /// Its sizes.
    pub fn dims(self) -> Dims {
        self.shape().dims
    }

    /// Its number of dimensions.
    pub fn rank(self) -> usize {
        self.shape().rank()
    }

    /// An operand with the shape of this tensor.
    pub fn like(self, operand: impl Operand<'c, 'a>) -> Self {
        operand.beside(self)
    }

    /// Applies an op to each element.
    pub fn unary(self, op: UnaryOp) -> Self {
        self.rewriter.build(op, &[self])
    }

    /// Applies an op to each pair of elements.
    pub fn binary(self, op: BinaryOp, other: impl Operand<'c, 'a>) -> Self {
        let other = other.beside(self);
        self.rewriter.build(op, &[self.beside(other), other])
    }

    /// Compares each pair of elements.
    pub fn compare(self, direction: Direction, other: impl Operand<'c, 'a>) -> Self {
        let other = other.beside(self);
        self.rewriter.build(comparison(direction), &[self.beside(other), other])
    }

    unary_methods! {
        abs Abs, cos Cos, exp Exp, exp_m1 Expm1, floor Floor, imag Imag, ln Log, ln_1p Log1p, real Real,
        round RoundToEven, sign Sign, sin Sin, sqrt Sqrt, tan Tan,
    }
    methods_with_operand!(binary BinaryOp { atan2 Atan2, complex Complex, max Maximum, min Minimum, pow Power, });
    methods_with_operand!(compare Direction { eq Eq, ne Ne, lt Lt, le Le, gt Gt, ge Ge, });

    /// `then` where this predicate holds, and `otherwise` elsewhere.
    pub fn select(self, then: impl Operand<'c, 'a>, otherwise: Self) -> Self {
        self.rewriter.build(Op::Select, &[self, then.beside(otherwise), otherwise])
    }

    /// The same values in another element type.
    pub fn convert(self, element: ElementType) -> Self {
        self.retyped(Op::Convert, element)
    }

    /// The same values, in `f32` if they are narrower floats.
    pub fn widened(self) -> Self {
        let element = self.element();
        if element.is_float() && element.bits() < 32 { self.convert(ElementType::F32) } else { self }
    }

    /// The same bits in another element type of the same width.
    pub fn bitcast(self, element: ElementType) -> Self {
        self.retyped(Op::BitcastConvert, element)
    }

    fn retyped(self, op: Op, element: ElementType) -> Self {
        let shape = self.shape();
        if shape.element == element { self } else { self.rewriter.build_as(op, &[self], shape.with_element(element)) }
    }

    /// The same elements with other sizes.
    pub fn reshape(self, dims: &[i64]) -> Self {
        self.resized(Op::Reshape { inferred_dimension: None }, dims, true)
    }

    /// Repeats the array to fill `dims`. `places` says where each of its own dimensions goes.
    pub fn broadcast(self, dims: &[i64], places: &[i64]) -> Self {
        self.resized(Op::Broadcast { dimensions: places.into() }, dims, places.is_sorted())
    }

    fn resized(self, op: Op, dims: &[i64], keeps_order: bool) -> Self {
        let (old, new) = (self.shape(), ArrayShape::new(self.element(), dims.iter().copied()));
        if keeps_order && old == new { self } else { self.rewriter.build_as(op, &[self], new) }
    }

    /// [Broadcasts](Self::broadcast) the array to the sizes of another, which may be dynamic.
    pub fn broadcast_like(self, model: Self, places: &[i64]) -> Self {
        let (rewriter, shape) = (self.rewriter, model.shape().with_element(self.element()));
        if shape.dims.contains(&ArrayShape::UNBOUNDED) {
            let sizes: Vec<_> = (0..shape.rank()).map(|dimension| model.size(dimension).reshape(&[1])).collect();
            let op = ExtendedOp::DynamicBroadcast { dimensions: places.into() };
            return rewriter.build_as(op, &[self, rewriter.concatenate(&sizes, 0)], shape);
        }
        let bounded = (0..shape.rank()).filter(|&dimension| shape.is_dynamic_dimension(dimension));
        bounded.fold(self.broadcast(&shape.dims, places), |whole, dimension| {
            let op = Op::SetDimensionSize { dimension: Dimension(dimension as i64) };
            rewriter.build(op, &[whole, model.size(dimension)])
        })
    }

    /// The size of a dimension at run time, as an `s32`.
    pub fn size(self, dimension: usize) -> Self {
        self.rewriter.build(Op::GetDimensionSize { dimension: Dimension(dimension as i64) }, &[self])
    }

    /// Reorders the dimensions: the result's `i`th is this array's `permutation[i]`th.
    pub fn transpose(self, permutation: &[i64]) -> Self {
        let is_identity = permutation.iter().copied().eq(0..self.rank() as i64);
        if is_identity { self } else { self.rewriter.build(Op::Transpose { permutation: permutation.into() }, &[self]) }
    }

    /// A range of one dimension, and all of the others.
    pub fn slice(self, dimension: usize, range: std::ops::Range<i64>) -> Self {
        let dims = self.dims();
        if dims.get(dimension).is_some_and(|&size| range == (0..size)) {
            return self;
        }
        let part = |(place, &size)| if place == dimension { range.clone() } else { 0..size };
        let slice = dims.iter().enumerate().map(part).map(|part| SliceDimension {
            start: part.start,
            limit: part.end,
            stride: 1,
        });
        self.rewriter.build(Op::Slice { slice: slice.collect() }, &[self])
    }

    /// One element of a vector, as a scalar.
    pub fn at(self, index: i64) -> Self {
        self.slice(0, index..index + 1).reshape(&[])
    }

    /// Adds up the elements along some dimensions.
    pub fn sum(self, dimensions: &[i64]) -> Self {
        let (rewriter, shape) = (self.rewriter, self.shape());
        let build = || {
            let kept =
                shape.dims.iter().zip(0..).filter(|(_, place)| !dimensions.contains(place)).map(|(&size, _)| size);
            let types =
                rewriter.types_for([ArrayShape::new(shape.element, kept), ArrayShape::scalar(shape.element)])?;
            let (op, operands) =
                (Op::Reduce { dimensions: dimensions.into() }, [self, rewriter.scalar(shape.element, 0)]);
            let sum = rewriter.insert(&op, &values_of(&operands), &types[..1], &[&[types[1]; 2]])?;
            rewriter.fill(sum, 0, |pair| Ok(smallvec![(rewriter.tensor(pair[0]) + rewriter.tensor(pair[1])).value]))?;
            Ok(crate::mlir::OperationExt::outputs(sum)[0])
        };
        if dimensions.is_empty() { self } else { rewriter.attempt(build()).map_or(self, |sum| rewriter.tensor(sum)) }
    }
}

/// A comparison in the usual order of its operands' type.
pub(super) fn comparison(direction: Direction) -> Op {
    Op::Compare { direction, order: Default::default() }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident $($number:ident)?,)*) => {$(
        impl<'c: 'a, 'a, T: Operand<'c, 'a>> std::ops::$trait<T> for Tensor<'c, 'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }

        $(impl<'c: 'a, 'a> std::ops::$trait<Tensor<'c, 'a>> for $number {
            type Output = Tensor<'c, 'a>;

            fn $method(self, other: Self::Output) -> Self::Output {
                other.like(self).binary(BinaryOp::$op, other)
            }
        })?
    )*};
}

operators! {
    Add add Add f64, Sub sub Subtract f64, Mul mul Multiply f64, Div div Divide f64, Rem rem Remainder,
    BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl ShiftLeft, Shr shr ShiftRightLogical,
}

impl<'c: 'a, 'a> std::ops::Neg for Tensor<'c, 'a> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(UnaryOp::Negate)
    }
}

impl<'c: 'a, 'a> std::ops::Not for Tensor<'c, 'a> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(UnaryOp::Not)
    }
}
