//! Import and export, and the MLIR layer beneath them.

use hlo_bridge::bridge::{ImportOptions, export, import};
use hlo_bridge::diagnostic::Position;
use hlo_bridge::ir::{ArrayLiteral, ArrayShape, ElementType, Literal};
use hlo_bridge::mlir::{self, Codec, Dialect, prelude::*};
use hlo_bridge::{Program, hlo};
use pretty_assertions::assert_eq;
use proptest::prelude::*;
use std::fmt::Write;

fn round_trip(module: &hlo::Module, dialect: Dialect) -> hlo::Module {
    let context = mlir::context();
    let imported =
        import(&context, module, &ImportOptions { dialect, debug_info: true, ..Default::default() }).unwrap();
    mlir::verify_structure(imported.as_operation()).unwrap();
    export(&imported).unwrap()
}

fn import_error(text: &str) -> String {
    import(&mlir::context(), &hlo::parse(text).unwrap(), &ImportOptions::default()).unwrap_err().message
}

/// Computations that each fuse the one before `calls` times.
fn nested_fusions(depth: usize, calls: usize) -> String {
    let mut text = "f0 { ROOT v0 = f32[] parameter(0) }\n".to_owned();
    for level in 1..=depth {
        write!(text, "f{level} {{ v0 = f32[] parameter(0)").unwrap();
        for call in 1..=calls {
            write!(text, " v{call} = f32[] fusion(v{}), kind=kLoop, calls=f{}", call - 1, level - 1).unwrap();
        }
        text += " }\n";
    }
    text
}

#[test]
fn optimized_hlo_comes_back_identical() {
    let module = hlo::parse(
        r#"fused {
          p = f32[2,3]{0,1} parameter(0)
          zero = f32[] constant(0)
          ROOT padded = f32[2,4]{0,1:T(2,128)} pad(p, zero), padding=0_0x0_1
        }
        ENTRY main {
          x = f32[2,3]{0,1} parameter(0)
          f = f32[2,4]{0,1:T(2,128)} fusion(x), kind=kLoop, calls=fused, backend_config={"tile":2}
          set = pred[2,3]{0,1} convert(x), control-predecessors={f}, sharding={replicated}
          b = f32[4,2]{1,0} bitcast(f)
          ROOT out = (f32[4,2], pred[2,3]{0,1}) tuple(b, set)
        }"#,
    )
    .unwrap();
    for dialect in [Dialect::Stablehlo, Dialect::Mhlo] {
        let back = round_trip(&module, dialect);
        assert!(back.identical(&module), "{back}");
        assert_eq!(back.signature(), module.signature());
    }
}

#[test]
fn long_chains_of_ops_and_calls_need_no_deep_stack() {
    let mut text = "f0 { ROOT x = f32[] parameter(0) }\n".to_owned();
    for level in 1..3000 {
        writeln!(text, "f{level} {{ x = f32[] parameter(0) ROOT y = f32[] call(x), to_apply=f{} }}", level - 1)
            .unwrap();
    }
    text += "ENTRY main { x = f32[] parameter(0) v0 = f32[] call(x), to_apply=f2999\n";
    (1..20_000).for_each(|link| writeln!(text, "v{link} = f32[] sine(v{})", link - 1).unwrap());
    let back = round_trip(&hlo::parse(&(text + "}")).unwrap(), Dialect::Stablehlo);
    assert_eq!((back.computations.len(), back.entry_computation().instructions.len()), (3001, 20_001));
}

#[test]
fn regions_nest_to_a_limit() {
    assert_eq!(round_trip(&hlo::parse(&nested_fusions(100, 1)).unwrap(), Dialect::Stablehlo).computations.len(), 101);
    assert_eq!(import_error(&nested_fusions(101, 1)), "regions nest more than 100 deep");
}

#[test]
fn regions_may_not_multiply_without_end() {
    let message = import_error(&nested_fusions(60, 2));
    assert_eq!(message, "copying each computation into its callers' regions grows the module more than 64 times");
}

#[test]
fn an_error_in_a_pass_points_into_the_hlo_text() {
    let text = "ENTRY main {\n  x = f32[] parameter(0)\n  ROOT wave = f32[] sine(x)\n}";
    let context = mlir::context();
    let mut module = import(&context, &hlo::parse(text).unwrap(), &ImportOptions::default()).unwrap();
    let passes = melior::pass::PassManager::new(&context);
    passes.add_pass(mlir::pass("no-sine", "Refuses sines", |_, module| {
        let sine = module.descendants().into_iter().find(|op| op.full_name() == "stablehlo.sine");
        sine.map_or(Ok(()), |sine| Err(sine.error("a sine")))
    }));
    let error = mlir::run_passes(&passes, &mut module).unwrap_err();
    let Some(Position::Span(span)) = error.position else { panic!("{error:?} has no span") };
    assert_eq!((&*error.message, &text[span.start..][..4]), ("a sine", "wave"));
}

