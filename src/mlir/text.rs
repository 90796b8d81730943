//! Reading and writing modules, as text or bytecode.

use super::nesting::scan;
use super::prelude::*;
use super::{Codec, capture_error, location, sys, verify_structure};
use crate::diagnostic::Diagnostic;
use melior::Context;
use melior::ir::{Attribute, Location, Module, OperationRef};
use mlir_sys::*;
use std::ffi::c_void;
use std::io::{self, Write};

/// Whether these bytes are MLIR's bytecode.
pub fn is_bytecode(source: &[u8]) -> bool {
    source.starts_with(b"ML\xefR")
}

/// Reads text or bytecode, and checks it with [`verify_structure`].
pub fn parse<'c>(context: &'c Context, source: &[u8]) -> Result<Module<'c>, Diagnostic> {
    let is_text = !is_bytecode(source);
    let has_locations = is_text && scan(source)?;
    // The lexer stops at a NUL, and bytecode aligns its sections from the start of the buffer.
    let mut buffer = Vec::<u8>::with_capacity(source.len() + 65);
    let start = buffer.as_ptr().align_offset(64);
    buffer.resize(start, 0);
    buffer.extend_from_slice(source);
    buffer.push(0);
    // An op with a `loc(...)` of its own would otherwise forget where it stands.
    let place = has_locations.then_some(location::pack as _);
    // SAFETY: the text is followed by a NUL, and the module copies what it keeps of it.
    let (module, error) = capture_error(context, || unsafe {
        let source = sys::lend(&buffer[start..][..source.len()]);
        Module::from_option_raw(sys::hloBridgeParse(context.to_raw(), source, sys::lend(location::INPUT), place))
    });
    let module = module.ok_or_else(|| error.unwrap_or_else(|| Diagnostic::new("this is not an MLIR module")))?;
    verify_structure(module.as_operation())?;
    Ok(module)
}

/// Reads the whole of a text as one attribute.
pub fn parse_attribute<'c>(context: &'c Context, text: &[u8]) -> Result<Attribute<'c>, Diagnostic> {
    Codec::new(context).read_attribute(text)
}

impl<'c> Codec<'c> {
    /// Reads the whole of a text as one attribute. An error has no position, as the text is not the user's file.
    pub fn read_attribute(&self, text: &[u8]) -> Result<Attribute<'c>, Diagnostic> {
        let unplaced = |error: Diagnostic| Diagnostic::new(error.message);
        scan(text).map_err(unplaced)?;
        // The parser takes the text for the name of its buffer too, and reads that up to a NUL.
        let buffer = [text, b"\0"].concat();
        // SAFETY: the context is live, and the attribute copies what it keeps of the text.
        let (attribute, error) = capture_error(self.context(), || unsafe {
            Attribute::from_option_raw(mlirAttributeParseGet(self.raw(), sys::lend(&buffer[..text.len()])))
        });
        attribute.ok_or_else(|| error.map_or_else(|| Diagnostic::new("expected an attribute"), unplaced))
    }
}

/// The form in which to write a module. The default is pretty text without locations.
#[derive(Clone, Copy, Debug, Default)]
pub struct PrintOptions {
    /// Every op in MLIR's generic syntax.
    pub generic: bool,
    /// Each op with its location.
    pub debug_info: bool,
    /// Bytecode, which always has locations, instead of text.
    pub bytecode: bool,
}

/// Writes a module, without verifying it first.
pub fn print(module: &Module, options: PrintOptions, out: &mut dyn Write) -> io::Result<()> {
    struct Sink<'w>(io::BufWriter<&'w mut dyn Write>, io::Result<()>);

    unsafe extern "C" fn write(text: MlirStringRef, sink: *mut c_void) {
        // SAFETY: `sink` is the variable below, and `text` lives for this call.
        let (Sink(out, result), text) = unsafe { (&mut *sink.cast::<Sink>(), sys::bytes(text)) };
        if result.is_ok() {
            *result = out.write_all(text);
        }
    }

    let root = module.as_operation();
    let placed = if options.debug_info || options.bytecode { hide_places(root) } else { Vec::new() };
    let mut sink = Sink(io::BufWriter::with_capacity(1 << 16, out), Ok(()));
    // SAFETY: the module is live, and `sink` outlives the calls.
    unsafe {
        if options.bytecode {
            mlirOperationWriteBytecode(root.to_raw(), Some(write), (&raw mut sink).cast());
        } else {
            let flags = mlirOpPrintingFlagsCreate();
            mlirOpPrintingFlagsAssumeVerified(flags);
            mlirOpPrintingFlagsEnableDebugInfo(flags, options.debug_info, false);
            if options.generic {
                mlirOpPrintingFlagsPrintGenericOpForm(flags);
            }
            mlirOperationPrintWithFlags(root.to_raw(), flags, Some(write), (&raw mut sink).cast());
            mlirOpPrintingFlagsDestroy(flags);
        }
        for (operation, location) in placed {
            mlirOperationSetLocation(operation.to_raw(), location.to_raw());
        }
    }
    sink.1?;
    sink.0.flush()
}

/// Takes the places in the user's file out of the ops' locations, and returns the locations as they were.
fn hide_places<'c, 'a>(root: OperationRef<'c, 'a>) -> Vec<(OperationRef<'c, 'a>, Location<'c>)> {
    let mut placed = Vec::new();
    for operation in root.descendants().into_iter().chain([root]) {
        if let Some((_, plain)) = location::split(operation.location()) {
            placed.push((operation, operation.location()));
            // SAFETY: the op is live.
            unsafe { mlirOperationSetLocation(operation.to_raw(), plain.to_raw()) };
        }
    }
    placed
}
