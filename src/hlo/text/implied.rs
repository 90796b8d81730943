//! Works out what an instruction's text leaves out, and what XLA works out even where the text gives it.

use super::parser::Parser;
use crate::diagnostic::Diagnostic;
use crate::hlo::{Computation, Instruction, Result, Sharding, ShardingKind};
use crate::ir::{ArrayShape, ElementType, Layout, Op, Shape, rules};
use smallvec::SmallVec;

impl Parser<'_> {
    /// Completes an instruction whose operands are in `computation`.
    pub fn complete(
        &mut self,
        computation: &Computation,
        instruction: &mut Instruction,
        has_shape: bool,
    ) -> Result<()> {
        if !has_shape {
            instruction.shape = self.infer(computation, instruction)?;
        }
        let first_operand = instruction.operands.first().map(|&operand| &computation[operand].shape);
        let first_element = |shape: Option<&Shape>| {
            let element = shape.and_then(Shape::as_tuple).and_then(<[Shape]>::first).cloned();
            element.ok_or_else(|| Diagnostic::new("expects a tuple that begins with the data"))
        };
        let in_flight = |data| Shape::Tuple(vec![data, Shape::array(ElementType::U32, []), Shape::Token]);
        let mut copy_of_operand = || first_operand.map(|shape| self.charge(shape).map(|()| shape.clone())).transpose();
        match &mut instruction.op {
            // A constant's sizes are all known, and XLA never keeps its elements packed.
            Op::Constant { .. } => instruction.shape.for_each_array_mut(&mut |array| {
                array.dynamic = 0;
                array.layout = array.layout.take().and_then(Layout::unpacked);
            }),
            Op::AfterAll | Op::SendDone { .. } => instruction.shape = Shape::Token,
            Op::Outfeed { .. } => instruction.shape = copy_of_operand().map(|_| Shape::Token)?,
            Op::AddDependency => instruction.shape = copy_of_operand()?.unwrap_or_default(),
            Op::Send { .. } => instruction.shape = in_flight(copy_of_operand()?.unwrap_or_default()),
            Op::Recv { .. } => instruction.shape = in_flight(first_element(Some(&instruction.shape))?),
            Op::RecvDone { .. } => {
                instruction.shape = Shape::Tuple(vec![first_element(copy_of_operand()?.as_ref())?, Shape::Token]);
            }
            Op::Infeed { .. } => {
                instruction.shape = Shape::Tuple(vec![first_element(Some(&instruction.shape))?, Shape::Token]);
            }
            Op::Map { dimensions } => {
                *dimensions = (0..instruction.shape.as_array().map_or(0, ArrayShape::rank) as i64).collect();
            }
            op => op.forget_main_thread(),
        }
        if let (Shape::Tuple(_), Some(annotations)) = (&instruction.shape, &mut instruction.annotations)
            && let Some(sharding) = annotations.sharding.take_if(|it| !matches!(it.kind, ShardingKind::Tuple(_)))
        {
            annotations.sharding = Some(self.repeated(sharding, &instruction.shape)?);
        }
        Ok(())
    }

    /// One sharding on a tuple stands for that sharding on each of its arrays.
    fn repeated(&mut self, sharding: Sharding, tuple: &Shape) -> Result<Sharding> {
        let count = tuple.leaves().count().max(1);
        self.spend(count.saturating_mul(sharding.to_string().len().div_ceil(64)))?;
        Ok(ShardingKind::Tuple(vec![sharding; count]).into())
    }

    fn infer(&mut self, computation: &Computation, instruction: &Instruction) -> Result<Shape> {
        let operands: SmallVec<[_; 4]> = instruction.operands.iter().map(|&id| &computation[id].shape).collect();
        // Taking an element copies just that element, however large the tuple is.
        if !matches!(instruction.op, Op::GetTupleElement { .. }) {
            operands.iter().try_for_each(|shape| self.charge(shape))?;
        }
        let called: Vec<_> = instruction.called.iter().map(|&callee| self.module[callee].signature()).collect();
        called.iter().flat_map(|it| it.parameters.iter().chain([&it.result])).try_for_each(|it| self.charge(it))?;
        let mut shape = match (&instruction.op, &operands[..]) {
            // With no shape, XLA reads `dimensions` as the sizes to put in front.
            (Op::Broadcast { dimensions }, [Shape::Array(operand)]) if fits_in_front(dimensions, operand) => {
                Shape::array(operand.element, dimensions.iter().chain(&operand.dims).copied())
            }
            (op, _) => rules::infer(op, &operands, &called.iter().collect::<Vec<_>>())?,
        };
        self.charge(&shape)?;
        if let Shape::Array(array) = &mut shape {
            array.layout = inferred_layout(&instruction.op, &operands).or(array.layout.take());
        }
        Ok(shape)
    }
}

fn fits_in_front(sizes: &[i64], array: &ArrayShape) -> bool {
    array.is_static() && sizes.len() + array.rank() <= ArrayShape::MAX_RANK && sizes.iter().all(|&size| size >= 0)
}

/// An elementwise op keeps the layout of an operand, and a transpose moves no data.
fn inferred_layout(op: &Op, operands: &[&Shape]) -> Option<Layout> {
    let layout = |operand: usize| operands.get(operand)?.as_array()?.layout.clone();
    match op {
        Op::Unary { .. } | Op::Binary { .. } | Op::Fma => layout(0),
        Op::Compare { .. } => layout(0)?.unpacked(),
        Op::Reverse { .. } | Op::Sort { .. } | Op::SelectAndScatter { .. } => layout(0),
        Op::Select | Op::Clamp => layout(1),
        Op::Transpose { permutation } => {
            let mut layout = layout(0).unwrap_or_else(|| Layout::row_major(permutation.len()));
            for dimension in &mut layout.minor_to_major {
                *dimension = permutation.iter().position(|&source| source == i64::from(*dimension))? as u32;
            }
            layout.unless_plain()
        }
        _ => None,
    }
}
