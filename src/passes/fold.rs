//! Evaluates ops on constants, with the same arithmetic that generated code has.

use super::rewriter::short_name;
use crate::ir::op::PaddingDimension;
use crate::ir::{ArrayLiteral, ArrayShape, Dims, Literal, Number, Op};
use crate::mlir::prelude::*;
use crate::mlir::{Codec, ValueMap};
use crate::scalar::{self, Exprs};
use melior::ir::attribute::DenseElementsAttribute;
use melior::ir::{OperationRef, Value};

/// The most elements that are computed one by one. An array of one repeated value may have any number.
const MAX_ELEMENTS: usize = 1024;

/// The value of a constant that is small, or one repeated element.
pub(super) fn constant<'c: 'a, 'a>(codec: &Codec<'c>, value: Value<'c, 'a>) -> Option<ArrayLiteral> {
    let (operation, _) = value.definition().filter(|(operation, _)| operation.full_name().ends_with(".constant"))?;
    let elements = operation.find("value")?;
    let is_small = codec.array_of(value).ok()?.element_count()? <= MAX_ELEMENTS;
    match (is_small || DenseElementsAttribute::try_from(elements).is_ok_and(|dense| dense.is_splat()))
        .then(|| codec.literal(elements))?
    {
        Ok(Literal::Array(array)) => Some(array),
        _ => None,
    }
}

/// The elements of a constant that holds a few integers.
pub(super) fn constant_integers<'c: 'a, 'a>(codec: &Codec<'c>, value: Value<'c, 'a>) -> Option<Dims> {
    integers(&constant(codec, value)?)
}

fn integers(literal: &ArrayLiteral) -> Option<Dims> {
    (literal.shape().element_count()? <= MAX_ELEMENTS).then_some(())?;
    literal.numbers().map(|number| i64::try_from(number.as_integer()?).ok()).collect()
}

/// Works out, on demand, the values that follow from constants and static sizes.
pub(super) struct Evaluator<'c, 'a> {
    codec: &'a Codec<'c>,
    values: ValueMap<Option<ArrayLiteral>>,
}

impl<'c: 'a, 'a> Evaluator<'c, 'a> {
    pub fn new(codec: &'a Codec<'c>) -> Self {
        Self { codec, values: ValueMap::default() }
    }

    /// The elements of a short list of integers, if they are known.
    pub fn integers(&mut self, value: Value<'c, 'a>) -> Option<Dims> {
        integers(&self.literal(value)?)
    }

    pub fn literal(&mut self, wanted: Value<'c, 'a>) -> Option<ArrayLiteral> {
        let mut pending = vec![wanted];
        while let Some(&value) = pending.last() {
            if !self.values.contains_key(&value.key()) {
                let operation = value
                    .definition()
                    .map(|(operation, _)| operation)
                    .filter(|operation| operation.region_count() == 0);
                let operands = operation
                    .filter(|&operation| short_name(operation) != "get_dimension_size")
                    .map(OperationExt::inputs);
                let before = pending.len();
                pending
                    .extend(operands.into_iter().flatten().filter(|operand| !self.values.contains_key(&operand.key())));
                if pending.len() > before {
                    continue;
                }
                let known = |operand: Value| self.values.get(&operand.key())?.clone();
                let literal = constant(self.codec, value).or_else(|| fold(self.codec, operation?, known));
                self.values.insert(value.key(), literal);
            }
            pending.pop();
        }
        self.values[&wanted.key()].clone()
    }
}

/// The result of an op, if `known` gives enough of its operands.
pub(super) fn fold<'c: 'a, 'a>(
    codec: &Codec<'c>,
    operation: OperationRef<'c, 'a>,
    known: impl Fn(Value<'c, 'a>) -> Option<ArrayLiteral>,
) -> Option<ArrayLiteral> {
    let (inputs, &[result]) = (operation.inputs(), &operation.outputs()[..]) else { return None };
    let name = short_name(operation);
    if name == "get_dimension_size" {
        let Op::GetDimensionSize { dimension } = codec.decode(operation).ok()? else { return None };
        let operand =
            codec.array_of(inputs[0]).ok().filter(|array| !array.is_dynamic_dimension(dimension.0 as usize))?;
        let size = i32::try_from(operand.dims[dimension.0 as usize]).ok()?;
        return ArrayLiteral::from_numbers(codec.array_of(result).ok()?, [Number::Integer(size.into())]);
    }
    if inputs.is_empty() && name != "iota" {
        return None;
    }
    let operands: Vec<ArrayLiteral> = inputs.into_iter().map(known).collect::<Option<_>>()?;
    evaluate(&codec.decode(operation).ok()?, &operands, codec.array_of(result).ok().filter(ArrayShape::is_static)?)
}

