//! Runs the files under this directory with LLVM's lit. `tools/lit FILE` runs one.

#![cfg(feature = "mlir")]

use std::path::Path;
use std::process::Command;

#[test]
fn lit() {
    let llvm = Path::new(env!("HLO_BRIDGE_LLVM_TOOLS"));
    // Cargo puts a test in `deps`, beside the commands.
    let this = std::env::current_exe().unwrap();
    let commands = this.ancestors().nth(2).unwrap();
    let status = Command::new(llvm.join("lit"))
        .args(["--succinct", "--verbose", "--no-progress-bar"])
        .arg(format!("-Dcommands={}", commands.display()))
        .arg(format!("-Dllvm={}", llvm.display()))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lit"))
        .status()
        .expect("lit should be among LLVM's tools, which tools/setup installs");
    assert!(status.success(), "some lit tests failed");
}
