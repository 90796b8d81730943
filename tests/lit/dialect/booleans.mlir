// A large constant of booleans is printed as JAX prints it, with a byte for each, and is also read with eight to a byte.

// RUN: hlo-opt %s | FileCheck %s
// RUN: hlo-opt %s --generic | FileCheck %s
// RUN: hlo-opt %s --bytecode | hlo-opt | FileCheck %s

// CHECK-COUNT-2: dense<"0x{{(01000001)+}}"> : tensor<2x52xi1>
func.func @main() -> (tensor<2x52xi1>, tensor<2x52xi1>) {
  %0 = stablehlo.constant dense<"0x0100000101000001010000010100000101000001010000010100000101000001010000010100000101000001010000010100000101000001010000010100000101000001010000010100000101000001010000010100000101000001010000010100000101000001"> : tensor<2x52xi1>
  %1 = stablehlo.constant dense<"0x99999999999999999999999999"> : tensor<2x52xi1>
  return %0, %1 : tensor<2x52xi1>, tensor<2x52xi1>
}
