//! Turns the fused graph into steps on buffers. Order, memory and threading are all decided here, so a run only
//! executes.

mod arena;
mod bands;
mod buffers;
mod control;
mod order;
mod sequence;
mod tasks;

pub use bands::Group;
pub use buffers::{BufferId, Buffers, Place};
pub use tasks::{Function, Task, Work};

use super::fusion::Fusion;
use super::graph::Graph;
use super::kernel::{Code, Store};
use crate::diagnostic::Diagnostic;
use crate::scalar::Expr;

/// What the function that runs the program does next.
#[derive(Debug)]
pub enum Step {
    /// Scalar code, by its place in [`Plan::evaluations`].
    Evaluate(usize),
    /// Kernels, by their place in [`Plan::runs`].
    Run(usize),
    Loop(Box<While>),
    Branch(Box<Branch>),
}

#[derive(Debug)]
pub struct While {
    /// The registers that the loop carries, with their first values and those after each trip.
    pub variables: Vec<Expr>,
    pub initial: Vec<Expr>,
    pub next: Vec<Expr>,
    pub condition: Vec<Step>,
    pub predicate: Expr,
    pub body: Vec<Step>,
    /// The buffers that trade memory after each trip, in this order, so that no array is copied back.
    pub swaps: Vec<(BufferId, BufferId)>,
}

#[derive(Debug)]
pub struct Branch {
    pub selector: Expr,
    /// The registers that it yields.
    pub variables: Vec<Expr>,
    /// Each branch, with its values for them. The last is also for a selector that is out of range.
    pub branches: Vec<(Vec<Step>, Vec<Expr>)>,
}

/// Scalar work that must happen at a certain step, for the memory that it touches.
#[derive(Debug, Default)]
pub struct Evaluation {
    pub values: Vec<Expr>,
    pub stores: Vec<Store>,
    pub buffers: Vec<BufferId>,
}

pub struct Plan {
    pub steps: Vec<Step>,
    /// The expressions of the steps, and the buffer of each of their sources.
    pub code: Code,
    pub sources: Vec<BufferId>,
    pub evaluations: Vec<Evaluation>,
    pub runs: Vec<Vec<Group>>,
    /// The distinct functions to generate for the tasks.
    pub functions: Vec<Function>,
    pub buffers: Buffers,
    pub arena_bytes: usize,
}

impl Plan {
    /// Whether the program is more than one list of kernels, and so needs a main function.
    pub fn has_control(&self) -> bool {
        !matches!(self.steps[..], [] | [Step::Run(_)])
    }

    /// Whether there is anything for LLVM to do.
    pub fn needs_code(&self) -> bool {
        self.has_control() || !self.functions.is_empty()
    }
}

pub fn plan(graph: &Graph, fusion: &Fusion) -> Result<Plan, Diagnostic> {
    let (mut plan, runs) = sequence::sequence(graph, fusion)?;
    plan.runs = runs.into_iter().map(|tasks| bands::group(tasks, &plan.buffers, &graph.target)).collect();
    bands::keep_in_scratch(&mut plan);
    plan.arena_bytes = arena::assign(&mut plan);
    Ok(plan)
}
