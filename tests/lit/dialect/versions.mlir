// Ops that have changed since the first portable artifacts, read from artifacts for three versions.

// RUN: tail -n +8 %s > %t
// RUN: hlo-opt %S/Inputs/versions-0.9.0.mlirbc | diff %t -
// RUN: hlo-opt %S/Inputs/versions-1.0.0.mlirbc | diff %t -
// RUN: hlo-opt %S/Inputs/versions-1.27.0.mlirbc | diff %t -

module @versions {
  func.func public @main(%arg0: tensor<4x4xf32> {jax.arg_info = "m"}, %arg1: tensor<3x1xi32>, %arg2: tensor<3x4xf32>, %arg3: !stablehlo.token) -> tensor<4x4xf32> {
    %c = stablehlo.constant dense<[true, false, true, true, false, false, false, false, true]> : tensor<9xi1>
    %0 = stablehlo.exponential %arg0 : tensor<4x4xf32>
    %1 = stablehlo.dot_general %0, %arg0, contracting_dims = [1] x [0] : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %2 = "stablehlo.gather"(%arg0, %arg1) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 4>}> : (tensor<4x4xf32>, tensor<3x1xi32>) -> tensor<3x4xf32>
    %3 = "stablehlo.scatter"(%arg0, %arg1, %arg2) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
    ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
      stablehlo.return %arg5 : tensor<f32>
    }) : (tensor<4x4xf32>, tensor<3x1xi32>, tensor<3x4xf32>) -> tensor<4x4xf32>
    %4 = "stablehlo.all_gather"(%arg0) <{all_gather_dim = 0 : i64, replica_groups = dense<0> : tensor<1x1xi64>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %5 = "stablehlo.send"(%arg0, %arg3) <{channel_handle = #stablehlo.channel_handle<handle = 2, type = 2>, is_host_transfer = true}> : (tensor<4x4xf32>, !stablehlo.token) -> !stablehlo.token
    %6 = stablehlo.custom_call @kernel(%1) {backend_config = "opaque"} : (tensor<4x4xf32>) -> tensor<4x4xf32>
    return %6 : tensor<4x4xf32>
  }
}
