//! A `backend_config` in HLO reaches a Rust function as typed attributes.

use hlo_bridge::Program;
use hlo_bridge::codegen::CompileOptions;
use hlo_bridge::ffi::{HandlerError, TensorMut, TensorRef};
use hlo_bridge::runtime::ArrayRef;

const PROGRAM: &str = r#"
ENTRY main {
  x = f32[4] parameter(0)
  ROOT y = f32[4] custom-call(x), custom_call_target="polynomial", api_version=API_VERSION_TYPED_FFI,
    backend_config={coefficients = array<f32: 1.0, 0.0, -1.0>, scale = 0.5 : f32}
}"#;

fn polynomial(x: TensorRef<f32>, mut y: TensorMut<f32>, coefficients: &[f32], scale: f32) -> Result<(), HandlerError> {
    for (y, x) in y.iter_mut().zip(x.iter()) {
        *y = scale * coefficients.iter().fold(0.0, |sum, coefficient| sum * x + coefficient);
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut options = CompileOptions::default();
    options.registry.register("polynomial", &["coefficients", "scale"], polynomial);
    let executable = Program::new("polynomial.hlo", PROGRAM).compile(&options)?;
    let results = executable.run(&[ArrayRef::from_slice(&[0f32, 1.0, 2.0, 3.0], &[4])?])?;
    println!("{:?}", results[0].as_slice::<f32>()?);
    Ok(())
}
