//! Reads the short form of asynchronous ops, in which `dot-start` stands for an `async-start` that calls a `dot`.

use super::parser::{Parser, Scope};
use crate::diagnostic::Diagnostic;
use crate::hlo::calls::running;
use crate::hlo::{Computation, ComputationId, Instruction, InstructionId, Result, Signature};
use crate::ir::{ElementType, Op, Shape, rules};

/// The asynchronous op that an opcode in the short form stands for, and the op that it runs.
pub(super) fn split_opcode(opcode: &str) -> Option<(Op, Option<Op>)> {
    let (wrapped, step) = opcode.rsplit_once('-')?;
    let wrapped = Op::from_opcode(wrapped).filter(|op| !matches!(op, Op::Parameter { .. } | Op::Constant { .. }))?;
    Some((Op::from_opcode(&format!("async-{step}"))?, Some(wrapped)))
}

impl Parser<'_> {
    /// The instruction that a start in the short form runs, as yet with no operands or attributes.
    pub fn wrapped(&self, start: &Instruction, op: &Op) -> Result<Instruction> {
        let (_, result) = running(&start.shape).map_err(|error| error.at(start.span.unwrap_or_default()))?;
        Ok(Instruction { span: start.span, ..Instruction::new(op.name(), op.clone(), result.clone(), []) })
    }

    /// Ties the next instruction of `scope` to the computation that it runs, if it is asynchronous. In the short form,
    /// `wrapped` is the op in its opcode, and each step tells that computation more of its shapes and annotations.
    pub fn link_asynchronous(
        &mut self,
        scope: &mut Scope,
        step: &mut Instruction,
        wrapped: Option<&Op>,
        inner: Option<Instruction>,
    ) -> Result<()> {
        let callee = match (&step.op, inner) {
            (Op::AsyncStart { execution_thread, .. }, Some(inner)) => {
                let callee = self.wrap(inner, running(&step.shape)?.0)?;
                self.module[callee].set_execution_thread(String::from_utf8_lossy(execution_thread).into());
                step.called.push(callee);
                callee
            }
            (Op::AsyncStart { .. }, None) => running(&step.shape).map(|_| step.called[0])?,
            (Op::AsyncUpdate { .. } | Op::AsyncDone, _) => {
                let Some(&callee) = step.operands.first().and_then(|previous| scope.wrapped.get(previous)) else {
                    return Ok(());
                };
                self.continue_chain(step, wrapped, callee)?;
                callee
            }
            _ => match passed_on(scope, step).and_then(|source| scope.wrapped.get(&source)) {
                Some(&callee) => callee,
                None => return Ok(()),
            },
        };
        scope.wrapped.insert(InstructionId(scope.computation.instructions.len() as u32), callee);
        if wrapped.is_some() {
            let computation = &mut self.module[callee];
            share_annotations(step, &mut computation.instructions[computation.root.index()]);
        }
        Ok(())
    }

    fn continue_chain(&mut self, step: &mut Instruction, wrapped: Option<&Op>, callee: ComputationId) -> Result<()> {
        let computation = &mut self.module[callee];
        let runs = computation.root_instruction().op.name();
        if step.called.pop().is_some_and(|named| named != callee) || wrapped.is_some_and(|op| op.name() != runs) {
            return Err(Diagnostic::new(format!("the op that this continues runs {runs} in %{}", computation.name)));
        }
        match (wrapped, &step.op) {
            (None, _) => {}
            (_, Op::AsyncDone) => bind(computation, &[], &step.shape, rules::compatible),
            _ => {
                running(&step.shape).map(|(operands, result)| bind(computation, operands, result, rules::compatible))?
            }
        }
        Ok(())
    }

    /// A computation that applies `root` to its parameters.
    fn wrap(&mut self, mut root: Instruction, operands: &[Shape]) -> Result<ComputationId> {
        let mut computation = Computation { name: "async_wrapped".into(), ..Computation::default() };
        // Operands that a later step brings have a placeholder's shape until then.
        let takes_two = matches!(root.op, Op::Dot { .. } | Op::Convolution { .. });
        let least = root.op.info().operands.unwrap_or(if takes_two { 2 } else { 0 });
        let placeholders =
            std::iter::repeat_n(Shape::array(ElementType::F32, [1]), least.saturating_sub(operands.len()));
        for (number, shape) in (0..).zip(operands.iter().cloned().chain(placeholders)) {
            root.operands.push(computation.push(parameter(number, shape)));
        }
        computation.parameters = root.operands.to_vec();
        self.complete(&computation, &mut root, true)?;
        let callee = root.called.first().copied().filter(|_| matches!(root.op, Op::Call { .. } | Op::Fusion { .. }));
        computation.root = computation.push(root);
        if let Some(Signature { parameters, result }) = callee.map(|callee| self.module[callee].signature()) {
            parameters.iter().chain([&result]).try_for_each(|shape| self.charge(shape))?;
            bind(&mut computation, &parameters, &result, Shape::eq);
        }
        let root = computation.root_instruction();
        root.op.check_operand_count(root.operands.len())?;
        Ok(self.module.push(computation))
    }
}

/// The instruction whose value this one passes on unchanged.
fn passed_on(scope: &Scope, instruction: &Instruction) -> Option<InstructionId> {
    let first = *instruction.operands.first()?;
    match (&instruction.op, &scope.computation[first]) {
        (Op::OptimizationBarrier | Op::Copy, _) => Some(first),
        (&Op::GetTupleElement { index }, Instruction { op: Op::Tuple, operands, .. }) => {
            operands.get(usize::try_from(index).ok()?).copied()
        }
        _ => None,
    }
}

fn parameter(number: i64, shape: Shape) -> Instruction {
    Instruction::new("async_param", Op::Parameter { number }, shape, [])
}

/// Gives a wrapped computation these shapes, wherever its own do not agree with them.
fn bind(computation: &mut Computation, operands: &[Shape], result: &Shape, agree: fn(&Shape, &Shape) -> bool) {
    let known = computation.parameters.iter().zip(operands).chain([(&computation.root, result)]);
    for (id, shape) in known {
        let instruction = &mut computation.instructions[id.index()];
        if !agree(&instruction.shape, shape) {
            instruction.shape = shape.clone();
        }
    }
    let count = computation.parameters.len();
    let is_variadic = computation.root_instruction().op.info().operands.is_none();
    let has_only_root = computation.root.index() == count && computation.instructions.len() == count + 1;
    if let Some(mut root) = computation.instructions.pop_if(|_| is_variadic && has_only_root && operands.len() > count)
    {
        for (number, shape) in (0..).zip(operands).skip(count) {
            let id = computation.push(parameter(number, shape.clone()));
            computation.parameters.push(id);
            root.operands.push(id);
        }
        computation.root = computation.push(root);
    }
}

/// The short form has no other place for the annotations of the wrapped instruction. The last step to give one wins.
fn share_annotations(step: &Instruction, wrapped: &mut Instruction) {
    wrapped.metadata = step.metadata.clone().or(wrapped.metadata.take());
    let Some(given) = &step.annotations else { return };
    let shared = wrapped.annotations_mut();
    shared.origin = given.origin.clone().or(shared.origin.take());
    shared.statistics = given.statistics.clone().or(shared.statistics.take());
    if !given.backend_config.is_empty() {
        shared.backend_config = given.backend_config.clone();
    }
    if !given.frontend_attributes.is_empty() {
        shared.frontend_attributes = given.frontend_attributes.clone();
    }
}
