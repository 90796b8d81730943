//! Sorts, top-k and Fourier transforms. Generated code prepares the rows and a library kernel does the rest.

use super::{Graph, Kind, NodeId, Nodes, Routine, ScopeId};
use crate::ir::op::{BinaryOp, ComparisonType, Direction, FftType, GatherDims, UnaryOp};
use crate::ir::{ArrayShape, Dims, ElementType, Number, Op};

impl Graph {
    pub(super) fn sort(&mut self, operands: &[NodeId], dimension: i64, comparator: ScopeId) -> Nodes {
        let dims = self.dims(operands[0]);
        let dimension = dimension.rem_euclid(dims.len() as i64);
        if dims.contains(&0) || dims[dimension as usize] == 1 {
            return operands.into();
        }
        let order = last(dimension, dims.len());
        let rows: Nodes = operands.iter().map(|&operand| self.transpose(operand, &order)).collect();
        let (routine, operands) = match self.sort_key(&rows, comparator).filter(|_| self.target.optimize) {
            Some(key) => (Routine::SortByKey, [&[key], &rows[..]].concat()),
            None => (Routine::SortWith(comparator), rows.to_vec()),
        };
        let sorted = self.add_with_results(Kind::Routine(routine), &operands, &self.shapes(&rows));
        sorted.into_iter().map(|sorted| self.transpose_back(sorted, &order)).collect()
    }

    /// Unsigned keys that order the rows as the comparator does, if it compares one function of each side.
    fn sort_key(&mut self, rows: &[NodeId], comparator: ScopeId) -> Option<NodeId> {
        let result = self[comparator].results[0];
        let Kind::Map(Op::Compare { direction: direction @ (Direction::Lt | Direction::Gt), order, .. }) =
            self[result].kind
        else {
            return None;
        };
        // Equal nodes are shared, so with stand-ins for the two sides, symmetry shows as equal ids.
        let stand_ins: Nodes =
            rows.iter().map(|&row| self.add(Kind::Copy, &[row], self[row].element, self.dims(row))).collect();
        let interleave = |a: &[NodeId], b: &[NodeId]| a.iter().zip(b).flat_map(|(&a, &b)| [a, b]).collect::<Nodes>();
        let sides = self[result].operands.clone();
        let left = self.replay(comparator, &sides[..1], &interleave(rows, &stand_ins))?[0];
        let left_alone = self.replay(comparator, &sides[..1], &interleave(rows, rows))?[0];
        let right = self.replay(comparator, &sides[1..], &interleave(&stand_ins, rows))?[0];
        if left != right || left != left_alone {
            return None;
        }
        self.order_key(left, order == ComparisonType::TotalOrder, direction == Direction::Gt)
    }

    /// Unsigned integers that ascend with the values, or descend. Only a total order tells zeros or NaNs apart.
    fn order_key(&mut self, values: NodeId, total: bool, descending: bool) -> Option<NodeId> {
        let mut values = values;
        if self[values].element.is_float() && self[values].element.bits() < 16 {
            values = self.convert(values, ElementType::F32);
        }
        let element = self[values].element;
        let width = element.bits().max(8);
        let (signed, unsigned) = (ElementType::integer(true, width)?, ElementType::integer(false, width)?);
        let sign = self.integer(signed, i64::MIN >> (64 - width));
        let key = if element.is_float() {
            if !total {
                let [zero, nan] = [0.0, f64::NAN].map(|value| self.number(element, Number::Float(value)));
                let (is_nan, positive) =
                    (self.compare(Direction::Ne, values, values), self.binary(BinaryOp::Add, values, zero));
                values = self.select(is_nan, nan, positive);
            }
            let (bits, top) = (self.bitcast(values, signed), self.integer(signed, i64::from(width) - 1));
            let negative = self.binary(BinaryOp::ShiftRightArithmetic, bits, top);
            let flipped = self.binary(BinaryOp::Or, negative, sign);
            self.binary(BinaryOp::Xor, bits, flipped)
        } else if element.is_signed() {
            let bits = self.convert(values, signed);
            self.binary(BinaryOp::Xor, bits, sign)
        } else if element.is_complex() {
            return None;
        } else {
            self.convert(values, unsigned)
        };
        let key = self.bitcast(key, unsigned);
        Some(if descending { self.map(UnaryOp::Not.into(), &[key], unsigned) } else { key })
    }

    /// `None` for a type with no order.
    pub(super) fn top_k(&mut self, operand: NodeId, k: i64, largest: bool) -> Option<Nodes> {
        let (mut dims, last) = (self.dims(operand), self[operand].dims.len() as i64 - 1);
        dims[last as usize] = k;
        let key = self.order_key(operand, true, !largest)?;
        let indices = match dims.contains(&0) {
            true => self.zeros(ElementType::S32, &dims),
            false => {
                self.add_with_results(Kind::Routine(Routine::TopK), &[key], &[(ElementType::S32, dims.clone())])[0]
            }
        };
        let along_rows = GatherDims {
            collapsed_slice_dims: [last].into_iter().collect(),
            start_index_map: [last].into_iter().collect(),
            operand_batching_dims: (0..last).collect(),
            start_indices_batching_dims: (0..last).collect(),
            index_vector_dim: last + 1,
            ..Default::default()
        };
        let values = self.gather(operand, indices, &along_rows, &vec![1; dims.len()], dims);
        Some([values, indices].into_iter().collect())
    }

    pub(super) fn fft(&mut self, operand: NodeId, fft_type: FftType, lengths: &[i64], result: &ArrayShape) -> NodeId {
        if self[operand].len() == 0 || result.dims.contains(&0) {
            return self.zeros(result.element, &result.dims);
        }
        let rank = result.rank();
        let complex = if matches!(fft_type, FftType::Fft | FftType::Rfft) { FftType::Fft } else { FftType::Ifft };
        let mut passes: Vec<_> = (rank - lengths.len()..rank).zip(lengths).collect();
        if fft_type != FftType::Irfft {
            passes.reverse();
        }
        passes.into_iter().fold(operand, |signal, (dimension, &length)| {
            let is_last = dimension == rank - 1;
            let (pass, element) = if is_last { (fft_type, result.element) } else { (complex, self[signal].element) };
            let order = last(dimension as i64, rank);
            let rows = self.transpose(signal, &order);
            let mut dims = self.dims(rows);
            dims[rank - 1] = result.dims[dimension];
            let rows = self.add_with_results(Kind::Routine(Routine::Fft(pass, length)), &[rows], &[(element, dims)])[0];
            self.transpose_back(rows, &order)
        })
    }
}

/// The permutation that moves a dimension to the end.
fn last(dimension: i64, rank: usize) -> Dims {
    (0..rank as i64).filter(|&other| other != dimension).chain([dimension]).collect()
}
