// RUN: mlir-to-hlo %s | hlo-opt | FileCheck %s

// What a loop uses from outside joins its state, but for constants, which are made again inside.
// CHECK: %[[CONDITION:region[^ ]*]] ({{.*}}: (s32[], s32[], f32[3])) -> pred[]
// CHECK: %[[BODY:region[^ ]*]] ({{.*}}: (s32[], s32[], f32[3])) -> (s32[], s32[], f32[3])
// CHECK: s32[] constant(1)

// Each branch takes what it uses: one value, several, or none.
// CHECK: %[[ONE:region[^ ]*]] ({{.*}}: f32[3]) -> f32[3]
// CHECK: %[[TWO:region[^ ]*]] ({{.*}}: (f32[3], f32[3])) -> f32[3]
// CHECK: %[[NONE:region[^ ]*]] ({{.*}}: ()) -> f32[3]

// CHECK: ENTRY
// CHECK-NOT: constant
// CHECK: while({{.*}}), condition=%[[CONDITION]], body=%[[BODY]]
// CHECK: ROOT {{.*}} conditional({{.*}}), branch_computations={%[[ONE]], %[[TWO]], %[[NONE]]}
func.func @main(%start: tensor<i32>, %limit: tensor<i32>, %x: tensor<3xf32>, %y: tensor<3xf32>) -> tensor<3xf32> {
  %one = stablehlo.constant dense<1> : tensor<i32>
  %end = stablehlo.while(%i = %start) : tensor<i32>
  cond {
    %below = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %below : tensor<i1>
  } do {
    stablehlo.custom_call @log(%x) {has_side_effect = true} : (tensor<3xf32>) -> ()
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next : tensor<i32>
  }
  %chosen = "stablehlo.case"(%end) ({
    stablehlo.return %x : tensor<3xf32>
  }, {
    %sum = stablehlo.add %x, %y : tensor<3xf32>
    stablehlo.return %sum : tensor<3xf32>
  }, {
    %count = stablehlo.iota dim = 0 : tensor<3xf32>
    stablehlo.return %count : tensor<3xf32>
  }) : (tensor<i32>) -> tensor<3xf32>
  return %chosen : tensor<3xf32>
}
