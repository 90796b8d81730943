// JAX writes a scan for a GPU as a composite with a region. Its decomposition gives its value.
// RUN: hlo-run %s | FileCheck %s
// RUN: mlir-to-hlo %s | hlo-run | FileCheck %s
// CHECK: f32[] 6
func.func @main() -> tensor<f32> {
  %x = stablehlo.constant dense<3.0> : tensor<f32>
  %0 = stablehlo.composite "example.twice" %x ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) {decomposition = @twice} : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

func.func private @twice(%x: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.add %x, %x : tensor<f32>
  return %0 : tensor<f32>
}
