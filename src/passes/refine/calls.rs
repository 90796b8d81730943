//! The custom calls with which JAX spells what depends on symbolic sizes.

use super::super::rewriter::{Values, call_target, types_of};
use super::{Outcome, Refiner};
use crate::diagnostic::Diagnostic;
use crate::ir::op::WindowDimension;
use crate::ir::{ArrayShape, Dims, Op, Shape, rules};
use crate::mlir::backend_config;
use crate::mlir::prelude::*;
use melior::ir::{Attribute, OperationRef, Value};

const SHAPE_OPERANDS: &str = "indices_of_shape_operands";

/// Whether refining shapes does away with the calls of a target.
pub(super) fn concerns_shapes(target: &str) -> bool {
    target == "shape_assertion" || target.starts_with("stablehlo.")
}

type Replacement<'c, 'a> = Outcome<Option<Values<'c, 'a>>>;

impl<'c: 'a, 'a> Refiner<'c, 'a> {
    pub(super) fn custom_call(&mut self, call: OperationRef<'c, 'a>) -> Replacement<'c, 'a> {
        if !self.take_result_shapes(call)? {
            return Ok(None);
        }
        let operands = call.inputs();
        match (call_target(call).unwrap_or_default(), &operands[..]) {
            ("shape_assertion", [condition, details @ ..]) => self.assertion(call, *condition, details),
            ("stablehlo.shape_refinement_operand_wrapper", [operand, _]) => Ok(Some([*operand][..].into())),
            ("stablehlo.dynamic_top_k", &[operand, k]) => {
                let Some(&[k]) = self.evaluator.integers(k).as_deref() else { return Ok(None) };
                self.replace_with(call, &Op::TopK { k, largest: true, is_stable: true }, &[operand])
            }
            ("stablehlo.dynamic_approx_top_k", [inputs @ .., k]) => self.approximate_top_k(call, inputs, *k),
            ("stablehlo.dynamic_rng_bit_generator", &[state, shape]) => self.random_bits(call, state, shape),
            ("stablehlo.dynamic_reduce_window", _) => self.reduce_window(call),
            ("Sharding" | "mhlo.erf" | "mhlo.tan" | "LayoutConstraint" | "annotate_device_placement", &[operand]) => {
                self.narrow(call, vec![self.rewriter.shape_of(operand)?]).map(|()| None)
            }
            _ => Ok(None),
        }
    }

    /// Gives a call's results shapes that must fit those it declares.
    fn narrow(&self, call: OperationRef<'c, 'a>, shapes: Vec<Shape>) -> Outcome {
        let declared = self.rewriter.shape(self.rewriter.tuple_type(&types_of(&call.outputs())))?;
        let found = Shape::Tuple(shapes.clone());
        if !rules::compatible(&declared, &found) {
            return Err(Diagnostic::new(format!(
                "custom_call: the results have the wrong shapes: expected {found}, found {declared}"
            )));
        }
        self.narrow_results(call, shapes)
    }

    /// The shape of a result, with the sizes that a value lists.
    fn listed_shape(&mut self, result: Value<'c, 'a>, sizes: Value<'c, 'a>) -> Option<Shape> {
        let sizes = self.evaluator.integers(sizes).filter(|sizes| sizes.iter().all(|&size| size >= 0))?;
        Some(Shape::array(self.rewriter.array_of(result).ok()?.element, sizes))
    }

    /// Moves into a call's types the shapes that it has as operands. False if they are not known.
    fn take_result_shapes(&mut self, call: OperationRef<'c, 'a>) -> Outcome<bool> {
        let Some(places) = call.find(SHAPE_OPERANDS).and_then(Attribute::as_integers) else { return Ok(true) };
        let operands = call.inputs();
        let shape = |(result, &place)| self.listed_shape(result, *operands.get(place as usize)?);
        let Some(shapes) = call.outputs().into_iter().zip(&places).map(shape).collect() else { return Ok(false) };
        self.narrow(call, shapes)?;
        fn others<T>(all: impl IntoIterator<Item = T>, places: &[i64]) -> Vec<T> {
            all.into_iter().zip(0..).filter(|(_, place)| !places.contains(place)).map(|(item, _)| item).collect()
        }
        self.rewriter.set_operands(call, &others(operands, &places));
        if let Some(layouts) = call.find("operand_layouts").and_then(Attribute::as_array) {
            self.rewriter.set_attribute(call, "operand_layouts", self.rewriter.array(&others(layouts, &places)));
        }
        self.rewriter.remove_attribute(call, SHAPE_OPERANDS);
        self.checker.verify(call).map(|()| true)
    }

    fn assertion(
        &mut self,
        call: OperationRef<'c, 'a>,
        condition: Value<'c, 'a>,
        details: &[Value<'c, 'a>],
    ) -> Replacement<'c, 'a> {
        let Some(&[holds]) = self.evaluator.integers(condition).as_deref() else { return Ok(None) };
        if holds != 0 {
            return Ok(Some(Values::new()));
        }
        let mut message =
            call.find("error_message").and_then(Attribute::as_str).unwrap_or("no reason is given").to_owned();
        for (index, &detail) in details.iter().enumerate() {
            if let Some(&[value]) = self.evaluator.integers(detail).as_deref() {
                message = message.replace(&format!("{{{index}}}"), &value.to_string());
            }
        }
        Err(Diagnostic::new(format!("a shape assertion fails: {message}")))
    }

    /// An op in the place of a call, with its shapes checked and refined.
    fn replace_with(&self, call: OperationRef<'c, 'a>, op: &Op, operands: &[Value<'c, 'a>]) -> Replacement<'c, 'a> {
        self.refined(self.rewriter.insert(op, operands, &types_of(&call.outputs()), &[])?)
    }

    fn refined(&self, new: OperationRef<'c, 'a>) -> Replacement<'c, 'a> {
        self.narrow_results(new, self.checker.refined_results(new)?)?;
        Ok(Some(new.outputs()))
    }

    fn random_bits(
        &mut self,
        call: OperationRef<'c, 'a>,
        state: Value<'c, 'a>,
        sizes: Value<'c, 'a>,
    ) -> Replacement<'c, 'a> {
        let output = call.outputs().get(1).and_then(|&output| self.listed_shape(output, sizes));
        let (Some(output), Some(algorithm)) = (output, call.find("rng_algorithm")) else { return Ok(None) };
        self.narrow(call, vec![self.rewriter.shape_of(state)?, output])?;
        let (attributes, results) = ([("rng_algorithm", algorithm)], types_of(&call.outputs()));
        self.refined(self.rewriter.insert_named("stablehlo.rng_bit_generator", &[state], &results, &attributes, &[]))
    }

    /// The operands are inputs, initial values and five lists that describe the window.
    fn reduce_window(&mut self, call: OperationRef<'c, 'a>) -> Replacement<'c, 'a> {
        let (rewriter, operands) = (self.rewriter, call.inputs());
        let (Some((data, lists)), &[reducer]) = (operands.split_last_chunk::<5>(), &call.callees()[..]) else {
            return Ok(None);
        };
        let [Some(sizes), Some(strides), Some(base), Some(dilations), Some(padding)] =
            lists.map(|list| self.evaluator.integers(list))
        else {
            return Ok(None);
        };
        let dimension = |place: usize| {
            Some(WindowDimension {
                size: sizes[place],
                stride: *strides.get(place)?,
                padding_low: *padding.get(2 * place)?,
                padding_high: *padding.get(2 * place + 1)?,
                base_dilation: *base.get(place)?,
                window_dilation: *dilations.get(place)?,
                reversed: false,
            })
        };
        let Some(window) = (0..sizes.len()).map(dimension).collect() else { return Ok(None) };
        let reducer = rewriter.function(reducer)?;
        let parameters = super::super::functions::signature(rewriter, reducer)?.0;
        let new = rewriter.insert(&Op::ReduceWindow { window }, data, &types_of(&call.outputs()), &[&parameters])?;
        rewriter.fill(new, 0, |arguments| rewriter.splice_copy(reducer, 0, &arguments))?;
        self.refined(new)
    }

    fn approximate_top_k(
        &mut self,
        call: OperationRef<'c, 'a>,
        inputs: &[Value<'c, 'a>],
        k: Value<'c, 'a>,
    ) -> Replacement<'c, 'a> {
        let rewriter = self.rewriter;
        let config = backend_config(call).and_then(Attribute::as_dictionary).unwrap_or_default();
        let along = config.iter().find(|(name, _)| *name == "reduction_dim").and_then(|(_, along)| along.as_integer());
        let (Some(&[k @ (0..)]), Some(along)) = (self.evaluator.integers(k).as_deref(), along) else { return Ok(None) };
        let result = |&input| {
            let ArrayShape { element, dims, .. } = rewriter.array_of(input)?;
            Ok(Shape::array(
                element,
                dims.into_iter().zip(0..).map(|(size, place)| if place == along { k } else { size }).collect::<Dims>(),
            ))
        };
        self.narrow(call, inputs[..inputs.len() / 2].iter().map(result).collect::<Outcome<_>>()?)?;
        let config: Vec<_> =
            config.into_iter().filter(|(name, _)| *name != "top_k").chain([("top_k", rewriter.integer(k))]).collect();
        rewriter.set_operands(call, inputs);
        rewriter.set_attribute(call, "call_target_name", rewriter.string("ApproxTopK"));
        rewriter.set_attribute(call, "mhlo.backend_config", rewriter.dictionary(&config));
        Ok(None)
    }
}
