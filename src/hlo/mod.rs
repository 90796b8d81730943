//! XLA's HLO: modules, their text and their protos. Nothing here knows MLIR.

mod annotations;
mod module;
mod sharding;

pub use crate::ir::rules::Signature;
pub use annotations::*;
pub use module::*;
pub use sharding::*;
