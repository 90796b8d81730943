//! The rules of tuples, tokens, control flow and calls.

use super::elementwise::require_scalar;
use super::size::{most_specific, require_length};
use super::{Rule, Signature, Site, Violation, compatible, one_or_tuple};
use crate::ir::op::CustomCall;
use crate::ir::{ElementType, Shape};

/// Checks that a computation can be called on some arguments.
fn require_arguments(callee: &Signature, arguments: &[&Shape], role: &str, constraint: &'static str) -> Rule<()> {
    let (expected, found) = (arguments.len(), callee.parameters.len());
    require!(expected == found, constraint, "{role} must take {expected} parameters, found {found}");
    for (index, (argument, parameter)) in arguments.iter().zip(&callee.parameters).enumerate() {
        require!(
            compatible(argument, parameter),
            constraint,
            "parameter {index} of {role} has the wrong shape: expected {argument}, found {parameter}"
        );
    }
    Ok(())
}

/// The part of a shape at a path of tuple indices.
fn part<'a>(shape: &'a Shape, path: &[i64]) -> Rule<&'a Shape> {
    let part = path.iter().try_fold(shape, |shape, &index| shape.as_tuple()?.get(usize::try_from(index).ok()?));
    part.ok_or_else(|| Violation::new("", format_args!("{shape} has no element at {path:?}")))
}

impl Site<'_> {
    /// Several results as a tuple. One is itself, unless a tuple was declared.
    pub(super) fn results(self, results: Vec<Shape>) -> Shape {
        let wrapped = matches!((self.declared, &results[..]), (Some(Shape::Tuple(_)), [Shape::Array(_)]));
        if wrapped { Shape::Tuple(results) } else { one_or_tuple(results) }
    }

    pub(super) fn get_tuple_element(self, index: i64) -> Rule {
        part(self.operands[0], &[index]).cloned().map_err(|violation| Violation { constraint: "c1", ..violation })
    }

    pub(super) fn require_token(self, index: usize) -> Rule<()> {
        let found = self.operands[index];
        require!(*found == Shape::Token, "", "operand {index} must be a token, found {found}");
        Ok(())
    }

    pub(super) fn after_all(self) -> Rule {
        (0..self.operands.len()).try_for_each(|index| self.require_token(index))?;
        Ok(Shape::Token)
    }

    pub(super) fn while_loop(self) -> Rule {
        let ([condition, body], state) = (self.callees()?, self.operands[0]);
        require_arguments(condition, &[state], "the condition", "c1")?;
        require_scalar(&condition.result, ElementType::Pred, "the result of the condition", "c1")?;
        require_arguments(body, &[state], "the body", "c2")?;
        require!(
            compatible(&body.result, state),
            "c2",
            "the result of the body has the wrong shape: expected {state}, found {}",
            body.result
        );
        Ok(body.parameters[0].clone())
    }

    pub(super) fn conditional(self) -> Rule {
        let (selector, branches) = (self.array(0)?, self.called);
        require!(!branches.is_empty(), "c1", "there must be a branch");
        let binary = selector.element == ElementType::Pred && branches.len() == 2;
        require_scalar(
            self.operands[0],
            if binary { ElementType::Pred } else { ElementType::S32 },
            "the selector",
            "i1",
        )?;
        self.require_operands(branches.len() + 1..=branches.len() + 1)?;
        let first = &branches[0].result;
        for (branch, argument) in branches.iter().zip(&self.operands[1..]) {
            require_arguments(branch, &[argument], "a branch", "c2")?;
            require!(
                compatible(&branch.result, first),
                "c3",
                "the branches must give the same shape, found {first} and {}",
                branch.result
            );
            if let Some(declared) = self.declared {
                require!(
                    compatible(&branch.result, declared),
                    "c4",
                    "the result has the wrong shape: expected {}, found {declared}",
                    branch.result
                );
            }
        }
        // A size is fixed only if every branch fixes it.
        let agree =
            branches.iter().all(|branch| most_specific(&branch.result, &branch.result) == most_specific(first, first));
        Ok(self.declared.filter(|_| !agree).unwrap_or(first).clone())
    }

    pub(super) fn call(self) -> Rule {
        let [callee] = self.callees()?;
        require_arguments(callee, self.operands, "the callee", "")?;
        Ok(callee.result.clone())
    }

    pub(super) fn custom_call(self, call: &CustomCall) -> Rule {
        let result = self.declared()?;
        if let Some(layouts) = &call.operand_layouts {
            require_length(layouts.len(), self.operands.len(), "the list of operand layouts", "")?;
        }
        for alias in &call.aliases {
            let operand = usize::try_from(alias.operand).ok().and_then(|index| self.operands.get(index));
            let operand = operand.ok_or_else(|| {
                Violation::new(
                    "",
                    format_args!("an alias names operand {}, but there are {}", alias.operand, self.operands.len()),
                )
            })?;
            let (input, output) = (part(operand, &alias.operand_index)?, part(result, &alias.output_index)?);
            // Pinning turns an array into the buffer that holds it, and unpinning turns it back.
            let pins = matches!(&call.target[..], b"Pin" | b"Unpin");
            require!(
                pins || compatible(input, output),
                "",
                "an alias must join equal shapes, found {input} and {output}"
            );
        }
        Ok(result.clone())
    }

    /// An op that ends asynchronous work gives one element of the tuple that began it, or all that began it.
    pub(super) fn done(self, element: i64) -> Rule {
        let Some(parts) = self.operands[0].as_tuple() else { return Ok(self.operands[0].clone()) };
        let result = if parts.is_empty() { self.operands[0] } else { part(self.operands[0], &[element])? };
        // The result may be left open until the work ends.
        Ok(self.declared.filter(|_| *result == Shape::default()).unwrap_or(result).clone())
    }

    /// An op that takes a token last, and gives data and a token.
    pub(super) fn transfer(self) -> Rule {
        self.require_token(self.operands.len() - 1)?;
        let declared = self.declared()?;
        let last = declared.as_tuple().and_then(<[Shape]>::last);
        require!(last == Some(&Shape::Token), "", "the result must be a tuple that ends in a token, found {declared}");
        Ok(declared.clone())
    }

    pub(super) fn recv_done(self) -> Rule {
        let data = part(self.operands[0], &[0])?;
        Ok(Shape::Tuple(vec![data.clone(), Shape::Token]))
    }
}
