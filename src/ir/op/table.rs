//! Every opcode, with its attributes.

use super::attributes::*;
use super::field::{AsField, Field, FieldMut, OpInfo, Record, Spelling, optional, required, shown};
use super::keywords::*;
use super::{BinaryOp, ExtendedOp, UnaryOp};
use crate::diagnostic::Diagnostic;
use crate::ir::{Dims, Literal, Shape};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

ops! {
    /// An operation with its attributes. Its operands, result shape and called computations are held beside it.
    Op;

    families {
        /// An elementwise op with one operand.
        Unary(UnaryOp) {
            accuracy: Option<Box<ResultAccuracy>> = optional("result_accuracy", 91, "result_accuracy"),
        }
        /// An elementwise op with two operands.
        Binary(BinaryOp) {}
        /// An op that only MLIR has.
        Extended(ExtendedOp) {}
    }

    // Values
    Parameter "parameter" "" (0) {
        number: i64 = required("", 9, ""),
    }
    Constant "constant" "stablehlo.constant" (0) {
        literal: Box<Literal> = required("", 8, "value"),
    }
    Iota "iota" "stablehlo.iota" (0) {
        dimension: i64 = required("iota_dimension", 14, "iota_dimension"),
    }
    Tuple "tuple" "stablehlo.tuple" ()
    GetTupleElement "get-tuple-element" "stablehlo.get_tuple_element" (1) {
        index: i64 = required("index", 13, "index"),
    }

    // Other elementwise ops
    Compare "compare" "stablehlo.compare" (2) {
        direction: Direction = required("direction", 63, "comparison_direction"),
        order: ComparisonType = optional("", 0, "compare_type"),
    }
    Select "select" "stablehlo.select" (3)
    Clamp "clamp" "stablehlo.clamp" (3)
    Fma "fma" "stablehlo.fma" (3)
    Convert "convert" "stablehlo.convert" (1)
    BitcastConvert "bitcast-convert" "stablehlo.bitcast_convert" (1)
    StochasticConvert "stochastic-convert" "mhlo.stochastic_convert" (2)
    ReducePrecision "reduce-precision" "stablehlo.reduce_precision" (1) {
        exponent_bits: i64 = required("exponent_bits", 18, "exponent_bits"),
        mantissa_bits: i64 = required("mantissa_bits", 19, "mantissa_bits"),
    }
    Map "map" "stablehlo.map" () ["to_apply"] {
        dimensions: Dims = shown("dimensions", 14, "dimensions"),
    }

    // Movement
    Broadcast "broadcast" "stablehlo.broadcast_in_dim" (1) {
        dimensions: Dims = required("dimensions", 14, "broadcast_dimensions"),
    }
    Reshape "reshape" "stablehlo.reshape" (1) {
        inferred_dimension: Option<i64> = optional("inferred_dimension", 14, ""),
    }
    Transpose "transpose" "stablehlo.transpose" (1) {
        permutation: Dims = required("dimensions", 14, "permutation"),
    }
    Reverse "reverse" "stablehlo.reverse" (1) {
        dimensions: Dims = required("dimensions", 14, "dimensions"),
    }
    Slice "slice" "stablehlo.slice" (1) {
        slice: Vec<SliceDimension> = required("slice", 17, "slice"),
    }
    Pad "pad" "stablehlo.pad" (2) {
        padding: Vec<PaddingDimension> = required("padding", 21, "padding"),
    }
    Concatenate "concatenate" "stablehlo.concatenate" () {
        dimension: Dimension = required("dimensions", 14, "dimension"),
    }
    DynamicSlice "dynamic-slice" "stablehlo.dynamic_slice" () {
        sizes: Dims = required("dynamic_slice_sizes", 20, "slice_sizes"),
    }
    DynamicUpdateSlice "dynamic-update-slice" "stablehlo.dynamic_update_slice" ()
    Gather "gather" "stablehlo.gather" (2) {
        dims: Box<GatherDims> = required("", 33, "dimension_numbers"),
        slice_sizes: Dims = required("slice_sizes", 34, "slice_sizes"),
        indices_are_sorted: bool = optional("indices_are_sorted", 67, "indices_are_sorted"),
    }
    Scatter "scatter" "stablehlo.scatter" () ["to_apply"] {
        dims: Box<ScatterDims> = required("", 48, "scatter_dimension_numbers"),
        indices_are_sorted: bool = optional("indices_are_sorted", 67, "indices_are_sorted"),
        unique_indices: bool = optional("unique_indices", 69, "unique_indices"),
    }
    Shuffle "shuffle" "" (1) {
        dimensions: Dims = required("dimensions", 14, ""),
        mode: ShuffleMode = required("mode", 0, ""),
        shifts: Dims = required("shifts", 0, ""),
    }
    Copy "copy" "mhlo.copy" (1)
    Bitcast "bitcast" "mhlo.bitcast" (1)

    // Dynamic sizes
    GetDimensionSize "get-dimension-size" "stablehlo.get_dimension_size" (1) {
        dimension: Dimension = required("dimensions", 14, "dimension"),
    }
    SetDimensionSize "set-dimension-size" "stablehlo.set_dimension_size" (2) {
        dimension: Dimension = required("dimensions", 14, "dimension"),
    }
    /// Takes one size per dimension, where StableHLO's op of this name takes one array of them.
    DynamicReshape "dynamic-reshape" "" ()

    // Reductions
    Reduce "reduce" "stablehlo.reduce" () ["to_apply"] {
        dimensions: Dims = required("dimensions", 14, "dimensions"),
    }
    ReduceWindow "reduce-window" "stablehlo.reduce_window" () ["to_apply"] {
        window: Vec<WindowDimension> = optional("window", 15, "window"),
    }
    SelectAndScatter "select-and-scatter" "stablehlo.select_and_scatter" (3) ["select", "scatter"] {
        window: Vec<WindowDimension> = optional("window", 15, "window"),
    }
    Scan "scan" "mhlo.scan" () ["to_apply"] {
        dimension: Dimension = required("dimensions", 14, "dimension"),
        carries: i64 = required("num_carries", 95, ""),
        is_reverse: bool = optional("is_reverse", 94, "is_reverse"),
        is_associative: TriState = optional("is_associative", 96, "is_associative"),
    }
    Sort "sort" "stablehlo.sort" () ["to_apply"] {
        dimension: Dimension = required("dimensions", 14, "dimension"),
        is_stable: bool = optional("is_stable", 60, "is_stable"),
    }
    TopK "topk" "mhlo.topk" (1) {
        k: i64 = required("k", 81, "k"),
        largest: bool = shown("largest", 85, "largest") => true,
        is_stable: bool = shown("is_stable", 60, "is_stable") => true,
    }

    // Products and linear algebra
    Dot "dot" "stablehlo.dot_general" () {
        dims: Box<DotDims> = required("", 30, "dot_dimension_numbers"),
        precision: Box<PrecisionConfig> = optional("", 51, ""),
        sparsity: Option<Box<SparsityConfig>> = optional("sparsity_config", 98, ""),
        block_scaling: Option<Box<BlockScalingConfig>> = optional("block_scaling_config", 101, ""),
        /// Whether HLO calls it `dot-general`, which means the same.
        is_general: bool = optional("", 0, ""),
    }
    RaggedDot "ragged-dot" "mhlo.ragged_dot" (3) {
        dims: Box<RaggedDotDims> = required("", 90, "ragged_dot_dimension_numbers"),
        precision: Box<PrecisionConfig> = optional("", 51, ""),
    }
    ScaledDot "scaled-dot" "" (4) {
        dims: Box<DotDims> = required("", 30, ""),
        precision: Box<PrecisionConfig> = optional("", 51, ""),
    }
    Convolution "convolution" "stablehlo.convolution" () {
        convolution: Box<Convolution> = required("", 0, ""),
        kind: ConvolutionKind = optional("convolution_kind", 97, ""),
        sparsity: Option<Box<SparsityConfig>> = optional("sparsity_config", 98, ""),
        block_scaling: Option<Box<BlockScalingConfig>> = optional("block_scaling_config", 101, ""),
    }
    Fft "fft" "stablehlo.fft" (1) {
        fft_type: FftType = required("fft_type", 31, "fft_type"),
        lengths: Dims = required("fft_length", 32, "fft_length"),
    }
    Cholesky "cholesky" "stablehlo.cholesky" (1) {
        options: Box<CholeskyOptions> = optional("", 62, ""),
    }
    TriangularSolve "triangular-solve" "stablehlo.triangular_solve" (2) {
        options: Box<TriangularSolveOptions> = optional("", 59, ""),
    }
    BatchNormTraining "batch-norm-training" "stablehlo.batch_norm_training" (3) {
        epsilon: Float32 = required("epsilon", 24, "epsilon"),
        feature_index: i64 = required("feature_index", 25, "feature_index"),
    }
    BatchNormInference "batch-norm-inference" "stablehlo.batch_norm_inference" (5) {
        epsilon: Float32 = required("epsilon", 24, "epsilon"),
        feature_index: i64 = required("feature_index", 25, "feature_index"),
    }
    BatchNormGrad "batch-norm-grad" "stablehlo.batch_norm_grad" (5) {
        epsilon: Float32 = required("epsilon", 24, "epsilon"),
        feature_index: i64 = required("feature_index", 25, "feature_index"),
    }

    // Random numbers
    Rng "rng" "stablehlo.rng" () {
        distribution: RngDistribution = required("distribution", 23, "rng_distribution"),
    }
    RngBitGenerator "rng-bit-generator" "stablehlo.rng_bit_generator" (1) {
        algorithm: RngAlgorithm = required("algorithm", 70, "rng_algorithm"),
    }
    RngGetAndUpdateState "rng-get-and-update-state" "mhlo.xla.rng_get_and_update_state" (0) {
        delta: i64 = required("delta", 66, "delta"),
    }

    // Control flow and calls
    While "while" "stablehlo.while" (1) ["condition", "body"]
    /// With a predicate for its first operand, it is `stablehlo.if`, and its first branch is the true one.
    Conditional "conditional" "stablehlo.case" () ["branch_computations"]
    Call "call" "func.call" () ["to_apply"] {
        is_composite: bool = optional("is_composite", 89, ""),
    }
    Fusion "fusion" "mhlo.fusion" () ["calls"] {
        kind: FusionKind = required("kind", 11, "fusion_kind"),
        aliases: Vec<OutputAlias> = optional("output_to_operand_aliasing", 74, "output_operand_aliases"),
    }
    CustomCall "custom-call" "stablehlo.custom_call" () ["called_computations"] {
        call: Box<CustomCall> = required("", 0, ""),
    }

    // Ordering
    AfterAll "after-all" "stablehlo.after_all" ()
    AddDependency "add-dependency" "mhlo.add_dependency" (2)
    OptimizationBarrier "opt-barrier" "stablehlo.optimization_barrier" (1)

    // Asynchronous ops
    AsyncStart "async-start" "mhlo.async_start" () ["calls"] {
        /// Empty for the main thread.
        execution_thread: Vec<u8> = optional("async_execution_thread", 79, "execution_thread"),
        aliases: Vec<OutputAlias> = optional("output_to_operand_aliasing", 74, ""),
    }
    AsyncUpdate "async-update" "mhlo.async_update" () {
        aliases: Vec<OutputAlias> = optional("output_to_operand_aliasing", 74, ""),
    }
    AsyncDone "async-done" "mhlo.async_done" (1)
    CopyStart "copy-start" "" (1) {
        cross_program_prefetch_index: Option<i64> = optional("cross_program_prefetch_index", 80, ""),
    }
    CopyDone "copy-done" "" (1)

    // Collectives
    ReplicaId "replica-id" "stablehlo.replica_id" (0)
    PartitionId "partition-id" "stablehlo.partition_id" (0)
    AllGather "all-gather" "stablehlo.all_gather" () {
        collective: Box<Collective> = optional("", 0, ""),
        dimension: Dimension = required("dimensions", 14, "all_gather_dim"),
        use_global_device_ids: bool = optional("use_global_device_ids", 71, "use_global_device_ids"),
    }
    AllGatherStart "all-gather-start" "" () {
        collective: Box<Collective> = optional("", 0, ""),
        dimension: Dimension = required("dimensions", 14, ""),
        use_global_device_ids: bool = optional("use_global_device_ids", 71, ""),
    }
    AllGatherDone "all-gather-done" "" (1)
    AllReduce "all-reduce" "stablehlo.all_reduce" () ["to_apply"] {
        collective: Box<Collective> = optional("", 0, ""),
        use_global_device_ids: bool = optional("use_global_device_ids", 71, "use_global_device_ids"),
    }
    AllReduceStart "all-reduce-start" "" () ["to_apply"] {
        collective: Box<Collective> = optional("", 0, ""),
        use_global_device_ids: bool = optional("use_global_device_ids", 71, ""),
    }
    AllReduceDone "all-reduce-done" "" (1)
    ReduceScatter "reduce-scatter" "stablehlo.reduce_scatter" () ["to_apply"] {
        collective: Box<Collective> = optional("", 0, ""),
        use_global_device_ids: bool = optional("use_global_device_ids", 71, "use_global_device_ids"),
        dimension: Dimension = required("dimensions", 14, "scatter_dimension"),
    }
    AllToAll "all-to-all" "stablehlo.all_to_all" () {
        collective: Box<Collective> = optional("", 0, ""),
        /// The dimension to split, or none where each operand goes to one device.
        dimensions: Dims = optional("dimensions", 14, "split_dimension"),
    }
    RaggedAllToAll "ragged-all-to-all" "" (6) {
        collective: Box<Collective> = optional("", 0, ""),
    }
    CollectiveBroadcast "collective-broadcast" "stablehlo.collective_broadcast" () {
        collective: Box<Collective> = optional("", 0, ""),
        has_dynamic_root: bool = shown("has_dynamic_root", 100, "has_dynamic_root"),
    }
    CollectiveReduce "collective-reduce" "stablehlo.collective_reduce" () ["to_apply"] {
        collective: Box<Collective> = optional("", 0, ""),
        use_global_device_ids: bool = optional("use_global_device_ids", 71, "use_global_device_ids"),
        has_dynamic_root: bool = shown("has_dynamic_root", 100, "has_dynamic_root"),
    }
    CollectivePermute "collective-permute" "stablehlo.collective_permute" () {
        permute: Box<Permute> = required("", 0, ""),
    }
    CollectivePermuteStart "collective-permute-start" "" () {
        permute: Box<Permute> = required("", 0, ""),
    }
    CollectivePermuteDone "collective-permute-done" "" (1)

    // Input and output
    Infeed "infeed" "stablehlo.infeed" (1) {
        config: Vec<u8> = optional("infeed_config", 27, "infeed_config"),
    }
    Outfeed "outfeed" "stablehlo.outfeed" (2) {
        shape: Box<Shape> = shown("outfeed_shape", 29, ""),
        config: Vec<u8> = optional("outfeed_config", 22, "outfeed_config"),
    }
    Send "send" "stablehlo.send" (2) {
        transfer: Box<Transfer> = optional("", 0, ""),
    }
    SendDone "send-done" "" (1) {
        transfer: Box<Transfer> = optional("", 0, ""),
    }
    Recv "recv" "stablehlo.recv" (1) {
        transfer: Box<Transfer> = optional("", 0, ""),
    }
    RecvDone "recv-done" "" (1) {
        transfer: Box<Transfer> = optional("", 0, ""),
    }
}

