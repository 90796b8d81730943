//! Reading and writing modules, as text or bytecode.

use super::nesting::{Findings, scan};
use super::prelude::*;
use super::{Codec, booleans, bytecode, capture_error, condense, location, sys, verify_structure};
use crate::diagnostic::Diagnostic;
use crate::ir::ElementType;
use melior::Context;
use melior::ir::{Attribute, Location, Module, OperationRef, Type};
use mlir_sys::*;
use std::ffi::c_void;
use std::io::{self, Write};

/// Whether these bytes are MLIR's bytecode.
pub fn is_bytecode(source: &[u8]) -> bool {
    source.starts_with(bytecode::MAGIC)
}

/// Reads text, bytecode or a StableHLO portable artifact, and checks it with [`verify_structure`].
pub fn parse<'c>(context: &'c Context, source: &[u8]) -> Result<Module<'c>, Diagnostic> {
    parse_any(context, source, true)
}

/// The same, but sooner. The [positions](super::position) of its ops and errors are wrong, and must not be shown.
pub(crate) fn parse_without_places<'c>(context: &'c Context, source: &[u8]) -> Result<Module<'c>, Diagnostic> {
    parse_any(context, source, false)
}

fn parse_any<'c>(context: &'c Context, source: &[u8], with_places: bool) -> Result<Module<'c>, Diagnostic> {
    let module =
        if is_bytecode(source) { bytecode::read(context, source) } else { parse_text(context, source, with_places) }?;
    verify_structure(module.as_operation())?;
    Ok(module)
}

fn parse_text<'c>(context: &'c Context, source: &[u8], with_places: bool) -> Result<Module<'c>, Diagnostic> {
    let mut found = scan(source)?;
    // Constants of booleans are found by their types.
    found.plain_tensors.retain(|ty| !with_places && !source[..ty.end].ends_with(b"xi1>"));
    // An op with a `loc(...)` of its own would otherwise forget where it stands.
    let needs_places = found.has_locations && with_places;
    let parse = |found: &Findings| {
        let mut buffer = condense::condense(source, found);
        // The lexer stops at a NUL.
        buffer.push(0);
        booleans::pack_text(&mut buffer);
        let places: Places = &condense::whole_offsets(&found.large_constants);
        let (place, places) = (needs_places.then_some(place as _), (&raw const places).cast());
        // SAFETY: the text is followed by a NUL, the module copies what it keeps of it, and `places` outlives the call.
        capture_error(context, || unsafe {
            let source = sys::lend(&buffer[..buffer.len() - 1]);
            let name = sys::lend(location::INPUT);
            Module::from_option_raw(sys::hloBridgeParse(context.to_raw(), source, name, place, places))
        })
    };
    if !found.large_constants.is_empty() {
        let restore = |module: &Module| condense::restore_constants(module, source, &found.large_constants).is_some();
        if let Some(module) = parse(&found).0.filter(restore) {
            return Ok(module);
        }
        found.large_constants.clear();
    }
    let (module, error) = parse(&found);
    module.ok_or_else(|| {
        error.map_or_else(|| Diagnostic::new("this is not an MLIR module"), |error| explained(error, source))
    })
}

/// Takes an offset in the text that the parser saw to one in the user's.
type Places<'a> = &'a dyn Fn(usize) -> usize;

unsafe extern "C" fn place(start: usize, length: usize, places: *const c_void) -> usize {
    // SAFETY: `parse_text` passes its own.
    location::pack(unsafe { *places.cast::<Places>() }(start), length)
}

/// Names the cause where the parser stopped at an element type that is newer than our MLIR.
fn explained(error: Diagnostic, source: &[u8]) -> Diagnostic {
    let name = ElementType::F8E5M3FNU.mlir_name();
    if error.message == "expected non-function type" && memchr::memmem::find(source, name.as_bytes()).is_some() {
        return Diagnostic { message: format!("MLIR 22 has no type for {name}"), ..error };
    }
    error
}

/// Reads the whole of a text as one attribute.
pub fn parse_attribute<'c>(context: &'c Context, text: &[u8]) -> Result<Attribute<'c>, Diagnostic> {
    Codec::new(context).read_attribute(text)
}

