//! Evaluates primitives on constants, bit for bit as the machine does, and applies identities that change no value.

use super::{Expr, Exprs, LibraryFunction, Node, Predicate, Primitive, Type};
use crate::ir::ElementType;
use Primitive::*;

impl Exprs {
    /// A simpler expression for `primitive(operands)`, if there is one.
    pub(super) fn fold(&mut self, primitive: Primitive, ty: Type, operands: &[Expr]) -> Option<Expr> {
        let mut bits = [0; 4];
        let mut known = bits.iter_mut().zip(operands);
        if known.all(|(bits, &operand)| self.as_constant(operand).map(|value| *bits = value).is_some()) {
            let value = evaluate(primitive, self.ty(*operands.first()?), ty, bits)?;
            return Some(self.constant(ty, value));
        }
        match (primitive, operands) {
            (_, &[x]) => self.fold_unary(primitive, ty, x),
            (_, &[a, b]) => self.fold_binary(primitive, ty, a, b),
            (Select, &[condition, then, otherwise]) => self.fold_select(condition, then, otherwise),
            (CallWhere(_), &[needed, otherwise, ..]) => (self.as_constant(needed)? == 0).then_some(otherwise),
            _ => None,
        }
    }

    fn fold_unary(&mut self, primitive: Primitive, ty: Type, x: Expr) -> Option<Expr> {
        if matches!(primitive, Resize | ZeroExtend | Bitcast) && self.ty(x) == ty {
            return Some(x);
        }
        let Node::Apply(inner, operands) = self.node(x) else { return None };
        let source = operands[0];
        let widened = self.ty(source) == ty && ty.bits() < self.ty(x).bits();
        match (primitive, inner) {
            (Bitcast, Bitcast) => Some(self.bitcast(source, ty)),
            (Neg, Neg) => Some(source),
            (Abs, Abs | Neg | CopySign) => Some(self.apply(Abs, ty, &[source])),
            (Resize, Resize | ZeroExtend) if widened => Some(source),
            _ => None,
        }
    }

    fn fold_binary(&mut self, primitive: Primitive, ty: Type, a: Expr, b: Expr) -> Option<Expr> {
        let commutes = matches!(primitive, Add | Mul | And | Or | Xor);
        let (a, b) = if commutes && self.as_constant(a).is_some() { (b, a) } else { (a, b) };
        if a == b && matches!(primitive, And | Or | Min | Max | UnsignedMin | UnsignedMax | CopySign) {
            return Some(a);
        }
        if self.ty(a).is_float() {
            let value = self.as_float(b)?;
            return match (primitive, value) {
                (Mul | Div, 1.0) => Some(a),
                (Add, 0.0) if value.is_sign_negative() => Some(a),
                (Sub, 0.0) if value.is_sign_positive() => Some(a),
                _ => None,
            };
        }
        let recognized = match primitive {
            And if ty == Type::Bool => self.fold_correction_test(a, b),
            Compare(Predicate::Ne) => self.fold_sign_test(a, b),
            _ => None,
        };
        recognized
            .or_else(|| self.fold_by_range(primitive, ty, a, b))
            .or_else(|| self.fold_identity(primitive, ty, a, b))
    }

    /// For integers, of which the second is a constant.
    fn fold_identity(&self, primitive: Primitive, ty: Type, a: Expr, b: Expr) -> Option<Expr> {
        match (primitive, self.as_constant(b)?) {
            (Add | Sub | Or | Xor | ShiftLeft | ShiftRight | UnsignedShiftRight, 0) => Some(a),
            (Mul | Div | UnsignedDiv, 1) => Some(a),
            (Mul | And, 0) => Some(b),
            (And, ones) if ones == ty.mask() => Some(a),
            (Or, ones) if ones == ty.mask() => Some(b),
            (Compare(Predicate::Ne), 0) => match self.node(a) {
                _ if self.ty(a) == Type::Bool => Some(a),
                Node::Apply(ZeroExtend, source) if self.ty(source[0]) == Type::Bool => Some(source[0]),
                _ => None,
            },
            _ => None,
        }
    }

    fn fold_select(&mut self, condition: Expr, then: Expr, otherwise: Expr) -> Option<Expr> {
        match self.as_constant(condition) {
            Some(0) => Some(otherwise),
            Some(_) => Some(then),
            None if then == otherwise => Some(then),
            None => self.fold_correction(condition, then, otherwise),
        }
    }
}

