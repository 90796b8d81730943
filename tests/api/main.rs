//! Tests of the public API, in one binary.

mod accuracy;
mod attributes;
mod lapack;
mod npy;
mod scalar;
#[cfg(feature = "mlir")]
mod mlir_mutation;
