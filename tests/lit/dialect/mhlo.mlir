// The MHLO ops that HLO has a use for.
// Each form that it is written in and read from gives this text again.

// RUN: tail -n +10 %s > %t
// RUN: hlo-opt %s | diff %t -
// RUN: hlo-opt %s --generic | hlo-opt | diff %t -
// RUN: hlo-opt %s --bytecode | hlo-opt | diff %t -
// RUN: hlo-opt %S/Inputs/mhlo.mlirbc | diff %t -

module {
  func.func @elementwise(%arg0: tensor<4xf32>, %arg1: tensor<4xi32>, %arg2: tensor<4xi1>, %arg3: tensor<f32>) {
    %0 = mhlo.cbrt %arg0 : tensor<4xf32>
    %1 = mhlo.ceil %arg0 : tensor<4xf32>
    %2 = mhlo.cosine %arg0 : tensor<4xf32>
    %3 = mhlo.exp2 %arg0 : tensor<4xf32>
    %4 = mhlo.exponential_minus_one %arg0 : tensor<4xf32>
    %5 = mhlo.floor %arg0 : tensor<4xf32>
    %6 = mhlo.log %arg0 : tensor<4xf32>
    %7 = mhlo.log2 %arg0 : tensor<4xf32>
    %8 = mhlo.log_plus_one %arg0 : tensor<4xf32>
    %9 = mhlo.logistic %arg0 : tensor<4xf32>
    %10 = mhlo.negate %arg0 : tensor<4xf32>
    %11 = mhlo.round_nearest_afz %arg0 : tensor<4xf32>
    %12 = mhlo.round_nearest_even %arg0 : tensor<4xf32>
    %13 = mhlo.rsqrt %arg0 : tensor<4xf32>
    %14 = mhlo.sign %arg0 : tensor<4xf32>
    %15 = mhlo.sine %arg0 : tensor<4xf32>
    %16 = mhlo.sqrt %arg0 : tensor<4xf32>
    %17 = mhlo.tan %arg0 : tensor<4xf32>
    %18 = mhlo.tanh %arg0 : tensor<4xf32>
    %19 = mhlo.count_leading_zeros %arg1 : tensor<4xi32>
    %20 = mhlo.not %arg1 : tensor<4xi32>
    %21 = mhlo.popcnt %arg1 : tensor<4xi32>
    %22 = mhlo.add %arg0, %arg0 : tensor<4xf32>
    %23 = mhlo.atan2 %arg0, %arg0 : tensor<4xf32>
    %24 = mhlo.divide %arg0, %arg0 : tensor<4xf32>
    %25 = mhlo.maximum %arg0, %arg0 : tensor<4xf32>
    %26 = mhlo.minimum %arg0, %arg0 : tensor<4xf32>
    %27 = mhlo.multiply %arg0, %arg0 : tensor<4xf32>
    %28 = mhlo.power %arg0, %arg0 : tensor<4xf32>
    %29 = mhlo.remainder %arg0, %arg0 : tensor<4xf32>
    %30 = mhlo.subtract %arg0, %arg0 : tensor<4xf32>
    %31 = mhlo.and %arg1, %arg1 : tensor<4xi32>
    %32 = mhlo.or %arg1, %arg1 : tensor<4xi32>
    %33 = mhlo.shift_left %arg1, %arg1 : tensor<4xi32>
    %34 = mhlo.shift_right_arithmetic %arg1, %arg1 : tensor<4xi32>
    %35 = mhlo.shift_right_logical %arg1, %arg1 : tensor<4xi32>
    %36 = mhlo.xor %arg1, %arg1 : tensor<4xi32>
    %37 = mhlo.complex %arg0, %arg0 : tensor<4xcomplex<f32>>
    %38 = mhlo.abs %37 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
    %39 = mhlo.real %37 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
    %40 = mhlo.imag %37 : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
    %41 = mhlo.convert %arg0 : (tensor<4xf32>) -> tensor<4xi32>
    %42 = mhlo.bitcast_convert %arg0 : (tensor<4xf32>) -> tensor<4xi32>
    %43 = mhlo.is_finite %arg0 : (tensor<4xf32>) -> tensor<4xi1>
    %44 = mhlo.fma %arg0, %arg0, %arg0 : tensor<4xf32>
    %45 = mhlo.clamp %arg3, %arg0, %arg3 : (tensor<f32>, tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
    %46 = mhlo.select %arg2, %arg0, %arg0 : tensor<4xi1>, tensor<4xf32>
    %47 = mhlo.compare LT, %arg0, %arg0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %48 = mhlo.compare GE, %arg0, %arg0, TOTALORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %49 = mhlo.reduce_precision %arg0, format = e5m10 : tensor<4xf32>
    %50 = mhlo.exponential %arg0 {result_accuracy = #mhlo.result_accuracy<atol = 5.000000e-01, ulps = 2, mode = #mhlo.result_accuracy_mode<TOLERANCE>>} : tensor<4xf32>
    %51 = "mhlo.map"(%arg0) <{dimensions = dense<0> : tensor<1xi64>}> ({
    ^bb0(%arg4: tensor<f32>):
      mhlo.return %arg4 : tensor<f32>
    }) : (tensor<4xf32>) -> tensor<4xf32>
    return
  }
  func.func @values(%arg0: tensor<4xf32>, %arg1: tensor<?x4xf32, #mhlo.type_extensions<bounds = [8, ?]>>, %arg2: tensor<i32>) {
    %c = mhlo.constant dense<[1, -2]> : tensor<2xi4>
    %cst = mhlo.constant {note = "kept"} dense<1.500000e+00> : tensor<3xbf16>
    %cst_0 = mhlo.constant dense<(1.000000e+00,-1.000000e+00)> : tensor<complex<f64>>
    %c_1 = mhlo.constant dense<[true, false, true]> : tensor<3xi1>
    %cst_2 = mhlo.constant dense<[5.000000e-01, 2.000000e+00]> : tensor<2xf8E4M3FN>
    %0 = mhlo.tuple %arg0, %arg2 : tuple<tensor<4xf32>, tensor<i32>>
    %1 = mhlo.get_tuple_element %0[1] : (tuple<tensor<4xf32>, tensor<i32>>) -> tensor<i32>
    %2 = "mhlo.get_dimension_size"(%arg1) <{dimension = 0 : i64}> : (tensor<?x4xf32, #mhlo.type_extensions<bounds = [8, ?]>>) -> tensor<i32>
    %3 = "mhlo.set_dimension_size"(%arg1, %arg2) <{dimension = 0 : i64}> : (tensor<?x4xf32, #mhlo.type_extensions<bounds = [8, ?]>>, tensor<i32>) -> tensor<?x4xf32, #mhlo.type_extensions<bounds = [8, ?]>>
    return
  }
  func.func @movement(%arg0: tensor<4xf32>, %arg1: tensor<4x4xf32>, %arg2: tensor<f32>, %arg3: tensor<i32>, %arg4: tensor<3x1xi32>, %arg5: tensor<3x4xf32>) {
    %0 = "mhlo.iota"() <{iota_dimension = 1 : i64}> : () -> tensor<4x4xf32>
    %1 = "mhlo.broadcast"(%arg0) <{broadcast_sizes = dense<4> : tensor<1xi64>}> : (tensor<4xf32>) -> tensor<4x4xf32>
    %2 = "mhlo.broadcast_in_dim"(%arg0) <{broadcast_dimensions = dense<1> : tensor<1xi64>}> : (tensor<4xf32>) -> tensor<4x4xf32>
    %3 = "mhlo.transpose"(%arg1) <{permutation = dense<[1, 0]> : tensor<2xi64>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %4 = "mhlo.reverse"(%arg1) <{dimensions = dense<1> : tensor<1xi64>}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %5 = "mhlo.slice"(%arg1) <{limit_indices = dense<[4, 3]> : tensor<2xi64>, start_indices = dense<[0, 1]> : tensor<2xi64>, strides = dense<[2, 1]> : tensor<2xi64>}> : (tensor<4x4xf32>) -> tensor<2x2xf32>
    %6 = "mhlo.dynamic_slice"(%arg0, %arg3) <{slice_sizes = dense<2> : tensor<1xi64>}> : (tensor<4xf32>, tensor<i32>) -> tensor<2xf32>
    %7 = mhlo.dynamic_update_slice %arg0, %6, %arg3 : (tensor<4xf32>, tensor<2xf32>, tensor<i32>) -> tensor<4xf32>
    %8 = "mhlo.pad"(%arg0, %arg2) <{edge_padding_high = dense<2> : tensor<1xi64>, edge_padding_low = dense<-1> : tensor<1xi64>, interior_padding = dense<1> : tensor<1xi64>}> : (tensor<4xf32>, tensor<f32>) -> tensor<8xf32>
    %9 = "mhlo.concatenate"(%arg0, %arg0) <{dimension = 0 : i64}> : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
    %10 = mhlo.reshape %arg0 : (tensor<4xf32>) -> tensor<2x2xf32>
    %11 = "mhlo.gather"(%arg1, %arg4) <{dimension_numbers = #mhlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = true, slice_sizes = dense<[1, 4]> : tensor<2xi64>}> : (tensor<4x4xf32>, tensor<3x1xi32>) -> tensor<3x4xf32>
    %12 = "mhlo.scatter"(%arg1, %arg4, %arg5) <{scatter_dimension_numbers = #mhlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = true}> ({
    ^bb0(%arg6: tensor<f32>, %arg7: tensor<f32>):
      %14 = mhlo.add %arg6, %arg7 : tensor<f32>
      mhlo.return %14 : tensor<f32>
    }) : (tensor<4x4xf32>, tensor<3x1xi32>, tensor<3x4xf32>) -> tensor<4x4xf32>
    %13 = "mhlo.torch_index_select"(%arg0, %arg4) <{batch_dims = 0 : i64, dim = 0 : i64}> : (tensor<4xf32>, tensor<3x1xi32>) -> tensor<3x1xf32>
    return
  }
  func.func @dynamic_shapes(%arg0: tensor<4xf32>, %arg1: tensor<4x4xf32>, %arg2: tensor<f32>, %arg3: tensor<2xi64>, %arg4: tensor<3x1xi32>) {
    %0 = "mhlo.dynamic_iota"(%arg3) <{iota_dimension = 0 : i64}> : (tensor<2xi64>) -> tensor<?x?xf32>
    %1 = "mhlo.dynamic_broadcast_in_dim"(%arg0, %arg3) <{broadcast_dimensions = dense<1> : tensor<1xi64>, known_nonexpanding_dimensions = dense<0> : tensor<1xi64>}> : (tensor<4xf32>, tensor<2xi64>) -> tensor<?x4xf32>
    %2 = mhlo.dynamic_reshape %arg0, %arg3 : (tensor<4xf32>, tensor<2xi64>) -> tensor<?x?xf32>
    %3 = mhlo.dynamic_pad %arg1, %arg2, %arg3, %arg3, %arg3 : (tensor<4x4xf32>, tensor<f32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x?xf32>
    %4 = mhlo.real_dynamic_slice %arg1, %arg3, %arg3, %arg3 : (tensor<4x4xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x?xf32>
    %5 = "mhlo.dynamic_gather"(%arg1, %arg4, %arg3) <{dimension_numbers = #mhlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}> : (tensor<4x4xf32>, tensor<3x1xi32>, tensor<2xi64>) -> tensor<3x?xf32>
    return
  }
  func.func @reductions(%arg0: tensor<4xf32>, %arg1: tensor<4xi32>, %arg2: tensor<f32>, %arg3: tensor<i32>) {
    %0 = mhlo.reduce(%arg0 init: %arg2) applies mhlo.maximum across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
    %1:2 = mhlo.reduce(%arg0 init: %arg2), (%arg1 init: %arg3) across dimensions = [0] : (tensor<4xf32>, tensor<4xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
     reducer(%arg4: tensor<f32>, %arg6: tensor<f32>) (%arg5: tensor<i32>, %arg7: tensor<i32>)  {
      mhlo.return %arg4, %arg7 : tensor<f32>, tensor<i32>
    }
    %2 = "mhlo.reduce_window"(%arg0, %arg2) <{padding = dense<[[1, 0]]> : tensor<1x2xi64>, window_dimensions = dense<3> : tensor<1xi64>, window_strides = dense<2> : tensor<1xi64>}> ({
    ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
      %5 = mhlo.add %arg4, %arg5 : tensor<f32>
      mhlo.return %5 : tensor<f32>
    }) : (tensor<4xf32>, tensor<f32>) -> tensor<2xf32>
    %3 = "mhlo.select_and_scatter"(%arg0, %2, %arg2) <{window_dimensions = dense<2> : tensor<1xi64>, window_strides = dense<2> : tensor<1xi64>}> ({
    ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
      %5 = mhlo.compare LT, %arg4, %arg5 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      mhlo.return %5 : tensor<i1>
    }, {
    ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
      %5 = mhlo.add %arg4, %arg5 : tensor<f32>
      mhlo.return %5 : tensor<f32>
    }) : (tensor<4xf32>, tensor<2xf32>, tensor<f32>) -> tensor<4xf32>
    %4 = "mhlo.sort"(%arg0) <{dimension = 0 : i64, is_stable = true}> ({
    ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
      %5 = mhlo.compare LT, %arg4, %arg5 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      mhlo.return %5 : tensor<i1>
    }) : (tensor<4xf32>) -> tensor<4xf32>
    return
  }
  func.func @products(%arg0: tensor<4x4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<1x8x2xf32>, %arg3: tensor<3x2x4xf32>, %arg4: tensor<1x2xi64>) {
    %0 = "mhlo.dot"(%arg0, %arg1) <{precision_config = [#mhlo<precision HIGH>, #mhlo<precision HIGHEST>]}> : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %1 = "mhlo.dot_general"(%arg0, %arg0) <{dot_dimension_numbers = #mhlo.dot<lhs_batching_dimensions = [0], rhs_batching_dimensions = [1], lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}> : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4xf32>
    %2 = "mhlo.dot_general"(%arg0, %arg0) <{algorithm = #mhlo.dot_algorithm<lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 3, allow_imprecise_accumulation = false>, dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}> : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %3 = mhlo.convolution(%arg2, %arg3) dim_numbers = [b, 0, f]x[0, i, o]->[b, f, 0], window = {stride = [2], pad = [[1, 2]], rhs_dilate = [2], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x8x2xf32>, tensor<3x2x4xf32>) -> tensor<1x4x4xf32>
    %4 = "mhlo.dynamic_conv"(%arg2, %arg3, %arg4) <{batch_group_count = 1 : i64, dimension_numbers = #mhlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>, feature_group_count = 1 : i64}> : (tensor<1x8x2xf32>, tensor<3x2x4xf32>, tensor<1x2xi64>) -> tensor<1x?x4xf32>
    %5 = "mhlo.einsum"(%arg0, %arg1) <{einsum_config = "ab,b->a"}> : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %6 = "mhlo.fft"(%arg1) <{fft_length = dense<4> : tensor<1xi64>, fft_type = #mhlo<fft_type RFFT>}> : (tensor<4xf32>) -> tensor<3xcomplex<f32>>
    %7 = "mhlo.cholesky"(%arg0) <{lower = true}> : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %8 = "mhlo.triangular_solve"(%arg0, %arg0) <{left_side = true, lower = false, transpose_a = #mhlo<transpose ADJOINT>, unit_diagonal = false}> : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %9:3 = "mhlo.batch_norm_training"(%arg0, %arg1, %arg1) <{epsilon = 5.000000e-01 : f32, feature_index = 1 : i64}> : (tensor<4x4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<4x4xf32>, tensor<4xf32>, tensor<4xf32>)
    %10 = "mhlo.batch_norm_inference"(%arg0, %arg1, %arg1, %arg1, %arg1) <{epsilon = 5.000000e-01 : f32, feature_index = 1 : i64}> : (tensor<4x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
    %11:3 = "mhlo.batch_norm_grad"(%arg0, %arg1, %arg1, %arg1, %arg0) <{epsilon = 5.000000e-01 : f32, feature_index = 1 : i64}> : (tensor<4x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4x4xf32>) -> (tensor<4x4xf32>, tensor<4xf32>, tensor<4xf32>)
    return
  }
  func.func @random(%arg0: tensor<f32>, %arg1: tensor<2xui64>) {
    %c = mhlo.constant dense<4> : tensor<1xi64>
    %0 = "mhlo.rng"(%arg0, %arg0, %c) <{rng_distribution = #mhlo.rng_distribution<NORMAL>}> : (tensor<f32>, tensor<f32>, tensor<1xi64>) -> tensor<4xf32>
    %1:2 = "mhlo.rng_bit_generator"(%arg1) <{rng_algorithm = #mhlo.rng_algorithm<THREE_FRY>}> : (tensor<2xui64>) -> (tensor<2xui64>, tensor<4xui32>)
    return
  }
  func.func private @callee(%arg0: tensor<f32> {mhlo.sharding = "{replicated}"}) -> tensor<f32> {
    return %arg0 : tensor<f32>
  }
  func.func @control(%arg0: tensor<f32>, %arg1: tensor<i32>, %arg2: tensor<i1>, %arg3: tensor<4xf32>) {
    %0:2 = mhlo.while(%iterArg = %arg0, %iterArg_0 = %arg1) : tensor<f32>, tensor<i32> attributes {note = 1 : i32}
    cond {
      mhlo.return %arg2 : tensor<i1>
    } do {
      mhlo.return %iterArg, %iterArg_0 : tensor<f32>, tensor<i32>
    }
    %1 = "mhlo.if"(%arg2) ({
      mhlo.return %arg0 : tensor<f32>
    }, {
      mhlo.return %0#0 : tensor<f32>
    }) : (tensor<i1>) -> tensor<f32>
    %2 = "mhlo.case"(%arg1) ({
      mhlo.return %arg0 : tensor<f32>
    }) : (tensor<i32>) -> tensor<f32>
    %3 = call @callee(%arg0) : (tensor<f32>) -> tensor<f32>
    %4 = mhlo.composite "my.op" %arg0 {composite_attributes = {gain = 2.000000e+00 : f32}, decomposition = @callee, version = 2 : i32} : (tensor<f32>) -> tensor<f32>
    %5 = mhlo.custom_call @"a kernel"(%arg3) {api_version = 4 : i32, backend_config = {n = 3 : ui8}, has_side_effect = true, operand_layouts = [dense<0> : tensor<1xindex>], output_operand_aliases = [#mhlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<0> : tensor<1xindex>]} : (tensor<4xf32>) -> tensor<4xf32>
    mhlo.custom_call @other() {backend_config = "\00\FF", called_computations = [@callee]} : () -> ()
    %6:2 = mhlo.optimization_barrier %arg0, %arg1 : tensor<f32>, tensor<i32>
    return
  }
  func.func @communication(%arg0: tensor<4xf32>) {
    %0 = mhlo.create_token : !mhlo.token
    %1 = mhlo.after_all %0, %0 : !mhlo.token
    %2 = mhlo.replica_id : tensor<ui32>
    %3 = mhlo.partition_id : tensor<ui32>
    %4 = "mhlo.all_gather"(%arg0) <{all_gather_dim = 0 : i64, channel_handle = #mhlo.channel_handle<handle = 1, type = 0>, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, use_global_device_ids}> : (tensor<4xf32>) -> tensor<8xf32>
    %5 = "mhlo.all_reduce"(%arg0) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %16 = mhlo.add %arg1, %arg2 : tensor<f32>
      mhlo.return %16 : tensor<f32>
    }) : (tensor<4xf32>) -> tensor<4xf32>
    %6 = "mhlo.reduce_scatter"(%arg0) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, scatter_dimension = 0 : i64}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %16 = mhlo.add %arg1, %arg2 : tensor<f32>
      mhlo.return %16 : tensor<f32>
    }) : (tensor<4xf32>) -> tensor<2xf32>
    %7 = "mhlo.all_to_all"(%arg0) <{concat_dimension = 0 : i64, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, split_count = 2 : i64, split_dimension = 0 : i64}> : (tensor<4xf32>) -> tensor<4xf32>
    %8 = "mhlo.collective_broadcast"(%arg0) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<4xf32>) -> tensor<4xf32>
    %9 = "mhlo.collective_reduce"(%arg0) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %16 = mhlo.add %arg1, %arg2 : tensor<f32>
      mhlo.return %16 : tensor<f32>
    }) : (tensor<4xf32>) -> tensor<4xf32>
    %10 = "mhlo.collective_permute"(%arg0) <{source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<4xf32>) -> tensor<4xf32>
    %11 = "mhlo.cross-replica-sum"(%arg0) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<4xf32>) -> tensor<4xf32>
    %12:2 = "mhlo.infeed"(%0) <{infeed_config = "in"}> : (!mhlo.token) -> (tensor<4xf32>, !mhlo.token)
    %13 = "mhlo.outfeed"(%arg0, %0) <{outfeed_config = "out"}> : (tensor<4xf32>, !mhlo.token) -> !mhlo.token
    %14 = "mhlo.send"(%arg0, %0) <{channel_handle = #mhlo.channel_handle<handle = 2, type = 2>, is_host_transfer = true}> : (tensor<4xf32>, !mhlo.token) -> !mhlo.token
    %15:2 = "mhlo.recv"(%0) <{channel_handle = #mhlo.channel_handle<handle = 3, type = 3>, is_host_transfer = true}> : (!mhlo.token) -> (tensor<4xf32>, !mhlo.token)
    return
  }
  func.func private @threaded(%arg0: tensor<4xf32>) -> tensor<4xf32> attributes {execution_thread = "main"} {
    return %arg0 : tensor<4xf32>
  }
  func.func @only_in_mhlo(%arg0: tensor<4xf32>, %arg1: tensor<4xi32>, %arg2: tensor<f32>, %arg3: tensor<4x4xf32>, %arg4: tensor<2x4x4xf32>, %arg5: tensor<2xi32>, %arg6: tensor<4xui32>, %arg7: !mhlo.token) {
    %0 = mhlo.acos %arg0 : tensor<4xf32>
    %1 = mhlo.acosh %arg0 : tensor<4xf32>
    %2 = mhlo.asin %arg0 : tensor<4xf32>
    %3 = mhlo.asinh %arg0 : tensor<4xf32>
    %4 = mhlo.atanh %arg0 : tensor<4xf32>
    %5 = mhlo.cosh %arg0 : tensor<4xf32>
    %6 = mhlo.erf %arg0 : tensor<4xf32>
    %7 = mhlo.sinh %arg0 : tensor<4xf32>
    %8 = mhlo.copy %arg0 : tensor<4xf32>
    %9 = mhlo.bitcast %arg0 : (tensor<4xf32>) -> tensor<4xf32>
    %10 = mhlo.mulhi %arg1, %arg1 : tensor<4xi32>
    %11:2 = mhlo.scan(%arg0) inits (%arg2) dimension=0 attributes {is_reverse = true} {
    ^bb0(%arg8: tensor<f32>, %arg9: tensor<f32>):
      mhlo.return %arg8, %arg9 : tensor<f32>, tensor<f32>
    } : (tensor<4xf32>, tensor<f32>) -> (tensor<4xf32>, tensor<f32>)
    %12 = "mhlo.stochastic_convert"(%arg0, %arg6) : (tensor<4xf32>, tensor<4xui32>) -> tensor<4xi32>
    %13:2 = mhlo.topk(%arg0, k = 2, largest = false) : tensor<4xf32> -> (tensor<2xf32>, tensor<2xi32>)
    %14 = "mhlo.ragged_dot"(%arg3, %arg4, %arg5) <{ragged_dot_dimension_numbers = #mhlo.ragged_dot<dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1]>, lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}> : (tensor<4x4xf32>, tensor<2x4x4xf32>, tensor<2xi32>) -> tensor<4x4xf32>
    %15 = mhlo.xla.rng_get_and_update_state {delta = 2 : i64}
    %16 = "mhlo.fusion"(%arg0) <{fusion_kind = #mhlo<fusion_kind kLoop>}> ({
    ^bb0(%arg8: tensor<4xf32>):
      mhlo.return %arg8 : tensor<4xf32>
    }) : (tensor<4xf32>) -> tensor<4xf32>
    %17 = mhlo.add_dependency %arg0, %arg7 {mhlo.original_value = #mhlo.original_value<false, [<[], <"x", [1]>>]>} : (tensor<4xf32>, !mhlo.token) -> tensor<4xf32>
    %18 = "mhlo.async_start"(%arg0) <{called_computation = @threaded, execution_thread = "main"}> : (tensor<4xf32>) -> !mhlo.async_bundle<tuple<tensor<4xf32>>, tensor<4xf32>>
    %19 = "mhlo.async_update"(%18) : (!mhlo.async_bundle<tuple<tensor<4xf32>>, tensor<4xf32>>) -> !mhlo.async_bundle<tuple<tensor<4xf32>>, tensor<4xf32>>
    %20 = "mhlo.async_done"(%19) : (!mhlo.async_bundle<tuple<tensor<4xf32>>, tensor<4xf32>>) -> tensor<4xf32>
    mhlo.custom_call @late() {custom_call_schedule = #mhlo<custom_call_schedule LATEST>} : () -> ()
    return
  }
}
