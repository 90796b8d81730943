//! Imports the instructions of one computation into one block. A tuple that only carries values becomes no op.

use super::{Attributes, Importer, Types, Values};
use crate::bridge::{MAX_REGION_DEPTH, Outcome, too_deep};
use crate::diagnostic::Diagnostic;
use crate::hlo::{Computation, ComputationId, Instruction, InstructionId};
use crate::ir::{Op, Shape};
use crate::mlir::prelude::*;
use crate::mlir::{Dialect, NewOp};
use melior::ir::{Block, BlockRef, Location, OperationRef, Region, Type, Value};
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// What an instruction became.
#[derive(Clone)]
pub(super) enum Lowered<'c, 'm> {
    Value(Value<'c, 'c>),
    /// A tuple that no op has made, and the `tuple` instruction that it came from, if any.
    Tuple(Rc<[Self]>, Option<&'m Instruction>),
}

impl<'c> Lowered<'c, '_> {
    /// A value of a shape, from its leaves.
    pub fn from_leaves(shape: &Shape, leaves: &mut impl Iterator<Item = Value<'c, 'c>>) -> Outcome<Self> {
        match shape {
            Shape::Tuple(shapes) => Ok(Self::Tuple(
                shapes.iter().map(|shape| Self::from_leaves(shape, leaves)).collect::<Outcome<_>>()?,
                None,
            )),
            _ => leaves.next().map(Self::Value).ok_or_else(|| Diagnostic::new("a tuple has too few elements")),
        }
    }
}

pub(super) struct Body<'i, 'c, 'm> {
    pub importer: &'i Importer<'c, 'm>,
    pub computation: &'m Computation,
    pub block: BlockRef<'c, 'c>,
    /// That of the instruction being imported.
    pub location: Location<'c>,
    pub depth: usize,
    /// The instructions that are control predecessors.
    pub awaited: FxHashSet<InstructionId>,
    /// Whether any instruction is an `async-update`, which StableHLO's futures lack.
    pub has_updates: bool,
    lowered: Vec<Lowered<'c, 'm>>,
}

impl<'i, 'c, 'm> Body<'i, 'c, 'm> {
    /// A computation as a region, with the types that it takes and returns. Its parameters are `captured` from outside, or
    /// else the block's arguments.
    pub fn region(
        importer: &'i Importer<'c, 'm>,
        computation: &'m Computation,
        captured: Option<Lowered<'c, 'm>>,
        terminator: &str,
        depth: usize,
    ) -> Outcome<(Region<'c>, Types<'c>, Types<'c>)> {
        if depth > MAX_REGION_DEPTH {
            return Err(too_deep());
        }
        let region = Region::new();
        let predecessors = computation.instructions.iter().flat_map(|it| &it.annotations().control_predecessors);
        let mut body = Self {
            importer,
            computation,
            block: region.append_block(Block::new(&[])),
            location: importer.locations.unknown,
            depth,
            awaited: predecessors.copied().collect(),
            has_updates: computation.instructions.iter().any(|it| matches!(it.op, Op::AsyncUpdate { .. })),
            lowered: Vec::with_capacity(computation.instructions.len()),
        };
        let parameters = captured.map_or_else(|| body.add_arguments(), |captured| Ok(vec![captured]))?;
        for (id, instruction) in computation.iter() {
            let lowered = match instruction.op {
                Op::Parameter { number } => {
                    parameters.get(number as usize).cloned().ok_or_else(|| Diagnostic::new("no such parameter"))
                }
                _ => {
                    body.location = importer.locations.of(&importer.codec, instruction);
                    body.instruction(id, instruction)
                }
            };
            body.lowered.push(lowered.map_err(|error| instruction.locate(error))?);
        }
        body.location = importer.locations.place(&importer.codec, computation.root_instruction());
        let results =
            body.flattened(&[computation.root]).map_err(|error| computation.root_instruction().locate(error))?;
        body.block.append_operation(importer.codec.operation(
            terminator,
            &results,
            &[],
            &[],
            Vec::new(),
            body.location,
        ));
        Ok((
            region,
            body.block.arguments().map(|it| it.r#type()).collect(),
            results.iter().map(Value::r#type).collect(),
        ))
    }

    fn add_arguments(&self) -> Outcome<Vec<Lowered<'c, 'm>>> {
        let add = |&id: &InstructionId| {
            let parameter = &self.computation[id];
            let location = self.importer.locations.of(&self.importer.codec, parameter);
            let types = self.importer.leaf_types(&parameter.shape).map_err(|error| parameter.locate(error))?;
            Lowered::from_leaves(
                &parameter.shape,
                &mut types.into_iter().map(|ty| self.block.add_argument(ty, location)),
            )
        };
        self.computation.parameters.iter().map(add).collect()
    }

    /// A computation as a region of `op`.
    pub fn callee(&self, op: &Op, id: ComputationId, captured: Option<Lowered<'c, 'm>>) -> Outcome<Region<'c>> {
        let terminator = self.terminator(op);
        Ok(Self::region(self.importer, &self.importer.module[id], captured, terminator, self.depth + 1)?.0)
    }

    fn terminator(&self, op: &Op) -> &'static str {
        let is_mhlo = self.importer.options.dialect == Dialect::Mhlo || op.info().mlir.starts_with("mhlo.");
        if is_mhlo { "mhlo.return" } else { "stablehlo.return" }
    }

