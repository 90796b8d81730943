//! XLA's HLO: modules, their text and their protos. Nothing here knows MLIR.

mod module;

pub use module::*;
