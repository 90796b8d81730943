//! `HloComputationProto` and `HloInstructionProto`.

use super::field::{decode_record, encode_record};
use super::literal::encode_as;
use super::wire::{Known, malformed};
use super::{Message, Proto, Writer};
use crate::diagnostic::Diagnostic;
use crate::hlo::{
    Annotations, Computation, ComputationId, Instruction, InstructionId, Metadata, Result, compare, legacy,
};
use crate::ir::op::{ApiVersion, ComparisonType, Precision, PrecisionConfig};
use crate::ir::{Dims, Literal, Op, Shape, rules};
use rustc_hash::FxHashMap;
use std::convert::identity;
use std::sync::Arc;

/// What the ids in a proto stand for. Newer XLA keeps the computation's id in the high half of an instruction's, and
/// some references leave it out, so only the low half counts.
#[derive(Default)]
struct InstructionIds(FxHashMap<u32, InstructionId>);

impl InstructionIds {
    fn get(&self, id: i64) -> Result<InstructionId> {
        let missing = || malformed(format_args!("no earlier instruction of the computation has the id {id}"));
        self.0.get(&(id as u32)).copied().ok_or_else(missing)
    }

    fn all<C: FromIterator<InstructionId>>(&self, ids: &[i64]) -> Result<C> {
        ids.iter().map(|&id| self.get(id)).collect()
    }
}

/// What the module has had so far.
#[derive(Default)]
pub(super) struct Earlier<'a> {
    pub computations: FxHashMap<i64, ComputationId>,
    shapes: Known<'a, Shape>,
    metadata: Known<'a, Option<Arc<Metadata>>>,
}

/// Reads a computation, and puts it in the order of its schedule.
pub(super) fn decode<'a>(
    message: &Message<'a>,
    earlier: &mut Earlier<'a>,
    schedule: Option<&Dims>,
) -> Result<Computation> {
    let mut computation = Computation { name: message.str(1)?.into(), ..Computation::default() };
    computation.set_execution_thread(message.str(8)?.into());
    computation.backend_config = message.bytes(9)?.into();
    let mut ids = InstructionIds::default();
    for message in message.messages(2) {
        let message = message?;
        let name = message.str(1)?;
        let located = |error| Diagnostic::new(format!("in %{}: {error}", name.escape_debug()));
        let instruction = decode_instruction(&message, &computation, &ids, earlier).map_err(located)?;
        if ids.0.insert(message.int(35)? as u32, computation.push(instruction)).is_some() {
            return Err(located(malformed("another instruction has the same id")));
        }
    }
    computation.root = ids.get(message.int(6)?)?;
    computation.collect_parameters()?;
    if let Some(schedule) = schedule {
        computation.reorder(&ids.all::<Vec<_>>(schedule)?)?;
    }
    Ok(computation)
}

fn decode_instruction<'a>(
    message: &Message<'a>,
    computation: &Computation,
    ids: &InstructionIds,
    earlier: &mut Earlier<'a>,
) -> Result<Instruction> {
    let opcode = message.str(2)?;
    let op =
        legacy::op(opcode).ok_or_else(|| Diagnostic::new(format!("`{}` is not an opcode", opcode.escape_debug())))?;
    let shape = message.get_once(3, &mut earlier.shapes, identity)?;
    let mut instruction = Instruction::new(message.str(1)?, op, shape, []);
    instruction.operands = ids.all(&message.ints::<Dims>(36)?)?;
    instruction.op.check_operand_count(instruction.operands.len())?;
    for id in message.ints::<Dims>(38)? {
        let missing = || malformed(format_args!("no earlier computation has the id {id}"));
        instruction.called.push(*earlier.computations.get(&id).ok_or_else(missing)?);
    }
    // An early comparison has its direction in its opcode, and no attributes.
    if opcode == "compare" || !matches!(instruction.op, Op::Compare { .. }) {
        decode_record(message, &mut instruction.op)?;
    }
    decode_irregular(message, computation, &mut instruction)?;
    instruction.metadata = message.get_once(7, &mut earlier.metadata, Metadata::unless_empty)?;
    let annotations =
        Annotations { control_predecessors: ids.all(&message.ints::<Dims>(37)?)?, ..Proto::decode(message)? };
    instruction.annotations = (annotations != Annotations::default()).then(|| annotations.into());
    let first_operand = instruction.operands.first().map(|&operand| &computation[operand].shape);
    crate::hlo::calls::check_count(&instruction, first_operand).map(|()| instruction)
}

