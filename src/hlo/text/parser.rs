//! Reads modules and computations, and resolves names.

use super::Cursor;
use super::cursor::{Keys, Word};
use super::instruction::Head;
use super::memo::Memo;
use crate::diagnostic::Diagnostic;
use crate::hlo::names::Uniquer;
use crate::hlo::{Computation, ComputationId, Instruction, InstructionId, MAX_NESTING, Metadata, Module, Result};
use crate::ir::{Layout, Op, Shape, rules};
use memchr::memmem::Finder;
use rustc_hash::FxHashMap;
use std::sync::{Arc, LazyLock};

/// How many arrays and tuples the shapes that a text leaves out may have in all, beyond one for each byte of it.
const IMPLIED_SHAPE_BUDGET: usize = 1 << 20;

pub(super) struct Parser<'a> {
    pub cursor: Cursor<'a>,
    pub module: Module,
    computations: FxHashMap<&'a str, ComputationId>,
    /// Names the instructions that are written inside others.
    pub anonymous: Uniquer<String>,
    pub heads: Memo<'a, Head<'a>>,
    pub metadata: Memo<'a, Option<Arc<Metadata>>>,
    shape_budget: usize,
    /// Where the search for the end of a body last stopped.
    searched: usize,
}

/// A computation under construction.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub computation: Computation,
    pub names: FxHashMap<&'a str, InstructionId>,
    /// The instruction that `tuple#index` stands for.
    pub elements: FxHashMap<(InstructionId, usize), InstructionId>,
    /// What each asynchronous op runs.
    pub wrapped: FxHashMap<InstructionId, ComputationId>,
    /// Around a single instruction, unknown operands become parameters. This counts them.
    pub free_operands: Option<i64>,
    root: Option<InstructionId>,
}

impl Scope<'_> {
    pub fn shape(&self, id: InstructionId) -> &Shape {
        &self.computation[id].shape
    }

    /// Without `ROOT`, the last instruction is the root.
    fn finish(mut self, name: &str) -> Result<Computation> {
        self.computation.name = name.into();
        self.computation.root = self.root.unwrap_or(InstructionId(self.computation.instructions.len() as u32 - 1));
        self.computation.collect_parameters()?;
        Ok(self.computation)
    }
}

/// Reads a module, bare computations or one instruction.
pub(super) fn parse(cursor: Cursor) -> Result<Module> {
    let shape_budget = IMPLIED_SHAPE_BUDGET + cursor.rest().len();
    let (module, computations, anonymous, heads, metadata) = Default::default();
    let mut parser = Parser { cursor, module, computations, anonymous, heads, metadata, shape_budget, searched: 0 };
    let (result, form) = if starts_module(cursor) {
        (parser.module(), "a module")
    } else {
        (parser.single_instruction(), "a single instruction")
    };
    match result {
        Ok(()) => Ok(parser.module),
        Err(error) => Err(Diagnostic::new(format!("{error} (reading the text as {form})")).at(error.position)),
    }
}

fn starts_module(mut cursor: Cursor) -> bool {
    if matches!(cursor.peek_word(), "HloModule" | "ENTRY" | "FileNames") {
        return true;
    }
    // A computation's name is followed by its body, or by a signature with named parameters.
    cursor.name().is_ok() && (cursor.peek() == b'{' || signature(&mut cursor).is_ok())
}

/// `(a: f32[], b: f32[]) -> f32[]`. As in XLA, only the result counts.
fn signature(cursor: &mut Cursor) -> Result<Shape> {
    cursor.each(b"()", |cursor| cursor.name().and_then(|_| cursor.read::<Shape>()).map(drop))?;
    cursor.expect_str("->")?;
    cursor.read()
}

