//! Finds the StableHLO in what `jax.export.Exported.serialize` writes, which is a FlatBuffers table.

use std::ops::Range;

/// The place of `mlir_module_serialized` among the table's fields.
const MODULE_FIELD: usize = 13;

/// Where the portable artifact is, if `file` is such a table.
pub fn module_range(file: &[u8]) -> Option<Range<usize>> {
    let word = |at: usize| Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize);
    let half = |at: usize| Some(usize::from(u16::from_le_bytes(*file.get(at..)?.first_chunk()?)));
    let table = word(0)?;
    let offsets = table.checked_add_signed(-(word(table)? as i32 as isize))?;
    let field = table + half(offsets + 4 + 2 * MODULE_FIELD)?;
    let vector = field + word(field)?;
    let range = vector + 4..vector + 4 + word(vector)?;
    crate::mlir::is_bytecode(file.get(range.clone())?).then_some(range)
}
