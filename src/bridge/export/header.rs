//! Exports the attributes of the module and of `@main` as what an HLO module says of itself.

use super::annotations::{frontend_attributes, same_but_for_layouts, shape, sharding};
use super::{Exporter, each, identifier, malformed, optional, read};
use crate::bridge::layouts::{implied_shape, without_layouts};
use crate::bridge::{Outcome, names};
use crate::diagnostic::Diagnostic;
use crate::hlo::{self, Computation, CrossProgramPrefetch, InputOutputAlias, ParameterPart, Signature};
use crate::ir::{Dims, Layout, Shape};
use crate::mlir::{self, prelude::*};
use melior::ir::{Attribute, OperationRef};

impl<'c: 'a, 'a> Exporter<'c, 'a> {
    pub fn header(&mut self, root: OperationRef<'c, 'a>, main: OperationRef<'c, 'a>) -> Outcome {
        let module = &mut self.module;
        let flag = |name| read(root, name, Attribute::as_bool).map(Option::unwrap_or_default);
        let flags = |name| read(root, name, |it| each(it, Attribute::as_bool)).map(Option::unwrap_or_default);
        let count = |name| read(root, name, Attribute::as_integer).map(|count| count.filter(|&count| count != 1));
        module.name = identifier(root.symbol_name().unwrap_or("main"));
        module.is_scheduled = flag(names::IS_SCHEDULED)?;
        module.alias_passthrough_params = flag(names::ALIAS_PASSTHROUGH)?;
        module.is_dynamic = flag(names::IS_DYNAMIC)?;
        module.use_auto_spmd_partitioning = flag(names::AUTO_PARTITIONING)?;
        module.propagate_sharding_to_parameters = flags(names::PROPAGATE_TO_PARAMETERS)?;
        module.propagate_sharding_to_output = flags(names::PROPAGATE_TO_OUTPUT)?;
        (module.replica_count, module.num_partitions) = (count(names::REPLICAS)?, count(names::PARTITIONS)?);
        module.frontend_attributes =
            root.find(names::FRONTEND_ATTRIBUTES).map(frontend_attributes).transpose()?.unwrap_or_default();
        module.backend_config = read(root, names::BACKEND_CONFIG, Attribute::as_bytes)?.unwrap_or_default().to_vec();
        module.spmd_output_sharding = root.find(names::OUTPUT_SHARDING).map(sharding).transpose()?;
        let shardings = read(root, names::PARAMETER_SHARDINGS, Attribute::as_array)?.unwrap_or_default();
        module.spmd_parameters_shardings = shardings.into_iter().map(sharding).collect::<Outcome<_>>()?;
        module.cross_program_prefetches = read(root, names::PREFETCHES, |it| each(it, prefetch))?.unwrap_or_default();
        if let Some(text) = read(root, names::DEBUG_TABLES, Attribute::as_str)? {
            let tables = hlo::parse(text).map_err(|_| malformed(names::DEBUG_TABLES))?;
            (module.recovery_table, module.debug_attributes) = (tables.recovery_table, tables.debug_attributes);
        }
        aliasing(root, main, module)?;
        let layout = entry_layout(root, module.entry_computation())?;
        module.set_entry_layout(Some(layout));
        self.note_meshes(root);
        Ok(())
    }
}

fn prefetch(attribute: Attribute) -> Option<CrossProgramPrefetch> {
    let entries = attribute.parameters("cross_program_prefetch")?;
    let input = ParameterPart {
        parameter: entries.entry("parameter")?.as_integer()?,
        index: entries.entry("indices")?.as_integers()?,
    };
    Some(CrossProgramPrefetch { input, offset: entries.entry("offset").map_or(Some(0), Attribute::as_integer)? })
}

/// Aliases and donors, which XLA's importer lists on the module and JAX marks on the arguments.
fn aliasing(root: OperationRef, main: OperationRef, module: &mut hlo::Module) -> Outcome {
    let alias = |attribute: Attribute| {
        let input = attribute.entry("alias")?;
        let (parameter, index) =
            (input.entry("parameter_number")?.as_integer()?, input.entry("parameter_index")?.as_integers()?);
        let (output_index, kind) = (attribute.entry("output_index")?.as_integers()?, input.entry("kind")?.as_str()?);
        Some(InputOutputAlias {
            output_index,
            input: ParameterPart { parameter, index },
            must_alias: kind == "must_alias",
        })
    };
    let whole = |parameter| ParameterPart { parameter, index: Dims::new() };
    module.aliases = read(root, names::ALIASES, |it| each(it, alias))?.unwrap_or_default();
    module.donors = read(root, names::DONORS, Attribute::as_integers)?.into_iter().flatten().map(whole).collect();
    let results =
        main.body(0).and_then(|block| block.operations().last()).map_or(0, |last| last.operand_count() as i64);
    for (parameter, attributes) in (0..).zip(read(main, "arg_attrs", Attribute::as_array)?.unwrap_or_default()) {
        if attributes.entry("jax.buffer_donor").and_then(Attribute::as_bool) == Some(true) {
            module.donors.push(whole(parameter));
        }
        let name = "tf.aliasing_output";
        if let Some(output) =
            optional(name, attributes.entry(name), |it| it.as_integer().filter(|it| (0..results).contains(it)))?
        {
            let output_index = [output].into_iter().filter(|_| results != 1).collect();
            module.aliases.push(InputOutputAlias { output_index, input: whole(parameter), must_alias: false });
        }
    }
    module.aliases.sort_by(|left, right| left.output_index.cmp(&right.output_index));
    Ok(())
}

