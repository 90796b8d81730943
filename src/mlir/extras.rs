//! What ops say beyond their [`Op`](crate::ir::Op): functions by name, backend configs and layouts.

use super::Codec;
use super::prelude::*;
use crate::diagnostic::Diagnostic;
use crate::ir::Layout;
use melior::ir::{Attribute, OperationRef, Value};
use rustc_hash::FxHashMap;

/// The functions of a module, by name.
pub fn functions<'c: 'a, 'a>(module: OperationRef<'c, 'a>) -> FxHashMap<&'c str, OperationRef<'c, 'a>> {
    let functions =
        module.body(0).into_iter().flat_map(BlockExt::operations).filter(|op| op.full_name() == "func.func");
    functions.filter_map(|function| Some((function.symbol_name()?, function))).collect()
}

/// A custom call's config, a string or a dictionary, under any of its names.
pub fn backend_config<'c>(operation: OperationRef<'c, '_>) -> Option<Attribute<'c>> {
    let given = ["backend_config", "mhlo.backend_config", "hlo.backend_config"].map(|name| operation.find(name));
    let says_something =
        |config: &Attribute| config.as_bytes() != Some(b"") && config.as_dictionary() != Some(Vec::new());
    given.into_iter().flatten().find(says_something).or(given[1]).or(given[0])
}

impl<'c> Codec<'c> {
    /// The dictionary that the config of a typed custom call spells. It is empty for any other text.
    pub fn typed_config(&self, text: &[u8]) -> Attribute<'c> {
        let parsed = (!text.is_empty()).then(|| self.read_attribute(text).ok()).flatten();
        parsed.filter(Attribute::is_dictionary).unwrap_or_else(|| self.dictionary(&[]))
    }
}

/// The layout that lists an array's dimensions from the minor one. `None` unless it lists each once.
pub fn layout(minor_to_major: Attribute) -> Option<Layout> {
    let order = minor_to_major.as_integers()?;
    let mut sorted = order.clone();
    sorted.sort_unstable();
    let is_permutation = sorted.into_iter().eq(0..order.len() as i64);
    is_permutation.then(|| Layout { minor_to_major: order.iter().map(|&it| it as u32).collect(), details: None })
}

/// The layouts of the operand and the result of an `mhlo.bitcast`. One that is not given is row-major.
pub fn bitcast_layouts<'c>(codec: &Codec<'c>, operation: OperationRef<'c, '_>) -> Result<(Layout, Layout), Diagnostic> {
    let read = |name: &str, value: Option<&Value<'c, '_>>| {
        let rank =
            codec.array_of(*value.ok_or_else(|| Diagnostic::new("a bitcast has one operand and one result"))?)?.rank();
        let layout = operation.find(name).map_or(Some(Layout::row_major(rank)), layout);
        let layout = layout.filter(|layout| layout.minor_to_major.len() == rank);
        layout.ok_or_else(|| Diagnostic::new(format!("{name} must list each of {rank} dimensions once")))
    };
    let both = || {
        Ok((read("source_layout", operation.inputs().first())?, read("result_layout", operation.outputs().first())?))
    };
    both().map_err(|error: Diagnostic| error.at(operation.position()))
}

/// The layouts that a custom call demands of its results, or of the elements of its one tuple result.
pub fn result_layouts(operation: OperationRef) -> Result<Option<Vec<Layout>>, Diagnostic> {
    let read = |layouts: Attribute| {
        let layouts = layouts.as_array().and_then(|layouts| layouts.into_iter().map(layout).collect());
        layouts.ok_or_else(|| operation.error("result_layouts must be an array of permutations of dimensions"))
    };
    operation.find("result_layouts").map(read).transpose()
}
