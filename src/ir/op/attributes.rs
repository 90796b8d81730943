//! The structured attributes of ops.

use super::field::{AsField, Field, FieldMut, Record, Spelling, optional, required, shown};
use super::keywords::*;
use crate::ir::{Dims, Literal, Shape};

/// One dimension number, which HLO writes as a list of one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dimension(pub i64);

/// An `f32` held as its bits, so that ops compare and hash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Float32(pub u32);

/// The indices that a slice takes from one dimension.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SliceDimension {
    pub start: i64,
    pub limit: i64,
    pub stride: i64,
}

/// The padding of one dimension. A negative edge removes elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PaddingDimension {
    pub low: i64,
    pub high: i64,
    pub interior: i64,
}

/// How a window moves along one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WindowDimension {
    pub size: i64,
    pub stride: i64,
    pub padding_low: i64,
    pub padding_high: i64,
    pub base_dilation: i64,
    pub window_dilation: i64,
    pub reversed: bool,
}

impl Default for WindowDimension {
    fn default() -> Self {
        Self {
            size: 1,
            stride: 1,
            padding_low: 0,
            padding_high: 0,
            base_dilation: 1,
            window_dilation: 1,
            reversed: false,
        }
    }
}

/// How exact a function must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ResultAccuracy {
    Highest,
    /// The two tolerances are the bits of `f64`s.
    Tolerance {
        atol: u64,
        rtol: u64,
        ulps: i64,
    },
}

/// The devices that take part in a collective together.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ReplicaGroups {
    Listed(Vec<Dims>),
    /// `[groups,size]<=[dims]T(permutation)`
    Iota {
        groups: i64,
        size: i64,
        order: Box<IotaOrder>,
    },
    /// The devices that differ only along some axes of a mesh.
    MeshAxes {
        mesh: Box<Mesh>,
        axes: Vec<AxisRef>,
    },
}

impl Default for ReplicaGroups {
    fn default() -> Self {
        Self::Listed(Vec::new())
    }
}

/// The numbers from 0, reshaped and then transposed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct IotaOrder {
    pub dims: Dims,
    pub permutation: Dims,
}

/// Devices arranged along named axes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mesh {
    pub axes: Vec<(String, i64)>,
    /// Empty where the devices are in order, or in the order `iota`.
    pub device_ids: Vec<i64>,
    pub iota: Option<IotaOrder>,
}

/// An axis of a mesh, or a factor of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AxisRef {
    pub axis: usize,
    /// The product of the factors before this one, and its size.
    pub sub_axis: Option<(i64, i64)>,
}

/// A part of a result that shares memory with a part of an operand.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct OutputAlias {
    pub output_index: Dims,
    pub operand: i64,
    pub operand_index: Dims,
}

