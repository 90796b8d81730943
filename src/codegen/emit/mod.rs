//! Writes a plan's functions in MLIR's LLVM dialect, as vector code that needs no further optimization.

mod builder;
mod control;
mod kernel;
mod memory;
mod primitives;
mod values;

use super::plan::{Function, Plan};
use crate::scalar::LibraryFunction;
use builder::Unit;
use melior::Context;
use melior::ir::Module;

/// The name of the function that runs the program.
pub const MAIN: &str = "main";

/// The name of one of [`Plan::functions`].
pub fn function_name(number: usize) -> String {
    format!("kernel_{number}")
}

/// A module with some of a plan's functions, where `None` is the main one, and the library functions that it calls.
pub fn module<'c>(
    context: &'c Context,
    plan: &Plan,
    functions: &[Option<usize>],
) -> (Module<'c>, Vec<&'static LibraryFunction>) {
    let unit = Unit::new(context);
    for &function in functions {
        match function.map(|number| (function_name(number), &plan.functions[number])) {
            None => control::emit(&unit, plan),
            Some((name, Function::Kernel(nest, schedule))) => kernel::emit(&unit, &name, nest, schedule),
            Some((name, Function::Comparator(comparison))) => kernel::emit_comparator(&unit, &name, comparison),
        }
    }
    unit.finish()
}

/// About how much work it is to compile a function.
pub fn size(plan: &Plan, function: Option<usize>) -> usize {
    match function.map(|number| &plan.functions[number]) {
        None => plan.code.nodes.len() + 2 * plan.runs.len(),
        Some(Function::Comparator(comparison)) => comparison.code.nodes.len(),
        Some(Function::Kernel(nest, schedule)) => {
            let loops = nest.loops.len() + nest.fold_loops().len();
            20 * loops + nest.code.nodes.len() * schedule.copies.map_or(1, |(_, copies)| copies as usize)
        }
    }
}
