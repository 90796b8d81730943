func.func @main(%x: tensor<i32>) {
  %size = stablehlo.constant dense<7> : tensor<i32>
  %holds = stablehlo.compare GT, %x, %size : (tensor<i32>, tensor<i32>) -> tensor<i1>
  stablehlo.custom_call @shape_assertion(%holds, %size) {error_message = "the size is {0}", has_side_effect = true} : (tensor<i1>, tensor<i32>) -> ()
  return
}
