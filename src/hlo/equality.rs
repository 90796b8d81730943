//! Structural equality, to which names, metadata and the order of the text mean nothing, and cloning.

use super::{Computation, ComputationId, Instruction, InstructionId, Module, Result};
use crate::diagnostic::Diagnostic;
use crate::ir::{ArrayShape, Layout, Op, Shape};
use rustc_hash::FxHashSet;

impl Instruction {
    /// Whether two instructions have the same op, attributes, shape, layout, sharding and `backend_config`, and their
    /// predecessors and callees pair up under these tests. An elided constant is identical to nothing.
    pub fn identical(
        &self,
        other: &Self,
        mut same_operand: impl FnMut(InstructionId, InstructionId) -> bool,
        mut same_callee: impl FnMut(ComputationId, ComputationId) -> bool,
    ) -> bool {
        let (mine, theirs) = (self.annotations(), other.annotations());
        let counts = |it: &Self| (it.operands.len(), it.annotations().control_predecessors.len(), it.called.len());
        self.op == other.op
            && !matches!(&self.op, Op::Constant { literal } if literal.is_elided())
            && same_with_layouts(&self.shape, &other.shape)
            && (&mine.backend_config, &mine.sharding) == (&theirs.backend_config, &theirs.sharding)
            && counts(self) == counts(other)
            && self.predecessors().zip(other.predecessors()).all(|(a, b)| same_operand(a, b))
            && self.called.iter().zip(&other.called).all(|(&a, &b)| same_callee(a, b))
    }

    /// A copy with another shape and other operands, and no control predecessors. It keeps its sharding if its arrays
    /// keep their ranks. It is an error if the op, with these attributes and callees, cannot have that many operands.
    pub fn clone_with(&self, shape: Shape, operands: impl IntoIterator<Item = InstructionId>) -> Result<Self> {
        let mut copy = Self { shape, operands: operands.into_iter().collect(), span: None, ..self.clone() };
        let (expected, found) = (self.operands.len(), copy.operands.len());
        let is_right = match &self.op {
            Op::Tuple | Op::AfterAll => true,
            Op::CustomCall { call } if call.operand_layouts.is_none() => true,
            Op::Concatenate { .. } | Op::AllGather { .. } | Op::AllReduce { .. } | Op::ReduceScatter { .. } => {
                found > 0
            }
            _ => found == expected,
        };
        if !is_right {
            let name = self.op.name();
            return Err(Diagnostic::new(format!(
                "{name}: wrong number of operands: expected {expected}, found {found}"
            )));
        }
        let rank = |leaf: &Shape| leaf.as_array().map(ArrayShape::rank);
        if let Some(annotations) = &mut copy.annotations {
            annotations.control_predecessors.clear();
            annotations.sharding.take_if(|_| !self.shape.leaves().map(rank).eq(copy.shape.leaves().map(rank)));
        }
        Ok(copy)
    }
}

fn same_with_layouts(a: &Shape, b: &Shape) -> bool {
    let layout = |array: &ArrayShape| array.layout.clone().and_then(Layout::unless_plain);
    match (a, b) {
        (Shape::Array(a), Shape::Array(b)) | (Shape::Buffer(a), Shape::Buffer(b)) => {
            (a.element, &a.dims, a.dynamic, layout(a)) == (b.element, &b.dims, b.dynamic, layout(b))
        }
        (Shape::Tuple(a), Shape::Tuple(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_with_layouts(a, b))
        }
        _ => a == b,
    }
}

impl Computation {
    /// Whether two computations are the same graph of [identical](Instruction::identical) instructions, where
    /// `same_callee` compares what they call.
    pub fn identical(&self, other: &Self, mut same_callee: impl FnMut(ComputationId, ComputationId) -> bool) -> bool {
        if (self.instructions.len(), &self.execution_thread) != (other.instructions.len(), &other.execution_thread) {
            return false;
        }
        // What the root does not use may still have effects, so it counts too.
        let order = |it: &Self| {
            it.post_order_from([it.root].into_iter().chain(it.parameters.iter().copied()).chain(it.post_order()))
        };
        let mut partners = vec![None; self.instructions.len()];
        order(self).into_iter().zip(order(other)).all(|(a, b)| {
            partners[a.index()] = Some(b);
            (a == self.root) == (b == other.root)
                && self[a].identical(&other[b], |a, b| partners[a.index()] == Some(b), &mut same_callee)
        })
    }
}

impl Module {
    /// Whether the entries of two modules are [identical](Computation::identical), with all that they call.
    pub fn identical(&self, other: &Self) -> bool {
        identical_from((self, self.entry), (other, other.entry))
    }

    /// Whether two of its computations are [identical](Computation::identical), with all that they call.
    pub fn computations_identical(&self, a: ComputationId, b: ComputationId) -> bool {
        identical_from((self, a), (self, b))
    }
}

fn identical_from((left, a): (&Module, ComputationId), (right, b): (&Module, ComputationId)) -> bool {
    let (mut pending, mut seen) = (vec![(a, b)], FxHashSet::default());
    while let Some((a, b)) = pending.pop() {
        let compare_later = |a, b| {
            pending.extend(seen.insert((a, b)).then_some((a, b)));
            true
        };
        if !left[a].identical(&right[b], compare_later) {
            return false;
        }
    }
    true
}
