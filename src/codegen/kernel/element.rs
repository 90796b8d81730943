//! Writes one element of a node as an expression, through everything that is fused into it.

use super::formula::part_count;
use super::nest::{Accumulator, Loops};
use super::{Affine, Fold, Formula, Source};
use crate::codegen::fusion::{Fusion, UNROLLED_LENGTH, reduced_length};
use crate::codegen::graph::{Combiner, Graph, Kind, NodeId, Order, ScopeId};
use crate::diagnostic::Diagnostic;
use crate::ir::op::{BinaryOp, GatherDims, PaddingDimension};
use crate::ir::{ElementType, Op};
use crate::scalar::{self, Expr, Primitive, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The elements of the values that are in registers, in row-major order.
pub type Registers = FxHashMap<NodeId, Vec<Value>>;
pub(super) type Values = SmallVec<[Value; 2]>;
pub(super) type Evaluated<T = Value> = Result<T, Diagnostic>;

/// Which element of an array. It stays flat across reshapes, for most nodes do not care about dimensions.
pub(super) enum Index {
    Flat(Affine),
    Dims(Vec<Affine>),
}

impl Index {
    const SCALAR: Self = Self::Dims(Vec::new());

    pub(super) fn flat(&self, dims: &[i64]) -> Affine {
        match self {
            Self::Flat(position) => position.clone(),
            Self::Dims(index) => Affine::flatten(index, dims),
        }
    }
}

/// An element, and the condition outside which its index may be out of bounds and its value is not used.
pub(super) struct At {
    pub index: Index,
    pub guard: Option<Expr>,
}

impl From<Index> for At {
    fn from(index: Index) -> Self {
        Self { index, guard: None }
    }
}

impl At {
    fn moved(&self, index: Vec<Affine>) -> Self {
        Self { index: Index::Dims(index), guard: self.guard }
    }
}

/// Adds the expressions for one stored node to a formula.
pub struct Evaluator<'a> {
    pub(super) graph: &'a Graph,
    fusion: &'a Fusion,
    pub(super) formula: &'a mut Formula,
    registers: &'a Registers,
    /// The node being stored, which is therefore computed and not loaded.
    root: Option<NodeId>,
    pub(super) loops: Loops,
    pub(super) fold: Option<Fold>,
    known: FxHashMap<(NodeId, Affine, Option<Expr>), Values>,
    /// The arguments of the combiners being applied.
    arguments: FxHashMap<NodeId, Value>,
}

impl<'a> Evaluator<'a> {
    /// Values that are not in `registers` are loaded from memory.
    pub fn new(
        graph: &'a Graph,
        fusion: &'a Fusion,
        formula: &'a mut Formula,
        registers: &'a Registers,
        root: Option<NodeId>,
    ) -> Self {
        let (loops, known, arguments) = Default::default();
        Self { graph, fusion, formula, registers, root, loops, fold: None, known, arguments }
    }

    /// Every element of a node, in row-major order.
    pub fn elements(&mut self, id: NodeId) -> Evaluated<Vec<Value>> {
        (0..self.graph[id].len()).map(|position| self.element(id, &Index::Flat(position.into()).into())).collect()
    }

    pub(super) fn scalar(&mut self, id: NodeId) -> Evaluated {
        self.element(id, &Index::SCALAR.into())
    }

    pub(super) fn element(&mut self, id: NodeId, at: &At) -> Evaluated {
        let (node, producer) = (&self.graph[id], self.graph.producer(id));
        if let Kind::Constant(literal) = &node.kind
            && let Some(position) = at.index.flat(&node.dims).as_constant().or(literal.splat().map(|_| 0))
        {
            let bytes = literal.element(position.clamp(0, (node.len() - 1).max(0)) as usize);
            return Ok(Value::from_bytes(&mut self.formula.exprs, node.element, bytes));
        }
        if self.fusion.is_stored(id) && self.root != Some(self.fusion.root(self.graph, id)) {
            return Ok(self.stored(id, at));
        }
        let key = (producer, at.index.flat(&node.dims), at.guard);
        if !self.known.contains_key(&key) {
            let values = match self.graph[producer].kind {
                Kind::Reduce { combiner, order, .. } => self.reduce(producer, at, combiner, order)?,
                _ => smallvec::smallvec![self.compute(id, at)?],
            };
            self.known.insert(key.clone(), values);
        }
        Ok(self.known[&key][if let Kind::Result(number) = node.kind { number } else { 0 }])
    }

