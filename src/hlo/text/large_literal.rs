//! Reads and writes the elements of a large constant on all cores.

use super::{Cursor, Output};
use crate::hlo::Result;
use crate::ir::{ArrayLiteral, ArrayShape};
use crate::threads;
use std::ops::ControlFlow;

/// How many elements pay for a thread.
pub(super) const MANY_ELEMENTS: usize = 1 << 16;
const PIECE_ELEMENTS: usize = 1 << 14;
const PIECE_BYTES: usize = 1 << 18;
/// How far the end of a constant is searched for.
const MOST_BYTES_PER_ELEMENT: usize = 64;

/// A brace, and how many bytes of data come before it.
type Brace = (u8, usize);

impl<'a> Cursor<'a> {
    /// The data of an array that a `)` follows. `None` leaves anything unusual or wrong to the ordinary reader.
    pub fn many_elements(
        &mut self,
        shape: &ArrayShape,
        element: impl Fn(&mut Self, &mut Vec<u8>) -> Result<()> + Sync,
    ) -> Option<Vec<u8>> {
        let (rest, most) = (self.rest(), shape.element_count()?.saturating_mul(MOST_BYTES_PER_ELEMENT));
        let text = &rest[..memchr::memchr(b')', &rest[..most.min(rest.len())])?];
        let next_cut = |&cut: &usize| {
            let later = text.get(cut + PIECE_BYTES..).unwrap_or_default();
            (cut < text.len()).then(|| memchr::memchr(b',', later).map_or(text.len(), |it| cut + PIECE_BYTES + it))
        };
        let cuts: Vec<_> = std::iter::successors(Some(0), next_cut).collect();
        let read_piece = |piece: usize| {
            let (mut cursor, end) = (*self, self.offset() + cuts[piece + 1]);
            let (mut data, mut braces) = (Vec::with_capacity(PIECE_BYTES / 2), Vec::new());
            cursor.advance(cuts[piece]);
            while cursor.offset() < end {
                match cursor.peek() {
                    b',' => cursor.advance(1),
                    brace @ (b'{' | b'}') => {
                        braces.push((brace, data.len()));
                        cursor.advance(1);
                    }
                    _ => element(&mut cursor, &mut data).ok()?,
                }
            }
            // Otherwise the cut was in a comment.
            (cursor.offset() == end).then_some((data, braces, cursor))
        };
        let (mut data, mut braces, mut after) =
            (Vec::with_capacity(shape.byte_size()?.min(text.len())), Vec::new(), *self);
        let outcome = threads::in_order(cuts.len() - 1, read_piece, |piece| {
            let Some((more_data, more_braces, end)) = piece else { return ControlFlow::Break(()) };
            braces.extend(more_braces.into_iter().map(|(brace, place)| (brace, data.len() + place)));
            data.extend(more_data);
            after = end;
            ControlFlow::Continue(())
        });
        let mut braces = braces.into_iter();
        let fits = outcome.is_continue()
            && enclose(&shape.dims, shape.element.bytes(), &mut braces, 0) == Some(data.len())
            && braces.next().is_none()
            && rest[after.previous_end() - self.offset() - 1] == b'}';
        fits.then(|| *self = after).map(|()| data)
    }
}

/// Where the data of an array ends, if it starts at `start` and the next braces are its own.
fn enclose(dims: &[i64], width: usize, braces: &mut impl Iterator<Item = Brace>, start: usize) -> Option<usize> {
    braces.next().filter(|&brace| brace == (b'{', start))?;
    let end = match dims {
        [size] => start + *size as usize * width,
        _ => (0..dims[0]).try_fold(start, |start, _| enclose(&dims[1..], width, braces, start))?,
    };
    (braces.next() == Some((b'}', end))).then_some(end)
}

impl Output<'_> {
    /// Writes an array of `count` elements.
    pub fn many_elements(&mut self, array: &ArrayLiteral, count: usize) -> &mut Self {
        let write_piece = |piece: usize| {
            let elements = piece * PIECE_ELEMENTS..(piece + 1) * PIECE_ELEMENTS;
            Output::collect(|out| _ = out.reserve(16 * PIECE_ELEMENTS).elements(array, elements))
        };
        let _ = threads::in_order(count.div_ceil(PIECE_ELEMENTS), write_piece, |text| self.pass_on(&text));
        self
    }
}
