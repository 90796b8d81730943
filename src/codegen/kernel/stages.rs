//! The ways in which a node's elements get into memory: as a loop nest, or as a few scalar stores.

use super::element::{At, Evaluated, Lookup};
use super::nest::{Loops, set};
use super::{Affine, Evaluator, Formula, Index, Loop, Nest, Registers, Source, Store, Term};
use crate::codegen::fusion::Fusion;
use crate::codegen::graph::{Combiner, Graph, Kind, NodeId, Order, ScopeId};
use crate::ir::Dims;
use crate::ir::op::ScatterDims;
use crate::scalar::{Expr, Type};

/// Where in a larger array some elements go.
#[derive(Clone, Copy)]
pub enum Region {
    Whole,
    /// At an offset along the dimension of this concatenation.
    Piece(NodeId, i64),
    /// Where this update says.
    Update(NodeId),
}

/// One pass over memory.
pub struct Stage {
    /// The stored node that this computes, if it does not just copy one.
    pub root: Option<NodeId>,
    /// Nodes of equal size, or the results of a scan or a scatter, and where each goes.
    pub outputs: Vec<(NodeId, Source)>,
    pub region: Region,
}

impl Stage {
    /// The stage as a loop nest, with the arrays that it numbers.
    pub fn nest(&self, graph: &Graph, fusion: &Fusion) -> Evaluated<(Nest, Vec<Source>)> {
        let (mut loops, registers) = (Loops::default(), Registers::default());
        loop {
            let mut formula = Formula::default();
            let mut evaluator = Evaluator::new(graph, fusion, &mut formula, &registers, self.root);
            evaluator.loops = loops;
            let nest = match self.root.map(|root| (root, &graph[root].kind)) {
                Some((root, Kind::Scatter(dims, combiner))) => self.scatter(&mut evaluator, root, dims, *combiner)?,
                Some((root, &Kind::Scan { dimension, reverse, combiner })) => {
                    self.scan(&mut evaluator, root, dimension, reverse, combiner)?
                }
                _ => {
                    let (loops, index) = evaluator.loops.open(evaluator.formula, &graph[self.outputs[0].0].dims);
                    Nest { stores: self.stores(&mut evaluator, index)?, loops, ..Nest::default() }
                }
            };
            let (used, fold) = (std::mem::take(&mut evaluator.loops), evaluator.fold.take());
            if let Some((counter, inner)) = formula.wanted_split {
                loops = used.split(counter, inner);
                continue;
            }
            let mut nest = Nest { code: formula.code(), extents: formula.extents, fold, ..nest };
            nest.blank_unused();
            nest.coalesce();
            return Ok((nest, formula.sources));
        }
    }

    /// The stage as one store per element.
    pub fn unrolled(&self, evaluator: &mut Evaluator) -> Evaluated<Vec<Store>> {
        let (node, mut stores) = (&evaluator.graph[self.outputs[0].0], Vec::new());
        for position in 0..node.len() {
            let index = evaluator.formula.unflatten(&position.into(), &node.dims);
            stores.extend(self.stores(evaluator, index)?);
        }
        Ok(stores)
    }

    fn stores(&self, evaluator: &mut Evaluator, index: Vec<Affine>) -> Evaluated<Vec<Store>> {
        let (graph, first) = (evaluator.graph, self.outputs[0].0);
        let mut place = index.clone();
        let whole = match self.region {
            Region::Whole => first,
            Region::Piece(whole, offset) => {
                if let Kind::Concatenate(dimension) = graph[whole].kind {
                    place[dimension].constant += offset;
                }
                whole
            }
            Region::Update(whole) => {
                let starts = evaluator.starts(whole, &graph[first].dims, &graph[whole].operands[2..])?;
                place = starts.into_iter().zip(&index).map(|(start, place)| start.plus(place, 1)).collect();
                whole
            }
        };
        let position = Affine::flatten(&place, &graph[whole].dims);
        let stores = self.outputs.iter().map(|&(node, destination)| {
            let is_reshaped = graph[node].dims != graph[first].dims;
            let at = At::from(if is_reshaped { Index::Flat(position.clone()) } else { Index::Dims(index.clone()) });
            let value = evaluator.element(node, &at)?;
            let access = evaluator.formula.access(destination, value.element, graph[whole].len(), &position, None);
            Ok(evaluator.formula.store(access, value))
        });
        stores.collect()
    }

