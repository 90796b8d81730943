//! Expressions with operators, so that formulas read as formulas.

use super::{Expr, Exprs, LibraryFunction, Predicate, Primitive, Type};
use std::cell::RefCell;
use std::ops;

/// An expression together with its arena. `>>` shifts in zeros, and integer comparisons are signed.
#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    arena: &'a RefCell<Exprs>,
    pub expr: Expr,
}

impl Exprs {
    /// Runs `build` with `operands` as terms.
    pub(super) fn with_terms<const N: usize, R>(
        &mut self,
        operands: [Expr; N],
        build: impl FnOnce([Term<'_>; N]) -> R,
    ) -> R {
        let arena = RefCell::new(std::mem::take(self));
        let result = build(operands.map(|expr| Term { arena: &arena, expr }));
        *self = arena.into_inner();
        result
    }

    /// The expression that `formula` makes of `x`.
    pub(super) fn map(&mut self, x: Expr, formula: impl FnOnce(Term<'_>) -> Term<'_>) -> Expr {
        self.with_terms([x], |[x]| formula(x).expr)
    }
}

/// A term, or a number that takes the type of the term beside it.
pub(super) trait Operand<'a>: Copy {
    fn beside(self, other: Term<'a>) -> Term<'a>;
}

impl<'a> Operand<'a> for Term<'a> {
    fn beside(self, _: Term<'a>) -> Term<'a> {
        self
    }
}

impl<'a> Operand<'a> for f64 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        debug_assert!(other.ty().is_float());
        other.build(|exprs| exprs.float(exprs.ty(other.expr), self))
    }
}

impl<'a> Operand<'a> for i64 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        debug_assert!(!other.ty().is_float());
        other.build(|exprs| exprs.int(exprs.ty(other.expr), self))
    }
}

macro_rules! unary_methods {
    ($($name:ident $primitive:ident,)*) => {$(
        pub fn $name(self) -> Self {
            self.convert(Primitive::$primitive, self.ty())
        }
    )*};
}

macro_rules! comparisons {
    ($($name:ident $mirrored:ident $predicate:ident,)*) => {$(
        pub fn $name(self, other: impl Operand<'a>) -> Self {
            self.compare(Predicate::$predicate, other)
        }

        pub fn $mirrored(self, other: impl Operand<'a>) -> Self {
            other.beside(self).$name(self)
        }
    )*};
}

impl<'a> Term<'a> {
    fn build(self, build: impl FnOnce(&mut Exprs) -> Expr) -> Self {
        Self { expr: build(&mut self.arena.borrow_mut()), ..self }
    }

    pub fn ty(self) -> Type {
        self.arena.borrow().ty(self.expr)
    }

    pub fn as_constant(self) -> Option<u64> {
        self.arena.borrow().as_constant(self.expr)
    }

    pub fn as_float(self) -> Option<f64> {
        self.arena.borrow().as_float(self.expr)
    }

    /// A constant of this term's type.
    pub fn constant(self, value: impl Operand<'a>) -> Self {
        value.beside(self)
    }

    /// Chooses by the precision of this float.
    pub fn by_precision<T>(self, single: T, double: T) -> T {
        if self.ty() == Type::F32 { single } else { double }
    }

    pub fn convert(self, primitive: Primitive, ty: Type) -> Self {
        self.build(|exprs| exprs.apply(primitive, ty, &[self.expr]))
    }

    pub fn combine(self, primitive: Primitive, other: impl Operand<'a>) -> Self {
        let other = other.beside(self);
        debug_assert_eq!(self.ty(), other.ty());
        self.build(|exprs| exprs.apply(primitive, exprs.ty(self.expr), &[self.expr, other.expr]))
    }

    pub fn compare(self, predicate: Predicate, other: impl Operand<'a>) -> Self {
        let other = other.beside(self);
        debug_assert_eq!(self.ty(), other.ty());
        self.build(|exprs| exprs.apply(Primitive::Compare(predicate), Type::Bool, &[self.expr, other.expr]))
    }

    unary_methods! { abs Abs, sqrt Sqrt, floor Floor, ceil Ceil, truncate Truncate, round_to_even RoundToEven, }
    comparisons! { lt gt Lt, le ge Le, }

    pub fn unsigned_lt(self, other: impl Operand<'a>) -> Self {
        self.compare(Predicate::UnsignedLt, other)
    }

