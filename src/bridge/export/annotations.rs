//! Reads what any op or argument may carry: shardings, frontend attributes, configs, layouts and control dependencies.

use super::builder::Builder;
use super::{Exporter, each, malformed, optional};
use crate::bridge::{Outcome, names};
use crate::diagnostic::Diagnostic;
use crate::hlo::{
    Annotations, FrontendAttributes, InstructionId, Metadata, Origin, OriginalArray, OriginalValue, Sharding,
    ShardingKind, Statistics,
};
use crate::ir::{Dims, Shape};
use crate::mlir::prelude::*;
use melior::ir::{Attribute, Location, OperationRef};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// What an op carries, in the terms of HLO.
#[derive(Clone, Default)]
pub(super) struct Notes<'c> {
    pub metadata: Option<Arc<Metadata>>,
    pub annotations: Option<Box<Annotations>>,
    /// The result with its layouts.
    pub shape: Option<Shape>,
    pub opcode: Option<&'c str>,
    origin: Option<(Attribute<'c>, Option<&'c str>)>,
    is_replicated: bool,
    name: Option<&'c str>,
    predecessors: Vec<&'c str>,
}

impl Notes<'_> {
    pub fn annotations(&mut self) -> &mut Annotations {
        self.annotations.get_or_insert_default()
    }

    pub fn sharding(&self) -> Option<&Sharding> {
        self.annotations.as_ref()?.sharding.as_ref()
    }

    pub fn set_frontend_attribute(&mut self, key: &str, value: impl ToString) {
        self.annotations().frontend_attributes.insert(key.to_owned(), value.to_string());
    }
}

impl<'c: 'a, 'a> Exporter<'c, 'a> {
    /// Reads the annotations of an op, or of an argument of a function. Those of other tools are not HLO's concern.
    pub fn notes(
        &mut self,
        owner: OperationRef<'c, 'a>,
        annotations: impl Iterator<Item = (&'c str, Attribute<'c>)>,
        location: Location<'c>,
    ) -> Outcome<Notes<'c>> {
        let mut notes = Notes { metadata: self.locations.metadata(location), ..Default::default() };
        let mut call_hierarchy = None;
        for (name, value) in annotations {
            let text = || value.as_str().ok_or_else(|| malformed(name));
            match name {
                names::SHARDING => notes.annotations().sharding = Some(sharding(value)?),
                names::FRONTEND_ATTRIBUTES => {
                    notes.annotations().frontend_attributes.extend(frontend_attributes(value)?)
                }
                names::BACKEND_CONFIG => {
                    notes.annotations().backend_config = value.as_bytes().ok_or_else(|| malformed(name))?.to_vec()
                }
                names::XLA_SHAPE | names::SHAPE if notes.shape.is_none() => notes.shape = Some(shape(name, value)?),
                names::ORIGINAL_VALUE => notes.origin = Some((value, None)),
                names::CALL_HIERARCHY => call_hierarchy = Some(text()?),
                names::OPCODE => notes.opcode = Some(text()?),
                names::NAME => notes.name = Some(text()?),
                names::CONTROL_PREDECESSORS => {
                    notes.predecessors = each(value, Attribute::as_str).ok_or_else(|| malformed(name))?
                }
                names::STATISTICS => notes.annotations().statistics = optional(name, Some(value), statistics)?,
                names::METADATA => other_metadata(value, Arc::make_mut(notes.metadata.get_or_insert_default())),
                names::PARAMETER_REPLICATION => {
                    notes.annotations().parameter_replication =
                        optional(name, Some(value), |it| each(it, Attribute::as_bool))?
                            .filter(|leaves| !leaves.is_empty());
                }
                "mhlo.is_same_data_across_replicas" => notes.is_replicated = value.as_bool() == Some(true),
                "sdy.sharding" => self.note_shardy(owner, value, &mut notes)?,
                "sdy.sharding_rule" => notes.set_frontend_attribute("xla.sdy.sharding_rule", value),
                _ => {}
            }
        }
        if let Some(payload) =
            notes.annotations.as_mut().and_then(|it| it.frontend_attributes.remove("xla_metadata_payload"))
        {
            Arc::make_mut(notes.metadata.get_or_insert_default()).payload = Some(payload.into_bytes());
        }
        notes.origin = notes.origin.map(|(origin, _)| (origin, call_hierarchy));
        Ok(notes)
    }
}

