//! Gives each tensor type in a text an alias. MLIR's parser spends a quarter of its time on the sizes of types, of
//! which a program has few distinct ones, and an alias it just looks up.

use rustc_hash::FxHashMap;
use std::ops::Range;

/// What our aliases start with. A text that has such a name of its own is left as it is.
const PREFIX: &[u8] = b"!_";

/// The text with an alias in place of each of these types. Nothing in it stands where it did.
pub(super) fn with_aliases(text: &[u8], types: &[Range<usize>]) -> Vec<u8> {
    let types = if types.is_empty() || memchr::memmem::find(text, PREFIX).is_some() { &[] } else { types };
    let (mut condensed, mut aliases) = (Vec::with_capacity(text.len() + 1), FxHashMap::default());
    let alias = |out: &mut Vec<u8>, number: usize| {
        out.extend_from_slice(PREFIX);
        out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
        out.push(b' ');
    };
    let define = |ty: &Range<usize>| {
        let (ty, next) = (&text[ty.clone()], aliases.len());
        *aliases.entry(ty).or_insert_with(|| {
            alias(&mut condensed, next);
            condensed.extend([b"= ", ty, b"\n"].into_iter().flatten());
            next
        })
    };
    let numbers: Vec<_> = types.iter().map(define).collect();
    let mut copied = 0;
    for (ty, number) in types.iter().zip(numbers) {
        condensed.extend_from_slice(&text[copied..ty.start]);
        alias(&mut condensed, number);
        copied = ty.end;
    }
    condensed.extend_from_slice(&text[copied..]);
    condensed
}
