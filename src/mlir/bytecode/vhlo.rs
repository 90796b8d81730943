//! VHLO, the versioned copy of StableHLO, read as StableHLO.
//!
//! A VHLO op has every attribute, defaults included, and has the fields of a structure as attributes of their own.

use super::cursor::Cursor;
use super::entries::Entries;
use super::layouts::parameter_names;
use super::{Result, damaged, unsupported};
use crate::mlir::Codec;
use crate::mlir::prelude::*;
use melior::ir::{Attribute, Type};

/// The types that have no parameters.
#[rustfmt::skip]
const PLAIN_TYPES: &[(u64, &str)] = &[
    (0, "i1"), (9, "index"), (33, "none"), (22, "!stablehlo.token"),
    (31, "i2"), (10, "i4"), (11, "i8"), (12, "i16"), (13, "i32"), (14, "i64"),
    (32, "ui2"), (15, "ui4"), (16, "ui8"), (17, "ui16"), (18, "ui32"), (19, "ui64"),
    (2, "bf16"), (3, "f16"), (34, "tf32"), (4, "f32"), (5, "f64"),
    (37, "f4E2M1FN"), (38, "f6E2M3FN"), (39, "f6E3M2FN"),
    (36, "f8E3M4"), (35, "f8E4M3"), (6, "f8E4M3FN"), (27, "f8E4M3FNUZ"), (29, "f8E4M3B11FNUZ"),
    (7, "f8E5M2"), (28, "f8E5M2FNUZ"), (40, "f8E8M0FNU"),
];

const CONVOLUTION: &str = "batch_group_count feature_group_count lhs_dilation precision_config rhs_dilation \
    window_reversal window_strides input_batch_dimension input_feature_dimension input_spatial_dimensions \
    kernel_input_feature_dimension kernel_output_feature_dimension kernel_spatial_dimensions output_batch_dimension \
    output_feature_dimension output_spatial_dimensions";
const GATHER: &str = "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims start_index_map";
const GATHER_BATCHING: &str = "operand_batching_dims start_indices_batching_dims";
const GROUPS: &str = "channel_id replica_groups";

