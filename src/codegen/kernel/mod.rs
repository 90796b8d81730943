//! Kernels: loop nests around pure expressions, and how to run each on vectors and threads.
//!
//! A kernel names its buffers by number and holds no node, so equal kernels are compiled once.

mod element;
mod formula;
mod index;
mod nest;
mod schedule;
mod stages;

use element::Index;
pub use element::{Evaluator, Registers};
pub use formula::{Access, Code, Formula, Input, Source, Store};
pub use index::{Affine, Loop, Term};
pub use nest::{Accumulator, Fold, Nest, set};
pub use schedule::{Schedule, bands, schedule};
pub use stages::{Comparison, Region, Stage};
