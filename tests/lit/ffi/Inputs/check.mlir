func.func @main() {
  %found = stablehlo.constant dense<[0x7FC00000, 0x3F800003, 0.0]> : tensor<3xf32>
  %expected = stablehlo.constant dense<[0xFFC00000, 1.0, -0.0]> : tensor<3xf32>
  stablehlo.custom_call @check.TARGET(%found, %expected) {has_side_effect = true} : (tensor<3xf32>, tensor<3xf32>) -> ()
  return
}
