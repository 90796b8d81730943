//! The layouts that a program's result has where its MLIR names none. Export assumes them, and import notes any others.

use crate::hlo::{Computation, InstructionId};
use crate::ir::{ArrayShape, Layout, Op, Shape};

/// The shape of a result with the layouts that XLA's exporter gives it: row-major, unless its op has a reason for another.
pub(super) fn implied_shape(computation: &Computation, id: InstructionId) -> Shape {
    let instruction = &computation[id];
    let mut source = instruction;
    while let (Op::GetTupleElement { .. }, &[tuple]) = (&source.op, &source.operands[..]) {
        source = &computation[tuple];
    }
    match (&source.op, &instruction.shape) {
        (Op::Tuple, _) if instruction.op == Op::Tuple && instruction.annotations().sharding.is_none() => {
            Shape::Tuple(instruction.operands.iter().map(|&element| implied_shape(computation, element)).collect())
        }
        (Op::CustomCall { call }, shape) if call.operand_layouts.is_some() => shape.clone(),
        (Op::Constant { .. }, shape) => shape.clone(),
        // The layout in which the transposition moves nothing.
        (Op::Transpose { permutation }, Shape::Array(array)) => {
            let mut layout = Layout::row_major(permutation.len());
            layout.minor_to_major.sort_by_key(|&dimension| std::cmp::Reverse(permutation[dimension as usize]));
            laid_out(array.clone(), layout)
        }
        (_, shape) => without_layouts(shape),
    }
}

pub(super) fn laid_out(array: ArrayShape, layout: Layout) -> Shape {
    ArrayShape { layout: Some(layout).filter(|layout| !layout.is_row_major()), ..array }.into()
}

pub(super) fn without_layouts(shape: &Shape) -> Shape {
    match shape {
        Shape::Array(array) => ArrayShape { layout: None, ..array.clone() }.into(),
        Shape::Tuple(parts) => Shape::Tuple(parts.iter().map(without_layouts).collect()),
        other => other.clone(),
    }
}
