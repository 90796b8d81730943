//! Imports one instruction. Most become the op of their row in the op table, on flattened operands.

use super::body::{Body, Lowered, require_tuple};
use super::header::Numbering;
use super::{Attributes, Values};
use crate::bridge::{Outcome, names};
use crate::diagnostic::Diagnostic;
use crate::hlo::{Instruction, InstructionId};
use crate::ir::op::{BinaryOp, ComparisonType, Dimension, Direction, ExtendedOp};
use crate::ir::{ArrayLiteral, ArrayShape, ElementType, Literal, Op, Shape};
use crate::mlir::prelude::*;
use melior::ir::Value;

impl<'c, 'm> Body<'_, 'c, 'm> {
    pub fn instruction(&self, id: InstructionId, instruction: &'m Instruction) -> Outcome<Lowered<'c, 'm>> {
        if let Some(lowered) = self.plumbing(id, instruction)? {
            return Ok(lowered);
        }
        let Instruction { op, shape, operands, .. } = instruction;
        let (codec, mut attributes) = (&self.importer.codec, self.annotations(id, instruction)?);
        let is_pred = shape.as_array().is_some_and(|array| array.element == ElementType::Pred);
        match op {
            Op::Constant { literal } => self.constant(literal, &attributes),
            Op::Tuple | Op::GetTupleElement { .. } | Op::Copy | Op::AddDependency => {
                self.single(op, &self.whole(operands)?, self.importer.type_of(shape)?, &attributes)
            }
            // These two are spelled as XLA spells them, for consumers that would otherwise wrap around or truncate.
            Op::Binary { op: BinaryOp::Add } if is_pred => {
                attributes.push((names::OPCODE, codec.string(op.name())));
                self.flat(&BinaryOp::Or.into(), &self.flattened(operands)?, shape, Vec::new(), &attributes)
            }
            Op::Convert if is_pred => self.convert_to_pred(instruction, attributes),
            Op::Bitcast => {
                attributes.push(("source_layout", codec.layout_of(self.operand_shape(instruction, 0)?)?));
                attributes.push(("result_layout", codec.layout_of(shape)?));
                self.ordinary(instruction, &attributes)
            }
            Op::Convolution { .. } => self.flat(op, &self.of_one_type(instruction)?, shape, Vec::new(), &attributes),
            Op::DynamicReshape => self.dynamic_reshape(instruction, &attributes),
            Op::Rng { .. } => self.rng(instruction, &attributes),
            Op::RngBitGenerator { .. } if shape.as_tuple().is_none() => self.random_bits_alone(instruction, attributes),
            Op::Conditional => self.conditional(instruction, &attributes),
            Op::Call { is_composite } => self.call(instruction, *is_composite, attributes),
            Op::Fusion { .. } => self.fusion(instruction, &attributes),
            Op::CustomCall { call } => self.custom_call(instruction, call, attributes),
            _ => self.communication(instruction, attributes),
        }
    }

    /// The value of an instruction that only packs or unpacks a tuple, and needs no op.
    fn plumbing(&self, id: InstructionId, instruction: &'m Instruction) -> Outcome<Option<Lowered<'c, 'm>>> {
        let is_ordered = || self.awaited.contains(&id) || !instruction.annotations().control_predecessors.is_empty();
        Ok(match (&instruction.op, &instruction.operands[..]) {
            (Op::Tuple, operands) if !is_ordered() => {
                Some(Lowered::Tuple(operands.iter().map(|&it| self.lowered(it).clone()).collect(), Some(instruction)))
            }
            (&Op::GetTupleElement { index }, &[tuple]) => match self.lowered(tuple) {
                Lowered::Tuple(parts, _) => parts.get(index as usize).filter(|_| !is_ordered()).cloned(),
                &Lowered::Value(value) => require_tuple(value).map(|()| None)?,
            },
            _ => None,
        })
    }

    pub fn ordinary(&self, instruction: &Instruction, attributes: &Attributes<'c>) -> Outcome<Lowered<'c, 'm>> {
        self.ordinary_as(&instruction.op, instruction, attributes)
    }

    fn ordinary_as(&self, op: &Op, instruction: &Instruction, attributes: &Attributes<'c>) -> Outcome<Lowered<'c, 'm>> {
        let operands = self.flattened(&instruction.operands)?;
        let regions = instruction.called.iter().map(|&callee| self.callee(op, callee, None)).collect::<Outcome<_>>()?;
        self.flat(op, &operands, &instruction.shape, regions, attributes)
    }

    pub fn operand_shape(&self, instruction: &Instruction, index: usize) -> Outcome<&'m Shape> {
        let operand = instruction.operands.get(index).ok_or_else(|| Diagnostic::new("an operand is missing"))?;
        Ok(&self.computation[*operand].shape)
    }

    fn operand_array(&self, instruction: &Instruction, index: usize) -> Outcome<&'m ArrayShape> {
        as_array(self.operand_shape(instruction, index)?)
    }

    fn constant(&self, literal: &Literal, attributes: &Attributes<'c>) -> Outcome<Lowered<'c, 'm>> {
        if let Literal::Tuple(elements) = literal {
            let parts = elements.iter().map(|element| self.constant(element, &Attributes::new()));
            return Ok(Lowered::Tuple(parts.collect::<Outcome<_>>()?, None));
        }
        let op = Op::Constant { literal: Box::new(literal.clone()) };
        self.flat(&op, &[], &literal.shape(), Vec::new(), attributes)
    }

    fn constant_of(&self, shape: ArrayShape, bytes: Vec<u8>) -> Outcome<Value<'c, 'c>> {
        let literal = ArrayLiteral::new(shape.clone(), bytes);
        let literal = literal.ok_or_else(|| Diagnostic::new(format!("there is no constant of the shape {shape}")))?;
        self.simple(&Op::Constant { literal: Box::new(Literal::Array(literal)) }, &[], &shape.into())
    }

    fn convert_to_pred(&self, instruction: &Instruction, mut attributes: Attributes<'c>) -> Outcome<Lowered<'c, 'm>> {
        let input = self.operand_array(instruction, 0)?;
        // Nothing of an unbounded shape is constant, and this one type has no zero.
        if input.byte_size().is_none() || input.element == ElementType::F8E8M0FNU {
            return self.ordinary(instruction, &attributes);
        }
        let mut operands = self.flattened(&instruction.operands)?;
        let mut sized = ArrayShape::new(input.element, input.dims.iter().copied());
        let mut zero = self.constant_of(sized.clone(), vec![0; input.element.bytes()])?;
        for dimension in (0..input.rank()).filter(|&dimension| input.is_dynamic_dimension(dimension)) {
            sized.dynamic |= 1 << dimension;
            let dimension = Dimension(dimension as i64);
            let size =
                self.simple(&Op::GetDimensionSize { dimension }, &operands, &Shape::array(ElementType::S32, []))?;
            zero = self.simple(&Op::SetDimensionSize { dimension }, &[zero, size], &sized.clone().into())?;
        }
        operands.push(zero);
        attributes.push((names::OPCODE, self.importer.codec.string(instruction.op.name())));
        let op = Op::Compare { direction: Direction::Ne, order: ComparisonType::Implied };
        self.flat(&op, &operands, &instruction.shape, Vec::new(), &attributes)
    }

    /// A convolution's operands. HLO lets their element types differ, and StableHLO does not.
    fn of_one_type(&self, instruction: &Instruction) -> Outcome<Values<'c>> {
        let mut operands = self.flattened(&instruction.operands)?;
        if operands.len() > 2 {
            return Err(Diagnostic::new("a convolution with scales or sparsity has no form in MLIR"));
        }
        let sides = [self.operand_array(instruction, 0)?, self.operand_array(instruction, 1)?];
        let candidates = [sides[0].element, sides[1].element, as_array(&instruction.shape)?.element, ElementType::F64];
        let common = candidates.into_iter().find(|&wide| sides.iter().all(|side| holds_all_of(wide, side.element)));
        let why = || format!("no type holds the values of both {} and {}", sides[0].element, sides[1].element);
        let common = common.ok_or_else(|| Diagnostic::new(why()))?;
        for (operand, side) in operands.iter_mut().zip(sides).filter(|(_, side)| side.element != common) {
            *operand = self.simple(&Op::Convert, &[*operand], &side.with_element(common).into())?;
        }
        Ok(operands)
    }

    fn dynamic_reshape(&self, instruction: &Instruction, attributes: &Attributes<'c>) -> Outcome<Lowered<'c, 'm>> {
        let operands = self.flattened(&instruction.operands)?;
        let [input, ref sizes @ ..] = operands[..] else { return Err(Diagnostic::new("an operand is missing")) };
        if sizes.is_empty() {
            return self.ordinary_as(&Op::Reshape { inferred_dimension: None }, instruction, attributes);
        }
        let list = |length: usize| Shape::array(ElementType::S32, [length as i64]);
        let as_list = |&size| self.simple(&Op::Reshape { inferred_dimension: None }, &[size], &list(1));
        let sizes: Values = sizes.iter().map(as_list).collect::<Outcome<_>>()?;
        let sizes = self.simple(&Op::Concatenate { dimension: Dimension(0) }, &sizes, &list(sizes.len()))?;
        self.flat(&ExtendedOp::DynamicReshape.into(), &[input, sizes], &instruction.shape, Vec::new(), attributes)
    }

    fn rng(&self, instruction: &Instruction, attributes: &Attributes<'c>) -> Outcome<Lowered<'c, 'm>> {
        let dims = &as_array(&instruction.shape)?.dims;
        let sizes = dims.iter().flat_map(|size| size.to_le_bytes()).collect();
        let mut operands = self.flattened(&instruction.operands)?;
        operands.truncate(2);
        operands.push(self.constant_of(ArrayShape::new(ElementType::S64, [dims.len() as i64]), sizes)?);
        self.flat(&instruction.op, &operands, &instruction.shape, Vec::new(), attributes)
    }

    /// HLO may leave out the generator's next state, which MLIR always returns.
    fn random_bits_alone(&self, instruction: &Instruction, mut attributes: Attributes<'c>) -> Outcome<Lowered<'c, 'm>> {
        if let Some((_, sharding)) = attributes.iter_mut().find(|(name, _)| *name == names::SHARDING) {
            *sharding =
                self.importer.codec.string(format!("{{{{replicated}}, {}}}", sharding.as_str().unwrap_or_default()));
        }
        let shape = Shape::Tuple(vec![self.operand_shape(instruction, 0)?.clone(), instruction.shape.clone()]);
        let (operands, results) = (self.flattened(&instruction.operands)?, self.importer.leaf_types(&shape)?);
        let results = self.emit(&instruction.op, &operands, &results, Vec::new(), &attributes)?.outputs();
        Lowered::from_leaves(&instruction.shape, &mut results.into_iter().skip(1))
    }

    fn conditional(&self, instruction: &Instruction, attributes: &Attributes<'c>) -> Outcome<Lowered<'c, 'm>> {
        let Instruction { op, shape, operands, called, .. } = instruction;
        let (selector, arguments) = operands.split_at(operands.len().min(1));
        let branch = |(&callee, &argument)| self.callee(op, callee, Some(self.lowered(argument).clone()));
        let regions = called.iter().zip(arguments).map(branch).collect::<Outcome<_>>()?;
        self.flat(op, &self.flattened(selector)?, shape, regions, attributes)
    }

    fn call(
        &self,
        instruction: &Instruction,
        is_composite: bool,
        mut attributes: Attributes<'c>,
    ) -> Outcome<Lowered<'c, 'm>> {
        let callee = self
            .importer
            .symbol(*instruction.called.first().ok_or_else(|| Diagnostic::new("a call has no callee"))?)?;
        attributes.push((if is_composite { "decomposition" } else { "callee" }, callee));
        if is_composite {
            attributes.extend(self.composite(instruction)?);
        }
        self.flat(&instruction.op, &self.flattened(&instruction.operands)?, &instruction.shape, Vec::new(), &attributes)
    }

    /// The attributes of a composite, which HLO keeps among the frontend attributes.
    fn composite(&self, instruction: &Instruction) -> Outcome<Attributes<'c>> {
        let (codec, given) = (&self.importer.codec, &instruction.annotations().frontend_attributes);
        let wrong =
            |name: &str, kind: &str| Diagnostic::new(format!("a composite's frontend attribute {name} must be {kind}"));
        let name = given.get(names::COMPOSITE_NAME).ok_or_else(|| wrong(names::COMPOSITE_NAME, "given"))?;
        let mut attributes = Attributes::from_iter([("name", codec.string(name))]);
        if let Some(text) = given.get(names::COMPOSITE_ATTRIBUTES) {
            let parsed = codec.read_attribute(text.as_bytes()).ok().filter(|parsed| parsed.is_dictionary());
            attributes.push((
                "composite_attributes",
                parsed.ok_or_else(|| wrong(names::COMPOSITE_ATTRIBUTES, "a dictionary"))?,
            ));
        }
        if let Some(text) = given.get(names::COMPOSITE_VERSION) {
            let version = text.parse().map_err(|_| wrong(names::COMPOSITE_VERSION, "a number"))?;
            attributes.push(("version", codec.integer32(version)));
        }
        Ok(attributes)
    }

    /// A fusion's aliases name operands and results, which flattening renumbers.
    fn fusion(&self, instruction: &Instruction, attributes: &Attributes<'c>) -> Outcome<Lowered<'c, 'm>> {
        let mut op = instruction.op.clone();
        if let Op::Fusion { aliases, .. } = &mut op
            && !aliases.is_empty()
        {
            let operands = instruction.operands.iter().map(|&it| &self.computation[it].shape);
            let numbering = Numbering::new(operands, &instruction.shape);
            for alias in aliases {
                alias.operand = numbering.input(alias.operand, &std::mem::take(&mut alias.operand_index))?;
                alias.output_index = numbering.output(&alias.output_index)?;
            }
        }
        self.ordinary_as(&op, instruction, attributes)
    }
}

fn as_array(shape: &Shape) -> Outcome<&ArrayShape> {
    shape.as_array().ok_or_else(|| Diagnostic::new(format!("expected an array, found {shape}")))
}

/// Whether converting to `wide` keeps every value of `narrow`.
fn holds_all_of(wide: ElementType, narrow: ElementType) -> bool {
    let magnitude_bits = |integer: ElementType| integer.bits() - u32::from(integer.is_signed());
    match (wide.real().float_format(), narrow.real().float_format()) {
        _ if wide == narrow || narrow == ElementType::Pred => true,
        _ if narrow.is_complex() && !wide.is_complex() => false,
        (Some(to), Some(from)) => {
            wide.real().bits() >= 16 && to.exponent_bits >= from.exponent_bits && to.mantissa_bits >= from.mantissa_bits
        }
        (Some(to), None) => to.mantissa_bits + 1 >= magnitude_bits(narrow),
        (None, Some(_)) => false,
        (None, None) => {
            wide.is_integer()
                && (wide.is_signed() || !narrow.is_signed())
                && magnitude_bits(wide) >= magnitude_bits(narrow)
        }
    }
}
