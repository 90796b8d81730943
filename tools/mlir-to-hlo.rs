//! A StableHLO, MHLO or CHLO module to HLO.

mod common;
#[path = "common/shapes.rs"]
mod shapes;

use common::{Failure, Input, keep};
use hlo_bridge::{hlo, mlir};
use shapes::InputShapes;
use std::cell::LazyCell;
use std::mem::ManuallyDrop;
use std::path::PathBuf;

/// Converts a StableHLO, MHLO or CHLO module to HLO.
#[derive(clap::Parser)]
#[command(
    name = "mlir-to-hlo",
    after_help = "Example:\n  mlir-to-hlo model.mlir --input-shapes 'f32[8,3]' -o model.hlo"
)]
struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write HLO text, or a binary HloModuleProto
    #[arg(long, value_name = "FORMAT", value_parser = ["hlo", "proto"], default_value = "hlo")]
    emit: String,
    #[command(flatten)]
    shapes: InputShapes,
}

fn main() {
    common::main(|Arguments { input, output, emit, shapes }| -> Result<(), Failure> {
        let program = keep(input.read()?);
        common::stage("converting");
        let context = ManuallyDrop::new(LazyCell::new(mlir::context));
        let (module, source) = program.to_hlo_once(|| &context, shapes.get())?;
        let (module, source) = (keep(module), ManuallyDrop::new(source));
        if emit == "proto" {
            // A proto is built in memory, where MLIR's copy of the constants makes room for it.
            drop(ManuallyDrop::into_inner(source));
            drop(ManuallyDrop::into_inner(context));
            let bytes = hlo::to_proto(module).map_err(|error| program.report(error))?;
            return common::write(output.as_deref(), |out| out.write_all(&bytes));
        }
        common::write(output.as_deref(), |out| hlo::print(module, &hlo::PrintOptions::default(), out))
    });
}
