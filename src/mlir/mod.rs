//! MLIR, in the terms of [`crate::ir`]: contexts, text and bytecode, ops as [`Op`](crate::ir::Op) values, and the edits
//! that passes make.
//!
//! The handles are melior's. What melior lacks is here, behind safe functions, and nothing else calls MLIR's C API.

mod algorithm;
mod attribute;
mod booleans;
mod bytecode;
mod codec;
mod condense;
mod context;
mod decode;
mod dense_array;
mod devices;
mod editor;
mod elements;
mod encode;
mod extras;
mod handles;
mod location;
mod nesting;
mod spelling;
mod sys;
mod text;
mod types;

pub use attribute::AttributeExt;
pub use codec::{Codec, Dialect};
pub(crate) use context::capture_error;
pub use context::{context, run_passes, verify_structure};
pub(crate) use devices::{decode_axes, decode_mesh, expand};
pub use editor::{Editor, edit, pass};
pub use encode::NewOp;
pub(crate) use extras::{backend_config, bitcast_layouts, functions, layout, result_layouts};
pub(crate) use handles::describe;
pub use handles::{BlockExt, OperationExt, OperationKey, ValueExt, ValueKey, ValueMap};
pub use location::position;
pub(crate) use location::{Frame, LocationKind, unplaced};
pub use text::{PrintOptions, parse, parse_attribute, print};
pub(crate) use text::{is_bytecode, parse_without_places};

/// The traits that give melior's handles their methods.
pub mod prelude {
    pub use super::{AttributeExt, BlockExt, OperationExt, ValueExt};
    pub use melior::ir::operation::OperationLike;
    pub use melior::ir::{AttributeLike, BlockLike, RegionLike, TypeLike, ValueLike};
}
