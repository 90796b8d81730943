//! The [`Rewriter`], with which a pass visits ops and builds their replacements.

use super::{Outcome, Tensor};
use crate::diagnostic::Diagnostic;
use crate::ir::{ArrayShape, Op, Shape, rules};
use crate::mlir::prelude::*;
use crate::mlir::{Dialect, Editor, NewOp};
use melior::ir::{Attribute, Block, BlockRef, Location, OperationRef, Region, Type, Value};
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};
use std::ops::Deref;

/// The operands or the results of an op.
pub type Values<'c, 'a> = SmallVec<[Value<'c, 'a>; 4]>;

/// The types of some values.
pub(super) type Types<'c> = SmallVec<[Type<'c>; 4]>;

/// Edits a module, and builds ops whose shapes it infers.
///
/// So that formulas read as formulas, building never returns an error. The first op that breaks a shape rule fails the
/// pass, once the op that is being rewritten is done.
pub struct Rewriter<'c, 'a> {
    editor: &'a Editor<'c, 'a>,
    module: OperationRef<'c, 'a>,
    place: Cell<Place<'c, 'a>>,
    failure: RefCell<Option<Diagnostic>>,
}

/// Where new ops go, and how they look.
#[derive(Clone, Copy)]
struct Place<'c, 'a> {
    before: OperationRef<'c, 'a>,
    location: Location<'c>,
    dialect: Dialect,
}

impl<'c, 'a> Deref for Rewriter<'c, 'a> {
    type Target = Editor<'c, 'a>;

    fn deref(&self) -> &Editor<'c, 'a> {
        self.editor
    }
}

