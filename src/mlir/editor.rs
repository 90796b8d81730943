//! Changing a module, in a pass or outside one.

use super::prelude::*;
use super::{Codec, OperationKey, ValueMap, location, sys};
use crate::diagnostic::{Diagnostic, Position};
use melior::ir::r#type::TypeId;
use melior::ir::{Attribute, BlockRef, Identifier, Location, Module, Operation, OperationRef, Region, Type, Value};
use melior::pass::{ExternalPass, Pass, create_external};
use mlir_sys::*;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::ffi::CString;
use std::marker::PhantomData;
use std::ops::Deref;

/// A real MLIR pass that runs `run` on a module. Its error is the one that [`super::run_passes`] returns.
pub fn pass<F>(name: &'static str, summary: &'static str, run: F) -> Pass
where
    F: for<'c, 'a> Fn(&Editor<'c, 'a>, OperationRef<'c, 'a>) -> Result<(), Diagnostic> + Clone + 'static,
{
    // MLIR tells passes apart by an address that is a multiple of 8, and never reads through it.
    let identity = MlirTypeID { ptr: std::ptr::without_provenance(name.as_ptr().addr() << 3) };
    let run = move |module: OperationRef, pass: ExternalPass| {
        let editor = Editor::new(Codec::within(module.context()));
        if let Err(error) = run(&editor, module) {
            editor.report(&error);
            pass.signal_failure();
        }
    };
    // SAFETY: any such address is an identity.
    create_external(run, unsafe { TypeId::from_raw(identity) }, name, name, summary, "builtin.module", &[])
}

/// Edits a module outside any pass manager.
pub fn edit<'c, T>(module: &mut Module<'c>, run: impl for<'a> FnOnce(&Editor<'c, 'a>, OperationRef<'c, 'a>) -> T) -> T {
    run(&Editor::new(Codec::of(module)), module.as_operation())
}

/// Changes the ops of one module. What is erased is freed only when the editing ends, so no handle can dangle.
pub struct Editor<'c, 'a> {
    codec: Codec<'c>,
    /// The ops to free.
    removed: RefCell<Vec<MlirOperation>>,
    /// Those, and the ops that were inside them.
    erased: RefCell<FxHashSet<OperationKey>>,
    _module: PhantomData<&'a ()>,
}

impl<'c> Deref for Editor<'c, '_> {
    type Target = Codec<'c>;

    fn deref(&self) -> &Codec<'c> {
        &self.codec
    }
}

