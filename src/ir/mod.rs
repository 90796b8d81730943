//! What HLO and StableHLO share: element types, shapes, literals, ops and their shape rules.
//!
//! Nothing here knows MLIR or HLO's syntax beyond names.

pub(crate) mod decimal;
mod element;
mod float;
mod layout;
mod literal;
mod number;
pub mod op;
pub mod rules;
mod shape;

pub use element::{ElementKind, ElementType, FloatFormat, Specials};
pub(crate) use layout::is_permutation;
pub use layout::{Layout, LayoutDetails};
pub use literal::{ArrayLiteral, Literal};
pub use number::Number;
pub use op::Op;
pub use shape::{ArrayShape, Dims, Shape};
