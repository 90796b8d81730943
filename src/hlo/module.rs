//! Modules, computations and instructions.

use crate::diagnostic::Span;
use crate::ir::{Op, Shape};
use smallvec::SmallVec;

/// A computation's place in [`Module::computations`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ComputationId(pub u32);

/// An instruction's place in [`Computation::instructions`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstructionId(pub u32);

/// A whole program.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub name: String,
    /// Each comes after those that it calls.
    pub computations: Vec<Computation>,
    pub entry: ComputationId,
}

/// A function.
#[derive(Clone, Debug, Default)]
pub struct Computation {
    pub name: String,
    /// Each comes after its operands and control predecessors.
    pub instructions: Vec<Instruction>,
    /// In the order of their numbers.
    pub parameters: Vec<InstructionId>,
    pub root: InstructionId,
}

/// One op applied to operands.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub name: String,
    pub op: Op,
    pub shape: Shape,
    pub operands: SmallVec<[InstructionId; 4]>,
    /// In the order of [`crate::ir::op::OpInfo::calls`].
    pub called: SmallVec<[ComputationId; 2]>,
    /// Where it stands in the text that it was read from.
    pub span: Option<Span>,
}
