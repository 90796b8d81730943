//! A loop nest: its loops, its one reduction and its stores.

use super::{Access, Affine, Code, Formula, Input, Loop, Store, Term};
use crate::scalar::{Expr, Node, Type};

/// One running value of a reduction. `current`, `other` and `result` are variables.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Accumulator {
    pub initial: Expr,
    pub current: Expr,
    /// The value after one more element.
    pub next: Expr,
    /// A second partial result, and its combination with `current`.
    pub other: Expr,
    pub merged: Expr,
    /// What the stores see.
    pub result: Expr,
}

/// The innermost loops of a nest, which reduce.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fold {
    pub loops: Vec<Loop>,
    pub accumulators: Vec<Accumulator>,
    /// Whether lanes may each reduce a share.
    pub is_reorderable: bool,
    /// For a scan, which stores after every step: the element that each accumulator takes in.
    pub running: Option<Vec<Expr>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Nest {
    pub code: Code,
    pub extents: Vec<i64>,
    /// The loops around the stores, outermost first.
    pub loops: Vec<Loop>,
    /// The set of those whose iterations may store to the same place, and so run in order.
    pub ordered: u64,
    pub fold: Option<Fold>,
    pub stores: Vec<Store>,
}

impl Nest {
    /// Stands, in a set of loops, for the reduction having run.
    pub const AFTER_FOLD: u64 = 1 << 63;

    pub fn extent(&self, counter: Loop) -> i64 {
        self.extents[counter.0 as usize]
    }

    pub fn fold_loops(&self) -> &[Loop] {
        self.fold.as_ref().map_or(&[], |fold| &fold.loops)
    }

    pub fn accumulators(&self) -> &[Accumulator] {
        self.fold.as_ref().map_or(&[], |fold| &fold.accumulators)
    }

    pub fn is_scan(&self) -> bool {
        self.fold.as_ref().is_some_and(|fold| fold.running.is_some())
    }

    /// The expressions that the loops evaluate, operands first.
    pub fn body(&self) -> Vec<Expr> {
        let folded = self.accumulators().iter().flat_map(|accumulator| [accumulator.initial, accumulator.next]);
        self.code.closure(self.stores.iter().flat_map(Store::operands).chain(folded), |_| false)
    }

    pub fn load(&self, expr: Expr) -> Option<&Access> {
        if let Some(Input::Load(access)) = self.code.input(expr) { Some(access) } else { None }
    }

    /// Whether the nest reads what it writes, so that no iteration may run twice.
    pub fn updates(&self) -> bool {
        self.code.inputs.iter().any(|input| matches!(input, Input::Load(access) if self.writes(access.source)))
    }

    pub fn writes(&self, source: u32) -> bool {
        self.stores.iter().any(|store| store.access.source == source)
    }

    /// For each expression of the body, the set of loops in which it varies.
    pub fn dependencies(&self, body: &[Expr]) -> Vec<u64> {
        let mut sets = vec![0; self.code.nodes.len()];
        let (outer, inner) = (set(&self.loops), set(self.fold_loops()));
        for accumulator in self.accumulators() {
            sets[accumulator.current.index()] = outer | inner;
            sets[accumulator.result.index()] = outer | Self::AFTER_FOLD | if self.is_scan() { inner } else { 0 };
        }
        for &expr in body {
            let own = match self.code.input(expr) {
                Some(Input::Load(access)) if self.writes(access.source) => outer,
                Some(Input::Load(Access { index, .. }) | Input::Index(index)) => counters(index),
                _ => sets[expr.index()],
            };
            sets[expr.index()] = self.code.operands(expr).iter().fold(own, |set, operand| set | sets[operand.index()]);
        }
        sets
    }

    /// Blanks the expressions that nothing uses, so that they neither constrain the loops nor tell equal kernels apart.
    pub(super) fn blank_unused(&mut self) {
        let accumulators =
            self.accumulators().iter().flat_map(|a| [a.initial, a.current, a.next, a.other, a.merged, a.result]);
        let running = self.fold.iter().flat_map(|fold| fold.running.iter().flatten().copied());
        let used = self
            .code
            .closure(self.stores.iter().flat_map(Store::operands).chain(accumulators).chain(running), |_| false);
        let blank = Code {
            nodes: vec![(Node::Constant(0), Type::Bool); self.code.nodes.len()],
            inputs: vec![Input::Variable; self.code.inputs.len()],
        };
        let old = std::mem::replace(&mut self.code, blank);
        for expr in used {
            self.code.nodes[expr.index()] = old.nodes[expr.index()].clone();
            if let Node::Input(id) = old.nodes[expr.index()].0 {
                self.code.inputs[id as usize] = old.inputs[id as usize].clone();
            }
        }
    }

