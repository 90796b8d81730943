//! Joins a plan and its machine code into an executable.

use super::emit;
use super::graph::{Graph, Kind, NodeId, Routine, ScopeId};
use super::llvm::Jit;
use super::plan::{self, BufferId, Group, Place, Plan};
use crate::diagnostic::Diagnostic;
use crate::ffi::Call;
use crate::ir::{ArrayLiteral, ArrayShape};
use crate::runtime::launch::{Address, Launch, Task, Work};
use crate::runtime::routines::{self, Fft, SortByKey, SortWith, TopK};
use crate::runtime::{Array, Compiled, Executable, Slot};
use rustc_hash::FxHashMap;

/// Refuses a program that cannot fit in memory, before anything is spent on it.
pub fn check_memory(plan: &Plan) -> Result<(), Diagnostic> {
    let buffers = plan.buffers.ids().map(|id| &plan.buffers[id]);
    let whole =
        buffers.filter(|buffer| matches!(buffer.place, Place::Parameter(_) | Place::Result(_) | Place::Constant(_)));
    let (needed, limit) =
        (whole.fold(plan.arena_bytes, |sum, buffer| sum.saturating_add(buffer.bytes)), Array::memory_limit());
    match needed <= limit {
        true => Ok(()),
        false => {
            Err(Diagnostic::new(format!("the program needs {needed} bytes of memory, and this machine has {limit}")))
        }
    }
}

pub fn link(mut graph: Graph, mut plan: Plan, jit: Option<Jit>) -> Result<Executable, Diagnostic> {
    let address = |name: &str| jit.as_ref().expect("a plan with functions is compiled").address(name);
    let functions =
        (0..plan.functions.len()).map(|number| address(&emit::function_name(number))).collect::<Result<_, _>>()?;
    let (calls, runs) =
        (std::mem::take(&mut graph.calls).into_iter().map(Some).collect(), std::mem::take(&mut plan.runs));
    let mut linker = Linker { graph: &graph, plan: &plan, functions, calls, scratch_bytes: 0 };
    let runs = runs.into_iter().map(|groups| groups.into_iter().map(|group| linker.launch(group)).collect()).collect();
    let slots = plan.buffers.ids().map(|id| match &plan.buffers[id].place {
        &Place::Arena(offset) => Ok(Slot::Arena(offset)),
        &Place::Parameter(number) => Ok(Slot::Parameter(number)),
        &Place::Result(number) => Ok(Slot::Result(number)),
        Place::Constant(literal) => constant(literal).map(Slot::Constant),
        Place::Scratch | Place::Alias(_) => Ok(Slot::Unused),
    });
    let shapes =
        |ids: &[NodeId]| ids.iter().map(|&id| ArrayShape::new(graph[id].element, graph[id].dims.clone())).collect();
    let (entry, main) = (&graph[ScopeId::ENTRY], plan.has_control().then(|| address(emit::MAIN)).transpose()?);
    // SAFETY: `main` was generated with this signature, from the plan that everything else here comes from.
    unsafe {
        Ok(Executable::new(Compiled {
            main: main.map(|main| function(main)),
            runs,
            slots: slots.collect::<Result<_, _>>()?,
            arena_bytes: plan.arena_bytes,
            scratch_bytes: linker.scratch_bytes,
            threads: graph.target.threads,
            parameters: shapes(&entry.arguments),
            results: shapes(&entry.results),
            _code: Box::new(jit),
        }))
    }
}

/// # Safety
/// `F` is the type of a pointer to the function at this address.
unsafe fn function<F>(address: *const ()) -> F {
    // SAFETY: see above.
    unsafe { std::mem::transmute_copy(&address) }
}

fn constant(literal: &ArrayLiteral) -> Result<Array, Diagnostic> {
    let mut array = Array::zeros(literal.shape().clone()).map_err(|error| Diagnostic::new(error.to_string()))?;
    let stored = literal.stored_bytes();
    array.bytes_mut().chunks_exact_mut(stored.len().max(1)).for_each(|bytes| bytes.copy_from_slice(stored));
    Ok(array)
}