    pub fn eq(self, other: impl Operand<'a>) -> Self {
        self.compare(Predicate::Eq, other)
    }

    pub fn ne(self, other: impl Operand<'a>) -> Self {
        self.compare(Predicate::Ne, other)
    }

    pub fn is_nan(self) -> Self {
        self.compare(Predicate::Unordered, self)
    }

    pub fn is_finite(self) -> Self {
        self.abs().lt(f64::INFINITY)
    }

    pub fn is_infinite(self) -> Self {
        self.abs().eq(f64::INFINITY)
    }

    /// `then` where this condition holds, and `otherwise` elsewhere.
    pub fn select(self, then: Self, otherwise: impl Operand<'a>) -> Self {
        let otherwise = otherwise.beside(then);
        debug_assert_eq!((self.ty(), then.ty()), (Type::Bool, otherwise.ty()));
        self.build(|exprs| exprs.select(self.expr, then.expr, otherwise.expr))
    }

    /// This value, but `exception` where `condition` holds.
    pub fn unless(self, condition: Self, exception: impl Operand<'a>) -> Self {
        condition.select(exception.beside(self), self)
    }

    /// This value, but `function(x, y)` where `condition` holds.
    pub fn unless_call(self, condition: Self, function: &'static LibraryFunction, x: Self, y: Self) -> Self {
        let operands = [condition.expr, self.expr, x.expr, y.expr];
        self.build(|exprs| exprs.apply(Primitive::CallWhere(function), exprs.ty(self.expr), &operands))
    }

    /// The smaller float, or this one if either is NaN. One instruction on x86.
    pub fn at_most(self, limit: impl Operand<'a>) -> Self {
        self.unless(self.gt(limit), limit)
    }

    /// The larger float, or this one if either is NaN.
    pub fn at_least(self, limit: impl Operand<'a>) -> Self {
        self.unless(self.lt(limit), limit)
    }

    /// `self * factor + addend`, rounded once.
    pub fn mul_add(self, factor: impl Operand<'a>, addend: impl Operand<'a>) -> Self {
        let operands = [self.expr, factor.beside(self).expr, addend.beside(self).expr];
        self.build(|exprs| exprs.apply(Primitive::Fma, exprs.ty(self.expr), &operands))
    }

    pub fn copy_sign(self, sign: Self) -> Self {
        self.combine(Primitive::CopySign, sign)
    }

    /// Shifts in copies of the sign bit.
    pub fn signed_shr(self, amount: impl Operand<'a>) -> Self {
        self.combine(Primitive::ShiftRight, amount)
    }

    pub fn resize(self, ty: Type) -> Self {
        self.convert(Primitive::Resize, ty)
    }

    /// Resizes an unsigned integer.
    pub fn unsigned_resize(self, ty: Type) -> Self {
        self.convert(if ty.bits() > self.ty().bits() { Primitive::ZeroExtend } else { Primitive::Resize }, ty)
    }

    /// The bits of a float.
    pub fn bits(self) -> Self {
        self.convert(Primitive::Bitcast, self.ty().integer())
    }

    /// The float with these bits.
    pub fn reinterpret(self) -> Self {
        self.convert(Primitive::Bitcast, if self.ty() == Type::I32 { Type::F32 } else { Type::F64 })
    }

    /// The constant of this type with only the top bit set.
    pub fn sign_bit(self) -> i64 {
        1 << (self.ty().bits() - 1)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $primitive:ident $($left:ty)?,)*) => {$(
        impl<'a, T: Operand<'a>> ops::$operator<T> for Term<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.combine(Primitive::$primitive, other)
            }
        }

        $(impl<'a> ops::$operator<Term<'a>> for $left {
            type Output = Term<'a>;

            fn $method(self, other: Term<'a>) -> Term<'a> {
                self.beside(other).combine(Primitive::$primitive, other)
            }
        })?
    )*};
}

operators! {
    Add add Add, Sub sub Sub f64, Mul mul Mul, Div div Div f64,
    BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl ShiftLeft, Shr shr UnsignedShiftRight,
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        if self.ty().is_float() { self.convert(Primitive::Neg, self.ty()) } else { self.constant(0) - self }
    }
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.build(|exprs| exprs.not(self.expr))
    }
}
