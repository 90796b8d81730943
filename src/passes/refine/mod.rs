//! Makes dynamic sizes static, by carrying what is known of shapes and small constants forward through a program.

mod calls;
mod dynamic;
mod platform;

pub(super) use dynamic::static_form;
pub(super) use platform::select_cpu_platform;

use super::fold::{Evaluator, chosen_branch};
use super::inline::inline_calls;
use super::rewriter::{Values, blocks_of, body_of, call_target, inner_first, short_name};
use super::verify::Checker;
use super::{Outcome, Rewriter};
use crate::diagnostic::Diagnostic;
use crate::ir::{ArrayShape, Op, Shape, rules};
use crate::mlir::prelude::*;
use melior::ir::{OperationRef, Value};

/// Gives a function's array parameters, those in tuples too, these shapes.
pub(super) fn set_input_shapes<'c, 'a>(
    rewriter: &'a Rewriter<'c, 'a>,
    function: OperationRef<'c, 'a>,
    inputs: &[ArrayShape],
) -> Outcome {
    fn substitute<'s>(shape: &Shape, inputs: &mut impl Iterator<Item = &'s ArrayShape>) -> Option<Shape> {
        Some(match shape {
            Shape::Array(_) => ArrayShape { layout: None, ..inputs.next()?.clone() }.into(),
            Shape::Tuple(elements) => {
                Shape::Tuple(elements.iter().map(|element| substitute(element, inputs)).collect::<Option<_>>()?)
            }
            other => other.clone(),
        })
    }
    let parameters: Values = body_of(function, 0)?.0.arguments().collect();
    let declared =
        Shape::Tuple(parameters.iter().map(|&parameter| rewriter.shape_of(parameter)).collect::<Outcome<_>>()?);
    let rest = &mut inputs.iter();
    let given = substitute(&declared, rest).filter(|given| rest.len() == 0 && rules::compatible(given, &declared));
    let Some(Shape::Tuple(given)) = given else {
        let found = Shape::Tuple(inputs.iter().cloned().map(Shape::Array).collect());
        return Err(function.error(format!("the inputs do not fit the program: expected {declared}, found {found}")));
    };
    for ((parameter, shape), old) in parameters.iter().zip(&given).zip(declared.as_tuple().unwrap_or_default()) {
        if shape != old {
            parameter.set_type(rewriter.type_for(shape)?);
        }
    }
    rewriter.update_signature(function)
}

/// Fixes every size that follows from the parameters' types, and checks `shape_assertion` calls. If there is
/// anything to fix, calls are inlined first.
pub(super) fn refine_shapes<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>) -> Outcome {
    if needs_refining(rewriter) { refine_all(rewriter) } else { Ok(()) }
}

/// Refines and checks again every op, as one must after the type of any value has changed.
pub(super) fn refine_all<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>) -> Outcome {
    inline_calls(rewriter)?;
    let mut refiner =
        Refiner { rewriter, checker: Checker::new(rewriter, rewriter.module()), evaluator: Evaluator::new(rewriter) };
    for function in rewriter.functions().into_iter().filter(|function| function.body(0).is_some()) {
        refiner.region(function, 0)?;
        rewriter.update_signature(function)?;
    }
    super::simplify::erase_unused(rewriter);
    Ok(())
}

/// Replaces the dynamic ops whose sizes are constants, and changes no type.
pub(super) fn make_ops_static<'c, 'a>(rewriter: &'a Rewriter<'c, 'a>) -> Outcome {
    let mut evaluator = Evaluator::new(rewriter);
    rewriter.rewrite(|operation| {
        let applies = dynamic::is_dynamic(short_name(operation)) && rewriter.result_array(operation, 0)?.is_static();
        if applies { dynamic::make_static(rewriter, &mut evaluator, operation) } else { Ok(None) }
    })
}

/// Whether a value has a size that is known only at run time.
pub(super) fn has_dynamic_size<'c: 'a, 'a>(rewriter: &Rewriter<'c, 'a>, value: Value<'c, 'a>) -> bool {
    rewriter
        .shape_of(value)
        .is_ok_and(|shape| shape.leaves().filter_map(Shape::as_array).any(|array| !array.is_static()))
}

