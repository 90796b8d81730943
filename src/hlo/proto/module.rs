//! `HloModuleProto`.

use super::computation::{self, computation_id};
use super::wire::{Payloads, malformed};
use super::{Message, Proto, Writer};
use crate::hlo::{
    CrossProgramPrefetch, DebugAttribute, InputOutputAlias, Module, OriginalArray, ParameterPart, RecoveryEntry,
    Result, StackFrames,
};
use crate::ir::{Dims, Op};
use rustc_hash::FxHashMap;

/// How many bytes the copies of a module's shared payloads may take.
const PAYLOAD_BUDGET: usize = 1 << 30;

// `Kind`
const MAY_ALIAS: i64 = 1;
const MUST_ALIAS: i64 = 2;

impl Proto for Module {
    fn decode(message: &Message) -> Result<Self> {
        let payloads = Payloads { table: message.chunks(22).collect::<Result<_>>()?, budget: PAYLOAD_BUDGET.into() };
        let message = &message.with_payloads(&payloads);
        if !message.has(4) {
            return Err(malformed("it is cut short, or has no program shape"));
        }
        let mut module = Self {
            name: message.str(1)?.into(),
            is_scheduled: message.has(7),
            aliases: message.message(8)?.list(1)?,
            cross_program_prefetches: message.list(10)?,
            is_dynamic: message.flag(11)?,
            spmd_output_sharding: message.optional(12)?,
            spmd_parameters_shardings: message.list(14)?,
            use_auto_spmd_partitioning: message.flag(16)?,
            stack_frames: message.get(17)?,
            donors: message.message(18)?.list(1)?,
            frontend_attributes: message.get(19)?,
            recovery_table: message.message(20)?.list(1)?,
            debug_attributes: message.list(24)?,
            backend_config: message.bytes(25)?.into(),
            ..Self::default()
        };
        decode_computations(message, &mut module)?;
        module.set_entry_layout(Some(message.get(4)?));
        module.make_names_unique();
        Ok(module)
    }

    fn encode(&self, writer: &mut Writer) {
        writer.bytes(1, &self.name).bytes(2, &self.entry_computation().name);
        let schedule = encode_computations(self, writer);
        writer.put(4, &self.written_layout()).int(6, computation_id(self.entry));
        if self.is_scheduled {
            writer.explicit_bytes(7, schedule.bytes);
        }
        writer.message(8, |aliases| _ = aliases.list(1, &self.aliases)).list(10, &self.cross_program_prefetches);
        writer.int(11, self.is_dynamic).list(12, &self.spmd_output_sharding).list(14, &self.spmd_parameters_shardings);
        writer.int(16, self.use_auto_spmd_partitioning);
        writer.list(17, Some(&self.stack_frames).filter(|frames| **frames != StackFrames::default()));
        writer.message(18, |donors| _ = donors.list(1, &self.donors)).put(19, &self.frontend_attributes);
        if !self.recovery_table.is_empty() {
            writer.message(20, |table| _ = table.list(1, &self.recovery_table));
        }
        writer.list(24, &self.debug_attributes).bytes(25, &self.backend_config);
    }
}

fn decode_computations(message: &Message, module: &mut Module) -> Result<()> {
    let sequence = |entry: Result<Message>| entry.and_then(|entry| Ok((entry.int(1)?, entry.get(2)?)));
    let schedule: FxHashMap<i64, Dims> = message.message(7)?.messages(1).map(sequence).collect::<Result<_>>()?;
    let mut earlier = computation::Earlier::default();
    for message in message.messages(3) {
        let message = message?;
        let id = message.int(5)?;
        let computation = computation::decode(&message, &mut earlier, schedule.get(&id))?;
        if earlier.computations.insert(id, module.push(computation)).is_some() {
            return Err(malformed(format_args!("two computations have the id {id}")));
        }
    }
    let entry = earlier.computations.get(&message.int(6)?);
    module.entry = *entry.ok_or_else(|| malformed("the entry is none of the computations"))?;
    // An id of zero is left out, so a proto that ends just before the entry's id would seem to name another.
    if !message.has(6) && ![&module.entry_computation().name[..], ""].contains(&message.str(2)?) {
        return Err(malformed("it is cut short, or does not say which computation is the entry"));
    }
    Ok(())
}

