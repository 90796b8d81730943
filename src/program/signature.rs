//! The parameters that a caller has to supply.

use crate::diagnostic::Diagnostic;
use crate::ir::{ArrayShape, Shape};
use crate::mlir::{self, Codec, prelude::*};
use crate::passes;
use melior::ir::Module;

/// The arrays that `entry` takes, with tuples flattened and symbolic dimensions unbounded.
///
/// A multi-platform export is first narrowed to its CPU branch, which takes away its platform index.
pub fn parameter_shapes(module: &mut Module<'_>, entry: &str) -> Result<Vec<ArrayShape>, Diagnostic> {
    passes::select_cpu_platform(module)?;
    let functions = mlir::functions(module.as_operation());
    let Some(body) = functions.get(entry).and_then(|function| function.body(0)) else {
        let mut names: Vec<_> = functions.into_keys().collect();
        names.sort_unstable();
        return Err(Diagnostic::new(format!("there is no function @{entry} to run; there are: {}", names.join(", "))));
    };
    let codec = Codec::of(module);
    let shapes = body.arguments().map(|argument| codec.shape_of(argument)).collect::<Result<Vec<_>, _>>()?;
    Ok(shapes.iter().flat_map(Shape::leaves).filter_map(Shape::as_array).cloned().collect())
}
