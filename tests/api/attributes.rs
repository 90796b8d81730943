//! The flat attribute map: each kind, each error, and the way back.

use hlo_bridge::ffi::{Attribute, AttributeError, AttributeMap, attribute_map, call_attributes, to_dictionary};
use hlo_bridge::mlir::{self, prelude::*};
use pretty_assertions::assert_eq;

fn flatten(text: &str) -> Result<AttributeMap, AttributeError> {
    let context = mlir::context();
    attribute_map(&context, melior::ir::Attribute::parse(&context, text).unwrap().try_into().unwrap())
}

fn map<const N: usize>(entries: [(&str, Attribute); N]) -> AttributeMap {
    entries.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

#[test]
fn every_kind_arrives_and_goes_back() {
    let context = mlir::context();
    for (text, expected) in [
        ("true", true.into()),
        ("0 : i1", false.into()),
        ("-128 : i8", i8::MIN.into()),
        ("-2 : i16", (-2i16).into()),
        ("-3 : si32", (-3i32).into()),
        ("-9223372036854775808", i64::MIN.into()),
        ("200 : ui8", 200u8.into()),
        ("65535 : ui16", u16::MAX.into()),
        ("4294967295 : ui32", u32::MAX.into()),
        ("18446744073709551615 : ui64", u64::MAX.into()),
        ("0.1 : f32", 0.1f32.into()),
        ("0.1", 0.1f64.into()),
        ("array<i8: -1, 2>", vec![-1i8, 2].into()),
        ("array<i16: -1, 2>", vec![-1i16, 2].into()),
        ("array<i32>", Vec::<i32>::new().into()),
        ("array<i64: -1, 2>", vec![-1i64, 2].into()),
        ("array<f32: 0.5>", vec![0.5f32].into()),
        ("array<f64: 0.1, 2.0>", vec![0.1f64, 2.0].into()),
        ("dense<[[1, 2], [3, 255]]> : tensor<2x2xui8>", vec![1u8, 2, 3, 255].into()),
        ("dense<7> : tensor<3xui16>", vec![7u16; 3].into()),
        ("dense<> : tensor<0xui32>", Vec::<u32>::new().into()),
        ("dense<5> : tensor<ui64>", vec![5u64].into()),
        ("dense<1.5> : tensor<2xf32>", vec![1.5f32; 2].into()),
        (r#""""#, "".into()),
        (r#""a\00\FF\00""#, Attribute::String(b"a\0\xff\0".to_vec())),
        ("{b = {}, c = 1}", map([("b", map([]).into()), ("c", 1i64.into())]).into()),
    ] {
        let expected = map([("a", expected)]);
        assert_eq!(flatten(&format!("{{a = {text}}}")).as_ref(), Ok(&expected), "{text}");
        assert_eq!(attribute_map(&context, to_dictionary(&context, &expected).unwrap()), Ok(expected), "{text}");
    }
}

#[test]
fn a_signalling_nan_keeps_its_bits() {
    let Attribute::F32(value) = flatten("{a = 0x7F800001 : f32}").unwrap()["a"] else { panic!("not an f32") };
    assert_eq!(value.to_bits(), 0x7f80_0001);
}

#[test]
fn errors_name_the_attribute_and_the_kind() {
    use AttributeError::*;
    type Kind = fn(String) -> AttributeError;
    let cases: [(&[&str], Kind); 5] = [
        (&["1 : i4", "1 : i128", "1 : index"], IntegerWidth),
        (&["1.0 : f16", "1.0 : bf16", "1.0 : f80"], FloatWidth),
        (
            &["array<i1: true>", "array<f16: 1.0>", "dense<1.0> : tensor<2xbf16>", "dense<true> : tensor<2xi1>"],
            ArrayElementType,
        ),
        (&["[1, 2]", "unit", "@symbol", "f32"], AttributeType),
        (&["dense<0> : tensor<1000000000000xi8>"], TooLarge),
    ];
    for (texts, error) in cases {
        for text in texts {
            assert_eq!(flatten(&format!("{{outer = {{a = {text}}}}}")), Err(error("outer.a".into())), "{text}");
        }
    }
}

#[test]
fn a_call_has_its_dictionary_in_any_spelling() {
    let context = mlir::context();
    let read = |attributes: &str| {
        let text = format!("func.func @main() {{ stablehlo.custom_call @f() {{{attributes}}} : () -> ()\n return }}");
        let module = mlir::parse(&context, text.as_bytes()).unwrap();
        call_attributes(&context, module.as_operation().descendants()[1]).map_err(|error| error.message)
    };
    let expected = Ok(map([("n", 3i64.into())]));
    assert_eq!(read("api_version = 4 : i32, backend_config = {n = 3}"), expected);
    assert_eq!(read(r#"api_version = 4 : i32, backend_config = "{n = 3}""#), expected);
    assert_eq!(read(r#"backend_config = "", mhlo.backend_config = {n = 3}"#), expected);
    assert_eq!(read(r#"backend_config = "opaque""#), Ok(map([("backend_config", "opaque".into())])));
    assert_eq!(read("has_side_effect = true"), Ok(map([])));
    assert!(read(r#"api_version = 4 : i32, backend_config = "7""#).unwrap_err().contains("must be a dictionary"));
}
