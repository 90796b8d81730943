//! Dot algorithms, which HLO names and MLIR spells out.

use super::Codec;
use super::prelude::*;
use crate::diagnostic::Diagnostic;
use crate::ir::op::DotAlgorithm::{self, *};
use melior::ir::{Attribute, Type};

/// Stands for any 8-bit float type. It is also the one that is written.
const ANY_F8: &str = "f8E4M3FNUZ";

/// The type of the operands, the type of the sum, the number of primitive products, and whether sums may be imprecise.
const ALGORITHMS: &[(DotAlgorithm, &str, &str, i64, bool)] = &[
    (AnyF8AnyF8F32, ANY_F8, "f32", 1, false),
    (AnyF8AnyF8F32FastAccum, ANY_F8, "f32", 1, true),
    (F16F16F16, "f16", "f16", 1, false),
    (F16F16F32, "f16", "f32", 1, false),
    (Bf16Bf16Bf16, "bf16", "bf16", 1, false),
    (Bf16Bf16F32, "bf16", "f32", 1, false),
    (Bf16Bf16F32X3, "bf16", "f32", 3, false),
    (Bf16Bf16F32X6, "bf16", "f32", 6, false),
    (Bf16Bf16F32X9, "bf16", "f32", 9, false),
    (Tf32Tf32F32, "tf32", "f32", 1, false),
    (Tf32Tf32F32X3, "tf32", "f32", 3, false),
    (F32F32F32, "f32", "f32", 1, false),
    (F64F64F64, "f64", "f64", 1, false),
    (Bf16Bf16Fp8X3, "f8E4M3FN", "f32", 3, false),
    (Bf16Bf16Fp8X4, "f8E4M3FN", "f32", 4, false),
];

/// The place among the keyword's choices of the algorithm that an attribute spells.
pub(super) fn decode(attribute: Attribute) -> Option<usize> {
    let parameters = attribute.parameters("dot_algorithm")?;
    let type_name = |name| Some(parameters.entry(name)?.as_type()?.to_string());
    let integer = |name| parameters.entry(name)?.as_integer();
    let sides = [type_name("lhs_precision_type")?, type_name("rhs_precision_type")?];
    let sum = type_name("accumulation_type")?;
    let rest = (&*sum, integer("num_primitive_operations")?, integer("allow_imprecise_accumulation")? != 0);
    let whole = integer("lhs_component_count")? == 1 && integer("rhs_component_count")? == 1;
    let found = ALGORITHMS.iter().find(|&&(_, operands, sum, products, imprecise)| {
        let matches = |side: &String| side == operands || operands == ANY_F8 && side.starts_with("f8");
        whole && sides.iter().all(matches) && (sum, products, imprecise) == rest
    });
    found.map(|&(algorithm, ..)| algorithm as usize)
}

/// The attribute for a choice of algorithm, if one is set.
pub(super) fn encode<'c>(codec: &Codec<'c>, dialect: &str, choice: usize) -> Result<Option<Attribute<'c>>, Diagnostic> {
    let Some(&(_, operands, sum, products, imprecise)) = ALGORITHMS.iter().find(|row| row.0 as usize == choice) else {
        return Ok(None);
    };
    let mut parameters = vec![
        ("lhs_component_count", codec.integer(1)),
        ("rhs_component_count", codec.integer(1)),
        ("num_primitive_operations", codec.integer(products)),
        ("allow_imprecise_accumulation", codec.boolean(imprecise)),
    ];
    for (name, ty) in [("lhs_precision_type", operands), ("rhs_precision_type", operands), ("accumulation_type", sum)] {
        parameters.extend(codec.read_type(ty.as_bytes()).ok().map(|ty: Type| (name, codec.type_attribute(ty))));
    }
    codec.structure(dialect, "dot_algorithm", &parameters).map(Some)
}
