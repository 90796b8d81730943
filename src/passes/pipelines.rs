//! The sequences of passes that the commands run. They call the [library's](super::LIBRARY) passes directly, as a pass
//! manager would verify the whole module after each.

use super::rewriter::inner_first;
use super::{Outcome, Rewriter, asynchronous, chlo, expand, inline, refine, shorthands, tuples};
use crate::ir::{ArrayShape, Op};
use crate::mlir::{self, prelude::*};
use melior::ir::Module;
use rustc_hash::FxHashSet;

fn run(module: &mut Module, steps: impl for<'c, 'a> FnOnce(&'a Rewriter<'c, 'a>) -> Outcome) -> Outcome {
    mlir::edit(module, |editor, module| Rewriter::run(editor, module, steps))
}

/// Rewrites the ops that HLO has no opcode for.
pub fn prepare_for_export(module: &mut Module) -> Outcome {
    run(module, |rewriter| {
        // Most modules have none, and one look at each op is quicker than three passes.
        let mut names = FxHashSet::default();
        let mut kinds = inner_first(rewriter.module()).into_iter().filter(|it| names.insert(it.name().to_raw().ptr));
        if !kinds
            .any(|it| it.full_name().starts_with("chlo.") || matches!(rewriter.blank(it), Some(Op::Extended { .. })))
        {
            return Ok(());
        }
        chlo::expand_chlo(rewriter)?;
        shorthands::expand_shorthands(rewriter)?;
        refine::make_ops_static(rewriter)
    })
}

/// Leaves the function `entry` with static shapes, with no calls, tuples or tokens, and with only the ops that the back
/// end implements. `inputs` are the shapes of its array parameters, with tuples flattened.
pub fn prepare_for_codegen(module: &mut Module, entry: &str, inputs: Option<&[ArrayShape]>) -> Outcome {
    run(module, |rewriter| {
        // Inlining and flattening can hide a dynamic type whose uses have yet to be checked.
        let is_dynamic = refine::needs_refining(rewriter);
        let function = rewriter.function(entry)?;
        rewriter.remove_attribute(function, "sym_visibility");
        refine::select_cpu_platform(rewriter)?;
        match inputs {
            Some(inputs) => refine::set_input_shapes(rewriter, function, inputs)?,
            None => rewriter.update_signature(function)?,
        }
        asynchronous::make_synchronous(rewriter)?;
        inline::inline_into(rewriter, |candidate| candidate == function)?;
        if is_dynamic {
            refine::refine_all(rewriter)?;
        }
        expand::refuse_transfers(rewriter)?;
        tuples::drop_tokens(rewriter)?;
        if is_dynamic {
            let entry = rewriter.function(entry)?;
            [entry]
                .into_iter()
                .chain(inner_first(entry))
                .try_for_each(|operation| expand::require_static(rewriter, operation))?;
        }
        chlo::expand_chlo(rewriter)?;
        shorthands::expand_shorthands(rewriter)?;
        expand::expand_to_core(rewriter)?;
        expand::expand_random(rewriter)?;
        expand::require_core(rewriter, rewriter.function(entry)?)
    })
}

/// Gives the array parameters of the function `entry` these shapes, and makes static every size that follows from them.
pub fn refine_shapes(module: &mut Module, entry: &str, inputs: &[ArrayShape]) -> Outcome {
    run(module, |rewriter| {
        let is_dynamic = refine::needs_refining(rewriter);
        refine::select_cpu_platform(rewriter)?;
        refine::set_input_shapes(rewriter, rewriter.function(entry)?, inputs)?;
        if is_dynamic { refine::refine_all(rewriter) } else { Ok(()) }
    })
}

/// Replaces the platform parameter of a module that JAX exported for several platforms by the CPU's index.
pub fn select_cpu_platform(module: &mut Module) -> Outcome {
    run(module, refine::select_cpu_platform)
}
