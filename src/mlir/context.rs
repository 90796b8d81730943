//! Contexts, and the errors that MLIR reports through them.

use super::{position, sys};
use crate::diagnostic::Diagnostic;
use melior::Context;
use melior::ir::operation::OperationLike;
use melior::ir::{Location, Module, OperationRef};
use melior::pass::PassManager;
use mlir_sys::*;
use std::ffi::c_void;

/// A single-threaded context that knows `func`, `stablehlo`, `mhlo`, `chlo` and `sdy`.
pub fn context() -> Context {
    let context = Context::new_with_threading(false);
    // Only this stops it from locking each of its tables.
    context.enable_multi_threading(false);
    // SAFETY: the context is live.
    unsafe { sys::hloBridgeRegisterDialects(context.to_raw()) };
    context
}

/// Runs `run`, and returns with its result the first error that MLIR reported meanwhile. Nothing is printed.
pub fn capture_error<T>(context: &Context, run: impl FnOnce() -> T) -> (T, Option<Diagnostic>) {
    unsafe extern "C" fn keep_first(reported: MlirDiagnostic, first: *mut c_void) -> MlirLogicalResult {
        // SAFETY: `first` is the variable below, which outlives the handler. MLIR calls one handler at a time.
        unsafe {
            let first = &mut *first.cast::<Option<Diagnostic>>();
            if first.is_none() && mlirDiagnosticGetSeverity(reported) == MlirDiagnosticSeverity_MlirDiagnosticError {
                let mut message = Vec::<u8>::new();
                mlirDiagnosticPrint(reported, Some(sys::append), (&raw mut message).cast());
                let location = Location::from_raw(mlirDiagnosticGetLocation(reported));
                *first = Some(Diagnostic::new(String::from_utf8_lossy(&message)).at(position(location)));
            }
        }
        MlirLogicalResult { value: 1 }
    }

    struct Attached<'c>(&'c Context, MlirDiagnosticHandlerID);

    impl Drop for Attached<'_> {
        fn drop(&mut self) {
            // SAFETY: the context is live.
            unsafe { mlirContextDetachDiagnosticHandler(self.0.to_raw(), self.1) }
        }
    }

    let mut first: Option<Diagnostic> = None;
    // SAFETY: the handler is detached before `first` is read or dropped, even if `run` panics.
    let handler = Attached(context, unsafe {
        mlirContextAttachDiagnosticHandler(context.to_raw(), Some(keep_first), (&raw mut first).cast(), None)
    });
    let result = run();
    drop(handler);
    (result, first)
}

/// Runs a step that says whether it succeeded, and reports through the context why not.
fn checked(context: &Context, step: impl FnOnce() -> bool) -> Result<(), Diagnostic> {
    match capture_error(context, step) {
        (true, _) => Ok(()),
        (false, error) => Err(error.unwrap_or_else(|| Diagnostic::new("MLIR failed without saying why"))),
    }
}

/// Runs MLIR's own verifier, which checks dominance, symbols and the ops of MLIR's own dialects.
pub fn verify_structure(operation: OperationRef) -> Result<(), Diagnostic> {
    let context = operation.context();
    // SAFETY: the reference does not outlive `context`.
    checked(unsafe { context.to_ref() }, || operation.verify())
}

/// Runs a pipeline, and returns the error of the pass that failed.
pub fn run_passes(manager: &PassManager, module: &mut Module) -> Result<(), Diagnostic> {
    let context = module.context();
    // SAFETY: the reference does not outlive `context`.
    checked(unsafe { context.to_ref() }, || manager.run(module).is_ok())
}
