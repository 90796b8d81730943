//! Reductions and windows, and what their combiners allow.

use super::{Combiner, Graph, Kind, NodeId, Nodes, Order, ScopeId, product};
use crate::ir::op::{BinaryOp, WindowDimension};
use crate::ir::{Dims, ElementType, Number, Op};
use rustc_hash::FxHashMap;

/// How many elements one accumulator takes before its sum is set aside.
#[derive(Clone, Copy)]
pub(super) enum Blocking {
    /// The elements are adjacent, so each of many lanes takes its share.
    Rows,
    /// The elements are far apart, and the cache follows only so many streams at once.
    Columns,
    /// The elements are products, of operands that are used many times over.
    Products,
}

impl Blocking {
    fn length(self) -> i64 {
        match self {
            Self::Rows => 8192,
            Self::Columns => 32,
            Self::Products => 2048,
        }
    }
}

impl Graph {
    /// Names a scalar function by its op if it is just that.
    pub(super) fn combiner(&self, scope: ScopeId) -> Combiner {
        if let (&[a, b], &[result]) = (&self[scope].arguments[..], &self[scope].results[..])
            && let Kind::Map(Op::Binary { op }) = self[result].kind
            && (self[result].operands[..] == [a, b] || is_commutative(op) && self[result].operands[..] == [b, a])
        {
            return Combiner::Op(op);
        }
        Combiner::Scope(scope)
    }

    /// Applies a combiner to whole arrays, if it is made of elementwise ops.
    pub(super) fn combine_arrays(&mut self, combiner: Combiner, arguments: &[NodeId]) -> Option<Nodes> {
        match combiner {
            Combiner::Op(op) => Some([self.binary(op, arguments[0], arguments[1])].into_iter().collect()),
            Combiner::Scope(scope) => self.replay(scope, &self[scope].results.clone(), arguments),
        }
    }

    /// Computes nodes of a scalar scope on whole arrays in place of its arguments.
    pub(super) fn replay(&mut self, scope: ScopeId, wanted: &[NodeId], arguments: &[NodeId]) -> Option<Nodes> {
        let mut copies: FxHashMap<NodeId, NodeId> =
            self[scope].arguments.iter().copied().zip(arguments.iter().copied()).collect();
        let (first, last) = (self[scope].arguments[0], *wanted.iter().max()?);
        for id in (first.0..=last.0).map(NodeId) {
            if self[id].scope != scope || copies.contains_key(&id) {
                continue;
            }
            let Kind::Map(op) = self[id].kind.clone() else { return None };
            let operands: Nodes =
                self[id].operands.iter().map(|operand| *copies.get(operand).unwrap_or(operand)).collect();
            copies.insert(id, self.map(op, &operands, self[id].element));
        }
        let dims = self.dims(arguments[0]);
        Some(wanted.iter().map(|id| self.spread(*copies.get(id).unwrap_or(id), &dims)).collect())
    }

    pub(super) fn reduce(
        &mut self,
        inputs: &[NodeId],
        initial: &[NodeId],
        dimensions: &[i64],
        combiner: Combiner,
    ) -> Nodes {
        let dims = self.dims(inputs[0]);
        let (reduced, mut order): (Dims, Dims) = (0..dims.len() as i64).partition(|d| dimensions.contains(d));
        let innermost = dims.iter().rposition(|&size| size > 1).is_some_and(|last| reduced.contains(&(last as i64)));
        let row_bytes = product(&dims[reduced.last().map_or(0, |&last| last as usize + 1)..]).saturating_mul(4);
        let blocking = match innermost {
            true => Blocking::Rows,
            false if row_bytes > 128 && self[inputs[0]].bytes() > super::Target::CACHE_BYTES => Blocking::Columns,
            false => Blocking::Products,
        };
        order.extend_from_slice(&reduced);
        let inputs: Nodes = inputs.iter().map(|&input| self.transpose(input, &order)).collect();
        self.reduce_last(&inputs, initial, reduced.len(), combiner, blocking)
    }

    /// `result` holds the number of windows along each dimension.
    pub(super) fn reduce_window(
        &mut self,
        inputs: &[NodeId],
        initial: &[NodeId],
        window: &[WindowDimension],
        combiner: Combiner,
        result: &[i64],
    ) -> Nodes {
        if let &[input] = inputs
            && let Some(scan) = self.scan(input, initial[0], window, combiner)
        {
            return [scan].into_iter().collect();
        }
        let places = window.iter().zip(result).enumerate().map(|(d, (window, &size))| (size, Some((d, window.stride))));
        let taps = window.iter().enumerate().map(|(d, window)| (window.size, Some((d, window.window_dilation))));
        let axes: Vec<_> = places.chain(taps).collect();
        let windows = inputs.iter().zip(initial).map(|(&input, &initial)| {
            let padded = self.pad_for_window(input, initial, window);
            self.view(padded, axes.iter().copied())
        });
        let windows: Nodes = windows.collect();
        self.reduce_last(&windows, initial, window.len(), combiner, Blocking::Rows)
    }

