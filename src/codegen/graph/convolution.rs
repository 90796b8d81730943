//! Convolutions, as sums of products of two views. No patch is ever stored.

use super::bytes::word_product;
use super::movement::Step;
use super::reduction::Blocking;
use super::{Graph, NodeId, Nodes, product};
use crate::ir::op::{BinaryOp, Convolution, ConvolutionDims, WindowDimension};
use crate::ir::{ArrayShape, Dims, Op};

/// How many convolutions one of a dilated input may become.
const MOST_PHASES: i64 = 9;
/// The size of the result times that of the kernel, from which their compile time pays.
const WORTH_PHASES: i64 = 1 << 24;

/// A dimension of the sum: its size, and how it moves through the input and through the kernel.
#[derive(Clone, Copy)]
struct Axis {
    size: i64,
    input: Step,
    kernel: Step,
}

impl Graph {
    pub(super) fn convolution(
        &mut self,
        operands: [NodeId; 2],
        convolution: &Convolution,
        dims: &ConvolutionDims,
        result: &ArrayShape,
    ) -> NodeId {
        if self[operands[1]].len() == 0 || result.dims.contains(&0) {
            return self.zeros(result.element, &result.dims);
        }
        if let Some(place) = self.dilated_dimension(operands[1], convolution, result) {
            return self.by_phases(operands, convolution, dims, result, place);
        }
        let is_plain = convolution.feature_group_count * convolution.batch_group_count == 1;
        let [inputs, outputs] =
            [dims.kernel_input_feature, dims.kernel_output_feature].map(|d| self[operands[1]].dims[d as usize]);
        let sum = match self.byte_factors(operands, result.element).filter(|_| is_plain && inputs >= 2 && outputs >= 8)
        {
            Some(bytes @ [input, kernel]) => {
                let words = self.in_words(input, dims.input_feature as usize);
                let padded = self.padded_input(words, &convolution.window, dims);
                let factors = [
                    self.raised(padded, self[input].element),
                    self.in_words(kernel, dims.kernel_input_feature as usize),
                ];
                let sum = self.windowed_product(word_product(), factors, convolution, dims, result);
                let summed = [&dims.kernel_spatial[..], &[dims.kernel_input_feature]].concat();
                self.lowered(sum, bytes, &summed, &[dims.output_feature])
            }
            None => {
                let wide = self.product_type(operands, result.element);
                let [input, kernel] = operands.map(|operand| self.convert(operand, wide));
                let input = self.padded_input(input, &convolution.window, dims);
                self.windowed_product(BinaryOp::Multiply.into(), [input, kernel], convolution, dims, result)
            }
        };
        self.convert_in_place(sum, result.element)
    }

    /// The place in the window of a dimension in which the input has holes that are worth skipping.
    fn dilated_dimension(&self, kernel: NodeId, convolution: &Convolution, result: &ArrayShape) -> Option<usize> {
        let has_holes = |window: &WindowDimension| {
            (2..=window.size.min(MOST_PHASES)).contains(&window.base_dilation)
                && window.stride == 1
                && window.window_dilation == 1
        };
        let phases = convolution.window.iter().filter(|window| has_holes(window)).map(|window| window.base_dilation);
        let is_large = product(&result.dims).saturating_mul(self[kernel].len()) >= WORTH_PHASES;
        let is_worth = self.target.optimize && is_large && product(&phases.collect::<Dims>()) <= MOST_PHASES;
        convolution.window.iter().position(has_holes).filter(|_| is_worth)
    }

    /// Of an input dilated by `n`, every `n`-th result meets elements under the same taps. So each such phase is a
    /// convolution of its own, with no holes.
    fn by_phases(
        &mut self,
        [input, kernel]: [NodeId; 2],
        convolution: &Convolution,
        dims: &ConvolutionDims,
        result: &ArrayShape,
        place: usize,
    ) -> NodeId {
        let (window, along) = (convolution.window[place], dims.output_spatial[place] as usize);
        let (phases, mut part, mut shape) = (window.base_dilation, convolution.clone(), result.clone());
        let kernel = if window.reversed { self.reverse(kernel, &dims.kernel_spatial[place..=place]) } else { kernel };
        let (length, count) =
            (self[input].dims[dims.input_spatial[place] as usize], (result.dims[along] + phases - 1) / phases);
        shape.dims[along] = count;
        let parts = (0..phases).map(|phase| {
            let first = (window.padding_low - phase).rem_euclid(phases);
            let (size, padding_low) =
                ((window.size - first + phases - 1) / phases, (window.padding_low - phase - first) / phases);
            let padding_high = count + size - 1 - padding_low - length;
            part.window[place] = WindowDimension { size, padding_low, padding_high, ..Default::default() };
            let taps = self.restride(kernel, dims.kernel_spatial[place] as usize, first, &[(size, phases)]);
            let sum = self.convolution([input, taps], &part, dims, &shape);
            self.restride(sum, along, 0, &[(count, 1), (1, 0)])
        });
        let parts: Nodes = parts.collect();
        let woven = self.concatenate(&parts, along + 1);
        shape.dims[along] = count * phases;
        let woven = self.reshape(woven, &shape.dims);
        self.restride(woven, along, 0, &[(result.dims[along], 1)])
    }

