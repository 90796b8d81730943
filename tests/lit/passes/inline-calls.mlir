// RUN: hlo-opt %s --split-input-file --passes inline-calls | FileCheck %s --implicit-check-not=call --implicit-check-not=private

// CHECK-LABEL: @nested
// CHECK-NEXT: %[[A:.*]] = stablehlo.negate %arg0
// CHECK-NEXT: %[[B:.*]] = stablehlo.negate %[[A]]
// CHECK-NEXT: %[[C:.*]] = stablehlo.negate %[[B]]
// CHECK-NEXT: return %[[C]], %arg0
func.func @nested(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %0:2 = call @twice(%x) : (tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  %1 = stablehlo.composite "test.once" %0#0 {decomposition = @once} : (tensor<2xf32>) -> tensor<2xf32>
  return %1, %0#1 : tensor<2xf32>, tensor<2xf32>
}
func.func private @twice(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %0 = call @once(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = call @once(%0) : (tensor<2xf32>) -> tensor<2xf32>
  return %1, %x : tensor<2xf32>, tensor<2xf32>
}
func.func private @once(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = stablehlo.negate %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

// A public function keeps its body.
// CHECK-LABEL: @shared
// CHECK-NEXT: mhlo.abs
// CHECK-LABEL: @fused
// CHECK-NEXT: %[[A:.*]] = mhlo.abs %arg0
// CHECK-NEXT: return %[[A]]
func.func @shared(%x: tensor<f32>) -> tensor<f32> {
  %0 = mhlo.abs %x : tensor<f32>
  return %0 : tensor<f32>
}
func.func @fused(%x: tensor<f32>) -> tensor<f32> {
  %0 = "mhlo.fusion"(%x) <{fusion_kind = #mhlo<fusion_kind kLoop>}> ({
  ^bb0(%y: tensor<f32>):
    %1 = func.call @shared(%y) : (tensor<f32>) -> tensor<f32>
    mhlo.return %1 : tensor<f32>
  }) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// CHECK-LABEL: @largest
// CHECK-NEXT: chlo.top_k(%arg0, k = 1)
func.func @largest(%x: tensor<4xf32>) -> (tensor<1xf32>, tensor<1xi32>) {
  %0:2 = stablehlo.composite "chlo.top_k" %x {composite_attributes = {k = 1 : i64}, decomposition = @by_sorting}
    : (tensor<4xf32>) -> (tensor<1xf32>, tensor<1xi32>)
  return %0#0, %0#1 : tensor<1xf32>, tensor<1xi32>
}
func.func private @by_sorting(tensor<4xf32>) -> (tensor<1xf32>, tensor<1xi32>)