/// For some ops, the attributes that each version adds, from the first.
#[rustfmt::skip]
const OPS: &[(&str, &[&[&str]])] = &[
    (
        "abs add after_all and async_done async_start atan2 bitcast_convert case ceil clamp complex convert \
         count_leading_zeros create_token divide dynamic_pad dynamic_reshape dynamic_update_slice floor fma if imag \
         is_finite maximum minimum multiply negate not optimization_barrier or partition_id popcnt power real \
         real_dynamic_slice remainder replica_id reshape return round_nearest_afz round_nearest_even select shift_left \
         shift_right_arithmetic shift_right_logical sign subtract tuple uniform_dequantize uniform_quantize while xor",
        &[&[]],
    ),
    (
        "cbrt cosine exponential exponential_minus_one log log_plus_one logistic rsqrt sine sqrt tan tanh",
        &[&[], &["result_accuracy"]],
    ),
    ("exp2 log2", &[&["result_accuracy"]]),
    ("all_gather", &[&[GROUPS, "all_gather_dim use_global_device_ids"], &[]]),
    ("all_reduce", &[&[GROUPS, "use_global_device_ids"], &[]]),
    ("all_to_all", &[&[GROUPS, "concat_dimension split_count split_dimension"], &[]]),
    ("batch_norm_grad batch_norm_inference batch_norm_training", &[&["epsilon feature_index"]]),
    ("broadcast", &[&["broadcast_sizes"]]),
    ("broadcast_in_dim", &[&["broadcast_dimensions"]]),
    ("call", &[&["callee"]]),
    ("cholesky", &[&["lower"]]),
    ("collective_broadcast", &[&[GROUPS], &["has_dynamic_root"]]),
    ("collective_permute", &[&["channel_id source_target_pairs"]]),
    ("collective_reduce", &[&[GROUPS, "has_dynamic_root use_global_device_ids"]]),
    ("compare", &[&["compare_type comparison_direction"]]),
    ("composite", &[&["composite_attributes decomposition name version"], &[]]),
    ("concatenate get_dimension_size set_dimension_size", &[&["dimension"]]),
    ("constant", &[&["value"]]),
    ("convolution", &[&[CONVOLUTION, "padding"]]),
    ("cross-replica-sum", &[&["replica_groups"]]),
    ("custom_call", &[
        &["api_version backend_config call_target_name called_computations has_side_effect operand_layouts \
           output_operand_aliases result_layouts"],
        &["result_tilings"],
    ]),
    ("dot", &[&["precision_config"]]),
    ("dot_general", &[
        &["lhs_batching_dimensions lhs_contracting_dimensions precision_config rhs_batching_dimensions \
           rhs_contracting_dimensions"],
        &["accumulation_type allow_imprecise_accumulation lhs_component_count lhs_precision_type \
           num_primitive_operations rhs_component_count rhs_precision_type"],
        &["block_scaling_config sparsity_config"],
    ]),
    ("dynamic_broadcast_in_dim", &[&["broadcast_dimensions known_expanding_dimensions known_nonexpanding_dimensions"]]),
    ("dynamic_conv", &[&[CONVOLUTION], &[]]),
    ("dynamic_gather", &[&[GATHER], &[GATHER_BATCHING]]),
    ("dynamic_iota iota", &[&["iota_dimension"]]),
    ("dynamic_slice", &[&["slice_sizes"]]),
    ("einsum unary_einsum", &[&["einsum_config"]]),
    ("fft", &[&["fft_length fft_type"]]),
    ("func", &[&["arg_attrs function_type res_attrs sym_name sym_visibility"]]),
    ("gather", &[&[GATHER, "slice_sizes"], &[GATHER_BATCHING]]),
    ("get_tuple_element", &[&["index"]]),
    ("infeed", &[&["infeed_config layout"]]),
    ("map reduce reverse", &[&["dimensions"]]),
    ("outfeed", &[&["outfeed_config"]]),
    ("pad", &[&["edge_padding_high edge_padding_low interior_padding"]]),
    ("recv send", &[&["channel_id channel_type is_host_transfer"], &["source_target_pairs"]]),
    ("reduce_precision", &[&["exponent_bits mantissa_bits"]]),
    ("reduce_scatter", &[&[GROUPS, "scatter_dimension use_global_device_ids"]]),
    ("reduce_window", &[&["base_dilations padding window_dilations window_dimensions window_strides"]]),
    ("rng", &[&["rng_distribution"]]),
    ("rng_bit_generator", &[&["rng_algorithm"]]),
    ("scatter", &[
        &["index_vector_dim indices_are_sorted inserted_window_dims scatter_dims_to_operand_dims unique_indices \
           update_window_dims"],
        &["input_batching_dims scatter_indices_batching_dims"],
    ]),
    ("select_and_scatter", &[&["padding window_dimensions window_strides"]]),
    ("slice", &[&["limit_indices start_indices strides"]]),
    ("sort", &[&["dimension is_stable"]]),
    ("torch_index_select", &[&["batch_dims dim"]]),
    ("transpose", &[&["permutation"]]),
    ("triangular_solve", &[&["left_side lower transpose_a unit_diagonal"]]),
];

/// The op that `name_vN` is a version of, and its attributes in the order of its properties.
pub(super) fn versioned(mnemonic: &str) -> Option<(&str, Vec<&'static str>)> {
    let (op, version) = mnemonic.rsplit_once("_v")?;
    let (_, versions) = OPS.iter().find(|(ops, _)| ops.split(' ').any(|name| name == op))?;
    let versions = versions.get(..version.parse().ok().filter(|&version| version > 0)?)?;
    let mut names: Vec<_> = versions.iter().copied().flatten().flat_map(|names| names.split(' ')).collect();
    // The one attribute that a version took away.
    if mnemonic == "dynamic_conv_v1" {
        names.push("padding");
    }
    names.sort_unstable();
    Some((op, names))
}

