//! Imports what an HLO module says of itself as the attributes of the MLIR module.

use super::{Attributes, Importer, has_layout};
use crate::bridge::layouts::implied_shape;
use crate::bridge::{Outcome, names};
use crate::diagnostic::Diagnostic;
use crate::hlo::{self, Computation, CrossProgramPrefetch, InputOutputAlias, Instruction, ParameterPart, Signature};
use crate::ir::{Dims, LayoutDetails, Op, Shape};
use crate::mlir::Codec;
use melior::ir::Attribute;
use rustc_hash::FxHashMap;

impl<'c> Importer<'c, '_> {
    pub fn header(&self) -> Outcome<Attributes<'c>> {
        let (codec, module) = (&self.codec, self.module);
        let mut attributes = Attributes::new();
        attributes.extend((!module.name.is_empty()).then(|| ("sym_name", codec.string(&module.name))));
        let entries: Vec<_> =
            module.frontend_attributes.iter().map(|(key, value)| (&**key, codec.string(value))).collect();
        attributes.extend(self.frontend_attributes(&entries)?);
        let flags = [
            (names::IS_SCHEDULED, module.is_scheduled),
            (names::ALIAS_PASSTHROUGH, module.alias_passthrough_params),
            (names::IS_DYNAMIC, module.is_dynamic),
            (names::AUTO_PARTITIONING, module.use_auto_spmd_partitioning),
        ];
        attributes.extend(flags.into_iter().filter(|flag| flag.1).map(|(name, _)| (name, codec.boolean(true))));
        for (name, count) in [(names::REPLICAS, module.replica_count), (names::PARTITIONS, module.num_partitions)] {
            let count =
                count.map(i32::try_from).transpose().map_err(|_| Diagnostic::new("there are too many devices"))?;
            attributes.extend(count.map(|count| (name, codec.integer32(count))));
        }
        attributes.extend(module.spmd_output_sharding.as_ref().map(|it| (names::OUTPUT_SHARDING, self.sharding(it))));
        attributes.extend(
            (!module.backend_config.is_empty()).then(|| (names::BACKEND_CONFIG, codec.string(&module.backend_config))),
        );
        attributes.extend(debug_tables(module).map(|text| (names::DEBUG_TABLES, codec.string(text))));
        let signature = module.signature();
        for (name, list) in self.lists(&signature)?.into_iter().filter(|(_, list)| !list.is_empty()) {
            attributes.push((name, codec.array(&list)));
        }
        self.entry_layout(&signature, &mut attributes)?;
        Ok(attributes)
    }

    /// The attributes that list parameters and results, which flattening renumbers.
    fn lists(&self, signature: &Signature) -> Outcome<[(&'static str, Vec<Attribute<'c>>); 6]> {
        let (codec, module) = (&self.codec, self.module);
        let numbering = Numbering::new(&signature.parameters, &signature.result);
        let number = |part: &ParameterPart| numbering.input(part.parameter, &part.index).map(|it| codec.integer(it));
        let alias = |alias: &InputOutputAlias| {
            let kind = codec.string(if alias.must_alias { "must_alias" } else { "may_alias" });
            let input =
                [("kind", kind), ("parameter_index", codec.integers(&[])), ("parameter_number", number(&alias.input)?)];
            let output = codec.integers(&numbering.output(&alias.output_index)?);
            Ok(codec.dictionary(&[("alias", codec.dictionary(&input)), ("output_index", output)]))
        };
        let prefetch = |it: &CrossProgramPrefetch| {
            let parameters = [
                ("parameter", number(&it.input)?),
                ("indices", codec.integers(&[])),
                ("offset", codec.integer(it.offset)),
            ];
            codec.structure("mhlo", "cross_program_prefetch", &parameters)
        };
        let per_leaf = |flags: &[bool], shapes: &[Shape]| -> Vec<_> {
            let repeats = |index: usize| {
                if flags.len() == shapes.len() && flags.len() > 1 { shapes[index].leaves().count() } else { 1 }
            };
            flags
                .iter()
                .enumerate()
                .flat_map(|(index, &flag)| std::iter::repeat_n(codec.boolean(flag), repeats(index)))
                .collect()
        };
        Ok([
            (names::ALIASES, module.aliases.iter().map(alias).collect::<Outcome<_>>()?),
            (names::DONORS, module.donors.iter().map(number).collect::<Outcome<_>>()?),
            (names::PREFETCHES, module.cross_program_prefetches.iter().map(prefetch).collect::<Outcome<_>>()?),
            (names::PARAMETER_SHARDINGS, module.spmd_parameters_shardings.iter().map(|it| self.sharding(it)).collect()),
            (names::PROPAGATE_TO_PARAMETERS, per_leaf(&module.propagate_sharding_to_parameters, &signature.parameters)),
            (
                names::PROPAGATE_TO_OUTPUT,
                per_leaf(&module.propagate_sharding_to_output, signature.result.as_tuple().unwrap_or_default()),
            ),
        ])
    }

    fn entry_layout(&self, signature: &Signature, attributes: &mut Attributes<'c>) -> Outcome {
        let codec = &self.codec;
        let parameters: Vec<_> = signature.parameters.iter().flat_map(Shape::leaves).collect();
        let results: Vec<_> = signature.result.leaves().collect();
        for ([layouts_name, tiles_name], leaves) in
            [(names::PARAMETER_LAYOUTS, &parameters), (names::RESULT_LAYOUTS, &results)]
        {
            if leaves.iter().any(|leaf| has_layout(leaf) && leaf.as_array().is_some_and(|array| array.rank() > 0)) {
                let layouts = leaves.iter().map(|leaf| codec.layout_of(leaf)).collect::<Outcome<Vec<_>>>()?;
                attributes.push((layouts_name, codec.array(&layouts)));
                attributes
                    .push((tiles_name, codec.array(&leaves.iter().map(|it| tiles(codec, it)).collect::<Vec<_>>())));
            }
        }
        let leaves = || parameters.iter().chain(&results).copied();
        let entry = self.module.entry_computation();
        let is_implied = !has_layout(&entry.root_instruction().shape) && !has_layout(&implied_shape(entry, entry.root));
        if leaves().any(|leaf| details(leaf).is_some()) || !is_implied && !has_layout(&signature.result) {
            attributes.push((names::ENTRY_LAYOUT, self.shape_text(&Shape::Tuple(leaves().cloned().collect()))));
        }
        Ok(())
    }
}