// SAFETY, for every block below: handles stay live while the editor does, and indices are checked.
impl<'c: 'a, 'a> Editor<'c, 'a> {
    fn new(codec: Codec<'c>) -> Self {
        Self { codec, removed: RefCell::default(), erased: RefCell::default(), _module: PhantomData }
    }

    fn report(&self, error: &Diagnostic) {
        let unknown = self.location(super::LocationKind::Unknown);
        let location = match error.position {
            Some(Position::Span(span)) => self.placed(unknown, span),
            Some(Position::LineColumn(line, column)) => {
                Location::new(self.context(), location::INPUT, line as usize, column as usize)
            }
            None => unknown,
        };
        let message = CString::new(error.message.replace('\0', "\\00")).unwrap_or_default();
        unsafe { mlirEmitError(location.to_raw(), message.as_ptr()) }
    }

    /// Puts a new op before another.
    ///
    /// # Panics
    ///
    /// If `anchor` is in no block.
    pub fn insert_before(&self, anchor: OperationRef<'c, 'a>, operation: Operation<'c>) -> OperationRef<'c, 'a> {
        let block = anchor.block().expect("an op can only be put before one that is in a block");
        block.insert_operation_before(anchor, operation)
    }

    /// Moves an op before another, in any block.
    ///
    /// # Panics
    ///
    /// If either is in no block.
    pub fn move_before(&self, operation: OperationRef<'c, 'a>, anchor: OperationRef<'c, 'a>) {
        assert!(operation.block().is_some() && anchor.block().is_some(), "an erased op cannot be moved");
        unsafe { mlirOperationMoveBefore(operation.to_raw(), anchor.to_raw()) }
    }

    /// Takes an op out of the module, with all that is inside it. Its operands lose a use.
    pub fn erase(&self, operation: OperationRef<'c, 'a>) {
        if operation.block().is_none() || self.is_erased(operation) {
            return;
        }
        let inside = if operation.region_count() == 0 { Vec::new() } else { operation.descendants() };
        for erased in inside.into_iter().chain([operation]) {
            self.set_operands(erased, &[]);
            self.erased.borrow_mut().insert(erased.key());
        }
        unsafe { mlirOperationRemoveFromParent(operation.to_raw()) };
        self.removed.borrow_mut().push(operation.to_raw());
    }

    /// Whether an op was erased, alone or with one around it.
    pub fn is_erased(&self, operation: OperationRef<'c, 'a>) -> bool {
        self.erased.borrow().contains(&operation.key())
    }

    /// Gives the uses of an op's results to other values, and erases it.
    pub fn replace(&self, operation: OperationRef<'c, 'a>, with: &[Value<'c, 'a>]) {
        for (result, &value) in operation.outputs().into_iter().zip(with) {
            self.replace_uses(result, value);
        }
        self.erase(operation);
    }

    /// Gives every use of one value to another.
    pub fn replace_uses(&self, of: Value<'c, 'a>, with: Value<'c, 'a>) {
        if of != with {
            unsafe { mlirValueReplaceAllUsesOfWith(of.to_raw(), with.to_raw()) }
        }
    }

    /// Changes one operand.
    ///
    /// # Panics
    ///
    /// If the op has no such operand.
    pub fn set_operand(&self, operation: OperationRef<'c, 'a>, index: usize, value: Value<'c, 'a>) {
        assert!(index < operation.operand_count(), "{} has no operand {index}", operation.full_name());
        unsafe { mlirOperationSetOperand(operation.to_raw(), index as isize, value.to_raw()) }
    }

    /// Changes all the operands, and their number.
    pub fn set_operands(&self, operation: OperationRef<'c, 'a>, values: &[Value<'c, 'a>]) {
        let raw: SmallVec<[_; 8]> = values.iter().map(Value::to_raw).collect();
        unsafe { mlirOperationSetOperands(operation.to_raw(), raw.len() as isize, raw.as_ptr()) }
    }

    /// Removes an attribute, if it is there.
    pub fn remove_attribute(&self, operation: OperationRef<'c, 'a>, name: &str) {
        unsafe { mlirOperationRemoveAttributeByName(operation.to_raw(), sys::lend(name)) };
    }

    /// Changes a location.
    pub fn set_location(&self, operation: OperationRef<'c, 'a>, location: Location<'c>) {
        unsafe { mlirOperationSetLocation(operation.to_raw(), location.to_raw()) }
    }

    /// Gives one op the [annotations](OperationExt::annotations) of another.
    pub fn copy_annotations(&self, from: OperationRef<'c, 'a>, to: OperationRef<'c, 'a>) {
        from.annotations().for_each(|(name, value)| self.set_attribute(to, name, value));
    }

    /// Takes the contents of an op's regions, for a new op.
    pub fn take_regions(&self, operation: OperationRef<'c, 'a>) -> Vec<Region<'c>> {
        let take = |source: melior::ir::RegionRef| {
            let region = Region::new();
            unsafe { mlirRegionTakeBody(region.to_raw(), source.to_raw()) };
            region
        };
        operation.regions().map(take).collect()
    }

    /// Removes an argument of a block, unless it is used. The argument's handle must not be used again.
    pub fn erase_argument(&self, block: BlockRef<'c, 'a>, index: usize) -> bool {
        let unused = block.argument(index).is_ok_and(|argument| !Value::from(argument).is_used());
        if unused {
            unsafe { mlirBlockEraseArgument(BlockLike::to_raw(&block), index as u32) };
        }
        unused
    }

    /// Puts a copy of an op, with all that is inside it, before another. Operands are replaced as `map` says, and `map`
    /// learns the copy's results.
    pub fn clone_before(
        &self,
        operation: OperationRef<'c, 'a>,
        anchor: OperationRef<'c, 'a>,
        map: &mut ValueMap<Value<'c, 'a>>,
    ) -> OperationRef<'c, 'a> {
        let copy = self.insert_before(anchor, unsafe { Operation::from_raw(mlirOperationClone(operation.to_raw())) });
        let inside = if copy.region_count() == 0 { Vec::new() } else { copy.descendants() };
        for user in inside.into_iter().chain([copy]) {
            for (index, operand) in user.inputs().into_iter().enumerate() {
                if let Some(&value) = map.get(&operand.key()) {
                    self.set_operand(user, index, value);
                }
            }
        }
        map.extend(operation.outputs().into_iter().map(Value::key).zip(copy.outputs()));
        copy
    }

    /// Puts a new op before `operation` that takes over its regions and location. `operation` stays until it is replaced.
    pub fn rebuild(
        &self,
        operation: OperationRef<'c, 'a>,
        name: &str,
        operands: &[Value<'c, 'a>],
        results: &[Type<'c>],
        attributes: &[(Identifier<'c>, Attribute<'c>)],
    ) -> OperationRef<'c, 'a> {
        let spell = |&(name, value): &(Identifier, _)| (unsafe { sys::name(mlirIdentifierStr(name.to_raw())) }, value);
        let attributes: SmallVec<[_; 8]> = attributes.iter().map(spell).collect();
        let regions = self.take_regions(operation);
        self.insert_before(
            operation,
            self.operation(name, operands, results, &attributes, regions, operation.location()),
        )
    }
}

impl Drop for Editor<'_, '_> {
    fn drop(&mut self) {
        for raw in self.removed.take() {
            // SAFETY: the op is in no block and uses nothing. One whose results are still used, by a faulty or failed pass,
            // is leaked.
            unsafe {
                if !OperationRef::from_raw(raw).outputs().into_iter().any(Value::is_used) {
                    mlirOperationDestroy(raw);
                }
            }
        }
    }
}
