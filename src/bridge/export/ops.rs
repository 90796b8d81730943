//! Exports one op. Most become the instruction that they decode into.

use super::builder::{Builder, Ids, is_constant};
use super::{malformed, read};
use crate::bridge::layouts::{laid_out, without_layouts};
use crate::bridge::{Outcome, names};
use crate::diagnostic::Diagnostic;
use crate::hlo::{ComputationId, Instruction, InstructionId};
use crate::ir::op::{
    BinaryOp, ComparisonType, Direction, ExtendedOp, Precision, PrecisionConfig, RaggedDotDims, SliceDimension,
};
use crate::ir::{ArrayShape, Dims, ElementType, Layout, Literal, Op, Shape, rules};
use crate::mlir::{self, prelude::*};
use melior::ir::{Attribute, OperationRef, Value};

impl<'c: 'a, 'a> Builder<'_, 'c, 'a> {
    pub fn operation(&mut self, operation: OperationRef<'c, 'a>) -> Outcome {
        let op = plain(self.exporter.codec.decode(operation)?);
        let (inputs, outputs) = (operation.inputs(), operation.outputs());
        let id = match op {
            Op::While => return self.while_loop(operation),
            Op::CustomCall { call } => return self.custom_call(operation, call),
            Op::Infeed { .. } | Op::Outfeed { .. } | Op::Send { .. } | Op::Recv { .. } => {
                return self.transfer(operation, op);
            }
            Op::AllToAll { collective, dimensions } => return self.all_to_all(operation, collective, dimensions),
            Op::AsyncDone | Op::Extended { op: ExtendedOp::AsyncDone } => return self.async_done(operation),
            Op::AsyncStart { .. } | Op::Extended { op: ExtendedOp::AsyncStart } => self.async_start(operation, op)?,
            Op::Extended { op: ExtendedOp::DynamicReshape } => self.dynamic_reshape(operation)?,
            Op::Extended { op } => self.shardy(operation, &op)?,
            Op::Conditional => self.conditional(operation)?,
            Op::Call { is_composite } => self.call(operation, is_composite)?,
            Op::Broadcast { dimensions } => self.broadcast(operation, &dimensions)?,
            Op::Bitcast => self.bitcast(operation)?,
            Op::RaggedDot { dims, precision } if operation.full_name() == "chlo.ragged_dot" => {
                self.chlo_ragged_dot(operation, dims, precision)?
            }
            Op::Select | Op::Clamp => self.with_scalars_broadcast(operation, op)?,
            Op::OptimizationBarrier => {
                let operand = self.pack(&inputs, &[])?;
                self.push_main(op, self.shape(operand).clone(), &[operand], &[])
            }
            Op::Rng { .. } => self.ordinary(operation, op, inputs.get(..2).unwrap_or(&inputs))?,
            Op::Compare { .. } if self.was_convert(&op, &inputs) => {
                self.ordinary(operation, Op::Convert, &inputs[..1])?
            }
            Op::Binary { op: BinaryOp::Or } if self.was_add(&inputs) => {
                self.ordinary(operation, BinaryOp::Add.into(), &inputs)?
            }
            _ => self.ordinary(operation, op, &inputs)?,
        };
        self.unpack(&outputs, id);
        Ok(())
    }

    fn ordinary(
        &mut self,
        operation: OperationRef<'c, 'a>,
        op: Op,
        inputs: &[Value<'c, 'a>],
    ) -> Outcome<InstructionId> {
        let mut operands = self.values(inputs)?;
        let called = self.regions(operation, if matches!(op, Op::Fusion { .. }) { &operands } else { &[] })?;
        if let Some(&reducer) = called.last() {
            self.promote(&op, &mut operands, reducer);
        }
        let shape = self.result_shape(operation, &op, &operands, &called)?;
        let id = self.push_main(op, shape, &operands, &called);
        if let Instruction { op: Op::Constant { literal }, shape: Shape::Array(shape), .. } = &mut self.computation[id]
            && shape.layout.is_some()
        {
            **literal = with_shape(literal, shape);
        }
        Ok(id)
    }

