//! The encodings of the attributes and types of StableHLO, MHLO, CHLO, Shardy and VHLO: a code, then the parameters.

use super::cursor::Cursor;
use super::entries::Entries;
use super::{Result, damaged, unsupported};
use crate::mlir::Dialect;
use crate::mlir::prelude::*;
use Form::*;
use melior::ir::{Attribute, Type};

/// How a parameter is written.
#[derive(Clone, Copy)]
enum Form {
    Int,
    Ints,
    Double,
    /// A byte.
    Flag,
    Text,
    Ty,
    Attr,
    Attrs,
    /// The number of one of these words. No word has the number of an empty one.
    Word(&'static [&'static str]),
    /// A signed number that becomes an `i32`.
    Choice,
    /// An attribute, where a string is the name of a symbol.
    AttrOrSymbol,
    /// An attribute's index, with a bit that says whether it is there.
    OptionalAttr,
    /// Likewise an unsigned number.
    OptionalUnsigned,
    /// A byte that says whether the rest follows.
    AfterFlag(&'static Form),
    /// A number that says whether the rest follows.
    AfterNumber(&'static Form),
}

type Parameters = &'static [(&'static str, Form)];

/// An attribute's mnemonic, its code in each dialect that writes it so, and its parameters.
struct Layout(&'static str, &'static [(&'static str, u64)], Parameters);

const S: &str = "stablehlo";
const M: &str = "mhlo";
const C: &str = "chlo";
const V: &str = "vhlo";
const SDY: &str = "sdy";

const SHARDING: Parameters = &[
    ("mesh_or_ref", Attr),
    ("dim_shardings", Attrs),
    ("replicated_axes", Attrs),
    ("unreduced_axes", Attrs),
    ("reduction_op", Choice),
];

#[rustfmt::skip]
const LAYOUTS: &[Layout] = &[
    Layout("comparison_direction", &[(S, 2), (M, 2), (C, 0), (V, 3)], &[("value", Word(&["EQ", "NE", "GE", "GT", "LE", "LT"]))]),
    Layout("comparison_type", &[(S, 3), (M, 3), (C, 1), (V, 4)], &[
        ("value", Word(&["NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED", "WEAKORDER"])),
    ]),
    Layout("fft_type", &[(S, 6), (M, 6), (V, 7)], &[("value", Word(&["FFT", "IFFT", "RFFT", "IRFFT"]))]),
    Layout("fusion_kind", &[(M, 15)], &[("value", Word(&["kLoop", "kInput", "kOutput", "kCustom"]))]),
    Layout("precision", &[(S, 8), (M, 8), (V, 11)], &[("value", Word(&["DEFAULT", "HIGH", "HIGHEST"]))]),
    Layout("result_accuracy_mode", &[(S, 16), (M, 17), (V, 19)], &[("value", Word(&["DEFAULT", "HIGHEST", "TOLERANCE"]))]),
    Layout("rng_algorithm", &[(S, 9), (M, 9), (V, 12)], &[("value", Word(&["DEFAULT", "THREE_FRY", "PHILOX"]))]),
    Layout("rng_distribution", &[(S, 10), (M, 10), (V, 13)], &[("value", Word(&["", "UNIFORM", "NORMAL"]))]),
    Layout("transpose", &[(S, 12), (M, 12), (V, 16)], &[
        ("value", Word(&["TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"])),
    ]),

    Layout("bounds", &[(S, 13), (M, 13), (V, 18)], &[("bounds", Ints)]),
    Layout("channel_handle", &[(S, 1), (M, 1)], &[("handle", Int), ("type", Int)]),
    Layout("conv", &[(S, 4), (M, 4)], &[
        ("input_batch_dimension", Int), ("input_feature_dimension", Int), ("input_spatial_dimensions", Ints),
        ("kernel_input_feature_dimension", Int), ("kernel_output_feature_dimension", Int), ("kernel_spatial_dimensions", Ints),
        ("output_batch_dimension", Int), ("output_feature_dimension", Int), ("output_spatial_dimensions", Ints),
    ]),
    Layout("dot", &[(S, 5), (M, 5)], &[
        ("lhs_batching_dimensions", Ints), ("rhs_batching_dimensions", Ints),
        ("lhs_contracting_dimensions", Ints), ("rhs_contracting_dimensions", Ints),
    ]),
    Layout("gather", &[(S, 7), (M, 7)], &[
        ("offset_dims", Ints), ("collapsed_slice_dims", Ints), ("operand_batching_dims", Ints),
        ("start_indices_batching_dims", Ints), ("start_index_map", Ints), ("index_vector_dim", Int),
    ]),
    Layout("scatter", &[(S, 11), (M, 11)], &[
        ("update_window_dims", Ints), ("inserted_window_dims", Ints), ("input_batching_dims", Ints),
        ("scatter_indices_batching_dims", Ints), ("scatter_dims_to_operand_dims", Ints), ("index_vector_dim", Int),
    ]),
    Layout("output_operand_alias", &[(S, 14), (M, 16), (V, 10)], &[
        ("output_tuple_indices", Ints), ("operand_index", Int), ("operand_tuple_indices", Ints),
    ]),
    Layout("result_accuracy", &[(S, 17), (M, 18), (V, 20)], &[("atol", Double), ("rtol", Double), ("ulps", Int), ("mode", Attr)]),
    Layout("dot_algorithm", &[(S, 15)], &[
        ("lhs_precision_type", Ty), ("rhs_precision_type", Ty), ("accumulation_type", Ty), ("lhs_component_count", Int),
        ("rhs_component_count", Int), ("num_primitive_operations", Int), ("allow_imprecise_accumulation", Flag),
    ]),
    Layout("tensor_block_scaling_config", &[(S, 23)], &[
        ("scale_idx", Int), ("zero_idx", AfterFlag(&Int)), ("strides", Ints), ("steps", Ints), ("block_sizes", Ints),
    ]),
    Layout("block_scaling_config", &[(S, 24)], &[("lhs", OptionalAttr), ("rhs", OptionalAttr)]),
    Layout("tensor_sparsity_config", &[(S, 25)], &[
        ("num_non_zero", Int), ("block_size", Int), ("dimension", Int), ("stride", Int), ("idx", Int),
    ]),
    Layout("sparsity_config", &[(S, 26)], &[("lhs", OptionalAttr), ("rhs", OptionalAttr)]),
    Layout("original_array", &[(M, 22)], &[("instruction_name", Attr), ("shape_index", Ints)]),
    Layout("original_value_element", &[(M, 23)], &[("shape_index", Ints), ("original_array", OptionalAttr)]),
    Layout("original_value", &[(M, 24)], &[("is_synthetic_call", Flag), ("elements", Attrs)]),

    Layout("replica_group_mesh_axes", &[(S, 18), (M, 19)], &[("mesh", Attr), ("axes", Attrs)]),
    Layout("replica_group_mesh_axes", &[(V, 23)], &[("mesh", AttrOrSymbol), ("axes", Attr)]),
    Layout("sub_axis_info", &[(S, 19), (M, 20), (V, 21), (SDY, 3)], &[("pre_size", Int), ("size", Int)]),
    Layout("axis_ref", &[(S, 20), (M, 21)], &[("name", Text), ("sub_axis_info", AfterFlag(&Attr))]),
    Layout("axis_ref", &[(V, 22)], &[("name", Attr), ("sub_axis_info", AfterNumber(&Attr))]),
    Layout("axis_ref", &[(SDY, 4)], &[("name", Text), ("sub_axis_info", OptionalAttr)]),
    Layout("mesh_axis", &[(S, 21), (SDY, 1)], &[("name", Text), ("size", Int)]),
    Layout("mesh_axis", &[(V, 24)], &[("name", Attr), ("size", Int)]),
    Layout("mesh", &[(S, 22)], &[("axes", Attr), ("device_ids", AfterFlag(&Attr))]),
    Layout("mesh", &[(V, 25)], &[("axes", Attr), ("device_ids", OptionalAttr)]),
    Layout("mesh", &[(SDY, 2)], &[("axes", Attrs), ("device_ids", Ints)]),

    Layout("manual_axes", &[(SDY, 0)], &[("value", Attrs)]),
    Layout("dimension_sharding", &[(SDY, 5)], &[("axes", Attrs), ("is_closed", Flag), ("priority", OptionalUnsigned)]),
    Layout("sharding", &[(SDY, 6)], SHARDING.split_at(3).0),
    Layout("sharding", &[(SDY, 15)], SHARDING.split_at(4).0),
    Layout("sharding", &[(SDY, 17)], SHARDING),
    Layout("sharding_per_value", &[(SDY, 7), (SDY, 16)], &[("shardings", Attrs)]),
    Layout("dim_mapping", &[(SDY, 8)], &[("factor_indices", Ints)]),
    Layout("tensor_mapping", &[(SDY, 9)], &[("dim_mappings", Attrs)]),
    Layout("op_sharding_rule", &[(SDY, 10)], &[
        ("factor_sizes", Ints), ("operand_mappings", Attrs), ("result_mappings", Attrs), ("reduction_factors", Ints),
        ("need_replication_factors", Ints), ("permutation_factors", Ints), ("blocked_propagation_factors", Ints),
        ("is_custom_rule", Flag),
    ]),
    Layout("axis_ref_list", &[(SDY, 11)], &[("value", Attrs)]),
    Layout("list_of_axis_ref_lists", &[(SDY, 12)], &[("value", Attrs)]),
    Layout("all_to_all_param", &[(SDY, 13)], &[("axes", Attrs), ("src_dim", Int), ("tgt_dim", Int)]),
    Layout("all_to_all_param_list", &[(SDY, 14)], &[("value", Attrs)]),
];

impl<'c> Entries<'c, '_> {
    pub(super) fn laid_out_attribute(
        &mut self,
        dialect: &str,
        code: u64,
        cursor: &mut Cursor,
    ) -> Result<Attribute<'c>> {
        let Some(Layout(mnemonic, _, forms)) = LAYOUTS.iter().find(|layout| layout.1.contains(&(dialect, code))) else {
            return Err(unsupported(format_args!("a {dialect} attribute of kind {code}")));
        };
        let mut parameters = Vec::new();
        for &(name, form) in *forms {
            parameters.extend(self.parameter(form, cursor)?.map(|value| (name, value)));
        }
        self.codec.structure(if dialect == V { S } else { dialect }, mnemonic, &parameters)
    }

    fn parameter(&mut self, form: Form, cursor: &mut Cursor) -> Result<Option<Attribute<'c>>> {
        let codec = self.codec;
        Ok(Some(match form {
            Int => codec.integer(cursor.signed()?),
            Ints => codec.integers(&cursor.list(Cursor::signed)?),
            Double => codec.float(f64::from_bits(cursor.signed()? as u64)),
            Flag => codec.boolean(cursor.byte()? != 0),
            Text => codec.string(self.file.string(cursor)?),
            Ty => codec.type_attribute(self.ty(cursor)?),
            Attr => self.attribute(cursor)?,
            Attrs => codec.array(&self.attributes(cursor)?),
            Word(words) => match words.get(cursor.unsigned()? as usize) {
                Some(word) => codec.string(word),
                None => return Err(damaged(format_args!("a value is not one of {}", words.join(", ")))),
            },
            Choice => codec.integer32(cursor.signed()? as i32),
            AttrOrSymbol => self.attribute(cursor).map(|it| it.as_str().map_or(it, |name| codec.symbol(name)))?,
            OptionalAttr => return self.optional_attribute(cursor),
            OptionalUnsigned => match cursor.flagged()? {
                (value, true) => codec.integer(value as i64),
                (_, false) => return Ok(None),
            },
            AfterFlag(&form) => return if cursor.byte()? == 0 { Ok(None) } else { self.parameter(form, cursor) },
            AfterNumber(&form) => return if cursor.unsigned()? == 0 { Ok(None) } else { self.parameter(form, cursor) },
        }))
    }

    pub(super) fn hlo_type(&mut self, dialect: &str, code: u64, cursor: &mut Cursor) -> Result<Type<'c>> {
        let codec = self.codec;
        match (dialect, code) {
            (S, 0) => codec.dialect_type(Dialect::Stablehlo, "token", &[]),
            (M, 0) => codec.dialect_type(Dialect::Mhlo, "token", &[]),
            (S, 1) => codec.dialect_type(Dialect::Stablehlo, "future", &self.types(cursor)?),
            (M, 1) => codec.dialect_type(Dialect::Mhlo, "async_bundle", &self.types(cursor)?),
            _ => Err(unsupported(format_args!("a {dialect} type of kind {code}"))),
        }
    }
}

/// The names of the parameters of one of StableHLO's attributes.
pub(super) fn parameter_names(mnemonic: &str) -> impl Iterator<Item = &'static str> {
    LAYOUTS.iter().find(|layout| layout.0 == mnemonic).into_iter().flat_map(|layout| layout.2).map(|&(name, _)| name)
}
