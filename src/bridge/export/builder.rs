//! Builds one computation from one block. Constants and the elements of tuples are made only where they are first used.

use super::annotations::{Notes, element_sharding, fitted, sharding, tuple_sharding};
use super::order::Order;
use super::{Exporter, identifier, read};
use crate::bridge::{MAX_REGION_DEPTH, Outcome, names, too_deep};
use crate::diagnostic::Diagnostic;
use crate::hlo::{Computation, ComputationId, Instruction, InstructionId, Sharding};
use crate::ir::{Op, Shape};
use crate::mlir::ValueMap;
use crate::mlir::prelude::*;
use melior::ir::{Attribute, BlockRef, OperationRef, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

pub(super) type Ids = SmallVec<[InstructionId; 4]>;

/// Where a value is.
#[derive(Clone, Copy)]
enum Slot {
    /// A constant that is not yet used.
    Deferred,
    Whole(InstructionId),
    /// An element of a tuple, and the instruction that gets it if there is one yet.
    Element(InstructionId, usize, Option<InstructionId>),
}

pub(super) struct Builder<'e, 'c, 'a> {
    pub exporter: &'e mut Exporter<'c, 'a>,
    pub computation: Computation,
    /// What the op being exported carries.
    pub notes: Notes<'c>,
    /// The instructions whose layout a bitcast relies on.
    pub settled: FxHashSet<InstructionId>,
    pub order: Order<'c>,
    slots: ValueMap<Slot>,
    depth: usize,
}

