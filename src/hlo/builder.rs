//! Builds computations, and works out each instruction's shape.

use super::{Computation, ComputationId, Instruction, InstructionId, Module, Result, Signature};
use crate::diagnostic::Diagnostic;
use crate::ir::{Literal, Op, Shape, rules};

/// A computation on its way into a module. Each op is checked as it is added.
///
/// ```
/// use hlo_bridge::hlo::{Builder, Module};
/// use hlo_bridge::ir::{ElementType, Shape, op::BinaryOp};
///
/// let mut module = Module::new("square");
/// let mut main = Builder::new(&mut module, "main");
/// let x = main.parameter(Shape::array(ElementType::F32, [4]))?;
/// let square = main.op(BinaryOp::Multiply, &[x, x])?;
/// module.entry = main.finish(square)?;
/// assert_eq!(module.signature().result.to_string(), "f32[4]");
/// # Ok::<(), hlo_bridge::diagnostic::Diagnostic>(())
/// ```
pub struct Builder<'a> {
    module: &'a mut Module,
    computation: Computation,
}

impl<'a> Builder<'a> {
    /// Begins a computation, which may call those that `module` has. Its name must be new to the module.
    pub fn new(module: &'a mut Module, name: impl Into<String>) -> Self {
        let mut computation = Computation { name: name.into(), ..Computation::default() };
        super::names::sanitize(&mut computation.name);
        Self { module, computation }
    }

    /// Adds the next parameter.
    pub fn parameter(&mut self, shape: Shape) -> Result<InstructionId> {
        self.shaped(Op::Parameter { number: self.computation.parameters.len() as i64 }, shape, &[], &[])
    }

    /// Adds a constant.
    pub fn constant(&mut self, literal: Literal) -> Result<InstructionId> {
        self.op(Op::Constant { literal: literal.into() }, &[])
    }

    /// Adds an op whose operands fix its shape.
    pub fn op(&mut self, op: impl Into<Op>, operands: &[InstructionId]) -> Result<InstructionId> {
        self.push(op.into(), None, operands, &[])
    }

    /// Adds an op that calls computations, in the order of [`OpInfo::calls`](crate::ir::op::OpInfo::calls).
    pub fn calling(&mut self, op: Op, operands: &[InstructionId], called: &[ComputationId]) -> Result<InstructionId> {
        self.push(op, None, operands, called)
    }

    /// Adds an op with a shape of the caller's choosing, as a reshape or a convert needs.
    pub fn shaped(
        &mut self,
        op: Op,
        shape: Shape,
        operands: &[InstructionId],
        called: &[ComputationId],
    ) -> Result<InstructionId> {
        self.push(op, Some(shape), operands, called)
    }

    /// An instruction added so far, to read its shape or give it a name or annotations.
    pub fn instruction(&mut self, id: InstructionId) -> Result<&mut Instruction> {
        self.computation.instructions.get_mut(id.index()).ok_or_else(|| unknown("instruction", id.0))
    }

    /// Adds the computation to the module.
    pub fn finish(mut self, root: InstructionId) -> Result<ComputationId> {
        self.instruction(root)?;
        self.computation.root = root;
        self.computation.collect_parameters()?;
        Ok(self.module.push(self.computation))
    }

    fn push(
        &mut self,
        op: Op,
        shape: Option<Shape>,
        operands: &[InstructionId],
        called: &[ComputationId],
    ) -> Result<InstructionId> {
        let (instructions, computations) = (&self.computation.instructions, &self.module.computations);
        let operand = |id: &InstructionId| instructions.get(id.index()).ok_or_else(|| unknown("instruction", id.0));
        let callee = |id: &ComputationId| computations.get(id.index()).ok_or_else(|| unknown("computation", id.0));
        let shapes: Vec<_> = operands.iter().map(|id| Ok(&operand(id)?.shape)).collect::<Result<_>>()?;
        let signatures: Vec<Signature> = called.iter().map(|id| Ok(callee(id)?.signature())).collect::<Result<_>>()?;
        let signatures: Vec<_> = signatures.iter().collect();
        let shape = match shape {
            Some(shape) => rules::verify(&op, &shapes, &signatures, &shape).map(|()| shape),
            None => rules::infer(&op, &shapes, &signatures),
        }?;
        // The two numbers make the name unique in the module.
        let name = format!("{}_{}.{}", op.name(), computations.len(), instructions.len());
        let is_parameter = matches!(op, Op::Parameter { .. });
        let instruction = Instruction::new(name, op, shape, operands.iter().copied());
        let id = self.computation.push(Instruction { called: called.into(), ..instruction });
        self.computation.parameters.extend(is_parameter.then_some(id));
        Ok(id)
    }
}

fn unknown(kind: &str, id: u32) -> Diagnostic {
    Diagnostic::new(format!("there is no {kind} {id} to refer to"))
}
