//! Large programs go through on an ordinary stack, and small texts cannot ask for much.

use super::parse;
use hlo_bridge::hlo::{self, MAX_NESTING, PrintOptions};
use pretty_assertions::assert_eq;

#[track_caller]
fn assert_refused(text: &str, reason: &str) {
    let error = hlo::parse(text).map(drop).unwrap_err();
    assert!(error.message.contains(reason) && error.position.is_some(), "{error:?}");
}

fn chain(first: &str, length: usize, link: impl Fn(usize, usize) -> String) -> String {
    std::iter::once(first.into()).chain((1..length).map(|place| link(place, place - 1))).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_long_chain_of_instructions_converts_both_ways() {
    let body = chain("v.0 = f32[] parameter(0)", 200_000, |new, old| format!("v.{new} = negate(v.{old})"));
    let module = parse(&format!("main {{ {body} }}"));
    hlo::verify(&module).unwrap();
    assert_eq!(module.entry_computation().post_order().len(), 200_000);
    assert!(hlo::from_proto(&hlo::to_proto(&module).unwrap()).unwrap().identical(&module));
}

#[test]
fn calls_that_double_at_each_level_print_and_compare_in_linear_size() {
    let link = |new, old| format!("f{new} {{ a = f32[] call(), to_apply=f{old} b = f32[] call(), to_apply=f{old} }}");
    let module = parse(&chain("f0 { a = f32[] constant(1) }", 3000, link));
    hlo::verify(&module).unwrap();
    assert!(module.identical(&module));
    assert!(module.to_text(&PrintOptions::canonical()).lines().count() < 100 * 3000);
    assert_eq!(hlo::to_dot(&module).matches("subgraph").count(), 3000);
}

#[test]
fn nesting_is_limited() {
    let nest =
        |depth, open: &str, core: &str, close: &str| format!("{}{core}{}", open.repeat(depth), close.repeat(depth));
    let forms: [&dyn Fn(usize) -> String; 6] = [
        &|depth| format!("{} parameter(0)", nest(depth, "(", "f32[]", ")")),
        &|depth| format!("r = {}", nest(depth + 1, "negate(", "f32[] x", ")")),
        &|depth| nest(depth, "r = f32[] call(), to_apply={", "r = f32[] constant(1)", "}"),
        &|depth| format!("f32[] parameter(0), origin={{{}}}", nest(depth, "(", "{}", ")")),
        &|depth| format!("f32[] parameter(0), sharding={}", nest(depth, "{", "{manual}", "}")),
        &|depth| format!("() custom-call(), custom_call_target=\"\", literal={}", nest(depth, "(", "s8[] 1", ")")),
    ];
    for form in forms {
        let deepest = parse(&form(MAX_NESTING));
        hlo::verify(&deepest).unwrap();
        assert_eq!(hlo::from_proto(&hlo::to_proto(&deepest).unwrap()), Ok(deepest));
        assert_refused(&form(MAX_NESTING + 1), "nested more than 64 deep");
        assert_refused(&form(100_000), "nested more than 64 deep");
    }
}

#[test]
fn rank_is_limited() {
    let parameter = |rank| format!("f32[{}] parameter(0)", vec!["<=1"; rank].join(","));
    hlo::verify(&parse(&parameter(64))).unwrap();
    assert_refused(&parameter(65), "at most 64 dimensions");
}

#[test]
fn inferred_shapes_are_limited() {
    let tuples = |operands: fn(usize) -> String| {
        format!(
            "f {{ {} }}",
            chain("t0 = f32[] parameter(0)", 100, |new, old| format!("t{new} = tuple({})", operands(old)))
        )
    };
    assert_refused(&tuples(|old| format!("t{old}")), "nested more than 64 deep");
    assert_refused(&tuples(|old| format!("t{old}, t{old}")), "too large");
}

#[test]
fn a_shape_alone_allocates_nothing() {
    assert_refused("f64[1000000000000] constant({1})", "expects 1000000000000 elements");
    assert!(hlo::to_proto(&parse("f64[1000000000000] constant(0)")).unwrap_err().message.contains("2 GiB"));
    assert!(parse("f32[1000000000000,0] constant({...})").to_string().contains("constant({...})"));
}
