//! Writes modules, computations and instructions as text.

use super::field::shown_fields;
use super::{Output, Syntax};
use crate::hlo::{Computation, ComputationId, Instruction, InstructionId, Module, calls, compare, names};
use crate::ir::{Op, Shape};

/// Canonical text repeats a callee's body at each call, but only this deep, and only until it has written this many
/// times the module's instructions. Beyond that it names the callee, so that no call graph can blow it up.
const INLINE_DEPTH: usize = 16;
const INLINE_FACTOR: usize = 16;

/// What the text shows. The default shows everything, so that nothing is lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PrintOptions {
    /// Whether names begin with `%`, and computations show their signatures.
    pub decorated: bool,
    /// Whether to show metadata and stack frames.
    pub metadata: bool,
    /// Whether to show `backend_config`.
    pub backend_config: bool,
    /// Whether to show `control-predecessors`.
    pub control_predecessors: bool,
    /// Whether to show constants of more than ten elements, or to elide them as `{...}`.
    pub large_constants: bool,
    /// Whether each operand follows its shape.
    pub operand_shapes: bool,
    /// Whether to number instructions in post-order instead of naming them, and to show callees where they are called.
    pub canonical: bool,
}

impl Default for PrintOptions {
    fn default() -> Self {
        Self { decorated: true, metadata: true, control_predecessors: true, ..Self::short() }
    }
}

impl PrintOptions {
    /// XLA's short form: the program without its notes.
    pub fn short() -> Self {
        Self {
            backend_config: true,
            large_constants: true,
            operand_shapes: false,
            canonical: false,
            ..Self::canonical()
        }
    }

    /// XLA's canonical form, in which programs that differ only in instruction names and notes look the same.
    pub fn canonical() -> Self {
        Self {
            decorated: false,
            metadata: false,
            backend_config: false,
            control_predecessors: false,
            large_constants: false,
            operand_shapes: true,
            canonical: true,
        }
    }
}

pub(super) struct Printer<'a> {
    module: &'a Module,
    options: PrintOptions,
    depth: usize,
    /// How many more instructions may be written inline.
    inline_budget: usize,
}

/// A computation, and what its instructions are called.
#[derive(Clone, Copy)]
pub(super) enum Names<'a> {
    Own(&'a Computation),
    /// `tmp_` and each instruction's place in the text.
    Numbered(&'a Computation, &'a [i64]),
    Omitted(&'a Computation),
}

impl<'a> Names<'a> {
    fn computation(self) -> &'a Computation {
        let (Self::Own(computation) | Self::Numbered(computation, _) | Self::Omitted(computation)) = self;
        computation
    }
}

impl<'a> Printer<'a> {
    pub fn new(module: &'a Module, options: &PrintOptions) -> Self {
        let sizes = module.computations.iter().map(|computation| computation.instructions.len());
        let inline_budget = if options.canonical { INLINE_FACTOR * sizes.sum::<usize>() } else { 0 };
        Self { module, options: *options, depth: 0, inline_budget }
    }

    pub fn module(&mut self, out: &mut Output) {
        out.header(self.module, &self.options);
        for (id, computation) in self.module.iter() {
            out.str(if id == self.module.entry { "ENTRY " } else { "" })
                .name(&computation.name, self.options.decorated);
            if self.options.decorated {
                out.str(" (").join(", ", &computation.parameters, |out, &parameter| {
                    out.str(&computation[parameter].name).str(": ").shape(&computation[parameter].shape, false)
                });
                out.str(") -> ").shape(&computation.root_instruction().shape, false);
            }
            self.body(out.str(" "), computation);
            if !computation.execution_thread.is_empty() {
                out.str(", execution_thread=").string(&computation.execution_thread);
            }
            out.config(&computation.backend_config, &self.options).str("\n\n");
        }
    }

    fn body(&mut self, out: &mut Output, computation: &Computation) {
        out.str("{\n");
        if self.options.canonical {
            let ids = computation.iter().map(|(id, _)| id);
            let order = if self.module.is_scheduled { ids.collect() } else { computation.post_order() };
            let mut places = vec![0; order.len()];
            (0..).zip(&order).for_each(|(place, id)| places[id.index()] = place);
            order.iter().for_each(|&id| self.line(out, Names::Numbered(computation, &places), id));
        } else {
            computation.iter().for_each(|(id, _)| self.line(out, Names::Own(computation), id));
        }
        out.indent(self.depth).str("}");
    }

    fn line(&mut self, out: &mut Output, names: Names, id: InstructionId) {
        if out.spill() {
            out.indent(self.depth + 1).str(if id == names.computation().root { "ROOT " } else { "" });
            self.instruction(out, names, id);
            out.str("\n");
        }
    }

    fn name<'o, 's>(&self, out: &'o mut Output<'s>, names: Names, id: InstructionId) -> &'o mut Output<'s> {
        match names {
            Names::Own(computation) => out.name(&computation[id].name, self.options.decorated),
            Names::Numbered(_, places) => out.str("tmp_").int(places[id.index()]),
            Names::Omitted(_) => out,
        }
    }