impl<'c> Codec<'c> {
    /// Reads the whole of a text as one attribute. An error has no position, as the text is not the user's file.
    pub fn read_attribute(&self, text: &[u8]) -> Result<Attribute<'c>, Diagnostic> {
        // SAFETY: the context is live, and the attribute copies what it keeps of the text.
        self.read(text, |text| unsafe { Attribute::from_option_raw(mlirAttributeParseGet(self.raw(), text)) })
    }

    /// Likewise a type.
    pub(super) fn read_type(&self, text: &[u8]) -> Result<Type<'c>, Diagnostic> {
        // SAFETY: as above.
        self.read(text, |text| unsafe { Type::from_option_raw(mlirTypeParseGet(self.raw(), text)) })
    }

    fn read<T>(&self, text: &[u8], parse: impl FnOnce(MlirStringRef) -> Option<T>) -> Result<T, Diagnostic> {
        let unplaced = |error: Diagnostic| Diagnostic::new(error.message);
        scan(text).map_err(unplaced)?;
        // The parser takes the text for the name of its buffer too, and reads that up to a NUL.
        let mut buffer = [text, b"\0"].concat();
        booleans::pack_text(&mut buffer);
        let (parsed, error) = capture_error(self.context(), || parse(sys::lend(&buffer[..text.len()])));
        parsed.ok_or_else(|| error.map_or_else(|| Diagnostic::new("expected an attribute or a type"), unplaced))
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
    let root = module.as_operation();
    let placed = if options.debug_info || options.bytecode { hide_places(root) } else { Vec::new() };
    let mut sink = Sink { out, is_text: !options.bytecode, line: Vec::new(), outcome: Ok(()) };
    // SAFETY: the module is live, and `sink` outlives the calls.
    unsafe {
        if options.bytecode {
            mlirOperationWriteBytecode(root.to_raw(), Some(Sink::receive), (&raw mut sink).cast());
        } else {
            let flags = mlirOpPrintingFlagsCreate();
            mlirOpPrintingFlagsAssumeVerified(flags);
            mlirOpPrintingFlagsEnableDebugInfo(flags, options.debug_info, false);
            if options.generic {
                mlirOpPrintingFlagsPrintGenericOpForm(flags);
            }
            sys::hloBridgePrint(
                root.to_raw(),
                flags,
                Some(Sink::receive),
                Some(Sink::receive_hex),
                (&raw mut sink).cast(),
            );
            mlirOpPrintingFlagsDestroy(flags);
        }
        for (operation, location) in placed {
            mlirOperationSetLocation(operation.to_raw(), location.to_raw());
        }
    }
    sink.outcome?;
    booleans::write_unpacked(&sink.line, sink.out)?;
    sink.out.flush()
}

/// Passes on what MLIR prints, so that it is never held whole. Text goes line by line, to have its booleans unpacked.
struct Sink<'w> {
    out: &'w mut dyn Write,
    is_text: bool,
    line: Vec<u8>,
    outcome: io::Result<()>,
}

impl Sink<'_> {
    unsafe extern "C" fn receive(piece: MlirStringRef, sink: *mut c_void) {
        // SAFETY: `print` passes its sink, and `piece` lives for this call.
        let (sink, piece) = unsafe { (&mut *sink.cast::<Sink>(), sys::bytes(piece)) };
        if sink.outcome.is_ok() {
            sink.outcome = sink.write(piece);
        }
    }

    unsafe extern "C" fn receive_hex(bytes: MlirStringRef, sink: *mut c_void) {
        // SAFETY: as above.
        let (sink, bytes) = unsafe { (&mut *sink.cast::<Sink>(), sys::bytes(bytes)) };
        if sink.outcome.is_ok() {
            sink.outcome = sink.write_hex(bytes);
        }
    }

    fn write_hex(&mut self, bytes: &[u8]) -> io::Result<()> {
        booleans::write_unpacked(&std::mem::take(&mut self.line), self.out)?;
        bytes.chunks(1 << 16).try_for_each(|chunk| self.out.write_all(faster_hex::hex_string_upper(chunk).as_bytes()))
    }

    fn write(&mut self, mut piece: &[u8]) -> io::Result<()> {
        if !self.is_text {
            return self.out.write_all(piece);
        }
        if let Some(end) = memchr::memrchr(b'\n', piece) {
            self.line.extend_from_slice(&piece[..end]);
            booleans::write_unpacked(&self.line, self.out)?;
            self.line.clear();
            piece = &piece[end..];
        }
        self.line.extend_from_slice(piece);
        Ok(())
    }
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
