//! What compiled code runs on: arrays, threads, library kernels, and the executable that ties them together.

mod array;
mod compare;
mod element;
mod executable;
mod gemm;
pub(crate) mod launch;
mod pool;
mod profile;
pub(crate) mod routines;

pub use array::{Array, ArrayError, ArrayMut, ArrayRef};
pub use compare::{Difference, Tolerance, worst_difference};
pub use element::{BF16, Element, F16};
pub(crate) use executable::{Compiled, Slot};
pub use executable::{Executable, RunError};
pub(crate) use gemm::{Gemm, Matrices};
pub use profile::{KernelTime, Profile};
