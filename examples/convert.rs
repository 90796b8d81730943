//! Converts a program to StableHLO and back to HLO: `cargo run --example convert -- examples/softmax.hlo`.

use hlo_bridge::bridge::{self, ImportOptions};
use hlo_bridge::{Program, mlir};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let program = Program::load(std::env::args_os().nth(1).ok_or("name a program")?)?;
    let context = mlir::context();
    let module = program.to_mlir(&context, &ImportOptions::default())?;
    mlir::print(&module, mlir::PrintOptions::default(), &mut std::io::stdout())?;
    println!("{}", bridge::export(&module).map_err(|error| program.report(error))?);
    Ok(())
}
