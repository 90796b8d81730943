// MLIR's own passes know the ops' side effects and symbol uses, and may inline into their regions.

// RUN: hlo-opt %s --passes cse | FileCheck %s --check-prefix CSE
// RUN: hlo-opt %s --passes inline | FileCheck %s --check-prefix INLINE
// RUN: hlo-opt %s --passes symbol-dce | FileCheck %s --check-prefix DCE

// CSE-LABEL: @repeats
// CSE-NEXT: %0 = stablehlo.reverse %arg0, dims = [0]
// CSE-NEXT: %1 = stablehlo.reverse %arg0, dims = []
// CSE-NEXT: stablehlo.custom_call @log(%0)
// CSE-NEXT: stablehlo.custom_call @log(%0)
// CSE-NEXT: "stablehlo.case"
// CSE-NEXT: stablehlo.custom_call @log(%1)
// CSE-NOT: @unused
// CSE: return
func.func @repeats(%x: tensor<4xf32>, %n: tensor<i32>) {
  %0 = stablehlo.reverse %x, dims = [0] : tensor<4xf32>
  %1 = stablehlo.reverse %x, dims = [0] : tensor<4xf32>
  %2 = stablehlo.reverse %x, dims = [] : tensor<4xf32>
  stablehlo.custom_call @log(%0) {has_side_effect = true} : (tensor<4xf32>) -> ()
  stablehlo.custom_call @log(%1) {has_side_effect = true} : (tensor<4xf32>) -> ()
  %3 = "stablehlo.case"(%n) ({
    stablehlo.custom_call @log(%2) {has_side_effect = true} : (tensor<4xf32>) -> ()
    stablehlo.return %n : tensor<i32>
  }) : (tensor<i32>) -> tensor<i32>
  %4 = stablehlo.custom_call @unused(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// INLINE-LABEL: @main
// INLINE-NEXT: "stablehlo.case"
// INLINE-NEXT: mhlo.negate %arg0
// INLINE-NOT: func private @negate
// INLINE: func private @decomposition
func.func @main(%n: tensor<i32>) -> tensor<i32> {
  %0 = "stablehlo.case"(%n) ({
    %1 = func.call @negate(%n) : (tensor<i32>) -> tensor<i32>
    stablehlo.return %1 : tensor<i32>
  }) : (tensor<i32>) -> tensor<i32>
  %1 = stablehlo.composite "my.op" %0 {decomposition = @decomposition} : (tensor<i32>) -> tensor<i32>
  return %1 : tensor<i32>
}

// DCE: func private @negate
func.func private @negate(%n: tensor<i32>) -> tensor<i32> {
  %0 = mhlo.negate %n : tensor<i32>
  return %0 : tensor<i32>
}

// DCE: func private @decomposition
func.func private @decomposition(%n: tensor<i32>) -> tensor<i32> {
  return %n : tensor<i32>
}

// DCE-NOT: @dead
func.func private @dead() {
  return
}
