// Shardy's ops and attributes.
// Each form that it is written in and read from gives this text again.

// RUN: tail -n +11 %s > %t
// RUN: hlo-opt %s | diff %t -
// RUN: hlo-opt %s --generic | hlo-opt | diff %t -
// RUN: hlo-opt %s --bytecode | hlo-opt | diff %t -
// RUN: hlo-opt %S/Inputs/shardy.mlirbc | diff %t -
// RUN: hlo-opt %S/Inputs/shardy-1.27.0.mlirbc | diff %t -

module {
  sdy.mesh @mesh = <["x"=2, "y"=4]>
  sdy.mesh @reversed = <["x"=2], device_ids=[1, 0]>
  func.func @annotations(%arg0: tensor<4x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"y":(2)2, "x", ?}p1, {?}]>}) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{}, {}], replicated={"x"}> : tensor<4x4xf32>
    %1 = sdy.reshard %arg0 <mesh<["z"=8]>, [{}, {"z"}]> : tensor<4x4xf32>
    %2 = sdy.propagation_barrier %arg0 allowed_direction=BACKWARD : tensor<4x4xf32>
    sdy.sharding_group %arg0 group_id=2 : tensor<4x4xf32>
    %3 = stablehlo.negate %arg0 {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"x"}, {}]>]>} : tensor<4x4xf32>
    %4 = stablehlo.custom_call @kernel(%arg0) {sdy.sharding_rule = #sdy.op_sharding_rule<([ij, k])->([ij, l]) {i=2, j=2, k=4, l=4} reduction={k} need_replication={l}, custom>} : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %5 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, [{"x"}, {}]>] out_shardings=[<@mesh, [{"x"}, {}]>] manual_axes={"x"} (%arg1: tensor<2x4xf32>) {
      sdy.return %arg1 : tensor<2x4xf32>
    } : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %6 = sdy.named_computation<"part">(%arg0) (%arg1: tensor<4x4xf32>) {
      sdy.return %arg1 : tensor<4x4xf32>
    } : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %cst = sdy.constant dense<1.000000e+00> : tensor<4x4xf32>
    return
  }
  func.func @collectives(%arg0: tensor<4x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}) {
    %0 = sdy.all_gather [{"x"}, {}] %arg0 out_sharding=<@mesh, [{}, {}]> : tensor<4x4xf32>
    %1 = sdy.all_slice [{}, {"y"}] %arg0 out_sharding=<@mesh, [{"x"}, {"y"}]> : tensor<4x4xf32>
    %2 = sdy.all_to_all [{"x"}: 0->1] %arg0 out_sharding=<@mesh, [{}, {"x"}]> : tensor<4x4xf32>
    %3 = sdy.all_reduce max {"y"} %arg0 out_sharding=<@mesh, [{"x"}, {}]> : tensor<4x4xf32>
    %4 = sdy.reduce_scatter min [{}, {"y"}] %arg0 out_sharding=<@mesh, [{"x"}, {"y"}]> : tensor<4x4xf32>
    %5 = sdy.collective_permute %arg0 out_sharding=<@mesh, [{"y":(1)2}, {}]> : tensor<4x4xf32>
    %6 = sdy.sharded_to_unreduced [{"x"}, {}] %arg0 out_sharding=<@mesh, [{}, {}], unreduced={"x"}> : tensor<4x4xf32>
    %7 = sdy.replicated_to_unreduced {"y"} %arg0 out_sharding=<@mesh, [{"x"}, {}], unreduced={"y"}> : tensor<4x4xf32>
    return
  }
}
