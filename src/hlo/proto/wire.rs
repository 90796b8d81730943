//! Protobuf's wire format, with fields known only by number.

use super::Proto;
use crate::diagnostic::Diagnostic;
use crate::hlo::{MAX_NESTING, Result};
use prost::encoding::{WireType, decode_key, decode_varint, encode_key, encode_varint};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::Cell;
use std::collections::hash_map::Entry;

/// Protobuf's own limit on a message.
pub(super) const MAX_BYTES: usize = i32::MAX as usize;
/// Room for the deepest shape, within the messages that hold it.
const MAX_DEPTH: usize = MAX_NESTING + 10;

/// One occurrence of a field.
#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Varint(u64),
    /// A string, a message, packed numbers, or one number of a fixed width.
    Bytes(&'a [u8]),
}

/// The byte strings that a module holds once and its instructions share.
pub(super) struct Payloads<'a> {
    pub table: Vec<&'a [u8]>,
    /// How many more bytes their copies may take.
    pub budget: Cell<usize>,
}

/// What the bytes of some messages were read as.
pub(super) type Known<'a, T> = FxHashMap<&'a [u8], T>;

/// A message, split into its fields.
#[derive(Default)]
pub(super) struct Message<'a> {
    fields: SmallVec<[(u32, Value<'a>); 12]>,
    /// The [`bit`] of each number that occurs. Most fields that are asked for do not.
    present: u128,
    depth: usize,
    payloads: Option<&'a Payloads<'a>>,
}

fn bit(number: u32) -> u128 {
    1 << (number % u128::BITS)
}

#[cold]
pub(super) fn malformed(what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("malformed proto: {what}"))
}

#[inline]
fn varint(bytes: &mut &[u8]) -> Result<u64> {
    decode_varint(bytes).map_err(|_| malformed("a number is cut short"))
}

impl<'a> Message<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        Self::default().child(bytes)
    }

    /// The same message, in which payloads may refer to these.
    pub fn with_payloads<'b>(&'b self, payloads: &'b Payloads<'b>) -> Message<'b> {
        let fields = self.fields.iter().copied().collect();
        Message { fields, present: self.present, depth: self.depth, payloads: Some(payloads) }
    }

    #[inline]
    fn child(&self, mut bytes: &'a [u8]) -> Result<Self> {
        if self.depth == MAX_DEPTH {
            return Err(Diagnostic::new(format!("the proto is nested more than {MAX_NESTING} deep")));
        }
        let (mut fields, mut present) = (SmallVec::new(), 0);
        while !bytes.is_empty() {
            let (number, wire_type) = decode_key(&mut bytes).map_err(|_| malformed("a field has no valid key"))?;
            present |= bit(number);
            let length = match wire_type {
                WireType::Varint => {
                    fields.push((number, Value::Varint(varint(&mut bytes)?)));
                    continue;
                }
                WireType::ThirtyTwoBit => 4,
                WireType::SixtyFourBit => 8,
                WireType::LengthDelimited => usize::try_from(varint(&mut bytes)?).unwrap_or(usize::MAX),
                WireType::StartGroup | WireType::EndGroup => return Err(malformed("XLA's messages have no groups")),
            };
            let left = bytes.len();
            let cut_short =
                || malformed(format_args!("it is cut short: field {number} needs {length} bytes, of {left}"));
            fields.push((number, Value::Bytes(bytes.split_off(..length).ok_or_else(cut_short)?)));
        }
        Ok(Self { fields, present, depth: self.depth + 1, payloads: self.payloads })
    }

    /// The numbers of the fields that occur.
    pub fn numbers(&self) -> impl Iterator<Item = u32> {
        self.fields.iter().map(|(number, _)| *number)
    }

    #[inline]
    pub fn values(&self, number: u32) -> impl DoubleEndedIterator<Item = Value<'a>> {
        let fields = if self.present & bit(number) == 0 { &[] } else { &self.fields[..] };
        fields.iter().filter(move |field| field.0 == number).map(|field| field.1)
    }

    pub fn has(&self, number: u32) -> bool {
        self.values(number).next().is_some()
    }

    /// Visits the integers of a field, packed or not.
    #[inline]
    pub fn each_int(&self, number: u32, mut visit: impl FnMut(i64)) -> Result<()> {
        for value in self.values(number) {
            match value {
                Value::Varint(bits) => visit(bits as i64),
                Value::Bytes(mut packed) => {
                    while !packed.is_empty() {
                        visit(varint(&mut packed)? as i64);
                    }
                }
            }
        }
        Ok(())
    }

    pub fn ints<C: Default + Extend<i64>>(&self, number: u32) -> Result<C> {
        let mut values = C::default();
        self.each_int(number, |value| values.extend([value])).map(|()| values)
    }

    pub fn optional_int(&self, number: u32) -> Result<Option<i64>> {
        let mut last = None;
        self.each_int(number, |value| last = Some(value)).map(|()| last)
    }

    pub fn int(&self, number: u32) -> Result<i64> {
        self.optional_int(number).map(Option::unwrap_or_default)
    }

    pub fn flag(&self, number: u32) -> Result<bool> {
        self.int(number).map(|value| value != 0)
    }

    /// The bytes of each occurrence of a field.
    #[inline]
    pub fn chunks(&self, number: u32) -> impl DoubleEndedIterator<Item = Result<&'a [u8]>> {
        self.values(number).map(move |value| match value {
            Value::Bytes(bytes) => Ok(bytes),
            Value::Varint(_) => Err(malformed(format_args!("field {number} is a number, where bytes belong"))),
        })
    }

    pub fn bytes(&self, number: u32) -> Result<&'a [u8]> {
        self.chunks(number).next_back().unwrap_or(Ok(&[]))
    }

    pub fn str(&self, number: u32) -> Result<&'a str> {
        text(self.bytes(number)?)
    }

    /// The little-endian bytes of a float.
    pub fn fixed<const N: usize>(&self, number: u32) -> Result<[u8; N]> {
        let bytes = self.chunks(number).next_back().unwrap_or(Ok(&[0; N]))?;
        bytes.try_into().map_err(|_| malformed(format_args!("field {number} is not a float of {N} bytes")))
    }

    /// A field's message, which is empty if the field is absent.
    pub fn message(&self, number: u32) -> Result<Self> {
        self.child(self.bytes(number)?)
    }

    pub fn messages(&self, number: u32) -> impl Iterator<Item = Result<Self>> {
        self.chunks(number).map(|bytes| self.child(bytes?))
    }

    pub fn get<T: Proto>(&self, number: u32) -> Result<T> {
        T::decode(&self.message(number)?)
    }

    /// As [`Self::get`] and then `keep`, but once for all fields with the same bytes.
    pub fn get_once<T: Proto, K: Clone>(&self, number: u32, known: &mut Known<'a, K>, keep: fn(T) -> K) -> Result<K> {
        Ok(match known.entry(self.bytes(number)?) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => entry.insert(keep(self.get(number)?)).clone(),
        })
    }

    pub fn optional<T: Proto>(&self, number: u32) -> Result<Option<T>> {
        self.has(number).then(|| self.get(number)).transpose()
    }

    pub fn list<T: Proto>(&self, number: u32) -> Result<Vec<T>> {
        self.messages(number).map(|message| T::decode(&message?)).collect()
    }

    /// The bytes of a `Payload`, which holds them or refers to the module's.
    pub fn payload(&self, number: u32) -> Result<Vec<u8>> {
        let payload = self.message(number)?;
        let Some(id) = payload.optional_int(2)? else { return Ok(payload.bytes(1)?.into()) };
        let found = self.payloads.and_then(|all| Some((all, *all.table.get(usize::try_from(id).ok()?)?)));
        let (all, bytes) = found.ok_or_else(|| malformed(format_args!("there is no payload {id}")))?;
        let left = all.budget.get().checked_sub(bytes.len());
        all.budget
            .set(left.ok_or_else(|| Diagnostic::new("the shared payloads are too large to give each user a copy"))?);
        Ok(bytes.into())
    }
}

