//! Checks a module. After [`verify`], later stages may rely on all of this:
//!
//! - every id is in range, and refers to something earlier, so there are no cycles and no recursion;
//! - parameters are numbered from 0, and [`Computation::parameters`] lists them;
//! - every shape has a size that fits, and a layout that orders its dimensions;
//! - every op meets its [shape rules](crate::ir::rules), and has an HLO opcode;
//! - the entry layout, aliases and donors fit the entry computation.

use super::{Computation, ComputationId, Instruction, InstructionId, MAX_NESTING, Module, ParameterPart, Result};
use crate::diagnostic::Diagnostic;
use crate::ir::rules::{self, Signature};
use crate::ir::{Op, Shape};
use smallvec::SmallVec;

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(Diagnostic::new(format!($($message)*)));
        }
    };
}

/// Checks a module's structure and shapes. The error is at the first instruction that breaks a rule.
pub fn verify(module: &Module) -> Result<()> {
    ensure!(module.entry.index() < module.computations.len(), "the module has no entry computation");
    let mut signatures = Vec::with_capacity(module.computations.len());
    for computation in &module.computations {
        for (id, instruction) in computation.iter() {
            verify_instruction(computation, id, &signatures).map_err(|error| instruction.locate(error))?;
        }
        verify_interface(computation)?;
        signatures.push(computation.signature());
    }
    let root = module.entry_computation().root_instruction();
    verify_entry(module, &signatures[module.entry.index()]).map_err(|error| root.locate(error))
}

/// `signatures` are those of the earlier computations.
fn verify_instruction(computation: &Computation, id: InstructionId, signatures: &[Signature]) -> Result<()> {
    let instruction @ Instruction { op, shape, .. } = &computation[id];
    ensure!(!op.info().hlo.is_empty(), "HLO has no op like {}", op.name());
    ensure!(instruction.predecessors().all(|earlier| earlier < id), "an operand or predecessor does not come earlier");
    let called = instruction.called.iter().map(|callee: &ComputationId| signatures.get(callee.index()));
    let called: Option<SmallVec<[_; 2]>> = called.collect();
    let called = called.ok_or_else(|| Diagnostic::new("a called computation does not come before its caller"))?;
    verify_layouts(shape, 0)?;
    let operands: SmallVec<[_; 4]> = instruction.operands.iter().map(|&operand| &computation[operand].shape).collect();
    super::calls::check_count(instruction, operands.first().copied())?;
    rules::verify(op, &operands, &called, shape)?;
    if let Op::AsyncStart { .. } = op {
        super::calls::running(shape)?;
    }
    if let Op::Parameter { number } = *op {
        let listed = usize::try_from(number).ok().and_then(|number| computation.parameters.get(number));
        ensure!(listed == Some(&id), "the computation does not list this as its parameter {number}");
    }
    if let Some(flags) = &instruction.annotations().parameter_replication {
        let (expected, found) = (shape.leaves().count(), flags.len());
        ensure!(matches!(op, Op::Parameter { .. }), "only a parameter may have parameter_replication");
        ensure!(
            found == expected,
            "parameter_replication needs a flag for each array: expected {expected}, found {found}"
        );
    }
    instruction.annotations().sharding.as_ref().map_or(Ok(()), super::Sharding::check)
}

fn verify_interface(computation: &Computation) -> Result<()> {
    let name = &computation.name;
    ensure!(computation.root.index() < computation.instructions.len(), "%{name} has no root");
    for (number, id) in (0..).zip(&computation.parameters) {
        let op = computation.instructions.get(id.index()).map(|parameter| &parameter.op);
        ensure!(op == Some(&Op::Parameter { number }), "what %{name} lists as parameter {number} is something else");
    }
    Ok(())
}

fn verify_layouts(shape: &Shape, depth: usize) -> Result<()> {
    match shape {
        Shape::Tuple(elements) => {
            ensure!(depth < MAX_NESTING, "the shape is nested more than {MAX_NESTING} deep");
            elements.iter().try_for_each(|element| verify_layouts(element, depth + 1))
        }
        Shape::Array(array) | Shape::Buffer(array) => {
            let is_valid = array.layout.as_ref().is_none_or(|it| it.is_automatic() || it.orders(array.rank()));
            ensure!(is_valid, "the layout of {} must list each dimension once", shape.with_layouts());
            Ok(())
        }
        Shape::Token | Shape::Opaque => Ok(()),
    }
}

fn verify_entry(module: &Module, entry: &Signature) -> Result<()> {
    if let Some(layout) = &module.entry_layout {
        let (expected, found) = (entry.parameters.len(), layout.parameters.len());
        ensure!(found == expected, "entry_computation_layout has {found} parameters, but the entry has {expected}");
        for (found, expected) in
            layout.parameters.iter().zip(&entry.parameters).chain([(&layout.result, &entry.result)])
        {
            ensure!(
                expected.laid_out_as(found).is_some(),
                "entry_computation_layout has {found} where the entry has {expected}"
            );
            verify_layouts(found, 0)?;
        }
    }
    for ParameterPart { parameter, index } in module.aliases.iter().map(|alias| &alias.input).chain(&module.donors) {
        let shape = usize::try_from(*parameter).ok().and_then(|number| entry.parameters.get(number));
        let exists = shape.and_then(|shape| shape.part(index)).is_some();
        ensure!(exists, "an alias or donor names part {index:?} of parameter {parameter}, which the entry lacks");
    }
    for index in module.aliases.iter().map(|alias| &alias.output_index) {
        ensure!(
            entry.result.part(index).is_some(),
            "an alias names part {index:?} of the result, which {} lacks",
            entry.result
        );
    }
    Ok(())
}
