//! Compiles a plan's functions, on several threads if there are enough of them.

use super::emit;
use super::llvm::{self, IrModule, Jit, Machine};
use super::plan::Plan;
use crate::diagnostic::Diagnostic;
use crate::scalar::LibraryFunction;
use melior::Context;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::{self, Scope, ScopedJoinHandle};

/// The size, as [`emit::size`] counts, from which a unit of its own pays for setting LLVM's passes up again.
const SMALLEST_UNIT: usize = 50;
/// The size from which it pays to have several units for each thread, so that all finish together.
const LARGE_UNIT: usize = 600;
/// LLVM recurses over long chains of instructions.
const STACK_BYTES: usize = 64 << 20;

/// Code generators that are not in use. Setting one up costs as much as compiling a small kernel.
static MACHINES: Mutex<Vec<Machine>> = Mutex::new(Vec::new());

/// LLVM being set up on another thread. Dropping this waits for that.
pub struct Preparation(Option<thread::JoinHandle<()>>);

/// Starts to set LLVM up, which takes some milliseconds the first time, while the caller reads its program.
pub fn prepare() -> Preparation {
    let set_up = || {
        let mut machines = lock(&MACHINES);
        if machines.is_empty() {
            machines.extend(Machine::host().ok().filter(|machine| machine.object(&IrModule::sample()).is_ok()));
        }
    };
    Preparation(thread::Builder::new().spawn(set_up).ok())
}

impl Drop for Preparation {
    fn drop(&mut self) {
        self.0.take().map(thread::JoinHandle::join);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Every function of a plan. `None` is the main one.
pub fn functions(plan: &Plan) -> Vec<Option<usize>> {
    plan.has_control().then_some(None).into_iter().chain((0..plan.functions.len()).map(Some)).collect()
}

/// This thread writes the units, since MLIR's context is its alone, while the others set LLVM up and compile them.
pub fn compile(context: &Context, plan: &Plan, threads: usize) -> Result<Jit, Diagnostic> {
    let (units, (sender, receiver)) = (units(plan, threads), mpsc::channel::<IrModule>());
    let queue = Mutex::new(receiver);
    let work = || -> Result<Vec<Vec<u8>>, Diagnostic> {
        let spare = lock(&MACHINES).pop();
        let machine = spare.map_or_else(Machine::host, Ok)?;
        let objects = std::iter::from_fn(|| lock(&queue).recv().ok()).map(|module| machine.object(&module)).collect();
        lock(&MACHINES).push(machine);
        objects
    };
    thread::scope(|scope| {
        let (sender, mut called) = (sender, Vec::<&LibraryFunction>::new());
        let mut workers = vec![spawn(scope, work)?];
        llvm::register(context);
        for unit in &units {
            let (module, functions) = emit::module(context, plan, unit);
            called.extend(functions);
            if cfg!(debug_assertions) {
                crate::mlir::verify_structure(module.as_operation())?;
            }
            sender.send(IrModule::new(&module)?).expect("the queue outlives this");
        }
        drop(sender);
        for _ in 1..units.len().min(threads) {
            workers.push(spawn(scope, work)?);
        }
        let jit = Jit::new()?;
        called.sort_unstable_by_key(|function| function.name);
        called.dedup();
        called.iter().try_for_each(|function| jit.define(function.name, function.apply as usize))?;
        for worker in workers {
            let objects = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            objects.iter().try_for_each(|object| jit.add(object))?;
        }
        Ok(jit)
    })
}

fn spawn<'s, T: Send + 's>(
    scope: &'s Scope<'s, '_>,
    work: impl FnOnce() -> T + Send + 's,
) -> Result<ScopedJoinHandle<'s, T>, Diagnostic> {
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
    worker.map_err(|error| Diagnostic::new(format!("cannot start a thread to compile on: {error}")))
}

/// Deals the functions out to units of about equal size, largest first.
fn units(plan: &Plan, threads: usize) -> Vec<Vec<Option<usize>>> {
    let mut functions: Vec<_> =
        functions(plan).into_iter().map(|function| (emit::size(plan, function), function)).collect();
    functions.sort_by_key(|&(size, _)| std::cmp::Reverse(size));
    let beside_largest: usize = functions[1..].iter().map(|&(size, _)| size).sum();
    let count =
        (1 + beside_largest / SMALLEST_UNIT).min(threads * (1 + beside_largest / (threads * LARGE_UNIT)).min(4));
    let mut units = vec![(0, Vec::new()); count.min(functions.len())];
    for (size, function) in functions {
        if let Some((total, unit)) = units.iter_mut().min_by_key(|(total, _)| *total) {
            *total += size;
            unit.push(function);
        }
    }
    units.into_iter().map(|(_, unit)| unit).collect()
}
