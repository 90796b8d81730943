// RUN: hlo-opt %s --split-input-file --passes flatten-tuples | FileCheck %s --implicit-check-not='tuple<'

// CHECK-LABEL: @signature(%arg0: tensor<f32>, %arg1: tensor<i32>, %arg2: !stablehlo.token, %arg3: tensor<i1> {test.kept})
// CHECK-SAME: -> (tensor<i1>, tensor<i32>, !stablehlo.token)
// CHECK-NEXT: return %arg3, %arg1, %arg2
!inner = tuple<tensor<i32>, !stablehlo.token>
func.func @signature(%t: tuple<tensor<f32>, !inner>, %p: tensor<i1> {test.kept}) -> tuple<tensor<i1>, !inner> {
  %0 = stablehlo.get_tuple_element %t[1] : (tuple<tensor<f32>, !inner>) -> !inner
  %1 = stablehlo.tuple %p, %0 : tuple<tensor<i1>, !inner>
  return %1 : tuple<tensor<i1>, !inner>
}

// -----

// CHECK-LABEL: @loop
// CHECK-NEXT: %[[R:.*]]:2 = stablehlo.while(%[[P:.*]] = %arg0, %[[X:.*]] = %arg1)
// CHECK: stablehlo.return %[[P]]
// CHECK: %[[C:.*]]:2 = stablehlo.custom_call @step(%[[P]], %[[X]])
// CHECK-SAME: output_tuple_indices = [1], operand_index = 1, operand_tuple_indices = []
// CHECK-NEXT: stablehlo.return %[[C]]#0, %[[C]]#1
// CHECK: return %[[R]]#0, %[[R]]#1
!state = tuple<tensor<i1>, tensor<2xf32>>
func.func @loop(%t: !state) -> !state {
  %0 = stablehlo.while(%s = %t) : !state
  cond {
    %p = stablehlo.get_tuple_element %s[0] : (!state) -> tensor<i1>
    stablehlo.return %p : tensor<i1>
  } do {
    %n = stablehlo.custom_call @step(%s) {output_operand_aliases = [
      #stablehlo.output_operand_alias<output_tuple_indices = [1], operand_index = 0, operand_tuple_indices = [1]>
    ]} : (!state) -> !state
    stablehlo.return %n : !state
  }
  return %0 : !state
}
