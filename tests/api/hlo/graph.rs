//! Building, walking, comparing and cloning.

use super::parse;
use hlo_bridge::hlo::{self, Builder, InstructionId, Module};
use hlo_bridge::ir::op::{BinaryOp, DotDims, PrecisionConfig};
use hlo_bridge::ir::{ElementType, Op, Shape};
use pretty_assertions::assert_eq;

fn f32s<const RANK: usize>(dims: [i64; RANK]) -> Shape {
    Shape::array(ElementType::F32, dims)
}

fn ids<const N: usize>(places: [u32; N]) -> Vec<InstructionId> {
    places.map(InstructionId).to_vec()
}

#[test]
fn the_builder_infers_and_checks_shapes() -> Result<(), hlo_bridge::diagnostic::Diagnostic> {
    let mut module = Module::new("built");
    let mut plus = Builder::new(&mut module, "plus");
    let operands = [plus.parameter(f32s([]))?, plus.parameter(f32s([]))?];
    let sum = plus.op(BinaryOp::Add, &operands)?;
    let plus = plus.finish(sum)?;

    let mut main = Builder::new(&mut module, "main");
    let (a, b, start) = (main.parameter(f32s([2, 3]))?, main.parameter(f32s([3, 4]))?, main.parameter(f32s([]))?);
    let dims = DotDims { lhs_contracting: [1][..].into(), rhs_contracting: [0][..].into(), ..DotDims::default() };
    let product = main.op(Op::dot(dims, PrecisionConfig::default()), &[a, b])?;
    assert!(main.op(BinaryOp::Add, &[a, b]).unwrap_err().message.contains("f32[2,3] and f32[3,4]"));
    assert_eq!(main.op(Op::Copy, &[InstructionId(9)]).unwrap_err().message, "there is no instruction 9 to refer to");
    let sums = main.calling(Op::Reduce { dimensions: [0][..].into() }, &[product, start], &[plus])?;
    module.entry = main.finish(sums)?;

    assert_eq!(module.signature().result, f32s([4]));
    hlo::verify(&module)?;
    assert_eq!(parse(&module.to_string()), module);
    Ok(())
}

#[test]
fn users_and_orders_follow_the_graph() {
    let mut module =
        parse("f { a = f32[] parameter(0) b = negate(a) c = add(a, a) ROOT d = subtract(c, b) e = abs(a) }");
    let computation = &mut module.computations[0];
    assert_eq!(computation.users(), [ids([1, 2, 4]), ids([3]), ids([3]), ids([]), ids([])]);
    assert_eq!(computation.post_order(), ids([0, 2, 1, 3, 4]));
    assert_eq!(computation.post_order_from(ids([1])), ids([0, 1]));
    assert!(computation.reorder(&ids([0, 3, 1, 2, 4])).is_err());
    computation.reorder(&ids([0, 4, 2, 1, 3])).unwrap();
    assert_eq!(module, parse("f { a = f32[] parameter(0) e = abs(a) c = add(a, a) b = negate(a) d = subtract(c, b) }"));
}

#[test]
fn a_module_that_was_put_together_wrongly_fails_to_verify() {
    let broken = |change: fn(&mut Module)| {
        let mut module = parse("f { a = f32[] parameter(0) b = negate(a) }");
        change(&mut module);
        hlo::verify(&module).unwrap_err().message
    };
    assert!(broken(|it| it.computations[0].instructions[1].operands[0].0 = 1).contains("does not come earlier"));
    assert!(broken(|it| it.computations[0].instructions[1].called.push(it.entry)).contains("before its caller"));
    assert!(broken(|it| it.computations[0].parameters.clear()).contains("does not list this as its parameter 0"));
    assert!(broken(|it| it.computations[0].root.0 = 2).contains("has no root"));
    assert!(broken(|it| it.entry.0 = 1).contains("no entry"));
}

const PRODUCT: &str = "g { p = f32[2,2] parameter(0) q = negate(p) }
    f { a = f32[2,2] parameter(0) b = f32[2,2] call(a), to_apply=g
        c = f32[2,2] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}, metadata={op_name=\"x\"} }";

#[test]
fn structural_equality_ignores_only_names_and_notes() {
    let same_after = |from, to| parse(PRODUCT).identical(&parse(&PRODUCT.replace(from, to)));
    assert!(same_after("c =", "renamed =") && same_after("\"x\"", "\"y\""));
    assert!(!same_after("dot(a, b)", "dot(b, a)"));
    assert!(!same_after("rhs_contracting_dims={0}", "rhs_contracting_dims={1}"));
    assert!(!same_after("metadata", "operand_precision={high,high}, metadata"));
    assert!(!same_after("f32[2,2] dot", "f32[2,2]{0,1} dot"));
    assert!(!same_after("negate", "abs"));
    let elided = parse("f32[20] constant({...})");
    assert!(!elided.identical(&elided));
}

#[test]
fn the_comparison_of_callees_is_the_callers_choice() {
    let (left, right) = (parse(PRODUCT), parse(&PRODUCT.replace("negate", "abs")));
    assert!(left.entry_computation().identical(right.entry_computation(), |_, _| true));
    assert!(!left.entry_computation().identical(left.entry_computation(), |_, _| false));
}

#[test]
fn a_clone_keeps_its_attributes_and_checks_its_operand_count() {
    let module = parse(PRODUCT);
    let dot = module.entry_computation().root_instruction();
    let clone = dot.clone_with(f32s([5, 5]), ids([1, 1])).unwrap();
    assert_eq!((&clone.op, &clone.metadata, &clone.shape), (&dot.op, &dot.metadata, &f32s([5, 5])));
    assert_eq!(clone.operands[..], ids([1, 1]));
    let error = dot.clone_with(f32s([]), ids([1])).unwrap_err();
    assert_eq!(error.message, "dot: wrong number of operands: expected 2, found 1");
}
