//! Turns control dependencies, which MLIR has as names, into edges between instructions.

use crate::bridge::Outcome;
use crate::diagnostic::Diagnostic;
use crate::hlo::{Computation, InstructionId};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Order<'c> {
    /// A pass that copies an op copies its name, and the last copy so far is the one meant.
    named: FxHashMap<&'c str, InstructionId>,
    edges: Vec<(InstructionId, &'c str, Option<InstructionId>)>,
}

impl<'c> Order<'c> {
    pub fn add(&mut self, id: InstructionId, name: Option<&'c str>, predecessors: &[&'c str]) {
        self.edges.extend(predecessors.iter().map(|&name| (id, name, self.named.get(name).copied())));
        self.named.extend(name.map(|name| (name, id)));
    }

    /// Adds the edges. A predecessor that a pass removed has nothing left to wait for.
    pub fn apply(&self, computation: &mut Computation) -> Outcome {
        let mut is_in_order = true;
        for &(id, name, earlier) in &self.edges {
            if let Some(predecessor) = earlier.or_else(|| self.named.get(name).copied()) {
                computation[id].annotations_mut().control_predecessors.push(predecessor);
                is_in_order &= predecessor < id;
            }
        }
        if is_in_order {
            return Ok(());
        }
        let order = computation.post_order_from(computation.iter().map(|(id, _)| id));
        computation.reorder(&order).map_err(|_| Diagnostic::new("control dependencies form a cycle"))
    }
}
