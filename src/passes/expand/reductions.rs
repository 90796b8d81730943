//! Reducers that work in a wider type than their inputs, and `select_and_scatter`.

use crate::diagnostic::Diagnostic;
use crate::ir::op::{ScatterDims, WindowDimension};
use crate::ir::{ArrayShape, ElementType, Op};
use crate::mlir::prelude::*;
use crate::passes::rewriter::{Values, body_of, short_name, types_of, values_of};
use crate::passes::{Outcome, Rewriter, Tensor};
use melior::ir::OperationRef;
use smallvec::smallvec;

/// Gives the operands of a reduction or a scatter, and the parameters of its reducer, the types of its results.
pub(super) fn promote<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>, operation: OperationRef<'c, 'a>) -> Outcome {
    let (block, terminator) = body_of(operation, 0)?;
    let (parameters, count) = (block.arguments().collect::<Values>(), operation.result_count());
    // A scatter has its indices between its inputs and its updates.
    let second_half = count + usize::from(short_name(operation) == "scatter");
    let operands = rewriter.operands(operation);
    for (index, &accumulator) in parameters[..count].iter().enumerate() {
        let ArrayShape { element, dims, .. } = rewriter.array_of(accumulator)?;
        if !dims.is_empty() {
            return Err(Diagnostic::new(format!(
                "{} cannot run: its reducer must take scalars",
                operation.full_name()
            )));
        }
        rewriter.build_before(operation);
        for place in [index, second_half + index] {
            rewriter.set_operand(operation, place, operands[place].convert(element).value());
        }
        let next = rewriter.tensor(parameters[count + index]);
        let (taken, uses) = (next.element(), next.value().uses());
        if taken != element {
            next.value().set_type(accumulator.r#type());
            rewriter.build_before(block.first_operation().unwrap_or(terminator));
            let narrowed = next.convert(taken).value();
            uses.for_each(|(user, place)| rewriter.set_operand(user, place, narrowed));
        }
    }
    Ok(())
}

/// Finds the position that each window selects, and scatters the source to those.
pub(super) fn select_and_scatter<'c: 'a, 'a>(
    operation: OperationRef<'c, 'a>,
    window: &[WindowDimension],
    operands: &[Tensor<'c, 'a>],
) -> Outcome<Tensor<'c, 'a>> {
    let (operand, source, initial) = (operands[0], operands[1], operands[2]);
    let (rewriter, dims) = (operand.rewriter(), operand.dims());
    let selected = selected_positions(operation, window, operand, &source.dims())?;

    let target = initial.convert(rewriter.result_array(operation, 0)?.element).broadcast(&[dims.iter().product()], &[]);
    let dimensions = ScatterDims {
        inserted_window_dims: smallvec![0],
        scatter_dims_to_operand_dims: smallvec![0],
        index_vector_dim: dims.len() as i64,
        ..Default::default()
    };
    let op = Op::Scatter { dims: Box::new(dimensions), indices_are_sorted: false, unique_indices: false };
    let parameters = types_of(&body_of(operation, 1)?.0.arguments().collect::<Values>());
    let scatter =
        rewriter.insert(&op, &values_of(&[target, selected, source]), &[target.value().r#type()], &[&parameters])?;
    rewriter.fill(scatter, 0, |pair| rewriter.splice(operation, 1, &pair))?;
    promote(rewriter, scatter)?;
    rewriter.build_before(operation);
    Ok(rewriter.tensor(scatter.outputs()[0]).reshape(&dims))
}

/// Row-major positions in the operand. A window that is all padding gives -1, which a scatter drops.
fn selected_positions<'c: 'a, 'a>(
    operation: OperationRef<'c, 'a>,
    window: &[WindowDimension],
    operand: Tensor<'c, 'a>,
    window_counts: &[i64],
) -> Outcome<Tensor<'c, 'a>> {
    let (rewriter, dims) = (operand.rewriter(), operand.dims());
    let index = super::loops::index_type(dims.iter().product());
    let elements: [ElementType; 2] = [operand.element(), index];
    let inputs =
        [operand, rewriter.positions(index, &dims), rewriter.scalar(elements[0], 0), rewriter.scalar(index, -1)];
    let results =
        rewriter.types_for(elements.map(|element| ArrayShape::new(element, window_counts.iter().copied())))?;
    let scalars = rewriter.types_for([elements, elements].concat().into_iter().map(ArrayShape::scalar))?;
    let search =
        rewriter.insert(&Op::ReduceWindow { window: window.to_vec() }, &values_of(&inputs), &results, &[&scalars])?;
    rewriter.fill(search, 0, |parameters| {
        let [best, best_at, next, next_at] = std::array::from_fn(|index| rewriter.tensor(parameters[index]));
        let prefers_best = rewriter.tensor(rewriter.splice(operation, 0, &values_of(&[best, next]))?[0]);
        let keeps = (prefers_best & best_at.ge(0)) | next_at.lt(0);
        Ok(values_of(&[keeps.select(best, next), keeps.select(best_at, next_at)]))
    })?;
    Ok(rewriter.tensor(search.outputs()[1]))
}
