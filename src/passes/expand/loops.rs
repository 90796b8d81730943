//! `map` and `scan`.

use super::{Replacement, require_static};
use crate::diagnostic::Diagnostic;
use crate::ir::{ArrayShape, Dims, ElementType, Op};
use crate::mlir::ValueMap;
use crate::mlir::prelude::*;
use crate::passes::rewriter::{body_of, types_of, values_of};
use crate::passes::{Outcome, Rewriter, Tensor};
use melior::ir::{Attribute, BlockRef, OperationRef, Value};

type Tensors<'c, 'a> = Vec<Tensor<'c, 'a>>;

/// The narrowest usual type that counts to `count`.
pub(super) fn index_type(count: i64) -> ElementType {
    if i32::try_from(count).is_ok() { ElementType::S32 } else { ElementType::S64 }
}

/// Builds a loop that takes `state` through `step` for each index below `count`.
fn counted_loop<'c: 'a, 'a>(
    rewriter: &'a Rewriter<'c, 'a>,
    count: i64,
    state: Tensors<'c, 'a>,
    step: impl FnOnce(Tensor<'c, 'a>, &[Tensor<'c, 'a>]) -> Outcome<Tensors<'c, 'a>>,
) -> Outcome<Tensors<'c, 'a>> {
    if count == 0 {
        return Ok(state);
    }
    let initial = values_of(&[vec![rewriter.scalar(index_type(count), 0)], state].concat());
    let types = types_of(&initial);
    let operation = rewriter.insert(&Op::While, &initial, &types, &[&types, &types])?;
    rewriter.fill(operation, 0, |state| Ok(values_of(&[rewriter.tensor(state[0]).lt(count)])))?;
    rewriter.fill(operation, 1, |state| {
        let state = rewriter.tensors(state);
        let next = step(state[0], &state[1..])?;
        Ok(values_of(&[vec![state[0] + 1], next].concat()))
    })?;
    Ok(rewriter.tensors(operation.outputs().into_iter().skip(1)))
}

impl<'c: 'a, 'a> Tensor<'c, 'a> {
    /// The sizes of one layer of the array along a dimension, and where the layer at `index` starts.
    fn layer_at(self, dimension: usize, index: Self) -> (Dims, Vec<Self>) {
        let mut sizes = self.dims();
        sizes.iter_mut().skip(dimension).take(1).for_each(|size| *size = 1);
        let zero = index.like(0);
        let start = (0..sizes.len()).map(|place| if place == dimension { index } else { zero }).collect();
        (sizes, start)
    }

    /// The layer at an index of a dimension, without that dimension.
    fn layer(self, dimension: usize, index: Self) -> Self {
        let (sizes, start) = self.layer_at(dimension, index);
        let kept: Dims =
            sizes.iter().enumerate().filter(|(place, _)| *place != dimension).map(|(_, &size)| size).collect();
        self.rewriter().build(Op::DynamicSlice { sizes }, &[vec![self], start].concat()).reshape(&kept)
    }

    fn with_layer(self, dimension: usize, index: Self, layer: Self) -> Self {
        let (sizes, start) = self.layer_at(dimension, index);
        self.rewriter().build(Op::DynamicUpdateSlice, &[vec![self, layer.reshape(&sizes)], start].concat())
    }
}

/// A region of elementwise ops on scalars, which can therefore be applied to whole arrays.
#[derive(Clone, Copy)]
pub(super) struct ElementwiseRegion<'c, 'a> {
    block: BlockRef<'c, 'a>,
    terminator: OperationRef<'c, 'a>,
}

