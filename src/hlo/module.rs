//! Modules, computations and instructions.

use super::{
    Annotations, DebugAttribute, FrontendAttributes, Metadata, OriginalArray, RecoveryEntry, Sharding, StackFrames,
};
use crate::diagnostic::Span;
use crate::ir::rules::Signature;
use crate::ir::{Dims, Op, Shape};
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};
use std::sync::{Arc, LazyLock};

/// A computation's place in [`Module::computations`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ComputationId(pub u32);

/// An instruction's place in [`Computation::instructions`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstructionId(pub u32);

/// A whole program. Index it with a [`ComputationId`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    /// What follows `HloModule`.
    pub name: String,
    /// Each comes after those that it calls.
    pub computations: Vec<Computation>,
    /// Where execution starts.
    pub entry: ComputationId,
    /// Whether instructions must run in the order in which they stand.
    pub is_scheduled: bool,
    /// The layouts that the caller sees. `None` where they are those of the entry's own parameters and root. As in
    /// XLA, its element types and sizes do not count: see [`Self::signature`].
    pub entry_layout: Option<Signature>,
    /// `input_output_alias`
    pub aliases: Vec<InputOutputAlias>,
    /// `buffer_donor`: the parts of parameters that may be overwritten.
    pub donors: Vec<ParameterPart>,
    /// Whether a parameter that is returned unchanged may share its memory with the result.
    pub alias_passthrough_params: bool,
    /// `allow_spmd_sharding_propagation_to_parameters`: one for each parameter, one for all, or none.
    pub propagate_sharding_to_parameters: Vec<bool>,
    /// `allow_spmd_sharding_propagation_to_output`: one for each result, one for all, or none.
    pub propagate_sharding_to_output: Vec<bool>,
    /// `None` means 1.
    pub replica_count: Option<i64>,
    /// `None` means 1.
    pub num_partitions: Option<i64>,
    /// Notes from the framework that made the module.
    pub frontend_attributes: FrontendAttributes,
    /// Bytes that only a back end understands.
    pub backend_config: Vec<u8>,
    /// What [`Metadata::stack_frame_id`] refers to.
    pub stack_frames: StackFrames,
    /// `origin_recovery_table`
    pub recovery_table: Vec<RecoveryEntry>,
    /// The values of the unoptimized program that a debugger watches.
    pub debug_attributes: Vec<(OriginalArray, Vec<DebugAttribute>)>,
    /// The sharding of the result before partitioning. This field and those below it have no place in the text.
    pub spmd_output_sharding: Option<Sharding>,
    /// The sharding of each parameter before partitioning.
    pub spmd_parameters_shardings: Vec<Sharding>,
    /// Whether XLA chooses the shardings.
    pub use_auto_spmd_partitioning: bool,
    /// Whether the module has dynamic shapes.
    pub is_dynamic: bool,
    /// The parts of parameters that are fetched while the previous program runs.
    pub cross_program_prefetches: Vec<CrossProgramPrefetch>,
}

/// One of the entry's parameters, or an element of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ParameterPart {
    /// The parameter's number.
    pub parameter: i64,
    /// The path through its tuples.
    pub index: Dims,
}

/// A part of the result that shares memory with a part of a parameter.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct InputOutputAlias {
    /// The path through the result's tuples.
    pub output_index: Dims,
    /// What it shares memory with.
    pub input: ParameterPart,
    /// `must-alias` rather than `may-alias`.
    pub must_alias: bool,
}

/// A part of a parameter that is fetched early.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CrossProgramPrefetch {
    /// What is fetched.
    pub input: ParameterPart,
    /// Where it goes in the faster memory.
    pub offset: i64,
}

/// A function. Index it with an [`InstructionId`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Computation {
    /// Unique in its module, without the `%`.
    pub name: String,
    /// Each comes after its operands and control predecessors.
    pub instructions: Vec<Instruction>,
    /// In the order of their numbers.
    pub parameters: Vec<InstructionId>,
    /// The instruction whose value it returns.
    pub root: InstructionId,
    /// Empty for the main thread.
    pub execution_thread: String,
    /// Bytes that only a back end understands.
    pub backend_config: Vec<u8>,
}

/// One op applied to operands.
#[derive(Clone, Debug)]
pub struct Instruction {
    /// Unique in its module, without the `%`.
    pub name: String,
    /// The opcode with its attributes.
    pub op: Op,
    /// The shape of the result.
    pub shape: Shape,
    /// Earlier instructions of the same computation.
    pub operands: SmallVec<[InstructionId; 4]>,
    /// In the order of [`crate::ir::op::OpInfo::calls`]. An `async-update` or `async-done` has none if its
    /// operand shows which op it continues.
    pub called: SmallVec<[ComputationId; 2]>,
    /// Where it came from in the user's program. Instructions share it, so change it through [`Arc::make_mut`].
    pub metadata: Option<Arc<Metadata>>,
    /// What few instructions have. Reach it through [`Self::annotations()`] and [`Self::annotations_mut`].
    pub annotations: Option<Box<Annotations>>,
    /// Where it stands in the text that it was read from.
    pub span: Option<Span>,
}

