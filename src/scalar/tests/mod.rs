//! The semantics of elementwise ops, through the constant folder.

mod accuracy;

use crate::ir::ElementType::{self, *};
use crate::ir::op::{BinaryOp, ComparisonType, Direction, UnaryOp};
use crate::ir::{Number, Op};
use crate::scalar::{self, Expr, Exprs, Node, Predicate, Primitive, Type, Value};
use pretty_assertions::assert_eq;

/// Folds `op` on operands of type `element`.
pub fn fold(op: impl Into<Op>, element: ElementType, operands: &[Number], result: ElementType) -> Number {
    let exprs = &mut Exprs::default();
    let operands: Vec<_> = operands.iter().map(|&number| constant(exprs, element, number)).collect();
    let value = scalar::apply(exprs, &op.into(), &operands, result).unwrap();
    result.read(&value.to_bytes(exprs).unwrap())
}

fn constant(exprs: &mut Exprs, element: ElementType, number: Number) -> Value {
    Value::from_bytes(exprs, element, &bytes_of(element, number))
}

fn bytes_of(element: ElementType, number: Number) -> Vec<u8> {
    let mut bytes = Vec::new();
    element.write(number, &mut bytes);
    bytes
}

/// The nearest value of type `element`.
pub fn nearest(element: ElementType, number: Number) -> Number {
    element.read(&bytes_of(element, number))
}

/// The bits of `expr`, with these bits for the inputs.
fn evaluate(exprs: &Exprs, expr: Expr, inputs: &[u64]) -> u64 {
    let (mut folded, mut values) = (Exprs::default(), Vec::new());
    for (node, ty) in &exprs.nodes()[..=expr.index()] {
        let value = match node {
            Node::Constant(bits) => folded.constant(*ty, *bits),
            Node::Input(id) => folded.constant(*ty, inputs[*id as usize]),
            Node::Apply(primitive, operands) => folded.apply(
                *primitive,
                *ty,
                &operands.iter().map(|operand| values[operand.index()]).collect::<Vec<_>>(),
            ),
        };
        values.push(value);
    }
    folded.as_constant(values[expr.index()]).unwrap()
}

/// Like [`fold`], but by the code for operands that are not known until it runs.
fn run(op: BinaryOp, element: ElementType, operands: [Number; 2]) -> Number {
    let exprs = &mut Exprs::default();
    let inputs = [0, 1].map(|id| exprs.input(scalar::storage_type(element), id));
    let values = inputs.map(|input| Value::from_storage(exprs, element, &[input]));
    let result = scalar::apply(exprs, &op.into(), &values, element).unwrap().to_storage(exprs)[0];
    let bits = operands.map(|x| bytes_of(element, x).iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)));
    element.read(&evaluate(exprs, result, &bits).to_le_bytes())
}

/// Tells zeros apart, but not NaNs.
fn assert_same(found: Number, expected: Number, case: impl std::fmt::Debug) {
    assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{case:?}");
}

fn types(keep: fn(&ElementType) -> bool) -> impl Iterator<Item = ElementType> {
    ElementType::ALL.iter().copied().filter(keep)
}

#[test]
fn narrow_floats_decode_and_round_as_the_codec_does() {
    for element in types(|element| element.is_float() && element.bits() <= 16) {
        let format = element.float_format().unwrap();
        for code in (0..1 << element.bits()).step_by(if element.bits() == 16 { 127 } else { 1 }) {
            let value = format.decode(code);
            assert_same(fold(Op::Convert, element, &[Number::Float(value)], F64), Number::Float(value), element);
            let tie = value.midpoint(format.decode(code + 1));
            for x in [value, tie, tie.next_up(), tie.next_down(), value * 1.1, value * -0.4].map(Number::Float) {
                let expected = nearest(element, if element.bits() == 16 { nearest(F32, x) } else { x });
                assert_same(fold(Op::Convert, F64, &[x], element), expected, (element, x));
            }
        }
    }
}

#[test]
fn floats_saturate_into_integers() {
    for element in types(|element| element.is_integer()) {
        let (least, greatest) = element.integer_range().unwrap();
        for x in [f64::NAN, f64::INFINITY, -1e30, -0.9, 1.9, least as f64, greatest as f64, greatest as f64 * 0.9] {
            for source in [F32, F64] {
                let x = nearest(source, Number::Float(x));
                assert_eq!(fold(Op::Convert, source, &[x], element), nearest(element, x), "{x:?} to {element}");
            }
        }
    }
}

