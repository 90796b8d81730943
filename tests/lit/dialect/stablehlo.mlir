// Every StableHLO op but the two that quantize.
// Each form that it is written in and read from gives this text again.

// RUN: tail -n +11 %s > %t
// RUN: hlo-opt %s | diff %t -
// RUN: hlo-opt %s --generic | hlo-opt | diff %t -
// RUN: hlo-opt %s --bytecode | hlo-opt | diff %t -
// RUN: hlo-opt %S/Inputs/stablehlo.mlirbc | diff %t -
// RUN: hlo-opt %S/Inputs/stablehlo-1.27.0.mlirbc | diff %t -

module {
  func.func @elementwise(%arg0: tensor<4xf32>, %arg1: tensor<4xi32>, %arg2: tensor<4xi1>, %arg3: tensor<f32>) {
    %0 = stablehlo.cbrt %arg0 : tensor<4xf32>
    %1 = stablehlo.ceil %arg0 : tensor<4xf32>
    %2 = stablehlo.cosine %arg0 : tensor<4xf32>
    %3 = stablehlo.exp2 %arg0 : tensor<4xf32>
    %4 = stablehlo.exponential_minus_one %arg0 : tensor<4xf32>
    %5 = stablehlo.floor %arg0 : tensor<4xf32>
    %6 = stablehlo.log %arg0 : tensor<4xf32>
    %7 = stablehlo.log2 %arg0 : tensor<4xf32>
    %8 = stablehlo.log_plus_one %arg0 : tensor<4xf32>
    %9 = stablehlo.logistic %arg0 : tensor<4xf32>
    %10 = stablehlo.negate %arg0 : tensor<4xf32>
    %11 = stablehlo.round_nearest_afz %arg0 : tensor<4xf32>
    %12 = stablehlo.round_nearest_even %arg0 : tensor<4xf32>
    %13 = stablehlo.rsqrt %arg0 : tensor<4xf32>
    %14 = stablehlo.sign %arg0 : tensor<4xf32>
    %15 = stablehlo.sine %arg0 : tensor<4xf32>
    %16 = stablehlo.sqrt %arg0 : tensor<4xf32>
    %17 = stablehlo.tan %arg0 : tensor<4xf32>
    %18 = stablehlo.tanh %arg0 : tensor<4xf32>
    %19 = stablehlo.count_leading_zeros %arg1 : tensor<4xi32>
    %20 = stablehlo.not %arg1 : tensor<4xi32>
    %21 = stablehlo.popcnt %arg1 : tensor<4xi32>
    %22 = stablehlo.add %arg0, %arg0 : tensor<4xf32>
    %23 = stablehlo.atan2 %arg0, %arg0 : tensor<4xf32>
    %24 = stablehlo.divide %arg0, %arg0 : tensor<4xf32>
    %25 = stablehlo.maximum %arg0, %arg0 : tensor<4xf32>
    %26 = stablehlo.minimum %arg0, %arg0 : tensor<4xf32>
    %27 = stablehlo.multiply %arg0, %arg0 : tensor<4xf32>
    %28 = stablehlo.power %arg0, %arg0 : tensor<4xf32>
    %29 = stablehlo.remainder %arg0, %arg0 : tensor<4xf32>
    %30 = stablehlo.subtract %arg0, %arg0 : tensor<4xf32>
    %31 = stablehlo.and %arg1, %arg1 : tensor<4xi32>
    %32 = stablehlo.or %arg1, %arg1 : tensor<4xi32>
    %33 = stablehlo.shift_left %arg1, %arg1 : tensor<4xi32>
    %34 = stablehlo.shift_right_arithmetic %arg1, %arg1 : tensor<4xi32>
    %35 = stablehlo.shift_right_logical %arg1, %arg1 : tensor<4xi32>
    %36 = stablehlo.xor %arg1, %arg1 : tensor<4xi32>
    %37 = stablehlo.complex %arg0, %arg0 : tensor<4xcomplex<f32>>
    %38 = stablehlo.abs %37 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
    %39 = stablehlo.real %37 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
    %40 = stablehlo.imag %37 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
    %41 = stablehlo.convert %arg0 : (tensor<4xf32>) -> tensor<4xi32>
    %42 = stablehlo.bitcast_convert %arg0 : (tensor<4xf32>) -> tensor<4xi32>
    %43 = stablehlo.is_finite %arg0 : (tensor<4xf32>) -> tensor<4xi1>
    %44 = stablehlo.fma %arg0, %arg0, %arg0 : tensor<4xf32>
    %45 = stablehlo.clamp %arg3, %arg0, %arg3 : (tensor<f32>, tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
    %46 = stablehlo.select %arg2, %arg0, %arg0 : tensor<4xi1>, tensor<4xf32>
    %47 = stablehlo.compare LT, %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %48 = stablehlo.compare GE, %arg0, %arg0, TOTALORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %49 = stablehlo.reduce_precision %arg0, format = e5m10 : tensor<4xf32>
    %50 = stablehlo.exponential %arg0 {result_accuracy = #stablehlo.result_accuracy<atol = 5.000000e-01, ulps = 2, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<4xf32>
    %51 = "stablehlo.map"(%arg0) <{dimensions = array<i64: 0>}> ({
    ^bb0(%arg4: tensor<f32>):
      stablehlo.return %arg4 : tensor<f32>
    }) : (tensor<4xf32>) -> tensor<4xf32>
    return
  }
  func.func @values(%arg0: tensor<4xf32>, %arg1: tensor<?x4xf32, #stablehlo.bounds<8, ?>>, %arg2: tensor<i32>) {
    %c = stablehlo.constant dense<[1, -2]> : tensor<2xi4>
    %cst = stablehlo.constant {note = "kept"} dense<1.500000e+00> : tensor<3xbf16>
    %cst_0 = stablehlo.constant dense<(1.000000e+00,-1.000000e+00)> : tensor<complex<f64>>
    %c_1 = stablehlo.constant dense<[true, false, true]> : tensor<3xi1>
    %cst_2 = stablehlo.constant dense<[5.000000e-01, 2.000000e+00]> : tensor<2xf8E4M3FN>
    %0 = stablehlo.tuple %arg0, %arg2 : tuple<tensor<4xf32>, tensor<i32>>
    %1 = stablehlo.get_tuple_element %0[1] : (tuple<tensor<4xf32>, tensor<i32>>) -> tensor<i32>
    %2 = stablehlo.get_dimension_size %arg1, dim = 0 : (tensor<?x4xf32, #stablehlo.bounds<8, ?>>) -> tensor<i32>
    %3 = stablehlo.set_dimension_size %arg1, %arg2, dim = 0 : (tensor<?x4xf32, #stablehlo.bounds<8, ?>>, tensor<i32>) -> tensor<?x4xf32, #stablehlo.bounds<8, ?>>
    return
  }
  func.func @movement(%arg0: tensor<4xf32>, %arg1: tensor<4x4xf32>, %arg2: tensor<f32>, %arg3: tensor<i32>, %arg4: tensor<3x1xi32>, %arg5: tensor<3x4xf32>) {
    %0 = stablehlo.iota dim = 1 : tensor<4x4xf32>
    %1 = stablehlo.broadcast %arg0, sizes = [4] : (tensor<4xf32>) -> tensor<4x4xf32>
    %2 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<4xf32>) -> tensor<4x4xf32>
    %3 = stablehlo.transpose %arg1, dims = [1, 0] : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %4 = stablehlo.reverse %arg1, dims = [1] : tensor<4x4xf32>
    %5 = stablehlo.slice %arg1 [0:4:2, 1:3] : (tensor<4x4xf32>) -> tensor<2x2xf32>
    %6 = stablehlo.dynamic_slice %arg0, %arg3, sizes = [2] : (tensor<4xf32>, tensor<i32>) -> tensor<2xf32>
    %7 = stablehlo.dynamic_update_slice %arg0, %6, %arg3 : (tensor<4xf32>, tensor<2xf32>, tensor<i32>) -> tensor<4xf32>
    %8 = stablehlo.pad %arg0, %arg2, low = [-1], high = [2], interior = [1] : (tensor<4xf32>, tensor<f32>) -> tensor<8xf32>
    %9 = stablehlo.concatenate %arg0, %arg0, dim = 0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
    %10 = stablehlo.reshape %arg0 : (tensor<4xf32>) -> tensor<2x2xf32>
    %11 = "stablehlo.gather"(%arg1, %arg4) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = true, slice_sizes = array<i64: 1, 4>}> : (tensor<4x4xf32>, tensor<3x1xi32>) -> tensor<3x4xf32>
    %12 = "stablehlo.scatter"(%arg1, %arg4, %arg5) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = true}> ({
    ^bb0(%arg6: tensor<f32>, %arg7: tensor<f32>):
      %14 = stablehlo.add %arg6, %arg7 : tensor<f32>
      stablehlo.return %14 : tensor<f32>
    }) : (tensor<4x4xf32>, tensor<3x1xi32>, tensor<3x4xf32>) -> tensor<4x4xf32>
    %13 = "stablehlo.torch_index_select"(%arg0, %arg4) <{batch_dims = 0 : i64, dim = 0 : i64}> : (tensor<4xf32>, tensor<3x1xi32>) -> tensor<3x1xf32>
    return
  }
  func.func @dynamic_shapes(%arg0: tensor<4xf32>, %arg1: tensor<4x4xf32>, %arg2: tensor<f32>, %arg3: tensor<2xi64>, %arg4: tensor<3x1xi32>) {
    %0 = stablehlo.dynamic_iota %arg3, dim = 0 : (tensor<2xi64>) -> tensor<?x?xf32>
    %1 = stablehlo.dynamic_broadcast_in_dim %arg0, %arg3, dims = [1] {known_nonexpanding_dimensions = array<i64: 0>} : (tensor<4xf32>, tensor<2xi64>) -> tensor<?x4xf32>
    %2 = stablehlo.dynamic_reshape %arg0, %arg3 : (tensor<4xf32>, tensor<2xi64>) -> tensor<?x?xf32>
    %3 = stablehlo.dynamic_pad %arg1, %arg2, %arg3, %arg3, %arg3 : (tensor<4x4xf32>, tensor<f32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x?xf32>
    %4 = stablehlo.real_dynamic_slice %arg1, %arg3, %arg3, %arg3 : (tensor<4x4xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x?xf32>
    %5 = "stablehlo.dynamic_gather"(%arg1, %arg4, %arg3) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}> : (tensor<4x4xf32>, tensor<3x1xi32>, tensor<2xi64>) -> tensor<3x?xf32>
    return
  }
  func.func @reductions(%arg0: tensor<4xf32>, %arg1: tensor<4xi32>, %arg2: tensor<f32>, %arg3: tensor<i32>) {
    %0 = stablehlo.reduce(%arg0 init: %arg2) applies stablehlo.maximum across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
    %1:2 = stablehlo.reduce(%arg0 init: %arg2), (%arg1 init: %arg3) across dimensions = [0] : (tensor<4xf32>, tensor<4xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
     reducer(%arg4: tensor<f32>, %arg6: tensor<f32>) (%arg5: tensor<i32>, %arg7: tensor<i32>)  {
      stablehlo.return %arg4, %arg7 : tensor<f32>, tensor<i32>
    }
    %2 = "stablehlo.reduce_window"(%arg0, %arg2) <{padding = dense<[[1, 0]]> : tensor<1x2xi64>, window_dimensions = array<i64: 3>, window_strides = array<i64: 2>}> ({
    ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
      %5 = stablehlo.add %arg4, %arg5 : tensor<f32>
      stablehlo.return %5 : tensor<f32>
    }) : (tensor<4xf32>, tensor<f32>) -> tensor<2xf32>
    %3 = "stablehlo.select_and_scatter"(%arg0, %2, %arg2) <{window_dimensions = array<i64: 2>, window_strides = array<i64: 2>}> ({
    ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
      %5 = stablehlo.compare LT, %arg4, %arg5 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %5 : tensor<i1>
    }, {
    ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
      %5 = stablehlo.add %arg4, %arg5 : tensor<f32>
      stablehlo.return %5 : tensor<f32>
    }) : (tensor<4xf32>, tensor<2xf32>, tensor<f32>) -> tensor<4xf32>
    %4 = "stablehlo.sort"(%arg0) <{dimension = 0 : i64, is_stable = true}> ({
    ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
      %5 = stablehlo.compare LT, %arg4, %arg5 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %5 : tensor<i1>
    }) : (tensor<4xf32>) -> tensor<4xf32>
    return
  }
  func.func @products(%arg0: tensor<4x4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<1x8x2xf32>, %arg3: tensor<3x2x4xf32>, %arg4: tensor<1x2xi64>) {
    %0 = stablehlo.dot %arg0, %arg1, precision = [HIGH, HIGHEST] : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %1 = stablehlo.dot_general %arg0, %arg0, batching_dims = [0] x [1], contracting_dims = [1] x [0] : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4xf32>
    %2 = stablehlo.dot_general %arg0, %arg0, contracting_dims = [1] x [0], algorithm = <lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 3, allow_imprecise_accumulation = false> : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %3 = stablehlo.convolution(%arg2, %arg3) dim_numbers = [b, 0, f]x[0, i, o]->[b, f, 0], window = {stride = [2], pad = [[1, 2]], rhs_dilate = [2], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x8x2xf32>, tensor<3x2x4xf32>) -> tensor<1x4x4xf32>
    %4 = "stablehlo.dynamic_conv"(%arg2, %arg3, %arg4) <{batch_group_count = 1 : i64, dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>, feature_group_count = 1 : i64}> : (tensor<1x8x2xf32>, tensor<3x2x4xf32>, tensor<1x2xi64>) -> tensor<1x?x4xf32>
    %5 = stablehlo.einsum %arg0, %arg1, config = "ab,b->a" : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %6 = stablehlo.fft %arg1, type = RFFT, length = [4] : (tensor<4xf32>) -> tensor<3xcomplex<f32>>
    %7 = stablehlo.cholesky %arg0, lower = true : tensor<4x4xf32>
    %8 = "stablehlo.triangular_solve"(%arg0, %arg0) <{left_side = true, lower = false, transpose_a = #stablehlo<transpose ADJOINT>, unit_diagonal = false}> : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %9:3 = "stablehlo.batch_norm_training"(%arg0, %arg1, %arg1) <{epsilon = 5.000000e-01 : f32, feature_index = 1 : i64}> : (tensor<4x4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<4x4xf32>, tensor<4xf32>, tensor<4xf32>)
    %10 = "stablehlo.batch_norm_inference"(%arg0, %arg1, %arg1, %arg1, %arg1) <{epsilon = 5.000000e-01 : f32, feature_index = 1 : i64}> : (tensor<4x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
    %11:3 = "stablehlo.batch_norm_grad"(%arg0, %arg1, %arg1, %arg1, %arg0) <{epsilon = 5.000000e-01 : f32, feature_index = 1 : i64}> : (tensor<4x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4x4xf32>) -> (tensor<4x4xf32>, tensor<4xf32>, tensor<4xf32>)
    return
  }
  func.func @random(%arg0: tensor<f32>, %arg1: tensor<2xui64>) {
    %c = stablehlo.constant dense<4> : tensor<1xi64>
    %0 = stablehlo.rng %arg0, %arg0, %c, distribution = NORMAL : (tensor<f32>, tensor<f32>, tensor<1xi64>) -> tensor<4xf32>
    %1:2 = stablehlo.rng_bit_generator %arg1, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<4xui32>)
    return
  }
  func.func private @callee(%arg0: tensor<f32> {mhlo.sharding = "{replicated}"}) -> tensor<f32> {
    return %arg0 : tensor<f32>
  }
  func.func @control(%arg0: tensor<f32>, %arg1: tensor<i32>, %arg2: tensor<i1>, %arg3: tensor<4xf32>) {
    %0:2 = stablehlo.while(%iterArg = %arg0, %iterArg_0 = %arg1) : tensor<f32>, tensor<i32> attributes {note = 1 : i32}
    cond {
      stablehlo.return %arg2 : tensor<i1>
    } do {
      stablehlo.return %iterArg, %iterArg_0 : tensor<f32>, tensor<i32>
    }
    %1 = "stablehlo.if"(%arg2) ({
      stablehlo.return %arg0 : tensor<f32>
    }, {
      stablehlo.return %0#0 : tensor<f32>
    }) : (tensor<i1>) -> tensor<f32>
    %2 = "stablehlo.case"(%arg1) ({
      stablehlo.return %arg0 : tensor<f32>
    }) : (tensor<i32>) -> tensor<f32>
    %3 = call @callee(%arg0) : (tensor<f32>) -> tensor<f32>
    %4 = stablehlo.composite "my.op" %arg0 {composite_attributes = {gain = 2.000000e+00 : f32}, decomposition = @callee, version = 2 : i32} : (tensor<f32>) -> tensor<f32>
    %5 = stablehlo.custom_call @"a kernel"(%arg3) {api_version = 4 : i32, backend_config = {n = 3 : ui8}, has_side_effect = true, operand_layouts = [dense<0> : tensor<1xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<0> : tensor<1xindex>]} : (tensor<4xf32>) -> tensor<4xf32>
    stablehlo.custom_call @other() {backend_config = "\00\FF", called_computations = [@callee]} : () -> ()
    %6:2 = stablehlo.optimization_barrier %arg0, %arg1 : tensor<f32>, tensor<i32>
    return
  }
  func.func @communication(%arg0: tensor<4xf32>) {
    %0 = stablehlo.create_token : !stablehlo.token
    %1 = stablehlo.after_all %0, %0 : !stablehlo.token
    %2 = stablehlo.replica_id : tensor<ui32>
    %3 = stablehlo.partition_id : tensor<ui32>
    %4 = "stablehlo.all_gather"(%arg0) <{all_gather_dim = 0 : i64, channel_handle = #stablehlo.channel_handle<handle = 1, type = 0>, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, use_global_device_ids}> : (tensor<4xf32>) -> tensor<8xf32>
    %5 = "stablehlo.all_reduce"(%arg0) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %16 = stablehlo.add %arg1, %arg2 : tensor<f32>
      stablehlo.return %16 : tensor<f32>
    }) : (tensor<4xf32>) -> tensor<4xf32>
    %6 = "stablehlo.reduce_scatter"(%arg0) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, scatter_dimension = 0 : i64}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %16 = stablehlo.add %arg1, %arg2 : tensor<f32>
      stablehlo.return %16 : tensor<f32>
    }) : (tensor<4xf32>) -> tensor<2xf32>
    %7 = "stablehlo.all_to_all"(%arg0) <{concat_dimension = 0 : i64, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, split_count = 2 : i64, split_dimension = 0 : i64}> : (tensor<4xf32>) -> tensor<4xf32>
    %8 = "stablehlo.collective_broadcast"(%arg0) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<4xf32>) -> tensor<4xf32>
    %9 = "stablehlo.collective_reduce"(%arg0) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %16 = stablehlo.add %arg1, %arg2 : tensor<f32>
      stablehlo.return %16 : tensor<f32>
    }) : (tensor<4xf32>) -> tensor<4xf32>
    %10 = "stablehlo.collective_permute"(%arg0) <{source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<4xf32>) -> tensor<4xf32>
    %11 = "stablehlo.cross-replica-sum"(%arg0) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<4xf32>) -> tensor<4xf32>
    %12:2 = "stablehlo.infeed"(%0) <{infeed_config = "in"}> : (!stablehlo.token) -> (tensor<4xf32>, !stablehlo.token)
    %13 = "stablehlo.outfeed"(%arg0, %0) <{outfeed_config = "out"}> : (tensor<4xf32>, !stablehlo.token) -> !stablehlo.token
    %14 = "stablehlo.send"(%arg0, %0) <{channel_handle = #stablehlo.channel_handle<handle = 2, type = 2>, is_host_transfer = true}> : (tensor<4xf32>, !stablehlo.token) -> !stablehlo.token
    %15:2 = "stablehlo.recv"(%0) <{channel_handle = #stablehlo.channel_handle<handle = 3, type = 3>, is_host_transfer = true}> : (!stablehlo.token) -> (tensor<4xf32>, !stablehlo.token)
    return
  }
  func.func @only_in_stablehlo(%arg0: tensor<4xf32>, %arg1: tensor<4x4xf32>) {
    %0 = stablehlo.unary_einsum %arg1, config = "ab->ba" : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %1 = "stablehlo.async_start"(%arg0) ({
    ^bb0(%arg2: tensor<4xf32>):
      %5 = "stablehlo.collective_permute"(%arg2) <{source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<4xf32>) -> tensor<4xf32>
      stablehlo.return %5 : tensor<4xf32>
    }) : (tensor<4xf32>) -> !stablehlo.future<tensor<4xf32>>
    %2 = "stablehlo.async_done"(%1) : (!stablehlo.future<tensor<4xf32>>) -> tensor<4xf32>
    %3 = "stablehlo.all_reduce"(%arg0) <{replica_groups = #stablehlo.replica_group_mesh_axes<mesh = #stablehlo.mesh<axes=[<name = "x", size = 2>, <name = "y", size = 4>]>, axes = [#stablehlo.axis_ref<name = "x">, #stablehlo.axis_ref<name = "y", sub_axis_info = (2)2>]>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %5 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %5 : tensor<f32>
    }) : (tensor<4xf32>) -> tensor<4xf32>
    %4 = stablehlo.dot_general %arg1, %arg1, [%arg1, %arg1], contracting_dims = [1] x [0] {block_scaling_config = #stablehlo.block_scaling_config<lhs = <scale_idx = 2, strides = [1, 1], steps = [1, 1]>, rhs = <scale_idx = 3, strides = [1, 1], steps = [1, 1]>>} : (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    return
  }
}