    pub fn lowered(&self, id: InstructionId) -> &Lowered<'c, 'm> {
        &self.lowered[id.index()]
    }

    /// The leaves of some instructions' values.
    pub fn flattened(&self, ids: &[InstructionId]) -> Outcome<Values<'c>> {
        let mut leaves = Values::new();
        for &id in ids {
            self.push_leaves(self.lowered(id), &self.computation[id].shape, &mut leaves)?;
        }
        Ok(leaves)
    }

    fn push_leaves(&self, lowered: &Lowered<'c, 'm>, shape: &Shape, leaves: &mut Values<'c>) -> Outcome {
        match (lowered, shape) {
            (&Lowered::Value(value), Shape::Tuple(shapes)) => {
                require_tuple(value)?;
                for (index, shape) in shapes.iter().enumerate() {
                    let element = self.simple(&Op::GetTupleElement { index: index as i64 }, &[value], shape)?;
                    self.push_leaves(&Lowered::Value(element), shape, leaves)?;
                }
            }
            (&Lowered::Value(value), _) => leaves.push(value),
            (Lowered::Tuple(parts, _), shape) => {
                for (part, shape) in parts.iter().zip(shape.as_tuple().unwrap_or_default()) {
                    self.push_leaves(part, shape, leaves)?;
                }
            }
        }
        Ok(())
    }

    /// One value for each of some instructions, be it a tuple.
    pub fn whole(&self, ids: &[InstructionId]) -> Outcome<Values<'c>> {
        ids.iter().map(|&id| self.materialize(self.lowered(id))).collect()
    }

    fn materialize(&self, lowered: &Lowered<'c, 'm>) -> Outcome<Value<'c, 'c>> {
        match lowered {
            &Lowered::Value(value) => Ok(value),
            Lowered::Tuple(parts, source) => {
                let parts: Values = parts.iter().map(|part| self.materialize(part)).collect::<Outcome<_>>()?;
                let ty = self.importer.codec.tuple_type(&parts.iter().map(Value::r#type).collect::<Types>());
                let attributes = source.map(|source| self.importer.notes(source)).transpose()?.unwrap_or_default();
                Ok(self.emit(&Op::Tuple, &parts, &[ty], Vec::new(), &attributes)?.outputs()[0])
            }
        }
    }

    /// Appends an op.
    pub fn emit(
        &self,
        op: &Op,
        operands: &[Value<'c, 'c>],
        results: &[Type<'c>],
        regions: Vec<Region<'c>>,
        attributes: &Attributes<'c>,
    ) -> Outcome<OperationRef<'c, 'c>> {
        let new =
            NewOp { op, dialect: self.importer.options.dialect, operands, results, regions, location: self.location };
        Ok(self.block.append_operation(self.importer.codec.create_with(new, attributes)?))
    }

    /// Appends an op with one result and no annotations.
    pub fn simple(&self, op: &Op, operands: &[Value<'c, 'c>], shape: &Shape) -> Outcome<Value<'c, 'c>> {
        Ok(self.emit(op, operands, &[self.importer.type_of(shape)?], Vec::new(), &Attributes::new())?.outputs()[0])
    }

    /// Appends an op with one result, be it a tuple.
    pub fn single(
        &self,
        op: &Op,
        operands: &[Value<'c, 'c>],
        result: Type<'c>,
        attributes: &Attributes<'c>,
    ) -> Outcome<Lowered<'c, 'm>> {
        Ok(Lowered::Value(self.emit(op, operands, &[result], Vec::new(), attributes)?.outputs()[0]))
    }

    /// Appends an op that has a result for each leaf of a shape.
    pub fn flat(
        &self,
        op: &Op,
        operands: &[Value<'c, 'c>],
        shape: &Shape,
        regions: Vec<Region<'c>>,
        attributes: &Attributes<'c>,
    ) -> Outcome<Lowered<'c, 'm>> {
        let operation = self.emit(op, operands, &self.importer.leaf_types(shape)?, regions, attributes)?;
        Lowered::from_leaves(shape, &mut operation.outputs().into_iter())
    }

    /// A region that applies one op to its arguments and returns the results.
    pub fn wrapping(
        &self,
        op: &Op,
        (inputs, results): (&[Type<'c>], &[Type<'c>]),
        regions: Vec<Region<'c>>,
        attributes: &Attributes<'c>,
        terminator: &str,
    ) -> Outcome<Region<'c>> {
        let region = Region::new();
        let block = region.append_block(Block::new(&inputs.iter().map(|&ty| (ty, self.location)).collect::<Vec<_>>()));
        let inner = Self { block, awaited: FxHashSet::default(), lowered: Vec::new(), ..*self };
        let results = inner.emit(op, &block.arguments().collect::<Values>(), results, regions, attributes)?.outputs();
        block.append_operation(self.importer.codec.operation(
            terminator,
            &results,
            &[],
            &[],
            Vec::new(),
            self.location,
        ));
        Ok(region)
    }
}

/// HLO gives an op that is under way a tuple shape, which can be taken apart. MLIR gives it a type that cannot.
pub(super) fn require_tuple(value: Value) -> Outcome {
    let why = "in MLIR, only the op that continues or ends an asynchronous op may use its state";
    if value.r#type().is_tuple() { Ok(()) } else { Err(Diagnostic::new(why)) }
}
