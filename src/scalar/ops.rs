//! Sends each elementwise op to the arithmetic of its element type, and decides where narrow floats are rounded.

use super::complex::{self, Complex};
use super::convert::{self, convert};
use super::{Expr, Exprs, Value, float, integer};
use crate::diagnostic::Diagnostic;
use crate::ir::op::{BinaryOp, ComparisonType, Direction, UnaryOp};
use crate::ir::{ElementKind, ElementType, Op};

/// What an elementwise `op` gives for one element of each operand. It never contracts a product with a sum.
///
/// The operands of arithmetic are first converted to `result`, so an `Fma` can accumulate in a wider type.
pub fn apply(exprs: &mut Exprs, op: &Op, operands: &[Value], result: ElementType) -> Result<Value, Diagnostic> {
    let value = dispatch(exprs, op, operands, result).ok_or_else(|| {
        let types: Vec<_> = operands.iter().map(|operand| operand.element.name()).collect();
        Diagnostic::new(format!("cannot compute `{}` from ({}) to {result}", op.name(), types.join(", ")))
    })?;
    Ok(convert(exprs, value, result))
}

fn dispatch(exprs: &mut Exprs, op: &Op, operands: &[Value], result: ElementType) -> Option<Value> {
    match (op, operands) {
        (Op::Convert | Op::Copy, &[x]) => Some(x),
        (Op::BitcastConvert, &[x]) => convert::bitcast(exprs, x, result),
        (Op::StochasticConvert, &[x, random]) => convert::stochastic_convert(exprs, x, random, result),
        (&Op::ReducePrecision { exponent_bits, mantissa_bits }, &[x]) => {
            convert::reduce_precision(exprs, x, exponent_bits, mantissa_bits)
        }
        (&Op::Unary { op, .. }, &[x]) => unary(exprs, op, x),
        (Op::Binary { op: BinaryOp::Complex }, &[real, imaginary]) if result.is_complex() => {
            Some(Value::from_parts(result, &[real, imaginary].map(|part| convert(exprs, part, result.real()).real)))
        }
        (&Op::Binary { op }, &[a, b]) => {
            let [a, b] = [a, b].map(|operand| convert(exprs, operand, result));
            binary(exprs, op, a, b)
        }
        (&Op::Compare { direction, order, .. }, &[a, b]) => {
            Some(Value::from_parts(ElementType::Pred, &[compare(exprs, direction, order, a, b)]))
        }
        (Op::Select, &[condition, then, otherwise]) if condition.element == ElementType::Pred => {
            let [then, otherwise] = [then, otherwise].map(|operand| convert(exprs, operand, result));
            Some(Value::select(exprs, condition.real, then, otherwise))
        }
        (Op::Clamp, &[low, x, high]) => {
            let [low, x, high] = [low, x, high].map(|operand| convert(exprs, operand, result));
            let raised = binary(exprs, BinaryOp::Maximum, x, low)?;
            binary(exprs, BinaryOp::Minimum, raised, high)
        }
        (Op::Fma, &[a, b, c]) => {
            let operands = [a, b, c].map(|operand| convert(exprs, operand, result));
            multiply_add(exprs, operands)
        }
        _ => None,
    }
}

fn unary(exprs: &mut Exprs, op: UnaryOp, x: Value) -> Option<Value> {
    use UnaryOp::*;
    let element = x.element;
    match element.kind() {
        ElementKind::Complex => {
            let element = if matches!(op, Abs | Real | Imag) { element.real() } else { element };
            exprs.with_terms([x.real, x.imaginary?], |[re, im]| {
                Some(complex_value(element, complex::unary(op, Complex { re, im })?))
            })
        }
        ElementKind::Float => {
            let has_steps = matches!(op, Floor | Ceil | RoundToEven | RoundAwayFromZero | Sign | IsFinite);
            let x = float_operand(exprs, x, has_steps);
            let y = exprs.with_terms([x], |[x]| Some(float::unary(op, x)?.expr))?;
            Some(Value::from_parts(if op == IsFinite { ElementType::Pred } else { element }, &[y]))
        }
        _ => exprs.with_terms([x.real], |[x]| {
            Some(Value::from_parts(element, &[integer::wrap(integer::unary(op, x, element)?, element).expr]))
        }),
    }
}

