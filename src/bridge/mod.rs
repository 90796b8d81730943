//! Converts HLO modules to StableHLO or MHLO and back.
//!
//! Both directions take a verified module. Attributes cross through the op table, so only what the two languages arrange
//! differently is here: tuples, regions, asynchronous ops and annotations. What MLIR has no attribute for travels in one
//! named `hlo.*`, and an op with no form on the other side is refused.

mod export;
mod import;
mod layouts;
mod names;

pub use export::export;
pub use import::{ImportOptions, import};

use crate::diagnostic::Diagnostic;

type Outcome<T = ()> = Result<T, Diagnostic>;

/// How deep regions may nest. Both directions recurse on them, as MLIR does.
const MAX_REGION_DEPTH: usize = 100;

fn too_deep() -> Diagnostic {
    Diagnostic::new(format!("regions nest more than {MAX_REGION_DEPTH} deep"))
}
