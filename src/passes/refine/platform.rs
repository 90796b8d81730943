//! Picks the CPU's branches in a module that JAX exported for several platforms.
//!
//! Such a module takes the index of its platform as a parameter. Unless its `jax.platforms` attribute lists them, the
//! custom calls that each index reaches must tell the platforms apart.

use super::super::fold::constant_integers;
use super::super::functions::is_public;
use super::super::rewriter::{Types, blocks_of, body_of, call_target, short_name};
use super::{Outcome, Rewriter};
use crate::diagnostic::Diagnostic;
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
            None => Some(infer_cpu(rewriter, function, parameter)?),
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

/// The first of the indices that are most likely the CPU's, if the program's values do not depend on which it is.
fn infer_cpu<'c: 'a, 'a>(
    rewriter: &Rewriter<'c, 'a>,
    entry: OperationRef<'c, 'a>,
    parameter: Value<'c, 'a>,
) -> Result<i64, Diagnostic> {
    let traces: Vec<Trace> = (0..MAX_PLATFORMS).map(|index| trace(rewriter, entry, parameter, index)).collect();
    let best = traces.iter().map(|trace| trace.evidence).max();
    let mut likely = (0..).zip(&traces).filter(|(_, trace)| Some(trace.evidence) == best);
    let (index, first) = likely.next().expect("one has the best evidence");
    match likely.all(|(_, other)| other.answers == first.answers) {
        true => Ok(index),
        false => Err(entry.error(
            "the program's values depend on its platform, and it does not say which is the CPU; \
             list those that it was exported for, as in `--platforms cuda,cpu`",
        )),
    }
}

/// What runs for one platform index.
struct Trace {
    /// Whether it is free of accelerators' calls, and whether it has calls of the CPU.
    evidence: (bool, bool),
    /// What the program is told where it asks for its platform.
    answers: Vec<i64>,
}

/// JAX maps the index to the number of a rule in one `case`, and runs that rule in a second. So a constant that comes
/// out of the second is a value of the program.
fn trace<'c: 'a, 'a>(
    rewriter: &Rewriter<'c, 'a>,
    entry: OperationRef<'c, 'a>,
    parameter: Value<'c, 'a>,
    index: i64,
) -> Trace {
    let (functions, mut visited) = (functions(rewriter.module()), FxHashSet::default());
    // Each known integer, and how many `case` ops it has come through.
    let mut known = ValueMap::from_iter([(parameter.key(), (index, 0))]);
    let (mut blocks, mut targets, mut answers) = (Vec::from_iter(entry.body(0)), Vec::new(), Vec::new());
    while let Some(block) = blocks.pop() {
        for operation in block.operations() {
            targets.extend(call_target(operation));
            let first = operation
                .inputs()
                .get(usize::from(short_name(operation) == "clamp"))
                .and_then(|first| known.get(&first.key()).copied());
            let callees = operation.callees().into_iter().filter(|name| visited.insert(*name));
            for body in callees.filter_map(|name| functions.get(name)?.body(0)) {
                known.extend(body.arguments().next().map(Value::key).zip(first));
                blocks.push(body);
            }
            match (short_name(operation), first) {
                ("convert" | "clamp", Some(value)) => {
                    known.extend(operation.outputs().first().map(|result| (result.key(), value)))
                }
                ("case", Some((selector, depth))) => {
                    let Ok((branch, last)) = body_of(operation, (selector as usize).min(operation.region_count() - 1))
                    else {
                        continue;
                    };
                    for (result, returned) in operation.outputs().into_iter().zip(last.inputs()) {
                        if let Some(&[value]) = constant_integers(rewriter, returned).as_deref() {
                            known.insert(result.key(), (value, depth + 1));
                            answers.extend((depth == 1).then_some(value));
                        }
                    }
                    blocks.push(branch);
                }
                _ => blocks.extend(blocks_of(operation)),
            }
        }
    }
    let reaches =
        |prefixes: &[&str]| targets.iter().any(|target| prefixes.iter().any(|prefix| target.starts_with(prefix)));
    Trace { evidence: (!reaches(ACCELERATOR_PREFIXES), reaches(CPU_PREFIXES)), answers }
}