impl<'a> Parser<'a> {
    fn module(&mut self) -> Result<()> {
        if self.cursor.eat_word("HloModule") {
            self.module.name = self.cursor.name()?.text.into();
            self.cursor.module_attributes(&mut self.module)?;
        }
        if self.cursor.peek_word() == "FileNames" {
            self.module.stack_frames = self.cursor.read()?;
        }
        let mut entry = None;
        self.module.entry = loop {
            let start = self.cursor.offset();
            let is_entry = self.cursor.eat_word("ENTRY");
            if is_entry && entry.is_some() {
                return Err(self.cursor.error_since(start, "a module has only one ENTRY"));
            }
            let id = self.computation()?;
            entry = entry.or(is_entry.then_some(id));
            if self.cursor.is_at_end() {
                break entry.unwrap_or(id);
            }
        };
        self.module.make_names_unique_in_order(None);
        if self.module.name.is_empty() {
            self.module.name = format!("module_{}", self.module.entry_computation().name);
        }
        let module = &self.module;
        // With no layout of its own, a module that sets any of these options gets row-major arrays from XLA.
        let has_options = module.alias_passthrough_params
            || module.replica_count.or(module.num_partitions).is_some()
            || module.propagate_sharding_to_parameters.len() + module.propagate_sharding_to_output.len() > 0;
        self.settle_entry_layout(has_options);
        Ok(())
    }

    fn single_instruction(&mut self) -> Result<()> {
        let mut scope = Scope { free_operands: Some(0), ..Scope::default() };
        if self.cursor.is_at_shape() {
            self.definition(&mut scope, Word { text: "_", span: (self.cursor.offset()..self.cursor.offset()).into() })?;
        } else {
            self.named_instruction(&mut scope)?;
        }
        self.cursor.expect_end()?;
        self.module.entry = self.module.push(scope.finish("_")?);
        (self.module.name, self.module.is_scheduled) = ("_".into(), true);
        self.module.make_names_unique_in_order(Some(self.module.entry));
        self.settle_entry_layout(true);
        Ok(())
    }

    fn settle_entry_layout(&mut self, is_row_major: bool) {
        let layout = self.module.entry_layout.take().or_else(|| {
            let mut signature = is_row_major.then(|| self.module.signature())?;
            for shape in signature.parameters.iter_mut().chain([&mut signature.result]) {
                shape.for_each_array_mut(&mut |array| {
                    let details = array.layout.take().and_then(|layout| layout.details);
                    array.layout = Layout { details, ..Layout::row_major(array.rank()) }.unless_plain();
                });
            }
            Some(signature)
        });
        self.module.set_entry_layout(layout);
    }

    fn computation(&mut self) -> Result<ComputationId> {
        let name = self.cursor.name()?;
        let start = self.cursor.offset();
        let result = (self.cursor.peek() == b'(').then(|| signature(&mut self.cursor)).transpose()?;
        let after_signature = self.cursor;
        let id = self.body(name.text)?;
        let computation = &mut self.module[id];
        let root = &computation.root_instruction().shape;
        if let Some(result) = result.filter(|result| !rules::compatible(result, root)) {
            let message = format_args!("the signature promises {result}, but the root is {root}");
            return Err(after_signature.error_since(start, message));
        }
        let mut seen = Keys::default();
        while self.cursor.eat(b',') {
            let key = seen.add(self.cursor.key()?)?;
            match key.text {
                "execution_thread" => computation.set_execution_thread(self.cursor.text()?),
                "backend_config" => computation.backend_config = self.cursor.config()?,
                _ => return Err(key.unknown("a computation")),
            }
        }
        match self.computations.insert(name.text, id) {
            Some(_) => Err(name.error(format_args!("computation already exists: {}", name.text))),
            None => Ok(id),
        }
    }

    fn body(&mut self, name: &str) -> Result<ComputationId> {
        let (mut scope, count) = (Scope::default(), self.likely_instructions());
        scope.computation.instructions.reserve_exact(count);
        scope.names.reserve(count);
        self.cursor.expect(b'{')?;
        self.named_instruction(&mut scope)?;
        while !self.cursor.eat(b'}') {
            self.named_instruction(&mut scope)?;
        }
        Ok(self.module.push(scope.finish(name)?))
    }

