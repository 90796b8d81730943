//! Imports names, metadata and stack frames as locations, in the forms that JAX and XLA use.

use crate::bridge::{ImportOptions, Outcome};
use crate::diagnostic::Diagnostic;
use crate::hlo::{self, Instruction, Metadata};
use crate::mlir::LocationKind::{CallSite, File, Fused, Name, Unknown};
use crate::mlir::{Codec, Frame};
use melior::ir::Location;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::sync::Arc;

/// How many callers a stack frame may have. MLIR's printer recurses on them.
const MAX_STACK_DEPTH: usize = 2000;

pub(super) struct Locations<'c> {
    pub unknown: Location<'c>,
    has_positions: bool,
    /// Each stack frame with its callers, if debug info is wanted.
    stacks: Option<Vec<Location<'c>>>,
    known: RefCell<FxHashMap<*const Metadata, Location<'c>>>,
}

impl<'c> Locations<'c> {
    pub fn new(codec: &Codec<'c>, module: &hlo::Module, options: &ImportOptions) -> Outcome<Self> {
        let stacks = options.debug_info.then(|| stacks(codec, &module.stack_frames)).transpose()?;
        Ok(Self {
            unknown: codec.location(Unknown),
            stacks,
            has_positions: !options.forget_positions,
            known: RefCell::default(),
        })
    }

    /// A location that says only where an instruction stands in its text.
    pub fn place(&self, codec: &Codec<'c>, instruction: &Instruction) -> Location<'c> {
        self.placed(codec, self.unknown, instruction)
    }

    pub fn of(&self, codec: &Codec<'c>, instruction: &Instruction) -> Location<'c> {
        let location = match (&self.stacks, &instruction.metadata) {
            (None, _) => self.unknown,
            (Some(_), None) => codec.location(Name(&instruction.name, self.unknown)),
            (Some(stacks), Some(metadata)) if metadata.op_name.is_empty() => {
                self.described(codec, stacks, &instruction.name, metadata)
            }
            (Some(stacks), Some(metadata)) => *(self.known.borrow_mut().entry(Arc::as_ptr(metadata)))
                .or_insert_with(|| self.described(codec, stacks, &metadata.op_name, metadata)),
        };
        self.placed(codec, location, instruction)
    }

    fn placed(&self, codec: &Codec<'c>, location: Location<'c>, instruction: &Instruction) -> Location<'c> {
        instruction.span.filter(|_| self.has_positions).map_or(location, |span| codec.placed(location, span))
    }

    fn described(&self, codec: &Codec<'c>, stacks: &[Location<'c>], name: &str, metadata: &Metadata) -> Location<'c> {
        let stack = stacks.get((metadata.stack_frame_id as usize).wrapping_sub(1)).copied();
        let mut location = codec.location(Name(name, stack.unwrap_or(self.unknown)));
        if !metadata.op_type.is_empty() {
            location = codec.location(Name(&format!("{}:", metadata.op_type), location));
        }
        if metadata.source_file.is_empty() {
            return location;
        }
        let &Metadata { source_line, source_column, source_end_line, source_end_column, .. } = metadata;
        let file =
            range(codec, &metadata.source_file, [source_line, source_column, source_end_line, source_end_column]);
        codec.location(Fused(vec![location, file]))
    }
}

fn range<'c>(codec: &Codec<'c>, file: &str, numbers: [i32; 4]) -> Location<'c> {
    let [line, column, end_line, end_column] = numbers.map(|number| number.max(0) as u32);
    let end = if end_line == 0 && end_column == 0 { (line, column) } else { (end_line, end_column) };
    codec.location(File(Frame { file, start: (line, column), end }))
}

fn stacks<'c>(codec: &Codec<'c>, tables: &hlo::StackFrames) -> Outcome<Vec<Location<'c>>> {
    let mut stacks: Vec<(Location, usize)> = Vec::with_capacity(tables.frames.len());
    for (id, frame) in (1..).zip(&tables.frames) {
        let own = tables.trace(id).next().map_or(Unknown, |(file, function, at)| {
            Name(function, range(codec, file, [at.line, at.column, at.end_line, at.end_column]))
        });
        let own = codec.location(own);
        stacks.push(match stacks.get((frame.parent_frame_id as usize).wrapping_sub(1)) {
            Some((_, MAX_STACK_DEPTH)) => {
                return Err(Diagnostic::new(format!("a stack frame has more than {MAX_STACK_DEPTH} callers")));
            }
            Some(&(callers, depth)) => (codec.location(CallSite(own, callers)), depth + 1),
            None => (own, 0),
        });
    }
    Ok(stacks.into_iter().map(|(stack, _)| stack).collect())
}
