// RUN: hlo-opt %s --input-shapes 'f32[4,3],s32[1]' 2>&1 | FileCheck %s --implicit-check-not='?'
// RUN: not hlo-opt %s --input-shapes 'f32[1,3],s32[1]' 2>&1 | FileCheck %s --check-prefix=ASSERTION
// RUN: not hlo-opt %s --input-shapes 'f32[4,2],s32[1]' 2>&1 | FileCheck %s --check-prefix=INPUTS

// INPUTS: error: the inputs do not fit the program: expected (f32[?,3], s32[1]), found (f32[4,2], s32[1])
// CHECK-LABEL: @main(%arg0: tensor<4x3xf32>, %arg1: tensor<1xi32>) -> (tensor<12xf32>, tensor<4xf32>, tensor<4xf32>)
func.func @main(%x: tensor<?x3xf32>, %start: tensor<1xi32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x3xf32>) -> tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %enough = stablehlo.compare GE, %n, %two : (tensor<i32>, tensor<i32>) -> tensor<i1>
  // ASSERTION: :[[@LINE+1]]:3: error: a shape assertion fails: 1 is less than 2
  stablehlo.custom_call @shape_assertion(%enough, %n, %two) {error_message = "{0} is less than {1}", has_side_effect = true}
    : (tensor<i1>, tensor<i32>, tensor<i32>) -> ()
  %rows = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32>

  // CHECK-NOT: shape_assertion
  // CHECK: stablehlo.reshape %arg0 : (tensor<4x3xf32>) -> tensor<12xf32>
  %flat = call @flatten(%rows, %x) : (tensor<1xi32>, tensor<?x3xf32>) -> tensor<?xf32>

  // CHECK: stablehlo.while({{.*}}) : tensor<12xf32>
  %loop = stablehlo.while(%state = %flat) : tensor<?xf32>
  cond {
    %more = stablehlo.custom_call @more(%state) : (tensor<?xf32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %state, %flat : tensor<?xf32>
    stablehlo.return %next : tensor<?xf32>
  }

  // CHECK: stablehlo.dynamic_slice {{.*}} sizes = [4]
  %limit = stablehlo.add %start, %rows : tensor<1xi32>
  %one = stablehlo.constant dense<1> : tensor<1xi32>
  %part = stablehlo.real_dynamic_slice %loop, %start, %limit, %one
    : (tensor<?xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>

  // CHECK: stablehlo.custom_call @sized(%arg0) : (tensor<4x3xf32>) -> tensor<4xf32>
  %sized = stablehlo.custom_call @sized(%x, %rows) {indices_of_shape_operands = dense<1> : tensor<1xi64>}
    : (tensor<?x3xf32>, tensor<1xi32>) -> tensor<?xf32>
  return %loop, %part, %sized : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
}

func.func private @flatten(%rows: tensor<1xi32>, %x: tensor<?x3xf32>) -> tensor<?xf32> {
  %three = stablehlo.constant dense<3> : tensor<1xi32>
  %count = stablehlo.multiply %rows, %three : tensor<1xi32>
  %0 = stablehlo.dynamic_reshape %x, %count : (tensor<?x3xf32>, tensor<1xi32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
