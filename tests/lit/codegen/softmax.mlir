// Reductions fuse with their users band by band, in vectors, with the exponential inline.
// RUN: hlo-opt %s --emit llvm-ir | FileCheck %s --implicit-check-not=llvm.exp --implicit-check-not=expf
// RUN: hlo-run %s -o %t.npz --threads 2 --profile --stats %t.json 2>&1 | FileCheck %s --check-prefix=PROFILE
// RUN: FileCheck %s --check-prefix=STATS < %t.json
// RUN: hlo-run %s --no-optimize --expect %t.npz --rtol 1e-5

// CHECK: define void @kernel_0
// CHECK: load <{{[0-9]+}} x float>
// CHECK: @llvm.fma.v{{[0-9]+}}f32
// CHECK: fdiv <{{[0-9]+}} x float>

// PROFILE: reduce({{[0-9]+}}) exponential({{[0-9]+}}) reduce({{[0-9]+}}) divide({{[0-9]+}})

// The exponentials would take 2 MB, but only a block of them exists at a time.
// STATS: "temp_bytes":{{[0-9]{1,5}[}]}}
func.func @main(%x: tensor<512x1024xf32>) -> tensor<512x1024xf32> {
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %max = stablehlo.reduce(%x init: %low) applies stablehlo.maximum across dimensions = [1] : (tensor<512x1024xf32>, tensor<f32>) -> tensor<512xf32>
  %maxes = stablehlo.broadcast_in_dim %max, dims = [0] : (tensor<512xf32>) -> tensor<512x1024xf32>
  %shifted = stablehlo.subtract %x, %maxes : tensor<512x1024xf32>
  %exp = stablehlo.exponential %shifted : tensor<512x1024xf32>
  %sum = stablehlo.reduce(%exp init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<512x1024xf32>, tensor<f32>) -> tensor<512xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<512xf32>) -> tensor<512x1024xf32>
  %y = stablehlo.divide %exp, %sums : tensor<512x1024xf32>
  return %y : tensor<512x1024xf32>
}