fn evaluate(op: &Op, operands: &[ArrayLiteral], result: ArrayShape) -> Option<ArrayLiteral> {
    let is_movement = matches!(
        op,
        Op::Broadcast { .. } | Op::Reshape { .. } | Op::Transpose { .. } | Op::Reverse { .. } | Op::Slice { .. }
    );
    let is_elementwise = op.is_elementwise() || (*op == Op::BitcastConvert && operands[0].shape().dims == result.dims);
    if !(is_movement || is_elementwise || matches!(op, Op::Iota { .. } | Op::Pad { .. } | Op::Concatenate { .. })) {
        return None;
    }
    let is_uniform = (is_movement || is_elementwise) && operands.iter().all(|operand| operand.splat().is_some());
    let count = if is_uniform { 1 } else { result.element_count().filter(|&count| count <= MAX_ELEMENTS)? };
    let mut bytes = Vec::new();
    for position in 0..count {
        if is_elementwise {
            let exprs = &mut Exprs::default();
            let element = |operand: &ArrayLiteral| {
                scalar::Value::from_bytes(exprs, operand.shape().element, operand.element(position))
            };
            let elements: Vec<_> = operands.iter().map(element).collect();
            bytes.extend(scalar::apply(exprs, op, &elements, result.element).ok()?.to_bytes(exprs)?);
        } else if is_uniform || matches!(op, Op::Reshape { .. }) {
            bytes.extend(operands[0].element(position));
        } else if let Op::Iota { dimension } = op {
            result
                .element
                .write(Number::Integer(index_at(position, &result.dims)[*dimension as usize].into()), &mut bytes);
        } else {
            let (operand, index) = source(op, operands, index_at(position, &result.dims))?;
            let position =
                index.iter().zip(&operand.shape().dims).fold(0, |position, (index, size)| position * size + index);
            bytes.extend(operand.element(position as usize));
        }
    }
    ArrayLiteral::new(result, bytes)
}

fn index_at(position: usize, dims: &[i64]) -> Dims {
    let (mut index, mut rest) = (Dims::from(dims), position as i64);
    for entry in index.iter_mut().rev() {
        (*entry, rest) = (rest % *entry, rest / *entry);
    }
    index
}

/// The operand, and the index in it, from which an op that moves elements takes the one at `index`.
fn source<'l>(op: &Op, operands: &'l [ArrayLiteral], mut index: Dims) -> Option<(&'l ArrayLiteral, Dims)> {
    let first = operands.first()?;
    let dims = &first.shape().dims;
    match op {
        Op::Broadcast { dimensions } => {
            index = dimensions.iter().zip(dims).map(|(&to, size)| index[to as usize] % size).collect()
        }
        Op::Transpose { permutation } => {
            permutation.iter().zip(index.clone()).for_each(|(&from, entry)| index[from as usize] = entry)
        }
        Op::Reverse { dimensions } => dimensions
            .iter()
            .for_each(|&place| index[place as usize] = dims[place as usize] - 1 - index[place as usize]),
        Op::Slice { slice } => {
            index.iter_mut().zip(slice).for_each(|(entry, range)| *entry = range.start + *entry * range.stride)
        }
        Op::Pad { padding } => {
            for ((entry, &PaddingDimension { low, interior, .. }), &size) in index.iter_mut().zip(padding).zip(dims) {
                let (offset, step) = (*entry - low, interior + 1);
                if offset < 0 || offset % step != 0 || offset / step >= size {
                    return Some((&operands[1], Dims::new()));
                }
                *entry = offset / step;
            }
        }
        Op::Concatenate { dimension } => {
            for operand in operands {
                let (entry, size) = (&mut index[dimension.0 as usize], operand.shape().dims[dimension.0 as usize]);
                if *entry < size {
                    return Some((operand, index));
                }
                *entry -= size;
            }
            return None;
        }
        _ => return None,
    }
    Some((first, index))
}

/// The branch that an op takes, if it is a conditional and `known` gives its selector.
pub(super) fn chosen_branch<'c: 'a, 'a>(
    operation: OperationRef<'c, 'a>,
    known: impl FnOnce(Value<'c, 'a>) -> Option<Dims>,
) -> Option<usize> {
    let name = Some(short_name(operation)).filter(|name| matches!(*name, "if" | "case"))?;
    let (selector, last) = (*known(operation.inputs()[0])?.first()?, operation.region_count() - 1);
    Some(if name == "if" {
        (selector == 0).into()
    } else {
        usize::try_from(selector).map_or(last, |index| index.min(last))
    })
}