    fn stored(&mut self, id: NodeId, at: &At) -> Value {
        let (node, position) = (&self.graph[id], at.index.flat(&self.graph[id].dims));
        let Some((&first, others)) = self.registers.get(&id).and_then(|values| values.split_first()) else {
            let access = self.formula.access(Source::Node(id), node.element, node.len(), &position, at.guard);
            return self.formula.load(&access, node.element);
        };
        (1..).zip(others).fold(first, |chosen, (place, &value)| {
            let is_here = self.formula.is_below(&position.clone().offset(-place), 1);
            Value::select(&mut self.formula.exprs, is_here, value, chosen)
        })
    }

    fn dims_index(&mut self, id: NodeId, at: &At) -> Vec<Affine> {
        match &at.index {
            Index::Flat(position) => self.formula.unflatten(position, &self.graph[id].dims),
            Index::Dims(index) => index.clone(),
        }
    }

    fn apply(&mut self, op: &Op, operands: &[Value], element: ElementType, id: NodeId) -> Evaluated {
        scalar::apply(&mut self.formula.exprs, op, operands, element)
            .map_err(|error| error.at(self.graph[id].origin.position))
    }

    fn compute(&mut self, id: NodeId, at: &At) -> Evaluated {
        let node = &self.graph[id];
        let operands = &node.operands;
        match &node.kind {
            Kind::Argument(_) if self.arguments.contains_key(&id) => Ok(self.arguments[&id]),
            Kind::Constant(_) => Ok(self.stored(id, at)),
            Kind::Iota => {
                let place = self.formula.integer(&at.index.flat(&node.dims));
                let element =
                    if self.formula.exprs.ty(place) == Type::I32 { ElementType::S32 } else { ElementType::S64 };
                self.apply(&Op::Convert, &[Value::from_parts(element, &[place])], node.element, id)
            }
            Kind::Map(Op::Dot { .. }) => {
                let zero = Value::from_bytes(&mut self.formula.exprs, node.element, &[0; 4]);
                self.multiply_add(id, at, zero)
            }
            Kind::Map(op) => {
                if let Op::Binary { op: BinaryOp::Add } = op
                    && let Some(place) = (0..2).rfind(|&place| self.is_contractible(operands[place]))
                {
                    let addend = self.element(operands[1 - place], at)?;
                    return self.multiply_add(operands[place], at, addend);
                }
                let values: SmallVec<[Value; 3]> =
                    operands.iter().map(|&operand| self.element(operand, at)).collect::<Evaluated<_>>()?;
                self.apply(op, &values, node.element, id)
            }
            Kind::Copy => self.element(operands[0], at),
            Kind::Reshape => {
                self.element(operands[0], &At { index: Index::Flat(at.index.flat(&node.dims)), guard: at.guard })
            }
            Kind::View(view) => {
                let mut index: Vec<Affine> = view.start.iter().map(|&start| start.into()).collect();
                for (place, step) in self.dims_index(id, at).iter().zip(&view.steps) {
                    if let Some((dimension, step)) = *step {
                        index[dimension] = std::mem::take(&mut index[dimension]).plus(place, step);
                    }
                }
                self.element(operands[0], &at.moved(index))
            }
            Kind::DynamicSlice => {
                let starts = self.starts(operands[0], &node.dims, &operands[1..])?;
                let index =
                    self.dims_index(id, at).iter().zip(starts).map(|(place, start)| start.plus(place, 1)).collect();
                self.element(operands[0], &at.moved(index))
            }
            Kind::Gather(dims, sizes) => self.gather(id, at, dims, sizes),
            Kind::Pad(padding) => self.pad(id, at, padding),
            Kind::Concatenate(dimension) => {
                let mut index = self.dims_index(id, at);
                let mut chosen =
                    Value::from_bytes(&mut self.formula.exprs, node.element, &[0; 16][..node.element.bytes()]);
                for &piece in operands {
                    chosen = self.overlay(piece, at.moved(index.clone()), None, chosen)?;
                    index[*dimension].constant -= self.graph[piece].dims[*dimension];
                }
                Ok(chosen)
            }
            Kind::Update => {
                let starts = self.starts(id, &self.graph[operands[1]].dims, &operands[2..])?;
                let index = self
                    .dims_index(id, at)
                    .into_iter()
                    .zip(&starts)
                    .map(|(place, start)| place.plus(start, -1))
                    .collect();
                let old = self.element(operands[0], at)?;
                self.overlay(operands[1], at.moved(index), None, old)
            }
            _ => Err(node.error(format!("`{}` cannot be computed here", node.origin.op))),
        }
    }

