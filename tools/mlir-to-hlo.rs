//! A StableHLO, MHLO or CHLO module to HLO.

mod common;
#[path = "common/shapes.rs"]
mod shapes;

use common::{Failure, Input, keep};
use hlo_bridge::{hlo, mlir};
use shapes::InputShapes;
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
        let parsed = keep(program.parse(|| keep(mlir::context()))?);
        let module =
            keep(parsed.verify().and_then(|()| parsed.to_hlo(shapes.get())).map_err(|error| program.report(error))?);
        if emit == "proto" {
            let bytes = hlo::to_proto(module).map_err(|error| program.report(error))?;
            return common::write(output.as_deref(), |out| out.write_all(&bytes));
        }
        common::write(output.as_deref(), |out| hlo::print(module, &hlo::PrintOptions::default(), out))
    });
}
