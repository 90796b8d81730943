//! Imports custom calls, and the ops that one side spells as a custom call.

use super::Attributes;
use super::body::{Body, Lowered};
use super::header::{details, tiles};
use crate::bridge::{Outcome, names};
use crate::hlo::Instruction;
use crate::ir::op::{ApiVersion, Collective, CustomCall, ExtendedOp};
use crate::ir::{Dims, LayoutDetails, Op, Shape};
use crate::mlir::prelude::*;

impl<'c, 'm> Body<'_, 'c, 'm> {
    pub fn custom_call(
        &self,
        instruction: &Instruction,
        call: &CustomCall,
        mut attributes: Attributes<'c>,
    ) -> Outcome<Lowered<'c, 'm>> {
        let codec = &self.importer.codec;
        attributes.retain(|(name, _)| *name != names::BACKEND_CONFIG);
        if let Some(op) = self.encoded_op(instruction, call) {
            return self.flat(
                &op,
                &self.flattened(&instruction.operands)?,
                &instruction.shape,
                Vec::new(),
                &attributes,
            );
        }
        self.backend_config(&instruction.annotations().backend_config, call.api_version, &mut attributes);
        if !instruction.called.is_empty() {
            let callees = instruction.called.iter().map(|&callee| self.importer.symbol(callee));
            attributes.push(("called_computations", codec.array(&callees.collect::<Outcome<Vec<_>>>()?)));
        }
        if let Some(operands) = &call.operand_layouts {
            self.layouts(operands, &instruction.shape, &mut attributes)?;
        }
        if names::PINNING_TARGETS.contains(&&*call.target) {
            attributes.push(("output_operand_aliases", codec.array(&[])));
        }
        let (operands, result) = (self.whole(&instruction.operands)?, self.importer.type_of(&instruction.shape)?);
        self.single(&instruction.op, &operands, result, &attributes)
    }

    /// The op on unbounded shapes that XLA's builder wrote as this call.
    fn encoded_op(&self, instruction: &Instruction, call: &CustomCall) -> Option<Op> {
        let op = match call.target.strip_prefix(b"mhlo.")? {
            b"dynamic_reshape" => ExtendedOp::DynamicReshape,
            b"real_dynamic_slice" => ExtendedOp::RealDynamicSlice,
            b"dynamic_broadcast_in_dim" => {
                let config = self.importer.codec.read_attribute(&instruction.annotations().backend_config).ok()?;
                ExtendedOp::DynamicBroadcast { dimensions: config.entry("broadcast_dimensions")?.as_integers()? }
            }
            _ => return None,
        };
        (op.info().operands == Some(instruction.operands.len())).then(|| op.into())
    }

    /// A typed call's config is a dictionary. Its text is kept too, unless printing the dictionary gives it back.
    fn backend_config(&self, text: &[u8], version: ApiVersion, attributes: &mut Attributes<'c>) {
        let codec = &self.importer.codec;
        if version != ApiVersion::TypedFfi {
            attributes.extend((!text.is_empty()).then(|| ("backend_config", codec.string(text))));
            return;
        }
        let dictionary = codec.typed_config(text);
        attributes.push(("backend_config", dictionary));
        if dictionary.to_string().as_bytes() != text {
            attributes.push((names::BACKEND_CONFIG, codec.string(text)));
        }
    }

    fn layouts(&self, operands: &[Shape], result: &Shape, attributes: &mut Attributes<'c>) -> Outcome {
        let codec = &self.importer.codec;
        let results = result.as_tuple().unwrap_or(std::slice::from_ref(result));
        let layouts = results.iter().map(|shape| codec.layout_of(shape)).collect::<Outcome<Vec<_>>>()?;
        attributes.push(("result_layouts", codec.array(&layouts)));
        if results.iter().any(|shape| details(shape).is_some_and(|details| !details.tiles.is_empty())) {
            attributes
                .push(("result_tilings", codec.array(&results.iter().map(|it| tiles(codec, it)).collect::<Vec<_>>())));
        }
        for (name, shapes) in [(names::OPERAND_MEMORY_SPACES, operands), (names::RESULT_MEMORY_SPACES, results)] {
            let spaces: Dims = shapes.iter().map(|shape| details(shape).map_or(0, |it| it.memory_space)).collect();
            if spaces.iter().any(|&space| space != 0) {
                attributes.push((name, codec.integers(&spaces)));
            }
        }
        let says_more =
            |it: &LayoutDetails| *it != LayoutDetails { memory_space: it.memory_space, ..Default::default() };
        if operands.iter().filter_map(details).any(says_more) {
            attributes.push((names::OPERAND_LAYOUTS, self.importer.shape_text(&Shape::Tuple(operands.to_vec()))));
        }
        Ok(())
    }

    pub fn ragged_all_to_all(
        &self,
        instruction: &Instruction,
        collective: &Collective,
        mut attributes: Attributes<'c>,
    ) -> Outcome<Lowered<'c, 'm>> {
        let codec = &self.importer.codec;
        let mut config =
            vec![("replica_groups", codec.replica_groups(&collective.replica_groups, self.importer.options.dialect)?)];
        config.extend(collective.channel_id.map(|id| ("channel_id", codec.integer(id))));
        attributes.push(("backend_config", codec.dictionary(&config)));
        let call = CustomCall {
            target: names::RAGGED_ALL_TO_ALL.to_vec(),
            api_version: ApiVersion::TypedFfi,
            ..Default::default()
        };
        let op = Op::CustomCall { call: Box::new(call) };
        self.flat(&op, &self.flattened(&instruction.operands)?, &instruction.shape, Vec::new(), &attributes)
    }
}