    /// The convolution of an input that is padded already, in the type of the factors.
    fn windowed_product(
        &mut self,
        multiply: Op,
        [input, kernel]: [NodeId; 2],
        convolution: &Convolution,
        dims: &ConvolutionDims,
        result: &ArrayShape,
    ) -> NodeId {
        let groups = convolution.feature_group_count * convolution.batch_group_count;
        let outputs = result.dims[dims.output_feature as usize] / groups;
        let (kernel, tile) = self.tiled_kernel(kernel, &convolution.window, dims, groups);
        let (spatial, features) = (convolution.window.len(), self[kernel].dims[self[kernel].dims.len() - 2]);

        let along = |dimension: i64, step: i64| Some((dimension as usize, step));
        let batch = result.dims[dims.output_batch as usize];
        let group = match convolution.batch_group_count {
            1 => along(dims.input_feature, features),
            _ => along(dims.input_batch, batch),
        };
        let axes_of = |dimension: i64| match dims.output_spatial.iter().position(|&spatial| spatial == dimension) {
            Some(d) => {
                let input = along(dims.input_spatial[d], convolution.window[d].stride);
                vec![Axis { size: result.dims[dimension as usize], input, kernel: None }]
            }
            None if dimension == dims.output_batch => {
                vec![Axis { size: batch, input: along(dims.input_batch, 1), kernel: None }]
            }
            None => vec![
                Axis { size: groups, input: group, kernel: Some((0, 1)) },
                Axis { size: self[kernel].dims[1], input: None, kernel: Some((1, 1)) },
                Axis { size: tile, input: None, kernel: Some((spatial + 3, 1)) },
            ],
        };
        // Output features go last where they fill a vector, so that one input element meets many weights.
        let mut order: Dims = (0..result.rank() as i64).collect();
        order.sort_by_key(|&dimension| dimension == dims.output_feature && outputs >= 8);
        let taps = convolution.window.iter().enumerate().map(|(d, window)| Axis {
            size: window.size,
            input: along(dims.input_spatial[d], window.window_dilation),
            kernel: Some((d + 2, 1)),
        });
        let feature = Axis { size: features, input: along(dims.input_feature, 1), kernel: Some((spatial + 2, 1)) };
        let axes: Vec<Axis> =
            order.iter().flat_map(|&dimension| axes_of(dimension)).chain(taps).chain([feature]).collect();

        let input = self.view(input, axes.iter().map(|axis| (axis.size, axis.input)));
        let weights = self.view(kernel, axes.iter().map(|axis| (axis.size, axis.kernel)));
        let sum = self.sum_of_products(multiply, [input, weights], spatial + 1, Blocking::Products);

        let sizes: Dims = order.iter().map(|&dimension| result.dims[dimension as usize]).collect();
        let sum = self.reshape(sum, &sizes);
        self.transpose_back(sum, &order)
    }

    fn padded_input(&mut self, input: NodeId, window: &[WindowDimension], dims: &ConvolutionDims) -> NodeId {
        let mut whole = vec![WindowDimension::default(); self[input].dims.len()];
        for (&dimension, &window) in dims.input_spatial.iter().zip(window) {
            whole[dimension as usize] = window;
        }
        let zero = self.zeros(self[input].element, &[]);
        self.pad_for_window(input, zero, &whole)
    }

    /// The kernel as `[group, tile, taps..., input feature, output feature within the tile]`, and the tile's size.
    fn tiled_kernel(
        &mut self,
        kernel: NodeId,
        window: &[WindowDimension],
        dims: &ConvolutionDims,
        groups: i64,
    ) -> (NodeId, i64) {
        let reversed: Dims =
            dims.kernel_spatial.iter().zip(window).filter(|(_, w)| w.reversed).map(|(&d, _)| d).collect();
        let kernel = self.reverse(kernel, &reversed);
        let order = [&dims.kernel_spatial[..], &[dims.kernel_input_feature, dims.kernel_output_feature]].concat();
        let (kernel, last) = (self.transpose(kernel, &order), order.len() - 1);
        let outputs = self[kernel].dims[last] / groups;
        let kernel = self.restride(kernel, last, 0, &[(groups, outputs), (outputs, 1)]);

        let order: Dims = [last].into_iter().chain(0..last).chain([last + 1]).map(|d| d as i64).collect();
        let kernel = self.transpose(kernel, &order);
        self.in_tiles(kernel, 1, outputs >= 8 && self.target.optimize)
    }
}
