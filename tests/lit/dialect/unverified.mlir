// An op that its custom syntax cannot describe is printed in the generic form, which loses nothing.

// RUN: hlo-opt %s --no-verify | FileCheck %s

func.func @main(%x: tensor<4xf32>) {
  // CHECK: "stablehlo.transpose"(%arg0) :
  %0 = "stablehlo.transpose"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: "stablehlo.compare"(%arg0, %arg0) <{comparison_direction = "LT"}>
  %1 = "stablehlo.compare"(%x, %x) <{comparison_direction = "LT"}> : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  // CHECK: "stablehlo.slice"
  %2 = "stablehlo.slice"(%x) <{start_indices = array<i64: 0>, limit_indices = array<i64>, strides = array<i64>}> : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: "stablehlo.while"
  %3 = "stablehlo.while"(%x) ({}) : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: "stablehlo.reduce"
  %4 = "stablehlo.reduce"(%x) <{dimensions = array<i64: 0>}> : (tensor<4xf32>) -> tensor<f32>
  // CHECK: "stablehlo.constant"
  %5 = "stablehlo.constant"() <{value = dense<1> : tensor<i32>}> : () -> tensor<f32>
  // CHECK: "stablehlo.iota"(%arg0)
  %6 = "stablehlo.iota"(%x) <{iota_dimension = 0}> : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: "stablehlo.abs"(%arg0) ({
  %7 = "stablehlo.abs"(%x) ({}) : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: "stablehlo.custom_call"() <{call_target_name = ""}>
  "stablehlo.custom_call"() <{call_target_name = ""}> : () -> ()
  return
}
