// A loop over tiny values is one native function, and updates its array in place.
// RUN: hlo-opt %s --emit llvm-ir | FileCheck %s
// RUN: hlo-run %s --stats %t.json | FileCheck %s --check-prefix=VALUES
// RUN: FileCheck %s --check-prefix=STATS < %t.json

// CHECK-LABEL: define i32 @main
// CHECK:       phi i32
// The counter stays in range, so it is not clamped.
// CHECK-NOT:   @llvm.umin
// CHECK-NOT:   call i32 %
// CHECK:       store i32
// CHECK-NOT:   call i32 %
// CHECK-LABEL: define void @kernel_0

// VALUES: s32[5000] {0, 1, 3, ..., 12487503, 12492501, 12497500}
// STATS: "temp_bytes":0
func.func @main() -> tensor<5000xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %end = stablehlo.constant dense<5000> : tensor<i32>
  %empty = stablehlo.constant dense<0> : tensor<5000xi32>
  %loop:3 = stablehlo.while(%i = %zero, %total = %zero, %totals = %empty) : tensor<i32>, tensor<i32>, tensor<5000xi32>
  cond {
    %more = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %sum = stablehlo.add %total, %i : tensor<i32>
    %entry = stablehlo.reshape %sum : (tensor<i32>) -> tensor<1xi32>
    %updated = stablehlo.dynamic_update_slice %totals, %entry, %i : (tensor<5000xi32>, tensor<1xi32>, tensor<i32>) -> tensor<5000xi32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %sum, %updated : tensor<i32>, tensor<i32>, tensor<5000xi32>
  }
  return %loop#2 : tensor<5000xi32>
}
