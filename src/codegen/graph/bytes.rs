//! Products of 8-bit integers, four to a lane.
//!
//! Machines multiply an unsigned byte by a signed one. So a signed left factor is raised by 128, and the sum is then too
//! large by 128 times the sum of the right factor.

use super::{Combiner, Graph, Kind, NodeId};
use crate::ir::ElementType::{S8, S32, U8, U32};
use crate::ir::op::BinaryOp;
use crate::ir::{ElementType, Op};

/// The elementwise product of two arrays of words.
pub(super) fn word_product() -> Op {
    Op::dot(Default::default(), Default::default())
}

impl Graph {
    /// The bytes that two factors were widened from, or are, if 32 bits of their product's sum give the result.
    pub(super) fn byte_factors(&self, factors: [NodeId; 2], result: ElementType) -> Option<[NodeId; 2]> {
        let [lhs, rhs] = factors.map(|factor| match &self[factor] {
            node if node.kind == Kind::Map(Op::Convert) && node.element == S32 => node.operands[0],
            _ => factor,
        });
        let suits = matches!(self[lhs].element, S8 | U8) && self[rhs].element == S8 && self[lhs].len() > 0;
        (suits && self.target.optimize && result.is_integer() && result.bits() <= 32).then_some([lhs, rhs])
    }

    /// Joins each four bytes along a dimension into a word. Zeros fill the last.
    pub(super) fn in_words(&mut self, bytes: NodeId, dimension: usize) -> NodeId {
        let words = (self[bytes].dims[dimension] + 3) / 4;
        // Every fourth byte of a row cannot be loaded under a mask, so rows are filled before they are taken apart.
        let is_row = self.strided(bytes).strides[dimension] == 1;
        let bytes = if is_row { self.filled(bytes, dimension, 4 * words) } else { bytes };
        let size = self[bytes].dims[dimension];
        let pieces = [0, 1, 2, 3].map(|place| {
            let piece = self.restride(bytes, dimension, place, &[((size - place + 3) / 4, 4)]);
            let piece = self.filled(piece, dimension, words);
            self.bitcast(piece, U8)
        });
        let joined = self.join_bits(&pieces, U32);
        self.bitcast(joined, S32)
    }

    /// Adds zeros at the end of a dimension, up to a size.
    fn filled(&mut self, operand: NodeId, dimension: usize, size: i64) -> NodeId {
        let zero = self.zeros(self[operand].element, &[]);
        self.pad_along(operand, zero, dimension, 0, size - self[operand].dims[dimension])
    }

    /// Makes words of bytes of this type unsigned.
    pub(super) fn raised(&mut self, words: NodeId, from: ElementType) -> NodeId {
        let signs = self.integer(S32, i32::from_ne_bytes([0x80; 4]).into());
        if from == S8 { self.binary(BinaryOp::Xor, words, signs) } else { words }
    }

    /// Takes off a sum what raising its left factor added. `places` has, for each dimension of the right factor that is
    /// not `summed`, its place in the sum.
    pub(super) fn lowered(&mut self, sum: NodeId, [lhs, rhs]: [NodeId; 2], summed: &[i64], places: &[i64]) -> NodeId {
        if self[lhs].element != S8 {
            return sum;
        }
        let (wide, zero, by) = (self.convert_in_place(rhs, S32), self.zeros(S32, &[]), self.integer(S32, 128));
        let totals = self.reduce(&[wide], &[zero], summed, Combiner::Op(BinaryOp::Add))[0];
        let excess = self.binary(BinaryOp::Multiply, totals, by);
        let excess = self.broadcast(excess, &self.dims(sum), places);
        self.binary(BinaryOp::Subtract, sum, excess)
    }
}
