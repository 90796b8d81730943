//! Stable sorts of several operands at once: by integer keys, or by any comparator.

use super::{Entry, Key, Routine, take};
use bytemuck::{cast_slice, cast_slice_mut};
use std::mem::swap;

/// Sorts by operand 0, which holds unsigned keys. The results are the other operands, or the keys if there are none.
pub struct SortByKey {
    len: usize,
    entry_bytes: usize,
    payload_bytes: Vec<usize>,
    sort_row: SortRow,
}

type SortRow = fn(&SortByKey, usize, &[&[u8]], &mut [&mut [u8]], &mut [u8]);

impl SortByKey {
    /// Rows have `len` elements. A key has 1, 2, 4 or 8 bytes, and a payload's element may also have 16.
    pub fn new(len: usize, key_bytes: usize, payload_bytes: &[usize]) -> Self {
        match key_bytes {
            1 => Self::with_keys::<u8>(len, payload_bytes),
            2 => Self::with_keys::<u16>(len, payload_bytes),
            4 => Self::with_keys::<u32>(len, payload_bytes),
            _ => Self::with_keys::<u64>(len, payload_bytes),
        }
    }

    fn with_keys<K: Key>(len: usize, payload_bytes: &[usize]) -> Self {
        let is_wide = size_of::<K>() > 4 || u32::try_from(len).is_err();
        let sort_row = if is_wide { Self::sort_row::<K, u128> } else { Self::sort_row::<K, u64> };
        Self { len, entry_bytes: if is_wide { 16 } else { 8 }, payload_bytes: payload_bytes.to_vec(), sort_row }
    }

    fn sort_row<K: Key, E: Entry>(
        &self,
        row: usize,
        operands: &[&[u8]],
        results: &mut [&mut [u8]],
        mut scratch: &mut [u8],
    ) {
        let span = row * self.len..(row + 1) * self.len;
        let keys = &cast_slice::<u8, K>(operands[0])[span.clone()];
        let (entries, spare) = take::<E>(&mut scratch, 2 * self.len).split_at_mut(self.len);
        for (index, (entry, &key)) in entries.iter_mut().zip(keys).enumerate() {
            *entry = E::new(key.into(), index);
        }
        // In a short row, the radix sort's tables cost more than comparisons.
        let sorted = if self.len < 64 * size_of::<K>().min(4) {
            entries.sort_unstable();
            entries
        } else {
            radix_sort(keys, entries, spare)
        };
        if self.payload_bytes.is_empty() {
            for (key, entry) in cast_slice_mut::<u8, K>(results[0])[span].iter_mut().zip(&*sorted) {
                *key = K::truncate(entry.key());
            }
        }
        permute(row, sorted.iter().map(|entry| entry.index()), &self.payload_bytes, &operands[1..], results);
    }
}

impl Routine for SortByKey {
    fn scratch_bytes(&self) -> usize {
        self.len.saturating_mul(2 * self.entry_bytes)
    }

    fn run(&self, rows: usize, operands: &[&[u8]], results: &mut [&mut [u8]], scratch: &mut [u8]) {
        if self.len > 0 {
            (0..rows).for_each(|row| (self.sort_row)(self, row, operands, results, scratch));
        }
    }
}

/// Elements that are all loaded before any is stored. That halves the time where loads may not pass earlier stores.
const BATCH: usize = 8;

/// Sorts by one byte of the key at a time, from the lowest. It gives whichever buffer ends up with the entries.
fn radix_sort<'a, K: Key, E: Entry>(keys: &[K], mut entries: &'a mut [E], mut spare: &'a mut [E]) -> &'a mut [E] {
    let digit = |key: u64, place: usize| usize::from((key >> (8 * place)) as u8);
    let mut counts = [[0usize; 256]; 8];
    let counts = &mut counts[..size_of::<K>()];
    let mut tally = |key: K| (0..size_of::<K>()).for_each(|place| counts[place][digit(key.into(), place)] += 1);
    let (batches, rest) = keys.as_chunks::<BATCH>();
    batches.iter().for_each(|&batch| batch.into_iter().for_each(&mut tally));
    rest.iter().copied().for_each(tally);
    for (place, next) in counts.iter_mut().enumerate() {
        if next[digit(keys[0].into(), place)] == keys.len() {
            continue;
        }
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut claim = |entry: E| {
            let next = &mut next[digit(entry.key(), place)];
            std::mem::replace(next, *next + 1)
        };
        let (batches, rest) = entries.as_chunks::<BATCH>();
        for &batch in batches {
            batch.map(&mut claim).into_iter().zip(batch).for_each(|(position, entry)| spare[position] = entry);
        }
        rest.iter().for_each(|&entry| spare[claim(entry)] = entry);
        swap(&mut entries, &mut spare);
    }
    entries
}