fn debug_tables(module: &hlo::Module) -> Option<String> {
    if module.recovery_table.is_empty() && module.debug_attributes.is_empty() {
        return None;
    }
    let instructions = vec![Instruction::new("nothing", Op::Tuple, Shape::default(), [])];
    let tables = hlo::Module {
        name: "tables".to_owned(),
        computations: vec![Computation { name: "empty".to_owned(), instructions, ..Default::default() }],
        recovery_table: module.recovery_table.clone(),
        debug_attributes: module.debug_attributes.clone(),
        ..Default::default()
    };
    Some(tables.to_string())
}

pub(super) fn details(shape: &Shape) -> Option<&LayoutDetails> {
    match shape {
        Shape::Array(array) | Shape::Buffer(array) => array.layout.as_ref()?.details.as_deref(),
        _ => None,
    }
}

pub(super) fn tiles<'c>(codec: &Codec<'c>, shape: &Shape) -> Attribute<'c> {
    let tiles = details(shape).into_iter().flat_map(|details| &details.tiles);
    codec.array(&tiles.map(|tile| codec.indices(tile.iter().copied())).collect::<Vec<_>>())
}

/// The number that each leaf of some inputs and an output has once they are flattened.
pub(super) struct Numbering {
    inputs: FxHashMap<Dims, i64>,
    outputs: FxHashMap<Dims, i64>,
}

impl Numbering {
    pub fn new<'s>(inputs: impl IntoIterator<Item = &'s Shape>, output: &Shape) -> Self {
        fn number(shape: &Shape, path: Dims, numbers: &mut FxHashMap<Dims, i64>) {
            match shape {
                Shape::Tuple(parts) => {
                    (0..)
                        .zip(parts)
                        .for_each(|(index, part)| number(part, path.iter().copied().chain([index]).collect(), numbers));
                }
                _ => drop(numbers.insert(path, numbers.len() as i64)),
            }
        }

        let mut numbering = Self { inputs: FxHashMap::default(), outputs: FxHashMap::default() };
        (0..).zip(inputs).for_each(|(index, input)| number(input, Dims::from_slice(&[index]), &mut numbering.inputs));
        number(output, Dims::new(), &mut numbering.outputs);
        numbering
    }

    pub fn input(&self, input: i64, path: &[i64]) -> Outcome<i64> {
        let found = self.inputs.get(&[input].iter().chain(path).copied().collect::<Dims>());
        found.copied().ok_or_else(|| {
            Diagnostic::new(format!("MLIR can only alias arrays, and input {input} has none at {path:?}"))
        })
    }

    /// The path to a leaf of the output: none if it is the only one.
    pub fn output(&self, path: &[i64]) -> Outcome<Dims> {
        let found = self.outputs.get(path);
        let found = found.ok_or_else(|| {
            Diagnostic::new(format!("MLIR can only alias arrays, and the result has none at {path:?}"))
        })?;
        Ok(std::iter::once(*found).filter(|_| self.outputs.len() > 1).collect())
    }
}
