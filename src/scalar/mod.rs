//! What each op does to one element, written once as [`Expr`]s over a few machine primitives.
//!
//! The back end emits these expressions at any vector width. Built on constants they fold, which is how the passes
//! evaluate ops at compile time.

mod complex;
mod convert;
mod expr;
mod float;
mod flooring;
mod fold;
mod integer;
mod library;
mod math;
mod nan_last;
mod narrow;
mod ops;
mod range;
mod shorthand;
mod term;
#[cfg(test)]
mod tests;
mod value;

pub use expr::{Expr, Exprs, LibraryFunction, Node, Predicate, Primitive, Type};
pub use ops::apply;
pub use value::{Value, storage_type, working_type};