impl<'c: 'a, 'a> Rewriter<'c, 'a> {
    pub(super) fn run(
        editor: &'a Editor<'c, 'a>,
        module: OperationRef<'c, 'a>,
        steps: impl for<'r> FnOnce(&'r Rewriter<'c, 'r>) -> Outcome,
    ) -> Outcome {
        let place = Place { before: module, location: module.location(), dialect: Dialect::Stablehlo };
        let rewriter = Rewriter { editor, module, place: Cell::new(place), failure: RefCell::default() };
        let outcome = steps(&rewriter);
        rewriter.check().and(outcome)
    }

    /// The module that is being edited.
    pub fn module(&self) -> OperationRef<'c, 'a> {
        self.module
    }

    /// Offers each op of the module to `rule`, after the ops inside it. If it returns values, they replace the op.
    /// What it builds goes before the op and is not visited.
    pub fn rewrite(&self, mut rule: impl FnMut(OperationRef<'c, 'a>) -> Outcome<Option<Values<'c, 'a>>>) -> Outcome {
        inner_first(self.module).into_iter().try_for_each(|operation| self.apply(operation, &mut rule))
    }

    /// Offers one op to a rule, as [`Self::rewrite`] does.
    pub(super) fn apply(
        &self,
        operation: OperationRef<'c, 'a>,
        rule: impl FnOnce(OperationRef<'c, 'a>) -> Outcome<Option<Values<'c, 'a>>>,
    ) -> Outcome {
        if self.is_erased(operation) {
            return Ok(());
        }
        self.build_before(operation);
        let outcome = rule(operation);
        let Some(values) = self.check().and(outcome).map_err(|error| error.at(operation.position()))? else {
            return Ok(());
        };
        let (name, expected, found) = (operation.full_name(), operation.result_count(), values.len());
        if expected != found {
            return Err(operation.error(format!("{name} has {expected} results, and cannot be replaced by {found}")));
        }
        self.replace(operation, &values);
        Ok(())
    }

    /// Makes new ops go before an op, with its location and in its dialect.
    pub fn build_before(&self, operation: OperationRef<'c, 'a>) {
        self.place.set(Place { before: operation, location: operation.location(), dialect: Dialect::of(operation) });
    }

    pub(super) fn anchor(&self) -> OperationRef<'c, 'a> {
        self.place.get().before
    }

    /// The first error of building since the last call.
    pub(super) fn check(&self) -> Outcome {
        self.failure.take().map_or(Ok(()), Err)
    }

    /// Keeps an error for [`Self::check`].
    pub(super) fn attempt<T>(&self, outcome: Outcome<T>) -> Option<T> {
        outcome.map_err(|error| self.failure.replace_with(|first| first.take().or(Some(error)))).ok()
    }

    /// A value as a [`Tensor`], to compute with.
    pub fn tensor(&'a self, value: Value<'c, 'a>) -> Tensor<'c, 'a> {
        Tensor::new(self, value)
    }

    /// An op's operands as [`Tensor`]s.
    pub fn operands(&'a self, operation: OperationRef<'c, 'a>) -> Vec<Tensor<'c, 'a>> {
        self.tensors(operation.inputs())
    }

    pub(super) fn tensors(&'a self, values: impl IntoIterator<Item = Value<'c, 'a>>) -> Vec<Tensor<'c, 'a>> {
        values.into_iter().map(|value| self.tensor(value)).collect()
    }

    /// The shape of one of an op's results, which must be an array.
    pub fn result_array(&self, operation: OperationRef<'c, 'a>, index: usize) -> Outcome<ArrayShape> {
        let result = operation.result(index).map_err(|_| operation.error(format!("result {index} is missing")))?;
        self.array_of(result.into())
    }

    /// Builds an op with one result and no regions, whose shape follows from its operands.
    pub fn build(&'a self, op: impl Into<Op>, operands: &[Tensor<'c, 'a>]) -> Tensor<'c, 'a> {
        self.build_checked(&op.into(), operands, None)
    }

    /// Builds an op with one result and no regions, whose shape must be given, as that of a reshape must.
    pub fn build_as(&'a self, op: impl Into<Op>, operands: &[Tensor<'c, 'a>], result: ArrayShape) -> Tensor<'c, 'a> {
        self.build_checked(&op.into(), operands, Some(&result.into()))
    }

    fn build_checked(&'a self, op: &Op, operands: &[Tensor<'c, 'a>], declared: Option<&Shape>) -> Tensor<'c, 'a> {
        let build = || {
            let values = values_of(operands);
            let shapes: SmallVec<[Shape; 3]> =
                values.iter().map(|&value| self.shape_of(value)).collect::<Outcome<_>>()?;
            let shapes: SmallVec<[&Shape; 3]> = shapes.iter().collect();
            let result = match declared {
                Some(declared) => rules::refine(op, &shapes, &[], declared)?,
                None => rules::infer(op, &shapes, &[])?,
            };
            Ok(self.insert(op, &values, &[self.type_for(&result)?], &[])?.outputs()[0])
        };
        self.tensor(self.attempt(build()).unwrap_or_else(|| self.placeholder()))
    }

    /// Stands for the result of an op that could not be built.
    pub(super) fn placeholder(&self) -> Value<'c, 'a> {
        self.insert_named("builtin.unrealized_conversion_cast", &[], &[self.function_type(&[], &[])], &[], &[])
            .outputs()[0]
    }

    /// The type of a shape in the current dialect.
    pub fn type_for(&self, shape: &Shape) -> Outcome<Type<'c>> {
        self.type_of(shape, self.place.get().dialect)
    }

    pub(super) fn types_for(&self, arrays: impl IntoIterator<Item = ArrayShape>) -> Outcome<Types<'c>> {
        arrays.into_iter().map(|array| self.type_for(&array.into())).collect()
    }

    /// Builds any op, without checking it. It has a region for each list of parameters, to be [filled](Self::fill).
    pub fn insert(
        &self,
        op: &Op,
        operands: &[Value<'c, 'a>],
        results: &[Type<'c>],
        regions: &[&[Type<'c>]],
    ) -> Outcome<OperationRef<'c, 'a>> {
        let Place { before, location, dialect } = self.place.get();
        let regions = self.empty_regions(self.in_dialect("return"), regions);
        Ok(self.insert_before(before, self.create(NewOp { op, dialect, operands, results, regions, location })?))
    }

    /// As [`Self::insert`], for an op that is given by its name and attributes.
    pub fn insert_named(
        &self,
        name: &str,
        operands: &[Value<'c, 'a>],
        results: &[Type<'c>],
        attributes: &[(&str, Attribute<'c>)],
        regions: &[&[Type<'c>]],
    ) -> OperationRef<'c, 'a> {
        let Place { before, location, .. } = self.place.get();
        let terminator = if name == "func.func" { "func.return".to_owned() } else { self.in_dialect("return") };
        let regions = self.empty_regions(terminator, regions);
        self.insert_before(before, self.operation(name, operands, results, attributes, regions, location))
    }

    /// As [`Self::insert`], for an op with the name and attributes of another.
    pub(super) fn insert_like(
        &self,
        model: OperationRef<'c, 'a>,
        operands: &[Value<'c, 'a>],
        results: &[Type<'c>],
        regions: &[&[Type<'c>]],
    ) -> OperationRef<'c, 'a> {
        let copy = self.insert_named(model.full_name(), operands, results, &[], regions);
        for (name, value) in model.attributes() {
            self.set_attribute(copy, name.as_string_ref().as_str().unwrap_or_default(), value);
        }
        copy
    }

    fn in_dialect(&self, op: &str) -> String {
        [self.place.get().dialect.name(), op].join(".")
    }

    fn empty_regions(&self, terminator: String, parameters: &[&[Type<'c>]]) -> Vec<Region<'c>> {
        let location = self.place.get().location;
        let region = |parameters: &&[Type<'c>]| {
            let block = Block::new(&parameters.iter().map(|&ty| (ty, location)).collect::<Vec<_>>());
            block.append_operation(self.operation(&terminator, &[], &[], &[], Vec::new(), location));
            let region = Region::new();
            region.append_block(block);
            region
        };
        parameters.iter().map(region).collect()
    }

    /// Builds the end of a region: `body` takes its parameters and gives what it returns.
    pub fn fill(
        &self,
        operation: OperationRef<'c, 'a>,
        region: usize,
        body: impl FnOnce(Values<'c, 'a>) -> Outcome<Values<'c, 'a>>,
    ) -> Outcome {
        let (block, terminator) = body_of(operation, region)?;
        let outer = self.place.replace(Place { before: terminator, ..self.place.get() });
        let results = body(block.arguments().collect());
        self.place.set(outer);
        self.set_operands(terminator, &results?);
        Ok(())
    }

    /// Moves the ops of a region to where new ops go, with `arguments` for its parameters. Gives what it returned.
    pub fn splice(
        &self,
        operation: OperationRef<'c, 'a>,
        region: usize,
        arguments: &[Value<'c, 'a>],
    ) -> Outcome<Values<'c, 'a>> {
        let (block, terminator) = body_of(operation, region)?;
        block.arguments().zip(arguments).for_each(|(parameter, &argument)| self.replace_uses(parameter, argument));
        let anchor = self.anchor();
        block.operations().filter(|&inner| inner != terminator).for_each(|inner| self.move_before(inner, anchor));
        let results = terminator.inputs();
        self.set_operands(terminator, &[]);
        Ok(results)
    }

    /// As [`Self::splice`], but copies the ops.
    pub fn splice_copy(
        &self,
        operation: OperationRef<'c, 'a>,
        region: usize,
        arguments: &[Value<'c, 'a>],
    ) -> Outcome<Values<'c, 'a>> {
        let (block, terminator) = body_of(operation, region)?;
        let mut copies = block.arguments().map(Value::key).zip(arguments.iter().copied()).collect();
        for inner in block.operations().filter(|&inner| inner != terminator) {
            self.clone_before(inner, self.anchor(), &mut copies);
        }
        Ok(terminator.inputs().into_iter().map(|result| copies.get(&result.key()).copied().unwrap_or(result)).collect())
    }
}

/// The block of a region, and the op that ends it.
pub(super) fn body_of<'c: 'a, 'a>(
    operation: OperationRef<'c, 'a>,
    region: usize,
) -> Outcome<(BlockRef<'c, 'a>, OperationRef<'c, 'a>)> {
    let parts =
        operation.body(region).and_then(|block| Some((block, block.terminator().filter(|last| last.is_return())?)));
    parts.ok_or_else(|| {
        operation.error(format!("{}: region {region} must be a block that ends in a return", operation.full_name()))
    })
}

/// The block of each of an op's regions.
pub(super) fn blocks_of<'c: 'a, 'a>(operation: OperationRef<'c, 'a>) -> impl Iterator<Item = BlockRef<'c, 'a>> {
    (0..operation.region_count()).filter_map(move |region| operation.body(region))
}

/// Every op inside one, in program order, each after those inside it.
pub(super) fn inner_first<'c: 'a, 'a>(root: OperationRef<'c, 'a>) -> Vec<OperationRef<'c, 'a>> {
    let (mut reversed, mut pending) = (Vec::new(), vec![root]);
    while let Some(operation) = pending.pop() {
        reversed.push(operation);
        pending.extend(blocks_of(operation).flat_map(BlockExt::operations));
    }
    reversed.drain(1..).rev().collect()
}

/// The values of some tensors.
pub(super) fn values_of<'c: 'a, 'a>(tensors: &[Tensor<'c, 'a>]) -> Values<'c, 'a> {
    tensors.iter().map(|tensor| tensor.value()).collect()
}

pub(super) fn types_of<'c>(values: &[Value<'c, '_>]) -> Types<'c> {
    values.iter().map(ValueLike::r#type).collect()
}

/// An op's name without `stablehlo.` or `mhlo.`. Other dialects keep their prefix.
pub(super) fn short_name<'c: 'a, 'a>(operation: OperationRef<'c, 'a>) -> &'c str {
    let name = operation.full_name();
    name.strip_prefix("stablehlo.").or_else(|| name.strip_prefix("mhlo.")).unwrap_or(name)
}

/// The op that gives a value, if it has this [short name](short_name).
pub(super) fn defined_by<'c: 'a, 'a>(value: Value<'c, 'a>, name: &str) -> Option<OperationRef<'c, 'a>> {
    value.definition().map(|(operation, _)| operation).filter(|&operation| short_name(operation) == name)
}

/// The target of a custom call.
pub(super) fn call_target<'c: 'a, 'a>(operation: OperationRef<'c, 'a>) -> Option<&'c str> {
    (short_name(operation) == "custom_call").then(|| operation.find("call_target_name")?.as_str())?
}