    /// StableHLO lets a reduction combine its inputs in a wider type than theirs. HLO needs them converted first.
    fn promote(&mut self, op: &Op, operands: &mut [InstructionId], reducer: ComputationId) {
        let result = self.exporter.module[reducer].root_instruction().shape.clone();
        let elements: Vec<_> = result.leaves().filter_map(Shape::as_array).map(|scalar| scalar.element).collect();
        let count = elements.len();
        let places: Vec<usize> = match op {
            Op::Reduce { .. } | Op::ReduceWindow { .. } => (0..2 * count).collect(),
            Op::Scatter { .. } => (0..count).chain(count + 1..=2 * count).collect(),
            Op::SelectAndScatter { .. } => vec![1, 2],
            Op::CollectiveReduce { has_dynamic_root: true, .. } => (0..operands.len().saturating_sub(1)).collect(),
            Op::AllReduce { .. } | Op::ReduceScatter { .. } | Op::CollectiveReduce { .. } => {
                (0..operands.len()).collect()
            }
            _ => return,
        };
        for (place, &element) in places.into_iter().zip(elements.iter().cycle()) {
            if let Some(operand) = operands.get_mut(place)
                && let Some(array) = self.shape(*operand).as_array().filter(|array| array.element != element)
            {
                *operand = self.push(Op::Convert, array.with_element(element).into(), &[*operand]);
            }
        }
    }

    /// The shape of an instruction. MLIR's type may claim to know a size that in HLO follows from the operands.
    fn result_shape(
        &self,
        operation: OperationRef<'c, 'a>,
        op: &Op,
        operands: &[InstructionId],
        called: &[ComputationId],
    ) -> Outcome<Shape> {
        let is_dynamic = |&id: &_| self.shape(id).as_array().is_some_and(|array| !array.is_static());
        let derived = match (op, operands) {
            // These hand on values as they are, so the layouts must agree too.
            (Op::Tuple, _) => Some(self.tuple_shape(operands)),
            (&Op::GetTupleElement { index }, &[tuple]) => {
                self.shape(tuple).as_tuple().and_then(|it| it.get(index as usize)).cloned()
            }
            (Op::AsyncUpdate { .. }, &[state]) => Some(self.shape(state).clone()),
            (&Op::SetDimensionSize { dimension }, &[array, size]) => self.resized(array, dimension.0 as usize, size),
            _ if operands.iter().any(is_dynamic) => {
                let shapes: Vec<_> = operands.iter().map(|&operand| self.shape(operand)).collect();
                let called: Vec<_> = called.iter().map(|&callee| self.exporter.module[callee].signature()).collect();
                let (inferred, declared) = (
                    rules::infer(op, &shapes, &called.iter().collect::<Vec<_>>()),
                    self.exporter.codec.result_shape(operation)?,
                );
                match (op, &shapes[..], inferred, &declared) {
                    (_, _, Ok(Shape::Array(inferred)), Shape::Array(declared)) => {
                        Some(inferred.with_element(declared.element).into())
                    }
                    (Op::Convert, [Shape::Array(input)], _, Shape::Array(declared)) => {
                        Some(input.with_element(declared.element).into())
                    }
                    (_, _, inferred, _) => inferred.ok(),
                }
                .map(|shape| without_layouts(&shape))
            }
            _ => None,
        };
        derived.map_or_else(|| self.exporter.codec.result_shape(operation), Ok)
    }

    /// The shape of an array once a dimension's size is set. It is static if that size is the constant bound.
    fn resized(&self, array: InstructionId, dimension: usize, size: InstructionId) -> Option<Shape> {
        let mut shape = ArrayShape { layout: None, ..self.shape(array).as_array()?.clone() };
        let bound = *shape.dims.get(dimension)?;
        let is_bound = matches!(&self.computation[size].op, Op::Constant { literal }
            if matches!(&**literal, Literal::Array(size) if size.numbers().all(|size| size.as_integer() == Some(bound.into()))));
        shape.dynamic = shape.dynamic & !(1 << dimension) | u64::from(!is_bound) << dimension;
        Some(shape.into())
    }

    /// Whether import made this comparison with zero from a conversion to `pred`.
    fn was_convert(&self, op: &Op, inputs: &[Value<'c, 'a>]) -> bool {
        let is_zero = |value: Value<'c, 'a>| {
            let constant =
                value.definition().filter(|_| is_constant(value)).and_then(|(constant, _)| constant.find("value"));
            matches!(constant.map(|it| self.exporter.codec.literal(it)), Some(Ok(Literal::Array(array))) if array.stored_bytes().iter().all(|&byte| byte == 0))
        };
        self.notes.opcode == Some("convert")
            && *op == Op::Compare { direction: Direction::Ne, order: ComparisonType::Implied }
            && matches!(inputs, &[_, zero] if is_zero(zero))
    }

    fn was_add(&self, inputs: &[Value<'c, 'a>]) -> bool {
        let is_pred =
            |&value: &_| self.exporter.codec.array_of(value).is_ok_and(|array| array.element == ElementType::Pred);
        self.notes.opcode == Some("add") && inputs.iter().all(is_pred)
    }

