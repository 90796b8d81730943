//! The rules of ops that work element by element.

use super::size::{Size, Sizes, array_of, common_sizes, sizes_fit};
use super::{Rule, Site, Violation};
use crate::ir::op::{BinaryOp, Domain, UnaryOp};
use crate::ir::{ArrayShape, ElementKind, ElementType, Shape};

pub(super) fn require_domain(array: &ArrayShape, domain: Domain, role: &str, constraint: &'static str) -> Rule<()> {
    let expected = match domain {
        Domain::Any => "any elements",
        Domain::Number => "numbers",
        Domain::SignedNumber => "signed numbers",
        Domain::Inexact => "floats or complex numbers",
        Domain::Float => "floats",
        Domain::Integer => "integers",
        Domain::Bits => "predicates or integers",
    };
    require!(domain.contains(array.element), constraint, "{role} must hold {expected}, found {array}");
    Ok(())
}

/// Checks that some arrays, at least one, have one element type.
pub(super) fn require_one_element_type(arrays: &[&ArrayShape], role: &str, constraint: &'static str) -> Rule<()> {
    let first = arrays[0];
    for array in arrays {
        require!(
            array.element == first.element,
            constraint,
            "{role} must have the same element type, found {first} and {array}"
        );
    }
    Ok(())
}

/// Checks that a shape is that of one element.
pub(super) fn require_scalar(shape: &Shape, element: ElementType, role: &str, constraint: &'static str) -> Rule<()> {
    let fits = shape.as_array().is_some_and(|array| array.rank() == 0 && array.element == element);
    require!(fits, constraint, "{role} has the wrong shape: expected {element}[], found {shape}");
    Ok(())
}

impl Site<'_> {
    /// The one shape of all operands.
    pub(super) fn uniform(self, domain: Domain) -> Rule<ArrayShape> {
        let arrays = self.arrays()?;
        require_one_element_type(&arrays, "the operands", "c1")?;
        require_domain(arrays[0], domain, "an operand", "i1")?;
        common_sizes(&arrays, "the operands", "c1")
    }

    pub(super) fn unary(self, op: UnaryOp) -> Rule {
        let operand = self.uniform(op.domain())?;
        let element = match op {
            UnaryOp::Abs | UnaryOp::Real | UnaryOp::Imag => operand.element.real(),
            UnaryOp::IsFinite => ElementType::Pred,
            _ => operand.element,
        };
        Ok(ArrayShape { element, ..operand }.into())
    }

    pub(super) fn binary(self, op: BinaryOp) -> Rule {
        let mut result = self.uniform(op.domain())?;
        if op == BinaryOp::Complex {
            let complex = result.element.complex();
            result.element = complex
                .ok_or_else(|| Violation::new("i1", format_args!("the parts must hold f32 or f64, found {result}")))?;
        }
        Ok(result.into())
    }

    pub(super) fn compare(self) -> Rule {
        Ok(ArrayShape { element: ElementType::Pred, ..self.uniform(Domain::Any)? }.into())
    }

    pub(super) fn fma(self) -> Rule {
        Ok(self.uniform(Domain::Number)?.into())
    }

    pub(super) fn select(self) -> Rule {
        let (predicate, choices) = (self.array(0)?, [self.array(1)?, self.array(2)?]);
        require!(predicate.element == ElementType::Pred, "i1", "operand 0 must hold predicates, found {predicate}");
        require_one_element_type(&choices, "the choices", "c2")?;
        let result = common_sizes(&choices, "the choices", "c2")?;
        if predicate.rank() == 0 {
            return Ok(result.into());
        }
        Ok(common_sizes(&[&result, predicate], "the choices and the predicate", "c1")?.into())
    }

    pub(super) fn clamp(self) -> Rule {
        let (low, operand, high) = (self.array(0)?, self.array(1)?, self.array(2)?);
        require_one_element_type(&[operand, low, high], "the operand and its bounds", "c3")?;
        for (bound, constraint) in [(low, "c1"), (high, "c2")] {
            let fits = bound.rank() == 0 || sizes_fit(bound, operand);
            require!(fits, constraint, "a bound has the wrong shape: expected a scalar or {operand}, found {bound}");
        }
        Ok(operand.of(operand.element).into())
    }

    pub(super) fn convert(self) -> Rule {
        Ok(self.array(0)?.of(self.declared_array()?.element).into())
    }

    pub(super) fn bitcast_convert(self) -> Rule {
        let (operand, to) = (self.array(0)?, self.declared_array()?.element);
        let from = operand.element;
        require!(from.is_complex() == to.is_complex(), "c2", "cannot turn {from} into {to}: only one is complex");
        let (narrow, wide) = (from.bits().min(to.bits()), from.bits().max(to.bits()));
        require!(wide % narrow == 0, "c1", "cannot turn {from} into {to}: {narrow} bits do not divide {wide}");
        let pieces = Size::Static((wide / narrow).into());
        if from.bits() >= to.bits() {
            return Ok(array_of(to, operand.sizes().chain((narrow < wide).then_some(pieces)))?.into());
        }
        let fits = operand.sizes().last().is_some_and(|last| last.fits(pieces));
        require!(fits, "c1", "to make {to}, the last size of the operand must be {pieces}, found {operand}");
        Ok(array_of(to, operand.sizes().take(operand.rank() - 1))?.into())
    }

    pub(super) fn stochastic_convert(self) -> Rule {
        let (operand, random) = (self.array(0)?, self.array(1)?);
        require_domain(operand, Domain::Float, "operand 0", "")?;
        let fits = random.element.kind() == ElementKind::Unsigned && random.element.bits() == operand.element.bits();
        require!(fits, "", "operand 1 must hold unsigned integers as wide as {}, found {random}", operand.element);
        Ok(common_sizes(&[operand, random], "the operands", "")?.of(self.declared_array()?.element).into())
    }

    pub(super) fn reduce_precision(self, exponent_bits: i64, mantissa_bits: i64) -> Rule {
        require!(exponent_bits >= 1, "c2", "exponent_bits must be at least 1, found {exponent_bits}");
        require!(mantissa_bits >= 0, "c3", "mantissa_bits must be at least 0, found {mantissa_bits}");
        Ok(self.uniform(Domain::Float)?.into())
    }

    /// `dimensions` may be left empty, as in HLO.
    pub(super) fn map(self, dimensions: &[i64]) -> Rule {
        let ([function], inputs) = (self.callees()?, self.arrays()?);
        let common = common_sizes(&inputs, "the operands", "c1")?;
        let all = dimensions.is_empty() || dimensions.iter().copied().eq(0..common.rank() as i64);
        require!(all, "c3", "dimensions must list those of {common} in order, found {dimensions:?}");
        let (expected, found) = (inputs.len(), function.parameters.len());
        require!(expected == found, "c4", "the function must take {expected} parameters, found {found}");
        for (input, parameter) in inputs.iter().zip(&function.parameters) {
            require_scalar(parameter, input.element, "a parameter of the function", "c4")?;
        }
        match function.only_result() {
            Shape::Array(result) if result.rank() == 0 => Ok(common.of(result.element).into()),
            result => Err(Violation::new("c4", format_args!("the function must give a scalar, found {result}"))),
        }
    }
}
