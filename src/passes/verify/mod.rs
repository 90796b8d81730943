//! Checks a module's ops with the shape rules, by presenting each as HLO would have it.

mod attributes;

use super::Outcome;
use super::refine::static_form;
use super::rewriter::{body_of, inner_first, short_name};
use crate::diagnostic::Diagnostic;
use crate::ir::op::ExtendedOp;
use crate::ir::rules::{self, Signature};
use crate::ir::{ElementType, Op, Shape};
use crate::mlir::prelude::*;
use crate::mlir::{self, Codec, functions};
use melior::ir::{Module, OperationRef, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};
use std::cell::RefCell;
use std::rc::Rc;

/// Checks every op of StableHLO, MHLO, CHLO and Shardy in a module, and reports the first fault at its location.
pub fn verify(module: &Module) -> Outcome {
    let codec = Codec::of(module);
    let checker = Checker::new(&codec, module.as_operation());
    // The layers of a model repeat the same ops.
    let (mut sound, mut description) = (FxHashSet::<Vec<u8>>::default(), Vec::new());
    for operation in inner_first(module.as_operation()) {
        description.clear();
        let name = operation.full_name();
        if operation.region_count() == 0 && (name.starts_with("stablehlo.") || name.starts_with("mhlo.")) {
            mlir::describe(operation, &mut description);
        }
        if !sound.contains(&description) {
            checker.verify(operation)?;
            // The rules of these also read the values of constant operands.
            if !description.is_empty() && !matches!(codec.blank(operation), Some(Op::Extended { .. } | Op::Rng { .. }))
            {
                sound.insert(description.clone());
            }
        }
    }
    Ok(())
}

type Shapes = SmallVec<[Rc<Shape>; 4]>;

/// An op in the terms of [`rules`].
struct Presented {
    op: Op,
    operands: Shapes,
    called: Vec<Signature>,
    result: Rc<Shape>,
}

impl Presented {
    fn apply<T>(&self, rule: fn(&Op, &[&Shape], &[&Signature], &Shape) -> Outcome<T>) -> Outcome<T> {
        let operands: SmallVec<[&Shape; 4]> = self.operands.iter().map(Rc::as_ref).collect();
        let called: SmallVec<[&Signature; 2]> = self.called.iter().collect();
        rule(&self.op, &operands, &called, &self.result)
    }
}

/// Checks the ops of one module.
pub(super) struct Checker<'c, 'a> {
    codec: &'a Codec<'c>,
    functions: FxHashMap<&'c str, OperationRef<'c, 'a>>,
    /// By the address of the type. They are shared, as each use of a wide tuple would otherwise copy it.
    shapes: RefCell<FxHashMap<usize, Rc<Shape>>>,
}

