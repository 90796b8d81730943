//! Converts between XLA's HLO and StableHLO/MHLO, and runs either on the CPU through LLVM.
//!
//! `Program` is the way in: it reads a file in any format, and converts or compiles it. Without the default feature
//! `mlir`, the crate is [`hlo`] and [`ir`] alone, and needs no LLVM.

#![warn(missing_docs)]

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
mod threads;

#[cfg(feature = "mlir")]
pub use program::{Format, Parsed, Program, parameter_shapes};

/// Compiles the examples in those pages of the manual that no item includes.
#[cfg(doctest)]
#[doc = include_str!("../docs/hlo.md")]
#[cfg_attr(feature = "mlir", doc = include_str!("../docs/conversion.md"))]
#[cfg_attr(feature = "mlir", doc = include_str!("../docs/passes.md"))]
mod manual {}