/// The bits of a primitive's result. `from` is the type of its first operand.
fn evaluate(primitive: Primitive, from: Type, to: Type, operands: [u64; 4]) -> Option<u64> {
    let [a, b, c, d] = operands;
    match (primitive, from) {
        (Select, _) => Some(if a != 0 { b } else { c }),
        (CallWhere(function), _) => Some(if a != 0 { call(function, c, d) } else { b }),
        (Bitcast, _) => Some(a),
        (HalfToFloat, _) => convert_float(a, ElementType::F16, ElementType::F32),
        (FloatToHalf, _) => convert_float(a, ElementType::F32, ElementType::F16),
        (_, Type::F32) => evaluate_f32(primitive, to, [a, b, c].map(|bits| f32::from_bits(bits as u32))),
        (_, Type::F64) => evaluate_f64(primitive, to, [a, b, c].map(f64::from_bits)),
        _ => evaluate_integer(primitive, from, to, a, b),
    }
}

fn call(function: &LibraryFunction, x: u64, y: u64) -> u64 {
    let (x, y, mut result) = (x.to_le(), y.to_le(), 0u64);
    // SAFETY: each pointer is to eight aligned bytes, which hold one value of any type.
    unsafe { (function.apply)((&raw const x).cast(), (&raw const y).cast(), (&raw mut result).cast(), 1) };
    u64::from_le(result)
}

macro_rules! evaluate_float {
    ($name:ident, $float:ty) => {
        fn $name(primitive: Primitive, to: Type, [a, b, c]: [$float; 3]) -> Option<u64> {
            let value = match primitive {
                Add => a + b,
                Sub => a - b,
                Mul => a * b,
                Div => a / b,
                Neg => -a,
                Abs => a.abs(),
                CopySign => a.copysign(b),
                Fma => a.mul_add(b, c),
                Sqrt => a.sqrt(),
                Floor => a.floor(),
                Ceil => a.ceil(),
                Truncate => a.trunc(),
                RoundToEven => a.round_ties_even(),
                Compare(Predicate::Eq) => return Some((a == b).into()),
                Compare(Predicate::Ne) => return Some((a != b).into()),
                Compare(Predicate::Lt) => return Some((a < b).into()),
                Compare(Predicate::Le) => return Some((a <= b).into()),
                Compare(Predicate::Unordered) => return Some((a.is_nan() || b.is_nan()).into()),
                Resize if to == Type::F32 => return Some((a as f32).to_bits().into()),
                Resize => return Some((a as f64).to_bits()),
                FloatToSigned => return Some(a as i64 as u64),
                FloatToUnsigned => return Some(a as u64),
                _ => return None,
            };
            Some(value.to_bits().into())
        }
    };
}

evaluate_float!(evaluate_f32, f32);
evaluate_float!(evaluate_f64, f64);

fn evaluate_integer(primitive: Primitive, from: Type, to: Type, a: u64, b: u64) -> Option<u64> {
    let (signed_a, signed_b) = (from.signed(a), from.signed(b));
    Some(match primitive {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        Div => signed_a.checked_div(signed_b).unwrap_or(0) as u64,
        Rem => signed_a.checked_rem(signed_b).unwrap_or(0) as u64,
        UnsignedDiv => a.checked_div(b).unwrap_or(0),
        UnsignedRem => a.checked_rem(b).unwrap_or(0),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        ShiftLeft => a.wrapping_shl(b as u32),
        ShiftRight => signed_a.wrapping_shr(b as u32) as u64,
        UnsignedShiftRight => a.wrapping_shr(b as u32),
        Min => signed_a.min(signed_b) as u64,
        Max => signed_a.max(signed_b) as u64,
        UnsignedMin => a.min(b),
        UnsignedMax => a.max(b),
        PopulationCount => a.count_ones().into(),
        CountLeadingZeros => (a.leading_zeros() + from.bits() - 64).into(),
        Compare(Predicate::Eq) => (a == b).into(),
        Compare(Predicate::Ne) => (a != b).into(),
        Compare(Predicate::Lt) => (signed_a < signed_b).into(),
        Compare(Predicate::Le) => (signed_a <= signed_b).into(),
        Compare(Predicate::UnsignedLt) => (a < b).into(),
        Compare(Predicate::UnsignedLe) => (a <= b).into(),
        Resize => signed_a as u64,
        ZeroExtend => a,
        SignedToFloat if to == Type::F32 => (signed_a as f32).to_bits().into(),
        SignedToFloat => (signed_a as f64).to_bits(),
        UnsignedToFloat if to == Type::F32 => (a as f32).to_bits().into(),
        UnsignedToFloat => (a as f64).to_bits(),
        _ => return None,
    })
}

/// Converts the bits of one IEEE format to another's. Like the hardware, it makes a NaN quiet.
fn convert_float(bits: u64, from: ElementType, to: ElementType) -> Option<u64> {
    let (value, format) = (from.float_format()?.decode(bits), to.float_format()?);
    Some(format.encode(if value.is_nan() { f64::from_bits(value.to_bits() | f64::NAN.to_bits()) } else { value }))
}
