//! The digits of floats, and constants large enough to be read and written in pieces.

use super::{Dice, array_literal, parse};
use hlo_bridge::diagnostic::Position;
use hlo_bridge::hlo::{self, Instruction};
use hlo_bridge::ir::{ArrayLiteral, ArrayShape, ElementType, Literal, Op};
use pretty_assertions::assert_eq;

fn module_text(shape: &str, elements: &str) -> String {
    format!("f {{ c = {shape} constant({elements}) }}")
}

fn read(shape: &str, elements: &str) -> Vec<u8> {
    match &parse(&module_text(shape, elements)).entry_computation().root_instruction().op {
        Op::Constant { literal } if let Literal::Array(array) = &**literal => array.stored_bytes().into(),
        op => panic!("{op:?}"),
    }
}

fn write(literal: &Literal) -> String {
    let mut module = parse("f { c = () constant(()) }");
    module.computations[0].instructions[0] =
        Instruction::new("c", Op::Constant { literal: literal.clone().into() }, literal.shape(), []);
    let text = module.to_string();
    text.split_once("constant(").unwrap().1.rsplit_once(')').unwrap().0.into()
}

fn vector(element: ElementType, data: Vec<u8>) -> Literal {
    let shape = ArrayShape::new(element, [(data.len() / element.bytes()) as i64]);
    Literal::Array(ArrayLiteral::new(shape, data).unwrap())
}

/// C's `%.*g`.
fn general(value: f64, precision: usize) -> String {
    let trim = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    let scientific = format!("{value:.*e}", precision - 1);
    let (mantissa, exponent) = scientific.split_once('e').unwrap();
    match exponent.parse::<i32>().unwrap() {
        exponent if exponent < -4 || exponent >= precision as i32 => format!("{}e{exponent:+03}", trim(mantissa)),
        exponent => trim(&format!("{value:.*}", (precision as i32 - 1 - exponent) as usize)),
    }
}

/// A number with up to 24 digits, many of them zeros and nines, and perhaps a point and an exponent.
fn spelled_number(dice: &mut Dice, exponents: usize) -> String {
    let mut text: String = dice.some(24, |dice| *dice.pick(b"0000999123456785") as char);
    text.insert(0, *dice.pick(b"123456789") as char);
    if dice.below(4) > 0 {
        text.insert(1 + dice.below(text.len().min(8)), '.');
    }
    if dice.flip() {
        text += &format!("e{}", dice.below(2 * exponents) as i64 - exponents as i64);
    }
    if dice.flip() { format!("-{text}") } else { text }
}

#[test]
fn floats_are_read_as_the_nearest_f64() {
    let mut dice = Dice::new(2);
    let numbers: Vec<_> = (0..20_000).map(|count| spelled_number(&mut dice, [25, 280][count % 2])).collect();
    let data = read("f64[20000]", &format!("{{{}}}", numbers.join(",")));
    for (number, bytes) in numbers.iter().zip(data.as_chunks().0) {
        assert_eq!(f64::from_le_bytes(*bytes), number.parse::<f64>().unwrap(), "{number}");
    }
}

#[test]
fn floats_are_written_short_if_that_reads_back() {
    let mut dice = Dice::new(3);
    let mut values: Vec<f64> = (0..20_000).map(|_| spelled_number(&mut dice, 14).parse().unwrap()).collect();
    values.extend((0..5000).map(|_| f64::from_bits(dice.bits())));
    values.extend((0..5000).map(|_| f64::from(f32::from_bits(dice.bits() as u32 >> dice.below(32)))));
    let check = |literal: Literal, expected: Vec<String>| {
        let text = write(&literal);
        assert_eq!(text[1..text.len() - 1].split(", ").collect::<Vec<_>>(), expected);
    };

    values.retain(|value| value.is_finite() && *value != 0.0);
    let spell = |&value: &f64| general(value, if general(value, 15).parse() == Ok(value) { 15 } else { 17 });
    let data = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    check(vector(ElementType::F64, data), values.iter().map(spell).collect());

    let values: Vec<_> = values.iter().map(|&value| value as f32).filter(|it| it.is_finite() && *it != 0.0).collect();
    let spell = |&value: &f32| general(value.into(), if general(value.into(), 6).parse() == Ok(value) { 6 } else { 9 });
    let data = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    check(vector(ElementType::F32, data), values.iter().map(spell).collect());
}

#[test]
fn large_constants_keep_their_bits() {
    use ElementType::*;
    let mut dice = Dice::new(4);
    let cases: [(_, &[i64]); _] = [
        (F32, &[70_001]),
        (BF16, &[3, 30_000]),
        (S8, &[70_000, 1]),
        (Pred, &[2, 16_384, 4]),
        (U64, &[3, 5, 7, 1, 700]),
        (C64, &[256, 256]),
    ];
    for (element, dims) in cases {
        let literal = array_literal(ArrayShape::new(element, dims.to_vec()), &mut dice);
        let Literal::Array(array) = &literal else { unreachable!() };
        assert!(read(&literal.shape().to_string(), &write(&literal)) == array.stored_bytes(), "{}", literal.shape());
    }
}

/// The rows of an array of 300 by 300 that counts up.
fn counting_rows(separator: &str) -> Vec<String> {
    let row = |row: i32| (300 * row..300 * (row + 1)).map(|it| it.to_string()).collect::<Vec<_>>().join(separator);
    (0..300).map(|number| format!("{{ {} }}", row(number))).collect()
}

#[test]
fn pieces_of_a_large_constant_leave_no_seams() {
    let data: Vec<_> = (0..90_000).flat_map(i32::to_le_bytes).collect();
    let array = ArrayLiteral::new(ArrayShape::new(ElementType::S32, [300, 300]), data.clone()).unwrap();
    assert!(write(&Literal::Array(array)) == format!("{{ {} }}", counting_rows(", ").join(", ")));
    for separator in [", ", " ", " /* 1, 2, 3, {4} */ ", ", // 5, 6 (7)\n"] {
        assert!(read("s32[300,300]", &format!("{{{}}}", counting_rows(separator).join(","))) == data, "{separator}");
    }
}

#[test]
fn an_error_in_a_large_constant_has_its_place() {
    let sound = module_text("s32[300,300]", &format!("{{{}}}", counting_rows(", ").join(",")));
    for (old, new, message, place) in [
        ("77777,", "7777777777,", "7777777777 is out of range for s32", "7777777777,"),
        (", 77699 },{ ", " },{ 77699, ", "expects 300 elements in this dimension, not 299", "},{ 77699"),
        ("89999 }", "89999, 90000 }", "expects `}` after 300 elements", "90000"),
    ] {
        let text = sound.replace(old, new);
        let error = hlo::parse(&text).unwrap_err();
        let Some(Position::Span(span)) = error.position else { panic!("no span") };
        assert!(error.message.starts_with(message), "{}", error.message);
        assert_eq!(Some(span.start), text.find(place));
    }
}
