//! Exports the custom call `ApproxTopK`, which XLA knows only in MLIR, as the partial reduction and sort that it means.

use super::builder::{Builder, Ids};
use crate::bridge::Outcome;
use crate::diagnostic::Diagnostic;
use crate::hlo::{ComputationId, InstructionId};
use crate::ir::op::{CustomCall, Dimension, SliceDimension};
use crate::ir::{ArrayShape, Dims, ElementType, Op, Shape};
use crate::mlir::{self, prelude::*};
use melior::ir::{Attribute, OperationRef};

struct Search {
    k: i64,
    dimension: usize,
    recall: f64,
    /// Whether to return just `k` of the candidates.
    aggregates: bool,
    /// The length of the whole input, where each device has a part.
    whole_length: i64,
    is_exact: bool,
    comparator: ComputationId,
}

impl<'c: 'a, 'a> Builder<'_, 'c, 'a> {
    pub fn approximate_top_k(&mut self, operation: OperationRef<'c, 'a>, operands: &[InstructionId]) -> Outcome {
        let (inputs, initial) = operands.split_at(operands.len() / 2);
        let shapes: Option<Vec<_>> = inputs.iter().map(|&input| self.shape(input).as_array().cloned()).collect();
        let found = shapes.and_then(|shapes| Some((self.search(operation, &shapes)?, shapes)));
        let (search, shapes) = found.filter(|_| inputs.len() == initial.len() && inputs.len() == operation.result_count()).ok_or_else(|| {
            Diagnostic::new("ApproxTopK needs arrays of one shape, their initial values, a comparator and a valid backend_config")
        })?;
        let (candidates, halvings) = search.plan(&shapes[0]);
        let mut values = Ids::from_slice(inputs);
        if halvings > 0 && !search.is_exact {
            let shape = Shape::Tuple(shapes.iter().map(|shape| resized(shape, search.dimension, candidates)).collect());
            let reduced = self.partial_reduce(&search, halvings, shape, operands);
            values = (0..inputs.len()).map(|index| self.element(reduced, index)).collect();
        }
        if search.aggregates || search.is_exact {
            let count = if search.aggregates { search.k } else { candidates };
            values = if count == 1 {
                self.best(&search, &values, initial, &shapes)?
            } else {
                self.first(&search, &values, count, &shapes)
            };
        }
        for (output, value) in operation.outputs().into_iter().zip(values) {
            if self.exporter.codec.shape_of(output)?.as_array().map(|it| &it.dims)
                != self.shape(value).as_array().map(|it| &it.dims)
            {
                return Err(Diagnostic::new(format!(
                    "ApproxTopK gives {}, not {}",
                    self.shape(value),
                    output.r#type()
                )));
            }
            self.define(output, value);
        }
        Ok(())
    }

    fn search(&self, operation: OperationRef<'c, 'a>, shapes: &[ArrayShape]) -> Option<Search> {
        let (config, shape) = (mlir::backend_config(operation)?, shapes.first()?);
        let integer = |name| config.entry(name)?.as_integer();
        let dimension = usize::try_from(integer("reduction_dim")?).ok()?;
        let length = *shape.dims.get(dimension)?;
        let search = Search {
            k: integer("top_k").filter(|k| (1..=length).contains(k))?,
            dimension,
            recall: config.entry("recall_target")?.as_float().filter(|&recall| recall > 0.0 && recall <= 1.0)?,
            aggregates: config.entry("aggregate_to_topk")?.as_bool()?,
            whole_length: integer("reduction_input_size_override")
                .map(|it| if it < 0 { length } else { it })
                .filter(|&it| it >= length)?,
            is_exact: config.entry("is_fallback").map_or(Some(false), Attribute::as_bool)?,
            comparator: self.exporter.computation(operation.callees().first()?).ok()?,
        };
        shapes.iter().all(|other| other.dims == shape.dims).then_some(search)
    }

    fn partial_reduce(
        &mut self,
        search: &Search,
        halvings: u32,
        shape: Shape,
        operands: &[InstructionId],
    ) -> InstructionId {
        let call = Box::new(CustomCall { target: b"PartialReduce".to_vec(), ..Default::default() });
        let id = self.push(Op::CustomCall { call }, shape, operands);
        let Search { k, dimension, recall, .. } = search;
        let config = format!(
            r#"{{"log2_reduction": {halvings}, "reduction_dim": {dimension}, "to_apply_type": "comparator", "top_k": {k}, "recall_target": {recall:.6}}}"#
        );
        self.computation[id].annotations_mut().backend_config = config.into();
        self.computation[id].called.push(search.comparator);
        id
    }

