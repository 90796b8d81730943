//! Reads loops and branches.

use super::read::{Reader, body};
use super::{Counter, Kind, NodeId, Nodes, ScopeId, ScopeKind};
use crate::diagnostic::Diagnostic;
use crate::ir::ElementType;
use crate::ir::op::Direction;
use crate::mlir::prelude::*;
use melior::ir::{OperationRef, Value};

impl<'c> Reader<'c, '_> {
    /// A value that the loop only passes on is not carried: its scopes use the outer one.
    pub(super) fn while_loop(
        &mut self,
        operation: OperationRef<'c, '_>,
        operands: &[NodeId],
    ) -> Result<Nodes, Diagnostic> {
        let counter = self.counter(operation, operands);
        if let Some(counter) = &counter
            && let Some(results) = self.unroll(operation, operands, counter)?
        {
            return Ok(results);
        }
        let carried: Vec<usize> = (0..operands.len())
            .filter(|&n| self.graph[operands[n]].len() > 0 && !passes_through(operation, n))
            .collect();
        let mut read = |region| {
            let block = body(operation, region)?;
            let arguments: Vec<Value> = block.arguments().collect();
            self.values.extend(arguments.iter().map(|argument| argument.key()).zip(operands.iter().copied()));
            self.scope_with(
                ScopeKind::Loop,
                operation,
                block,
                &carried.iter().map(|&n| arguments[n]).collect::<Vec<_>>(),
            )
        };
        let (condition, body) = (read(0)?, read(1)?);
        let next = carried.iter().map(|&number| self.graph[body].results[number]).collect();
        self.graph.scope_mut(body).results = next;
        self.graph.scope_mut(body).counter = counter.and_then(|counter| {
            Some(Counter { number: carried.iter().position(|&number| number == counter.number)?, ..counter })
        });

        let initial: Nodes = carried.iter().map(|&number| operands[number]).collect();
        let node = self.add_owner(Kind::While { condition, body }, &initial, &[condition, body], &initial);
        let mut results = Nodes::from(operands);
        for (&number, &result) in carried.iter().zip(&self.graph[node].results) {
            results[number] = result;
        }
        Ok(results)
    }

    pub(super) fn branch(&mut self, operation: OperationRef<'c, '_>, selector: NodeId) -> Result<Nodes, Diagnostic> {
        let (selector, count) = (self.branch_number(selector), operation.region_count());
        if let Some(number) = self.graph.known_integer(selector) {
            return self.block(body(operation, usize::try_from(number).unwrap_or(count).min(count - 1))?);
        }
        let branches = (0..count).map(|region| self.scope(ScopeKind::Branch, operation, region));
        let branches = branches.collect::<Result<Vec<_>, _>>()?;
        let like = self.graph[branches[0]].results.clone();
        let node = self.add_owner(Kind::Case(branches.clone()), &[selector], &branches, &like);
        Ok(self.graph[node].results.clone())
    }

    /// Among scalars that may be vector lanes, every branch is computed and one is chosen.
    pub(super) fn select_branch(
        &mut self,
        operation: OperationRef<'c, '_>,
        selector: NodeId,
    ) -> Result<Nodes, Diagnostic> {
        let (selector, last) = (self.branch_number(selector), operation.region_count() - 1);
        let mut results = self.block(body(operation, last)?)?;
        for region in 0..last {
            let number = self.graph.integer(ElementType::S32, region as i64);
            let chosen = self.graph.compare(Direction::Eq, selector, number);
            for (result, value) in results.iter_mut().zip(self.block(body(operation, region)?)?) {
                *result = self.graph.select(chosen, value, *result);
            }
        }
        Ok(results)
    }

    /// The true branch of an `if` is the first.
    fn branch_number(&mut self, selector: NodeId) -> NodeId {
        if self.graph[selector].element != ElementType::Pred {
            return selector;
        }
        let [first, second] = [0, 1].map(|number| self.graph.integer(ElementType::S32, number));
        self.graph.select(selector, first, second)
    }

    /// Adds the node that runs some scopes, with results shaped like the nodes `like`.
    fn add_owner(&mut self, kind: Kind, operands: &[NodeId], scopes: &[ScopeId], like: &[NodeId]) -> NodeId {
        let effect = scopes.iter().any(|&scope| !self.graph[scope].effects.is_empty());
        let node = self.graph.add_in_order(kind, operands, &self.graph.shapes(like), effect);
        for &scope in scopes {
            self.graph.scope_mut(scope).owner = Some(node);
        }
        node
    }
}

/// Whether a loop's body returns one of its arguments as it got it, perhaps through inner loops.
fn passes_through(while_loop: OperationRef, number: usize) -> bool {
    let Some(block) = while_loop.body(1) else { return false };
    let Some(mut value) = block.terminator().and_then(|terminator| terminator.operand(number).ok()) else {
        return false;
    };
    while let Some((inner, result)) = value.definition()
        && inner.full_name().ends_with(".while")
        && passes_through(inner, result)
        && let Ok(initial) = inner.operand(result)
    {
        value = initial;
    }
    block.argument(number).is_ok_and(|argument| Value::from(argument).key() == value.key())
}
