// The expected values are mpmath's, rounded.
// RUN: hlo-run %s
// RUN: hlo-opt %s --passes chlo-legalize-to-stablehlo -o %t
// RUN: FileCheck %s --input-file %t --implicit-check-not=chlo. --implicit-check-not=mhlo.
// RUN: hlo-run %t

!complex = tensor<complex<f32>>

// CHECK: func.func @main
func.func @main() {
  call @f32() : () -> ()
  call @f64() : () -> ()
  call @others() : () -> ()
  return
}

func.func private @f32() {
  %erf.x = stablehlo.constant dense<[1.0e-09, -5.0e-01, 2.5]> : tensor<3xf32>
  %erf.expected = stablehlo.constant dense<[1.1283792e-09, -5.204999e-01, 9.99593e-01]> : tensor<3xf32>
  %erf = chlo.erf %erf.x : tensor<3xf32> -> tensor<3xf32>
  stablehlo.custom_call @check.expect_close(%erf, %erf.expected) {has_side_effect = true} : (tensor<3xf32>, tensor<3xf32>) -> ()

  %erfc.x = stablehlo.constant dense<[-1.5, 2.5e-01, 4.0, 0x7F800000, 0xFF800000]> : tensor<5xf32>
  %erfc.expected = stablehlo.constant dense<[1.9661051, 7.236736e-01, 1.5417259e-08, 0.0, 2.0]> : tensor<5xf32>
  %erfc = chlo.erfc %erfc.x : tensor<5xf32> -> tensor<5xf32>
  stablehlo.custom_call @check.expect_close(%erfc, %erfc.expected) {has_side_effect = true} : (tensor<5xf32>, tensor<5xf32>) -> ()

  %erf_inv.x = stablehlo.constant dense<[1.0e-09, -5.0e-01, 9.9999905e-01, 1.0, 1.5]> : tensor<5xf32>
  %erf_inv.expected = stablehlo.constant dense<[8.862269e-10, -4.7693628e-01, 3.4655051, 0x7F800000, 0x7FC00000]> : tensor<5xf32>
  %erf_inv = chlo.erf_inv %erf_inv.x : tensor<5xf32> -> tensor<5xf32>
  stablehlo.custom_call @check.expect_close(%erf_inv, %erf_inv.expected) {has_side_effect = true} : (tensor<5xf32>, tensor<5xf32>) -> ()

  %lgamma.x = stablehlo.constant dense<[1.0e-09, 1.0009766, 4.25, 3.0e+02, -5.0e-01, 2.0, -3.0]> : tensor<7xf32>
  %lgamma.expected = stablehlo.constant dense<[2.0723267e+01, -5.629032e-04, 2.114457, 1.409202e+03, 1.2655121, 0.0, 0x7F800000]> : tensor<7xf32>
  %lgamma = chlo.lgamma %lgamma.x : tensor<7xf32> -> tensor<7xf32>
  stablehlo.custom_call @check.expect_close(%lgamma, %lgamma.expected) {has_side_effect = true} : (tensor<7xf32>, tensor<7xf32>) -> ()

  %digamma.x = stablehlo.constant dense<[1.25e-01, 3.0e+01, -3.125, 0.0, -2.0]> : tensor<5xf32>
  %digamma.expected = stablehlo.constant dense<[-8.388493, 3.384438, 8.87546, 0xFF800000, 0x7FC00000]> : tensor<5xf32>
  %digamma = chlo.digamma %digamma.x : tensor<5xf32> -> tensor<5xf32>
  stablehlo.custom_call @check.expect_close(%digamma, %digamma.expected) {has_side_effect = true} : (tensor<5xf32>, tensor<5xf32>) -> ()

  %bessel_i1e.x = stablehlo.constant dense<[1.0e-09, -3.0, 6.4e+01, 0x7F800000]> : tensor<4xf32>
  %bessel_i1e.expected = stablehlo.constant dense<[5.0e-10, -1.9682671e-01, 4.9574144e-02, 0.0]> : tensor<4xf32>
  %bessel_i1e = chlo.bessel_i1e %bessel_i1e.x : tensor<4xf32> -> tensor<4xf32>
  stablehlo.custom_call @check.expect_close(%bessel_i1e, %bessel_i1e.expected) {has_side_effect = true} : (tensor<4xf32>, tensor<4xf32>) -> ()

  %zeta.x = stablehlo.constant dense<[2.0, 3.5, 1.0, 5.0e-01]> : tensor<4xf32>
  %zeta.y = stablehlo.constant dense<[1.0, 2.5e-01, 2.0, 2.0]> : tensor<4xf32>
  %zeta.expected = stablehlo.constant dense<[1.644934, 1.2854697e+02, 0x7F800000, 0x7FC00000]> : tensor<4xf32>
  %zeta = chlo.zeta %zeta.x, %zeta.y : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  stablehlo.custom_call @check.expect_close(%zeta, %zeta.expected) {has_side_effect = true} : (tensor<4xf32>, tensor<4xf32>) -> ()

  %polygamma.x = stablehlo.constant dense<[1.0, 2.0, 1.5]> : tensor<3xf32>
  %polygamma.y = stablehlo.constant dense<[1.0, 2.5, 2.0]> : tensor<3xf32>
  %polygamma.expected = stablehlo.constant dense<[1.644934, -2.3620406e-01, 0x7FC00000]> : tensor<3xf32>
  %polygamma = chlo.polygamma %polygamma.x, %polygamma.y : tensor<3xf32>, tensor<3xf32> -> tensor<3xf32>
  stablehlo.custom_call @check.expect_close(%polygamma, %polygamma.expected) {has_side_effect = true} : (tensor<3xf32>, tensor<3xf32>) -> ()

  %asin.x = stablehlo.constant dense<[1.0e-09, -7.5e-01]> : tensor<2xf32>
  %asin.expected = stablehlo.constant dense<[1.0e-09, -8.480621e-01]> : tensor<2xf32>
  %asin = chlo.asin %asin.x : tensor<2xf32> -> tensor<2xf32>
  stablehlo.custom_call @check.expect_close(%asin, %asin.expected) {has_side_effect = true} : (tensor<2xf32>, tensor<2xf32>) -> ()

  %acos.x = stablehlo.constant dense<[9.9999905e-01, -1.0]> : tensor<2xf32>
  %acos.expected = stablehlo.constant dense<[1.381068e-03, 3.1415927]> : tensor<2xf32>
  %acos = chlo.acos %acos.x : tensor<2xf32> -> tensor<2xf32>
  stablehlo.custom_call @check.expect_close(%acos, %acos.expected) {has_side_effect = true} : (tensor<2xf32>, tensor<2xf32>) -> ()

  %atan.x = stablehlo.constant dense<[1.0e-09, -8.0]> : tensor<2xf32>
  %atan.expected = stablehlo.constant dense<[1.0e-09, -1.4464413]> : tensor<2xf32>
  %atan = chlo.atan %atan.x : tensor<2xf32> -> tensor<2xf32>
  stablehlo.custom_call @check.expect_close(%atan, %atan.expected) {has_side_effect = true} : (tensor<2xf32>, tensor<2xf32>) -> ()

  %asinh.x = stablehlo.constant dense<[1.0e-09, -3.0, 1.2676506e+30]> : tensor<3xf32>
  %asinh.expected = stablehlo.constant dense<[1.0e-09, -1.8184465, 7.0007866e+01]> : tensor<3xf32>
  %asinh = chlo.asinh %asinh.x : tensor<3xf32> -> tensor<3xf32>
  stablehlo.custom_call @check.expect_close(%asinh, %asinh.expected) {has_side_effect = true} : (tensor<3xf32>, tensor<3xf32>) -> ()

  %acosh.x = stablehlo.constant dense<[1.000001, 1.2676506e+30, 5.0e-01]> : tensor<3xf32>
  %acosh.expected = stablehlo.constant dense<[1.3810678e-03, 7.0007866e+01, 0x7FC00000]> : tensor<3xf32>
  %acosh = chlo.acosh %acosh.x : tensor<3xf32> -> tensor<3xf32>
  stablehlo.custom_call @check.expect_close(%acosh, %acosh.expected) {has_side_effect = true} : (tensor<3xf32>, tensor<3xf32>) -> ()

  %atanh.x = stablehlo.constant dense<[1.0e-09, -7.5e-01, 1.0]> : tensor<3xf32>
  %atanh.expected = stablehlo.constant dense<[1.0e-09, -9.7295505e-01, 0x7F800000]> : tensor<3xf32>
  %atanh = chlo.atanh %atanh.x : tensor<3xf32> -> tensor<3xf32>
  stablehlo.custom_call @check.expect_close(%atanh, %atanh.expected) {has_side_effect = true} : (tensor<3xf32>, tensor<3xf32>) -> ()

  %sinh.x = stablehlo.constant dense<[1.0e-09, -3.0, 8.9e+01]> : tensor<3xf32>
  %sinh.expected = stablehlo.constant dense<[1.0e-09, -1.0017875e+01, 2.2448064e+38]> : tensor<3xf32>
  %sinh = chlo.sinh %sinh.x : tensor<3xf32> -> tensor<3xf32>
  stablehlo.custom_call @check.expect_close(%sinh, %sinh.expected) {has_side_effect = true} : (tensor<3xf32>, tensor<3xf32>) -> ()

  %cosh.x = stablehlo.constant dense<[1.0e-09, -3.0, 8.9e+01]> : tensor<3xf32>
  %cosh.expected = stablehlo.constant dense<[1.0, 1.0067662e+01, 2.2448064e+38]> : tensor<3xf32>
  %cosh = chlo.cosh %cosh.x : tensor<3xf32> -> tensor<3xf32>
  stablehlo.custom_call @check.expect_close(%cosh, %cosh.expected) {has_side_effect = true} : (tensor<3xf32>, tensor<3xf32>) -> ()

  return
}

