// RUN: not hlo-opt %s --split-input-file --passes inline-calls 2>&1 | FileCheck %s

func.func @main() {
  call @again() : () -> ()
  return
}
func.func private @again() {
  // CHECK: :[[@LINE+1]]:3: error: @main calls itself, and recursion is not supported
  call @main() : () -> ()
  return
}

// -----

func.func private @elsewhere()
func.func @main() {
  // CHECK: :[[@LINE+1]]:3: error: @elsewhere cannot be inlined
  call @elsewhere() : () -> ()
  return
}

// -----

// Each function calls the next four times.
// CHECK: error: inlining this function {{[0-9]+}} times would add more than 2000000 ops
func.func @main() { call @f1():()->() call @f1():()->() call @f1():()->() call @f1():()->() return }
func.func private @f1() { call @f2():()->() call @f2():()->() call @f2():()->() call @f2():()->() return }
func.func private @f2() { call @f3():()->() call @f3():()->() call @f3():()->() call @f3():()->() return }
func.func private @f3() { call @f4():()->() call @f4():()->() call @f4():()->() call @f4():()->() return }
func.func private @f4() { call @f5():()->() call @f5():()->() call @f5():()->() call @f5():()->() return }
func.func private @f5() { call @f6():()->() call @f6():()->() call @f6():()->() call @f6():()->() return }
func.func private @f6() { call @f7():()->() call @f7():()->() call @f7():()->() call @f7():()->() return }
func.func private @f7() { call @f8():()->() call @f8():()->() call @f8():()->() call @f8():()->() return }
func.func private @f8() { call @f9():()->() call @f9():()->() call @f9():()->() call @f9():()->() return }
func.func private @f9() { call @f10():()->() call @f10():()->() call @f10():()->() call @f10():()->() return }
func.func private @f10() { call @f11():()->() call @f11():()->() call @f11():()->() call @f11():()->() return }
func.func private @f11() { return }

// -----

func.func @main(%x: tensor<2xf32>) -> tensor<4xf32> {
  // CHECK: :[[@LINE+1]]:8: error: what is called takes the wrong shapes: expected (f32[2]), found (f32[4])
  %0 = "mhlo.fusion"(%x) <{fusion_kind = #mhlo<fusion_kind kLoop>}> ({
  ^bb0(%y: tensor<4xf32>):
    mhlo.return %y : tensor<4xf32>
  }) : (tensor<2xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
