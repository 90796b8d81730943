// RUN: hlo-opt %s --passes drop-tokens | FileCheck %s --implicit-check-not=stablehlo.token

// CHECK-LABEL: @main(%arg0: tensor<i32>) -> tensor<i64>
// CHECK-NEXT: stablehlo.custom_call @write(%arg0)
// CHECK-SAME: has_side_effect = true, hlo_bridge.token_operands = array<i64: 1>, hlo_bridge.token_results = array<i64: 0>
// CHECK-NEXT: %[[R:.*]] = stablehlo.custom_call @read()
// CHECK-NEXT: return %[[R]]
func.func @main(%t: !stablehlo.token, %x: tensor<i32>) -> (!stablehlo.token, tensor<i64>) {
  %0 = stablehlo.custom_call @write(%x, %t) : (tensor<i32>, !stablehlo.token) -> !stablehlo.token
  %1 = stablehlo.after_all %0, %t : !stablehlo.token
  %2:2 = stablehlo.custom_call @read(%1) : (!stablehlo.token) -> (!stablehlo.token, tensor<i64>)
  return %2#0, %2#1 : !stablehlo.token, tensor<i64>
}
