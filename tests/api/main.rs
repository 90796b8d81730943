//! Tests of the public API, in one binary.

#[cfg(feature = "mlir")]
mod attributes;
#[cfg(feature = "mlir")]
mod bridge;
#[cfg(feature = "mlir")]
mod handlers;
mod hlo;
#[cfg(feature = "mlir")]
mod lapack;
#[cfg(feature = "mlir")]
mod mlir_mutation;
#[cfg(feature = "mlir")]
mod npy;
mod op_table;
#[cfg(feature = "mlir")]
mod random_programs;
