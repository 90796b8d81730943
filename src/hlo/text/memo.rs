//! Remembers what pieces of a text were read as. A dump has few distinct shapes, and repeats most of its metadata.

use super::Cursor;
use crate::hlo::Result;
use rustc_hash::FxHashMap;

/// For a piece of syntax that means the same wherever it stands, and whose last byte shows that it has ended.
pub(super) struct Memo<'a, T>(FxHashMap<&'a [u8], T>);

impl<T> Default for Memo<'_, T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<'a, T: Clone> Memo<'a, T> {
    /// Reads a piece. `length` is a guess at its bytes, and a wrong one only loses time.
    #[inline]
    pub fn read(
        &mut self,
        cursor: &mut Cursor<'a>,
        length: Option<usize>,
        read: impl FnOnce(&mut Cursor<'a>) -> Result<T>,
    ) -> Result<T> {
        let (start, piece) = (cursor.offset(), &cursor.rest()[..length.unwrap_or(0)]);
        if let Some(value) = self.0.get(piece) {
            cursor.advance(piece.len());
            return Ok(value.clone());
        }
        let value = read(cursor)?;
        if cursor.previous_end() == start + piece.len() {
            self.0.insert(piece, value.clone());
        }
        Ok(value)
    }
}