/// Returns the contents of the schedule, in which fusions have no place.
fn encode_computations(module: &Module, writer: &mut Writer) -> Writer {
    let mut is_fused = vec![false; module.computations.len()];
    let instructions = module.computations.iter().flat_map(|computation| &computation.instructions);
    let fusions = instructions.filter(|instruction| matches!(instruction.op, Op::Fusion { .. }));
    fusions.flat_map(|fusion| &fusion.called).for_each(|callee| is_fused[callee.index()] = true);
    let (mut schedule, mut next_id) = (Writer::default(), module.computations.len() as i64 + 1);
    for (id, computation) in module.iter() {
        let ids = next_id..next_id + computation.instructions.len() as i64;
        next_id = ids.end;
        writer.message(3, |writer| {
            computation::encode(computation, ids.start, writer);
            writer.int(5, computation_id(id)).int(7, is_fused[id.index()]);
        });
        if module.is_scheduled && !is_fused[id.index()] {
            schedule
                .message(1, |entry| _ = entry.int(1, computation_id(id)).message(2, |order| _ = order.ints(1, ids)));
        }
    }
    schedule
}

messages! {
    ParameterPart { 1: parameter as int, 2: index as ints, }
}

impl Proto for InputOutputAlias {
    fn decode(message: &Message) -> Result<Self> {
        let input = ParameterPart { parameter: message.int(2)?, index: message.ints(3)? };
        Ok(Self { output_index: message.ints(1)?, input, must_alias: message.int(4)? == MUST_ALIAS })
    }

    fn encode(&self, writer: &mut Writer) {
        writer.slice(1, &self.output_index).int(2, self.input.parameter).slice(3, &self.input.index);
        writer.int(4, if self.must_alias { MUST_ALIAS } else { MAY_ALIAS });
    }
}

impl Proto for CrossProgramPrefetch {
    fn decode(message: &Message) -> Result<Self> {
        Ok(Self { input: ParameterPart::decode(message)?, offset: message.int(3)? })
    }

    fn encode(&self, writer: &mut Writer) {
        self.input.encode(writer);
        writer.int(3, self.offset);
    }
}

impl Proto for RecoveryEntry {
    fn decode(message: &Message) -> Result<Self> {
        // Each level would double the escapes in the text.
        if !message.message(3)?.bytes(20)?.is_empty() {
            return Err(malformed("a module that recovers a value has a recovery table of its own"));
        }
        Ok(Self { removed: message.get(1)?, replacement: message.get(2)?, recovery: message.optional(3)? })
    }

    fn encode(&self, writer: &mut Writer) {
        writer.put(1, &self.removed).put(2, &self.replacement).list(3, &self.recovery);
    }
}

impl Proto for DebugAttribute {
    fn decode(message: &Message) -> Result<Self> {
        let (callback_id, op_id, partitioned) = (message.int(2)?, message.int(3)?, message.flag(4)?);
        Ok(Self { log_mode: message.int(1)? as i32, callback_id, op_id, partitioned })
    }

    fn encode(&self, writer: &mut Writer) {
        writer.int(1, self.log_mode).int(2, self.callback_id).int(3, self.op_id).int(4, self.partitioned);
    }
}

impl Proto for (OriginalArray, Vec<DebugAttribute>) {
    fn decode(message: &Message) -> Result<Self> {
        Ok((message.get(1)?, message.list(2)?))
    }

    fn encode(&self, writer: &mut Writer) {
        writer.put(1, &self.0).list(2, &self.1);
    }
}
