// Every CHLO op.
// Each form that it is written in and read from gives this text again.

// RUN: tail -n +10 %s > %t
// RUN: hlo-opt %s | diff %t -
// RUN: hlo-opt %s --generic | hlo-opt | diff %t -
// RUN: hlo-opt %s --bytecode | hlo-opt | diff %t -
// RUN: hlo-opt %S/Inputs/chlo.mlirbc | diff %t -

module {
  func.func @all(%arg0: tensor<4xf32>, %arg1: tensor<4xi32>, %arg2: tensor<f32>, %arg3: tensor<4x4xf32>, %arg4: tensor<4xi1>, %arg5: tensor<4xcomplex<f32>>, %arg6: tensor<2x4x4xf32>, %arg7: tensor<2xi32>) {
    %0 = chlo.acos %arg0 : tensor<4xf32> -> tensor<4xf32>
    %1 = chlo.acosh %arg0 : tensor<4xf32> -> tensor<4xf32>
    %2 = chlo.asin %arg0 : tensor<4xf32> -> tensor<4xf32>
    %3 = chlo.asinh %arg0 : tensor<4xf32> -> tensor<4xf32>
    %4 = chlo.atan %arg0 : tensor<4xf32> -> tensor<4xf32>
    %5 = chlo.atanh %arg0 : tensor<4xf32> -> tensor<4xf32>
    %6 = chlo.bessel_i1e %arg0 : tensor<4xf32> -> tensor<4xf32>
    %7 = chlo.cosh %arg0 : tensor<4xf32> -> tensor<4xf32>
    %8 = chlo.digamma %arg0 : tensor<4xf32> -> tensor<4xf32>
    %9 = chlo.erf %arg0 : tensor<4xf32> -> tensor<4xf32>
    %10 = chlo.erf_inv %arg0 : tensor<4xf32> -> tensor<4xf32>
    %11 = chlo.erfc %arg0 : tensor<4xf32> -> tensor<4xf32>
    %12 = chlo.lgamma %arg0 : tensor<4xf32> -> tensor<4xf32>
    %13 = chlo.sinh %arg0 : tensor<4xf32> -> tensor<4xf32>
    %14 = chlo.square %arg0 : tensor<4xf32> -> tensor<4xf32>
    %15 = chlo.tan %arg0 : tensor<4xf32> -> tensor<4xf32>
    %16 = chlo.conj %arg5 : tensor<4xcomplex<f32>> -> tensor<4xcomplex<f32>>
    %17 = chlo._asin_acos_kernel %arg5 : tensor<4xcomplex<f32>> -> tensor<4xcomplex<f32>>
    %18 = chlo.next_after %arg0, %arg0 : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
    %19 = chlo.polygamma %arg0, %arg0 : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
    %20 = chlo.zeta %arg0, %arg0 : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
    %21 = chlo.broadcast_atan2 %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %22 = chlo.broadcast_divide %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %23 = chlo.broadcast_maximum %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %24 = chlo.broadcast_minimum %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %25 = chlo.broadcast_multiply %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %26 = chlo.broadcast_next_after %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %27 = chlo.broadcast_polygamma %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %28 = chlo.broadcast_power %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %29 = chlo.broadcast_remainder %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %30 = chlo.broadcast_subtract %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %31 = chlo.broadcast_zeta %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %32 = chlo.mulhi %arg1, %arg1 : tensor<4xi32>, tensor<4xi32> -> tensor<4xi32>
    %33 = chlo.broadcast_and %arg1, %arg1 : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    %34 = chlo.broadcast_or %arg1, %arg1 : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    %35 = chlo.broadcast_shift_left %arg1, %arg1 : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    %36 = chlo.broadcast_shift_right_arithmetic %arg1, %arg1 : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    %37 = chlo.broadcast_shift_right_logical %arg1, %arg1 : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    %38 = chlo.broadcast_xor %arg1, %arg1 : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    %39 = chlo.is_inf %arg0 : tensor<4xf32> -> tensor<4xi1>
    %40 = chlo.is_neg_inf %arg0 : tensor<4xf32> -> tensor<4xi1>
    %41 = chlo.is_pos_inf %arg0 : tensor<4xf32> -> tensor<4xi1>
    %42:2 = chlo.scan(%arg0) inits (%arg2) dimension=0 attributes {is_reverse = true} {
    ^bb0(%arg8: tensor<f32>, %arg9: tensor<f32>):
      stablehlo.return %arg8, %arg9 : tensor<f32>, tensor<f32>
    } : (tensor<4xf32>, tensor<f32>) -> (tensor<4xf32>, tensor<f32>)
    %43 = chlo.broadcast_add %arg3, %arg0 {broadcast_dimensions = array<i64: 1>} : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
    %44 = chlo.broadcast_compare %arg0, %arg2 {compare_type = #chlo<comparison_type FLOAT>, comparison_direction = #chlo<comparison_direction LT>} : (tensor<4xf32>, tensor<f32>) -> tensor<4xi1>
    %45 = chlo.broadcast_complex %arg0, %arg2 : (tensor<4xf32>, tensor<f32>) -> tensor<4xcomplex<f32>>
    %46 = chlo.broadcast_select %arg4, %arg0, %arg2 : (tensor<4xi1>, tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
    %cst = chlo.constant dense<1.000000e+00> : tensor<4xf32>
    %47 = "chlo.constant_like"(%arg0) <{value = 2.000000e+00 : f32}> : (tensor<4xf32>) -> tensor<4xf32>
    %48:2 = chlo.top_k(%arg0, k = 2) : tensor<4xf32> -> (tensor<2xf32>, tensor<2xi32>)
    %49 = "chlo.ragged_dot"(%arg3, %arg6, %arg7) <{precision_config = [#chlo<precision HIGH>, #chlo<precision HIGH>], ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}> : (tensor<4x4xf32>, tensor<2x4x4xf32>, tensor<2xi32>) -> tensor<4x4xf32>
    return
  }
}
