//! Converts between XLA's HLO and StableHLO/MHLO, and runs either on the CPU through LLVM.

#[cfg(feature = "mlir")]
pub mod bridge;
#[cfg(feature = "mlir")]
pub mod codegen;
pub mod diagnostic;
#[cfg(feature = "mlir")]
pub mod ffi;
pub mod hlo;
pub mod ir;
#[cfg(feature = "mlir")]
pub mod mlir;
#[cfg(feature = "mlir")]
pub mod npy;
#[cfg(feature = "mlir")]
pub mod passes;
#[cfg(feature = "mlir")]
mod program;
#[cfg(feature = "mlir")]
pub mod runtime;
#[cfg(feature = "mlir")]
mod scalar;

#[cfg(feature = "mlir")]
pub use program::{Format, Parsed, Program, parameter_shapes};