    /// Whether a node is a product whose rounding nothing else sees, so that it can fuse with a sum.
    fn is_contractible(&self, id: NodeId) -> bool {
        let node = &self.graph[id];
        let is_product = match node.kind {
            Kind::Map(Op::Binary { op: BinaryOp::Multiply }) => {
                matches!(node.element, ElementType::F32 | ElementType::F64)
            }
            ref kind => matches!(kind, Kind::Map(Op::Dot { .. })),
        };
        is_product && self.fusion.is_single_use(id)
    }

    fn multiply_add(&mut self, product: NodeId, at: &At, addend: Value) -> Evaluated {
        let factors = &self.graph[product].operands;
        let operands = [self.element(factors[0], at)?, self.element(factors[1], at)?, addend];
        if let Kind::Map(Op::Dot { .. }) = self.graph[product].kind {
            let [unsigned, signed, sum] = operands.map(|operand| operand.parts()[0]);
            let sum = self.formula.exprs.apply(Primitive::ByteDot, Type::I32, &[sum, unsigned, signed]);
            return Ok(Value::from_parts(addend.element, &[sum]));
        }
        self.apply(&Op::Fma, &operands, addend.element, product)
    }

    /// Where a window of `sizes` starts in an array, moved so that it fits.
    pub(super) fn starts(&mut self, array: NodeId, sizes: &[i64], starts: &[NodeId]) -> Evaluated<Vec<Affine>> {
        let starts = starts.iter().zip(&self.graph[array].dims).zip(sizes).map(|((&start, size), taken)| {
            let start = self.scalar(start)?;
            Ok(self.formula.clamp(start, size - taken).0)
        });
        starts.collect()
    }

    /// The element of `id` where the index lies inside it and `condition` holds, and `otherwise` elsewhere.
    fn overlay(&mut self, id: NodeId, at: At, condition: Option<Expr>, otherwise: Value) -> Evaluated {
        let mut inside = condition.unwrap_or_else(|| self.formula.exprs.bool(true));
        for (place, &size) in self.dims_index(id, &at).iter().zip(&self.graph[id].dims) {
            let fits = self.formula.is_below(place, size);
            inside = self.formula.exprs.and(inside, fits);
        }
        match self.formula.exprs.as_constant(inside) {
            Some(0) => Ok(otherwise),
            Some(_) => self.element(id, &at),
            None => {
                let guard = Some(at.guard.map_or(inside, |outer| self.formula.exprs.and(outer, inside)));
                let value = self.element(id, &At { guard, ..at })?;
                Ok(Value::select(&mut self.formula.exprs, inside, value, otherwise))
            }
        }
    }

    fn pad(&mut self, id: NodeId, at: &At, padding: &[PaddingDimension]) -> Evaluated {
        let (mut index, mut on_grid) = (self.dims_index(id, at), self.formula.exprs.bool(true));
        for (place, edges) in index.iter_mut().zip(padding) {
            let (quotient, remainder) = self.formula.divide(&place.clone().offset(-edges.low), edges.interior + 1);
            let is_exact = self.formula.is_below(&remainder, 1);
            (*place, on_grid) = (quotient, self.formula.exprs.and(on_grid, is_exact));
        }
        let value = self.scalar(self.graph[id].operands[1])?;
        self.overlay(self.graph[id].operands[0], at.moved(index), Some(on_grid), value)
    }