func.func private @f64() {
  %erf.x = stablehlo.constant dense<[1.0e-09, -5.0e-01, 2.5]> : tensor<3xf64>
  %erf.expected = stablehlo.constant dense<[1.1283791670955127e-09, -5.204998778130465e-01, 9.99593047982555e-01]> : tensor<3xf64>
  %erf = chlo.erf %erf.x : tensor<3xf64> -> tensor<3xf64>
  stablehlo.custom_call @check.expect_close(%erf, %erf.expected) {has_side_effect = true} : (tensor<3xf64>, tensor<3xf64>) -> ()

  %erfc.x = stablehlo.constant dense<[-1.5, 2.5e-01, 4.0, 0x7FF0000000000000, 0xFFF0000000000000]> : tensor<5xf64>
  %erfc.expected = stablehlo.constant dense<[1.9661051464753108, 7.236736098317631e-01, 1.541725790028002e-08, 0.0, 2.0]> : tensor<5xf64>
  %erfc = chlo.erfc %erfc.x : tensor<5xf64> -> tensor<5xf64>
  stablehlo.custom_call @check.expect_close(%erfc, %erfc.expected) {has_side_effect = true} : (tensor<5xf64>, tensor<5xf64>) -> ()

  %erf_inv.x = stablehlo.constant dense<[1.0e-09, -5.0e-01, 9.999990463256836e-01, 1.0, 1.5]> : tensor<5xf64>
  %erf_inv.expected = stablehlo.constant dense<[8.86226925452758e-10, -4.769362762044699e-01, 3.465505025803331, 0x7FF0000000000000, 0x7FF8000000000000]> : tensor<5xf64>
  %erf_inv = chlo.erf_inv %erf_inv.x : tensor<5xf64> -> tensor<5xf64>
  stablehlo.custom_call @check.expect_close(%erf_inv, %erf_inv.expected) {has_side_effect = true} : (tensor<5xf64>, tensor<5xf64>) -> ()

  %lgamma.x = stablehlo.constant dense<[1.0e-09, 1.0009765625, 4.25, 3.0e+02, -5.0e-01, 2.0, -3.0]> : tensor<7xf64>
  %lgamma.expected = stablehlo.constant dense<[2.0723265836369194e+01, -5.629031799912047e-04, 2.1144569274503713, 1.4092020674704117e+03, 1.2655121234846454, 0.0, 0x7FF0000000000000]> : tensor<7xf64>
  %lgamma = chlo.lgamma %lgamma.x : tensor<7xf64> -> tensor<7xf64>
  stablehlo.custom_call @check.expect_close(%lgamma, %lgamma.expected) {has_side_effect = true} : (tensor<7xf64>, tensor<7xf64>) -> ()

  %digamma.x = stablehlo.constant dense<[1.25e-01, 3.0e+01, -3.125, 0.0, -2.0]> : tensor<5xf64>
  %digamma.expected = stablehlo.constant dense<[-8.388492663295855, 3.384438132685525, 8.875460052635312, 0xFFF0000000000000, 0x7FF8000000000000]> : tensor<5xf64>
  %digamma = chlo.digamma %digamma.x : tensor<5xf64> -> tensor<5xf64>
  stablehlo.custom_call @check.expect_close(%digamma, %digamma.expected) {has_side_effect = true} : (tensor<5xf64>, tensor<5xf64>) -> ()

  %bessel_i1e.x = stablehlo.constant dense<[1.0e-09, -3.0, 6.4e+01, 0x7FF0000000000000]> : tensor<4xf64>
  %bessel_i1e.expected = stablehlo.constant dense<[4.999999995000001e-10, -1.9682671329730086e-01, 4.957414432031241e-02, 0.0]> : tensor<4xf64>
  %bessel_i1e = chlo.bessel_i1e %bessel_i1e.x : tensor<4xf64> -> tensor<4xf64>
  stablehlo.custom_call @check.expect_close(%bessel_i1e, %bessel_i1e.expected) {has_side_effect = true} : (tensor<4xf64>, tensor<4xf64>) -> ()

  %zeta.x = stablehlo.constant dense<[2.0, 3.5, 1.0, 5.0e-01]> : tensor<4xf64>
  %zeta.y = stablehlo.constant dense<[1.0, 2.5e-01, 2.0, 2.0]> : tensor<4xf64>
  %zeta.expected = stablehlo.constant dense<[1.6449340668482264, 1.2854695896428436e+02, 0x7FF0000000000000, 0x7FF8000000000000]> : tensor<4xf64>
  %zeta = chlo.zeta %zeta.x, %zeta.y : tensor<4xf64>, tensor<4xf64> -> tensor<4xf64>
  stablehlo.custom_call @check.expect_close(%zeta, %zeta.expected) {has_side_effect = true} : (tensor<4xf64>, tensor<4xf64>) -> ()

  %polygamma.x = stablehlo.constant dense<[1.0, 2.0, 1.5]> : tensor<3xf64>
  %polygamma.y = stablehlo.constant dense<[1.0, 2.5, 2.0]> : tensor<3xf64>
  %polygamma.expected = stablehlo.constant dense<[1.6449340668482264, -2.362040516417274e-01, 0x7FF8000000000000]> : tensor<3xf64>
  %polygamma = chlo.polygamma %polygamma.x, %polygamma.y : tensor<3xf64>, tensor<3xf64> -> tensor<3xf64>
  stablehlo.custom_call @check.expect_close(%polygamma, %polygamma.expected) {has_side_effect = true} : (tensor<3xf64>, tensor<3xf64>) -> ()

  return
}

