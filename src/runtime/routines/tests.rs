//! Each routine against the obvious way to do its job.

use super::*;
use crate::ir::ElementType;
use crate::ir::op::FftType;
use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex64;
use pretty_assertions::assert_eq;

const ROWS: usize = 2;

/// The one result of `routine`, which has `count` elements.
fn run<T: bytemuck::Pod>(routine: &dyn Routine, operands: &[&[u8]], count: usize) -> Vec<T> {
    let mut result = vec![T::zeroed(); count];
    let mut scratch = vec![u128::MAX; routine.scratch_bytes().div_ceil(16)];
    let scratch = &mut cast_slice_mut(&mut scratch)[..routine.scratch_bytes()];
    routine.run(ROWS, operands, &mut [cast_slice_mut(&mut result)], scratch);
    result
}

/// Rows of keys with many ties and with one byte that never changes.
fn random_keys<K: Key>(len: usize) -> Vec<K> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..ROWS * len).map(|_| K::truncate(random.u64(..) & 0x8100_0001_c100_8183)).collect()
}

fn sorted_indices<T: Ord>(len: usize, key: impl Fn(usize) -> T) -> Vec<u32> {
    let mut indices: Vec<u32> = (0..(ROWS * len) as u32).collect();
    indices.sort_by_key(|&index| (index as usize / len, key(index as usize)));
    indices
}

fn check_keys<K: Key + std::fmt::Debug>() {
    for len in [0, 1, 7, 100, 3000] {
        let (keys, iota) = (random_keys::<K>(len), sorted_indices(len, |index| index));
        let order = sorted_indices(len, |index| keys[index]);
        let with_payload = SortByKey::new(len, size_of::<K>(), &[4]);
        assert_eq!(run::<u32>(&with_payload, &[cast_slice(&keys), cast_slice(&iota)], keys.len()), order);
        let alone: Vec<K> = run(&SortByKey::new(len, size_of::<K>(), &[]), &[cast_slice(&keys)], keys.len());
        assert_eq!(alone, order.iter().map(|&index| keys[index as usize]).collect::<Vec<_>>());

        let descending = sorted_indices(len, |index| std::cmp::Reverse(keys[index]));
        for k in [0, len.min(1), len / 20, len] {
            let best = descending.chunks(len.max(1)).flat_map(|row| &row[..k]).map(|index| index % len as u32);
            let found: Vec<u32> = run(&TopK::new(len, k, size_of::<K>()), &[cast_slice(&keys)], ROWS * k);
            assert_eq!(found, best.collect::<Vec<_>>());
        }
    }
}

#[test]
fn sorting_and_selecting_by_keys_is_stable() {
    check_keys::<u8>();
    check_keys::<u16>();
    check_keys::<u32>();
    check_keys::<u64>();
}

#[test]
fn a_comparator_sorts_stably_or_at_least_permutes() {
    unsafe extern "C" fn by_last_digit(operands: *const *const u8, i: usize, j: usize) -> u8 {
        // SAFETY: the one operand is a row of u32, and the indices are inside it.
        let digit = |index| unsafe { *(*operands).cast::<u32>().add(index) } % 10;
        (digit(i) < digit(j)).into()
    }
    extern "C" fn erratic(_: *const *const u8, i: usize, j: usize) -> u8 {
        ((i * j) % 3 == 1).into()
    }

    let (len, iota) = (77, sorted_indices(77, |index| index));
    // SAFETY: both comparators are made for rows of u32.
    let sort = |less| run::<u32>(&unsafe { SortWith::new(len, &[4], less) }, &[cast_slice(&iota)], iota.len());
    assert_eq!(sort(by_last_digit), sorted_indices(len, |index| index % 10));
    let mut shuffled = sort(erratic);
    shuffled.sort_unstable();
    assert_eq!(shuffled, iota);
}

#[test]
fn transforms_match_the_definition_and_invert() {
    for len in [1, 2, 7, 12] {
        let signal: Vec<f64> = (0..ROWS * len).map(|index| (index as f64).sin()).collect();
        let complex: Vec<Complex64> = signal.iter().map(Complex64::from).collect();
        let cases = [
            (FftType::Fft, FftType::Ifft, cast_slice(&complex), len),
            (FftType::Rfft, FftType::Irfft, &signal[..], len / 2 + 1),
        ];
        for (forward, inverse, input, bins) in cases {
            let spectrum: Vec<Complex64> =
                run(&Fft::new(forward, len, ElementType::F64), &[cast_slice(input)], ROWS * bins);
            for (index, found) in spectrum.iter().enumerate() {
                let step = -std::f64::consts::TAU * (index % bins) as f64 / len as f64;
                let terms = (0..len).map(|time| signal[index / bins * len + time] * Complex64::cis(step * time as f64));
                assert!((found - terms.sum::<Complex64>()).norm() < 1e-12, "{forward:?} of {len}");
            }
            let restored: Vec<f64> =
                run(&Fft::new(inverse, len, ElementType::F64), &[cast_slice(&spectrum)], input.len());
            assert!(restored.iter().zip(input).all(|(a, b)| (a - b).abs() < 1e-12), "{inverse:?} of {len}");
        }
    }
}