    /// The first `count` of each array, once they are sorted together.
    fn first(&mut self, search: &Search, values: &[InstructionId], count: i64, shapes: &[ArrayShape]) -> Ids {
        let op = Op::Sort { dimension: Dimension(search.dimension as i64), is_stable: false };
        let sorted =
            self.variadic(op, values.iter().map(|&it| self.shape(it).clone()).collect(), values, search.comparator);
        let take = |(sorted, shape)| {
            let shape = resized(shape, search.dimension, count);
            let limits = shape.as_array().into_iter().flat_map(|array| &array.dims);
            let slice = limits.map(|&limit| SliceDimension { start: 0, limit, stride: 1 }).collect();
            self.push(Op::Slice { slice }, shape, &[sorted])
        };
        sorted.into_iter().zip(shapes).map(take).collect()
    }

    /// The same for a count of one, by a reduction.
    fn best(
        &mut self,
        search: &Search,
        values: &[InstructionId],
        initial: &[InstructionId],
        shapes: &[ArrayShape],
    ) -> Outcome<Ids> {
        let mut inner = self.nested("best")?;
        let scalar = |shape: &ArrayShape| Shape::array(shape.element, []);
        let parameters: Ids = shapes.iter().chain(shapes).map(|shape| inner.parameter(scalar(shape))).collect();
        let pairs: Vec<_> =
            parameters.iter().zip(&parameters[shapes.len()..]).map(|(&left, &right)| [left, right]).collect();
        let is_left = inner.push_main(
            Op::Call { is_composite: false },
            Shape::array(ElementType::Pred, []),
            pairs.as_flattened(),
            &[search.comparator],
        );
        let chosen: Ids = pairs
            .iter()
            .zip(shapes)
            .map(|(pair, shape)| inner.push(Op::Select, scalar(shape), &[is_left, pair[0], pair[1]]))
            .collect();
        let root = if let [only] = chosen[..] { only } else { inner.tuple(&chosen) };
        let reducer = inner.finish_at(root)?;
        let reduced = |shape: &ArrayShape| {
            Shape::array(
                shape.element,
                shape.dims.iter().enumerate().filter(|it| it.0 != search.dimension).map(|it| *it.1),
            )
        };
        let op = Op::Reduce { dimensions: Dims::from_slice(&[search.dimension as i64]) };
        let best = self.variadic(op, shapes.iter().map(reduced).collect(), &[values, initial].concat(), reducer);
        let restore = |(best, shape)| {
            self.push(Op::Reshape { inferred_dimension: None }, resized(shape, search.dimension, 1), &[best])
        };
        Ok(best.into_iter().zip(shapes).map(restore).collect())
    }

    /// Each result of an instruction that gives a tuple if it has several.
    fn variadic(&mut self, op: Op, shapes: Vec<Shape>, operands: &[InstructionId], callee: ComputationId) -> Ids {
        let count = shapes.len();
        let id = self.push(op, if count == 1 { shapes[0].clone() } else { Shape::Tuple(shapes) }, operands);
        self.computation[id].called.push(callee);
        (0..count).map(|index| if count == 1 { id } else { self.element(id, index) }).collect()
    }
}

impl Search {
    /// How many candidates the partial reduction leaves, and how often it halves the input to get there.
    fn plan(&self, shape: &ArrayShape) -> (i64, u32) {
        // Candidates come in whole vectors of a TPU.
        let vector: u64 = if shape.rank() == 1 { 1024 } else { 128 };
        let (length, whole) = (shape.dims[self.dimension] as u64, self.whole_length as u64);
        let log2_up = |value: u64| value.next_power_of_two().ilog2();
        if length <= vector || self.k > 1 && self.recall == 1.0 {
            return (length as i64, 0);
        }
        if self.k == 1 {
            return (vector as i64, log2_up(whole.div_ceil(vector)));
        }
        // With the best k spread over m windows, the share that is alone in its window is about exp((1 - k) / m).
        let windows = (((1 - self.k) as f64 / self.recall.ln()) as u64).clamp(vector, length);
        match (whole / windows).ilog2() {
            0 => (length as i64, 0),
            halvings => {
                let halvings = halvings.min(log2_up(length / vector));
                ((length.div_ceil(vector).div_ceil(1 << halvings) * vector) as i64, halvings)
            }
        }
    }
}

fn resized(shape: &ArrayShape, dimension: usize, size: i64) -> Shape {
    Shape::array(
        shape.element,
        shape.dims.iter().enumerate().map(|(place, &own)| if place == dimension { size } else { own }),
    )
}
