//! Nodes that move elements by fixed index arithmetic.

use super::{Graph, Kind, NodeId, Nodes, row_major_strides};
use crate::ir::Dims;
use crate::ir::op::{PaddingDimension, SliceDimension, WindowDimension};
use smallvec::SmallVec;

/// The dimension of an operand along which a dimension of a view moves, and by how much. `None` repeats the operand.
pub type Step = Option<(usize, i64)>;

/// Any mix of broadcast, transpose, slice, reverse and sliding window.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct View {
    /// The operand's index of the view's first element.
    pub start: Dims,
    pub steps: SmallVec<[Step; 4]>,
}

/// An array as a pattern of elements in another's memory.
pub struct Strided {
    pub base: NodeId,
    pub offset: i64,
    pub strides: Dims,
}

impl Graph {
    pub(super) fn reshape(&mut self, operand: NodeId, dims: &[i64]) -> NodeId {
        let operand = self.storage(operand);
        match self[operand].splat() {
            _ if self[operand].dims[..] == *dims => operand,
            Some(bytes) => self.uniform(self[operand].element, dims, bytes.to_vec()),
            None => self.add(Kind::Reshape, &[operand], self[operand].element, dims.into()),
        }
    }

    /// A view from the operand's first element, with a size and a step for each dimension.
    pub(super) fn view(&mut self, operand: NodeId, axes: impl IntoIterator<Item = (i64, Step)>) -> NodeId {
        self.view_from(operand, self[operand].dims.iter().map(|_| 0).collect(), axes)
    }

    pub(super) fn view_from(
        &mut self,
        operand: NodeId,
        start: Dims,
        axes: impl IntoIterator<Item = (i64, Step)>,
    ) -> NodeId {
        let (dims, steps): (Dims, _) = axes.into_iter().map(|(size, step)| (size, step.filter(|_| size > 1))).unzip();
        let (mut operand, mut view, element) = (operand, View { start, steps }, self[operand].element);
        if dims.contains(&0) {
            return self.zeros(element, &dims);
        }
        if let Some(bytes) = self[operand].splat() {
            return self.uniform(element, &dims, bytes.to_vec());
        }
        if let Kind::View(inner) = &self[operand].kind {
            (operand, view) = (self[operand].operands[0], view.after(inner));
        }
        let operand_strides = row_major_strides(&self[operand].dims);
        if let Kind::Constant(literal) = &self[operand].kind
            && view.steps.iter().all(Option::is_none)
        {
            let position: i64 = view.start.iter().zip(&operand_strides).map(|(start, stride)| start * stride).sum();
            return self.uniform(element, &dims, literal.element(position as usize).to_vec());
        }
        let strides = view.strides(&operand_strides);
        let in_order =
            std::iter::zip(&strides, row_major_strides(&dims)).zip(&dims).all(|((&a, b), &size)| a == b || size == 1);
        if in_order && super::product(&dims) == self[operand].len() {
            return self.reshape(operand, &dims);
        }
        self.add(Kind::View(view), &[operand], element, dims)
    }

    /// Each dimension of the operand, as it is.
    pub(super) fn axes(&self, operand: NodeId) -> Vec<(i64, Step)> {
        self[operand].dims.iter().enumerate().map(|(dimension, &size)| (size, Some((dimension, 1)))).collect()
    }

    /// `places` says where in `dims` each dimension of the operand goes.
    pub(super) fn broadcast(&mut self, operand: NodeId, dims: &[i64], places: &[i64]) -> NodeId {
        let mut axes: Vec<(i64, Step)> = dims.iter().map(|&size| (size, None)).collect();
        for ((size, step), &place) in self.axes(operand).into_iter().zip(places) {
            axes[place as usize].1 = step.filter(|_| size > 1);
        }
        self.view(operand, axes)
    }

    /// Broadcasts a scalar, and leaves an array as it is.
    pub(super) fn spread(&mut self, operand: NodeId, dims: &[i64]) -> NodeId {
        if self[operand].dims.len() < dims.len() { self.broadcast(operand, dims, &[]) } else { operand }
    }