impl<'c: 'a, 'a> Checker<'c, 'a> {
    pub fn new(codec: &'a Codec<'c>, module: OperationRef<'c, 'a>) -> Self {
        Self { codec, functions: functions(module), shapes: RefCell::default() }
    }

    /// Checks one op, but not those inside it.
    pub fn verify(&self, operation: OperationRef<'c, 'a>) -> Outcome {
        let name = operation.full_name();
        let outcome = match name.split_once('.').unwrap_or_default() {
            ("stablehlo" | "mhlo" | "chlo" | "sdy", "return") => Self::terminator(operation),
            ("sdy", "mesh") => Ok(()),
            ("stablehlo" | "mhlo" | "chlo" | "sdy", "constant") => self.constant(operation),
            ("stablehlo" | "mhlo" | "chlo" | "sdy", _) => {
                self.present(operation).and_then(|op| op.apply(rules::verify))
            }
            _ => Ok(()),
        };
        outcome.map_err(|error| error.at(operation.position()))
    }

    /// Checks one op, and gives the shape of each result with every size that its operands fix.
    pub fn refined_results(&self, operation: OperationRef<'c, 'a>) -> Outcome<Vec<Shape>> {
        Ok(match self.present(operation)?.apply(rules::refine)? {
            Shape::Tuple(results) if operation.result_count() != 1 => results,
            Shape::Tuple(results) if !takes_tuples(&self.codec.decode(operation)?) => results,
            result => vec![result],
        })
    }

    fn shape(&self, ty: Type<'c>) -> Outcome<Rc<Shape>> {
        let key = ty.to_raw().ptr.addr();
        if let Some(shape) = self.shapes.borrow().get(&key) {
            return Ok(shape.clone());
        }
        let shape = Rc::new(self.codec.shape(ty)?);
        self.shapes.borrow_mut().insert(key, shape.clone());
        Ok(shape)
    }

    fn shapes(&self, values: impl IntoIterator<Item = Value<'c, 'a>>) -> Outcome<Shapes> {
        values.into_iter().map(|value| self.shape(value.r#type())).collect()
    }

    fn terminator(operation: OperationRef<'c, 'a>) -> Outcome {
        let is_bare = operation.result_count() + operation.region_count() == 0;
        if is_bare { Ok(()) } else { Err(Diagnostic::new("a return has no results and no regions")) }
    }

    /// Reads only the type of the value, which may be large.
    fn constant(&self, operation: OperationRef<'c, 'a>) -> Outcome {
        let value = operation.find("value").filter(|&value| self.codec.elements_dims(value).is_some());
        let value = value.ok_or_else(|| Diagnostic::new("constant: the attribute value must hold elements"))?;
        let (expected, found) = (self.shape(value.r#type())?, self.codec.result_shape(operation)?);
        if operation.operand_count() + operation.region_count() > 0 {
            return Err(Diagnostic::new("constant: expected no operands and no regions"));
        }
        rules::verify(&Op::Copy, &[&expected], &[], &found).map_err(|_| {
            Diagnostic::new(format!(
                "constant: the result has the wrong shape: expected {expected}, found {found} [constant_c1]"
            ))
        })
    }

    fn declared_signature(&self, function: OperationRef<'c, 'a>) -> Outcome<Signature> {
        let (inputs, results) = super::functions::signature(self.codec, function)?;
        let results: Shapes = results.into_iter().map(|ty| self.shape(ty)).collect::<Outcome<_>>()?;
        let parameters = inputs.into_iter().map(|ty| self.codec.shape(ty)).collect::<Outcome<_>>()?;
        Ok(Signature { parameters, result: Rc::unwrap_or_clone(pack(&results)) })
    }

    fn callee(&self, name: &str) -> Outcome<Signature> {
        let function =
            self.functions.get(name).ok_or_else(|| Diagnostic::new(format!("there is no function @{name}")))?;
        self.declared_signature(*function)
    }

    fn region(&self, operation: OperationRef<'c, 'a>, index: usize) -> Outcome<Signature> {
        let (block, terminator) = body_of(operation, index)?;
        if block.next_in_region().is_some() {
            return Err(Diagnostic::new(format!("{}: region {index} must be one block", operation.full_name())));
        }
        let parameters = block.arguments().map(|argument| self.codec.shape_of(argument)).collect::<Outcome<_>>()?;
        Ok(Signature { parameters, result: Rc::unwrap_or_clone(pack(&self.shapes(terminator.inputs())?)) })
    }

    fn present(&self, operation: OperationRef<'c, 'a>) -> Outcome<Presented> {
        let op = self.codec.decode(operation)?;
        require_regions(operation, &op)?;
        let called =
            (0..operation.region_count()).map(|index| self.region(operation, index)).collect::<Outcome<_>>()?;
        let result = match &self.shapes(operation.outputs())?[..] {
            [result] if takes_tuples(&op) => result.clone(),
            results if takes_tuples(&op) && !matches!(op, Op::CustomCall { .. } | Op::AsyncDone) => {
                return Err(Diagnostic::new(format!("{}: expected 1 result, found {}", op.name(), results.len())));
            }
            results => pack(results),
        };
        let mut presented = Presented { op, operands: self.shapes(operation.inputs())?, called, result };
        self.check_attributes(operation, &mut presented)?;
        self.adapt(operation, &mut presented)?;
        Ok(presented)
    }

    /// Turns MLIR's lists of values into HLO's tuples, and finds what is called by name.
    fn adapt(&self, operation: OperationRef<'c, 'a>, presented: &mut Presented) -> Outcome {
        let Presented { op, operands, called, result } = presented;
        match op {
            Op::While | Op::OptimizationBarrier => {
                *operands = smallvec![pack(operands)];
                called.iter_mut().for_each(pack_parameters);
            }
            Op::Conditional => {
                let selector = if short_name(operation) == "if" { ElementType::Pred } else { ElementType::S32 };
                if operands.len() != 1 || *operands[0] != Shape::array(selector, []) {
                    return Err(Diagnostic::new(format!(
                        "{}: expected one operand, {selector}[], found {}",
                        short_name(operation),
                        pack(operands)
                    )));
                }
                operands.extend(called.iter().map(|_| Rc::default()));
                called.iter_mut().for_each(pack_parameters);
            }
            Op::Call { .. } => {
                *called = operation.callees().into_iter().map(|name| self.callee(name)).collect::<Outcome<_>>()?
            }
            Op::CustomCall { .. } | Op::AsyncStart { .. } => {
                operation.callees().into_iter().try_for_each(|name| self.callee(name).map(drop))?
            }
            Op::Outfeed { .. } | Op::Send { .. } => {
                // Both take data and a token, and give a token.
                let token =
                    operands.pop().ok_or_else(|| Diagnostic::new(format!("{}: the token is missing", op.name())))?;
                *operands = smallvec![pack(operands), token];
                *op = Op::Outfeed { shape: Box::default(), config: Vec::new() };
            }
            Op::Infeed { .. } | Op::Recv { .. } if **result == Shape::Token => {
                *result = Rc::new(Shape::Tuple(vec![Shape::Token]))
            }
            Op::AsyncDone => {
                // The results may be flattened, or not.
                let leaves = |shape: &Shape| Shape::Tuple(shape.leaves().cloned().collect());
                let bundle = operands.iter().filter_map(|bundle| bundle.as_tuple()).flatten().map(leaves).collect();
                (*operands, *result) = (smallvec![Rc::new(Shape::Tuple(bundle))], Rc::new(leaves(result)));
            }
            Op::Extended { op: ExtendedOp::AsyncStart } => *result = members_of_future(operation.outputs(), self)?,
            Op::Extended { op: ExtendedOp::AsyncDone } => {
                *operands = smallvec![members_of_future(operation.inputs(), self)?]
            }
            Op::Extended { .. } | Op::Rng { .. } => {
                let constant = |value| super::fold::constant_integers(self.codec, value);
                if let Some(form) = static_form(op, &operation.inputs(), constant) {
                    presented.apply(rules::verify)?;
                    let operands = presented.operands[..form.operands].into();
                    let result = Rc::new(form.result(&presented.result)?.into());
                    Presented { op: form.op, operands, called: Vec::new(), result }.apply(rules::verify)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// What the one value of a list, which must be a future, will hold.
fn members_of_future<'c: 'a, 'a>(
    values: SmallVec<[Value<'c, 'a>; 4]>,
    checker: &Checker<'c, 'a>,
) -> Outcome<Rc<Shape>> {
    match &checker.shapes(values.iter().copied())?[..] {
        [future]
            if !values[0].r#type().is_tuple()
                && let Shape::Tuple(members) = &**future =>
        {
            Ok(pack(&members.iter().cloned().map(Rc::new).collect::<Shapes>()))
        }
        found => Err(Diagnostic::new(format!("expected one future, found {}", pack(found)))),
    }
}

/// Whether an op's one result may be a tuple that stands for itself, not for a list of results.
fn takes_tuples(op: &Op) -> bool {
    use ExtendedOp::{PropagationBarrier, Reshard, ShardingConstraint};
    matches!(
        op,
        Op::Tuple
            | Op::GetTupleElement { .. }
            | Op::Copy
            | Op::AddDependency
            | Op::CustomCall { .. }
            | Op::AsyncStart { .. }
            | Op::AsyncUpdate { .. }
            | Op::AsyncDone
            | Op::Extended { op: ShardingConstraint | Reshard | PropagationBarrier }
    )
}

/// A list of values as one: itself if it is one that is not a tuple, or else a tuple of them.
fn pack(shapes: &[Rc<Shape>]) -> Rc<Shape> {
    match shapes {
        [shape] if shape.as_tuple().is_none() => shape.clone(),
        _ => Rc::new(Shape::Tuple(shapes.iter().map(|shape| Shape::clone(shape)).collect())),
    }
}

fn pack_parameters(signature: &mut Signature) {
    if !matches!(&signature.parameters[..], [shape] if shape.as_tuple().is_none()) {
        signature.parameters = vec![Shape::Tuple(std::mem::take(&mut signature.parameters))];
    }
}

fn require_regions<'c: 'a, 'a>(operation: OperationRef<'c, 'a>, op: &Op) -> Outcome {
    let found = operation.region_count();
    let expected = match op {
        Op::Conditional if short_name(operation) == "if" => 2,
        Op::Conditional => found.max(1),
        Op::Call { is_composite: true } => found,
        Op::Call { .. } | Op::CustomCall { .. } | Op::AsyncStart { .. } => 0,
        _ => op.info().calls.len(),
    };
    if found == expected {
        return Ok(());
    }
    Err(Diagnostic::new(format!("{}: expected {expected} regions, found {found}", operation.full_name())))
}
