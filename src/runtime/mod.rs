//! What compiled code runs on.

mod array;
mod compare;
mod element;
pub mod routines;

pub use array::{Array, ArrayError, ArrayMut, ArrayRef};
pub use compare::{Difference, Tolerance, worst_difference};
pub use element::{BF16, Element, F16};
