// A short loop of light ops is unrolled, so its table of shifts becomes constants.
// RUN: hlo-opt %s --emit llvm-ir | FileCheck %s --check-prefix IR --implicit-check-not phi
// RUN: hlo-run %s | FileCheck %s
// RUN: hlo-run %s --no-optimize | FileCheck %s

// IR: shl i32 %{{.*}}, 3
// IR: shl i32 %{{.*}}, 5
// CHECK: 2048

func.func @main(%unknown: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %one = stablehlo.constant dense<1> : tensor<i32>
  %four = stablehlo.constant dense<4> : tensor<i32>
  %shifts = stablehlo.constant dense<[3, 5]> : tensor<2xi32>
  %loop:4 = stablehlo.while(%i = %one, %table = %shifts, %known = %one, %x = %unknown)
      : tensor<i32>, tensor<2xi32>, tensor<i32>, tensor<i32>
  cond {
    %more = stablehlo.compare LT, %i, %four : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i32>
    %first = stablehlo.slice %table [0:1] : (tensor<2xi32>) -> tensor<1xi32>
    %second = stablehlo.slice %table [1:2] : (tensor<2xi32>) -> tensor<1xi32>
    %turned = stablehlo.concatenate %second, %first, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %shift = stablehlo.reshape %first : (tensor<1xi32>) -> tensor<i32>
    %doubled = stablehlo.shift_left %known, %shift : tensor<i32>
    %shifted = stablehlo.shift_left %x, %shift : tensor<i32>
    stablehlo.return %next, %turned, %doubled, %shifted : tensor<i32>, tensor<2xi32>, tensor<i32>, tensor<i32>
  }
  return %loop#2, %loop#3 : tensor<i32>, tensor<i32>
}
