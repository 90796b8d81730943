//! Custom calls: their attributes, and the handlers that compiled code calls.
//!
//! All that can be decided about a call is decided once, by [`Registry::bind`]. Running it only passes pointers.
#![doc = ""]
#![doc = include_str!("../../docs/custom-calls.md")]

mod attributes;
mod checks;
mod decode;
mod dictionary;
mod error;
mod handler;
mod lapack;
mod parameters;
mod registry;
mod site;
mod type_names;
mod views;
mod xla;

pub use attributes::{Attribute, AttributeMap};
pub use decode::{FromAttribute, Mismatch};
pub use dictionary::{AttributeError, attribute_map, call_attributes, to_dictionary};
pub use error::{BindError, CallError, HandlerError};
pub use handler::{Handler, Parameter};
pub use parameters::{Attributes, RemainingOperands, RemainingResults, Threads};
pub use registry::{Call, Registry, Run};
pub use site::CallSite;
pub use type_names::{TypeIdNameRegistry, TypeKey};
pub use views::{
    FlatMemrefView, FlatMemrefViewMut, MatrixStack, MemrefView, MemrefViewMut, Order, RowMajor, StridedMemrefView,
    StridedMemrefViewMut, TensorInPlace, TensorMut, TensorRef,
};
pub use xla::{Library, LibraryError};
