//! A computation as a graph: its users and its orders.

use super::{Computation, Instruction, InstructionId, Result};
use crate::diagnostic::Diagnostic;
use crate::ir::Op;

impl Instruction {
    /// The instructions that must run before this one: its operands, then its control predecessors.
    pub fn predecessors(&self) -> impl DoubleEndedIterator<Item = InstructionId> {
        self.operands.iter().chain(&self.annotations().control_predecessors).copied()
    }

    /// An error at this instruction: at its place in the text, or with its name if it has none.
    pub(crate) fn locate(&self, error: Diagnostic) -> Diagnostic {
        match self.span {
            Some(span) => error.at(span),
            None => Diagnostic::new(format!("in %{}: {error}", self.name)),
        }
    }
}

impl Computation {
    /// For each instruction, those that have it as an operand, once each and in order.
    pub fn users(&self) -> Vec<Vec<InstructionId>> {
        let mut users = vec![Vec::new(); self.instructions.len()];
        for (user, instruction) in self.iter() {
            for operand in &instruction.operands {
                if users[operand.index()].last() != Some(&user) {
                    users[operand.index()].push(user);
                }
            }
        }
        users
    }

    /// Every instruction, depth first from those that have no users, as XLA walks a computation.
    pub fn post_order(&self) -> Vec<InstructionId> {
        let mut is_used = vec![false; self.instructions.len()];
        self.instructions.iter().flat_map(|user| &user.operands).for_each(|operand| is_used[operand.index()] = true);
        self.post_order_from(self.iter().map(|(id, _)| id).filter(|id| !is_used[id.index()]))
    }

    /// Some instructions and all that must run before them, depth first.
    pub fn post_order_from(&self, roots: impl IntoIterator<Item = InstructionId>) -> Vec<InstructionId> {
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.instructions.len()]);
        let mut pending: Vec<_> = roots.into_iter().map(|root| (root, false)).collect();
        pending.reverse();
        while let Some((id, is_ready)) = pending.pop() {
            if is_ready {
                order.push(id);
            } else if !std::mem::replace(&mut is_seen[id.index()], true) {
                pending.push((id, true));
                let waits_for = self[id].operands.iter().rev().chain(&self[id].annotations().control_predecessors);
                pending.extend(waits_for.map(|&earlier| (earlier, false)));
            }
        }
        order
    }

    /// Puts the instructions in another order, such as a schedule, and renumbers them. It is an error unless the order
    /// has each instruction once, after its predecessors.
    pub fn reorder(&mut self, order: &[InstructionId]) -> Result<()> {
        let mut moved = vec![None; self.instructions.len()];
        for (place, &id) in (0..).zip(order) {
            let is_new = moved.get(id.index()) == Some(&None);
            if !is_new || self[id].predecessors().any(|earlier| moved[earlier.index()].is_none()) {
                break;
            }
            moved[id.index()] = Some(InstructionId(place));
        }
        let moved = moved.into_iter().collect::<Option<Vec<_>>>().filter(|moved| moved.len() == order.len());
        let moved = moved.ok_or_else(|| {
            Diagnostic::new(format!("an order of %{} must have each instruction once, after its operands", self.name))
        })?;
        let mut placed: Vec<_> = moved.iter().zip(std::mem::take(&mut self.instructions)).map(Some).collect();
        self.instructions = order.iter().filter_map(|id| Some(placed[id.index()].take()?.1)).collect();
        let references = self.instructions.iter_mut().flat_map(|instruction| {
            let controls = instruction.annotations.iter_mut().flat_map(|notes| &mut notes.control_predecessors);
            instruction.operands.iter_mut().chain(controls)
        });
        references.chain(&mut self.parameters).chain([&mut self.root]).for_each(|id| *id = moved[id.index()]);
        Ok(())
    }

    /// Sets [`Self::parameters`] from the instructions. It is an error unless their numbers count from 0.
    pub fn collect_parameters(&mut self) -> Result<()> {
        let numbered = self.iter().filter_map(|(id, instruction)| match instruction.op {
            Op::Parameter { number } => Some((number, id)),
            _ => None,
        });
        let mut parameters: Vec<_> = numbered.collect();
        parameters.sort_unstable();
        if let Some((expected, &(number, id))) = (0..).zip(&parameters).find(|(expected, found)| *expected != found.0) {
            return Err(self[id].locate(Diagnostic::new(match number {
                ..0 => format!("parameter number {number} is negative"),
                _ if number < expected => format!("parameter number {number} is used twice"),
                _ => format!("there is a parameter {number}, but no parameter {expected}"),
            })));
        }
        self.parameters = parameters.into_iter().map(|(_, id)| id).collect();
        Ok(())
    }
}
