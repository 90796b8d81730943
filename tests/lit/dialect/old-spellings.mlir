// Spellings that earlier versions printed are read, and printed as today's.

// RUN: hlo-opt %s | FileCheck %s

// CHECK-LABEL: @lists
func.func @lists(%x: tensor<2x3xf32>, %s: tensor<f32>) {
  // CHECK: stablehlo.transpose %arg0, dims = [1, 0]
  %0 = "stablehlo.transpose"(%x) {permutation = dense<[1, 0]> : tensor<2xi64>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  // CHECK: stablehlo.broadcast_in_dim %arg1, dims = []
  %1 = "stablehlo.broadcast_in_dim"(%s) {broadcast_dimensions = dense<> : tensor<0xi64>} : (tensor<f32>) -> tensor<2xf32>
  // CHECK: stablehlo.slice %arg0 [0:2, 0:2]
  %2 = "stablehlo.slice"(%x) {start_indices = dense<0> : tensor<2xi64>, limit_indices = dense<2> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} : (tensor<2x3xf32>) -> tensor<2x2xf32>
  // MHLO still has the old spelling, and takes the new one.
  // CHECK: "mhlo.reverse"(%arg0) <{dimensions = dense<1> : tensor<1xi64>}>
  %3 = "mhlo.reverse"(%x) {dimensions = array<i64: 1>} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// CHECK-LABEL: @others
// CHECK-SAME: tensor<?xf32, #stablehlo.bounds<4>>
func.func @others(%b: tensor<?xf32, #stablehlo.type_extensions<bounds = [4]>>, %x: tensor<1x4x1xf32>) {
  // CHECK: stablehlo.constant dense<1> : tensor<i32>
  %0 = stablehlo.constant() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  // CHECK: stablehlo.add %c, %c : tensor<i32>
  %1 = stablehlo.add %0, %0 : (tensor<i32>, tensor<i32>) -> tensor<i32>
  // CHECK: window = {reverse = [true]}
  %2 = stablehlo.convolution(%x, %x) dim_numbers = [b, 0, f]x[i, 0, o]->[b, 0, f], window = {reverse = [1]}
      {batch_group_count = 1, feature_group_count = 1} : (tensor<1x4x1xf32>, tensor<1x4x1xf32>) -> tensor<1x1x1xf32>
  // CHECK: dim_numbers = [b, 0, f]x[i, 0, o]->[b, 0, f]
  %3 = "stablehlo.convolution"(%x, %x) {batch_group_count = 1, feature_group_count = 1, dimension_numbers = #stablehlo.conv<raw
      input_batch_dimension = 0, input_feature_dimension = 2, input_spatial_dimensions = [1],
      kernel_input_feature_dimension = 0, kernel_output_feature_dimension = 2, kernel_spatial_dimensions = [1],
      output_batch_dimension = 0, output_feature_dimension = 2, output_spatial_dimensions = [1]>}
      : (tensor<1x4x1xf32>, tensor<1x4x1xf32>) -> tensor<1x1x1xf32>
  return
}
