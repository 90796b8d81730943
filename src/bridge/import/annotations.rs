//! Imports what any instruction may carry: shardings, frontend attributes, configs, layouts and control dependencies.

use super::body::Body;
use super::{Attributes, Importer, has_layout, one_or_tuple};
use crate::bridge::{Outcome, names};
use crate::hlo::{Computation, Instruction, InstructionId, Metadata, Origin, OriginalValue, Sharding, ShardingKind};
use crate::ir::{Dims, Op, Shape};
use melior::ir::Attribute;

impl<'c> Body<'_, 'c, '_> {
    /// The annotations of the op that an instruction becomes.
    pub fn annotations(&self, id: InstructionId, instruction: &Instruction) -> Outcome<Attributes<'c>> {
        let (codec, mut attributes) = (&self.importer.codec, self.importer.notes(instruction)?);
        if has_layout(&instruction.shape) {
            let keeps_tuples = matches!(instruction.op, Op::CustomCall { .. } | Op::Copy | Op::GetTupleElement { .. });
            let keeps_tuples = keeps_tuples || instruction.op.name().ends_with("-start");
            let shape = if keeps_tuples { instruction.shape.clone() } else { one_or_tuple(instruction.shape.leaves()) };
            attributes.push((names::XLA_SHAPE, self.importer.shape_text(&shape)));
        }
        if !self.awaited.is_empty() {
            attributes.extend(self.awaited.contains(&id).then(|| (names::NAME, codec.string(&instruction.name))));
            let predecessors = instruction.annotations().control_predecessors.iter();
            let predecessors: Vec<_> = predecessors.map(|&it| codec.string(&self.computation[it].name)).collect();
            attributes
                .extend((!predecessors.is_empty()).then(|| (names::CONTROL_PREDECESSORS, codec.array(&predecessors))));
        }
        if let Some(metadata) = instruction.metadata.as_deref().filter(|_| self.importer.options.debug_info) {
            attributes.extend(self.importer.other_metadata(metadata).map(|it| (names::METADATA, it)));
        }
        Ok(attributes)
    }
}

