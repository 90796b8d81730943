// RUN: hlo-opt %s --passes select-cpu-platform,inline-calls,simplify | FileCheck %s

// CHECK-LABEL: @main(%arg0: tensor<f32>)
// CHECK-NEXT: stablehlo.custom_call @lapack_spotrf_ffi(%arg0)
// CHECK-NEXT: return
func.func @main(%platform: tensor<i32> {jax.global_constant = "_platform_index"}, %x: tensor<f32>) -> tensor<f32> {
  %0 = call @factor(%platform, %x) : (tensor<i32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

func.func private @factor(%platform: tensor<i32>, %x: tensor<f32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %rule = "stablehlo.case"(%platform) ({ stablehlo.return %one : tensor<i32> },
    { stablehlo.return %two : tensor<i32> }, { stablehlo.return %zero : tensor<i32> }) : (tensor<i32>) -> tensor<i32>
  %0 = "stablehlo.case"(%rule) ({
    %1 = stablehlo.custom_call @lapack_spotrf_ffi(%x) : (tensor<f32>) -> tensor<f32>
    stablehlo.return %1 : tensor<f32>
  }, {
    %1 = stablehlo.custom_call @cusolver_potrf_ffi(%x) : (tensor<f32>) -> tensor<f32>
    stablehlo.return %1 : tensor<f32>
  }, {
    stablehlo.return %x : tensor<f32>
  }) : (tensor<i32>) -> tensor<f32>
  return %0 : tensor<f32>
}
