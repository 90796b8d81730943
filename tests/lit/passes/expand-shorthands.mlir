// RUN: hlo-opt %s --passes expand-shorthands | FileCheck %s

// CHECK-LABEL: @einsum
// CHECK: %[[SUM:.*]] = stablehlo.reduce(%arg0 {{.*}} across dimensions = [0]
// CHECK: %[[DOT:.*]] = stablehlo.dot_general %[[SUM]], %arg1, batching_dims = [0] x [1], contracting_dims = [2] x [0]
// CHECK: stablehlo.transpose %[[DOT]], dims = [2, 0, 1]
func.func @einsum(%x: tensor<7x2x3x4xf32>, %y: tensor<4x2x5xf32>) -> tensor<5x2x3xf32> {
  %0 = stablehlo.einsum %x, %y, config = "sbik,kbj->jbi" : (tensor<7x2x3x4xf32>, tensor<4x2x5xf32>) -> tensor<5x2x3xf32>
  return %0 : tensor<5x2x3xf32>
}

// CHECK-LABEL: @index_select
// CHECK: offset_dims = [1, 3], collapsed_slice_dims = [2], operand_batching_dims = [0], start_indices_batching_dims = [0]
// CHECK-SAME: slice_sizes = array<i64: 1, 3, 1, 5>
func.func @index_select(%x: tensor<2x3x4x5xf32>, %i: tensor<2x6xi32>) -> tensor<2x3x6x5xf32> {
  %0 = "stablehlo.torch_index_select"(%x, %i) {dim = 2 : i64, batch_dims = 1 : i64}
    : (tensor<2x3x4x5xf32>, tensor<2x6xi32>) -> tensor<2x3x6x5xf32>
  return %0 : tensor<2x3x6x5xf32>
}

// CHECK-LABEL: @replica_sum
// CHECK: stablehlo.all_reduce
// CHECK: stablehlo.add
func.func @replica_sum(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "stablehlo.cross-replica-sum"(%x) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