struct Linker<'a> {
    graph: &'a Graph,
    plan: &'a Plan,
    functions: Vec<*const ()>,
    calls: Vec<Option<Call>>,
    /// The most that a launch so far needs for all its threads.
    scratch_bytes: usize,
}

impl Linker<'_> {
    fn launch(&mut self, group: Group) -> Launch {
        let (buffers, bands, block) = (&self.plan.buffers, group.bands as usize, group.block as usize);
        let (mut scratch_bytes, mut bytes) = (0usize, 0);
        let mut reserve = |bytes: usize| {
            let offset = scratch_bytes;
            scratch_bytes = offset.saturating_add(bytes.next_multiple_of(Array::ALIGNMENT));
            offset
        };
        let mut addresses: FxHashMap<BufferId, Address> = FxHashMap::default();
        for buffer in group.touches().map(|touch| touch.buffer) {
            addresses.entry(buffer).or_insert_with(|| match (&buffers[buffer].place, buffers[buffer].bytes / bands) {
                (Place::Scratch, band_bytes) => Address::Scratch { offset: reserve(band_bytes * block), band_bytes },
                _ => {
                    bytes += buffers[buffer].bytes;
                    Address::Slot(buffer.0 as usize)
                }
            });
        }
        let flops = group.tasks.iter().map(|task| task.flops).sum();
        let tasks = group.tasks.into_iter().map(|task| {
            let work = match task.work {
                // SAFETY: every kernel is generated with this signature.
                plan::Work::Kernel(number) => Work::Kernel(unsafe { function(self.functions[number]) }),
                plan::Work::Copy(row_bytes) => Work::Copy(row_bytes),
                plan::Work::Gemm(gemm, parts) => Work::Gemm(gemm, parts),
                plan::Work::Routine(id, comparator) => {
                    let (routine, operands) = (self.routine(id, comparator), self.graph[id].operands.len());
                    let row_bytes =
                        task.touches.iter().map(|touch| buffers[touch.buffer].bytes / task.rows as usize).collect();
                    Work::Routine { scratch: reserve(routine.scratch_bytes()), routine, operands, row_bytes }
                }
                plan::Work::Call { call, operands } => {
                    Work::Call { call: self.calls[call].take().expect("a call is planned once"), operands }
                }
            };
            let arrays = task.touches.iter().map(|touch| (addresses[&touch.buffer], touch.offset as isize)).collect();
            Task {
                work,
                arrays,
                rows_per_band: task.rows as usize / bands,
                op: task.origin.op,
                position: task.origin.position,
            }
        });
        let tasks = tasks.collect();
        let threads = if group.is_threaded { self.graph.target.threads } else { 1 };
        self.scratch_bytes = self.scratch_bytes.max(scratch_bytes.saturating_mul(threads));
        Launch { tasks, bands, block, scratch_bytes, is_threaded: group.is_threaded, bytes, flops }
    }

    fn routine(&self, id: NodeId, comparator: Option<usize>) -> Box<dyn routines::Routine> {
        let (graph, node) = (self.graph, &self.graph[id]);
        let last = |id: NodeId| graph[id].dims[graph[id].dims.len() - 1] as usize;
        let (len, widths): (_, Vec<_>) =
            (last(node.operands[0]), node.operands.iter().map(|&operand| graph[operand].element.bytes()).collect());
        match (&node.kind, comparator) {
            // SAFETY: the comparator was generated for rows of these operands.
            (_, Some(number)) => Box::new(unsafe { SortWith::new(len, &widths, function(self.functions[number])) }),
            (Kind::Routine(Routine::TopK), _) => Box::new(TopK::new(len, last(id), widths[0])),
            (&Kind::Routine(Routine::Fft(fft_type, length)), _) => {
                Box::new(Fft::new(fft_type, length as usize, node.element.real()))
            }
            _ => Box::new(SortByKey::new(len, widths[0], &widths[1..])),
        }
    }
}
