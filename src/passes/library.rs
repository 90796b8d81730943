//! The passes by name.

use super::{Outcome, Rewriter, asynchronous, chlo, expand, inline, legalize, refine, shorthands, simplify, tuples};
use crate::mlir;
use melior::pass::{Pass, transform};

/// The body of a pass that is written in Rust.
pub type PassFunction = for<'c, 'a> fn(&'a Rewriter<'c, 'a>) -> Outcome;

/// A pass on a module, and what a user calls it.
#[derive(Clone, Copy, Debug)]
pub struct NamedPass {
    /// Its name in a pipeline.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    body: Body,
}

#[derive(Clone, Copy, Debug)]
enum Body {
    Rust(PassFunction),
    Mlir(fn() -> Pass),
}

impl NamedPass {
    /// A pass that is written with a [`Rewriter`].
    pub const fn new(name: &'static str, summary: &'static str, body: PassFunction) -> Self {
        Self { name, summary, body: Body::Rust(body) }
    }

    /// Any other MLIR pass.
    pub const fn from_mlir(name: &'static str, summary: &'static str, create: fn() -> Pass) -> Self {
        Self { name, summary, body: Body::Mlir(create) }
    }

    /// The MLIR pass, to add to a [`PassManager`](melior::pass::PassManager).
    pub fn create(&self) -> Pass {
        match self.body {
            Body::Rust(body) => {
                mlir::pass(self.name, self.summary, move |editor, module| Rewriter::run(editor, module, body))
            }
            Body::Mlir(create) => create(),
        }
    }
}

/// Every pass that this crate has for StableHLO, MHLO and CHLO, and those of MLIR's own that work on them.
pub const LIBRARY: &[NamedPass] = &[
    NamedPass::new("stablehlo-legalize-to-hlo", "Respell StableHLO as MHLO", legalize::stablehlo_to_mhlo),
    NamedPass::new(
        "hlo-legalize-to-stablehlo",
        "Respell MHLO as StableHLO, but for the ops that it lacks",
        legalize::mhlo_to_stablehlo,
    ),
    NamedPass::new("chlo-legalize-to-stablehlo", "Expand every CHLO op into StableHLO", chlo::legalize_to_stablehlo),
    NamedPass::new(
        "stablehlo-refine-shapes",
        "Make the sizes that follow from the parameters static, and check shape assertions",
        refine::refine_shapes,
    ),
    NamedPass::new(
        "stablehlo-canonicalize-dynamism",
        "Turn dynamic ops whose sizes are constants into static ones",
        refine::make_ops_static,
    ),
    NamedPass::new(
        "select-cpu-platform",
        "Fix the platform parameter of a multi-platform export to the CPU",
        refine::select_cpu_platform,
    ),
    NamedPass::new("make-synchronous", "Do asynchronous work where it starts", asynchronous::make_synchronous),
    NamedPass::new("inline-calls", "Inline every call, composite and fusion", inline::inline_calls),
    NamedPass::new("flatten-tuples", "Replace tuples by their elements", tuples::flatten_tuples),
    NamedPass::new(
        "drop-tokens",
        "Flatten tuples, and order side effects by position instead of by tokens",
        tuples::drop_tokens,
    ),
    NamedPass::new(
        "simplify",
        "Fold constants, drop ops that change nothing and erase unused ones",
        simplify::simplify,
    ),
    NamedPass::new("expand-chlo", "Expand the CHLO ops that have no HLO opcode", chlo::expand_chlo),
    NamedPass::new(
        "expand-shorthands",
        "Expand einsum, torch_index_select and cross-replica-sum",
        shorthands::expand_shorthands,
    ),
    NamedPass::new("expand-to-core", "Expand the ops that the back end lacks, for one device", expand::expand_to_core),
    NamedPass::new("expand-rng", "Give each rng op a stream of Philox", expand::expand_random),
    NamedPass::from_mlir("cse", "MLIR's: merge equal ops", transform::create_cse),
    NamedPass::from_mlir("inline", "MLIR's: inline func.call", transform::create_inliner),
    NamedPass::from_mlir("symbol-dce", "MLIR's: erase unused private functions", transform::create_symbol_dce),
    NamedPass::from_mlir("strip-debuginfo", "MLIR's: erase locations", transform::create_strip_debug_info),
];

/// A name in a pipeline that no pass has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no pass named `{0}`")]
pub struct UnknownPass(pub String);

/// The passes that a list of names stands for. Commas part the names, and `builtin.module(...)` may surround them.
pub fn pipeline(text: &str, available: &[NamedPass]) -> Result<Vec<NamedPass>, UnknownPass> {
    let names = text.trim().strip_prefix("builtin.module(").and_then(|inner| inner.strip_suffix(')')).unwrap_or(text);
    let find = |name: &str| {
        available.iter().find(|pass| pass.name == name).copied().ok_or_else(|| UnknownPass(name.to_owned()))
    };
    names.split(',').map(str::trim).filter(|name| !name.is_empty()).map(find).collect()
}
