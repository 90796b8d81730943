//! Replaces calls, composites and fusions by their bodies.
//!
//! Callers are expanded before their callees, and the last use of a function takes its ops instead of copying them, so
//! the work is that of writing the result once.

use super::functions::is_public;
use super::rewriter::{Values, blocks_of, body_of, short_name, types_of};
use super::{Outcome, Rewriter};
use crate::diagnostic::Diagnostic;
use crate::ir::{Op, rules};
use crate::mlir::prelude::*;
use melior::ir::{OperationRef, Value};
use rustc_hash::FxHashMap;
use std::iter::successors;

/// The most ops that inlining may add to a module.
const MAX_GROWTH: u64 = 2_000_000;
/// The deepest that inlining may nest regions.
const MAX_DEPTH: usize = 256;

/// Inlines every call, composite and fusion, and erases the private functions that nothing else names.
pub(super) fn inline_calls<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>) -> Outcome {
    inline_into(rewriter, is_public)
}

/// Inlines everything into the functions that are `kept`, and into those that their custom calls name. Erases the rest.
pub(super) fn inline_into<'c, 'a>(
    rewriter: &'a Rewriter<'c, 'a>,
    kept: impl Fn(OperationRef<'c, 'a>) -> bool,
) -> Outcome {
    let mut graph = CallGraph::new(rewriter.functions(), kept);
    graph.count_copies()?;
    let roots = graph.functions.iter().filter(|function| function.is_root);
    for root in roots.map(|function| function.operation).collect::<Vec<_>>() {
        graph.expand(rewriter, root)?;
    }
    graph.functions.iter().filter(|function| !function.is_root).for_each(|function| rewriter.erase(function.operation));
    Ok(())
}

fn is_call<'c: 'a, 'a>(operation: OperationRef<'c, 'a>) -> bool {
    matches!(short_name(operation), "func.call" | "composite")
}

struct Function<'c, 'a> {
    operation: OperationRef<'c, 'a>,
    /// Whether it stays in the module.
    is_root: bool,
    /// How many more times its body will be put in the place of a call.
    copies: u64,
}

struct CallGraph<'c, 'a> {
    functions: Vec<Function<'c, 'a>>,
    by_name: FxHashMap<&'c str, usize>,
}

/// What one function holds.
struct Contents<'c, 'a> {
    size: u64,
    /// Each function that it names, and the op that does.
    callees: Vec<(usize, OperationRef<'c, 'a>)>,
}

