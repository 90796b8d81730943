//! Reads what `jax.export.Exported.serialize` writes, which is a FlatBuffers table.

use std::ops::Range;

/// The places of the table's fields.
const PLATFORMS: usize = 9;
const MODULE: usize = 13;

/// More platforms, and longer names, than there are.
const MAX_NAMES: usize = 64;

/// The parts of an export that running it needs.
pub struct Export {
    /// Where the portable artifact is in the file.
    pub module: Range<usize>,
    pub platforms: Vec<String>,
}

/// `None` unless `file` is such a table.
pub fn read(file: &[u8]) -> Option<Export> {
    let word = |at: usize| Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize);
    let half = |at: usize| Some(usize::from(u16::from_le_bytes(*file.get(at..)?.first_chunk()?)));
    let table = word(0)?;
    let offsets = table.checked_add_signed(-(word(table)? as i32 as isize))?;
    let field = |place: usize| Some(table + half(offsets + 4 + 2 * place)?);
    let vector = |reference: usize, width: usize| {
        let length = reference + word(reference)?;
        Some(length + 4..length + 4 + width * word(length)?).filter(|items| items.end <= file.len())
    };
    let module = vector(field(MODULE)?, 1).filter(|module| crate::mlir::is_bytecode(&file[module.clone()]))?;
    let name = |reference| {
        let name = vector(reference, 1).filter(|name| name.len() <= MAX_NAMES)?;
        Some(String::from_utf8_lossy(&file[name]).into_owned())
    };
    let platforms = vector(field(PLATFORMS)?, 4)?.step_by(4).take(MAX_NAMES).map(name).collect::<Option<_>>()?;
    Some(Export { module, platforms })
}
