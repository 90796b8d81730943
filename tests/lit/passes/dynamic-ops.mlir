// RUN: hlo-opt %s --passes stablehlo-canonicalize-dynamism | FileCheck %s --implicit-check-not=dynamic_
// RUN: hlo-opt %s --passes stablehlo-refine-shapes | FileCheck %s --implicit-check-not=dynamic_

// CHECK: stablehlo.iota dim = 0 : tensor<2xi32>
// CHECK: stablehlo.broadcast_in_dim {{.*}} -> tensor<2x3xi32>
// CHECK: stablehlo.pad {{.*}} low = [2], high = [1], interior = [1]
// CHECK: stablehlo.slice {{.*}} [1:2]
func.func @main(%zero: tensor<i32>, %unknown: tensor<2xi64>) -> (tensor<2x3xi32>, tensor<1xi32>) {
  %one = stablehlo.constant dense<1> : tensor<1xi64>
  %two = stablehlo.add %one, %one : tensor<1xi64>
  %0 = stablehlo.dynamic_iota %two, dim = 0 : (tensor<1xi64>) -> tensor<2xi32>
  %1 = stablehlo.dynamic_broadcast_in_dim %0, %unknown, dims = [0] : (tensor<2xi32>, tensor<2xi64>) -> tensor<2x3xi32>
  %2 = stablehlo.dynamic_pad %0, %zero, %two, %one, %one
    : (tensor<2xi32>, tensor<i32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<6xi32>
  %3 = stablehlo.real_dynamic_slice %2, %one, %two, %one
    : (tensor<6xi32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<1xi32>
  return %1, %3 : tensor<2x3xi32>, tensor<1xi32>
}
