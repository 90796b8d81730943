//! Selects the largest keys of each row in one pass.

use super::{Entry, Key, Routine, take};
use bytemuck::{cast_slice, cast_slice_mut};
use std::cmp::Reverse;

/// Keys that are tested at once, so that most are rejected by vector instructions.
const BLOCK: usize = 16;

/// From unsigned keys to the `s32` indices of the `k` largest: the largest first, and of equals the lower index first.
pub struct TopK {
    len: usize,
    k: usize,
    entry_bytes: usize,
    select_rows: fn(&Self, &[u8], &mut [i32], &mut [u8]),
}

impl TopK {
    /// Rows have `len` keys of 1, 2, 4 or 8 bytes. `k` is at most `len`, which fits an `s32`.
    pub fn new(len: usize, k: usize, key_bytes: usize) -> Self {
        let select_rows = match key_bytes {
            1 => Self::select_rows::<u8, u64>,
            2 => Self::select_rows::<u16, u64>,
            4 => Self::select_rows::<u32, u64>,
            _ => Self::select_rows::<u64, u128>,
        };
        Self { len, k, entry_bytes: 2 * key_bytes.max(4), select_rows }
    }

    /// How many candidates gather before the worse ones are dropped. Twice `k` keeps the work linear.
    fn capacity(&self) -> usize {
        2 * self.k + 2 * BLOCK
    }

    fn select_rows<K: Key, E: Entry>(&self, keys: &[u8], indices: &mut [i32], mut scratch: &mut [u8]) {
        let candidates = take::<E>(&mut scratch, self.capacity() + BLOCK);
        for (keys, indices) in cast_slice::<u8, K>(keys).chunks(self.len).zip(indices.chunks_mut(self.k)) {
            let best = self.select(keys, candidates);
            best.sort_unstable();
            for (index, entry) in indices.iter_mut().zip(best.iter().rev()) {
                *index = (self.len - entry.index()) as i32;
            }
        }
    }

    /// The `k` best entries, in any order. They count indices from the end, so that the greater entry wins a tie.
    fn select<'a, K: Key, E: Entry>(&self, keys: &[K], candidates: &'a mut [E]) -> &'a mut [E] {
        let entry = |index: usize, key: K| E::new(key.into(), self.len - index);
        // Moves the best to the front, and gives the key that a later one must beat.
        let prune = |all: &mut [E]| K::truncate(all.select_nth_unstable_by_key(self.k - 1, |&e| Reverse(e)).1.key());
        let first = self.len.min(self.k + (self.len - self.k) % BLOCK + BLOCK);
        for (index, candidate) in candidates[..first].iter_mut().enumerate() {
            *candidate = entry(index, keys[index]);
        }
        let (mut bar, mut count) = (prune(&mut candidates[..first]), self.k);
        for (number, block) in keys[first..].as_chunks::<BLOCK>().0.iter().enumerate() {
            if !block.iter().fold(false, |any, &key| any | (key > bar)) {
                continue;
            }
            for (offset, &key) in block.iter().enumerate() {
                candidates[count] = entry(first + number * BLOCK + offset, key);
                count += usize::from(key > bar);
            }
            if count >= self.capacity() {
                (bar, count) = (prune(&mut candidates[..count]), self.k);
            }
        }
        prune(&mut candidates[..count]);
        &mut candidates[..self.k]
    }
}

impl Routine for TopK {
    fn scratch_bytes(&self) -> usize {
        (self.capacity() + BLOCK) * self.entry_bytes
    }

    fn run(&self, rows: usize, operands: &[&[u8]], results: &mut [&mut [u8]], scratch: &mut [u8]) {
        if rows > 0 && self.k > 0 {
            (self.select_rows)(self, operands[0], cast_slice_mut(results[0]), scratch);
        }
    }
}