impl<'c: 'a, 'a> ElementwiseRegion<'c, 'a> {
    pub fn of(rewriter: &Rewriter<'c, 'a>, operation: OperationRef<'c, 'a>, region: usize) -> Option<Self> {
        let (block, terminator) = body_of(operation, region).ok()?;
        let is_scalar = |inner: OperationRef<'c, 'a>| {
            let is_simple =
                rewriter.blank(inner).is_some_and(|op| op.is_elementwise() || matches!(op, Op::Constant { .. }));
            inner == terminator || (is_simple && rewriter.result_array(inner, 0).is_ok_and(|result| result.rank() == 0))
        };
        block.operations().all(is_scalar).then_some(Self { block, terminator })
    }

    /// Its first result for each element of some arrays of one size.
    pub fn apply(self, inputs: &[Tensor<'c, 'a>]) -> Outcome<Tensor<'c, 'a>> {
        let (model, rewriter) = (inputs[0], inputs[0].rewriter());
        let mut wholes: ValueMap<Tensor> = self.block.arguments().map(Value::key).zip(inputs.iter().copied()).collect();
        let whole = |wholes: &ValueMap<Tensor<'c, 'a>>, value: Value<'c, 'a>| {
            model.like(wholes.get(&value.key()).copied().unwrap_or(rewriter.tensor(value)))
        };
        for inner in self.block.operations().filter(|&inner| inner != self.terminator) {
            let operands: Tensors = inner.inputs().into_iter().map(|operand| whole(&wholes, operand)).collect();
            let scalar = rewriter.result_array(inner, 0)?;
            let shape = if operands.is_empty() { scalar } else { model.shape().with_element(scalar.element) };
            wholes.insert(inner.outputs()[0].key(), rewriter.build_as(rewriter.decode(inner)?, &operands, shape));
        }
        Ok(whole(&wholes, self.terminator.inputs()[0]))
    }
}

/// A function of elementwise ops is applied to whole arrays. Any other runs in a loop.
pub(super) fn map<'c: 'a, 'a>(operation: OperationRef<'c, 'a>, inputs: &[Tensor<'c, 'a>]) -> Outcome<Tensor<'c, 'a>> {
    let (rewriter, result) = (inputs[0].rewriter(), inputs[0].rewriter().result_array(operation, 0)?);
    if let Some(function) = ElementwiseRegion::of(rewriter, operation, 0) {
        return function.apply(inputs);
    }
    let count = result.dims.iter().product();
    let flat: Tensors = inputs.iter().map(|input| input.reshape(&[count])).collect();
    let output = counted_loop(
        rewriter,
        count,
        vec![rewriter.zeros(ArrayShape::new(result.element, [count]))],
        |index, output| {
            let elements: Tensors = flat.iter().map(|input| input.layer(0, index)).collect();
            let element = rewriter.splice(operation, 0, &values_of(&elements))?[0];
            Ok(vec![output[0].with_layer(0, index, rewriter.tensor(element))])
        },
    )?;
    Ok(output[0].reshape(&result.dims))
}

/// A loop whose state is the outputs and then the carries, as the op's results are.
pub(in crate::passes) fn scan<'c, 'a>(
    rewriter: &'a Rewriter<'c, 'a>,
    operation: OperationRef<'c, 'a>,
) -> Replacement<'c, 'a> {
    let Op::Scan { dimension, carries, is_reverse, .. } = rewriter.decode(operation)? else { return Ok(None) };
    require_static(rewriter, operation)?;
    let (operands, dimension) = (rewriter.operands(operation), dimension.0 as usize);
    let (inputs, initial) = operands.split_at(operands.len() - carries as usize);
    let output_count = operation.result_count() - initial.len();
    let blank = |index| Ok(rewriter.zeros(rewriter.result_array(operation, index)?));
    let outputs: Tensors = (0..output_count).map(blank).collect::<Outcome<_>>()?;
    let length = inputs.iter().chain(&outputs).next().and_then(|array| array.dims().get(dimension).copied());
    let length = length.or_else(|| operation.find("scan_dim_size").and_then(Attribute::as_integer));
    let length =
        length.ok_or_else(|| Diagnostic::new("scan: with no inputs and no outputs, scan_dim_size must be given"))?;
    let results = counted_loop(rewriter, length, [&outputs, initial].concat(), |step, state| {
        let index = if is_reverse { step.like(length - 1) - step } else { step };
        let (outputs, carries) = state.split_at(output_count);
        let arguments: Tensors =
            inputs.iter().map(|input| input.layer(dimension, index)).chain(carries.iter().copied()).collect();
        let mut next = rewriter.tensors(rewriter.splice(operation, 0, &values_of(&arguments))?);
        next.iter_mut().zip(outputs).for_each(|(layer, output)| *layer = output.with_layer(dimension, index, *layer));
        Ok(next)
    })?;
    Ok(Some(values_of(&results)))
}