impl<'c: 'a, 'a> Builder<'_, 'c, 'a> {
    /// Moves the current op's annotations to an instruction.
    pub fn annotate(&mut self, id: InstructionId) {
        let (notes, instruction) = (std::mem::take(&mut self.notes), &mut self.computation[id]);
        (instruction.metadata, instruction.annotations) = (notes.metadata, notes.annotations);
        // A pass may have changed the op's type since, and left this behind.
        if let Some(shape) = notes.shape.filter(|shape| same_but_for_layouts(shape, &instruction.shape)) {
            instruction.shape = shape;
        }
        if let Some((origin, calls)) = notes.origin {
            instruction.annotations_mut().origin = self::origin(origin, calls, &instruction.shape);
        }
        if notes.is_replicated {
            instruction.annotations_mut().parameter_replication = Some(vec![true; instruction.shape.leaves().count()]);
        }
        if let Some(annotations) = &mut instruction.annotations {
            annotations.sharding = annotations.sharding.take().map(|sharding| fitted(sharding, &instruction.shape));
        }
        self.order.add(id, notes.name, &notes.predecessors);
    }
}

/// A sharding as HLO text, or as the bytes of an `OpSharding`.
pub(super) fn sharding(attribute: Attribute) -> Outcome<Sharding> {
    let bytes = attribute.as_bytes().ok_or_else(|| malformed(names::SHARDING))?;
    let sharding = match str::from_utf8(bytes) {
        Ok(text) if text.trim_start_matches(' ').starts_with('{') => text.parse(),
        _ => Sharding::from_proto(bytes),
    };
    sharding.map_err(|error| Diagnostic::new(format!("in the sharding {attribute}: {error}")))
}

pub(super) fn shape(name: &str, attribute: Attribute) -> Outcome<Shape> {
    let text = attribute.as_str().ok_or_else(|| malformed(name))?;
    text.parse().map_err(|error| Diagnostic::new(format!("in the attribute {name}: {error}")))
}

pub(super) fn frontend_attributes(attribute: Attribute) -> Outcome<FrontendAttributes> {
    let entry = |(key, value): (&str, Attribute)| {
        let text = if value.is_string() { value.as_str()?.to_owned() } else { value.to_string() };
        Some((key.to_owned(), text))
    };
    let entries = attribute.as_dictionary().and_then(|entries| entries.into_iter().map(entry).collect());
    entries.ok_or_else(|| Diagnostic::new(format!("{} must be a dictionary of UTF-8 text", names::FRONTEND_ATTRIBUTES)))
}

pub(super) fn same_but_for_layouts(left: &Shape, right: &Shape) -> bool {
    match (left, right) {
        (Shape::Array(left), Shape::Array(right)) | (Shape::Buffer(left), Shape::Buffer(right)) => {
            (left.element, &left.dims, left.dynamic) == (right.element, &right.dims, right.dynamic)
        }
        (Shape::Tuple(left), Shape::Tuple(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| same_but_for_layouts(left, right))
        }
        _ => left == right,
    }
}

/// A sharding as a tuple for a tuple, and otherwise as none.
pub(super) fn fitted(sharding: Sharding, shape: &Shape) -> Sharding {
    match (&sharding.kind, shape) {
        (ShardingKind::Tuple(_), Shape::Tuple(_)) => sharding,
        (ShardingKind::Tuple(parts), _) if parts.len() == 1 => parts[0].clone(),
        (_, Shape::Tuple(_)) => ShardingKind::Tuple(vec![sharding; shape.leaves().count().max(1)]).into(),
        _ => sharding,
    }
}