/// The layouts that the caller sees, whichever the entry's own instructions have.
fn entry_layout(root: OperationRef, entry: &Computation) -> Outcome<Signature> {
    let mut parameters = Shape::Tuple(entry.parameters.iter().map(|&id| without_layouts(&entry[id].shape)).collect());
    let mut result = implied_shape(entry, entry.root);
    for (names, shape) in [(names::PARAMETER_LAYOUTS, &mut parameters), (names::RESULT_LAYOUTS, &mut result)] {
        for (name, set) in names.into_iter().zip([set_order as Setter, set_tiles]) {
            let Some(attribute) = root.find(name) else { continue };
            // One result may stand alone in the list, even if it is a tuple.
            let only = attribute.as_array().filter(|parts| parts.len() == 1).map(|parts| parts[0]);
            let fits = shape.as_tuple().is_some() && set_all(shape, attribute, set).is_some()
                || only.is_some_and(|only| set_all(shape, only, set).is_some());
            if !fits {
                return Err(Diagnostic::new(format!("the attribute {name} does not fit the type of @main")));
            }
        }
    }
    let mut both = Shape::Tuple(vec![parameters, result]);
    if let Some(kept) = root.find(names::ENTRY_LAYOUT) {
        overlay(&mut both, &mut shape(names::ENTRY_LAYOUT, kept)?.leaves());
    }
    let Some([Shape::Tuple(parameters), result]) = both.as_tuple() else { unreachable!("only leaves were replaced") };
    Ok(Signature { parameters: parameters.clone(), result: result.clone() })
}

/// Replaces each leaf with the next of some others, if only its layout differs.
fn overlay<'s>(shape: &mut Shape, leaves: &mut impl Iterator<Item = &'s Shape>) {
    match shape {
        Shape::Tuple(parts) => parts.iter_mut().for_each(|part| overlay(part, leaves)),
        leaf => {
            if let Some(kept) = leaves.next().filter(|kept| same_but_for_layouts(kept, leaf)) {
                leaf.clone_from(kept);
            }
        }
    }
}

type Setter = fn(&mut Shape, Attribute) -> Option<()>;

/// Applies an attribute that nests as a shape does to each of its leaves.
fn set_all(shape: &mut Shape, attribute: Attribute, set: Setter) -> Option<()> {
    let Shape::Tuple(shapes) = shape else { return set(shape, attribute) };
    let parts = attribute.as_array().filter(|parts| parts.len() == shapes.len() || parts.is_empty())?;
    shapes.iter_mut().zip(parts).try_for_each(|(shape, part)| set_all(shape, part, set))
}

fn change_layout(shape: &mut Shape, change: impl FnOnce(&mut Layout) -> Option<()>) -> Option<()> {
    let (Shape::Array(array) | Shape::Buffer(array)) = shape else { return Some(()) };
    let mut layout = array.layout.take().unwrap_or_else(|| Layout::row_major(array.rank()));
    change(&mut layout)?;
    array.layout = Some(layout).filter(|layout| layout.details.is_some() || !layout.is_row_major());
    Some(())
}

pub(super) fn set_order(shape: &mut Shape, attribute: Attribute) -> Option<()> {
    change_layout(shape, |layout| {
        layout.minor_to_major =
            Some(mlir::layout(attribute)?.minor_to_major).filter(|it| it.len() == layout.minor_to_major.len())?;
        Some(())
    })
}

pub(super) fn set_tiles(shape: &mut Shape, attribute: Attribute) -> Option<()> {
    change_layout(shape, |layout| {
        let tiles = each(attribute, Attribute::as_integers)?;
        if !tiles.is_empty() {
            layout.details.get_or_insert_default().tiles = tiles;
        }
        Some(())
    })
}
