//! Tests of the public API, in one binary.

#[cfg(feature = "mlir")]
mod accuracy;
#[cfg(feature = "mlir")]
mod attributes;
mod hlo;
#[cfg(feature = "mlir")]
#[cfg(feature = "mlir")]
mod bridge;
mod lapack;
#[cfg(feature = "mlir")]
mod mlir_mutation;
#[cfg(feature = "mlir")]
mod handlers;
#[cfg(feature = "mlir")]
mod npy;
#[cfg(feature = "mlir")]
mod random_programs;
#[cfg(feature = "mlir")]
mod scalar;
