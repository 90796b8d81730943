//! Conversions between element types.

use super::float::two_to;
use super::term::Term;
use super::{Expr, Exprs, Primitive, Type, Value, integer, narrow, storage_type, working_type};
use crate::ir::ElementType;
use smallvec::SmallVec;

/// The nearest value of type `to`. A complex number gives a real type its real part.
pub(super) fn convert(exprs: &mut Exprs, value: Value, to: ElementType) -> Value {
    if value.element == to {
        return value;
    }
    let value = value.rounded(exprs);
    let mut convert_part = |part| exprs.map(part, |x| convert_real(x, value.element.real(), to.real()));
    let real = convert_part(value.real);
    let imaginary = match value.imaginary {
        _ if !to.is_complex() => None,
        Some(part) => Some(convert_part(part)),
        None => Some(exprs.float(working_type(to), 0.0)),
    };
    Value { element: to, real, imaginary, stored: None }.rounded(exprs)
}

/// A narrow float comes back unrounded.
fn convert_real(x: Term<'_>, from: ElementType, to: ElementType) -> Term<'_> {
    let ty = working_type(to);
    match (from.is_float(), to.is_float()) {
        (true, _) if to == ElementType::Pred => x.ne(0.0),
        (false, _) if to == ElementType::Pred => x.ne(0),
        (false, false) => integer::wrap(integer::resize(x, from, ty), to),
        (false, true) => integer::to_float(x, from, ty),
        (true, false) => saturate(x, to),
        // As in XLA, only the 16-bit floats are rounded twice, by way of f32.
        (true, true) if from == ElementType::F64 && to.bits() < 16 => narrow::round_to_odd(x),
        (true, true) => x.resize(ty),
    }
}

/// Truncates a float to the nearest integer of type `to`. NaN gives 0.
fn saturate(x: Term<'_>, to: ElementType) -> Term<'_> {
    let ty = working_type(to);
    let value_bits = to.bits() - u32::from(to.is_signed());
    let (limit, largest) = (two_to(value_bits.into()), ((1u128 << value_bits) - 1) as i64);
    let x = if to.is_signed() { x.at_least(-limit).unless(x.is_nan(), 0.0) } else { x.gt(0.0).select(x, 0.0) };
    if to.bits() < 32 {
        return x.at_most(limit - 1.0).convert(Primitive::FloatToSigned, Type::I32).resize(ty);
    }
    let truncate = if to.is_signed() { Primitive::FloatToSigned } else { Primitive::FloatToUnsigned };
    x.convert(truncate, ty).unless(x.ge(limit), largest)
}

/// The value of type `to` with the same bytes. `None` if the widths differ.
pub(super) fn bitcast(exprs: &mut Exprs, value: Value, to: ElementType) -> Option<Value> {
    if value.element.bytes() != to.bytes() {
        return None;
    }
    let parts: SmallVec<[Expr; 2]> = match (&value.to_storage(exprs)[..], to.is_complex()) {
        (&[real, imaginary], false) => exprs.with_terms([real, imaginary], |parts| {
            let [low, high] = parts.map(|part| part.bits().unsigned_resize(Type::I64));
            [(low | (high << 32)).expr][..].into()
        }),
        (&[whole], true) => {
            exprs.with_terms([whole], |[x]| [x.bits(), x.bits() >> 32].map(|half| half.resize(Type::I32).expr).into())
        }
        (parts, _) => parts.into(),
    };
    let parts: SmallVec<[Expr; 2]> = parts.iter().map(|&part| exprs.bitcast(part, storage_type(to))).collect();
    Some(Value::from_storage(exprs, to, &parts))
}

/// `None` unless `value` is a real float.
pub(super) fn reduce_precision(
    exprs: &mut Exprs,
    value: Value,
    exponent_bits: i64,
    mantissa_bits: i64,
) -> Option<Value> {
    let (element, format) = (value.element, value.element.float_format()?);
    if element.bits() <= 8 {
        // Widths that the type already fits must change nothing, whatever its bias.
        let exponent_bits = if exponent_bits < format.exponent_bits.into() { exponent_bits } else { 8 };
        let wide = convert(exprs, value, ElementType::F32);
        let reduced = reduce_precision(exprs, wide, exponent_bits, mantissa_bits)?;
        return Some(convert(exprs, reduced, element));
    }
    let stored = value.to_storage(exprs)[0];
    let reduced = exprs.map(stored, |x| {
        narrow::reduce_precision(x.bits(), format, exponent_bits, mantissa_bits).convert(Primitive::Bitcast, x.ty())
    });
    Some(Value::from_storage(exprs, element, &[reduced]))
}

/// Rounds a float away from zero with a chance equal to its fraction, by the unsigned `random` of the same width.
pub(super) fn stochastic_convert(exprs: &mut Exprs, value: Value, random: Value, to: ElementType) -> Option<Value> {
    if !(value.element.is_float() && random.element.is_integer() && to.is_integer()) {
        return None;
    }
    let x = convert(exprs, value, ElementType::F64).real;
    let rounded = exprs.with_terms([x, random.real], |[x, bits]| {
        let whole = x.abs().floor();
        let chance = (x.abs() - whole) * two_to(random.element.bits().into());
        let up = bits.unsigned_resize(Type::I64).unsigned_lt(saturate(chance, ElementType::U64));
        saturate(whole.unless(up, whole + 1.0).copy_sign(x), to).expr
    });
    Some(Value::from_parts(to, &[rounded]))
}