    pub fn instruction(&mut self, out: &mut Output, names: Names, id: InstructionId) {
        let instruction = &names.computation()[id];
        if !matches!(names, Names::Omitted(_)) {
            self.name(out, names, id).str(" = ");
        }
        out.put(&instruction.shape).str(" ").str(instruction.op.name()).str("(");
        self.operands(out, names, instruction);
        out.str(")");
        let first_operand = instruction.operands.first().map(|&operand| &names.computation()[operand].shape);
        out.op_attributes(&instruction.op, first_operand, ", ");
        self.calls(out, calls::attribute_names(&instruction.op, first_operand), &instruction.called);
        if matches!(instruction.op, Op::Call { is_composite: true }) {
            out.str(", is_composite=true");
        }
        self.annotations(out, names, instruction);
    }

    fn operands(&self, out: &mut Output, names: Names, instruction: &Instruction) {
        match &instruction.op {
            Op::Parameter { number } => out.int(*number),
            Op::Constant { literal } => {
                out.literal(literal, false, if self.options.large_constants { usize::MAX } else { 10 })
            }
            _ if self.options.operand_shapes => out.join(", ", &instruction.operands, |out, &operand| {
                out.put(&names.computation()[operand].shape).spill();
                self.name(out.str(if matches!(names, Names::Omitted(_)) { "" } else { " " }), names, operand)
            }),
            _ => out.numbered(&instruction.operands, |out, &operand| self.name(out, names, operand)),
        };
    }

    fn calls(&mut self, out: &mut Output, attributes: &[&str], called: &[ComputationId]) {
        match attributes {
            [list] if calls::is_list(list) && !called.is_empty() => {
                out.str(", ").str(list).str("={").join(", ", called, |out, &callee| self.callee(out, callee)).str("}");
            }
            _ => {
                for (attribute, &callee) in attributes.iter().zip(called) {
                    self.callee(out.str(", ").str(attribute).str("="), callee);
                }
            }
        }
    }

    fn callee<'o, 's>(&mut self, out: &'o mut Output<'s>, callee: ComputationId) -> &'o mut Output<'s> {
        let computation = &self.module[callee];
        if self.depth == INLINE_DEPTH || self.inline_budget < computation.instructions.len() {
            return out.name(&computation.name, self.options.decorated);
        }
        self.inline_budget -= computation.instructions.len();
        self.depth += 1;
        self.body(out.str("\n").indent(self.depth), computation);
        self.depth -= 1;
        out
    }

    fn annotations(&self, out: &mut Output, names: Names, instruction: &Instruction) {
        if let Some(notes) = &instruction.annotations {
            out.attribute("parameter_replication", notes.parameter_replication.as_ref());
            if let Some(sharding) = &notes.sharding {
                out.str(", sharding=").sharding(sharding, self.options.metadata);
            }
            out.attribute("frontend_attributes", Some(&notes.frontend_attributes).filter(|map| !map.is_empty()));
            if self.options.control_predecessors && !notes.control_predecessors.is_empty() {
                out.str(", control-predecessors={");
                out.join(", ", &notes.control_predecessors, |out, &id| self.name(out, names, id)).str("}");
            }
            out.attribute("statistics", notes.statistics.as_ref()).attribute("origin", notes.origin.as_ref());
        }
        out.attribute("metadata", instruction.metadata.as_deref().filter(|_| self.options.metadata));
        out.config(&instruction.annotations().backend_config, &self.options);
    }
}

impl Output<'_> {
    /// `, name=value`, if there is a value.
    #[inline]
    pub fn attribute(&mut self, name: &str, value: Option<&impl Syntax>) -> &mut Self {
        self.join("", value, |out, value| out.str(", ").str(name).str("=").put(value))
    }

    pub fn config(&mut self, config: &[u8], options: &PrintOptions) -> &mut Self {
        let is_shown = options.backend_config && !config.is_empty();
        if is_shown { self.str(", backend_config=").dictionary_or_string(config) } else { self }
    }

    #[inline]
    pub fn name(&mut self, name: &str, with_percent: bool) -> &mut Self {
        if with_percent || names::is_keyword(name) {
            self.text.push('%');
        }
        self.str(name)
    }

    fn indent(&mut self, depth: usize) -> &mut Self {
        self.join("", 0..depth, |out, _| out.str("  "))
    }

    /// The attributes of an op that come before the computations that it calls, each after a separator.
    pub fn op_attributes(&mut self, op: &Op, first_operand: Option<&Shape>, separator: &str) {
        match op {
            Op::Call { .. } => return,
            Op::CustomCall { call } if call.has_empty_window => _ = self.str(separator).str("window={}"),
            _ => {}
        }
        shown_fields(op, &mut |name, field| _ = self.str(separator).str(name).str("=").field(field));
        if let Op::Compare { order, .. } = op
            && let Some(word) = compare::unusual_order(*order, first_operand)
        {
            self.str(separator).str("order=").str(word);
        }
    }
}