    fn gather(&mut self, id: NodeId, at: &At, dims: &GatherDims, sizes: &[i64]) -> Evaluated {
        let (operand, indices) = (self.graph[id].operands[0], self.graph[id].operands[1]);
        let lookup = Lookup {
            window: &dims.offset_dims,
            collapsed: &dims.collapsed_slice_dims,
            indexed: &dims.start_index_map,
            batching: (&dims.operand_batching_dims, &dims.start_indices_batching_dims),
            vector: dims.index_vector_dim as usize,
        };
        let index = self.dims_index(id, at);
        let (index, _) = self.look_up(&lookup, operand, sizes, indices, &index, at.guard)?;
        self.element(operand, &at.moved(index))
    }

    /// The index in `array` that an index in a gather's result or a scatter's updates stands for. The window is moved
    /// so that it fits, and the condition says whether it fitted anyway.
    pub(super) fn look_up(
        &mut self,
        lookup: &Lookup,
        array: NodeId,
        sizes: &[i64],
        indices: NodeId,
        index: &[Affine],
        guard: Option<Expr>,
    ) -> Evaluated<(Vec<Affine>, Expr)> {
        let mut batch: Vec<Affine> =
            (0..).zip(index).filter(|(d, _)| !lookup.window.contains(d)).map(|(_, i)| i.clone()).collect();
        batch.insert(lookup.vector, Affine::default());
        let mut result = vec![Affine::default(); sizes.len()];
        for (dimension, &from) in lookup.spanned(sizes.len()).zip(lookup.window) {
            result[dimension] = index[from as usize].clone();
        }
        for (&dimension, &from) in std::iter::zip(lookup.batching.0, lookup.batching.1) {
            result[dimension as usize] = batch[from as usize].clone();
        }
        let mut fits = self.formula.exprs.bool(true);
        for (component, dimension) in (0i64..).zip(lookup.indexed.iter().map(|&dimension| dimension as usize)) {
            batch[lookup.vector] = component.into();
            let start = self.element(indices, &At { index: Index::Dims(batch.clone()), guard })?;
            let (start, is_inside) =
                self.formula.clamp(start, self.graph[array].dims[dimension] - sizes[dimension].max(1));
            result[dimension] = start.plus(&result[dimension], 1);
            fits = self.formula.exprs.and(fits, is_inside);
        }
        Ok((result, fits))
    }

    /// Applies a scalar function of `id` to values.
    pub(super) fn combine(&mut self, id: NodeId, combiner: Combiner, arguments: &[Value]) -> Evaluated<Values> {
        match combiner {
            Combiner::Op(op) => Ok(smallvec::smallvec![self.apply(&op.into(), arguments, arguments[0].element, id)?]),
            Combiner::Scope(scope) => self.call(scope, arguments),
        }
    }

    fn call(&mut self, scope: ScopeId, arguments: &[Value]) -> Evaluated<Values> {
        let (scope, outer) = (&self.graph[scope], std::mem::take(&mut self.known));
        self.arguments.extend(scope.arguments.iter().copied().zip(arguments.iter().copied()));
        let results = scope.results.iter().map(|&result| self.scalar(result)).collect();
        self.known = outer;
        results
    }

    /// Combines the inputs of a reduction at one index into the values so far.
    fn accumulate(&mut self, id: NodeId, at: &At, combiner: Combiner, mut values: Values) -> Evaluated<Values> {
        let inputs = &self.graph[id].operands[..values.len()];
        if combiner == Combiner::Op(BinaryOp::Add) && self.is_contractible(inputs[0]) {
            return Ok(smallvec::smallvec![self.multiply_add(inputs[0], at, values[0])?]);
        }
        for &input in inputs {
            values.push(self.element(input, at)?);
        }
        self.combine(id, combiner, &values)
    }

