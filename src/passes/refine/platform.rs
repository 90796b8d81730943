//! Picks the CPU's branches in a module that JAX exported for several platforms.
//!
//! Such a module takes the index of its platform as a parameter. Unless its `jax.platforms` attribute lists them, the
//! custom calls that each index reaches must tell the platforms apart.

use super::super::fold::constant_integers;
use super::super::functions::is_public;
use super::super::rewriter::{Types, blocks_of, body_of, call_target, short_name};
use super::{Outcome, Rewriter};
use crate::mlir::prelude::*;
use crate::mlir::{ValueMap, functions};
use melior::ir::{Attribute, OperationRef, Value};
use rustc_hash::FxHashSet;

/// More platforms than JAX knows.
const MAX_PLATFORMS: i64 = 8;
const CPU_PREFIXES: &[&str] = &["lapack_", "cpu_", "blas_"];
const ACCELERATOR_PREFIXES: &[&str] = &[
    "cu_",
    "cuda",
    "cublas",
    "cudnn",
    "cusolver",
    "cusparse",
    "hip",
    "__cu",
    "__gpu",
    "mosaic",
    "tpu_",
    "triton",
    "Eigh",
    "Qr",
    "LuDecomposition",
    "ProductOfElementary",
];

/// Replaces the platform parameter of each public function by the CPU's index.
pub(in super::super) fn select_cpu_platform<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>) -> Outcome {
    for function in rewriter.functions().into_iter().filter(|&function| is_public(function)) {
        let attributes = function.find("arg_attrs").and_then(Attribute::as_array).unwrap_or_default();
        let role = attributes.first().and_then(|first| first.entry("jax.global_constant")?.as_str());
        if role != Some("_platform_index") || function.body(0).is_none() {
            continue;
        }
        let block = body_of(function, 0)?.0;
        let (Some(parameter), Some(first)) = (block.arguments().next(), block.first_operation()) else { continue };
        let cpu = match rewriter.module().find("jax.platforms").and_then(Attribute::as_array) {
            Some(names) => names.iter().position(|name| name.as_str() == Some("cpu")).map(|index| index as i64),
            None => (0..MAX_PLATFORMS).rev().max_by_key(|&index| evidence_of_cpu(rewriter, function, parameter, index)),
        };
        let cpu = cpu.ok_or_else(|| function.error("the program was not exported for the platform cpu"))?;
        rewriter.build_before(first);
        let index = rewriter.splat(rewriter.array_of(parameter)?, crate::ir::Number::Integer(cpu.into()));
        rewriter.check()?;
        rewriter.replace_uses(parameter, index.value());
        rewriter.erase_argument(block, 0);
        rewriter.set_attribute(function, "arg_attrs", rewriter.array(&attributes[1..]));
        let parameters: Types = block.arguments().map(|argument| argument.r#type()).collect();
        rewriter.set_signature(function, &parameters, &super::super::functions::signature(rewriter, function)?.1);
    }
    Ok(())
}

/// Whether the code that runs for a platform index is free of accelerators' calls, and whether it has calls of the CPU.
fn evidence_of_cpu<'c: 'a, 'a>(
    rewriter: &Rewriter<'c, 'a>,
    entry: OperationRef<'c, 'a>,
    parameter: Value<'c, 'a>,
    index: i64,
) -> (bool, bool) {
    let (functions, mut visited) = (functions(rewriter.module()), FxHashSet::default());
    let mut known = ValueMap::from_iter([(parameter.key(), index)]);
    let (mut blocks, mut targets) = (Vec::from_iter(entry.body(0)), Vec::new());
    while let Some(block) = blocks.pop() {
        for operation in block.operations() {
            targets.extend(call_target(operation));
            let first = operation.inputs().first().and_then(|first| known.get(&first.key()).copied());
            let callees = operation.callees().into_iter().filter(|name| visited.insert(*name));
            for body in callees.filter_map(|name| functions.get(name)?.body(0)) {
                known.extend(body.arguments().next().map(Value::key).zip(first));
                blocks.push(body);
            }
            match (short_name(operation), first) {
                ("convert", Some(value)) => {
                    known.extend(operation.outputs().first().map(|result| (result.key(), value)))
                }
                ("case", Some(selector)) => {
                    let Ok((branch, last)) = body_of(operation, (selector as usize).min(operation.region_count() - 1))
                    else {
                        continue;
                    };
                    let constant = |(result, returned): (Value, _)| {
                        Some((result.key(), *constant_integers(rewriter, returned)?.first()?))
                    };
                    known.extend(operation.outputs().into_iter().zip(last.inputs()).filter_map(constant));
                    blocks.push(branch);
                }
                _ => blocks.extend(blocks_of(operation)),
            }
        }
    }
    let reaches =
        |prefixes: &[&str]| targets.iter().any(|target| prefixes.iter().any(|prefix| target.starts_with(prefix)));
    (!reaches(ACCELERATOR_PREFIXES), reaches(CPU_PREFIXES))
}
