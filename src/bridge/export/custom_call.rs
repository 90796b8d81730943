//! Exports custom calls, and the instructions that MLIR spells as one.

use super::annotations::{same_but_for_layouts, shape};
use super::builder::Builder;
use super::header::{set_order, set_tiles};
use super::{malformed, optional, read};
use crate::bridge::{Outcome, names};
use crate::hlo::InstructionId;
use crate::ir::op::{ApiVersion, Collective, CustomCall, OutputAlias};
use crate::ir::{Layout, Op, Shape};
use crate::mlir::prelude::*;
use melior::ir::{Attribute, OperationRef};

/// The calls that return a tuple in HLO even if they have one result.
const TUPLE_TARGETS: [&[u8]; 2] = [b"SparseActivationsUnstack", b"SparseActivationsUnstackInterleaved"];

impl<'c: 'a, 'a> Builder<'_, 'c, 'a> {
    pub fn custom_call(&mut self, operation: OperationRef<'c, 'a>, mut call: Box<CustomCall>) -> Outcome {
        let (operands, outputs) = (self.values(&operation.inputs())?, operation.outputs());
        let mut shape = self.exporter.codec.result_shape(operation)?;
        if call.target == b"ApproxTopK" {
            return self.approximate_top_k(operation, &operands);
        }
        if call.target == names::RAGGED_ALL_TO_ALL {
            let id = self.ragged_all_to_all(operation, shape, &operands)?;
            self.unpack(&outputs, id);
            return Ok(());
        }
        self.backend_config(operation, &mut call)?;
        if names::PINNING_TARGETS.contains(&&*call.target) {
            call.aliases = vec![OutputAlias::default()];
        }
        let is_wrapped = TUPLE_TARGETS.contains(&&*call.target) && shape.as_tuple().is_none();
        if is_wrapped {
            shape = Shape::Tuple(vec![shape]);
        }
        shape = self.notes.shape.take().filter(|kept| same_but_for_layouts(kept, &shape)).unwrap_or(shape);
        lay_out_results(operation, &mut shape)?;
        if let Some(operands) = &mut call.operand_layouts {
            lay_out_operands(operation, operands)?;
        }
        let called = operation
            .callees()
            .into_iter()
            .map(|callee| self.exporter.computation(callee))
            .collect::<Outcome<Vec<_>>>()?;
        let id = self.push_main(Op::CustomCall { call }, shape, &operands, &called);
        if is_wrapped {
            self.define_elements(&outputs, id)
        } else {
            self.unpack(&outputs, id)
        }
        Ok(())
    }

    /// A dictionary is printed, unless the text that it was read from is kept and still says the same.
    fn backend_config(&mut self, operation: OperationRef<'c, 'a>, call: &mut CustomCall) -> Outcome {
        let own = operation.find("backend_config").filter(|config| config.as_bytes() != Some(b""));
        let Some(config) = own.or_else(|| operation.find("mhlo.backend_config")) else { return Ok(()) };
        let text = if config.is_dictionary() {
            // JAX leaves the version out, so that older readers take the call.
            if call.api_version == ApiVersion::Original {
                call.api_version = ApiVersion::TypedFfi;
            }
            let kept = read(operation, names::BACKEND_CONFIG, Attribute::as_bytes)?;
            kept.filter(|&kept| self.exporter.codec.typed_config(kept) == config)
                .map_or_else(|| config.to_string().into(), <[u8]>::to_vec)
        } else {
            config.as_bytes().ok_or_else(|| malformed("backend_config"))?.to_vec()
        };
        self.notes.annotations().backend_config = text;
        Ok(())
    }

    fn ragged_all_to_all(
        &mut self,
        operation: OperationRef<'c, 'a>,
        shape: Shape,
        operands: &[InstructionId],
    ) -> Outcome<InstructionId> {
        let entry = |name| crate::mlir::backend_config(operation)?.entry(name);
        let groups =
            entry("replica_groups").filter(|_| operands.len() == 6).ok_or_else(|| malformed("backend_config"))?;
        let collective = Collective {
            channel_id: optional("channel_id", entry("channel_id"), Attribute::as_integer)?.filter(|&id| id > 0),
            replica_groups: self.exporter.codec.read_replica_groups(operation, groups)?,
            ..Default::default()
        };
        Ok(self.push_main(Op::RaggedAllToAll { collective: Box::new(collective) }, shape, operands, &[]))
    }
}

fn lay_out_operands(operation: OperationRef, operands: &mut [Shape]) -> Outcome {
    let kept = operation.find(names::OPERAND_LAYOUTS).map(|kept| shape(names::OPERAND_LAYOUTS, kept)).transpose()?;
    let kept = kept.as_ref().and_then(Shape::as_tuple).unwrap_or_default();
    for (operand, kept) in operands.iter_mut().zip(kept).filter(|(operand, kept)| same_but_for_layouts(operand, kept)) {
        operand.clone_from(kept);
    }
    set_memory_spaces(operation, names::OPERAND_MEMORY_SPACES, operands)
}

fn lay_out_results(operation: OperationRef, shape: &mut Shape) -> Outcome {
    let results = match shape {
        Shape::Tuple(results) => results,
        result => std::slice::from_mut(result),
    };
    for (name, set) in [("result_layouts", set_order as fn(&mut Shape, Attribute) -> _), ("result_tilings", set_tiles)]
    {
        for (result, attribute) in
            results.iter_mut().zip(read(operation, name, Attribute::as_array)?.unwrap_or_default())
        {
            set(result, attribute).ok_or_else(|| malformed(name))?;
        }
    }
    set_memory_spaces(operation, names::RESULT_MEMORY_SPACES, results)
}

fn set_memory_spaces(operation: OperationRef, name: &str, shapes: &mut [Shape]) -> Outcome {
    let spaces = read(operation, name, Attribute::as_integers)?.unwrap_or_default();
    for (index, shape) in shapes.iter_mut().enumerate() {
        let (Shape::Array(array) | Shape::Buffer(array)) = shape else { continue };
        if let Some(&space) = spaces.get(index).filter(|&&space| space != 0) {
            let rank = array.rank();
            array.layout.get_or_insert_with(|| Layout::row_major(rank)).details.get_or_insert_default().memory_space =
                space;
        }
        array.layout.take_if(|layout| layout.details.is_none() && layout.is_row_major());
    }
    Ok(())
}
