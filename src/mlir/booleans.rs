//! Large constants of booleans. In hexadecimal text, the MLIR that we link has eight to a byte, and every later one,
//! JAX's included, a byte for each. Both are read, and the later form is written.

use std::io::{self, Write};
use std::ops::Range;

/// Booleans as MLIR holds them: eight to a byte.
pub(super) fn pack(booleans: &[u8]) -> Vec<u8> {
    booleans.chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | bit & 1)).collect()
}

/// The digits and the element count of each `dense<"0x..."> : tensor<...xi1>`.
fn constants(text: &[u8]) -> impl Iterator<Item = (Range<usize>, usize)> {
    const OPENING: &[u8] = b"dense<\"0x";
    memchr::memmem::find_iter(text, OPENING).filter_map(|found| {
        let start = found + OPENING.len();
        let end = start + memchr::memchr(b'"', &text[start..])?;
        let mut rest = &text[end + 1..];
        for token in [">", ":", "tensor<"] {
            rest = rest.trim_ascii_start().strip_prefix(token.as_bytes())?;
        }
        let shape = &rest[..rest.iter().position(|byte| !byte.is_ascii_alphanumeric())?];
        let mut sizes = str::from_utf8(shape).ok()?.strip_suffix("xi1")?.split('x');
        Some((start..end, sizes.try_fold(1usize, |count, size| count.checked_mul(size.parse().ok()?))?))
    })
}

/// Packs each such constant where it stands, and fills up with spaces so that no position in the text changes.
pub(super) fn pack_text(text: &mut [u8]) {
    for (digits, count) in constants(text).collect::<Vec<_>>() {
        let mut booleans = vec![0; digits.len() / 2];
        if count == booleans.len() && faster_hex::hex_decode(&text[digits.clone()], &mut booleans).is_ok() {
            let packed = faster_hex::hex_string(&pack(&booleans)) + "\"";
            let (packed_place, padding) = text[digits.start..=digits.end].split_at_mut(packed.len());
            packed_place.copy_from_slice(packed.as_bytes());
            padding.fill(b' ');
        }
    }
}

/// Writes a text with each such constant unpacked.
pub(super) fn write_unpacked(text: &[u8], out: &mut dyn Write) -> io::Result<()> {
    let mut written = 0;
    for (digits, count) in constants(text) {
        let mut packed = vec![0; digits.len() / 2];
        if count.div_ceil(8) == packed.len() && faster_hex::hex_decode(&text[digits.clone()], &mut packed).is_ok() {
            let unpacked: Vec<_> =
                (0..count).map(|index| [b'0', b'0' + (packed[index / 8] >> (index % 8) & 1)]).collect();
            out.write_all(&text[written..digits.start])?;
            out.write_all(unpacked.as_flattened())?;
            written = digits.end;
        }
    }
    out.write_all(&text[written..])
}
