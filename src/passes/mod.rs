//! Passes over StableHLO, MHLO and CHLO: the verifier, a [library](LIBRARY) of MLIR passes, the pipelines that come
//! before export and before code generation, and the [`Rewriter`] with which all of them, and yours, are written.
//!
//! Every pass takes a module that [`verify`] accepts.

mod asynchronous;
mod chlo;
mod expand;
mod fold;
mod functions;
mod inline;
mod legalize;
mod library;
mod pipelines;
mod refine;
mod rewriter;
mod shorthands;
mod simplify;
mod tensor;
mod tuples;
mod verify;

pub use library::{LIBRARY, NamedPass, PassFunction, UnknownPass, pipeline};
pub use pipelines::{prepare_for_codegen, prepare_for_export, refine_shapes, select_cpu_platform};
pub use rewriter::{Rewriter, Values};
pub use tensor::{Operand, Tensor};
pub use tuples::token_positions;
pub use verify::verify;

/// What a pass, or a step of one, gives.
pub type Outcome<T = ()> = Result<T, crate::diagnostic::Diagnostic>;