pub(super) fn text(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| malformed("a string is not UTF-8"))
}

/// A message under construction.
#[derive(Default)]
pub(super) struct Writer {
    pub bytes: Vec<u8>,
    /// Whether something was left out because it would pass [`MAX_BYTES`].
    pub is_too_large: bool,
}

impl Writer {
    /// An integer that is written even if it is zero.
    #[inline]
    pub fn explicit_int(&mut self, number: u32, value: i64) -> &mut Self {
        encode_key(number, WireType::Varint, &mut self.bytes);
        encode_varint(value as u64, &mut self.bytes);
        self
    }

    #[inline]
    pub fn int(&mut self, number: u32, value: impl Into<i64>) -> &mut Self {
        match value.into() {
            0 => self,
            value => self.explicit_int(number, value),
        }
    }

    pub fn ints(&mut self, number: u32, values: impl IntoIterator<Item = i64>) -> &mut Self {
        let mut values = values.into_iter().peekable();
        if values.peek().is_none() {
            return self;
        }
        self.message(number, |packed| values.for_each(|value| encode_varint(value as u64, &mut packed.bytes)))
    }

    pub fn slice(&mut self, number: u32, values: &[i64]) -> &mut Self {
        self.ints(number, values.iter().copied())
    }

    /// The little-endian bytes of a float.
    pub fn fixed<const N: usize>(&mut self, number: u32, bytes: [u8; N]) -> &mut Self {
        encode_key(number, if N == 4 { WireType::ThirtyTwoBit } else { WireType::SixtyFourBit }, &mut self.bytes);
        self.bytes.extend(bytes);
        self
    }

    /// Bytes that are written even if there are none.
    pub fn explicit_bytes(&mut self, number: u32, bytes: impl AsRef<[u8]>) -> &mut Self {
        encode_key(number, WireType::LengthDelimited, &mut self.bytes);
        encode_varint(bytes.as_ref().len() as u64, &mut self.bytes);
        self.bytes.extend_from_slice(bytes.as_ref());
        self
    }

    pub fn bytes(&mut self, number: u32, bytes: impl AsRef<[u8]>) -> &mut Self {
        if bytes.as_ref().is_empty() { self } else { self.explicit_bytes(number, bytes) }
    }

    /// A field whose contents `write` appends.
    #[inline]
    pub fn message(&mut self, number: u32, write: impl FnOnce(&mut Self)) -> &mut Self {
        encode_key(number, WireType::LengthDelimited, &mut self.bytes);
        // Most lengths take one byte. A longer one moves the contents along.
        self.bytes.push(0);
        let start = self.bytes.len();
        write(self);
        let (end, length) = (self.bytes.len(), self.bytes.len() - start);
        let width = prost::length_delimiter_len(length);
        if width > 1 {
            self.bytes.resize(end + width - 1, 0);
            self.bytes.copy_within(start..end, start + width - 1);
        }
        encode_varint(length as u64, &mut &mut self.bytes[start - 1..]);
        self
    }

    pub fn put(&mut self, number: u32, value: &impl Proto) -> &mut Self {
        self.message(number, |writer| value.encode(writer))
    }

    /// A repeated or an optional message.
    pub fn list<'a, T: Proto + 'a>(&mut self, number: u32, values: impl IntoIterator<Item = &'a T>) -> &mut Self {
        values.into_iter().fold(self, |writer, value| writer.put(number, value))
    }
}