/// The sharding of a tuple from those of its elements. One that has none is replicated.
pub(super) fn tuple_sharding(elements: &[Option<Sharding>], tuple: &Shape) -> Sharding {
    let mut leaves = Vec::new();
    for (index, shape) in tuple.as_tuple().unwrap_or_default().iter().enumerate() {
        match fitted(elements.get(index).cloned().flatten().unwrap_or_default(), shape) {
            Sharding { kind: ShardingKind::Tuple(parts), .. } => leaves.extend(parts),
            sharding => leaves.push(sharding),
        }
    }
    ShardingKind::Tuple(leaves).into()
}

pub(super) fn element_sharding(tuple: &Sharding, shapes: &[Shape], index: usize) -> Option<Sharding> {
    let ShardingKind::Tuple(parts) = &tuple.kind else { return Some(tuple.clone()) };
    if parts.len() == shapes.len() {
        return parts.get(index).cloned();
    }
    let count = |shape: &Shape| shape.leaves().count().max(1);
    let start = shapes.iter().take(index).map(count).sum();
    Some(ShardingKind::Tuple(parts.get(start..)?.get(..count(shapes.get(index)?))?.to_vec()).into())
}

fn origin(attribute: Attribute, calls: Option<&str>, shape: &Shape) -> Option<Origin> {
    fn tree(shape: &Shape, path: Dims, arrays: &mut FxHashMap<Dims, OriginalArray>) -> OriginalValue {
        let Shape::Tuple(parts) = shape else { return OriginalValue::Array(arrays.remove(&path)) };
        let part = |(index, part)| tree(part, path.iter().copied().chain([index]).collect(), arrays);
        OriginalValue::Tuple((0..).zip(parts).map(part).collect())
    }

    let parameters = attribute.parameters("original_value")?;
    let array = |element: Attribute| {
        let element = element.parameters("original_value_element")?;
        let array = element.entry("original_array")?.parameters("original_array")?;
        let (instruction, index) =
            (array.entry("instruction_name")?.as_str()?.to_owned(), array.entry("shape_index")?.as_integers()?);
        Some((element.entry("shape_index")?.as_integers()?, OriginalArray { instruction, index }))
    };
    let mut arrays = parameters.entry("elements")?.as_array()?.into_iter().filter_map(array).collect();
    Some(if parameters.entry("is_synthetic_call")?.as_bool()? {
        Origin { value: OriginalValue::Array(None), call_hierarchy: Some(String::new()) }
    } else {
        Origin { value: tree(shape, Dims::new(), &mut arrays), call_hierarchy: calls.map(str::to_owned) }
    })
}

fn statistics(attribute: Attribute) -> Option<Statistics> {
    let figure = |figure: &Attribute| match figure.as_array()?[..] {
        [name, value] => Some((name.as_str()?.to_owned(), value.as_float()?)),
        _ => None,
    };
    let parts = attribute.as_array()?;
    let (index, figures) = parts.split_first()?;
    Some(Statistics {
        visualizing_index: index.as_integer()?,
        values: figures.iter().map(figure).collect::<Option<_>>()?,
    })
}

fn other_metadata(entries: Attribute, metadata: &mut Metadata) {
    let text = |name| entries.entry(name).and_then(Attribute::as_str).unwrap_or_default().to_owned();
    metadata.deduplicated_name = text("deduplicated_name");
    metadata.scheduling_name = text("scheduling_name");
    metadata.scheduler_cost_source = text("scheduler_cost_source");
    metadata.profile_type = entries
        .entry("profile_type")
        .and_then(Attribute::as_integers)
        .into_iter()
        .flatten()
        .map(|it| it as i32)
        .collect();
    metadata.payload = entries.entry("payload").and_then(Attribute::as_bytes).map(<[u8]>::to_vec);
    metadata.scheduler_cost_us = entries.entry("scheduler_cost_us").and_then(Attribute::as_float).unwrap_or(0.0) as f32;
}
