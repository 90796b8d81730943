//! Random numbers from the counter-based generators ThreeFry and Philox, laid out as XLA lays them out.
//!
//! Both are from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".

use super::require_static;
use crate::diagnostic::Diagnostic;
use crate::ir::ElementType::{self, U32, U64};
use crate::ir::op::{BinaryOp, RngAlgorithm, RngDistribution};
use crate::ir::{ArrayShape, Dims, Op};
use crate::mlir::prelude::*;
use crate::passes::rewriter::{Values, inner_first, short_name, types_of, values_of};
use crate::passes::{Outcome, Rewriter, Tensor};
use melior::ir::OperationRef;
use rustc_hash::FxHashSet;
use std::iter::successors;

impl<'c: 'a, 'a> Tensor<'c, 'a> {
    /// The low and the high half of a `u64`.
    fn halves(self) -> [Self; 2] {
        [self.convert(U32), (self >> 32).convert(U32)]
    }

    fn from_halves([low, high]: [Self; 2]) -> Self {
        low.convert(U64) | (high.convert(U64) << 32)
    }

    /// Takes an element from each array in turn along a dimension, until there are `size`.
    fn interleave(arrays: &[Self], dimension: usize, size: i64) -> Self {
        let (mut joined, mut column) = (arrays[0].dims(), arrays[0].dims());
        if let Some(size) = joined.get_mut(dimension) {
            *size *= arrays.len() as i64;
            column.insert(dimension + 1, 1);
        }
        let columns: Vec<Self> = arrays.iter().map(|array| array.reshape(&column)).collect();
        arrays[0].rewriter().concatenate(&columns, dimension + 1).reshape(&joined).slice(dimension, 0..size)
    }

    /// ThreeFry-2x32 with 20 rounds, of each `u64` counter.
    fn three_fry(self, key: Self) -> [Self; 2] {
        let [low, high] = key.halves();
        let keys = [low, high, low ^ high ^ 0x1BD1_1BDA];
        let [mut x, mut y] = self.halves();
        (x, y) = (x + keys[0], y + keys[1]);
        for (group, rotations) in (1..=5).zip([[13, 15, 26, 6], [17, 29, 16, 24]].iter().cycle()) {
            for &bits in rotations {
                x = x + y;
                y = ((y << bits) | (y >> (32 - bits))) ^ x;
            }
            (x, y) = (x + keys[group % 3], y + (keys[(group + 1) % 3] + group as i64));
        }
        [x, y]
    }

    /// Philox-4x32 with 10 rounds, of each counter's low and high `u64`.
    fn philox(counter: [Self; 2], key: Self) -> [Self; 4] {
        let ([[mut a, mut b], [mut c, mut d]], [mut low, mut high]) = (counter.map(Self::halves), key.halves());
        for _ in 0..10 {
            let multiply = |x: Self, factor: i64| (x.binary(BinaryOp::MultiplyHigh, factor), x * factor);
            let (first, second) = (multiply(a, 0xD251_1F53), multiply(c, 0xCD9E_8D57));
            (a, b, c, d) = (second.0 ^ b ^ low, second.1, first.0 ^ d ^ high, first.1);
            (low, high) = (low + 0x9E37_79B9, high + 0xBB67_AE85);
        }
        [a, b, c, d]
    }
}

/// The next state, and an array of random bits. A state is a key, and then a counter.
pub(super) fn generate<'c: 'a, 'a>(
    algorithm: RngAlgorithm,
    state: Tensor<'c, 'a>,
    output: &ArrayShape,
) -> Outcome<[Tensor<'c, 'a>; 2]> {
    let unsigned = ElementType::integer(false, output.element.bits())
        .filter(|_| output.element.bits() >= 8 && !output.element.is_complex());
    let (U64, &[length @ (2 | 3)], Some(unsigned)) = (state.element(), &state.dims()[..], unsigned) else {
        let found = state.shape();
        return Err(Diagnostic::new(format!(
            "rng_bit_generator cannot run: expected a state of u64[2] or u64[3] \
             and an output of 8 to 64 bits, found {found} and {output}"
        )));
    };
    let mut words: Vec<Tensor> = (0..length).map(|index| state.at(index)).collect();
    let bits = if algorithm == RngAlgorithm::ThreeFry {
        three_fry_bits(words[0], &mut words[1], &output.dims, unsigned == U64)
    } else {
        // A state of two words is a counter whose high half is the key.
        let mut counter = [words[1], words[2 % words.len()]];
        let bits = philox_bits(words[0], &mut counter, &output.dims, unsigned == U64);
        words[1..].copy_from_slice(&counter[..length as usize - 1]);
        bits
    };
    let words: Vec<Tensor> = words.iter().map(|word| word.reshape(&[1])).collect();
    Ok([state.rewriter().concatenate(&words, 0), bits.convert(unsigned).bitcast(output.element)])
}

fn three_fry_bits<'c: 'a, 'a>(
    key: Tensor<'c, 'a>,
    counter: &mut Tensor<'c, 'a>,
    dims: &[i64],
    is_wide: bool,
) -> Tensor<'c, 'a> {
    let mut draw = |dims: &[i64]| {
        let pair = (key.rewriter().positions(U64, dims) + *counter).three_fry(key);
        *counter = *counter + dims.iter().product::<i64>();
        pair
    };
    if is_wide {
        return Tensor::from_halves(draw(dims));
    }
    // Each pair is two neighbours along the first even dimension, or else the first of the longest.
    let longest = (0..dims.len()).rev().max_by_key(|&place| dims[place]);
    let Some(along) = dims.iter().position(|size| size % 2 == 0).or(longest) else { return draw(&[])[0] };
    let mut halved = Dims::from(dims);
    halved[along] = dims[along] - dims[along] / 2;
    Tensor::interleave(&draw(&halved), along, dims[along])
}

