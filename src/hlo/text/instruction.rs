//! Reads what follows the `=` of an instruction.

use super::asynchronous::split_opcode;
use super::cursor::{Cursor, Keys, Word};
use super::field::Fields;
use super::parser::{Parser, Scope};
use crate::hlo::{
    ComputationId, Instruction, InstructionId, Metadata, Result, Sharding, Statistics, calls, compare, legacy,
};
use crate::ir::op::{ComparisonType, TriState};
use crate::ir::{Op, Shape, rules};
use smallvec::SmallVec;

/// The most bytes in a head that is remembered.
const LONGEST_HEAD: usize = 128;

/// `shape opcode(`
#[derive(Clone)]
pub(super) struct Head<'a> {
    shape: Option<Shape>,
    opcode: &'a str,
    /// How far before the end of the head the opcode starts.
    opcode_distance: usize,
    op: Op,
    /// What an asynchronous op in the short form runs.
    wrapped: Option<Box<Op>>,
}

impl<'a> Head<'a> {
    fn read(cursor: &mut Cursor<'a>, shape: Option<Shape>) -> Result<Self> {
        let opcode = cursor.word("an opcode")?;
        let unknown = || opcode.error(format_args!("`{}` is not an opcode", opcode.text));
        let (op, wrapped) = match legacy::op(opcode.text) {
            Some(op) => (op, None),
            None => split_opcode(opcode.text).ok_or_else(unknown)?,
        };
        if shape.is_none() && matches!(op, Op::Parameter { .. } | Op::Constant { .. }) {
            return Err(opcode.error(format_args!("a {} needs a shape", opcode.text)));
        }
        cursor.expect(b'(')?;
        let opcode_distance = cursor.previous_end() - opcode.span.start;
        Ok(Self { shape, opcode: opcode.text, opcode_distance, op, wrapped: wrapped.map(Box::new) })
    }

    /// A guess at the length of the head that starts a text. A tuple has none, since its depth counts where it stands.
    fn length(text: &[u8]) -> Option<usize> {
        let text = text.get(..LONGEST_HEAD).filter(|text| text[0] != b'(')?;
        let space = memchr::memchr(b' ', text)?;
        Some(space + memchr::memchr(b'(', &text[space..])? + 1)
    }
}

impl<'a> Parser<'a> {
    /// `shape opcode(operands), attributes`
    pub fn definition(&mut self, scope: &mut Scope<'a>, name: Word<'a>) -> Result<InstructionId> {
        let length = Head::length(self.cursor.rest());
        let head = self.heads.read(&mut self.cursor, length, |cursor| {
            let shape = cursor.is_at_shape().then(|| cursor.read()).transpose()?;
            Head::read(cursor, shape)
        })?;
        self.definition_after_head(scope, Some(name), head)
    }

    /// With no name it is an operand itself, and can have no attributes.
    fn definition_after_head(
        &mut self,
        scope: &mut Scope<'a>,
        name: Option<Word<'a>>,
        Head { shape, opcode, opcode_distance, op, wrapped }: Head<'a>,
    ) -> Result<InstructionId> {
        let start = self.cursor.previous_end() - opcode_distance;
        let (opcode, wrapped) = (Word { text: opcode, span: (start..start + opcode.len()).into() }, wrapped.as_deref());
        let has_shape = shape.is_some();
        let mut instruction = Instruction::new(name.map_or("", |name| name.text), op, shape.unwrap_or_default(), []);
        instruction.span = Some(name.unwrap_or(opcode).span);
        self.arguments(scope, &mut instruction, opcode)?;
        // Only the start of an asynchronous op holds what it runs.
        let starts = matches!(instruction.op, Op::AsyncStart { .. });
        let mut inner = wrapped.filter(|_| starts).map(|op| self.wrapped(&instruction, op)).transpose()?;
        self.attributes(scope, &mut instruction, inner.as_mut(), opcode, name.is_some())?;
        if name.is_none() {
            let base = format!("{}.anon", instruction.op.name());
            instruction.name = self.anonymous.rename(&base).unwrap_or(base);
        }
        let span = instruction.span.unwrap_or_default();
        self.link_asynchronous(scope, &mut instruction, wrapped, inner).map_err(|error| error.at(span))?;
        self.complete(&scope.computation, &mut instruction, has_shape).map_err(|error| error.at(span))?;
        Ok(scope.computation.push(instruction))
    }

