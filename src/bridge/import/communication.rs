//! Imports asynchronous ops and transfers, which HLO splits into a start and an end.

use super::annotations::leaf_shardings;
use super::body::{Body, Lowered};
use super::{Attributes, Types, Values, has_layout, one_or_tuple};
use crate::bridge::{Outcome, names};
use crate::diagnostic::Diagnostic;
use crate::hlo::{Instruction, ShardingKind};
use crate::ir::op::ExtendedOp;
use crate::ir::{Op, Shape};
use crate::mlir::Dialect;
use crate::mlir::prelude::*;
use melior::ir::{Type, Value};

impl<'c, 'm> Body<'_, 'c, 'm> {
    /// Imports an op that communicates, or any other as it is.
    pub fn communication(&self, instruction: &Instruction, mut attributes: Attributes<'c>) -> Outcome<Lowered<'c, 'm>> {
        let codec = &self.importer.codec;
        match &instruction.op {
            Op::AsyncStart { .. } => self.async_start(instruction, attributes),
            Op::AllGatherStart { .. }
            | Op::AllReduceStart { .. }
            | Op::CollectivePermuteStart { .. }
            | Op::CopyStart { .. } => self.dedicated_start(instruction, attributes),
            Op::AsyncUpdate { .. } => {
                let state = self.state(instruction)?;
                if instruction.operands.len() > 1 || self.is_future(state) {
                    return Err(Diagnostic::new("this async-update has no form in MLIR"));
                }
                self.single(&instruction.op, &[state], state.r#type(), &attributes)
            }
            Op::CopyDone => self.single(
                &Op::AsyncDone,
                &[self.state(instruction)?],
                self.importer.type_of(&instruction.shape)?,
                &attributes,
            ),
            Op::AsyncDone | Op::AllGatherDone | Op::AllReduceDone | Op::CollectivePermuteDone => {
                let state = self.state(instruction)?;
                let op = if self.is_future(state) { ExtendedOp::AsyncDone.into() } else { Op::AsyncDone };
                self.flat(&op, &[state], &instruction.shape, Vec::new(), &attributes)
            }
            Op::Send { .. } | Op::Recv { .. } => self.transfer(instruction, attributes),
            Op::SendDone { .. } | Op::RecvDone { .. } => self.end_transfer(instruction, attributes),
            Op::Infeed { .. } => {
                let data = first_element(&instruction.shape)?;
                let order = |leaf| {
                    let order = codec.layout_of(leaf)?.as_integers().unwrap_or_default();
                    Ok(codec.array(&order.into_iter().map(|it| codec.integer(it)).collect::<Vec<_>>()))
                };
                attributes.push(("layout", codec.array(&data.leaves().map(order).collect::<Outcome<Vec<_>>>()?)));
                self.keep_shape(data, &Shape::Tuple(data.leaves().cloned().collect()), &mut attributes);
                self.ordinary(instruction, &attributes)
            }
            Op::Outfeed { shape, .. } => {
                let data = self.operand_shape(instruction, 0)?;
                let data = if shape.leaves().count() == data.leaves().count() { shape } else { data };
                self.keep_shape(data, &Shape::Tuple(data.leaves().cloned().collect()), &mut attributes);
                self.ordinary(instruction, &attributes)
            }
            Op::RaggedAllToAll { collective } => self.ragged_all_to_all(instruction, collective, attributes),
            _ => self.ordinary(instruction, &attributes),
        }
    }

    /// The other end of a transfer sees how its data is tupled and laid out, so that is kept where export would not guess it.
    fn keep_shape(&self, data: &Shape, guess: &Shape, attributes: &mut Attributes<'c>) {
        if data != guess || has_layout(data) {
            attributes.push((names::SHAPE, self.importer.shape_text(data)));
        }
    }

    /// The future or bundle of the op that an instruction continues.
    fn state(&self, instruction: &Instruction) -> Outcome<Value<'c, 'c>> {
        let is_state = |value: &Value<'c, 'c>| {
            matches!(self.importer.codec.type_mnemonic(value.r#type()), Some("future" | "async_bundle"))
        };
        let state = instruction.operands.first().and_then(|&operand| match self.lowered(operand) {
            Lowered::Value(value) => Some(*value).filter(is_state),
            Lowered::Tuple(..) => None,
        });
        state.ok_or_else(|| not_directly(instruction))
    }

    fn is_future(&self, state: Value<'c, 'c>) -> bool {
        self.importer.codec.type_mnemonic(state.r#type()) == Some("future")
    }

    fn async_start(&self, instruction: &Instruction, mut attributes: Attributes<'c>) -> Outcome<Lowered<'c, 'm>> {
        let &[id] = &instruction.called[..] else { return Err(Diagnostic::new("an async-start has one callee")) };
        let (codec, callee) = (&self.importer.codec, &self.importer.module[id]);
        let operands = self.flattened(&instruction.operands)?;
        let root = callee.root_instruction();
        let results = self.importer.leaf_types(&root.shape)?;
        let is_collective =
            matches!(root.op, Op::AllToAll { .. } | Op::ReduceScatter { .. } | Op::CollectiveBroadcast { .. });
        let is_plain =
            callee.instructions.len() == 2 && callee.execution_thread.is_empty() && root.shape.as_array().is_some();
        if is_collective && is_plain && self.takes_future(&operands, &results) && !self.has_updates {
            let region = self.callee(&ExtendedOp::AsyncStart.into(), id, None)?;
            return self.future(&operands, &results, region, &attributes);
        }
        if matches!(root.op, Op::AllGather { .. } | Op::AllReduce { .. } | Op::CollectivePermute { .. } | Op::Copy) {
            attributes.push((names::OPCODE, codec.string(instruction.op.name())));
        }
        attributes.push(("called_computation", self.importer.symbol(id)?));
        attributes.push((names::EXECUTION_THREAD, self.importer.thread(callee.execution_thread.as_bytes())));
        let inputs = codec.tuple_type(&operands.iter().map(Value::r#type).collect::<Types>());
        self.bundle(instruction, &instruction.op, &operands, (inputs, &results), &attributes)
    }

    /// Imports the start of a collective or a copy that has an opcode of its own.
    fn dedicated_start(&self, instruction: &Instruction, mut attributes: Attributes<'c>) -> Outcome<Lowered<'c, 'm>> {
        let (codec, mut inner) = (&self.importer.codec, Attributes::new());
        let is_copy = matches!(instruction.op, Op::CopyStart { .. });
        let operands = if is_copy { self.whole(&instruction.operands) } else { self.flattened(&instruction.operands) }?;
        let inputs: Types = operands.iter().map(Value::r#type).collect();
        let mut results = inputs.clone();
        let op = match instruction.op.clone() {
            Op::AllGatherStart { collective, dimension, use_global_device_ids } => {
                attributes.push((names::OPCODE, codec.string(instruction.op.name())));
                let output = instruction.shape.as_tuple().and_then(|parts| parts.get(1));
                results = self.importer.leaf_types(output.unwrap_or(&instruction.shape))?;
                Op::AllGather { collective, dimension, use_global_device_ids }
            }
            Op::AllReduceStart { collective, use_global_device_ids } => {
                Op::AllReduce { collective, use_global_device_ids }
            }
            Op::CollectivePermuteStart { permute } => {
                // Export leaves out the numbers that may follow the operand and the result.
                if let Some(sharding) = &instruction.annotations().sharding {
                    let both =
                        leaf_shardings(sharding, &instruction.shape).into_iter().cycle().take(2).cloned().collect();
                    attributes.retain(|(name, _)| *name != names::SHARDING);
                    attributes.push((names::SHARDING, self.importer.sharding(&ShardingKind::Tuple(both).into())));
                }
                Op::CollectivePermute { permute }
            }
            Op::CopyStart { cross_program_prefetch_index: Some(index) } => {
                inner.push((names::PREFETCH_INDEX, codec.integer32(index as i32)));
                Op::Copy
            }
            _ => Op::Copy,
        };
        if inputs.len() != 1 && matches!(op, Op::CollectivePermute { .. }) {
            return Err(Diagnostic::new(format!("a {} of several arrays has no form in MLIR", instruction.op.name())));
        }
        let regions =
            instruction.called.iter().map(|&callee| self.callee(&op, callee, None)).collect::<Outcome<_>>()?;
        if !is_copy && self.takes_future(&operands, &results) {
            let region = self.wrapping(&op, (&inputs, &results), regions, &inner, "stablehlo.return")?;
            return self.future(&operands, &results, region, &attributes);
        }
        let region = self.wrapping(&op, (&inputs, &results), regions, &inner, "func.return")?;
        let thread = (names::EXECUTION_THREAD, self.importer.thread(b""));
        let ty = codec.function_type(&inputs, &results);
        let symbol =
            self.importer.define(Some(&instruction.name), region, ty, [thread].into_iter().collect(), self.location);
        attributes.extend([thread, ("called_computation", codec.symbol(&symbol))]);
        let start = Op::AsyncStart { execution_thread: Vec::new(), aliases: Vec::new() };
        self.bundle(instruction, &start, &operands, (self.one_or_tuple_type(&inputs), &results), &attributes)
    }

    /// Whether StableHLO's own asynchronous op will do.
    fn takes_future(&self, operands: &Values<'c>, results: &Types<'c>) -> bool {
        self.importer.options.dialect == Dialect::Stablehlo && operands.len() == 1 && results.len() == 1
    }

    fn future(
        &self,
        operands: &Values<'c>,
        results: &Types<'c>,
        region: melior::ir::Region<'c>,
        attributes: &Attributes<'c>,
    ) -> Outcome<Lowered<'c, 'm>> {
        let ty = self.importer.codec.dialect_type(Dialect::Stablehlo, "future", results)?;
        Ok(Lowered::Value(
            self.emit(&ExtendedOp::AsyncStart.into(), operands, &[ty], vec![region], attributes)?.outputs()[0],
        ))
    }

    /// An `mhlo.async_start`, whose bundle has the inputs, the results and whatever else the instruction's shape has.
    fn bundle(
        &self,
        instruction: &Instruction,
        op: &Op,
        operands: &Values<'c>,
        (inputs, results): (Type<'c>, &[Type<'c>]),
        attributes: &Attributes<'c>,
    ) -> Outcome<Lowered<'c, 'm>> {
        let mut members = vec![inputs, self.one_or_tuple_type(results)];
        if !matches!(instruction.op, Op::AllReduceStart { .. }) {
            for context in instruction.shape.as_tuple().unwrap_or_default().iter().skip(2) {
                members.push(self.importer.type_of(context)?);
            }
        }
        let ty = self.importer.codec.dialect_type(Dialect::Mhlo, "async_bundle", &members)?;
        self.single(op, operands, ty, attributes)
    }

    fn one_or_tuple_type(&self, types: &[Type<'c>]) -> Type<'c> {
        if let &[only] = types { only } else { self.importer.codec.tuple_type(types) }
    }

    /// Imports a `send` or a `recv` as the whole transfer. What it becomes is the value of its end.
    fn transfer(&self, instruction: &Instruction, mut attributes: Attributes<'c>) -> Outcome<Lowered<'c, 'm>> {
        let data = first_element(&instruction.shape)?;
        let is_send = matches!(instruction.op, Op::Send { .. });
        let result = if is_send { Shape::Token } else { Shape::Tuple(vec![data.clone(), Shape::Token]) };
        attributes.retain(|(name, _)| ![names::SHARDING, names::XLA_SHAPE].contains(name));
        if let Some(sharding) = &instruction.annotations().sharding {
            let mut leaves: Vec<_> = leaf_shardings(sharding, &instruction.shape).into_iter().cloned().collect();
            // The start has a number between its data and its token.
            let token = leaves.pop().filter(|_| !is_send);
            leaves.truncate(if is_send { 1 } else { data.leaves().count() });
            leaves.extend(token);
            let text = match &leaves[..] {
                [only] => only.to_string(),
                _ => crate::hlo::Sharding::from(ShardingKind::Tuple(leaves)).to_string(),
            };
            attributes.push((names::SHARDING, self.importer.codec.string(text)));
        }
        self.keep_shape(data, &one_or_tuple(data.leaves()), &mut attributes);
        let (operands, types) = (self.flattened(&instruction.operands)?, self.importer.leaf_types(&result)?);
        let token = self.emit(&instruction.op, &operands, &types, Vec::new(), &attributes)?.outputs().pop();
        token.map(Lowered::Value).ok_or_else(|| Diagnostic::new("a transfer has no token"))
    }

    fn end_transfer(&self, instruction: &Instruction, mut attributes: Attributes<'c>) -> Outcome<Lowered<'c, 'm>> {
        let is_start = |&id: &_| matches!(self.computation[id].op, Op::Send { .. } | Op::Recv { .. });
        let start =
            instruction.operands.first().copied().filter(is_start).and_then(|start| match self.lowered(start) {
                Lowered::Value(token) => token.definition(),
                Lowered::Tuple(..) => None,
            });
        let (start, _) = start.ok_or_else(|| not_directly(instruction))?;
        // Export gives the end the sharding and the frontend attributes of the start, unless it has its own.
        attributes.retain(|(name, value)| {
            ![names::SHARDING, names::XLA_SHAPE].contains(name) && start.find(name) != Some(*value)
        });
        if !attributes.is_empty() {
            self.importer.codec.set_attribute(start, names::DONE, self.importer.codec.dictionary(&attributes));
        }
        Lowered::from_leaves(&instruction.shape, &mut start.outputs().into_iter())
    }
}

fn first_element(shape: &Shape) -> Outcome<&Shape> {
    shape.as_tuple().and_then(<[_]>::first).ok_or_else(|| Diagnostic::new(format!("expected a tuple, found {shape}")))
}

fn not_directly(instruction: &Instruction) -> Diagnostic {
    Diagnostic::new(format!(
        "a {} has no form in MLIR unless its operand is the op that started it",
        instruction.op.name()
    ))
}
