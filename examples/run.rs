//! Runs a program on a Rust slice: `cargo run --example run`.

use hlo_bridge::{Program, codegen::CompileOptions, runtime::ArrayRef};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let logits = ArrayRef::from_slice(&[0f32, 0.0, 0.0, 0.0, 1.0, 2.0, 3.0, 4.0], &[2, 4])?;
    let program = Program::load(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/softmax.hlo"))?;
    let results = program.compile(&CompileOptions::default())?.run(&[logits])?;
    println!("{:?}", results[0].as_slice::<f32>()?);
    Ok(())
}