    /// An op's first operand, and its shape.
    fn first_operand(&mut self, operation: OperationRef<'c, 'a>) -> Outcome<(InstructionId, ArrayShape)> {
        let operand = operation.operand(0).map_err(|_| Diagnostic::new("an operand is missing"))?;
        let id = self.value(operand)?;
        let array = self.shape(id).as_array().ok_or_else(|| Diagnostic::new("the operand must be a tensor"))?;
        Ok((id, ArrayShape { layout: None, ..array.clone() }))
    }

    fn result_array(&self, operation: OperationRef<'c, 'a>) -> Outcome<ArrayShape> {
        self.exporter.codec.array_of(operation.result(0).map_err(|_| Diagnostic::new("a result is missing"))?.into())
    }

    /// HLO's broadcast only adds dimensions. MLIR's also stretches those of size 1, and reorders them.
    fn broadcast(&mut self, operation: OperationRef<'c, 'a>, dimensions: &[i64]) -> Outcome<InstructionId> {
        let ((mut operand, input), mut result) = (self.first_operand(operation)?, self.result_array(operation)?);
        let is_kept =
            |&(from, &to): &(usize, &i64)| input.dims.get(from) != Some(&1) || result.dims.get(to as usize) == Some(&1);
        let mut kept: Vec<_> = dimensions.iter().take(input.rank()).enumerate().filter(is_kept).collect();
        if kept.len() < input.rank() {
            let shape = selected(&input, kept.iter().map(|&(from, _)| from));
            operand = self.push(Op::Reshape { inferred_dimension: None }, shape.into(), &[operand]);
        }
        if !kept.is_sorted_by_key(|&(_, to)| to) {
            let mut permutation: Dims = (0..kept.len() as i64).collect();
            permutation.sort_by_key(|&place| kept[place as usize].1);
            kept.sort_by_key(|&(_, to)| to);
            let shape = selected(&input, kept.iter().map(|&(from, _)| from));
            operand = self.push(Op::Transpose { permutation }, shape.into(), &[operand]);
        }
        // A new dimension has no size but its bound.
        if result.element_count().is_some() {
            let is_dynamic = |&&(from, &to): &&(usize, &i64)| {
                input.is_dynamic_dimension(from) && result.dims.get(to as usize) == input.dims.get(from)
            };
            result.dynamic = kept.iter().filter(is_dynamic).fold(0, |mask, &(_, to)| mask | 1 << to);
        }
        let dimensions = kept.into_iter().map(|(_, &to)| to).collect();
        Ok(self.push_main(Op::Broadcast { dimensions }, result.into(), &[operand], &[]))
    }

    fn with_scalars_broadcast(&mut self, operation: OperationRef<'c, 'a>, op: Op) -> Outcome<InstructionId> {
        let (mut operands, result) = (self.values(&operation.inputs())?, self.result_array(operation)?);
        for operand in operands.iter_mut().filter(|_| result.rank() > 0) {
            if let Some(scalar) = self.shape(*operand).as_array().filter(|array| array.rank() == 0) {
                let shape = result.with_element(scalar.element).into();
                *operand = self.push(Op::Broadcast { dimensions: Dims::new() }, shape, &[*operand]);
                self.shard(*operand, self.notes.sharding().cloned());
            }
        }
        Ok(self.push_main(op, result.into(), &operands, &[]))
    }

    /// MLIR's bitcast names the layout of its operand, and HLO's takes the one that its operand has.
    fn bitcast(&mut self, operation: OperationRef<'c, 'a>) -> Outcome<InstructionId> {
        let (source, target) = mlir::bitcast_layouts(&self.exporter.codec, operation)?;
        let ((mut operand, input), result) = (self.first_operand(operation)?, self.result_array(operation)?);
        if !has_order(self.shape(operand), &source) {
            let instruction = &mut self.computation[operand];
            let is_free =
                !self.settled.contains(&operand) && has_order(&instruction.shape, &Layout::row_major(input.rank()));
            if is_free
                && !matches!(instruction.op, Op::CustomCall { .. } | Op::GetTupleElement { .. } | Op::Constant { .. })
            {
                instruction.shape = laid_out(input, source);
            } else {
                operand = self.push(Op::Copy, laid_out(input, source), &[operand]);
            }
        }
        self.notes.shape.take_if(|shape| !has_order(shape, &target));
        let id = self.push_main(Op::Bitcast, laid_out(result, target), &[operand], &[]);
        self.settled.extend([operand, id]);
        Ok(id)
    }