#[test]
fn integers_wrap_and_never_trap() {
    use BinaryOp::*;
    for element in types(|element| element.is_integer()) {
        let ((least, greatest), bits) = (element.integer_range().unwrap(), element.bits());
        let wrap = |value| nearest(element, Number::Integer(value)).as_integer().unwrap();
        let values = [least, greatest, greatest / 3, -1, 0, 1, 2, 7, bits.into()].map(wrap);
        for (a, b) in values.iter().flat_map(|&a| values.map(|b| (a, b))) {
            let (unsigned, shift) = (a & ((1 << bits) - 1), (b & ((1 << bits) - 1)).min(bits.into()));
            let cases = [
                (Subtract, a - b),
                (Multiply, a.wrapping_mul(b)),
                (MultiplyHigh, a.wrapping_mul(b) >> bits),
                (Divide, a.checked_div(b).unwrap_or(-1)),
                (Remainder, a.checked_rem(b).unwrap_or(a)),
                (Maximum, a.max(b)),
                (ShiftLeft, a << shift),
                (ShiftRightLogical, unsigned >> shift),
                (ShiftRightArithmetic, a << (128 - bits) >> (128 - bits) >> shift),
            ];
            for (op, expected) in cases {
                let found = fold(op, element, &[a, b].map(Number::Integer), element);
                assert_eq!(found, Number::Integer(wrap(expected)), "{op:?}({a}, {b}) in {element}");
                assert_eq!(run(op, element, [a, b].map(Number::Integer)), found, "{op:?}({a}, {b}) in {element}");
            }
        }
    }
}

#[test]
fn simplifying_changes_no_integer() {
    use Predicate::*;
    use Primitive::*;
    let primitives = [
        Add,
        Sub,
        Mul,
        Div,
        Rem,
        UnsignedDiv,
        UnsignedRem,
        And,
        Or,
        Min,
        Max,
        UnsignedMin,
        UnsignedMax,
        ShiftRight,
        UnsignedShiftRight,
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        // Each value is built twice: on an input, and on the constant that the input then gets.
        let (exprs, x) = (&mut Exprs::default(), random.u8(..).into());
        let mut values = vec![[exprs.input(Type::I8, 0), exprs.constant(Type::I8, x)]];
        for _ in 0..12 {
            let [a, b] = [0, 1].map(|_| values[random.usize(..values.len())]);
            let primitive = random.choice(primitives).unwrap();
            let needs_small =
                matches!(primitive, Div | Rem | UnsignedDiv | UnsignedRem | ShiftRight | UnsignedShiftRight);
            let constant = exprs.int(Type::I8, if needs_small { random.i64(1..8) } else { random.i64(-9..40) });
            let c = if needs_small || random.bool() { [constant; 2] } else { b };
            let test = Compare(random.choice([Eq, Ne, Lt, Le, UnsignedLt, UnsignedLe]).unwrap());
            let selects = random.u8(..3) == 0;
            let [symbolic, known] = [0, 1].map(|way| {
                let value = exprs.apply(primitive, Type::I8, &[a[way], c[way]]);
                let condition = exprs.apply(test, Type::Bool, &[value, b[way]]);
                if selects { exprs.select(condition, value, c[way]) } else { value }
            });
            assert_eq!(Some(evaluate(exprs, symbolic, &[x])), exprs.as_constant(known));
            values.push([symbolic, known]);
        }
    }
}

#[test]
fn flooring_by_a_power_of_two_is_a_shift_and_a_mask() {
    use BinaryOp::*;
    let exprs = &mut Exprs::default();
    let input = exprs.input(Type::I32, 0);
    let x = Value::from_parts(S32, &[input]);
    let [zero, one, eight] = [0, 1, 8].map(|value| constant(exprs, S32, Number::Integer(value)));
    let mut apply = |op: Op, operands: &[Value], result| scalar::apply(exprs, &op, operands, result).unwrap();
    let [lt, ne] =
        [Direction::Lt, Direction::Ne].map(|direction| Op::Compare { direction, order: ComparisonType::Implied });
    let [quotient, rest] = [Divide, Remainder].map(|op| apply(op.into(), &[x, eight], S32));
    let (sign, is_inexact) = (apply(UnaryOp::Sign.into(), &[x], S32), apply(ne.clone(), &[rest, zero], Pred));
    let cases = [
        (apply(ne, &[sign, one], Pred), apply(Subtract.into(), &[quotient, one], S32), quotient),
        (apply(lt, &[rest, zero], Pred), apply(Add.into(), &[rest, eight], S32), rest),
    ];
    let found = cases.map(|(signs_differ, corrected, truncated)| {
        let corrects = apply(And.into(), &[signs_differ, is_inexact], Pred);
        apply(Op::Select, &[corrects, corrected, truncated], S32).parts()[0]
    });
    let [three, seven] = [3, 7].map(|value| exprs.int(Type::I32, value));
    assert_eq!(found, [exprs.apply(Primitive::ShiftRight, Type::I32, &[input, three]), exprs.and(input, seven)]);
}

