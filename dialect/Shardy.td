// The attributes and ops of Shardy, with which JAX says how values are spread over devices.

class Axes<string name> : List<name, "axis_ref", "{">;
defvar ReductionOp = Optional<Choice<"reduction_op", ["sum", "max", "min"]>>;

def : Attribute<Sdy, "mesh_axis", [String<"name">, Int<"size">], "$name=$size">;
def : Attribute<Sdy, "mesh", [List<"axes", "mesh_axis">, Optional<Ints<"device_ids">>],
  "<$axes(?, device_ids=$device_ids?)>">;
def : Attribute<Sdy, "axis_ref", [String<"name">, Optional<Nested<"sub_axis_info", "sub_axis_info">>],
  "$name(?:$sub_axis_info?)">;
def : Attribute<Sdy, "axis_ref_list", [Axes<"value">], "$value">;
def : Attribute<Sdy, "list_of_axis_ref_lists", [List<"value", "axis_ref_list">], "$value">;
def : Attribute<Sdy, "manual_axes", [List<"value", "", "{">], "$value">;
def : Attribute<Sdy, "all_to_all_param", [Axes<"axes">, Int<"src_dim">, Int<"tgt_dim">], "$axes: $src_dim->$tgt_dim">;
def : Attribute<Sdy, "all_to_all_param_list", [List<"value", "all_to_all_param">], "$value">;

def : Attribute<Sdy, "dimension_sharding", [Axes<"axes">, Bool<"is_closed">, MaybeInt<"priority">],
  "${dimension_sharding axes is_closed priority}">;
def : Attribute<Sdy, "sharding",
  [Any<"mesh_or_ref">, List<"dim_shardings", "dimension_sharding">, Optional<Axes<"replicated_axes">>,
   Optional<Axes<"unreduced_axes">>, ReductionOp],
  "<${mesh mesh_or_ref}, $dim_shardings(?, replicated=$replicated_axes?)"
  # "(?, unreduced=(?$reduction_op?)$unreduced_axes?)>">;
def : Attribute<Sdy, "sharding_per_value", [List<"shardings", "sharding">], "<$shardings>">;

// A rule names the factors of each dimension, as an einsum does.
class Factors<string name> : Optional<Ints<name # "_factors">>;

def : Attribute<Sdy, "dim_mapping", [Ints<"factor_indices">], "${factor_product factor_indices}">;
def : Attribute<Sdy, "tensor_mapping", [List<"dim_mappings", "dim_mapping">], "$dim_mappings">;
def : Attribute<Sdy, "op_sharding_rule",
  [Optional<Ints<"factor_sizes">>, List<"operand_mappings", "tensor_mapping", "(">,
   List<"result_mappings", "tensor_mapping", "(">, Factors<"reduction">, Factors<"need_replication">,
   Factors<"permutation">, Factors<"blocked_propagation">, Optional<Bool<"is_custom_rule">>],
  "<$operand_mappings->$result_mappings(? {${factor_sizes factor_sizes}}?)(? reduction=${factors reduction_factors}?)"
  # "(? need_replication=${factors need_replication_factors}?)(? permutation=${factors permutation_factors}?)"
  # "(? blocked_propagation=${factors blocked_propagation_factors}?)(?, custom${flag is_custom_rule}?)>">;

// Ops

class Shardings<string name> : Nested<name, "sharding_per_value">;

class SdyCollective<string name, list<Field> fields, string axes>
    : Op<Sdy, name, fields # [Nested<"out_sharding", "sharding">],
         axes # " $operands out_sharding=$out_sharding$attributes : $type">;

def : SdyCollective<"all_gather", [Nested<"gathering_axes", "list_of_axis_ref_lists">], " $gathering_axes">;
def : SdyCollective<"all_slice", [Nested<"slicing_axes", "list_of_axis_ref_lists">], " $slicing_axes">;
def : SdyCollective<"all_to_all", [Nested<"params", "all_to_all_param_list">], " $params">;
def : SdyCollective<"all_reduce", [Nested<"reduction_axes", "axis_ref_list">, ReductionOp],
  "(? $reduction_op?) $reduction_axes">;
def : SdyCollective<"reduce_scatter", [Nested<"reduce_scatter_axes", "list_of_axis_ref_lists">, ReductionOp],
  "(? $reduction_op?) $reduce_scatter_axes">;
def : SdyCollective<"collective_permute", [], "">;
def : SdyCollective<"replicated_to_unreduced", [Nested<"axes", "axis_ref_list">], " $axes">;
def : SdyCollective<"sharded_to_unreduced", [Nested<"axes", "list_of_axis_ref_lists">], " $axes">;

def : Op<Sdy, "reshard", [Nested<"sharding", "sharding">], " $operands $sharding$attributes : $type">;
def : Op<Sdy, "propagation_barrier", [Choice<"allowed_direction", ["NONE", "FORWARD", "BACKWARD", "BOTH"]>],
  " $operands allowed_direction=$allowed_direction$attributes : $type">;

// These say something even where they have no uses.
let traits = "SideEffects" in {
  def : Op<Sdy, "mesh", [Symbol<"sym_name">, Nested<"mesh", "mesh">], " $sym_name = $mesh$attributes">;
  def : Op<Sdy, "sharding_constraint", [Nested<"sharding", "sharding">], " $operands $sharding$attributes : $type">;
  def : Op<Sdy, "sharding_group", [Int<"group_id">], " $operands group_id=$group_id$attributes : $operand_types">;
}

let traits = "Isolated" in {
  def : Op<Sdy, "manual_computation",
    [Shardings<"in_shardings">, Shardings<"out_shardings">, Nested<"manual_axes", "manual_axes">],
    "($operands) in_shardings=${bare in_shardings} out_shardings=${bare out_shardings} manual_axes=$manual_axes "
    # "$region_with_arguments$attributes : $signature">;
  def : Op<Sdy, "named_computation",
    [String<"name">, Optional<Shardings<"in_shardings">>, Optional<Shardings<"out_shardings">>],
    "<$name>($operands)(? in_shardings=${bare in_shardings}?)(? out_shardings=${bare out_shardings}?) "
    # "$region_with_arguments$attributes : $signature">;
}