impl<'c: 'a, 'a> CallGraph<'c, 'a> {
    fn new(operations: Vec<OperationRef<'c, 'a>>, kept: impl Fn(OperationRef<'c, 'a>) -> bool) -> Self {
        let by_name =
            operations.iter().zip(0..).filter_map(|(function, index)| Some((function.symbol_name()?, index))).collect();
        let functions =
            operations.into_iter().map(|operation| Function { operation, is_root: kept(operation), copies: 0 });
        Self { functions: functions.collect(), by_name }
    }

    fn find(&self, name: &str, user: OperationRef<'c, 'a>) -> Outcome<usize> {
        self.by_name.get(name).copied().ok_or_else(|| user.error(format!("there is no function @{name}")))
    }

    fn contents(&self, function: usize) -> Outcome<Contents<'c, 'a>> {
        let operations = self.functions[function].operation.descendants();
        let mut callees = Vec::new();
        for &operation in &operations {
            for name in operation.callees() {
                callees.push((self.find(name, operation)?, operation));
            }
        }
        Ok(Contents { size: operations.len() as u64, callees })
    }

    /// The functions that the roots reach, each after those that it names. Refuses recursion.
    fn callees_first(&self) -> Outcome<Vec<(usize, Contents<'c, 'a>)>> {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            New,
            Open,
            Done,
        }
        let (mut order, mut visits) = (Vec::new(), vec![Visit::New; self.functions.len()]);
        for root in (0..visits.len()).filter(|&root| self.functions[root].is_root) {
            if visits[root] != Visit::New {
                continue;
            }
            let mut path = vec![(root, self.contents(root)?, 0)];
            while let Some((function, contents, next)) = path.pop() {
                let Some(&(callee, call)) = contents.callees.get(next) else {
                    visits[function] = Visit::Done;
                    order.push((function, contents));
                    continue;
                };
                visits[function] = Visit::Open;
                path.push((function, contents, next + 1));
                match visits[callee] {
                    Visit::New => path.push((callee, self.contents(callee)?, 0)),
                    Visit::Open => {
                        let name = self.functions[callee].operation.symbol_name().unwrap_or_default();
                        return Err(call.error(format!("@{name} calls itself, and recursion is not supported")));
                    }
                    Visit::Done => {}
                }
            }
        }
        Ok(order)
    }

    /// Works out how often each function is inlined, and refuses a module that would grow too much.
    fn count_copies(&mut self) -> Outcome {
        let mut growth = 0u64;
        for (function, contents) in self.callees_first()?.into_iter().rev() {
            let Function { operation, is_root, copies } = self.functions[function];
            let bodies = copies.saturating_add(is_root.into());
            growth = growth.saturating_add(contents.size.saturating_mul(bodies - 1));
            if growth > MAX_GROWTH {
                return Err(operation
                    .error(format!("inlining this function {copies} times would add more than {MAX_GROWTH} ops")));
            }
            for (callee, user) in contents.callees {
                let callee = &mut self.functions[callee];
                callee.is_root |= !is_call(user);
                callee.copies = callee.copies.saturating_add(if is_call(user) { bodies } else { 0 });
            }
        }
        Ok(())
    }

    fn expand(&mut self, rewriter: &'a Rewriter<'c, 'a>, root: OperationRef<'c, 'a>) -> Outcome {
        // Each open block, the last op visited in it, and its depth.
        let mut pending: Vec<_> = blocks_of(root).map(|block| (block, None::<OperationRef>, 0)).collect();
        while let Some((block, previous, depth)) = pending.pop() {
            let Some(operation) = previous.map_or_else(|| block.first_operation(), |previous| previous.next_in_block())
            else {
                continue;
            };
            if is_call(operation) || matches!(short_name(operation), "fusion" | "sdy.named_computation") {
                rewriter.apply(operation, |call| self.body_for(rewriter, call).map(Some))?;
                pending.push((block, previous, depth));
            } else if depth == MAX_DEPTH && operation.region_count() > 0 {
                return Err(operation.error(format!("once calls are inlined, regions nest more than {MAX_DEPTH} deep")));
            } else {
                pending.push((block, Some(operation), depth));
                pending.extend(blocks_of(operation).map(|inner| (inner, None, depth + 1)));
            }
        }
        Ok(())
    }

    /// Puts what a call or a fusion runs before it.
    fn body_for(&mut self, rewriter: &'a Rewriter<'c, 'a>, call: OperationRef<'c, 'a>) -> Outcome<Values<'c, 'a>> {
        if let Some(results) = recomposed(rewriter, call) {
            return Ok(results);
        }
        let (source, is_last_use) = match call.callees().first() {
            None => (call, true),
            Some(name) => {
                let callee = self.find(name, call)?;
                let callee = &mut self.functions[callee];
                let blocks = successors(callee.operation.body(0), BlockLike::next_in_region).count();
                if blocks != 1 {
                    return Err(
                        call.error(format!("@{name} cannot be inlined: its body must be one block, found {blocks}"))
                    );
                }
                callee.copies = callee.copies.saturating_sub(1);
                (callee.operation, callee.copies == 0 && !callee.is_root)
            }
        };
        let ((block, terminator), arguments) = (body_of(source, 0)?, call.inputs());
        require_alike(rewriter, "takes", &arguments, &block.arguments().collect::<Values>())?;
        require_alike(rewriter, "gives", &call.outputs(), &terminator.inputs())?;
        if is_last_use { rewriter.splice(source, 0, &arguments) } else { rewriter.splice_copy(source, 0, &arguments) }
    }
}

/// A portable artifact holds `chlo.top_k` as a composite whose decomposition sorts everything. The op itself is faster.
fn recomposed<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>, call: OperationRef<'c, 'a>) -> Option<Values<'c, 'a>> {
    (call.find("name")?.as_str()? == "chlo.top_k").then_some(())?;
    let k = call.find("composite_attributes")?.entry("k")?.as_integer()?;
    let (op, &[operand]) = (Op::TopK { k, largest: true, is_stable: true }, &call.inputs()[..]) else { return None };
    rules::verify(&op, &[&rewriter.shape_of(operand).ok()?], &[], &rewriter.result_shape(call).ok()?).ok()?;
    let results = types_of(&call.outputs());
    (results.len() == 2).then(|| {
        rewriter.insert_named("chlo.top_k", &[operand], &results, &[("k", rewriter.integer(k))], &[]).outputs()
    })
}

/// XLA converts a fusion that does not fit its body, and a function that does not return what it declares, so the
/// verifier lets them pass.
fn require_alike<'c, 'a>(
    rewriter: &'a Rewriter<'c, 'a>,
    verb: &str,
    outside: &[Value<'c, 'a>],
    inside: &[Value<'c, 'a>],
) -> Outcome {
    let (outside, inside) = (types_of(outside), types_of(inside));
    if outside == inside {
        return Ok(());
    }
    let (expected, found) =
        (rewriter.shape(rewriter.tuple_type(&outside))?, rewriter.shape(rewriter.tuple_type(&inside))?);
    if rules::compatible(&expected, &found) {
        return Ok(());
    }
    Err(Diagnostic::new(format!("what is called {verb} the wrong shapes: expected {expected}, found {found}")))
}
