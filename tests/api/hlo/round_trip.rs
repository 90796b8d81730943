//! Printing then parsing, and writing then reading a proto, give an equal module.

use super::{Dice, SAMPLES, array_literal, parse};
use hlo_bridge::hlo::{self, Computation, ComputationId, Instruction, InstructionId, Metadata, Module};
use hlo_bridge::ir::op::*;
use hlo_bridge::ir::{ArrayShape, Dims, ElementType, Layout, Op, Shape};
use pretty_assertions::assert_eq;

#[track_caller]
fn assert_round_trips(module: &Module) {
    let text = module.to_string();
    assert_eq!(hlo::parse(&text).as_ref(), Ok(module), "{text}");
    assert_eq!(hlo::from_proto(&hlo::to_proto(module).unwrap()).as_ref(), Ok(module), "{text}");
}

#[test]
fn written_modules_survive_both_trips() {
    SAMPLES.iter().for_each(|text| assert_round_trips(&parse(text)));
}

#[test]
fn keywords_survive_as_names() {
    assert_round_trips(&parse("HloModule %ENTRY %ROOT { %ENTRY = f32[] parameter(0) %inf = negate(%ENTRY) }"));
}

#[test]
fn every_op_survives_both_trips_with_random_attributes() {
    // The text ties the shapes or callees of these to their operands, so the written modules cover them.
    let tied = "add-dependency after-all async-done async-start async-update conditional infeed map outfeed parameter \
        recv recv-done send send-done";
    let ops = Op::all().filter(|op| !op.info().hlo.is_empty() && !tied.split(' ').any(|name| name == op.name()));
    for (seed, op) in (0..).zip(ops) {
        let mut dice = Dice::new(seed);
        (0..12).for_each(|_| assert_round_trips(&module_with(op.clone(), &mut dice)));
    }
}

#[test]
fn every_element_type_keeps_its_bits() {
    let mut dice = Dice::new(1);
    for &element in ElementType::ALL {
        let literal = array_literal(ArrayShape::new(element, [2000]), &mut dice);
        let mut module = parse("f { c = () constant(()) }");
        module.computations[0].instructions[0] =
            Instruction::new("c", Op::Constant { literal: literal.clone().into() }, literal.shape(), []);
        assert_round_trips(&module);
    }
}

fn module_with(mut op: Op, dice: &mut Dice) -> Module {
    let mut module = parse("callee { p = f32[] parameter(0) }");
    let mut main = Computation { name: "main".into(), ..Computation::default() };
    let count = op.info().operands.unwrap_or(2);
    for number in 0..count as i64 {
        let parameter =
            main.push(Instruction::new(format!("x.{number}"), Op::Parameter { number }, shape(dice, 2), []));
        main.parameters.push(parameter);
    }
    fill(&mut op, dice);
    let mut result = shape(dice, 2);
    match &mut op {
        Op::Constant { literal } => result = literal.shape(),
        Op::Convolution { convolution, .. } => convolution.dims = Some(Box::new("f01b_10io->0bf1".parse().unwrap())),
        Op::CustomCall { call } if call.api_version == ApiVersion::Unspecified => {
            call.api_version = ApiVersion::TypedFfi
        }
        Op::Scan { is_associative: unset @ TriState::Unspecified, .. } => *unset = TriState::True,
        _ => {}
    }
    let called = op.info().calls.iter().map(|_| ComputationId(0)).collect();
    let mut root = Instruction { called, ..Instruction::new("out", op, result, main.parameters.clone()) };
    root.metadata =
        Metadata { op_name: text(dice), source_line: dice.bits() as i32, ..Metadata::default() }.unless_empty();
    root.annotations_mut().backend_config = if dice.flip() { bytes(dice) } else { text(dice).into() };
    root.annotations_mut().frontend_attributes = dice.some(3, |dice| (text(dice), text(dice)));
    root.annotations_mut().control_predecessors =
        (0..count as u32).filter(|_| dice.flip()).map(InstructionId).collect();
    main.root = main.push(root);
    (module.entry, module.is_scheduled) = (module.push(main), dice.flip());
    module
}