    fn reduce(&mut self, id: NodeId, at: &At, combiner: Combiner, order: Order) -> Evaluated<Values> {
        let node = &self.graph[id];
        let (kept, length) = (self.dims_index(id, at), reduced_length(self.graph, node));
        let reduced = &self.graph[node.operands[0]].dims[kept.len()..];
        let initial: Values = node.operands[node.results.len()..]
            .iter()
            .map(|&initial| self.scalar(initial))
            .collect::<Evaluated<_>>()?;
        if length <= UNROLLED_LENGTH {
            return (0..length).try_fold(initial, |values, position| {
                let index = [&kept[..], &self.formula.unflatten(&position.into(), reduced)].concat();
                self.accumulate(id, &at.moved(index), combiner, values)
            });
        }
        let (loops, inner) = self.loops.open(self.formula, reduced);
        let at = at.moved([kept, inner].concat());
        self.fold(id, loops, &initial, combiner, order, |evaluator, current| {
            evaluator.accumulate(id, &at, combiner, current)
        })
    }

    /// Gives the kernel its reduction loops, around `step`, and returns the values that they produce.
    pub(super) fn fold(
        &mut self,
        id: NodeId,
        loops: Vec<super::Loop>,
        initial: &[Value],
        combiner: Combiner,
        order: Order,
        step: impl FnOnce(&mut Self, Values) -> Evaluated<Values>,
    ) -> Evaluated<Values> {
        let [current, other, result] =
            [(); 3].map(|()| initial.iter().map(|like| self.variable(like.element)).collect::<Values>());
        let next = step(self, current.clone())?;
        let mut merged = self.combine(id, combiner, &[&current[..], &other].concat())?;
        if let Order::By(number) = order {
            let swapped = self.combine(id, combiner, &[&other[..], &current].concat())?;
            let (a, b, exprs) = (current[number].parts()[0], other[number].parts()[0], &mut self.formula.exprs);
            let in_order = if current[number].element.is_signed() { exprs.le(a, b) } else { exprs.unsigned_le(a, b) };
            merged = merged
                .iter()
                .zip(swapped)
                .map(|(&merged, swapped)| Value::select(exprs, in_order, merged, swapped))
                .collect();
        }
        let parts = |values: &[Value]| values.iter().flat_map(Value::parts).collect::<Vec<Expr>>();
        let [initial, current, next, other, merged, results] =
            [initial, &current, &next, &other, &merged, &result].map(parts);
        let accumulators = (0..initial.len())
            .map(|n| Accumulator {
                initial: initial[n],
                current: current[n],
                next: next[n],
                other: other[n],
                merged: merged[n],
                result: results[n],
            })
            .collect();
        self.fold = Some(Fold { loops, accumulators, is_reorderable: order != Order::Sequential, running: None });
        Ok(result)
    }

    fn variable(&mut self, element: ElementType) -> Value {
        let parts: SmallVec<[Expr; 2]> =
            (0..part_count(element)).map(|_| self.formula.variable(scalar::working_type(element))).collect();
        Value::from_parts(element, &parts)
    }
}

/// What the dimension numbers of a gather and of a scatter have in common.
pub(super) struct Lookup<'a> {
    /// The dimensions of the result or the updates that run along a window.
    pub window: &'a [i64],
    pub collapsed: &'a [i64],
    /// The dimension of the array that each component of an index vector addresses.
    pub indexed: &'a [i64],
    /// Dimensions of the array, and those of the indices that go with them.
    pub batching: (&'a [i64], &'a [i64]),
    /// The dimension of the indices that holds the components.
    pub vector: usize,
}

impl Lookup<'_> {
    /// The dimensions of the array that go with those of [`Self::window`].
    pub fn spanned(&self, rank: usize) -> impl Iterator<Item = usize> {
        (0..rank as i64).filter(|d| !self.collapsed.contains(d) && !self.batching.0.contains(d)).map(|d| d as usize)
    }
}