/// Whether anything in the module depends on a size that its types do not fix.
pub(super) fn needs_refining<'c: 'a, 'a>(rewriter: &Rewriter<'c, 'a>) -> bool {
    inner_first(rewriter.module()).into_iter().any(|operation| involves_dynamic_sizes(rewriter, operation))
}

fn involves_dynamic_sizes<'c: 'a, 'a>(rewriter: &Rewriter<'c, 'a>, operation: OperationRef<'c, 'a>) -> bool {
    let name = short_name(operation);
    let parameters = blocks_of(operation).flat_map(BlockExt::arguments);
    dynamic::is_dynamic(name)
        || name.ends_with("_dimension_size")
        || call_target(operation).is_some_and(calls::concerns_shapes)
        || parameters.chain(operation.outputs()).any(|value| has_dynamic_size(rewriter, value))
}

struct Refiner<'c, 'a> {
    rewriter: &'a Rewriter<'c, 'a>,
    checker: Checker<'c, 'a>,
    evaluator: Evaluator<'c, 'a>,
}

impl<'c: 'a, 'a> Refiner<'c, 'a> {
    /// Recurses no deeper than inlining lets regions nest.
    fn region(&mut self, parent: OperationRef<'c, 'a>, region: usize) -> Outcome {
        let rewriter = self.rewriter;
        let mut operations = body_of(parent, region)?.0.operations().filter(|operation| !operation.is_return());
        operations.try_for_each(|operation| rewriter.apply(operation, |operation| self.refine(operation)))
    }

    fn refine(&mut self, operation: OperationRef<'c, 'a>) -> Outcome<Option<Values<'c, 'a>>> {
        let (rewriter, name) = (self.rewriter, short_name(operation));
        if name.ends_with("constant") || rewriter.blank(operation).is_none() {
            return Ok(None);
        }
        if let Some(branch) = chosen_branch(operation, |selector| self.evaluator.integers(selector)) {
            self.region(operation, branch)?;
            rewriter.build_before(operation);
            return rewriter.splice(operation, branch, &[]).map(Some);
        }
        for region in 0..operation.region_count() {
            if name == "while" {
                let parameters = body_of(operation, region)?.0.arguments();
                parameters.zip(operation.inputs()).for_each(|(parameter, state)| parameter.set_type(state.r#type()));
            }
            self.region(operation, region)?;
        }
        rewriter.build_before(operation);
        self.narrow_results(operation, self.checker.refined_results(operation)?)?;
        match name {
            "get_dimension_size" => self
                .evaluator
                .literal(operation.outputs()[0])
                .map_or(Ok(None), |size| rewriter.constant(size).replacement()),
            "set_dimension_size" => self.set_dimension_size(operation),
            "custom_call" => self.custom_call(operation),
            "rng" => dynamic::make_static(rewriter, &mut self.evaluator, operation),
            _ if dynamic::is_dynamic(name) => dynamic::make_static(rewriter, &mut self.evaluator, operation),
            _ => Ok(None),
        }
    }

    fn narrow_results(&self, operation: OperationRef<'c, 'a>, shapes: Vec<Shape>) -> Outcome {
        for (result, shape) in operation.outputs().into_iter().zip(shapes) {
            let ty = result.r#type();
            if (ty.is_ranked_tensor() || ty.is_tuple()) && self.rewriter.shape(ty)? != shape {
                result.set_type(self.rewriter.type_for(&shape)?);
            }
        }
        Ok(())
    }

    /// With a known size, it is a slice.
    fn set_dimension_size(&mut self, operation: OperationRef<'c, 'a>) -> Outcome<Option<Values<'c, 'a>>> {
        let (Op::SetDimensionSize { dimension }, &[operand, size]) =
            (self.rewriter.decode(operation)?, &self.rewriter.operands(operation)[..])
        else {
            return Ok(None);
        };
        let (shape, dimension) = (operand.shape(), dimension.0 as usize);
        match self.evaluator.integers(size.value()).as_deref() {
            Some(&[size]) if shape.is_static() && (0..=shape.dims[dimension]).contains(&size) => {
                operand.slice(dimension, 0..size).replacement()
            }
            Some(&[size]) if shape.is_static() => Err(Diagnostic::new(format!(
                "set_dimension_size: dimension {dimension} of {shape} cannot take the size {size}"
            ))),
            _ => Ok(None),
        }
    }
}