impl<'e, 'c: 'a, 'a> Builder<'e, 'c, 'a> {
    fn new(exporter: &'e mut Exporter<'c, 'a>, stem: &str, execution_thread: String, depth: usize) -> Self {
        let computation = Computation { name: exporter.fresh_name(stem), execution_thread, ..Default::default() };
        let (notes, settled, order, slots) = Default::default();
        Self { exporter, computation, notes, settled, order, slots, depth }
    }

    /// A builder for a computation that this one calls.
    pub fn nested(&mut self, stem: &str) -> Outcome<Builder<'_, 'c, 'a>> {
        if self.depth == MAX_REGION_DEPTH {
            return Err(too_deep());
        }
        Ok(Builder::new(self.exporter, stem, self.computation.execution_thread.clone(), self.depth + 1))
    }

    pub fn function(
        exporter: &'e mut Exporter<'c, 'a>,
        name: &str,
        function: OperationRef<'c, 'a>,
    ) -> Outcome<ComputationId> {
        let block = body(function, 0)?;
        let thread = read(function, names::EXECUTION_THREAD, Attribute::as_str)?.filter(|&thread| thread != "main");
        let mut builder = Self::new(exporter, &identifier(name), thread.unwrap_or_default().to_owned(), 0);
        builder.computation.backend_config =
            read(function, names::BACKEND_CONFIG, Attribute::as_bytes)?.unwrap_or_default().to_vec();
        let attributes = |name| read(function, name, Attribute::as_array).map(Option::unwrap_or_default);
        let (of_arguments, of_results) = (attributes("arg_attrs")?, attributes("res_attrs")?);
        for (index, argument) in block.arguments().enumerate() {
            let entries = of_arguments.get(index).and_then(|it| it.as_dictionary()).unwrap_or_default();
            builder.notes = builder.exporter.notes(function, entries.into_iter(), argument.location())?;
            let shape = builder.exporter.codec.shape_of(argument)?;
            let parameter = builder.parameter(shape);
            builder.annotate(parameter);
            builder.define(argument, parameter);
        }
        let results = builder.operations(block)?;
        if of_results.iter().any(|attributes| attributes.entry("sdy.sharding").is_some()) {
            return builder.finish_with_shardy(function, &results, &of_results);
        }
        let shardings = of_results.iter().map(|attributes| attributes.entry(names::SHARDING).map(sharding).transpose());
        builder.finish(&results, &shardings.collect::<Outcome<Vec<_>>>()?)
    }

    /// Exports the ops of a block, and returns the values that it returns.
    pub fn operations(&mut self, block: BlockRef<'c, 'a>) -> Outcome<SmallVec<[Value<'c, 'a>; 4]>> {
        for operation in block.operations() {
            match operation.outputs()[..] {
                [] if operation.is_return() => {
                    self.notes = Notes::default();
                    return Ok(operation.inputs());
                }
                [result] if is_constant(result) && result.is_used() && operation.find(names::NAME).is_none() => {
                    self.slots.insert(result.key(), Slot::Deferred);
                }
                _ => self.export(operation)?,
            }
        }
        Err(Diagnostic::new("a block must end with a return"))
    }

    fn export(&mut self, operation: OperationRef<'c, 'a>) -> Outcome {
        let mut export = || {
            self.notes = self.exporter.notes(operation, operation.annotations(), operation.location())?;
            self.operation(operation)
        };
        export().map_err(|error| error.at(operation.position()))
    }

    /// Ends the computation with its results, each with the sharding that it is returned with, if any has one.
    pub fn finish(mut self, results: &[Value<'c, 'a>], shardings: &[Option<Sharding>]) -> Outcome<ComputationId> {
        let mut root = self.pack(results, shardings)?;
        if let ([_], [Some(sharding)]) = (results, shardings)
            && self.computation[root].annotations().sharding.as_ref() != Some(sharding)
        {
            // The root's own sharding says how it is computed, which need not be how it is returned.
            let tuple = self.tuple(&[root]);
            root = self.element(tuple, 0);
            self.shard(root, sharding.clone());
        }
        self.finish_at(root)
    }

    pub fn finish_at(mut self, root: InstructionId) -> Outcome<ComputationId> {
        self.computation.root = root;
        self.order.apply(&mut self.computation)?;
        Ok(self.exporter.module.push(self.computation))
    }

    /// Appends an instruction that only moves values about.
    fn plumb(&mut self, op: Op, shape: Shape, operands: &[InstructionId]) -> InstructionId {
        let name = self.exporter.fresh_name(op.info().hlo);
        self.computation.push(Instruction::new(name, op, shape, operands.iter().copied()))
    }

    /// Appends one of the instructions that the current op becomes, with its metadata and frontend attributes.
    pub fn push(&mut self, op: Op, shape: Shape, operands: &[InstructionId]) -> InstructionId {
        let id = self.plumb(op, shape, operands);
        let instruction = &mut self.computation[id];
        instruction.metadata.clone_from(&self.notes.metadata);
        if let Some(annotations) = self.notes.annotations.as_deref().filter(|it| !it.frontend_attributes.is_empty()) {
            instruction.annotations_mut().frontend_attributes.clone_from(&annotations.frontend_attributes);
        }
        id
    }

    /// Appends the instruction that takes all the annotations of the current op.
    pub fn push_main(
        &mut self,
        op: Op,
        shape: Shape,
        operands: &[InstructionId],
        called: &[ComputationId],
    ) -> InstructionId {
        let id = self.plumb(op, shape, operands);
        self.computation[id].called = called.into();
        self.annotate(id);
        id
    }

    pub fn parameter(&mut self, shape: Shape) -> InstructionId {
        let id = self.plumb(Op::Parameter { number: self.computation.parameters.len() as i64 }, shape, &[]);
        self.computation.parameters.push(id);
        id
    }

    pub fn shape(&self, id: InstructionId) -> &Shape {
        &self.computation[id].shape
    }

    pub fn sharding(&self, id: InstructionId) -> Option<&Sharding> {
        self.computation[id].annotations().sharding.as_ref()
    }

    pub fn shard(&mut self, id: InstructionId, sharding: impl Into<Option<Sharding>>) {
        if let Some(sharding) = sharding.into() {
            let instruction = &mut self.computation[id];
            instruction.annotations_mut().sharding = Some(fitted(sharding, &instruction.shape));
        }
    }

    pub fn tuple(&mut self, elements: &[InstructionId]) -> InstructionId {
        self.plumb(Op::Tuple, self.tuple_shape(elements), elements)
    }

    pub fn tuple_shape(&self, elements: &[InstructionId]) -> Shape {
        Shape::Tuple(elements.iter().map(|&element| self.shape(element).clone()).collect())
    }

    pub fn element(&mut self, tuple: InstructionId, index: usize) -> InstructionId {
        let shapes = self.shape(tuple).as_tuple().unwrap_or_default();
        let sharding = self.sharding(tuple).and_then(|sharding| element_sharding(sharding, shapes, index));
        let id = self.plumb(
            Op::GetTupleElement { index: index as i64 },
            shapes.get(index).cloned().unwrap_or_default(),
            &[tuple],
        );
        self.shard(id, sharding);
        id
    }

    /// The one value, or else a tuple of them all.
    pub fn pack(&mut self, values: &[Value<'c, 'a>], shardings: &[Option<Sharding>]) -> Outcome<InstructionId> {
        if let &[value] = values {
            return self.value(value);
        }
        let is_sharded = shardings.iter().any(Option::is_some);
        if let Some(tuple) = self.source_tuple(values).filter(|&tuple| !is_sharded && self.sharding(tuple).is_none()) {
            return Ok(tuple);
        }
        let elements = self.values(values)?;
        let tuple = self.tuple(&elements);
        if is_sharded {
            self.shard(tuple, tuple_sharding(shardings, self.shape(tuple)));
        }
        Ok(tuple)
    }

    /// The tuple whose elements these are, all of them and in order.
    fn source_tuple(&self, values: &[Value<'c, 'a>]) -> Option<InstructionId> {
        let &Slot::Element(tuple, ..) = self.slots.get(&values.first()?.key())? else { return None };
        let is_in_place = |(index, value): (usize, &Value)| matches!(self.slots.get(&value.key()), Some(&Slot::Element(of, at, _)) if of == tuple && at == index);
        (self.shape(tuple).as_tuple()?.len() == values.len() && values.iter().enumerate().all(is_in_place))
            .then_some(tuple)
    }

    pub fn define(&mut self, value: Value<'c, 'a>, id: InstructionId) {
        self.slots.insert(value.key(), Slot::Whole(id));
    }

    pub fn define_elements(&mut self, values: &[Value<'c, 'a>], tuple: InstructionId) {
        self.slots
            .extend(values.iter().enumerate().map(|(index, value)| (value.key(), Slot::Element(tuple, index, None))));
    }

    /// The reverse of [`Self::pack`].
    pub fn unpack(&mut self, values: &[Value<'c, 'a>], id: InstructionId) {
        if let &[value] = values { self.define(value, id) } else { self.define_elements(values, id) }
    }

    /// Whether a value is defined in this computation, or passed to it.
    pub fn has(&self, value: Value<'c, 'a>) -> bool {
        self.slots.contains_key(&value.key())
    }

    pub fn values(&mut self, values: &[Value<'c, 'a>]) -> Outcome<Ids> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    pub fn value(&mut self, value: Value<'c, 'a>) -> Outcome<InstructionId> {
        match self.slots.get(&value.key()).copied() {
            Some(Slot::Whole(id) | Slot::Element(_, _, Some(id))) => Ok(id),
            Some(Slot::Element(tuple, index, None)) => {
                let id = self.element(tuple, index);
                self.slots.insert(value.key(), Slot::Element(tuple, index, Some(id)));
                Ok(id)
            }
            // A constant from outside is made again here.
            Some(Slot::Deferred) | None => match value.definition().filter(|_| is_constant(value)) {
                Some((constant, _)) => {
                    let notes = std::mem::take(&mut self.notes);
                    self.export(constant)?;
                    self.notes = notes;
                    Ok(InstructionId(self.computation.instructions.len() as u32 - 1))
                }
                None => Err(Diagnostic::new("in HLO, only a loop or a branch can use a value from outside its region")),
            },
        }
    }
}

pub(super) fn is_constant(value: Value) -> bool {
    value.definition().is_some_and(|(definition, _)| definition.full_name().ends_with(".constant"))
}

/// The one block of a region.
pub(super) fn body<'c: 'a, 'a>(operation: OperationRef<'c, 'a>, region: usize) -> Outcome<BlockRef<'c, 'a>> {
    let block = operation.body(region).filter(|block| block.next_in_region().is_none());
    block.ok_or_else(|| operation.error(format!("a region of {} must have exactly one block", operation.full_name())))
}
