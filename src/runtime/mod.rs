//! What compiled code runs on.

mod array;
mod element;

pub use array::{Array, ArrayError, ArrayMut, ArrayRef};
pub use element::{BF16, Element, F16};
