//! `select_and_scatter`, the gradient of pooling.

use super::loops::ElementwiseRegion;
use super::reductions::promote;
use crate::ir::op::{PaddingDimension, ScatterDims, SliceDimension, WindowDimension};
use crate::ir::{ArrayShape, Dims, ElementType, Op};
use crate::mlir::prelude::*;
use crate::passes::rewriter::{Values, body_of, types_of, values_of};
use crate::passes::{Outcome, Tensor};
use melior::ir::OperationRef;
use smallvec::smallvec;

/// The most elements of a window that are visited one by one, in straight-line code.
const MAX_TAPS: i64 = 16;

pub(super) fn select_and_scatter<'c: 'a, 'a>(
    operation: OperationRef<'c, 'a>,
    window: &[WindowDimension],
    operands: &[Tensor<'c, 'a>],
) -> Outcome<Tensor<'c, 'a>> {
    let (operand, source, initial) = (operands[0], operands[1], operands[2]);
    let rewriter = operand.rewriter();
    let is_plain = |along: &WindowDimension| {
        let is_padded_lightly =
            [along.padding_low, along.padding_high].iter().all(|edge| (0..along.size).contains(edge));
        is_padded_lightly && (along.base_dilation, along.window_dilation) == (1, 1)
    };
    let taps = window.iter().fold(1, |taps: i64, along| taps.saturating_mul(along.size));
    let scatter_types = types_of(&body_of(operation, 1)?.0.arguments().collect::<Values>());
    let is_small = taps <= MAX_TAPS && window.iter().all(is_plain) && operand.rank() <= ArrayShape::MAX_RANK / 2;
    let is_uniform =
        scatter_types.iter().all(|&ty| ty == initial.value().r#type()) && source.element() == initial.element();
    let regions = ElementwiseRegion::of(rewriter, operation, 0).zip(ElementwiseRegion::of(rewriter, operation, 1));
    let Some((select, scatter)) = regions.filter(|_| is_small && is_uniform && !source.dims().contains(&0)) else {
        return by_positions(operation, window, operands);
    };
    let taps = Taps { window, count: taps, dims: operand.dims(), windows: source.dims() };
    let winners = taps.winners(select, operand)?;
    if window.iter().all(|along| along.stride == along.size) {
        taps.spread_over_tiles(scatter, winners, source, initial)
    } else {
        taps.spread(scatter, winners, source, initial)
    }
}

/// The elements of a small window, numbered in row-major order. Taking each for all windows at once needs no scatter.
struct Taps<'w> {
    window: &'w [WindowDimension],
    count: i64,
    /// The sizes of the operand.
    dims: Dims,
    /// How many windows there are along each dimension.
    windows: Dims,
}

fn pad<'c: 'a, 'a>(array: Tensor<'c, 'a>, filler: Tensor<'c, 'a>, padding: Vec<PaddingDimension>) -> Tensor<'c, 'a> {
    let changes = padding.iter().any(|&along| along != PaddingDimension::default());
    if changes { array.rewriter().build(Op::Pad { padding }, &[array, filler]) } else { array }
}

impl<'c: 'a, 'a> Taps<'_> {
    /// The padding that puts one element for each window where a tap of that window lies in the operand.
    fn placement(&self, mut tap: i64) -> Vec<PaddingDimension> {
        let mut padding = vec![PaddingDimension::default(); self.window.len()];
        for (place, along) in self.window.iter().enumerate().rev() {
            let (low, span) = (tap % along.size - along.padding_low, (self.windows[place] - 1) * along.stride + 1);
            padding[place] = PaddingDimension { low, high: self.dims[place] - low - span, interior: along.stride - 1 };
            tap /= along.size;
        }
        padding
    }

    /// One tap of each window, with zeros for padding.
    fn take(&self, array: Tensor<'c, 'a>, tap: i64) -> Tensor<'c, 'a> {
        let (rewriter, placement) = (array.rewriter(), self.placement(tap));
        let outside = |along: &PaddingDimension| PaddingDimension {
            low: (-along.low).max(0),
            high: (-along.high).max(0),
            interior: 0,
        };
        let padded = pad(array, rewriter.scalar(array.element(), 0), placement.iter().map(outside).collect());
        let inside = |(along, size): (&PaddingDimension, i64)| SliceDimension {
            start: along.low.max(0),
            limit: size - along.high.max(0),
            stride: along.interior + 1,
        };
        rewriter.build(Op::Slice { slice: placement.iter().zip(padded.dims()).map(inside).collect() }, &[padded])
    }

    /// The number of the tap that each window selects, or -1 if all are padding.
    fn winners(&self, select: ElementwiseRegion<'c, 'a>, operand: Tensor<'c, 'a>) -> Outcome<Tensor<'c, 'a>> {
        let rewriter = operand.rewriter();
        let is_padded = |tap| self.placement(tap).iter().any(|along| along.low < 0 || along.high < 0);
        let is_present = |tap| self.take(rewriter.scalar(ElementType::Pred, 1).broadcast(&self.dims, &[]), tap);
        let (mut best, mut winner) =
            (self.take(operand, 0), rewriter.zeros(ArrayShape::new(ElementType::S32, self.windows.clone())));
        let mut may_lack_winner = is_padded(0);
        if may_lack_winner {
            winner = is_present(0).select(0, winner.like(-1));
        }
        for tap in 1..self.count {
            let next = self.take(operand, tap);
            let mut takes = !select.apply(&[best, next])?;
            if may_lack_winner {
                takes = takes | winner.lt(0);
            }
            if is_padded(tap) {
                takes = takes & is_present(tap);
            }
            may_lack_winner &= is_padded(tap);
            (best, winner) = (takes.select(next, best), takes.select(tap, winner));
        }
        Ok(winner)
    }

