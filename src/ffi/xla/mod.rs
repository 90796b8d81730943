//! Handlers built for XLA: the host's side of `xla/ffi/api/c_api.h`.
//!
//! A symbol is looked up only in a library that the user named, and only among those that it defines itself.

mod abi;
mod call;
mod host;
mod library;
mod workers;

pub(super) use call::{Stages, bind};
pub use library::{Library, LibraryError};
