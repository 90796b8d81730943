// The ops of CHLO, but for constant, ragged_dot and scan, which it shares with MHLO.

foreach name = ["_asin_acos_kernel", "acos", "acosh", "asin", "asinh", "atan", "atanh", "bessel_i1e", "conj", "cosh",
                "digamma", "erf", "erf_inv", "erfc", "is_inf", "is_neg_inf", "is_pos_inf", "lgamma", "mulhi",
                "next_after", "polygamma", "sinh", "square", "tan", "zeta"] in
  def : Op<Chlo, name, [], " $operands$attributes : $operand_types -> $result_types">;

defvar BroadcastDimensions = Optional<Ints<"broadcast_dimensions">>;

foreach name = ["add", "and", "atan2", "complex", "divide", "maximum", "minimum", "multiply", "next_after", "or",
                "polygamma", "power", "remainder", "shift_left", "shift_right_arithmetic", "shift_right_logical",
                "subtract", "xor", "zeta"] in
  def : Op<Chlo, "broadcast_" # name, [BroadcastDimensions], Signature>;

def : Op<Chlo, "broadcast_compare",
  [BroadcastDimensions, Any<"comparison_direction">, Optional<Any<"compare_type">>], Signature>;
def : Op<Chlo, "broadcast_select", [], Signature>;
def : Op<Chlo, "constant_like", [Any<"value">]>;
def : Op<Chlo, "top_k", [Int<"k">, Optional<Bool<"is_stable">>],
  "($operands, k = $k(?, is_stable = $is_stable?))$attributes : $operand_types -> ($result_types)">;