    /// Takes a constant out of the indices into each source, so that kernels on different parts of an array are equal.
    /// Returns how many bytes further on each source's address must then be.
    pub fn take_offsets(&mut self, sources: usize) -> Vec<i64> {
        let loads = self.code.nodes.iter().filter_map(|(node, ty)| match node {
            Node::Input(id) if let Input::Load(access) = &self.code.inputs[*id as usize] => Some((access, *ty)),
            _ => None,
        });
        let mut offsets: Vec<Option<(i64, i64)>> = vec![None; sources];
        for (access, ty) in loads.chain(self.stores.iter().map(|store| (&store.access, self.code.ty(store.parts[0])))) {
            let (elements, _) =
                offsets[access.source as usize].get_or_insert((access.index.constant, i64::from(ty.bits() / 8)));
            // A load that its guard turns away reads the start of the array instead.
            *elements = if access.guard.is_some() { 0 } else { *elements };
        }
        let loads = self
            .code
            .inputs
            .iter_mut()
            .filter_map(|input| if let Input::Load(access) = input { Some(access) } else { None });
        for access in loads.chain(self.stores.iter_mut().map(|store| &mut store.access)) {
            access.index.constant -= offsets[access.source as usize].unwrap_or_default().0;
        }
        offsets.into_iter().map(|offset| offset.map_or(0, |(elements, bytes)| elements * bytes)).collect()
    }

    /// Joins each short loop to the one around it where every index runs on from one to the other.
    pub(super) fn coalesce(&mut self) {
        let (loops, fold_loops) = (self.loops.clone(), self.fold_loops().to_vec());
        self.loops = self.coalesced(loops);
        let fold_loops = self.coalesced(fold_loops);
        if let Some(fold) = &mut self.fold {
            fold.loops = fold_loops;
        }
    }

    fn coalesced(&mut self, mut loops: Vec<Loop>) -> Vec<Loop> {
        // A loop this long loses little at its end, and rows that stay apart can share the cache with other kernels.
        const LONG: i64 = 256;
        for place in (1..loops.len()).rev() {
            let (outer, inner) = (loops[place - 1], loops[place]);
            let (extent, is_ordered) = (self.extent(inner), |counter: Loop| self.ordered & counter.bit() != 0);
            if (extent < LONG || place + 1 < loops.len())
                && is_ordered(outer) == is_ordered(inner)
                && self.indices().all(|index| index.stride(outer) == index.stride(inner).wrapping_mul(extent))
            {
                self.indices().for_each(|index| index.terms.retain(|(term, _)| *term != Term::Counter(outer)));
                self.extents[inner.0 as usize] *= self.extent(outer);
                loops.remove(place - 1);
            }
        }
        loops
    }

    fn indices(&mut self) -> impl Iterator<Item = &mut Affine> {
        let inputs = self.code.inputs.iter_mut().filter_map(|input| match input {
            Input::Index(index) | Input::Load(Access { index, .. }) => Some(index),
            Input::Variable => None,
        });
        inputs.chain(self.stores.iter_mut().map(|store| &mut store.access.index))
    }
}

pub fn set(loops: &[Loop]) -> u64 {
    loops.iter().fold(0, |set, counter| set | counter.bit())
}

/// The set of loops whose counters an index has.
fn counters(index: &Affine) -> u64 {
    index
        .terms
        .iter()
        .fold(0, |set, &(term, _)| if let Term::Counter(counter) = term { set | counter.bit() } else { set })
}

/// Makes the loops of a nest. A dimension gets several where an earlier attempt found that a reshape splits it.
#[derive(Clone, Default)]
pub(super) struct Loops {
    /// The extents of the loops of each dimension opened so far, or by an earlier attempt.
    factors: Vec<Vec<i64>>,
    opened: usize,
}

impl Loops {
    /// Loops over an array of these dimensions, outermost first, and the index that they give.
    pub fn open(&mut self, formula: &mut Formula, dims: &[i64]) -> (Vec<Loop>, Vec<Affine>) {
        let mut loops = Vec::new();
        let index = dims.iter().map(|&size| {
            if self.opened == self.factors.len() {
                self.factors.push(Vec::from_iter((size > 1).then_some(size)));
            }
            self.opened += 1;
            self.factors[self.opened - 1].iter().fold(Affine::default(), |outer, &extent| {
                let counter = formula.add_loop(extent);
                loops.push(counter);
                Affine::from(Term::Counter(counter)).plus(&outer, extent)
            })
        });
        let index = index.collect();
        (loops, index)
    }

    /// The loops for another attempt, in which `counter` is two loops, the inner of `inner` trips.
    pub fn split(mut self, counter: Loop, inner: i64) -> Self {
        let places = self
            .factors
            .iter()
            .enumerate()
            .flat_map(|(dimension, factors)| (0..factors.len()).map(move |n| (dimension, n)));
        if let Some((dimension, place)) = { places }.nth(counter.0.into()) {
            self.factors[dimension][place] /= inner;
            self.factors[dimension].insert(place + 1, inner);
        }
        Self { opened: 0, ..self }
    }
}
