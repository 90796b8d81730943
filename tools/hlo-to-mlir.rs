//! HLO to a StableHLO or MHLO module.

mod common;

use common::{Failure, Input, keep};
use hlo_bridge::bridge::ImportOptions;
use hlo_bridge::mlir::{self, Dialect, PrintOptions};
use std::path::PathBuf;

/// Converts HLO, as text or a proto, to a StableHLO or MHLO module.
#[derive(clap::Parser)]
#[command(name = "hlo-to-mlir", after_help = "Example:\n  hlo-to-mlir module.before_optimizations.txt -o module.mlir")]
struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The dialect to write. An op that StableHLO lacks is always an MHLO op
    #[arg(long, value_parser = ["stablehlo", "mhlo"], default_value = "stablehlo")]
    dialect: String,
    /// Write every op in MLIR's generic form
    #[arg(long)]
    generic: bool,
    /// Keep names and source locations
    #[arg(long)]
    debug_info: bool,
    /// Write MLIR bytecode
    #[arg(long, conflicts_with = "generic")]
    bytecode: bool,
}

fn main() {
    common::main(|Arguments { input, output, dialect, generic, debug_info, bytecode }| -> Result<(), Failure> {
        let program = keep(input.read()?);
        common::stage("converting");
        let dialect = if dialect == "mhlo" { Dialect::Mhlo } else { Dialect::Stablehlo };
        let options = ImportOptions { dialect, debug_info, forget_positions: true };
        let module = keep(program.to_dialect_once(|| keep(mlir::context()), &options)?);
        common::write(output.as_deref(), |out| mlir::print(module, PrintOptions { generic, debug_info, bytecode }, out))
    });
}