    pub(super) fn transpose(&mut self, operand: NodeId, permutation: &[i64]) -> NodeId {
        let axes = self.axes(operand);
        self.view(operand, permutation.iter().map(|&dimension| axes[dimension as usize]))
    }

    /// Undoes a transpose.
    pub(super) fn transpose_back(&mut self, operand: NodeId, permutation: &[i64]) -> NodeId {
        let mut inverse: Dims = (0..permutation.len() as i64).collect();
        inverse.sort_by_key(|&place| permutation[place as usize]);
        self.transpose(operand, &inverse)
    }

    pub(super) fn reverse(&mut self, operand: NodeId, dimensions: &[i64]) -> NodeId {
        let mut axes = self.axes(operand);
        let mut start: Dims = axes.iter().map(|_| 0).collect();
        for dimension in dimensions.iter().map(|&dimension| dimension as usize) {
            (start[dimension], axes[dimension].1) = (axes[dimension].0 - 1, Some((dimension, -1)));
        }
        self.view_from(operand, start, axes)
    }

    pub(super) fn slice(&mut self, operand: NodeId, slice: &[SliceDimension]) -> NodeId {
        let size = |part: &SliceDimension| ((part.limit - part.start) as u64).div_ceil(part.stride as u64) as i64;
        let axes = slice.iter().enumerate().map(|(dimension, part)| (size(part), Some((dimension, part.stride))));
        self.view_from(operand, slice.iter().map(|part| part.start).collect(), axes)
    }

    /// The operand with one dimension replaced by others, each with a size and a step along it from `from`.
    pub(super) fn restride(&mut self, operand: NodeId, dimension: usize, from: i64, parts: &[(i64, i64)]) -> NodeId {
        let mut axes = self.axes(operand);
        let start = (0..axes.len()).map(|other| if other == dimension { from } else { 0 }).collect();
        axes.splice(dimension..=dimension, parts.iter().map(|&(size, step)| (size, Some((dimension, step)))));
        self.view_from(operand, start, axes)
    }

    /// The elements at one index of a dimension, without that dimension.
    pub(super) fn pick(&mut self, operand: NodeId, dimension: usize, index: i64) -> NodeId {
        self.restride(operand, dimension, index, &[])
    }

    pub(super) fn copy(&mut self, operand: NodeId) -> NodeId {
        match self[self.storage(operand)].kind {
            Kind::View(_) | Kind::Map(_) | Kind::Pad(_) => {
                self.add(Kind::Copy, &[operand], self[operand].element, self.dims(operand))
            }
            _ => operand,
        }
    }

    pub(super) fn pad(&mut self, operand: NodeId, value: NodeId, padding: &[PaddingDimension]) -> NodeId {
        // Negative edges are a slice, so that the pad itself only adds.
        let (mut kept, mut added, mut dims) = (Vec::new(), Vec::new(), Dims::new());
        for (&size, edges) in self[operand].dims.iter().zip(padding) {
            let [size, low, high] = [size, edges.low, edges.high].map(i128::from);
            let step = if size > 1 { i128::from(edges.interior) + 1 } else { 1 };
            let total = (low + high + if size == 0 { 0 } else { (size - 1) * step + 1 }).max(0);
            let start = (step - 1 - low).div_euclid(step).clamp(0, size);
            let limit = (total - low + step - 1).div_euclid(step).clamp(start, size);
            let (low, interior) = (low + start * step, if limit - start > 1 { step - 1 } else { 0 });
            let high = total - low - (limit - start - 1) * step - 1;
            kept.push(SliceDimension { start: start as i64, limit: limit as i64, stride: 1 });
            added.push(PaddingDimension { low: low as i64, high: high as i64, interior: interior as i64 });
            dims.push(total.min(i64::MAX.into()) as i64);
        }
        let operand = self.slice(operand, &kept);
        if self[operand].len() == 0 {
            self.spread(value, &dims)
        } else if self[operand].dims == dims {
            operand
        } else {
            self.add(Kind::Pad(added), &[operand, value], self[operand].element, dims)
        }
    }

    pub(super) fn pad_along(
        &mut self,
        operand: NodeId,
        value: NodeId,
        dimension: usize,
        low: i64,
        high: i64,
    ) -> NodeId {
        let mut padding = vec![PaddingDimension::default(); self[operand].dims.len()];
        padding[dimension] = PaddingDimension { low, high, interior: 0 };
        self.pad(operand, value, &padding)
    }

