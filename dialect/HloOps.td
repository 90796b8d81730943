// The ops of StableHLO and MHLO. An op's fields, and which are optional, are also the layout of its properties in
// bytecode. Operands, results and regions are checked in Rust, by the rules in src/ir.

// `%a, %b : type`, or the whole signature where the types differ.
defvar OneType = " $operands$attributes : $type";
defvar Signature = " $operands$attributes : $signature";

class Prefixed<string text> { string format = " $operands" # text # "$attributes : $signature"; }

// Elementwise ops

foreach name = ["abs", "add", "and", "atan2", "ceil", "clamp", "convert", "count_leading_zeros", "divide", "floor",
                "fma", "imag", "maximum", "minimum", "multiply", "negate", "not", "or", "popcnt", "power", "real",
                "remainder", "round_nearest_afz", "round_nearest_even", "shift_left", "shift_right_arithmetic",
                "shift_right_logical", "sign", "subtract", "uniform_dequantize", "uniform_quantize", "xor"] in
  def : Op<Hlo, name, [], OneType>;

foreach name = ["cbrt", "cosine", "exp2", "exponential", "exponential_minus_one", "log", "log2", "log_plus_one",
                "logistic", "rsqrt", "sine", "sqrt", "tan", "tanh"] in
  def : Op<Hlo, name, [Optional<Any<"result_accuracy">>], OneType>;

foreach name = ["acos", "acosh", "asin", "asinh", "atanh", "cosh", "erf", "mulhi", "sinh"] in
  def : Op<Mhlo, name, [], OneType>;

def : Op<Hlo, "bitcast_convert", [], Signature>;
def : Op<Hlo, "is_finite", [], Signature>;
def : Op<Hlo, "complex", [], " $operands$attributes : $complex_type">;
def : Op<Hlo, "select", [], " $operands$attributes : $select_type">;
def : Op<Hlo, "compare",
  [Nested<"comparison_direction", "comparison_direction">, Optional<Nested<"compare_type", "comparison_type">>],
  " $comparison_direction, $operands(?, $compare_type?)$attributes : $signature">;
def : Op<Hlo, "reduce_precision", [Int32<"exponent_bits">, Int32<"mantissa_bits">],
  " $operands, format = ${float_format exponent_bits mantissa_bits}$attributes : $type">;
def : Op<Hlo, "map", [Ints<"dimensions">]>;
def : Op<Mhlo, "stochastic_convert">;

// Values

let traits = "Constant" in def : Op<"stablehlo mhlo chlo sdy", "constant", [Any<"value">], "${constant value}">;
def : Op<Hlo, "tuple", [], " $operands$attributes : $tuple_type">;
def : Op<Hlo, "get_tuple_element", [Int32<"index">], Prefixed<"[$index]">.format>;

// Movement and sizes

defvar BroadcastHints = [Optional<Ints<"known_expanding_dimensions">>, Optional<Ints<"known_nonexpanding_dimensions">>];
defvar GatherFields = [Any<"dimension_numbers">, Optional<Bool<"indices_are_sorted">>];

let mhloFormat = 0 in {
  def : Op<Hlo, "iota", [Int<"iota_dimension">], " dim = $iota_dimension$attributes : $result_types">;
  def : Op<Hlo, "dynamic_iota", [Int<"iota_dimension">], Prefixed<", dim = $iota_dimension">.format>;
  def : Op<Hlo, "broadcast", [Ints<"broadcast_sizes">], Prefixed<", sizes = $broadcast_sizes">.format>;
  def : Op<Hlo, "broadcast_in_dim", [Ints<"broadcast_dimensions">], Prefixed<", dims = $broadcast_dimensions">.format>;
  def : Op<Hlo, "dynamic_broadcast_in_dim", [Ints<"broadcast_dimensions">] # BroadcastHints,
    Prefixed<", dims = $broadcast_dimensions">.format>;
  def : Op<Hlo, "transpose", [Ints<"permutation">], Prefixed<", dims = $permutation">.format>;
  def : Op<Hlo, "reverse", [Ints<"dimensions">], " $operands, dims = $dimensions$attributes : $type">;
  def : Op<Hlo, "slice", [Ints<"start_indices">, Ints<"limit_indices">, Ints<"strides">],
    Prefixed<" ${ranges start_indices limit_indices strides}">.format>;
  def : Op<Hlo, "dynamic_slice", [Ints<"slice_sizes">], Prefixed<", sizes = $slice_sizes">.format>;
  def : Op<Hlo, "pad", [Ints<"edge_padding_low">, Ints<"edge_padding_high">, Ints<"interior_padding">],
    Prefixed<", low = $edge_padding_low, high = $edge_padding_high, interior = $interior_padding">.format>;
  foreach name = ["concatenate", "get_dimension_size", "set_dimension_size"] in
    def : Op<Hlo, name, [Int<"dimension">], Prefixed<", dim = $dimension">.format>;
}

foreach name = ["reshape", "dynamic_reshape", "dynamic_pad", "real_dynamic_slice", "dynamic_update_slice"] in
  def : Op<Hlo, name, [], Signature>;

def : Op<Hlo, "gather", GatherFields # [Ints<"slice_sizes">]>;
def : Op<Hlo, "dynamic_gather", GatherFields>;
def : Op<Hlo, "scatter",
  [Any<"scatter_dimension_numbers">, Optional<Bool<"indices_are_sorted">>, Optional<Bool<"unique_indices">>]>;
def : Op<Hlo, "torch_index_select", [Int<"dim">, Int<"batch_dims">]>;
def : Op<Mhlo, "copy", [Optional<Int32<"cross_program_prefetch_index">>], OneType>;
def : Op<Mhlo, "bitcast", [], Signature>;
def : Op<Mhlo, "minimum_broadcast_shapes", [], " $operands$attributes : $operand_types -> $result_types">;

// Reductions

defvar Strides = Optional<Ints<"window_strides">>;
defvar Padding = Optional<Pairs<"padding">>;

def : Op<Hlo, "reduce", [Ints<"dimensions">],
  "$reduce_operands across dimensions = $dimensions$attributes : $signature$reducer">;
def : Op<Hlo, "reduce_window", [
  Ints<"window_dimensions">, Strides, Optional<Ints<"base_dilations">>, Optional<Ints<"window_dilations">>, Padding]>;
def : Op<Hlo, "select_and_scatter", [Optional<Ints<"window_dimensions">>, Strides, Padding]>;
def : Op<Hlo, "sort", [Optional<Int<"dimension">>, Optional<Bool<"is_stable">>]>;
def : Op<Mhlo, "topk", [Int<"k">, Optional<Bool<"largest">>, Optional<Bool<"is_stable">>],
  "($operands, k = $k(?, largest = $largest?)(?, is_stable = $is_stable?))$attributes"
  # " : $operand_types -> ($result_types)">;

let traits = "Isolated" in def : Op<"mhlo chlo", "scan",
  [Int<"dimension">, Optional<Int<"scan_dim_size">>, Optional<Bool<"is_reverse">>, Optional<Bool<"is_associative">>,
   Segments<"operandSegmentSizes">, Segments<"resultSegmentSizes">],
  "${scan_operands operandSegmentSizes} dimension=$dimension$keyword_attributes $region : "
  # "${scan_signature operandSegmentSizes resultSegmentSizes}">;

// Products and linear algebra

defvar Precisions = Optional<List<"precision_config", "precision">>;
defvar ConvolutionFields = [
  Strides, Optional<Ints<"lhs_dilation">>, Optional<Ints<"rhs_dilation">>, Optional<Bools<"window_reversal">>,
  Nested<"dimension_numbers", "conv">, Int<"feature_group_count">, Int<"batch_group_count">, Precisions];

def : Op<Hlo, "convolution", ConvolutionFields # [Padding],
  "($operands) dim_numbers = ${bare dimension_numbers}, window = {${keyed stride:window_strides pad:padding "
  # "lhs_dilate:lhs_dilation rhs_dilate:rhs_dilation reverse:window_reversal}}$attributes : $signature">;
def : Op<Stablehlo, "dynamic_conv", ConvolutionFields>;
def : Op<Mhlo, "dynamic_conv", ConvolutionFields # [Padding]>;

let mhloFormat = 0 in {
  def : Op<Hlo, "dot", [Precisions], Prefixed<"(?, precision = $precision_config?)">.format>;
  def : Op<Hlo, "dot_general",
    [Nested<"dot_dimension_numbers", "dot">, Precisions, Optional<Nested<"algorithm", "dot_algorithm">>,
     Optional<Any<"block_scaling_config">>, Optional<Any<"sparsity_config">>],
    " $dot_operands${dot_dimensions dot_dimension_numbers}(?, precision = $precision_config?)"
    # "(?, algorithm = $algorithm?)$attributes : $signature">;
  def : Op<Hlo, "einsum", [String<"einsum_config">], Prefixed<", config = $einsum_config">.format>;
  def : Op<Hlo, "fft", [Nested<"fft_type", "fft_type">, Ints<"fft_length">],
    Prefixed<", type = $fft_type, length = $fft_length">.format>;
  def : Op<Hlo, "cholesky", [Optional<Bool<"lower">>], " $operands(?, lower = $lower?)$attributes : $type">;
}

def : Op<Stablehlo, "unary_einsum", [String<"einsum_config">], Prefixed<", config = $einsum_config">.format>;
def : Op<"mhlo chlo", "ragged_dot", [Any<"ragged_dot_dimension_numbers">, Precisions]>;
def : Op<Hlo, "triangular_solve", [Bool<"left_side">, Bool<"lower">, Bool<"unit_diagonal">, Any<"transpose_a">]>;

foreach name = ["batch_norm_grad", "batch_norm_inference", "batch_norm_training"] in
  def : Op<Hlo, name, [Any<"epsilon">, Int<"feature_index">]>;

// Random numbers

let mhloFormat = 0 in {
  def : Op<Hlo, "rng_bit_generator", [Nested<"rng_algorithm", "rng_algorithm">],
    Prefixed<", algorithm = $rng_algorithm">.format>;
  let traits = "SideEffects" in def : Op<Hlo, "rng", [Nested<"rng_distribution", "rng_distribution">],
    Prefixed<", distribution = $rng_distribution">.format>;
}

let traits = "SideEffects" in def : Op<Mhlo, "xla.rng_get_and_update_state", [Int<"delta">], "$attributes$rng_state">;

// Control flow and calls

defvar Aliases = Optional<Any<"output_operand_aliases">>;
defvar CustomCallFields = [
  Symbol<"call_target_name">, Optional<Bool<"has_side_effect">>, Optional<Any<"backend_config">>,
  Optional<Int32<"api_version">>, Optional<Any<"called_computations">>, Optional<Any<"operand_layouts">>,
  Optional<Any<"result_layouts">>, Aliases, Optional<Any<"result_tilings">>];
defvar CustomCallFormat = " $call_target_name($operands)$attributes : $signature";

let traits = "Terminator" in def : Op<"stablehlo mhlo sdy", "return", [], "$returned">;
let traits = "Loop" in def : Op<Hlo, "while", [], "$loop">;
def : Op<Hlo, "if">;
def : Op<Hlo, "case">;
def : Op<Mhlo, "fusion", [Optional<Any<"fusion_kind">>, Aliases]>;

let traits = "DeclaredSideEffects" in {
  def : Op<Stablehlo, "custom_call", CustomCallFields, CustomCallFormat>;
  def : Op<Mhlo, "custom_call", CustomCallFields # [Optional<Any<"custom_call_schedule">>], CustomCallFormat>;
}

// The function that it stands for may have side effects.
let traits = "SideEffects" in def : Op<Hlo, "composite",
  [String<"name">, Optional<Any<"composite_attributes">>, Any<"decomposition">, Optional<Int32<"version">>],
  " $name $operands$regions$attributes : $signature">;

// Ordering

def : Op<Hlo, "after_all", [], OneType>;
def : Op<Hlo, "optimization_barrier", [], "$attributes$passed_through">;
def : Op<Mhlo, "add_dependency", [], Signature>;

foreach name = ["create_token", "partition_id", "replica_id"] in
  def : Op<Hlo, name, [], "$attributes : $result_types">;

// Communication

defvar Channel = Optional<Any<"channel_handle">>;
defvar Groups = [Any<"replica_groups">, Channel];
defvar GlobalIds = Optional<Any<"use_global_device_ids">>;
defvar DynamicRoot = Optional<Any<"has_dynamic_root">>;
defvar AllToAllFields = [Int<"split_dimension">, Int<"concat_dimension">, Int<"split_count">];

let traits = "SideEffects" in {
  def : Op<Hlo, "all_gather", Groups # [Int<"all_gather_dim">, GlobalIds]>;
  def : Op<Hlo, "all_reduce", Groups # [GlobalIds]>;
  def : Op<Hlo, "reduce_scatter", Groups # [Int<"scatter_dimension">, GlobalIds]>;
  def : Op<Hlo, "collective_reduce", Groups # [GlobalIds, DynamicRoot]>;
  def : Op<Hlo, "collective_permute", [Pairs<"source_target_pairs">, Channel]>;
  def : Op<Hlo, "cross-replica-sum", [Any<"replica_groups">]>;
  def : Op<Stablehlo, "all_to_all", Groups # AllToAllFields>;
  def : Op<Mhlo, "all_to_all", Groups # !foreach(f, AllToAllFields, Optional<f>)>;
  def : Op<Stablehlo, "collective_broadcast", Groups # [DynamicRoot]>;
  def : Op<Mhlo, "collective_broadcast", Groups>;

  def : Op<Hlo, "infeed", [Optional<String<"infeed_config">>, Optional<Any<"layout">>]>;
  def : Op<Hlo, "outfeed", [Optional<String<"outfeed_config">>]>;
  foreach name = ["send", "recv"] in
    def : Op<Hlo, name,
      [Any<"channel_handle">, Optional<Bool<"is_host_transfer">>, Optional<Pairs<"source_target_pairs">>]>;

  def : Op<Stablehlo, "async_start">;
  def : Op<Mhlo, "async_start", [Any<"called_computation">, String<"execution_thread">]>;
  def : Op<Mhlo, "async_update">;
  def : Op<Hlo, "async_done">;
  def : Op<Mhlo, "trace", [String<"tag">], " $operands, $tag$attributes : $operand_types">;
}
