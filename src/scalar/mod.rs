//! What each op does to one element, written once as [`Expr`]s over a few machine primitives.
//!
//! The back end emits these expressions at any vector width. Built on constants they fold, which is how the passes
//! evaluate ops at compile time.

mod expr;

pub use expr::{Expr, Exprs, LibraryFunction, Node, Predicate, Primitive, Type};