/// Gives a random value to each attribute that both formats have.
fn fill(record: &mut dyn Record, dice: &mut Dice) {
    record.fields_mut(&mut |spelling, field| match field {
        FieldMut::Record(inner) => fill(inner, dice),
        FieldMut::Literal(place) => **place = array_literal(array_shape(dice), dice),
        _ if spelling.hlo.is_empty() => {}
        FieldMut::OptionalRecord(inner) if spelling.hlo.ends_with("hs") || dice.flip() => fill(inner.insert(), dice),
        FieldMut::Keyword(keyword) => keyword.choose(dice.below(keyword.choices().len())),
        FieldMut::Bool(place) => *place = dice.flip(),
        FieldMut::Int(place) => *place = if spelling.shown { number(dice) } else { 1 + dice.below(3) as i64 },
        FieldMut::OptionalInt(place) => *place = dice.flip().then(|| 1 + dice.below(9) as i64),
        FieldMut::Ints(place) => *place = dice.some(4, number),
        FieldMut::Dimension(place) => *place = Dimension(number(dice)),
        FieldMut::Float(place) => *place = Float32(dice.bits() as u32 & 0xbfff_ffff),
        FieldMut::Bytes(place) => *place = bytes(dice),
        FieldMut::Shapes(place) => *place = dice.flip().then(|| dice.some(3, |dice| shape(dice, 1))),
        FieldMut::OptionalLiteral(place) => *place = dice.flip().then(|| array_literal(array_shape(dice), dice)),
        FieldMut::Slice(place) => {
            *place =
                dice.some(3, |dice| SliceDimension { start: number(dice), limit: number(dice), stride: number(dice) });
        }
        FieldMut::Padding(place) => {
            *place =
                dice.some(3, |dice| PaddingDimension { low: number(dice), high: number(dice), interior: number(dice) });
        }
        FieldMut::Window(place) => *place = dice.some(3, window),
        FieldMut::Precisions(place) if dice.flip() => *place = vec![*dice.pick(Precision::ALL), Precision::High],
        FieldMut::Accuracy(place) if dice.flip() => {
            *place = Some(ResultAccuracy::Tolerance { atol: dice.bits() >> 2, rtol: 0, ulps: 3 }.into());
        }
        FieldMut::ReplicaGroups(place) => *place = ReplicaGroups::Listed(dice.some(3, |dice| dice.some(3, number))),
        FieldMut::Ratio(place) => *place = (number(dice), number(dice)),
        FieldMut::Pairs(place) => *place = dice.some(3, |dice| (number(dice), number(dice))),
        FieldMut::Aliases(place) => *place = dice.some(3, alias),
        _ => {}
    });
}

fn number(dice: &mut Dice) -> i64 {
    *dice.pick(&[0, 1, 1, 2, 7, -1, 300, i64::MAX, i64::MIN])
}

fn bytes(dice: &mut Dice) -> Vec<u8> {
    dice.some(6, |dice| dice.bits() as u8)
}

fn text(dice: &mut Dice) -> String {
    dice.some(6, |dice| *dice.pick(&["{", "}", "{", "}", "\"", "'", "\\", "\n", "\r", " ", "a", "é", "//", "7"]))
}

fn window(dice: &mut Dice) -> WindowDimension {
    let [size, stride, padding_low, padding_high, base_dilation, window_dilation] = [(); 6].map(|()| number(dice));
    WindowDimension { size, stride, padding_low, padding_high, base_dilation, window_dilation, reversed: dice.flip() }
}

fn alias(dice: &mut Dice) -> OutputAlias {
    OutputAlias { output_index: dice.some(3, number), operand: number(dice), operand_index: dice.some(3, number) }
}

fn array_shape(dice: &mut Dice) -> ArrayShape {
    let dims: Dims = dice.some(5, |dice| dice.below(4) as i64);
    let mut layout = Layout::row_major(dims.len());
    layout.minor_to_major.sort_by_cached_key(|_| dice.bits());
    ArrayShape { layout: layout.unless_plain(), ..ArrayShape::new(*dice.pick(ElementType::ALL), dims) }
}

fn shape(dice: &mut Dice, depth: usize) -> Shape {
    match dice.below(6) {
        0 if depth > 0 => Shape::Tuple(dice.some(8, |dice| shape(dice, depth - 1))),
        1 => Shape::Token,
        _ => {
            let array = array_shape(dice);
            ArrayShape { dynamic: dice.bits() & ((1 << array.rank()) - 1), ..array }.into()
        }
    }
}