    /// Combines the last `rank` dimensions.
    pub(super) fn reduce_last(
        &mut self,
        inputs: &[NodeId],
        initial: &[NodeId],
        rank: usize,
        combiner: Combiner,
        blocking: Blocking,
    ) -> Nodes {
        let dims = self.dims(inputs[0]);
        let (kept, reduced) = dims.split_at(dims.len() - rank);
        if dims.contains(&0) {
            return initial.iter().map(|&initial| self.spread(initial, kept)).collect();
        }
        let order = match combiner {
            Combiner::Op(op) if is_commutative(op) => {
                let element = self[initial[0]].element;
                let wide = self.convert(inputs[0], accumulator_type(element));
                let initial = self.convert(initial[0], self[wide].element);
                let total = self.reduce_commutative(wide, initial, rank, op, blocking);
                return [self.convert(total, element)].into_iter().collect();
            }
            Combiner::Scope(scope)
                if self.only_selects(scope) && initial.iter().all(|&id| self[id].splat().is_some()) =>
            {
                inputs.iter().position(|&input| self.counts_along(input, reduced)).map_or(Order::Sequential, Order::By)
            }
            _ => Order::Sequential,
        };
        let shapes: Vec<_> = initial.iter().map(|&initial| (self[initial].element, kept.into())).collect();
        self.add_with_results(Kind::Reduce { rank, combiner, order }, &[inputs, initial].concat(), &shapes)
    }

    /// A long reduction goes block by block, which keeps a sum accurate and gives threads something to share.
    fn reduce_commutative(
        &mut self,
        input: NodeId,
        initial: NodeId,
        rank: usize,
        op: BinaryOp,
        blocking: Blocking,
    ) -> NodeId {
        let (element, dims) = (self[input].element, self.dims(input));
        if !self.is_repeatable(op, initial) {
            let identity = self.identity(op, element);
            let total = self.reduce_commutative(input, identity, rank, op, blocking);
            return self.binary(op, initial, total);
        }
        let (kept, reduced) = dims.split_at(dims.len() - rank);
        if product(reduced) <= 3 * blocking.length() {
            let kind = Kind::Reduce { rank, combiner: Combiner::Op(op), order: Order::Any };
            return self.add_with_results(kind, &[input, initial], &[(element, kept.into())])[0];
        }
        // The dimensions inside `split` fit in a block whole, and `split` itself is cut into blocks.
        let split = (kept.len()..dims.len()).find(|&d| product(&dims[d + 1..]) <= blocking.length()).unwrap_or(0);
        let (size, most) = (dims[split], (blocking.length() / product(&dims[split + 1..])).min(dims[split]));
        let block = (most / 2 + 1..=most).rev().find(|block| size % block == 0).unwrap_or(most);
        let blocks = self.restride(input, split, 0, &[(size / block, block), (block, 1)]);
        let (inner_rank, outer_rank) = (dims.len() - split, split + 1 - kept.len());
        let total = if let Blocking::Rows = blocking {
            let partial = self.reduce_commutative(blocks, initial, inner_rank, op, blocking);
            self.reduce_commutative(partial, initial, outer_rank, op, blocking)
        } else {
            let order: Dims =
                (kept.len()..=split).chain(0..kept.len()).chain(split + 1..=dims.len()).map(|d| d as i64).collect();
            let blocks = self.transpose(blocks, &order);
            let partial = self.reduce_commutative(blocks, initial, inner_rank, op, blocking);
            self.reduce(&[partial], &[initial], &(0..outer_rank as i64).collect::<Dims>(), Combiner::Op(op))[0]
        };
        if size % block == 0 {
            return total;
        }
        let rest = self.restride(input, split, size - size % block, &[(size % block, 1)]);
        let rest = self.reduce_commutative(rest, initial, rank, op, blocking);
        self.binary(op, total, rest)
    }

    /// Whether starting from a value twice is the same as starting from it once.
    pub(super) fn is_repeatable(&self, op: BinaryOp, initial: NodeId) -> bool {
        let twice = self.fold(&op.into(), &[initial, initial], self[initial].element);
        matches!(op, BinaryOp::Maximum | BinaryOp::Minimum | BinaryOp::And | BinaryOp::Or)
            || twice.is_some_and(|twice| Some(&twice[..]) == self[initial].splat() && self.is_finite(initial))
    }

    fn is_finite(&self, splat: NodeId) -> bool {
        self[splat].splat().is_some_and(|bytes| self[splat].element.read(bytes).to_f64().is_finite())
    }

    /// For the commutative ops that not every value is repeatable under.
    fn identity(&mut self, op: BinaryOp, element: ElementType) -> NodeId {
        match op {
            BinaryOp::Multiply => self.integer(element, 1),
            _ if element.is_float() => self.number(element, Number::Float(-0.0)),
            _ => self.zeros(element, &[]),
        }
    }

    /// Whether each result of a combiner is one of the two values that it was given, as in an argmax.
    fn only_selects(&self, scope: ScopeId) -> bool {
        let (results, arguments) = (&self[scope].results, &self[scope].arguments);
        results.iter().enumerate().all(|(number, &result)| {
            let (a, b) = (arguments[number], arguments[results.len() + number]);
            let choices = match self[result].kind {
                Kind::Map(Op::Select) => &self[result].operands[1..],
                Kind::Map(Op::Binary { op: BinaryOp::Maximum | BinaryOp::Minimum }) => &self[result].operands[..],
                _ => return false,
            };
            choices == [a, b] || choices == [b, a]
        })
    }

    /// Whether an input holds each element's place along the one dimension that is reduced.
    fn counts_along(&self, input: NodeId, reduced: &[i64]) -> bool {
        let (strided, element) = (self.strided(input), self[input].element);
        let fits = element.is_integer()
            && element.integer_range().is_some_and(|(_, most)| most >= self[strided.base].len().into());
        fits && self[strided.base].kind == Kind::Iota && reduced.len() == 1 && strided.strides.last() == Some(&1)
    }
}

/// The type in which elements are summed.
pub(super) fn accumulator_type(element: ElementType) -> ElementType {
    if matches!(element, ElementType::F16 | ElementType::BF16) { ElementType::F32 } else { element }
}

pub(super) fn is_commutative(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(op, Add | Multiply | Maximum | Minimum | And | Or | Xor)
}