    fn scan(
        &self,
        evaluator: &mut Evaluator,
        id: NodeId,
        dimension: usize,
        reverse: bool,
        combiner: Combiner,
    ) -> Evaluated<Nest> {
        let node = &evaluator.graph[id];
        let mut across = node.dims.clone();
        let length = across.remove(dimension);
        let (loops, mut index) = evaluator.loops.open(evaluator.formula, &across);
        let (fold_loops, along) = evaluator.loops.open(evaluator.formula, &[length]);
        index.insert(dimension, if reverse { Affine::from(length - 1).plus(&along[0], -1) } else { along[0].clone() });
        let position = Affine::flatten(&index, &node.dims);
        let (element, initial) =
            (evaluator.element(node.operands[0], &Index::Dims(index).into())?, evaluator.scalar(node.operands[1])?);
        let order = if matches!(combiner, Combiner::Op(_)) { Order::Any } else { Order::Sequential };
        let result = evaluator.fold(id, fold_loops, &[initial], combiner, order, |evaluator, current| {
            evaluator.combine(id, combiner, &if reverse { [element, current[0]] } else { [current[0], element] })
        })?;
        if let Some(fold) = &mut evaluator.fold {
            fold.running = Some(element.parts().to_vec());
        }
        let access = evaluator.formula.access(self.outputs[0].1, node.element, node.len(), &position, None);
        Ok(Nest { loops, stores: vec![evaluator.formula.store(access, result[0])], ..Nest::default() })
    }

    /// Updates the outputs, which hold the scatter's inputs already.
    fn scatter(
        &self,
        evaluator: &mut Evaluator,
        id: NodeId,
        dims: &ScatterDims,
        combiner: Combiner,
    ) -> Evaluated<Nest> {
        let (graph, count) = (evaluator.graph, self.outputs.len());
        let (node, indices, updates) = (&graph[id], graph[id].operands[count], &graph[id].operands[count + 1..]);
        let lookup = Lookup {
            window: &dims.update_window_dims,
            collapsed: &dims.inserted_window_dims,
            indexed: &dims.scatter_dims_to_operand_dims,
            batching: (&dims.input_batching_dims, &dims.scatter_indices_batching_dims),
            vector: dims.index_vector_dim as usize,
        };
        // Windows go innermost, since one window never meets itself. Nor do those of different batches meet.
        let update_dims = &graph[updates[0]].dims;
        let across: Vec<usize> = (0..update_dims.len()).filter(|&d| !lookup.window.contains(&(d as i64))).collect();
        let batches: Vec<usize> =
            lookup.batching.1.iter().map(|&d| across[d as usize - usize::from(d as usize > lookup.vector)]).collect();
        let ordered: Vec<usize> = across.iter().copied().filter(|dimension| !batches.contains(dimension)).collect();
        let (mut index, mut nest) = (vec![Affine::default(); update_dims.len()], Nest::default());
        for dimension in batches.iter().chain(&ordered).copied().chain(lookup.window.iter().map(|&d| d as usize)) {
            let (loops, mut place) = evaluator.loops.open(evaluator.formula, &[update_dims[dimension]]);
            nest.ordered |= if ordered.contains(&dimension) { set(&loops) } else { 0 };
            index[dimension] = place.remove(0);
            nest.loops.extend::<Vec<Loop>>(loops);
        }
        let mut sizes: Dims = node.dims.iter().map(|_| 1).collect();
        for (dimension, &from) in lookup.spanned(sizes.len()).zip(lookup.window) {
            sizes[dimension] = update_dims[from as usize];
        }
        let (place, fits) = evaluator.look_up(&lookup, id, &sizes, indices, &index, None)?;
        let (position, at) = (Affine::flatten(&place, &node.dims), At::from(Index::Dims(index)));
        let (mut accesses, mut arguments) = (Vec::new(), Vec::new());
        for &(result, destination) in &self.outputs {
            let access = evaluator.formula.access(destination, graph[result].element, node.len(), &position, None);
            arguments.push(evaluator.formula.load(&access, graph[result].element));
            accesses.push(super::Access { guard: Some(fits), ..access });
        }
        for &update in updates {
            arguments.push(evaluator.element(update, &at)?);
        }
        let values = evaluator.combine(id, combiner, &arguments)?;
        nest.stores =
            accesses.into_iter().zip(values).map(|(access, value)| evaluator.formula.store(access, value)).collect();
        Ok(nest)
    }
}

/// A sort's comparator, as a function of two places in a row.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Comparison {
    /// Its sources are the sort's operands, in order.
    pub code: super::Code,
    pub places: [Expr; 2],
    pub is_less: Expr,
}

impl Comparison {
    pub fn new(graph: &Graph, fusion: &Fusion, sort: NodeId, comparator: ScopeId) -> Evaluated<Self> {
        let (node, mut formula, registers) = (&graph[sort], Formula::default(), Registers::default());
        let (length, places) = (node.dims[node.dims.len() - 1], [(); 2].map(|()| formula.variable(Type::I64)));
        let mut arguments = Vec::new();
        for (number, &operand) in (0..).zip(&node.operands) {
            for place in places {
                let access = formula.access(
                    Source::Buffer(number),
                    graph[operand].element,
                    length,
                    &Term::Value(place).into(),
                    None,
                );
                arguments.push(formula.load(&access, graph[operand].element));
            }
        }
        let mut evaluator = Evaluator::new(graph, fusion, &mut formula, &registers, None);
        let is_less = evaluator.combine(sort, Combiner::Scope(comparator), &arguments)?[0].parts()[0];
        if formula.sources.len() > node.operands.len() {
            return Err(node.error("a comparator that uses an array from outside it cannot run"));
        }
        Ok(Self { code: formula.code(), places, is_less })
    }
}
