// RUN: mlir-to-hlo %s | hlo-opt | FileCheck %s

// CHECK: frontend_attributes={xla.sdy.meshes={mesh = #sdy.mesh<["a"=2, "b"=4]>, one = #sdy.mesh<[], device_ids=[3]>
sdy.mesh @mesh = <["a"=2, "b"=4]>
sdy.mesh @one = <[], device_ids=[3]>
sdy.mesh @reversed = <["a"=2, "b"=2], device_ids=[3, 2, 1, 0]>

// CHECK: ENTRY
// CHECK: parameter(0), sharding={devices=[2,2,2]<=[4,2]T(1,0) last_tile_dim_replicate}, frontend_attributes={xla.sdy.sharding="#sdy.sharding<@mesh
// CHECK: parameter(1), sharding={devices=[2,1,2]3,1,2,0 last_tile_dim_replicate}
func.func @main(%x: tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"b":(2)2, ?}, {"a"}]>},
                %y: tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@reversed, [{"b"}, {}]>})
    -> (tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}) {
  // CHECK: add({{.*}}), sharding={devices=[8,1]<=[2,4]T(1,0)}
  %0 = stablehlo.add %x, %y {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"b", "a"}, {}]>]>} : tensor<8x8xf32>
  // CHECK: sine({{.*}}), sharding={maximal device=3}
  %1 = stablehlo.sine %0 {sdy.sharding = #sdy.sharding_per_value<[<@one, []>]>} : tensor<8x8xf32>
  // CHECK: custom_call_target="Sharding", sharding={devices=[1,2,4]<=[8] last_tile_dim_replicate}
  %2 = sdy.sharding_constraint %1 <@mesh, [{}, {"a"}]> : tensor<8x8xf32>
  // CHECK: "xla.sdy.ShardingGroup", custom_call_has_side_effect=true, frontend_attributes={xla.sdy.sharding_group_id="3 : i64"}
  sdy.sharding_group %2 group_id=3 : tensor<8x8xf32>
  // CHECK: "xla.sdy.PropagationBarrier", custom_call_has_side_effect=true, frontend_attributes={xla.sdy.allowed_direction="2 : i32"}
  %3 = sdy.propagation_barrier %2 allowed_direction=BACKWARD : tensor<8x8xf32>
  // CHECK: f32[4,8]{1,0} custom-call({{.*}}"xla.sdy.GlobalToLocalShape"
  // CHECK: call({{.*}}), to_apply=%xla.sdy.manual_computation_body
  // CHECK: f32[8,8]{1,0} custom-call({{.*}}"xla.sdy.LocalToGlobalShape"
  %4 = sdy.manual_computation(%3) in_shardings=[<@mesh, [{"a"}, {}]>] out_shardings=[<@mesh, [{"a"}, {}]>] manual_axes={"a"}
      (%part: tensor<4x8xf32>) {
    %negated = stablehlo.negate %part : tensor<4x8xf32>
    sdy.return %negated : tensor<4x8xf32>
  } : (tensor<8x8xf32>) -> tensor<8x8xf32>
  // CHECK: "xla.sdy.FuncResultSharding"
  // CHECK: ROOT {{.*}} sharding={replicated}
  return %4 : tensor<8x8xf32>
}
