//! A pass of one's own between import and export: `cargo run --example custom_pass`.
//!
//! It turns `x / sqrt(y)` into `x * rsqrt(y)`, and leaves the library's `simplify` to erase the square root.

#![forbid(unsafe_code)]

use hlo_bridge::bridge::{self, ImportOptions};
use hlo_bridge::ir::Op;
use hlo_bridge::ir::op::{BinaryOp, UnaryOp};
use hlo_bridge::mlir::prelude::*;
use hlo_bridge::passes::{self, NamedPass, Outcome, Rewriter};
use hlo_bridge::{hlo, mlir};
use melior::pass::PassManager;

const PROGRAM: &str = "
HloModule normalize

ENTRY main {
  x = f32[8] parameter(0)
  variance = f32[8] parameter(1)
  deviation = f32[8] sqrt(variance)
  ROOT normalized = f32[8] divide(x, deviation)
}";

const USE_RSQRT: NamedPass = NamedPass::new("use-rsqrt", "Multiply by rsqrt instead of dividing by sqrt", use_rsqrt);

fn use_rsqrt<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>) -> Outcome {
    rewriter.rewrite(|division| {
        let Some(Op::Binary { op: BinaryOp::Divide }) = rewriter.blank(division) else { return Ok(None) };
        let operands = rewriter.operands(division);
        let Some((root, _)) = operands[1].value().definition() else { return Ok(None) };
        let Some(Op::Unary { op: UnaryOp::Sqrt, .. }) = rewriter.blank(root) else { return Ok(None) };
        (operands[0] * rewriter.operands(root)[0].unary(UnaryOp::Rsqrt)).replacement()
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let program = hlo::parse(PROGRAM)?;
    hlo::verify(&program)?;
    let context = mlir::context();
    let mut module = bridge::import(&context, &program, &ImportOptions::default())?;

    let manager = PassManager::new(&context);
    for pass in passes::pipeline("use-rsqrt,simplify,cse", &[passes::LIBRARY, &[USE_RSQRT]].concat())? {
        manager.add_pass(pass.create());
    }
    mlir::run_passes(&manager, &mut module)?;

    passes::verify(&module)?;
    println!("{}", bridge::export(&module)?);
    Ok(())
}