#[test]
fn a_negative_integer_power_truncates() {
    for (base, exponent, expected) in [(3, 40, 689956897), (-2, 3, -8), (0, 0, 1), (2, -1, 0), (-1, -3, -1), (1, -2, 1)]
    {
        assert_eq!(fold(BinaryOp::Power, S32, &[base, exponent].map(Number::Integer), S32), Number::Integer(expected));
    }
}

#[test]
fn maximum_and_minimum_keep_nan_and_order_zeros() {
    let values = [f64::NEG_INFINITY, -1.0, -0.0, 0.0, 1.0, f64::INFINITY, f64::NAN];
    for (i, j) in (0..7).flat_map(|i| (0..7).map(move |j| (i, j))) {
        let operands = [values[i], values[j]].map(Number::Float);
        let least = if i.max(j) == 6 { 6 } else { i.min(j) };
        for (op, expected) in [(BinaryOp::Maximum, i.max(j)), (BinaryOp::Minimum, least)] {
            assert_same(fold(op, F32, &operands, F32), Number::Float(values[expected]), (op, operands));
            assert_same(run(op, F32, operands), Number::Float(values[expected]), (op, operands));
        }
    }
}

#[test]
fn order_keys_rise_with_the_total_order() {
    let values = [-f64::NAN, f64::NEG_INFINITY, -1.0, -0.0, 0.0, 0.5, f64::INFINITY, f64::NAN];
    for element in [F8E5M2, BF16, F16, F32, F64] {
        let exprs = &mut Exprs::default();
        let keys = values.map(|value| constant(exprs, element, Number::Float(value)).order_key(exprs));
        assert!(keys.map(|key| exprs.as_constant(key).unwrap()).is_sorted_by(|a, b| a < b), "{element}");
        let weak = values.map(|value| constant(exprs, element, Number::Float(value)).weak_order_key(exprs));
        assert_eq!([weak[0], weak[3], weak[6]], [weak[7], keys[4], keys[6]], "{element}");
    }
}

#[test]
fn extra_precision_is_dropped_where_it_would_show() {
    let exprs = &mut Exprs::default();
    let [one, tiny] = [1.0, 1e-3].map(|value| constant(exprs, BF16, Number::Float(value)));
    let almost_one = scalar::apply(exprs, &BinaryOp::Subtract.into(), &[one, tiny], BF16).unwrap();
    for (op, result) in [(UnaryOp::Floor.into(), BF16), (Op::Convert, F32), (Op::Convert, S32)] {
        let value = scalar::apply(exprs, &op, &[almost_one], result).unwrap();
        assert_eq!(result.read(&value.to_bytes(exprs).unwrap()).to_f64(), 1.0, "{op:?}");
    }
}

#[test]
fn a_narrow_float_that_only_moves_is_not_converted() {
    let exprs = &mut Exprs::default();
    let stored = exprs.input(Type::I16, 0);
    assert_eq!(Value::from_storage(exprs, F16, &[stored]).to_storage(exprs)[..], [stored]);
}

#[test]
fn reduced_precision_rounds_to_even_and_flushes() {
    let op = Op::ReducePrecision { exponent_bits: 5, mantissa_bits: 1 };
    let cases = [(1.25, 1.0), (1.75, 2.0), (6e4, f64::INFINITY), (-1e-5, -0.0), (f64::NAN, f64::NAN)];
    for (x, expected) in cases {
        assert_same(fold(op.clone(), F32, &[Number::Float(x)], F32), Number::Float(expected), x);
    }
}

#[test]
fn an_op_outside_its_domain_is_refused_by_name() {
    let exprs = &mut Exprs::default();
    let z = constant(exprs, C64, Number::Complex(1.0, 2.0));
    let error = scalar::apply(exprs, &BinaryOp::Remainder.into(), &[z, z], C64).unwrap_err();
    assert_eq!(error.message, "cannot compute `remainder` from (c64, c64) to c64");
}