fn binary(exprs: &mut Exprs, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
    let element = a.element;
    let result = match element.kind() {
        ElementKind::Complex => {
            return exprs.with_terms([a.real, a.imaginary?, b.real, b.imaginary?], |[re, im, b_re, b_im]| {
                Some(complex_value(element, complex::binary(op, Complex { re, im }, Complex { re: b_re, im: b_im })?))
            });
        }
        ElementKind::Float => {
            let has_steps = matches!(op, BinaryOp::Remainder | BinaryOp::Power);
            let operands = [a, b].map(|operand| float_operand(exprs, operand, has_steps));
            exprs.with_terms(operands, |[a, b]| Some(float::binary(op, a, b)?.expr))?
        }
        _ => exprs.with_terms([a.real, b.real], |[a, b]| {
            Some(integer::wrap(integer::binary(op, a, b, element)?, element).expr)
        })?,
    };
    Some(Value::from_parts(element, &[result]))
}

fn multiply_add(exprs: &mut Exprs, [a, b, c]: [Value; 3]) -> Option<Value> {
    if a.element.is_complex() {
        return exprs.with_terms([a.real, a.imaginary?, b.real, b.imaginary?, c.real, c.imaginary?], |parts| {
            let [x, y, z] = [0, 2, 4].map(|first| Complex { re: parts[first], im: parts[first + 1] });
            Some(complex_value(a.element, x.mul_add(y, z)))
        });
    }
    if !a.element.is_float() {
        let product = binary(exprs, BinaryOp::Multiply, a, b)?;
        return binary(exprs, BinaryOp::Add, product, c);
    }
    let operands = [a, b, c].map(|operand| float_operand(exprs, operand, false));
    Some(Value::from_parts(a.element, &[exprs.with_terms(operands, |[a, b, c]| a.mul_add(b, c).expr)]))
}

/// A real `element` takes the real part.
fn complex_value(element: ElementType, z: Complex<'_>) -> Value {
    Value { element, real: z.re.expr, imaginary: element.is_complex().then_some(z.im.expr), stored: None }
}

/// Only 16-bit floats keep extra precision, and not into a function with steps, where it would show.
fn float_operand(exprs: &mut Exprs, x: Value, has_steps: bool) -> Expr {
    if has_steps || x.element.bits() < 16 { x.rounded(exprs).real } else { x.real }
}

fn compare(exprs: &mut Exprs, direction: Direction, order: ComparisonType, a: Value, b: Value) -> Expr {
    let element = if a.element.bits() < b.element.bits() { b.element } else { a.element };
    let [a, b] = [a, b].map(|operand| convert(exprs, operand, element).rounded(exprs));
    if order == ComparisonType::TotalOrder && matches!(element, ElementType::F32 | ElementType::F64) {
        let less = match direction {
            Direction::Lt | Direction::Ge => exprs.standardized_less(a.real, b.real),
            Direction::Gt | Direction::Le => exprs.standardized_less(b.real, a.real),
            Direction::Eq | Direction::Ne => None,
        };
        if let Some(less) = less {
            return if matches!(direction, Direction::Lt | Direction::Gt) { less } else { exprs.not(less) };
        }
    }
    if matches!(order, ComparisonType::TotalOrder | ComparisonType::Weak) && element.is_float() {
        let key = if order == ComparisonType::Weak { Value::weak_order_key } else { Value::order_key };
        let [a, b] = [a, b].map(|operand| key(&operand, exprs));
        return compare_real(exprs, direction, a, b, ElementType::U64);
    }
    let by_real = compare_real(exprs, direction, a.real, b.real, element.real());
    let Some((a_imaginary, b_imaginary)) = a.imaginary.zip(b.imaginary) else { return by_real };
    let by_imaginary = compare_real(exprs, direction, a_imaginary, b_imaginary, element.real());
    let tied = exprs.eq(a.real, b.real);
    exprs.select(tied, by_imaginary, by_real)
}

fn compare_real(exprs: &mut Exprs, direction: Direction, a: Expr, b: Expr, element: ElementType) -> Expr {
    use Direction::*;
    let operands = if matches!(direction, Gt | Ge) { [b, a] } else { [a, b] };
    exprs.with_terms(operands, |[a, b]| {
        let holds = match direction {
            Eq => a.eq(b),
            Ne => a.ne(b),
            Lt | Gt if element.is_float() => a.lt(b),
            Le | Ge if element.is_float() => a.le(b),
            _ => integer::less(a, b, matches!(direction, Le | Ge), element),
        };
        holds.expr
    })
}