impl<'c> Importer<'c, '_> {
    /// The annotations that do not depend on an instruction's neighbours.
    pub fn notes(&self, instruction: &Instruction) -> Outcome<Attributes<'c>> {
        let (codec, mut attributes) = (&self.codec, Attributes::new());
        let Some(annotations) = &instruction.annotations else { return Ok(attributes) };
        attributes.extend(annotations.sharding.as_ref().map(|sharding| (names::SHARDING, self.sharding(sharding))));

        let is_composite = instruction.op == Op::Call { is_composite: true };
        let own = [names::COMPOSITE_NAME, names::COMPOSITE_ATTRIBUTES, names::COMPOSITE_VERSION];
        let entries =
            annotations.frontend_attributes.iter().filter(|(key, _)| !(is_composite && own.contains(&key.as_str())));
        let mut entries: Vec<_> = entries.map(|(key, value)| (key.as_str(), codec.string(value))).collect();
        if !annotations.backend_config.is_empty() {
            let config = codec.string(&annotations.backend_config);
            // XLA looks for a call's config among its frontend attributes.
            if instruction.op == (Op::Call { is_composite: false }) && entries.iter().all(|it| it.0 != "backend_config")
            {
                entries.push(("backend_config", config));
            } else {
                attributes.push((names::BACKEND_CONFIG, config));
            }
        }
        attributes.extend(self.frontend_attributes(&entries)?);

        if let Some(origin) = &annotations.origin {
            attributes.push((names::ORIGINAL_VALUE, self.origin(origin)?));
            attributes.extend(
                origin
                    .call_hierarchy
                    .iter()
                    .filter(|calls| !calls.is_empty())
                    .map(|calls| (names::CALL_HIERARCHY, codec.string(calls))),
            );
        }
        if let Some(statistics) = &annotations.statistics {
            let figure = |(name, value): &(String, f64)| codec.array(&[codec.string(name), codec.float(*value)]);
            let mut parts = vec![codec.integer(statistics.visualizing_index)];
            parts.extend(statistics.values.iter().map(figure));
            attributes.push((names::STATISTICS, codec.array(&parts)));
        }
        Ok(attributes)
    }

    pub fn frontend_attributes(
        &self,
        entries: &[(&str, Attribute<'c>)],
    ) -> Outcome<Option<(&'static str, Attribute<'c>)>> {
        if entries.iter().any(|(key, _)| key.is_empty()) {
            return Err(crate::diagnostic::Diagnostic::new("MLIR has no attribute with an empty name"));
        }
        Ok((!entries.is_empty()).then(|| (names::FRONTEND_ATTRIBUTES, self.codec.dictionary(entries))))
    }

    pub fn sharding(&self, sharding: &Sharding) -> Attribute<'c> {
        self.codec.string(sharding.to_string())
    }

    pub fn shape_text(&self, shape: &Shape) -> Attribute<'c> {
        self.codec.string(shape.with_layouts())
    }

    fn origin(&self, origin: &Origin) -> Outcome<Attribute<'c>> {
        let (codec, mut elements) = (&self.codec, Vec::new());
        let is_synthetic = origin.call_hierarchy.as_deref() == Some("");
        let mut pending = if is_synthetic { Vec::new() } else { vec![(Dims::new(), &origin.value)] };
        while let Some((path, value)) = pending.pop() {
            match value {
                OriginalValue::Tuple(parts) => {
                    let step = |(index, part)| (path.iter().copied().chain([index as i64]).collect(), part);
                    pending.extend(parts.iter().enumerate().rev().map(step));
                }
                OriginalValue::Array(array) => {
                    let mut element = vec![("shape_index", codec.integers(&path))];
                    if let Some(array) = array {
                        let array = [
                            ("instruction_name", codec.string(&array.instruction)),
                            ("shape_index", codec.integers(&array.index)),
                        ];
                        element.push(("original_array", codec.structure("mhlo", "original_array", &array)?));
                    }
                    elements.push(codec.structure("mhlo", "original_value_element", &element)?);
                }
            }
        }
        let parameters = [("is_synthetic_call", codec.boolean(is_synthetic)), ("elements", codec.array(&elements))];
        codec.structure("mhlo", "original_value", &parameters)
    }

    fn other_metadata(&self, metadata: &Metadata) -> Option<Attribute<'c>> {
        let codec = &self.codec;
        let texts = [
            ("deduplicated_name", &metadata.deduplicated_name),
            ("scheduling_name", &metadata.scheduling_name),
            ("scheduler_cost_source", &metadata.scheduler_cost_source),
        ];
        let mut entries: Vec<_> =
            texts.into_iter().filter(|it| !it.1.is_empty()).map(|(name, text)| (name, codec.string(text))).collect();
        entries.extend(
            (!metadata.profile_type.is_empty()).then(|| ("profile_type", codec.integers32(&metadata.profile_type))),
        );
        entries.extend(metadata.payload.as_ref().map(|payload| ("payload", codec.string(payload))));
        entries.extend(
            (metadata.scheduler_cost_us != 0.0)
                .then(|| ("scheduler_cost_us", codec.float32(metadata.scheduler_cost_us))),
        );
        (!entries.is_empty()).then(|| codec.dictionary(&entries))
    }

    /// The attributes of a function's arguments and results.
    pub fn interface(&self, computation: &Computation) -> Outcome<Attributes<'c>> {
        let mut arguments = Vec::new();
        for &parameter in &computation.parameters {
            self.push_arguments(&computation[parameter], &mut arguments)?;
        }
        let root = computation.root_instruction();
        // The token of an outfeed has the shardings of its data too.
        let leaves =
            |sharding| if root.shape == Shape::Token { vec![sharding] } else { leaf_shardings(sharding, &root.shape) };
        let shardings = root.annotations().sharding.iter().flat_map(leaves);
        let results =
            shardings.map(|sharding| [(names::SHARDING, self.sharding(sharding))].into_iter().collect()).collect();
        let lists = [("arg_attrs", arguments), ("res_attrs", results)].into_iter();
        let dictionaries =
            |list: Vec<Attributes<'c>>| list.iter().map(|it| self.codec.dictionary(it)).collect::<Vec<_>>();
        let lists = lists.filter(|(_, list)| list.iter().any(|attributes| !attributes.is_empty()));
        Ok(lists.map(|(name, list)| (name, self.codec.array(&dictionaries(list)))).collect())
    }

    /// The attributes of each argument that a parameter is flattened into.
    fn push_arguments(&self, parameter: &Instruction, arguments: &mut Vec<Attributes<'c>>) -> Outcome {
        let (annotations, mut shared) = (parameter.annotations(), self.notes(parameter)?);
        let is_tuple = parameter.shape.as_tuple().is_some();
        shared.retain(|(name, _)| *name != names::SHARDING && !(is_tuple && *name == names::ORIGINAL_VALUE));
        let shardings =
            annotations.sharding.as_ref().map(|it| leaf_shardings(it, &parameter.shape)).unwrap_or_default();
        for (index, leaf) in parameter.shape.leaves().enumerate() {
            let mut attributes = shared.clone();
            attributes.extend(shardings.get(index).map(|sharding| (names::SHARDING, self.sharding(sharding))));
            attributes.extend(has_layout(leaf).then(|| (names::SHAPE, self.shape_text(leaf))));
            if annotations.parameter_replication.as_ref().is_some_and(|leaves| leaves.get(index) == Some(&true)) {
                attributes.push((names::PARAMETER_REPLICATION, self.codec.array(&[self.codec.boolean(true)])));
            }
            arguments.push(attributes);
        }
        Ok(())
    }
}

/// The sharding of each leaf of a shape.
pub(super) fn leaf_shardings<'s>(sharding: &'s Sharding, shape: &Shape) -> Vec<&'s Sharding> {
    /// For each place that a tuple sharding may have, whether a leaf is there rather than an empty tuple.
    fn places(shape: &Shape, found: &mut Vec<bool>) {
        match shape {
            Shape::Tuple(parts) if !parts.is_empty() => parts.iter().for_each(|part| places(part, found)),
            leaf => found.push(leaf.as_tuple().is_none()),
        }
    }

    let count = shape.leaves().count();
    match &sharding.kind {
        ShardingKind::Tuple(parts) if parts.len() == count => parts.iter().collect(),
        ShardingKind::Tuple(parts) => {
            let mut is_leaf = Vec::new();
            places(shape, &mut is_leaf);
            parts.iter().cycle().zip(is_leaf).filter_map(|(part, is_leaf)| is_leaf.then_some(part)).collect()
        }
        _ => vec![sharding; count],
    }
}
