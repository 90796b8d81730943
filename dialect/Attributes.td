// The types and attributes of StableHLO, MHLO and CHLO.

def : DialectType<Hlo, "token">;
def : DialectType<Stablehlo, "future", "<>">;
def : DialectType<Mhlo, "async_bundle", "<>">;

// Enumerations

defvar HloAndChlo = "stablehlo mhlo chlo";
def : Enum<HloAndChlo, "comparison_direction", ["EQ", "NE", "GE", "GT", "LE", "LT"]>;
def : Enum<HloAndChlo, "comparison_type", ["NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED", "WEAKORDER"]>;
def : Enum<HloAndChlo, "precision", ["DEFAULT", "HIGH", "HIGHEST"]>;
def : Enum<Hlo, "fft_type", ["FFT", "IFFT", "RFFT", "IRFFT"]>;
def : Enum<Hlo, "transpose", ["TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"]>;
def : Enum<Hlo, "result_accuracy_mode", ["DEFAULT", "HIGHEST", "TOLERANCE"], "<$value>">;
def : Enum<Mhlo, "fusion_kind", ["kLoop", "kInput", "kOutput", "kCustom"]>;
def : Enum<Mhlo, "custom_call_schedule", ["NONE", "LATEST", "EARLIEST"]>;

foreach dialect = [Stablehlo, Mhlo] in {
  defvar format = !if(!eq(dialect, Mhlo), "<$value>", " $value");
  def : Enum<dialect, "rng_algorithm", ["DEFAULT", "THREE_FRY", "PHILOX"], format>;
  def : Enum<dialect, "rng_distribution", ["UNIFORM", "NORMAL"], format>;
}

// The upper bounds of a tensor's dynamic dimensions. StableHLO reads both spellings.

def : Attribute<Stablehlo, "bounds", [Ints<"bounds", "<">], "$bounds">;
let spelling = "type_extensions" in def : Struct<Hlo, "bounds", [Ints<"bounds">]>;

// Dimension numbers

class OptionalInts<list<string> names> {
  list<Field> fields = !foreach(name, names, Optional<Ints<name>>);
}

defvar DotDimensions = OptionalInts<["lhs_batching_dimensions", "rhs_batching_dimensions", "lhs_contracting_dimensions",
                                     "rhs_contracting_dimensions"]>.fields;
defvar RaggedDimensions = OptionalInts<["lhs_ragged_dimensions", "rhs_group_dimensions"]>.fields;

def : Struct<Hlo, "dot", DotDimensions>;
def : Struct<Chlo, "ragged_dot", DotDimensions # RaggedDimensions>;
def : Struct<Mhlo, "ragged_dot", [Any<"dot_dimension_numbers">] # RaggedDimensions>;

def : Struct<Hlo, "gather", !listconcat(
  OptionalInts<["offset_dims", "collapsed_slice_dims", "operand_batching_dims", "start_indices_batching_dims",
                "start_index_map"]>.fields,
  [Optional<Int<"index_vector_dim">>])>;

def : Struct<Hlo, "scatter", !listconcat(
  OptionalInts<["update_window_dims", "inserted_window_dims", "input_batching_dims", "scatter_indices_batching_dims",
                "scatter_dims_to_operand_dims"]>.fields,
  [Optional<Int<"index_vector_dim">>])>;

defvar ConvolutionDimensions = !foreach(f, [
  Int<"input_batch_dimension">, Int<"input_feature_dimension">, Ints<"input_spatial_dimensions">,
  Int<"kernel_input_feature_dimension">, Int<"kernel_output_feature_dimension">, Ints<"kernel_spatial_dimensions">,
  Int<"output_batch_dimension">, Int<"output_feature_dimension">, Ints<"output_spatial_dimensions">
], Optional<f>);

def : Attribute<Hlo, "conv", ConvolutionDimensions,
  "<${convolution_layouts " # !interleave(!foreach(f, ConvolutionDimensions, f.name), " ") # "}>">;

// Precision

def : Struct<Hlo, "result_accuracy", [
  Optional<Float<"atol">>, Optional<Float<"rtol">>, Optional<Int<"ulps">>, Any<"mode">]>;

def : Struct<Hlo, "dot_algorithm", [
  Type<"lhs_precision_type">, Type<"rhs_precision_type">, Type<"accumulation_type">, Int<"lhs_component_count">,
  Int<"rhs_component_count">, Int<"num_primitive_operations">, Bool<"allow_imprecise_accumulation">]>;

def : Struct<Hlo, "tensor_block_scaling_config", !listconcat(
  [Int<"scale_idx">, MaybeInt<"zero_idx">], OptionalInts<["strides", "steps", "block_sizes"]>.fields)>;

def : Struct<Hlo, "tensor_sparsity_config", [
  Int<"num_non_zero">, Int<"block_size">, Int<"dimension">, Int<"stride">, Int<"idx">]>;

foreach config = ["block_scaling_config", "sparsity_config"] in
  def : Struct<Hlo, config, [Optional<Nested<"lhs", "tensor_" # config>>, Optional<Nested<"rhs", "tensor_" # config>>]>;

// Devices

def : Struct<Hlo, "channel_handle", [Int<"handle">, Int<"type">]>;
def : Struct<Hlo, "replica_group_mesh_axes", [Any<"mesh">, List<"axes", "">]>;
def : Struct<Hlo, "axis_ref", [String<"name">, Optional<Nested<"sub_axis_info", "sub_axis_info">>]>;
def : Attribute<"stablehlo mhlo sdy", "sub_axis_info", [Int<"pre_size">, Int<"size">], "($pre_size)$size">;
def : Struct<Stablehlo, "mesh_axis", [String<"name">, Int<"size">]>;
def : Attribute<Stablehlo, "mesh", [List<"axes", "mesh_axis">, Optional<Any<"device_ids">>],
  "<axes=$axes(?, device_ids=$device_ids?)>">;

// Memory

def : Struct<Hlo, "output_operand_alias", [
  Ints<"output_tuple_indices">, Int<"operand_index">, Ints<"operand_tuple_indices">]>;
def : Struct<Mhlo, "cross_program_prefetch", [Int<"parameter">, Ints<"indices">, MaybeInt<"offset">]>;

// Where a value came from, before optimization

def : Attribute<Mhlo, "original_array", [String<"instruction_name">, Ints<"shape_index">],
  "<$instruction_name, $shape_index>">;
def : Attribute<Mhlo, "original_value_element",
  [Ints<"shape_index">, Optional<Nested<"original_array", "original_array">>], "<$shape_index(?, $original_array?)>">;
def : Attribute<Mhlo, "original_value", [Bool<"is_synthetic_call">, List<"elements", "original_value_element">],
  "<$is_synthetic_call, $elements>">;
