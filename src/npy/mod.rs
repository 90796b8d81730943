//! NumPy's `.npy` and `.npz` files.
//!
//! A type that NumPy lacks travels as `ml_dtypes` keeps it: a void dtype, with one element in each item.

mod header;
mod read;
mod write;

pub use header::Header;
pub use read::{NpyError, NpyFile};
pub use write::{write_npy, write_npz};