    /// What stands in the parentheses.
    fn arguments(&mut self, scope: &mut Scope<'a>, instruction: &mut Instruction, opcode: Word) -> Result<()> {
        match &mut instruction.op {
            Op::Parameter { number } => *number = self.cursor.integer()?,
            Op::Constant { literal } => **literal = self.cursor.literal(&instruction.shape)?,
            _ => {
                while self.cursor.peek() != b')' {
                    instruction.operands.push(self.operand(scope)?);
                    self.cursor.expect_separator(b')')?;
                }
            }
        }
        self.cursor.expect(b')')?;
        instruction.op.check_operand_count(instruction.operands.len()).map_err(|error| error.at(opcode.span))
    }

    /// `shape? name`, `shape? name#index` or a whole definition.
    fn operand(&mut self, scope: &mut Scope<'a>) -> Result<InstructionId> {
        let before = self.cursor;
        // Most operands are just the name of an earlier instruction.
        if let Ok(name) = self.cursor.name()
            && matches!(self.cursor.peek(), b',' | b')')
        {
            return self.resolve(scope, name, None);
        }
        self.cursor = before;
        let shape = self.cursor.is_at_shape().then(|| self.cursor.read()).transpose()?;
        let after_shape = self.cursor;
        let is_unnamed = shape.is_some() && scope.free_operands.is_some() && matches!(self.cursor.peek(), b',' | b')');
        let name = match is_unnamed {
            true => Word { text: "", span: (before.offset()..after_shape.offset()).into() },
            false => self.cursor.name()?,
        };
        if self.cursor.peek() == b'(' {
            // XLA first takes the opcode for an operand's name, and the parameter that it makes of it stays.
            if shape.is_some() && scope.free_operands.is_some() {
                self.resolve(scope, name, shape.as_ref())?;
            }
            self.cursor = after_shape;
            self.cursor.enter()?;
            let head = Head::read(&mut self.cursor, shape)?;
            return self.definition_after_head(scope, None, head).inspect(|_| self.cursor.leave());
        }
        let mut id = self.resolve(scope, name, shape.as_ref())?;
        while self.cursor.eat(b'#') {
            id = self.tuple_element(scope, id, name)?;
        }
        match shape.filter(|shape| !rules::compatible(shape, scope.shape(id))) {
            Some(shape) => Err(name.error(format_args!("this operand is {}, not {shape}", scope.shape(id)))),
            None => Ok(id),
        }
    }

    fn tuple_element(&mut self, scope: &mut Scope, tuple: InstructionId, name: Word) -> Result<InstructionId> {
        let index: usize = self.cursor.integer()?;
        if let Some(&id) = scope.elements.get(&(tuple, index)) {
            return Ok(id);
        }
        let Instruction { name: base, shape, .. } = &scope.computation[tuple];
        let element = shape.as_tuple().and_then(|elements| elements.get(index));
        let element = element.ok_or_else(|| name.error(format_args!("{shape} has no element {index}")))?;
        self.charge(element).map_err(|error| error.at(name.span))?;
        let op = Op::GetTupleElement { index: index as i64 };
        let instruction = Instruction::new(format!("{base}_{index}"), op, element.clone(), [tuple]);
        let id = scope.computation.push(Instruction { span: Some(name.span), ..instruction });
        scope.elements.insert((tuple, index), id);
        Ok(id)
    }

