// RUN: hlo-opt %s --passes stablehlo-legalize-to-hlo | FileCheck %s --implicit-check-not=stablehlo
// RUN: hlo-opt %s > %t
// RUN: hlo-opt %s --passes stablehlo-legalize-to-hlo,hlo-legalize-to-stablehlo | diff %t -

// CHECK-LABEL: @main(%arg0: tensor<?x3xf32, #mhlo.type_extensions<bounds = [4, ?]>>, %arg1: tensor<f32>, %arg2: !mhlo.token)
// CHECK: mhlo.reduce
// CHECK: mhlo.compare GT
// CHECK: mhlo.return
// CHECK: mhlo.copy
// CHECK: mhlo.after_all
!bounded = tensor<?x3xf32, #stablehlo.bounds<4, ?>>
func.func @main(%x: !bounded, %zero: tensor<f32>, %t: !stablehlo.token) -> (tensor<3xf32>, !stablehlo.token) {
  %0 = stablehlo.reduce(%x init: %zero) across dimensions = [0] : (!bounded, tensor<f32>) -> tensor<3xf32>
    reducer(%a: tensor<f32>, %b: tensor<f32>) {
      %p = stablehlo.compare GT, %a, %b, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %m = stablehlo.select %p, %a, %b : tensor<i1>, tensor<f32>
      stablehlo.return %m : tensor<f32>
    }
  %1 = mhlo.copy %0 : tensor<3xf32>
  %2 = stablehlo.after_all %t : !stablehlo.token
  return %1, %2 : tensor<3xf32>, !stablehlo.token
}