    /// Gives each element the source of the windows that select it. Later taps belong to earlier windows.
    fn spread(
        &self,
        scatter: ElementwiseRegion<'c, 'a>,
        winners: Tensor<'c, 'a>,
        source: Tensor<'c, 'a>,
        initial: Tensor<'c, 'a>,
    ) -> Outcome<Tensor<'c, 'a>> {
        let nobody = source.rewriter().scalar(ElementType::S32, -1);
        (0..self.count).rev().try_fold(initial.broadcast(&self.dims, &[]), |result, tap| {
            let updated = scatter.apply(&[result, pad(source, initial, self.placement(tap))])?;
            Ok(pad(winners, nobody, self.placement(tap)).eq(tap).select(updated, result))
        })
    }

    /// The same for windows that tile the operand, so that each element is in one.
    fn spread_over_tiles(
        &self,
        scatter: ElementwiseRegion<'c, 'a>,
        winners: Tensor<'c, 'a>,
        source: Tensor<'c, 'a>,
        initial: Tensor<'c, 'a>,
    ) -> Outcome<Tensor<'c, 'a>> {
        let rewriter = source.rewriter();
        let tile: Dims = self.window.iter().map(|along| along.size).collect();
        let split: Dims = self.windows.iter().zip(&tile).flat_map(|(&count, &size)| [count, size]).collect();
        let every_other = |first: i64| (first..split.len() as i64).step_by(2).collect::<Dims>();
        let taps = rewriter.positions(ElementType::S32, &tile).broadcast(&split, &every_other(1));
        let updated = scatter.apply(&[source.like(initial), source])?.broadcast(&split, &every_other(0));
        let tiles = winners.broadcast(&split, &every_other(0)).ne(taps).select(initial, updated);
        let covered: Dims = split.chunks(2).map(|pair| pair[0] * pair[1]).collect();
        let edges = self.window.iter().zip(&self.dims).zip(&covered).map(|((along, size), covered)| PaddingDimension {
            low: -along.padding_low,
            high: size + along.padding_low - covered,
            interior: 0,
        });
        Ok(pad(tiles.reshape(&covered), initial, edges.collect()))
    }
}

/// Finds the position that each window selects, and scatters the source to those.
fn by_positions<'c: 'a, 'a>(
    operation: OperationRef<'c, 'a>,
    window: &[WindowDimension],
    operands: &[Tensor<'c, 'a>],
) -> Outcome<Tensor<'c, 'a>> {
    let (operand, source, initial) = (operands[0], operands[1], operands[2]);
    let (rewriter, dims) = (operand.rewriter(), operand.dims());
    let selected = selected_positions(operation, window, operand, &source.dims())?;

    let target = initial.convert(rewriter.result_array(operation, 0)?.element).broadcast(&[dims.iter().product()], &[]);
    let dimensions = ScatterDims {
        inserted_window_dims: smallvec![0],
        scatter_dims_to_operand_dims: smallvec![0],
        index_vector_dim: dims.len() as i64,
        ..Default::default()
    };
    let op = Op::Scatter { dims: Box::new(dimensions), indices_are_sorted: false, unique_indices: false };
    let parameters = types_of(&body_of(operation, 1)?.0.arguments().collect::<Values>());
    let scatter =
        rewriter.insert(&op, &values_of(&[target, selected, source]), &[target.value().r#type()], &[&parameters])?;
    rewriter.fill(scatter, 0, |pair| rewriter.splice(operation, 1, &pair))?;
    promote(rewriter, scatter)?;
    rewriter.build_before(operation);
    Ok(rewriter.tensor(scatter.outputs()[0]).reshape(&dims))
}

/// Row-major positions in the operand. A window that is all padding gives -1, which a scatter drops.
fn selected_positions<'c: 'a, 'a>(
    operation: OperationRef<'c, 'a>,
    window: &[WindowDimension],
    operand: Tensor<'c, 'a>,
    window_counts: &[i64],
) -> Outcome<Tensor<'c, 'a>> {
    let (rewriter, dims) = (operand.rewriter(), operand.dims());
    let index = super::loops::index_type(dims.iter().product());
    let elements: [ElementType; 2] = [operand.element(), index];
    let inputs =
        [operand, rewriter.positions(index, &dims), rewriter.scalar(elements[0], 0), rewriter.scalar(index, -1)];
    let results =
        rewriter.types_for(elements.map(|element| ArrayShape::new(element, window_counts.iter().copied())))?;
    let scalars = rewriter.types_for([elements, elements].concat().into_iter().map(ArrayShape::scalar))?;
    let search =
        rewriter.insert(&Op::ReduceWindow { window: window.to_vec() }, &values_of(&inputs), &results, &[&scalars])?;
    rewriter.fill(search, 0, |parameters| {
        let [best, best_at, next, next_at] = std::array::from_fn(|index| rewriter.tensor(parameters[index]));
        let prefers_best = rewriter.tensor(rewriter.splice(operation, 0, &values_of(&[best, next]))?[0]);
        let keeps = (prefers_best & best_at.ge(0)) | next_at.lt(0);
        Ok(values_of(&[keeps.select(best, next), keeps.select(best_at, next_at)]))
    })?;
    Ok(rewriter.tensor(search.outputs()[1]))
}