    /// The attributes of an instruction. Where it starts an `inner` one, that one's attributes stand among them.
    fn attributes(
        &mut self,
        scope: &mut Scope<'a>,
        instruction: &mut Instruction,
        mut inner: Option<&mut Instruction>,
        opcode: Word,
        may_have_any: bool,
    ) -> Result<()> {
        // The op is set aside, so that its fields and the rest of the instruction can be filled in together.
        let mut op = std::mem::replace(&mut instruction.op, Op::Tuple);
        let first_operand = instruction.operands.first().map(|&operand| scope.shape(operand));
        let is_scalar = first_operand.and_then(Shape::as_array).is_some_and(|array| array.rank() == 0);
        let main = inner.as_ref().map_or(&op, |inner| &inner.op);
        let (main_name, call_names) = (main.name(), calls::attribute_names(main, first_operand));
        let (mut called, mut order, mut seen) = (SmallVec::new(), None, Keys::default());
        let mut fields = Fields::default();
        inner.iter_mut().for_each(|inner| fields.add(&mut inner.op));
        fields.add(&mut op);
        while may_have_any && self.cursor.eat(b',') {
            let key = self.cursor.key()?;
            let name = legacy::attribute(main_name, key.text);
            seen.add(Word { text: name, ..key })?;
            if self.annotation(scope, instruction, key)? {
                continue;
            } else if let Some(field) = fields.take(name) {
                self.cursor.field(field)?;
            } else if let Some(place) = call_names.iter().position(|&call| call == name) {
                self.callees(&mut called, place, calls::is_list(key.text))?;
            } else if main_name == "compare" && name == "order" {
                order = Some(self.cursor.choice(compare::ORDERS)?);
            } else if legacy::is_ignored(main_name, name) {
                self.skip_value()?;
            } else {
                return Err(key.unknown(opcode.text));
            }
        }
        let required_calls = call_names.iter().filter(|&&call| call != "called_computations" && !seen.contains(call));
        let is_optional = |name| match main_name {
            "broadcast" => is_scalar,
            "compare" => name == "direction" && opcode.text != "compare" && !opcode.text.ends_with("-start"),
            _ => matches!(main_name, "async-update" | "async-done"),
        };
        let labels = (main_name == "convolution" && !seen.contains("dim_labels")).then_some("dim_labels");
        if let Some(name) = fields.missing().chain(required_calls.copied()).chain(labels).find(|&it| !is_optional(it)) {
            return Err(opcode.error(format_args!("{} needs attribute `{name}`", opcode.text)));
        }
        drop(fields);
        instruction.op = op;
        let first_operand = instruction.operands.first().map(|&operand| scope.shape(operand));
        let main = inner.unwrap_or(instruction);
        main.called = called;
        fill_defaults(&mut main.op, &seen, order, first_operand);
        Ok(())
    }

    fn callees(&mut self, called: &mut SmallVec<[ComputationId; 2]>, place: usize, is_list: bool) -> Result<()> {
        if !is_list {
            called.resize(called.len().max(place + 1), ComputationId::default());
            return self.callee().map(|callee| called[place] = callee);
        }
        self.cursor.expect(b'{')?;
        while !self.cursor.eat(b'}') {
            called.push(self.callee()?);
            self.cursor.expect_separator(b'}')?;
        }
        Ok(())
    }

    fn skip_value(&mut self) -> Result<()> {
        match self.cursor.peek() {
            b'{' => self.cursor.dictionary().map(drop),
            b'0'..=b'9' => self.cursor.wide_integer().map(drop),
            _ => self.cursor.word("a value").map(drop),
        }
    }

    /// Reads an attribute that any instruction may have. Returns whether the key names one.
    fn annotation(&mut self, scope: &mut Scope<'a>, instruction: &mut Instruction, key: Word) -> Result<bool> {
        let cursor = &mut self.cursor;
        match key.text {
            "metadata" => {
                let length = memchr::memchr(b'}', cursor.rest()).map(|end| end + 1);
                instruction.metadata =
                    self.metadata.read(cursor, length, |it| it.read().map(Metadata::unless_empty))?;
            }
            "backend_config" => instruction.annotations_mut().backend_config = cursor.config()?,
            "frontend_attributes" => instruction.annotations_mut().frontend_attributes = cursor.read()?,
            "parameter_replication" => instruction.annotations_mut().parameter_replication = Some(cursor.read()?),
            "origin" => instruction.annotations_mut().origin = Some(cursor.read()?),
            "sharding" => instruction.annotations_mut().sharding = Some(cursor.read::<Sharding>()?),
            "statistics" => instruction.annotations_mut().statistics = cursor.read::<Statistics>()?.unless_empty(),
            "control-predecessors" => {
                let names: Vec<_> = cursor.list(b"{}", |cursor| cursor.name())?;
                let ids = names.into_iter().map(|name| self.resolve(scope, name, Some(&Shape::default())));
                instruction.annotations_mut().control_predecessors = ids.collect::<Result<_>>()?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// Sets what an op has when its text is silent, where that is not the default of the op tables.
fn fill_defaults(op: &mut Op, seen: &Keys, given: Option<ComparisonType>, first_operand: Option<&Shape>) {
    match op {
        Op::Compare { order, .. } => *order = compare::simplified(given.unwrap_or_default(), first_operand),
        Op::CustomCall { call } => {
            call.has_empty_window = seen.contains("window") && call.convolution.window.is_empty()
        }
        Op::Scan { is_associative: unset @ TriState::Unspecified, .. } => *unset = TriState::False,
        Op::Outfeed { shape, .. } if !seen.contains("outfeed_shape") => {
            **shape = first_operand.cloned().unwrap_or_default();
        }
        _ => {}
    }
}
