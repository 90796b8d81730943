//! Compiles a plan's functions, on several threads if there are enough of them.

use super::emit;
use super::llvm::{self, IrModule, Jit, Machine};
use super::plan::Plan;
use crate::diagnostic::Diagnostic;
use crate::scalar::LibraryFunction;
use crate::threads::{self, lock};
use corosensei::stack::DefaultStack;
use melior::Context;
use std::sync::{Mutex, mpsc};
use std::thread::JoinHandle;

/// The size, as [`emit::size`] counts, from which a unit of its own pays for setting LLVM's passes up again.
const SMALLEST_UNIT: usize = 50;
/// The size from which it pays to have several units for each thread, so that all finish together.
const LARGE_UNIT: usize = 600;

/// Functions that are compiled together. `None` is the main one.
type Unit = Vec<Option<usize>>;

/// Code generators that are not in use. Setting one up costs as much as compiling a small kernel.
static MACHINES: Mutex<Vec<Machine>> = Mutex::new(Vec::new());

/// LLVM being set up on another thread. Dropping this waits for that.
pub struct Preparation(Option<JoinHandle<()>>);

/// Starts to set LLVM up, which takes some milliseconds the first time, while the caller reads its program.
pub fn prepare() -> Preparation {
    let set_up = || {
        let mut machines = lock(&MACHINES);
        if machines.is_empty() {
            machines.extend(Machine::host().ok().filter(|machine| machine.object(&IrModule::sample()).is_ok()));
        }
    };
    Preparation(threads::spawn(set_up).ok())
}

impl Drop for Preparation {
    fn drop(&mut self) {
        self.0.take().map(JoinHandle::join);
    }
}

/// Every function of a plan.
pub fn functions(plan: &Plan) -> Unit {
    plan.has_control().then_some(None).into_iter().chain((0..plan.functions.len()).map(Some)).collect()
}

/// This thread writes the units, since MLIR's context is its alone, while the others compile them. Then it helps.
pub fn compile(context: &Context, plan: &Plan, threads: usize) -> Result<Jit, Diagnostic> {
    let (units, (sender, receiver)) = (units(plan, threads), mpsc::channel::<IrModule>());
    let queue = Mutex::new(receiver);
    let compile_queue = || -> Result<Vec<Vec<u8>>, Diagnostic> {
        std::iter::from_fn(|| lock(&queue).recv().ok()).map(|module| object(&module)).collect()
    };
    let (helped, own) = threads::with_helpers(units.len().min(threads - 1), compile_queue, || {
        let jit = write_units(context, plan, &units, sender)?;
        let stack = DefaultStack::new(threads::STACK_BYTES);
        let stack = stack.map_err(|error| Diagnostic::new(format!("cannot make a stack to compile on: {error}")))?;
        corosensei::on_stack(stack, compile_queue)?.iter().try_for_each(|object| jit.add(object))?;
        Ok::<_, Diagnostic>(jit)
    });
    let jit = own?;
    for objects in helped {
        objects?.iter().try_for_each(|object| jit.add(object))?;
    }
    Ok(jit)
}

/// Queues each unit, and returns a JIT that knows the functions which they call.
fn write_units(
    context: &Context,
    plan: &Plan,
    units: &[Unit],
    queue: mpsc::Sender<IrModule>,
) -> Result<Jit, Diagnostic> {
    let mut called = Vec::<&LibraryFunction>::new();
    llvm::register(context);
    for unit in units {
        let (module, functions) = emit::module(context, plan, unit);
        called.extend(functions);
        if cfg!(debug_assertions) {
            crate::mlir::verify_structure(module.as_operation())?;
        }
        queue.send(IrModule::new(&module)?).expect("the queue outlives this");
    }
    drop(queue);
    let jit = Jit::new()?;
    called.sort_unstable_by_key(|function| function.name);
    called.dedup();
    called.iter().try_for_each(|function| jit.define(function.name, function.apply as usize))?;
    Ok(jit)
}

fn object(module: &IrModule) -> Result<Vec<u8>, Diagnostic> {
    let spare = lock(&MACHINES).pop();
    let machine = spare.map_or_else(Machine::host, Ok)?;
    let object = machine.object(module);
    lock(&MACHINES).push(machine);
    object
}

/// Deals the functions out to units of about equal size, largest first.
fn units(plan: &Plan, threads: usize) -> Vec<Unit> {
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
