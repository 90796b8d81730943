//! Exports infeeds, outfeeds, sends and receives. HLO tuples their data, and splits the last two into a start and an end.

use super::annotations::{same_but_for_layouts, shape, tuple_sharding};
use super::builder::Builder;
use super::{malformed, read};
use crate::bridge::{Outcome, names};
use crate::diagnostic::Diagnostic;
use crate::hlo::{InstructionId, Sharding, ShardingKind};
use crate::ir::{ElementType, Op, Shape};
use crate::mlir::{self, prelude::*};
use melior::ir::{Attribute, OperationRef, Value};

impl<'c: 'a, 'a> Builder<'_, 'c, 'a> {
    pub fn transfer(&mut self, operation: OperationRef<'c, 'a>, op: Op) -> Outcome {
        self.notes.shape = None;
        let (inputs, outputs) = (operation.inputs(), operation.outputs());
        let id = match op {
            Op::Infeed { .. } => {
                let mut data = self.data_shape(operation, &outputs, true)?;
                lay_out_infeed(operation, &mut data)?;
                let token = self.values(&inputs)?;
                self.push_main(op, Shape::Tuple(vec![data, Shape::Token]), &token, &[])
            }
            Op::Outfeed { config, .. } => {
                let shape = self.data_shape(operation, &inputs, true)?;
                let operands = self.data_and_token(&shape, &inputs)?;
                self.push_main(Op::Outfeed { shape: Box::new(shape), config }, Shape::Token, &operands, &[])
            }
            _ => {
                let sharding = self.notes.sharding().cloned();
                let start = self.start_transfer(operation, op, &inputs)?;
                let own = read(operation, names::DONE, Attribute::as_dictionary)?.unwrap_or_default();
                self.notes = self.exporter.notes(operation, own.into_iter(), operation.location())?;
                let annotations = self.notes.annotations();
                annotations.sharding = sharding;
                if annotations.frontend_attributes.is_empty() {
                    annotations
                        .frontend_attributes
                        .clone_from(&self.computation[start].annotations().frontend_attributes);
                }
                self.end(start, Shape::Token)
            }
        };
        self.spread(id, &mut outputs.into_iter());
        Ok(())
    }

    /// The `send` or `recv` of an op, on these operands.
    pub fn start_transfer(
        &mut self,
        operation: OperationRef<'c, 'a>,
        op: Op,
        inputs: &[Value<'c, 'a>],
    ) -> Outcome<InstructionId> {
        if let Some(pairs) =
            read(operation, "source_target_pairs", Attribute::as_integers)?.filter(|pairs| !pairs.is_empty())
        {
            let pairs: Vec<_> = pairs.chunks_exact(2).map(|pair| format!("{{{},{}}}", pair[0], pair[1])).collect();
            self.notes.set_frontend_attribute("_xla_send_recv_source_target_pairs", format!("{{{}}}", pairs.join(",")));
        }
        let is_send = matches!(op, Op::Send { .. });
        let data =
            self.data_shape(operation, &if is_send { operation.inputs() } else { operation.outputs() }, false)?;
        let operands =
            if is_send { self.data_and_token(&data, inputs)?.into() } else { self.values(inputs)?.into_vec() };
        if let Some(sharding) = self.notes.annotations.as_mut().and_then(|annotations| annotations.sharding.as_mut())
            && let ShardingKind::Tuple(parts) = &mut sharding.kind
        {
            // The start has a number between its data and its token.
            let (first, token) = (parts.first().cloned().unwrap_or_default(), parts.pop().unwrap_or_default());
            parts.resize(data.leaves().count().max(1) + 1, first);
            parts.push(token);
        }
        Ok(self.push_main(
            op,
            Shape::Tuple(vec![data, Shape::array(ElementType::U32, []), Shape::Token]),
            &operands,
            &[],
        ))
    }

    /// The shape of the data among some values, which end with a token.
    fn data_shape(
        &self,
        operation: OperationRef<'c, 'a>,
        values: &[Value<'c, 'a>],
        is_always_tuple: bool,
    ) -> Outcome<Shape> {
        let (_, data) = values.split_last().ok_or_else(|| Diagnostic::new("a token is missing"))?;
        let mut shapes = data.iter().map(|&value| self.exporter.codec.shape_of(value)).collect::<Outcome<Vec<_>>>()?;
        let kept = operation.find(names::SHAPE).map(|kept| shape(names::SHAPE, kept)).transpose()?;
        let fits = |kept: &Shape| {
            kept.leaves().count() == shapes.len()
                && kept.leaves().zip(&shapes).all(|(kept, own)| same_but_for_layouts(kept, own))
        };
        Ok(kept.filter(fits).unwrap_or_else(|| {
            if shapes.len() == 1 && !is_always_tuple { shapes.remove(0) } else { Shape::Tuple(shapes) }
        }))
    }

    fn data_and_token(&mut self, data: &Shape, inputs: &[Value<'c, 'a>]) -> Outcome<[InstructionId; 2]> {
        let mut leaves = self.values(inputs)?.into_iter();
        let both = self.nest(data, &mut leaves).zip(leaves.next());
        both.map(Into::into).ok_or_else(|| Diagnostic::new("an operand is missing"))
    }

    /// Tuples some leaves as in a shape.
    fn nest(&mut self, shape: &Shape, leaves: &mut impl Iterator<Item = InstructionId>) -> Option<InstructionId> {
        let Shape::Tuple(shapes) = shape else { return leaves.next() };
        let parts = shapes.iter().map(|shape| self.nest(shape, leaves)).collect::<Option<Vec<_>>>()?;
        let shardings: Vec<Option<Sharding>> = parts.iter().map(|&part| self.sharding(part).cloned()).collect();
        let tuple = self.tuple(&parts);
        self.shard(tuple, shardings.iter().any(Option::is_some).then(|| tuple_sharding(&shardings, shape)));
        Some(tuple)
    }

    /// Defines some values as the leaves of an instruction's.
    pub fn spread(&mut self, id: InstructionId, values: &mut impl Iterator<Item = Value<'c, 'a>>) {
        match self.shape(id).as_tuple().map(<[_]>::len) {
            Some(count) => (0..count).for_each(|index| {
                let element = self.element(id, index);
                self.spread(element, values);
            }),
            None => values.next().into_iter().for_each(|value| self.define(value, id)),
        }
    }
}

fn lay_out_infeed(operation: OperationRef, data: &mut Shape) -> Outcome {
    let Some(layouts) = read(operation, "layout", Attribute::as_array)? else { return Ok(()) };
    let Shape::Tuple(shapes) = data else { return Ok(()) };
    for (shape, layout) in shapes.iter_mut().zip(layouts).filter(|(_, layout)| !layout.is_unit()) {
        if let Shape::Array(array) = shape
            && array.layout.is_none()
            && array.rank() > 0
            && layout.as_integers().is_some_and(|order| !order.is_empty())
        {
            let layout = mlir::layout(layout).filter(|layout| layout.minor_to_major.len() == array.rank());
            array.layout = Some(layout.ok_or_else(|| malformed("layout"))?).filter(|layout| !layout.is_row_major());
        }
    }
    Ok(())
}
