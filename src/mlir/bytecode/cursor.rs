//! The numbers, strings and sections that bytecode is made of.

use super::{Result, damaged};
use crate::diagnostic::Diagnostic;

/// The number in up to eight bytes.
pub(super) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// The unread part of a run of the file's bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor<'f> {
    rest: &'f [u8],
    /// Where that starts in the file, from which padding is counted.
    offset: usize,
}

impl<'f> Cursor<'f> {
    pub fn new(file: &'f [u8]) -> Self {
        Self { rest: file, offset: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// Splits off the next bytes.
    pub fn split(&mut self, length: u64) -> Result<Self> {
        let (taken, rest) = self.rest.split_at_checked(length as usize).ok_or_else(|| self.cut_short())?;
        let taken = Self { rest: taken, offset: self.offset };
        *self = Self { rest, offset: self.offset + taken.rest.len() };
        Ok(taken)
    }

    #[cold]
    fn cut_short(&self) -> Diagnostic {
        damaged(format_args!("it is cut short at byte {}", self.offset + self.rest.len()))
    }

    pub fn bytes(&mut self, length: u64) -> Result<&'f [u8]> {
        Ok(self.split(length)?.rest)
    }

    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.bytes(1)?[0])
    }

    /// An integer whose first byte has as many trailing zeros as there are more bytes.
    pub fn unsigned(&mut self) -> Result<u64> {
        let first = self.byte()?;
        let more = first.trailing_zeros();
        let high = little_endian(self.bytes(more.into())?);
        Ok(if first == 0 { high } else { (high << 8 | u64::from(first)) >> (more + 1) })
    }

    /// An integer with its sign in the lowest bit.
    pub fn signed(&mut self) -> Result<i64> {
        let (magnitude, negative) = self.flagged()?;
        Ok(if negative { !magnitude } else { magnitude } as i64)
    }

    /// An integer, and the flag in its lowest bit.
    pub fn flagged(&mut self) -> Result<(u64, bool)> {
        let value = self.unsigned()?;
        Ok((value >> 1, value & 1 == 1))
    }

    /// A count and that many items. Each takes at least a byte, so a false count cannot cost much.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.unsigned()?).map(|_| item(self)).collect()
    }

    /// A length and that many bytes.
    pub fn blob(&mut self) -> Result<&'f [u8]> {
        let length = self.unsigned()?;
        self.bytes(length)
    }

    /// Text that ends with a NUL, without it.
    pub fn terminated(&mut self) -> Result<&'f [u8]> {
        let length = memchr::memchr(0, self.rest).ok_or_else(|| self.cut_short())?;
        Ok(&self.bytes(length as u64 + 1)?[..length])
    }

    /// Skips padding.
    pub fn align(&mut self, alignment: u64) -> Result<()> {
        if !alignment.is_power_of_two() {
            return Err(damaged(format_args!("an alignment is {alignment}")));
        }
        self.split((self.offset as u64).wrapping_neg() & (alignment - 1)).map(drop)
    }

    /// A section's id and contents.
    pub fn section(&mut self) -> Result<(u8, Self)> {
        const IS_ALIGNED: u8 = 0x80;
        let (header, length) = (self.byte()?, self.unsigned()?);
        if header & IS_ALIGNED != 0 {
            let alignment = self.unsigned()?;
            self.align(alignment)?;
        }
        Ok((header & !IS_ALIGNED, self.split(length)?))
    }
}
