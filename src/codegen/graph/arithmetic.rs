//! Constants and elementwise nodes.

use super::{Graph, Kind, NodeId, Nodes, ScopeId};
use crate::ir::op::{BinaryOp, ComparisonType, Direction, UnaryOp};
use crate::ir::{ArrayLiteral, ArrayShape, Dims, ElementType, Number, Op};
use crate::scalar::{self, Exprs, Value};

impl Graph {
    pub(super) fn constant(&mut self, literal: ArrayLiteral) -> NodeId {
        let ArrayShape { element, dims, .. } = literal.shape().clone();
        self.intern((Kind::Constant(literal), Nodes::new(), element, dims, ScopeId::ENTRY))
    }

    /// An array whose elements all have these bytes.
    pub(super) fn uniform(&mut self, element: ElementType, dims: &[i64], bytes: Vec<u8>) -> NodeId {
        match ArrayLiteral::new(ArrayShape::new(element, dims.iter().copied()), bytes) {
            Some(literal) => self.constant(literal),
            // Its size overflows, which `check_sizes` reports.
            None => self.push((Kind::Iota, Nodes::new(), element, dims.into(), ScopeId::ENTRY)),
        }
    }

    pub(super) fn zeros(&mut self, element: ElementType, dims: &[i64]) -> NodeId {
        self.uniform(element, dims, vec![0; element.bytes()])
    }

    pub(super) fn number(&mut self, element: ElementType, value: Number) -> NodeId {
        let mut bytes = Vec::new();
        element.write(value, &mut bytes);
        self.uniform(element, &[], bytes)
    }

    pub(super) fn integer(&mut self, element: ElementType, value: i64) -> NodeId {
        self.number(element, Number::Integer(value.into()))
    }

    pub(super) fn iota(&mut self, element: ElementType, dims: &[i64], dimension: usize) -> NodeId {
        let line = self.add(Kind::Iota, &[], element, [dims[dimension]].into_iter().collect());
        self.broadcast(line, dims, &[dimension as i64])
    }

    /// Applies an elementwise op. Scalar operands stand for arrays of the others' dimensions.
    pub(super) fn map(&mut self, op: Op, operands: &[NodeId], element: ElementType) -> NodeId {
        let dims = operands.iter().map(|&operand| self.dims(operand)).max_by_key(Dims::len).unwrap_or_default();
        let operands: Nodes = operands.iter().map(|&operand| self.spread(operand, &dims)).collect();
        if let Some(bytes) = self.fold(&op, &operands, element) {
            return self.uniform(element, &dims, bytes);
        }
        match (&op, self[operands[0]].splat()) {
            (Op::Convert | Op::BitcastConvert, _) if self[operands[0]].element == element => operands[0],
            (Op::Select, Some(&[condition])) => self.convert(operands[if condition != 0 { 1 } else { 2 }], element),
            _ => self.add(Kind::Map(op), &operands, element, dims),
        }
    }

    /// The bytes of an op's result, if its operands are uniform constants.
    pub(super) fn fold(&self, op: &Op, operands: &[NodeId], element: ElementType) -> Option<Vec<u8>> {
        let mut exprs = Exprs::default();
        let values =
            operands.iter().map(|&id| Some(Value::from_bytes(&mut exprs, self[id].element, self[id].splat()?)));
        let values = values.collect::<Option<Vec<_>>>()?;
        Some(scalar::apply(&mut exprs, op, &values, element).ok()?.to_bytes(&mut exprs)?.to_vec())
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: NodeId, b: NodeId) -> NodeId {
        self.map(op.into(), &[a, b], self[a].element)
    }

    pub(super) fn compare(&mut self, direction: Direction, a: NodeId, b: NodeId) -> NodeId {
        self.map(Op::Compare { direction, order: ComparisonType::Implied }, &[a, b], ElementType::Pred)
    }

    pub(super) fn select(&mut self, condition: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        self.map(Op::Select, &[condition, then, otherwise], self[then].element)
    }

    pub(super) fn convert(&mut self, operand: NodeId, element: ElementType) -> NodeId {
        self.map(Op::Convert, &[operand], element)
    }

    /// Reinterprets bits. A narrower type adds a last dimension and a wider one removes it.
    pub(super) fn bitcast(&mut self, operand: NodeId, to: ElementType) -> NodeId {
        let (from, dims) = (self[operand].element, self.dims(operand));
        let unsigned = |ty: ElementType| ElementType::integer(false, ty.bits()).unwrap_or(ty);
        if from == to {
            operand
        } else if from.is_complex() {
            let pair: Dims = dims.iter().copied().chain([1]).collect();
            let parts = [UnaryOp::Real, UnaryOp::Imag].map(|part| {
                let part = self.map(part.into(), &[operand], from.real());
                self.reshape(part, &pair)
            });
            let parts = self.concatenate(&parts, dims.len());
            let pieces = self.bitcast(parts, to);
            let count = (from.bits() > to.bits()).then(|| i64::from(from.bits() / to.bits()));
            self.reshape(pieces, &dims.iter().copied().chain(count).collect::<Dims>())
        } else if to.is_complex() {
            let outer = &dims[..dims.len() - usize::from(from.bits() < to.bits())];
            let per_part = i64::from(to.real().bits() / from.bits());
            let split: Dims = outer.iter().copied().chain([2]).chain((per_part > 1).then_some(per_part)).collect();
            let pieces = if per_part == 0 { operand } else { self.reshape(operand, &split) };
            let parts = self.bitcast(pieces, to.real());
            let parts = [0, 1].map(|part| self.pick(parts, outer.len(), part));
            self.map(BinaryOp::Complex.into(), &parts, to)
        } else if from.bits() == to.bits() {
            self.map(Op::BitcastConvert, &[operand], to)
        } else {
            let bits = self.bitcast(operand, unsigned(from));
            let bits = if from.bits() > to.bits() {
                self.split_bits(bits, unsigned(to))
            } else {
                let last = dims.len() - 1;
                let pieces: Vec<_> = (0..dims[last]).map(|place| self.pick(bits, last, place)).collect();
                self.join_bits(&pieces, unsigned(to))
            };
            self.bitcast(bits, to)
        }
    }

    fn split_bits(&mut self, wide: NodeId, narrow: ElementType) -> NodeId {
        let (element, rank) = (self[wide].element, self[wide].dims.len());
        let dims: Dims = self[wide].dims.iter().copied().chain([i64::from(element.bits() / narrow.bits())]).collect();
        let repeated = self.broadcast(wide, &dims, &(0..rank as i64).collect::<Dims>());
        let (place, width) = (self.iota(element, &dims, rank), self.integer(element, narrow.bits().into()));
        let shift = self.binary(BinaryOp::Multiply, place, width);
        let shifted = self.binary(BinaryOp::ShiftRightLogical, repeated, shift);
        self.convert(shifted, narrow)
    }

    /// Joins arrays of unsigned integers into one of a wider type. The first gives the lowest bits.
    pub(super) fn join_bits(&mut self, pieces: &[NodeId], wide: ElementType) -> NodeId {
        let zero = self.zeros(wide, &[]);
        (0..).zip(pieces).fold(zero, |joined, (place, &piece)| {
            let shift = self.integer(wide, place * i64::from(self[piece].element.bits()));
            let piece = self.convert(piece, wide);
            let shifted = self.binary(BinaryOp::ShiftLeft, piece, shift);
            self.binary(BinaryOp::Or, joined, shifted)
        })
    }
}