impl Op {
    /// The op with this HLO opcode, with its attributes at their defaults.
    pub fn from_opcode(opcode: &str) -> Option<Self> {
        static BY_OPCODE: LazyLock<FxHashMap<&str, Op>> = LazyLock::new(|| {
            let (dims, precision) = Default::default();
            let general = Op::Dot { dims, precision, sparsity: None, block_scaling: None, is_general: true };
            Op::all().chain([general]).filter(|op| !op.info().hlo.is_empty()).map(|op| (op.name(), op)).collect()
        });
        BY_OPCODE.get(opcode).cloned()
    }

    /// The first kind of op that has this name in MLIR.
    #[cfg(feature = "mlir")]
    pub(crate) fn from_mlir_name(name: &str) -> Option<Self> {
        static BY_NAME: LazyLock<FxHashMap<&str, Op>> =
            LazyLock::new(|| Vec::from_iter(Op::all()).into_iter().rev().map(|op| (op.info().mlir, op)).collect());
        BY_NAME.get(name).cloned()
    }

    /// The name to call it by in a message: its HLO opcode, or else its MLIR name.
    pub fn name(&self) -> &'static str {
        let OpInfo { hlo, mlir, .. } = self.info();
        match self {
            Self::Dot { is_general: true, .. } => "dot-general",
            _ if hlo.is_empty() => mlir,
            _ => hlo,
        }
    }

    /// Whether each element of the result depends only on the elements at the same place in the operands.
    pub fn is_elementwise(&self) -> bool {
        use Op::*;
        matches!(self, Unary { .. } | Binary { .. } | Compare { .. } | Select | Clamp | Fma)
            || matches!(self, Convert | StochasticConvert | ReducePrecision { .. })
    }

    /// An error if the op takes a fixed number of operands, and this is another.
    pub fn check_operand_count(&self, found: usize) -> Result<(), Diagnostic> {
        match self.info().operands.filter(|&expected| expected != found) {
            Some(expected) => Err(Diagnostic::new(format!(
                "{}: wrong number of operands: expected {expected}, found {found}",
                self.name()
            ))),
            None => Ok(()),
        }
    }

    /// Drops the name of the main thread, which goes without saying.
    pub(crate) fn forget_main_thread(&mut self) {
        if let Self::AsyncStart { execution_thread, .. } = self
            && execution_thread == b"main"
        {
            execution_thread.clear();
        }
    }

    /// A plain product.
    pub fn dot(dims: DotDims, precision: PrecisionConfig) -> Self {
        let (dims, precision) = (Box::new(dims), Box::new(precision));
        Self::Dot { dims, precision, sparsity: None, block_scaling: None, is_general: false }
    }

    /// A plain convolution.
    pub fn convolution(convolution: Convolution) -> Self {
        let convolution = Box::new(convolution);
        Self::Convolution { convolution, kind: ConvolutionKind::Unset, sparsity: None, block_scaling: None }
    }
}

impl From<UnaryOp> for Op {
    fn from(op: UnaryOp) -> Self {
        Self::Unary { op, accuracy: None }
    }
}

impl From<BinaryOp> for Op {
    fn from(op: BinaryOp) -> Self {
        Self::Binary { op }
    }
}
