//! What instructions and modules carry beside their meaning: source positions, placement and notes for tools.

use super::notes::Notes;
use super::{InstructionId, Module, Sharding};
use crate::ir::Dims;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Notes from a framework, which XLA passes along.
pub type FrontendAttributes = BTreeMap<String, String>;

/// What any instruction may have, and few do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotations {
    /// Bytes that only a back end or a custom call's handler understands.
    pub backend_config: Vec<u8>,
    /// How the result is spread over devices.
    pub sharding: Option<Sharding>,
    /// Notes from the framework that made the instruction.
    pub frontend_attributes: FrontendAttributes,
    /// The instructions that must run before this one, though it does not use their values.
    pub control_predecessors: Vec<InstructionId>,
    /// For each array in a parameter, whether it is the same on every replica.
    pub parameter_replication: Option<Vec<bool>>,
    /// The value in the unoptimized program that the result stands for.
    pub origin: Option<Origin>,
    /// Figures to show in a graph.
    pub statistics: Option<Statistics>,
}

/// Where an instruction came from. An empty or zero field was not given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    /// The kind of the framework's op.
    pub op_type: String,
    /// The framework's name for the op, such as `jit(f)/add`.
    pub op_name: String,
    /// The user's file.
    pub source_file: String,
    /// The first line.
    pub source_line: i32,
    /// The last line.
    pub source_end_line: i32,
    /// The first column.
    pub source_column: i32,
    /// The last column.
    pub source_end_column: i32,
    /// A frame among the module's [`StackFrames`], counted from 1.
    pub stack_frame_id: i32,
    /// The numbers of the kinds of profile that guided its compilation.
    pub profile_type: Vec<i32>,
    /// The instruction whose code this one shares.
    pub deduplicated_name: String,
    /// Its name when it was scheduled.
    pub scheduling_name: String,
    /// `metadata_payload`
    pub payload: Option<Vec<u8>>,
    /// The time that the scheduler assumed, in microseconds.
    pub scheduler_cost_us: f32,
    /// Where that time came from.
    pub scheduler_cost_source: String,
}

impl Metadata {
    /// The metadata as an instruction holds it.
    pub fn unless_empty(self) -> Option<Arc<Self>> {
        let mut is_empty = true;
        self.notes(false, |_, _, _| is_empty = false);
        (!is_empty).then(|| Arc::new(self))
    }
}

/// The call stacks of the user's program. Every id counts from 1, and 0 means none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StackFrames {
    /// `FileNames`
    pub file_names: Vec<String>,
    /// `FunctionNames`
    pub function_names: Vec<String>,
    /// `FileLocations`
    pub locations: Vec<FileLocation>,
    /// `StackFrames`
    pub frames: Vec<StackFrame>,
}

/// A range in a file of the user's program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FileLocation {
    /// One of [`StackFrames::file_names`].
    pub file_name_id: i32,
    /// One of [`StackFrames::function_names`].
    pub function_name_id: i32,
    /// The first line.
    pub line: i32,
    /// The last line.
    pub end_line: i32,
    /// The first column.
    pub column: i32,
    /// The last column.
    pub end_column: i32,
}

/// A call in the user's program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StackFrame {
    /// One of [`StackFrames::locations`].
    pub file_location_id: i32,
    /// The caller's frame. The text writes this number plus one.
    pub parent_frame_id: i32,
}

impl StackFrames {
    /// The file, function and range of a frame and of each of its callers, innermost first.
    pub fn trace(&self, mut frame_id: i32) -> impl Iterator<Item = (&str, &str, &FileLocation)> {
        fn entry<T>(table: &[T], id: i32) -> Option<&T> {
            table.get(usize::try_from(id).ok()?.checked_sub(1)?)
        }
        std::iter::from_fn(move || {
            let frame = entry(&self.frames, frame_id)?;
            // A caller comes before its callee, so a table with a cycle ends the trace too.
            frame_id = if frame.parent_frame_id < frame_id { frame.parent_frame_id } else { 0 };
            let location = entry(&self.locations, frame.file_location_id)?;
            let file = entry(&self.file_names, location.file_name_id).map_or("", String::as_str);
            let function = entry(&self.function_names, location.function_name_id).map_or("", String::as_str);
            Some((file, function, location))
        })
    }
}

/// An array in the unoptimized program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OriginalArray {
    /// The name of the instruction that made it.
    pub instruction: String,
    /// The path through that instruction's tuples.
    pub index: Dims,
}

/// What a value was in the unoptimized program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The original of each of its arrays.
    pub value: OriginalValue,
    /// The calls through which it was reached. Empty for a call that the compiler made up.
    pub call_hierarchy: Option<String>,
}

/// The original of each array in a value, where it is known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OriginalValue {
    /// The original of an array.
    Array(Option<OriginalArray>),
    /// The originals of a tuple's elements.
    Tuple(Vec<OriginalValue>),
}

/// How to get back an array that optimization removed.
#[derive(Clone, Debug, PartialEq)]
pub struct RecoveryEntry {
    /// The array that is gone.
    pub removed: OriginalArray,
    /// The array that took its place.
    pub replacement: OriginalArray,
    /// What computes the one from the other. `None` if they are the same.
    pub recovery: Option<Module>,
}

/// How a debugger logs an array.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DebugAttribute {
    /// The number of a `DebugLogModeProto`.
    pub log_mode: i32,
    /// The callback that gets the array.
    pub callback_id: i64,
    /// The op that asked for it.
    pub op_id: i64,
    /// Whether each device logs its own part.
    pub partitioned: bool,
}

/// Figures to show in a graph.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Statistics {
    /// The figure that colours the node.
    pub visualizing_index: i64,
    /// Each figure with its name.
    pub values: Vec<(String, f64)>,
}

impl Statistics {
    pub(super) fn unless_empty(self) -> Option<Self> {
        (!self.values.is_empty()).then_some(self)
    }
}
