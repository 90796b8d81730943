//! Protos as XLA writes them, spelled out field by field.

use super::{SAMPLES, parse};
use hlo_bridge::hlo::{self, Sharding, Snapshot};
use hlo_bridge::ir::{Literal, Op};
use pretty_assertions::assert_eq;
use prost::encoding::{WireType, encode_key, encode_varint};

fn int(number: u32, value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_key(number, WireType::Varint, &mut bytes);
    encode_varint(value, &mut bytes);
    bytes
}

fn bytes(number: u32, contents: impl AsRef<[u8]>) -> Vec<u8> {
    let mut bytes = Vec::new();
    prost::encoding::bytes::encode(number, &contents.as_ref().to_vec(), &mut bytes);
    bytes
}

fn message(number: u32, fields: &[Vec<u8>]) -> Vec<u8> {
    bytes(number, fields.concat())
}

/// `s32[2,2]{0,1}`
fn shape() -> Vec<u8> {
    [int(2, 4), bytes(3, [2, 2]), message(5, &[bytes(1, [0, 1])])].concat()
}

/// Its ids have the computation's in their high halves, and its schedule differs from the order of its instructions.
fn module() -> Vec<u8> {
    let id = |place: u64| 5 << 32 | place;
    let instruction = |name, opcode, place, rest: Vec<u8>| {
        message(2, &[bytes(1, name), bytes(2, opcode), bytes(3, shape()), int(35, id(place)), rest])
    };
    let computation = [
        bytes(1, "main"),
        instruction("x", "parameter", 0, Vec::new()),
        instruction("c", "constant", 7, message(8, &[bytes(1, shape()), bytes(4, [1, 3, 2, 4])])),
        instruction("a b", "add", 2, [int(36, id(0)), int(36, 7), message(99, &[int(2, 0)])].concat()),
        int(5, 5),
        int(6, id(2)),
    ];
    let schedule = message(1, &[int(1, 5), message(2, &[7, 0, 2].map(|place| int(1, id(place))))]);
    let signature = message(4, &[bytes(1, shape()), bytes(2, shape())]);
    [bytes(1, "m"), message(3, &computation), signature, int(6, 5), bytes(7, schedule), bytes(22, "shared")].concat()
}

const TEXT: &str = "HloModule m, is_scheduled=true main {
    c = s32[2,2]{0,1} constant({{1, 2}, {3, 4}})
    x = s32[2,2]{0,1} parameter(0)
    a_b = add(x, c), backend_config=\"shared\"
}";

fn literal(text: &str) -> Literal {
    let Op::Constant { literal } = parse(text).entry_computation().root_instruction().op.clone() else { panic!() };
    *literal
}

#[test]
fn a_module_is_found_in_each_wrapper() {
    let hlo_proto = [bytes(1, module()), message(3, &[message(2, &[int(1, 3)])])].concat();
    let snapshot = [bytes(1, &hlo_proto), bytes(4, "cpu")].concat();
    for proto in [module(), hlo_proto, snapshot] {
        assert_eq!(Snapshot::from_proto(&proto), Ok(Snapshot { module: parse(TEXT), arguments: Vec::new() }));
    }
}

#[test]
fn snapshots_give_their_arguments() {
    let expected = [literal("s32[2,2] constant({{5, 7}, {6, 8}})")];
    let argument = [bytes(1, shape()), bytes(4, [5, 6, 7, 8])].concat();
    let snapshot = [message(1, &[bytes(1, module())]), bytes(2, &argument)].concat();
    assert_eq!(Snapshot::from_proto(&snapshot).unwrap().arguments, expected);
    let unoptimized = [bytes(1, module()), message(2, &[bytes(1, &argument)])].concat();
    assert_eq!(Snapshot::from_proto(&unoptimized).unwrap().arguments, expected);

    // The form of a dump: a length, the snapshot with a descriptor for the argument, and the argument.
    let mut dump = bytes(1, [bytes(1, module()), message(2, &[bytes(2, [])])].concat()).split_off(1);
    let predicates = [int(2, 1), int(3, 9)].concat();
    dump.extend([&(predicates.len() as u64).to_le_bytes()[..], &predicates, &[0b110, 1]].concat());
    assert_eq!(Snapshot::from_proto(&dump).unwrap().arguments, [literal("pred[9] constant({0,1,1,0,0,0,0,0,1})")]);
}

#[test]
fn a_proto_that_is_cut_short_is_refused_or_has_all_its_instructions() {
    let whole = parse(SAMPLES[0]);
    let proto = hlo::to_proto(&whole).unwrap();
    let read = (0..proto.len()).filter_map(|length| hlo::from_proto(&proto[..length]).ok());
    assert!(read.inspect(|module| assert_eq!(*module, whole)).count() < 5);
    assert!(hlo::from_proto(&proto[..100]).unwrap_err().message.contains("cut short"));
}

#[test]
fn a_literal_must_fill_its_constant() {
    let mut module = parse("s32[1] constant({1})");
    module.computations[0].instructions[0].shape = "s32[<=5]".parse().unwrap();
    let error = hlo::from_proto(&hlo::to_proto(&module).unwrap()).unwrap_err();
    assert!(error.message.contains("the literal is not s32[<=5]"), "{error}");
}

#[test]
fn a_sharding_has_xlas_bytes() {
    let proto = [int(1, 3), bytes(3, [2, 2]), bytes(9, [4]), bytes(10, [0]), int(6, 1)].concat();
    let sharding: Sharding = "{devices=[2,2]<=[4] last_tile_dim_replicate}".parse().unwrap();
    assert_eq!(sharding.to_proto(), proto);
    assert_eq!(Sharding::from_proto(&proto), Ok(sharding));
}
