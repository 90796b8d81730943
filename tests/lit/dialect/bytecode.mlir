// Bytecode keeps resources, locations and the builtin attributes that a handler may be given.

// RUN: hlo-opt %s --bytecode | hlo-opt --debug-info | FileCheck %s

// CHECK: dense_resource<weights> : tensor<2xf32>
// CHECK: dense_resource<__elided__> : tensor<9xf32>
// CHECK: {a = array<ui16: 1, 65535>, b = array<f32: 5.000000e-01>, c = array<i1: true>, d = -3 : i4, e = 1.500000e+00 : f8E5M2, f = @x::@y, g}
// CHECK-DAG: loc("model.py":3:4 to 5:6)
// CHECK-DAG: loc("model.py":7:8)
// CHECK-DAG: loc(callsite(
// CHECK-DAG: loc("layer"(
// CHECK-DAG: loc(fused<"why">[
// CHECK: weights: "0x{{0[48]}}0000000000803F00000040"
func.func @main() {
  %0 = stablehlo.constant dense_resource<weights> : tensor<2xf32> loc("layer"(callsite("model.py":3:4 to 5:6 at "model.py":7:8)))
  %1 = stablehlo.constant dense_resource<__elided__> : tensor<9xf32> loc(fused<"why">["a", "b"])
  stablehlo.custom_call @kernel() {api_version = 4 : i32, backend_config = {
    a = array<ui16: 1, 65535>, b = array<f32: 0.5>, c = array<i1: true>, d = -3 : i4, e = 1.5 : f8E5M2, f = @x::@y, g
  }} : () -> ()
  return
}

{-#
  dialect_resources: { builtin: { weights: "0x040000000000803F00000040" } }
#-}