#[test]
fn aliases_may_not_multiply_without_end() {
    let mut text = "#a0 = [1, 2]\n".to_owned();
    (1..60).for_each(|level| writeln!(text, "#a{level} = [#a{0}, #a{0}]", level - 1).unwrap());
    let message = mlir::parse(&mlir::context(), text.as_bytes()).unwrap_err().message;
    assert_eq!(message, "an alias stands for over 16777216 bytes more than the whole text has");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_literal_keeps_its_bits_as_an_attribute(
        element in prop::sample::select(ElementType::ALL),
        count in 0usize..20,
        noise in prop::collection::vec(any::<u8>(), 320),
    ) {
        let context = mlir::context();
        let codec = Codec::new(&context);
        prop_assume!(codec.element_type(element).is_ok());
        let mask = u8::MAX >> 8u32.saturating_sub(element.bits());
        let bytes = noise[..count * element.bytes()].iter().map(|byte| byte & mask).collect();
        let literal = Literal::Array(ArrayLiteral::new(ArrayShape::new(element, [count as i64]), bytes).unwrap());
        assert_eq!(codec.literal(codec.elements(&literal).unwrap()).unwrap(), literal);
    }
}

#[test]
fn a_large_constant_is_printed_as_mlir_itself_prints_it() {
    let context = mlir::context();
    let mut random = fastrand::Rng::with_seed(1);
    let digits: String = (0..160_000).map(|_| random.digit(16)).collect();
    for ty in ["tensor<20000xf32>", "tensor<2x5000xcomplex<f32>>", "tensor<80000xui8>"] {
        let constant = format!(r#"stablehlo.constant dense<"0x{digits}"> : {ty}"#);
        let source = format!("func.func @main() {{\n%0 = {constant}\n%1 = {constant}\nreturn\n}}");
        let (module, mut text) = (mlir::parse(&context, source.as_bytes()).unwrap(), Vec::new());
        mlir::print(&module, mlir::PrintOptions::default(), &mut text).unwrap();
        assert!(String::from_utf8(text).unwrap() == module.as_operation().to_string(), "{ty}");
    }
}

/// A function that returns two constants of 40,000 bytes, after some more lines.
fn large_constants(location: &str, more: &str) -> String {
    let constant =
        |byte: &str| format!(r#"stablehlo.constant dense<"0x00{}"> : tensor<40000xi8>"#, byte.repeat(39_999));
    let (first, second, types) = (constant("01"), constant("0a"), "tensor<40000xi8>, tensor<40000xi8>");
    format!(
        "func.func @main() -> ({types}) {{\n%0 = {first}{location}\n%1 = {second}\n{more}\nreturn %0, %1 : {types}\n}}"
    )
}

#[test]
fn large_constants_each_get_their_own_data() {
    let dead_sparse = "func.func private @f() {\n%0 = stablehlo.constant sparse<> : tensor<40000xi8>\nreturn\n}\n";
    let source = large_constants(" loc(unknown)", "");
    let (context, expected) = (mlir::context(), [1, 10].map(|byte| [vec![0], vec![byte; 39_999]].concat()));
    for source in [source.replace('\n', "\r\n"), source.replace('\n', " "), format!("{dead_sparse}{source}"), source] {
        let module = mlir::parse(&context, source.as_bytes()).unwrap();
        let values = module.as_operation().descendants().into_iter().filter_map(|it| it.attribute("value").ok());
        let data = values.filter_map(|value| match Codec::of(&module).literal(value) {
            Ok(Literal::Array(array)) => Some(array.stored_bytes().to_vec()),
            _ => None,
        });
        assert!(data.eq(expected.clone()));
    }
}

#[test]
fn errors_in_and_after_large_constants_have_their_place() {
    let error = |source: String| Program::new("m.mlir", source).to_hlo(None).unwrap_err().to_string();
    for location in ["", " loc(unknown)"] {
        let wrong = "  %2 = stablehlo.abs %1 : (tensor<40000xi8>) -> tensor<i8>";
        assert!(error(large_constants(location, wrong)).starts_with("m.mlir:4:8: error: abs: "));
        assert!(error(large_constants(location, "  %2 = unknown.op")).starts_with("m.mlir:4:8: error: "));
        for digits in ["0x0g0a", "0x0a", "0x0000a"] {
            let error = error(large_constants(location, "").replace("0x000a", digits));
            assert!(error.starts_with("m.mlir:3:") && error[..200].contains("hex"), "{}", &error[..200]);
        }
    }
}
