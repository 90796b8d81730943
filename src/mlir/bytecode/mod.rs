//! Reads MLIR's bytecode, which is also the container of StableHLO's portable artifacts. The versioned ops of an artifact
//! (VHLO) become StableHLO as they are read.
//!
//! MLIR's own reader knows no VHLO and trusts its input. Here every index, size and kind is checked before MLIR sees it.

mod builtin;
mod cursor;
mod entries;
mod file;
mod layouts;
mod operations;
mod values;
mod vhlo;

use super::Codec;
use crate::diagnostic::Diagnostic;
use melior::Context;
use melior::ir::Module;

/// What bytecode starts with.
pub(super) const MAGIC: &[u8] = b"ML\xefR";

/// The newest StableHLO whose artifacts are understood.
const NEWEST_STABLEHLO: [u64; 2] = [1, 27];

/// How deep regions, attributes and types may each nest.
const MAX_DEPTH: usize = 128;

type Result<T> = std::result::Result<T, Diagnostic>;

/// Reads a module, and verifies nothing.
pub(super) fn read<'c>(context: &'c Context, source: &[u8]) -> Result<Module<'c>> {
    let file = file::File::read(source)?;
    let codec = Codec::new(context);
    operations::read_module(&mut entries::Entries::new(&codec, &file))
}

fn damaged(what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("this MLIR bytecode is damaged: {what}"))
}

fn unsupported(what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("this MLIR bytecode has {what}, which is not supported"))
}

/// The element at an index that the file gave.
fn lookup<'t, T>(table: &'t [T], index: u64, what: &str) -> Result<&'t T> {
    table.get(index as usize).ok_or_else(|| damaged(format_args!("it refers to {what} {index} of {}", table.len())))
}

fn utf8(name: &[u8]) -> Result<&str> {
    str::from_utf8(name).map_err(|_| damaged("a name is not UTF-8"))
}
