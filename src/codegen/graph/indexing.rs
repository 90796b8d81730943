//! Nodes that read or write at indices known only at run time.

use super::{Combiner, Graph, Kind, NodeId, Nodes};
use crate::ir::op::{BinaryOp, Direction, GatherDims, ScatterDims};
use crate::ir::{Dims, ElementType, Number};

impl Graph {
    pub(super) fn dynamic_slice(&mut self, operand: NodeId, starts: &[NodeId], sizes: &[i64]) -> NodeId {
        let fixed = starts.iter().zip(&self[operand].dims).zip(sizes).map(|((&start, &size), &taken)| {
            let start = if size == taken { 0 } else { self.known_integer(start)? };
            Some(start.clamp(0, (size - taken).into()) as i64)
        });
        match fixed.collect() {
            Some(start) => {
                let axes = sizes.iter().enumerate().map(|(dimension, &size)| (size, Some((dimension, 1))));
                self.view_from(operand, start, axes)
            }
            None => self.add(Kind::DynamicSlice, &[&[operand], starts].concat(), self[operand].element, sizes.into()),
        }
    }

    pub(super) fn update(&mut self, operand: NodeId, update: NodeId, starts: &[NodeId]) -> NodeId {
        if self[update].len() == 0 {
            operand
        } else if self[update].dims == self[operand].dims {
            update
        } else {
            self.add(Kind::Update, &[&[operand, update], starts].concat(), self[operand].element, self.dims(operand))
        }
    }

    pub(super) fn gather(
        &mut self,
        operand: NodeId,
        indices: NodeId,
        dims: &GatherDims,
        sizes: &[i64],
        result: Dims,
    ) -> NodeId {
        if self[operand].len() == 0 {
            return self.zeros(self[operand].element, &result);
        }
        let indices = self.with_index_vectors(indices, dims.index_vector_dim);
        self.add(Kind::Gather(Box::new(dims.clone()), sizes.into()), &[operand, indices], self[operand].element, result)
    }

    /// The operands are the inputs, the indices and the updates.
    pub(super) fn scatter(&mut self, operands: &[NodeId], dims: &ScatterDims, combiner: Combiner) -> Nodes {
        let count = operands.len() / 2;
        let (inputs, updates) = (&operands[..count], &operands[count + 1..]);
        if self[inputs[0]].len() == 0 || self[updates[0]].len() == 0 {
            return inputs.into();
        }
        let indices = self.with_index_vectors(operands[count], dims.index_vector_dim);
        let is_single =
            self[indices].len() == dims.scatter_dims_to_operand_dims.len() as i64 && self[indices].len() > 0;
        if is_single
            && self.target.optimize
            && let Some(results) = self.scatter_once(inputs, indices, updates, dims, combiner)
        {
            return results;
        }
        let kind = Kind::Scatter(Box::new(dims.clone()), combiner);
        self.add_with_results(kind, &[inputs, &[indices], updates].concat(), &self.shapes(inputs))
    }

    /// A scatter of one window is an update of a slice, which can be threaded or kept in registers.
    fn scatter_once(
        &mut self,
        inputs: &[NodeId],
        indices: NodeId,
        updates: &[NodeId],
        dims: &ScatterDims,
        combiner: Combiner,
    ) -> Option<Nodes> {
        let (sizes, index_type) = (self.dims(inputs[0]), ElementType::S64);
        let mut window_sizes =
            dims.update_window_dims.iter().map(|&dimension| self[updates[0]].dims[dimension as usize]);
        let is_absent =
            |dimension| dims.inserted_window_dims.contains(&dimension) || dims.input_batching_dims.contains(&dimension);
        let window: Option<Dims> =
            (0..sizes.len() as i64).map(|d| if is_absent(d) { Some(1) } else { window_sizes.next() }).collect();
        let (window, zero) = (window?, self.integer(index_type, 0));
        let indices = self.reshape(indices, &[self[indices].len()]);
        let mut starts = vec![zero; sizes.len()];
        let mut fits = self.number(ElementType::Pred, Number::Pred(true));
        for (place, dimension) in dims.scatter_dims_to_operand_dims.iter().map(|&d| d as usize).enumerate() {
            let start = self.pick(indices, 0, place as i64);
            starts[dimension] = self.convert(start, index_type);
            let last = self.integer(index_type, sizes[dimension] - window[dimension]);
            for (direction, limit) in [(Direction::Ge, zero), (Direction::Le, last)] {
                let holds = self.compare(direction, starts[dimension], limit);
                fits = self.binary(BinaryOp::And, fits, holds);
            }
        }
        let mut arguments: Nodes = inputs.iter().map(|&input| self.dynamic_slice(input, &starts, &window)).collect();
        arguments.extend(updates.iter().map(|&update| self.reshape(update, &window)));
        let combined = self.combine_arrays(combiner, &arguments)?;
        let results = inputs.iter().zip(combined).zip(arguments).map(|((&input, new), old)| {
            let new = self.convert(new, self[input].element);
            let chosen = self.select(fits, new, old);
            self.update(input, chosen, &starts)
        });
        Some(results.collect())
    }

    /// Gives indices the dimension of size 1 that they may leave implicit.
    fn with_index_vectors(&mut self, indices: NodeId, dimension: i64) -> NodeId {
        let mut dims = self.dims(indices);
        if dimension as usize == dims.len() {
            dims.push(1);
        }
        self.reshape(indices, &dims)
    }

    pub(super) fn known_integer(&self, id: NodeId) -> Option<i128> {
        self[id].element.read(self[id].splat()?).as_integer()
    }
}
