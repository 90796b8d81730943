// The ops that are not one instruction. The output goes through HLO's verifier.
// RUN: mlir-to-hlo %s | hlo-opt | FileCheck %s

// CHECK: ENTRY
func.func @main(%x: tensor<3x1x2xf32>, %m: tensor<4x6xf32>, %low: tensor<f32>, %n: tensor<i32>, %sizes: tensor<2xi64>)
    -> (tensor<2x5x3xf32>, tensor<4x6xf32>, tensor<8x3xf32>, tensor<4xf64>, tensor<4x6xf32>, tensor<24xf32>,
        tensor<?x2xf32, #stablehlo.bounds<12, ?>>) {
  // CHECK: f32[3,2]{1,0} reshape(
  // CHECK-NEXT: f32[2,3]{1,0} transpose(
  // CHECK-NEXT: f32[2,5,3]{2,1,0} broadcast({{.*}}), dimensions={0,2}
  %0 = stablehlo.broadcast_in_dim %x, dims = [2, 1, 0] : (tensor<3x1x2xf32>) -> tensor<2x5x3xf32>

  // CHECK-NEXT: f32[4,6]{1,0} broadcast({{.*}}), dimensions={}
  // CHECK-NEXT: clamp(
  %1 = stablehlo.clamp %low, %m, %m : (tensor<f32>, tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<4x6xf32>

  // CHECK-NEXT: f32[4,2,3]{2,1,0} reshape(
  // CHECK-NEXT: all-to-all({{.*}} dimensions={1}
  // CHECK-NEXT: f32[2,4,3]{2,1,0} transpose({{.*}}), dimensions={1,0,2}
  // CHECK-NEXT: f32[8,3]{1,0} reshape(
  %2 = "stablehlo.all_to_all"(%m) {split_dimension = 1, concat_dimension = 0, split_count = 2,
    replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<4x6xf32>) -> tensor<8x3xf32>

  // The sum is as wide as its type says.
  // CHECK-NEXT: f64[4,6]{1,0} convert(
  // CHECK-NEXT: f64[] convert(
  // CHECK-NEXT: f64[4]{0} reduce(
  %3 = stablehlo.reduce(%m init: %low) across dimensions = [1] : (tensor<4x6xf32>, tensor<f32>) -> tensor<4xf64>
  reducer(%a: tensor<f64>, %b: tensor<f64>) {
    %sum = stablehlo.add %a, %b : tensor<f64>
    stablehlo.return %sum : tensor<f64>
  }

  // CHECK-NEXT: f32[<=4,6]{1,0} set-dimension-size(
  // CHECK-NEXT: f32[<=4,6]{1,0} negate(
  %cut = stablehlo.set_dimension_size %m, %n, dim = 0 : (tensor<4x6xf32>, tensor<i32>) -> tensor<4x6xf32>
  %4 = stablehlo.negate %cut : tensor<4x6xf32>

  // Two bitcasts want two layouts of one value.
  // CHECK-NEXT: f32[24]{0} bitcast(
  // CHECK-NEXT: %[[COPY:[^ ]*]] = f32[4,6]{0,1} copy(
  // CHECK-NEXT: f32[24]{0} bitcast(%[[COPY]])
  %rows = mhlo.bitcast %1 : (tensor<4x6xf32>) -> tensor<24xf32>
  %columns = mhlo.bitcast %1 {source_layout = dense<[0, 1]> : tensor<2xindex>} : (tensor<4x6xf32>) -> tensor<24xf32>
  %5 = stablehlo.add %rows, %columns : tensor<24xf32>

  // CHECK-COUNT-2: s32[] convert(
  // CHECK-NEXT: f32[<=12,2]{1,0} dynamic-reshape(
  %6 = stablehlo.dynamic_reshape %m, %sizes : (tensor<4x6xf32>, tensor<2xi64>) -> tensor<?x2xf32, #stablehlo.bounds<12, ?>>
  return %0, %1, %2, %3, %4, %5, %6 : tensor<2x5x3xf32>, tensor<4x6xf32>, tensor<8x3xf32>, tensor<4xf64>, tensor<4x6xf32>,
    tensor<24xf32>, tensor<?x2xf32, #stablehlo.bounds<12, ?>>
}
