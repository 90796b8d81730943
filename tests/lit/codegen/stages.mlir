// RUN: hlo-opt %s --emit llvm-dialect | FileCheck %s
// RUN: hlo-opt %s --passes lower-to-llvm | FileCheck %s --implicit-check-not=stablehlo
// RUN: hlo-opt %s --emit asm | FileCheck %s --check-prefix=ASM

// CHECK: llvm.func @kernel_0(%{{.*}}: !llvm.ptr, %{{.*}}: i64, %{{.*}}: i64)
// CHECK: llvm.fadd %{{.*}} : vector<{{[0-9]+}}xf32>
// ASM: kernel_0:
func.func @main(%x: tensor<100xf32>) -> tensor<100xf32> {
  %y = stablehlo.add %x, %x : tensor<100xf32>
  return %y : tensor<100xf32>
}