/// Reads what the op tables cannot say.
fn decode_irregular(message: &Message, computation: &Computation, instruction: &mut Instruction) -> Result<()> {
    let Instruction { op, shape, operands, called, .. } = instruction;
    let operand = |index: usize| operands.get(index).map(|&operand| &computation[operand].shape);
    match op {
        Op::Constant { literal } => {
            let value = message.optional(8)?.or_else(|| Literal::elided(shape));
            // A literal fills the bounds of a dynamic shape.
            let full = Literal::elided(shape).map(|it| it.shape());
            let fits = |value: &Literal| full.as_ref().is_some_and(|it| rules::compatible(&value.shape(), it));
            **literal = value.filter(fits).ok_or_else(|| malformed(format_args!("the literal is not {shape}")))?;
        }
        Op::Compare { order, .. } => {
            let word = message.str(if message.has(102) { 102 } else { 72 })?;
            let given = compare::ORDERS.iter().find(|(known, _)| *known == word).map(|(_, order)| *order);
            let given = given.or(word.is_empty().then_some(ComparisonType::Implied));
            *order = compare::simplified(given.ok_or_else(|| malformed("the order is not known"))?, operand(0));
        }
        Op::CustomCall { call } => {
            call.has_empty_window = message.has(15) && call.convolution.window.is_empty();
            if call.api_version == ApiVersion::Unspecified {
                call.api_version = ApiVersion::Original;
            }
            resize_precisions(&mut call.convolution.precision, operands.len());
        }
        Op::Convolution { convolution, .. } if convolution.dims.is_none() => {
            return Err(malformed("a convolution needs dimension numbers"));
        }
        Op::Convolution { convolution, .. } => resize_precisions(&mut convolution.precision, operands.len()),
        Op::Dot { precision, is_general: false, .. } => resize_precisions(precision, operands.len()),
        Op::Dot { precision, .. } | Op::RaggedDot { precision, .. } | Op::ScaledDot { precision, .. } => {
            resize_precisions(precision, 2);
        }
        Op::Shuffle { shifts, .. } => *shifts = message.message(103)?.get(1)?,
        Op::CollectivePermute { permute } | Op::CollectivePermuteStart { permute } => {
            permute.slice_sizes = split_slice_sizes(&message.ints::<Dims>(20)?, operand(2));
        }
        Op::AllReduce { collective, .. } if message.int(45)? > 0 => collective.channel_id = Some(message.int(45)?),
        Op::CopyStart { cross_program_prefetch_index: index @ None } if message.flag(73)? => *index = Some(0),
        // The proto has the body first.
        Op::While => called.reverse(),
        Op::AsyncUpdate { .. } | Op::AsyncDone => called.clear(),
        _ => op.forget_main_thread(),
    }
    Ok(())
}

fn resize_precisions(precision: &mut PrecisionConfig, count: usize) {
    if !precision.operands.is_empty() {
        precision.operands.resize(count, Precision::Default);
    }
}

/// The proto joins the sizes of a permute's slices. There is one list for each tuple of start indices, and one
/// for any sizes that are left.
fn split_slice_sizes(mut sizes: &[i64], start_indices: Option<&Shape>) -> Vec<Dims> {
    let (mut lists, mut pending) = (Vec::new(), Vec::from_iter(start_indices));
    while let Some(shape) = pending.pop().filter(|_| !sizes.is_empty()) {
        match shape.as_tuple().unwrap_or_default() {
            tuples @ [Shape::Tuple(_), ..] => pending.extend(tuples.iter().rev()),
            [] => break,
            indices => lists.extend(sizes.split_off(..indices.len()).map(Dims::from)),
        }
    }
    lists.extend((!sizes.is_empty()).then(|| sizes.into()));
    lists
}

/// The id that a computation is written with.
pub(super) fn computation_id(id: ComputationId) -> i64 {
    i64::from(id.0) + 1
}

/// Writes all of a computation but its own id. Its instructions' ids count from `first_id`.
pub(super) fn encode(computation: &Computation, first_id: i64, writer: &mut Writer) {
    let proto_id = |id: &InstructionId| first_id + i64::from(id.0);
    writer.bytes(1, &computation.name);
    for (id, instruction) in computation.iter() {
        writer.message(2, |writer| {
            writer.bytes(1, &instruction.name).bytes(2, instruction.op.name()).put(3, &instruction.shape);
            writer.list(7, instruction.metadata.as_deref()).int(35, proto_id(&id));
            writer.ints(36, instruction.operands.iter().map(proto_id));
            writer.ints(37, instruction.annotations().control_predecessors.iter().map(proto_id));
            let called = instruction.called.iter().copied().map(computation_id);
            if matches!(instruction.op, Op::While) {
                writer.ints(38, called.rev())
            } else {
                writer.ints(38, called)
            };
            encode_record(&instruction.op, writer);
            encode_irregular(computation, instruction, writer);
            instruction.annotations.iter().for_each(|annotations| annotations.encode(writer));
        });
    }
    writer.message(4, |signature| {
        let parameters = computation.parameters.iter().map(|&parameter| &computation[parameter]);
        signature.list(1, parameters.clone().map(|parameter| &parameter.shape));
        signature.put(2, &computation.root_instruction().shape);
        parameters.for_each(|parameter| _ = signature.explicit_bytes(3, &parameter.name));
    });
    writer.int(6, proto_id(&computation.root));
    writer.bytes(8, &computation.execution_thread).bytes(9, &computation.backend_config);
}

/// Writes what the op tables cannot say.
fn encode_irregular(computation: &Computation, instruction: &Instruction, writer: &mut Writer) {
    match &instruction.op {
        // XLA takes a constant with no literal for an elided one.
        Op::Constant { literal } if !literal.is_elided() => {
            writer.message(8, |writer| encode_as(literal, &instruction.shape, writer));
        }
        Op::Compare { order, .. } => {
            let first_operand = instruction.operands.first().map(|&operand| &computation[operand].shape);
            let word = compare::unusual_order(*order, first_operand).unwrap_or_default();
            // Older XLA knows only the first of these fields.
            writer.bytes(72, if word == "TOTAL" { "TOTALORDER" } else { "" }).bytes(102, word);
        }
        Op::Convolution { convolution, .. } if convolution.window.is_empty() => _ = writer.explicit_bytes(15, []),
        Op::CustomCall { call } if call.has_empty_window => _ = writer.explicit_bytes(15, []),
        Op::Shuffle { shifts, .. } => _ = writer.message(103, |mode| _ = mode.put(1, shifts)),
        _ => {}
    }
}