    /// How many instructions the body ahead has, if it is laid out as XLA prints it. No text is searched twice.
    fn likely_instructions(&mut self) -> usize {
        const SHORTEST_LINE: usize = 24;
        static END: LazyLock<Finder> = LazyLock::new(|| Finder::new("\n}"));
        if self.cursor.offset() < self.searched {
            return 0;
        }
        let rest = self.cursor.rest();
        let body = &rest[..END.find(rest).unwrap_or(rest.len())];
        self.searched = self.cursor.offset() + body.len();
        memchr::memchr_iter(b'\n', body).count().min(body.len() / SHORTEST_LINE)
    }

    fn named_instruction(&mut self, scope: &mut Scope<'a>) -> Result<()> {
        let is_root = self.cursor.eat_word("ROOT");
        let name = self.cursor.name()?;
        if self.cursor.peek() == b'[' {
            return Err(name.error("expects name, but found a shape"));
        }
        self.cursor.expect(b'=')?;
        let id = self.definition(scope, name)?;
        if is_root && scope.root.replace(id).is_some() {
            return Err(name.error("a computation has only one ROOT"));
        }
        if name.text.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.').ends_with(".anon") {
            self.anonymous.rename(name.text);
        }
        match scope.names.insert(name.text, id) {
            Some(_) => Err(name.error(format_args!("instruction already exists: {}", name.text))),
            None => Ok(()),
        }
    }

    /// A computation's name, or its body.
    pub fn callee(&mut self) -> Result<ComputationId> {
        if self.cursor.peek() == b'{' {
            let (start, mut ahead) = (self.cursor.offset(), self.cursor);
            if ahead.list::<_, Vec<_>>(b"{}", Cursor::name).is_ok() {
                return Err(ahead.error_since(start, "expects one computation's name, without braces, or its body"));
            }
            self.cursor.enter()?;
            return self.body("_").inspect(|_| self.cursor.leave());
        }
        let name = self.cursor.name()?;
        let found = self.computations.get(name.text).copied();
        found.ok_or_else(|| name.error(format_args!("computation does not exist: {}", name.text)))
    }

    /// An earlier instruction, or around a single instruction a new parameter of this shape.
    pub fn resolve(&self, scope: &mut Scope<'a>, name: Word<'a>, shape: Option<&Shape>) -> Result<InstructionId> {
        if let Some(&id) = scope.names.get(name.text) {
            return Ok(id);
        }
        let Some(number) = scope.free_operands else {
            return Err(name.error(format_args!("instruction does not exist: {}", name.text)));
        };
        let shape = shape.ok_or_else(|| name.error("this operand has no shape, so it cannot become a parameter"))?;
        let text = if name.text.is_empty() { format!("_{number}") } else { name.text.into() };
        let parameter = Instruction::new(text, Op::Parameter { number }, shape.clone(), []);
        let id = scope.computation.push(Instruction { span: Some(name.span), ..parameter });
        scope.free_operands = Some(number + 1);
        if !name.text.is_empty() {
            scope.names.insert(name.text, id);
        }
        Ok(id)
    }

    /// Accounts for a copy of a shape that the text does not spell out. A few lines can imply an enormous one.
    pub fn charge(&mut self, shape: &Shape) -> Result<()> {
        let (size, depth) = shape.extent();
        if depth >= MAX_NESTING {
            return Err(Diagnostic::new(format!("the shape implied here is nested more than {MAX_NESTING} deep")));
        }
        self.spend(size)
    }

    /// Accounts for as much memory as `size` shapes take.
    pub fn spend(&mut self, size: usize) -> Result<()> {
        let left = self.shape_budget.checked_sub(size);
        self.shape_budget = left.ok_or_else(|| Diagnostic::new("the shapes that the text leaves out are too large"))?;
        Ok(())
    }
}
