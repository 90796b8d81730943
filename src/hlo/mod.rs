//! XLA's HLO: modules, their text and their protos. Nothing here knows MLIR.

mod annotations;
mod builder;
mod calls;
mod compare;
mod dot;
mod equality;
mod graph;
mod legacy;
mod module;
pub(crate) mod names;
mod notes;
mod proto;
mod sharding;
mod text;
mod verify;

pub use crate::ir::rules::Signature;
pub use annotations::*;
pub use builder::Builder;
pub use dot::to_dot;
pub use module::*;
pub use proto::{Snapshot, from_proto, to_proto};
pub use sharding::*;
pub use text::{PrintOptions, parse, parse_padding, parse_shapes, parse_window, print};
pub use verify::verify;

/// How deep tuples, inline computations and other nested syntax may go.
pub const MAX_NESTING: usize = 64;

type Result<T> = std::result::Result<T, crate::diagnostic::Diagnostic>;