impl<'c> Entries<'c, '_> {
    pub(super) fn vhlo_attribute(&mut self, code: u64, cursor: &mut Cursor) -> Result<Attribute<'c>> {
        let codec = self.codec;
        match code {
            1 => self.attributes(cursor).map(|elements| codec.array(&elements)),
            2 => cursor.unsigned().map(|value| codec.boolean(value != 0)),
            5 => cursor.unsigned().map(|api_version| codec.integer32(api_version as i32)),
            6 => self.dictionary(cursor),
            8 | 9 => self.number(cursor),
            14 => self.file.string(cursor).map(|text| codec.string(text)),
            15 => self.dense_elements(cursor),
            17 => self.ty(cursor).map(|ty| codec.type_attribute(ty)),
            _ => self.laid_out_attribute("vhlo", code, cursor),
        }
    }

    pub(super) fn vhlo_type(&mut self, code: u64, cursor: &mut Cursor) -> Result<Type<'c>> {
        match code {
            1 => self.complex_type(cursor),
            8 => self.function_type(cursor),
            20 | 21 => self.tensor_type(cursor, code == 21),
            23 => self.types(cursor).map(|members| self.codec.tuple_type(&members)),
            25 => self.unranked_tensor_type(cursor),
            41 => self.memref_type(cursor, false),
            42 => self.hlo_type("stablehlo", 1, cursor),
            24 | 30 => Err(unsupported("a quantized type")),
            43 => Err(unsupported("the type f8E5M3FNU")),
            _ => self.plain_type("vhlo", PLAIN_TYPES, code),
        }
    }
}

/// The attributes of one op, on their way from VHLO to StableHLO.
pub(super) struct Upgrade<'c, 'a> {
    pub codec: &'a Codec<'c>,
    pub attributes: &'a mut Vec<(&'c str, Attribute<'c>)>,
}

impl<'c> Upgrade<'c, '_> {
    /// Rewrites the attributes that VHLO declares for an op.
    pub fn run(mut self, op: &str) -> Result<()> {
        let codec = self.codec;
        match op {
            "convolution" | "dynamic_conv" => self.gather("dimension_numbers", "conv")?,
            "gather" | "dynamic_gather" => self.gather("dimension_numbers", "gather")?,
            "scatter" => self.gather("scatter_dimension_numbers", "scatter")?,
            "dot_general" => self.dot_general()?,
            "custom_call" if ["operand_layouts", "result_layouts"].iter().all(|name| self.has(name, is_empty)) => {
                self.attributes.retain(|(name, _)| !name.ends_with("_layouts"));
            }
            _ => {}
        }
        self.channel()?;
        self.attributes.retain(|&(name, value)| !is_default(op, name, value));
        for (name, value) in self.attributes {
            *value = match *name {
                "use_global_device_ids" | "has_dynamic_root" if value.is_bool() => codec.unit(),
                "callee" | "decomposition" => symbol(codec, *value)?,
                "called_computations" => {
                    let names = value.as_array().ok_or_else(|| damaged("called_computations is not an array"))?;
                    codec.array(&names.into_iter().map(|name| symbol(codec, name)).collect::<Result<Vec<_>>>()?)
                }
                _ => *value,
            };
        }
        Ok(())
    }

    fn has(&self, name: &str, test: fn(Attribute) -> bool) -> bool {
        self.attributes.iter().any(|&(found, value)| found == name && test(value))
    }

    fn take(&mut self, name: &str) -> Option<Attribute<'c>> {
        let place = self.attributes.iter().position(|&(found, _)| found == name)?;
        Some(self.attributes.swap_remove(place).1)
    }

    fn take_parameters(&mut self, mnemonic: &str) -> Vec<(&'static str, Attribute<'c>)> {
        parameter_names(mnemonic).filter_map(|name| Some((name, self.take(name)?))).collect()
    }

    fn add(&mut self, name: &'c str, mnemonic: &str, parameters: &[(&str, Attribute<'c>)]) -> Result<()> {
        self.attributes.push((name, self.codec.structure("stablehlo", mnemonic, parameters)?));
        Ok(())
    }

    /// Puts the parameters of a structure together again.
    fn gather(&mut self, name: &'c str, mnemonic: &str) -> Result<()> {
        let parameters = self.take_parameters(mnemonic);
        self.add(name, mnemonic, &parameters)
    }

    fn channel(&mut self) -> Result<()> {
        let (Some(handle), ty) = (self.take("channel_id"), self.take("channel_type")) else { return Ok(()) };
        if ty.is_none() && handle.as_integer() == Some(0) {
            return Ok(());
        }
        self.add(
            "channel_handle",
            "channel_handle",
            &[("handle", handle), ("type", ty.unwrap_or(self.codec.integer(0)))],
        )
    }

    fn dot_general(&mut self) -> Result<()> {
        self.gather("dot_dimension_numbers", "dot")?;
        let algorithm = self.take_parameters("dot_algorithm");
        if algorithm.iter().any(|&(_, value)| !is_none(value)) {
            self.add("algorithm", "dot_algorithm", &algorithm)?;
        }
        // Each of these is a dictionary of two dictionaries.
        for name in ["block_scaling_config", "sparsity_config"] {
            let Some(config) = self.take(name).filter(|&config| !is_none(config)) else { continue };
            let entries = |value: Attribute<'c>| {
                value.as_dictionary().ok_or_else(|| damaged(format_args!("{name} is not a dictionary")))
            };
            let mut sides = entries(config)?;
            for (_, side) in &mut sides {
                let mut parameters = entries(*side)?;
                for (_, value) in &mut parameters {
                    *value = value.as_integers().map_or(*value, |list| self.codec.integers(&list));
                }
                *side = self.codec.structure("stablehlo", &format!("tensor_{name}"), &parameters)?;
            }
            self.add(name, name, &sides)?;
        }
        Ok(())
    }
}

