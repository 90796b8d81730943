//! Short ways to build common expressions.

use super::{Expr, Exprs, Predicate, Primitive, Type};

macro_rules! arithmetic {
    ($($name:ident $primitive:ident,)*) => {$(
        #[doc = concat!("[`Primitive::", stringify!($primitive), "`] of two values of one type.")]
        pub fn $name(&mut self, a: Expr, b: Expr) -> Expr {
            self.apply(Primitive::$primitive, self.ty(a), &[a, b])
        }
    )*};
}

macro_rules! comparisons {
    ($($name:ident $predicate:ident,)*) => {$(
        #[doc = concat!("Compares by [`Predicate::", stringify!($predicate), "`].")]
        pub fn $name(&mut self, a: Expr, b: Expr) -> Expr {
            self.apply(Primitive::Compare(Predicate::$predicate), Type::Bool, &[a, b])
        }
    )*};
}

macro_rules! conversions {
    ($($name:ident $primitive:ident,)*) => {$(
        #[doc = concat!("[`Primitive::", stringify!($primitive), "`] to `ty`.")]
        pub fn $name(&mut self, value: Expr, ty: Type) -> Expr {
            self.apply(Primitive::$primitive, ty, &[value])
        }
    )*};
}

impl Exprs {
    arithmetic! { and And, xor Xor, max Max, }
    comparisons! { eq Eq, ne Ne, lt Lt, le Le, unsigned_lt UnsignedLt, unsigned_le UnsignedLe, }
    conversions! { resize Resize, zero_extend ZeroExtend, bitcast Bitcast, }

    /// A `Bool` constant.
    pub fn bool(&mut self, value: bool) -> Expr {
        self.constant(Type::Bool, value.into())
    }

    /// An integer constant, wrapped to `ty`.
    pub fn int(&mut self, ty: Type, value: i64) -> Expr {
        self.constant(ty, value as u64)
    }

    /// The float constant of type `ty` that is nearest to `value`.
    pub fn float(&mut self, ty: Type, value: f64) -> Expr {
        self.constant(ty, if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() })
    }

    /// The value of a float constant.
    pub fn as_float(&self, expr: Expr) -> Option<f64> {
        match self.ty(expr) {
            Type::F32 => self.as_constant(expr).map(|bits| f32::from_bits(bits as u32).into()),
            Type::F64 => self.as_constant(expr).map(f64::from_bits),
            _ => None,
        }
    }

    /// Flips every bit of an integer or a `Bool`.
    pub fn not(&mut self, value: Expr) -> Expr {
        let ones = self.int(self.ty(value), -1);
        self.xor(value, ones)
    }

    /// `if condition { then } else { otherwise }`, with both sides evaluated.
    pub fn select(&mut self, condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        self.apply(Primitive::Select, self.ty(then), &[condition, then, otherwise])
    }
}
