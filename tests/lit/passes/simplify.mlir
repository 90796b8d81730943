// RUN: hlo-opt %s --passes simplify | FileCheck %s

// CHECK-LABEL: @movement
// CHECK-NEXT: dense<{{\[}}[9, 0, 7, 0], [10, 1, 8, 0]]> : tensor<2x4xi32>
// CHECK-NEXT: return
func.func @movement() -> tensor<2x4xi32> {
  %0 = stablehlo.constant dense<[[7, 8], [9, 10]]> : tensor<2x2xi32>
  %1 = stablehlo.transpose %0, dims = [1, 0] : (tensor<2x2xi32>) -> tensor<2x2xi32>
  %2 = stablehlo.reverse %1, dims = [1] : tensor<2x2xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %3 = stablehlo.pad %2, %zero, low = [0, 0], high = [0, 1], interior = [0, 1] : (tensor<2x2xi32>, tensor<i32>) -> tensor<2x4xi32>
  %4 = stablehlo.iota dim = 0 : tensor<2x1xi32>
  %5 = stablehlo.slice %3 [0:2, 0:1] : (tensor<2x4xi32>) -> tensor<2x1xi32>
  %6 = stablehlo.slice %3 [0:2, 2:4] : (tensor<2x4xi32>) -> tensor<2x2xi32>
  %7 = stablehlo.concatenate %5, %4, %6, dim = 1 : (tensor<2x1xi32>, tensor<2x1xi32>, tensor<2x2xi32>) -> tensor<2x4xi32>
  return %7 : tensor<2x4xi32>
}

// Folding gives what running gives where the specification leaves a choice.
// CHECK-LABEL: @corners
// CHECK-NEXT: dense<[-1, -2147483648]> : tensor<2xi32>
// CHECK-NEXT: dense<127> : tensor<1000000xi8>
// CHECK-NEXT: return
func.func @corners() -> (tensor<2xi32>, tensor<1000000xi8>) {
  %a = stablehlo.constant dense<[5, -2147483648]> : tensor<2xi32>
  %b = stablehlo.constant dense<[0, -1]> : tensor<2xi32>
  %0 = stablehlo.divide %a, %b : tensor<2xi32>
  %large = stablehlo.constant dense<1.0e9> : tensor<f32>
  %1 = stablehlo.broadcast_in_dim %large, dims = [] : (tensor<f32>) -> tensor<1000000xf32>
  %2 = stablehlo.convert %1 : (tensor<1000000xf32>) -> tensor<1000000xi8>
  return %0, %2 : tensor<2xi32>, tensor<1000000xi8>
}

// Adding +0 would turn -0 into +0, so it stays.
// CHECK-LABEL: @identities
// CHECK-NEXT: %[[ZERO:.*]] = stablehlo.constant dense<0.0
// CHECK-NEXT: %[[SUM:.*]] = stablehlo.add %arg0, %[[ZERO]]
// CHECK-NEXT: return %[[SUM]]
func.func @identities(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %one = stablehlo.constant dense<1.0> : tensor<2x3xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<2x3xf32>
  %0 = stablehlo.multiply %one, %x : tensor<2x3xf32>
  %1 = stablehlo.transpose %0, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %2 = stablehlo.transpose %1, dims = [1, 0] : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %3 = stablehlo.reshape %2 : (tensor<2x3xf32>) -> tensor<6xf32>
  %4 = stablehlo.reshape %3 : (tensor<6xf32>) -> tensor<2x3xf32>
  %5 = stablehlo.subtract %4, %zero : tensor<2x3xf32>
  %6 = stablehlo.add %5, %zero : tensor<2x3xf32>
  return %6 : tensor<2x3xf32>
}

// CHECK-LABEL: @effects
// CHECK-NEXT: stablehlo.custom_call @last
// CHECK-NEXT: return
func.func @effects(%x: tensor<f32>) {
  %unused = stablehlo.custom_call @pure(%x) : (tensor<f32>) -> tensor<f32>
  %index = stablehlo.constant dense<-3> : tensor<i32>
  "stablehlo.case"(%index) ({
    stablehlo.custom_call @first(%x) {has_side_effect = true} : (tensor<f32>) -> ()
    stablehlo.return
  }, {
    stablehlo.custom_call @last(%x) {has_side_effect = true} : (tensor<f32>) -> ()
    stablehlo.return
  }) : (tensor<i32>) -> ()
  return
}

// CHECK-LABEL: @elided
// CHECK: stablehlo.negate
func.func @elided() -> tensor<2xf32> {
  %0 = stablehlo.constant dense_resource<__elided__> : tensor<2xf32>
  %1 = stablehlo.negate %0 : tensor<2xf32>
  return %1 : tensor<2xf32>
}