/// Whether element `i` goes before element `j`, as 1 or 0. `operands` holds the address of a row of each operand.
pub type Comparator = unsafe extern "C" fn(operands: *const *const u8, i: usize, j: usize) -> u8;

/// A merge sort, which gives a permutation of each row even if the comparator is no order at all.
pub struct SortWith {
    len: usize,
    element_bytes: Vec<usize>,
    less: Comparator,
}

impl SortWith {
    /// Rows have `len` elements, of 1, 2, 4, 8 or 16 bytes in each operand.
    ///
    /// # Safety
    /// While the routine lives, `less` must be safe to call, from any thread, on such rows and indices below `len`.
    pub unsafe fn new(len: usize, element_bytes: &[usize], less: Comparator) -> Self {
        Self { len, element_bytes: element_bytes.to_vec(), less }
    }
}

impl Routine for SortWith {
    fn scratch_bytes(&self) -> usize {
        self.len.saturating_mul(2).saturating_add(self.element_bytes.len()).saturating_mul(size_of::<usize>())
    }

    fn run(&self, rows: usize, operands: &[&[u8]], results: &mut [&mut [u8]], mut scratch: &mut [u8]) {
        let (order, spare) = take::<usize>(&mut scratch, 2 * self.len).split_at_mut(self.len);
        let addresses = take::<usize>(&mut scratch, self.element_bytes.len());
        for row in 0..rows {
            for (operand, &width) in self.element_bytes.iter().enumerate() {
                let elements = &operands[operand][row * self.len * width..][..self.len * width];
                addresses[operand] = elements.as_ptr().expose_provenance();
            }
            // SAFETY: these are whole rows, the indices are below `len`, and `new` was promised the rest.
            let sorted = merge_sort(order, spare, |i, j| unsafe { (self.less)(addresses.as_ptr().cast(), i, j) } != 0);
            permute(row, sorted.iter().copied(), &self.element_bytes, operands, results);
        }
    }
}

/// The indices in sorted order, in one of the two buffers.
fn merge_sort<'a>(
    mut order: &'a mut [usize],
    mut spare: &'a mut [usize],
    less: impl Fn(usize, usize) -> bool,
) -> &'a [usize] {
    order.iter_mut().enumerate().for_each(|(index, slot)| *slot = index);
    let mut run = 1;
    while run < order.len() {
        for (pair, merged) in order.chunks(2 * run).zip(spare.chunks_mut(2 * run)) {
            let (left, right) = pair.split_at(run.min(pair.len()));
            let (mut i, mut j) = (0, 0);
            while i < left.len() && j < right.len() {
                let from_right = less(right[j], left[i]);
                merged[i + j] = std::hint::select_unpredictable(from_right, right[j], left[i]);
                (i, j) = (i + usize::from(!from_right), j + usize::from(from_right));
            }
            merged[i + j..].copy_from_slice(if i < left.len() { &left[i..] } else { &right[j..] });
        }
        swap(&mut order, &mut spare);
        run *= 2;
    }
    order
}

/// Copies one row of each operand to its result, in the given order.
fn permute(
    row: usize,
    order: impl ExactSizeIterator<Item = usize> + Clone,
    element_bytes: &[usize],
    operands: &[&[u8]],
    results: &mut [&mut [u8]],
) {
    fn gather<const WIDTH: usize>(order: impl Iterator<Item = usize>, source: &[u8], target: &mut [u8]) {
        let source = source.as_chunks::<WIDTH>().0;
        target.as_chunks_mut().0.iter_mut().zip(order).for_each(|(element, index)| *element = source[index]);
    }

    for ((&width, operand), result) in element_bytes.iter().zip(operands).zip(results) {
        let gather = match width {
            1 => gather::<1>,
            2 => gather::<2>,
            4 => gather::<4>,
            8 => gather::<8>,
            _ => gather::<16>,
        };
        let span = row * order.len() * width..(row + 1) * order.len() * width;
        gather(order.clone(), &operand[span.clone()], &mut result[span]);
    }
}
