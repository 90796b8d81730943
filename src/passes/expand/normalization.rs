//! Batch normalization, as sums and elementwise ops.

use crate::ir::op::{Float32, UnaryOp};
use crate::ir::{Dims, ElementType};
use crate::passes::Tensor;

/// The operands of a batch normalization, in at least `f32`.
pub(super) struct Features<'c, 'a> {
    operands: Vec<Tensor<'c, 'a>>,
    dimension: i64,
    epsilon: f64,
    element: ElementType,
}

impl<'c: 'a, 'a> Features<'c, 'a> {
    pub fn new(operands: &[Tensor<'c, 'a>], dimension: i64, epsilon: Float32) -> Self {
        let (element, epsilon) = (operands[0].element(), f32::from_bits(epsilon.0).into());
        Self { operands: operands.iter().map(|operand| operand.widened()).collect(), dimension, epsilon, element }
    }

    /// Repeats one value for each feature over the whole operand.
    fn spread(&self, per_feature: Tensor<'c, 'a>) -> Tensor<'c, 'a> {
        per_feature.broadcast_like(self.operands[0], &[self.dimension])
    }

    fn others(&self) -> Dims {
        (0..self.operands[0].rank() as i64).filter(|&dimension| dimension != self.dimension).collect()
    }

    /// How many elements each feature has.
    fn count(&self) -> f64 {
        self.others().iter().map(|&dimension| self.operands[0].dims()[dimension as usize] as f64).product()
    }

    fn inverse_deviation(&self, variance: Tensor<'c, 'a>) -> Tensor<'c, 'a> {
        (variance + self.epsilon).unary(UnaryOp::Rsqrt)
    }

    fn normalized(&self, mean: Tensor<'c, 'a>, variance: Tensor<'c, 'a>) -> Tensor<'c, 'a> {
        let (operand, scale, offset) = (self.operands[0], self.operands[1], self.operands[2]);
        (operand - self.spread(mean)) * self.spread(scale * self.inverse_deviation(variance)) + self.spread(offset)
    }

    fn results(&self, results: &[Tensor<'c, 'a>]) -> Vec<Tensor<'c, 'a>> {
        results.iter().map(|result| result.convert(self.element)).collect()
    }

    pub fn inference(&self) -> Vec<Tensor<'c, 'a>> {
        self.results(&[self.normalized(self.operands[3], self.operands[4])])
    }

    pub fn training(&self) -> Vec<Tensor<'c, 'a>> {
        let mean = self.operands[0].sum(&self.others()) / self.count();
        let centered = self.operands[0] - self.spread(mean);
        let variance = (centered * centered).sum(&self.others()) / self.count();
        self.results(&[self.normalized(mean, variance), mean, variance])
    }

    pub fn gradient(&self) -> Vec<Tensor<'c, 'a>> {
        let [operand, scale, mean, variance, gradient] = std::array::from_fn(|index| self.operands[index]);
        let inverse = self.inverse_deviation(variance);
        let standardized = (operand - self.spread(mean)) * self.spread(inverse);
        let (of_scale, of_offset) = ((gradient * standardized).sum(&self.others()), gradient.sum(&self.others()));
        let explained = self.spread(of_offset / self.count()) + standardized * self.spread(of_scale / self.count());
        self.results(&[self.spread(scale * inverse) * (gradient - explained), of_scale, of_offset])
    }
}
