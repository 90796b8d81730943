//! The CPU back end: from a StableHLO module to an [`Executable`].
//!
//! Passes reduce the module to one function of core ops. From there, `graph` restates it in a dozen kinds of node,
//! `fusion` decides which are stored, `kernel` makes a loop nest of each, `plan` orders them and lays out memory,
//! `emit` writes the LLVM dialect, and LLVM makes machine code.

mod emit;
mod fusion;
mod graph;
mod kernel;
mod link;
mod liveness;
mod llvm;
mod machine_code;
mod plan;
mod target;

use crate::diagnostic::Diagnostic;
use crate::ir::ArrayShape;
use crate::mlir::prelude::*;
use crate::passes::NamedPass;
use crate::runtime::Executable;
use crate::{ffi, mlir, passes};
use graph::Graph;
pub use machine_code::{Preparation, prepare};
use melior::Context;
use melior::ir::{Module, Operation, OperationRef};
use plan::Plan;

/// How to compile a program.
#[derive(Clone)]
pub struct CompileOptions {
    /// The function to run.
    pub entry: String,
    /// The shapes of the inputs, which fix the program's symbolic dimensions.
    pub input_shapes: Option<Vec<ArrayShape>>,
    /// How many threads to compile and run on. The default is the number of cores.
    pub threads: usize,
    /// The handlers of custom calls.
    pub registry: ffi::Registry,
    /// A seed from which to fill elided constants with random values, for timing. Without one they are refused.
    pub fill_elided: Option<u64>,
    /// Turn this off for the slow and obvious route: no fusion, no vectors and no library products.
    pub optimize: bool,
}

impl Default for CompileOptions {
    fn default() -> Self {
        Self {
            entry: "main".into(),
            input_shapes: None,
            threads: crate::threads::cores(),
            registry: ffi::Registry::default(),
            fill_elided: None,
            optimize: true,
        }
    }
}

/// A form that a program takes on its way to machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// MLIR's LLVM dialect.
    LlvmDialect,
    /// LLVM IR.
    LlvmIr,
    /// The host's assembly language.
    Assembly,
}

/// Compiles a verified module for this machine.
pub fn compile(context: &Context, module: Module, options: &CompileOptions) -> Result<Executable, Diagnostic> {
    let (graph, plan) = lower(module, options)?;
    link::check_memory(&plan)?;
    let jit = plan.needs_code().then(|| machine_code::compile(context, &plan, graph.target.threads)).transpose()?;
    link::link(graph, plan, jit)
}

/// The code that [`compile`] generates, as text.
pub fn emit(context: &Context, module: Module, options: &CompileOptions, stage: Stage) -> Result<String, Diagnostic> {
    let (_, plan) = lower(module, options)?;
    llvm::register(context);
    let (module, _) = emit::module(context, &plan, &machine_code::functions(&plan));
    mlir::verify_structure(module.as_operation())?;
    match stage {
        Stage::LlvmDialect => Ok(module.as_operation().to_string()),
        Stage::LlvmIr => Ok(llvm::IrModule::new(&module)?.text()),
        Stage::Assembly => llvm::Machine::host()?.assembly(&llvm::IrModule::new(&module)?),
    }
}

/// The last stage of the lowering as a pass, which replaces a module's functions with the code for `@main`.
pub const LOWER_TO_LLVM: NamedPass = {
    const NAME: &str = "lower-to-llvm";
    const SUMMARY: &str = "Fuse, plan and vectorize the core ops of @main into the LLVM dialect";
    NamedPass::from_mlir(NAME, SUMMARY, || mlir::pass(NAME, SUMMARY, lower_to_llvm))
};

fn lower_to_llvm<'c, 'a>(editor: &mlir::Editor<'c, 'a>, module: OperationRef<'c, 'a>) -> Result<(), Diagnostic> {
    let (_, plan) = plan_entry(editor, module, &CompileOptions::default())?;
    let old: Vec<_> = module.body(0).into_iter().flat_map(BlockExt::operations).collect();
    llvm::register(editor.context());
    let (generated, _) = emit::module(editor.context(), &plan, &machine_code::functions(&plan));
    for function in generated.body().operations() {
        // SAFETY: the clone is ours, and belongs to the editor's context.
        editor.insert_before(old[0], unsafe { Operation::from_raw((*function).clone().into_raw()) });
    }
    old.into_iter().for_each(|operation| editor.erase(operation));
    Ok(())
}

fn lower(mut module: Module, options: &CompileOptions) -> Result<(Graph, Plan), Diagnostic> {
    passes::prepare_for_codegen(&mut module, &options.entry, options.input_shapes.as_deref())?;
    plan_entry(&mlir::Codec::of(&module), module.as_operation(), options)
}

/// Plans the entry function of a module that has only core ops.
fn plan_entry<'c>(
    codec: &mlir::Codec<'c>,
    module: OperationRef<'c, '_>,
    options: &CompileOptions,
) -> Result<(Graph, Plan), Diagnostic> {
    let entry = mlir::functions(module).remove(options.entry.as_str());
    let entry = entry.ok_or_else(|| Diagnostic::new(format!("the module has no function @{}", options.entry)))?;
    let graph = graph::read(codec, entry, options)?;
    let plan = plan::plan(&graph, &fusion::fuse(&graph)?)?;
    Ok((graph, plan))
}