func.func private @others() {
  %from = stablehlo.constant dense<[0.0, 1.0, -1.0, 0x7C00]> : tensor<4xf16>
  %goal = stablehlo.constant dense<-1.0> : tensor<f16>
  %next.expected = stablehlo.constant dense<[0x8001, 0x3BFF, -1.0, 65504.0]> : tensor<4xf16>
  %next = chlo.broadcast_next_after %from, %goal : (tensor<4xf16>, tensor<f16>) -> tensor<4xf16>
  stablehlo.custom_call @check.expect_eq(%next, %next.expected) {has_side_effect = true} : (tensor<4xf16>, tensor<4xf16>) -> ()

  %n = stablehlo.constant dense<[-3, 9223372036854775807]> : tensor<2xi64>
  %m = stablehlo.constant dense<[5, -8]> : tensor<2xi64>
  %high.expected = stablehlo.constant dense<[-1, -4]> : tensor<2xi64>
  %high = chlo.mulhi %n, %m : tensor<2xi64>, tensor<2xi64> -> tensor<2xi64>
  stablehlo.custom_call @check.expect_eq(%high, %high.expected) {has_side_effect = true} : (tensor<2xi64>, tensor<2xi64>) -> ()

  %places.expected = stablehlo.constant dense<[3, 1]> : tensor<2xi32>
  %largest, %places = chlo.top_k(%from, k = 2) : tensor<4xf16> -> (tensor<2xf16>, tensor<2xi32>)
  stablehlo.custom_call @check.expect_eq(%places, %places.expected) {has_side_effect = true} : (tensor<2xi32>, tensor<2xi32>) -> ()

  %z = stablehlo.constant dense<(2.0, -1.0)> : !complex
  %asin.expected = stablehlo.constant dense<(1.06344, -1.4693518)> : !complex
  %asin = chlo.asin %z : !complex -> !complex
  stablehlo.custom_call @check.expect_close(%asin, %asin.expected) {has_side_effect = true} : (!complex, !complex) -> ()
  %atan.expected = stablehlo.constant dense<(1.1780972, -1.732868e-01)> : !complex
  %atan = chlo.atan %z : !complex -> !complex
  stablehlo.custom_call @check.expect_close(%atan, %atan.expected) {has_side_effect = true} : (!complex, !complex) -> ()
  %square.expected = stablehlo.constant dense<(3.0, -4.0)> : !complex
  %square = chlo.square %z : !complex -> !complex
  stablehlo.custom_call @check.expect_close(%square, %square.expected) {has_side_effect = true} : (!complex, !complex) -> ()
  return
}