fn symbol<'c>(codec: &Codec<'c>, name: Attribute<'c>) -> Result<Attribute<'c>> {
    name.as_str().map(|name| codec.symbol(name)).ok_or_else(|| damaged("the name of a function is not a string"))
}

/// Whether it is the type `none`, which stands for a missing value.
fn is_none(value: Attribute) -> bool {
    value.as_type().is_some_and(|ty| ty.is_none())
}

fn is_empty(value: Attribute) -> bool {
    value.as_bytes().is_some_and(<[u8]>::is_empty)
        || value.as_array().is_some_and(|elements| elements.is_empty())
        || value.as_dictionary().is_some_and(|entries| entries.is_empty())
}

/// Whether StableHLO says the same by leaving the attribute out.
fn is_default(op: &str, name: &str, value: Attribute) -> bool {
    let all_are = |expected| value.as_integers().is_some_and(|list| list.iter().all(|&found| found == expected));
    let is_word = |value: Attribute, word| {
        value.as_struct().and_then(|(_, parameters)| parameters.entry("value")?.as_str()) == Some(word)
    };
    match (op, name) {
        (_, "window_strides" | "lhs_dilation" | "rhs_dilation" | "base_dilations" | "window_dilations") => all_are(1),
        // This one has an operand for it.
        ("dynamic_conv", "padding") => true,
        (_, "padding" | "window_reversal") => all_are(0),
        ("send" | "recv", "source_target_pairs")
        | (_, "known_expanding_dimensions" | "known_nonexpanding_dimensions") => {
            value.as_integers().is_some_and(|list| list.is_empty())
        }
        ("cholesky", "lower")
        | (_, "has_side_effect" | "indices_are_sorted" | "unique_indices" | "is_host_transfer" | "is_stable")
        | (_, "use_global_device_ids" | "has_dynamic_root") => value.as_bool() == Some(false),
        ("func", "arg_attrs" | "res_attrs" | "sym_visibility")
        | (_, "infeed_config" | "outfeed_config" | "layout" | "composite_attributes")
        | (_, "backend_config" | "called_computations" | "output_operand_aliases" | "result_tilings") => {
            is_empty(value)
        }
        ("sort", "dimension") => value.as_integer() == Some(-1),
        (_, "version") => value.as_integer() == Some(0),
        (_, "api_version") => value.as_integer() == Some(1),
        (_, "compare_type") => is_word(value, "NOTYPE"),
        (_, "precision_config") => value.as_array().is_some_and(|all| all.into_iter().all(|it| is_word(it, "DEFAULT"))),
        (_, "result_accuracy") => {
            value.parameters("result_accuracy").and_then(|it| it.entry("mode")).is_some_and(|it| is_word(it, "DEFAULT"))
        }
        _ => false,
    }
}
