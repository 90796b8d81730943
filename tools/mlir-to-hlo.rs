//! A StableHLO, MHLO or CHLO module to HLO.

mod common;
#[path = "common/shapes.rs"]
mod shapes;

use common::{Failure, Input, keep};
use hlo_bridge::{hlo, mlir};
use shapes::InputShapes;
use std::borrow::Cow;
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
        let context = ManuallyDrop::new(mlir::context());
        let mut parsed = ManuallyDrop::new(program.parse_once(|| &context)?);
        let module = parsed.verify().and_then(|()| parsed.to_hlo(shapes.get()).map(Cow::into_owned));
        let module = keep(module.map_err(|error| program.report(error))?);
        if emit == "proto" {
            // A proto is built in memory, where MLIR's copy of the constants makes room for it.
            drop(ManuallyDrop::into_inner(parsed));
            drop(ManuallyDrop::into_inner(context));
            let bytes = hlo::to_proto(module).map_err(|error| program.report(error))?;
            return common::write(output.as_deref(), |out| out.write_all(&bytes));
        }
        common::write(output.as_deref(), |out| hlo::print(module, &hlo::PrintOptions::default(), out))
    });
}
