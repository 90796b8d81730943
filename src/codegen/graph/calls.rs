//! Reads custom calls: binds each to its handler, and gives it buffers in the layouts that it asks for.

use super::read::Reader;
use super::{Kind, NodeId, Nodes};
use crate::diagnostic::Diagnostic;
use crate::ir::op::CustomCall;
use crate::ir::{ArrayShape, Dims, Layout, Shape};
use crate::mlir::prelude::*;
use crate::{ffi, mlir, passes};
use melior::ir::{OperationRef, Value};

impl<'c> Reader<'c, '_> {
    pub(super) fn custom_call(
        &mut self,
        operation: OperationRef<'c, '_>,
        call: &CustomCall,
        operands: &[NodeId],
    ) -> Result<Nodes, Diagnostic> {
        let layout = |shape: &Shape| shape.as_array().and_then(|array| array.layout.clone());
        let inputs = self.laid_out(&operation.inputs(), call.operand_layouts.iter().flatten().map(layout))?;
        let outputs =
            self.laid_out(&operation.outputs(), mlir::result_layouts(operation)?.into_iter().flatten().map(Some))?;
        let (attributes, tokens) =
            (ffi::call_attributes(self.codec.context(), operation)?, passes::token_positions(operation));
        let bound = self.options.registry.bind(
            &call.target,
            attributes,
            &with_tokens(&inputs, &tokens.0),
            &with_tokens(&outputs, &tokens.1),
        );
        self.graph.calls.push(bound.map_err(|error| Diagnostic::new(error.to_string()))?);

        let graph = &mut self.graph;
        let operands: Nodes = inputs
            .iter()
            .zip(operands)
            .map(|(shape, &operand)| graph.transpose(operand, &major_to_minor(shape)))
            .collect();
        let in_memory = |shape: &ArrayShape| {
            (shape.element, major_to_minor(shape).iter().map(|&d| shape.dims[d as usize]).collect())
        };
        let results: Vec<_> = outputs.iter().map(in_memory).collect();
        let mut aliases: Vec<(usize, usize)> = Vec::new();
        for alias in &call.aliases {
            let (result, operand) =
                (alias.output_index.first().map_or(0, |&index| index as usize), alias.operand as usize);
            let fits =
                outputs.get(result).zip(inputs.get(operand)).is_some_and(|(a, b)| a.byte_size() == b.byte_size());
            if !fits || aliases.iter().any(|other| other.0 == result || other.1 == operand) {
                return Err(Diagnostic::new(format!("result {result} cannot share the memory of operand {operand}")));
            }
            aliases.push((result, operand));
        }
        let effect = call.has_side_effect || results.is_empty() || !tokens.1.is_empty();
        let node = graph.add_in_order(Kind::Call { call: graph.calls.len() - 1, aliases }, &operands, &results, effect);
        let results = graph[node].results.clone().into_iter().zip(&outputs);
        Ok(results.map(|(result, shape)| graph.transpose_back(result, &major_to_minor(shape))).collect())
    }

    fn laid_out(
        &self,
        values: &[Value<'c, '_>],
        mut layouts: impl Iterator<Item = Option<Layout>>,
    ) -> Result<Vec<ArrayShape>, Diagnostic> {
        let shapes = values.iter().map(|&value| match (self.static_shape(value)?, layouts.next().flatten()) {
            (array, Some(layout)) if !orders(&layout, &array) => {
                Err(Diagnostic::new(format!("the layout {:?} does not fit {array}", layout.minor_to_major)))
            }
            (array, layout) => Ok(ArrayShape { layout, ..array }),
        });
        shapes.collect()
    }
}

/// What a handler sees: the arrays, with tokens back at the places that they had.
fn with_tokens(arrays: &[ArrayShape], tokens: &[i64]) -> Vec<Shape> {
    let mut shapes: Vec<Shape> = arrays.iter().cloned().map(Shape::from).collect();
    tokens.iter().for_each(|&place| shapes.insert((place as usize).min(shapes.len()), Shape::Token));
    shapes
}

/// Whether a layout names each dimension of an array once.
fn orders(layout: &Layout, array: &ArrayShape) -> bool {
    layout.minor_to_major.len() == array.rank() && (0..array.rank() as u32).all(|d| layout.minor_to_major.contains(&d))
}

fn major_to_minor(shape: &ArrayShape) -> Dims {
    match &shape.layout {
        Some(layout) => layout.minor_to_major.iter().rev().map(|&dimension| dimension.into()).collect(),
        None => (0..shape.rank() as i64).collect(),
    }
}
