//! Custom calls: their attributes, and the handlers that compiled code calls.
//!
//! All that can be decided about a call is decided once, by [`Registry::bind`]. Running it only passes pointers.
//!
//! ```
//! use hlo_bridge::ffi::{Registry, TensorMut, TensorRef};
//!
//! let mut registry = Registry::default();
//! registry.register("scale", &["by"], |x: TensorRef<f32>, mut y: TensorMut<f32>, by: f32| {
//!     y.iter_mut().zip(x.iter()).for_each(|(y, x)| *y = x * by);
//!     Ok(())
//! });
//! ```

mod attributes;
mod checks;
mod decode;
mod dictionary;
mod error;
mod gamma;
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
