// A size that fitted while it was unknown must be checked once it is known, even where no type is left to refine.
// RUN: not hlo-opt %s --input-shapes 'f32[2],f32[3]' 2>&1 | FileCheck %s

func.func @main(%x: tensor<?xf32>, %y: tensor<3xf32>) -> tensor<3xf32> {
  // CHECK: :[[@LINE+1]]:8: error: add: the operands must have the same sizes, found f32[2] and f32[3]
  %0 = stablehlo.add %x, %y : (tensor<?xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
