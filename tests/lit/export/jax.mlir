// What JAX writes: donated arguments, a config with no API version, locations and approximate top-k.
// RUN: mlir-to-hlo %s | hlo-opt | FileCheck %s

#inner = loc("layer"("model.py":3:4 to :9))
#outer = loc("<module>"("model.py":10:1 to 11:2))

// CHECK: HloModule jit_f, input_output_alias={ {0}: (0, {}, may-alias) }, buffer_donor={ (1, {}) }
// CHECK: 2 {file_name_id=1 function_name_id=2 line=3 end_line=3 column=4 end_column=9}
module @jit_f attributes {mhlo.num_partitions = 1 : i32} {
  func.func private @greater(%a: tensor<f32>, %b: tensor<f32>, %i: tensor<i32>, %j: tensor<i32>) -> tensor<i1> {
    %0 = stablehlo.compare GT, %a, %b, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    return %0 : tensor<i1>
  }

  // CHECK: ENTRY
  // CHECK-NEXT: parameter(0), metadata={op_name="x"}
  func.func @main(%x: tensor<2x512xf32> {tf.aliasing_output = 0 : i32} loc("x"), %i: tensor<2x512xi32> {jax.buffer_donor = true})
      -> (tensor<2x512xf32>, tensor<2x3xi32>, tensor<2x1xi32>) {
    // CHECK: custom_call_target="scale", api_version=API_VERSION_TYPED_FFI
    // CHECK-SAME: metadata={op_type="ffi_call" op_name="jit(f)/scale" stack_frame_id=2}, backend_config={by = 2.000000e+00 : f32}
    %0 = stablehlo.custom_call @scale(%x) {backend_config = "", mhlo.backend_config = {by = 2.0 : f32}}
      : (tensor<2x512xf32>) -> tensor<2x512xf32> loc("ffi_call:"("jit(f)/scale"(callsite(#inner at #outer))))
    %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %none = stablehlo.constant dense<-1> : tensor<i32>

    // CHECK: (f32[2,128]{1,0}, s32[2,128]{1,0}) custom-call({{.*}}"PartialReduce"{{.*}}"log2_reduction": 2
    // CHECK: sort(
    // CHECK: slice={[0:2], [0:3]}
    %1:2 = stablehlo.custom_call @ApproxTopK(%0, %i, %lowest, %none) {called_computations = [@greater],
      mhlo.backend_config = {aggregate_to_topk = true, recall_target = 0.9 : f32, reduction_dim = 1,
        reduction_input_size_override = -1, top_k = 3}}
      : (tensor<2x512xf32>, tensor<2x512xi32>, tensor<f32>, tensor<i32>) -> (tensor<2x3xf32>, tensor<2x3xi32>)

    // CHECK-NOT: PartialReduce
    // CHECK: (f32[2]{0}, s32[2]{0}) reduce(
    %2:2 = stablehlo.custom_call @ApproxTopK(%0, %i, %lowest, %none) {called_computations = [@greater],
      mhlo.backend_config = {aggregate_to_topk = true, is_fallback = true, recall_target = 0.9 : f32, reduction_dim = 1,
        reduction_input_size_override = -1, top_k = 1}}
      : (tensor<2x512xf32>, tensor<2x512xi32>, tensor<f32>, tensor<i32>) -> (tensor<2x1xf32>, tensor<2x1xi32>)
    return %0, %1#1, %2#1 : tensor<2x512xf32>, tensor<2x3xi32>, tensor<2x1xi32>
  }
}
