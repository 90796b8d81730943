//! Where MLIR spells an attribute otherwise than its row of the op table suggests. Decoding and encoding share these.

use crate::ir::op::Spelling;

/// A dictionary on an op, with those of its HLO attributes that its dialect has no place for.
pub(super) const CARRIED: &str = "hlo.attributes";

pub(super) const SLICE: [&str; 3] = ["start_indices", "limit_indices", "strides"];
pub(super) const RATIO: [&str; 2] = ["num_non_zero", "block_size"];
pub(super) const PADDING: [&str; 3] = ["edge_padding_low", "edge_padding_high", "interior_padding"];

/// The names that differ between the window of a convolution and that of a reduction.
pub(super) struct WindowNames {
    /// A convolution has none: its kernel gives the sizes.
    pub sizes: Option<&'static str>,
    pub base_dilations: &'static str,
    pub window_dilations: &'static str,
}

impl WindowNames {
    pub fn of(op: &str) -> Self {
        if is_convolution(op) {
            Self { sizes: None, base_dilations: "lhs_dilation", window_dilations: "rhs_dilation" }
        } else {
            Self {
                sizes: Some("window_dimensions"),
                base_dilations: "base_dilations",
                window_dilations: "window_dilations",
            }
        }
    }
}

fn is_convolution(op: &str) -> bool {
    op.ends_with(".convolution") || op.ends_with(".dynamic_conv")
}

/// Whether a record is the convolution that HLO lets a custom call describe.
pub(super) fn is_carried_record(op: &str, spelling: Spelling) -> bool {
    !spelling.required && op.ends_with(".custom_call")
}

/// Whether MLIR demands an attribute that HLO may leave out.
pub(super) fn is_required(op: &str, name: &str) -> bool {
    match name {
        "feature_group_count" | "batch_group_count" | "dimension_numbers" => is_convolution(op),
        "left_side" | "lower" | "unit_diagonal" | "transpose_a" => op.ends_with(".triangular_solve"),
        "channel_handle" => op.ends_with(".send") || op.ends_with(".recv"),
        "split_dimension" => op == "stablehlo.all_to_all",
        "replica_groups" | "dimensions" | "execution_thread" => op != "stablehlo.async_start",
        _ => false,
    }
}

/// The mnemonic of the structured attribute of this name that holds a record.
pub(super) fn record_mnemonic(name: &str) -> Option<&'static str> {
    Some(match name {
        "dot_dimension_numbers" => "dot",
        "ragged_dot_dimension_numbers" => "ragged_dot",
        "dimension_numbers" => "gather",
        "scatter_dimension_numbers" => "scatter",
        _ => return None,
    })
}

/// Whether an integer attribute has 32 bits rather than 64.
pub(super) fn is_narrow(name: &str) -> bool {
    matches!(name, "index" | "exponent_bits" | "mantissa_bits")
}

/// Whether a boolean attribute is true by being there.
pub(super) fn is_unit(name: &str) -> bool {
    matches!(name, "use_global_device_ids" | "has_dynamic_root")
}
