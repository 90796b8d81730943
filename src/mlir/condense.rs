//! Shortens a text for MLIR's parser.
//!
//! The parser spends a quarter of its time on the sizes of types, of which a program has few distinct ones, and an
//! alias it just looks up. It goes over a constant's digits three times, a byte at a time, so we read large ones.

use super::Codec;
use super::elements::dense_from_bytes;
use super::nesting::Findings;
use super::prelude::*;
use melior::ir::Module;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// What our aliases start with. A text that has such a name of its own gets none.
const PREFIX: &[u8] = b"!_";
/// Holds the place of a large constant, whatever its type.
const NO_ELEMENTS: &[u8] = b"sparse<>";

/// The text with an alias for each plain tensor type, and without the data of large constants. If there are no such
/// types, each op keeps its line and column.
pub(super) fn condense(text: &[u8], found: &Findings) -> Vec<u8> {
    let has_room = !found.plain_tensors.is_empty() && memchr::memmem::find(text, PREFIX).is_none();
    let types = if has_room { &found.plain_tensors[..] } else { &[] };
    let data_bytes: usize = found.large_constants.iter().map(removed_bytes).sum();
    let (mut condensed, mut aliases) = (Vec::with_capacity(text.len() - data_bytes + 1), FxHashMap::default());
    let alias = |out: &mut Vec<u8>, number: usize| {
        out.extend_from_slice(PREFIX);
        out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
        out.push(b' ');
    };
    let define = |ty: &Range<usize>| {
        let (ty, next) = (&text[ty.clone()], aliases.len());
        Some(*aliases.entry(ty).or_insert_with(|| {
            alias(&mut condensed, next);
            condensed.extend([b"= ", ty, b"\n"].into_iter().flatten());
            next
        }))
    };
    let mut edits: Vec<_> = types.iter().zip(types.iter().map(define)).collect();
    edits.extend(found.large_constants.iter().map(|constant| (constant, None)));
    edits.sort_by_key(|(place, _)| place.start);
    let mut copied = 0;
    for (place, number) in edits {
        condensed.extend_from_slice(&text[copied..place.start]);
        match number {
            Some(number) => alias(&mut condensed, number),
            None => condensed.extend_from_slice(NO_ELEMENTS),
        }
        copied = place.end;
    }
    condensed.extend_from_slice(&text[copied..]);
    condensed
}

fn removed_bytes(constant: &Range<usize>) -> usize {
    constant.len() - NO_ELEMENTS.len()
}

/// Takes an offset in a text that has lost these constants, and nothing else, back to the whole text.
pub(super) fn whole_offsets(constants: &[Range<usize>]) -> impl Fn(usize) -> usize + use<> {
    let mut removed = vec![(0, 0)];
    for constant in constants {
        let bytes = removed[removed.len() - 1].1 + removed_bytes(constant);
        removed.push((constant.end - bytes, bytes));
    }
    move |offset| offset + removed[removed.partition_point(|&(from, _)| from <= offset) - 1].1
}

/// Gives the constants their data. `None` leaves anything unusual or wrong to the parser.
pub(super) fn restore_constants(module: &Module, text: &[u8], constants: &[Range<usize>]) -> Option<()> {
    let (codec, mut constants, mut data) = (Codec::of(module), constants.iter(), Vec::new());
    for operation in module.as_operation().descendants() {
        let value = operation.full_name().ends_with("hlo.constant").then(|| operation.attribute("value").ok());
        let Some(blank) = value.flatten().filter(|value| value.is_sparse_elements()) else { continue };
        let digits = text[constants.next()?.clone()].strip_prefix(b"dense<\"0x")?.strip_suffix(b"\">")?;
        data.resize(digits.len() / 2, 0);
        faster_hex::hex_decode(digits, &mut data).ok()?;
        codec.set_attribute(operation, "value", dense_from_bytes(blank.r#type(), &data)?);
    }
    constants.next().is_none().then_some(())
}
