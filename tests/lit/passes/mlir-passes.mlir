// RUN: hlo-opt %s --passes inline,cse,symbol-dce | FileCheck %s --implicit-check-not=@helper
// RUN: hlo-opt %s --passes strip-debuginfo --debug-info | FileCheck %s --check-prefix=STRIPPED
// RUN: hlo-opt --list-passes | FileCheck %s --check-prefix=LIST
// RUN: not hlo-opt %s --passes cse,nonsense 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// STRIPPED-NOT: mlir-passes.mlir
// LIST: flatten-tuples {{ *}}Replace tuples by their elements
// UNKNOWN: there is no pass named `nonsense`

// CHECK: %[[A:.*]] = stablehlo.abs %arg0
// CHECK-NEXT: stablehlo.add %[[A]], %[[A]]
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %0 = call @helper(%x) : (tensor<f32>) -> tensor<f32>
  %1 = stablehlo.abs %x : tensor<f32>
  %2 = stablehlo.add %0, %1 : tensor<f32>
  return %2 : tensor<f32>
}
func.func private @helper(%x: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.abs %x : tensor<f32>
  return %0 : tensor<f32>
}
