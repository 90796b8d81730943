//! Compiles a plan's functions, on several threads if there are enough of them.

use super::emit;
use super::llvm::{IrModule, Jit};
use super::plan::Plan;
use crate::diagnostic::Diagnostic;
use crate::scalar::LibraryFunction;
use melior::Context;
use std::thread;

/// The size, as [`emit::size`] counts, from which a thread of its own pays for setting LLVM up again.
const WORTH_A_THREAD: usize = 60;
/// LLVM recurses over long chains of instructions.
const STACK_BYTES: usize = 64 << 20;

/// Every function of a plan. `None` is the main one.
pub fn functions(plan: &Plan) -> Vec<Option<usize>> {
    std::iter::once(None).chain((0..plan.functions.len()).map(Some)).collect()
}

pub fn compile(context: &Context, plan: &Plan, threads: usize) -> Result<Jit, Diagnostic> {
    let mut called: Vec<&LibraryFunction> = Vec::new();
    let (jit, objects) = thread::scope(|scope| {
        let mut workers = Vec::new();
        for unit in units(plan, threads) {
            let (module, functions) = emit::module(context, plan, &unit);
            called.extend(functions);
            if cfg!(debug_assertions) {
                crate::mlir::verify_structure(module.as_operation())?;
            }
            let module = IrModule::new(&module)?;
            let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || module.object());
            workers.push(
                worker.map_err(|error| Diagnostic::new(format!("cannot start a thread to compile on: {error}")))?,
            );
        }
        let jit = Jit::new()?;
        let objects =
            workers.into_iter().map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        Ok::<_, Diagnostic>((jit, objects.collect::<Result<Vec<_>, _>>()?))
    })?;
    called.sort_unstable_by_key(|function| function.name);
    called.dedup();
    called.iter().try_for_each(|function| jit.define(function.name, function.apply as usize))?;
    objects.iter().try_for_each(|object| jit.add(object))?;
    Ok(jit)
}

/// Deals the functions out to units of about equal size, largest first.
fn units(plan: &Plan, threads: usize) -> Vec<Vec<Option<usize>>> {
    let mut functions: Vec<_> =
        functions(plan).into_iter().map(|function| (emit::size(plan, function), function)).collect();
    functions.sort_by_key(|&(size, _)| std::cmp::Reverse(size));
    let beside_largest: usize = functions[1..].iter().map(|&(size, _)| size).sum();
    let mut units = vec![(0, Vec::new()); (1 + beside_largest / WORTH_A_THREAD).min(threads).min(functions.len())];
    for (size, function) in functions {
        if let Some((total, unit)) = units.iter_mut().min_by_key(|(total, _)| *total) {
            *total += size;
            unit.push(function);
        }
    }
    units.into_iter().map(|(_, unit)| unit).collect()
}
