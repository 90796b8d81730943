//! Arithmetic on integers and predicates. It wraps, and never traps.

use super::term::Term;
use super::{Predicate, Primitive, Type, library};
use crate::ir::ElementType;
use crate::ir::op::{BinaryOp, UnaryOp};

/// Keeps the low bits that `element` has, extended by its sign or by zeros.
pub(super) fn wrap(x: Term<'_>, element: ElementType) -> Term<'_> {
    if element.is_signed() { sign_extend(x, element) } else { zero_extend(x, element) }
}

pub(super) fn zero_extend(x: Term<'_>, element: ElementType) -> Term<'_> {
    x & (u64::MAX >> (64 - element.bits())) as i64
}

fn sign_extend(x: Term<'_>, element: ElementType) -> Term<'_> {
    let unused = i64::from(x.ty().bits() - element.bits());
    (x << unused).signed_shr(unused)
}

/// Extends or truncates a value of type `element`.
pub(super) fn resize(x: Term<'_>, element: ElementType, ty: Type) -> Term<'_> {
    if element.is_signed() { x.resize(ty) } else { x.unsigned_resize(ty) }
}

pub(super) fn to_float(x: Term<'_>, element: ElementType, ty: Type) -> Term<'_> {
    // Every vector unit converts from signed 32-bit integers.
    let narrow = element.bits() < 32;
    let x = if narrow { resize(x, element, Type::I32) } else { x };
    x.convert(if narrow || element.is_signed() { Primitive::SignedToFloat } else { Primitive::UnsignedToFloat }, ty)
}

/// The result still has to be [wrapped](wrap).
pub(super) fn unary(op: UnaryOp, x: Term<'_>, element: ElementType) -> Option<Term<'_>> {
    let signed = element.is_signed();
    Some(match op {
        UnaryOp::Not => !x,
        _ if !element.is_integer() => return None,
        UnaryOp::Negate => -x,
        UnaryOp::Abs if signed => x.combine(Primitive::Max, -x),
        UnaryOp::Abs | UnaryOp::Real => x,
        UnaryOp::Sign if signed => x.combine(Primitive::Max, -1).combine(Primitive::Min, 1),
        UnaryOp::Sign => x.combine(Primitive::UnsignedMin, 1),
        UnaryOp::PopulationCount => zero_extend(x, element).convert(Primitive::PopulationCount, x.ty()),
        UnaryOp::CountLeadingZeros => {
            let unused = i64::from(x.ty().bits() - element.bits());
            zero_extend(x, element).convert(Primitive::CountLeadingZeros, x.ty()) - unused
        }
        _ => return None,
    })
}

/// The result still has to be [wrapped](wrap).
pub(super) fn binary<'a>(op: BinaryOp, a: Term<'a>, b: Term<'a>, element: ElementType) -> Option<Term<'a>> {
    use BinaryOp::*;
    let (signed, width) = (element.is_signed(), i64::from(element.bits()));
    Some(match op {
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        _ if !element.is_integer() => match op {
            Add | Maximum => a | b,
            Multiply | Minimum => a & b,
            _ => return None,
        },
        Add => a + b,
        Subtract => a - b,
        Multiply => a * b,
        MultiplyHigh => multiply_high(a, b, element),
        Divide => divide(a, b, element).0.unless(b.eq(0), -1),
        Remainder => divide(a, b, element).1.unless(b.eq(0), a),
        Power => power(a, b, element),
        Maximum => a.combine(if signed { Primitive::Max } else { Primitive::UnsignedMax }, b),
        Minimum => a.combine(if signed { Primitive::Min } else { Primitive::UnsignedMin }, b),
        ShiftLeft => b.unsigned_lt(width).select(a << b, 0),
        ShiftRightLogical => b.unsigned_lt(width).select(zero_extend(a, element) >> b, 0),
        ShiftRightArithmetic => sign_extend(a, element).signed_shr(b.combine(Primitive::UnsignedMin, width - 1)),
        Atan2 | Complex => return None,
    })
}

/// `a < b`, or `a <= b`.
pub(super) fn less<'a>(a: Term<'a>, b: Term<'a>, or_equal: bool, element: ElementType) -> Term<'a> {
    match (element.is_signed(), or_equal) {
        (_, false) if a.ty() == Type::Bool => !a & b,
        (_, true) if a.ty() == Type::Bool => !a | b,
        (true, false) => a.lt(b),
        (true, true) => a.le(b),
        (false, false) => a.unsigned_lt(b),
        (false, true) => a.compare(Predicate::UnsignedLe, b),
    }
}

/// The quotient and the remainder. A divisor of 0, or one that would overflow, counts as 1.
fn divide<'a>(a: Term<'a>, b: Term<'a>, element: ElementType) -> (Term<'a>, Term<'a>) {
    let (ty, signed) = (a.ty(), element.is_signed());
    let undefined = if signed { b.eq(0) | (b.eq(-1) & a.eq(a.sign_bit())) } else { b.eq(0) };
    let b = b.unless(undefined, 1);
    if ty == Type::I64 || b.as_constant().is_some() {
        return match signed {
            true => (a / b, a.combine(Primitive::Rem, b)),
            false => (a.combine(Primitive::UnsignedDiv, b), a.combine(Primitive::UnsignedRem, b)),
        };
    }
    // Vector units divide only floats. With this many spare bits, rounding never reaches the next integer.
    let float = if ty == Type::I32 { Type::F64 } else { Type::F32 };
    let ratio = to_float(a, element, float) / to_float(b, element, float);
    let truncate = if element == ElementType::U32 { Primitive::FloatToUnsigned } else { Primitive::FloatToSigned };
    let quotient = ratio.convert(truncate, Type::I32).resize(ty);
    (quotient, a - quotient * b)
}

fn multiply_high<'a>(a: Term<'a>, b: Term<'a>, element: ElementType) -> Term<'a> {
    if element.bits() < 64 {
        let wide = if element.bits() == 32 { Type::I64 } else { Type::I32 };
        return ((resize(a, element, wide) * resize(b, element, wide)) >> i64::from(element.bits())).resize(a.ty());
    }
    let halves = |x: Term<'a>| (x >> 32, x & 0xffff_ffff);
    let ((a_high, a_low), (b_high, b_low)) = (halves(a), halves(b));
    let (carry, middle) = halves(a_high * b_low + ((a_low * b_low) >> 32));
    let unsigned = a_high * b_high + carry + ((a_low * b_high + middle) >> 32);
    if element.is_signed() { unsigned - (a.signed_shr(63) & b) - (b.signed_shr(63) & a) } else { unsigned }
}

fn power<'a>(base: Term<'a>, exponent: Term<'a>, element: ElementType) -> Term<'a> {
    let power = match exponent.as_constant() {
        Some(0) => base.constant(1),
        Some(exponent) => repeated_product(base, exponent),
        None => {
            let [x, y] = [base, exponent].map(|operand| operand.unsigned_resize(Type::I64));
            x.unless_call(y.ne(1), &library::INTEGER_POWER, x, y).resize(base.ty())
        }
    };
    // A negative power truncates to 0, but for 1 and -1, where only the exponent's parity counts.
    if element.is_signed() { power.unless(exponent.lt(0) & base.ne(1) & base.ne(-1), 0) } else { power }
}

/// `base` to a positive power, by squaring.
pub(super) fn repeated_product(base: Term<'_>, exponent: u64) -> Term<'_> {
    (0..exponent.ilog2()).rev().fold(base, |power, bit| match exponent >> bit & 1 {
        0 => power * power,
        _ => power * power * base,
    })
}
