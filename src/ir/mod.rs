//! What HLO and StableHLO share: element types, shapes, literals, ops and their shape rules.
//!
//! Nothing here knows MLIR or HLO's syntax beyond names.

mod element;
mod layout;
mod literal;
pub mod op;
mod shape;

pub use element::{ElementKind, ElementType, FloatFormat, Specials};
pub use layout::{Layout, LayoutDetails};
pub use literal::{ArrayLiteral, Literal};
pub use op::Op;
pub use shape::{ArrayShape, Dims, Shape};
