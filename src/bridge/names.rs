//! The names of the annotations that import writes and export reads.

// Those that XLA knows.
pub const SHARDING: &str = "mhlo.sharding";
pub const FRONTEND_ATTRIBUTES: &str = "mhlo.frontend_attributes";
pub const ORIGINAL_VALUE: &str = "mhlo.original_value";
pub const PARAMETER_REPLICATION: &str = "mhlo.parameter_replication";
pub const XLA_SHAPE: &str = "xla_shape";
pub const EXECUTION_THREAD: &str = "execution_thread";
pub const OPERAND_MEMORY_SPACES: &str = "mhlo.operand_memory_spaces";
pub const RESULT_MEMORY_SPACES: &str = "mhlo.result_memory_spaces";
pub const PREFETCH_INDEX: &str = "cross_program_prefetch_index";

pub const ALIASES: &str = "mhlo.input_output_alias";
pub const PREFETCHES: &str = "mhlo.cross_program_prefetches";
pub const IS_DYNAMIC: &str = "mhlo.is_dynamic";
pub const AUTO_PARTITIONING: &str = "mhlo.use_auto_spmd_partitioning";
pub const REPLICAS: &str = "mhlo.num_replicas";
pub const PARTITIONS: &str = "mhlo.num_partitions";
pub const OUTPUT_SHARDING: &str = "mhlo.spmd_output_sharding";
pub const PARAMETER_SHARDINGS: &str = "mhlo.spmd_parameters_shardings";
pub const PARAMETER_LAYOUTS: [&str; 2] =
    ["mhlo.xla_entry_computation_parameter_layouts", "mhlo.xla_entry_computation_parameter_tiles"];
pub const RESULT_LAYOUTS: [&str; 2] =
    ["mhlo.xla_entry_computation_result_layout", "mhlo.xla_entry_computation_result_tiles"];

/// The frontend attributes that describe a composite.
pub const COMPOSITE_NAME: &str = "composite.name";
pub const COMPOSITE_ATTRIBUTES: &str = "composite.attributes";
pub const COMPOSITE_VERSION: &str = "composite.version";

// Ours, for what XLA's own import drops.
pub const BACKEND_CONFIG: &str = "hlo.backend_config";
/// The name by which [`CONTROL_PREDECESSORS`] refers to an op.
pub const NAME: &str = "hlo.name";
pub const CONTROL_PREDECESSORS: &str = "hlo.control_predecessors";
/// The opcode of an instruction that became another op.
pub const OPCODE: &str = "hlo.opcode";
/// The shape of an argument with its layout, or of the data of a transfer with its tuples.
pub const SHAPE: &str = "hlo.shape";
pub const OPERAND_LAYOUTS: &str = "hlo.operand_layouts";
/// The annotations of a `send-done` or `recv-done`, which MLIR merges with its start.
pub const DONE: &str = "hlo.done";
pub const CALL_HIERARCHY: &str = "hlo.call_hierarchy";
pub const STATISTICS: &str = "hlo.statistics";
/// The fields of an instruction's metadata that a location has no place for.
pub const METADATA: &str = "hlo.metadata";

pub const IS_SCHEDULED: &str = "hlo.is_scheduled";
pub const DONORS: &str = "hlo.buffer_donors";
pub const ALIAS_PASSTHROUGH: &str = "hlo.alias_passthrough_params";
pub const PROPAGATE_TO_PARAMETERS: &str = "hlo.propagate_sharding_to_parameters";
pub const PROPAGATE_TO_OUTPUT: &str = "hlo.propagate_sharding_to_output";
/// The entry's parameters and result, as one tuple, where the attributes above do not say all of their layouts.
pub const ENTRY_LAYOUT: &str = "hlo.entry_layout";
/// An HLO module that is empty but for the tables that debuggers read.
pub const DEBUG_TABLES: &str = "hlo.debug_tables";

/// The custom calls whose result shares its operand's memory, which HLO says and MLIR does not.
pub const PINNING_TARGETS: [&[u8]; 2] = [b"Pin", b"Unpin"];
pub const RAGGED_ALL_TO_ALL: &[u8] = b"ragged_all_to_all";
