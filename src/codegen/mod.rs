//! The CPU back end: from a StableHLO module to an [`Executable`].
//!
//! Passes reduce the module to one function of core ops. From there, [`graph`] restates it in a dozen kinds of node,
//! [`fusion`] decides which are stored, [`kernel`] makes a loop nest of each, [`plan`] orders them and lays out memory,
//! [`emit`] writes the LLVM dialect, and LLVM makes machine code.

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
use crate::runtime::Executable;
use crate::{ffi, mlir, passes};
use graph::Graph;
pub use machine_code::{Preparation, prepare};
use melior::Context;
use melior::ir::Module;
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
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            entry: "main".into(),
            input_shapes: None,
            threads,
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

fn lower(mut module: Module, options: &CompileOptions) -> Result<(Graph, Plan), Diagnostic> {
    passes::prepare_for_codegen(&mut module, &options.entry, options.input_shapes.as_deref())?;
    let entry = mlir::functions(module.as_operation()).remove(options.entry.as_str());
    let entry = entry.ok_or_else(|| Diagnostic::new(format!("the module has no function @{}", options.entry)))?;
    let graph = graph::read(&mlir::Codec::of(&module), entry, options)?;
    let plan = plan::plan(&graph, &fusion::fuse(&graph)?)?;
    Ok((graph, plan))
}