fn philox_bits<'c: 'a, 'a>(
    key: Tensor<'c, 'a>,
    counter: &mut [Tensor<'c, 'a>; 2],
    dims: &[i64],
    is_wide: bool,
) -> Tensor<'c, 'a> {
    let count: i64 = dims.iter().product();
    let blocks = (count as u64).div_ceil(if is_wide { 2 } else { 4 }) as i64;
    let [low, high] = *counter;
    let advanced = |steps: Tensor<'c, 'a>| {
        let sum = steps + low;
        [sum, sum.lt(low).convert(U64) + high]
    };
    let [a, b, c, d] = Tensor::philox(advanced(key.rewriter().iota(U64, &[blocks], 0)), key);
    *counter = advanced(low.like(blocks));
    let words = if is_wide { vec![Tensor::from_halves([a, b]), Tensor::from_halves([c, d])] } else { vec![a, b, c, d] };
    Tensor::interleave(&words, 0, count).reshape(dims)
}

/// Rewrites the ops that draw from a hidden state. Each gets a stream of its own for each iteration of the loops around
/// it, so a program draws the same numbers on every run.
pub(in crate::passes) fn expand_random<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>) -> Outcome {
    let mut sites = inner_first(rewriter.module());
    sites.retain(|&operation| matches!(short_name(operation), "rng" | "xla.rng_get_and_update_state"));
    let enclosing = |site| successors(Some(site), |inner: &OperationRef<'c, 'a>| inner.parent_operation());
    let (mut seen, loops) = (FxHashSet::default(), sites.iter().flat_map(|&site| enclosing(site)));
    let loops: Vec<_> = loops.filter(|&outer| short_name(outer) == "while" && seen.insert(outer.key())).collect();
    loops
        .into_iter()
        .try_for_each(|outer| rewriter.apply(outer, |outer| count_iterations(rewriter, outer).map(Some)))?;
    sites.iter().zip(1..).try_for_each(|(&site, number)| {
        rewriter.apply(site, |site| {
            require_static(rewriter, site)?;
            let blocks = enclosing(site).filter_map(|inner| inner.block());
            let in_loops =
                blocks.filter(|block| block.parent_operation().is_some_and(|parent| short_name(parent) == "while"));
            let iterations = rewriter.tensors(in_loops.filter_map(|block| block.arguments().last()));
            let stream = iterations
                .into_iter()
                .fold(rewriter.scalar(U64, 0), |stream, iteration| Tensor::from_halves(iteration.three_fry(stream)));
            let number = rewriter.scalar(U64, number);
            match rewriter.decode(site)? {
                Op::Rng { distribution } => {
                    draw(distribution, &rewriter.operands(site), [stream, number], &rewriter.result_array(site, 0)?)
                }
                _ => rewriter.concatenate(&[stream.reshape(&[1]), number.reshape(&[1])], 0),
            }
            .replacement()
        })
    })
}

/// Builds a copy of a loop whose state ends in the number of its iteration.
fn count_iterations<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>, old: OperationRef<'c, 'a>) -> Outcome<Values<'c, 'a>> {
    let (mut state, last) = (old.inputs(), old.operand_count());
    state.push(rewriter.scalar(U64, 0).value());
    let types = types_of(&state);
    let new = rewriter.insert_like(old, &state, &types, &[&types, &types]);
    rewriter.fill(new, 0, |state| rewriter.splice(old, 0, &state))?;
    rewriter.fill(new, 1, |state| {
        Ok(rewriter.splice(old, 1, &state)?.into_iter().chain(values_of(&[rewriter.tensor(state[last]) + 1])).collect())
    })?;
    Ok(new.outputs()[..last].into())
}

fn draw<'c: 'a, 'a>(
    distribution: RngDistribution,
    parameters: &[Tensor<'c, 'a>],
    [key, number]: [Tensor<'c, 'a>; 2],
    result: &ArrayShape,
) -> Tensor<'c, 'a> {
    let (a, b, element) = (parameters[0], parameters[1], result.element);
    let is_wide = !element.is_float() || element == ElementType::F64;
    let bits = philox_bits(key, &mut [number.like(0), number], &result.dims, is_wide);
    if !element.is_float() {
        let span = (b.convert(U64) - a.convert(U64)).max(1);
        return (bits % span + a.convert(U64)).convert(element);
    }
    // Odd multiples of half a step, which are exact and never 0 or 1.
    let (kept, dropped) = if is_wide { (52, 12) } else { (23, 9) };
    let (low, high) = (a.widened(), b.widened());
    let unit = ((bits >> dropped).convert(low.element()) + 0.5) * 0.5f64.powi(kept);
    if distribution == RngDistribution::Normal {
        return ((unit * 2.0 - 1.0).erf_inv() * (high * std::f64::consts::SQRT_2) + low).convert(element);
    }
    let uniform = (unit * (high - low) + low).convert(element);
    uniform.ge(b).select(a, uniform)
}