    fn dynamic_reshape(&mut self, operation: OperationRef<'c, 'a>) -> Outcome<InstructionId> {
        let result = self.result_array(operation)?;
        let (&[input, sizes], Some(_)) = (&self.values(&operation.inputs())?[..], result.element_count()) else {
            return Err(no_opcode(operation));
        };
        let element = self.shape(sizes).as_array().map_or(ElementType::S32, |sizes| sizes.element);
        let mut operands = Ids::from_slice(&[input]);
        for start in 0..result.rank() as i64 {
            let slice = vec![SliceDimension { start, limit: start + 1, stride: 1 }];
            let size = self.push(Op::Slice { slice }, Shape::array(element, [1]), &[sizes]);
            let mut size = self.push(Op::Reshape { inferred_dimension: None }, Shape::array(element, []), &[size]);
            if element != ElementType::S32 {
                size = self.push(Op::Convert, Shape::array(ElementType::S32, []), &[size]);
            }
            operands.push(size);
        }
        Ok(self.push_main(Op::DynamicReshape, result.into(), &operands, &[]))
    }

    /// Groups along a batch dimension change nothing, so XLA makes that a plain product.
    fn chlo_ragged_dot(
        &mut self,
        operation: OperationRef<'c, 'a>,
        dims: Box<RaggedDotDims>,
        precision: Box<PrecisionConfig>,
    ) -> Outcome<InstructionId> {
        match &operation.inputs()[..] {
            [sides @ .., _] if dims.lhs_ragged.iter().all(|ragged| dims.dot.lhs_batch.contains(ragged)) => {
                self.ordinary(operation, Op::dot(*dims.dot, *precision), sides)
            }
            inputs => self.ordinary(operation, Op::RaggedDot { dims, precision }, inputs),
        }
    }

    fn call(&mut self, operation: OperationRef<'c, 'a>, is_composite: bool) -> Outcome<InstructionId> {
        let callee = self.exporter.computation(operation.callees().first().ok_or_else(|| malformed("callee"))?)?;
        // HLO has no place for a composite's regions, and its decomposition says all that it computes.
        let is_composite = is_composite && operation.region_count() == 0;
        if is_composite {
            let name = read(operation, "name", Attribute::as_str)?.ok_or_else(|| malformed("name"))?;
            let attributes =
                operation.find("composite_attributes").map_or_else(|| "{}".to_owned(), |it| it.to_string());
            self.notes.set_frontend_attribute(names::COMPOSITE_NAME, name);
            self.notes.set_frontend_attribute(names::COMPOSITE_ATTRIBUTES, attributes);
            self.notes.set_frontend_attribute(
                names::COMPOSITE_VERSION,
                read(operation, "version", Attribute::as_integer)?.unwrap_or(0),
            );
        } else if let Some(annotations) = &mut self.notes.annotations
            && let Some(config) = annotations.frontend_attributes.remove("backend_config")
        {
            annotations.backend_config = config.into_bytes();
        }
        let (operands, shape) =
            (self.values(&operation.inputs())?, self.exporter.module[callee].root_instruction().shape.clone());
        Ok(self.push_main(Op::Call { is_composite }, shape, &operands, &[callee]))
    }
}

/// An op without the attributes that only repeat a default, which HLO's readers leave out too.
pub(super) fn plain(mut op: Op) -> Op {
    let precision = match &mut op {
        Op::Compare {
            order: order @ (ComparisonType::Float | ComparisonType::Signed | ComparisonType::Unsigned),
            ..
        } => {
            *order = ComparisonType::Implied;
            return op;
        }
        Op::Dot { precision, .. } | Op::RaggedDot { precision, .. } => precision,
        Op::Convolution { convolution, .. } => &mut convolution.precision,
        _ => return op,
    };
    if precision.operands.iter().all(|&precision| precision == Precision::Default) {
        precision.operands.clear();
    }
    op
}

pub(super) fn no_opcode(operation: OperationRef) -> Diagnostic {
    let name = operation.full_name();
    let hint = if name.contains("dynamic") { " while its sizes are unknown" } else { "" };
    operation.error(format!("the op {name} has no form in HLO{hint}"))
}

/// An array with some of the dimensions of another.
pub(super) fn selected(array: &ArrayShape, dimensions: impl Iterator<Item = usize>) -> ArrayShape {
    let mut result = ArrayShape::scalar(array.element);
    for dimension in dimensions {
        result.dynamic |= u64::from(array.is_dynamic_dimension(dimension)).unbounded_shl(result.rank() as u32);
        result.dims.push(array.dims[dimension]);
    }
    result
}

fn has_order(shape: &Shape, layout: &Layout) -> bool {
    match shape.as_array().and_then(|array| array.layout.as_ref()) {
        Some(own) => own.minor_to_major == layout.minor_to_major,
        None => layout.is_row_major(),
    }
}

fn with_shape(literal: &Literal, shape: &ArrayShape) -> Literal {
    match literal {
        Literal::Array(array) => Literal::Array(array.reshaped(shape.clone()).unwrap_or_else(|| array.clone())),
        Literal::Elided(_) => Literal::Elided(shape.clone()),
        Literal::Tuple(_) => literal.clone(),
    }
}
