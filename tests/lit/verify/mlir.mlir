// RUN: not hlo-opt %s --split-input-file 2>&1 | FileCheck %s

func.func @main(%x: tensor<f32>) {
  // CHECK: :[[@LINE+1]]:8: error: add: too few operands: expected 2, found 1
  %0 = "stablehlo.add"(%x) : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @main(%x: tensor<f32>) {
  // CHECK: :[[@LINE+1]]:10: error: abs: the result has the wrong shape: expected f32[], found (f32[], f32[])
  %0:2 = "stablehlo.abs"(%x) : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return
}

// -----

func.func @main() {
  // CHECK: :[[@LINE+1]]:8: error: constant: the result has the wrong shape: expected s32[], found f32[] [constant_c1]
  %0 = "stablehlo.constant"() {value = dense<1> : tensor<i32>} : () -> tensor<f32>
  return
}

// -----

func.func @main(%x: tensor<2xf32>, %z: tensor<f32>) {
  // CHECK: :[[@LINE+1]]:8: error: stablehlo.reduce: expected 1 regions, found 0
  %0 = "stablehlo.reduce"(%x, %z) {dimensions = array<i64: 0>} : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @main(%i: tensor<i32>, %x: tensor<f32>) {
  // CHECK: :[[@LINE+1]]:8: error: conditional: the result has the wrong shape: expected s32[], found f32[] [case_c4]
  %0 = "stablehlo.case"(%i) ({ stablehlo.return %i : tensor<i32> }, { stablehlo.return %x : tensor<f32> }) : (tensor<i32>) -> tensor<f32>
  return
}

// -----

func.func @main(%i: tensor<i32>) {
  // CHECK: :[[@LINE+1]]:3: error: if: expected one operand, pred[], found s32[]
  "stablehlo.if"(%i) ({ stablehlo.return }, { stablehlo.return }) : (tensor<i32>) -> ()
  return
}

// -----

func.func @main(%x: tensor<f32>, %p: tensor<i1>) {
  // CHECK: :[[@LINE+1]]:8: error: while: the result of the body has the wrong shape: expected f32[], found (f32[], f32[]) [while_c2]
  %0 = stablehlo.while(%s = %x) : tensor<f32> cond { stablehlo.return %p : tensor<i1> } do { stablehlo.return %s, %s : tensor<f32>, tensor<f32> }
  return
}

// -----

func.func @main(%x: tensor<2xf32>) {
  // CHECK: :[[@LINE+1]]:8: error: composite: the name must be like "namespace.op", found "plain" [composite_c1]
  %0 = stablehlo.composite "plain" %x {decomposition = @main} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @main(%x: tensor<2xf32>) {
  // CHECK: :[[@LINE+1]]:8: error: there is no function @missing
  %0 = stablehlo.composite "test.op" %x {decomposition = @missing} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @main(%x: tensor<2xf32>) {
  // CHECK: :[[@LINE+1]]:8: error: custom_call: without API_VERSION_TYPED_FFI, backend_config must be a string, found {a = 1 : i64}
  %0 = stablehlo.custom_call @f(%x) {backend_config = {a = 1}} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @main(%x: tensor<2xf32>) {
  // CHECK: :[[@LINE+1]]:8: error: custom_call: operand_layouts and result_layouts must both be given, or neither
  %0 = stablehlo.custom_call @f(%x) {operand_layouts = [dense<0> : tensor<1xindex>]} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @main(%x: tensor<3x2xf32>) {
  // CHECK: :[[@LINE+1]]:8: error: all_to_all: the size to split must be a multiple of 2, found f32[3,2] [all_to_all_c2]
  %0 = "stablehlo.all_to_all"(%x) {split_dimension = 0, concat_dimension = 1, split_count = 2, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<3x2xf32>) -> tensor<1x4xf32>
  return
}

// -----

func.func @main(%t: !stablehlo.token) {
  // CHECK: :[[@LINE+1]]:8: error: recv: the channel's type must be 3, HOST_TO_DEVICE, found 1
  %0 = "stablehlo.recv"(%t) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, is_host_transfer = true} : (!stablehlo.token) -> !stablehlo.token
  return
}

// -----

func.func @main(%x: tensor<2xf32>) {
  %s = stablehlo.constant dense<3> : tensor<1xi64>
  // CHECK: :[[@LINE+1]]:8: error: reshape: the operand and the result must have as many elements, found f32[2] and f32[3] [reshape_c2]
  %0 = stablehlo.dynamic_reshape %x, %s : (tensor<2xf32>, tensor<1xi64>) -> tensor<?xf32>
  return
}

// -----

func.func @main(%x: tensor<2xf32>, %y: tensor<3xf32>) {
  // CHECK: :[[@LINE+1]]:8: error: chlo.broadcast_add: cannot broadcast f32[3]: expected a size of 1 or 2, found 3
  %0 = chlo.broadcast_add %x, %y : (tensor<2xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}
