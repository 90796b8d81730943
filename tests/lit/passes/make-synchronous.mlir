// RUN: hlo-opt %s --passes make-synchronous,inline-calls,flatten-tuples | FileCheck %s --implicit-check-not=async_

// CHECK-LABEL: @bundle
// CHECK: %[[R:.*]] = mhlo.negate %arg0
// CHECK: return %[[R]]
!bundle = !mhlo.async_bundle<tuple<tensor<2xf32>>, tensor<2xf32>, tensor<i32>>
func.func @bundle(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "mhlo.async_start"(%x) {called_computation = @work, execution_thread = "main"} : (tensor<2xf32>) -> !bundle
  %1 = "mhlo.async_update"(%0) : (!bundle) -> !bundle
  %2 = "mhlo.async_done"(%1) : (!bundle) -> tensor<2xf32>
  return %2 : tensor<2xf32>
}
func.func private @work(%x: tensor<2xf32>) -> tensor<2xf32> attributes {execution_thread = "main"} {
  %0 = mhlo.negate %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @future
// CHECK-NEXT: %[[R:.*]] = stablehlo.slice %arg0 [0:1]
// CHECK-NEXT: return %[[R]]
func.func @future(%x: tensor<2xf32>) -> tensor<1xf32> {
  %0 = "stablehlo.async_start"(%x) ({
  ^bb0(%y: tensor<2xf32>):
    %1 = stablehlo.slice %y [0:1] : (tensor<2xf32>) -> tensor<1xf32>
    stablehlo.return %1 : tensor<1xf32>
  }) : (tensor<2xf32>) -> !stablehlo.future<tensor<1xf32>>
  %2 = "stablehlo.async_done"(%0) : (!stablehlo.future<tensor<1xf32>>) -> tensor<1xf32>
  return %2 : tensor<1xf32>
}
