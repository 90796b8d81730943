//! `OpMetadata`, and the other notes on instructions and modules.

use super::wire::{malformed, text};
use super::{Message, Proto, Writer};
use crate::hlo::notes::{Note, NoteMut, Notes};
use crate::hlo::{
    Annotations, FrontendAttributes, MAX_NESTING, Origin, OriginalArray, OriginalValue, Result, StackFrames, Statistics,
};
use crate::ir::Dims;

/// An origin lists only arrays, so empty tuples leave gaps in its indices. This is the longest.
const MAX_ORIGIN_GAP: usize = 16;

impl<T: Notes> Proto for T {
    fn decode(message: &Message) -> Result<Self> {
        let mut notes = Self::default();
        // Every known number is below 64. Each is read once, however often it occurs.
        let mut seen = 0u64;
        for number in message.numbers().filter(|&number| number < 64) {
            let before = seen;
            seen |= 1 << number;
            match notes.note_numbered(number).filter(|_| seen != before) {
                Some(NoteMut::Text(place)) => *place = message.str(number)?.into(),
                Some(NoteMut::Int(place)) => *place = message.int(number)? as i32,
                Some(NoteMut::Ints(place)) => message.each_int(number, |value| place.push(value as i32))?,
                Some(NoteMut::Float(place)) => *place = f32::from_le_bytes(message.fixed(number)?),
                Some(NoteMut::Payload(place)) => *place = Some(message.payload(number)?),
                None => {}
            }
        }
        Ok(notes)
    }

    fn encode(&self, writer: &mut Writer) {
        self.notes(false, |_, number, note| match note {
            Note::Text(text) => _ = writer.bytes(number, text),
            Note::Int(&value) => _ = writer.int(number, value),
            Note::Ints(values) => _ = writer.ints(number, values.iter().map(|&value| value.into())),
            Note::Float(value) => _ = writer.fixed(number, value.to_le_bytes()),
            Note::Payload(bytes) => {
                _ = writer.message(number, |it| _ = it.explicit_bytes(1, bytes.as_deref().unwrap_or(&[])))
            }
        });
    }
}

messages! {
    (String, String) { 1: 0 as string, 2: 1 as string, }
    (String, f64) { 1: 0 as string, 2: 1 as double, }
    Statistics { 1: visualizing_index as int, 2: values as list, }
    OriginalArray { 1: instruction as string, 2: index as ints, }
}

impl Proto for FrontendAttributes {
    fn decode(message: &Message) -> Result<Self> {
        message.list(1).map(Self::from_iter)
    }

    fn encode(&self, writer: &mut Writer) {
        for (key, value) in self {
            writer.message(1, |entry| _ = entry.bytes(1, key).bytes(2, value));
        }
    }
}

impl Proto for StackFrames {
    fn decode(message: &Message) -> Result<Self> {
        let names = |number| message.chunks(number).map(|bytes| text(bytes?).map(Into::into)).collect::<Result<_>>();
        Ok(Self {
            file_names: names(1)?,
            function_names: names(2)?,
            locations: message.list(3)?,
            frames: message.list(4)?,
        })
    }

    fn encode(&self, writer: &mut Writer) {
        self.file_names.iter().for_each(|name| _ = writer.explicit_bytes(1, name));
        self.function_names.iter().for_each(|name| _ = writer.explicit_bytes(2, name));
        writer.list(3, &self.locations).list(4, &self.frames);
    }
}

impl Proto for Origin {
    fn decode(message: &Message) -> Result<Self> {
        let mut value = OriginalValue::Tuple(Vec::new());
        for element in message.messages(1) {
            let element = element?;
            let place = origin_at(&mut value, &element.ints::<Dims>(1)?);
            let array = element.optional::<OriginalArray>(2)?.filter(|array| !array.instruction.is_empty());
            *place.ok_or_else(|| malformed("an origin's indices do not form a tuple"))? = OriginalValue::Array(array);
        }
        let has_calls = message.has(3) || message.flag(2)?;
        Ok(Self { value, call_hierarchy: has_calls.then_some(message.str(3)?.into()) })
    }

    fn encode(&self, writer: &mut Writer) {
        encode_origins(&self.value, &mut Dims::new(), writer);
        if let Some(calls) = &self.call_hierarchy {
            writer.int(2, calls.is_empty()).explicit_bytes(3, calls);
        }
    }
}

/// The place at the end of a path, with the tuples on the way made as needed.
fn origin_at<'a>(value: &'a mut OriginalValue, path: &[i64]) -> Option<&'a mut OriginalValue> {
    path.iter().try_fold(value, |value, &step| {
        let OriginalValue::Tuple(elements) = value else { return None };
        let step = usize::try_from(step).ok().filter(|&step| step <= elements.len() + MAX_ORIGIN_GAP)?;
        elements.resize(elements.len().max(step + 1), OriginalValue::Tuple(Vec::new()));
        elements.get_mut(step).filter(|_| path.len() <= MAX_NESTING)
    })
}

fn encode_origins(value: &OriginalValue, path: &mut Dims, writer: &mut Writer) {
    match value {
        OriginalValue::Array(array) => _ = writer.message(1, |element| _ = element.slice(1, path).list(2, array)),
        OriginalValue::Tuple(elements) => {
            for (step, element) in (0..).zip(elements) {
                path.push(step);
                encode_origins(element, path, writer);
                path.pop();
            }
        }
    }
}

/// These are fields of the instruction's own message. Control predecessors go with its operands.
impl Proto for Annotations {
    fn decode(instruction: &Message) -> Result<Self> {
        let replication: Vec<_> = instruction.message(61)?.ints(1)?;
        Ok(Self {
            backend_config: if instruction.has(99) { instruction.payload(99)? } else { instruction.bytes(43)?.into() },
            sharding: instruction.optional(40)?,
            frontend_attributes: instruction.get(68)?,
            control_predecessors: Vec::new(),
            parameter_replication: (!replication.is_empty())
                .then(|| replication.iter().map(|&flag| flag != 0).collect()),
            origin: instruction.optional(88)?,
            statistics: instruction.get::<Statistics>(82)?.unless_empty(),
        })
    }

    fn encode(&self, instruction: &mut Writer) {
        instruction.list(40, &self.sharding).bytes(43, &self.backend_config);
        if let Some(flags) = &self.parameter_replication {
            instruction.message(61, |replication| _ = replication.ints(1, flags.iter().map(|&flag| flag.into())));
        }
        instruction.list(68, Some(&self.frontend_attributes).filter(|map| !map.is_empty()));
        instruction.list(82, &self.statistics).list(88, &self.origin);
    }
}