records! {
    /// Which dimensions of a product's operands are paired, and which are summed over.
    DotDims {
        lhs_batch: Dims = optional("lhs_batch_dims", 3, "lhs_batching_dimensions"),
        lhs_contracting: Dims = shown("lhs_contracting_dims", 1, "lhs_contracting_dimensions"),
        rhs_batch: Dims = optional("rhs_batch_dims", 4, "rhs_batching_dimensions"),
        rhs_contracting: Dims = shown("rhs_contracting_dims", 2, "rhs_contracting_dimensions"),
    }

    /// The dimensions of a product whose rows come in groups of different sizes.
    RaggedDotDims {
        dot: Box<DotDims> = optional("", 1, "dot_dimension_numbers"),
        lhs_ragged: Dims = shown("lhs_ragged_dims", 2, "lhs_ragged_dimensions"),
        rhs_group: Dims = optional("rhs_group_dims", 3, "rhs_group_dimensions"),
    }

    /// How exact a product must be.
    PrecisionConfig {
        operands: Vec<Precision> = optional("operand_precision", 1, "precision_config"),
        algorithm: DotAlgorithm = optional("algorithm", 2, "algorithm"),
    }

    /// Which operands of a product leave out their zeros.
    SparsityConfig {
        lhs: Option<Box<Sparsity>> = optional("lhs", 1, ""),
        rhs: Option<Box<Sparsity>> = optional("rhs", 2, ""),
    }

    /// How an operand leaves out its zeros.
    Sparsity {
        /// How many elements of a block are kept, and the size of a block.
        ratio: (i64, i64) = shown("sparsity", 1, ""),
        dimension: i64 = shown("dimension", 3, ""),
        stride: i64 = shown("stride", 4, ""),
        /// The operand that says which elements are kept.
        indices_operand: i64 = shown("idx", 5, ""),
    }

    /// Which operands of a product have a scale for each block.
    BlockScalingConfig {
        lhs: Option<Box<BlockScaling>> = optional("lhs", 1, ""),
        rhs: Option<Box<BlockScaling>> = optional("rhs", 2, ""),
    }

    /// How an operand is scaled.
    BlockScaling {
        scale_operand: i64 = shown("scale_idx", 1, ""),
        zero_operand: Option<i64> = optional("zero_idx", 2, ""),
        strides: Dims = optional("strides", 3, ""),
        steps: Dims = optional("steps", 4, ""),
        block_sizes: Dims = optional("block_sizes", 5, ""),
    }

    /// The part that each dimension plays in a convolution.
    ConvolutionDims {
        input_batch: i64 = required("", 7, "input_batch_dimension"),
        input_feature: i64 = required("", 8, "input_feature_dimension"),
        input_spatial: Dims = required("", 11, "input_spatial_dimensions"),
        kernel_input_feature: i64 = required("", 3, "kernel_input_feature_dimension"),
        kernel_output_feature: i64 = required("", 4, "kernel_output_feature_dimension"),
        kernel_spatial: Dims = required("", 6, "kernel_spatial_dimensions"),
        output_batch: i64 = required("", 9, "output_batch_dimension"),
        output_feature: i64 = required("", 10, "output_feature_dimension"),
        output_spatial: Dims = required("", 12, "output_spatial_dimensions"),
    }

    /// The attributes of a convolution, which a custom call may have too.
    Convolution {
        window: Vec<WindowDimension> = optional("window", 15, "window"),
        /// Always there in a convolution.
        dims: Option<Box<ConvolutionDims>> = optional("dim_labels", 16, "dimension_numbers"),
        feature_group_count: i64 = optional("feature_group_count", 50, "feature_group_count") => 1,
        batch_group_count: i64 = optional("batch_group_count", 58, "batch_group_count") => 1,
        precision: Box<PrecisionConfig> = optional("", 51, ""),
    }

    /// How a gather's indices and slices make up its result.
    GatherDims {
        offset_dims: Dims = required("offset_dims", 1, "offset_dims"),
        collapsed_slice_dims: Dims = required("collapsed_slice_dims", 2, "collapsed_slice_dims"),
        start_index_map: Dims = required("start_index_map", 3, "start_index_map"),
        operand_batching_dims: Dims = optional("operand_batching_dims", 5, "operand_batching_dims"),
        start_indices_batching_dims: Dims = optional("start_indices_batching_dims", 6, "start_indices_batching_dims"),
        index_vector_dim: i64 = required("index_vector_dim", 4, "index_vector_dim"),
    }

    /// Where a scatter's updates go.
    ScatterDims {
        update_window_dims: Dims = required("update_window_dims", 1, "update_window_dims"),
        inserted_window_dims: Dims = required("inserted_window_dims", 2, "inserted_window_dims"),
        scatter_dims_to_operand_dims: Dims = required("scatter_dims_to_operand_dims", 3, "scatter_dims_to_operand_dims"),
        input_batching_dims: Dims = optional("input_batching_dims", 5, "input_batching_dims"),
        scatter_indices_batching_dims: Dims = optional("scatter_indices_batching_dims", 6, "scatter_indices_batching_dims"),
        index_vector_dim: i64 = required("index_vector_dim", 4, "index_vector_dim"),
    }

    /// Which system a triangular solve solves.
    TriangularSolveOptions {
        left_side: bool = optional("left_side", 1, "left_side"),
        lower: bool = optional("lower", 2, "lower"),
        unit_diagonal: bool = optional("unit_diagonal", 3, "unit_diagonal"),
        transpose_a: Transposition = optional("transpose_a", 4, "transpose_a"),
    }

    /// Which triangle a Cholesky factorization reads and writes.
    CholeskyOptions {
        lower: bool = optional("lower", 1, "lower"),
    }

    /// Who takes part in a collective.
    Collective {
        channel_id: Option<i64> = optional("channel_id", 26, "channel_handle"),
        replica_groups: ReplicaGroups = shown("replica_groups", 49, "replica_groups"),
        constrain_layout: bool = optional("constrain_layout", 56, ""),
    }

    /// Who sends to whom in a collective permute.
    Permute {
        channel_id: Option<i64> = optional("channel_id", 26, "channel_handle"),
        source_target_pairs: Vec<(i64, i64)> = required("source_target_pairs", 52, "source_target_pairs"),
        slice_sizes: Vec<Dims> = optional("slice_sizes", 20, ""),
    }

    /// The channel of a send or a receive.
    Transfer {
        channel_id: Option<i64> = optional("channel_id", 26, "channel_handle"),
        is_host_transfer: bool = optional("is_host_transfer", 47, "is_host_transfer"),
    }

    /// The attributes of a custom call, but for `backend_config`, which any instruction may have.
    CustomCall {
        convolution: Box<Convolution> = optional("", 0, ""),
        /// Whether it has a window with no dimensions, rather than none.
        has_empty_window: bool = optional("", 0, ""),
        padding_type: PaddingType = optional("padding_type", 75, ""),
        target: Vec<u8> = required("custom_call_target", 28, "call_target_name"),
        /// With these, the layout of the result binds too.
        operand_layouts: Option<Vec<Shape>> = optional("operand_layout_constraints", 57, "operand_layouts"),
        has_side_effect: bool = optional("custom_call_has_side_effect", 65, "has_side_effect"),
        literal: Option<Literal> = optional("literal", 8, "mhlo.literal"),
        aliases: Vec<OutputAlias> = optional("output_to_operand_aliasing", 74, "output_operand_aliases"),
        schedule: CustomCallSchedule = optional("schedule", 76, "custom_call_schedule"),
        api_version: ApiVersion = optional("api_version", 77, "api_version"),
    }
}