    /// Pads and dilates an operand as a window asks.
    pub(super) fn pad_for_window(&mut self, operand: NodeId, value: NodeId, window: &[WindowDimension]) -> NodeId {
        let edges = |window: &WindowDimension| PaddingDimension {
            low: window.padding_low,
            high: window.padding_high,
            interior: window.base_dilation - 1,
        };
        self.pad(operand, value, &window.iter().map(edges).collect::<Vec<_>>())
    }

    pub(super) fn concatenate(&mut self, operands: &[NodeId], dimension: usize) -> NodeId {
        let (element, mut dims) = (self[operands[0]].element, self.dims(operands[0]));
        dims[dimension] = operands.iter().map(|&operand| self[operand].dims[dimension]).sum();
        let pieces: Nodes = operands.iter().copied().filter(|&operand| self[operand].len() > 0).collect();
        let splat =
            self[operands[0]].splat().filter(|&first| pieces.iter().all(|&piece| self[piece].splat() == Some(first)));
        match (&pieces[..], splat) {
            (&[only], _) => only,
            (_, Some(bytes)) => self.uniform(element, &dims, bytes.to_vec()),
            _ => self.add(Kind::Concatenate(dimension), &pieces, element, dims),
        }
    }

    /// Looks through views and reshapes for as long as the elements stay evenly spaced.
    pub(super) fn strided(&self, id: NodeId) -> Strided {
        self.strided_within(id, 8)
    }

    fn strided_within(&self, id: NodeId, depth: usize) -> Strided {
        let node = &self[id];
        let whole = || Strided { base: self.storage(id), offset: 0, strides: row_major_strides(&node.dims) };
        match &node.kind {
            Kind::View(view) if depth > 0 => {
                let inner = self.strided_within(node.operands[0], depth - 1);
                let shift: i64 = view.start.iter().zip(&inner.strides).map(|(start, stride)| start * stride).sum();
                Strided { offset: inner.offset + shift, strides: view.strides(&inner.strides), ..inner }
            }
            Kind::Reshape => {
                let inner = self.strided_within(node.operands[0], depth);
                let strides = reshape_strides(&self[node.operands[0]].dims, &inner.strides, &node.dims);
                strides.map_or_else(whole, |strides| Strided { strides, ..inner })
            }
            _ => whole(),
        }
    }
}

/// The strides of the same elements under other dimensions, if they are evenly spaced there too.
pub fn reshape_strides(dims: &[i64], strides: &[i64], new_dims: &[i64]) -> Option<Dims> {
    let mut old = dims.iter().copied().zip(strides.iter().copied()).filter(|&(size, _)| size > 1).rev();
    let (mut left, mut stride) = (1, 1);
    let mut new_strides = Dims::from(new_dims);
    for (place, &size) in new_dims.iter().enumerate().rev() {
        while left % size != 0 {
            let (outer_size, outer_stride) = old.next()?;
            if left == 1 {
                stride = outer_stride;
            }
            if outer_stride != stride * left {
                return None;
            }
            left *= outer_size;
        }
        new_strides[place] = stride;
        (left, stride) = (left / size, stride * size);
    }
    Some(new_strides)
}

impl View {
    /// The strides of the view, given its operand's.
    fn strides(&self, operand: &[i64]) -> Dims {
        self.steps
            .iter()
            .map(|step| step.map_or(0, |(dimension, step)| operand[dimension].wrapping_mul(step)))
            .collect()
    }

    /// This view of `inner`, as a view of what `inner` views.
    fn after(&self, inner: &Self) -> Self {
        let mut start = inner.start.clone();
        for (&offset, (dimension, step)) in self.start.iter().zip(&inner.steps).filter_map(|(a, b)| Some((a, (*b)?))) {
            start[dimension] += offset * step;
        }
        let compose =
            |(through, by): (usize, i64)| inner.steps[through].map(|(dimension, step)| (dimension, step * by));
        Self { start, steps: self.steps.iter().map(|step| step.and_then(compose)).collect() }
    }
}
