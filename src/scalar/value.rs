//! One element of any type, and how it passes between memory and the form that arithmetic works on.

use super::{Expr, Exprs, Type, float, integer, narrow};
use crate::ir::{ElementKind, ElementType};
use smallvec::{SmallVec, smallvec};

/// The type in memory of an element, or of each part of a complex one.
pub fn storage_type(element: ElementType) -> Type {
    match element.real() {
        ElementType::F32 => Type::F32,
        ElementType::F64 => Type::F64,
        other => match other.bytes() {
            1 => Type::I8,
            2 => Type::I16,
            4 => Type::I32,
            _ => Type::I64,
        },
    }
}

/// The type that arithmetic works in: `Bool` for a predicate, `F32` for a narrower float, or else the stored type.
pub fn working_type(element: ElementType) -> Type {
    match element {
        ElementType::Pred => Type::Bool,
        _ if is_narrow_float(element) => Type::F32,
        _ => storage_type(element),
    }
}

fn is_narrow_float(element: ElementType) -> bool {
    element.is_float() && element.bits() < 32
}

/// One element in its [working type](working_type).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    /// The type that the value has in the program.
    pub element: ElementType,
    /// The value, or its real part. An integer narrower than a byte is extended to one.
    pub(super) real: Expr,
    pub(super) imaginary: Option<Expr>,
    /// The bits of a narrow float that is known to be rounded. Without them it may hold extra precision.
    pub(super) stored: Option<Expr>,
}

impl Value {
    /// A value from its one or two parts in the working type. A narrow float need not be rounded.
    pub fn from_parts(element: ElementType, parts: &[Expr]) -> Self {
        Self { element, real: parts[0], imaginary: parts.get(1).copied(), stored: None }
    }

    /// The value, or its real and imaginary parts, in the working type. A narrow float may not be rounded.
    pub fn parts(&self) -> SmallVec<[Expr; 2]> {
        std::iter::once(self.real).chain(self.imaginary).collect()
    }

    /// A value from its one or two parts in the [storage type](storage_type).
    pub fn from_storage(exprs: &mut Exprs, element: ElementType, parts: &[Expr]) -> Self {
        let real = exprs.map(parts[0], |stored| match element.kind() {
            ElementKind::Pred => stored.ne(0),
            ElementKind::Signed | ElementKind::Unsigned => integer::wrap(stored, element),
            _ if is_narrow_float(element) => narrow::decode(stored, element),
            _ => stored,
        });
        Self { real, stored: is_narrow_float(element).then_some(parts[0]), ..Self::from_parts(element, parts) }
    }

    /// The parts to write to memory, rounded. A type narrower than a byte has its high bits clear.
    pub fn to_storage(self, exprs: &mut Exprs) -> SmallVec<[Expr; 2]> {
        match self.rounded(exprs).stored {
            Some(stored) => smallvec![stored],
            None if working_type(self.element).is_float() => self.parts(),
            None => {
                let ty = storage_type(self.element);
                smallvec![exprs.map(self.real, |x| integer::zero_extend(x, self.element).unsigned_resize(ty))]
            }
        }
    }

    /// The constant with these little-endian bytes.
    pub fn from_bytes(exprs: &mut Exprs, element: ElementType, bytes: &[u8]) -> Self {
        let bits = |part: &[u8]| part.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let parts = bytes.chunks(element.real().bytes()).map(|part| exprs.constant(storage_type(element), bits(part)));
        let parts: SmallVec<[Expr; 2]> = parts.collect();
        Self::from_storage(exprs, element, &parts)
    }

    /// The little-endian bytes of a value that is a constant.
    pub fn to_bytes(self, exprs: &mut Exprs) -> Option<SmallVec<[u8; 16]>> {
        let mut bytes = SmallVec::new();
        for part in self.to_storage(exprs) {
            bytes.extend_from_slice(&exprs.as_constant(part)?.to_le_bytes()[..self.element.real().bytes()]);
        }
        Some(bytes)
    }

    /// The value without any extra precision.
    pub fn rounded(&self, exprs: &mut Exprs) -> Self {
        if self.stored.is_some() || !is_narrow_float(self.element) {
            return *self;
        }
        exprs.with_terms([self.real], |[x]| {
            let (value, stored) = narrow::round(x, self.element);
            Self { real: value.expr, stored: Some(stored.expr), ..*self }
        })
    }

    /// `then` where the `Bool` `condition` holds, and `otherwise`, of the same type, elsewhere.
    pub fn select(exprs: &mut Exprs, condition: Expr, then: Self, otherwise: Self) -> Self {
        let real = exprs.select(condition, then.real, otherwise.real);
        let mut select = |a: Option<Expr>, b: Option<Expr>| Some(exprs.select(condition, a?, b?));
        let (imaginary, stored) = (select(then.imaginary, otherwise.imaginary), select(then.stored, otherwise.stored));
        Self { element: then.element, real, imaginary, stored }
    }

    /// An unsigned integer that orders real values as a comparison in total order does.
    pub fn order_key(&self, exprs: &mut Exprs) -> Expr {
        let (element, value) = (self.element, self.rounded(exprs));
        let source = value.stored.filter(|_| element.bits() == 16).unwrap_or(value.real);
        exprs.map(source, |x| match element.kind() {
            ElementKind::Pred => x.unsigned_resize(Type::I8),
            ElementKind::Unsigned => x,
            ElementKind::Signed => x ^ x.sign_bit(),
            ElementKind::Float | ElementKind::Complex => float::total_order(x.bits()) ^ x.sign_bit(),
        })
    }

    /// As [`Self::order_key`], but the zeros are equal, and so are all NaNs, which come last.
    pub fn weak_order_key(&self, exprs: &mut Exprs) -> Expr {
        let operands = [self.order_key(exprs), self.rounded(exprs).real];
        exprs.with_terms(operands, |[key, x]| match self.element.is_float() {
            true => key.unless(x.eq(0.0), key.sign_bit()).unless(x.is_nan(), -1).expr,
            false => key.expr,
        })
    }
}