impl Module {
    /// A module with no computations yet.
    pub fn new(name: impl Into<String>) -> Self {
        let mut module = Self { name: name.into(), ..Self::default() };
        super::names::sanitize(&mut module.name);
        module
    }

    /// The computation where execution starts.
    pub fn entry_computation(&self) -> &Computation {
        &self[self.entry]
    }

    /// The shapes that the program takes and returns, with the layouts that its caller sees.
    pub fn signature(&self) -> Signature {
        let mut signature = self.entry_computation().signature();
        if let Some(layout) = &self.entry_layout {
            let parameters = signature.parameters.iter_mut().zip(&layout.parameters);
            for (shape, layout) in parameters.chain([(&mut signature.result, &layout.result)]) {
                *shape = shape.laid_out_as(layout).unwrap_or_else(|| std::mem::take(shape));
            }
        }
        signature
    }

    /// The entry layout as it is written down.
    pub(super) fn written_layout(&self) -> Signature {
        self.entry_layout.clone().unwrap_or_else(|| self.signature())
    }

    /// Sets the layouts that the caller sees, and keeps them only if the entry's own differ.
    pub fn set_entry_layout(&mut self, layout: Option<Signature>) {
        self.entry_layout = layout.filter(|layout| *layout != self.entry_computation().signature());
    }

    /// Appends a computation, whose callees must be there already.
    pub fn push(&mut self, computation: Computation) -> ComputationId {
        self.computations.push(computation);
        ComputationId(self.computations.len() as u32 - 1)
    }

    /// Every computation with its id, callees first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (ComputationId, &Computation)> + ExactSizeIterator {
        self.computations.iter().enumerate().map(|(place, computation)| (ComputationId(place as u32), computation))
    }
}

impl Computation {
    /// The instruction whose value it returns.
    pub fn root_instruction(&self) -> &Instruction {
        &self[self.root]
    }

    /// The shapes of its parameters and its root.
    pub fn signature(&self) -> Signature {
        let parameters = self.parameters.iter().map(|&parameter| self[parameter].shape.clone()).collect();
        Signature { parameters, result: self.root_instruction().shape.clone() }
    }

    pub(super) fn set_execution_thread(&mut self, name: String) {
        self.execution_thread = if name == "main" { String::new() } else { name };
    }

    /// Appends an instruction, whose operands must be there already. It changes neither the parameters nor the root.
    pub fn push(&mut self, instruction: Instruction) -> InstructionId {
        self.instructions.push(instruction);
        InstructionId(self.instructions.len() as u32 - 1)
    }

    /// Every instruction with its id, operands first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (InstructionId, &Instruction)> + ExactSizeIterator {
        self.instructions.iter().enumerate().map(|(place, instruction)| (InstructionId(place as u32), instruction))
    }
}

impl Instruction {
    /// An instruction that calls nothing and has no annotations.
    pub fn new(
        name: impl Into<String>,
        op: Op,
        shape: Shape,
        operands: impl IntoIterator<Item = InstructionId>,
    ) -> Self {
        let (name, operands) = (name.into(), operands.into_iter().collect());
        Self { name, op, shape, operands, called: SmallVec::new(), metadata: None, annotations: None, span: None }
    }

    /// Its annotations, which are all empty for most instructions.
    pub fn annotations(&self) -> &Annotations {
        static NONE: LazyLock<Annotations> = LazyLock::new(Annotations::default);
        self.annotations.as_deref().unwrap_or_else(|| &NONE)
    }

    /// Its annotations, to change them.
    pub fn annotations_mut(&mut self) -> &mut Annotations {
        self.annotations.get_or_insert_default()
    }
}

/// Everything counts but the place in the text.
impl PartialEq for Instruction {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.op, &self.shape, &self.operands, &self.called, &self.metadata, self.annotations())
            == (
                &other.name,
                &other.op,
                &other.shape,
                &other.operands,
                &other.called,
                &other.metadata,
                other.annotations(),
            )
    }
}

macro_rules! indexed {
    ($($owner:ident.$list:ident[$id:ident] -> $item:ident;)*) => {$(
        impl $id {
            /// The place as an index, for side tables.
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for $owner {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.index()]
            }
        }

        impl IndexMut<$id> for $owner {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$list[id.index()]
            }
        }
    )*};
}

indexed! {
    Module.computations[ComputationId] -> Computation;
    Computation.instructions[InstructionId] -> Instruction;
}
