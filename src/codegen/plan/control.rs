//! Plans loops and branches so that the arrays that pass through them are not copied.

use super::sequence::{Planned, Sequencer};
use super::{Branch, BufferId, Place, Step, While};
use crate::codegen::fusion::Placement;
use crate::codegen::graph::{Counter, NodeId, ScopeId};
use crate::scalar::{self, Expr, Value};
use rustc_hash::{FxHashMap, FxHashSet};

impl Sequencer<'_> {
    /// The numbers of the results of a loop or a branch that have a placement.
    fn placed(&self, id: NodeId, placement: Placement) -> Vec<usize> {
        let results = &self.graph[id].results;
        (0..results.len()).filter(|&number| self.fusion.placement(results[number]) == placement).collect()
    }

    /// Variables for the stored parts of some results, and the elements of each result in terms of them.
    fn variables(&mut self, id: NodeId, numbers: &[usize]) -> (Vec<Expr>, Vec<Vec<Value>>) {
        let (formula, mut variables) = (&mut self.state.formula, Vec::new());
        let elements = numbers.iter().map(|&number| &self.graph[self.graph[id].results[number]]).map(|result| {
            let elements = (0..result.len()).map(|_| {
                let (first, ty) = (variables.len(), scalar::storage_type(result.element));
                variables.extend((0..=usize::from(result.element.is_complex())).map(|_| formula.variable(ty)));
                Value::from_storage(&mut formula.exprs, result.element, &variables[first..])
            });
            elements.collect()
        });
        let elements = elements.collect();
        (variables, elements)
    }

    /// The stored parts of some of a scope's results.
    fn result_parts(&mut self, scope: ScopeId, numbers: &[usize]) -> Planned<Vec<Expr>> {
        let mut parts = Vec::new();
        for result in numbers.iter().map(|&number| self.graph[scope].results[number]) {
            parts.extend(self.parts_of(result, &[self.graph.storage(result)])?);
        }
        Ok(parts)
    }

    fn take_results(&mut self, scope: ScopeId, numbers: &[usize]) -> Planned<Vec<BufferId>> {
        numbers.iter().map(|&number| self.take_result(self.graph[scope].results[number])).collect()
    }

    fn define_results(&mut self, id: NodeId, numbers: &[usize], elements: Vec<Vec<Value>>) {
        for (&number, elements) in numbers.iter().zip(elements) {
            self.define(self.graph[id].results[number], elements, &[]);
        }
    }

    pub(super) fn while_loop(&mut self, id: NodeId, condition: ScopeId, body: ScopeId) -> Planned {
        let (graph, node) = (self.graph, &self.graph[id]);
        let (in_registers, in_memory) = (self.placed(id, Placement::Registers), self.placed(id, Placement::Memory));
        let (variables, elements) = self.variables(id, &in_registers);
        let (mut initial, mut carried) = (Vec::new(), Vec::new());
        for (&number, elements) in in_registers.iter().zip(&elements) {
            initial.extend(self.parts_of(node.operands[number], &self.fusion.reads[id.index()])?);
            [condition, body].into_iter().for_each(|scope| self.bind(graph[scope].arguments[number], elements.clone()));
        }
        // Knowing its range spares the body the wrapping and clamping of indices.
        if let Some(Counter { number, range }) = graph[body].counter.clone().filter(|counter| !counter.range.is_empty())
            && let Some(place) = in_registers.iter().position(|&placed| placed == number)
            && let [counter] = elements[place][..]
        {
            let bounded = self.state.formula.exprs.assume(counter.parts()[0], range.start, range.end - 1);
            self.bind(graph[body].arguments[number], vec![Value::from_parts(counter.element, &[bounded])]);
        }
        for &number in &in_memory {
            let buffer = self.take(node.operands[number], id)?;
            self.settle(node.results[number], buffer);
            self.state.homes.extend([condition, body].map(|scope| (graph[scope].arguments[number], buffer)));
            carried.push(buffer);
        }
        let (condition, predicate) =
            self.scope(condition, FxHashSet::default(), |sequencer| sequencer.result_parts(condition, &[0]))?;
        let owned = in_memory.iter().map(|&number| graph[body].arguments[number]).collect();
        let (body, (next, mut ends)) = self.scope(body, owned, |sequencer| {
            Ok((sequencer.result_parts(body, &in_registers)?, sequencer.take_results(body, &in_memory)?))
        })?;
        let mut swaps = Vec::new();
        for (place, &home) in carried.iter().enumerate() {
            let end = ends[place];
            if end != home {
                swaps.push((home, end));
                self.state.buffers.pair(home, end);
                ends.iter_mut().filter(|other| **other == home).for_each(|other| *other = end);
            }
        }
        let step = While { variables, initial, next, condition, predicate: predicate[0], body, swaps };
        self.block.steps.push(Step::Loop(Box::new(step)));
        self.define_results(id, &in_registers, elements);
        Ok(())
    }

    pub(super) fn branch(&mut self, id: NodeId, scopes: &[ScopeId]) -> Planned {
        let (node, reads) = (&self.graph[id], &self.fusion.reads[id.index()]);
        let (in_registers, in_memory) = (self.placed(id, Placement::Registers), self.placed(id, Placement::Memory));
        let selector = self.parts_of(node.operands[0], reads)?[0];
        // A branch may overwrite what nothing needs after it.
        let mut counts: FxHashMap<NodeId, usize> = FxHashMap::default();
        reads.iter().for_each(|&read| *counts.entry(read).or_default() += 1);
        let is_last =
            |(read, count): &(NodeId, usize)| self.block.owned.contains(read) && self.block.reads_left[read] == *count;
        let dying: FxHashSet<NodeId> = counts.into_iter().filter(is_last).map(|(read, _)| read).collect();
        let mut reusable: FxHashSet<BufferId> = dying.iter().map(|&read| self.buffer_of(read)).collect();
        let first_new = BufferId(self.state.buffers.ids().len() as u32);

        let mut planned = Vec::new();
        for &scope in scopes {
            planned.push(self.scope(scope, dying.clone(), |sequencer| {
                Ok((sequencer.result_parts(scope, &in_registers)?, sequencer.take_results(scope, &in_memory)?))
            })?);
        }
        let mut homes = Vec::new();
        for (place, result) in in_memory.iter().map(|&number| node.results[number]).enumerate() {
            let reused = planned.iter().map(|(_, (_, ends))| ends[place]).find(|end| reusable.remove(end));
            homes.push(reused.unwrap_or_else(|| self.state.buffers.temporary(self.graph[result].bytes())));
            self.settle(result, homes[place]);
        }
        let mut branches = Vec::new();
        for (mut steps, (parts, ends)) in planned {
            std::mem::swap(&mut self.block.steps, &mut steps);
            self.move_home(&ends, &homes, first_new);
            branches.push((std::mem::replace(&mut self.block.steps, steps), parts));
        }
        let (variables, elements) = self.variables(id, &in_registers);
        self.block.steps.push(Step::Branch(Box::new(Branch { selector, variables, branches })));
        self.define_results(id, &in_registers, elements);
        Ok(())
    }

    /// Gets a branch's results into the buffers that all branches share. Those from `first_new` on are the branch's own.
    fn move_home(&mut self, ends: &[BufferId], homes: &[BufferId], first_new: BufferId) {
        let moves = ends.iter().zip(homes).filter(|(end, home)| end != home);
        let moves: Vec<_> =
            moves.map(|(&end, &home)| (if homes.contains(&end) { self.copy(end, None) } else { end }, home)).collect();
        for (end, home) in moves {
            if end >= first_new && home >= first_new && self.state.buffers.is_movable(end) {
                self.state.buffers.place(end, Place::Alias(home));
            } else {
                self.copy(end, Some(home));
            }
        }
    }
}
